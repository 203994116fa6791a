/* Masks as bits, so that one instruction serves 32 pixels. */
#ifndef PXL_OPS_LABELS_KERNELS_BITS_H
#define PXL_OPS_LABELS_KERNELS_BITS_H

#include "kernel/samples.h"
#include "ops/labels/kernels/interface.h"

INLINE u32 lowest_one(u32 bits)
{
    return bits & (0 - bits);
}

INLINE u32 first_run(u32 bits)
{
    return bits & ~(bits + lowest_one(bits));
}

INLINE u32 run_starts(u32 bits)
{
    return bits & ~(bits << 1);
}

/* The id of the run that holds `one`, which is a single bit of the word. */
INLINE u32 run_id(u32 word, u32 bits, u32 one)
{
    return (word << RUN_SHIFT) + count_ones(run_starts(bits) & (one | (one - 1))) - 1;
}

/* A bit for each byte that is not 0. The product gathers the four into the top byte. */
INLINE u32 nonzero_bytes(u32 bytes)
{
    const u32 tops = (((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080;
    return (tops >> 7) * 0x01020408 >> 24;
}

/* Of TILE_STEP samples. */
INLINE u32 foreground_bits(GLOBAL const u8 *at, const tile_grid grid)
{
    if (grid.type == SAMPLE_U8) {
        const words4 bytes = *(GLOBAL const words4 *)at;
        return nonzero_bytes(bytes.x) | nonzero_bytes(bytes.y) << 4 | nonzero_bytes(bytes.z) << 8 |
               nonzero_bytes(bytes.w) << 12;
    }
    u32 bits = 0;
    UNROLL
    for (u32 x = 0; x < TILE_STEP; x += 4) {
        const quad samples = grid.size_shift == 1 ? load_quad(at + (u64)2 * x, SAMPLE_U16)
                                                  : load_quad(at + (u64)4 * x, SAMPLE_U32);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            bits |= (u32)is_foreground(samples.bits[i], grid.type) << (x + i);
    }
    return bits;
}

/* Of 32 samples, or of as many as are `left` in the row. */
INLINE u32 foreground_word(GLOBAL const u8 *at, const tile_grid grid, u32 left)
{
    u32 bits = foreground_bits(at, grid);
    if (left > TILE_STEP)
        bits |= foreground_bits(at + (TILE_STEP << grid.size_shift), grid) << TILE_STEP;
    return left < 32 ? bits & ((1U << left) - 1) : bits;
}

#endif
