#include "ops/linear/stencil.h"

#include "ops/linear/stencil_interface.h"
#include "ops/linear/strips.h"
#include "ops/operation.h"

extern const pxl_module pxl_stencil_module;

/* Bounds a group's work. */
#define MOST_WEIGHTS (1 << 18)

static pxl_status run_slope(const pxl_work *work)
{
    const int64_t *size = work->stage->shape.size;
    slope_params params = {
        .strips = {.from = work->from[0][0].grid, .to = work->to[0].grid},
        .has_depth = size[2] > 1,
        .scale = (size[0] > 1 ? 1 : 0.25F) * (size[1] > 1 ? 1 : 0.25F),
    };
    const uint64_t groups = pxl_cut_strips(&params.strips, SLOPE_WIDTH, SLOPE_HEIGHT);
    const pxl_launch launch = {
        .params = &params,
        .params_size = sizeof params,
        .buffers = {work->from[0][0].buffer, work->to[0].buffer},
    };
    const bool is_sobel = *(const pxl_slope *)work->settings == PXL_SOBEL;
    return pxl_work_launch(work, &pxl_stencil_module, is_sobel ? "sobel" : "laplace", groups,
                           launch);
}

static const pxl_stage_type slope_type = {.run = run_slope};

pxl_status pxl_add_slope(pxl_graph *graph, const pxl_stage *input, pxl_slope slope,
                         const pxl_stage **result)
{
    const pxl_stage stage = {
        .type = &slope_type,
        .inputs = {input},
        .shape = pxl_filtered_shape(input, PXL_SAMPLE_F32),
        .halo = {1, 1, 1},
        .settings = &slope,
        .settings_size = sizeof slope,
    };
    return pxl_add_stage(graph, &stage, result);
}

static pxl_box convolution_needs(const pxl_stage *stage, unsigned input, pxl_box box)
{
    return input ? pxl_whole_box(&stage->inputs[1]->shape) : pxl_box_grown(box, stage->halo);
}

static pxl_status run_convolution(const pxl_work *work)
{
    const pxl_shape *kernel = &work->stage->inputs[1]->shape;
    convolve_params params = {
        .strips = {.from = work->from[0][0].grid, .to = work->to[0].grid},
        .weights = work->from[1][0].grid,
    };
    const uint64_t groups = pxl_cut_strips(&params.strips, CONVOLVE_WIDTH, CONVOLVE_HEIGHT);
    const uint64_t lines = CONVOLVE_HEIGHT + pxl_min(kernel->size[1], PATCH_HEIGHT) - 1;
    const uint64_t rows = kernel->size[1] * kernel->size[2];
    const pxl_launch launch = {
        .group_bytes = (CONVOLVE_LINES_AT + lines * CONVOLVE_LINE_PITCH) * sizeof(float),
        .params = &params,
        .params_size = sizeof params,
        .buffers = {work->from[0][0].buffer, work->to[0].buffer, work->from[1][0].buffer},
        .weight = kernel->size[2] + rows * (kernel->size[0] + 4) / 64,
    };
    return pxl_work_launch(work, &pxl_stencil_module, "convolve", groups, launch);
}

static const pxl_stage_type convolution_type = {.needs = convolution_needs, .run = run_convolution};

pxl_status pxl_add_convolution(pxl_graph *graph, const pxl_stage *input, const pxl_stage *kernel,
                               const pxl_stage **result)
{
    const int64_t *size = kernel->shape.size;
    if (kernel->shape.channels > 1)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the kernel is in colour; give a grey image");
    if (pxl_box_pixels(pxl_whole_box(&kernel->shape)) > MOST_WEIGHTS)
        return PXL_FAIL(
            PXL_ERROR_ARGUMENT,
            "the kernel is %s, and the limit is %d pixels (512x512 or 64x64x64); crop it",
            pxl_size_of(&kernel->shape).text, MOST_WEIGHTS);
    const pxl_stage stage = {
        .type = &convolution_type,
        .inputs = {input, kernel},
        .shape = pxl_filtered_shape(input, PXL_SAMPLE_F32),
        .halo = {size[0] / 2, size[1] / 2, size[2] / 2},
        .extra_nanoseconds = 0.08 * (double)(size[0] * size[1] * size[2]),
    };
    return pxl_add_stage(graph, &stage, result);
}
