/* The header and directories of a TIFF whose pixels are written already. */
#ifndef PXL_IO_TIFF_DIRECTORIES_H
#define PXL_IO_TIFF_DIRECTORIES_H

#include "io/output_file.h"
#include "io/tiff/description.h"

/* After either kind of header. From here the pages' pixels follow one another in ImageJ's order. */
#define PXL_TIFF_PIXELS_AT 16

typedef struct pxl_tiff_contents {
    pxl_image_desc page; /* its size and format */
    pxl_tiff_description description;
    pxl_bytes profile;
} pxl_tiff_contents;

/* Gives the bytes that are not pixels. */
pxl_status pxl_tiff_write_directories(const pxl_output_file *file,
                                      const pxl_tiff_contents *contents, uint64_t *added);

#endif
