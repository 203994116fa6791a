/* A worker: carries one input after another to every output. */
#include "stream.h"

#include "base/checked.h"
#include "base/platform.h"
#include "base/text.h"
#include "interrupt.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* If a pipe keeps us waiting this many seconds, its frames should not sit in flight. */
#define PATIENCE 0.01

typedef struct worker {
    job *job;
    pxl_sink **sinks; /* null until the first input has been opened */
    size_t sink_count;
    pxl_flow *flow;
    /* The part of the input that is done before the frame at hand and after it; -1 if unknown. */
    double done_before;
    double done_after;
} worker;

pxl_sink_options sink_options_of(const endpoint *output)
{
    pxl_sink_options options = output->settings.sink;
    options.jpeg = &output->settings.jpeg;
    return options;
}

uint64_t memory_share(const pxl_device *device, size_t sharers)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    pxl_device_get_usage(device, &usage);
    return pxl_max(usage.memory_limit / sharers, 1);
}

static bool is_gpu(const pxl_device *device)
{
    pxl_device_info info = {.struct_size = sizeof info};
    return device && pxl_device_describe(device, &info) == PXL_OK && info.type != PXL_DEVICE_CPU;
}

static pxl_status open_sink(job *whole, size_t index, bool is_live, pxl_sink **sink)
{
    const endpoint *output = &whole->given->outputs.items[index];
    pxl_sink_options options = sink_options_of(output);
    options.device = whole->device;
    options.claim = claim_output;
    options.cancel = was_interrupted;
    options.log = report_warnings;
    options.user = &whole->claims;
    options.gather_into = whole->gatherers[index];
    /* A GPU keeps up a frame at a time, and memory for more would be allocated just when the stream
     * is already late. */
    if (is_live && is_gpu(whole->device))
        options.max_in_flight = 1;
    else if (whole->worker_count > 1)
        options.max_in_flight =
            pxl_min(pxl_core_count() / whole->worker_count + 2, PXL_JPEG_MAX_IN_FLIGHT);
    if (whole->encoding_outputs > 0)
        options.memory_limit =
            memory_share(whole->device, whole->worker_count * whole->encoding_outputs);
    return pxl_sink_open(output->name, &options, sink);
}

static void show_part(const worker *self, double part)
{
    atomic_store(&self->job->thousandths, part < 0 ? -1 : (int)(fmin(part, 1) * 1000));
}

/* A first frame that may be the only one is shown as if it were. */
static bool note_progress(void *user, double done)
{
    const worker *self = user;
    const double after = self->done_after < 0 ? 1 : self->done_after;
    if (self->done_before >= 0)
        show_part(self, self->done_before + done * (after - self->done_before));
    return !was_interrupted(NULL);
}

static pxl_status open_flow(worker *self)
{
    const job *whole = self->job;
    const pxl_flow_options options = {
        .struct_size = sizeof options,
        .device = whole->device,
        .memory_limit = whole->device ? memory_share(whole->device, whole->worker_count)
                                      : whole->given->global.memory,
        .progress = note_progress,
        .progress_user = self};
    return create_flow(whole->given, &options, self->sinks, &self->flow);
}

static void close_sinks(worker *self)
{
    pxl_flow_destroy(&self->flow);
    for (size_t i = 0; i < self->sink_count; i++)
        pxl_sink_close(&self->sinks[i]);
    free(self->sinks);
    *self = (worker){.job = self->job};
}

static pxl_status open_sinks(worker *self, bool is_live)
{
    const endpoint_list *outputs = &self->job->given->outputs;
    self->sinks = calloc(outputs->count, sizeof(pxl_sink *));
    if (!self->sinks)
        return NO_MEMORY();
    self->sink_count = outputs->count;
    pxl_status status = PXL_OK;
    for (size_t i = 0; i < outputs->count && status == PXL_OK; i++)
        status = open_sink(self->job, i, is_live, &self->sinks[i]);
    if (status == PXL_OK)
        status = open_flow(self);
    if (status != PXL_OK)
        close_sinks(self);
    return status;
}

/* Sources name their file themselves. Other failures get `name` in front, unless it is null. */
static void report_failure(const stream *current, pxl_status status, const char *name)
{
    current->result->status = status;
    if (was_interrupted(NULL))
        return;
    const char *label = name ? input_label(name) : "";
    const char *message = pxl_last_error();
    if (!name || (strncmp(message, label, strlen(label)) == 0 && message[strlen(label)] == ':'))
        report("%s", message);
    else
        report("%s: %s", label, message);
}

static void fail_stream(stream *current, pxl_status status, bool name_input)
{
    current->is_spoilt = true;
    report_failure(current, status, name_input ? current->input->name : NULL);
}

static pxl_sink_info info_of(const pxl_sink *sink)
{
    pxl_sink_info info = {.struct_size = sizeof info};
    pxl_sink_describe(sink, &info);
    return info;
}

/* Whether a failure leaves the other files of a sequence a chance. */
static bool spares_other_files(const worker *self, const stream *current, pxl_status status)
{
    for (size_t i = 0; i < self->sink_count; i++)
        if (info_of(self->sinks[i]).broken)
            return false;
    return current->info.file && status != PXL_ERROR_CANCELLED && status != PXL_ERROR_DEVICE_LOST;
}

static pxl_status fail_file(const worker *self, stream *current, pxl_status status)
{
    report_failure(current, status, current->info.file);
    current->failed_file = current->info.file;
    current->failed_files++;
    for (size_t i = 0; i < self->sink_count; i++)
        TRY(pxl_sink_drop_file(self->sinks[i], current->failed_file));
    return PXL_OK;
}

static pxl_status write_everywhere(worker *self, const stream *current, pxl_frame *frame)
{
    self->done_before = current->result->frames == 1 ? 0 : self->done_after;
    self->done_after = part_done_after(current, frame);
    TRY(pxl_flow_write(self->flow, frame));
    atomic_fetch_add(&self->job->frames_done, 1);
    show_part(self, self->done_after);
    if (current->result->frames == current->max_frames ||
        pxl_source_wait(current->source, current->info.live ? 0 : PATIENCE))
        return PXL_OK;
    for (size_t i = 0; i < self->sink_count; i++)
        TRY(pxl_sink_flush(self->sinks[i]));
    return PXL_OK;
}

static pxl_status carry_frame(worker *self, stream *current, pxl_frame *frame)
{
    count_frame(self->job, current, frame);
    const pxl_status status = write_everywhere(self, current, frame);
    if (status == PXL_OK || !spares_other_files(self, current, status))
        return status;
    /* The call may be right for the other files. */
    return fail_file(self, current, status == PXL_ERROR_ARGUMENT ? PXL_ERROR_DATA : status);
}

/* Reading goes on after a failure, since a sequence has other files, and a damaged video other
 * frames. */
static pxl_status take_what_was_read(worker *self, stream *current, pxl_status status,
                                     pxl_frame *frame)
{
    if (current->failed_file && current->info.file == current->failed_file &&
        status != PXL_ERROR_CANCELLED)
        return PXL_OK;
    if (status == PXL_OK)
        return carry_frame(self, current, frame);
    if (spares_other_files(self, current, status))
        return fail_file(self, current, status);
    fail_stream(current, status, false);
    return PXL_OK;
}

static pxl_status carry_frames(worker *self, stream *current)
{
    stream_result *result = current->result;
    TRY(choose_for_input(self->flow, current->input));
    while (!current->max_frames || result->frames < current->max_frames) {
        pxl_frame *frame = current->frame_ahead;
        current->frame_ahead = NULL;
        pxl_status status = frame ? PXL_OK : pxl_source_read(current->source, &frame);
        if (status == PXL_END)
            break;
        pxl_source_describe(current->source, &current->info);
        status = take_what_was_read(self, current, status, frame);
        pxl_frame_release(&frame);
        TRY(status);
    }
    if (result->frames == 0 && result->status == PXL_OK && is_camera(current))
        return FAIL(PXL_ERROR_IO, "it gave no frame within --duration; check its cable and signal");
    if (result->frames == 0 && result->status == PXL_OK)
        return FAIL(PXL_ERROR_DATA, "no frame lies in the time given by --start and --duration%s",
                    current->info.frame_rate > 0 || current->input->settings.source.fps > 0
                        ? ""
                        : "; it states no rate, so 25 frames a second were assumed (see --fps)");
    return PXL_OK;
}

static void finish_output(stream *current, const endpoint *output, pxl_sink *sink)
{
    const pxl_status status = pxl_sink_finish(sink);
    const uint64_t failed = current->failed_files;
    /* One that would lack a file says nothing against the other outputs. */
    if (status == PXL_ERROR_DATA && failed > 0)
        report("%s", pxl_last_error());
    else if (status != PXL_OK)
        fail_stream(current, status, true);
    else if (failed > 0 && info_of(sink).gathers && info_of(sink).frames > 0)
        report("warning: %s has no rows for the %" PRIu64 " file%s of %s that failed", output->name,
               failed, plural(failed), input_label(current->input->name));
}

static void end_outputs(const worker *self, stream *current)
{
    /* Every output has its say before any whole-stream file appears. */
    for (size_t i = 0; i < self->sink_count && !current->is_spoilt; i++) {
        const pxl_status status = pxl_sink_flush(self->sinks[i]);
        if (status != PXL_OK)
            fail_stream(current, status, true);
    }
    for (size_t i = 0; i < self->sink_count; i++) {
        const endpoint *output = &self->job->given->outputs.items[i];
        if (current->is_spoilt)
            pxl_sink_abandon(self->sinks[i]);
        else
            finish_output(current, output, self->sinks[i]);
        /* Without a frame, they would be those of the worker's stream before. */
        if (current->result->frames > 0)
            add_sink_figures(current, output, self->sinks[i]);
    }
    current->result->is_partial = current->failed_files > 0 && !current->is_spoilt;
}

static void warn_of_input(void *user, pxl_log_level level, const char *message)
{
    job *whole = user;
    if (!whole->is_looking_ahead)
        report_warnings(NULL, level, message);
    else if (level == PXL_LOG_WARNING)
        whole->was_warned = true;
}

pxl_status open_input(job *whole, stream *current)
{
    pxl_source_options options = source_options_of(&current->input->settings);
    options.cancel = was_interrupted;
    options.log = warn_of_input;
    options.user = whole;
    options.jpeg_only = whole->passing_outputs == whole->given->outputs.count &&
                        !needs_pixels(whole->given, current->input);
    options.external_above = largest_loaded_frame(&whole->given->global, whole->worker_count);
    options.threads = pxl_divide_up(pxl_core_count(), whole->worker_count);
    if (whole->device && works_on_device(whole)) {
        options.device = whole->device;
        options.memory_limit = memory_share(whole->device, whole->worker_count);
    }
    if (strcmp(current->input->name, "test:") == 0 && !options.max_frames && !options.duration)
        options.max_frames = 1;
    current->max_frames = options.max_frames;
    TRY(pxl_source_open(current->input->name, &options, &current->source));
    current->info.struct_size = sizeof current->info;
    return pxl_source_describe(current->source, &current->info);
}

static void carry_input(worker *self, size_t index)
{
    const double start = pxl_seconds();
    stream current = {.input = &self->job->given->inputs.items[index],
                      .result = &self->job->results[index]};
    if (index == 0 && self->job->ahead) {
        current = *self->job->ahead;
        *self->job->ahead = (stream){0};
    }
    pxl_status status = current.source ? PXL_OK : open_input(self->job, &current);
    if (status == PXL_OK && !self->sinks)
        status = open_sinks(self, current.info.live);
    if (status != PXL_OK)
        fail_stream(&current, status, false);
    else if ((status = carry_frames(self, &current)) != PXL_OK)
        fail_stream(&current, status, true);
    end_outputs(self, &current);
    if (current.source && pxl_source_describe(current.source, &current.info) == PXL_OK)
        current.result->drops = current.info.dropped_frames;
    pxl_frame_release(&current.frame_ahead);
    pxl_source_close(&current.source);
    current.result->seconds += pxl_seconds() - start;
}

void work_on_inputs(job *self)
{
    worker own = {.job = self};
    while (!was_interrupted(NULL)) {
        const size_t index = atomic_fetch_add(&self->next_input, 1);
        if (index >= self->given->inputs.count)
            break;
        carry_input(&own, self->turns[index]);
        atomic_fetch_add(&self->inputs_done, 1);
    }
    close_sinks(&own);
}
