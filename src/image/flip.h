/* Copies between bottom-up and top-down rows. */
#ifndef PXL_IMAGE_FLIP_H
#define PXL_IMAGE_FLIP_H

#include "device/device.h"

/* As pxl_queue_copy_rows(), but the first row becomes the last. A copy into host memory is waited
 * for. A null queue means that the host can reach both sides. */
pxl_status pxl_copy_flipped(pxl_queue *queue, const pxl_copy *copy);

#endif
