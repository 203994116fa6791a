/* The census of one part of an image, in the whole image's coordinates. */
#ifndef PXL_OPS_MEASURE_SUMS_H
#define PXL_OPS_MEASURE_SUMS_H

#include "graph/stage.h"

#include <pixlane/parts.h>

/* Adds a stage that sets `*sums` when it runs; `part` and `sums` must last until then. It counts as
 * giving a table, but that is null. `intensity` may be null. */
pxl_status pxl_add_summing(pxl_graph *graph, const pxl_stage *labels, const pxl_stage *intensity,
                           const pxl_sums_part *part, pxl_sums **sums, const pxl_stage **result);

#endif
