/* Copies from and to memory that the device cannot reach.
 *
 * A driver copies such memory through one buffer of its own, a frame at a time, which holds all
 * streams together to one core's speed. Here a device has a ring of pinned chunks. Any thread takes
 * the next chunk, fills it and queues its transfer, so copying overlaps the bus, streams copy side
 * by side, and idle threads share a lone stream's frame. */
#ifndef PXL_DEVICE_STAGING_H
#define PXL_DEVICE_STAGING_H

#include "device/device.h"

#include <pixlane/upload.h>

/* The path that a copy from `from` into the device's memory takes. */
pxl_upload_path pxl_path_from(pxl_device *device, pxl_buffer from);

/* The host's side has been read, or written, when this returns. */
pxl_status pxl_copy_staged(pxl_queue *queue, const pxl_copy *copy);

/* Device memory that the host is to read once, as a series of items. */
typedef struct pxl_reading {
    pxl_buffer from;
    uint64_t item_bytes;
    uint64_t item_step; /* pieces start at multiples of so many items, which are a few kB at most */
    /* From several threads, in any order. The items last until it returns. */
    void (*read)(void *user, uint64_t first, const uint8_t *items, uint64_t count);
    void *user;
} pxl_reading;

/* Waits for the queue. Each piece is read where it arrives, while the bus brings others. */
pxl_status pxl_read_in_pieces(pxl_queue *queue, const pxl_reading *reading);

void pxl_staging_destroy(pxl_staging *staging);

#endif
