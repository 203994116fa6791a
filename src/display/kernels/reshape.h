/* Turns and stretches one component.
 *
 * A group makes a square of the result, so that a turned picture's columns are read while their
 * rows are still in the cache. A lane makes runs of four samples, which the usual case, 8 bits and
 * no stretch, stores as one word. */
#ifndef PXL_DISPLAY_KERNELS_RESHAPE_H
#define PXL_DISPLAY_KERNELS_RESHAPE_H

#include "display/kernels/samples.h"

#define RUNS_ACROSS (RESHAPE_TILE / RESHAPE_RUN)

INLINE u32 stretched_sample(const reshape_params params, GLOBAL const u8 *from,
                            GLOBAL const i32 *table, u32 x, u32 y)
{
    const u32 columns = params.transposes ? params.height : params.width;
    const u32 rows = params.transposes ? params.width : params.height;
    u32 column = params.transposes ? y : x;
    u32 row = params.transposes ? x : y;
    column = params.mirrors ? columns - 1 - column : column;
    row = params.flips ? rows - 1 - row : row;
    GLOBAL const i32 *weights = table + (u64)column * (params.taps + 1);
    GLOBAL const u8 *first = from + place_of(params.from, (u32)weights[0], row);
    i32 sum = 1 << (RESHAPE_WEIGHT_BITS - 1);
    for (u32 tap = 0; tap < params.taps; tap++)
        sum += weights[1 + tap] * (i32)load_sample(first + tap * params.from.across, params.depth);
    return (u32)clamped(sum >> RESHAPE_WEIGHT_BITS, 0, (i32)params.depth.largest);
}

INLINE void reshape_run(const reshape_params params, const kernel_buffers buffers, u32 x, u32 y)
{
    GLOBAL const u8 *from = buffers.at[0];
    GLOBAL u8 *to = buffers.at[1] + place_of(params.to, x, y);
    const i64 across = params.from.across;
    if (params.stores_words && x + RESHAPE_RUN <= params.width) {
        from += place_of(params.from, x, y);
        *(GLOBAL u32 *)to = (u32)from[0] | (u32)from[across] << 8 | (u32)from[2 * across] << 16 |
                            (u32)from[3 * across] << 24;
        return;
    }
    for (u32 i = x; i < smaller(x + RESHAPE_RUN, params.width); i++) {
        const u32 sample =
            params.taps ? stretched_sample(params, from, (GLOBAL const i32 *)buffers.at[2], i, y)
                        : load_sample(from + place_of(params.from, i, y), params.depth);
        to[0] = (u8)sample;
        if (params.depth.is_wide)
            to[1] = (u8)(sample >> 8);
        to += params.to.across;
    }
}

KERNEL(reshape, reshape_params, KERNEL_MAX_LANES, 4)
{
    const u32 left = group % params.tiles_across * RESHAPE_TILE;
    const u32 top = group / params.tiles_across * RESHAPE_TILE;
    for (u32 first = 0; first < RUNS_ACROSS * RESHAPE_TILE; first += lanes) {
        FOR_EACH_LANE(lane, lanes) {
            const u32 x = left + (first + lane) % RUNS_ACROSS * RESHAPE_RUN;
            const u32 y = top + (first + lane) / RUNS_ACROSS;
            if (x < params.width && y < smaller(top + RESHAPE_TILE, params.height))
                reshape_run(params, buffers, x, y);
        }
    }
}

#endif
