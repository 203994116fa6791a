/* Lists a window's rows and columns for the `ball` kernels. */
#include "ops/linear/strips.h"
#include "ops/linear/window.h"

#include <stdlib.h>

extern const pxl_module pxl_window_module;

/* Bounds a group's work. A sphere of radius 144 has this many. */
#define MOST_ROWS 65536
/* How many more ways to cut a row are tried, in the hope that they fill groups better. */
#define MORE_CUTS 8

typedef struct ball_settings {
    ball_params params;
    uint32_t cost;
} ball_settings;

/* How far the window's row at y and z reaches along x; -1 if it has no such row. */
static int64_t reach_of(pxl_neighbourhood window, int64_t y, int64_t z)
{
    if (!window.is_sphere)
        return window.radius[0];
    int64_t squares[3];
    for (unsigned axis = 0; axis < 3; axis++)
        squares[axis] = pxl_max(window.radius[axis] * window.radius[axis], 1);
    const int64_t room =
        (squares[1] * squares[2] - y * y * squares[2] - z * z * squares[1]) * squares[0];
    int64_t reach = window.radius[0];
    while (reach >= 0 && reach * reach * squares[1] * squares[2] > room)
        reach--;
    return reach;
}

static tally_blend blend_of(uint64_t own, uint64_t more)
{
    const double share = (double)more / (double)(own + more);
    return (tally_blend){(float)share, (float)((double)own * share)};
}

/* Goes over the window's rows. Each adds 1 to the entry of `places` for its reach, and if there is
 * a list, is put there first. */
static void visit_rows(pxl_neighbourhood window, uint32_t *places, ball_row *rows)
{
    for (int64_t z = -window.radius[2]; z <= window.radius[2]; z++)
        for (int64_t y = -window.radius[1]; y <= window.radius[1]; y++) {
            const int64_t reach = reach_of(window, y, z);
            if (reach < 0)
                continue;
            const uint32_t place = places[reach]++;
            if (rows)
                rows[place] = (ball_row){y, z, blend_of(place, 1)};
        }
}

/* Takes the number of rows with each reach, and leaves where they start. Returns the samples. */
static uint32_t list_columns(uint32_t reach, uint32_t *places, ball_column *columns)
{
    uint32_t rows = 0;
    uint32_t samples = 0;
    for (uint32_t distance = reach + 1; distance-- > 0;) {
        const uint32_t before = rows;
        rows += places[distance];
        places[distance] = before;
        columns[distance] =
            (ball_column){rows, 0, {blend_of(samples, rows), blend_of(samples + rows, rows)}};
        samples += distance ? 2 * rows : rows;
    }
    for (uint32_t distance = 1; distance <= reach; distance++)
        columns[distance].innermost = columns[distance].rows == columns[distance - 1].rows
                                          ? columns[distance - 1].innermost
                                          : distance;
    return samples;
}

static uint64_t cut_into_fewest(ball_params *params)
{
    const uint64_t side = pxl_grid_side(params->strips.to, 0);
    const uint64_t least_cuts = pxl_divide_up(side, BALL_COLUMNS - 2 * params->margin);
    uint64_t fewest = UINT64_MAX;
    for (uint64_t cuts = least_cuts; cuts <= least_cuts + MORE_CUTS; cuts++) {
        strip_layout strips = params->strips;
        const uint32_t width = pxl_round_up(pxl_divide_up(side, cuts), TILE_STEP);
        const uint64_t groups =
            pxl_cut_strips(&strips, width, BALL_COLUMNS / (width + 2 * params->margin));
        if (groups < fewest) {
            fewest = groups;
            params->strips = strips;
        }
    }
    return fewest;
}

static pxl_status run_ball(const pxl_work *work)
{
    const ball_settings *settings = work->settings;
    ball_params params = settings->params;
    params.strips.from = work->from[0][0].grid;
    params.strips.to = work->to[0].grid;
    const uint64_t groups = cut_into_fewest(&params);
    const uint32_t words = TALLY_WORDS(params.rules.kind);
    const pxl_launch launch = {
        .group_bytes = sizeof(uint32_t) * 2 * words * BALL_COLUMNS,
        .params = &params,
        .params_size = sizeof params,
        .buffers = {work->from[0][0].buffer, work->to[0].buffer, work->constants},
        .weight = settings->cost,
    };
    return pxl_work_launch(work, &pxl_window_module, words == 1 ? "ball_short" : "ball_long",
                           groups, launch);
}

static const pxl_stage_type ball_type = {.run = run_ball};

pxl_status pxl_add_ball(pxl_graph *graph, const pxl_stage *input, pxl_statistic statistic,
                        pxl_neighbourhood window, pxl_sample_type type, const pxl_stage **result)
{
    const int64_t *radius = window.radius;
    if (pxl_max(pxl_max(radius[0], radius[1]), radius[2]) > PXL_MOST_SPHERE_RADIUS)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "a sphere's radius is at most %d; use a smaller one, or shape=box",
                        PXL_MOST_SPHERE_RADIUS);
    const uint32_t reach = radius[0];
    uint32_t places[PXL_MOST_SPHERE_RADIUS + 1] = {0};
    visit_rows(window, places, NULL);
    uint32_t rows = 0;
    for (uint32_t distance = 0; distance <= reach; distance++)
        rows += places[distance];
    if (rows > MOST_ROWS)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the sphere's section along y and z has %u pixels, and the limit is %d; "
                        "use a smaller radius, or shape=box",
                        rows, MOST_ROWS);

    const size_t size = (reach + 1) * sizeof(ball_column) + rows * sizeof(ball_row);
    ball_column *columns = malloc(size);
    if (!columns)
        return PXL_OUT_OF_MEMORY("a window");
    const uint32_t samples = list_columns(reach, places, columns);
    visit_rows(window, places, (ball_row *)(columns + reach + 1));
    ball_settings settings = {
        .params = {.rules = pxl_tally_rules(statistic, samples, input->shape.type, type),
                   .reach = reach,
                   .margin = pxl_round_up(reach, TILE_STEP)},
        .cost = 1 + (rows + 2 * reach) / 16,
    };
    const pxl_stage stage = {
        .type = &ball_type,
        .inputs = {input},
        .shape = pxl_filtered_shape(input, type),
        .halo = {radius[0], radius[1], radius[2]},
        .settings = &settings,
        .settings_size = sizeof settings,
        .constants = columns,
        .constants_size = size,
        .extra_nanoseconds = (3 + 0.4 * rows + 0.7 * reach) * (statistic == PXL_MEAN ? 1 : 2),
    };
    const pxl_status status = pxl_add_stage(graph, &stage, result);
    free(columns);
    return status;
}
