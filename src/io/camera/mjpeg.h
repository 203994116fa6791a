/* Making a JPEG file of a camera's MJPEG frame, without decoding it. */
#ifndef PXL_IO_CAMERA_MJPEG_H
#define PXL_IO_CAMERA_MJPEG_H

#include <pixlane/image.h>

/* Gives a copy for the caller to free, without what follows the image, and with the standard
 * Huffman tables if it had none. `shape` gets the size and the format that decoding would give. A
 * frame that is cut short or is no JPEG gives PXL_ERROR_DATA. */
pxl_status pxl_mjpeg_complete(pxl_bytes frame, pxl_bytes *file, pxl_image_desc *shape);

#endif
