/* The 3x3 median, which is common enough to be compiled for each type.
 *
 * Each column of three is sorted once. A window's median is then the middle one of its columns'
 * highest low, middle middle and lowest high. */
#ifndef PXL_OPS_RANK_ROW_KERNELS_NINE_H
#define PXL_OPS_RANK_ROW_KERNELS_NINE_H

#include "ops/rank/row_kernels/combine.h"

#define DEFINE_NINE(T)                                                                      \
    INLINE T lower_##T(T a, T b)                                                            \
    {                                                                                       \
        return a < b ? a : b;                                                               \
    }                                                                                       \
    INLINE T higher_##T(T a, T b)                                                           \
    {                                                                                       \
        return a > b ? a : b;                                                               \
    }                                                                                       \
    INLINE T middle_##T(T a, T b, T c)                                                      \
    {                                                                                       \
        return higher_##T(lower_##T(a, b), lower_##T(higher_##T(a, b), c));                 \
    }                                                                                       \
    INLINE void sort_columns_##T(const u8 *const rows[3], i32 count, T lows[], T middles[], \
                                 T highs[], T flip, u32 type)                               \
    {                                                                                       \
        const u8 *above = rows[0];                                                          \
        const u8 *level = rows[1];                                                          \
        const u8 *below = rows[2];                                                          \
        INDEPENDENT                                                                         \
        for (i32 i = 0; i < count; i++) {                                                   \
            const T a = key_##T(above, i, true, flip, type);                                \
            const T b = key_##T(level, i, true, flip, type);                                \
            const T c = key_##T(below, i, true, flip, type);                                \
            lows[i] = lower_##T(lower_##T(a, b), c);                                        \
            middles[i] = middle_##T(a, b, c);                                               \
            highs[i] = higher_##T(higher_##T(a, b), c);                                     \
        }                                                                                   \
    }                                                                                       \
    INLINE void make_nines_##T(const nine_row *row, T keys[], T flip, u32 type)             \
    {                                                                                       \
        typedef T sample;                                                                   \
        const i32 width = row->width;                                                       \
        const i32 apart = NINE_LINE_BYTES / sizeof(T);                                      \
        sample *lows = keys + NINE_MARGIN_BYTES / sizeof(T);                                \
        sample *middles = lows + apart;                                                     \
        sample *highs = middles + apart;                                                    \
        sample *to = (sample *)row->to;                                                     \
        const i32 first = -(i32)row->has_left;                                              \
        sort_columns_##T(row->from, width + row->has_left + row->has_right, lows + first,   \
                         middles + first, highs + first, flip, type);                       \
        for (sample *line = lows; line <= highs; line += apart) {                           \
            line[-1] = line[first];                                                         \
            line[width] = line[width - !row->has_right];                                    \
        }                                                                                   \
        INDEPENDENT                                                                         \
        for (i32 i = 0; i < width; i++) {                                                   \
            const T low = higher_##T(higher_##T(lows[i - 1], lows[i]), lows[i + 1]);        \
            const T high = lower_##T(lower_##T(highs[i - 1], highs[i]), highs[i + 1]);      \
            const T middle = middle_##T(middles[i - 1], middles[i], middles[i + 1]);        \
            const T key = (T)(middle_##T(low, high, middle) ^ flip);                        \
            to[i] = type == SAMPLE_F32 ? (T)float_of_key(key) : key;                        \
        }                                                                                   \
    }

/* The rows that are read start a pixel early where the tile has one. */
typedef struct nine_row {
    const u8 *from[3];
    u8 *to;
    i32 width;
    bool has_left;
    bool has_right;
} nine_row;

DEFINE_NINE(u8)
DEFINE_NINE(u16)
DEFINE_NINE(u32)

INLINE void make_nines(const block_params params, u32 group, void *keys,
                       const kernel_buffers buffers, u32 type)
{
    const tile_grid from = params.from;
    const corner first =
        corner_of(params.to, params.groups, group, params.size[0], params.size[1], 1);
    nine_row row = {.width = earlier(params.size[0], params.to.to[0] - first.x),
                    .has_left = first.x > from.from[0]};
    row.has_right = first.x + row.width < from.to[0];
    for (i32 y = first.y; y < earlier(first.y + params.size[1], params.to.to[1]); y++) {
        for (i32 i = 0; i < 3; i++)
            row.from[i] = buffers.at[0] + place_in(from, first.x - row.has_left,
                                                   nearest_in(from, 1, y - 1 + i), first.z);
        row.to = buffers.at[1] + place_in(params.to, first.x, y, first.z);
        if (type == SAMPLE_U8)
            make_nines_u8(&row, keys, (u8)params.flip, type);
        else if (type == SAMPLE_U16)
            make_nines_u16(&row, keys, (u16)params.flip, type);
        else
            make_nines_u32(&row, keys, params.flip, type);
    }
}

KERNEL(nine_of_bytes, block_params, KERNEL_LANE_STEP, 1)
{
    make_nines(params, group, shared, buffers, SAMPLE_U8);
}

KERNEL(nine_of_halves, block_params, KERNEL_LANE_STEP, 1)
{
    make_nines(params, group, shared, buffers, SAMPLE_U16);
}

KERNEL(nine_of_words, block_params, KERNEL_LANE_STEP, 1)
{
    make_nines(params, group, shared, buffers, SAMPLE_U32);
}

KERNEL(nine_of_floats, block_params, KERNEL_LANE_STEP, 1)
{
    make_nines(params, group, shared, buffers, SAMPLE_F32);
}

#endif
