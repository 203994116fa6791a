/* Turning photographs upright. */
#ifndef PXL_IO_ORIENTATION_H
#define PXL_IO_ORIENTATION_H

#include "io/frame.h"

/* Applies the frame's EXIF orientation and resets it, replacing the frame if that moves pixels.
 * The frame has one plane, and no other reference. */
pxl_status pxl_turn_upright(pxl_frame **frame);

#endif
