/* Turns and stretches one component.
 *
 * A group makes a square of the result, so that a turned picture's columns are read while their
 * rows are still in the cache. A lane makes a patch of it, four samples wide. The usual case, 8
 * bits and no stretch, stores those four as one word, and a GPU's lanes then store whole lines. */
#ifndef PXL_DISPLAY_KERNELS_RESHAPE_H
#define PXL_DISPLAY_KERNELS_RESHAPE_H

#include "display/kernels/samples.h"

#define PATCH_WIDTH 4
#define PATCH_HEIGHT 16
#define PATCHES_ACROSS (RESHAPE_TILE / PATCH_WIDTH)
#define PATCHES (PATCHES_ACROSS * RESHAPE_TILE / PATCH_HEIGHT)

typedef struct patch {
    u32 x;
    u32 y;
    u32 width;
    u32 height;
} patch;

INLINE void move_words(const reshape_params params, const kernel_buffers buffers, const patch own)
{
    GLOBAL const u8 *from = buffers.at[0] + place_of(params.from, own.x, own.y);
    GLOBAL u8 *to = buffers.at[1] + place_of(params.to, own.x, own.y);
    const i64 across = params.from.across;
    for (i64 row = 0; row < own.height; row++) {
        GLOBAL const u8 *first = from + row * params.from.down;
        *(GLOBAL u32 *)(to + row * params.to.down) = (u32)first[0] | (u32)first[across] << 8 |
                                                     (u32)first[2 * across] << 16 |
                                                     (u32)first[3 * across] << 24;
    }
}

INLINE void move_samples(const reshape_params params, const kernel_buffers buffers, const patch own,
                         bool is_wide)
{
    for (u32 x = own.x; x < own.x + own.width; x++) {
        GLOBAL const u8 *from = buffers.at[0] + place_of(params.from, x, own.y);
        GLOBAL u8 *to = buffers.at[1] + place_of(params.to, x, own.y);
        for (i64 row = 0; row < own.height; row++)
            store_sample(to + row * params.to.down,
                         load_sample(from + row * params.from.down, params.depth, is_wide),
                         is_wide);
    }
}

/* A stretch does its turning as it stores, so here the patch is of the picture before that. */
INLINE void stretch_samples(const reshape_params params, const kernel_buffers buffers,
                            const patch own, bool is_wide, u32 taps)
{
    for (u32 x = own.x; x < own.x + own.width; x++) {
        GLOBAL const i32 *weights = (GLOBAL const i32 *)buffers.at[2] + (u64)x * (taps + 1);
        GLOBAL const u8 *from = buffers.at[0] + place_of(params.from, (u32)weights[0], own.y);
        GLOBAL u8 *to = buffers.at[1] + place_of(params.to, x, own.y);
        for (i64 row = 0; row < own.height; row++) {
            GLOBAL const u8 *first = from + row * params.from.down;
            i32 sum = 1 << (DISPLAY_WEIGHT_BITS - 1);
            for (i64 tap = 0; tap < taps; tap++)
                sum += weights[1 + tap] *
                       load_sample(first + tap * params.from.across, params.depth, is_wide);
            store_sample(to + row * params.to.down,
                         clamped(sum >> DISPLAY_WEIGHT_BITS, 0, (i32)params.depth.largest),
                         is_wide);
        }
    }
}

/* Each case is spelt out, so that its loops are compiled for constants. */
INLINE void reshape_patch(const reshape_params params, const kernel_buffers buffers,
                          const patch own)
{
    if (params.stores_words && own.width == PATCH_WIDTH)
        move_words(params, buffers, own);
    else if (params.taps == 0 && params.depth.is_wide)
        move_samples(params, buffers, own, true);
    else if (params.taps == 0)
        move_samples(params, buffers, own, false);
    else if (params.depth.is_wide)
        stretch_samples(params, buffers, own, true, params.taps);
    else if (params.taps == 4)
        stretch_samples(params, buffers, own, false, 4);
    else
        stretch_samples(params, buffers, own, false, params.taps);
}

KERNEL(reshape, reshape_params, KERNEL_MAX_LANES, 4)
{
    const u32 left = group % params.tiles_across * RESHAPE_TILE;
    const u32 top = group / params.tiles_across * RESHAPE_TILE;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 i = lane; i < PATCHES; i += lanes) {
            const u32 x = left + i % PATCHES_ACROSS * PATCH_WIDTH;
            const u32 y = top + i / PATCHES_ACROSS * PATCH_HEIGHT;
            const patch own = {x, y, smaller(params.width - x, PATCH_WIDTH),
                               smaller(params.height - y, PATCH_HEIGHT)};
            if (x < params.width && y < params.height)
                reshape_patch(params, buffers, own);
        }
    }
}

#endif
