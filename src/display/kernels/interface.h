/* What the display kernels and their host code agree on. */
#ifndef PXL_DISPLAY_KERNELS_INTERFACE_H
#define PXL_DISPLAY_KERNELS_INTERFACE_H

#include "kernel/types.h"

/* Where one component lies in its buffer: sample (x, y) is at `origin + x * across + y * down`. */
typedef struct display_grid {
    i64 origin;
    i64 across;
    i64 down;
} display_grid;

typedef struct display_depth {
    u32 is_wide; /* two bytes */
    u32 shift;   /* unused bits below the sample */
    u32 largest;
    u32 unused;
} display_depth;

/* Of every weight and gain. */
#define DISPLAY_WEIGHT_BITS 14

/* A group reshapes a square of this side. */
#define RESHAPE_TILE 128

/* One of the two grids is turned: `to` if there are taps, and otherwise `from`. The stretch table
 * has a row for each new column: the first stored column that it draws on, then `taps` weights. */
typedef struct reshape_params {
    display_grid from;
    display_grid to;
    display_depth depth; /* of `from`; `to` has no shift */
    u32 width;           /* these two are of `to` */
    u32 height;
    u32 tiles_across;
    u32 stores_words; /* the samples of `to` are adjacent bytes, in aligned rows */
    u32 taps;         /* 0 if the width stays */
    u32 unused;
} reshape_params;

#define TONE_SIGNAL_BITS 14
#define TONE_LIGHT_BITS 20 /* the peak is 1 << TONE_LIGHT_BITS */
#define TONE_GAIN_INDEX_BITS 12
#define TONE_SHOWN_BITS 14   /* light once more, where white is 1 << TONE_SHOWN_BITS */
#define TONE_FRACTION_BITS 4 /* of sRGB samples */

typedef struct tone_tables {
    i32 light[1 << TONE_SIGNAL_BITS];
    i32 roll_off[1 << TONE_GAIN_INDEX_BITS];    /* by the brightest of red, green and blue */
    u16 system_gain[1 << TONE_GAIN_INDEX_BITS]; /* HLG's, by luminance */
    u16 srgb[(1 << TONE_SHOWN_BITS) + 1];
} tone_tables;

/* A group tone-maps part of one row of chroma, a sample for each lane, with its luma. */
typedef struct tone_params {
    display_grid from[3];
    display_grid to[3];
    display_depth depth;
    u32 width;
    u32 height;
    u32 shift_x;
    u32 shift_y;
    u32 groups_across;
    u32 has_system_gain;
    i32 signal[3][4]; /* of red, green and blue, from Y, Cb, Cr and 1 */
    i32 luminance[3];
    i32 gamut[3][3];
} tone_params;

#endif
