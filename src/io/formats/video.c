/* Video, from the FFmpeg module. A picture that is right as it was decoded becomes a frame without
 * a copy. Any other goes through the displayer, and so does every picture from NVDEC: its surfaces
 * are too few to lend out, and this way frames are the same whatever decoded them. */
#include "io/recognize.h"
#include "io/video/feed.h"
#include "io/video/loader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Matroska rounds to milliseconds. Coarser clocks count whole frames, and are exact. */
#define COARSEST_ROUNDING 0.001

typedef struct video {
    const pxl_video_module *module;
    pxl_feed *feed;
    char container[32];
    pxl_displayer *displayer;
    bool displays_on_gpu;
} video;

/* FFmpeg lists the names that a format goes by, as in "matroska,webm". */
static void name_container(video *self, const char *names)
{
    const bool is_mp4 = strncmp(names, "mov,mp4", strlen("mov,mp4")) == 0;
    snprintf(self->container, sizeof self->container, "%.*s", (int)strcspn(names, ","),
             is_mp4 ? "mp4" : names);
}

static pxl_status open_video(pxl_decoder *decoder)
{
    video *self = decoder->state = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("reading video");
    const bool is_guess = decoder->reader.is_open && !pxl_looks_like_video(decoder);
    pxl_status status = pxl_video_load(&self->module);
    if (status != PXL_OK)
        return is_guess
                   ? PXL_FAIL(status, PXL_UNKNOWN_CONTENT "; if it is video, %s", pxl_last_error())
                   : status;
    pxl_clip_facts facts = {0};
    status = pxl_feed_open(decoder, self->module, &self->feed, &facts);
    if (status == PXL_ERROR_DATA && is_guess && !facts.container)
        return PXL_FAIL(status, PXL_UNKNOWN_CONTENT);
    /* First, since the decoder has the limit too, and words its refusal worse. */
    const pxl_image_desc least = {
        .width = facts.width, .height = facts.height, .format = PXL_FORMAT_GRAY8};
    PXL_TRY(pxl_decoder_check_limit(decoder, &least));
    PXL_TRY(status);
    name_container(self, facts.container);
    decoder->container = self->container;
    decoder->codec = facts.codec;
    decoder->frame_count = facts.frame_count;
    decoder->duration = facts.duration;
    decoder->rate = facts.rate[0] ? (pxl_rate){facts.rate[0], facts.rate[1]} : (pxl_rate){0};
    decoder->time_tolerance = fmin(facts.tick, COARSEST_ROUNDING) / 2;
    decoder->live = facts.live;
    return PXL_OK;
}

static pxl_status peek_video(pxl_decoder *decoder, double *time)
{
    const video *self = decoder->state;
    const pxl_picture *next;
    const pxl_status status = pxl_feed_peek(self->feed, &next);
    decoder->can_go_on = status != PXL_OK && status != PXL_ERROR_CANCELLED;
    PXL_TRY(status);
    decoder->position = next->number;
    *time = next->time;
    return PXL_OK;
}

static bool is_gpu(const pxl_device *device)
{
    pxl_device_info info = {.struct_size = sizeof info};
    return device && pxl_device_describe(device, &info) == PXL_OK &&
           strcmp(info.backend, "cpu") != 0;
}

static pxl_status prepare_displayer(pxl_decoder *decoder, const pxl_image_desc *stored)
{
    video *self = decoder->state;
    pxl_device *device = decoder->options->device;
    const bool on_gpu =
        stored->memory == PXL_MEMORY_DEVICE ||
        (is_gpu(device) && pxl_device_has_room_for_video(device, decoder->options->memory_limit,
                                                         stored->width * stored->height));
    if (self->displayer && on_gpu == self->displays_on_gpu)
        return PXL_OK;
    pxl_displayer_destroy(&self->displayer);
    self->displays_on_gpu = on_gpu;
    pxl_device *own = NULL;
    if (!on_gpu && (!device || is_gpu(device)))
        PXL_TRY(pxl_device_open("cpu", NULL, &own));
    const pxl_status status = pxl_displayer_create(own ? own : device, &self->displayer);
    pxl_device_close(&own);
    return status;
}

static pxl_status display(pxl_decoder *decoder, const pxl_picture *picture, const pxl_image *stored,
                          pxl_frame **frame)
{
    const video *self = decoder->state;
    pxl_image_desc shown = {.struct_size = sizeof shown};
    PXL_TRY(pxl_display_describe(stored, &picture->display, &shown));
    PXL_TRY(pxl_decoder_check_limit(decoder, &shown));
    PXL_TRY(prepare_displayer(decoder, &picture->layout));
    shown.memory = self->displays_on_gpu ? PXL_MEMORY_DEVICE : PXL_MEMORY_HOST;
    PXL_TRY(pxl_frame_pool_take(decoder->pool, decoder->options->device, &shown, frame));
    return pxl_display(self->displayer, stored, &picture->display, (*frame)->image);
}

static bool is_right_as_it_is(const pxl_picture *picture)
{
    const pxl_display_options *display = &picture->display;
    const double width = (double)picture->layout.width;
    return picture->layout.memory == PXL_MEMORY_HOST && display->turn == PXL_TURN_NONE &&
           display->transfer == PXL_TRANSFER_SDR && round(width * display->pixel_aspect) == width;
}

/* Clears the picture's handle if the frame has taken it over. */
static pxl_status make_frame(pxl_decoder *decoder, pxl_picture *picture, pxl_frame **frame)
{
    const video *self = decoder->state;
    PXL_TRY(pxl_decoder_check_limit(decoder, &picture->layout));
    pxl_image *stored;
    PXL_TRY(
        picture->layout.memory == PXL_MEMORY_DEVICE
            ? pxl_cuda_wrap(decoder->options->device, &picture->layout, picture->stream, &stored)
            : pxl_image_wrap(&picture->layout, &stored));
    const bool lends = is_right_as_it_is(picture);
    const pxl_status status =
        lends ? pxl_frame_create(&stored, NULL, frame) : display(decoder, picture, stored, frame);
    pxl_image_destroy(&stored);
    if (status == PXL_OK && lends) {
        (*frame)->give_back = self->module->release;
        (*frame)->loan = picture->handle;
        picture->handle = NULL;
    }
    return status;
}

static pxl_status read_video(pxl_decoder *decoder, pxl_frame **frame)
{
    const video *self = decoder->state;
    const pxl_source_options *options = decoder->options;
    double time;
    PXL_TRY(peek_video(decoder, &time));
    pxl_picture picture = pxl_feed_take(self->feed);
    pxl_image_desc *layout = &picture.layout;
    const bool is_yuv = pxl_format_describe(layout->format)->model == PXL_MODEL_YUV;
    layout->range = options->range ? options->range : layout->range;
    layout->matrix = options->matrix && is_yuv ? options->matrix : layout->matrix;
    const pxl_status status = make_frame(decoder, &picture, frame);
    self->module->release(picture.handle);
    PXL_TRY(status);

    pxl_frame_facts *facts = &(*frame)->facts;
    facts->is_video = true;
    facts->pixel_aspect = (pxl_rate){1, 1};
    facts->info.transparent = picture.transparent;
    facts->info.range_assumed = is_yuv && !layout->range;
    facts->info.matrix_assumed = is_yuv && !layout->matrix;
    facts->info.hardware_decoded = layout->memory == PXL_MEMORY_DEVICE;
    facts->info.stored_turn = picture.display.turn;
    facts->info.stored_transfer = picture.display.transfer;
    facts->info.stored_pixel_aspect = picture.display.pixel_aspect;
    return PXL_OK;
}

static pxl_status skip_video(pxl_decoder *decoder)
{
    const video *self = decoder->state;
    double time;
    PXL_TRY(peek_video(decoder, &time));
    self->module->release(pxl_feed_take(self->feed).handle);
    return PXL_OK;
}

/* A file that is slow to decode is not one that keeps us waiting. */
static bool wait_for_video(pxl_decoder *decoder, double seconds)
{
    const video *self = decoder->state;
    return decoder->reader.is_file || pxl_feed_wait(self->feed, seconds);
}

static void close_video(pxl_decoder *decoder)
{
    video *self = decoder->state;
    if (!self)
        return;
    pxl_displayer_destroy(&self->displayer);
    pxl_feed_close(&self->feed);
    free(self);
}

const pxl_input_format pxl_video_input = {
    .name = "video",
    .extensions = "mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg vob flv wmv mxf 3gp ogv nut gif "
                  "h264 h265 264 265 hevc ivf obu",
    .open = open_video,
    .peek = peek_video,
    .read = read_video,
    .skip = skip_video,
    .wait = wait_for_video,
    .close = close_video,
};
