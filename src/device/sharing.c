#include "device/sharing.h"

#include "device/backend.h"

pxl_status pxl_sharing_check(pxl_device *device)
{
    if (!device->backend->check_sharing)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "only CUDA shares memory with OpenGL, and this is %s", device->info.id);
    return ON_DEVICE(device, check_sharing(device));
}

pxl_status pxl_share(pxl_device *device, uint32_t gl_buffer, void **shared)
{
    void *fresh = NULL;
    PXL_TRY(ON_DEVICE(device, share(device, gl_buffer, &fresh)));
    *shared = fresh;
    return PXL_OK;
}

void pxl_unshare(pxl_device *device, void **shared)
{
    if (*shared)
        device->backend->unshare(device, *shared);
    *shared = NULL;
}

pxl_status pxl_queue_map(pxl_queue *queue, void **shared, size_t count, pxl_buffer *buffers)
{
    return ON_DEVICE(queue->device, map(queue, shared, count, buffers));
}

pxl_status pxl_queue_unmap(pxl_queue *queue, void **shared, size_t count)
{
    /* Even on a lost device, so that OpenGL has its buffers back. */
    return pxl_device_watch(queue->device, queue->device->backend->unmap(queue, shared, count));
}
