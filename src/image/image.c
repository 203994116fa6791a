/* Checking an image's description, and giving it memory of ours or the caller's. */
#include "image/image.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/sized_struct.h"
#include "base/usual_matrix.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SURE_TO_FIT (16 << 20)

static void resolve_color(pxl_image *image, const pxl_format_info *format)
{
    const bool is_yuv = format->model == PXL_MODEL_YUV;
    if (image->range == PXL_RANGE_DEFAULT)
        image->range = is_yuv ? PXL_RANGE_LIMITED : PXL_RANGE_FULL;
    if (image->matrix == PXL_MATRIX_DEFAULT)
        image->matrix =
            is_yuv ? pxl_usual_matrix(image->range, image->width, image->height) : PXL_MATRIX_BT601;
}

static int64_t default_pitch(const pxl_image *image, unsigned index)
{
    const pxl_plane *first = &image->planes[0];
    const pxl_plane *plane = &image->planes[index];
    if (index == 0)
        return (int64_t)plane->row_bytes;
    /* Two pixels are a whole number of samples in every plane. */
    const uint64_t scaled = pxl_divide_up(
        pxl_multiply(pxl_magnitude(first->pitch), pxl_format_row_bytes(image->format, index, 2)),
        pxl_format_row_bytes(image->format, 0, 2));
    const int64_t pitch = (int64_t)pxl_min(pxl_max(scaled, plane->row_bytes), INT64_MAX);
    return first->pitch < 0 ? -pitch : pitch;
}

/* The bytes from one plane's start to the next one's, when they follow each other. */
static uint64_t padded_size(const pxl_plane *plane)
{
    return pxl_multiply(pxl_magnitude(plane->pitch), plane->rows);
}

static pxl_status lay_out_plane(pxl_image *image, unsigned index, int64_t pitch)
{
    pxl_plane *plane = &image->planes[index];
    plane->row_bytes = pxl_format_row_bytes(image->format, index, image->width);
    plane->rows = pxl_format_rows(image->format, index, image->height);
    plane->pitch = pitch ? pitch : default_pitch(image, index);
    if (pxl_magnitude(plane->pitch) < plane->row_bytes)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the pitch of plane %u is %" PRId64 " bytes, but a %s row of %" PRIu64
                        " pixels needs %" PRIu64,
                        index, plane->pitch, pxl_format_describe(image->format)->name, image->width,
                        plane->row_bytes);
    if (padded_size(plane) > PTRDIFF_MAX / PXL_MAX_PLANES)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "plane %u is larger than any memory; check its pitch",
                        index);
    plane->buffer.size = padded_size(plane) - pxl_magnitude(plane->pitch) + plane->row_bytes;
    return PXL_OK;
}

static pxl_status lay_out_slices(pxl_image *image, const pxl_image_desc *desc)
{
    pxl_plane *plane = &image->planes[0];
    image->depth = pxl_max(desc->depth, 1);
    image->slice_pitch = padded_size(plane);
    if (image->depth == 1)
        return PXL_OK;
    if (image->depth > PXL_MAX_SIDE || image->plane_count > 1)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "a stack has at most %d slices and a format with one plane, and this is "
                        "%" PRIu64 " slices of %s",
                        PXL_MAX_SIDE, image->depth, pxl_format_describe(image->format)->name);
    if (desc->slice_pitch)
        image->slice_pitch = desc->slice_pitch;
    if (image->slice_pitch < plane->buffer.size)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the slice pitch is %" PRIu64 " bytes, but a slice needs %" PRIu64,
                        image->slice_pitch, plane->buffer.size);
    if (pxl_multiply(image->slice_pitch, image->depth) > PTRDIFF_MAX / PXL_MAX_PLANES)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the stack is larger than any memory");
    plane->buffer.size += image->slice_pitch * (image->depth - 1);
    return PXL_OK;
}

static pxl_status annotate(pxl_image *image, const pxl_image_desc *desc)
{
    if ((unsigned)desc->kind > PXL_KIND_LABELS || !memchr(desc->unit, 0, sizeof desc->unit))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the image's kind is out of range, or its unit does not end");
    for (unsigned axis = 0; axis < 3; axis++) {
        if (!isfinite(desc->pixel_size[axis]) || desc->pixel_size[axis] < 0)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "a pixel size is positive, or 0 if unknown");
        image->pixel_size[axis] = desc->pixel_size[axis];
    }
    image->kind = desc->kind;
    snprintf(image->unit, sizeof image->unit, "%s", desc->unit);
    return PXL_OK;
}

pxl_status pxl_image_lay_out(const pxl_image_desc *given, pxl_image_desc *desc, pxl_image *image)
{
    PXL_TRY(pxl_struct_read(desc, sizeof *desc, given, "pxl_image_desc"));
    const pxl_format_info *format = pxl_format_describe(desc->format);
    if (!format)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image's format, %d, is not a pxl_format",
                        (int)desc->format);
    if (desc->width == 0 || desc->height == 0 || pxl_max(desc->width, desc->height) > PXL_MAX_SIDE)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "an image cannot be %" PRIu64 "x%" PRIu64 "; each side is 1 to %d",
                        desc->width, desc->height, PXL_MAX_SIDE);
    if ((unsigned)desc->matrix > PXL_MATRIX_BT2020 || (unsigned)desc->range > PXL_RANGE_FULL ||
        (unsigned)desc->memory > PXL_MEMORY_EXTERNAL)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image's matrix, range or memory is out of range");
    *image = (pxl_image){.width = desc->width,
                         .height = desc->height,
                         .format = desc->format,
                         .matrix = desc->matrix,
                         .range = desc->range,
                         .memory = desc->memory,
                         .plane_count = format->plane_count};
    resolve_color(image, format);
    for (unsigned i = 0; i < image->plane_count; i++)
        PXL_TRY(lay_out_plane(image, i, desc->pitches[i]));
    PXL_TRY(lay_out_slices(image, desc));
    return annotate(image, desc);
}

static void free_memory(pxl_image *image)
{
    if (image->memory == PXL_MEMORY_HOST)
        pxl_aligned_free(image->allocation.host);
    else if (image->device)
        pxl_buffer_free(image->device, &image->allocation);
}

pxl_status pxl_image_give_handle(pxl_image *laid_out, pxl_image **image)
{
    *image = malloc(sizeof **image);
    if (!*image) {
        free_memory(laid_out);
        return PXL_OUT_OF_MEMORY("an image");
    }
    **image = *laid_out;
    pxl_device_retain(laid_out->device);
    return PXL_OK;
}

static pxl_status allocate(pxl_device *device, uint64_t size, pxl_image *image)
{
    if (image->memory == PXL_MEMORY_EXTERNAL)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "for external memory use pxl_image_wrap_external()");
    if (image->memory != PXL_MEMORY_HOST) {
        if (!device)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "pinned and device images need a device");
        image->device = device;
        return pxl_buffer_allocate(device, image->memory, size, &image->allocation);
    }
    /* Asking how much there is takes a system call, which small images are spared. */
    const bool may_fit = size < SURE_TO_FIT || size <= pxl_host_memory_bytes();
    void *memory = may_fit ? pxl_aligned_allocate(size) : NULL;
    if (!memory)
        return PXL_FAIL(PXL_ERROR_MEMORY,
                        "out of host memory for a %" PRIu64 "x%" PRIu64 " image (%" PRIu64
                        " bytes)",
                        image->width, image->height, size);
    image->allocation = pxl_host_buffer(memory, size);
    return PXL_OK;
}

pxl_status pxl_image_create(pxl_device *device, const pxl_image_desc *desc, pxl_image **image)
{
    PXL_REQUIRE(image);
    *image = NULL;
    PXL_REQUIRE(desc);
    pxl_image_desc wanted;
    pxl_image fresh;
    PXL_TRY(pxl_image_lay_out(desc, &wanted, &fresh));
    uint64_t size = 0;
    for (unsigned i = 0; i < fresh.plane_count; i++) {
        if (wanted.planes[i] || wanted.pitches[i] < 0)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "pxl_image_create takes no planes or negative "
                                                "pitches; use pxl_image_wrap for your own memory");
        size += padded_size(&fresh.planes[i]);
    }
    size = pxl_max(size, fresh.slice_pitch * fresh.depth);
    PXL_TRY(allocate(device, size, &fresh));
    uint64_t offset = 0;
    for (unsigned i = 0; i < fresh.plane_count; i++) {
        pxl_plane *plane = &fresh.planes[i];
        plane->buffer = pxl_buffer_slice(fresh.allocation, offset, plane->buffer.size);
        offset += padded_size(plane);
    }
    return pxl_image_give_handle(&fresh, image);
}

pxl_status pxl_image_import(pxl_device *device, const pxl_image_desc *desc, pxl_image **image)
{
    pxl_image_desc given;
    pxl_image fresh;
    PXL_TRY(pxl_image_lay_out(desc, &given, &fresh));
    if (!given.planes[0])
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image's first plane is null");
    if (!device && given.memory == PXL_MEMORY_DEVICE)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "for device memory use pxl_cuda_wrap()");
    if (given.memory == PXL_MEMORY_EXTERNAL)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "for external memory use pxl_image_wrap_external()");
    fresh.device = device;
    fresh.memory = device ? PXL_MEMORY_DEVICE : PXL_MEMORY_HOST;
    uintptr_t next = 0;
    for (unsigned i = 0; i < fresh.plane_count; i++) {
        pxl_plane *plane = &fresh.planes[i];
        const uintptr_t start =
            given.planes[i] ? (uintptr_t)given.planes[i] - pxl_plane_offset(plane, 0) : next;
        next = start + padded_size(plane);
        plane->buffer = pxl_host_buffer((void *)start, plane->buffer.size);
        const pxl_status status =
            device ? pxl_buffer_import(device, (void *)start, plane->buffer.size, &plane->buffer)
                   : PXL_OK;
        if (status != PXL_OK)
            return PXL_FAIL(status, "cannot wrap plane %u: %s", i, pxl_last_error());
    }
    return pxl_image_give_handle(&fresh, image);
}

pxl_status pxl_image_wrap(const pxl_image_desc *desc, pxl_image **image)
{
    PXL_REQUIRE(image);
    *image = NULL;
    PXL_REQUIRE(desc);
    return pxl_image_import(NULL, desc, image);
}

void pxl_image_destroy(pxl_image **image)
{
    if (!image || !*image)
        return;
    if ((*image)->destroy) {
        (*image)->destroy(*image);
    } else {
        free_memory(*image);
        pxl_device_close(&(*image)->device);
        free(*image);
    }
    *image = NULL;
}

pxl_status pxl_image_describe(const pxl_image *image, pxl_image_desc *desc)
{
    PXL_REQUIRE(image);
    PXL_REQUIRE(desc);
    pxl_image_desc own = {.width = image->width,
                          .height = image->height,
                          .format = image->format,
                          .matrix = image->matrix,
                          .range = image->range,
                          .memory = image->memory,
                          .depth = image->depth,
                          .kind = image->kind,
                          .acquired = image->is_acquired};
    memcpy(own.pixel_size, image->pixel_size, sizeof own.pixel_size);
    memcpy(own.unit, image->unit, sizeof own.unit);
    for (unsigned i = 0; i < image->plane_count && image->memory != PXL_MEMORY_EXTERNAL; i++) {
        const pxl_plane *plane = &image->planes[i];
        const uint64_t top = pxl_plane_offset(plane, 0);
        if (plane->buffer.host)
            own.planes[i] = plane->buffer.host + top;
        else if (image->device->limits.has_addresses)
            own.planes[i] =
                (void *)(uintptr_t)(pxl_buffer_address(image->device, plane->buffer) + top);
        own.pitches[i] = plane->pitch;
        own.slice_pitch = image->depth > 1 ? image->slice_pitch : 0;
    }
    return pxl_struct_write(desc, &own, sizeof own, "pxl_image_desc");
}

pxl_plane pxl_plane_band(const pxl_plane *plane, uint64_t first, uint64_t count)
{
    const uint64_t start =
        pxl_min(pxl_plane_offset(plane, first), pxl_plane_offset(plane, first + count - 1));
    const uint64_t size = (count - 1) * pxl_magnitude(plane->pitch) + plane->row_bytes;
    return (pxl_plane){pxl_buffer_slice(plane->buffer, start, size), plane->row_bytes, count,
                       plane->pitch};
}

static pxl_status refuse_external(const char *user)
{
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "%s needs pixels in memory; bring them there with pxl_image_copy()", user);
}

pxl_status pxl_image_check_picture(const pxl_image *image, const char *user)
{
    if (image->depth > 1)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "%s takes one slice, and the image has %" PRIu64
                        "; project the stack, or take a slice with pxl_image_view()",
                        user, image->depth);
    return image->memory == PXL_MEMORY_EXTERNAL ? refuse_external(user) : PXL_OK;
}

pxl_status pxl_image_check_reach(const pxl_image *image, const pxl_device *device)
{
    if (image->memory == PXL_MEMORY_EXTERNAL)
        return refuse_external(device->info.id);
    if (image->planes[0].buffer.host || pxl_device_shares_memory(image->device, device))
        return PXL_OK;
    return PXL_FAIL(
        PXL_ERROR_ARGUMENT,
        "the image is in the memory of %s, not of this %s; move it with pxl_image_copy()",
        image->device->info.id, device->info.id);
}
