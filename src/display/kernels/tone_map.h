/* HDR to sRGB, in integers and tables that tone.c works out.
 *
 * A lane takes one chroma sample and the pixels that it covers. Each pixel goes to linear light, to
 * sRGB's primaries, and under a gain that rolls highlights off. Red, green and blue share that gain,
 * so hues stay. The new chroma is that of the pixels' mean. */
#ifndef PXL_DISPLAY_KERNELS_TONE_MAP_H
#define PXL_DISPLAY_KERNELS_TONE_MAP_H

#include "display/kernels/samples.h"

#define LARGEST_SIGNAL ((1 << TONE_SIGNAL_BITS) - 1)
#define LARGEST_LIGHT ((1 << TONE_LIGHT_BITS) - 1)
#define GAIN_INDEX_SHIFT (TONE_LIGHT_BITS - TONE_GAIN_INDEX_BITS)

typedef struct triple {
    i32 red;
    i32 green;
    i32 blue;
} triple;

INLINE i32 light_of(GLOBAL const tone_tables *tables, i32 signal)
{
    return (i32)tables->light[clamped(signal >> TONE_MATRIX_BITS, 0, LARGEST_SIGNAL)];
}

/* The weights' sum is one, but each may be above one or negative. */
INLINE i32 mixed(const triple light, i32 red, i32 green, i32 blue)
{
    const i64 sum = (i64)light.red * red + (i64)light.green * green + (i64)light.blue * blue;
    return clamped((i32)(sum >> TONE_GAMUT_BITS), 0, LARGEST_LIGHT);
}

INLINE i32 times(i32 light, u32 gain, u32 shift)
{
    return (i32)(((u64)light * gain + ((u64)1 << (shift - 1))) >> shift);
}

INLINE i32 srgb_of(GLOBAL const tone_tables *tables, i32 light, u32 gain)
{
    const i32 shown = times(light, gain, TONE_GAIN_BITS + TONE_LIGHT_BITS - TONE_SHOWN_BITS);
    return tables->srgb[smaller((u32)shown, 1 << TONE_SHOWN_BITS)];
}

#define MIXED(light, weights) mixed(light, (weights)[0], (weights)[1], (weights)[2])

INLINE triple shown_pixel(const tone_params params, GLOBAL const tone_tables *tables,
                          const triple chroma, u32 luma)
{
    const i32 base = (i32)luma * params.luma_weight;
    triple light = {light_of(tables, base + chroma.red), light_of(tables, base + chroma.green),
                    light_of(tables, base + chroma.blue)};
    if (params.has_system_gain) {
        const u32 gain = tables->system_gain[MIXED(light, params.luminance) >> GAIN_INDEX_SHIFT];
        light.red = times(light.red, gain, TONE_GAIN_BITS);
        light.green = times(light.green, gain, TONE_GAIN_BITS);
        light.blue = times(light.blue, gain, TONE_GAIN_BITS);
    }
    const i32 red = MIXED(light, params.gamut[0]);
    const i32 green = MIXED(light, params.gamut[1]);
    const i32 blue = MIXED(light, params.gamut[2]);
    const u32 brightest = larger(larger((u32)red, (u32)green), (u32)blue);
    const u32 gain = tables->roll_off[brightest >> GAIN_INDEX_SHIFT];
    const triple shown = {srgb_of(tables, red, gain), srgb_of(tables, green, gain),
                          srgb_of(tables, blue, gain)};
    return shown;
}

/* JFIF's weights have 16 bits, and `sum` is of 1 << `halvings` pixels. */
INLINE u8 weighed(const triple sum, u32 halvings, i32 red, i32 green, i32 blue, i32 zero)
{
    const u32 shift = 16 + TONE_FRACTION_BITS + halvings;
    const i32 value = sum.red * red + sum.green * green + sum.blue * blue + (1 << (shift - 1));
    return (u8)clamped(zero + (value >> shift), 0, 255);
}

#define OF_CHROMA(weights, cb, cr) ((weights)[0] * (cb) + (weights)[1] * (cr) + (weights)[2])

INLINE void tone_map_block(const tone_params params, const kernel_buffers buffers, u32 x, u32 y)
{
    GLOBAL const tone_tables *tables = (GLOBAL const tone_tables *)buffers.at[6];
    const i32 cb = (i32)load_sample(buffers.at[1] + place_of(params.from[1], x, y), params.depth);
    const i32 cr = (i32)load_sample(buffers.at[2] + place_of(params.from[2], x, y), params.depth);
    const triple chroma = {OF_CHROMA(params.chroma_weights[0], cb, cr),
                           OF_CHROMA(params.chroma_weights[1], cb, cr),
                           OF_CHROMA(params.chroma_weights[2], cb, cr)};
    const u32 halvings = params.shift_x + params.shift_y;
    triple sum = {0, 0, 0};
    for (u32 i = 0; i < 1U << halvings; i++) {
        /* Past an odd edge, the last pixel is done twice. */
        const u32 column = smaller((x << params.shift_x) + (i & params.shift_x), params.width - 1);
        const u32 row = smaller((y << params.shift_y) + (i >> params.shift_x), params.height - 1);
        const u32 luma =
            load_sample(buffers.at[0] + place_of(params.from[0], column, row), params.depth);
        const triple shown = shown_pixel(params, tables, chroma, luma);
        buffers.at[3][place_of(params.to[0], column, row)] =
            weighed(shown, 0, 19595, 38470, 7471, 0);
        sum.red += shown.red;
        sum.green += shown.green;
        sum.blue += shown.blue;
    }
    buffers.at[4][place_of(params.to[1], x, y)] =
        weighed(sum, halvings, -11059, -21709, 32768, 128);
    buffers.at[5][place_of(params.to[2], x, y)] =
        weighed(sum, halvings, 32768, -27439, -5329, 128);
}

KERNEL(tone_map, tone_params, KERNEL_MAX_LANES, 4)
{
    const u32 left = group % params.tiles_across * TONE_TILE_WIDTH;
    const u32 top = group / params.tiles_across * TONE_TILE_HEIGHT;
    for (u32 first = 0; first < TONE_TILE_WIDTH * TONE_TILE_HEIGHT; first += lanes) {
        FOR_EACH_LANE(lane, lanes) {
            const u32 x = left + (first + lane) % TONE_TILE_WIDTH;
            const u32 y = top + (first + lane) / TONE_TILE_WIDTH;
            if (y < top + TONE_TILE_HEIGHT && x << params.shift_x < params.width &&
                y << params.shift_y < params.height)
                tone_map_block(params, buffers, x, y);
        }
    }
}

#endif
