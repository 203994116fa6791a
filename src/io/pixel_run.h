/* A short run of pixels in a form that every format can be loaded into and stored from. Values go
 * from 0 (black) to 1 (white), and chroma from -0.5 to 0.5. Nothing is clamped or rounded until it
 * is stored, so samples that only change their layout come out the same. */
#ifndef PXL_IO_PIXEL_RUN_H
#define PXL_IO_PIXEL_RUN_H

#include <pixlane/image.h>

/* Rounds exact halves up even where they have come out a hair short. */
#define PXL_ROUNDING_HALF (0.5 + 1e-9)

#define PXL_RUN_LENGTH 256
#define PXL_RUN_ALPHA 3

typedef struct pxl_pixel_run {
    uint64_t x;
    uint64_t y;
    size_t count;
    double values[4][PXL_RUN_LENGTH]; /* grey, or R G B, or Y Cb Cr; then alpha */
} pxl_pixel_run;

typedef struct pxl_interval {
    double low;
    double high;
} pxl_interval;

/* The samples that are black and white in full range. For floats, 0 and 1. */
pxl_interval pxl_range_of_type(const pxl_format_info *format);

/* Steps through an image in reading order. Start with a count of 0; false past the end. */
bool pxl_run_advance(pxl_pixel_run *run, const pxl_image_desc *layout);

/* Layouts are resolved and in host memory. Chroma is loaded by repeating each sample, and stored by
 * taking the first pixel that each sample covers. Grey or RGB samples of `shown` become 0 and 1,
 * unless it is empty. NaN is stored as black. */
void pxl_run_load(pxl_pixel_run *run, const pxl_image_desc *layout, pxl_interval shown);
void pxl_run_store(const pxl_pixel_run *run, const pxl_image_desc *layout);

/* Between RGB and the colour model and matrix of `layout`. */
void pxl_run_to_rgb(pxl_pixel_run *run, const pxl_image_desc *layout);
void pxl_run_from_rgb(pxl_pixel_run *run, const pxl_image_desc *layout);

#endif
