/* TIFF as a source: each time point is a frame, with an image for each channel. */
#include "io/decoder.h"
#include "io/tiff/left_out.h"

#include <string.h>

static bool recognize_tiff(const uint8_t *start)
{
    return memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
           memcmp(start, "II+\0\x08\0", 6) == 0 || memcmp(start, "MM\0+\0\x08", 6) == 0;
}

#if PXL_WITH_TIFF

#include "io/orientation.h"
#include "io/tiff/region.h"

#include <math.h>
#include <stdlib.h>

typedef struct shared_frame shared_frame;

typedef struct channel {
    shared_frame *frame;
} channel;

/* What a frame's external images share. */
struct shared_frame {
    atomic_size_t references;
    pxl_tiff_reading reading;
    channel channels[];
};

static pxl_rate rate_of(double interval)
{
    double scale = 1e9;
    while (scale > 1 && interval * scale > INT32_MAX)
        scale /= 10;
    const double ticks = round(interval * scale);
    return ticks >= 1 && ticks <= INT32_MAX ? (pxl_rate){(uint32_t)scale, (uint32_t)ticks}
                                            : (pxl_rate){0};
}

static pxl_status open_tiff(pxl_decoder *decoder)
{
    pxl_tiff_file *file;
    const pxl_status status = pxl_tiff_file_open(&decoder->reader, decoder->label, &file);
    decoder->state = file;
    PXL_TRY(status);
    const pxl_tiff_description *description = &file->description;
    decoder->frame_count = pxl_tiff_length(file, PXL_TIFF_FRAME, 0);
    if (decoder->frame_count > 1)
        decoder->rate = rate_of(description->interval);
    if (*description->warning && decoder->options->log) {
        char message[PXL_MESSAGE_SIZE];
        snprintf(message, sizeof message, "%s: %s", decoder->label, description->warning);
        decoder->options->log(decoder->options->user, PXL_LOG_WARNING, message);
    }
    return PXL_OK;
}

static void close_tiff(pxl_decoder *decoder)
{
    pxl_tiff_file *file = decoder->state;
    pxl_tiff_file_release(&file);
}

static pxl_image_desc shape_of(const pxl_decoder *decoder, const pxl_tiff_form *form)
{
    const pxl_tiff_description *description = &((pxl_tiff_file *)decoder->state)->description;
    const bool transposed = pxl_turn_of_orientation(form->orientation).transpose;
    const pxl_format format = pxl_format_of(form->components, form->type);
    pxl_image_desc shape = {
        .struct_size = sizeof shape,
        .width = transposed ? form->height : form->width,
        .height = transposed ? form->width : form->height,
        .depth = pxl_tiff_length(decoder->state, PXL_TIFF_SLICE, decoder->position),
        .format = format,
        .range = decoder->options->range,
        .kind = form->bits == 1 && form->components == 1 ? PXL_KIND_MASK : description->kind,
        .pixel_size = {description->pixel_size[transposed], description->pixel_size[!transposed],
                       description->pixel_size[2]}};
    memcpy(shape.unit, description->unit, sizeof shape.unit);
    return shape;
}

static pxl_tiff_reading begin_reading(const pxl_decoder *decoder, bool is_external)
{
    pxl_tiff_file *file = decoder->state;
    const uint64_t *counts = file->description.counts;
    return (pxl_tiff_reading){
        .file = file,
        .frame = decoder->position,
        /* An external image may outlive the source, and its callback. */
        .cancel = is_external ? (pxl_cancel){0} : decoder->reader.cancel,
        .cache = {counts[PXL_TIFF_CHANNEL] * counts[PXL_TIFF_SLICE], .may_spill = is_external}};
}

static pxl_status read_channel(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    const channel *self = user;
    pxl_tiff_reading *reading = &self->frame->reading;
    const pxl_status status =
        pxl_tiff_read_region(reading, (uint64_t)(self - self->frame->channels), region, part);
    return status == PXL_OK ? PXL_OK
                            : PXL_FAIL(status, "%s: %s", reading->file->label, pxl_last_error());
}

static void release_shared(shared_frame *frame)
{
    if (atomic_fetch_sub(&frame->references, 1) > 1)
        return;
    pxl_piece_cache_clear(&frame->reading.cache);
    pxl_tiff_file_release(&frame->reading.file);
    free(frame);
}

static void release_channel(void *user)
{
    release_shared(((channel *)user)->frame);
}

static pxl_status leave_in_file(const pxl_decoder *decoder, const pxl_image_desc *shape,
                                pxl_image **images, uint32_t count)
{
    shared_frame *shared = malloc(sizeof *shared + count * sizeof(channel));
    if (!shared)
        return PXL_OUT_OF_MEMORY("a frame");
    atomic_init(&shared->references, 1);
    shared->reading = begin_reading(decoder, true);
    pxl_tiff_file_retain(shared->reading.file);
    pxl_status status = PXL_OK;
    for (uint32_t i = 0; status == PXL_OK && i < count; i++) {
        shared->channels[i].frame = shared;
        const pxl_external external = {sizeof external, .read = read_channel,
                                       .release = release_channel, .user = &shared->channels[i]};
        status = pxl_image_wrap_external(shape, &external, &images[i]);
        atomic_fetch_add(&shared->references, status == PXL_OK);
    }
    release_shared(shared);
    return status;
}

static pxl_status read_slice(pxl_tiff_reading *reading, const pxl_image *image, uint32_t index,
                             uint64_t z)
{
    pxl_image_desc part = {.struct_size = sizeof part};
    PXL_TRY(pxl_image_describe(image, &part));
    part.planes[0] = (uint8_t *)part.planes[0] + z * part.slice_pitch;
    const pxl_region region = {{0, 0, z}, {part.width, part.height, 1}};
    return pxl_tiff_read_region(reading, index, &region, &part);
}

static pxl_status load(const pxl_decoder *decoder, const pxl_image_desc *shape, pxl_image **images,
                       uint32_t count)
{
    pxl_image_desc all_channels = *shape;
    all_channels.depth *= count;
    PXL_TRY(pxl_decoder_check_limit(decoder, &all_channels));
    for (uint32_t i = 0; i < count; i++)
        PXL_TRY(pxl_image_create(NULL, shape, &images[i]));
    pxl_tiff_reading reading = begin_reading(decoder, false);
    pxl_status status = PXL_OK;
    /* Channels vary fastest in most files, and may share their strips. */
    for (uint64_t i = 0; status == PXL_OK && i < all_channels.depth; i++)
        status = read_slice(&reading, images[i % count], (uint32_t)(i % count), i / count);
    pxl_piece_cache_clear(&reading.cache);
    return status;
}

static pxl_status make_frame(pxl_decoder *decoder, const pxl_tiff_form *form, pxl_frame **frame)
{
    const pxl_tiff_file *file = decoder->state;
    const pxl_image_desc shape = shape_of(decoder, form);
    const uint32_t count = (uint32_t)pxl_tiff_length(file, PXL_TIFF_CHANNEL, decoder->position);
    const uint64_t most = decoder->options->external_above;
    pxl_image **images = calloc(count, sizeof(pxl_image *));
    if (!images)
        return PXL_OUT_OF_MEMORY("a frame");
    pxl_status status = most && pxl_multiply(pxl_pixel_bytes(&shape), count) > most
                            ? leave_in_file(decoder, &shape, images, count)
                            : load(decoder, &shape, images, count);
    if (status == PXL_OK)
        status = pxl_frame_of_channels(images, count, frame);
    else
        for (uint32_t i = 0; i < count; i++)
            pxl_image_destroy(&images[i]);
    free(images);
    return status;
}

static pxl_status skip_tiff(pxl_decoder *decoder)
{
    decoder->ended = decoder->position + 1 == decoder->frame_count;
    return PXL_OK;
}

static pxl_status read_tiff(pxl_decoder *decoder, pxl_frame **frame)
{
    const pxl_tiff_file *file = decoder->state;
    const pxl_tiff_page first = pxl_tiff_find(file, 0, 0, decoder->position).page;
    PXL_TRY(make_frame(decoder, &first.form, frame));
    (*frame)->facts.info.transparent = first.form.transparent;
    PXL_TRY(pxl_metadata_set_profile(&(*frame)->facts.metadata, file->profile));
    return skip_tiff(decoder);
}

#else

static pxl_status open_tiff(pxl_decoder *decoder)
{
    (void)decoder;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED, PXL_TIFF_LEFT_OUT);
}

#endif

const pxl_input_format pxl_tiff_input = {
    .name = "tiff",
    .extensions = "tif tiff btf",
    .recognize = recognize_tiff,
    .weak_signature = true,
    .open = open_tiff,
#if PXL_WITH_TIFF
    .read = read_tiff,
    .skip = skip_tiff,
    .close = close_tiff,
#endif
};
