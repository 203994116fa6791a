/* Reading any part of a TIFF's frame. Messages leave naming the file to the caller. */
#ifndef PXL_IO_TIFF_REGION_H
#define PXL_IO_TIFF_REGION_H

#include "io/tiff/pieces.h"

/* One frame being read, which its channels share. */
typedef struct pxl_tiff_reading {
    pxl_tiff_file *file;
    uint64_t frame;
    pxl_cancel cancel;
    pxl_piece_cache cache;
} pxl_tiff_reading;

/* As a pxl_region_fn, for the upright image. Thread safe. */
pxl_status pxl_tiff_read_region(pxl_tiff_reading *reading, uint64_t channel,
                                const pxl_region *region, const pxl_image_desc *part);

#endif
