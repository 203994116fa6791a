/* Everything in a file before its coded data. */
#ifndef PXL_JPEG_HEADER_H
#define PXL_JPEG_HEADER_H

#include "jpeg/frame.h"

/* SOI and JFIF's APP0, after which metadata goes. */
#define PXL_JPEG_PREAMBLE_BYTES 20

/* The longest header without metadata. No optimised table is longer than the standard one. */
#define PXL_JPEG_MOST_HEADER_BYTES 629

/* Writes the header so that it ends at `data`, and returns where it starts. */
uint8_t *pxl_jpeg_write_header(uint8_t *data, const pxl_jpeg_frame *frame,
                               const pxl_jpeg_settings *settings, const jpeg_table *tables);

#endif
