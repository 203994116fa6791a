/* What the host and the kernels of measurement share. */
#ifndef PXL_OPS_MEASURE_KERNELS_INTERFACE_H
#define PXL_OPS_MEASURE_KERNELS_INTERFACE_H

#include "kernel/tile.h"

/* What a tally gathers about each label. */
#define GATHER_AREA 1
#define GATHER_PEAK 2 /* in place of the area: the largest exponent among its floats */
#define GATHER_SHAPE 4
#define GATHER_SUMS 8
#define GATHER_WIDE 16     /* of 32-bit terms */
#define GATHER_FRACTION 32 /* of floats */

#define TALLY_SHAPES (GATHER_AREA | GATHER_SHAPE)
#define TALLY_NARROW (TALLY_SHAPES | GATHER_SUMS)
#define TALLY_WIDE (TALLY_NARROW | GATHER_WIDE)
#define TALLY_FLOATS (TALLY_WIDE | GATHER_FRACTION)

/* Intensities are summed as unsigned terms. An integer's is its distance from the lowest of its
 * type. A float becomes a 64-bit integer, 2^63 for zero, in which the unit is 2^(peak -
 * FLOAT_UNIT_BIAS); the term is the high half of that, and the fraction the low half. */
#define FLOAT_UNIT_BIAS 189
#define SUM_TERMS 0
#define SUM_SQUARES_LOW 1 /* the low and the high half of each term's square */
#define SUM_SQUARES_HIGH 2
#define SUM_FRACTIONS 3
#define SUM_COUNT 4

/* Of fewer than 2^32 pixels, so that nothing overflows. A record starts as zeros, which is why the
 * lowest values have their bits inverted. It ends after the last field that its tally gathers. */
typedef struct label_record {
    u32 id;
    u32 amount; /* the area or the peak */
    u32 inverted_low[3];
    u32 high[3];
    u64 coordinate_sums[3];
    u32 inverted_least; /* these two are terms, or the keys of floats */
    u32 most;
    u64 sums[SUM_COUNT];
} label_record;

/* A head is a pixel whose label is not that of the one before it along any axis. Every label has
 * at least one. */
typedef struct label_bounds {
    u32 inverted_least;
    u32 most;
    u32 heads;
    u32 rows; /* that have been given out in a hash table */
} label_bounds;

typedef struct label_slot {
    u32 id;
    u32 row;
} label_slot;

#define BUFFER_LABELS 0
#define BUFFER_OTHER 1 /* the intensities, or the result */
#define BUFFER_BOUNDS 2
#define BUFFER_SLOTS 3
#define BUFFER_IDS 4 /* these three have an entry for each row */
#define BUFFER_ANSWERS 5
#define BUFFER_RECORDS 6

/* A group tallies a block of so many lines side by side, each of so many steps. */
#define BLOCK_LINES 128
#define BLOCK_STEPS 64
#define BLOCK_SLOTS 256
#define BLOCK_FIELDS(gathers) \
    ((gathers)&GATHER_WIDE ? 18 : (gathers)&GATHER_SUMS ? 14 : (gathers)&GATHER_SHAPE ? 8 : 2)

typedef struct label_params {
    tile_grid labels;
    tile_grid other;
    tile_sweep sweep; /* a tally's counts its own blocks, across and along the lines */
    u32 first_id;     /* a label's row is its id less this, unless there are slots */
    u32 slot_count;
    u32 record_bytes;
    u32 lines_are_rows; /* and not columns */
} label_params;

/* For pixel kernels, whose buffers are in this order. */
typedef struct drawing_params {
    tile_grid labels;
    tile_grid result;
    tile_grid other;
    tile_sweep sweep;
    u32 reach[3]; /* 1 along the axes whose neighbours count */
    u32 channel;
} drawing_params;

#endif
