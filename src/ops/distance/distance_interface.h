/* What the distance kernels and their host code agree on.
 *
 * Between passes, a sample is the way to the nearest background found so far: how far along x in
 * its low bits, and how far along the second pass's axis in the rest. */
#ifndef PXL_OPS_DISTANCE_DISTANCE_INTERFACE_H
#define PXL_OPS_DISTANCE_DISTANCE_INTERFACE_H

#include "kernel/tile.h"

#define NO_WAY 0xffffffffU

/* A group takes this many words of marks, or this many columns. */
#define DISTANCE_ITEMS 256

/* Level 0 of a row's marks has a bit for each background pixel, and each further level has a bit
 * for each word below it that is not zero. The last level is one word. */
#define MARK_WORDS(width, level) ((((width)-1) >> 5 * ((level) + 1)) + 1)

typedef struct marks_params {
    tile_grid from;
    tile_grid to;
    tile_sweep sweep;
    u64 rows;
    u32 row_words; /* of all levels */
    u32 level;     /* the one to make */
    u32 level_start;
    u32 unused;
} marks_params;

/* Columns run along y: for z, the grids are given turned. They are counted along the box's padded
 * rows, and cut into bands of 1 << band_shift samples. */
typedef struct envelope_params {
    tile_grid from;
    tile_grid to;
    u64 columns;
    u64 weights[3]; /* of the squares of a way's two parts, and of a step along the column */
    u32 low_bits;
    u32 band_shift;
    u32 bands;
    u32 span;     /* bands in a node of the level to make, or in the root; a power of two */
    u32 is_last;  /* so the result is distances, not ways */
    float unit;   /* the length whose square has a weight of 1 */
    float excess; /* what `unit` lost in rounding */
    u32 unused;
} envelope_params;

#endif
