/* What libjpeg-turbo itself writes and reads. The bytes last until the test ends. */
#ifndef TESTS_IO_LIBJPEG_REFERENCE_H
#define TESTS_IO_LIBJPEG_REFERENCE_H

#include "io/scratch.h"

typedef struct reference_image {
    unsigned width;
    unsigned height;
    size_t channels; /* grey, RGB or CMYK; for planes, 3 */
    pxl_bytes pixels;
    int quality;    /* 90 by default */
    bool is_yuv420; /* full-range planes, with sides that are multiples of 16 */
    bool full_chroma;
    bool optimize;
    bool progressive;
    unsigned restart_interval;
    pxl_bytes app1;
    pxl_bytes profile;
} reference_image;

pxl_bytes reference_encode(reference_image image);

/* Fills the size, the pixels, the profile and the first APP1 segment. */
reference_image reference_decode(pxl_bytes file);

#endif
