/* Frames, and the pools through which their memory is used again. Pools are thread safe. */
#ifndef PXL_IO_FRAME_H
#define PXL_IO_FRAME_H

#include <pixlane/io.h>

#include "base/pixel_bytes.h"
#include "io/metadata.h"
#include "io/path.h"
#include "io/rate.h"

#include <stdatomic.h>

typedef struct pxl_frame_pool pxl_frame_pool;

/* All that is cleared when a frame is used again. */
typedef struct pxl_frame_facts {
    pxl_frame_info info;
    pxl_photo_metadata metadata;
    pxl_origin input;
    pxl_origin file;            /* differs from `input` in a sequence */
    char source[PXL_PATH_SIZE]; /* that file, as messages name it */
    bool in_sequence;
    uint32_t channel;  /* the source's number for the first image */
    uint64_t slice;    /* of a table */
    bool more_follows; /* it is a part of a frame, and not the last */
    bool ends_file;    /* the last frame from one file of a sequence */
    bool is_video;
    bool is_fleeting; /* its pixels may change once it has been written */
    pxl_rate rate;    /* of the chosen frames */
    bool rate_is_known;
    pxl_rate pixel_aspect;
    double read_at; /* by pxl_seconds() */
} pxl_frame_facts;

struct pxl_frame {
    pxl_image *image; /* null if there is only the JPEG in its metadata */
    bool image_is_borrowed;
    pxl_image_desc layout; /* of `image`, resolved */
    /* A hyperstack's channels after the first, which have its size and format. The frame owns them.
     */
    pxl_image **more_channels;
    uint32_t more_channel_count;
    pxl_frame **parts;      /* if it was joined from frames, one for each channel */
    const pxl_table *table; /* in place of images, on its way into a sink */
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

/* A frame of `count` images of one size and format, which it owns even after a failure. The array
 * stays the caller's. */
pxl_status pxl_frame_of_channels(pxl_image **images, uint32_t count, pxl_frame **frame);

/* Copies the facts and the metadata, all but a camera's JPEG. */
pxl_status pxl_frame_inherit(pxl_frame *frame, const pxl_frame *origin);

/* These three give a frame that shares its pixels with others, and keeps them alive. Joined frames
 * have one size and format. */
pxl_status pxl_frame_view(pxl_frame *whole, uint32_t channel, uint64_t first_slice, uint64_t slices,
                          pxl_frame **part);
pxl_status pxl_frame_channel(pxl_frame *whole, uint32_t channel, pxl_frame **part);
pxl_status pxl_frame_join(pxl_frame *const *parts, uint32_t count, pxl_frame **joined);

pxl_status pxl_view_slices(const pxl_image *image, uint64_t first, uint64_t count,
                           pxl_image **view);

pxl_status pxl_frame_pool_create(pxl_frame_pool **pool);

/* The pool lasts until its last frame has been released. */
void pxl_frame_pool_release(pxl_frame_pool **pool);

/* A frame with undefined pixels and unpadded rows. Pinned or device memory is a wish, and needs
 * `device`. */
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
