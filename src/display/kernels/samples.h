/* Samples of any depth. They go byte by byte, since planes may have any alignment. */
#ifndef PXL_DISPLAY_KERNELS_SAMPLES_H
#define PXL_DISPLAY_KERNELS_SAMPLES_H

#include "display/kernels/interface.h"
#include "kernel/prelude.h"

INLINE i64 place_of(const display_grid grid, u32 x, u32 y)
{
    return grid.origin + (i64)x * grid.across + (i64)y * grid.down;
}

/* `is_wide` repeats the depth's, so that a caller can make it a constant. */
INLINE i32 load_sample(GLOBAL const u8 *at, const display_depth depth, bool is_wide)
{
    if (!is_wide)
        return at[0];
    return (i32)smaller((u32)(at[0] | at[1] << 8) >> depth.shift, depth.largest);
}

INLINE void store_sample(GLOBAL u8 *at, i32 sample, bool is_wide)
{
    at[0] = (u8)sample;
    if (is_wide)
        at[1] = (u8)(sample >> 8);
}

#endif
