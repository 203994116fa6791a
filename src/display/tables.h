/* The numbers that the display kernels work from. They are made on the host, so that every device
 * has the same ones. */
#ifndef PXL_DISPLAY_TABLES_H
#define PXL_DISPLAY_TABLES_H

#include "display/kernels/interface.h"
#include "image/image.h"

#include <pixlane/display.h>

void pxl_tone_fill_tables(pxl_transfer transfer, double peak_nits, tone_tables *tables);

/* Sets the weights that depend on the image's depth, range and matrix. */
void pxl_tone_fill_weights(const pxl_image *image, tone_params *params);

/* How many stored samples each new one draws on, when `from` columns become `to`. */
uint32_t pxl_stretch_taps(uint64_t from, uint64_t to);

/* `table` has `to` rows, as reshape_params describes them. */
void pxl_stretch_fill_table(uint64_t from, uint64_t to, i32 *table);

#endif
