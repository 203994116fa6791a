#include "player.h"

#include "base/checked.h"
#include "base/platform.h"
#include "interrupt.h"
#include "job.h"
#include "report.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define TEST_FPS 30
/* These are in seconds. */
#define GLANCE 0.1
#define RETRY_AFTER 1.0
#define SILENCE 5.0
#define LATE 0.1     /* a recording's frame that is this late is dropped, to catch up */
#define HOPELESS 1.0 /* and at this, its clock is set again */

typedef struct player {
    const arguments *given;
    const endpoint *input;
    size_t stream;
    pxl_device *device;
    board *board;
    pxl_sink *sink;
    pxl_flow *flow;
    bool is_pipe;
    bool is_offline;
    bool has_looped; /* so its warnings have been heard */
    double next_pass_at;
} player;

/* One reading of the input, from opening it to its end. */
typedef struct pass {
    pxl_source *source;
    pxl_source_info info;
    bool is_recording; /* rather than something that comes at its own pace */
    uint64_t frames;
    double origin; /* when the input's time 0 is due */
    double last_due;
    double interval; /* between the last two frames */
    double last_shown;
    double latency_sum;
    pxl_status trouble; /* the last failure since a frame was shown */
    char reason[512];
} pass;

static void sleep_until(double time)
{
    double left;
    while ((left = time - pxl_seconds()) > 0 && !was_interrupted(NULL))
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, GLANCE) * 1e9)}, NULL);
}

static void go_offline(player *self, const char *reason)
{
    set_state(self->board, self->stream, STREAM_OFFLINE, reason);
    if (!self->is_offline)
        report("stream %zu is offline, and will be tried again: %s", self->stream, reason);
    self->is_offline = true;
}

static pxl_status deliver(void *user, const pxl_frame *frame, pxl_bytes jpeg)
{
    player *self = user;
    pxl_frame_info info = {.struct_size = sizeof info};
    TRY(pxl_frame_describe(frame, &info));
    /* A camera's JPEG that is passed through has no image, and goes to no device. */
    const pxl_image *image = pxl_frame_image(frame, 0);
    const pxl_upload_path path =
        image ? pxl_upload_path_of(image, self->device, NULL) : PXL_UPLOAD_NONE;
    const char *upload = info.hardware_decoded ? "nvdec" : pxl_upload_path_name(path);
    if (self->is_offline)
        report("stream %zu is back", self->stream);
    self->is_offline = false;
    return post_picture(self->board, self->stream, jpeg,
                        (frame_shape){info.width, info.height, upload});
}

static pxl_status open_sink(player *self)
{
    pxl_sink_options options = sink_options_of(self->input);
    options.device = self->device;
    options.memory_limit = memory_share(self->device, stream_count(self->board));
    options.max_in_flight = 1;
    options.cancel = was_interrupted;
    options.deliver = deliver;
    options.user = self;
    return pxl_sink_open("null:", &options, &self->sink);
}

static bool keep_going(void *user, double done)
{
    (void)done;
    return !was_interrupted(user);
}

static pxl_status open_flow(player *self)
{
    const pxl_flow_options options = {.struct_size = sizeof options,
                                      .device = self->device,
                                      .memory_limit =
                                          memory_share(self->device, stream_count(self->board)),
                                      .progress = keep_going};
    pxl_status status = self->sink ? PXL_OK : open_sink(self);
    if (status == PXL_OK)
        status = create_flow(self->given, &options, &self->sink, &self->flow);
    if (status == PXL_OK)
        status = choose_for_input(self->flow, self->input);
    if (status != PXL_OK)
        pxl_flow_destroy(&self->flow);
    return status;
}

static void warn(void *user, pxl_log_level level, const char *message)
{
    const player *self = user;
    if (!self->has_looped)
        report_warnings(NULL, level, message);
}

static pxl_status open_pass(player *self, pass *current)
{
    const char *name = self->input->name;
    pxl_source_options options = source_options_of(&self->input->settings);
    if (strcmp(name, "test:") == 0 && options.fps == 0)
        options.fps = TEST_FPS;
    pxl_sink_info sink = {.struct_size = sizeof sink};
    TRY(pxl_sink_describe(self->sink, &sink));
    options.jpeg_only = sink.passes_jpeg && !needs_pixels(self->given, self->input);
    options.external_above = largest_loaded_frame(&self->given->global, stream_count(self->board));
    options.device = self->device;
    options.memory_limit = memory_share(self->device, stream_count(self->board));
    options.threads = pxl_divide_up(pxl_core_count(), stream_count(self->board));
    options.cancel = was_interrupted;
    options.log = warn;
    options.user = self;
    self->is_pipe = is_pipe(self->input);
    TRY(pxl_source_open(name, &options, &current->source));
    const pxl_source_info *info = &current->info;
    TRY(pxl_source_describe(current->source, &current->info));

    /* Pacing a live feed by a guessed rate would leave it further and further behind. */
    if (self->is_pipe)
        current->is_recording = info->frame_rate > 0 || options.fps > 0;
    else if (strstr(name, "://"))
        current->is_recording = !info->live && (info->duration > 0 || info->frame_count > 0);
    else
        current->is_recording = !info->live;
    return PXL_OK;
}

static void note_trouble(pass *current, pxl_status status)
{
    current->trouble = status;
    snprintf(current->reason, sizeof current->reason, "%s", pxl_last_error());
}

static void look_at_source(player *self, pass *current)
{
    const uint64_t counted = current->info.dropped_frames;
    pxl_source_describe(current->source, &current->info);
    if (current->info.dropped_frames > counted)
        add_drops(self->board, self->stream, current->info.dropped_frames - counted);
}

/* How long a live source may be silent, given how far apart its chosen frames are. */
static double patience_for(const player *self, const pass *current)
{
    const pxl_source_options *asked = &self->input->settings.source;
    const double rate = asked->fps > 0 ? asked->fps : fmax(current->info.frame_rate, 1);
    return SILENCE + 2 * (double)pxl_max(asked->every, 1) / rate +
           (current->frames == 0 ? asked->start : 0);
}

static pxl_status read_frame(player *self, pass *current, pxl_frame **frame)
{
    /* A read would wait for an absent camera without a word. Frames from before it went come first,
     * so only a wait that finds none shows it as offline. */
    const double deadline = pxl_seconds() + patience_for(self, current);
    while (current->info.live && !was_interrupted(NULL) &&
           !pxl_source_wait(current->source, GLANCE)) {
        look_at_source(self, current);
        if (current->info.offline && !pxl_source_wait(current->source, 0))
            go_offline(self, "the camera has gone; check its cable");
        else if (pxl_seconds() > deadline)
            go_offline(self, "it sends no frames; check its signal");
    }
    const pxl_status status = pxl_source_read(current->source, frame);
    if (status == PXL_OK)
        look_at_source(self, current);
    return status;
}

/* Waits for a recording's frame to be due. False if it is better dropped. */
static bool await_turn(const player *self, pass *current, const pxl_frame *frame)
{
    pxl_frame_info info = {.struct_size = sizeof info};
    pxl_frame_describe(frame, &info);
    const double time = pxl_seconds();
    const double lateness = time - (current->origin + info.time);
    /* With no frame behind it, it is the pipe's writer that is late, and there is no catching up.
     */
    const bool is_newest = self->is_pipe && lateness > LATE && !pxl_source_wait(current->source, 0);
    if (current->frames == 0)
        current->origin = fmax(time, self->next_pass_at) - info.time;
    else if (lateness > HOPELESS || is_newest)
        current->origin = time - info.time;
    const double due = current->origin + info.time;
    current->interval = current->frames > 0 ? fmax(due - current->last_due, 0) : 0;
    current->last_due = due;
    /* If it is the decoding that is slow, dropping never catches up, so some are always shown. */
    if (time - due > LATE && time - current->last_shown < LATE)
        return false;
    sleep_until(due);
    return true;
}

static pxl_status show(player *self, pass *current, pxl_frame *frame)
{
    const double start = pxl_seconds();
    TRY(pxl_flow_write(self->flow, frame));
    TRY(pxl_sink_flush(self->sink));
    current->last_shown = pxl_seconds();

    /* The sink counts from when a frame was read. That rightly includes a live frame's wait in the
     * source, but a recording's frames are read early. */
    pxl_sink_info info = {.struct_size = sizeof info};
    TRY(pxl_sink_describe(self->sink, &info));
    const double sum = info.mean_latency * (double)info.frames;
    add_latency(self->board, self->stream,
                current->is_recording ? current->last_shown - start
                                      : fmax(sum - current->latency_sum, 0));
    current->latency_sum = sum;
    return PXL_OK;
}

/* Reading goes on after a failure, since a sequence has other files and a video other frames. */
static pxl_status play_pass(player *self, pass *current)
{
    TRY(open_pass(self, current));
    while (!was_interrupted(NULL)) {
        pxl_frame *frame;
        pxl_status status = read_frame(self, current, &frame);
        if (status == PXL_END)
            break;
        if (status != PXL_OK) {
            note_trouble(current, status);
            continue;
        }
        if (current->trouble != PXL_OK)
            warn(self, PXL_LOG_WARNING, current->reason);
        current->trouble = PXL_OK;
        if (!current->is_recording || await_turn(self, current, frame))
            status = show(self, current, frame);
        else
            add_drops(self->board, self->stream, 1);
        pxl_frame_release(&frame);
        TRY(status);
        current->frames++;
    }
    if (current->frames == 0 && current->trouble == PXL_OK)
        return FAIL(PXL_ERROR_DATA, "%s gave no frame", input_label(self->input->name));
    return PXL_OK;
}

static bool give_up(const player *self, const pass *ended)
{
    set_state(self->board, self->stream, STREAM_FAILED, ended->reason);
    report("%s", ended->reason);
    return false;
}

/* Settles what follows a pass. False if nothing does. */
static bool prepare_next_pass(player *self, pass *ended, bool was_whole)
{
    const pxl_source_options *asked = &self->input->settings.source;
    const bool is_standard_input = strcmp(self->input->name, "-") == 0;
    const bool is_hopeless = ended->trouble == PXL_ERROR_ARGUMENT ||
                             ended->trouble == PXL_ERROR_DEVICE_LOST || is_standard_input;
    if (is_hopeless && (!was_whole || ended->frames == 0))
        return give_up(self, ended);

    const bool was_cut_as_asked =
        ended->trouble == PXL_OK && (asked->max_frames || asked->duration);
    const bool ends_by_nature = (ended->is_recording && !self->is_pipe) || is_standard_input;
    if (!was_whole || ended->frames == 0 || !(ends_by_nature || was_cut_as_asked)) {
        go_offline(self, ended->trouble != PXL_OK ? ended->reason : "the input has ended");
        sleep_until(pxl_seconds() + RETRY_AFTER);
        return true;
    }
    if (ended->trouble != PXL_OK)
        warn(self, PXL_LOG_WARNING, ended->reason);
    ended->trouble = PXL_OK;
    if (ended->frames == 1 || is_standard_input) {
        set_state(self->board, self->stream, STREAM_STILL, "");
        return false;
    }
    self->has_looped = true;
    /* Frames that share one timestamp must not make a busy loop. */
    self->next_pass_at = ended->last_due + fmax(ended->interval, 0.001);
    return true;
}

pxl_status play_input(const arguments *given, const endpoint *input, pxl_device *device,
                      board *shown)
{
    player self = {given, input, input->settings.source.stream, device, .board = shown};
    pass current;
    pxl_status status;
    do {
        current = (pass){.info.struct_size = sizeof current.info};
        status = self.flow ? PXL_OK : open_flow(&self);
        if (status == PXL_OK)
            status = play_pass(&self, &current);
        if (status != PXL_OK)
            note_trouble(&current, status);
        pxl_sink_abandon(self.sink);
        pxl_source_close(&current.source);
    } while (!was_interrupted(NULL) && prepare_next_pass(&self, &current, status == PXL_OK));
    pxl_flow_destroy(&self.flow);
    pxl_sink_close(&self.sink);
    return state_of(shown, self.stream) == STREAM_FAILED ? current.trouble : PXL_OK;
}
