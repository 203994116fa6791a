/* Filters that are not separable. Their results are f32. */
#ifndef PXL_OPS_LINEAR_STENCIL_H
#define PXL_OPS_LINEAR_STENCIL_H

#include "graph/stage.h"

typedef enum pxl_slope {
    PXL_SOBEL,
    PXL_LAPLACE,
} pxl_slope;

pxl_status pxl_add_slope(pxl_graph *graph, const pxl_stage *input, pxl_slope slope,
                         const pxl_stage **result);

/* It refuses a kernel that is colour, or too large. */
pxl_status pxl_add_convolution(pxl_graph *graph, const pxl_stage *input, const pxl_stage *kernel,
                               const pxl_stage **result);

#endif
