/* The filter benchmark's pictures. A gigabyte of random numbers would take longer to draw than to
 * filter, so each band of an image is copied from a random place in one small pool. */
#include "bench/trial.h"

#include "base/checked.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BAND_BYTES (8 << 20)
#define SPOT_SIGMA 3

uint64_t slice_bytes(const pxl_image_desc *desc)
{
    uint64_t bytes = 0;
    for (unsigned plane = 0; plane < PXL_MAX_PLANES; plane++)
        bytes = pxl_add(bytes, pxl_multiply(pxl_format_row_bytes(desc->format, plane, desc->width),
                                            pxl_format_rows(desc->format, plane, desc->height)));
    return bytes;
}

/* SplitMix64. */
static uint32_t draw(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    return (uint32_t)((value ^ value >> 27) * 0x94d049bb133111eb >> 32);
}

static void fill_pool(uint32_t *pool, uint64_t words, const pxl_format_info *format, uint64_t *seed)
{
    const uint32_t kept = format->sample_bytes == 2
                              ? (((1U << format->bits) - 1) << format->bit_shift) * 0x10001
                              : ~0U;
    for (uint64_t i = 0; i < words; i++) {
        pool[i] = draw(seed) & kept;
        if (format->sample_type == PXL_SAMPLE_F32)
            memcpy(&pool[i], &(float){(float)(pool[i] >> 8) / (1 << 24)}, sizeof(float));
    }
}

static pxl_status copy_band(pxl_image *image, const pxl_region *band, pxl_format format, void *from)
{
    const pxl_image_desc desc = {sizeof desc,      band->size[0],    band->size[1],
                                 .format = format, .planes = {from}, .depth = band->size[2]};
    pxl_image *source;
    pxl_image *view = NULL;
    TRY(pxl_image_wrap(&desc, &source));
    pxl_status status = pxl_image_view(image, band, &view);
    if (status == PXL_OK)
        status = pxl_image_copy(view, source);
    pxl_image_destroy(&view);
    pxl_image_destroy(&source);
    return status;
}

static pxl_status make_noise(pxl_device *device, const pxl_image_desc *desc, pxl_image **image)
{
    TRY(pxl_image_create(device, desc, image));
    const uint64_t rows = pxl_round_up(
        pxl_divide_up(BAND_BYTES, pxl_format_row_bytes(desc->format, 0, desc->width)), 2);
    pxl_image_desc band = *desc;
    band.height = pxl_min(rows, desc->height);
    band.depth = pxl_max(pxl_min(rows / desc->height, desc->depth), 1);
    const uint64_t words = pxl_divide_up(slice_bytes(&band) * band.depth, sizeof(uint32_t));
    uint32_t *pool = calloc(2 * words, sizeof *pool);
    if (!pool)
        return NO_MEMORY();
    uint64_t seed = 1;
    fill_pool(pool, 2 * words, pxl_format_describe(desc->format), &seed);
    pxl_status status = PXL_OK;
    for (uint64_t z = 0; z < desc->depth; z += band.depth) {
        for (uint64_t y = 0; y < desc->height && status == PXL_OK; y += band.height) {
            const pxl_region region = {{0, y, z},
                                       {desc->width, pxl_min(band.height, desc->height - y),
                                        pxl_min(band.depth, desc->depth - z)}};
            status = copy_band(*image, &region, desc->format, pool + (draw(&seed) * words >> 32));
        }
    }
    free(pool);
    return status;
}

/* The mean of blurred even noise, and its standard deviation. */
static double cut_for(const pxl_image_desc *desc)
{
    const double axes = (desc->width > 1) + (desc->height > 1) + (desc->depth > 1);
    return 0.5 + sqrt(pow(2 * sqrt(M_PI) * SPOT_SIGMA, -axes) / 12);
}

pxl_status make_picture(pxl_device *device, const trial *plan, pxl_image **image)
{
    if (plan->picture == PICTURE_NOISE)
        return make_noise(device, &plan->desc, image);
    char blur[32];
    char cut[64];
    snprintf(blur, sizeof blur, "gaussian:%d", SPOT_SIGMA);
    snprintf(cut, sizeof cut, "compare:with=%.6f,is=greater", cut_for(&plan->desc));
    const char *const steps[] = {blur, cut, "label"};
    pxl_image_desc desc = plan->desc;
    desc.format = PXL_FORMAT_GRAY_F32;
    pxl_image *noise = NULL;
    pxl_pipeline *pipeline = NULL;
    pxl_status status = open_steps(device, steps, plan->picture, 0, &pipeline);
    if (status == PXL_OK)
        status = make_noise(device, &desc, &noise);
    if (status == PXL_OK)
        status = pxl_pipeline_run(pipeline, noise, image, 1);
    pxl_pipeline_destroy(&pipeline);
    pxl_image_destroy(&noise);
    return status;
}
