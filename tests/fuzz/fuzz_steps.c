/* Steps, separated by spaces, are parsed and built for a small stack. */
#include "fuzz.h"

#include <pixlane/pixlane.h>

#include <string.h>

void make_seeds(void)
{
    pxl_operation_info about = {.struct_size = sizeof about};
    for (size_t i = 0; pxl_operation_describe(i, &about) == PXL_OK; i++)
        add_seed((pxl_bytes){(const uint8_t *)about.example, strlen(about.example)});
    add_seed(LITERAL("gaussian:1e-1x.5,as=a,type=f32 add:a\\,b.tif,from=@a subtract:@c0"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint16_t samples[8][32][32];
    const pxl_image_desc desc = {.struct_size = sizeof desc,
                                 .width = 32,
                                 .height = 32,
                                 .depth = 8,
                                 .format = PXL_FORMAT_GRAY16,
                                 .planes = {samples}};
    pxl_image *input;
    pxl_pipeline *pipeline;
    CHECK(pxl_image_wrap(&desc, &input) == PXL_OK);
    CHECK(pxl_pipeline_create(NULL, NULL, &pipeline) == PXL_OK);
    char *text = as_text(data, size);
    char *rest = NULL;
    for (char *step = strtok_r(text, " ", &rest); step; step = strtok_r(NULL, " ", &rest))
        CHECK(pxl_pipeline_add_step(pipeline, step) == PXL_OK || *pxl_last_error());
    const char *name;
    for (size_t i = 0; (name = pxl_pipeline_wanted_image(pipeline, i)); i++)
        CHECK(pxl_pipeline_set_image(pipeline, name, input) == PXL_OK);
    pxl_image_desc output = {.struct_size = sizeof output};
    if (pxl_pipeline_describe_output(pipeline, input, 0, &output) == PXL_OK && output.format)
        CHECK(output.width >= 1 && output.width <= PXL_PIPELINE_MAX_SIDE && output.depth >= 1);
    pxl_pipeline_destroy(&pipeline);
    pxl_image_destroy(&input);
    free(text);
    return 0;
}
