/* Copying an image's pixels to another, wherever each lives. */
#include "image/image.h"

#include "base/checked.h"
#include "base/error.h"

/* A null queue means that the host can reach both planes. */
static pxl_status copy_alike(pxl_queue *queue, const pxl_plane *to, const pxl_plane *from)
{
    const pxl_copy copy = {to->buffer,
                           from->buffer,
                           to->row_bytes,
                           to->rows,
                           pxl_magnitude(to->pitch),
                           pxl_magnitude(from->pitch)};
    if (queue)
        return pxl_queue_copy_rows(queue, &copy);
    pxl_copy_on_host(&copy);
    return PXL_OK;
}

static pxl_status copy_plane(pxl_queue *queue, const pxl_plane *to, const pxl_plane *from)
{
    if ((to->pitch < 0) == (from->pitch < 0))
        return copy_alike(queue, to, from);
    for (uint64_t row = 0; row < to->rows; row++) {
        const pxl_plane to_row = pxl_plane_band(to, row, 1);
        const pxl_plane from_row = pxl_plane_band(from, row, 1);
        PXL_TRY(copy_alike(queue, &to_row, &from_row));
    }
    return PXL_OK;
}

pxl_status pxl_queue_await_image(pxl_queue *queue, const pxl_image *image)
{
    /* A stream that was handed the image has itself been made to wait for it. */
    if (image->has_stream)
        return pxl_queue_follow(queue, image->stream);
    return image->ready ? pxl_queue_await(queue, image->ready) : PXL_OK;
}

static pxl_status copy_planes(pxl_queue *queue, const pxl_image *to, const pxl_image *from)
{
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

static pxl_status copy_through_host(const pxl_image *to, const pxl_image *from)
{
    const pxl_image_desc desc = {
        .struct_size = sizeof desc, .width = to->width, .height = to->height, .format = to->format};
    pxl_image *between;
    PXL_TRY(pxl_image_create(NULL, &desc, &between));
    pxl_status status = copy_on_device(from->device, between, from);
    if (status == PXL_OK)
        status = copy_on_device(to->device, to, between);
    pxl_image_destroy(&between);
    return status;
}

pxl_status pxl_image_copy(pxl_image *destination, const pxl_image *source)
{
    PXL_REQUIRE(destination);
    PXL_REQUIRE(source);
    if (destination->width != source->width || destination->height != source->height ||
        destination->format != source->format)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "pxl_image_copy needs two images of one size and format");
    if (destination == source)
        return PXL_OK;
    pxl_device *to = destination->planes[0].buffer.host ? NULL : destination->device;
    pxl_device *from = source->planes[0].buffer.host ? NULL : source->device;
    if (!to && !from)
        return copy_planes(NULL, destination, source);
    if (to && from && !pxl_device_shares_memory(to, from))
        return copy_through_host(destination, source);
    return copy_on_device(to ? to : from, destination, source);
}
