/* Bringing a frame into a format that a file can hold, on the host. */
#ifndef PXL_IO_CONVERT_H
#define PXL_IO_CONVERT_H

#include "io/cancel.h"
#include "io/frame.h"
#include "io/pixel_run.h"

typedef struct pxl_conversion {
    pxl_format format;
    pxl_range range;
    pxl_matrix matrix;
    uint32_t background; /* 0xRRGGBB under transparency, if `format` has no alpha */
    pxl_interval shown;  /* the samples that become black and white; empty for the usual ones */
    bool is_mask;        /* all but 0 becomes white */
    pxl_cancel cancel;
} pxl_conversion;

/* Gives a frame in host memory for the caller to release: `frame` itself if it will do, and else
 * one from `pool` that has only pixels. */
pxl_status pxl_convert(pxl_frame *frame, const pxl_conversion *conversion, pxl_frame_pool *pool,
                       pxl_frame **converted);

/* As pxl_convert(), but the format stays. */
pxl_status pxl_bring_to_host(pxl_frame *frame, pxl_frame_pool *pool, pxl_frame **on_host);

/* Whether any pixel lets the background through. The frame is in host memory. */
bool pxl_shows_background(const pxl_frame *frame);

/* Takes in the finite samples, other than alpha, of a picture in host memory. */
void pxl_widen_to_extremes(const pxl_image_desc *layout, pxl_interval *extremes);

#endif
