#include "jpeg/frame.h"

#include "base/checked.h"
#include "base/error.h"

#include <inttypes.h>

static pxl_status check_image(const pxl_image *image, const pxl_format_info *format)
{
    PXL_TRY(pxl_image_check_picture(image, "the JPEG encoder"));
    if (image->width > PXL_JPEG_MAX_SIDE || image->height > PXL_JPEG_MAX_SIDE)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "a JPEG's sides are at most %d, and the image is %" PRIu64 "x%" PRIu64
                        "; crop it or use another format",
                        PXL_JPEG_MAX_SIDE, image->width, image->height);
    if (format->model != PXL_MODEL_YUV &&
        (format->bits > 8 || (format->model == PXL_MODEL_GRAY && format->has_alpha)))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "the JPEG encoder does not take %s; convert it to %s first", format->name,
                        format->model == PXL_MODEL_GRAY ? "gray" : "rgb24");
    return PXL_OK;
}

static pxl_subsampling choose_subsampling(const pxl_format_info *format, pxl_subsampling wanted)
{
    const pxl_component *chroma = &format->components[1];
    if (format->model == PXL_MODEL_GRAY)
        return PXL_SUBSAMPLING_GRAY;
    if (wanted != PXL_SUBSAMPLING_DEFAULT)
        return wanted;
    if (format->model == PXL_MODEL_RGB || chroma->shift_y)
        return PXL_SUBSAMPLING_420;
    return chroma->shift_x ? PXL_SUBSAMPLING_422 : PXL_SUBSAMPLING_444;
}

pxl_status pxl_jpeg_frame_init(pxl_jpeg_frame *frame, const pxl_image *image,
                               const pxl_jpeg_settings *settings)
{
    if (!image)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image to encode is null");
    const pxl_format_info *format = pxl_format_describe(image->format);
    PXL_TRY(check_image(image, format));
    const pxl_subsampling subsampling = choose_subsampling(format, settings->subsampling);
    frame->image = *image;
    frame->format = format;
    frame->has_chroma = subsampling != PXL_SUBSAMPLING_GRAY;
    frame->shift_y = subsampling == PXL_SUBSAMPLING_420;
    frame->shift_x = frame->shift_y || subsampling == PXL_SUBSAMPLING_422;
    frame->blocks_per_mcu = (1U << (frame->shift_x + frame->shift_y)) + 2 * frame->has_chroma;
    frame->mcus_per_row = pxl_divide_up(image->width, 8U << frame->shift_x);
    frame->mcu_count = frame->mcus_per_row * pxl_divide_up(image->height, 8U << frame->shift_y);
    frame->file = (pxl_bytes){0};
    return PXL_OK;
}

bool pxl_jpeg_is_ready(const pxl_jpeg_frame *frame)
{
    const pxl_format_info *format = frame->format;
    const pxl_component *chroma = &format->components[1];
    if (format->model == PXL_MODEL_RGB || format->components[0].step != 1 ||
        frame->image.range != PXL_RANGE_FULL ||
        (format->model == PXL_MODEL_YUV && frame->image.matrix != PXL_MATRIX_BT601))
        return false;
    return !frame->has_chroma || (chroma->step == 1 && chroma->shift_x == frame->shift_x &&
                                  chroma->shift_y == frame->shift_y);
}
