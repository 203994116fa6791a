/* Filters that weigh and add neighbours, for other operations to build on. */
#ifndef PXL_OPS_LINEAR_LINEAR_H
#define PXL_OPS_LINEAR_LINEAR_H

#include "graph/stage.h"

#define PXL_MOST_SIGMA 500

/* Each sigma is from 0, which leaves its axis alone, to PXL_MOST_SIGMA. The result is rounded to
 * `type` once. It may be the input, where there is nothing to do. */
pxl_status pxl_add_gaussian(pxl_graph *graph, const pxl_stage *input, const double sigma[3],
                            pxl_sample_type type, const pxl_stage **result);

#endif
