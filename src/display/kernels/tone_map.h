/* HDR to sRGB, in integers and tables that tone.c works out.
 *
 * A lane takes one chroma sample and the pixels that it covers. Each pixel goes to linear light, to
 * sRGB's primaries, and under a gain that rolls highlights off. Red, green and blue share that
 * gain, so hues stay. The new chroma is that of the pixels' mean.
 *
 * Lanes share nothing, so there are no barriers. The phases are for the CPU, where they keep
 * looking up apart from arithmetic, and the arithmetic then vectorises. */
#ifndef PXL_DISPLAY_KERNELS_TONE_MAP_H
#define PXL_DISPLAY_KERNELS_TONE_MAP_H

#include "display/kernels/samples.h"

#define LARGEST_SIGNAL ((1 << TONE_SIGNAL_BITS) - 1)
#define LARGEST_LIGHT ((1 << TONE_LIGHT_BITS) - 1)
#define GAIN_INDEX_SHIFT (TONE_LIGHT_BITS - TONE_GAIN_INDEX_BITS)
#define SPLIT_BITS 10
#define PRODUCT_SHIFT (DISPLAY_WEIGHT_BITS - SPLIT_BITS)
/* A GPU compiler would call `lane` unused. */
#define OWN (LANE_COPY(lane) + 0 * lane)

/* Red, green and blue, for each lane. */
typedef struct colors {
    i32 of[3][LANE_COPIES];
} colors;

/* The product without its lowest SPLIT_BITS, so that it fits 32. */
INLINE i32 product(i32 light, i32 weight)
{
    return (light >> SPLIT_BITS) * weight +
           ((light & ((1 << SPLIT_BITS) - 1)) * weight >> SPLIT_BITS);
}

/* The weights' sum is one, but each may be above one or negative. */
#define MIXED(red, green, blue, weights)                                 \
    clamped((product(red, (weights)[0]) + product(green, (weights)[1]) + \
             product(blue, (weights)[2])) >>                             \
                PRODUCT_SHIFT,                                           \
            0, LARGEST_LIGHT)

INLINE void apply_system_gain(const tone_params params, GLOBAL const tone_tables *tables,
                              colors *light, u32 lanes)
{
    i32 gain[LANE_COPIES];
    FOR_EACH_LANE(lane, lanes) {
        gain[OWN] =
            MIXED(light->of[0][OWN], light->of[1][OWN], light->of[2][OWN], params.luminance);
    }
    FOR_EACH_LANE(lane, lanes) {
        gain[OWN] = tables->system_gain[gain[OWN] >> GAIN_INDEX_SHIFT];
    }
    FOR_EACH_LANE(lane, lanes) {
        UNROLL
        for (u32 c = 0; c < 3; c++)
            light->of[c][OWN] = product(light->of[c][OWN], gain[OWN]) >> PRODUCT_SHIFT;
    }
}

/* From the signals of red, green and blue to their sRGB samples. */
INLINE void show_colors(const tone_params params, GLOBAL const tone_tables *tables, colors *color,
                        u32 lanes)
{
    FOR_EACH_LANE(lane, lanes) {
        UNROLL
        for (u32 c = 0; c < 3; c++)
            color->of[c][OWN] = tables->light[color->of[c][OWN]];
    }
    if (params.has_system_gain)
        apply_system_gain(params, tables, color, lanes);
    i32 gain[LANE_COPIES];
    FOR_EACH_LANE(lane, lanes) {
        const i32 red = color->of[0][OWN];
        const i32 green = color->of[1][OWN];
        const i32 blue = color->of[2][OWN];
        u32 brightest = 0;
        UNROLL
        for (u32 c = 0; c < 3; c++) {
            color->of[c][OWN] = MIXED(red, green, blue, params.gamut[c]);
            brightest = larger(brightest, (u32)color->of[c][OWN]);
        }
        gain[OWN] = (i32)(brightest >> GAIN_INDEX_SHIFT);
    }
    FOR_EACH_LANE(lane, lanes) {
        gain[OWN] = tables->roll_off[gain[OWN]];
    }
    FOR_EACH_LANE(lane, lanes) {
        const u32 shift = PRODUCT_SHIFT + TONE_LIGHT_BITS - TONE_SHOWN_BITS;
        UNROLL
        for (u32 c = 0; c < 3; c++) {
            const i32 shown = product(color->of[c][OWN], gain[OWN]) + (1 << (shift - 1));
            color->of[c][OWN] = clamped(shown >> shift, 0, 1 << TONE_SHOWN_BITS);
        }
    }
    FOR_EACH_LANE(lane, lanes) {
        UNROLL
        for (u32 c = 0; c < 3; c++)
            color->of[c][OWN] = tables->srgb[color->of[c][OWN]];
    }
}

/* Lane i has the sample in column `first + i * step`, if that is below `end`. */
typedef struct row_part {
    u32 y;
    u32 first;
    u32 step;
    u32 end;
} row_part;

/* Past the edge, the last sample stands in. */
INLINE void load_row(GLOBAL const u8 *plane, const display_grid grid, const display_depth depth,
                     const row_part at, i32 *samples, u32 lanes)
{
    FOR_EACH_LANE(lane, lanes) {
        const u32 x = smaller(at.first + lane * at.step, at.end - 1);
        samples[OWN] = load_sample(plane + place_of(grid, x, at.y), depth, depth.is_wide);
    }
}

/* `sum` is of 1 << `halvings` pixels. Component 0 is luma. JFIF's weights have 16 bits. */
INLINE void store_row(GLOBAL u8 *plane, const display_grid grid, u32 component, const row_part at,
                      const colors *sum, u32 halvings, u32 lanes)
{
    const i32 red = component == 0 ? 19595 : component == 1 ? -11059 : 32768;
    const i32 blue = component == 0 ? 7471 : component == 1 ? 32768 : -5329;
    const i32 green = (component == 0 ? 65536 : 0) - red - blue;
    const u32 shift = 16 + TONE_FRACTION_BITS + halvings;
    const i32 zero = ((component == 0 ? 0 : 256) + 1) << (shift - 1);
    i32 samples[LANE_COPIES];
    FOR_EACH_LANE(lane, lanes) {
        const i32 value = sum->of[0][OWN] * red + sum->of[1][OWN] * green + sum->of[2][OWN] * blue;
        samples[OWN] = clamped((value + zero) >> shift, 0, 255);
    }
    FOR_EACH_LANE(lane, lanes) {
        const u32 x = at.first + lane * at.step;
        if (x < at.end)
            plane[place_of(grid, x, at.y)] = (u8)samples[OWN];
    }
}

KERNEL(tone_map, tone_params, KERNEL_MAX_LANES, 4)
{
    GLOBAL const tone_tables *tables = (GLOBAL const tone_tables *)buffers.at[6];
    const u32 halvings = params.shift_x + params.shift_y;
    const row_part chroma = {group / params.groups_across, group % params.groups_across * lanes, 1,
                             (params.width + params.shift_x) >> params.shift_x};
    i32 cb[LANE_COPIES];
    i32 cr[LANE_COPIES];
    colors sum;
    load_row(buffers.at[1], params.from[1], params.depth, chroma, cb, lanes);
    load_row(buffers.at[2], params.from[2], params.depth, chroma, cr, lanes);
    FOR_EACH_LANE(lane, lanes) {
        sum.of[0][OWN] = sum.of[1][OWN] = sum.of[2][OWN] = 0;
    }
    for (u32 i = 0; i < 1U << halvings; i++) {
        /* Below an odd height, the last row is done twice. */
        const u32 y = (chroma.y << params.shift_y) + (i >> params.shift_x);
        const row_part pixels = {smaller(y, params.height - 1),
                                 (chroma.first << params.shift_x) + (i & params.shift_x),
                                 1U << params.shift_x, params.width};
        i32 luma[LANE_COPIES];
        colors color;
        load_row(buffers.at[0], params.from[0], params.depth, pixels, luma, lanes);
        FOR_EACH_LANE(lane, lanes) {
            UNROLL
            for (u32 c = 0; c < 3; c++) {
                const i32 signal = luma[OWN] * params.signal[c][0] + cb[OWN] * params.signal[c][1] +
                                   cr[OWN] * params.signal[c][2] + params.signal[c][3];
                color.of[c][OWN] = clamped(signal >> DISPLAY_WEIGHT_BITS, 0, LARGEST_SIGNAL);
            }
        }
        show_colors(params, tables, &color, lanes);
        store_row(buffers.at[3], params.to[0], 0, pixels, &color, 0, lanes);
        FOR_EACH_LANE(lane, lanes) {
            UNROLL
            for (u32 c = 0; c < 3; c++)
                sum.of[c][OWN] += color.of[c][OWN];
        }
    }
    store_row(buffers.at[4], params.to[1], 1, chroma, &sum, halvings, lanes);
    store_row(buffers.at[5], params.to[2], 2, chroma, &sum, halvings, lanes);
}

#endif
