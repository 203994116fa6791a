/* What the label kernels and their host code agree on. */
#ifndef PXL_OPS_LABELS_KERNELS_INTERFACE_H
#define PXL_OPS_LABELS_KERNELS_INTERFACE_H

#include "kernel/tile.h"

/* A box with a bit for each pixel. Each row is whole words, whose lowest bit is the leftmost. */
typedef struct bit_plane {
    i32 from[3];
    u32 size[3];
    u32 across; /* words in a row */
    u32 words;
} bit_plane;

/* A group of the kernels that go word by word takes this many. */
#define GROUP_WORDS_SHIFT 10
#define GROUP_WORDS (1 << GROUP_WORDS_SHIFT)
/* Following parents is all waiting, so there a lane has one word. */
#define JOIN_WORDS KERNEL_MAX_LANES
/* A lane links the runs down one column of words, through this many rows. */
#define BAND_ROWS 16
/* A word has at most this many runs of set bits. Run n of word w has the id w << RUN_SHIFT | n. */
#define RUN_SHIFT 4

typedef struct pack_params {
    tile_grid from;
    bit_plane plane;
} pack_params;

typedef struct components_params {
    bit_plane plane;
    u32 is_box; /* connectivity */
    u32 groups;
    u32 notes_roots; /* in place of the heads, when they are flattened */
    u32 unused;
} components_params;

typedef struct number_params {
    tile_sweep sweep;
    tile_grid to;
    bit_plane plane;
    u32 labels_before;
    u32 unused;
} number_params;

typedef struct maxima_params {
    tile_sweep sweep;
    tile_grid from[4]; /* the image; then a mask, or its maxima along x, x and y, and all axes */
    tile_grid to;
    i32 radius[3];
    u32 has_mask;
} maxima_params;

typedef struct seed_params {
    tile_sweep sweep;
    tile_grid from;
    tile_grid mask;
    tile_grid to;
    u32 has_mask;
    u32 unused;
} seed_params;

/* A kernel that is launched again and again gives each group a block, with sides that are powers of
 * two. Its first buffer has the latest step in which anything changed, and then for each block the
 * latest in which it or a neighbour did. Steps count from 1. */
typedef struct block_steps {
    u32 shifts[3];
    u32 counts[3];
    u32 step;
    u32 unused;
} block_steps;

#define GROW_BLOCK_SHIFT 8 /* of words */

typedef struct grow_params {
    block_steps blocks;
    tile_grid labels;
    bit_plane plane;
    i32 reach[3]; /* 0 or 1 */
    u32 is_box;
    u32 has_mask;
    u32 unused;
} grow_params;

/* The three things that a watershed settles, one after the other. */
#define FLOOD_LEVEL 0
#define FLOOD_DISTANCE 1
#define FLOOD_LABEL 2
/* And what it begins with. */
#define FLOOD_FLOOR 3
#define UNREACHED 0xffffffffU

#define FLOOD_BLOCK_SHIFT 10 /* of pixels */
#define FLOOD_WAYS 27

typedef struct flood_params {
    block_steps blocks;
    tile_sweep sweep;
    tile_grid from[4];
    tile_grid to;
    i32 reach[3]; /* 0 along an axis of one pixel, and otherwise 1 */
    u32 ways;     /* a bit for each neighbour, in scan order */
    u32 quantity;
    u32 has_mask;
    u32 rules_at; /* these two are the CPU's: where it has room in the first buffer, in words */
    u32 queues_at;
} flood_params;

#endif
