/* The 3x3 and 5x5 medians, whose networks are compiled for the CPU. */
#include "ops/rank/rows_interface.h"
#include "ops/rank/window.h"

static pxl_status run_small(const pxl_work *work)
{
    small_params params = *(const small_params *)work->settings;
    params.from = work->from[0][0].grid;
    params.to = work->to[0].grid;
    const uint64_t groups = pxl_rank_cover(work->box, SMALL_ROW_BYTES >> params.to.size_shift,
                                           SMALL_HEIGHT, 1, &params.groups);
    return pxl_rank_launch_typed(work, &pxl_rank_rows_module, "small_median", groups,
                                 (pxl_launch){.group_bytes = SMALL_GROUP_BYTES,
                                              .params = &params,
                                              .params_size = sizeof params});
}

bool pxl_rank_is_small_median(const pxl_graph *graph, const pxl_rank_window *window)
{
    const int64_t *radius = window->radius;
    return graph->prefers_rows && (radius[0] == 1 || radius[0] == 2) && radius[1] == radius[0] &&
           radius[2] == 0;
}

pxl_status pxl_rank_add_small_median(pxl_graph *graph, const pxl_stage *input,
                                     const pxl_rank_window *window, const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_small};
    static const uint32_t windows[2][2] = {{SMALL_BOX_3, SMALL_BOX_5},
                                           {SMALL_DISC_3, SMALL_DISC_5}};
    const int64_t radius = window->radius[0];
    small_params params = {.window = windows[window->is_sphere][radius - 1],
                           .flip = pxl_rank_flip(input->shape.type, false)};
    return pxl_add_stage(graph,
                         &(pxl_stage){.type = &type,
                                      .inputs = {input},
                                      .shape = input->shape,
                                      .halo = {radius, radius, 0},
                                      .settings = &params,
                                      .settings_size = sizeof params},
                         result);
}
