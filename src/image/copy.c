/* Copying an image's pixels to another, wherever each lives. */
#include "image/image.h"

#include "base/checked.h"
#include "base/error.h"
#include "image/flip.h"

/* What the host holds at once, between two memories that cannot reach each other. */
#define BAND_BYTES (32 << 20)

/* A null queue means that the host can reach both planes. */
static pxl_status copy_plane(pxl_queue *queue, const pxl_plane *to, const pxl_plane *from)
{
    const pxl_copy copy = {to->buffer,
                           from->buffer,
                           to->row_bytes,
                           to->rows,
                           pxl_magnitude(to->pitch),
                           pxl_magnitude(from->pitch)};
    if ((to->pitch < 0) != (from->pitch < 0) && to->rows > 1)
        return pxl_copy_flipped(queue, &copy);
    if (queue)
        return pxl_queue_copy_rows(queue, &copy);
    pxl_copy_on_host(&copy);
    return PXL_OK;
}

pxl_status pxl_queue_await_image(pxl_queue *queue, const pxl_image *image)
{
    /* A stream that was handed the image has itself been made to wait for it. */
    if (image->has_stream)
        return pxl_queue_follow(queue, image->stream);
    return image->ready ? pxl_queue_await(queue, image->ready) : PXL_OK;
}

/* A stack whose slices follow each other is one tall plane. */
static bool is_seamless(const pxl_image *image)
{
    const pxl_plane *plane = &image->planes[0];
    return plane->pitch > 0 && image->slice_pitch == plane->rows * (uint64_t)plane->pitch;
}

static pxl_plane slices_from(const pxl_image *image, uint64_t first, uint64_t count)
{
    pxl_plane plane = image->planes[0];
    const uint64_t skipped = first * image->slice_pitch;
    plane.buffer = pxl_buffer_slice(plane.buffer, skipped, plane.buffer.size - skipped);
    plane.rows *= count;
    return plane;
}

static bool has_seamless_rows(const pxl_image *image)
{
    return image->planes[0].pitch == (int64_t)image->planes[0].row_bytes;
}

/* Each slice as one long row. */
static pxl_plane slices_as_rows(const pxl_image *image)
{
    const pxl_plane *plane = &image->planes[0];
    return (pxl_plane){plane->buffer, plane->row_bytes * plane->rows, image->depth,
                       (int64_t)image->slice_pitch};
}

static pxl_status copy_slices(pxl_queue *queue, const pxl_image *to, const pxl_image *from)
{
    if (has_seamless_rows(to) && has_seamless_rows(from)) {
        const pxl_plane to_rows = slices_as_rows(to);
        const pxl_plane from_rows = slices_as_rows(from);
        return copy_plane(queue, &to_rows, &from_rows);
    }
    const uint64_t count = is_seamless(to) && is_seamless(from) ? to->depth : 1;
    for (uint64_t z = 0; z < to->depth; z += count) {
        const pxl_plane to_slices = slices_from(to, z, count);
        const pxl_plane from_slices = slices_from(from, z, count);
        PXL_TRY(copy_plane(queue, &to_slices, &from_slices));
    }
    return PXL_OK;
}

static pxl_status copy_planes(pxl_queue *queue, const pxl_image *to, const pxl_image *from)
{
    if (to->depth > 1)
        return copy_slices(queue, to, from);
    for (unsigned i = 0; i < to->plane_count; i++)
        PXL_TRY(copy_plane(queue, &to->planes[i], &from->planes[i]));
    return PXL_OK;
}

pxl_status pxl_queue_copy_image(pxl_queue *queue, const pxl_image *to, const pxl_image *from)
{
    PXL_TRY(pxl_queue_await_image(queue, from));
    PXL_TRY(pxl_queue_await_image(queue, to));
    return copy_planes(queue, to, from);
}

static pxl_status copy_on_device(pxl_device *device, const pxl_image *to, const pxl_image *from)
{
    pxl_queue queue;
    PXL_TRY(pxl_queue_create(device, &queue));
    pxl_status status = pxl_queue_copy_image(&queue, to, from);
    if (status == PXL_OK)
        status = pxl_queue_finish(&queue);
    pxl_queue_destroy(&queue);
    return status;
}

static pxl_device *device_holding(const pxl_image *image)
{
    return image->planes[0].buffer.host ? NULL : image->device;
}

/* One side is in host memory, or both are in one device's. */
static pxl_status copy_directly(const pxl_image *to, const pxl_image *from)
{
    if (from->memory == PXL_MEMORY_EXTERNAL)
        return pxl_external_move(from, to, false);
    if (to->memory == PXL_MEMORY_EXTERNAL)
        return pxl_external_move(to, from, true);
    pxl_device *device = device_holding(to) ? to->device : device_holding(from);
    return device ? copy_on_device(device, to, from) : copy_planes(NULL, to, from);
}

static pxl_status copy_bands(const pxl_image *to, const pxl_image *from, const pxl_image *between)
{
    for (uint64_t z = 0; z < to->depth; z += between->depth) {
        for (uint64_t y = 0; y < to->height; y += between->height) {
            pxl_region band = {{0, y, z},
                               {to->width, pxl_min(between->height, to->height - y),
                                pxl_min(between->depth, to->depth - z)}};
            const pxl_image to_band = pxl_image_part(to, &band);
            const pxl_image from_band = pxl_image_part(from, &band);
            band.origin[1] = band.origin[2] = 0;
            const pxl_image held = pxl_image_part(between, &band);
            PXL_TRY(copy_directly(&held, &from_band));
            PXL_TRY(copy_directly(&to_band, &held));
        }
    }
    return PXL_OK;
}

static pxl_status copy_through_host(const pxl_image *to, const pxl_image *from)
{
    const uint64_t rows = pxl_round_up(pxl_divide_up(BAND_BYTES, to->planes[0].row_bytes), 2);
    const pxl_image_desc desc = {.struct_size = sizeof desc,
                                 .width = to->width,
                                 .height = pxl_min(rows, to->height),
                                 .depth = pxl_min(rows / to->height, to->depth),
                                 .format = to->format};
    pxl_image *between;
    PXL_TRY(pxl_image_create(NULL, &desc, &between));
    const pxl_status status = copy_bands(to, from, between);
    pxl_image_destroy(&between);
    return status;
}

pxl_status pxl_image_copy(pxl_image *destination, const pxl_image *source)
{
    PXL_REQUIRE(destination);
    PXL_REQUIRE(source);
    if (destination->width != source->width || destination->height != source->height ||
        destination->depth != source->depth || destination->format != source->format)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "pxl_image_copy needs two images of one size and format");
    if (destination == source)
        return PXL_OK;
    const bool is_direct = destination->planes[0].buffer.host || source->planes[0].buffer.host ||
                           (destination->device && source->device &&
                            pxl_device_shares_memory(destination->device, source->device));
    return is_direct ? copy_directly(destination, source) : copy_through_host(destination, source);
}
