/* Frames with no header, plane after plane. */
#include "base/checked.h"
#include "base/text.h"
#include "io/decoder.h"
#include "io/sink.h"

#include <inttypes.h>
#include <stdlib.h>

static pxl_status choose_format(const pxl_decoder *decoder, pxl_image_desc *shape)
{
    const char *extension = pxl_path_extension(decoder->path);
    shape->format = decoder->options->format;
    if (!shape->format && pxl_same_name(extension, "yuv"))
        shape->format = PXL_FORMAT_YUV420P;
    if (shape->format || pxl_format_parse(extension, &shape->format, &shape->range) == PXL_OK)
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "raw frames need --format, such as yuv420p, nv12 or rgb24");
}

static pxl_status open_raw(pxl_decoder *decoder)
{
    const pxl_source_options *options = decoder->options;
    if (!options->width)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "raw frames do not record their size; give --size WxH%s",
                        options->format ? "" : " and --format");
    pxl_image_desc *shape = decoder->state = calloc(1, sizeof *shape);
    if (!shape)
        return PXL_OUT_OF_MEMORY("reading raw frames");
    shape->width = options->width;
    shape->height = options->height;
    PXL_TRY(choose_format(decoder, shape));

    const char *name = pxl_format_describe(shape->format)->name;
    const uint64_t row_bytes = pxl_format_row_bytes(shape->format, 0, shape->width);
    if (options->stride && options->stride < row_bytes)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "--stride %" PRIu64 " is less than the %" PRIu64
                        " bytes in a row of %" PRIu64 " %s pixels",
                        options->stride, row_bytes, shape->width, name);
    if (!decoder->reader.is_file)
        return PXL_OK;
    const uint64_t length = pxl_reader_left(&decoder->reader, 0);
    const uint64_t frame_bytes = pxl_stored_bytes(shape, options->stride);
    if (length % frame_bytes != 0)
        return PXL_FAIL(PXL_ERROR_DATA,
                        "its %" PRIu64 " bytes are not a whole number of %" PRIu64 "x%" PRIu64
                        " %s frames of %" PRIu64 " bytes; it is cut off, or --size, --format or "
                        "--stride is wrong",
                        length, shape->width, shape->height, name, frame_bytes);
    decoder->frame_count = length / frame_bytes;
    return PXL_OK;
}

static pxl_status read_raw(pxl_decoder *decoder, pxl_frame **frame)
{
    const pxl_image_desc *shape = decoder->state;
    const uint64_t stride = decoder->options->stride;
    PXL_TRY(pxl_reader_more(&decoder->reader));
    PXL_TRY(pxl_decoder_new_frame(decoder, shape, pxl_stored_bytes(shape, stride), frame));
    const pxl_status status = pxl_read_planes(&decoder->reader, &(*frame)->layout, stride);
    if (status == PXL_ERROR_DATA)
        return PXL_FAIL(status, "it is cut off, or --size, --format or --stride is wrong: what is "
                                "left is not a whole frame");
    return status;
}

static pxl_status skip_raw(pxl_decoder *decoder)
{
    PXL_TRY(pxl_reader_more(&decoder->reader));
    return pxl_reader_skip(&decoder->reader,
                           pxl_stored_bytes(decoder->state, decoder->options->stride));
}

static void close_raw(pxl_decoder *decoder)
{
    free(decoder->state);
}

static pxl_status put_frame(pxl_sink *sink, const pxl_frame *frame, const pxl_image_desc *pixels)
{
    PXL_TRY(pxl_sink_begin_frame(sink, frame));
    PXL_TRY(pxl_sink_put_planes(sink, pixels));
    return pxl_sink_end_frame(sink, frame);
}

static pxl_status write_raw(pxl_sink *sink, pxl_frame *frame)
{
    pxl_frame *on_host;
    PXL_TRY(pxl_bring_to_host(frame, sink->pool, &on_host));
    const pxl_status status = put_frame(sink, frame, &on_host->layout);
    pxl_frame_release(&on_host);
    return status;
}

const pxl_input_format pxl_raw_input = {
    .name = "raw",
    .extensions = "raw yuv",
    .open = open_raw,
    .read = read_raw,
    .skip = skip_raw,
    .close = close_raw,
};

const pxl_output_format pxl_raw_output = {
    .name = "raw",
    .extensions = "raw yuv",
    .holds_many = true,
    .write = write_raw,
};
