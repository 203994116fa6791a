/* What the host tells the kernels of symmetric separable filters.
 *
 * Every kernel filters x, then y, then z, in float and in one order: the centre times its weight,
 * then for k = 1, 2 … a fused weight[k] * (before[k] + after[k]). So any of them may stand in for
 * another. None knows of z: for that, the host exchanges the grids' y and z. */
#ifndef PXL_OPS_LINEAR_BLUR_INTERFACE_H
#define PXL_OPS_LINEAR_BLUR_INTERFACE_H

#include "ops/linear/strip_interface.h"

/* A lane makes this many samples side by side. Lists of weights are padded to whole runs. */
#define BLUR_RUN 16

/* The radii that blur_plane_near and blur_plane_far can take. */
#define PLANE_NEAR_RADIUS 16
#define PLANE_MOST_RADIUS 32
#define PLANE_WIDTH 128
#define PLANE_STEP 16
/* Odd numbers of quads, so that lanes in different rows use different banks. */
#define PLANE_LINE_PITCH(most) (PLANE_WIDTH + 2 * (most) + 4)
#define PLANE_RING_PITCH (PLANE_WIDTH + 4)
#define PLANE_RING_BLOCK 8

#define ACROSS_SAMPLES 2048
/* A run and the gap after it, which spreads the lanes over the banks of group memory. */
#define ACROSS_RUN_PITCH (BLUR_RUN + 4)

#define DOWN_WIDTH 128
#define DOWN_HEIGHT 64

/* The CPU sums this many samples side by side, and this many rows while they are in its cache. */
#define ROWS_CHUNK 64
#define ROWS_STEP 8

/* The CPU has a loop of its own for each radius up to this, where x and y have the same. */
#define SHORT_MOST_RADIUS 4
/* Floats between its rows, which holds a margin and spreads them over the cache's sets. */
#define SHORT_GAP 16

typedef struct blur_params {
    strip_layout strips;
    u32 radius[2];
    /* The weights from k = 1 on, as indexes of floats in buffer 2. */
    u32 weights_at[2];
    /* The result is divided by this, unless it is 1. */
    float divisor;
    float reciprocal;
    /* The weights from k = 0 on, as far as they fit. */
    float near[2][PLANE_MOST_RADIUS + 1];
} blur_params;

#endif
