#ifndef PXL_BASE_USUAL_DEPTH_H
#define PXL_BASE_USUAL_DEPTH_H

#include "base/checked.h"

/* A JPEG encoder's submissions in flight, by default, where `busy` of them keep the device busy.
 * Below 64 MB for each, fewer are faster than more bands. */
static inline uint64_t pxl_affordable_depth(uint64_t busy, uint64_t memory_limit)
{
    return pxl_max(pxl_min(busy, memory_limit / (64 << 20)), 1);
}

/* On a GPU, 6 overlap uploads, kernels and downloads. 10 also fill it while frames' tables are
 * built, which is not worth cutting a 4K frame into bands for. */
static inline uint64_t pxl_usual_gpu_depth(uint64_t memory_limit)
{
    return pxl_max(pxl_affordable_depth(6, memory_limit), pxl_min(10, memory_limit / (256 << 20)));
}

#endif
