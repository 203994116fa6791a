/* What the geometry kernels and their host code agree on. */
#ifndef PXL_OPS_GEOMETRY_GEOMETRY_INTERFACE_H
#define PXL_OPS_GEOMETRY_GEOMETRY_INTERFACE_H

#include "kernel/tile.h"

#define VECTOR_BYTES 16

/* A group of `move_vectors` or `move_turned` moves this many vectors. */
#define MOVE_VECTORS 1024
/* A group of `move_rows` makes this many rows, or pieces of rows, of this length. */
#define MOVE_ROWS 32
#define MOVE_ROW_BYTES 16384
/* The block of `move_turned`, as the result has it. */
#define TURN_WIDTH(size_shift) ((size_shift) == 0 ? 128U : 64U)
#define TURN_HEIGHT(size_shift) ((size_shift) == 2 ? 64U : 128U)

/* Coordinates are the result's, from the corner of its box. Steps are in bytes. */
typedef struct move_params {
    i64 from_origin; /* of the sample that goes to `low` */
    i64 from_steps[3];
    i64 to_origin;
    i64 to_steps[3];
    i32 low[3]; /* outside of these two, the result is 0 */
    i32 high[3];
    u32 size[3];
    u32 pieces[3]; /* how many vectors, blocks or pieces of rows lie along each axis */
    u32 size_shift;
    u32 skew; /* samples from the start of a vector of the input to the first that is wanted */
} move_params;

/* A group of `fold_down` makes this many quads; one of `fold_across` has this many strands. */
#define FOLD_ITEMS 256
#define FOLD_LONGEST_RUN 4096
#define FOLD_ROW_SAMPLES 1024

#define FOLD_MAXIMUM 0
#define FOLD_MINIMUM 1
#define FOLD_SUM 2

/* Each result is of `run` samples along x, or else along y: for z, the grids are given turned. A
 * wide image has sums of 64 bits, each as two samples along that axis, the low half first. */
typedef struct fold_params {
    tile_grid from;
    tile_grid to;
    u32 pieces[3];
    u32 first; /* the first result in the box */
    u32 run;
    u32 length; /* of the whole input */
    u32 method;
    u32 divisor; /* of a sum; 0 for the number of its samples */
    u32 from_is_wide;
    u32 to_is_wide;
    u32 strand_shift; /* log2 of the strands that share a run along x */
    u32 unused;
} fold_params;

/* A group resizes bands of this many rows. */
#define RESIZE_BAND 8
#define RESIZE_MOST_ROWS 64
#define RESIZE_MOST_COLUMNS 256
/* The most samples of an input row that a group's columns draw on. */
#define RESIZE_SPAN 512
#define RESIZE_MOST_SHRINK 32
#define RESIZE_COLUMN_WEIGHTS 1280
#define RESIZE_ROW_WEIGHTS 512

/* `from` samples become `to`, in lowest terms. */
typedef struct resize_ratio {
    u32 from;
    u32 to;
    u32 length; /* of the whole input */
    u32 taps;   /* the most that one result has */
} resize_ratio;

/* For z, the grids are given turned. */
typedef struct resize_params {
    tile_grid from;
    tile_grid to;
    resize_ratio ratios[3];
    u32 pieces[3];
    u32 columns; /* these two are a group's */
    u32 rows;
    u32 keeps_width;
    u32 is_paired; /* rows alternate between two components, as NV12's chroma does */
    u32 unused;
} resize_params;

typedef struct resize_taps {
    u32 first;
    u32 count;
} resize_taps;

typedef struct resize_tables {
    resize_taps columns[RESIZE_MOST_COLUMNS];
    resize_taps rows[RESIZE_MOST_ROWS];
    float column_weights[RESIZE_COLUMN_WEIGHTS]; /* by tap, then by column */
    float row_weights[RESIZE_ROW_WEIGHTS];       /* by tap, then by row */
} resize_tables;

typedef struct resize_memory {
    float lines[RESIZE_BAND][RESIZE_SPAN];
    resize_tables tables;
} resize_memory;

typedef struct resize_row_memory {
    resize_memory common;
    float turned[RESIZE_SPAN][RESIZE_BAND];
    float results[RESIZE_MOST_COLUMNS][RESIZE_BAND];
} resize_row_memory;

/* A group warps a cell of this size. Cells lie on the whole image's grid, whatever the tile. */
#define WARP_CELL_WIDTH 64
#define WARP_CELL_HEIGHT 32

/* Positions are in units of 2^-32 of a pixel. A slope is `coarse` + `fine` / 2^32 such units, which
 * leaves no error to speak of after 2^30 pixels. */
typedef struct warp_slope {
    i64 coarse;
    i64 fine;
} warp_slope;

/* The input's position along one axis, from the result's x, y and z. */
typedef struct warp_row {
    warp_slope slopes[3];
    i64 offset;
} warp_row;

/* Where a radial reslice has one for each z, it replaces the slopes of x and y along x. */
typedef struct warp_ray {
    warp_slope slopes[2];
} warp_ray;

typedef struct warp_params {
    tile_grid from;
    tile_grid to;
    warp_row rows[3];
    u32 pieces[3];
    u32 blended_axes; /* 0 for the nearest sample, 2 within a slice, or 3 */
    u32 has_rays;
    u32 has_short_pitches; /* those of the input that matter fit in 32 bits */
} warp_params;

/* Positions are from the corner of the input's tile. */
typedef struct warp_cell {
    u64 corner[3];
    u64 across[3];
    u64 down[3];
    i32 left;
    i32 top;
    i32 z;
    u32 cover;
} warp_cell;

typedef struct warp_memory {
    u32 made[WARP_CELL_HEIGHT][WARP_CELL_WIDTH + 8]; /* so that 8x4 pixels lie in different banks */
    warp_cell cell;
} warp_memory;

#endif
