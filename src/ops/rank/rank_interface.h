/* What the rank kernels and their host code agree on.
 *
 * Kernels compare keys, which are unsigned numbers in the order of their samples. A key is xored
 * with `flip`, which moves the sign of an integer, and for a minimum reverses the order too. So
 * there are only maxima, and 0 stands for what lies outside the image. */
#ifndef PXL_OPS_RANK_RANK_INTERFACE_H
#define PXL_OPS_RANK_RANK_INTERFACE_H

#include "kernel/tile.h"

#define RANK_LANES 256

/* A chunk is four words of keys: four samples of 32 bits, or eight narrower ones in pairs. */
#define CHUNK_BYTES 16
#define CHUNK_SAMPLES(size_shift) ((size_shift) == 2 ? 4 : 8)

/* A lane makes this many windows of a line at once. */
#define LINE_BLOCK 8
/* A group of a line kernel is this many chunks wide. */
#define LINE_CHUNKS 16

/* How the groups of a launch cover a box: x varies fastest. */
typedef struct rank_groups {
    u32 across;
    u32 down;
} rank_groups;

/* A group has (1 << shift) chunks of each row, with `halo` at each end, in `bands` of rows. */
typedef struct rectangle_params {
    tile_grid from;
    tile_grid to;
    rank_groups groups;
    i32 radius_x;
    i32 radius_y;
    u32 shift;
    u32 halo;
    u32 bands;
    u32 flip;
} rectangle_params;

/* A window is 2 * taps + 1 samples, (1 << shift) apart along the axis. */
typedef struct line_params {
    tile_grid from;
    tile_grid to;
    i64 from_step; /* bytes between taps */
    i64 to_step;
    u32 axis;
    u32 shift;
    i32 taps;
    i32 lowest; /* along the axis, of `from` */
    i32 highest;
    i32 end; /* of `to` */
    u32 blocks;
    u32 residues;
    u32 columns;
    u32 rows; /* of LINE_CHUNKS lanes, in the whole launch */
    u32 flip;
    u32 unused;
} line_params;

/* What the CPU does to an extreme before it stores it, with the image in buffer 3. */
enum {
    HAT_NONE,
    HAT_TOP,   /* takes it from that image */
    HAT_BOTTOM /* takes that image from it */
};

/* For the CPU. A group has `lines` rows of `width` samples, one after another along y or z. */
typedef struct strip_params {
    tile_grid from;
    tile_grid to;
    tile_grid original;
    rank_groups groups;
    i32 radius_x;
    u32 axis;
    u32 shift;
    i32 taps;
    i32 width;
    i32 lines;
    i32 block; /* how many rows share work */
    u32 buffer_bytes;
    u32 flip;
    u32 hat;
} strip_params;

/* The rows of a sphere, from the widest to the narrowest. The constants are an end for each reach
 * along x, which is the count of rows that reach as far, and then the rows. */
typedef struct sphere_row {
    i16 y;
    i16 z;
} sphere_row;

/* On a GPU, a lane has one chunk of up to this many lines. */
#define SPHERE_LINES 4

/* A launch takes some of the rows, and after the first it keeps what the result already has. A
 * group has `lines` lines of `width` samples, and a `halo` of samples at each end. */
typedef struct sphere_params {
    tile_grid from;
    tile_grid to;
    rank_groups groups;
    u32 first_row;
    u32 end_row;
    i32 reach;   /* of the first row */
    u32 reaches; /* how many ends there are */
    i32 width;
    i32 halo;
    i32 lines;
    i32 lane_lines;
    u32 tasks; /* a lane's work; the low `shift` bits count chunks along a line */
    u32 shift;
    u32 flip;
    i32 rows_below; /* a line, that its window has */
} sphere_params;

typedef struct foreground_params {
    tile_grid from;
    tile_grid to;
    tile_sweep sweep;
} foreground_params;

/* A group of a network has this many words of each row, and a chunk more at each end. */
#define NETWORK_WORDS 64
#define NETWORK_PITCH (NETWORK_WORDS + 8)
#define NETWORK_HEIGHT(radius_z) ((radius_z) ? 16 : 64)
#define NETWORK_DEPTH(radius_z) ((radius_z) ? 4 : 1)

/* The kernels for bit planes, each with the counts of words in a window that it is built for. */
#define PLANE_KERNELS(X)       \
    X(short_planes, 6, 12, 18) \
    X(long_planes, 24, 33, 42) \
    X(longest_planes, 54, 72, MOST_WINDOW_WORDS)
#define MOST_WINDOW_WORDS 96

/* A group makes `width` by `height` medians. A record has its rows in turn, and each row's slices.
 * The constants are a mask of `words` for each of the group's rows. */
typedef struct planes_params {
    tile_grid from;
    tile_grid to;
    rank_groups groups;
    i32 radius[3];
    i32 width;
    i32 height;
    u32 record_words;
    u32 words;
    u32 pitch; /* of a plane, in words */
    u32 rank;
    u32 flip;
} planes_params;

/* A stretch of a window along y, from its top's place in a group's keys, for the CPU. */
typedef struct window_column {
    u32 place;
    u32 length;
} window_column;

/* A group makes `size` medians from `held` keys. */
typedef struct block_params {
    tile_grid from;
    tile_grid to;
    rank_groups groups;
    i32 radius[3];
    i32 size[3];
    i32 held[3];
    u32 count; /* of constants: columns, or a network's steps */
    u32 rank;
    u32 flip;
    u32 one;
    u32 unused;
} block_params;

/* On the CPU, a group of medians has this much of each row of keys. */
#define MEDIAN_ROW_BYTES 256

/* One step of a network, for the CPU. */
enum {
    STEP_READ,
    STEP_SORT,
    STEP_LOWER,
    STEP_HIGHER,
    STEP_WRITE
};

typedef struct network_step {
    i16 kind;
    i16 operands[4];
} network_step;

#define HISTOGRAM_BINS 256
#define HISTOGRAM_COARSE_BINS 16
#define HISTOGRAM_WORDS (HISTOGRAM_BINS + HISTOGRAM_COARSE_BINS)

typedef struct histogram_axis {
    i64 from_step;
    i64 to_step;
    i32 highest; /* coordinates count from the start of `from` */
    i32 first;   /* of `to` */
    i32 count;
    i32 radius;
} histogram_axis;

/* A group slides a window `run` steps along one axis; `inner` and `outer` are the others. For a
 * sphere, the constants say how far it reaches along, at each outer and inner offset, or -1. */
typedef struct histogram_params {
    i64 from_origin;
    i64 to_origin;
    histogram_axis along;
    histogram_axis inner;
    histogram_axis outer;
    u32 type;
    u32 is_sphere;
    u32 rank;
    i32 run;
} histogram_params;

#endif
