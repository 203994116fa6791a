/* Netpbm's bitmaps, greymaps and pixmaps (P1 to P6), any number of them to a file. */
#include "base/checked.h"
#include "base/text.h"
#include "io/decoder.h"
#include "io/sink.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct header {
    pxl_image_desc shape;
    bool is_text;
    bool is_bitmap;
    uint64_t row_samples;
    unsigned maxval;
} header;

static bool is_space(int byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

static bool recognize_pnm(const uint8_t *start)
{
    return start[0] == 'P' && start[1] >= '1' && start[1] <= '6' &&
           (is_space(start[2]) || start[2] == '#');
}

/* Stops before the line's end. */
static void skip_comment(pxl_reader *reader)
{
    if (pxl_reader_look(reader) != '#')
        return;
    for (int byte; (byte = pxl_reader_look(reader)) >= 0 && byte != '\n' && byte != '\r';)
        pxl_reader_consume(reader, 1);
}

static void skip_space(pxl_reader *reader)
{
    for (skip_comment(reader); is_space(pxl_reader_look(reader)); skip_comment(reader))
        pxl_reader_consume(reader, 1);
}

/* A text bitmap's digits need no space between them, so it reads one at a time. */
static pxl_status read_number(pxl_reader *reader, const char *what, uint64_t largest,
                              bool one_digit, uint64_t *number)
{
    skip_space(reader);
    if (pxl_reader_look(reader) < 0)
        return pxl_reader_cut_off(reader);
    if (!is_digit(pxl_reader_look(reader)))
        return PXL_FAIL(PXL_ERROR_DATA, "it is damaged: %s is not a whole number", what);
    *number = 0;
    do {
        *number = *number * 10 + (uint64_t)(pxl_reader_next(reader) - '0');
        if (*number > largest)
            return PXL_FAIL(PXL_ERROR_DATA, "it is damaged: %s is above %" PRIu64, what, largest);
    } while (!one_digit && is_digit(pxl_reader_look(reader)));
    return reader->failure;
}

static uint64_t least_bytes(const header *image)
{
    if (image->is_text)
        return pxl_multiply(image->row_samples, image->shape.height);
    if (image->is_bitmap)
        return pxl_divide_up(image->shape.width, 8) * image->shape.height;
    return pxl_pixel_bytes(&image->shape);
}

/* One space ends the header. Where that is the CR of a CR LF, the LF is either the header's too or
 * the first sample, and what follows the pixels tells which. */
static pxl_status end_header(pxl_reader *reader, const header *image)
{
    skip_comment(reader);
    const int ending = pxl_reader_next(reader);
    if (ending < 0)
        return pxl_reader_cut_off(reader);
    if (!is_space(ending))
        return PXL_FAIL(PXL_ERROR_DATA, "it is damaged: no space follows its header");
    if (ending != '\r' || image->is_text || pxl_reader_look(reader) != '\n')
        return PXL_OK;
    const uint64_t size = least_bytes(image);
    if (size == PXL_TOO_BIG || pxl_reader_left(reader, size + 1) <= size)
        return PXL_OK;
    const pxl_bytes ahead = pxl_reader_peek(reader, size + 3);
    if (ahead.size < size + 3 || !recognize_pnm(ahead.data + size))
        pxl_reader_consume(reader, 1);
    return PXL_OK;
}

static pxl_status read_header(pxl_reader *reader, header *image)
{
    const pxl_bytes start = pxl_reader_peek(reader, 3);
    if (start.size < 3 && start.data[0] == 'P')
        return pxl_reader_cut_off(reader);
    if (start.size < 3 || !recognize_pnm(start.data))
        return PXL_FAIL(PXL_ERROR_DATA, "more bytes follow than its header accounts for");
    const unsigned kind = start.data[1] - '1';
    const bool is_color = kind % 3 == 2;
    pxl_reader_consume(reader, 2);

    *image = (header){.is_text = kind < 3, .is_bitmap = kind % 3 == 0};
    uint64_t maxval = 1;
    PXL_TRY(read_number(reader, "the width", PXL_MAX_SIDE, false, &image->shape.width));
    PXL_TRY(read_number(reader, "the height", PXL_MAX_SIDE, false, &image->shape.height));
    if (!image->is_bitmap)
        PXL_TRY(read_number(reader, "the maximum value", 65535, false, &maxval));
    if (maxval == 0)
        return PXL_FAIL(PXL_ERROR_DATA, "it is damaged: the maximum value is 0");
    image->maxval = (unsigned)maxval;
    image->row_samples = image->shape.width * (is_color ? 3 : 1);
    if (maxval > 255)
        image->shape.format = is_color ? PXL_FORMAT_RGB16 : PXL_FORMAT_GRAY16;
    else
        image->shape.format = is_color ? PXL_FORMAT_RGB8 : PXL_FORMAT_GRAY8;
    return end_header(reader, image);
}

/* Stores a sample, scaled so that the maximum value is white. In a bitmap, 1 is black. */
static void store_sample(const header *image, uint8_t *row, uint64_t index, unsigned sample)
{
    const unsigned maxval = image->maxval;
    if (image->is_bitmap)
        row[index] = sample ? 0 : 255;
    else if (maxval <= 255)
        row[index] = (uint8_t)((sample * 255 + maxval / 2) / maxval);
    else
        pxl_store_word(row + 2 * index, (sample * 65535 + maxval / 2) / maxval);
}

static pxl_status read_text_row(pxl_reader *reader, const header *image, uint8_t *row)
{
    for (uint64_t i = 0; i < image->row_samples; i++) {
        uint64_t sample;
        PXL_TRY(read_number(reader, "a sample", image->maxval, image->is_bitmap, &sample));
        store_sample(image, row, i, (unsigned)sample);
    }
    return PXL_OK;
}

static pxl_status read_bit_row(pxl_reader *reader, const header *image, uint8_t *row)
{
    PXL_TRY(pxl_reader_read(reader, row, pxl_divide_up(image->row_samples, 8)));
    /* From the right, so that no byte is overwritten before its bits have been read. */
    for (uint64_t i = image->row_samples; i-- > 0;)
        store_sample(image, row, i, row[i / 8] >> (7 - i % 8) & 1);
    return PXL_OK;
}

static pxl_status read_binary_row(pxl_reader *reader, const header *image, uint8_t *row)
{
    const bool is_wide = image->maxval > 255;
    PXL_TRY(pxl_reader_read(reader, row, image->row_samples * (is_wide ? 2 : 1)));
    for (uint64_t i = 0; i < image->row_samples; i++) {
        const unsigned sample = is_wide ? (unsigned)row[2 * i] << 8 | row[2 * i + 1] : row[i];
        if (sample > image->maxval)
            return PXL_FAIL(PXL_ERROR_DATA, "it is damaged: a sample is above %u", image->maxval);
        store_sample(image, row, i, sample);
    }
    return PXL_OK;
}

static pxl_status read_pnm(pxl_decoder *decoder, pxl_frame **frame)
{
    pxl_reader *reader = &decoder->reader;
    skip_space(reader);
    PXL_TRY(pxl_reader_more(reader));
    header image = {0};
    PXL_TRY(read_header(reader, &image));
    PXL_TRY(pxl_decoder_new_frame(decoder, &image.shape, least_bytes(&image), frame));
    const bool is_as_stored = !image.is_text && !image.is_bitmap && image.maxval == 255;
    if (is_as_stored)
        PXL_TRY(pxl_read_planes(reader, &(*frame)->layout, 0));
    for (uint64_t y = 0; !is_as_stored && y < image.shape.height; y++) {
        uint8_t *row = pxl_row(&(*frame)->layout, 0, y);
        PXL_TRY(image.is_text     ? read_text_row(reader, &image, row)
                : image.is_bitmap ? read_bit_row(reader, &image, row)
                                  : read_binary_row(reader, &image, row));
    }
    /* So that a sequence can see that the file has ended. A pipe would make this wait. */
    if (reader->is_file)
        skip_space(reader);
    return PXL_OK;
}

static pxl_status put_big_endian_row(pxl_sink *sink, const uint8_t *row, uint64_t size)
{
    uint8_t swapped[4096];
    for (uint64_t done = 0; done < size; done += sizeof swapped) {
        const size_t count = pxl_min(size - done, sizeof swapped);
        for (size_t i = 0; i < count; i++)
            swapped[i] = row[done + (i ^ 1)];
        PXL_TRY(pxl_sink_put(sink, swapped, count));
    }
    return PXL_OK;
}

static pxl_status put_frame(pxl_sink *sink, const pxl_frame *frame, const pxl_image_desc *pixels)
{
    const pxl_format_info *format = pxl_format_describe(pixels->format);
    char text[64];
    snprintf(text, sizeof text, "P%d\n%" PRIu64 " %" PRIu64 "\n%u\n",
             format->model == PXL_MODEL_GRAY ? 5 : 6, pixels->width, pixels->height,
             (1U << format->bits) - 1);
    PXL_TRY(pxl_sink_begin_frame(sink, frame));
    PXL_TRY(pxl_sink_put(sink, text, strlen(text)));
    if (format->bits == 8)
        PXL_TRY(pxl_sink_put_planes(sink, pixels));
    for (uint64_t y = 0; format->bits > 8 && y < pixels->height; y++)
        PXL_TRY(put_big_endian_row(sink, pxl_row(pixels, 0, y),
                                   pxl_format_row_bytes(pixels->format, 0, pixels->width)));
    return pxl_sink_end_frame(sink, frame);
}

static pxl_status write_pnm(pxl_sink *sink, pxl_frame *frame)
{
    static const pxl_format targets[2][2] = {{PXL_FORMAT_RGB8, PXL_FORMAT_RGB16},
                                             {PXL_FORMAT_GRAY8, PXL_FORMAT_GRAY16}};
    const bool is_wide = pxl_needs_words(frame);
    const bool is_gray = pxl_same_name(sink->extension, "pnm")
                             ? pxl_sink_keeps_gray(sink, frame)
                             : pxl_same_name(sink->extension, "pgm");
    const pxl_conversion conversion = pxl_sink_conversion(sink, targets[is_gray][is_wide]);
    pxl_frame *converted;
    PXL_TRY(pxl_sink_convert(sink, frame, conversion, &converted));
    const pxl_status status = put_frame(sink, frame, &converted->layout);
    pxl_frame_release(&converted);
    return status;
}

const pxl_input_format pxl_pnm_input = {
    .name = "pnm",
    .extensions = "pnm ppm pgm pbm",
    .recognize = recognize_pnm,
    .weak_signature = true,
    .read = read_pnm,
};

const pxl_output_format pxl_pnm_output = {
    .name = "pnm",
    .extensions = "pnm ppm pgm",
    .most_bits = 16,
    .write = write_pnm,
};
