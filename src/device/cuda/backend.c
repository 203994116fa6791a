/* The CUDA back end, on the driver API. It works in the primary context, made current only for the
 * length of each call, so any thread may call and the caller's own context is left as it was. */
#include "device/backend.h"

#include "base/checked.h"
#include "base/error.h"
#include "device/cuda/driver.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct cuda_queue {
    void *stream;
    void *handover; /* an event, recorded on the caller's streams */
} cuda_queue;

static _Thread_local int enter_result;

static int leave_context(int result)
{
    void *context;
    pxl_cuda.cuCtxPopCurrent(&context);
    return result;
}

/* The driver's result of `call`, made in the device's context. */
#define IN_CONTEXT(device, call)                                                \
    ((enter_result = pxl_cuda.cuCtxPushCurrent((device)->state)) ? enter_result \
                                                                 : leave_context(call))

static int handle_of(unsigned index)
{
    int handle = -1;
    pxl_cuda.cuDeviceGet(&handle, (int)index);
    return handle;
}

/* Zero if the driver is too old to know the attribute. */
static uint32_t attribute(unsigned index, int which)
{
    int value = 0;
    return pxl_cuda.cuDeviceGetAttribute(&value, which, handle_of(index)) == 0 ? value : 0;
}

static pxl_status cuda_count(unsigned *count)
{
    PXL_TRY(pxl_cuda_load());
    *count = pxl_cuda.device_count;
    return PXL_OK;
}

static pxl_status cuda_describe(pxl_candidate *device)
{
    const unsigned index = device->index;
    pxl_device_info *info = &device->info;
    size_t bytes = 0;
    int result = pxl_cuda.cuDeviceGetName(info->name, sizeof info->name - 1, handle_of(index));
    if (result == 0)
        result = pxl_cuda.cuDeviceTotalMem(&bytes, handle_of(index));
    snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", pxl_cuda.version / 1000,
             pxl_cuda.version % 1000 / 10);
    info->type = attribute(index, CUDA_DEVICE_INTEGRATED) ? PXL_DEVICE_INTEGRATED_GPU
                                                          : PXL_DEVICE_DISCRETE_GPU;
    info->compute_units = attribute(index, CUDA_DEVICE_MULTIPROCESSORS);
    info->memory_bytes = bytes;
    pxl_cuda.cuDeviceGetUuid(device->uuid, handle_of(index));
    device->bus_address = pxl_bus_address(attribute(index, CUDA_DEVICE_PCI_DOMAIN),
                                          attribute(index, CUDA_DEVICE_PCI_BUS),
                                          attribute(index, CUDA_DEVICE_PCI_SLOT));
    return pxl_cuda_status(result, "describing a GPU");
}

static void cuda_close(pxl_device *device)
{
    pxl_cuda.cuDevicePrimaryCtxRelease(handle_of(device->index));
}

static pxl_status cuda_open(pxl_device *device, uint64_t *free_bytes)
{
    const unsigned index = device->index;
    if (!attribute(index, CUDA_DEVICE_UNIFIED_ADDRESSING))
        return PXL_FAIL(PXL_ERROR_NO_DEVICE, "it has no unified addressing; use a 64-bit system");
    PXL_TRY(pxl_cuda_status(pxl_cuda.cuDevicePrimaryCtxRetain(&device->state, handle_of(index)),
                            "creating its context"));
    size_t unused = 0;
    size_t total = 0;
    const int result = IN_CONTEXT(device, pxl_cuda.cuMemGetInfo(&unused, &total));
    if (result != 0)
        cuda_close(device);
    *free_bytes = unused;
    device->limits = (pxl_limits){
        .most_lanes = attribute(index, CUDA_DEVICE_MAX_THREADS),
        .most_group_bytes = pxl_max(attribute(index, CUDA_DEVICE_MAX_SHARED),
                                    attribute(index, CUDA_DEVICE_MAX_SHARED_OPT_IN)),
        .largest_allocation = total,
        .has_addresses = true,
        .kernels_reach_pinned = true,
    };
    return pxl_cuda_status(result, "asking for its free memory");
}

/* With unified addressing, pinned memory has one address for host and device. */
static cuda_address address_of(pxl_buffer buffer)
{
    return buffer.host ? (uintptr_t)buffer.host : (uintptr_t)buffer.handle + buffer.offset;
}

static pxl_status cuda_allocate(pxl_device *device, pxl_buffer *buffer)
{
    int result;
    if (buffer->memory == PXL_MEMORY_PINNED) {
        result = IN_CONTEXT(device, pxl_cuda.cuMemHostAlloc(&buffer->handle, buffer->size,
                                                            CUDA_HOST_PORTABLE | CUDA_HOST_MAPPED));
        buffer->host = buffer->handle;
    } else {
        cuda_address address = 0;
        result = IN_CONTEXT(device, pxl_cuda.cuMemAlloc(&address, buffer->size));
        buffer->handle = (void *)(uintptr_t)address;
    }
    return pxl_cuda_status(result, "the allocation");
}

static void cuda_free(pxl_device *device, pxl_buffer *buffer)
{
    (void)IN_CONTEXT(device, buffer->memory == PXL_MEMORY_PINNED
                                 ? pxl_cuda.cuMemFreeHost(buffer->handle)
                                 : pxl_cuda.cuMemFree(address_of(*buffer)));
}

/* A kernel that strays kills the context, so a wrong pointer is caught here instead. */
static pxl_status cuda_import(pxl_device *device, void *address, pxl_buffer *buffer)
{
    const cuda_address first = (uintptr_t)address;
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    cuda_address start = 0;
    size_t size = 0;
    int attributes[] = {CUDA_POINTER_MEMORY_TYPE, CUDA_POINTER_IS_MANAGED,
                        CUDA_POINTER_DEVICE_ORDINAL, CUDA_POINTER_RANGE_START,
                        CUDA_POINTER_RANGE_SIZE};
    void *values[] = {&type, &managed, &ordinal, &start, &size};
    int result = IN_CONTEXT(device, pxl_cuda.cuPointerGetAttributes(5, attributes, values, first));
    /* Older drivers do not tell the range. */
    if (result == CUDA_INVALID_VALUE)
        result = IN_CONTEXT(device, pxl_cuda.cuPointerGetAttributes(3, attributes, values, first));
    PXL_TRY(pxl_cuda_status(result, "looking up a device address"));
    if (type == 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "%p is not CUDA memory; for host memory use pxl_image_wrap()", address);
    if (type == CUDA_MEMORY_DEVICE && !managed && ordinal != (int)device->index)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%p is memory of cuda:%d, not of %s; open that device",
                        address, ordinal, device->info.id);
    if (size != 0 && first - start + buffer->size > size)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "it runs %" PRIu64 " bytes past the end of its CUDA allocation; check the "
                        "size, format and pitch",
                        (uint64_t)(first - start + buffer->size - size));
    buffer->handle = address;
    return PXL_OK;
}

static pxl_status cuda_load_module(pxl_device *device, const pxl_module *module, void **loaded)
{
    const void *const images[] = {module->cuda_fatbin, module->cuda_ptx};
    int result = CUDA_INVALID_VALUE;
    for (size_t i = 0; i < PXL_COUNT(images) && result != 0 && result != CUDA_OUT_OF_MEMORY; i++)
        if (images[i])
            result = IN_CONTEXT(device, pxl_cuda.cuModuleLoadData(loaded, images[i]));
    return pxl_cuda_status(result, "loading kernels");
}

static void cuda_unload_module(pxl_device *device, void *loaded)
{
    (void)IN_CONTEXT(device, pxl_cuda.cuModuleUnload(loaded));
}

static int prepare_function(const pxl_device *device, void *module, pxl_kernel *kernel)
{
    int most_lanes = 0;
    int result = pxl_cuda.cuModuleGetFunction(&kernel->handle, module, kernel->info->name);
    if (result == 0)
        result =
            pxl_cuda.cuFuncGetAttribute(&most_lanes, CUDA_FUNCTION_MAX_THREADS, kernel->handle);
    const uint32_t opt_in = attribute(device->index, CUDA_DEVICE_MAX_SHARED_OPT_IN);
    if (result == 0 && opt_in > attribute(device->index, CUDA_DEVICE_MAX_SHARED))
        result = pxl_cuda.cuFuncSetAttribute(kernel->handle, CUDA_FUNCTION_MAX_DYNAMIC_SHARED,
                                             (int)opt_in);
    kernel->most_lanes = pxl_min(kernel->most_lanes, most_lanes);
    return result;
}

static pxl_status cuda_get_kernel(pxl_device *device, void *loaded, pxl_kernel *kernel)
{
    return pxl_cuda_status(IN_CONTEXT(device, prepare_function(device, loaded, kernel)),
                           "loading a kernel");
}

static void *stream_of(const pxl_queue *queue)
{
    return ((const cuda_queue *)queue->handle)->stream;
}

static void cuda_destroy_queue(pxl_queue *queue)
{
    cuda_queue *own = queue->handle;
    if (own->handover)
        (void)IN_CONTEXT(queue->device, pxl_cuda.cuEventDestroy(own->handover));
    if (own->stream)
        (void)IN_CONTEXT(queue->device, pxl_cuda.cuStreamDestroy(own->stream));
    free(own);
}

static pxl_status cuda_create_queue(pxl_queue *queue)
{
    cuda_queue *own = queue->handle = calloc(1, sizeof *own);
    if (!own)
        return PXL_OUT_OF_MEMORY("a queue");
    int result =
        IN_CONTEXT(queue->device, pxl_cuda.cuStreamCreate(&own->stream, CUDA_STREAM_NON_BLOCKING));
    if (result == 0)
        result =
            IN_CONTEXT(queue->device, pxl_cuda.cuEventCreate(&own->handover, CUDA_EVENT_NO_TIMING));
    if (result != 0)
        cuda_destroy_queue(queue);
    return pxl_cuda_status(result, "creating a stream");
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

static pxl_status cuda_copy(pxl_queue *queue, const pxl_copy *copy)
{
    return pxl_cuda_status(IN_CONTEXT(queue->device, copy_rows(copy, stream_of(queue))), "a copy");
}

static pxl_status cuda_clear(pxl_queue *queue, pxl_buffer buffer)
{
    const int result =
        IN_CONTEXT(queue->device,
                   pxl_cuda.cuMemsetD8Async(address_of(buffer), 0, buffer.size, stream_of(queue)));
    return pxl_cuda_status(result, "clearing memory");
}

static pxl_status cuda_launch(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                              uint32_t count)
{
    cuda_address buffers[KERNEL_MAX_BUFFERS];
    for (size_t i = 0; i < KERNEL_MAX_BUFFERS; i++)
        buffers[i] = address_of(launch->buffers[i]);
    void *arguments[] = {(void *)launch->params, buffers, &first};
    const int result =
        IN_CONTEXT(queue->device,
                   pxl_cuda.cuLaunchKernel(launch->kernel->handle, count, 1, 1, launch->lanes, 1, 1,
                                           launch->group_bytes, stream_of(queue), arguments, NULL));
    return pxl_cuda_status(result, "launching a kernel");
}

static int follow_stream(const cuda_queue *own, void *stream)
{
    const int result = pxl_cuda.cuEventRecord(own->handover, stream);
    return result != 0 ? result : pxl_cuda.cuStreamWaitEvent(own->stream, own->handover, 0);
}

static pxl_status cuda_follow(pxl_queue *queue, void *stream)
{
    return pxl_cuda_status(IN_CONTEXT(queue->device, follow_stream(queue->handle, stream)),
                           "waiting for the image's stream");
}

static bool cuda_is_idle(pxl_queue *queue)
{
    return IN_CONTEXT(queue->device, pxl_cuda.cuStreamQuery(stream_of(queue))) != CUDA_NOT_READY;
}

static pxl_status cuda_finish(pxl_queue *queue)
{
    return pxl_cuda_status(
        IN_CONTEXT(queue->device, pxl_cuda.cuStreamSynchronize(stream_of(queue))),
        "work on the GPU");
}

const pxl_backend pxl_cuda_backend = {
    .name = "cuda",
    .code = PXL_CUDA_CODE,
    .count = cuda_count,
    .describe = cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .allocate = cuda_allocate,
    .import = cuda_import,
    .free = cuda_free,
    .load_module = cuda_load_module,
    .unload_module = cuda_unload_module,
    .get_kernel = cuda_get_kernel,
    .create_queue = cuda_create_queue,
    .destroy_queue = cuda_destroy_queue,
    .copy = cuda_copy,
    .clear = cuda_clear,
    .launch = cuda_launch,
    .follow = cuda_follow,
    .is_idle = cuda_is_idle,
    .finish = cuda_finish,
};
