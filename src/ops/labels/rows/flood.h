/* The watershed's quantities, as kernels/flood.h defines them, lowered in the order of their
 * values.
 *
 * A group first asks which of its block's pixels the neighbours would lower: all pixels in the
 * first step, and later those on its faces. From there it spreads lowest first, so that no pixel is
 * lowered more than twice in a step, and the queue needs two entries for each. */
#ifndef PXL_OPS_LABELS_ROWS_FLOOD_H
#define PXL_OPS_LABELS_ROWS_FLOOD_H

#include "ops/labels/kernels/flood_ways.h"
#include "ops/labels/rows/queue.h"

/* The ways that lead to a lower x, y and z. Those to a higher one are 2, 6 and 18 bits further. */
#define WAYS_LEFT 0x1249249U
#define WAYS_UP 0x01c0e07U
#define WAYS_BACK 0x00001ffU

/* A pixel's rule is its floor, for the level, and otherwise the ways that feed it. */
typedef struct ordered_block {
    spot start; /* in the image */
    spot sides;
    u32 *values;
    u32 *rules;
    i64 value_steps[3];
    i64 rule_steps[3];
    /* For each way. */
    i64 value_offsets[FLOOD_WAYS];
    i64 rule_offsets[FLOOD_WAYS];
    i64 level_offsets[FLOOD_WAYS];
    i64 distance_offsets[FLOOD_WAYS];
    i32 element_offsets[FLOOD_WAYS];
} ordered_block;

INLINE i64 offset_by(const i64 steps[3], const spot at)
{
    return at.x + at.y * steps[1] + at.z * steps[2];
}

INLINE i64 words_along(const tile_grid grid, u32 way)
{
    return offset_by((const i64[]){1, grid.pitch / 4, grid.slice_pitch / 4}, way_of(way));
}

INLINE i32 side_of_block(const flood_params *params, u32 axis, i32 start)
{
    return clamped(params->to.to[axis] - start, 0, 1 << params->blocks.shifts[axis]);
}

/* Also finds the block's part of the queues, which follow each other as the blocks do. */
INLINE rising_queue lay_out(const flood_params *params, const kernel_buffers *buffers,
                            const spot position, ordered_block *block)
{
    const tile_grid to = params->to;
    const spot corner = {to.from[0], to.from[1], to.from[2]};
    const spot first = element_of(params->blocks, position, 0);
    const i64 width = to.to[0] - to.from[0];
    const i64 area = width * (to.to[1] - to.from[1]);
    const spot start = moved(corner, first);
    const spot sides = {side_of_block(params, 0, start.x), side_of_block(params, 1, start.y),
                        side_of_block(params, 2, start.z)};
    *block = (ordered_block){start, sides, word_at(buffers->at[5], to, start),
                             .value_steps = {1, to.pitch / 4, to.slice_pitch / 4},
                             .rule_steps = {1, width, area}};
    block->rules = (u32 *)buffers->at[0] + params->rules_at + offset_by(block->rule_steps, first);
    const u32 *shifts = params->blocks.shifts;
    const i64 element_steps[3] = {1, 1 << shifts[0], 1 << (shifts[0] + shifts[1])};
    for (u32 way = 0; way < FLOOD_WAYS; way++) {
        block->value_offsets[way] = words_along(to, way);
        block->level_offsets[way] = words_along(params->from[1], way);
        block->distance_offsets[way] = words_along(params->from[2], way);
        block->rule_offsets[way] = offset_by(block->rule_steps, way_of(way));
        block->element_offsets[way] = (i32)offset_by(element_steps, way_of(way));
    }
    const i64 before = first.z * area + sides.z * (first.y * width + (i64)sides.y * first.x);
    return empty_queue((u64 *)((u32 *)buffers->at[0] + params->queues_at) + 2 * before,
                       (size_t)2 * sides.x * sides.y * sides.z);
}

INLINE u32 ways_within(const ordered_block *block, const spot at)
{
    return ~((at.x == 0 ? WAYS_LEFT : 0) | (at.x == block->sides.x - 1 ? WAYS_LEFT << 2 : 0) |
             (at.y == 0 ? WAYS_UP : 0) | (at.y == block->sides.y - 1 ? WAYS_UP << 6 : 0) |
             (at.z == 0 ? WAYS_BACK : 0) | (at.z == block->sides.z - 1 ? WAYS_BACK << 18 : 0));
}

/* As lowest_ways(), where every neighbour exists. `distance` may be null. */
INLINE u32 lowest_inner_ways(const ordered_block *block, u32 all, const u32 *level,
                             const u32 *distance)
{
    u64 lowest = ~(u64)0;
    u32 ways = 0;
    for (u32 rest = all; rest; rest &= rest - 1) {
        const u32 way = __builtin_ctz(rest);
        const u64 key = (u64)level[block->level_offsets[way]] << 32 |
                        (distance ? distance[block->distance_offsets[way]] : 0);
        ways = (ways & -(u32)(key >= lowest)) | (u32)(key <= lowest) << way;
        lowest = key < lowest ? key : lowest;
    }
    return ways;
}

/* Input 1 is the floors or the levels, input 2 the distances, and input 3 the seeds. */
INLINE u32 rule_of(const flood_params params, const kernel_buffers buffers,
                   const ordered_block *block, const spot at, bool is_inner)
{
    const bool is_label = params.quantity == FLOOD_LABEL;
    u32 own = INPUT(1, at);
    if (params.quantity == FLOOD_LEVEL)
        return own;
    if (own == UNREACHED || (is_label ? INPUT(3, at) != 0 : INPUT(0, at) == 0))
        return 0;
    if (!is_inner)
        return lowest_ways(params, buffers, at, is_label, &own);
    return is_label ? lowest_inner_ways(block, params.ways, &INPUT(1, at), &INPUT(2, at))
                    : lowest_inner_ways(block, params.ways, &INPUT(1, at), NULL);
}

/* Input 0 has the quantity as it was, which is all that is known beyond the tile. */
INLINE u32 value_anywhere(const flood_params params, const kernel_buffers buffers, const spot at)
{
    if (holds(params.to, at))
        return global_peek(word_at(buffers.at[5], params.to, at)) ^ complement_of(params);
    return holds(params.from[0], at) ? INPUT(0, at) ^ complement_of(params) : UNREACHED;
}

/* What a neighbour's value makes of a pixel. */
INLINE u32 offer(u32 quantity, u32 value, u32 rule)
{
    return quantity == FLOOD_LEVEL ? larger(value, rule)
                                   : value + (quantity == FLOOD_DISTANCE && value != UNREACHED);
}

INLINE void ask_neighbors(const flood_params params, const kernel_buffers buffers,
                          const ordered_block *block, const spot at, rising_queue *queue)
{
    const u32 *own = block->values + offset_by(block->value_steps, at);
    u32 *rule = block->rules + offset_by(block->rule_steps, at);
    const u32 within = ways_within(block, at);
    if (params.blocks.step == 1)
        *rule = rule_of(params, buffers, block, moved(block->start, at), !(params.ways & ~within));
    const u32 value = *own ^ complement_of(params);
    const u32 ways = params.quantity != FLOOD_LEVEL ? *rule : value > *rule ? params.ways : 0;
    u32 least = UNREACHED;
    for (u32 rest = ways & within; rest; rest &= rest - 1)
        least =
            smaller(least, own[block->value_offsets[__builtin_ctz(rest)]] ^ complement_of(params));
    for (u32 rest = ways & ~within; rest; rest &= rest - 1) {
        const spot beyond = moved(moved(block->start, at), way_of(__builtin_ctz(rest)));
        least = smaller(least, value_anywhere(params, buffers, beyond));
    }
    const u32 offered = offer(params.quantity, least, *rule);
    const u32 *shifts = params.blocks.shifts;
    if (offered < value)
        put_higher(queue,
                   (u64)offered << 32 | (u32)((at.z << shifts[1] | at.y) << shifts[0] | at.x));
}

INLINE void ask_block(const flood_params params, const kernel_buffers buffers,
                      const ordered_block *block, rising_queue *queue)
{
    const spot sides = block->sides;
    spot at;
    for (at.z = 0; at.z < sides.z; at.z++) {
        for (at.y = 0; at.y < sides.y; at.y++) {
            const bool is_face = (params.reach[1] && (at.y == 0 || at.y == sides.y - 1)) ||
                                 (params.reach[2] && (at.z == 0 || at.z == sides.z - 1));
            const i32 stride = params.blocks.step == 1 || is_face || sides.x == 1 ? 1 : sides.x - 1;
            for (at.x = 0; at.x < sides.x; at.x += stride)
                ask_neighbors(params, buffers, block, at, queue);
        }
    }
}

INLINE void spread(const flood_params params, const ordered_block *block, rising_queue queue,
                   u32 quantity)
{
    const u32 flip = quantity == FLOOD_LABEL ? UNREACHED : 0;
    const spot origin = {0, 0, 0};
    /* Stored any sooner, they would have run on ahead of their turn. */
    for (size_t i = 0; i < queue.count; i++) {
        const spot at = element_of(params.blocks, origin, (u32)queue.heap[i]);
        global_poke(block->values + offset_by(block->value_steps, at),
                    (u32)(queue.heap[i] >> 32) ^ flip);
    }
    while (!is_empty(&queue)) {
        const u64 entry = take_lowest(&queue);
        const u32 value = (u32)(entry >> 32);
        const spot at = element_of(params.blocks, origin, (u32)entry);
        u32 *own = block->values + offset_by(block->value_steps, at);
        const u32 *rules = block->rules + offset_by(block->rule_steps, at);
        if ((*own ^ flip) != value)
            continue;
        for (u32 rest = params.ways & ways_within(block, at); rest; rest &= rest - 1) {
            const u32 way = __builtin_ctz(rest);
            const u32 rule = rules[block->rule_offsets[way]];
            const bool is_fed = quantity == FLOOD_LEVEL || rule >> (FLOOD_WAYS - 1 - way) & 1;
            const u32 offered = is_fed ? offer(quantity, value, rule) : UNREACHED;
            u32 *next = own + block->value_offsets[way];
            if (offered >= (*next ^ flip))
                continue;
            global_poke(next, offered ^ flip);
            const u64 lowered = (u64)offered << 32 | ((u32)entry + block->element_offsets[way]);
            if (offered == value)
                put_level(&queue, lowered);
            else
                put_higher(&queue, lowered);
        }
    }
}

/* Buffer 0 has the stamps, the rules and the queues. */
KERNEL(flood_in_order, flood_params, KERNEL_MAX_LANES, 1)
{
    if (!is_awake(params.blocks, buffers.at[0], group, 1))
        return;
    const spot position = block_position(params.blocks, group);
    ordered_block block;
    rising_queue queue = lay_out(&params, &buffers, position, &block);
    ask_block(params, buffers, &block, &queue);
    if (is_empty(&queue))
        return;
    if (params.quantity == FLOOD_LEVEL)
        spread(params, &block, queue, FLOOD_LEVEL);
    else if (params.quantity == FLOOD_DISTANCE)
        spread(params, &block, queue, FLOOD_DISTANCE);
    else
        spread(params, &block, queue, FLOOD_LABEL);
    for (u32 lane = 0; lane <= FLOOD_WAYS; lane++)
        wake_around(params.blocks, buffers.at[0], position, lane);
}

#endif
