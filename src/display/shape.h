/* What a stored picture becomes on its way to being shown. */
#ifndef PXL_DISPLAY_SHAPE_H
#define PXL_DISPLAY_SHAPE_H

#include "image/image.h"

#include <pixlane/display.h>

/* The stored picture is mirrored and flipped, and then transposed. */
typedef struct pxl_moves {
    bool transposes;
    bool mirrors;
    bool flips;
} pxl_moves;

typedef struct pxl_display_shape {
    pxl_display_options options; /* with defaults resolved */
    pxl_moves moves;
    bool reshapes;        /* after tone-mapping, if there is any */
    pxl_image_desc toned; /* what tone-mapping gives */
    pxl_image_desc shown;
} pxl_display_shape;

pxl_status pxl_display_shape_of(const pxl_image *stored, const pxl_display_options *options,
                                pxl_display_shape *shape);

#endif
