/* Writing JPEG with pixlane's encoder. Frames stay in flight, and each is written when a later one
 * needs its place, so reading overlaps encoding. */
#include "base/checked.h"
#include "io/sink.h"

#include <stdlib.h>

/* Keeps a stream of huge frames from filling the host's memory. */
#define MOST_BYTES_IN_FLIGHT (UINT64_C(1) << 30)

typedef struct submission {
    pxl_frame *frame;
    pxl_frame *pixels; /* `frame` again, or its conversion */
} submission;

typedef struct jpeg_output {
    pxl_jpeg_encoder *encoder;
    submission ring[PXL_JPEG_MAX_IN_FLIGHT];
    size_t oldest;
    size_t count;
    uint64_t bytes;
} jpeg_output;

static bool keep_going(void *user, double done)
{
    (void)done;
    const pxl_sink *sink = user;
    return pxl_cancel_check(&sink->file.cancel) == PXL_OK;
}

static pxl_status open_jpeg(pxl_sink *sink)
{
    sink->state = calloc(1, sizeof(jpeg_output));
    return sink->state ? PXL_OK : PXL_OUT_OF_MEMORY("writing JPEG");
}

static pxl_status create_encoder(pxl_sink *sink)
{
    jpeg_output *self = sink->state;
    const pxl_jpeg_encoder_options options = {.struct_size = sizeof options,
                                              .max_in_flight = sink->options.max_in_flight,
                                              .memory_limit = sink->options.memory_limit,
                                              .progress = keep_going,
                                              .progress_user = sink};
    pxl_device *opened = NULL;
    if (!sink->options.device)
        PXL_TRY(pxl_device_open(NULL, NULL, &opened));
    const pxl_status status =
        pxl_jpeg_encoder_create(opened ? opened : sink->options.device, &options, &self->encoder);
    pxl_device_close(&opened);
    return status;
}

static void drop_oldest(jpeg_output *self)
{
    submission *oldest = &self->ring[self->oldest];
    self->bytes -= pxl_pixel_bytes(&oldest->frame->layout);
    pxl_frame_release(&oldest->frame);
    pxl_frame_release(&oldest->pixels);
    self->oldest = (self->oldest + 1) % PXL_COUNT(self->ring);
    self->count--;
}

static pxl_status put_file(pxl_sink *sink, const pxl_frame *frame, pxl_bytes file)
{
    PXL_TRY(pxl_sink_begin_frame(sink, frame));
    PXL_TRY(pxl_sink_put(sink, file.data, file.size));
    if (sink->options.deliver)
        PXL_TRY(sink->options.deliver(sink->options.user, frame, file));
    return pxl_sink_end_frame(sink, frame);
}

static pxl_status write_oldest(pxl_sink *sink)
{
    jpeg_output *self = sink->state;
    pxl_bytes file;
    pxl_status status = pxl_jpeg_receive(self->encoder, &file);
    if (status == PXL_OK)
        status = put_file(sink, self->ring[self->oldest].frame, file);
    drop_oldest(self);
    return status;
}

static pxl_status flush_jpeg(pxl_sink *sink)
{
    const jpeg_output *self = sink->state;
    while (self->count > 0)
        PXL_TRY(write_oldest(sink));
    return PXL_OK;
}

static bool is_plain(const pxl_image_desc *layout)
{
    const pxl_format_info *format = pxl_format_describe(layout->format);
    const bool is_labels = layout->kind == PXL_KIND_LABELS && format->model == PXL_MODEL_GRAY;
    return format->bits == 8 && layout->kind != PXL_KIND_MASK && !is_labels;
}

static pxl_status convert_on_host(pxl_sink *sink, const pxl_frame *frame, pxl_frame *on_host,
                                  pxl_frame **pixels)
{
    const pxl_format_info *format = pxl_format_describe(frame->layout.format);
    if (format->model == PXL_MODEL_RGB && is_plain(&frame->layout) &&
        !pxl_shows_background(on_host)) {
        *pixels = pxl_frame_retain(on_host);
        return PXL_OK;
    }
    const pxl_conversion conversion = pxl_sink_conversion(
        sink, pxl_sink_keeps_gray(sink, frame) ? PXL_FORMAT_GRAY8 : PXL_FORMAT_RGB8);
    return pxl_sink_convert(sink, on_host, conversion, pixels);
}

bool pxl_encoder_takes(const pxl_image_desc *layout, bool transparent)
{
    const pxl_format_info *format = pxl_format_describe(layout->format);
    const bool alpha_matters =
        format->has_alpha && (transparent || format->model == PXL_MODEL_GRAY);
    return format->model == PXL_MODEL_YUV || (is_plain(layout) && !alpha_matters);
}

static pxl_status prepare_pixels(pxl_sink *sink, pxl_frame *frame, pxl_frame **pixels)
{
    if (pxl_encoder_takes(&frame->layout, frame->facts.info.transparent)) {
        *pixels = pxl_frame_retain(frame);
        return PXL_OK;
    }
    pxl_frame *on_host;
    PXL_TRY(pxl_bring_to_host(frame, sink->pool, &on_host));
    const pxl_status status = convert_on_host(sink, frame, on_host, pixels);
    pxl_frame_release(&on_host);
    return status;
}

static pxl_status submit(pxl_sink *sink, const pxl_frame *frame, const pxl_frame *pixels)
{
    const jpeg_output *self = sink->state;
    const pxl_photo_metadata *metadata = &frame->facts.metadata;
    pxl_jpeg_options options = sink->jpeg;
    const bool is_gray =
        pixels->layout.format == PXL_FORMAT_GRAY8 || options.subsampling == PXL_SUBSAMPLING_GRAY;
    if (sink->options.metadata != PXL_METADATA_NONE)
        options.icc_profile = pxl_metadata_profile_for(metadata, is_gray);
    if (sink->options.metadata == PXL_METADATA_ALL) {
        options.markers = metadata->markers;
        options.marker_count = metadata->marker_count;
    }
    return pxl_jpeg_submit(self->encoder, pixels->image, &options);
}

static pxl_status write_jpeg(pxl_sink *sink, pxl_frame *frame)
{
    jpeg_output *self = sink->state;
    if (frame->facts.metadata.jpeg.size > 0 && pxl_sink_passes_jpeg(sink)) {
        PXL_TRY(flush_jpeg(sink));
        return put_file(sink, frame, frame->facts.metadata.jpeg);
    }
    if (!self->encoder)
        PXL_TRY(create_encoder(sink));
    const uint64_t bytes = pxl_pixel_bytes(&frame->layout);
    while (self->count == pxl_jpeg_max_in_flight(self->encoder) ||
           (self->count > 0 && self->bytes + bytes > MOST_BYTES_IN_FLIGHT))
        PXL_TRY(write_oldest(sink));

    pxl_frame *pixels;
    PXL_TRY(prepare_pixels(sink, frame, &pixels));
    const pxl_status status = submit(sink, frame, pixels);
    if (status != PXL_OK) {
        pxl_frame_release(&pixels);
        /* The frames before this one are sound. */
        const pxl_status flushed = flush_jpeg(sink);
        return flushed != PXL_OK ? flushed : status;
    }
    self->ring[(self->oldest + self->count++) % PXL_COUNT(self->ring)] =
        (submission){pxl_frame_retain(frame), pixels};
    self->bytes += bytes;
    return PXL_OK;
}

static void reset_jpeg(pxl_sink *sink)
{
    jpeg_output *self = sink->state;
    if (self->count > 0)
        pxl_jpeg_encoder_destroy(&self->encoder);
    while (self->count > 0)
        drop_oldest(self);
}

static void close_jpeg(pxl_sink *sink)
{
    jpeg_output *self = sink->state;
    if (!self)
        return;
    reset_jpeg(sink);
    pxl_jpeg_encoder_destroy(&self->encoder);
    free(self);
}

const pxl_output_format pxl_jpeg_output = {
    .name = "jpeg",
    .extensions = "jpg jpeg jpe jfif",
    .needs_device = true,
    .most_bits = 8,
    .open = open_jpeg,
    .write = write_jpeg,
    .flush = flush_jpeg,
    .reset = reset_jpeg,
    .close = close_jpeg,
};
