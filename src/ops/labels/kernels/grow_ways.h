/* Which pixels a step of growth reaches, and the labels that they take. */
#ifndef PXL_OPS_LABELS_KERNELS_GROW_WAYS_H
#define PXL_OPS_LABELS_KERNELS_GROW_WAYS_H

#include "ops/labels/kernels/bits.h"
#include "ops/labels/kernels/blocks.h"

INLINE bool is_in_plane(const bit_plane plane, i32 y, i32 z)
{
    return (u32)y < plane.size[1] && (u32)z < plane.size[2];
}

INLINE u32 word_index(const bit_plane plane, i32 column, i32 y, i32 z)
{
    return ((u32)z * plane.size[1] + (u32)y) * plane.across + (u32)column;
}

/* How far this step reaches along x in the row at dy and dz: 1, 0, or -1 for not at all. */
INLINE i32 reach_in_row(const grow_params params, const spot at, i32 dy, i32 dz)
{
    if (!is_in_plane(params.plane, at.y + dy, at.z + dz) || (!params.is_box && dy && dz))
        return -1;
    return params.is_box || (dy == 0 && dz == 0) ? params.reach[0] : 0;
}

/* The pixels of a word that have a labelled neighbour. */
INLINE u32 reached_bits(const grow_params params, GLOBAL const u32 *taken, const spot at)
{
    u32 reached = 0;
    for (i32 dz = -params.reach[2]; dz <= params.reach[2]; dz++) {
        for (i32 dy = -params.reach[1]; dy <= params.reach[1]; dy++) {
            const i32 reach = reach_in_row(params, at, dy, dz);
            if (reach < 0)
                continue;
            GLOBAL const u32 *word = taken + word_index(params.plane, at.x, at.y + dy, at.z + dz);
            const u32 left = reach && at.x > 0 ? word[-1] : 0;
            const u32 right = reach && (u32)at.x + 1 < params.plane.across ? word[1] : 0;
            reached |=
                reach ? *word | funnel_left(*word, left, 1) | funnel_right(right, *word, 1) : *word;
        }
    }
    return reached;
}

/* Those of them that are free and within the mask, or without one within the plane. */
INLINE u32 gained_bits(const grow_params params, GLOBAL const u32 *taken, GLOBAL const u32 *mask,
                       const spot at)
{
    const u32 index = word_index(params.plane, at.x, at.y, at.z);
    const u32 left = params.plane.size[0] - 32 * (u32)at.x;
    const u32 inside = params.has_mask ? mask[index] : left < 32 ? (1U << left) - 1 : ~0U;
    const u32 open = inside & ~taken[index];
    return open ? open & reached_bits(params, taken, at) : 0;
}

/* `at` counts pixels from the plane's start. */
INLINE void take_largest(const grow_params params, GLOBAL u8 *labels, GLOBAL const u32 *taken,
                         const spot at)
{
    const bit_plane plane = params.plane;
    GLOBAL u8 *own = labels + place_in(params.labels, plane.from[0] + at.x, plane.from[1] + at.y,
                                       plane.from[2] + at.z);
    u32 largest = 0;
    for (i32 dz = -params.reach[2]; dz <= params.reach[2]; dz++) {
        for (i32 dy = -params.reach[1]; dy <= params.reach[1]; dy++) {
            const i32 reach = reach_in_row(params, at, dy, dz);
            GLOBAL const u32 *row =
                taken + (reach < 0 ? 0 : word_index(plane, 0, at.y + dy, at.z + dz));
            UNROLL
            for (i32 dx = -1; dx <= 1; dx++) {
                const u32 x = (u32)(at.x + dx);
                if (dx * dx <= reach && x < plane.size[0] && row[x / 32] >> x % 32 & 1)
                    largest =
                        larger(largest, ((GLOBAL const u32 *)(own + dz * params.labels.slice_pitch +
                                                              dy * params.labels.pitch))[dx]);
            }
        }
    }
    *(GLOBAL u32 *)own = largest;
}

#endif
