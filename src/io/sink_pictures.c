/* Stacks and channels, for the formats that take one picture at a time. */
#include "io/sink.h"

#include "io/name_template.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* Whether it writes to a pipe or a device, as far as its name tells. */
static bool is_direct(const pxl_sink *sink)
{
    struct stat about;
    return strcmp(sink->template, "-") == 0 ||
           (!sink->fields && stat(sink->template, &about) == 0 && !S_ISREG(about.st_mode));
}

pxl_status pxl_sink_check_pictures(const pxl_sink *sink, uint64_t slices, uint32_t channels)
{
    const pxl_output_format *format = sink->format;
    const bool channels_clash = channels > 1 && !(sink->fields & PXL_FIELD_CHANNEL);
    if ((slices <= 1 && !channels_clash) || format->holds_stacks || format->holds_many ||
        (sink->fields & PXL_FIELD_COUNTER) || sink->discards || is_direct(sink))
        return PXL_OK;
    if (channels_clash)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "there are %" PRIu32 " channels, but %s can hold only one; put {channel} "
                        "in its name, choose one with --channel, or write a TIFF",
                        channels, sink->template);
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "there are %" PRIu64 " slices, but %s can hold only one; put %%04d in its "
                    "name, flatten the stack with -f project, or write a TIFF",
                    slices, sink->template);
}

/* External pixels are fetched now, so that a format may keep the picture for later. */
static pxl_status make_picture(pxl_sink *sink, pxl_frame *frame, uint32_t channel, uint64_t slice,
                               pxl_frame **picture)
{
    PXL_TRY(pxl_frame_view(frame, channel, slice, 1, picture));
    if ((*picture)->layout.memory != PXL_MEMORY_EXTERNAL)
        return PXL_OK;
    pxl_frame *view = *picture;
    *picture = NULL;
    pxl_status status = pxl_bring_to_host(view, sink->pool, picture);
    if (status == PXL_OK)
        status = pxl_frame_inherit(*picture, view);
    pxl_frame_release(&view);
    return status;
}

pxl_status pxl_sink_write_pictures(pxl_sink *sink, pxl_frame *frame)
{
    const uint32_t channels = 1 + frame->more_channel_count;
    const uint64_t count = pxl_max(frame->layout.depth, 1) * channels;
    if (frame->image)
        PXL_TRY(pxl_sink_settle_display(sink, frame));
    if (count == 1 && frame->layout.memory != PXL_MEMORY_EXTERNAL)
        return sink->format->write(sink, frame);

    /* The channel varies fastest, as in ImageJ. */
    for (uint64_t i = 0; i < count; i++) {
        PXL_TRY(pxl_cancel_check(&sink->file.cancel));
        pxl_frame *picture;
        pxl_status status = make_picture(sink, frame, i % channels, i / channels, &picture);
        if (status == PXL_OK) {
            picture->facts.more_follows = i + 1 < count;
            status = sink->format->write(sink, picture);
        }
        pxl_frame_release(&picture);
        PXL_TRY(status);
    }
    return PXL_OK;
}
