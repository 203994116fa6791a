/* The OpenCL 1.2 back end: contexts and memory. Each open device has a context of its own, so one
 * that is lost can be closed and opened again. */
#include "device/opencl/backend.h"

#include <stdlib.h>

static pxl_status opencl_count(unsigned *count)
{
    PXL_TRY(pxl_opencl_load());
    *count = pxl_opencl.device_count;
    return PXL_OK;
}

static void opencl_close(pxl_device *device)
{
    opencl_device *own = device->state;
    if (own->mapping_queue)
        pxl_opencl.clReleaseCommandQueue(own->mapping_queue);
    if (own->context)
        pxl_opencl.clReleaseContext(own->context);
    free(own);
}

static pxl_status opencl_open(pxl_device *device, uint64_t *free_bytes)
{
    const opencl_found *found = &pxl_opencl.devices[device->index];
    PXL_TRY(pxl_opencl_read_limits(found->device, &device->limits));
    opencl_device *own = device->state = calloc(1, sizeof *own);
    if (!own)
        return PXL_OUT_OF_MEMORY("a device");
    const intptr_t properties[] = {OPENCL_CONTEXT_PLATFORM, (intptr_t)found->platform, 0};
    int result = 0;
    own->id = found->device;
    own->build_options = pxl_opencl_build_options(found->type);
    own->context = pxl_opencl.clCreateContext(properties, 1, &own->id, NULL, NULL, &result);
    if (result == 0)
        own->mapping_queue = pxl_opencl.clCreateCommandQueue(own->context, own->id, 0, &result);
    if (result != 0)
        opencl_close(device);
    /* OpenCL does not tell how much is free. */
    *free_bytes = device->info.memory_bytes;
    return pxl_opencl_status(result, "creating its context");
}

static void opencl_free(pxl_device *device, pxl_buffer *buffer)
{
    const opencl_device *own = device->state;
    if (!buffer->handle) {
        pxl_aligned_free(buffer->host);
        return;
    }
    if (buffer->host) {
        pxl_opencl.clEnqueueUnmapMemObject(own->mapping_queue, buffer->handle, buffer->host, 0,
                                           NULL, NULL);
        pxl_opencl.clFinish(own->mapping_queue);
    }
    pxl_opencl.clReleaseMemObject(buffer->handle);
}

/* Pinned memory is a buffer on the host that stays mapped. Drivers know its addresses when they
 * meet them in a copy, and then use the bus directly. */
static pxl_status opencl_allocate(pxl_device *device, pxl_buffer *buffer)
{
    const opencl_device *own = device->state;
    const bool is_pinned = buffer->memory == PXL_MEMORY_PINNED;
    if (is_pinned && buffer->size > device->limits.largest_allocation) {
        /* Slower, but a file may be larger than any buffer. */
        buffer->host = pxl_aligned_allocate(buffer->size);
        return buffer->host ? PXL_OK : PXL_FAIL(PXL_ERROR_MEMORY, "the host is out of memory");
    }
    const uint64_t flags = OPENCL_MEMORY_READ_WRITE | (is_pinned ? OPENCL_MEMORY_ON_HOST : 0);
    int result = 0;
    buffer->handle = pxl_opencl.clCreateBuffer(own->context, flags, buffer->size, NULL, &result);
    if (result == 0 && is_pinned) {
        buffer->host = pxl_opencl.clEnqueueMapBuffer(own->mapping_queue, buffer->handle, true,
                                                     OPENCL_MAP_READ_WRITE, 0, buffer->size, 0,
                                                     NULL, NULL, &result);
        if (result != 0)
            pxl_opencl.clReleaseMemObject(buffer->handle);
    }
    return pxl_opencl_status(result, "the allocation");
}

/* The same trick on the caller's memory. The device never touches the buffer itself, and mapping it
 * to be overwritten keeps a driver from copying anything back. */
static pxl_status opencl_register(pxl_device *device, pxl_buffer *buffer)
{
    const opencl_device *own = device->state;
    int result = 0;
    buffer->handle =
        pxl_opencl.clCreateBuffer(own->context, OPENCL_MEMORY_READ_WRITE | OPENCL_MEMORY_OF_CALLER,
                                  buffer->size, buffer->host, &result);
    if (result == 0) {
        pxl_opencl.clEnqueueMapBuffer(own->mapping_queue, buffer->handle, true,
                                      OPENCL_MAP_TO_OVERWRITE, 0, buffer->size, 0, NULL, NULL,
                                      &result);
        if (result != 0)
            pxl_opencl.clReleaseMemObject(buffer->handle);
    }
    return pxl_opencl_status(result, "pinning it");
}

const pxl_backend pxl_opencl_backend = {
    .name = "opencl",
    .code = "OpenCL C 1.2, compiled on first use",
    .count = opencl_count,
    .describe = pxl_opencl_describe,
    .open = opencl_open,
    .close = opencl_close,
    .allocate = opencl_allocate,
    .register_memory = opencl_register,
    .free = opencl_free,
    .load_module = pxl_opencl_load_module,
    .release_kernel = pxl_opencl_release_kernel,
    .unload_module = pxl_opencl_unload_module,
    .get_kernel = pxl_opencl_get_kernel,
    .create_queue = pxl_opencl_create_queue,
    .destroy_queue = pxl_opencl_destroy_queue,
    .copy = pxl_opencl_copy,
    .clear = pxl_opencl_clear,
    .launch = pxl_opencl_launch,
    .is_idle = pxl_opencl_is_idle,
    .finish = pxl_opencl_finish,
    .create_event = pxl_opencl_create_event,
    .destroy_event = pxl_opencl_destroy_event,
    .record = pxl_opencl_record,
    .await = pxl_opencl_await,
    .has_happened = pxl_opencl_has_happened,
    .wait = pxl_opencl_wait,
};
