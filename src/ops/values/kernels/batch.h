/* Batches of samples, which let one kernel serve every type: the choice of type or action is made
 * once for a batch, and the loops that follow have no choices in them.
 *
 * On a GPU a lane's batch is in registers: a quad from each of four rows. So a warp reads and
 * writes whole lines whatever the type, and has four loads in flight. In C a batch is a stretch of
 * one row, small enough to stay in the first cache, and each loop over it is vectorised. */
#ifndef PXL_OPS_VALUES_KERNELS_BATCH_H
#define PXL_OPS_VALUES_KERNELS_BATCH_H

#include "kernel/maths.h"
#include "ops/values/kernels/interface.h"

typedef struct block {
    i32 left;
    i32 top;
    i32 right;
    i32 bottom;
    i32 z;
    u32 width_shift;
} block;

INLINE block block_for(const block_sweep sweep, u32 group)
{
    const u32 row = group / sweep.blocks_across;
    block own;
    own.left = sweep.from[0] + (i32)(group % sweep.blocks_across << sweep.width_shift);
    own.top = sweep.from[1] + (i32)(row % sweep.blocks_down * sweep.rows);
    own.right = (i32)smaller((u32)own.left + (1U << sweep.width_shift), (u32)sweep.to[0]);
    own.bottom = (i32)smaller((u32)own.top + sweep.rows, (u32)sweep.to[1]);
    own.z = sweep.from[2] + (i32)(row / sweep.blocks_down);
    own.width_shift = sweep.width_shift;
    return own;
}

/* FOR_EACH_PATCH goes within a phase, and visits a lane's share of the patches of a block, which
 * are 1 << shift wide. In C the first lane takes them all, so that it works along rows. */
/* clang-format off */
#if KERNEL_IS_C
#define BATCH_SHIFT 8
#define BATCH_ROWS 1
#define FOR_EACH_PATCH(own, lane, lanes, x, y, shift, rows)                \
    for (i32 y = (lane) ? (own).bottom : (own).top; (y) < (own).bottom; (y) += (rows)) \
        for (i32 x = (own).left; (x) < (own).right; (x) += 1 << (shift))
#define FOR_EACH_SAMPLE(i, count) for (size_t i = 0; (i) < ((count) & ~(TILE_STEP - 1U)); (i)++)
#else
#define BATCH_SHIFT 2
#define BATCH_ROWS 4
#define FOR_EACH_PATCH(own, lane, lanes, x, y, shift, rows)                             \
    for (i32 nth = (i32)(lane), x, y;                                                   \
         x = (own).left + ((nth << (shift)) & ((1 << (own).width_shift) - 1)),          \
         y = (own).top + (nth >> ((own).width_shift - (shift))) * (rows), y < (own).bottom; \
         nth += (i32)(lanes))                                                           \
        if (x < (own).right)
#define FOR_EACH_SAMPLE(i, count) UNROLL for (u32 i = 0; i < BATCH; i++)
#endif
#define FOR_EACH_BATCH(own, lane, lanes, x, y) \
    FOR_EACH_PATCH(own, lane, lanes, x, y, BATCH_SHIFT, BATCH_ROWS)
/* clang-format on */

#define BATCH (BATCH_ROWS << BATCH_SHIFT)

typedef struct batch {
    u32 bits[BATCH];
} batch;

/* Where a batch is, and how much of it is in the box. */
typedef struct patch {
    i32 x;
    i32 y;
    i32 z;
    u32 columns;
    u32 rows;
    u32 count; /* of the samples that FOR_EACH_SAMPLE visits, with padding */
} patch;

INLINE patch patch_at(const block own, i32 x, i32 y, u32 shift, u32 rows)
{
    patch where;
    where.x = x;
    where.y = y;
    where.z = own.z;
    where.columns = smaller((u32)(own.right - x), 1U << shift);
    where.rows = smaller((u32)(own.bottom - y), rows);
    where.count = KERNEL_IS_C ? (where.columns + TILE_STEP - 1) & ~(TILE_STEP - 1U) : BATCH;
    return where;
}

#if KERNEL_IS_C

INLINE void fetch_batch(batch *samples, const u8 *tile, const tile_grid grid, const patch where)
{
    const u8 *at = tile + place_in(grid, where.x, where.y, where.z);
    if (grid.type == SAMPLE_U8)
        FOR_EACH_SAMPLE(i, where.count)
            samples->bits[i] = at[i];
    else if (grid.type == SAMPLE_U16)
        FOR_EACH_SAMPLE(i, where.count)
            samples->bits[i] = load_bits(at + 2 * i, SAMPLE_U16);
    else if (grid.type == SAMPLE_I16)
        FOR_EACH_SAMPLE(i, where.count)
            samples->bits[i] = load_bits(at + 2 * i, SAMPLE_I16);
    else
        memcpy(samples->bits, at, where.count * sizeof(u32));
}

INLINE void spread_batch(batch *samples, u32 type)
{
    (void)samples;
    (void)type;
}

INLINE void store_batch(u8 *tile, const tile_grid grid, const patch where, const batch *samples)
{
    u8 *at = tile + place_in(grid, where.x, where.y, where.z);
    if (grid.size_shift == 0)
        FOR_EACH_SAMPLE(i, where.count)
            at[i] = (u8)samples->bits[i];
    else if (grid.size_shift == 1)
        FOR_EACH_SAMPLE(i, where.count)
            store_bits(at + 2 * i, samples->bits[i], SAMPLE_U16);
    else
        memcpy(at, samples->bits, where.count * sizeof(u32));
}

#else

/* Reads 4, 8 or 16 bytes, which are aligned to that. */
INLINE void load_words(u32 *words, GLOBAL const u8 *at, u32 bytes)
{
    if (bytes == 4) {
        words[0] = *(GLOBAL const u32 *)at;
    } else if (bytes == 8) {
        const words2 loaded = *(GLOBAL const words2 *)at;
        words[0] = loaded.x;
        words[1] = loaded.y;
    } else {
        const words4 loaded = *(GLOBAL const words4 *)at;
        words[0] = loaded.x;
        words[1] = loaded.y;
        words[2] = loaded.z;
        words[3] = loaded.w;
    }
}

INLINE void store_words(GLOBAL u8 *at, const u32 *words, u32 bytes)
{
    if (bytes == 4) {
        *(GLOBAL u32 *)at = words[0];
    } else if (bytes == 8) {
        words2 stored;
        stored.x = words[0];
        stored.y = words[1];
        *(GLOBAL words2 *)at = stored;
    } else {
        words4 stored;
        stored.x = words[0];
        stored.y = words[1];
        stored.z = words[2];
        stored.w = words[3];
        *(GLOBAL words4 *)at = stored;
    }
}

INLINE void fetch_rows(batch *samples, GLOBAL const u8 *at, i64 pitch, u32 rows, u32 bytes)
{
    UNROLL
    for (u32 row = 0; row < BATCH_ROWS; row++) {
        load_words(samples->bits + 4 * row, at, bytes);
        at += row + 1 < rows ? pitch : 0;
    }
}

/* Only asks for the bytes, so that two batches can be on their way at once. */
INLINE void fetch_batch(batch *samples, GLOBAL const u8 *tile, const tile_grid grid,
                        const patch where)
{
    GLOBAL const u8 *at = tile + place_in(grid, where.x, where.y, where.z);
    if (grid.size_shift == 0)
        fetch_rows(samples, at, grid.pitch, where.rows, 4);
    else if (grid.size_shift == 1)
        fetch_rows(samples, at, grid.pitch, where.rows, 8);
    else
        fetch_rows(samples, at, grid.pitch, where.rows, 16);
}

INLINE void spread_as(batch *samples, u32 type)
{
    UNROLL
    for (u32 n = 0; n < BATCH; n++) {
        const u32 i = BATCH - 1 - n;
        const u32 word = samples->bits[i / 4 * 4 + (type == SAMPLE_U8 ? 0 : i % 4 / 2)];
        samples->bits[i] = type == SAMPLE_U8    ? pick_bytes(word, 0, 0x4440 + i % 4)
                           : type == SAMPLE_U16 ? word >> 16 * (i % 2) & 0xffff
                                                : (u32)(i32)(i16)(word >> 16 * (i % 2));
    }
}

/* Gives each sample that was fetched a word of its own. */
INLINE void spread_batch(batch *samples, u32 type)
{
    if (type == SAMPLE_U8)
        spread_as(samples, SAMPLE_U8);
    else if (type == SAMPLE_U16)
        spread_as(samples, SAMPLE_U16);
    else if (type == SAMPLE_I16)
        spread_as(samples, SAMPLE_I16);
}

INLINE void store_rows(GLOBAL u8 *at, i64 pitch, u32 rows, const batch *samples, u32 type)
{
    UNROLL
    for (u32 row = 0; row < BATCH_ROWS; row++) {
        quad stored;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            stored.bits[i] = samples->bits[4 * row + i];
        if (row == 0 || row < rows)
            store_quad(at + row * pitch, stored, type);
    }
}

INLINE void store_batch(GLOBAL u8 *tile, const tile_grid grid, const patch where,
                        const batch *samples)
{
    GLOBAL u8 *at = tile + place_in(grid, where.x, where.y, where.z);
    if (grid.size_shift == 0)
        store_rows(at, grid.pitch, where.rows, samples, SAMPLE_U8);
    else if (grid.size_shift == 1)
        store_rows(at, grid.pitch, where.rows, samples, SAMPLE_U16);
    else
        store_rows(at, grid.pitch, where.rows, samples, SAMPLE_U32);
}

#endif

/* OpenCL for a processor would take seconds to compile a copy of this for each sample. */
LONG_PHASE float one_quotient(float a, float b)
{
    return exact_divide(a, b);
}

/* Of an integer type. */
INLINE i32 lowest_of(u32 type)
{
    return type == SAMPLE_I16 ? -32768 : type == SAMPLE_I32 ? (i32)SIGN_BIT : 0;
}

INLINE u32 highest_of(u32 type)
{
    const u32 all = 0xffffffffU >> (32 - (8U << size_shift_of(type)));
    return all >> (lowest_of(type) < 0);
}

/* Keeps values, as far as the new type can. */
INLINE void cast_batch(batch *samples, u32 count, u32 from, u32 to)
{
    (void)count;
    if (from == to)
        return;
    u32 *bits = samples->bits;
    const i32 lowest = lowest_of(to);
    const u32 highest = highest_of(to);
    if (to == SAMPLE_F32 && from == SAMPLE_U32)
        FOR_EACH_SAMPLE(i, count)
            bits[i] = float_bits((float)bits[i]);
    else if (to == SAMPLE_F32)
        FOR_EACH_SAMPLE(i, count)
            bits[i] = float_bits((float)(i32)bits[i]);
    else if (from == SAMPLE_F32 && to == SAMPLE_U32)
        FOR_EACH_SAMPLE(i, count)
            bits[i] = round_to_u32(float_of_bits(bits[i]));
    else if (from == SAMPLE_F32 && to == SAMPLE_I32)
        FOR_EACH_SAMPLE(i, count)
            bits[i] = (u32)round_to_i32(float_of_bits(bits[i]));
    else if (from == SAMPLE_F32)
        FOR_EACH_SAMPLE(i, count)
            bits[i] = (u32)round_within(float_of_bits(bits[i]), lowest, (i32)highest);
    else if (from == SAMPLE_U32)
        FOR_EACH_SAMPLE(i, count)
            bits[i] = smaller(bits[i], highest);
    else if (lowest_of(from) < lowest || highest_of(from) > highest)
        FOR_EACH_SAMPLE(i, count)
            bits[i] = (u32)clamped((i32)bits[i], lowest, (i32)smaller(highest, ~SIGN_BIT));
}

/* As key_of_sample(), but NaNs lie beyond both infinities. */
INLINE u32 loose_key(u32 bits, u32 type)
{
    return type == SAMPLE_F32 ? bits ^ ((u32)((i32)bits >> 31) | SIGN_BIT)
                              : key_of_sample(bits, type);
}

/* Calls a function with the constant type that orders samples as `type` does. */
#define BY_ORDER(function, type, ...)                      \
    if ((type) == SAMPLE_F32)                              \
        function(SAMPLE_F32, __VA_ARGS__);                 \
    else if ((type) == SAMPLE_I16 || (type) == SAMPLE_I32) \
        function(SAMPLE_I32, __VA_ARGS__);                 \
    else                                                   \
        function(SAMPLE_U32, __VA_ARGS__)

#endif
