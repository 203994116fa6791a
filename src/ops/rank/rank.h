/* Minima, maxima and medians of a window, for other operations to build on. Borders repeat the
 * nearest pixel, and the result has the input's type and kind. Each may give back its input. */
#ifndef PXL_OPS_RANK_RANK_H
#define PXL_OPS_RANK_RANK_H

#include "graph/stage.h"

/* A box is 2r + 1 wide along each axis. A sphere keeps the offsets with Σ(d/r)² ≤ 1. */
typedef struct pxl_rank_window {
    int64_t radius[3];
    bool is_sphere;
} pxl_rank_window;

/* Floats are ordered as by key_of_sample(). A window that is too large is refused. */
pxl_status pxl_add_minimum(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                           const pxl_stage **result);
pxl_status pxl_add_maximum(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                           const pxl_stage **result);
pxl_status pxl_add_median(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                          const pxl_stage **result);

#endif
