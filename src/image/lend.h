#ifndef PXL_IMAGE_LEND_H
#define PXL_IMAGE_LEND_H

#include "image/image.h"

/* Goes round the host's reading of an image. It does something only for a lent dma-buf. */
void pxl_lent_image_sync(const pxl_image *image, bool begins);

#endif
