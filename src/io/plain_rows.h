/* Quick ways for the commonest conversions: of full-range grey or RGB without alpha, whose samples
 * are all treated alike. They give the bytes that pixel_run.h would. */
#ifndef PXL_IO_PLAIN_ROWS_H
#define PXL_IO_PLAIN_ROWS_H

#include "io/pixel_run.h"

bool pxl_has_plain_rows(const pxl_image_desc *layout);

/* Stretches `shown` over the whole range of `to`, which has as many colours, of u8 or u16. */
void pxl_stretch_row(const pxl_image_desc *from, uint64_t y, pxl_interval shown,
                     const pxl_image_desc *to);

/* Takes in the row's finite samples. */
void pxl_widen_by_row(const pxl_image_desc *layout, uint64_t y, pxl_interval *extremes);

#endif
