/* A worker: carries one input after another to every output. */
#include "job.h"

#include "base/checked.h"
#include "base/pixel_bytes.h"
#include "base/platform.h"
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
} worker;

typedef struct stream {
    const endpoint *input;
    stream_result *result;
    pxl_source *source;
    pxl_source_info info;
    uint64_t max_frames;
} stream;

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

static pxl_status open_sink(job *whole, const endpoint *output, bool is_live, pxl_sink **sink)
{
    pxl_sink_options options = sink_options_of(output);
    options.device = whole->device;
    options.claim = claim_output;
    options.cancel = was_interrupted;
    options.user = &whole->claims;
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

static void close_sinks(worker *self)
{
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
        status = open_sink(self->job, &outputs->items[i], is_live, &self->sinks[i]);
    if (status != PXL_OK)
        close_sinks(self);
    return status;
}

/* Sources name their file themselves; for other failures, `name_input`. */
static void fail_stream(const stream *current, pxl_status status, bool name_input)
{
    current->result->status = status;
    if (was_interrupted(NULL))
        return;
    if (name_input)
        report("%s: %s", input_label(current->input->name), pxl_last_error());
    else
        report("%s", pxl_last_error());
}

static bool is_camera(const stream *current)
{
    return strcmp(current->info.format, "camera") == 0;
}

/* A camera gives its own warning. */
static void warn_if_size_ignored(job *whole, const stream *current, const pxl_image_desc *layout)
{
    const pxl_source_options *asked = &current->input->settings.source;
    const bool differs = asked->width != layout->width || asked->height != layout->height;
    if (asked->width && differs && !is_camera(current) &&
        !atomic_flag_test_and_set(&whole->warned_of_size))
        report("warning: --size describes raw input and does not resize, so %s stays %" PRIu64
               "x%" PRIu64,
               input_label(current->input->name), layout->width, layout->height);
}

static void note_upload(const job *whole, const pxl_image *image, stream_result *result)
{
    const char *reason;
    const pxl_upload_path path = pxl_upload_path_of(image, whole->device, &reason);
    if (path == result->upload)
        return;
    result->upload = path;
    free(result->upload_reason);
    result->upload_reason =
        path == PXL_UPLOAD_STAGED || path == PXL_UPLOAD_PAGEABLE ? strdup(reason) : NULL;
}

static void count_frame(job *whole, const stream *current, const pxl_frame *frame)
{
    stream_result *result = current->result;
    pxl_frame_info info = {.struct_size = sizeof info};
    pxl_frame_describe(frame, &info);
    const pxl_image *image = pxl_frame_image(frame, 0);
    pxl_image_desc layout = {
        .struct_size = sizeof layout, .width = info.width, .height = info.height};
    if (image)
        pxl_image_describe(image, &layout);
    if (result->frames++ == 0) {
        result->width = layout.width;
        result->height = layout.height;
        result->format = layout.format;
        result->passed_through = !image;
        result->assumed_range = info.range_assumed ? layout.range : PXL_RANGE_DEFAULT;
        result->assumed_matrix = info.matrix_assumed ? layout.matrix : PXL_MATRIX_DEFAULT;
        warn_if_size_ignored(whole, current, &layout);
    }
    result->shape_varies |= layout.width != result->width || layout.height != result->height ||
                            layout.format != result->format;
    result->pixel_bytes += pxl_pixel_bytes(&layout);
    if (whole->given->global.stats && whole->encoding_outputs > 0)
        note_upload(whole, image, result);
    result->used_nvdec |= info.hardware_decoded;
    if (info.stored_transfer != PXL_TRANSFER_SDR)
        result->tone_mapped = info.stored_transfer;
    atomic_fetch_add(&whole->frames_done, 1);

    const pxl_source_options *asked = &current->input->settings.source;
    double part = -1;
    if (current->info.frame_count)
        part = (double)(info.number + 1) / (double)current->info.frame_count;
    else if (current->info.duration > 0)
        part = info.time / current->info.duration;
    if (current->max_frames)
        part = fmax(part, (double)result->frames / (double)current->max_frames);
    if (asked->duration > 0)
        part = fmax(part, fmax(info.time - asked->start, 0) / asked->duration);
    atomic_store(&whole->thousandths, part < 0 ? -1 : (int)(fmin(part, 1) * 1000));
}

static pxl_status write_everywhere(const worker *self, const stream *current, pxl_frame *frame)
{
    for (size_t i = 0; i < self->sink_count; i++)
        TRY(pxl_sink_write(self->sinks[i], frame));
    if (current->result->frames == current->max_frames ||
        pxl_source_wait(current->source, current->info.live ? 0 : PATIENCE))
        return PXL_OK;
    for (size_t i = 0; i < self->sink_count; i++)
        TRY(pxl_sink_flush(self->sinks[i]));
    return PXL_OK;
}

/* A failed read is reported and reading goes on, since a sequence has other files, and a damaged
 * video other frames. */
static pxl_status carry_frames(const worker *self, const stream *current)
{
    stream_result *result = current->result;
    while (!current->max_frames || result->frames < current->max_frames) {
        pxl_frame *frame;
        pxl_status status = pxl_source_read(current->source, &frame);
        if (status == PXL_END)
            break;
        if (status != PXL_OK) {
            fail_stream(current, status, false);
            continue;
        }
        count_frame(self->job, current, frame);
        status = write_everywhere(self, current, frame);
        pxl_frame_release(&frame);
        TRY(status);
    }
    if (result->frames == 0 && result->status == PXL_OK && is_camera(current))
        return FAIL(PXL_ERROR_IO, "it gave no frame within --duration; check its cable and signal");
    if (result->frames == 0 && result->status == PXL_OK)
        return FAIL(PXL_ERROR_DATA, "no frame lies in the time given by --start and --duration");
    return PXL_OK;
}

static void add_sink_figures(const pxl_sink *sink, stream_result *result)
{
    pxl_sink_info info = {.struct_size = sizeof info};
    pxl_sink_describe(sink, &info);
    result->frames = pxl_min(result->frames, info.frames);
    result->bytes += info.bytes;
    result->mean_latency = fmax(result->mean_latency, info.mean_latency);
    result->p99_latency = fmax(result->p99_latency, info.p99_latency);
    result->max_latency = fmax(result->max_latency, info.max_latency);
    if (info.display_low != info.display_high) {
        result->display_low = info.display_low;
        result->display_high = info.display_high;
    }
}

static void end_outputs(const worker *self, const stream *current)
{
    stream_result *result = current->result;
    /* Every output has its say before any whole-stream file appears. */
    for (size_t i = 0; i < self->sink_count && result->status == PXL_OK; i++) {
        const pxl_status status = pxl_sink_flush(self->sinks[i]);
        if (status != PXL_OK)
            fail_stream(current, status, true);
    }
    for (size_t i = 0; i < self->sink_count; i++) {
        pxl_sink *sink = self->sinks[i];
        const pxl_status status = result->status == PXL_OK ? pxl_sink_finish(sink) : PXL_OK;
        if (status != PXL_OK)
            fail_stream(current, status, true);
        if (result->status != PXL_OK)
            pxl_sink_abandon(sink);
        /* Without a frame, they would be those of the worker's stream before. */
        if (result->frames > 0)
            add_sink_figures(sink, result);
    }
}

static pxl_status open_input(const job *whole, stream *current)
{
    pxl_source_options options = source_options_of(&current->input->settings);
    options.cancel = was_interrupted;
    options.log = report_warnings;
    options.jpeg_only = whole->passing_outputs == whole->given->outputs.count;
    options.threads = pxl_divide_up(pxl_core_count(), whole->worker_count);
    if (whole->encoding_outputs > 0) {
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
    pxl_status status = open_input(self->job, &current);
    if (status == PXL_OK && !self->sinks)
        status = open_sinks(self, current.info.live);
    if (status != PXL_OK)
        fail_stream(&current, status, false);
    else if ((status = carry_frames(self, &current)) != PXL_OK)
        fail_stream(&current, status, true);
    end_outputs(self, &current);
    if (current.source && pxl_source_describe(current.source, &current.info) == PXL_OK)
        current.result->drops = current.info.dropped_frames;
    pxl_source_close(&current.source);
    current.result->seconds = pxl_seconds() - start;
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
