/* How long a graph would keep the CPU, for choosing a device. */
#ifndef PXL_GRAPH_ESTIMATE_H
#define PXL_GRAPH_ESTIMATE_H

#include "graph/stage.h"

/* Seconds of one core. */
double pxl_estimate_graph(const pxl_graph *graph);

#endif
