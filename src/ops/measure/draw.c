/* label-edges, erode-labels, colorize and overlay, which need only a pixel's neighbours. */
#include "ops/measure/measure.h"

#include "ops/measure/parts.h"
#include "ops/rank/rank.h"
#include "ops/values/steps.h"
#include "ops/values/values.h"

#include <string.h>

static pxl_status draw(const pxl_work *work)
{
    const pxl_stage *stage = work->stage;
    const pxl_view none = {0};
    const pxl_view other = stage->inputs[1] ? work->from[1][0] : none;
    uint64_t groups;
    const drawing_params params = {work->from[0][0].grid,
                                   work->to[0].grid,
                                   other.grid,
                                   pxl_sweep_of(work->box, &groups),
                                   {stage->halo[0], stage->halo[1], stage->halo[2]},
                                   work->channel};
    const pxl_launch launch = {
        .params = &params,
        .params_size = sizeof params,
        .buffers = {work->from[0][0].buffer, work->to[0].buffer, other.buffer}};
    return pxl_work_launch(work, &pxl_measure_module, work->settings, groups, launch);
}

/* Its settings are the kernel's name. */
static pxl_status add_drawing(pxl_graph *graph, const char *kernel, pxl_stage stage,
                              const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = draw};
    stage.type = &type;
    stage.settings = (void *)kernel;
    stage.settings_size = strlen(kernel) + 1;
    return pxl_add_stage(graph, &stage, result);
}

static pxl_shape label_shape(const pxl_step *step)
{
    pxl_shape shape = step->input->shape;
    shape.kind = shape.kind == PXL_KIND_MASK ? PXL_KIND_MASK : PXL_KIND_LABELS;
    return shape;
}

static pxl_status add_edges(const pxl_step *step, bool across_slices, const pxl_stage **result)
{
    const pxl_stage stage = {.inputs = {step->input},
                             label_shape(step),
                             {1, 1, across_slices && step->input->shape.size[2] > 1}};
    PXL_TRY(pxl_check_labels(step));
    return add_drawing(step->graph, "label_edges", stage, result);
}

pxl_status pxl_build_label_edges(const pxl_step *step, const pxl_stage **result)
{
    return add_edges(step, true, result);
}

/* A window holds one label alone if its minimum is its maximum. */
pxl_status pxl_build_erode_labels(const pxl_step *step, const pxl_stage **result)
{
    double radii[3];
    pxl_step_axes(step, "radius", 0, radii);
    const pxl_rank_window window = {{(int64_t)radii[0], (int64_t)radii[1], (int64_t)radii[2]},
                                    .is_sphere = pxl_step_value(step, "shape")->choice == 1};
    pxl_stage stage = {.shape = label_shape(step)};
    PXL_TRY(pxl_check_labels(step));
    PXL_TRY(pxl_add_minimum(step->graph, step->input, window, &stage.inputs[0]));
    PXL_TRY(pxl_add_maximum(step->graph, step->input, window, &stage.inputs[1]));
    return add_drawing(step->graph, "keep_equal_labels", stage, result);
}

static pxl_status add_colors(pxl_graph *graph, const pxl_stage *labels, const pxl_stage *background,
                             const pxl_stage **result)
{
    pxl_stage stage = {.inputs = {labels, background}, labels->shape};
    stage.shape.type = PXL_SAMPLE_U8;
    stage.shape.channels = 3;
    stage.shape.kind = PXL_KIND_INTENSITY;
    return add_drawing(graph, "color_labels", stage, result);
}

pxl_status pxl_build_colorize(const pxl_step *step, const pxl_stage **result)
{
    PXL_TRY(pxl_check_labels(step));
    return add_colors(step->graph, step->input, NULL, result);
}

/* Grey or RGB in 8 bits. Microscopes use little of a wide type's range, so grey is stretched. */
static pxl_status add_background(const pxl_step *step, const pxl_stage *picture,
                                 const pxl_stage **result)
{
    pxl_graph *graph = step->graph;
    const bool is_grey = picture->shape.channels < 3;
    PXL_TRY(pxl_add_channels(graph, picture, 0, is_grey ? 1 : 3, &picture));
    /* This operation has none of rescale's options, so that takes the image's own ends. */
    const pxl_step stretch = {graph, step->operation, picture, .type = PXL_SAMPLE_U8};
    if (is_grey &&
        (picture->shape.type != PXL_SAMPLE_U8 || picture->shape.kind != PXL_KIND_INTENSITY))
        return pxl_build_rescale(&stretch, result);
    return pxl_add_range_cast(graph, picture, PXL_SAMPLE_U8, result);
}

pxl_status pxl_build_overlay(const pxl_step *step, const pxl_stage **result)
{
    const pxl_stage *picture = pxl_step_value(step, "on")->image;
    const pxl_shape *shape = &step->input->shape;
    const pxl_stage *edges;
    PXL_TRY(add_edges(step, false, &edges));
    if (memcmp(picture->shape.size, shape->size, sizeof shape->size) != 0)
        return pxl_step_check_alike(step, "on");
    PXL_TRY(add_background(step, picture, &picture));
    return add_colors(step->graph, edges, picture, result);
}
