/* Changing the sample type without merging labels. */
#ifndef PXL_OPS_MEASURE_NARROW_H
#define PXL_OPS_MEASURE_NARROW_H

#include "graph/stage.h"

/* Whether these are labels, of which an integer `type` may not hold all. */
bool pxl_narrows_labels(const pxl_shape *shape, pxl_sample_type type);

/* As pxl_add_cast(), but the run fails with PXL_ERROR_DATA where a label does not fit. */
pxl_status pxl_add_checked_cast(pxl_graph *graph, const pxl_stage *input, pxl_sample_type type,
                                const pxl_stage **result);

#endif
