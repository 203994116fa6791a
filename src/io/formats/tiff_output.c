/* TIFF as a sink: an uncompressed ImageJ hyperstack. Every pixel's place in the file is known from
 * the start, so each channel of a frame is an external image there, to be filled in any order. */
#include "io/sink.h"
#include "io/tiff/left_out.h"

#if PXL_WITH_TIFF

#include "io/tiff/directories.h"
#include "io/tiff/handle.h"
#include "io/tiff/slot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Of a frame that has to be converted. */
#define BAND_PIXELS (4 << 20)

typedef struct writer {
    pxl_tiff_contents contents; /* of the open file */
    pxl_photo_metadata metadata;
    pxl_tiff_slot *slot; /* of the frame that has been begun */
    pxl_frame *reserved;
} writer;

static pxl_format stored_format(pxl_format format)
{
    const pxl_format_info *info = pxl_format_describe(format);
    return pxl_format_of(info->component_count, info->sample_type);
}

static bool needs_converting(const pxl_image_desc *shape)
{
    const pxl_sample_type type = pxl_format_describe(shape->format)->sample_type;
    return shape->format != stored_format(shape->format) ||
           (shape->range == PXL_RANGE_LIMITED && type <= PXL_SAMPLE_U16);
}

/* In host memory, without padding. */
static pxl_image_desc packed_like(const pxl_image_desc *layout, pxl_format format)
{
    pxl_image_desc shape = {.struct_size = sizeof shape,
                            .width = layout->width,
                            .height = layout->height,
                            .depth = layout->depth,
                            .format = format,
                            .kind = layout->kind};
    memcpy(shape.pixel_size, layout->pixel_size, sizeof shape.pixel_size);
    memcpy(shape.unit, layout->unit, sizeof shape.unit);
    return shape;
}

static pxl_status complete_tiff(pxl_sink *sink)
{
    const writer *self = sink->state;
    if (!sink->file.is_open)
        return PXL_OK;
    if (self->slot)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a frame of %s was begun and never written",
                        sink->file.path);
    uint64_t added = 0;
    PXL_TRY(pxl_tiff_write_directories(&sink->file, &self->contents, &added));
    sink->info.bytes += added;
    return PXL_OK;
}

static pxl_status begin_file(pxl_sink *sink, const pxl_frame *frame)
{
    writer *self = sink->state;
    const pxl_image_desc *layout = &frame->layout;
    const pxl_rate rate = frame->facts.rate;
    const bool is_gray = pxl_format_describe(layout->format)->model == PXL_MODEL_GRAY;
    PXL_TRY(pxl_metadata_set_profile(
        &self->metadata, sink->options.metadata == PXL_METADATA_NONE
                             ? (pxl_bytes){0}
                             : pxl_metadata_profile_for(&frame->facts.metadata, is_gray)));
    self->contents = (pxl_tiff_contents){
        .page = {.struct_size = sizeof *layout,
                 .width = layout->width,
                 .height = layout->height,
                 .format = stored_format(layout->format)},
        .description = {.counts = {1 + frame->more_channel_count, pxl_max(layout->depth, 1), 0},
                        .kind = layout->kind},
        .profile = self->metadata.profile};
    pxl_tiff_description *description = &self->contents.description;
    memcpy(description->pixel_size, layout->pixel_size, sizeof description->pixel_size);
    memcpy(description->unit, layout->unit, sizeof description->unit);
    if (frame->facts.rate_is_known && rate.numerator > 0)
        description->interval = (double)rate.denominator / rate.numerator;
    return PXL_OK;
}

/* The file has one description, so it claims only what holds for all of its frames. */
static void keep_what_agrees(pxl_tiff_description *description, const pxl_image_desc *layout)
{
    bool agrees = strcmp(description->unit, layout->unit) == 0;
    for (unsigned axis = 0; axis < 3; axis++)
        agrees = agrees && description->pixel_size[axis] == layout->pixel_size[axis];
    if (!agrees) {
        memset(description->pixel_size, 0, sizeof description->pixel_size);
        *description->unit = '\0';
    }
    if (description->kind != layout->kind)
        description->kind = PXL_KIND_INTENSITY;
}

static pxl_status begin_frame(pxl_sink *sink, const pxl_frame *frame)
{
    writer *self = sink->state;
    pxl_tiff_description *description = &self->contents.description;
    if (self->slot)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the frame begun in %s must be written before another",
                        sink->file.path);
    PXL_TRY(pxl_sink_begin_frame(sink, frame));
    if (sink->frames_in_file == 0)
        PXL_TRY(begin_file(sink, frame));
    const uint64_t channels = description->counts[PXL_TIFF_CHANNEL];
    if (channels != 1 + frame->more_channel_count)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "frame %" PRIu64 " has %" PRIu32 " channels and those before it %" PRIu64
                        ", which %s cannot hold; put %%04d in its name",
                        frame->facts.info.number, 1 + frame->more_channel_count, channels,
                        sink->file.path);
    keep_what_agrees(description, &frame->layout);
    const uint64_t pages_before = pxl_tiff_page_count(description);
    description->counts[PXL_TIFF_FRAME]++;
    if (pxl_tiff_page_count(description) > PXL_TIFF_MOST_DIRECTORIES)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "%s would have more than the %d pages that a TIFF can; put %%04d in its "
                        "name, or write .raw",
                        sink->file.path, PXL_TIFF_MOST_DIRECTORIES);
    const pxl_image_desc stored = packed_like(&frame->layout, stored_format(frame->layout.format));
    const uint64_t offset =
        PXL_TIFF_PIXELS_AT + pages_before * pxl_pixel_bytes(&self->contents.page);
    return pxl_tiff_slot_create(&sink->file, &stored, (uint32_t)channels, offset, &self->slot);
}

static pxl_status copy_region(const pxl_image *to, const pxl_region *region, const pxl_image *from)
{
    pxl_image *view;
    PXL_TRY(pxl_image_view(to, region, &view));
    const pxl_status status = pxl_image_copy(view, from);
    pxl_image_destroy(&view);
    return status;
}

static pxl_status convert_band(pxl_sink *sink, const pxl_image *to, const pxl_image *from,
                               const pxl_region *band)
{
    pxl_image *view = NULL;
    pxl_frame *given = NULL;
    pxl_frame *converted = NULL;
    PXL_TRY(pxl_image_view(from, band, &view));
    pxl_status status = pxl_frame_of_channels(&view, 1, &given);
    if (status == PXL_OK) {
        const pxl_conversion conversion =
            pxl_sink_conversion(sink, stored_format(given->layout.format));
        status = pxl_convert(given, &conversion, sink->pool, &converted);
    }
    if (status == PXL_OK)
        status = copy_region(to, band, converted->image);
    pxl_frame_release(&converted);
    pxl_frame_release(&given);
    return status;
}

static pxl_status fill_channel(pxl_sink *sink, pxl_image *to, const pxl_image *from)
{
    pxl_image_desc layout = {.struct_size = sizeof layout};
    PXL_TRY(pxl_image_describe(from, &layout));
    keep_what_agrees(&((writer *)sink->state)->contents.description, &layout);
    if (!needs_converting(&layout))
        return pxl_image_copy(to, from);
    const uint64_t rows = pxl_round_up(pxl_divide_up(BAND_PIXELS, layout.width), 2);
    for (uint64_t z = 0; z < layout.depth; z++) {
        for (uint64_t y = 0; y < layout.height; y += rows) {
            const pxl_region band = {{0, y, z},
                                     {layout.width, pxl_min(rows, layout.height - y), 1}};
            PXL_TRY(convert_band(sink, to, from, &band));
        }
    }
    return PXL_OK;
}

static pxl_status fill_slot(pxl_sink *sink, const pxl_frame *frame)
{
    pxl_status status = PXL_OK;
    for (uint32_t i = 0; status == PXL_OK && i <= frame->more_channel_count; i++) {
        pxl_image *place;
        PXL_TRY(pxl_tiff_slot_image(((writer *)sink->state)->slot, i, &place));
        status = fill_channel(sink, place, pxl_frame_image(frame, i));
        pxl_image_destroy(&place);
    }
    return status;
}

static void end_frame(pxl_sink *sink)
{
    writer *self = sink->state;
    pxl_tiff_slot_close(&self->slot);
    pxl_frame_release(&self->reserved);
}

static void drop_tiff_file(pxl_sink *sink, bool holds_some)
{
    (void)holds_some;
    end_frame(sink);
}

static pxl_status write_tiff(pxl_sink *sink, pxl_frame *frame)
{
    writer *self = sink->state;
    if (!self->reserved || self->reserved->image != frame->image) {
        PXL_TRY(begin_frame(sink, frame));
        PXL_TRY(fill_slot(sink, frame));
    }
    end_frame(sink);
    const pxl_tiff_description *description = &self->contents.description;
    sink->info.bytes += pxl_pixel_bytes(&self->contents.page) *
                        description->counts[PXL_TIFF_CHANNEL] * description->counts[PXL_TIFF_SLICE];
    return pxl_sink_end_frame(sink, frame);
}

/* What has to be converted cannot lie in the file, and waits in memory. */
static pxl_status make_frame(const writer *self, const pxl_frame *plan, pxl_frame **frame)
{
    const uint32_t count = 1 + plan->more_channel_count;
    pxl_image **images = calloc(count, sizeof(pxl_image *));
    if (!images)
        return PXL_OUT_OF_MEMORY("a frame");
    pxl_status status = PXL_OK;
    for (uint32_t i = 0; status == PXL_OK && i < count; i++)
        status = self->slot ? pxl_tiff_slot_image(self->slot, i, &images[i])
                            : pxl_image_create(NULL, &plan->layout, &images[i]);
    if (status == PXL_OK)
        status = pxl_frame_of_channels(images, count, frame);
    else
        for (uint32_t i = 0; i < count; i++)
            pxl_image_destroy(&images[i]);
    free(images);
    return status;
}

static pxl_status reserve_tiff(pxl_sink *sink, const pxl_frame *origin, const pxl_image_desc *shape,
                               uint32_t channels, pxl_frame **frame)
{
    writer *self = sink->state;
    pxl_frame plan = {.layout = packed_like(shape, shape->format),
                      .more_channel_count = channels - 1,
                      .facts = origin->facts};
    plan.layout.matrix = shape->matrix;
    plan.layout.range = needs_converting(shape) ? shape->range : PXL_RANGE_FULL;
    if (!needs_converting(shape))
        PXL_TRY(begin_frame(sink, &plan));
    PXL_TRY(make_frame(self, &plan, frame));
    (*frame)->facts = origin->facts;
    (*frame)->facts.metadata = (pxl_photo_metadata){0};
    const pxl_status status =
        pxl_metadata_set_profile(&(*frame)->facts.metadata, origin->facts.metadata.profile);
    if (status != PXL_OK)
        pxl_frame_release(frame);
    else if (!needs_converting(shape))
        self->reserved = pxl_frame_retain(*frame);
    return status;
}

static pxl_status open_tiff(pxl_sink *sink)
{
    sink->file.seeks = true;
    sink->state = calloc(1, sizeof(writer));
    return sink->state ? PXL_OK : PXL_OUT_OF_MEMORY("writing TIFF");
}

static void close_tiff(pxl_sink *sink)
{
    writer *self = sink->state;
    if (!self)
        return;
    end_frame(sink);
    pxl_metadata_clear(&self->metadata);
    free(self);
}

#else

static pxl_status open_tiff(pxl_sink *sink)
{
    (void)sink;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED, PXL_TIFF_LEFT_OUT);
}

#endif

const pxl_output_format pxl_tiff_output = {
    .name = "tiff",
    .extensions = "tif tiff",
    .holds_many = true,
    .holds_stacks = true,
    .open = open_tiff,
#if PXL_WITH_TIFF
    .write = write_tiff,
    .reserve = reserve_tiff,
    .complete = complete_tiff,
    .drop_file = drop_tiff_file,
    .reset = end_frame,
    .close = close_tiff,
#endif
};
