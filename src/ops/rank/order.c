/* The CPU's median of a large window, from sorted blocks. */
#include "base/platform.h"
#include "ops/rank/order_kernels/interface.h"
#include "ops/rank/sliding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Three squares of this fit in 32 bits. */
#define MOST_SCALED_RADIUS 32767

typedef struct ordering {
    pxl_sliding sliding;
    unsigned axes[3];    /* the image's, for each of a block's */
    order_params params; /* but for the tiles */
    uint32_t threads;
    uint32_t weight;
    double nanoseconds;
} ordering;

static uint64_t side_of(const ordering *own, unsigned axis)
{
    return 2 * own->sliding.window.radius[own->axes[axis]] + 1;
}

static uint64_t held_by(const ordering *own, const i32 size[3])
{
    uint64_t count = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        count = pxl_multiply(count, size[axis] + side_of(own, axis) - 1);
    return count;
}

/* Shares the box out in blocks, with a slot for each thread, and says how many blocks. */
static uint64_t cut_blocks(const ordering *own, pxl_box box, order_params *params)
{
    uint64_t blocks = 1;
    *params = own->params;
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t side = pxl_max(pxl_box_side(box, own->axes[axis]), 1);
        params->size[axis] = pxl_min(params->size[axis], side);
        blocks = pxl_multiply(blocks, pxl_divide_up(side, params->size[axis]));
    }
    params->slots = pxl_min(blocks, own->threads);
    params->slots_at = pxl_round_up(params->slots, PXL_CACHE_LINE);
    params->half_bytes = ORDER_HALF_BYTES(held_by(own, params->size));
    return blocks;
}

static uint64_t scratch_bytes(const pxl_stage *stage, pxl_box box)
{
    order_params params;
    cut_blocks(stage->settings, box, &params);
    return params.slots_at + 2 * params.half_bytes * params.slots;
}

static pxl_status run_ordering(const pxl_work *work)
{
    const ordering *own = work->settings;
    order_params params;
    const uint64_t blocks = cut_blocks(own, work->box, &params);
    params.from_origin = work->from[0][0].grid.origin;
    params.to_origin = work->to[0].grid.origin;
    for (unsigned axis = 0; axis < 3; axis++)
        params.axes[axis] = pxl_sliding_axis(work, &own->sliding, own->axes[axis]);
    PXL_TRY(pxl_queue_clear(work->queue, pxl_buffer_slice(work->scratch, 0, params.slots_at)));
    return pxl_rank_launch(work, &pxl_rank_order_module, "median_by_order", blocks,
                           (pxl_launch){.params = &params,
                                        .params_size = sizeof params,
                                        .buffers[3] = work->scratch,
                                        .weight = own->weight});
}

/* Scales a sphere's radii to their least common multiple, if that is small enough. */
static bool fit_sphere(ordering *own)
{
    const int64_t *radius = own->sliding.window.radius;
    int64_t multiple = 1;
    unsigned axes = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        for (const int64_t step = multiple; radius[axis] && multiple % radius[axis];)
            multiple += step;
        axes += radius[axis] > 0;
    }
    if (multiple > MOST_SCALED_RADIUS)
        return false;
    for (unsigned axis = 0; axis < 3; axis++)
        own->params.scale[axis] = multiple / pxl_max(radius[own->axes[axis]], 1);
    own->params.surface = multiple * multiple;
    own->params.within =
        axes * own->params.surface <= UINT16_MAX ? WITHIN_SMALL_SPHERE : WITHIN_SPHERE;
    return true;
}

/* A larger block sorts less halo for each result, but fewer of a page's samples are in a window. */
static double nanoseconds_for(const ordering *own, const i32 size[3])
{
    const double columns = (double)(side_of(own, ACROSS) * side_of(own, DEEP));
    const double height = (double)side_of(own, DOWN);
    const double held = (double)held_by(own, size);
    const double sorting = own->params.type >= SAMPLE_U32 ? 27 : 18;
    const double busy_lanes = size[ACROSS] / (double)pxl_round_up(size[ACROSS], ORDER_LANES);
    const double sliding = 0.18 * columns * (1 + height / 2 / size[DOWN]) / busy_lanes;
    /* The median moves by this many of a window's samples: the root on noise, a half on a slope. */
    const double moves = sqrt(columns) / 2 + columns / 8;
    const double pages = moves * held / (columns * height) / ORDER_PAGE;
    return 36 + sorting * held / size[0] / size[1] / size[2] + sliding + 12 * pages;
}

/* Grows the block along one axis at a time, while that pays. */
static bool fit_block(ordering *own, const pxl_shape *shape)
{
    i32 *size = own->params.size;
    own->nanoseconds = INFINITY;
    size[ACROSS] = pxl_min(ORDER_LANES, shape->size[own->axes[ACROSS]]);
    size[DOWN] = size[DEEP] = 1;
    for (bool has_grown = true; has_grown;) {
        const i32 last[3] = {size[0], size[1], size[2]};
        has_grown = false;
        for (unsigned axis = 0; axis < 3; axis++) {
            i32 trial[3] = {last[0], last[1], last[2]};
            trial[axis] = pxl_min(pxl_round_up(last[axis] * 5 / 4 + 1, axis ? 1 : ORDER_LANES),
                                  shape->size[own->axes[axis]]);
            if (held_by(own, trial) > MOST_ORDERED ||
                trial[axis] + side_of(own, axis) > MOST_ORDERED_SIDE ||
                nanoseconds_for(own, trial) >= own->nanoseconds)
                continue;
            own->nanoseconds = nanoseconds_for(own, trial);
            memcpy(size, trial, sizeof trial);
            has_grown = true;
        }
    }
    return own->nanoseconds < INFINITY;
}

static bool plan_ordering(const pxl_shape *shape, const pxl_rank_window *window, ordering *own)
{
    uint64_t sides[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        sides[axis] = 2 * window->radius[axis] + 1;
        if (sides[axis] + ORDER_LANES > MOST_ORDERED_SIDE)
            return false;
    }
    const pxl_sliding sliding = pxl_sliding_of(*window, sides);
    *own = (ordering){sliding, .axes = {sliding.inner, sliding.along, sliding.outer},
                      .params.type = shape->type,
                      /* The caller works too. */
                      .threads = pxl_core_count() + 1};
    return side_of(own, ACROSS) * side_of(own, DEEP) <= MOST_ORDERED_COLUMNS &&
           (!window->is_sphere || fit_sphere(own)) && fit_block(own, shape);
}

double pxl_rank_order_nanoseconds(const pxl_shape *shape, const pxl_rank_window *window)
{
    ordering own;
    return plan_ordering(shape, window, &own) ? own.nanoseconds : INFINITY;
}

pxl_status pxl_rank_add_order(pxl_graph *graph, const pxl_stage *input,
                              const pxl_rank_window *window, const pxl_stage **result)
{
    static const pxl_stage_type type = {.scratch_bytes = scratch_bytes, .run = run_ordering};
    const int64_t *radius = window->radius;
    ordering own = {0};
    plan_ordering(&input->shape, window, &own);
    const i32 *size = own.params.size;
    own.weight = pxl_min(own.nanoseconds * size[0] * size[1] * size[2] / 1e4, UINT32_MAX) + 1;
    pxl_stage made = {.type = &type,
                      .inputs = {input},
                      .shape = input->shape,
                      .halo = {radius[0], radius[1], radius[2]},
                      .settings = &own,
                      .settings_size = sizeof own,
                      .extra_nanoseconds = own.nanoseconds};
    uint64_t count;
    PXL_TRY(pxl_sliding_list_reaches(&own.sliding, &made, &count));
    own.params.rank = count / 2;
    const pxl_status status = pxl_add_stage(graph, &made, result);
    free((void *)made.constants);
    return status;
}
