/* Subsampled YUV to planes of RGB, which every frame of video that meets a step goes through. It
 * gives recolor's bytes, but works on pairs of pixels as they lie: a pair is one unit on the way in
 * and on the way out, and its chroma is weighed once. */
#ifndef PXL_OPS_VALUES_KERNELS_DECODE_H
#define PXL_OPS_VALUES_KERNELS_DECODE_H

#include "ops/values/kernels/recolor.h"

#define DECODE_SHIFT (KERNEL_IS_C ? 14 : STRIP_SHIFT)

/* The bytes of a pair's luma, of a unit of chroma, and of a pair in a plane of the result. */
typedef struct pair_layout {
    u32 luma;
    u32 chroma;
    u32 result;
} pair_layout;

INLINE float field_in(u32 unit, u32 first_bit, u32 size, u32 bits)
{
    return (float)(i32)((8 * size == bits ? unit : unit >> first_bit) & ((1U << bits) - 1));
}

/* The low bits are the sample, and the rest are those of ROUNDER. */
INLINE u32 rounded_within(float value, i32 highest)
{
    return (u32)clamped((i32)float_bits(value + ROUNDER), ROUNDER_BITS, ROUNDER_BITS + highest);
}

INLINE void decode_pair(const recolor_params params, const pair_layout layout, u32 luma, u32 cb,
                        u32 cr, u32 *pairs)
{
    const u32 bits = layout.result == 2 ? 8 : 10;
    const i32 highest = layout.result == 2 ? 255 : 65535;
    const u32 first_bit = layout.luma == 2 ? 0 : params.from[0].first_bit;
    const float even = field_in(luma, first_bit, layout.luma, bits);
    const float odd = field_in(luma, first_bit + 4 * layout.luma, layout.luma, bits);
    const float blue = field_in(cb, params.from[1].first_bit, layout.chroma, bits);
    const float red = field_in(cr, params.from[2].first_bit, layout.chroma, bits);
    UNROLL
    for (u32 n = 0; n < 3; n++) {
        float chroma = params.weights[n][3];
        chroma = n == 2 ? chroma : multiply_add(red, params.weights[n][2], chroma);
        chroma = n == 0 ? chroma : multiply_add(blue, params.weights[n][1], chroma);
        const u32 left = rounded_within(multiply_add(even, params.weights[n][0], chroma), highest);
        const u32 right = rounded_within(multiply_add(odd, params.weights[n][0], chroma), highest);
        pairs[n] = left - ROUNDER_BITS + (right << 4 * layout.result);
    }
}

#if KERNEL_IS_C

INLINE void decode_row(const recolor_params params, const pair_layout layout, const patch where,
                       const u8 *restrict luma, const u8 *restrict cb, const u8 *restrict cr,
                       u8 *restrict red, u8 *restrict green, u8 *restrict blue)
{
    FOR_EACH_UNIT(j, where, 1) {
        u32 pairs[3];
        decode_pair(params, layout, load_bits(luma + j * layout.luma, type_of_unit(layout.luma)),
                    load_bits(cb + j * layout.chroma, type_of_unit(layout.chroma)),
                    load_bits(cr + j * layout.chroma, type_of_unit(layout.chroma)), pairs);
        store_bits(red + j * layout.result, pairs[0], type_of_unit(layout.result));
        store_bits(green + j * layout.result, pairs[1], type_of_unit(layout.result));
        store_bits(blue + j * layout.result, pairs[2], type_of_unit(layout.result));
    }
}

INLINE void decode_as(const recolor_params params, const kernel_buffers buffers, const patch where,
                      const pair_layout layout)
{
    for (u32 row = 0; row < where.rows; row++) {
        u8 *at[6];
        for (u32 i = 0; i < 6; i++)
            at[i] = buffers.at[i] +
                    place_of_field(i < 3 ? params.from[i] : params.to[i - 3], where, row);
        decode_row(params, layout, where, at[0], at[1], at[2], at[3], at[4], at[5]);
    }
}

#else

INLINE void decode_as(const recolor_params params, const kernel_buffers buffers, const patch where,
                      const pair_layout layout)
{
    strip_bytes from[6];
    UNROLL
    for (u32 i = 0; i < 6; i++)
        load_words(from[i].words,
                   buffers.at[i % 3] + place_of_field(params.from[i % 3], where, i / 3),
                   STRIP / 2 * (i % 3 ? layout.chroma : layout.luma));
    UNROLL
    for (u32 row = 0; row < 2; row++) {
        u32 words[3][4];
        FOR_EACH_UNIT(j, where, 1) {
            u32 pairs[3];
            decode_pair(params, layout, unit_in(&from[3 * row], j, layout.luma),
                        unit_in(&from[3 * row + 1], j, layout.chroma),
                        unit_in(&from[3 * row + 2], j, layout.chroma), pairs);
            UNROLL
            for (u32 n = 0; n < 3; n++) {
                u32 *word = &words[n][j * layout.result / 4];
                *word = j * layout.result % 4 ? pick_bytes(*word, pairs[n], 0x5410) : pairs[n];
            }
        }
        UNROLL
        for (u32 n = 0; n < 3; n++)
            if (row < where.rows)
                store_words(buffers.at[3 + n] +
                                place_in(params.to[n].grid, where.x, where.y + (i32)row, where.z),
                            words[n], STRIP / 2 * layout.result);
    }
}

#endif

INLINE pair_layout layout_of(u32 luma, u32 chroma, u32 result)
{
    const pair_layout layout = {luma, chroma, result};
    return layout;
}

LONG_PHASE void decode_patch(const recolor_params params, const kernel_buffers buffers,
                             const patch where)
{
    const u32 chroma = params.from[1].unit_bytes;
    if (params.to[0].unit_bytes == 2 && chroma == 2)
        decode_as(params, buffers, where, layout_of(4, 2, 4));
    else if (params.to[0].unit_bytes == 2)
        decode_as(params, buffers, where, layout_of(4, 4, 4));
    else if (chroma == 1)
        decode_as(params, buffers, where, layout_of(2, 1, 2));
    else if (chroma == 2)
        decode_as(params, buffers, where, layout_of(2, 2, 2));
    else
        decode_as(params, buffers, where, layout_of(4, 4, 2));
}

KERNEL(decode_pairs, recolor_params, VALUES_LANES, 4)
{
    const block own = block_for(params.sweep, group);
    FOR_EACH_LANE(lane, lanes) {
        FOR_EACH_PATCH(own, lane, lanes, x, y, DECODE_SHIFT, 2)
            decode_patch(params, buffers, patch_at(own, x, y, DECODE_SHIFT, 2));
    }
}

#endif
