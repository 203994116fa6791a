/* The median of a large window, by sliding histograms. */
#include "ops/rank/window.h"

#include <stdlib.h>

/* The most samples that a lane of one group may have to read, unless one window has more. */
#define LANE_BUDGET (1 << 17)
#define MOST_RUN 256
/* Of a window's bounding box within the image: a radius of 5792 in 2D, and 255 in 3D. */
#define MOST_SAMPLES_READ (UINT64_C(1) << 27)

typedef struct sliding {
    pxl_rank_window window;
    unsigned along;
    unsigned inner;
    unsigned outer;
    uint32_t rank;
    uint32_t lanes;
    uint32_t run;
    uint32_t weight;
} sliding;

static histogram_axis axis_of(const pxl_work *work, unsigned axis)
{
    const sliding *own = work->settings;
    const tile_grid *from = &work->from[0][0].grid;
    const tile_grid *to = &work->to[0].grid;
    return (histogram_axis){.from_step = pxl_rank_step(from, axis),
                            .to_step = pxl_rank_step(to, axis),
                            .highest = from->to[axis] - 1 - from->from[axis],
                            .first = to->from[axis] - from->from[axis],
                            .count = to->to[axis] - to->from[axis],
                            .radius = own->window.radius[axis]};
}

static pxl_status run_histograms(const pxl_work *work)
{
    const sliding *own = work->settings;
    const tile_grid *to = &work->to[0].grid;
    const histogram_params params = {.from_origin = work->from[0][0].grid.origin,
                                     .to_origin = to->origin,
                                     .along = axis_of(work, own->along),
                                     .inner = axis_of(work, own->inner),
                                     .outer = axis_of(work, own->outer),
                                     .type = to->type,
                                     .is_sphere = own->window.is_sphere,
                                     .rank = own->rank,
                                     .run = own->run};
    const uint64_t groups = pxl_multiply((uint64_t)params.inner.count * params.outer.count,
                                         pxl_divide_up(params.along.count, own->run));
    return pxl_rank_launch_typed(
        work, &pxl_rank_medians_module, "histogram", groups,
        (pxl_launch){.lanes = own->lanes,
                     .group_bytes = HISTOGRAM_WORDS * sizeof(u32) << to->size_shift,
                     .params = &params,
                     .params_size = sizeof params,
                     .weight = own->weight});
}

/* Returns how many samples the sphere has. */
static uint64_t list_reaches(const sliding *own, i16 *reaches)
{
    const int64_t *radius = own->window.radius;
    int64_t at[3] = {0};
    uint64_t count = 0;
    for (at[own->outer] = -radius[own->outer]; at[own->outer] <= radius[own->outer];
         at[own->outer]++) {
        for (at[own->inner] = -radius[own->inner]; at[own->inner] <= radius[own->inner];
             at[own->inner]++) {
            const int64_t reach = pxl_rank_reach(&own->window, own->along, at);
            count += reach < 0 ? 0 : 2 * reach + 1;
            *reaches++ = reach;
        }
    }
    return count;
}

/* It slides along its longest side, and for choice along y, so that lanes read side by side. */
static void share_out(sliding *own, const uint64_t sides[3], pxl_sample_type type)
{
    own->along = sides[2] > sides[1] ? 2 : 1;
    if (sides[0] > 2 * sides[own->along])
        own->along = 0;
    own->inner = own->along == 0 ? 1 : 0;
    own->outer = 3 - own->along - own->inner;
    const uint64_t columns = sides[own->inner] * sides[own->outer];
    const uint64_t reads = columns * sides[own->along] * pxl_sample_bytes(type);
    own->lanes = pxl_min(pxl_round_up(pxl_divide_up(columns, 4), KERNEL_LANE_STEP), RANK_LANES);
    own->run = pxl_min(pxl_divide_up((uint64_t)LANE_BUDGET * own->lanes, reads), MOST_RUN);
    own->weight = pxl_divide_up(own->run * reads, LANE_BUDGET);
}

pxl_status pxl_rank_add_histogram(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                                  const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_histograms};
    sliding own = {.window = window};
    pxl_stage made = {.type = &type,
                      .inputs = {input},
                      .shape = input->shape,
                      .settings = &own,
                      .settings_size = sizeof own};
    uint64_t sides[3];
    uint64_t count = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t side = 2 * window.radius[axis] + 1;
        made.halo[axis] = window.radius[axis];
        sides[axis] = window.is_sphere ? side : pxl_min(side, input->shape.size[axis]);
        count = pxl_multiply(count, side);
    }
    if (count > UINT32_MAX || sides[0] * sides[1] * sides[2] > MOST_SAMPLES_READ)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "this radius is too large: a median takes up to 5792 in 2D and 255 in 3D; "
                        "shrink the image first");
    share_out(&own, sides, input->shape.type);
    i16 *reaches = NULL;
    if (window.is_sphere) {
        made.constants_size = sides[own.inner] * sides[own.outer] * sizeof *reaches;
        made.constants = reaches = malloc(made.constants_size);
        if (!reaches)
            return PXL_OUT_OF_MEMORY("a sphere");
        count = list_reaches(&own, reaches);
    }
    own.rank = count / 2;
    made.extra_nanoseconds =
        15.0 * (double)(sides[own.inner] * sides[own.outer]) * pxl_sample_bytes(input->shape.type);
    const pxl_status status = pxl_add_stage(graph, &made, result);
    free(reaches);
    return status;
}
