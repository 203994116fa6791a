/* Work on an OpenCL queue. A driver may sit on work until it is flushed, so every piece is. */
#include "device/opencl/backend.h"

#include "base/checked.h"

#include <stdlib.h>

typedef struct opencl_queue {
    void *handle;
    /* Of the last piece of work. It tells when the queue is idle, and some drivers report a failure
     * nowhere else. */
    void *event;
} opencl_queue;

/* The arguments of a kernel, in the order of KERNEL in kernel/opencl.h. */
enum {
    PARAMS,
    PLACES,
    GROUP_MEMORY,
    FIRST_BUFFER,
};

pxl_status pxl_opencl_create_queue(pxl_queue *queue)
{
    const opencl_device *device = queue->device->state;
    opencl_queue *own = queue->handle = calloc(1, sizeof *own);
    if (!own)
        return PXL_OUT_OF_MEMORY("a queue");
    int result = 0;
    own->handle = pxl_opencl.clCreateCommandQueue(device->context, device->id, 0, &result);
    if (result != 0)
        free(own);
    return pxl_opencl_status(result, "creating a queue");
}

static void keep_event(opencl_queue *own, void *event)
{
    if (own->event)
        pxl_opencl.clReleaseEvent(own->event);
    own->event = event;
}

void pxl_opencl_destroy_queue(pxl_queue *queue)
{
    opencl_queue *own = queue->handle;
    keep_event(own, NULL);
    pxl_opencl.clReleaseCommandQueue(own->handle);
    free(own);
}

/* Follows each call that queues work. */
static int start_work(opencl_queue *own, int result, void *event)
{
    if (result != 0)
        return result;
    keep_event(own, event);
    return pxl_opencl.clFlush(own->handle);
}

static int copy_row(opencl_queue *own, const pxl_copy *copy, uint64_t row)
{
    const pxl_buffer to = pxl_buffer_slice(copy->to, row * copy->to_pitch, copy->row_bytes);
    const pxl_buffer from = pxl_buffer_slice(copy->from, row * copy->from_pitch, copy->row_bytes);
    void *event = NULL;
    int result;
    if (to.host)
        result = pxl_opencl.clEnqueueReadBuffer(own->handle, from.handle, false, from.offset,
                                                from.size, to.host, 0, NULL, &event);
    else if (from.host)
        result = pxl_opencl.clEnqueueWriteBuffer(own->handle, to.handle, false, to.offset, to.size,
                                                 from.host, 0, NULL, &event);
    else
        result = pxl_opencl.clEnqueueCopyBuffer(own->handle, from.handle, to.handle, from.offset,
                                                to.offset, to.size, 0, NULL, &event);
    return start_work(own, result, event);
}

static int copy_rectangle(opencl_queue *own, const pxl_copy *copy)
{
    const size_t region[] = {copy->row_bytes, copy->rows, 1};
    const size_t to[] = {copy->to.host ? 0 : copy->to.offset, 0, 0};
    const size_t from[] = {copy->from.host ? 0 : copy->from.offset, 0, 0};
    void *event = NULL;
    int result;
    if (copy->to.host)
        result = pxl_opencl.clEnqueueReadBufferRect(own->handle, copy->from.handle, false, from, to,
                                                    region, copy->from_pitch, 0, copy->to_pitch, 0,
                                                    copy->to.host, 0, NULL, &event);
    else if (copy->from.host)
        result = pxl_opencl.clEnqueueWriteBufferRect(own->handle, copy->to.handle, false, to, from,
                                                     region, copy->to_pitch, 0, copy->from_pitch, 0,
                                                     copy->from.host, 0, NULL, &event);
    else
        result = pxl_opencl.clEnqueueCopyBufferRect(own->handle, copy->from.handle, copy->to.handle,
                                                    from, to, region, copy->from_pitch, 0,
                                                    copy->to_pitch, 0, 0, NULL, &event);
    return start_work(own, result, event);
}

pxl_status pxl_opencl_copy(pxl_queue *queue, const pxl_copy *copy)
{
    if (copy->to.host && copy->from.host) {
        PXL_TRY(pxl_opencl_finish(queue));
        pxl_copy_on_host(copy);
        return PXL_OK;
    }
    /* A driver may refuse a rectangle, as when its last row's padding lies past the buffer. */
    int result = copy->rows > 1 ? copy_rectangle(queue->handle, copy) : OPENCL_INVALID_VALUE;
    if (result == OPENCL_INVALID_VALUE) {
        result = 0;
        for (uint64_t row = 0; row < copy->rows && result == 0; row++)
            result = copy_row(queue->handle, copy, row);
    }
    return pxl_opencl_queue_status(result, "a copy");
}

pxl_status pxl_opencl_clear(pxl_queue *queue, pxl_buffer buffer)
{
    opencl_queue *own = queue->handle;
    const uint32_t zero = 0;
    const size_t pattern_size = (buffer.offset | buffer.size) % sizeof zero ? 1 : sizeof zero;
    void *event = NULL;
    const int result =
        pxl_opencl.clEnqueueFillBuffer(own->handle, buffer.handle, &zero, pattern_size,
                                       buffer.offset, buffer.size, 0, NULL, &event);
    return pxl_opencl_queue_status(start_work(own, result, event), "clearing memory");
}

static int set_arguments(void *kernel, const pxl_launch *launch, uint32_t first)
{
    kernel_places places = {.first_group = first};
    int result = 0;
    for (uint32_t i = 0; i < KERNEL_MAX_BUFFERS && result == 0; i++) {
        const pxl_buffer *buffer = &launch->buffers[i];
        places.offsets[i] = buffer->offset;
        result = pxl_opencl.clSetKernelArg(kernel, FIRST_BUFFER + i, sizeof buffer->handle,
                                           &buffer->handle);
    }
    if (result == 0)
        result = pxl_opencl.clSetKernelArg(kernel, PARAMS, launch->params_size, launch->params);
    if (result == 0)
        result = pxl_opencl.clSetKernelArg(kernel, PLACES, sizeof places, &places);
    /* A size of zero is not allowed. */
    if (result == 0)
        result =
            pxl_opencl.clSetKernelArg(kernel, GROUP_MEMORY, pxl_max(launch->group_bytes, 16), NULL);
    return result;
}

pxl_status pxl_opencl_launch(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                             uint32_t count)
{
    opencl_queue *own = queue->handle;
    opencl_kernel *kernel = launch->kernel->handle;
    const size_t lanes = launch->lanes;
    const size_t lanes_in_all = lanes * count;
    void *event = NULL;
    pxl_mutex_lock(&kernel->lock);
    int result = set_arguments(kernel->handle, launch, first);
    if (result == 0)
        result = pxl_opencl.clEnqueueNDRangeKernel(own->handle, kernel->handle, 1, NULL,
                                                   &lanes_in_all, &lanes, 0, NULL, &event);
    pxl_mutex_unlock(&kernel->lock);
    return pxl_opencl_queue_status(start_work(own, result, event), "launching a kernel");
}

/* Positive while there is work, zero when it is done, and negative if it failed. */
static int progress_of(void *event)
{
    int status = 0;
    const int result =
        event ? pxl_opencl.clGetEventInfo(event, OPENCL_EVENT_STATUS, sizeof status, &status, NULL)
              : 0;
    return result != 0 ? result : status;
}

bool pxl_opencl_is_idle(pxl_queue *queue)
{
    return progress_of(((const opencl_queue *)queue->handle)->event) <= 0;
}

pxl_status pxl_opencl_finish(pxl_queue *queue)
{
    opencl_queue *own = queue->handle;
    int result = pxl_opencl.clFinish(own->handle);
    const int progress = progress_of(own->event);
    if (result == 0 && progress < 0)
        result = progress;
    keep_event(own, NULL);
    return pxl_opencl_queue_status(result, "work on the device");
}

/* An event of ours holds that of the last piece of work before it, or null. */
pxl_status pxl_opencl_create_event(pxl_event *event, pxl_waiting waiting)
{
    (void)waiting;
    event->handle = NULL;
    return PXL_OK;
}

void pxl_opencl_destroy_event(pxl_event *event)
{
    if (event->handle)
        pxl_opencl.clReleaseEvent(event->handle);
}

pxl_status pxl_opencl_record(pxl_queue *queue, pxl_event *event)
{
    void *last = ((const opencl_queue *)queue->handle)->event;
    if (last)
        PXL_TRY(pxl_opencl_status(pxl_opencl.clRetainEvent(last), "recording an event"));
    pxl_opencl_destroy_event(event);
    event->handle = last;
    return PXL_OK;
}

pxl_status pxl_opencl_await(pxl_queue *queue, const pxl_event *event)
{
    if (!event->handle)
        return PXL_OK;
    opencl_queue *own = queue->handle;
    void *barrier = NULL;
    const int result =
        pxl_opencl.clEnqueueBarrierWithWaitList(own->handle, 1, &event->handle, &barrier);
    return pxl_opencl_queue_status(start_work(own, result, barrier), "waiting for an upload");
}

bool pxl_opencl_has_happened(const pxl_event *event)
{
    return progress_of(event->handle) <= 0;
}

pxl_status pxl_opencl_wait(const pxl_event *event)
{
    const int result = event->handle ? pxl_opencl.clWaitForEvents(1, &event->handle) : 0;
    return pxl_opencl_queue_status(result, "work on the device");
}
