/* TIFF files that libtiff writes by itself, and images to compare with them. */
#ifndef TESTS_IO_TIFF_FILES_H
#define TESTS_IO_TIFF_FILES_H

#include "io/frames.h"

#include <tiffio.h>

typedef struct tiff_recipe {
    uint32_t width;
    uint32_t height;
    uint32_t pages;
    unsigned samples; /* these three default to 1 */
    unsigned sample_bytes;
    unsigned compression;
    unsigned photometric;
    bool separate;
    uint32_t piece_rows; /* by default all */
    uint32_t tile_width; /* 0 for strips */
    const char *mode;
    const char *description;
} tiff_recipe;

/* `pixels` are unsigned samples, by page, row, pixel and sample. */
void write_tiff(const char *path, tiff_recipe recipe, const uint8_t *pixels);

pxl_frame *first_frame(const char *path, const pxl_source_options *options);
pxl_image_desc layout_of(const pxl_image *image);
pxl_region all_of(const pxl_image *image);

/* These two move a region's pixels, without padding, through memory that has some. */
pxl_status get_region(const pxl_image *image, pxl_region region, uint8_t *pixels);
pxl_status put_region(const pxl_image *image, pxl_region region, const uint8_t *pixels);

/* Less than `limit`. The same in every run. */
uint32_t pick(uint64_t limit);

#endif
