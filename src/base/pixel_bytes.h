#ifndef PXL_BASE_PIXEL_BYTES_H
#define PXL_BASE_PIXEL_BYTES_H

#include "base/checked.h"

#include <pixlane/image.h>

/* The bytes of an image's pixels, without padding. */
static inline uint64_t pxl_pixel_bytes(const pxl_image_desc *layout)
{
    uint64_t bytes = 0;
    for (unsigned plane = 0; plane < PXL_MAX_PLANES; plane++) {
        const uint64_t row_bytes = pxl_format_row_bytes(layout->format, plane, layout->width);
        const uint64_t rows = pxl_format_rows(layout->format, plane, layout->height);
        bytes = pxl_add(bytes, pxl_multiply(row_bytes, rows));
    }
    return pxl_multiply(bytes, pxl_max(layout->depth, 1));
}

#endif
