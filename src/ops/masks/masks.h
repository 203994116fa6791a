/* Masks that other operations build on. */
#ifndef PXL_OPS_MASKS_MASKS_H
#define PXL_OPS_MASKS_MASKS_H

#include "graph/stage.h"
#include "ops/masks/methods.h"

/* The mask of a grey image's samples above the method's threshold. It waits for the device once. */
pxl_status pxl_add_threshold(pxl_graph *graph, const pxl_stage *input, pxl_method method,
                             const pxl_stage **result);

static inline pxl_status pxl_add_otsu_mask(pxl_graph *graph, const pxl_stage *input,
                                           const pxl_stage **result)
{
    return pxl_add_threshold(graph, input, PXL_OTSU, result);
}

#endif
