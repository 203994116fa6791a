/* Images that are used again: pxl_image_destroy() hands one back, from any thread. The device may
 * still be at work on it then, so each has events that say when it is really free. */
#ifndef PXL_IMAGE_IMAGE_POOL_H
#define PXL_IMAGE_IMAGE_POOL_H

#include "image/image.h"

typedef struct pxl_image_pool pxl_image_pool;

typedef struct pxl_pooled_image {
    pxl_image handle; /* a view of `memory` */
    pxl_image *memory;
    pxl_image_desc request; /* what `memory` was made for */
    pxl_event transferred;  /* for its taker to record, after the copy into or out of it */
    pxl_event let_go;       /* recorded on the handle's stream when it is handed back */
    pxl_image_pool *pool;
    uint64_t taken_at;
    bool is_held;
} pxl_pooled_image;

pxl_status pxl_image_pool_create(pxl_device *device, size_t capacity, pxl_image_pool **pool);

/* The pool lasts until its last image has been handed back. */
void pxl_image_pool_release(pxl_image_pool **pool);

/* A free image, else a new one, else the one that has been in flight longest, once it is free.
 * PXL_FULL if all are held. One thread at a time may take. */
pxl_status pxl_image_pool_take(pxl_image_pool *pool, const pxl_image_desc *request,
                               pxl_pooled_image **taken);

/* Null unless the image is from a pool. */
pxl_pooled_image *pxl_as_pooled(const pxl_image *image);

#endif
