/* Checking an image's description, and giving it memory of ours or the caller's. */
#include "image/image.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/sized_struct.h"

#include <inttypes.h>
#include <stdlib.h>

static void resolve_color(pxl_image *image, const pxl_format_info *format)
{
    const bool is_yuv = format->model == PXL_MODEL_YUV;
    if (image->range == PXL_RANGE_DEFAULT)
        image->range = is_yuv ? PXL_RANGE_LIMITED : PXL_RANGE_FULL;
    const bool is_high_definition = image->width >= 1280 || image->height > 576;
    if (image->matrix == PXL_MATRIX_DEFAULT)
        image->matrix = is_yuv && image->range == PXL_RANGE_LIMITED && is_high_definition
                            ? PXL_MATRIX_BT709
                            : PXL_MATRIX_BT601;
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

/* Fills in all but where the memory is. */
static pxl_status lay_out(const pxl_image_desc *given, pxl_image_desc *desc, pxl_image *image)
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
        (unsigned)desc->memory > PXL_MEMORY_DEVICE)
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
    return PXL_OK;
}

static void free_memory(pxl_image *image)
{
    if (image->memory == PXL_MEMORY_HOST)
        pxl_aligned_free(image->allocation.host);
    else if (image->device)
        pxl_buffer_free(image->device, &image->allocation);
}

static pxl_status give_handle(pxl_image *laid_out, pxl_image **image)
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
    if (image->memory != PXL_MEMORY_HOST) {
        if (!device)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "pinned and device images need a device");
        image->device = device;
        return pxl_buffer_allocate(device, image->memory, size, &image->allocation);
    }
    void *memory = size <= pxl_host_memory_bytes() ? pxl_aligned_allocate(size) : NULL;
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
    PXL_TRY(lay_out(desc, &wanted, &fresh));
    uint64_t size = 0;
    for (unsigned i = 0; i < fresh.plane_count; i++) {
        if (wanted.planes[i] || wanted.pitches[i] < 0)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "pxl_image_create takes no planes or negative "
                                                "pitches; use pxl_image_wrap for your own memory");
        size += padded_size(&fresh.planes[i]);
    }
    PXL_TRY(allocate(device, size, &fresh));
    uint64_t offset = 0;
    for (unsigned i = 0; i < fresh.plane_count; i++) {
        pxl_plane *plane = &fresh.planes[i];
        plane->buffer = pxl_buffer_slice(fresh.allocation, offset, plane->buffer.size);
        offset += padded_size(plane);
    }
    return give_handle(&fresh, image);
}

pxl_status pxl_image_import(pxl_device *device, const pxl_image_desc *desc, pxl_image **image)
{
    pxl_image_desc given;
    pxl_image fresh;
    PXL_TRY(lay_out(desc, &given, &fresh));
    if (!given.planes[0])
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image's first plane is null");
    if (!device && given.memory == PXL_MEMORY_DEVICE)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "for device memory use pxl_cuda_wrap()");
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
    return give_handle(&fresh, image);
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
                          .memory = image->memory};
    for (unsigned i = 0; i < image->plane_count; i++) {
        const pxl_plane *plane = &image->planes[i];
        const uint64_t top = pxl_plane_offset(plane, 0);
        if (plane->buffer.host)
            own.planes[i] = plane->buffer.host + top;
        else if (image->device->limits.has_addresses)
            own.planes[i] =
                (void *)(uintptr_t)(pxl_buffer_address(image->device, plane->buffer) + top);
        own.pitches[i] = plane->pitch;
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

pxl_status pxl_image_check_reach(const pxl_image *image, const pxl_device *device)
{
    if (image->planes[0].buffer.host || pxl_device_shares_memory(image->device, device))
        return PXL_OK;
    return PXL_FAIL(
        PXL_ERROR_ARGUMENT,
        "the image is in the memory of %s, not of this %s; move it with pxl_image_copy()",
        image->device->info.id, device->info.id);
}
