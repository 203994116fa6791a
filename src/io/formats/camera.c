/* A V4L2 camera as an input: which buffers become frames, their numbers and times, and waiting for
 * a camera that has gone. */
#include "base/platform.h"
#include "base/text.h"
#include "io/camera/frames.h"
#include "io/camera/modes.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* How often a wait looks up to see whether it has been cancelled. */
#define GLANCE_SECONDS 0.05
#define RETRY_SECONDS 0.5
/* Longer than a camera takes to start. */
#define SILENCE_SECONDS 5

typedef struct camera {
    pxl_mode_wish wish;
    pxl_setting setting;
    struct v4l2_capability first; /* of the camera that was opened */
    pxl_capture_queue *queue;     /* null while it is gone */
    pxl_capture next;             /* has no fault */
    bool has_sequence;
    uint32_t sequence;
    bool has_begun;
    double origin; /* the first frame's time, and until then the opening's */
    double time;   /* of `next`, from there */
    double retry_at;
    pxl_kept_status refusal; /* of the last retry */
    pxl_kept_status told;    /* why it is offline, as last logged */
    double heard_at;         /* when it started or last gave a sound frame */
    bool told_of_silence;
    char fault[256]; /* of the last buffer dropped since then */
} camera;

static PXL_PRINTF(2, 3) void warn(const pxl_decoder *decoder, const char *format, ...)
{
    char words[1280];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    char message[PXL_MESSAGE_SIZE] = "";
    pxl_append(message, sizeof message, "%s: %s", decoder->label, words);
    decoder->options->log(decoder->options->user, PXL_LOG_WARNING, message);
}

static pxl_status prepare(pxl_decoder *decoder, const pxl_node *node)
{
    camera *self = decoder->state;
    const pxl_source_options *options = decoder->options;
    if (!decoder->offline)
        self->first = node->about;
    /* Numbers are handed out again, perhaps to a camera that nobody meant to record. */
    if (memcmp(self->first.card, node->about.card, sizeof self->first.card) != 0)
        return PXL_FAIL(PXL_ERROR_IO, "another model has taken its name");
    PXL_TRY(pxl_modes_choose(node, &self->wish, &self->setting));
    pxl_image_desc *layout = &self->setting.layout;
    if (!layout->format)
        return PXL_OK;
    if (options->range)
        layout->range = options->range;
    if (options->matrix && pxl_format_describe(layout->format)->model == PXL_MODEL_YUV)
        layout->matrix = options->matrix;
    return pxl_decoder_check_limit(decoder, layout);
}

static pxl_status connect_camera(pxl_decoder *decoder)
{
    camera *self = decoder->state;
    pxl_device *gpu = pxl_is_gpu(decoder->options->device) ? decoder->options->device : NULL;
    pxl_node node;
    PXL_TRY(pxl_node_open(&node, decoder->path));
    pxl_status status = prepare(decoder, &node);
    if (status == PXL_OK)
        status = pxl_capture_start(&node, &self->setting, gpu, &self->queue);
    pxl_node_close(&node);
    self->has_sequence = false;
    self->heard_at = pxl_seconds();
    return status;
}

static void tell_of_other_mode(const pxl_decoder *decoder)
{
    const camera *self = decoder->state;
    const pxl_mode_wish *wish = &self->wish;
    const pxl_camera_mode *mode = &self->setting.mode;
    const bool other_size =
        wish->width && (wish->width != mode->width || wish->height != mode->height);
    const bool other_format =
        (wish->mjpeg && !mode->mjpeg) || (wish->format && wish->format != mode->format);
    const bool too_slow =
        mode->frame_rate > 0 && mode->frame_rate < wish->frame_rate * (1 - PXL_RATE_TOLERANCE);
    char rate[32] = "";
    if (mode->frame_rate > 0)
        pxl_append(rate, sizeof rate, " at %.4g fps", mode->frame_rate);
    if (other_size || other_format || too_slow)
        warn(decoder,
             "it lacks the mode asked for, and gives %" PRIu64 "x%" PRIu64
             " %s%s; 'pixlane info' lists its modes",
             mode->width, mode->height, pxl_mode_name(mode), rate);
}

static pxl_status open_camera(pxl_decoder *decoder)
{
    const pxl_source_options *options = decoder->options;
    camera *self = decoder->state = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("a camera");
    self->wish = (pxl_mode_wish){options->format, options->mjpeg, options->width, options->height,
                                 options->fps};
    PXL_TRY(connect_camera(decoder));
    tell_of_other_mode(decoder);
    const pxl_camera_mode *mode = &self->setting.mode;
    /* A camera that has lost power forgets its mode. */
    self->wish =
        (pxl_mode_wish){mode->format, mode->mjpeg, mode->width, mode->height, mode->frame_rate};
    self->origin = self->heard_at;
    decoder->rate = self->setting.rate;
    if (mode->frame_rate > 0) {
        decoder->time_tolerance = 0.5 / mode->frame_rate;
        decoder->keeps_to_fps = mode->frame_rate <= options->fps * (1 + PXL_RATE_TOLERANCE);
    }
    decoder->endless = true;
    decoder->live = true;
    return PXL_OK;
}

/* A passing fault is met in the same way, since it too may leave the driver's queue dead. */
static void go_offline(pxl_decoder *decoder)
{
    camera *self = decoder->state;
    if (!decoder->offline) {
        decoder->offline = true;
        pxl_keep_status(&self->told, PXL_ERROR_IO);
        warn(decoder, "%s; waiting for it to come back", self->told.message);
    }
    pxl_capture_stop(&self->queue);
    self->retry_at = pxl_seconds() + RETRY_SECONDS;
}

/* Only a reason that lasts: a camera that is being plugged in passes through several. */
static void tell_why_not_back(const pxl_decoder *decoder, pxl_status status)
{
    camera *self = decoder->state;
    const pxl_kept_status before = self->refusal;
    pxl_keep_status(&self->refusal, status);
    const char *reason = self->refusal.message;
    if (status == PXL_OK || before.status == PXL_OK || strcmp(reason, before.message) != 0 ||
        strcmp(reason, self->told.message) == 0)
        return;
    self->told = self->refusal;
    warn(decoder, "still waiting: %s", reason);
}

static void retry(pxl_decoder *decoder, double seconds)
{
    camera *self = decoder->state;
    if (pxl_seconds() < self->retry_at) {
        poll(NULL, 0, (int)ceil(seconds * 1000));
        return;
    }
    tell_why_not_back(decoder, connect_camera(decoder));
    self->retry_at = pxl_seconds() + RETRY_SECONDS;
}

/* Drivers have been seen to repeat a number, and their count wraps round. */
static void count_gap(pxl_decoder *decoder, uint32_t sequence)
{
    camera *self = decoder->state;
    const uint32_t step = sequence - self->sequence;
    if (self->has_sequence && step > 1 && step <= INT32_MAX) {
        decoder->lost_frames += step - 1;
        decoder->position += step - 1;
    }
    self->has_sequence = true;
    self->sequence = sequence;
}

static void lose_frame(pxl_decoder *decoder, const char *fault)
{
    camera *self = decoder->state;
    decoder->lost_frames++;
    self->fault[0] = '\0';
    pxl_append(self->fault, sizeof self->fault, "%s", fault);
}

static void take(pxl_decoder *decoder, double seconds)
{
    camera *self = decoder->state;
    pxl_capture capture;
    if (pxl_capture_take(self->queue, seconds, &capture) != PXL_OK)
        go_offline(decoder);
    if (!capture.buffer)
        return;
    /* Not on opening, since a camera without a signal may open and fail again for hours. */
    if (decoder->offline) {
        decoder->offline = false;
        warn(decoder, "it is back");
    }
    count_gap(decoder, capture.sequence);
    if (capture.fault) {
        lose_frame(decoder, capture.fault);
        decoder->position++;
        pxl_capture_give_back(capture.buffer);
        return;
    }
    if (!self->has_begun)
        self->origin = capture.time;
    self->has_begun = true;
    self->time = fmax(self->time, capture.time - self->origin);
    self->next = capture;
}

static void tell_of_silence(const pxl_decoder *decoder)
{
    camera *self = decoder->state;
    const double seconds = SILENCE_SECONDS + 4 * decoder->time_tolerance;
    if (self->told_of_silence || !self->queue || pxl_seconds() < self->heard_at + seconds)
        return;
    self->told_of_silence = true;
    if (*self->fault)
        warn(decoder, "its frames are being dropped (%s); check its cable, or try a smaller --size",
             self->fault);
    else
        warn(decoder, "it has sent nothing for %.0f s; check its signal or trigger", seconds);
}

/* Frames tell the source when the time is up, but there may be none. */
static bool is_out_of_time(const pxl_decoder *decoder)
{
    const camera *self = decoder->state;
    const pxl_source_options *options = decoder->options;
    const double grace = self->has_begun ? 0 : SILENCE_SECONDS;
    return options->duration > 0 &&
           pxl_seconds() > self->origin + options->start + options->duration + grace;
}

/* PXL_OK once there is a next frame, or at the deadline. */
static pxl_status await_frame(pxl_decoder *decoder, double deadline)
{
    const camera *self = decoder->state;
    while (!self->next.buffer) {
        PXL_TRY(pxl_cancel_check(&decoder->reader.cancel));
        const double seconds = fmin(fmax(deadline - pxl_seconds(), 0), GLANCE_SECONDS);
        if (self->queue)
            take(decoder, seconds);
        else
            retry(decoder, seconds);
        /* A stall of the caller's own is not the camera's silence. */
        if (!self->next.buffer || *self->fault)
            tell_of_silence(decoder);
        if (!self->next.buffer && is_out_of_time(decoder))
            return PXL_END;
        if (pxl_seconds() >= deadline)
            break;
    }
    return PXL_OK;
}

static pxl_status peek_camera(pxl_decoder *decoder, double *time)
{
    const camera *self = decoder->state;
    PXL_TRY(await_frame(decoder, INFINITY));
    *time = self->time;
    return PXL_OK;
}

static bool wait_for_camera(pxl_decoder *decoder, double seconds)
{
    const camera *self = decoder->state;
    return await_frame(decoder, pxl_seconds() + fmax(seconds, 0)) != PXL_OK || self->next.buffer;
}

static void note_sound_frame(camera *self)
{
    self->heard_at = pxl_seconds();
    self->told_of_silence = false;
    self->fault[0] = '\0';
}

static pxl_status read_camera(pxl_decoder *decoder, pxl_frame **frame)
{
    camera *self = decoder->state;
    PXL_TRY(await_frame(decoder, INFINITY));
    const pxl_capture capture = self->next;
    self->next.buffer = NULL;
    const pxl_status status = self->setting.mode.mjpeg
                                  ? pxl_frame_of_mjpeg(decoder, &capture, frame)
                                  : pxl_frame_of_pixels(decoder, self->queue, &capture, frame);
    if (status == PXL_ERROR_DATA) {
        lose_frame(decoder, pxl_last_error());
        pxl_frame_release(frame);
        return PXL_OK;
    }
    PXL_TRY(status);
    note_sound_frame(self);
    pxl_frame_facts *facts = &(*frame)->facts;
    facts->is_video = true;
    facts->info.matrix_assumed =
        pxl_format_describe((*frame)->layout.format)->model == PXL_MODEL_YUV &&
        !self->setting.layout.matrix;
    return PXL_OK;
}

static pxl_status skip_camera(pxl_decoder *decoder)
{
    camera *self = decoder->state;
    PXL_TRY(await_frame(decoder, INFINITY));
    pxl_capture_give_back(self->next.buffer);
    self->next.buffer = NULL;
    note_sound_frame(self);
    return PXL_OK;
}

static void close_camera(pxl_decoder *decoder)
{
    camera *self = decoder->state;
    if (!self)
        return;
    pxl_capture_stop(&self->queue);
    if (self->next.buffer)
        pxl_capture_give_back(self->next.buffer);
    free(self);
}

const pxl_input_format pxl_camera_input = {
    .name = "camera",
    .extensions = "",
    .open = open_camera,
    .peek = peek_camera,
    .read = read_camera,
    .skip = skip_camera,
    .wait = wait_for_camera,
    .close = close_camera,
};
