/* What the files of the CUDA back end share. backend.h one level up gives each call's meaning. */
#ifndef PXL_DEVICE_CUDA_BACKEND_H
#define PXL_DEVICE_CUDA_BACKEND_H

#include "device/backend.h"
#include "device/cuda/driver.h"

extern _Thread_local int pxl_cuda_enter_result;

static inline int leave_context(int result)
{
    void *context;
    pxl_cuda.cuCtxPopCurrent(&context);
    return result;
}

/* The driver's result of `call`, made in the device's context. */
#define IN_CONTEXT(device, call)                                                                  \
    ((pxl_cuda_enter_result = pxl_cuda.cuCtxPushCurrent((device)->state)) ? pxl_cuda_enter_result \
                                                                          : leave_context(call))

/* With unified addressing, pinned memory has one address for host and device. */
static inline cuda_address address_of(pxl_buffer buffer)
{
    return buffer.host ? (uintptr_t)buffer.host : (uintptr_t)buffer.handle + buffer.offset;
}

pxl_status pxl_cuda_allocate(pxl_device *device, pxl_buffer *buffer);
pxl_status pxl_cuda_register(pxl_device *device, pxl_buffer *buffer);
bool pxl_cuda_is_pinned(pxl_device *device, pxl_buffer buffer);
void pxl_cuda_free(pxl_device *device, pxl_buffer *buffer);
pxl_status pxl_cuda_import(pxl_device *device, void *address, pxl_buffer *buffer);

pxl_status pxl_cuda_create_queue(pxl_queue *queue);
void pxl_cuda_destroy_queue(pxl_queue *queue);
pxl_status pxl_cuda_copy(pxl_queue *queue, const pxl_copy *copy);
pxl_status pxl_cuda_clear(pxl_queue *queue, pxl_buffer buffer);
pxl_status pxl_cuda_launch(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                           uint32_t count);
bool pxl_cuda_is_idle(pxl_queue *queue);
pxl_status pxl_cuda_finish(pxl_queue *queue);
pxl_status pxl_cuda_finish_all(pxl_device *device);
pxl_status pxl_cuda_create_event(pxl_event *event, pxl_waiting waiting);
void pxl_cuda_destroy_event(pxl_event *event);
pxl_status pxl_cuda_record(pxl_queue *queue, pxl_event *event);
pxl_status pxl_cuda_await(pxl_queue *queue, const pxl_event *event);
bool pxl_cuda_has_happened(const pxl_event *event);
pxl_status pxl_cuda_wait(const pxl_event *event);

pxl_status pxl_cuda_check_sharing(pxl_device *device);
pxl_status pxl_cuda_share(pxl_device *device, uint32_t gl_buffer, void **shared);
void pxl_cuda_unshare(pxl_device *device, void *shared);
pxl_status pxl_cuda_map(pxl_queue *queue, void **shared, size_t count, pxl_buffer *buffers);
pxl_status pxl_cuda_unmap(pxl_queue *queue, void **shared, size_t count);

#endif
