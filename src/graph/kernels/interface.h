/* What the tiler's kernel and its host code agree on. */
#ifndef PXL_GRAPH_KERNELS_INTERFACE_H
#define PXL_GRAPH_KERNELS_INTERFACE_H

#include "kernel/tile.h"

/* Where rows lie in a buffer whose first byte is `misalignment` past a multiple of 16. */
typedef struct shifted_rows {
    i64 origin;
    i64 pitch;
    i64 slice_pitch;
    i64 misalignment;
} shifted_rows;

/* The sweep counts words of 4 bytes, with a quad to spare for a row that starts within one. */
typedef struct shift_params {
    tile_sweep sweep;
    shifted_rows from;
    shifted_rows to;
    i64 row_bytes;
} shift_params;

#endif
