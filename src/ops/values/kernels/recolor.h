/* Any three components of colour to one or three others, by a matrix. A patch is two rows, so that
 * it holds whole samples of chroma: 8 pixels of each in a GPU's registers, and more in C. Chroma is
 * repeated on the way in, and averaged on the way out before it is rounded. */
#ifndef PXL_OPS_VALUES_KERNELS_RECOLOR_H
#define PXL_OPS_VALUES_KERNELS_RECOLOR_H

#include "ops/values/kernels/batch.h"

#if KERNEL_IS_C
#define STRIP_SHIFT 8
#define UNROLL_STRIPS _Pragma("GCC unroll 1")
#define FOR_EACH_UNIT(j, where, shift_x) \
    for (size_t j = 0; (j) < (size_t)(where).count / 16 * (16 >> (shift_x)); (j)++)
#else
#define STRIP_SHIFT 3
#define UNROLL_STRIPS UNROLL
#define FOR_EACH_UNIT(j, where, shift_x) \
    UNROLL                               \
    for (u32 j = 0; j < STRIP >> (shift_x); j++)
#endif
#define STRIP (1 << STRIP_SHIFT)

/* One row of one component in a patch. */
typedef struct strip {
    float values[STRIP];
} strip;

/* Its bytes. */
typedef struct strip_bytes {
#if KERNEL_IS_C
    u8 *at;
#else
    u32 words[4];
#endif
} strip_bytes;

/* Calls a function with a field's unit and subsampling as constants. */
#define BY_FIELD(function, field, ...)               \
    if (!(field).shift_x && (field).unit_bytes == 1) \
        function(1, 0, __VA_ARGS__);                 \
    else if (!(field).shift_x)                       \
        function(2, 0, __VA_ARGS__);                 \
    else if ((field).unit_bytes == 1)                \
        function(1, 1, __VA_ARGS__);                 \
    else if ((field).unit_bytes == 2)                \
        function(2, 1, __VA_ARGS__);                 \
    else                                             \
        function(4, 1, __VA_ARGS__)

INLINE i64 place_of_field(const color_field field, const patch where, u32 row)
{
    const i32 y = (where.y + (i32)smaller(row, where.rows - 1)) >> field.shift_y;
    return field.grid.origin + (i64)(where.z - field.grid.from[2]) * field.grid.slice_pitch +
           (i64)(y - (field.grid.from[1] >> field.shift_y)) * field.grid.pitch +
           (i64)((where.x - field.grid.from[0]) >> field.shift_x) * field.unit_bytes;
}

#if KERNEL_IS_C

INLINE u32 type_of_unit(size_t bytes)
{
    return bytes == 1 ? SAMPLE_U8 : bytes == 2 ? SAMPLE_U16 : SAMPLE_U32;
}

INLINE void open_strip(strip_bytes *bytes, u8 *at, const color_field field, bool reads)
{
    (void)field;
    (void)reads;
    bytes->at = at;
}

INLINE u32 unit_in(const strip_bytes *bytes, size_t j, size_t size)
{
    return load_bits(bytes->at + j * size, type_of_unit(size));
}

INLINE void add_to_unit(strip_bytes *bytes, size_t j, size_t size, u32 bits, u32 kept)
{
    const u32 before = size == 1 ? 0 : unit_in(bytes, j, size) & kept;
    store_bits(bytes->at + j * size, before | bits, type_of_unit(size));
}

INLINE void close_strip(u8 *at, const strip_bytes *bytes, const color_field field)
{
    (void)at;
    (void)bytes;
    (void)field;
}

#else

INLINE void open_strip(strip_bytes *bytes, GLOBAL u8 *at, const color_field field, bool reads)
{
    if (reads)
        load_words(bytes->words, at, STRIP * field.unit_bytes >> field.shift_x);
    else if (field.opens_plane)
        bytes->words[0] = bytes->words[1] = bytes->words[2] = bytes->words[3] = 0;
}

/* Other units may follow in the higher bits. */
INLINE u32 unit_in(const strip_bytes *bytes, u32 j, u32 size)
{
    return bytes->words[j * size / 4] >> 8 * (j * size % 4);
}

INLINE void add_to_unit(strip_bytes *bytes, u32 j, u32 size, u32 bits, u32 kept)
{
    bytes->words[j * size / 4] += bits << 8 * (j * size % 4);
}

INLINE void close_strip(GLOBAL u8 *at, const strip_bytes *bytes, const color_field field)
{
    if (field.closes_plane)
        store_words(at, bytes->words, STRIP * field.unit_bytes >> field.shift_x);
}

#endif

INLINE void read_strip(u32 size, u32 shift_x, strip *to, const strip_bytes *bytes, u32 first_bit,
                       u32 highest, const patch where)
{
    FOR_EACH_UNIT(j, where, shift_x) {
        const u32 unit = unit_in(bytes, j, size);
        const float value = (float)(i32)(size == 1 ? unit & 255 : unit >> first_bit & highest);
        to->values[j << shift_x] = value;
        if (shift_x)
            to->values[2 * j + 1] = value;
    }
}

/* Where the width is odd, the last pixel stands in for the rest of its pair. */
INLINE void finish_pair(strip *row, u32 columns)
{
#if KERNEL_IS_C
    row->values[columns] = row->values[columns - 1];
#else
    UNROLL
    for (u32 i = 1; i < STRIP; i += 2)
        row->values[i] = i == columns ? row->values[i - 1] : row->values[i];
#endif
}

INLINE void write_strip(u32 size, u32 shift_x, strip_bytes *bytes, const strip *from,
                        const color_field field, u32 highest, const patch where)
{
    const u32 kept = field.opens_plane ? 0 : 0xffffffffU;
    FOR_EACH_UNIT(j, where, shift_x) {
        const float rounded =
            shift_x ? multiply_add(from->values[2 * j] + from->values[2 * j + 1], 0.5F, ROUNDER)
                    : from->values[j] + ROUNDER;
        const u32 bits = (u32)clamped((i32)float_bits(rounded) - ROUNDER_BITS, 0, (i32)highest);
        add_to_unit(bytes, j, size, size == 1 ? bits : bits << field.first_bit, kept);
    }
}

INLINE float weighed(const recolor_params params, u32 n, const strip *from, u32 i)
{
    float sum = params.weights[n][3];
    UNROLL
    for (u32 k = 1; k <= 3; k++)
        sum = multiply_add(from[3 - k].values[i], params.weights[n][3 - k], sum);
    return sum;
}

/* `from` has three strips of the first row, then three of the second. */
INLINE void write_component(const recolor_params params, GLOBAL u8 *tile, u32 n, const strip *from,
                            strip_bytes *bytes, const patch where)
{
    const color_field field = params.to[n];
    UNROLL_STRIPS
    for (u32 row = 0; row < 2; row++) {
        if (row == 1 && (field.shift_y || where.rows == 1))
            continue;
        strip mixed;
        if (row == 0 && n > 0 && field.shift_y)
            FOR_EACH_UNIT(i, where, 0)
                mixed.values[i] =
                    (weighed(params, n, from, i) + weighed(params, n, from + 3, i)) * 0.5F;
        else
            FOR_EACH_UNIT(i, where, 0)
                mixed.values[i] = weighed(params, n, from + (size_t)3 * row, i);
        if (where.columns % 2)
            finish_pair(&mixed, where.columns);
        GLOBAL u8 *at = tile + place_of_field(field, where, row);
        open_strip(&bytes[row], at, field, false);
        BY_FIELD(write_strip, field, &bytes[row], &mixed, field, params.to_highest, where);
        close_strip(at, &bytes[row], field);
    }
}

LONG_PHASE void recolor_patch(const recolor_params params, const kernel_buffers buffers,
                              const patch where)
{
    strip_bytes bytes[6];
    strip from[6];
    UNROLL_STRIPS
    for (u32 i = 0; i < 6; i++)
        open_strip(&bytes[i], buffers.at[i % 3] + place_of_field(params.from[i % 3], where, i / 3),
                   params.from[i % 3], true);
    UNROLL_STRIPS
    for (u32 i = 0; i < 6; i++) {
        const color_field field = params.from[i % 3];
        BY_FIELD(read_strip, field, &from[i], &bytes[i], field.first_bit, params.from_highest,
                 where);
    }
    UNROLL_STRIPS
    for (u32 n = 0; n < 3; n++)
        if (n < params.to_count)
            write_component(params, buffers.at[3 + n], n, from, bytes, where);
}

KERNEL(recolor, recolor_params, VALUES_LANES, 2)
{
    const block own = block_for(params.sweep, group);
    FOR_EACH_LANE(lane, lanes) {
        FOR_EACH_PATCH(own, lane, lanes, x, y, STRIP_SHIFT, 2)
            recolor_patch(params, buffers, patch_at(own, x, y, STRIP_SHIFT, 2));
    }
}

#endif
