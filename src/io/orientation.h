/* Turning photographs upright. */
#ifndef PXL_IO_ORIENTATION_H
#define PXL_IO_ORIENTATION_H

#include "io/frame.h"

/* Applies the frame's EXIF orientation and resets it, replacing the frame if that moves pixels.
 * The frame has one plane, and no other reference. */
pxl_status pxl_turn_upright(pxl_frame **frame);

/* How an orientation is undone. The flips are of the stored image. */
typedef struct pxl_exif_turn {
    bool transpose;
    bool flip_x;
    bool flip_y;
} pxl_exif_turn;

/* For 1 to 8, as EXIF and TIFF number them. */
pxl_exif_turn pxl_turn_of_orientation(unsigned orientation);

/* Between pictures of one plane in host memory. */
void pxl_copy_turned(const pxl_image_desc *to, const pxl_image_desc *from, pxl_exif_turn turn);

#endif
