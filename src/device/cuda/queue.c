/* Work on a CUDA stream, and events. */
#include "device/cuda/backend.h"

pxl_status pxl_cuda_create_queue(pxl_queue *queue)
{
    return pxl_cuda_status(IN_CONTEXT(queue->device, pxl_cuda.cuStreamCreate(
                                                         &queue->handle, CUDA_STREAM_NON_BLOCKING)),
                           "creating a stream");
}

void pxl_cuda_destroy_queue(pxl_queue *queue)
{
    (void)IN_CONTEXT(queue->device, pxl_cuda.cuStreamDestroy(queue->handle));
}

static cuda_copy_side copy_side(pxl_buffer buffer, uint64_t pitch)
{
    return (cuda_copy_side){.memory_type = buffer.host ? CUDA_MEMORY_HOST : CUDA_MEMORY_DEVICE,
                            .host = buffer.host,
                            .device = address_of(buffer),
                            .pitch = pitch};
}

static int copy_rows(const pxl_copy *copy, void *stream)
{
    int result;
    if (copy->rows > 1) {
        const cuda_copy_2d pitched = {copy_side(copy->from, copy->from_pitch),
                                      copy_side(copy->to, copy->to_pitch), copy->row_bytes,
                                      copy->rows};
        result = pxl_cuda.cuMemcpy2DAsync(&pitched, stream);
        /* The driver may refuse huge pitches, and within a device any that it did not choose. */
        if (result != CUDA_INVALID_VALUE)
            return result;
    }
    result = 0;
    for (uint64_t row = 0; row < copy->rows && result == 0; row++)
        result = pxl_cuda.cuMemcpyAsync(address_of(copy->to) + row * copy->to_pitch,
                                        address_of(copy->from) + row * copy->from_pitch,
                                        copy->row_bytes, stream);
    return result;
}

pxl_status pxl_cuda_copy(pxl_queue *queue, const pxl_copy *copy)
{
    return pxl_cuda_status(IN_CONTEXT(queue->device, copy_rows(copy, queue->handle)), "a copy");
}

pxl_status pxl_cuda_clear(pxl_queue *queue, pxl_buffer buffer)
{
    const int result = IN_CONTEXT(
        queue->device, pxl_cuda.cuMemsetD8Async(address_of(buffer), 0, buffer.size, queue->handle));
    return pxl_cuda_status(result, "clearing memory");
}

pxl_status pxl_cuda_launch(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                           uint32_t count)
{
    cuda_address buffers[KERNEL_MAX_BUFFERS];
    for (size_t i = 0; i < KERNEL_MAX_BUFFERS; i++)
        buffers[i] = address_of(launch->buffers[i]);
    void *arguments[] = {(void *)launch->params, buffers, &first};
    const int result =
        IN_CONTEXT(queue->device,
                   pxl_cuda.cuLaunchKernel(launch->kernel->handle, count, 1, 1, launch->lanes, 1, 1,
                                           launch->group_bytes, queue->handle, arguments, NULL));
    return pxl_cuda_status(result, "launching a kernel");
}

bool pxl_cuda_is_idle(pxl_queue *queue)
{
    return IN_CONTEXT(queue->device, pxl_cuda.cuStreamQuery(queue->handle)) != CUDA_NOT_READY;
}

pxl_status pxl_cuda_finish(pxl_queue *queue)
{
    return pxl_cuda_status(IN_CONTEXT(queue->device, pxl_cuda.cuStreamSynchronize(queue->handle)),
                           "work on the GPU");
}

pxl_status pxl_cuda_finish_all(pxl_device *device)
{
    return pxl_cuda_status(IN_CONTEXT(device, pxl_cuda.cuCtxSynchronize()), "work on the GPU");
}

pxl_status pxl_cuda_create_event(pxl_event *event, pxl_waiting waiting)
{
    const unsigned flags = CUDA_EVENT_NO_TIMING | (waiting == PXL_SLEEPING ? CUDA_EVENT_SLEEPS : 0);
    return pxl_cuda_status(IN_CONTEXT(event->device, pxl_cuda.cuEventCreate(&event->handle, flags)),
                           "creating an event");
}

void pxl_cuda_destroy_event(pxl_event *event)
{
    (void)IN_CONTEXT(event->device, pxl_cuda.cuEventDestroy(event->handle));
}

pxl_status pxl_cuda_record(pxl_queue *queue, pxl_event *event)
{
    return pxl_cuda_status(
        IN_CONTEXT(queue->device, pxl_cuda.cuEventRecord(event->handle, queue->handle)),
        "marking a stream");
}

pxl_status pxl_cuda_await(pxl_queue *queue, const pxl_event *event)
{
    return pxl_cuda_status(
        IN_CONTEXT(queue->device, pxl_cuda.cuStreamWaitEvent(queue->handle, event->handle, 0)),
        "ordering two streams");
}

bool pxl_cuda_has_happened(const pxl_event *event)
{
    return IN_CONTEXT(event->device, pxl_cuda.cuEventQuery(event->handle)) != CUDA_NOT_READY;
}

pxl_status pxl_cuda_wait(const pxl_event *event)
{
    return pxl_cuda_status(IN_CONTEXT(event->device, pxl_cuda.cuEventSynchronize(event->handle)),
                           "work on the GPU");
}
