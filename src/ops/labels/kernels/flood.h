/* The watershed, as three quantities that settle one after the other:
 * - the level at which water from a seed first reaches each pixel;
 * - the pixel's distance, in steps at that level, from where the water entered the level;
 * - its label, the largest among its neighbours with the lowest level and then distance.
 *
 * Each is the one solution of x = max(floor, least of certain neighbours + increment), and is found
 * by lowering x from UNREACHED (labels go as their complements). The order of that does not matter,
 * so each group settles its block in group memory, and blocks and tiles may race. */
#ifndef PXL_OPS_LABELS_KERNELS_FLOOD_H
#define PXL_OPS_LABELS_KERNELS_FLOOD_H

#include "kernel/samples.h"
#include "ops/labels/kernels/flood_ways.h"

#define FLOOD_BLOCK (1 << FLOOD_BLOCK_SHIFT)
#define MOST_ROUNDS 48

/* Input 0 is the relief or the seeds, and input 1 the mask, the floors or the levels. */
INLINE u32 first_value(const flood_params params, const kernel_buffers buffers, const spot at)
{
    if (params.quantity == FLOOD_FLOOR) {
        const u32 type = params.from[0].type;
        if (params.has_mask &&
            !is_foreground(load_bits(buffers.at[2] + place_in(params.from[1], at.x, at.y, at.z),
                                     params.from[1].type),
                           params.from[1].type))
            return UNREACHED;
        const u32 bits =
            load_bits(buffers.at[1] + place_in(params.from[0], at.x, at.y, at.z), type);
        return smaller(key_of_sample(type == SAMPLE_F32 && bits == SIGN_BIT ? 0 : bits, type),
                       UNREACHED - 1);
    }
    const u32 seed = INPUT(0, at);
    const u32 level = INPUT(1, at);
    if (params.quantity == FLOOD_LEVEL)
        return seed ? level : UNREACHED;
    if (params.quantity == FLOOD_LABEL)
        return level == UNREACHED ? 0 : seed;
    u32 lowest;
    lowest_ways(params, buffers, at, false, &lowest);
    return level != UNREACHED && (seed || lowest < level) ? 0 : UNREACHED;
}

KERNEL(begin_flood, flood_params, KERNEL_MAX_LANES, 4)
{
    const sweep_block block = block_of(params.sweep, group);
    FOR_EACH_QUAD(block, lanes, x, y) {
        NO_UNROLL
        for (i32 own = x; own < x + 4 && own < block.right; own++) {
            const spot at = {own, y, block.z};
            *word_at(buffers.at[5], params.to, at) = first_value(params, buffers, at);
        }
    }
}

/* A block in group memory. `cells` has a border one pixel wide. */
typedef struct flood_block {
    SHARED u32 *is_active;
    SHARED u32 *last_round; /* in which anything was lowered */
    SHARED i32 *offsets;    /* of each way, among the cells */
    SHARED u32 *ways;
    SHARED u32 *floors;
    SHARED u32 *lowered;
    SHARED u32 *cells;
    spot sides; /* of the cells */
    spot start; /* of the block, in the image */
} flood_block;

INLINE flood_block lay_out_block(const flood_params params, SHARED void *shared,
                                 const spot position)
{
    const spot first = element_of(params.blocks, position, 0);
    flood_block block;
    block.is_active = (SHARED u32 *)shared;
    block.last_round = block.is_active + 1;
    block.offsets = (SHARED i32 *)block.is_active + 2;
    block.ways = block.is_active + 2 + FLOOD_WAYS;
    block.floors = block.ways + FLOOD_BLOCK;
    block.lowered = block.floors + FLOOD_BLOCK;
    block.cells = block.lowered + FLOOD_BLOCK;
    block.sides.x = (1 << params.blocks.shifts[0]) + 2 * params.reach[0];
    block.sides.y = (1 << params.blocks.shifts[1]) + 2 * params.reach[1];
    block.sides.z = (1 << params.blocks.shifts[2]) + 2 * params.reach[2];
    block.start.x = params.to.from[0] + first.x;
    block.start.y = params.to.from[1] + first.y;
    block.start.z = params.to.from[2] + first.z;
    return block;
}

INLINE spot within_block(const flood_params params, u32 nth)
{
    const spot first = {0, 0, 0};
    return element_of(params.blocks, first, nth);
}

INLINE SHARED u32 *cell_of(const flood_params params, const flood_block block, u32 nth)
{
    const spot at = within_block(params, nth);
    const i32 row = (at.z + params.reach[2]) * block.sides.y + at.y + params.reach[1];
    const i32 cell = row * block.sides.x + at.x + params.reach[0];
    return block.cells + cell;
}

/* Input 0 has the quantity as it was, which is all that is known beyond the tile. */
INLINE void load_cell(const flood_params params, const kernel_buffers buffers,
                      const flood_block block, i32 nth)
{
    const i32 row = nth / block.sides.x;
    const spot inside = {nth - row * block.sides.x - params.reach[0],
                         row % block.sides.y - params.reach[1],
                         row / block.sides.y - params.reach[2]};
    const spot at = moved(block.start, inside);
    u32 value = UNREACHED;
    if (holds(params.to, at))
        value = global_peek(word_at(buffers.at[5], params.to, at)) ^ complement_of(params);
    else if (holds(params.from[0], at))
        value = INPUT(0, at) ^ complement_of(params);
    block.cells[nth] = value;
}

/* Input 1 is the floors or the levels, input 2 the distances, and input 3 the seeds. */
INLINE void load_pixel(const flood_params params, const kernel_buffers buffers,
                       const flood_block block, u32 nth)
{
    const spot at = moved(block.start, within_block(params, nth));
    const u32 own = holds(params.to, at) ? INPUT(1, at) : UNREACHED;
    const bool is_label = params.quantity == FLOOD_LABEL;
    u32 ways = own == UNREACHED || (is_label && INPUT(3, at)) ? 0 : params.ways;
    u32 lowest;
    if (ways && params.quantity != FLOOD_LEVEL)
        ways = lowest_ways(params, buffers, at, is_label, &lowest);
    block.ways[nth] = ways;
    block.floors[nth] = params.quantity == FLOOD_LEVEL ? own : 0;
}

INLINE u32 lowered_value(const flood_params params, const flood_block block, u32 nth,
                         SHARED const u32 *cell)
{
    u32 least = UNREACHED;
    if (*cell == block.floors[nth])
        return *cell;
    for (u32 rest = block.ways[nth]; rest; rest ^= 1U << highest_bit(rest))
        least = smaller(least, cell[block.offsets[highest_bit(rest)]]);
    least += params.quantity == FLOOD_DISTANCE && least != UNREACHED;
    return smaller(*cell, larger(least, block.floors[nth]));
}

/* Buffer 0 has the stamps. */
KERNEL(flood_step, flood_params, KERNEL_MAX_LANES, 4)
{
    const spot position = block_position(params.blocks, group);
    const flood_block block = lay_out_block(params, shared, position);
    FOR_EACH_LANE(lane, smaller(lanes, FLOOD_WAYS)) {
        const spot way = way_of(lane);
        if (lane < FLOOD_WAYS)
            block.offsets[lane] = (way.z * block.sides.y + way.y) * block.sides.x + way.x;
        if (lane == 0) {
            *block.is_active = is_awake(params.blocks, buffers.at[0], group, 1);
            *block.last_round = 0;
        }
    }
    group_barrier();
    const u32 pixels = *block.is_active ? FLOOD_BLOCK : 0;
    FOR_EACH_LANE(lane, smaller(lanes, pixels)) {
        for (i32 nth = (i32)lane; pixels && nth < block.sides.x * block.sides.y * block.sides.z;
             nth += (i32)lanes)
            load_cell(params, buffers, block, nth);
        for (u32 nth = lane; nth < pixels; nth += lanes)
            load_pixel(params, buffers, block, nth);
    }
    group_barrier();
    u32 last_round = 0;
    for (u32 round = 1; round == last_round + 1 && round <= MOST_ROUNDS; round++) {
        FOR_EACH_LANE(lane, smaller(lanes, pixels)) {
            bool has_changed = false;
            for (u32 nth = lane; nth < pixels; nth += lanes) {
                SHARED const u32 *cell = cell_of(params, block, nth);
                block.lowered[nth] = lowered_value(params, block, nth, cell);
                has_changed |= block.lowered[nth] != *cell;
            }
            if (has_changed)
                shared_max(block.last_round, round);
        }
        group_barrier();
        last_round = *block.last_round;
        FOR_EACH_LANE(lane, smaller(lanes, pixels)) {
            for (u32 nth = lane; nth < pixels; nth += lanes)
                *cell_of(params, block, nth) = block.lowered[nth];
        }
        group_barrier();
    }
    FOR_EACH_LANE(lane, last_round ? lanes : 0) {
        for (u32 nth = lane; nth < pixels && last_round; nth += lanes) {
            const spot at = moved(block.start, within_block(params, nth));
            if (holds(params.to, at))
                global_poke(word_at(buffers.at[5], params.to, at),
                            *cell_of(params, block, nth) ^ complement_of(params));
        }
        if (last_round)
            wake_around(params.blocks, buffers.at[0], position, lane);
    }
}

#endif
