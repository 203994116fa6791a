/* CUDA's memory: ours, and the caller's on the device or the host. */
#include "device/cuda/backend.h"

#include <inttypes.h>

pxl_status pxl_cuda_allocate(pxl_device *device, pxl_buffer *buffer)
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

/* Writable first: pinned read-only, a page that has never been written would be the system's shared
 * page of zeros, and stay so whatever the producer wrote. */
static int register_pages(const pxl_buffer *buffer)
{
    const int result = pxl_cuda.cuMemHostRegister(buffer->host, buffer->size, CUDA_HOST_PORTABLE);
    if (result == 0 || result == CUDA_ALREADY_REGISTERED)
        return result;
    const unsigned flags = CUDA_HOST_PORTABLE | CUDA_REGISTER_READ_ONLY;
    return pxl_cuda.cuMemHostRegister(buffer->host, buffer->size, flags) == 0 ? 0 : result;
}

pxl_status pxl_cuda_register(pxl_device *device, pxl_buffer *buffer)
{
    const int result = IN_CONTEXT(device, register_pages(buffer));
    const pxl_status status = pxl_cuda_status(result, "pinning it");
    if (status != PXL_ERROR_DEVICE)
        return status;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "%s (CUDA error %d)",
                    result == CUDA_ALREADY_REGISTERED
                        ? "it is pinned already; if that was your doing, use pxl_image_wrap()"
                        : "the driver cannot pin this kind of mapping, as with a device's memory",
                    result);
}

static bool is_known(pxl_device *device, const uint8_t *address)
{
    unsigned type = 0;
    return IN_CONTEXT(device, pxl_cuda.cuPointerGetAttributes(1, (int[]){CUDA_POINTER_MEMORY_TYPE},
                                                              (void *[]){&type},
                                                              (uintptr_t)address)) == 0 &&
           type != 0;
}

bool pxl_cuda_is_pinned(pxl_device *device, pxl_buffer buffer)
{
    return is_known(device, buffer.host) && is_known(device, buffer.host + buffer.size - 1);
}

void pxl_cuda_free(pxl_device *device, pxl_buffer *buffer)
{
    (void)IN_CONTEXT(
        device, buffer->memory == PXL_MEMORY_HOST     ? pxl_cuda.cuMemHostUnregister(buffer->host)
                : buffer->memory == PXL_MEMORY_PINNED ? pxl_cuda.cuMemFreeHost(buffer->handle)
                                                      : pxl_cuda.cuMemFree(address_of(*buffer)));
}

/* A kernel that strays kills the context, so a wrong pointer is caught here instead. */
pxl_status pxl_cuda_import(pxl_device *device, void *address, pxl_buffer *buffer)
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
