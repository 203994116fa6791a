/* The NvBufSurface buffers of Jetson, IGX and DeepStream, as pixlane images.
 *
 * Their structs change between releases, so all of this is compiled in the caller's program, as C
 * or C++, against the caller's own nvbufsurface.h. It has never run on Tegra hardware.
 *
 * Define PXL_NVBUF_NEWER_FORMATS first if that header has NVBUF_COLOR_FORMAT_UYVY_709. */
#ifndef PIXLANE_NVBUF_H
#define PIXLANE_NVBUF_H

#include <pixlane/cuda.h>
#include <pixlane/upload.h>

#include <nvbufsurface.h>
#include <stdlib.h>
#include <string.h>

/* One buffer of a surface's batch. One thread at a time may use it. */
typedef struct pxl_nvbuf pxl_nvbuf;

/* Maps and registers buffer `index`, which takes milliseconds: open each buffer of a pool once. The
 * surface must outlive the handle. `stream` is as in pxl_cuda_wrap(), and matters only for CUDA
 * device and unified memory. */
static inline pxl_status pxl_nvbuf_open(pxl_device *device, NvBufSurface *surface, uint32_t index,
                                        pxl_cuda_stream stream, pxl_nvbuf **buffer);

/* Call it for each frame, once the buffer has been filled. The image belongs to the handle. Keep
 * the buffer from its producer until pixlane has read it: until pxl_upload() releases it, or its
 * JPEG has been received. */
static inline pxl_status pxl_nvbuf_acquire(pxl_nvbuf *buffer, const pxl_image **image);

/* Unregisters and unmaps it. No work on its image may be in flight. */
static inline void pxl_nvbuf_close(pxl_nvbuf **buffer);

/* The rest is not part of the interface. */

struct pxl_nvbuf {
    NvBufSurface *surface;
    int index;
    NvBufSurfaceParams opened; /* as it was, to notice another buffer in its place */
    pxl_image *image;
    bool needs_sync;
    bool has_mapped;
};

typedef struct pxl_nvbuf_format {
    NvBufSurfaceColorFormat theirs;
    pxl_format format;
    pxl_matrix matrix;
    pxl_range range;
    const char *plane_order; /* where each of our planes is among theirs */
} pxl_nvbuf_format;

static inline const pxl_nvbuf_format *pxl_nvbuf_find_format(NvBufSurfaceColorFormat theirs)
{
/* clang-format off */
#define PXL_NVBUF_ROW(name, format, matrix, range, order) \
    {NVBUF_COLOR_FORMAT_##name, PXL_FORMAT_##format, PXL_MATRIX_##matrix, PXL_RANGE_##range, order},
#define PXL_NVBUF_RGB(name, format) PXL_NVBUF_ROW(name, format, DEFAULT, FULL, "012")
#define PXL_NVBUF_BOTH(name, format, matrix, order) \
    PXL_NVBUF_ROW(name, format, matrix, LIMITED, order) \
    PXL_NVBUF_ROW(name##_ER, format, matrix, FULL, order)
#define PXL_NVBUF_ALL(name, format) \
    PXL_NVBUF_BOTH(name, format, BT601, "012") \
    PXL_NVBUF_BOTH(name##_709, format, BT709, "012") \
    PXL_NVBUF_ROW(name##_2020, format, BT2020, LIMITED, "012")
    static const pxl_nvbuf_format formats[] = {
        PXL_NVBUF_ALL(YUV420, YUV420P)
        PXL_NVBUF_ALL(NV12, NV12)
        PXL_NVBUF_ALL(NV12_10LE, P010)
        PXL_NVBUF_BOTH(YVU420, YUV420P, BT601, "021")
        PXL_NVBUF_BOTH(NV21, NV21, BT601, "012")
        PXL_NVBUF_BOTH(VYUY, VYUY, BT601, "012")
        PXL_NVBUF_BOTH(YUYV, YUYV, BT601, "012")
        PXL_NVBUF_BOTH(YVYU, YVYU, BT601, "012")
        PXL_NVBUF_RGB(RGB, RGB8)
        PXL_NVBUF_RGB(BGR, BGR8)
        PXL_NVBUF_RGB(RGBA, RGBA8)
        PXL_NVBUF_RGB(RGBx, RGBA8)
        PXL_NVBUF_RGB(BGRA, BGRA8)
        PXL_NVBUF_RGB(BGRx, BGRA8)
#ifdef PXL_NVBUF_NEWER_FORMATS
        PXL_NVBUF_ALL(UYVY, UYVY)
        PXL_NVBUF_ALL(YUV444, YUV444P)
        PXL_NVBUF_BOTH(GRAY8, GRAY8, DEFAULT, "012")
        PXL_NVBUF_ROW(YUV422, YUV422P, BT601, LIMITED, "012")
        PXL_NVBUF_RGB(R8_G8_B8, RGBP8)
        PXL_NVBUF_ROW(B8_G8_R8, RGBP8, DEFAULT, FULL, "210")
#else
        PXL_NVBUF_BOTH(UYVY, UYVY, BT601, "012")
        PXL_NVBUF_ROW(YUV444, YUV444P, BT601, LIMITED, "012")
        PXL_NVBUF_ROW(GRAY8, GRAY8, DEFAULT, LIMITED, "012")
#endif
    };
/* clang-format on */
#undef PXL_NVBUF_ROW
#undef PXL_NVBUF_RGB
#undef PXL_NVBUF_BOTH
#undef PXL_NVBUF_ALL
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++)
        if (formats[i].theirs == theirs)
            return &formats[i];
    return NULL;
}

/* With the planes in the mapping, or else behind `dataPtr`. */
static inline pxl_status pxl_nvbuf_describe(const NvBufSurfaceParams *params, bool is_mapped,
                                            pxl_image_desc *desc)
{
    const pxl_nvbuf_format *known = pxl_nvbuf_find_format(params->colorFormat);
    memset(desc, 0, sizeof *desc);
    if (params->layout != NVBUF_LAYOUT_PITCH)
        return pxl_set_error(PXL_ERROR_UNSUPPORTED,
                             "the surface is block-linear, which cannot be read as rows; allocate "
                             "it with NVBUF_LAYOUT_PITCH, or convert it with NvBufSurfTransform");
    if (!known)
        return pxl_set_error(
            PXL_ERROR_UNSUPPORTED,
            "pixlane does not take NvBufSurface colour format %d; for UYVY_709 and "
            "its like define PXL_NVBUF_NEWER_FORMATS, or else convert it to NV12",
            (int)params->colorFormat);
    const NvBufSurfacePlaneParams *planes = &params->planeParams;
    const pxl_format_info *format = pxl_format_describe(known->format);
    if (planes->num_planes != format->plane_count)
        return pxl_set_error(PXL_ERROR_ARGUMENT, "the surface has %u planes, and %s has %u",
                             planes->num_planes, format->name, format->plane_count);
    desc->struct_size = sizeof *desc;
    desc->width = params->width;
    desc->height = params->height;
    desc->format = known->format;
    desc->matrix = known->matrix;
    desc->range = known->range;
    for (unsigned i = 0; i < format->plane_count; i++) {
        const int theirs = known->plane_order[i] - '0';
        const uint64_t end =
            planes->offset[theirs] + pxl_format_row_bytes(desc->format, i, desc->width) +
            planes->pitch[theirs] * (pxl_format_rows(desc->format, i, desc->height) - 1);
        if (end > params->dataSize)
            return pxl_set_error(
                PXL_ERROR_ARGUMENT,
                "plane %d runs past the surface's %u bytes; check that the program "
                "was built with this system's nvbufsurface.h",
                theirs, params->dataSize);
        if (is_mapped && !params->mappedAddr.addr[theirs])
            return pxl_set_error(
                PXL_ERROR_ARGUMENT,
                "plane %d of the surface is not mapped; map all planes (-1), or none", theirs);
        desc->pitches[i] = planes->pitch[theirs];
        if (is_mapped)
            desc->planes[i] = params->mappedAddr.addr[theirs];
        else if (params->dataPtr)
            desc->planes[i] = (uint8_t *)params->dataPtr + planes->offset[theirs];
    }
    return PXL_OK;
}

/* A mapping that the caller has made stays the caller's. */
static inline pxl_status pxl_nvbuf_map(pxl_nvbuf *self, pxl_device *device)
{
    const NvBufSurfaceParams *params = &self->surface->surfaceList[self->index];
    if (!params->mappedAddr.addr[0]) {
        if (NvBufSurfaceMap(self->surface, self->index, -1, NVBUF_MAP_READ) != 0)
            return pxl_set_error(PXL_ERROR_IO, "NvBufSurfaceMap failed; protected surfaces cannot "
                                               "be mapped, and each mapping needs a descriptor");
        self->has_mapped = true;
    }
    self->needs_sync = true;
    self->opened = *params;
    pxl_image_desc desc;
    const pxl_status status = pxl_nvbuf_describe(params, true, &desc);
    return status != PXL_OK ? status : pxl_image_lend(device, &desc, NULL, &self->image);
}

static inline pxl_status pxl_nvbuf_import(pxl_nvbuf *self, pxl_device *device,
                                          pxl_cuda_stream stream)
{
    pxl_image_desc desc;
    pxl_device_info about;
    about.struct_size = sizeof about;
    pxl_status status = pxl_device_describe(device, &about);
    if (status == PXL_OK)
        status = pxl_nvbuf_describe(&self->opened, false, &desc);
    if (status != PXL_OK)
        return status;
    switch ((int)self->surface->memType) {
    case NVBUF_MEM_SURFACE_ARRAY:
    case NVBUF_MEM_HANDLE:
        return pxl_nvbuf_map(self, device);
    case NVBUF_MEM_SYSTEM:
        return pxl_image_lend(device, &desc, NULL, &self->image);
    case NVBUF_MEM_CUDA_PINNED:
        return pxl_image_wrap(&desc, &self->image);
    case NVBUF_MEM_CUDA_UNIFIED:
        return strcmp(about.backend, "cuda") == 0
                   ? pxl_cuda_wrap(device, &desc, stream, &self->image)
                   : pxl_image_wrap(&desc, &self->image);
    case NVBUF_MEM_CUDA_DEVICE:
        return pxl_cuda_wrap(device, &desc, stream, &self->image);
    /* Device memory on a discrete GPU, and a surface array on Jetson. */
    case NVBUF_MEM_DEFAULT:
        return pxl_cuda_wrap(device, &desc, stream, &self->image) == PXL_OK
                   ? PXL_OK
                   : pxl_nvbuf_map(self, device);
    default:
        return pxl_set_error(PXL_ERROR_UNSUPPORTED,
                             "pixlane does not take NvBufSurface memory type %d; allocate the "
                             "surface as NVBUF_MEM_SURFACE_ARRAY or NVBUF_MEM_CUDA_DEVICE",
                             (int)self->surface->memType);
    }
}

static inline pxl_status pxl_nvbuf_open(pxl_device *device, NvBufSurface *surface, uint32_t index,
                                        pxl_cuda_stream stream, pxl_nvbuf **buffer)
{
    if (buffer)
        *buffer = NULL;
    if (!buffer || !surface || index >= surface->batchSize)
        return pxl_set_error(PXL_ERROR_ARGUMENT, "pxl_nvbuf_open needs a surface, an index below "
                                                 "its batchSize, and a place for the handle");
    *buffer = (pxl_nvbuf *)calloc(1, sizeof **buffer);
    if (!*buffer)
        return pxl_set_error(PXL_ERROR_MEMORY, "out of host memory for a surface");
    (*buffer)->surface = surface;
    (*buffer)->index = (int)index;
    (*buffer)->opened = surface->surfaceList[index];
    const pxl_status status = pxl_nvbuf_import(*buffer, device, stream);
    if (status != PXL_OK)
        pxl_nvbuf_close(buffer);
    return status;
}

static inline pxl_status pxl_nvbuf_acquire(pxl_nvbuf *buffer, const pxl_image **image)
{
    if (image)
        *image = NULL;
    if (!buffer || !image)
        return pxl_set_error(PXL_ERROR_ARGUMENT, "pxl_nvbuf_acquire was given a null pointer");
    const NvBufSurfaceParams *now = &buffer->surface->surfaceList[buffer->index];
    const NvBufSurfaceParams *then = &buffer->opened;
    const bool has_moved = buffer->needs_sync
                               ? now->bufferDesc != then->bufferDesc ||
                                     now->mappedAddr.addr[0] != then->mappedAddr.addr[0]
                               : now->dataPtr != then->dataPtr;
    if (has_moved || now->width != then->width || now->height != then->height ||
        now->pitch != then->pitch || now->colorFormat != then->colorFormat)
        return pxl_set_error(PXL_ERROR_ARGUMENT,
                             "the surface has another buffer, mapping or format "
                             "than when it was opened; open it again");
    if (buffer->needs_sync && NvBufSurfaceSyncForCpu(buffer->surface, buffer->index, -1) != 0)
        return pxl_set_error(PXL_ERROR_IO, "NvBufSurfaceSyncForCpu failed; leave the surface "
                                           "mapped until pxl_nvbuf_close()");
    *image = buffer->image;
    return PXL_OK;
}

static inline void pxl_nvbuf_close(pxl_nvbuf **buffer)
{
    if (!buffer || !*buffer)
        return;
    pxl_image_destroy(&(*buffer)->image);
    if ((*buffer)->has_mapped)
        NvBufSurfaceUnMap((*buffer)->surface, (*buffer)->index, -1);
    free(*buffer);
    *buffer = NULL;
}

#endif
