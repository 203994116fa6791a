/* Images in every kind of memory, inside a margin of guard bytes. */
#ifndef PXL_TESTS_OPS_PLACED_H
#define PXL_TESTS_OPS_PLACED_H

#include "support/volume.h"

typedef enum placement {
    ON_HOST,
    BOTTOM_UP,
    PINNED,
    ON_DEVICE_ALIGNED, /* used in place, if its width allows */
    ON_DEVICE_ASKEW,
    EXTERNAL,
    PLACEMENTS,
} placement;

typedef struct placed {
    pxl_image *image;
    pxl_image *frame;  /* with the margin, if that is not `backing` */
    pxl_image *inside; /* the part of `backing` that an external image stands for */
    volume backing;
    pxl_region region;
} placed;

/* Its pixels and its margin are poison. It must stay where it is. */
void place(placed *made, pxl_image_desc desc, placement where);

/* Fails the test if the margin has changed. */
volume unplace(placed *made);

#endif
