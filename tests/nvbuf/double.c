/* A buffer is a memfd. Its rows are padded, and each plane is mapped by itself, read-only. */
#include "nvbufsurface.h"

#include "base/checked.h"
#include "base/text.h"

#include <pixlane/image.h>

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LAYOUT(name, layout) layout,
static const char *const layouts[] = {DOUBLE_FORMATS(LAYOUT)};

static void lay_out(NvBufSurfaceParams *buffer, const NvBufSurfaceCreateParams *wanted)
{
    pxl_format format;
    if (pxl_format_parse(layouts[wanted->colorFormat], &format, NULL) != PXL_OK)
        abort();
    *buffer = (NvBufSurfaceParams){.dataPtr = (void *)1,
                                   .width = wanted->width,
                                   .height = wanted->height,
                                   .colorFormat = wanted->colorFormat,
                                   .layout = wanted->layout};
    NvBufSurfacePlaneParams *planes = &buffer->planeParams;
    planes->num_planes = pxl_format_describe(format)->plane_count;
    for (unsigned i = 0; i < planes->num_planes; i++) {
        planes->pitch[i] = pxl_round_up(pxl_format_row_bytes(format, i, wanted->width), 256);
        planes->offset[i] = buffer->dataSize;
        planes->psize[i] =
            pxl_round_up(planes->pitch[i] * pxl_format_rows(format, i, wanted->height), 1 << 16);
        buffer->dataSize += planes->psize[i];
    }
    buffer->pitch = planes->pitch[0];
    buffer->written = calloc(1, pxl_max(buffer->dataSize, 1));
    buffer->bufferDesc = memfd_create("surface", MFD_CLOEXEC);
    if (!buffer->written || ftruncate((int)buffer->bufferDesc, buffer->dataSize) != 0)
        abort();
}

int NvBufSurfaceCreate(NvBufSurface **surface, uint32_t count, NvBufSurfaceCreateParams *wanted)
{
    *surface = calloc(1, sizeof **surface + count * sizeof(NvBufSurfaceParams));
    if (!*surface)
        return -1;
    **surface = (NvBufSurface){(NvBufSurfaceParams *)(*surface + 1), .batchSize = count,
                               .memType = wanted->memType};
    for (uint32_t i = 0; i < count; i++)
        lay_out(&(*surface)->surfaceList[i], wanted);
    return 0;
}

int NvBufSurfaceDestroy(NvBufSurface *surface)
{
    int result = 0;
    for (uint32_t i = 0; i < surface->batchSize; i++) {
        result = surface->surfaceList[i].mappedAddr.addr[0] ? -1 : result;
        close((int)surface->surfaceList[i].bufferDesc);
        free(surface->surfaceList[i].written);
    }
    free(surface);
    return result;
}

/* Null unless the call is for all planes of a mappable buffer in the state that it needs. */
static NvBufSurfaceParams *note_call(NvBufSurface *surface, char call, int index, int plane)
{
    pxl_append(surface->calls, sizeof surface->calls, "%c%d", call, index);
    NvBufSurfaceParams *buffer = &surface->surfaceList[index];
    const bool is_mapped = buffer->mappedAddr.addr[0];
    return plane == -1 && surface->memType <= NVBUF_MEM_DEFAULT && is_mapped == (call != 'M')
               ? buffer
               : NULL;
}

int NvBufSurfaceMap(NvBufSurface *surface, int index, int plane, NvBufSurfaceMemMapFlags flags)
{
    NvBufSurfaceParams *buffer = note_call(surface, 'M', index, plane);
    if (!buffer || flags != NVBUF_MAP_READ)
        return -1;
    for (unsigned i = 0; i < buffer->planeParams.num_planes; i++) {
        void *mapped = mmap(NULL, buffer->planeParams.psize[i], PROT_READ, MAP_SHARED,
                            (int)buffer->bufferDesc, buffer->planeParams.offset[i]);
        if (mapped == MAP_FAILED)
            return -1;
        buffer->mappedAddr.addr[i] = mapped;
    }
    return 0;
}

int NvBufSurfaceSyncForCpu(NvBufSurface *surface, int index, int plane)
{
    const NvBufSurfaceParams *buffer = note_call(surface, 'S', index, plane);
    return buffer && pwrite((int)buffer->bufferDesc, buffer->written, buffer->dataSize, 0) ==
                         (ssize_t)buffer->dataSize
               ? 0
               : -1;
}

int NvBufSurfaceUnMap(NvBufSurface *surface, int index, int plane)
{
    NvBufSurfaceParams *buffer = note_call(surface, 'U', index, plane);
    if (!buffer)
        return -1;
    if (surface->before_unmap)
        surface->before_unmap();
    for (unsigned i = 0; i < buffer->planeParams.num_planes; i++) {
        munmap(buffer->mappedAddr.addr[i], buffer->planeParams.psize[i]);
        buffer->mappedAddr.addr[i] = NULL;
    }
    return 0;
}
