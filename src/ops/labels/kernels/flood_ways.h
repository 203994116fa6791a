/* Where a watershed's pixels lie in its buffers, and which neighbours feed each. */
#ifndef PXL_OPS_LABELS_KERNELS_FLOOD_WAYS_H
#define PXL_OPS_LABELS_KERNELS_FLOOD_WAYS_H

#include "ops/labels/kernels/blocks.h"

INLINE spot moved(const spot from, const spot by)
{
    const spot to = {from.x + by.x, from.y + by.y, from.z + by.z};
    return to;
}

INLINE bool holds(const tile_grid grid, const spot at)
{
    return at.x >= grid.from[0] && at.x < grid.to[0] && at.y >= grid.from[1] && at.y < grid.to[1] &&
           at.z >= grid.from[2] && at.z < grid.to[2];
}

INLINE GLOBAL u32 *word_at(GLOBAL u8 *buffer, const tile_grid grid, const spot at)
{
    return (GLOBAL u32 *)(buffer + place_in(grid, at.x, at.y, at.z));
}

/* Inputs are buffers 1 to 4, and the result is buffer 5. */
#define INPUT(index, place) (*word_at(buffers.at[1 + (index)], params.from[index], place))

/* The neighbours with the lowest level, and then distance if `by_distance`. Levels are input 1, and
 * distances input 2. */
INLINE u32 lowest_ways(const flood_params params, const kernel_buffers buffers, const spot at,
                       bool by_distance, u32 *level)
{
    u64 lowest = ~(u64)0;
    u32 ways = 0;
    for (u32 rest = params.ways; rest; rest ^= 1U << highest_bit(rest)) {
        const spot next = moved(at, way_of(highest_bit(rest)));
        if (!holds(params.from[1], next))
            continue;
        const u64 key = (u64)INPUT(1, next) << 32 | (by_distance ? INPUT(2, next) : 0);
        ways = (key < lowest ? 0 : ways) | (key <= lowest ? 1U << highest_bit(rest) : 0);
        lowest = key < lowest ? key : lowest;
    }
    *level = (u32)(lowest >> 32);
    return ways;
}

INLINE u32 complement_of(const flood_params params)
{
    return params.quantity == FLOOD_LABEL ? UNREACHED : 0;
}

#endif
