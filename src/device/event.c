/* Events, and the waits between queues, the caller's streams and the host. */
#include "device/backend.h"

void pxl_event_destroy(pxl_event *event)
{
    if (event->device)
        event->device->backend->destroy_event(event);
    *event = (pxl_event){0};
}

bool pxl_event_has_happened(const pxl_event *event)
{
    return !event->device || event->device->backend->has_happened(event);
}

pxl_status pxl_event_wait(const pxl_event *event)
{
    if (!event->device)
        return PXL_OK;
    /* Even on a lost device, so that the driver lets go of the host's memory. */
    const pxl_status status = pxl_device_watch(event->device, event->device->backend->wait(event));
    PXL_TRY(pxl_device_check(event->device));
    return status;
}

pxl_status pxl_queue_record(pxl_queue *queue, pxl_waiting waiting, pxl_event *event)
{
    if (!queue->device->backend->record)
        return PXL_OK;
    if (!event->device) {
        pxl_event fresh = {.device = queue->device};
        PXL_TRY(ON_DEVICE(queue->device, create_event(&fresh, waiting)));
        *event = fresh;
    }
    return ON_DEVICE(queue->device, record(queue, event));
}

pxl_status pxl_queue_await(pxl_queue *queue, const pxl_event *event)
{
    if (!event->device)
        return PXL_OK;
    if (!pxl_device_shares_memory(queue->device, event->device))
        return pxl_event_wait(event);
    return ON_DEVICE(queue->device, await(queue, event));
}

pxl_status pxl_queue_of_stream(pxl_device *device, void *stream, pxl_queue *queue)
{
    if (!device->limits.has_streams)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%s has no CUDA streams; open \"cuda\"",
                        device->info.id);
    *queue = (pxl_queue){.device = device, .handle = stream};
    return PXL_OK;
}

pxl_status pxl_queue_follow(pxl_queue *queue, void *stream)
{
    pxl_queue theirs;
    PXL_TRY(pxl_queue_of_stream(queue->device, stream, &theirs));
    PXL_TRY(pxl_queue_record(&theirs, PXL_SPINNING, &queue->handover));
    return pxl_queue_await(queue, &queue->handover);
}
