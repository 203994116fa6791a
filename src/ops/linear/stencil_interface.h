/* What the host tells the kernels of Sobel, Laplace and convolution. */
#ifndef PXL_OPS_LINEAR_STENCIL_INTERFACE_H
#define PXL_OPS_LINEAR_STENCIL_INTERFACE_H

#include "ops/linear/strip_interface.h"

#define SLOPE_WIDTH 256
#define SLOPE_HEIGHT 32

typedef struct slope_params {
    strip_layout strips;
    u32 has_depth;
    float scale; /* of Sobel's result, to undo the smoothing along an x or y of size 1 */
} slope_params;

#define CONVOLVE_WIDTH 128
#define CONVOLVE_HEIGHT 16
/* The weights are taken a patch at a time. */
#define PATCH_WIDTH 32
#define PATCH_HEIGHT 16
/* Odd numbers of quads, so that lanes in different rows use different banks. */
#define CONVOLVE_LINE_PITCH (CONVOLVE_WIDTH + PATCH_WIDTH + 4)
#define CONVOLVE_SUM_PITCH (CONVOLVE_WIDTH + 4)
/* Group memory has the weights, the sums, and then as many lines as a patch reaches. */
#define CONVOLVE_LINES_AT (PATCH_WIDTH * PATCH_HEIGHT + CONVOLVE_HEIGHT * CONVOLVE_SUM_PITCH)

/* Buffer 2 has the weights. */
typedef struct convolve_params {
    strip_layout strips;
    tile_grid weights;
} convolve_params;

#endif
