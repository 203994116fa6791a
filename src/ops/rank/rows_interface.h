/* What the CPU's kernels for small medians, and for large ones of bytes, agree on with their host.
 */
#ifndef PXL_OPS_RANK_ROWS_INTERFACE_H
#define PXL_OPS_RANK_ROWS_INTERFACE_H

#include "ops/rank/rank_interface.h"

enum {
    SMALL_BOX_3,
    SMALL_BOX_5,
    SMALL_DISC_3,
    SMALL_DISC_5
};

/* A group makes a strip of results, and holds two bands of keys, whose rows have margins. */
#define SMALL_ROW_BYTES 4096
#define SMALL_HEIGHT 128
#define SMALL_BAND_ROWS 4
#define SMALL_MARGIN_BYTES 64
#define SMALL_PITCH (SMALL_ROW_BYTES + 2 * SMALL_MARGIN_BYTES)
#define SMALL_GROUP_BYTES (2 * SMALL_BAND_ROWS * SMALL_PITCH)

typedef struct small_params {
    tile_grid from;
    tile_grid to;
    rank_groups groups;
    u32 window;
    u32 flip;
} small_params;

/* A column's histogram counts in bytes, and a window's in 16 bits. */
#define COLUMN_BINS 16
#define COLUMN_BYTES ((1LL + COLUMN_BINS) * COLUMN_BINS)
#define MOST_IN_A_COLUMN 255
#define MOST_IN_COLUMNS 65535

/* A group makes `width` by `height` medians, and holds the columns of a row of their windows. */
typedef struct columns_params {
    tile_grid from;
    tile_grid to;
    rank_groups groups;
    i32 radius[3];
    i32 width;
    i32 height;
    u32 rank;
} columns_params;

#endif
