/* Which format an output's name means, and which file each frame goes to. */
#include "io/sink.h"

#include "base/checked.h"
#include "base/platform.h"
#include "base/text.h"
#include "io/file_list.h"
#include "io/name_template.h"
#include "io/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NULL_NAME "null:"
#define KNOWN_EXTENSIONS ".jpg, .png, .tif, .pnm, .ppm, .pgm, .y4m, .yuv, .raw, .csv and .json"
#define UNWRITTEN_FORMATS "tsv mp4 mkv mov avi webm webp gif bmp avif heic pbm"

static const pxl_output_format *const formats[] = {
    &pxl_jpeg_output, &pxl_png_output, &pxl_tiff_output, &pxl_pnm_output,
    &pxl_y4m_output,  &pxl_raw_output, &pxl_csv_output,  &pxl_json_output};

static const pxl_output_format *find_format(const char *extension)
{
    for (size_t i = 0; i < PXL_COUNT(formats); i++)
        if (pxl_word_in(extension, formats[i]->extensions))
            return formats[i];
    return NULL;
}

static pxl_status refuse_extension(const char *extension)
{
    static const char *const usual[] = {"jpg", "jpeg", "png", "tif", "tiff", "pnm", "ppm",
                                        "pgm", "y4m",  "yuv", "raw", "csv",  "json"};
    if (!*extension)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the name needs an extension (" KNOWN_EXTENSIONS
                                            "), as in 'out/{name}.jpg', or a prefix, as in y4m:-");
    if (pxl_word_in(extension, UNWRITTEN_FORMATS))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "this version does not write %s files; it writes " KNOWN_EXTENSIONS,
                        extension);
    pxl_suggestion suggestion = {.wanted = extension};
    for (size_t i = 0; i < PXL_COUNT(usual); i++)
        pxl_suggestion_offer(&suggestion, usual[i]);
    if (suggestion.best)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "unknown format '%s'; did you mean '%s'?", extension,
                        suggestion.best);
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "unknown format '%s'; the formats are " KNOWN_EXTENSIONS,
                    extension);
}

pxl_status pxl_sink_parse_name(pxl_sink *sink, const char *name)
{
    if (strlen(name) >= PXL_PATH_SIZE)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the name is longer than %d bytes", PXL_PATH_SIZE - 1);
    sink->discards = strcmp(name, NULL_NAME) == 0;
    const char *extension =
        sink->discards || strcmp(name, "-") == 0 ? "jpg" : pxl_path_extension(name);

    /* Anything else before a colon is part of the name, as in "12:30.jpg". */
    char prefix[16];
    const size_t length = strcspn(name, ":");
    snprintf(prefix, sizeof prefix, "%.*s", (int)length, name);
    if (name[length] == ':' && (find_format(prefix) || pxl_word_in(prefix, UNWRITTEN_FORMATS) ||
                                strcmp(name + length, ":-") == 0)) {
        extension = prefix;
        name += length + 1;
    }
    sink->format = find_format(extension);
    if (!sink->format)
        return refuse_extension(extension);
    if (!*pxl_path_base(name))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a file's name, or '-', must follow the prefix");
    pxl_append(sink->extension, sizeof sink->extension, "%s", extension);
    pxl_append(sink->template, sizeof sink->template, "%s", name);
    return pxl_template_check(sink->template, &sink->fields);
}

/* Without a field that tells frames apart, {name} follows the files of a sequence, so that a folder
 * can be converted file by file. */
static bool is_named_by_file(const pxl_sink *sink)
{
    return (sink->fields & PXL_FIELD_NAME) && !(sink->fields & PXL_FIELDS_OF_A_FRAME);
}

bool pxl_sink_keeps_files_apart(const pxl_sink *sink)
{
    return sink->fields & (PXL_FIELD_NAME | PXL_FIELDS_OF_A_FRAME);
}

static pxl_status check_fits_open_file(const pxl_sink *sink, const pxl_frame *frame)
{
    const pxl_image_desc *first = &sink->first_in_file;
    const pxl_image_desc *next = &frame->layout;
    if (!sink->format->holds_many && *sink->file.temporary)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "there are several frames, but %s can hold only one; put %%04d in its "
                        "name, or pass --frames 1",
                        sink->file.path);
    if (sink->format->holds_many && (!pxl_same_shape(first, next) || first->range != next->range))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "frame %" PRIu64 " (%" PRIu64 "x%" PRIu64 " %s) differs in size, format or "
                        "range from those before it (%" PRIu64 "x%" PRIu64
                        " %s), which %s cannot hold; put %%04d in its name",
                        frame->facts.info.number, next->width, next->height,
                        pxl_format_describe(next->format)->name, first->width, first->height,
                        pxl_format_describe(first->format)->name, sink->file.path);
    return PXL_OK;
}

pxl_status pxl_sink_path_for(const pxl_sink *sink, const pxl_frame *frame, char path[PXL_PATH_SIZE])
{
    const pxl_frame_facts *facts = &frame->facts;
    const pxl_name_values values = {.origin = is_named_by_file(sink) ? &facts->file : &facts->input,
                                    .counter = sink->in_stream ? sink->info.frames + 1 : 1,
                                    .frame = facts->info.number,
                                    .time = facts->info.time,
                                    .stream = facts->info.stream,
                                    .channel = facts->channel};
    return pxl_template_expand(sink->template, &values, path);
}

pxl_status pxl_sink_check_path(const pxl_sink *sink, const char *path)
{
    PXL_REQUIRE(sink);
    PXL_REQUIRE(path);
    return sink->discards ? PXL_OK : pxl_output_check(path, sink->options.no_clobber);
}

pxl_status pxl_sink_check_ahead(const pxl_sink *sink, const pxl_frame *origin, uint32_t channels)
{
    if (sink->in_stream)
        return PXL_OK;
    pxl_frame place = {.facts = origin->facts};
    for (uint32_t i = 0; i < (pxl_sink_has_branches(sink) ? channels : 1); i++) {
        char path[PXL_PATH_SIZE];
        place.facts.channel = origin->facts.channel + i;
        PXL_TRY(pxl_sink_path_for(sink, &place, path));
        PXL_TRY(pxl_sink_check_path(sink, path));
    }
    return PXL_OK;
}

pxl_status pxl_sink_begin_file(pxl_sink *sink, const char *path)
{
    if (sink->options.claim)
        PXL_TRY(sink->options.claim(sink->options.user, path));
    sink->frames_in_file = 0;
    return pxl_output_open(&sink->file, path);
}

pxl_status pxl_sink_end_file(pxl_sink *sink)
{
    const pxl_status status = sink->format->complete ? sink->format->complete(sink) : PXL_OK;
    if (status == PXL_OK)
        return pxl_output_commit(&sink->file);
    pxl_output_discard(&sink->file);
    return status;
}

/* A caller's frames may all have one number. */
static pxl_status check_name_is_new(const pxl_sink *sink, const char *path)
{
    if (!sink->options.claim && sink->info.frames > 0 && strcmp(path, sink->file.path) == 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "two frames would be written to %s; give each its own number and time, or "
                        "put %%04d in the name",
                        path);
    return PXL_OK;
}

pxl_status pxl_sink_begin_frame(pxl_sink *sink, const pxl_frame *frame)
{
    if (sink->discards)
        return PXL_OK;
    char path[PXL_PATH_SIZE];
    PXL_TRY(pxl_sink_path_for(sink, frame, path));
    if (sink->file.is_open && strcmp(path, sink->file.path) == 0) {
        PXL_TRY(check_fits_open_file(sink, frame));
    } else {
        PXL_TRY(check_name_is_new(sink, path));
        PXL_TRY(pxl_sink_end_file(sink));
        sink->first_in_file = frame->layout;
        PXL_TRY(pxl_sink_begin_file(sink, path));
    }
    snprintf(sink->source, sizeof sink->source, "%s", frame->facts.source);
    return PXL_OK;
}

pxl_status pxl_sink_put(pxl_sink *sink, const void *bytes, size_t size)
{
    sink->info.bytes += size;
    return sink->discards ? PXL_OK : pxl_output_write(&sink->file, bytes, size);
}

pxl_status pxl_sink_put_planes(pxl_sink *sink, const pxl_image_desc *layout)
{
    for (unsigned plane = 0; plane < pxl_format_describe(layout->format)->plane_count; plane++) {
        const uint64_t row_bytes = pxl_format_row_bytes(layout->format, plane, layout->width);
        const uint64_t rows = pxl_format_rows(layout->format, plane, layout->height);
        const uint64_t rows_at_once = layout->pitches[plane] == (int64_t)row_bytes ? rows : 1;
        for (uint64_t y = 0; y < rows; y += rows_at_once)
            PXL_TRY(pxl_sink_put(sink, pxl_row(layout, plane, y), rows_at_once * row_bytes));
    }
    return PXL_OK;
}

/* Any other file stays hidden until it is certain that no more frames belong in it. */
bool pxl_sink_ends_file(const pxl_sink *sink, const pxl_frame *frame)
{
    const bool ends_with_frame = (sink->fields & PXL_FIELDS_OF_A_FRAME) ||
                                 (is_named_by_file(sink) && frame->facts.ends_file);
    return (sink->fields & PXL_FIELD_COUNTER) || (ends_with_frame && !frame->facts.more_follows);
}

void pxl_sink_count_frame(pxl_sink *sink, const pxl_frame *frame)
{
    sink->frames_in_file++;
    sink->info.frames++;
    pxl_latencies_add(&sink->latencies, pxl_seconds() - frame->facts.read_at);
}

pxl_status pxl_sink_end_frame(pxl_sink *sink, const pxl_frame *frame)
{
    PXL_TRY(pxl_sink_ends_file(sink, frame) ? pxl_sink_end_file(sink)
                                            : pxl_output_flush(&sink->file));
    pxl_sink_count_frame(sink, frame);
    return PXL_OK;
}

typedef struct forecast {
    const pxl_sink *sink;
    pxl_name_values values;
    uint64_t max_frames;
    pxl_path_fn visit;
    void *user;
} forecast;

/* Names the output for the next frame, taking it to be the only one in `input_file`. */
static pxl_status forecast_frame(void *user, const char *input_file)
{
    forecast *next = user;
    if (next->max_frames && next->values.counter > next->max_frames)
        return PXL_OK;
    pxl_name_values values = next->values;
    pxl_origin origin;
    if (input_file && is_named_by_file(next->sink)) {
        pxl_origin_of_file(input_file, &origin);
        values.origin = &origin;
    }
    next->values.counter++;
    next->values.frame++;
    char path[PXL_PATH_SIZE];
    PXL_TRY(pxl_template_expand(next->sink->template, &values, path));
    return next->visit(next->user, path);
}

pxl_status pxl_sink_list_files(const pxl_sink *sink, const char *source_name,
                               const pxl_source_options *options, pxl_path_fn visit, void *user)
{
    PXL_REQUIRE(sink);
    PXL_REQUIRE(source_name);
    PXL_REQUIRE(visit);
    pxl_source_options source;
    PXL_TRY(pxl_source_options_read(&source, options));
    pxl_origin origin;
    pxl_origin_of_input(source_name, &origin);
    forecast next = {sink,
                     {.origin = &origin, .counter = 1, .stream = source.stream},
                     source.max_frames,
                     visit,
                     user};

    const bool is_sequence = pxl_is_sequence(source_name);
    const bool takes_each_file = !source.start && !source.duration && source.every <= 1 &&
                                 !source.fps && !(sink->fields & PXL_FIELD_TIME);
    const bool first_is_unknown =
        source.start > 0 && ((sink->fields & (PXL_FIELD_FRAME | PXL_FIELD_TIME)) ||
                             (is_sequence && is_named_by_file(sink)));
    if (sink->discards || first_is_unknown)
        return PXL_OK;
    if (is_sequence && takes_each_file &&
        (is_named_by_file(sink) || (sink->fields & PXL_FIELDS_OF_A_FRAME)))
        return pxl_source_list_files(source_name, &source, forecast_frame, &next);
    return is_sequence && is_named_by_file(sink) ? PXL_OK : forecast_frame(&next, NULL);
}
