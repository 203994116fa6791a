/* The minimum or maximum of a box: one pass for x and y, and one for z.
 *
 * A pass's cost grows a little with its radius, so a long window is split in two. One pass takes
 * samples that are a stride apart, and a short window fills the gaps. If that reaches a stride
 * less one each way, it fills them at the image's borders too. */
#include "ops/rank/window.h"

/* The most taps each way that a pass takes along y or z, where reading them begins to cost more
 * than another pass. */
#define MOST_TAPS 48
#define MOST_TAPS_IN_ROWS 96
/* Along x, a halo must leave most of a group's width for results. */
#define MOST_HALO_CHUNKS 32
#define MOST_REACH_IN_ROWS 2048
#define LEAST_CHUNKS 64

#define STRIP_LINES 128
#define STRIP_BYTES 8192
#define STRIP_BLOCK 16
#define STRIP_GROUP_BYTES (60ULL * 1024)

typedef struct pass {
    int64_t radius_x; /* with `taps` along y, and no stride */
    unsigned axis;
    unsigned shift;
    int64_t taps;
    uint32_t flip;
    uint32_t most_group_bytes;
    pxl_rank_hat hat;
} pass;

static uint32_t weight_of(const pass *own)
{
    return 1 + (own->taps + own->radius_x / 8) / 8;
}

static pxl_status run_rectangles(const pxl_work *work)
{
    const pass *own = work->settings;
    rectangle_params params = {.from = work->from[0][0].grid,
                               .to = work->to[0].grid,
                               .radius_x = own->radius_x,
                               .radius_y = own->taps,
                               .shift = 2,
                               .flip = own->flip};
    const uint64_t side = CHUNK_SAMPLES(params.to.size_shift);
    const uint64_t task_bytes = LINE_BLOCK / side * (side + 1) * CHUNK_BYTES;
    const uint64_t tasks = RANK_LANES * task_bytes <= own->most_group_bytes ? RANK_LANES : 128;
    params.halo = pxl_divide_up(own->radius_x, side);
    /* A group is tall, so that its lanes share rows, unless the halo would waste too much of it. */
    const uint64_t bands = pxl_max(pxl_divide_up(pxl_box_side(work->box, 1), LINE_BLOCK), 1);
    const uint64_t chunks = pxl_divide_up(pxl_box_side(work->box, 0), side) + 2ULL * params.halo;
    const uint64_t wanted = pxl_max(pxl_max(LEAST_CHUNKS, 16ULL * params.halo), tasks / bands);
    while (1ULL << params.shift < pxl_min(pxl_min(wanted, chunks), tasks))
        params.shift++;
    params.bands = pxl_min(tasks >> params.shift, bands);
    const uint64_t width = ((1ULL << params.shift) - 2ULL * params.halo) * side;
    const uint64_t groups =
        pxl_rank_cover(work->box, width, (uint64_t)params.bands * LINE_BLOCK, 1, &params.groups);
    const uint32_t used = params.bands << params.shift;
    return pxl_rank_launch_typed(work, &pxl_rank_extremes_module, "rectangle", groups,
                                 (pxl_launch){.lanes = pxl_round_up(used, KERNEL_LANE_STEP),
                                              .group_bytes = used * task_bytes,
                                              .params = &params,
                                              .params_size = sizeof params,
                                              .weight = weight_of(own)});
}

static pxl_status run_lines(const pxl_work *work)
{
    const pass *own = work->settings;
    const unsigned axis = own->axis;
    const tile_grid *from = &work->from[0][0].grid;
    const tile_grid *to = &work->to[0].grid;
    const int64_t stride = INT64_C(1) << own->shift;
    const uint64_t length = pxl_box_side(work->box, axis);
    const uint64_t width = (uint64_t)LINE_CHUNKS * CHUNK_SAMPLES(to->size_shift);
    line_params params = {
        .from = *from,
        .to = *to,
        .from_step = pxl_rank_step(from, axis) * stride,
        .to_step = pxl_rank_step(to, axis) * stride,
        .axis = axis,
        .shift = own->shift,
        .taps = own->taps,
        .lowest = from->from[axis],
        .highest = from->to[axis] - 1,
        .end = to->to[axis],
        .blocks = pxl_divide_up(length, stride * LINE_BLOCK),
        .residues = pxl_divide_up(pxl_min(stride, length), axis == 0 ? width : 1),
        .columns = axis == 0 ? (uint64_t)pxl_box_side(work->box, 1)
                             : pxl_divide_up(pxl_box_side(work->box, 0), width),
        .flip = own->flip,
    };
    const uint64_t rows = pxl_multiply((uint64_t)params.blocks * params.residues * params.columns,
                                       pxl_box_side(work->box, axis == 2 ? 1 : 2));
    params.rows = rows;
    return pxl_rank_launch_typed(
        work, &pxl_rank_extremes_module, "line",
        rows > INT32_MAX ? PXL_TOO_BIG : pxl_divide_up(rows, RANK_LANES / LINE_CHUNKS),
        (pxl_launch){.params = &params, .params_size = sizeof params, .weight = weight_of(own)});
}

/* Sets the width and the buffers, and returns the bytes of those. */
static uint32_t shape_strip(strip_params *params)
{
    const uint64_t halo_bytes = 2ULL * params->radius_x << params->to.size_shift;
    const uint64_t window = 2ULL * params->taps + 1;
    /* Three rows are one pass. More share work, with a buffer each, so in narrower strips. */
    const uint64_t wanted = window <= 3 ? 1 : pxl_min(window - 1, STRIP_BLOCK);
    const uint64_t room = pxl_min(STRIP_GROUP_BYTES / wanted, STRIP_BYTES + halo_bytes);
    params->buffer_bytes = pxl_max(room, 3 * halo_bytes) / 64 * 64;
    params->width = (params->buffer_bytes - halo_bytes) / 64 * 64 >> params->to.size_shift;
    params->block = pxl_min(wanted, STRIP_GROUP_BYTES / params->buffer_bytes);
    return params->block * params->buffer_bytes;
}

static pxl_status run_strips(const pxl_work *work)
{
    const pass *own = work->settings;
    strip_params params = {.from = work->from[0][0].grid,
                           .to = work->to[0].grid,
                           .original = work->from[1][0].grid,
                           .hat = own->hat.kind,
                           .radius_x = own->radius_x,
                           .axis = own->axis,
                           .shift = own->shift,
                           .taps = own->taps,
                           .lines = STRIP_LINES,
                           .flip = own->flip};
    const uint32_t group_bytes = shape_strip(&params);
    const uint64_t stride = UINT64_C(1) << own->shift;
    params.groups.across = pxl_divide_up(pxl_box_side(work->box, 0), params.width);
    params.groups.down =
        pxl_divide_up(pxl_box_side(work->box, own->axis), stride * STRIP_LINES) * stride;
    const uint64_t groups = pxl_multiply((uint64_t)params.groups.across * params.groups.down,
                                         pxl_box_side(work->box, 3 - own->axis));
    return pxl_rank_launch_typed(work, &pxl_rank_rows_module, "strip", groups,
                                 (pxl_launch){.group_bytes = group_bytes,
                                              .buffers[3] = work->from[1][0].buffer,
                                              .params = &params,
                                              .params_size = sizeof params,
                                              .weight = weight_of(own)});
}

static pxl_box strips_need(const pxl_stage *stage, unsigned input, pxl_box box)
{
    return input == 0 ? pxl_box_grown(box, stage->halo) : box;
}

/* Replaces `*stage` by a pass over it. */
static pxl_status add_pass(pxl_graph *graph, pass own, const pxl_stage **stage)
{
    static const pxl_stage_type rectangles = {.run = run_rectangles};
    static const pxl_stage_type lines = {.run = run_lines};
    static const pxl_stage_type strips = {.needs = strips_need, .run = run_strips};
    if (own.taps == 0 && own.radius_x == 0)
        return PXL_OK;
    own.most_group_bytes = graph->most_group_bytes;
    pxl_stage made = {.inputs = {*stage, own.hat.original},
                      .shape = (*stage)->shape,
                      .settings = &own,
                      .settings_size = sizeof own};
    made.type = graph->prefers_rows && own.axis > 0 ? &strips : own.radius_x ? &rectangles : &lines;
    if (own.hat.kind)
        made.shape.kind = PXL_KIND_INTENSITY;
    made.halo[0] = own.radius_x;
    made.halo[own.axis] = own.taps << own.shift;
    return pxl_add_stage(graph, &made, stage);
}

/* Adds strided passes until the radius that is left is no more than `most`. */
static pxl_status shorten(pxl_graph *graph, pass own, int64_t most, int64_t *radius,
                          const pxl_stage **stage)
{
    /* What a stride leaves, up to twice itself, should need no further pass. */
    unsigned least_shift = 0;
    while (4LL << least_shift <= most)
        least_shift++;
    while (*radius > most) {
        own.shift = least_shift;
        while (*radius >> own.shift > MOST_TAPS)
            own.shift++;
        own.taps = ((*radius + 1) >> own.shift) - 1;
        *radius -= own.taps << own.shift;
        PXL_TRY(add_pass(graph, own, stage));
    }
    return PXL_OK;
}

pxl_status pxl_rank_add_box(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                            bool is_minimum, pxl_rank_hat hat, const pxl_stage **result)
{
    const pxl_shape *shape = &input->shape;
    const int64_t side = pxl_sample_bytes(shape->type) == 4 ? 4 : 8;
    const int64_t most_reach = graph->prefers_rows ? MOST_REACH_IN_ROWS : MOST_HALO_CHUNKS * side;
    const int64_t most_taps = graph->prefers_rows ? MOST_TAPS_IN_ROWS : MOST_TAPS;
    const uint32_t flip = pxl_rank_flip(shape->type, is_minimum);
    int64_t *radius = window.radius;
    *result = input;
    for (unsigned axis = 0; axis < 3; axis++) {
        radius[axis] = pxl_min(radius[axis], shape->size[axis] - 1);
        PXL_TRY(shorten(graph, (pass){.axis = axis, .flip = flip},
                        axis == 0 ? most_reach : most_taps, &radius[axis], result));
    }
    /* z comes first, since a tile's halo of slices is then not carried through the other pass. */
    PXL_TRY(add_pass(graph, (pass){.axis = 2, .taps = radius[2], .flip = flip}, result));
    return add_pass(
        graph,
        (pass){.radius_x = radius[0], .axis = 1, .taps = radius[1], .flip = flip, .hat = hat},
        result);
}
