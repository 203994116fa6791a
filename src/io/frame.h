/* Frames, and the pools through which their memory is used again. Pools are thread safe. */
#ifndef PXL_IO_FRAME_H
#define PXL_IO_FRAME_H

#include <pixlane/io.h>

#include "base/pixel_bytes.h"
#include "io/metadata.h"
#include "io/path.h"

#include <stdatomic.h>

typedef struct pxl_frame_pool pxl_frame_pool;

/* Frames in a second, as a fraction. */
typedef struct pxl_rate {
    uint32_t numerator;
    uint32_t denominator;
} pxl_rate;

/* All that is cleared when a frame is used again. */
typedef struct pxl_frame_facts {
    pxl_frame_info info;
    pxl_photo_metadata metadata;
    pxl_origin input;
    pxl_origin file; /* differs from `input` in a sequence */
    bool ends_file;  /* the last frame from one file of a sequence */
    bool is_video;
    pxl_rate rate; /* of the chosen frames */
    pxl_rate pixel_aspect;
    double read_at; /* by pxl_seconds() */
} pxl_frame_facts;

struct pxl_frame {
    pxl_image *image; /* null if there is only the JPEG in its metadata */
    bool image_is_borrowed;
    pxl_image_desc layout; /* of `image`, resolved */
    pxl_frame_facts facts;
    atomic_size_t references;
    pxl_image_desc request; /* what `image` was made for */
    pxl_frame_pool *pool;
    pxl_frame *next_spare;
    /* For pixels that are a decoder's: called with `loan` once the frame is gone. */
    void (*give_back)(void *loan);
    void *loan;
};

/* A frame of an image that stays its lender's, or of none. */
pxl_status pxl_frame_borrow(pxl_image *image, const pxl_image_desc *layout, pxl_frame **frame);

pxl_status pxl_frame_pool_create(pxl_frame_pool **pool);

/* The pool lasts until its last frame has been released. */
void pxl_frame_pool_release(pxl_frame_pool **pool);

/* A frame with undefined pixels and unpadded rows. Pinned memory is a wish, and needs `device`. */
pxl_status pxl_frame_pool_take(pxl_frame_pool *pool, pxl_device *device,
                               const pxl_image_desc *request, pxl_frame **frame);

/* Whether two images have one size and format. */
bool pxl_same_shape(const pxl_image_desc *a, const pxl_image_desc *b);

static inline uint8_t *pxl_row(const pxl_image_desc *layout, unsigned plane, uint64_t y)
{
    return (uint8_t *)layout->planes[plane] + (int64_t)y * layout->pitches[plane];
}

static inline unsigned pxl_load_word(const uint8_t *bytes)
{
    return bytes[0] | (unsigned)bytes[1] << 8;
}

static inline void pxl_store_word(uint8_t *bytes, unsigned value)
{
    bytes[0] = (uint8_t)value;
    bytes[1] = (uint8_t)(value >> 8);
}

#endif
