/* A window that slides along one axis of a tile, for the medians that do not start afresh. */
#ifndef PXL_OPS_RANK_SLIDING_H
#define PXL_OPS_RANK_SLIDING_H

#include "ops/rank/window.h"

typedef struct pxl_sliding {
    pxl_rank_window window;
    unsigned along;
    unsigned inner;
    unsigned outer;
} pxl_sliding;

/* It slides along the longest of these sides, and for choice along y, so that neighbours along x
 * are read side by side. */
pxl_sliding pxl_sliding_of(pxl_rank_window window, const uint64_t sides[3]);

histogram_axis pxl_sliding_axis(const pxl_work *work, const pxl_sliding *own, unsigned axis);

/* Gives the stage constants, for the caller to free: as an i16, how far the window reaches along at
 * each outer and inner offset, or -1. Also counts the window's samples. */
pxl_status pxl_sliding_list_reaches(const pxl_sliding *own, pxl_stage *stage, uint64_t *count);

#endif
