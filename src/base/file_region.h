/* Moving a part of an image between memory and a file that holds the whole, row after row. */
#ifndef PXL_BASE_FILE_REGION_H
#define PXL_BASE_FILE_REGION_H

#include "base/error.h"

#include <pixlane/image.h>

/* An image of one plane, whose rows have no padding. */
typedef struct pxl_image_in_file {
    uint64_t offset;
    uint64_t pitch;
    uint64_t slice_pitch;
    pxl_status (*move)(const void *user, uint64_t offset, uint8_t *bytes, uint64_t size,
                       bool writes);
    const void *user;
} pxl_image_in_file;

/* `region` and `part` are as pxl_external's functions get them. Rows go together where they can. */
static inline pxl_status pxl_move_region(const pxl_image_in_file *file, const pxl_region *region,
                                         const pxl_image_desc *part, bool writes)
{
    const uint64_t left = pxl_format_row_bytes(part->format, 0, region->origin[0]);
    const uint64_t row_bytes = pxl_format_row_bytes(part->format, 0, region->size[0]);
    const bool is_seamless = row_bytes == file->pitch && part->pitches[0] == (int64_t)row_bytes;
    const uint64_t rows = is_seamless ? region->size[1] : 1;
    for (uint64_t z = 0; z < region->size[2]; z++) {
        const uint64_t start = file->offset + (region->origin[2] + z) * file->slice_pitch + left;
        uint8_t *slice = (uint8_t *)part->planes[0] + z * part->slice_pitch;
        for (uint64_t y = 0; y < region->size[1]; y += rows)
            PXL_TRY(file->move(file->user, start + (region->origin[1] + y) * file->pitch,
                               slice + (int64_t)y * part->pitches[0], rows * row_bytes, writes));
    }
    return PXL_OK;
}

#endif
