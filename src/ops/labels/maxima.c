/* Local maxima. Small windows are searched; large ones go by the window's maximum, which costs the
 * same at any radius. */
#include "ops/labels/labels.h"

#include "ops/rank/rank.h"

typedef struct maxima_settings {
    int64_t radius[3];
    bool is_near;
} maxima_settings;

static pxl_box needs(const pxl_stage *stage, unsigned input, pxl_box box)
{
    const maxima_settings *settings = stage->settings;
    if (settings->is_near)
        return input == 0 ? pxl_box_grown(box, settings->radius) : box;
    if (input < 3)
        box.from[input] -= settings->radius[input];
    return box;
}

static pxl_status run(const pxl_work *work)
{
    const maxima_settings *settings = work->settings;
    uint64_t groups;
    maxima_params params = {.sweep = pxl_sweep_of(work->box, &groups),
                            .to = work->to[0].grid,
                            .has_mask = settings->is_near && work->stage->inputs[1]};
    pxl_launch launch = {
        .params = &params, .params_size = sizeof params, .buffers[4] = work->to[0].buffer};
    for (unsigned i = 0; i < PXL_MOST_INPUTS; i++) {
        params.from[i] = work->from[i][0].grid;
        launch.buffers[i] = work->from[i][0].buffer;
    }
    for (unsigned axis = 0; axis < 3; axis++)
        params.radius[axis] = (i32)settings->radius[axis];
    return pxl_work_launch(work, &pxl_labels_module,
                           settings->is_near ? "near_maxima" : "far_maxima", groups, launch);
}

pxl_status pxl_add_maxima(pxl_graph *graph, const pxl_stage *image, const int64_t radius[3],
                          const pxl_stage *mask, const pxl_stage **result)
{
    static const pxl_stage_type type = {.needs = needs, .run = run};
    maxima_settings settings = {.is_near = true};
    for (unsigned axis = 0; axis < 3; axis++) {
        settings.radius[axis] = (int64_t)pxl_min(radius[axis], image->shape.size[axis] - 1);
        settings.is_near &= settings.radius[axis] <= 1;
    }
    pxl_stage stage = {.type = &type,
                       .inputs = {image, mask},
                       .shape = image->shape,
                       .settings = &settings,
                       .settings_size = sizeof settings};
    stage.shape.type = PXL_SAMPLE_U8;
    stage.shape.kind = PXL_KIND_MASK;
    for (unsigned axis = 0; axis < 3 && !settings.is_near; axis++) {
        pxl_rank_window window = {0};
        window.radius[axis] = settings.radius[axis];
        PXL_TRY(pxl_add_maximum(graph, stage.inputs[axis], window, &stage.inputs[axis + 1]));
    }
    return pxl_add_stage(graph, &stage, result);
}
