/* The public face of outputs: options, and the life of a stream. */
#include "io/sink.h"

#include "base/platform.h"
#include "base/sized_struct.h"
#include "base/text.h"
#include "io/name_template.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define ENCODER_KIBIBYTES 64
#define OPAQUE 0xFF000000U
#define WHITE 0xFFFFFFFFU

static pxl_status read_options(pxl_sink *sink, const pxl_sink_options *theirs)
{
    pxl_sink_options *options = &sink->options;
    PXL_TRY(pxl_struct_read(options, sizeof *options, theirs, "pxl_sink_options"));
    PXL_TRY(pxl_struct_read(&sink->jpeg, sizeof sink->jpeg, options->jpeg, "pxl_jpeg_options"));
    options->jpeg = &sink->jpeg;
    if (options->background == 0)
        options->background = WHITE;

    const char *fault = NULL;
    if (sink->jpeg.icc_profile.size > 0 || sink->jpeg.marker_count > 0)
        fault = "a profile and markers come from each frame, not from the JPEG options";
    else if ((unsigned)options->metadata > PXL_METADATA_ALL)
        fault = "the metadata is not a pxl_metadata";
    else if ((options->background & OPAQUE) != OPAQUE)
        fault = "the background has the form 0xFFRRGGBB";
    else if (!isfinite(options->display_high - options->display_low) ||
             (options->display_low >= options->display_high &&
              (options->display_low != 0 || options->display_high != 0)))
        fault = "the display range must go from a lower value to a higher one";
    return fault ? PXL_FAIL(PXL_ERROR_ARGUMENT, "in the options of an output, %s", fault) : PXL_OK;
}

static pxl_status open_sink(pxl_sink *sink, const char *name, const pxl_sink_options *options)
{
    PXL_TRY(read_options(sink, options));
    sink->file.no_clobber = sink->options.no_clobber;
    sink->file.cancel = (pxl_cancel){sink->options.cancel, sink->options.user};
    PXL_TRY(pxl_frame_pool_create(&sink->pool));
    sink->name = strdup(name);
    if (!sink->name)
        return PXL_OUT_OF_MEMORY("a sink");
    pxl_status status = pxl_sink_parse_name(sink, name);
    if (status == PXL_OK && sink->options.gather_into && !sink->format->holds_tables)
        status = PXL_FAIL(PXL_ERROR_ARGUMENT, "only tables can be gathered");
    if (status == PXL_OK && sink->format->open)
        status = sink->format->open(sink);
    return status == PXL_OK ? PXL_OK : PXL_FAIL(status, "output '%s': %s", name, pxl_last_error());
}

pxl_status pxl_sink_open(const char *name, const pxl_sink_options *options, pxl_sink **sink)
{
    PXL_REQUIRE(sink);
    *sink = NULL;
    PXL_REQUIRE(name);
    *sink = calloc(1, sizeof **sink);
    if (!*sink)
        return PXL_OUT_OF_MEMORY("a sink");
    const pxl_status status = open_sink(*sink, name, options);
    if (status != PXL_OK)
        pxl_sink_close(sink);
    return status;
}

void pxl_sink_close(pxl_sink **sink)
{
    if (!sink || !*sink)
        return;
    if ((*sink)->format && (*sink)->format->close)
        (*sink)->format->close(*sink);
    pxl_sink_close_branches(*sink);
    pxl_output_discard(&(*sink)->file);
    free((*sink)->name);
    pxl_frame_pool_release(&(*sink)->pool);
    free(*sink);
    *sink = NULL;
}

bool pxl_sink_passes_jpeg(const pxl_sink *sink)
{
    const pxl_jpeg_options *jpeg = &sink->jpeg;
    return sink->format == &pxl_jpeg_output && !jpeg->quality && !jpeg->subsampling &&
           !jpeg->restart_interval && !jpeg->optimize &&
           sink->options.metadata != PXL_METADATA_NONE;
}

pxl_status pxl_sink_describe(const pxl_sink *sink, pxl_sink_info *info)
{
    PXL_REQUIRE(sink);
    PXL_REQUIRE(info);
    pxl_sink_info ours = sink->info;
    ours.format = sink->format->name;
    ours.mean_latency = pxl_latencies_mean(&sink->latencies);
    ours.p99_latency = pxl_latencies_p99(&sink->latencies);
    ours.max_latency = sink->latencies.most;
    ours.needs_device = sink->format->needs_device;
    ours.passes_jpeg = pxl_sink_passes_jpeg(sink);
    ours.numbered = sink->fields & (PXL_FIELD_COUNTER | PXL_FIELD_FRAME);
    ours.takes_tables = sink->format->holds_tables;
    ours.gathers = ours.takes_tables && !(sink->fields & ~(PXL_FIELD_DIR | PXL_FIELD_CHANNEL));
    ours.broken = sink->failed && !sink->can_go_on;
    pxl_sink_add_branch_figures(sink, &ours);
    return pxl_struct_write(info, &ours, sizeof ours, "pxl_sink_info");
}

static pxl_status check_usable(const pxl_sink *sink)
{
    if (sink->failed)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the stream to '%s' has already failed; abandon it to begin another",
                        sink->template);
    return PXL_OK;
}

pxl_status pxl_sink_check_content(const pxl_sink *sink, bool is_table)
{
    if (is_table == sink->format->holds_tables)
        return PXL_OK;
    if (is_table)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "output '%s' holds images, and would get a table; write that to a .csv or "
                        ".json file, or to csv:-",
                        sink->name);
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "output '%s' holds a table, and would get an image; put a step that gives a "
                    "table, such as -f measure for labels or -f statistics, just before it",
                    sink->name);
}

void pxl_sink_warn(pxl_sink *sink, const char *format, ...)
{
    if (!sink->has_warned && sink->options.log) {
        char message[2 * PXL_PATH_SIZE];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        sink->options.log(sink->options.user, PXL_LOG_WARNING, message);
    }
    sink->has_warned = true;
}

static void forget_figures(pxl_sink *sink)
{
    sink->has_warned = false;
    sink->info = (pxl_sink_info){0};
    sink->latencies = (pxl_latencies){0};
}

static pxl_status enter_stream(pxl_sink *sink)
{
    PXL_TRY(check_usable(sink));
    if (sink->in_stream)
        return PXL_OK;
    forget_figures(sink);
    for (pxl_sink *branch = sink->branches; branch; branch = branch->next_branch)
        forget_figures(branch);
    sink->in_stream = true;
    return PXL_OK;
}

uint64_t pxl_number_after(const char *words)
{
    const char *found = strstr(pxl_last_error(), words);
    return found ? strtoull(found + strlen(words), NULL, 10) : 0;
}

void pxl_sink_spoil(pxl_sink *sink)
{
    sink->can_go_on |= !sink->failed;
    sink->failed = true;
}

/* Damage shows only now in a frame that was left in its file. */
static bool is_fault_of_frame(const pxl_sink *sink, pxl_status status)
{
    return status == PXL_ERROR_DATA ||
           (status == PXL_ERROR_UNSUPPORTED && pxl_sink_keeps_files_apart(sink));
}

/* An encoder knows only its own share of a flow's memory. That holds its constants, a frame in
 * flight and the file before it. */
static pxl_status note(pxl_sink *sink, pxl_status status)
{
    sink->failed = status != PXL_OK;
    sink->can_go_on = is_fault_of_frame(sink, status);
    const uint64_t kibibytes =
        status == PXL_ERROR_MEMORY ? pxl_number_after("wide needs at least ") : 0;
    if (kibibytes == 0 || sink->memory_sharers == 0)
        return status;
    const uint64_t least = (2 * kibibytes + ENCODER_KIBIBYTES) * sink->memory_sharers *
                           pxl_max(sink->branch_shares, 1);
    return PXL_FAIL(status,
                    "JPEG beside these steps needs at least %" PRIu64 " bytes of memory (%" PRIu64
                    "K); raise the limit",
                    least * 1024, least);
}

pxl_status pxl_sink_write(pxl_sink *sink, pxl_frame *frame)
{
    PXL_REQUIRE(sink);
    PXL_REQUIRE(frame);
    PXL_TRY(pxl_sink_check_content(sink, frame->table));
    if (!frame->image && !frame->table && !pxl_sink_passes_jpeg(sink))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "'%s' needs pixels, and the frame is undecoded JPEG; open its source "
                        "without jpeg_only",
                        sink->template);
    PXL_TRY(pxl_sink_check_pictures(sink, frame->layout.depth, 1 + frame->more_channel_count));
    PXL_TRY(enter_stream(sink));
    if (pxl_sink_has_branches(sink))
        return note(sink, pxl_sink_write_branches(sink, frame));
    if (sink->format->holds_stacks || frame->table)
        return note(sink, sink->format->write(sink, frame));
    PXL_TRY(note(sink, pxl_sink_write_pictures(sink, frame)));
    return frame->facts.is_fleeting ? pxl_sink_flush(sink) : PXL_OK;
}

pxl_status pxl_sink_write_table(pxl_sink *sink, const pxl_table *table, const pxl_frame *frame)
{
    PXL_REQUIRE(sink);
    PXL_REQUIRE(table);
    pxl_frame carrier = {.table = table, .references = 1};
    carrier.facts = frame ? frame->facts
                          : (pxl_frame_facts){.input = {"table", "."},
                                              .file = {"table", "."},
                                              .read_at = pxl_seconds()};
    return pxl_sink_write(sink, &carrier);
}

pxl_status pxl_sink_reserve(pxl_sink *sink, const pxl_frame *origin, const pxl_image_desc *shape,
                            uint32_t channels, pxl_frame **frame)
{
    PXL_TRY(enter_stream(sink));
    if (pxl_sink_has_branches(sink))
        return note(sink, pxl_sink_reserve_branches(sink, origin, shape, channels, frame));
    return note(sink, sink->format->reserve(sink, origin, shape, channels, frame));
}

pxl_status pxl_sink_flush(pxl_sink *sink)
{
    PXL_REQUIRE(sink);
    PXL_TRY(check_usable(sink));
    for (pxl_sink *branch = sink->branches; branch; branch = branch->next_branch)
        PXL_TRY(note(sink, pxl_sink_flush(branch)));
    return note(sink, sink->format->flush ? sink->format->flush(sink) : PXL_OK);
}

static void forget_file(pxl_sink *sink, const char *label)
{
    const bool holds_some = strcmp(sink->source, label) == 0;
    if (sink->format->drop_file)
        sink->format->drop_file(sink, holds_some);
    if (sink->format->holds_tables)
        return;
    if (!pxl_sink_keeps_files_apart(sink) && !*sink->lacking)
        memcpy(sink->lacking, label, strlen(label) + 1);
    if (pxl_sink_keeps_files_apart(sink) && holds_some)
        pxl_output_discard(&sink->file);
}

pxl_status pxl_sink_drop_file(pxl_sink *sink, const char *file)
{
    PXL_REQUIRE(sink);
    PXL_REQUIRE(file);
    sink->failed &= !sink->can_go_on;
    sink->can_go_on = false;
    PXL_TRY(enter_stream(sink));
    for (pxl_sink *branch = sink->branches; branch; branch = branch->next_branch)
        PXL_TRY(note(sink, pxl_sink_drop_file(branch, file)));
    PXL_TRY(pxl_sink_flush(sink));
    char label[PXL_PATH_SIZE];
    pxl_label_input(file, label, sizeof label);
    forget_file(sink, label);
    return PXL_OK;
}

/* What has gone out to a pipe cannot be taken back. */
static pxl_status check_whole(const pxl_sink *sink, const char *lacking)
{
    const pxl_output_file *file = &sink->file;
    if (*lacking && file->is_open && (*file->temporary || file->is_spooled))
        return PXL_FAIL(PXL_ERROR_DATA, "%s was not written, since it would lack %s",
                        file->is_spooled ? sink->name : file->path, lacking);
    for (const pxl_sink *branch = sink->branches; branch; branch = branch->next_branch)
        PXL_TRY(check_whole(branch, lacking));
    return PXL_OK;
}

static void end_stream(pxl_sink *sink)
{
    for (pxl_sink *branch = sink->branches; branch; branch = branch->next_branch)
        pxl_sink_abandon(branch);
    if (sink->format->reset)
        sink->format->reset(sink);
    pxl_output_discard(&sink->file);
    sink->in_stream = false;
    sink->failed = sink->can_go_on = false;
    *sink->source = *sink->lacking = '\0';
}

static pxl_status commit_stream(pxl_sink *sink)
{
    PXL_TRY(pxl_sink_flush(sink));
    PXL_TRY(check_whole(sink, sink->lacking));
    for (pxl_sink *branch = sink->branches; branch; branch = branch->next_branch)
        PXL_TRY(pxl_sink_finish(branch));
    return pxl_sink_end_file(sink);
}

pxl_status pxl_sink_finish(pxl_sink *sink)
{
    PXL_REQUIRE(sink);
    const pxl_status status = commit_stream(sink);
    end_stream(sink);
    return status;
}

void pxl_sink_abandon(pxl_sink *sink)
{
    if (!sink)
        return;
    if (!sink->failed)
        pxl_sink_flush(sink);
    end_stream(sink);
}

pxl_conversion pxl_sink_conversion(const pxl_sink *sink, pxl_format format)
{
    return (pxl_conversion){.format = format,
                            .range = PXL_RANGE_FULL,
                            .background = sink->options.background,
                            .cancel = sink->file.cancel};
}

bool pxl_sink_keeps_gray(const pxl_sink *sink, const pxl_frame *frame)
{
    const pxl_format_info *format = pxl_format_describe(frame->layout.format);
    const uint32_t background = sink->options.background;
    const bool neutral = (background & 0xFFFF) == (background >> 8 & 0xFFFF);
    return format->model == PXL_MODEL_GRAY &&
           (neutral || !format->has_alpha || !frame->facts.info.transparent);
}
