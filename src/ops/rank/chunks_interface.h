/* Chunks of keys, for the kernels that GPUs run. Samples of 8 and 16 bits go two to a word, since
 * Hopper compares such pairs at the price of one, and three words at a time. */
#ifndef PXL_OPS_RANK_CHUNKS_INTERFACE_H
#define PXL_OPS_RANK_CHUNKS_INTERFACE_H

#include "ops/rank/common_interface.h"

#if __CUDA_ARCH__ >= 900
#define COMPARES_PAIRS 1

INLINE u32 smaller_pair(u32 a, u32 b)
{
    asm("min.u16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

INLINE u32 larger_pair(u32 a, u32 b)
{
    asm("max.u16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}
#else
/* C pretends, so that tests without a GPU take Hopper's path. */
#define COMPARES_PAIRS KERNEL_IS_C
#if KERNEL_IS_C
#define PAIR_FUNCTION OUT_OF_LINE
#else
#define PAIR_FUNCTION INLINE
#endif

PAIR_FUNCTION u32 smaller_pair(u32 a, u32 b)
{
    return (smaller(a, b) & 0xffff0000U) | smaller(a & 0xffff, b & 0xffff);
}

PAIR_FUNCTION u32 larger_pair(u32 a, u32 b)
{
    return (larger(a, b) & 0xffff0000U) | larger(a & 0xffff, b & 0xffff);
}
#endif

typedef struct chunk {
    u32 words[4];
} chunk;

INLINE bool is_paired(u32 type)
{
    return type <= SAMPLE_I16;
}

INLINE i32 chunk_samples(u32 type)
{
    return CHUNK_SAMPLES(size_shift_of(type));
}

INLINE chunk chunk_of(const words4 words)
{
    const chunk made = {{words.x, words.y, words.z, words.w}};
    return made;
}

INLINE words4 words_of(const chunk keys)
{
    words4 words;
    words.x = keys.words[0];
    words.y = keys.words[1];
    words.z = keys.words[2];
    words.w = keys.words[3];
    return words;
}

INLINE chunk no_keys(void)
{
    const chunk none = {{0, 0, 0, 0}};
    return none;
}

INLINE u32 larger_keys(u32 a, u32 b, u32 type)
{
    return is_paired(type) ? larger_pair(a, b) : larger(a, b);
}

INLINE chunk larger_chunk(chunk a, const chunk b, u32 type)
{
    UNROLL
    for (u32 i = 0; i < 4; i++)
        a.words[i] = larger_keys(a.words[i], b.words[i], type);
    return a;
}

/* The samples as they are stored; bytes fill two words. */
INLINE chunk load_stored(GLOBAL const u8 *at, u32 type)
{
    if (type != SAMPLE_U8)
        return chunk_of(*(GLOBAL const words4 *)at);
    const words2 words = *(GLOBAL const words2 *)at;
    const chunk stored = {{words.x, words.y, 0, 0}};
    return stored;
}

/* A byte's key is that byte twice. */
INLINE chunk keys_of_stored(const chunk stored, u32 flip, u32 type)
{
    chunk keys = stored;
    if (type == SAMPLE_U8) {
        UNROLL
        for (u32 i = 0; i < 4; i++)
            keys.words[i] = pick_bytes(stored.words[i / 2], 0, i % 2 ? 0x3322 : 0x1100);
    } else if (type == SAMPLE_F32) {
        UNROLL
        for (u32 i = 0; i < 4; i++)
            keys.words[i] = key_of_float(stored.words[i]);
    }
    UNROLL
    for (u32 i = 0; i < 4; i++)
        keys.words[i] ^= flip;
    return keys;
}

INLINE chunk load_keys(GLOBAL const u8 *at, u32 flip, u32 type)
{
    return keys_of_stored(load_stored(at, type), flip, type);
}

INLINE void store_keys(GLOBAL u8 *at, chunk keys, u32 flip, u32 type)
{
    UNROLL
    for (u32 i = 0; i < 4; i++) {
        keys.words[i] ^= flip;
        if (type == SAMPLE_F32)
            keys.words[i] = float_of_key(keys.words[i]);
    }
    if (type == SAMPLE_U8) {
        words2 words;
        words.x = pick_bytes(keys.words[0], keys.words[1], 0x6420);
        words.y = pick_bytes(keys.words[2], keys.words[3], 0x6420);
        *(GLOBAL words2 *)at = words;
    } else {
        *(GLOBAL words4 *)at = words_of(keys);
    }
}

/* Ones in the first `count` keys, however many that is. */
INLINE chunk first_keys(i32 count, u32 type)
{
    chunk mask;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        if (is_paired(type))
            mask.words[i] = count > 2 * i + 1 ? 0xffffffffU : count > 2 * i ? 0xffff : 0;
        else
            mask.words[i] = count > i ? 0xffffffffU : 0;
    }
    return mask;
}

INLINE chunk masked(chunk keys, const chunk mask)
{
    UNROLL
    for (u32 i = 0; i < 4; i++)
        keys.words[i] &= mask.words[i];
    return keys;
}

/* Ones in the keys of the chunk at `x` that the tile has. */
INLINE chunk keys_within(const tile_grid grid, i32 x, u32 type)
{
    return first_keys(x < grid.from[0] ? 0 : grid.to[0] - x, type);
}

/* The x of that chunk, or of the nearest one that the tile has. */
INLINE i32 nearest_chunk(const tile_grid grid, i32 x, u32 type)
{
    return nearest_in(grid, 0, x) & -chunk_samples(type);
}

#endif
