/* Following boxes backward through a graph, pixel for pixel and not in tiles. */
#ifndef PXL_GRAPH_TRACE_H
#define PXL_GRAPH_TRACE_H

#include "graph/stage.h"

/* The box of `source` on which all of `targets` depend; all zeros if there is none. Fails if a
 * stage that they need has a survey. */
pxl_status pxl_trace_needs(const pxl_graph *graph, const pxl_stage *const *targets, size_t count,
                           const pxl_stage *source, pxl_box *needed);

#endif
