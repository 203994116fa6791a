/* Local maxima. A pixel is one if it is above the neighbours that come before it in scan order, and
 * not below the others. */
#ifndef PXL_OPS_LABELS_KERNELS_MAXIMA_H
#define PXL_OPS_LABELS_KERNELS_MAXIMA_H

#include "ops/labels/kernels/bits.h"

INLINE u32 key_at(GLOBAL const u8 *buffer, const tile_grid grid, i32 x, i32 y, i32 z, u32 type)
{
    return key_of_sample(load_bits(buffer + place_in(grid, x, y, z), type), type);
}

/* Clears the bits of those of a quad's pixels that lose to the row at y and z. `order` is
 * negative for a row before theirs, and 0 for their own. */
INLINE u32 beat_row(const maxima_params params, GLOBAL const u8 *image, const quad own, u32 winners,
                    i32 x, i32 y, i32 z, i32 order, u32 type)
{
    const tile_grid grid = params.from[0];
    const quad middle = load_quad(image + place_in(grid, x, y, z), type);
    u32 keys[6];
    keys[0] = key_at(image, grid, nearest_in(grid, 0, x - 1), y, z, type);
    keys[5] = key_at(image, grid, nearest_in(grid, 0, x + 4), y, z, type);
    UNROLL
    for (u32 i = 0; i < 4; i++)
        keys[i + 1] = key_of_sample(middle.bits[i], type);
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        const u32 key = own.bits[i];
        const bool has_left = params.radius[0] && x + i > grid.from[0];
        const bool has_right = params.radius[0] && x + i + 1 < grid.to[0];
        const bool loses = (has_left && (order <= 0 ? keys[i] >= key : keys[i] > key)) ||
                           (order < 0 ? keys[i + 1] >= key : keys[i + 1] > key) ||
                           (has_right && (order < 0 ? keys[i + 2] >= key : keys[i + 2] > key));
        winners &= ~((u32)loses << i);
    }
    return winners;
}

/* The pixel's own row comes first, and then the nearest, since after them few quads have a winner.
 */
INLINE u32 near_winners(const maxima_params params, GLOBAL const u8 *image, u32 winners, i32 x,
                        i32 y, i32 z, u32 type)
{
    const tile_grid grid = params.from[0];
    quad own = load_quad(image + place_in(grid, x, y, z), type);
    UNROLL
    for (u32 i = 0; i < 4; i++)
        own.bits[i] = key_of_sample(own.bits[i], type);
    NO_UNROLL
    for (i32 row = 0; row < (params.radius[2] ? 9 : 3) && winners; row++) {
        const i32 dy = (row + 1) % 3 - 1;
        const i32 dz = (row / 3 + 1) % 3 - 1;
        if ((dy == 0 || params.radius[1]) && y + dy >= grid.from[1] && y + dy < grid.to[1] &&
            z + dz >= grid.from[2] && z + dz < grid.to[2])
            winners = beat_row(params, image, own, winners, x, y + dy, z + dz, dz ? dz : dy, type);
    }
    return winners;
}

INLINE void store_winners(const maxima_params params, const kernel_buffers buffers, u32 winners,
                          i32 x, i32 y, i32 z)
{
    *(GLOBAL u32 *)(buffers.at[4] + place_in(params.to, x, y, z)) =
        winners * 0x00204081 & 0x01010101;
}

/* For radii of 0 and 1. Buffers: the image, a u8 mask, two unused, and the result. */
KERNEL(near_maxima, maxima_params, KERNEL_MAX_LANES, 4)
{
    const sweep_block block = block_of(params.sweep, group);
    FOR_EACH_QUAD(block, lanes, x, y) {
        u32 winners = 15;
        if (params.has_mask)
            winners = nonzero_bytes(
                *(GLOBAL const u32 *)(buffers.at[1] + place_in(params.from[1], x, y, block.z)));
        if (winners && params.from[0].type == SAMPLE_F32)
            winners = near_winners(params, buffers.at[0], winners, x, y, block.z, SAMPLE_F32);
        else if (winners)
            winners =
                near_winners(params, buffers.at[0], winners, x, y, block.z, params.from[0].type);
        store_winners(params, buffers, winners, x, y, block.z);
    }
}

/* Whether `key` is among the samples just before a pixel along an axis. */
INLINE bool is_preceded(GLOBAL const u8 *buffer, const tile_grid grid, i32 x, i32 y, i32 z,
                        u32 axis, i32 radius, u32 key)
{
    const i32 own = axis == 0 ? x : axis == 1 ? y : z;
    for (i32 at = own - 1; at >= nearest_in(grid, axis, own - radius); at--)
        if (key_at(buffer, grid, axis == 0 ? at : x, axis == 1 ? at : y, axis == 2 ? at : z,
                   grid.type) == key)
            return true;
    return false;
}

/* For any radius. A pixel that equals its window's maximum has an equal before it if that is so of
 * its row, of the maxima of the rows above, or of the maxima of the slices behind. */
KERNEL(far_maxima, maxima_params, KERNEL_MAX_LANES, 4)
{
    const sweep_block block = block_of(params.sweep, group);
    const u32 type = params.from[0].type;
    FOR_EACH_QUAD(block, lanes, x, y) {
        const quad own = load_quad(buffers.at[0] + place_in(params.from[0], x, y, block.z), type);
        const quad most = load_quad(buffers.at[3] + place_in(params.from[3], x, y, block.z), type);
        u32 winners = 0;
        UNROLL
        for (i32 i = 0; i < 4; i++) {
            const u32 key = key_of_sample(own.bits[i], type);
            bool wins = key == key_of_sample(most.bits[i], type) && x + i < block.right;
            UNROLL
            for (u32 axis = 0; axis < 3; axis++)
                wins = wins && !is_preceded(buffers.at[axis], params.from[axis], x + i, y, block.z,
                                            axis, params.radius[axis], key);
            winners |= (u32)wins << i;
        }
        store_winners(params, buffers, winners, x, y, block.z);
    }
}

#endif
