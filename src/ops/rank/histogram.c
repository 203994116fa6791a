/* The median of a large window, by sliding histograms. */
#include "ops/rank/sliding.h"

#include <stdlib.h>

/* The most samples that a lane of one group may have to read, unless one window has more. */
#define LANE_BUDGET (1 << 17)
#define MOST_RUN 256
/* Of a window's bounding box within the image: a radius of 5792 in 2D, and 255 in 3D. */
#define MOST_SAMPLES_READ (UINT64_C(1) << 27)

typedef struct histograms {
    pxl_sliding sliding;
    uint32_t rank;
    uint32_t lanes;
    uint32_t run;
    uint32_t weight;
} histograms;

static pxl_status run_histograms(const pxl_work *work)
{
    const histograms *own = work->settings;
    const pxl_sliding *sliding = &own->sliding;
    const tile_grid *to = &work->to[0].grid;
    const histogram_params params = {.from_origin = work->from[0][0].grid.origin,
                                     .to_origin = to->origin,
                                     .along = pxl_sliding_axis(work, sliding, sliding->along),
                                     .inner = pxl_sliding_axis(work, sliding, sliding->inner),
                                     .outer = pxl_sliding_axis(work, sliding, sliding->outer),
                                     .type = to->type,
                                     .is_sphere = sliding->window.is_sphere,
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

static void share_out(histograms *own, const uint64_t sides[3], pxl_sample_type type)
{
    const uint64_t columns = sides[own->sliding.inner] * sides[own->sliding.outer];
    const uint64_t reads = columns * sides[own->sliding.along] * pxl_sample_bytes(type);
    own->lanes = pxl_min(pxl_round_up(pxl_divide_up(columns, 4), KERNEL_LANE_STEP), RANK_LANES);
    own->run = pxl_min(pxl_divide_up((uint64_t)LANE_BUDGET * own->lanes, reads), MOST_RUN);
    own->weight = pxl_divide_up(own->run * reads, LANE_BUDGET);
}

/* Of what is read. A box's border is counted many times over instead. */
static void measure_sides(const pxl_shape *shape, const pxl_rank_window *window, uint64_t sides[3])
{
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t side = 2 * window->radius[axis] + 1;
        sides[axis] = window->is_sphere ? side : pxl_min(side, shape->size[axis]);
    }
}

double pxl_rank_histogram_nanoseconds(const pxl_shape *shape, const pxl_rank_window *window)
{
    uint64_t sides[3];
    measure_sides(shape, window, sides);
    const pxl_sliding sliding = pxl_sliding_of(*window, sides);
    return (500 + 15.0 * (double)(sides[sliding.inner] * sides[sliding.outer])) *
           pxl_sample_bytes(shape->type);
}

pxl_status pxl_rank_add_histogram(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                                  const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_histograms};
    histograms own = {0};
    pxl_stage made = {.type = &type,
                      .inputs = {input},
                      .shape = input->shape,
                      .settings = &own,
                      .settings_size = sizeof own};
    uint64_t sides[3];
    measure_sides(&input->shape, &window, sides);
    uint64_t count = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        made.halo[axis] = window.radius[axis];
        count = pxl_multiply(count, 2 * window.radius[axis] + 1);
    }
    if (count > UINT32_MAX || sides[0] * sides[1] * sides[2] > MOST_SAMPLES_READ)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "this radius is too large: a median takes up to 5792 in 2D and 255 in 3D; "
                        "shrink the image first");
    own.sliding = pxl_sliding_of(window, sides);
    share_out(&own, sides, input->shape.type);
    if (window.is_sphere)
        PXL_TRY(pxl_sliding_list_reaches(&own.sliding, &made, &count));
    own.rank = count / 2;
    made.extra_nanoseconds = pxl_rank_histogram_nanoseconds(&input->shape, &window);
    const pxl_status status = pxl_add_stage(graph, &made, result);
    free((void *)made.constants);
    return status;
}
