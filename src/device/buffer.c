/* Device and pinned memory, and the count that keeps it under the limit. */
#include "device/backend.h"

#include "base/checked.h"
#include "base/error.h"

#include <inttypes.h>

static uint64_t *bytes_held(pxl_device *device, pxl_memory memory)
{
    return memory == PXL_MEMORY_DEVICE ? &device->usage.device_bytes : &device->usage.pinned_bytes;
}

static pxl_status charge(pxl_device *device, pxl_memory memory, uint64_t size)
{
    pxl_device_usage *usage = &device->usage;
    pxl_status status = PXL_OK;
    pxl_mutex_lock(&device->lock);
    if (memory == PXL_MEMORY_DEVICE && size > usage->memory_limit - usage->device_bytes) {
        status = PXL_FAIL(PXL_ERROR_MEMORY,
                          "%s needs %" PRIu64 " more bytes, but %" PRIu64
                          " of its limit of %" PRIu64 " are in use; raise the memory limit",
                          device->info.id, size, usage->device_bytes, usage->memory_limit);
    } else {
        *bytes_held(device, memory) += size;
        usage->peak_device_bytes = pxl_max(usage->peak_device_bytes, usage->device_bytes);
        usage->allocations++;
    }
    pxl_mutex_unlock(&device->lock);
    return status;
}

static void refund(pxl_device *device, pxl_memory memory, uint64_t size)
{
    pxl_mutex_lock(&device->lock);
    *bytes_held(device, memory) -= size;
    pxl_mutex_unlock(&device->lock);
}

pxl_status pxl_buffer_allocate(pxl_device *device, pxl_memory memory, uint64_t size,
                               pxl_buffer *buffer)
{
    *buffer = (pxl_buffer){0};
    if (size == 0 || memory == PXL_MEMORY_HOST)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a buffer needs a size, and pinned or device memory");
    const uint64_t largest =
        memory == PXL_MEMORY_DEVICE ? device->limits.largest_allocation : pxl_host_memory_bytes();
    if (size > largest)
        return PXL_FAIL(PXL_ERROR_MEMORY,
                        "%s cannot allocate %" PRIu64 " bytes in one piece; the most is %" PRIu64,
                        device->info.id, size, largest);
    PXL_TRY(pxl_device_check(device));
    PXL_TRY(charge(device, memory, size));
    pxl_buffer fresh = {.size = size, .memory = memory};
    const pxl_status status = pxl_device_watch(device, device->backend->allocate(device, &fresh));
    if (status != PXL_OK) {
        refund(device, memory, size);
        return PXL_FAIL(status, "cannot allocate %" PRIu64 " bytes of %s memory on %s: %s", size,
                        memory == PXL_MEMORY_DEVICE ? "device" : "pinned", device->info.id,
                        pxl_last_error());
    }
    *buffer = fresh;
    return PXL_OK;
}

void pxl_buffer_free(pxl_device *device, pxl_buffer *buffer)
{
    if (buffer->size == 0)
        return;
    device->backend->free(device, buffer);
    refund(device, buffer->memory, buffer->size);
    *buffer = (pxl_buffer){0};
}

pxl_status pxl_buffer_reserve(pxl_device *device, pxl_memory memory, uint64_t size,
                              pxl_buffer *buffer)
{
    if (size <= buffer->size)
        return PXL_OK;
    pxl_buffer_free(device, buffer);
    return pxl_buffer_allocate(device, memory, size, buffer);
}

pxl_status pxl_buffer_import(pxl_device *device, void *address, uint64_t size, pxl_buffer *buffer)
{
    if (!device->backend->import)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "%s cannot use the caller's device memory",
                        device->info.id);
    *buffer = (pxl_buffer){.size = size, .memory = PXL_MEMORY_DEVICE};
    return ON_DEVICE(device, import(device, address, buffer));
}
