/* What samples become in the formats that hold unsigned integers of 8 or 16 bits. */
#include "io/sink.h"

#include <math.h>
#include <string.h>

#define LARGEST_LABEL 65535

static pxl_kind kind_of(const pxl_frame *frame)
{
    const pxl_color_model model = pxl_format_describe(frame->layout.format)->model;
    const pxl_kind kind = frame->layout.kind;
    return model == PXL_MODEL_GRAY || (model == PXL_MODEL_RGB && kind == PXL_KIND_MASK)
               ? kind
               : PXL_KIND_INTENSITY;
}

bool pxl_needs_words(const pxl_frame *frame)
{
    const pxl_kind kind = kind_of(frame);
    return kind == PXL_KIND_LABELS ||
           (kind != PXL_KIND_MASK && pxl_format_describe(frame->layout.format)->bits > 8);
}

static bool keeps_labels(const pxl_sink *sink, const pxl_frame *frame)
{
    return kind_of(frame) == PXL_KIND_LABELS && sink->format->most_bits == 16;
}

static bool is_shown_by_its_own_range(const pxl_frame *frame)
{
    return kind_of(frame) == PXL_KIND_LABELS ||
           (pxl_format_describe(frame->layout.format)->model == PXL_MODEL_GRAY &&
            !frame->facts.is_video);
}

static bool has_display_range(const pxl_sink *sink, const pxl_frame *frame)
{
    const pxl_format_info *format = pxl_format_describe(frame->layout.format);
    if (!sink->format->most_bits || kind_of(frame) == PXL_KIND_MASK || keeps_labels(sink, frame))
        return false;
    if (format->sample_type == PXL_SAMPLE_U8)
        return kind_of(frame) == PXL_KIND_LABELS;
    if (format->sample_type == PXL_SAMPLE_U16 &&
        (sink->format->most_bits == 16 || format->model == PXL_MODEL_YUV))
        return false;
    return sink->options.display_low != sink->options.display_high ||
           format->sample_type == PXL_SAMPLE_F32 || is_shown_by_its_own_range(frame);
}

static pxl_status widen_by_slice(pxl_sink *sink, pxl_frame *frame, uint32_t channel, uint64_t slice,
                                 pxl_interval *extremes)
{
    PXL_TRY(pxl_cancel_check(&sink->file.cancel));
    pxl_frame *view;
    pxl_frame *on_host = NULL;
    PXL_TRY(pxl_frame_view(frame, channel, slice, 1, &view));
    const pxl_status status = pxl_bring_to_host(view, sink->pool, &on_host);
    if (status == PXL_OK)
        pxl_widen_to_extremes(&on_host->layout, extremes);
    pxl_frame_release(&on_host);
    pxl_frame_release(&view);
    return status;
}

static pxl_status find_extremes(pxl_sink *sink, pxl_frame *frame, pxl_interval *extremes)
{
    *extremes = (pxl_interval){INFINITY, -INFINITY};
    for (uint32_t channel = 0; channel <= frame->more_channel_count; channel++)
        for (uint64_t slice = 0; slice < frame->layout.depth; slice++)
            PXL_TRY(widen_by_slice(sink, frame, channel, slice, extremes));
    return PXL_OK;
}

static pxl_interval range_for(const pxl_frame *frame, pxl_interval extremes)
{
    const pxl_interval whole = pxl_range_of_type(pxl_format_describe(frame->layout.format));
    const pxl_interval joined = {fmin(extremes.low, whole.low), fmax(extremes.high, whole.high)};
    /* Floats can leave their type's range, and would then all be white. */
    const bool fits = joined.low == whole.low && joined.high == whole.high;
    /* A flat frame has no range of its own, and should not turn black. */
    if (extremes.low >= extremes.high)
        return kind_of(frame) == PXL_KIND_LABELS ? (pxl_interval){0, fmax(extremes.high, 1)}
                                                 : joined;
    return fits && !is_shown_by_its_own_range(frame) ? whole : extremes;
}

/* The files of a sequence share the first one's range, which may be nothing like their own. */
static pxl_status check_later_file(pxl_sink *sink, pxl_frame *frame)
{
    if (sink->has_warned || !sink->options.log || !is_shown_by_its_own_range(frame) ||
        sink->options.display_low != sink->options.display_high)
        return PXL_OK;
    const pxl_interval shown = {sink->info.display_low, sink->info.display_high};
    pxl_interval own;
    PXL_TRY(find_extremes(sink, frame, &own));
    if (2 * (fmin(own.high, shown.high) - fmax(own.low, shown.low)) < own.high - own.low)
        pxl_sink_warn(sink,
                      "%s has values from %g to %g, and %s shows only the first file's %g to %g; "
                      "give --display-range, or name the files as inputs of their own",
                      frame->facts.source, own.low, own.high, sink->template, shown.low,
                      shown.high);
    return PXL_OK;
}

pxl_status pxl_sink_settle_display(pxl_sink *sink, pxl_frame *frame)
{
    if (!has_display_range(sink, frame))
        return PXL_OK;
    const bool is_new_file = strcmp(sink->displayed, frame->facts.source) != 0;
    memcpy(sink->displayed, frame->facts.source, strlen(frame->facts.source) + 1);
    if (sink->info.display_low != sink->info.display_high)
        return is_new_file && frame->facts.in_sequence ? check_later_file(sink, frame) : PXL_OK;
    pxl_interval range = {sink->options.display_low, sink->options.display_high};
    if (range.low == range.high) {
        PXL_TRY(find_extremes(sink, frame, &range));
        range = range_for(frame, range);
    }
    sink->info.display_low = range.low;
    sink->info.display_high = range.high;
    return PXL_OK;
}

static pxl_status check_labels(pxl_sink *sink, pxl_frame *frame)
{
    pxl_interval labels;
    PXL_TRY(find_extremes(sink, frame, &labels));
    if (labels.low < 0 || labels.high > LARGEST_LABEL)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "%s holds labels from 0 to %d, and there is a label %.0f; write a TIFF",
                        sink->template, LARGEST_LABEL, labels.low < 0 ? labels.low : labels.high);
    return PXL_OK;
}

pxl_status pxl_sink_convert(pxl_sink *sink, pxl_frame *frame, pxl_conversion conversion,
                            pxl_frame **converted)
{
    conversion.is_mask = kind_of(frame) == PXL_KIND_MASK;
    if (has_display_range(sink, frame))
        conversion.shown = (pxl_interval){sink->info.display_low, sink->info.display_high};
    if (keeps_labels(sink, frame)) {
        PXL_TRY(check_labels(sink, frame));
        conversion.shown = (pxl_interval){0, LARGEST_LABEL};
    }
    return pxl_convert(frame, &conversion, sink->pool, converted);
}
