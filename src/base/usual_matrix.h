#ifndef PXL_BASE_USUAL_MATRIX_H
#define PXL_BASE_USUAL_MATRIX_H

#include <pixlane/image.h>

/* Of YUV that does not say. */
static inline pxl_matrix pxl_usual_matrix(pxl_range range, uint64_t width, uint64_t height)
{
    const bool is_high_definition = width >= 1280 || height > 576;
    return range == PXL_RANGE_LIMITED && is_high_definition ? PXL_MATRIX_BT709 : PXL_MATRIX_BT601;
}

#endif
