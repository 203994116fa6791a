#include "io/decoder.h"

#include "base/checked.h"
#include "base/platform.h"
#include "base/text.h"
#include "io/orientation.h"
#include "io/recognize.h"

#include <inttypes.h>
#include <string.h>

static pxl_status name_failure(const pxl_decoder *decoder, pxl_status status)
{
    const char *name = decoder->label;
    if (decoder->position == 0)
        return PXL_FAIL(status, "%s: %s", name, pxl_last_error());
    return PXL_FAIL(status, "%s: after %" PRIu64 " whole frame%s, %s", name, decoder->position,
                    decoder->position == 1 ? "" : "s", pxl_last_error());
}

static pxl_status open_format(pxl_decoder *decoder)
{
    const pxl_cancel cancel = {decoder->options->cancel, decoder->options->user};
    decoder->reader.cancel = cancel;
    if (!decoder->format) {
        PXL_TRY(pxl_check_is_file(decoder->path));
        PXL_TRY(pxl_reader_open(&decoder->reader, decoder->path, cancel));
        PXL_TRY(pxl_recognize(decoder));
    }
    if (decoder->options->mjpeg &&
        (decoder->format == &pxl_raw_input || decoder->format == &pxl_test_input))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "only a camera can be asked for MJPEG; give --format a "
                                            "pixel format, such as yuv420p");
    return decoder->format->open ? decoder->format->open(decoder) : PXL_OK;
}

pxl_status pxl_decoder_open(pxl_decoder *decoder, const pxl_input_format *format, const char *path,
                            const pxl_source_options *options, pxl_frame_pool *pool)
{
    *decoder = (pxl_decoder){.format = format, .path = path, .options = options, .pool = pool};
    pxl_label_input(path, decoder->label, sizeof decoder->label);
    const pxl_status status = open_format(decoder);
    decoder->ended = status != PXL_OK;
    return status == PXL_OK ? PXL_OK : name_failure(decoder, status);
}

void pxl_decoder_close(pxl_decoder *decoder)
{
    if (decoder->format && decoder->format->close)
        decoder->format->close(decoder);
    pxl_reader_close(&decoder->reader);
    *decoder = (pxl_decoder){.ended = true};
}

static pxl_status read_or_skip(pxl_decoder *decoder, bool wanted, pxl_frame **frame)
{
    if (!wanted && decoder->format->skip)
        return decoder->format->skip(decoder);
    PXL_TRY(decoder->format->read(decoder, frame));
    return wanted && *frame ? pxl_turn_upright(frame) : PXL_OK;
}

static pxl_status fail_or_end(pxl_decoder *decoder, pxl_status status)
{
    decoder->ended = status == PXL_END || !decoder->can_go_on;
    return status == PXL_END ? PXL_END : name_failure(decoder, status);
}

pxl_status pxl_decoder_peek(pxl_decoder *decoder, double *time)
{
    if (decoder->ended)
        return PXL_END;
    const pxl_status status = decoder->format->peek(decoder, time);
    return status == PXL_OK ? PXL_OK : fail_or_end(decoder, status);
}

pxl_status pxl_decoder_read(pxl_decoder *decoder, pxl_frame **frame)
{
    if (decoder->ended)
        return PXL_END;
    pxl_frame *read = NULL;
    pxl_status status = read_or_skip(decoder, frame != NULL, &read);
    if (status == PXL_OK && frame)
        *frame = read;
    else
        pxl_frame_release(&read);

    /* A sequence names the file that failed, leaves a gap for it and goes on to the next. */
    if (status != PXL_END && (status == PXL_OK || decoder->format == &pxl_sequence_input)) {
        decoder->position++;
        return status;
    }
    if (status == PXL_END && decoder->position == 0)
        status = PXL_FAIL(PXL_ERROR_DATA, "it is cut off before its first frame");
    return fail_or_end(decoder, status);
}

static pxl_status check_held(pxl_decoder *decoder, const pxl_image_desc *shape, uint64_t needed)
{
    const uint64_t left = pxl_reader_left(&decoder->reader, needed);
    if (left >= needed)
        return PXL_OK;
    PXL_TRY(decoder->reader.failure);
    return PXL_FAIL(PXL_ERROR_DATA,
                    "it is cut off, or claims more than it holds: %" PRIu64 "x%" PRIu64
                    " pixels need at least %" PRIu64 " bytes, and only %" PRIu64 " follow",
                    shape->width, shape->height, needed, left);
}

pxl_status pxl_decoder_check_limit(const pxl_decoder *decoder, const pxl_image_desc *shape)
{
    const uint64_t asked = decoder->options->max_frame_bytes;
    const uint64_t limit = asked ? asked : pxl_host_memory_bytes();
    if (pxl_pixel_bytes(shape) <= limit)
        return PXL_OK;
    return PXL_FAIL(
        PXL_ERROR_UNSUPPORTED,
        "a frame of %" PRIu64 "x%" PRIu64 " pixels is larger than %s (%" PRIu64 " bytes)",
        shape->width, shape->height, asked ? "the limit" : "this machine's memory", limit);
}

bool pxl_is_gpu(const pxl_device *device)
{
    pxl_device_info info = {.struct_size = sizeof info};
    return device && pxl_device_describe(device, &info) == PXL_OK && info.type != PXL_DEVICE_CPU;
}

pxl_status pxl_decoder_new_frame(pxl_decoder *decoder, const pxl_image_desc *shape,
                                 uint64_t least_bytes, pxl_frame **frame)
{
    if (shape->width == 0 || shape->height == 0)
        return PXL_FAIL(PXL_ERROR_DATA, "its header gives a size of %" PRIu64 "x%" PRIu64,
                        shape->width, shape->height);
    /* A pipe can only be measured by buffering it, so that is done once for each size. */
    const bool repeated = pxl_same_shape(shape, &decoder->previous);
    if (decoder->reader.is_file)
        PXL_TRY(check_held(decoder, shape, least_bytes));
    if (!repeated) {
        PXL_TRY(pxl_decoder_check_limit(decoder, shape));
        PXL_TRY(check_held(decoder, shape, least_bytes));
    }
    decoder->previous = *shape;

    const pxl_source_options *options = decoder->options;
    const bool is_yuv = pxl_format_describe(shape->format)->model == PXL_MODEL_YUV;
    pxl_image_desc request = *shape;
    request.range = options->range ? options->range : shape->range;
    request.matrix = is_yuv ? options->matrix : PXL_MATRIX_DEFAULT;
    /* Pinning costs more than it saves on a single image. */
    request.memory = repeated && pxl_is_gpu(options->device) ? PXL_MEMORY_PINNED : PXL_MEMORY_HOST;
    PXL_TRY(pxl_frame_pool_take(decoder->pool, options->device, &request, frame));
    (*frame)->facts.info.range_assumed = is_yuv && !request.range;
    (*frame)->facts.info.matrix_assumed = is_yuv && !request.matrix;
    return PXL_OK;
}

static uint64_t stored_pitch(const pxl_image_desc *shape, unsigned plane, uint64_t stride)
{
    const uint64_t in_proportion =
        pxl_divide_up(pxl_multiply(stride, pxl_format_row_bytes(shape->format, plane, 2)),
                      pxl_format_row_bytes(shape->format, 0, 2));
    return pxl_max(in_proportion, pxl_format_row_bytes(shape->format, plane, shape->width));
}

uint64_t pxl_stored_bytes(const pxl_image_desc *shape, uint64_t stride)
{
    uint64_t bytes = 0;
    for (unsigned plane = 0; plane < PXL_MAX_PLANES; plane++)
        bytes = pxl_add(bytes, pxl_multiply(stored_pitch(shape, plane, stride),
                                            pxl_format_rows(shape->format, plane, shape->height)));
    return bytes;
}

pxl_status pxl_read_planes(pxl_reader *reader, const pxl_image_desc *layout, uint64_t stride)
{
    for (unsigned plane = 0; plane < pxl_format_describe(layout->format)->plane_count; plane++) {
        const uint64_t row_bytes = pxl_format_row_bytes(layout->format, plane, layout->width);
        const uint64_t rows = pxl_format_rows(layout->format, plane, layout->height);
        const uint64_t padding = stored_pitch(layout, plane, stride) - row_bytes;
        const bool in_one_piece = padding == 0 && layout->pitches[plane] == (int64_t)row_bytes;
        const uint64_t rows_at_once = in_one_piece ? rows : 1;
        for (uint64_t y = 0; y < rows; y += rows_at_once) {
            PXL_TRY(pxl_reader_read(reader, pxl_row(layout, plane, y), rows_at_once * row_bytes));
            PXL_TRY(pxl_reader_skip(reader, padding));
        }
    }
    return PXL_OK;
}

pxl_status pxl_another_image(pxl_reader *reader, const char *signature)
{
    /* Cameras pad their frames with zeros, and scripts add line ends. */
    for (int byte; (byte = pxl_reader_look(reader)) == 0 || byte == '\n' || byte == '\r';)
        pxl_reader_consume(reader, 1);
    const size_t length = strlen(signature);
    const pxl_bytes next = pxl_reader_peek(reader, length);
    PXL_TRY(reader->failure);
    return next.size >= length && memcmp(next.data, signature, length) == 0 ? PXL_OK : PXL_END;
}

bool pxl_file_has_no_other_image(pxl_reader *reader, const char *signature)
{
    return reader->is_file && pxl_another_image(reader, signature) == PXL_END;
}
