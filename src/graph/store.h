/* A whole image that passes read or write: the caller's, or one of our own between two passes. */
#ifndef PXL_GRAPH_STORE_H
#define PXL_GRAPH_STORE_H

#include "graph/tile.h"
#include "graph/workspace.h"

typedef enum pxl_place {
    PXL_PLACE_USABLE, /* kernels work on it where it is */
    PXL_PLACE_DEVICE, /* there, but not laid out as kernels need */
    PXL_PLACE_HOST,
    PXL_PLACE_EXTERNAL,
} pxl_place;

typedef struct pxl_store {
    pxl_shape shape;
    pxl_place place;
    bool is_read_back; /* in host memory, where an upload may read it sooner than the queue would */
    pxl_tile whole;
    pxl_buffer memory;        /* our own, or empty */
    pxl_temporary_file *file; /* our own, or null */
    struct pxl_store *next;   /* for its owner's list */
} pxl_store;

/* Puts the first queue behind whatever produces the image. */
pxl_status pxl_store_wrap(pxl_workspace *workspace, const pxl_image *image, pxl_store *store);

/* These two leave the samples undefined. The store must stay where it is. */
pxl_status pxl_store_create_on_device(pxl_workspace *workspace, const pxl_shape *shape,
                                      pxl_store *store);
pxl_status pxl_store_create_in_file(const pxl_shape *shape, pxl_store *store);

void pxl_store_release(pxl_workspace *workspace, pxl_store *store);

/* Queues a copy of the tile's box. External pixels have been read or written on return. */
pxl_status pxl_store_load(pxl_workspace *workspace, pxl_queue *queue, const pxl_store *store,
                          const pxl_tile *tile);
pxl_status pxl_store_save(pxl_workspace *workspace, pxl_queue *queue, const pxl_store *store,
                          const pxl_tile *tile);

#endif
