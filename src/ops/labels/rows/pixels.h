/* The two ends of labelling. They take the GPU's parameters and buffers, and a group has
 * GROUP_WORDS words. */
#ifndef PXL_OPS_LABELS_ROWS_PIXELS_H
#define PXL_OPS_LABELS_ROWS_PIXELS_H

#include "ops/labels/kernels/forest.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A core has few stores in flight, and would otherwise wait for each line of labels. */
#define PIXELS_AHEAD 512

/* A word, and where its first pixel is. */
typedef struct word_place {
    u32 word;
    u32 x;
    u32 y;
    u32 z;
} word_place;

INLINE word_place place_of_word(const bit_plane plane, u32 word)
{
    const u32 row = word / plane.across;
    const word_place at = {word, word % plane.across * 32, row % plane.size[1],
                           row / plane.size[1]};
    return at;
}

INLINE i64 offset_of(const tile_grid grid, const bit_plane plane, const word_place at)
{
    return place_in(grid, plane.from[0] + (i32)at.x, plane.from[1] + (i32)at.y,
                    plane.from[2] + (i32)at.z);
}

/* As nonzero_bytes(), for sixteen. */
INLINE u32 nonzero_sixteen(const u8 *at)
{
#ifdef __SSE2__
    const __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    return (u32)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) ^ 0xffff;
#else
    const tile_grid bytes = {.type = SAMPLE_U8};
    return foreground_bits(at, bytes);
#endif
}

KERNEL(pack_rows, pack_params, KERNEL_MAX_LANES, 1)
{
    const bit_plane plane = params.plane;
    const u32 end = smaller((group + 1) << GROUP_WORDS_SHIFT, plane.words);
    u32 *words = (u32 *)buffers.at[1];
    for (u32 word = group << GROUP_WORDS_SHIFT; word < end;) {
        const word_place at = place_of_word(plane, word);
        const u8 *from = buffers.at[0] + offset_of(params.from, plane, at);
        for (u32 x = at.x; x < plane.size[0] && word < end; x += 32, word++) {
            const u32 left = plane.size[0] - x;
            words[word] = params.from.type == SAMPLE_U8 && left >= 32
                              ? nonzero_sixteen(from) | nonzero_sixteen(from + 16) << 16
                              : foreground_word(from, params.from, left);
            from += 32 << params.from.size_shift;
        }
    }
}

INLINE void expect_to_write(uintptr_t address)
{
    __builtin_prefetch((const void *)address, 1, 2);
}

/* Each run blends its label into the whole word, which is a few vector instructions. */
INLINE void number_word(const number_params params, const kernel_buffers buffers, u32 word,
                        u32 *restrict to, u32 count)
{
    static const u32 ones[32] = {
#define FOUR_ONES(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
        FOUR_ONES(0),  FOUR_ONES(4),  FOUR_ONES(8),  FOUR_ONES(12),
        FOUR_ONES(16), FOUR_ONES(20), FOUR_ONES(24), FOUR_ONES(28)};
    for (u32 i = 0; i < count; i++)
        to[i] = 0;
    for (u32 rest = ((const u32 *)buffers.at[0])[word], id = word << RUN_SHIFT; rest; id++) {
        const u32 run = first_run(rest);
        const u32 label = params.labels_before + label_of_run(buffers, params.plane, id);
        for (u32 i = 0; i < count; i++)
            to[i] |= run & ones[i] ? label : 0;
        rest ^= run;
    }
}

KERNEL(number_rows, number_params, KERNEL_MAX_LANES, 1)
{
    const bit_plane plane = params.plane;
    const u32 end = smaller((group + 1) << GROUP_WORDS_SHIFT, plane.words);
    for (u32 word = group << GROUP_WORDS_SHIFT; word < end;) {
        const word_place at = place_of_word(plane, word);
        u32 *to = (u32 *)(buffers.at[4] + offset_of(params.to, plane, at));
        for (u32 x = at.x; x < plane.size[0] && word < end; x += 32, word++, to += 32) {
            expect_to_write((uintptr_t)to + sizeof *to * PIXELS_AHEAD);
            expect_to_write((uintptr_t)to + sizeof *to * (PIXELS_AHEAD + 16));
            if (plane.size[0] - x > TILE_STEP)
                number_word(params, buffers, word, to, 32);
            else
                number_word(params, buffers, word, to, TILE_STEP);
        }
    }
}

#endif
