#include "io/camera/frames.h"

#include "io/camera/mjpeg.h"

#include <stdlib.h>
#include <string.h>

static pxl_status copy_out(pxl_decoder *decoder, const pxl_image_desc *from, pxl_frame **frame)
{
    pxl_device *device = decoder->options->device;
    pxl_image_desc request = *from;
    request.memory = pxl_is_gpu(device) ? PXL_MEMORY_PINNED : PXL_MEMORY_HOST;
    PXL_TRY(pxl_frame_pool_take(decoder->pool, device, &request, frame));
    for (unsigned plane = 0; plane < pxl_format_describe(from->format)->plane_count; plane++) {
        const uint64_t row_bytes = pxl_format_row_bytes(from->format, plane, from->width);
        const uint64_t rows = pxl_format_rows(from->format, plane, from->height);
        for (uint64_t y = 0; y < rows; y++)
            memcpy(pxl_row(&(*frame)->layout, plane, y), pxl_row(from, plane, y), row_bytes);
    }
    return PXL_OK;
}

pxl_status pxl_frame_of_pixels(pxl_decoder *decoder, pxl_capture_queue *queue,
                               const pxl_capture *capture, pxl_frame **frame)
{
    pxl_image *image = NULL;
    pxl_image_desc layout = {.struct_size = sizeof layout};
    pxl_status status = pxl_capture_image(capture, &image);
    if (status == PXL_OK)
        status = pxl_image_describe(image, &layout);
    const bool lends = pxl_capture_can_spare(queue);
    if (status == PXL_OK)
        status =
            lends ? pxl_frame_borrow(image, &layout, frame) : copy_out(decoder, &layout, frame);
    if (status == PXL_OK && lends) {
        (*frame)->give_back = pxl_capture_give_back;
        (*frame)->loan = capture->buffer;
    } else {
        pxl_capture_give_back(capture->buffer);
    }
    return status;
}

static pxl_status decode(pxl_decoder *decoder, pxl_bytes file, pxl_frame **frame)
{
    PXL_TRY(pxl_reader_hold(&decoder->reader, file));
    const pxl_status status = pxl_jpeg_input.read(decoder, frame);
    /* It took the end of this frame for the end of the input. */
    decoder->ended = false;
    /* Damage can make a header ask for anything. */
    return status == PXL_ERROR_UNSUPPORTED || status == PXL_END ? PXL_ERROR_DATA : status;
}

pxl_status pxl_frame_of_mjpeg(pxl_decoder *decoder, const pxl_capture *capture, pxl_frame **frame)
{
    pxl_bytes file;
    pxl_image_desc shape;
    pxl_status status = pxl_mjpeg_complete(capture->parts[0], &file, &shape);
    pxl_capture_give_back(capture->buffer);
    PXL_TRY(status);
    /* With another range, the pixels are no longer what the file shows. */
    const bool file_serves = decoder->options->range != PXL_RANGE_LIMITED;
    status = file_serves && decoder->options->jpeg_only ? pxl_frame_borrow(NULL, &shape, frame)
                                                        : decode(decoder, file, frame);
    if (status == PXL_OK && file_serves)
        (*frame)->facts.metadata.jpeg = file;
    else
        free((void *)file.data);
    return status;
}
