/* How the kernels of this family share a box out. Buffer 0 is the input and 1 the result. */
#ifndef PXL_OPS_LINEAR_STRIP_INTERFACE_H
#define PXL_OPS_LINEAR_STRIP_INTERFACE_H

#include "kernel/tile.h"

/* Each group makes one strip, a rectangle in one slice. Its width is a multiple of TILE_STEP. */
typedef struct strip_layout {
    tile_grid from;
    tile_grid to;
    u32 width;
    u32 height;
    u32 across;
    u32 down;
} strip_layout;

#endif
