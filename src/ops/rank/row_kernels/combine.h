/* The one loop that minima and maxima are made of. */
#ifndef PXL_OPS_RANK_ROW_KERNELS_COMBINE_H
#define PXL_OPS_RANK_ROW_KERNELS_COMBINE_H

#include "ops/rank/common_interface.h"

/* Which of a loop's rows are samples, and not keys. */
enum {
    SAMPLES_A = 1,
    SAMPLES_B = 2,
    SAMPLES_C = 4,
    SAMPLES_OUT = 8
};
#define SAMPLES_BC (SAMPLES_B | SAMPLES_C)

#define DEFINE_COMBINE(T)                                                                          \
    INLINE T key_##T(const u8 *row, i32 i, bool is_sample, T flip, u32 type)                       \
    {                                                                                              \
        const T value = ((const T *)row)[i];                                                       \
        return is_sample ? (T)((type == SAMPLE_F32 ? key_of_float(value) : value) ^ flip) : value; \
    }                                                                                              \
    INLINE void combine_##T(u8 *to, const u8 *a, const u8 *b, const u8 *c, i32 count, u32 samples, \
                            T flip, u32 type)                                                      \
    {                                                                                              \
        INDEPENDENT                                                                                \
        for (i32 i = 0; i < count; i++) {                                                          \
            const T first = key_##T(a, i, (samples & SAMPLES_A) != 0, flip, type);                 \
            const T second = key_##T(b, i, (samples & SAMPLES_B) != 0, flip, type);                \
            const T third = key_##T(c, i, (samples & SAMPLES_C) != 0, flip, type);                 \
            const T two = first > second ? first : second;                                         \
            const T most = two > third ? two : third;                                              \
            const T sample = (T)(type == SAMPLE_F32 ? float_of_key(most ^ flip) : most ^ flip);    \
            ((T *)to)[i] = samples & SAMPLES_OUT ? sample : most;                                  \
        }                                                                                          \
    }

DEFINE_COMBINE(u8)
DEFINE_COMBINE(u16)
DEFINE_COMBINE(u32)

/* The maximum of three rows, any of which may start at or after `to`. The type is unsigned, or a
 * float. */
INLINE void combine(u8 *to, const u8 *a, const u8 *b, const u8 *c, i32 count, u32 samples, u32 flip,
                    u32 type)
{
    if (type == SAMPLE_U8)
        combine_u8(to, a, b, c, count, samples, (u8)flip, type);
    else if (type == SAMPLE_U16)
        combine_u16(to, a, b, c, count, samples, (u16)flip, type);
    else
        combine_u32(to, a, b, c, count, samples, flip, type);
}

INLINE i64 bytes_of(i32 samples, u32 type)
{
    return (i64)samples * (1 << size_shift_of(type));
}

/* Rows are worked on in pieces, so that requests for later rows are spread among the work. */
#define PIECE_BYTES 256

/* Asks for memory that will be used soon. It need not exist. */
INLINE void expect_piece(const u8 *row, i64 at)
{
    for (i64 line = 0; line < PIECE_BYTES; line += PXL_CACHE_LINE)
        __builtin_prefetch(address_in(row, (u64)(at + line)));
}

/* Combines a piece, or what is left of the row. A constant count makes a better loop. */
INLINE void combine_piece(u8 *to, const u8 *a, const u8 *b, const u8 *c, i64 bytes_left,
                          u32 samples, u32 flip, u32 type)
{
    if (bytes_left >= PIECE_BYTES)
        combine(to, a, b, c, PIECE_BYTES >> size_shift_of(type), samples, flip, type);
    else
        combine(to, a, b, c, (i32)bytes_left >> size_shift_of(type), samples, flip, type);
}

#endif
