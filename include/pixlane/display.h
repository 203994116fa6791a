/* From a picture as video stores it to the picture that a player shows: HDR tone-mapped, pixels
 * made square, and turned upright, in that order. Every device gives the same samples.
 *
 * One thread at a time may use a displayer. Any number of them may share a device. */
#ifndef PIXLANE_DISPLAY_H
#define PIXLANE_DISPLAY_H

#include <pixlane/image.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PXL_MAX_PIXEL_ASPECT 4.0
#define PXL_MIN_PEAK_NITS 100.0
#define PXL_MAX_PEAK_NITS 10000.0

typedef struct pxl_displayer pxl_displayer;

/* What must be done to a stored picture to set it upright. The values are EXIF's, less one. */
typedef enum pxl_turn {
    PXL_TURN_NONE = 0,
    PXL_TURN_MIRROR = 1, /* left for right */
    PXL_TURN_HALF = 2,
    PXL_TURN_FLIP = 3,      /* top for bottom */
    PXL_TURN_TRANSPOSE = 4, /* about the diagonal from the top left */
    PXL_TURN_RIGHT = 5,     /* a quarter, clockwise */
    PXL_TURN_TRANSVERSE = 6,
    PXL_TURN_LEFT = 7,
} pxl_turn;

/* How samples stand for light. HDR is YUV, with BT.709's primaries if that is its matrix, and
 * otherwise BT.2020's. */
typedef enum pxl_transfer {
    PXL_TRANSFER_SDR = 0,
    PXL_TRANSFER_PQ = 1,
    PXL_TRANSFER_HLG = 2,
} pxl_transfer;

/* Facts about the stored picture. A null pointer gives the defaults. */
typedef struct pxl_display_options {
    size_t struct_size;
    pxl_turn turn;
    pxl_transfer transfer;
    /* A pixel's width over its height, from 1/4 to 4; by default 1. The stored width is scaled. */
    double pixel_aspect;
    /* The brightest light in PQ content, which becomes white; by default 1,000 cd/m². */
    double peak_nits;
} pxl_display_options;

/* Fills in the size, format, matrix and range of the picture that `stored` becomes, and zeroes the
 * rest. Grey and RGB keep their format. YUV becomes planar, and 4:2:2 that is turned on its side
 * becomes 4:4:4. HDR becomes sRGB, as 8-bit full-range BT.601. */
PXL_API pxl_status pxl_display_describe(const pxl_image *stored, const pxl_display_options *options,
                                        pxl_image_desc *shown);

PXL_API pxl_status pxl_displayer_create(pxl_device *device, pxl_displayer **displayer);
PXL_API void pxl_displayer_destroy(pxl_displayer **displayer);

/* Writes `shown`, which has the size and format that pxl_display_describe() gives, and waits. The
 * images do not overlap. Either may live anywhere; on a GPU, one that is not in its memory costs a
 * copy. Once it has seen a size, a displayer allocates nothing more. */
PXL_API pxl_status pxl_display(pxl_displayer *displayer, const pxl_image *stored,
                               const pxl_display_options *options, pxl_image *shown);

#ifdef __cplusplus
}
#endif

#endif
