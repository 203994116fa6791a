/* Reading bytes of a row at any alignment, and never one outside the row. */
#ifndef PXL_JPEG_KERNELS_LOAD_H
#define PXL_JPEG_KERNELS_LOAD_H

#include "kernel/prelude.h"

/* Eight samples, the first in the lowest byte. */
typedef struct octet {
    u32 low;
    u32 high;
} octet;

/* Out of line, since only the ends of rows come here and the call has many sites. */
OUT_OF_LINE u32 load_word_by_bytes(GLOBAL const u8 *row, u32 at, u32 row_bytes)
{
    u32 word = 0;
    UNROLL
    for (u32 i = 0; i < 4; i++)
        if (at + i < row_bytes)
            word |= (u32)row[at + i] << 8 * i;
    return word;
}

/* The bytes in the widest load that divides so many words. */
INLINE u32 vector_bytes(u32 count)
{
    return count % 4 == 0 ? 16 : count % 2 == 0 ? 8 : 4;
}

/* Loads `count` words, a constant, from a multiple of vector_bytes(). */
INLINE void load_vectors(GLOBAL const u8 *first, u32 count, u32 *words)
{
    const u32 vector = vector_bytes(count) / 4;
    UNROLL
    for (u32 i = 0; i < count; i += vector) {
        if (vector == 4) {
            const words4 loaded = ((GLOBAL const words4 *)first)[i / 4];
            words[i] = loaded.x;
            words[i + 1] = loaded.y;
            words[i + 2] = loaded.z;
            words[i + 3] = loaded.w;
        } else if (vector == 2) {
            const words2 loaded = ((GLOBAL const words2 *)first)[i / 2];
            words[i] = loaded.x;
            words[i + 1] = loaded.y;
        } else {
            words[i] = ((GLOBAL const u32 *)first)[i];
        }
    }
}

/* Loads `count` words, a constant, from byte `at`. Bytes past the row's end read as zero. */
INLINE void load_words(GLOBAL const u8 *row, u32 at, u32 row_bytes, u32 count, u32 *words)
{
    GLOBAL const u8 *first = row + at;
    const u32 skew = (u32)(u64)first & 3;
    if (((u32)(u64)first & (vector_bytes(count) - 1)) == 0 && at + 4 * count <= row_bytes) {
        load_vectors(first, count, words);
    } else if (at >= skew && at - skew + 4 * count + 4 <= row_bytes) {
        GLOBAL const u32 *aligned = (GLOBAL const u32 *)(first - skew);
        u32 before = aligned[0];
        UNROLL
        for (u32 i = 0; i < count; i++) {
            const u32 after = aligned[i + 1];
            words[i] = funnel_right(after, before, 8 * skew);
            before = after;
        }
    } else {
        UNROLL
        for (u32 i = 0; i < count; i++)
            words[i] = load_word_by_bytes(row, at + 4 * i, row_bytes);
    }
}

/* Keeps the first `keep` samples, 0 to 7, and sets the others to the one at `last`. */
INLINE octet repeat_last(octet samples, u32 keep, u32 last)
{
    const u32 repeated = pick_bytes(samples.low, samples.high, last * 0x1111);
    const u64 replaced = ~(u64)0 << 8 * keep;
    samples.low ^= (samples.low ^ repeated) & (u32)replaced;
    samples.high ^= (samples.high ^ repeated) & (u32)(replaced >> 32);
    return samples;
}

#endif
