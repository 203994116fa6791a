/* The file's samples, a row of MCUs at a time, for libjpeg's raw-data interface. This does on the
 * host, in loops that vectorise, what kernels/pixels.h does on a device. */
#ifndef PXL_JPEG_HOST_ROWS_H
#define PXL_JPEG_HOST_ROWS_H

#include "jpeg/frame.h"

#define PXL_JPEG_MOST_MCU_ROWS 16

/* Padded to whole MCUs. A row points into the image, if that needs no change, or into the scratch.
 */
typedef struct pxl_jpeg_rows {
    uint8_t *of[3][PXL_JPEG_MOST_MCU_ROWS];
} pxl_jpeg_rows;

size_t pxl_jpeg_rows_scratch_bytes(const pxl_jpeg_frame *frame);

void pxl_jpeg_make_rows(const pxl_jpeg_frame *frame, uint32_t mcu_row, uint8_t *scratch,
                        pxl_jpeg_rows *rows);

#endif
