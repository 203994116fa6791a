/* From any pixel layout to the file's samples: unpacking, colour, edges and downsampling.
 *
 * The unit is a strip of 8 by 2 pixels. Neighbouring lanes take neighbouring strips, so loads are
 * wide and coalesced, and each pixel is read once however many blocks it feeds. Functions that take
 * a `layout` are inlined with a constant there, which leaves straight-line code for each. */
#ifndef PXL_JPEG_KERNELS_PIXELS_H
#define PXL_JPEG_KERNELS_PIXELS_H

#include "jpeg/kernels/columns.h"
#include "jpeg/kernels/load.h"

/* Where two pixels share their chroma, only the low word of `cb` and `cr` is used. */
typedef struct strip {
    octet y[2];
    octet cb[2];
    octet cr[2];
} strip;

INLINE bool shares_columns(u32 layout)
{
    return layout >= JPEG_LAYOUT_PACKED_422;
}

INLINE bool shares_rows(u32 layout)
{
    return layout >= JPEG_LAYOUT_PLANAR_420;
}

INLINE bool is_wide(u32 layout)
{
    return layout == JPEG_LAYOUT_PLANAR_444_WIDE || layout == JPEG_LAYOUT_PLANAR_422_WIDE ||
           layout == JPEG_LAYOUT_PLANAR_420_WIDE || layout == JPEG_LAYOUT_INTERLEAVED_420_WIDE;
}

/* How many words eight pixels take in a plane. */
INLINE u32 plane_words(u32 layout, u32 plane)
{
    const u32 full = is_wide(layout) ? 4 : 2;
    if (layout == JPEG_LAYOUT_THREE_BYTES)
        return plane == 0 ? 6 : 0;
    if (layout == JPEG_LAYOUT_FOUR_BYTES)
        return plane == 0 ? 8 : 0;
    if (layout == JPEG_LAYOUT_PACKED_422)
        return plane == 0 ? 4 : 0;
    if (layout == JPEG_LAYOUT_GRAY)
        return plane == 0 ? full : 0;
    if (layout >= JPEG_LAYOUT_INTERLEAVED_420)
        return plane < 2 ? full : 0;
    return plane > 0 && shares_columns(layout) ? full / 2 : full;
}

/* Planes are kept four words apart; a layout with more than that has only one. */
#define ROW_WORDS 12

INLINE void load_plane(SHARED const jpeg_source *source, GLOBAL const u8 *arena, u32 layout,
                       u32 plane, u32 x, u32 y, u32 *words)
{
    const u32 count = plane_words(layout, plane);
    if (count == 0)
        return;
    const bool holds_pairs = shares_columns(layout) && (plane > 0 || plane_words(layout, 1) == 0);
    const u32 pixels = holds_pairs ? (source->width + 1) & ~1U : source->width;
    const u32 row = plane > 0 && shares_rows(layout) ? y >> 1 : y;
    const u64 address = source->planes[plane] + (u64)source->pitches[plane] * row;
    load_words(address_in(arena, address), x * count / 2, pixels * count / 2, count,
               words + (size_t)4 * plane);
}

INLINE i32 byte_at(const u32 *words, u32 index)
{
    return (i32)pick_bytes(words[index / 4], 0, 0x4440 + index % 4);
}

/* Sample `index` of component 0, 1 or 2, counted in memory order. */
INLINE i32 sample_at(const u32 *words, u32 layout, u32 shift, u32 component, u32 index)
{
    if (layout == JPEG_LAYOUT_THREE_BYTES)
        return byte_at(words, 3 * index + component);
    if (layout == JPEG_LAYOUT_FOUR_BYTES)
        return byte_at(words, 4 * index + component);
    if (layout == JPEG_LAYOUT_PACKED_422)
        return byte_at(words, component == 0 ? 2 * index : 4 * index + 2 * component - 1);
    const bool interleaved = layout >= JPEG_LAYOUT_INTERLEAVED_420 && component > 0;
    const u32 first_word = interleaved ? 4 : 4 * component;
    const u32 at = interleaved ? 2 * index + component - 1 : index;
    if (!is_wide(layout))
        return byte_at(words, 4 * first_word + at);
    const u32 sample = words[first_word + at / 2] >> 16 * (at % 2) & 0xffff;
    return (i32)(layout == JPEG_LAYOUT_INTERLEAVED_420_WIDE ? sample >> shift
                                                            : smaller(sample, 1023));
}

INLINE u32 third_bytes(const u32 *words)
{
    return pick_bytes(pick_bytes(words[0], words[1], 0x62), pick_bytes(words[2], words[3], 0x62),
                      0x5410);
}

/* Four sums with 16 bits of fraction, as four bytes. */
INLINE u32 pack_sums(const i32 *sums)
{
    u32 bytes[4];
    UNROLL
    for (u32 i = 0; i < 4; i++)
        bytes[i] = (u32)clamped(sums[i], 0, 0xffffff);
    return third_bytes(bytes);
}

INLINE octet convert_component(const jpeg_color color, u32 shift, const u32 *words, u32 layout,
                               u32 component)
{
    const i32 *weights = color.weights[component];
    /* Shared chroma depends on no luma, and comes out at half the width. */
    const bool is_half = component > 0 && shares_columns(layout);
    i32 sums[8];
    UNROLL
    for (u32 i = 0; i < 8; i++) {
        const u32 chroma = is_half ? i % 4 : shares_columns(layout) ? i / 2 : i;
        sums[i] = weights[3];
        if (layout != JPEG_LAYOUT_GRAY) {
            sums[i] += weights[2] * sample_at(words, layout, shift, 2, chroma);
            sums[i] += weights[1] * sample_at(words, layout, shift, 1, chroma);
        }
        if (!is_half)
            sums[i] += weights[0] * sample_at(words, layout, shift, 0, i);
    }
    const octet result = {pack_sums(sums), is_half ? 0 : pack_sums(sums + 4)};
    return result;
}

/* The words of two rows. Chroma that they share is in the first alone. */
typedef struct strip_words {
    u32 rows[2][ROW_WORDS];
} strip_words;

INLINE strip convert_strip(const jpeg_color color, u32 shift, strip_words loaded, u32 layout)
{
    UNROLL
    for (u32 plane = 1; plane < 3; plane++) {
        const u32 shared_words = shares_rows(layout) ? plane_words(layout, plane) : 0;
        UNROLL
        for (u32 i = 0; i < shared_words; i++)
            loaded.rows[1][4 * plane + i] = loaded.rows[0][4 * plane + i];
    }
    strip pixels;
    UNROLL
    for (u32 row = 0; row < 2; row++) {
        u32 *words = loaded.rows[row];
        if (layout == JPEG_LAYOUT_PACKED_422) {
            /* Turning each pair puts luma first in all four byte orders. */
            UNROLL
            for (u32 i = 0; i < 4; i++)
                words[i] = funnel_right(words[i], words[i], shift);
        }
        const octet none = {0, 0};
        const bool is_gray = layout == JPEG_LAYOUT_GRAY;
        pixels.y[row] = convert_component(color, shift, words, layout, 0);
        pixels.cb[row] = is_gray ? none : convert_component(color, shift, words, layout, 1);
        pixels.cr[row] = is_gray ? none : convert_component(color, shift, words, layout, 2);
    }
    return pixels;
}

INLINE strip read_strip_as(SHARED const jpeg_source *source, GLOBAL const u8 *arena, u32 layout,
                           u32 x, u32 top, u32 bottom)
{
    strip_words loaded = {{{0}}};
    UNROLL
    for (u32 plane = 0; plane < 3; plane++) {
        load_plane(source, arena, layout, plane, x, top, loaded.rows[0]);
        if (plane == 0 || !shares_rows(layout))
            load_plane(source, arena, layout, plane, x, bottom, loaded.rows[1]);
    }
    return convert_strip(source->color, source->sample_shift, loaded, layout);
}

INLINE strip read_strip(SHARED const jpeg_source *source, GLOBAL const u8 *arena, u32 x, u32 top,
                        u32 bottom)
{
#define READ_AS(layout) \
    case layout:        \
        return read_strip_as(source, arena, layout, x, top, bottom)

    switch (source->layout) {
        READ_AS(JPEG_LAYOUT_THREE_BYTES);
        READ_AS(JPEG_LAYOUT_FOUR_BYTES);
        READ_AS(JPEG_LAYOUT_PLANAR_444);
        READ_AS(JPEG_LAYOUT_PLANAR_444_WIDE);
        READ_AS(JPEG_LAYOUT_PACKED_422);
        READ_AS(JPEG_LAYOUT_PLANAR_422);
        READ_AS(JPEG_LAYOUT_PLANAR_422_WIDE);
        READ_AS(JPEG_LAYOUT_PLANAR_420);
        READ_AS(JPEG_LAYOUT_PLANAR_420_WIDE);
        READ_AS(JPEG_LAYOUT_INTERLEAVED_420);
        READ_AS(JPEG_LAYOUT_INTERLEAVED_420_WIDE);
    default:
        return read_strip_as(source, arena, JPEG_LAYOUT_GRAY, x, top, bottom);
    }
#undef READ_AS
}

/* The strip of the padded image at `x` and `y`. Past the right edge it repeats the last pixel. Past
 * the bottom it repeats the last row, except that chroma about to be halved in height repeats its
 * last pair of rows. */
INLINE strip padded_strip(SHARED const jpeg_source *source, GLOBAL const u8 *arena, u32 x, u32 y)
{
    const u32 last_x = source->width - 1;
    const u32 last_y = source->height - 1;
    const u32 top = smaller(y, last_y & ~1U);
    strip pixels =
        read_strip(source, arena, smaller(x, last_x & ~7U), top, smaller(top + 1, last_y));
    if (y > top) {
        pixels.y[0] = pixels.y[1];
        if (!source->shift_y) {
            pixels.cb[0] = pixels.cb[1];
            pixels.cr[0] = pixels.cr[1];
        }
    }
    if (x + 7 > last_x) {
        const u32 last = last_x & 7;
        const u32 keep = x > last_x ? 0 : last;
        const u32 shift = shares_columns(source->layout) ? 1 : 0;
        UNROLL
        for (u32 row = 0; row < 2; row++) {
            pixels.y[row] = repeat_last(pixels.y[row], keep, last);
            pixels.cb[row] = repeat_last(pixels.cb[row], keep >> shift, last >> shift);
            pixels.cr[row] = repeat_last(pixels.cr[row], keep >> shift, last >> shift);
        }
    }
    return pixels;
}

/* The sums of a word's two pairs of bytes, in 16 bits each. */
INLINE u32 pair_sums(u32 word)
{
    return (word & 0x00ff00ff) + pick_bytes(word, 0, 0x4341);
}

/* The alternating bias is libjpeg's: it keeps rounding from drifting one way. */
INLINE u32 halve_across(octet row)
{
    return pick_bytes((pair_sums(row.low) + 0x10000) >> 1, (pair_sums(row.high) + 0x10000) >> 1,
                      0x6420);
}

INLINE u32 halve_both_ways(octet top, octet bottom)
{
    return pick_bytes((pair_sums(top.low) + pair_sums(bottom.low) + 0x20001) >> 2,
                      (pair_sums(top.high) + pair_sums(bottom.high) + 0x20001) >> 2, 0x6420);
}

/* (a + b + 1) / 2 in each byte. */
INLINE u32 halve_down(u32 top, u32 bottom)
{
    return (top | bottom) - ((top ^ bottom) >> 1 & 0x7f7f7f7f);
}

INLINE void store_rows(SHARED jpeg_code_memory *memory, u32 column, u32 pair, octet top,
                       octet bottom)
{
    const u32 first = column + 4 * pair * JPEG_COLUMN_STEP;
    store_at(memory, first, top.low);
    store_at(memory, first + JPEG_COLUMN_STEP, top.high);
    store_at(memory, first + 2 * JPEG_COLUMN_STEP, bottom.low);
    store_at(memory, first + 3 * JPEG_COLUMN_STEP, bottom.high);
}

INLINE octet doubled(u32 samples)
{
    const octet result = {pick_bytes(samples, 0, 0x1100), pick_bytes(samples, 0, 0x3322)};
    return result;
}

/* Where a lane's strips go. A tile is 8 pixels wide, and as high as an MCU. */
typedef struct tile_columns {
    u32 luma[2]; /* the upper block's and the lower one's */
    u32 chroma[2];
    u32 side; /* counts tiles across the MCU */
} tile_columns;

/* The file's subsampling, and whether the source's chroma has half the width already. */
typedef struct halving {
    bool across;
    bool down;
    bool is_half;
} halving;

/* Stores a strip's chroma in its block's column. `pair` counts strips down the MCU. */
INLINE void store_chroma(SHARED jpeg_code_memory *memory, const halving how, u32 column, u32 pair,
                         u32 side, octet top, octet bottom)
{
    const bool is_half = how.is_half;
    if (how.down) {
        store_at(memory, column + (2 * pair + side) * JPEG_COLUMN_STEP,
                 is_half ? halve_down(top.low, bottom.low) : halve_both_ways(top, bottom));
    } else if (how.across) {
        const u32 first = column + (4 * pair + side) * JPEG_COLUMN_STEP;
        store_at(memory, first, is_half ? top.low : halve_across(top));
        store_at(memory, first + 2 * JPEG_COLUMN_STEP, is_half ? bottom.low : halve_across(bottom));
    } else {
        store_rows(memory, column, pair, is_half ? doubled(top.low) : top,
                   is_half ? doubled(bottom.low) : bottom);
    }
}

INLINE void store_strip(SHARED jpeg_code_memory *memory, const tile_columns columns,
                        const halving how, bool has_chroma, u32 pair, const strip pixels)
{
    store_rows(memory, pair < 4 ? columns.luma[0] : columns.luma[1], pair % 4, pixels.y[0],
               pixels.y[1]);
    if (!has_chroma)
        return;
    store_chroma(memory, how, columns.chroma[0], pair, columns.side, pixels.cb[0], pixels.cb[1]);
    store_chroma(memory, how, columns.chroma[1], pair, columns.side, pixels.cr[0], pixels.cr[1]);
}

#endif
