/* Buffers of the OpenGL context that is current, as device memory. */
#ifndef PXL_DEVICE_SHARING_H
#define PXL_DEVICE_SHARING_H

#include "device/device.h"

/* Succeeds if the device can share with that context, and otherwise says why not. */
pxl_status pxl_sharing_check(pxl_device *device);

pxl_status pxl_share(pxl_device *device, uint32_t gl_buffer, void **shared);

/* Takes one that is null, or that is not mapped. */
void pxl_unshare(pxl_device *device, void **shared);

/* Later work on the queue waits for OpenGL's so far, and may use `buffers`. All or none. */
pxl_status pxl_queue_map(pxl_queue *queue, void **shared, size_t count, pxl_buffer *buffers);

/* OpenGL's later work waits for the queue's so far. */
pxl_status pxl_queue_unmap(pxl_queue *queue, void **shared, size_t count);

#endif
