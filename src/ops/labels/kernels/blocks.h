/* For kernels that are launched until nothing changes: a block sleeps unless something near it has
 * changed of late, so a step costs little more than its front. See block_steps. */
#ifndef PXL_OPS_LABELS_KERNELS_BLOCKS_H
#define PXL_OPS_LABELS_KERNELS_BLOCKS_H

#include "kernel/atomics.h"
#include "ops/labels/kernels/interface.h"

typedef struct spot {
    i32 x;
    i32 y;
    i32 z;
} spot;

INLINE spot block_position(const block_steps blocks, u32 group)
{
    const u32 row = group / blocks.counts[0];
    const spot at = {(i32)(group - row * blocks.counts[0]), (i32)(row % blocks.counts[1]),
                     (i32)(row / blocks.counts[1])};
    return at;
}

/* Where a block's nth element is, from the start of the first block. */
INLINE spot element_of(const block_steps blocks, const spot block, u32 nth)
{
    const u32 row = nth >> blocks.shifts[0];
    const spot at = {(block.x << blocks.shifts[0]) + (i32)(nth & ((1U << blocks.shifts[0]) - 1)),
                     (block.y << blocks.shifts[1]) + (i32)(row & ((1U << blocks.shifts[1]) - 1)),
                     (block.z << blocks.shifts[2]) + (i32)(row >> blocks.shifts[1])};
    return at;
}

/* The nth of the 27 offsets from -1 to 1, in scan order. */
INLINE spot way_of(u32 nth)
{
    const spot way = {(i32)(nth % 3) - 1, (i32)(nth / 3 % 3) - 1, (i32)(nth / 9) - 1};
    return way;
}

/* For one lane to ask, since the answer may change while the launch runs. */
INLINE bool is_awake(const block_steps blocks, GLOBAL const u8 *stamps, u32 group, u32 patience)
{
    return global_peek((GLOBAL const u32 *)stamps + 1 + group) + patience >= blocks.step;
}

/* For every lane of a block that has changed. */
INLINE void wake_around(const block_steps blocks, GLOBAL u8 *stamps, const spot block, u32 lane)
{
    const spot way = way_of(lane);
    const u32 x = (u32)(block.x + way.x);
    const u32 y = (u32)(block.y + way.y);
    const u32 z = (u32)(block.z + way.z);
    const u32 neighbor = (z * blocks.counts[1] + y) * blocks.counts[0] + x;
    if (lane < 27 && x < blocks.counts[0] && y < blocks.counts[1] && z < blocks.counts[2])
        global_poke((GLOBAL u32 *)stamps + 1 + neighbor, blocks.step);
    if (lane == 27)
        global_poke((GLOBAL u32 *)stamps, blocks.step);
}

#endif
