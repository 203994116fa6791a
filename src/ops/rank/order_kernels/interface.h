/* What the CPU's kernel for medians of sorted blocks agrees on with its host. */
#ifndef PXL_OPS_RANK_ORDER_KERNELS_INTERFACE_H
#define PXL_OPS_RANK_ORDER_KERNELS_INTERFACE_H

#include "ops/rank/rank_interface.h"

/* A block's axes, which may be any of the image's. Windows stand side by side, and slide down. */
enum {
    ACROSS,
    DOWN,
    DEEP
};

/* So many windows slide together. */
#define ORDER_LANES 16
/* The sorted samples are searched in pages of so many. */
#define ORDER_PAGE 64

/* Coordinates in a block, the numbers of its pages and a window's columns are counted in an i16. */
#define MOST_ORDERED_SIDE 32767
#define MOST_ORDERED (32767LL * ORDER_PAGE)
#define MOST_ORDERED_COLUMNS 32767

/* A slot of the scratch has two halves. Each holds a block's samples with their places, or the
 * index of those in the other. */
#define ORDER_HALF_BYTES(samples) (((samples) / ORDER_PAGE + 2) * ORDER_PAGE * 8)

/* How it is told whether an offset is in the window. */
enum {
    WITHIN_BOX,
    WITHIN_SMALL_SPHERE, /* by squares of 16 bits */
    WITHIN_SPHERE
};

/* A group makes `size` medians. The constants say how far the window reaches down, at each offset
 * deep and across, or -1. A sphere has the offsets with Σ(offset · scale)² ≤ surface. The scratch
 * has a byte for each slot, which is set while a group is in it, and then the slots. */
typedef struct order_params {
    i64 from_origin;
    i64 to_origin;
    histogram_axis axes[3];
    i64 slots_at;
    i64 half_bytes;
    i32 size[3];
    i32 scale[3];
    u32 surface;
    u32 within;
    u32 type;
    u32 rank;
    u32 slots;
    u32 unused;
} order_params;

#endif
