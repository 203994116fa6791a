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

void pxl_staging_destroy(pxl_staging *staging);

#endif
