/* YUV4MPEG2: one line of tags, then frames that are each a "FRAME" line and planar samples. */
#include "base/checked.h"
#include "base/text.h"
#include "base/usual_matrix.h"
#include "io/decoder.h"
#include "io/sink.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "YUV4MPEG2 "
#define FRAME_LINE "FRAME\n"
#define LONGEST_LINE 4096

/* Writing uses the first tag for each format. Chroma siting, which tells the 420 tags apart, is
 * ignored. */
static const struct chroma {
    const char *tag;
    pxl_format format;
    unsigned narrow_bits; /* of grey that is widened to 16 */
} chromas[] = {
    {"420jpeg", PXL_FORMAT_YUV420P, 0},  {"420mpeg2", PXL_FORMAT_YUV420P, 0},
    {"420paldv", PXL_FORMAT_YUV420P, 0}, {"420", PXL_FORMAT_YUV420P, 0},
    {"422", PXL_FORMAT_YUV422P, 0},      {"444", PXL_FORMAT_YUV444P, 0},
    {"420p10", PXL_FORMAT_YUV420P10, 0}, {"422p10", PXL_FORMAT_YUV422P10, 0},
    {"444p10", PXL_FORMAT_YUV444P10, 0}, {"mono", PXL_FORMAT_GRAY8, 0},
    {"mono16", PXL_FORMAT_GRAY16, 0},    {"mono9", PXL_FORMAT_GRAY16, 9},
    {"mono10", PXL_FORMAT_GRAY16, 10},   {"mono12", PXL_FORMAT_GRAY16, 12},
};

typedef struct header {
    pxl_image_desc shape;
    unsigned narrow_bits;
    pxl_rate rate;
    pxl_rate pixel_aspect;
    const char *chroma_tag;
    const char *old_chroma_tag; /* mjpegtools' spelling, which counts only alone */
} header;

static bool recognize_y4m(const uint8_t *start)
{
    return memcmp(start, SIGNATURE, strlen(SIGNATURE)) == 0;
}

static pxl_status read_line(pxl_reader *reader, char line[LONGEST_LINE])
{
    for (size_t length = 0; length < LONGEST_LINE; length++) {
        const int byte = pxl_reader_next(reader);
        line[length] = byte == '\n' ? '\0' : (char)byte;
        if (byte == '\n')
            return PXL_OK;
        PXL_TRY(reader->failure);
        if (byte < 0)
            return PXL_FAIL(PXL_ERROR_DATA, "it is cut off in the middle of a header");
    }
    return PXL_FAIL(PXL_ERROR_DATA, "it is damaged: a header is longer than %d bytes",
                    LONGEST_LINE);
}

/* A number up to INT32_MAX, followed by `ending`. */
static bool parse_number(const char *text, char ending, uint32_t *number)
{
    const size_t digits = strspn(text, "0123456789");
    const unsigned long long value = strtoull(text, NULL, 10);
    *number = (uint32_t)value;
    return digits > 0 && text[digits] == ending && value <= INT32_MAX;
}

/* A ratio with a zero in it means "unknown". */
static bool parse_ratio(const char *text, pxl_rate *ratio)
{
    if (!parse_number(text, ':', &ratio->numerator) ||
        !parse_number(strchr(text, ':') + 1, '\0', &ratio->denominator))
        return false;
    if (!ratio->numerator || !ratio->denominator)
        *ratio = (pxl_rate){0};
    return true;
}

static bool parse_tag(const char *tag, header *into)
{
    if (*tag == 'W' || *tag == 'H') {
        uint32_t side;
        const bool valid = parse_number(tag + 1, '\0', &side);
        *(*tag == 'W' ? &into->shape.width : &into->shape.height) = side;
        return valid;
    }
    if (*tag == 'F' || *tag == 'A')
        return parse_ratio(tag + 1, *tag == 'F' ? &into->rate : &into->pixel_aspect);
    if (*tag == 'C')
        into->chroma_tag = tag + 1;
    else if (strncmp(tag, "XYSCSS=", strlen("XYSCSS=")) == 0)
        into->old_chroma_tag = tag + strlen("XYSCSS=");
    else if (pxl_same_name(tag, "XCOLORRANGE=FULL"))
        into->shape.range = PXL_RANGE_FULL;
    else if (pxl_same_name(tag, "XCOLORRANGE=LIMITED"))
        into->shape.range = PXL_RANGE_LIMITED;
    return true;
}

static pxl_status parse_header(char *line, header *into)
{
    char *rest;
    for (const char *tag = strtok_r(line + strlen(SIGNATURE), " \r", &rest); tag;
         tag = strtok_r(NULL, " \r", &rest))
        if (!parse_tag(tag, into))
            return PXL_FAIL(PXL_ERROR_DATA, "its header has a bad tag, '%.40s'", tag);
    if (!into->shape.width || !into->shape.height)
        return PXL_FAIL(PXL_ERROR_DATA, "its header gives no width or no height");
    const char *tag = into->chroma_tag       ? into->chroma_tag
                      : into->old_chroma_tag ? into->old_chroma_tag
                                             : chromas[0].tag;
    for (size_t i = 0; i < PXL_COUNT(chromas); i++) {
        if (pxl_same_name(tag, chromas[i].tag)) {
            into->shape.format = chromas[i].format;
            into->narrow_bits = chromas[i].narrow_bits;
            return PXL_OK;
        }
    }
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "its samples (C%.40s) are not 8-bit or 10-bit 4:2:0, 4:2:2, 4:4:4 or grey; "
                    "convert them, as with FFmpeg's -pix_fmt yuv444p",
                    tag);
}

static pxl_status open_y4m(pxl_decoder *decoder)
{
    header *stream = decoder->state = calloc(1, sizeof *stream);
    if (!stream)
        return PXL_OUT_OF_MEMORY("reading Y4M");
    char line[LONGEST_LINE];
    PXL_TRY(read_line(&decoder->reader, line));
    PXL_TRY(parse_header(line, stream));
    decoder->rate = stream->rate;

    const uint64_t each = pxl_add(pxl_stored_bytes(&stream->shape, 0), strlen(FRAME_LINE));
    const uint64_t left = pxl_reader_left(&decoder->reader, 0);
    if (decoder->reader.is_file && left % each == 0)
        decoder->frame_count = left / each;
    return PXL_OK;
}

static pxl_status read_frame_line(pxl_decoder *decoder)
{
    const header *stream = decoder->state;
    PXL_TRY(pxl_reader_more(&decoder->reader));
    const pxl_bytes next = pxl_reader_peek(&decoder->reader, strlen("FRAME"));
    if (memcmp(next.data, "FRAME", pxl_min(next.size, strlen("FRAME"))) != 0) {
        /* Some versions write a byte too few in each row of such chroma. */
        const bool known_fault =
            stream->shape.width % 2 == 1 && pxl_format_describe(stream->shape.format)->bits == 10;
        return PXL_FAIL(PXL_ERROR_DATA, "it is damaged: FRAME is missing where a frame begins%s",
                        known_fault ? " (FFmpeg miswrites 10-bit Y4M of odd width)" : "");
    }
    char line[LONGEST_LINE];
    return read_line(&decoder->reader, line);
}

/* Limited range scales by shifting; full range takes white to white. */
static void widen_gray(const pxl_image_desc *layout, unsigned bits)
{
    const unsigned largest = (1U << bits) - 1;
    for (uint64_t y = 0; y < layout->height; y++) {
        uint8_t *bytes = pxl_row(layout, 0, y);
        for (uint64_t x = 0; x < layout->width; x++, bytes += 2) {
            const unsigned sample = (unsigned)pxl_min(pxl_load_word(bytes), largest);
            pxl_store_word(bytes, layout->range == PXL_RANGE_LIMITED
                                      ? sample << (16 - bits)
                                      : (sample * 65535 + largest / 2) / largest);
        }
    }
}

static pxl_status read_y4m(pxl_decoder *decoder, pxl_frame **frame)
{
    const header *stream = decoder->state;
    PXL_TRY(read_frame_line(decoder));
    PXL_TRY(
        pxl_decoder_new_frame(decoder, &stream->shape, pxl_stored_bytes(&stream->shape, 0), frame));
    PXL_TRY(pxl_read_planes(&decoder->reader, &(*frame)->layout, 0));
    if (stream->narrow_bits)
        widen_gray(&(*frame)->layout, stream->narrow_bits);
    (*frame)->facts.is_video = true;
    (*frame)->facts.pixel_aspect = stream->pixel_aspect;
    return PXL_OK;
}

static pxl_status skip_y4m(pxl_decoder *decoder)
{
    const header *stream = decoder->state;
    PXL_TRY(read_frame_line(decoder));
    return pxl_reader_skip(&decoder->reader, pxl_stored_bytes(&stream->shape, 0));
}

static void close_y4m(pxl_decoder *decoder)
{
    free(decoder->state);
}

/* The planar format that holds the same samples, or for RGB, 4:4:4. */
static const struct chroma *chroma_for(const pxl_sink *sink, const pxl_frame *frame)
{
    const pxl_format_info *from = pxl_format_describe(frame->layout.format);
    const pxl_color_model model = pxl_sink_keeps_gray(sink, frame) ? PXL_MODEL_GRAY : PXL_MODEL_YUV;
    for (size_t i = 0; i < PXL_COUNT(chromas); i++) {
        const pxl_format_info *to = pxl_format_describe(chromas[i].format);
        if (to->model == model && (to->bits > 8) == pxl_needs_words(frame) &&
            to->components[1].shift_x == from->components[1].shift_x &&
            to->components[1].shift_y == from->components[1].shift_y)
            return &chromas[i];
    }
    return chromas;
}

static void warn_of_matrix(pxl_sink *sink, const pxl_image_desc *pixels)
{
    static const char *const names[] = {
        [PXL_MATRIX_BT601] = "bt601", [PXL_MATRIX_BT709] = "bt709", [PXL_MATRIX_BT2020] = "bt2020"};
    const pxl_matrix usual = pxl_usual_matrix(pixels->range, pixels->width, pixels->height);
    if (pxl_format_describe(pixels->format)->model == PXL_MODEL_YUV && pixels->matrix != usual)
        pxl_sink_warn(sink,
                      "%s is %s, which Y4M cannot record, and will be taken for %s; read it with "
                      "--matrix %s, or write it after -f convert:matrix=%s",
                      sink->template, names[pixels->matrix], names[usual], names[pixels->matrix],
                      names[usual]);
}

static pxl_status put_frame(pxl_sink *sink, const pxl_frame *frame, const pxl_image_desc *pixels)
{
    PXL_TRY(pxl_sink_begin_frame(sink, frame));
    warn_of_matrix(sink, pixels);
    const pxl_rate rate = frame->facts.rate.numerator ? frame->facts.rate : (pxl_rate){25, 1};
    const pxl_rate aspect = frame->facts.pixel_aspect;
    char lines[160] = "";
    if (sink->frames_in_file == 0)
        pxl_append(lines, sizeof lines,
                   SIGNATURE "W%" PRIu64 " H%" PRIu64 " F%" PRIu32 ":%" PRIu32 " Ip A%" PRIu32
                             ":%" PRIu32 " C%s XCOLORRANGE=%s\n",
                   pixels->width, pixels->height, rate.numerator, rate.denominator,
                   aspect.numerator, aspect.denominator, chroma_for(sink, frame)->tag,
                   pixels->range == PXL_RANGE_FULL ? "FULL" : "LIMITED");
    pxl_append(lines, sizeof lines, FRAME_LINE);
    PXL_TRY(pxl_sink_put(sink, lines, strlen(lines)));
    PXL_TRY(pxl_sink_put_planes(sink, pixels));
    return pxl_sink_end_frame(sink, frame);
}

static pxl_status write_y4m(pxl_sink *sink, pxl_frame *frame)
{
    /* Y4M cannot record a matrix, so RGB gets the one that a reader will assume. */
    pxl_conversion conversion = pxl_sink_conversion(sink, chroma_for(sink, frame)->format);
    const bool same_model = pxl_format_describe(conversion.format)->model ==
                            pxl_format_describe(frame->layout.format)->model;
    conversion.range = same_model ? frame->layout.range : PXL_RANGE_LIMITED;
    conversion.matrix = same_model ? frame->layout.matrix : PXL_MATRIX_DEFAULT;
    pxl_frame *planar;
    PXL_TRY(pxl_sink_convert(sink, frame, conversion, &planar));
    const pxl_status status = put_frame(sink, frame, &planar->layout);
    pxl_frame_release(&planar);
    return status;
}

const pxl_input_format pxl_y4m_input = {
    .name = "y4m",
    .extensions = "y4m",
    .recognize = recognize_y4m,
    .open = open_y4m,
    .read = read_y4m,
    .skip = skip_y4m,
    .close = close_y4m,
};

const pxl_output_format pxl_y4m_output = {
    .name = "y4m",
    .extensions = "y4m",
    .holds_many = true,
    .most_bits = 16,
    .write = write_y4m,
};
