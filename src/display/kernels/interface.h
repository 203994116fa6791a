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

/* A group reshapes a square of this side, and a lane takes runs of four samples. */
#define RESHAPE_TILE 64
#define RESHAPE_RUN 4
#define RESHAPE_WEIGHT_BITS 14

/* The stretch table has a row for each column of the result, before turning: the first stored
 * column that it draws on, then `taps` weights. */
typedef struct reshape_params {
    display_grid from; /* without taps, already turned */
    display_grid to;
    display_depth depth; /* of `from`; `to` has no shift */
    u32 width;           /* of `to` */
    u32 height;
    u32 tiles_across;
    u32 stores_words; /* runs are four adjacent bytes, and aligned */
    u32 taps;         /* 0 if the width stays */
    /* With taps, how a place in `to` is found in the stretched picture. */
    u32 transposes;
    u32 mirrors;
    u32 flips;
} reshape_params;

/* A group tone-maps this many chroma samples, with their luma. */
#define TONE_TILE_WIDTH 256
#define TONE_TILE_HEIGHT 4

#define TONE_SIGNAL_BITS 12
#define TONE_LIGHT_BITS 20 /* the peak is 1 << TONE_LIGHT_BITS */
#define TONE_GAIN_INDEX_BITS 12
#define TONE_GAIN_BITS 16
#define TONE_SHOWN_BITS 14 /* light once more, where white is 1 << TONE_SHOWN_BITS */
#define TONE_GAMUT_BITS 14
#define TONE_MATRIX_BITS 14
#define TONE_FRACTION_BITS 4 /* of sRGB samples */

typedef struct tone_tables {
    u32 light[1 << TONE_SIGNAL_BITS];
    u32 system_gain[1 << TONE_GAIN_INDEX_BITS]; /* HLG's, by luminance */
    u32 roll_off[1 << TONE_GAIN_INDEX_BITS];    /* by the brightest of red, green and blue */
    u16 srgb[(1 << TONE_SHOWN_BITS) + 1];
} tone_tables;

typedef struct tone_params {
    display_grid from[3];
    display_grid to[3];
    display_depth depth;
    u32 width;
    u32 height;
    u32 shift_x;
    u32 shift_y;
    u32 tiles_across;
    u32 has_system_gain;
    i32 luma_weight;        /* the signal of red, green or blue is luma times this, */
    i32 chroma_weights[3][3]; /* plus these of Cb, Cr and 1 */
    i32 luminance[3];
    i32 gamut[3][3];
} tone_params;

#endif
