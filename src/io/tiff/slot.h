/* One frame's place in a TIFF being written, and external images that lie there. */
#ifndef PXL_IO_TIFF_SLOT_H
#define PXL_IO_TIFF_SLOT_H

#include "io/output_file.h"

typedef struct pxl_tiff_slot pxl_tiff_slot;

/* Extends the file by `channels` images of `shape` at `offset`, slice by slice. They start as
 * zeros. */
pxl_status pxl_tiff_slot_create(const pxl_output_file *file, const pxl_image_desc *shape,
                                uint32_t channels, uint64_t offset, pxl_tiff_slot **slot);
pxl_status pxl_tiff_slot_image(pxl_tiff_slot *slot, uint32_t index, pxl_image **image);

/* From now on its images can only be read. */
void pxl_tiff_slot_close(pxl_tiff_slot **slot);

#endif
