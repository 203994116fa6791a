/* The minimum or maximum of a sphere, as a list of rows. */
#include "ops/rank/window.h"

#include <stdlib.h>

/* Bounds a group's work. */
#define ROWS_IN_A_LAUNCH 1024
/* Along a line of a GPU's group. The most fit twice in any group's memory. */
#define LEAST_CHUNKS 32
#define MOST_CHUNKS 960
#define MOST_GROUP_BYTES (48ULL * 1024)
#define LINE_BYTES_IN_ROWS 8192
#define LINES_IN_ROWS 8

typedef struct sphere {
    uint32_t reaches;
    uint32_t rows;
    uint32_t flip;
    uint32_t most_group_bytes;
    bool prefers_rows;
} sphere;

/* These set a group's shape, and return the bytes of its memory. */
static uint32_t shape_rows(sphere_params *params)
{
    params->width = LINE_BYTES_IN_ROWS >> params->to.size_shift;
    params->lines = LINES_IN_ROWS;
    return (params->width + 2 * params->reach) << params->to.size_shift;
}

static uint32_t shape_group(pxl_box box, uint32_t most_bytes, sphere_params *params)
{
    const uint64_t side = CHUNK_SAMPLES(params->to.size_shift);
    const uint64_t halo = pxl_divide_up(params->reach, side);
    const uint64_t chunks = pxl_divide_up(pxl_box_side(box, 0), side) + 2 * halo;
    /* The halo should be an eighth of a line, and past one chunk for each lane, a third. */
    const uint64_t wanted =
        pxl_max(pxl_min(pxl_max(16 * halo, LEAST_CHUNKS), RANK_LANES), 6 * halo);
    params->shift = 0;
    while (1ULL << params->shift < pxl_min(wanted, chunks))
        params->shift++;
    const uint64_t across = pxl_min(1ULL << params->shift, MOST_CHUNKS);
    const uint64_t bands = pxl_min(pxl_divide_up(RANK_LANES, across),
                                   pxl_divide_up(pxl_box_side(box, 1), SPHERE_LINES));
    params->tasks = across * pxl_max(bands, 1);
    params->lane_lines =
        pxl_min((most_bytes / CHUNK_BYTES - 3) / (2 * params->tasks), SPHERE_LINES);
    params->lines = bands * params->lane_lines;
    params->halo = halo * side;
    params->width = (across - 2 * halo) * side;
    return (2 * params->tasks * params->lane_lines + 3) * CHUNK_BYTES;
}

static pxl_status run_sphere(const pxl_work *work)
{
    const sphere *own = work->settings;
    const uint32_t *ends = work->stage->constants;
    const pxl_module *module =
        own->prefers_rows ? &pxl_rank_rows_module : &pxl_rank_extremes_module;
    sphere_params params = {.from = work->from[0][0].grid,
                            .to = work->to[0].grid,
                            .reach = own->reaches - 1,
                            .reaches = own->reaches,
                            .rows_below = work->stage->halo[1],
                            .flip = own->flip};
    for (; params.first_row < own->rows; params.first_row = params.end_row) {
        params.end_row = pxl_min(params.first_row + ROWS_IN_A_LAUNCH, own->rows);
        while (ends[params.reach] <= params.first_row)
            params.reach--;
        const pxl_launch launch = {
            .group_bytes = own->prefers_rows
                               ? shape_rows(&params)
                               : shape_group(work->box, own->most_group_bytes, &params),
            .params = &params,
            .params_size = sizeof params,
            .weight =
                (params.end_row - params.first_row + 2 * params.reach) * (1 + params.reach / 64),
        };
        const uint64_t groups =
            pxl_rank_cover(work->box, params.width, params.lines, 1, &params.groups);
        PXL_TRY(pxl_rank_launch_typed(work, module, "sphere", groups, launch));
    }
    return PXL_OK;
}

/* Counts each row in `ends`, by its reach, and lists it at that count unless `rows` is null. Rows
 * that lie outside the image from every pixel add nothing. */
static void visit_rows(const pxl_rank_window *window, const int64_t halo[3], uint32_t *ends,
                       sphere_row *rows)
{
    int64_t at[3] = {0};
    for (at[2] = -halo[2]; at[2] <= halo[2]; at[2]++) {
        for (at[1] = -halo[1]; at[1] <= halo[1]; at[1]++) {
            const int64_t reach = pxl_rank_reach(window, 0, at);
            if (reach < 0)
                continue;
            const uint32_t nth = ends[pxl_min(reach, halo[0])]++;
            if (rows)
                rows[nth] = (sphere_row){.y = at[1], .z = at[2]};
        }
    }
}

pxl_status pxl_rank_add_sphere(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                               bool is_minimum, const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_sphere};
    sphere own = {.flip = pxl_rank_flip(input->shape.type, is_minimum),
                  .most_group_bytes = pxl_min(graph->most_group_bytes, MOST_GROUP_BYTES),
                  .prefers_rows = graph->prefers_rows};
    pxl_stage made = {.type = &type,
                      .inputs = {input},
                      .shape = input->shape,
                      .settings = &own,
                      .settings_size = sizeof own};
    for (unsigned axis = 0; axis < 3; axis++)
        made.halo[axis] = pxl_min(window.radius[axis], input->shape.size[axis] - 1);
    own.reaches = made.halo[0] + 1;
    const size_t most_rows = (2 * made.halo[1] + 1) * (2 * made.halo[2] + 1);
    uint32_t *ends = calloc(own.reaches * sizeof *ends + most_rows * sizeof(sphere_row), 1);
    if (!ends)
        return PXL_OUT_OF_MEMORY("a sphere");
    visit_rows(&window, made.halo, ends, NULL);
    for (uint32_t reach = own.reaches; reach-- > 0;) {
        const uint32_t count = ends[reach];
        ends[reach] = own.rows;
        own.rows += count;
    }
    visit_rows(&window, made.halo, ends, (sphere_row *)(ends + own.reaches));
    made.constants = ends;
    made.extra_nanoseconds = 0.06 * own.rows * pxl_sample_bytes(input->shape.type);
    made.constants_size = own.reaches * sizeof *ends + own.rows * sizeof(sphere_row);
    const pxl_status status = pxl_add_stage(graph, &made, result);
    free(ends);
    return status;
}
