/* OpenGL's buffers as CUDA memory. */
#include "device/cuda/backend.h"

#define MOST_GPUS 16

/* Here the driver answers 999, or 304, to a context that it cannot work with. Elsewhere those mean
 * that it is broken, which would cost the caller a device that is sound. */
static pxl_status sharing_status(int result, const char *doing)
{
    if (result != CUDA_UNKNOWN && result != CUDA_OPERATING_SYSTEM &&
        result != CUDA_INVALID_GRAPHICS_CONTEXT && result != CUDA_NOT_SUPPORTED)
        return pxl_cuda_status(result, doing);
    return PXL_FAIL(PXL_ERROR_DEVICE,
                    "%s failed: CUDA cannot work with this OpenGL context, as under WSL or MIG, or "
                    "where the two come from different drivers (CUDA error %d)",
                    doing, result);
}

pxl_status pxl_cuda_check_sharing(pxl_device *device)
{
    if (pxl_cuda.lacks_for_sharing)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "the CUDA driver lacks %s; install NVIDIA's whole driver",
                        pxl_cuda.lacks_for_sharing);
    unsigned count = 0;
    int drawing[MOST_GPUS];
    int own = -1;
    pxl_cuda.cuDeviceGet(&own, (int)device->index);
    const int result = IN_CONTEXT(
        device, pxl_cuda.cuGLGetDevices(&count, drawing, MOST_GPUS, CUDA_GL_ALL_DEVICES));
    if (result != 0 || count == 0)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "the context is on no GPU that CUDA can use (CUDA error %d)", result);
    for (unsigned i = 0; i < count && i < MOST_GPUS; i++)
        if (drawing[i] == own)
            return PXL_OK;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "the context is on cuda:%d, and this is %s", drawing[0],
                    device->info.id);
}

pxl_status pxl_cuda_share(pxl_device *device, uint32_t gl_buffer, void **shared)
{
    return sharing_status(
        IN_CONTEXT(device, pxl_cuda.cuGraphicsGLRegisterBuffer(shared, gl_buffer, 0)),
        "sharing a buffer");
}

void pxl_cuda_unshare(pxl_device *device, void *shared)
{
    (void)IN_CONTEXT(device, pxl_cuda.cuGraphicsUnregisterResource(shared));
}

static int map_buffers(void *stream, void **shared, size_t count, pxl_buffer *buffers)
{
    int result = pxl_cuda.cuGraphicsMapResources(count, shared, stream);
    if (result != 0)
        return result;
    for (size_t i = 0; i < count && result == 0; i++) {
        cuda_address address = 0;
        size_t size = 0;
        result = pxl_cuda.cuGraphicsResourceGetMappedPointer(&address, &size, shared[i]);
        buffers[i] = (pxl_buffer){
            .handle = (void *)(uintptr_t)address, .size = size, .memory = PXL_MEMORY_DEVICE};
    }
    if (result != 0)
        pxl_cuda.cuGraphicsUnmapResources(count, shared, stream);
    return result;
}

pxl_status pxl_cuda_map(pxl_queue *queue, void **shared, size_t count, pxl_buffer *buffers)
{
    return sharing_status(
        IN_CONTEXT(queue->device, map_buffers(queue->handle, shared, count, buffers)),
        "taking a buffer from OpenGL");
}

pxl_status pxl_cuda_unmap(pxl_queue *queue, void **shared, size_t count)
{
    return sharing_status(
        IN_CONTEXT(queue->device, pxl_cuda.cuGraphicsUnmapResources(count, shared, queue->handle)),
        "giving a buffer back to OpenGL");
}
