/* The pixel size that a directory's resolution tags give. */
#ifndef PXL_IO_TIFF_RESOLUTION_H
#define PXL_IO_TIFF_RESOLUTION_H

#include "io/tiff/description.h"
#include "io/tiff/handle.h"

/* Of the current directory. Where the size is unknown, `out` stays as it is. */
void pxl_tiff_read_resolution(const pxl_tiff_handle *handle, pxl_tiff_dialect dialect,
                              pxl_tiff_description *out);

#endif
