/* Symmetric separable filters, such as the Gaussian. */
#ifndef PXL_OPS_LINEAR_BLUR_H
#define PXL_OPS_LINEAR_BLUR_H

#include "graph/stage.h"

/* A row with its margins must fit the least group memory. */
#define PXL_MOST_BLUR_RADIUS 2000

typedef struct pxl_taps {
    uint32_t radius;
    float weights[PXL_MOST_BLUR_RADIUS + 1]; /* from the centre outward */
} pxl_taps;

/* Filters each axis whose radius is not 0, then divides by a whole number. */
pxl_status pxl_add_blur(pxl_graph *graph, const pxl_stage *input, const pxl_taps taps[3],
                        float divisor, pxl_sample_type type, const pxl_stage **result);

#endif
