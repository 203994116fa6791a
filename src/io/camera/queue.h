/* A streaming camera's buffers. One thread takes them; any thread may give one back. */
#ifndef PXL_IO_CAMERA_QUEUE_H
#define PXL_IO_CAMERA_QUEUE_H

#include "io/camera/setting.h"

typedef struct pxl_capture_queue pxl_capture_queue;
typedef struct pxl_capture_buffer pxl_capture_buffer;

/* A buffer that the driver has finished with. */
typedef struct pxl_capture {
    pxl_capture_buffer *buffer; /* null if none came */
    const char *fault;          /* why it holds no frame, or null */
    uint32_t sequence;
    double time; /* by pxl_seconds() */
    pxl_bytes parts[PXL_MAX_PLANES];
} pxl_capture;

/* Takes over `node`, even after a failure. With a `gpu`, which must stay open until the queue has
 * been stopped, buffers are pinned or registered for it. */
pxl_status pxl_capture_start(pxl_node *node, const pxl_setting *setting, pxl_device *gpu,
                             pxl_capture_queue **queue);

/* Frees the camera for others at once. Buffers that are out stay readable until they are given
 * back. Accepts a null handle. */
void pxl_capture_stop(pxl_capture_queue **queue);

/* Waits up to `seconds`. After a failure, the queue can only be stopped. */
pxl_status pxl_capture_take(pxl_capture_queue *queue, double seconds, pxl_capture *capture);

/* The pixels of a capture without a fault. The image is the buffer's. */
pxl_status pxl_capture_image(const pxl_capture *capture, pxl_image **image);

/* Whether the driver has enough buffers to go on with while those that are out stay out. */
bool pxl_capture_can_spare(pxl_capture_queue *queue);

/* Takes a pxl_capture_buffer, as a frame's `give_back` does. */
void pxl_capture_give_back(void *buffer);

#endif
