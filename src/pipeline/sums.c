/* Taking one part's sums, with a graph that no step makes. */
#include "ops/measure/sums.h"

#include "base/sized_struct.h"
#include "device/cpu/pool.h"
#include "graph/runner.h"
#include "ops/operation.h"

#include <inttypes.h>
#include <string.h>

static pxl_status check_place(const pxl_sums_part *part, const pxl_shape *shape)
{
    uint64_t pixels = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t side = part->whole_size[axis];
        pixels = pxl_multiply(pixels, side);
        if (side > PXL_PIPELINE_MAX_SIDE || pixels > PXL_MOST_IMAGE_PIXELS)
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                            "whole_size is too large; steps take sides of 1 to %d, and 2^50 pixels "
                            "in all",
                            PXL_PIPELINE_MAX_SIDE);
        if (pxl_add(part->origin[axis], shape->size[axis]) > side)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "along %c, a %s part at origin %" PRIu64
                            " reaches outside a whole_size of %" PRIu64,
                            "xyz"[axis], pxl_size_of(shape).text, part->origin[axis], side);
    }
    return PXL_OK;
}

static pxl_status check_part(const pxl_sums_part *part)
{
    PXL_REQUIRE(part->labels);
    if (part->peak_count)
        PXL_REQUIRE(part->peaks);
    const pxl_shape labels = pxl_shape_of_image(part->labels);
    const pxl_shape intensity = part->intensity ? pxl_shape_of_image(part->intensity) : labels;
    if (labels.packed || intensity.packed)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "labels and intensities are full-range grey; use "
                                            "convert:format=gray first, or take one channel");
    if (labels.type == PXL_SAMPLE_F32)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "labels are integers, and the image is f32; use convert:type=u32 first");
    if (memcmp(labels.size, intensity.size, sizeof labels.size) != 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the labels are %s and the intensities %s; give the same part of each",
                        pxl_size_of(&labels).text, pxl_size_of(&intensity).text);
    return check_place(part, &labels);
}

static pxl_status run(pxl_runner *runner, pxl_graph *graph, const pxl_sums_part *part,
                      pxl_sums **sums)
{
    pxl_binding inputs[2] = {{.image = part->labels}, {.image = part->intensity}};
    pxl_table *no_table = NULL;
    pxl_binding output = {.table = &no_table};
    const pxl_bindings bindings = {inputs, part->intensity ? 2 : 1, &output, 1};
    for (size_t i = 0; i < bindings.input_count; i++)
        PXL_TRY(pxl_add_stage(graph, &(pxl_stage){.shape = pxl_shape_of_image(inputs[i].image)},
                              &inputs[i].stage));
    PXL_TRY(pxl_add_summing(graph, inputs[0].stage, inputs[1].stage, part, sums, &output.stage));
    PXL_TRY(pxl_runner_submit(runner, graph, &bindings));
    return pxl_runner_finish(runner);
}

pxl_status pxl_sums_take(pxl_device *device, const pxl_sums_part *part, pxl_sums **sums)
{
    PXL_REQUIRE(sums);
    *sums = NULL;
    PXL_REQUIRE(device);
    PXL_REQUIRE(part);
    pxl_sums_part own;
    PXL_TRY(pxl_struct_read(&own, sizeof own, part, "pxl_sums_part"));
    PXL_TRY(check_part(&own));
    pxl_graph graph = {.prefers_rows = pxl_device_pool(device),
                       .most_group_bytes = device->limits.most_group_bytes};
    pxl_runner runner = {0};
    pxl_status status = pxl_runner_open(&runner, device, &(pxl_pipeline_options){0});
    if (status == PXL_OK)
        status = run(&runner, &graph, &own, sums);
    pxl_runner_close(&runner);
    pxl_graph_clear(&graph);
    if (status != PXL_OK)
        pxl_sums_destroy(sums);
    return status;
}
