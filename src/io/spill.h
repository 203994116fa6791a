/* What is too large for memory waits in a file under TMPDIR. The file has no name, so nothing is
 * left behind however the process ends. */
#ifndef PXL_IO_SPILL_H
#define PXL_IO_SPILL_H

#include <pixlane/image.h>

/* Bytes that are appended, and read anywhere. The first megabytes stay in memory. Zero is empty. */
typedef struct pxl_spill {
    uint64_t size;
    uint8_t *memory;
    size_t capacity;
    bool has_file;
    int descriptor;
} pxl_spill;

pxl_status pxl_spill_append(pxl_spill *spill, const void *bytes, size_t size);
pxl_status pxl_spill_read(const pxl_spill *spill, uint64_t offset, void *bytes, size_t size);
void pxl_spill_clear(pxl_spill *spill);

/* An external image in such a file. */
pxl_status pxl_spill_image(const pxl_image_desc *shape, pxl_image **image);

#endif
