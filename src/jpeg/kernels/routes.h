/* Loops for the usual formats, over tiles that are aligned and lie wholly within the image. They
 * decide nothing for each strip, and take half the instructions of the general one. */
#ifndef PXL_JPEG_KERNELS_ROUTES_H
#define PXL_JPEG_KERNELS_ROUTES_H

#include "jpeg/kernels/pixels.h"

/* A tile's first pixel, and which of its strips are a lane's. */
typedef struct tile_strips {
    u32 x;
    u32 y;
    u32 first;
    u32 step;
} tile_strips;

/* A pixel's three bytes, and then the middle one again, whose weight does not fit 16 bits. */
INLINE u32 pixel_bytes(const u32 *words, u32 layout, u32 index)
{
    const u32 at = (layout == JPEG_LAYOUT_THREE_BYTES ? 3 : 4) * index;
    return pick_bytes(words[at / 4], words[at / 4 + 1], 0x1210 + 0x1111 * (at % 4));
}

INLINE i32 weigh_pixel(u32 bytes, i32 first, i32 middle, i32 last, i32 sum)
{
#ifdef HAS_DOT_BYTES
    return dot_bytes(bytes, first, middle / 2, last, middle - middle / 2, sum);
#else
    return sum + first * (i32)(bytes & 255) + middle * (i32)(bytes >> 24) +
           last * (i32)(bytes >> 16 & 255);
#endif
}

/* Full-range RGB needs no clamp. Chroma has a weight of 32768, which fits 16 bits only as a
 * negative number, so its sums are made with their bits inverted. */
INLINE octet convert_rgb(const jpeg_color color, const u32 *words, u32 layout, u32 component)
{
    const i32 *weights = color.weights[component];
    const i32 sign = component ? -1 : 1;
    const u32 inversion = component ? ~0U : 0;
    u32 sums[8];
    UNROLL
    for (u32 i = 0; i < 8; i++)
        sums[i] =
            (u32)weigh_pixel(pixel_bytes(words, layout, i), sign * weights[0], sign * weights[1],
                             sign * weights[2], weights[3] ^ (i32)inversion);
    const octet result = {third_bytes(sums) ^ inversion, third_bytes(sums + 4) ^ inversion};
    return result;
}

INLINE strip convert_rgb_strip(const jpeg_color color, const strip_words loaded, u32 layout)
{
    strip pixels;
    UNROLL
    for (u32 row = 0; row < 2; row++) {
        pixels.y[row] = convert_rgb(color, loaded.rows[row], layout, 0);
        pixels.cb[row] = convert_rgb(color, loaded.rows[row], layout, 1);
        pixels.cr[row] = convert_rgb(color, loaded.rows[row], layout, 2);
    }
    return pixels;
}

INLINE bool follow_route_as(SHARED jpeg_code_memory *memory, GLOBAL const u8 *arena,
                            const tile_strips own, const tile_columns columns, u32 layout)
{
    SHARED const jpeg_source *source = &memory->source;
    const halving how = {true, layout != JPEG_LAYOUT_PACKED_422, shares_columns(layout)};
    const u32 pairs = how.down ? 8 : 4;
    u64 places[3] = {0, 0, 0};
    u64 steps[3] = {0, 0, 0};
    u32 skew = 0;
    UNROLL
    for (u32 plane = 0; plane < 3; plane++) {
        const u32 count = plane_words(layout, plane);
        if (count == 0)
            continue;
        const u64 pitch = (u64)source->pitches[plane];
        const u32 rows = plane == 0 ? 2 : 1;
        const u32 row = (own.y / 2 + own.first) * rows;
        const u32 row_step = own.step * rows;
        places[plane] = source->planes[plane] + pitch * row + own.x * count / 2;
        steps[plane] = pitch * row_step;
        skew |= (((u32)(u64)arena + (u32)places[plane]) | (u32)pitch) & (vector_bytes(count) - 1);
    }
    if (skew || own.x + 8 > source->width || own.y + 2 * pairs > source->height)
        return false;

    const jpeg_color color = source->color;
    const u32 shift = source->sample_shift;
    const u64 pitch = (u64)source->pitches[0];
    NO_UNROLL
    for (u32 pair = own.first; pair < pairs; pair += own.step) {
        strip_words loaded = {{{0}}};
        load_vectors(address_in(arena, places[0] + pitch), plane_words(layout, 0), loaded.rows[1]);
        UNROLL
        for (u32 plane = 0; plane < 3; plane++) {
            load_vectors(address_in(arena, places[plane]), plane_words(layout, plane),
                         loaded.rows[0] + (size_t)4 * plane);
            places[plane] += steps[plane];
        }
        store_strip(memory, columns, how, true, pair,
                    how.is_half ? convert_strip(color, shift, loaded, layout)
                                : convert_rgb_strip(color, loaded, layout));
    }
    return true;
}

/* False, with nothing done, where the tile needs the general loop. */
INLINE bool follow_route(SHARED jpeg_code_memory *memory, GLOBAL const u8 *arena,
                         const tile_strips own, const tile_columns columns)
{
    switch (memory->source.route) {
    case JPEG_ROUTE_THREE_BYTES_TO_420:
        return follow_route_as(memory, arena, own, columns, JPEG_LAYOUT_THREE_BYTES);
    case JPEG_ROUTE_FOUR_BYTES_TO_420:
        return follow_route_as(memory, arena, own, columns, JPEG_LAYOUT_FOUR_BYTES);
    case JPEG_ROUTE_PACKED_422:
        return follow_route_as(memory, arena, own, columns, JPEG_LAYOUT_PACKED_422);
    case JPEG_ROUTE_PLANAR_420:
        return follow_route_as(memory, arena, own, columns, JPEG_LAYOUT_PLANAR_420);
    case JPEG_ROUTE_INTERLEAVED_420:
        return follow_route_as(memory, arena, own, columns, JPEG_LAYOUT_INTERLEAVED_420);
    default:
        return false;
    }
}

#endif
