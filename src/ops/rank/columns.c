/* The CPU's median of a large box of bytes, by histograms of columns. */
#include "ops/rank/rows_interface.h"
#include "ops/rank/window.h"

/* Bisection is quicker for fewer samples in a window. */
#define LEAST_SAMPLES 50
#define MOST_COLUMNS (64LL * 1024 / COLUMN_BYTES)
#define LEAST_WIDTH 32
#define STRIP_HEIGHT 256

static pxl_status run_columns(const pxl_work *work)
{
    columns_params params = *(const columns_params *)work->settings;
    params.from = work->from[0][0].grid;
    params.to = work->to[0].grid;
    const uint64_t groups =
        pxl_rank_cover(work->box, params.width, params.height, 1, &params.groups);
    return pxl_rank_launch(work, &pxl_rank_rows_module, "median_by_columns", groups,
                           (pxl_launch){.group_bytes = MOST_COLUMNS * COLUMN_BYTES,
                                        .params = &params,
                                        .params_size = sizeof params,
                                        .weight = 2 * params.radius[2] + 1});
}

bool pxl_rank_fits_columns(const pxl_shape *shape, const pxl_rank_window *window)
{
    const int64_t *radius = window->radius;
    const int64_t in_a_column = (2 * radius[1] + 1) * (2 * radius[2] + 1);
    return shape->type == PXL_SAMPLE_U8 && !window->is_sphere && in_a_column <= MOST_IN_A_COLUMN &&
           2 * radius[0] + LEAST_WIDTH <= MOST_COLUMNS &&
           in_a_column * (2 * radius[0] + 1) >= LEAST_SAMPLES;
}

pxl_status pxl_rank_add_columns(pxl_graph *graph, const pxl_stage *input,
                                const pxl_rank_window *window, const pxl_stage **result)
{
    _Static_assert(MOST_COLUMNS * MOST_IN_A_COLUMN <= MOST_IN_COLUMNS, "a window's totals fit");
    static const pxl_stage_type type = {.run = run_columns};
    const int64_t *radius = window->radius;
    const int64_t slices = 2 * radius[2] + 1;
    columns_params params = {.radius = {radius[0], radius[1], radius[2]},
                             .width = MOST_COLUMNS - 2 * radius[0],
                             .height = STRIP_HEIGHT,
                             .rank = (2 * radius[0] + 1) * (2 * radius[1] + 1) * slices / 2};
    const int64_t counted = slices * MOST_COLUMNS;
    return pxl_add_stage(
        graph,
        &(pxl_stage){.type = &type,
                     .inputs = {input},
                     .shape = input->shape,
                     .halo = {radius[0], radius[1], radius[2]},
                     .settings = &params,
                     .settings_size = sizeof params,
                     .extra_nanoseconds = 8 + 4.0 * (double)counted / params.width},
        result);
}
