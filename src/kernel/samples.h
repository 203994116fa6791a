/* Samples of every type in tiles, for the kernels of operations.
 *
 * A sample's `bits` are the sample in 32 bits: an integer widened with its sign, or a float's own.
 * A function that takes a `type` folds away where that is a constant. */
#ifndef PXL_KERNEL_SAMPLES_H
#define PXL_KERNEL_SAMPLES_H

#include "kernel/prelude.h"
#include "kernel/tile.h"

#define CANONICAL_NAN 0x7fc00000U
#define SIGN_BIT 0x80000000U

INLINE u32 size_shift_of(u32 type)
{
    return type == SAMPLE_U8 ? 0 : type <= SAMPLE_I16 ? 1 : 2;
}

/* In bytes from the start of the tile's buffer. */
INLINE i64 place_in(const tile_grid grid, i32 x, i32 y, i32 z)
{
    return grid.origin + (i64)(z - grid.from[2]) * grid.slice_pitch +
           (i64)(y - grid.from[1]) * grid.pitch + (i64)(x - grid.from[0]) * (1 << grid.size_shift);
}

/* The coordinate, or the nearest one that the tile has. */
INLINE i32 nearest_in(const tile_grid grid, u32 axis, i32 coordinate)
{
    return clamped(coordinate, grid.from[axis], grid.to[axis] - 1);
}

INLINE u32 load_bits(GLOBAL const u8 *at, u32 type)
{
    if (type == SAMPLE_U8)
        return *at;
    if (type == SAMPLE_U16)
        return *(GLOBAL const u16 *)at;
    if (type == SAMPLE_I16)
        return (u32)(i32)(*(GLOBAL const i16 *)at);
    return *(GLOBAL const u32 *)at;
}

INLINE void store_bits(GLOBAL u8 *at, u32 bits, u32 type)
{
    if (type == SAMPLE_U8)
        *at = (u8)bits;
    else if (type <= SAMPLE_I16)
        *(GLOBAL u16 *)at = (u16)bits;
    else
        *(GLOBAL u32 *)at = bits;
}

INLINE float float_of_sample(u32 bits, u32 type)
{
    if (type == SAMPLE_F32)
        return float_of_bits(bits);
    return type == SAMPLE_U32 ? (float)bits : (float)(i32)bits;
}

INLINE bool is_nan(u32 bits)
{
    return (bits & ~SIGN_BIT) > 0x7f800000U;
}

/* Integers round to the nearest, ties to even, and saturate; NaN becomes 0. */
INLINE u32 sample_of_float(float value, u32 type)
{
    if (type == SAMPLE_F32)
        return is_nan(float_bits(value)) ? CANONICAL_NAN : float_bits(value);
    if (type == SAMPLE_U32)
        return round_to_u32(value);
    if (type == SAMPLE_I32)
        return (u32)round_to_i32(value);
    const i32 highest = type == SAMPLE_U8 ? 255 : type == SAMPLE_U16 ? 65535 : 32767;
    return (u32)round_within(value, type == SAMPLE_I16 ? -32768 : 0, highest);
}

/* Keys compare as unsigned numbers in the order of their samples. -0 is below 0, and every NaN is
 * one value above infinity. */
INLINE u32 key_of_sample(u32 bits, u32 type)
{
    if (type == SAMPLE_F32)
        return is_nan(bits) ? CANONICAL_NAN ^ SIGN_BIT : bits ^ ((u32)((i32)bits >> 31) | SIGN_BIT);
    return type == SAMPLE_I16 || type == SAMPLE_I32 ? bits ^ SIGN_BIT : bits;
}

INLINE u32 sample_of_key(u32 key, u32 type)
{
    if (type == SAMPLE_F32)
        return key ^ ((u32)((i32)~key >> 31) | SIGN_BIT);
    return type == SAMPLE_I16 || type == SAMPLE_I32 ? key ^ SIGN_BIT : key;
}

/* Whether a mask has this pixel. -0 and denormals are background, like 0. */
INLINE bool is_foreground(u32 bits, u32 type)
{
    return (type == SAMPLE_F32 ? bits & 0x7f800000U : bits) != 0;
}

/* The bits of four samples side by side, from an x that is a multiple of 4. */
typedef struct quad {
    u32 bits[4];
} quad;

INLINE quad load_quad(GLOBAL const u8 *at, u32 type)
{
    quad loaded;
#if KERNEL_IS_C
    UNROLL
    for (u32 i = 0; i < 4; i++)
        loaded.bits[i] = load_bits(at + (i << size_shift_of(type)), type);
#else
    if (type == SAMPLE_U8) {
        const u32 word = *(GLOBAL const u32 *)at;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            loaded.bits[i] = word >> 8 * i & 255;
    } else if (type <= SAMPLE_I16) {
        const words2 words = *(GLOBAL const words2 *)at;
        UNROLL
        for (u32 i = 0; i < 4; i++) {
            const u32 bits = (i < 2 ? words.x : words.y) >> 16 * (i % 2) & 0xffff;
            loaded.bits[i] = type == SAMPLE_I16 ? (u32)(i32)(i16)bits : bits;
        }
    } else {
        const words4 words = *(GLOBAL const words4 *)at;
        loaded.bits[0] = words.x;
        loaded.bits[1] = words.y;
        loaded.bits[2] = words.z;
        loaded.bits[3] = words.w;
    }
#endif
    return loaded;
}

INLINE void store_quad(GLOBAL u8 *at, const quad stored, u32 type)
{
#if KERNEL_IS_C
    UNROLL
    for (u32 i = 0; i < 4; i++)
        store_bits(at + (i << size_shift_of(type)), stored.bits[i], type);
#else
    if (type == SAMPLE_U8) {
        *(GLOBAL u32 *)at = pick_bytes(pick_bytes(stored.bits[0], stored.bits[1], 0x40),
                                       pick_bytes(stored.bits[2], stored.bits[3], 0x40), 0x5410);
    } else if (type <= SAMPLE_I16) {
        words2 words;
        words.x = pick_bytes(stored.bits[0], stored.bits[1], 0x5410);
        words.y = pick_bytes(stored.bits[2], stored.bits[3], 0x5410);
        *(GLOBAL words2 *)at = words;
    } else {
        words4 words;
        words.x = stored.bits[0];
        words.y = stored.bits[1];
        words.z = stored.bits[2];
        words.w = stored.bits[3];
        *(GLOBAL words4 *)at = words;
    }
#endif
}

/* One group's part of a sweep. */
typedef struct sweep_block {
    i32 left;
    i32 top;
    i32 right;
    i32 bottom;
    i32 z;
    u32 shift;
} sweep_block;

INLINE sweep_block block_of(const tile_sweep sweep, u32 group)
{
    const u32 row = group / sweep.blocks_across;
    const u32 rows = SWEEP_QUADS >> sweep.shift;
    sweep_block block;
    block.left = sweep.from[0] + (i32)(group % sweep.blocks_across << (sweep.shift + 2));
    block.top = sweep.from[1] + (i32)(row % sweep.blocks_down * rows);
    block.right = (i32)smaller((u32)block.left + (4U << sweep.shift), (u32)sweep.to[0]);
    block.bottom = (i32)smaller((u32)block.top + rows, (u32)sweep.to[1]);
    block.z = sweep.from[2] + (i32)(row / sweep.blocks_down);
    block.shift = sweep.shift;
    return block;
}

/* The body of a pixel kernel, which runs once for each quad of a block; the last of a row may reach
 * into the padding. On a GPU the lanes share them out, and in C it is a loop along rows. */
/* clang-format off */
#if KERNEL_IS_C
#define FOR_EACH_QUAD(block, lanes, x, y)                   \
    for (i32 y = (block).top; (y) < (block).bottom; (y)++) \
        for (i32 x = (block).left; (x) < (block).right; (x) += 4)
#else
#define FOR_EACH_QUAD(block, lanes, x, y)                                                       \
    FOR_EACH_LANE(quad_lane, lanes)                                                             \
        for (i32 nth = (i32)quad_lane, x, y;                                                    \
             x = (block).left + 4 * (nth & ((1 << (block).shift) - 1)),                         \
             y = (block).top + (nth >> (block).shift), y < (block).bottom; nth += (i32)(lanes)) \
            if (x < (block).right)
#endif
/* clang-format on */

#endif
