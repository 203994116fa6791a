/* The public face of outputs: options, and the life of a stream. */
#include "io/sink.h"

#include "base/sized_struct.h"
#include "io/name_template.h"

#include <math.h>
#include <stdlib.h>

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
    pxl_status status = pxl_sink_parse_name(sink, name);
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
    pxl_output_discard(&(*sink)->file);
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

pxl_status pxl_sink_write(pxl_sink *sink, pxl_frame *frame)
{
    PXL_REQUIRE(sink);
    PXL_REQUIRE(frame);
    PXL_TRY(check_usable(sink));
    if (!frame->image && !pxl_sink_passes_jpeg(sink))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "'%s' needs pixels, and the frame is undecoded JPEG; open its source "
                        "without jpeg_only",
                        sink->template);
    if (!sink->in_stream) {
        sink->info = (pxl_sink_info){0};
        sink->latencies = (pxl_latencies){0};
    }
    sink->in_stream = true;
    const pxl_status status = sink->format->write(sink, frame);
    sink->failed = status != PXL_OK;
    return status;
}

pxl_status pxl_sink_flush(pxl_sink *sink)
{
    PXL_REQUIRE(sink);
    PXL_TRY(check_usable(sink));
    const pxl_status status = sink->format->flush ? sink->format->flush(sink) : PXL_OK;
    sink->failed = status != PXL_OK;
    return status;
}

static void end_stream(pxl_sink *sink)
{
    if (sink->format->reset)
        sink->format->reset(sink);
    pxl_output_discard(&sink->file);
    sink->in_stream = false;
    sink->failed = false;
}

pxl_status pxl_sink_finish(pxl_sink *sink)
{
    PXL_REQUIRE(sink);
    pxl_status status = pxl_sink_flush(sink);
    if (status == PXL_OK)
        status = pxl_output_commit(&sink->file);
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
