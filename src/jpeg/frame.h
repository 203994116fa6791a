/* One image to encode, checked, with the shape of its file worked out. */
#ifndef PXL_JPEG_FRAME_H
#define PXL_JPEG_FRAME_H

#include "image/image.h"
#include "jpeg/kernels/interface.h"

#include <pixlane/jpeg.h>

/* Options with their defaults resolved. */
typedef struct pxl_jpeg_settings {
    int quality;
    pxl_subsampling subsampling;
    uint32_t restart_interval;
    bool optimize;
    /* The caller's markers and profile, as they stand in the file. */
    uint8_t *metadata;
    size_t metadata_size;
    size_t metadata_capacity;
} pxl_jpeg_settings;

/* Reuses the metadata buffer of `settings`, which starts zeroed and which the caller frees. */
pxl_status pxl_jpeg_settings_read(pxl_jpeg_settings *settings, const pxl_jpeg_options *options);

typedef struct pxl_jpeg_frame {
    pxl_image image; /* a view */
    const pxl_format_info *format;
    bool has_chroma;
    uint32_t shift_x; /* log2 of the file's subsampling */
    uint32_t shift_y;
    uint32_t blocks_per_mcu;
    uint32_t mcus_per_row;
    uint32_t mcu_count;
    pxl_bytes file; /* once it is done */
} pxl_jpeg_frame;

pxl_status pxl_jpeg_frame_init(pxl_jpeg_frame *frame, const pxl_image *image,
                               const pxl_jpeg_settings *settings);

static inline uint64_t pxl_jpeg_block_count(const pxl_jpeg_frame *frame)
{
    return (uint64_t)frame->mcu_count * frame->blocks_per_mcu;
}

/* Whether the image is planes that already hold the file's samples. */
bool pxl_jpeg_is_ready(const pxl_jpeg_frame *frame);

/* From the image's components, in the order of its format's table, to full-range BT.601. */
const jpeg_color *pxl_jpeg_color(const pxl_image *image);

#endif
