/* The engine that runs our kernels: takes a job through its passes, and makes files of them.
 *
 * The usual job is one pass, queued whole when it is submitted. Further passes, and the repeat of
 * one that needed more room, run when the job is received. */
#include "jpeg/pass.h"

#include "base/checked.h"
#include "jpeg/header.h"
#include "jpeg/tables.h"

#include <stdlib.h>

extern const pxl_module pxl_jpeg_module;

static pxl_status choose_lanes(const pxl_device *device, pxl_jpeg_kernels *kernels)
{
    const uint32_t memory = device->limits.most_group_bytes;
    uint32_t lanes = pxl_min(kernels->code.most_lanes, kernels->count_symbols.most_lanes);
    lanes = pxl_min(lanes, kernels->code_kept.most_lanes);
    while (lanes > 0 && JPEG_CODE_MEMORY(lanes) > memory)
        lanes -= KERNEL_LANE_STEP;
    kernels->code_lanes = lanes;
    kernels->pack_lanes = pxl_min(kernels->measure.most_lanes, kernels->write.most_lanes);
    if (lanes == 0 || kernels->pack_lanes == 0 || kernels->build_tables.most_lanes == 0)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "%s has too small work-groups for JPEG (it needs %d lanes and %zu bytes of "
                        "local memory); use another device",
                        device->info.id, KERNEL_LANE_STEP, JPEG_CODE_MEMORY(KERNEL_LANE_STEP));
    return PXL_OK;
}

static pxl_status prepare_kernels(pxl_device *device, pxl_jpeg_kernels *kernels)
{
    const pxl_module *module = &pxl_jpeg_module;
    PXL_TRY(pxl_kernel_get(device, module, "jpeg_count_symbols", &kernels->count_symbols));
    PXL_TRY(pxl_kernel_get(device, module, "jpeg_build_tables", &kernels->build_tables));
    PXL_TRY(pxl_kernel_get(device, module, "jpeg_code", &kernels->code));
    PXL_TRY(pxl_kernel_get(device, module, "jpeg_code_kept", &kernels->code_kept));
    PXL_TRY(pxl_kernel_get(device, module, "jpeg_measure", &kernels->measure));
    PXL_TRY(pxl_kernel_get(device, module, "jpeg_write", &kernels->write));
    PXL_TRY(choose_lanes(device, kernels));

    const size_t size = sizeof(pxl_jpeg_constants);
    PXL_TRY(pxl_buffer_allocate(device, PXL_MEMORY_DEVICE, size, &kernels->constants));
    PXL_TRY(pxl_queue_create(device, &kernels->downloads));
    PXL_TRY(pxl_queue_copy(&kernels->downloads, kernels->constants,
                           pxl_host_buffer((void *)pxl_jpeg_get_constants(), size), size));
    return pxl_queue_finish(&kernels->downloads);
}

pxl_status pxl_jpeg_kernels_load(pxl_jpeg_context *context)
{
    if (context->kernels)
        return PXL_OK;
    context->kernels = calloc(1, sizeof *context->kernels);
    if (!context->kernels)
        return PXL_OUT_OF_MEMORY("a JPEG encoder");
    const pxl_status status = prepare_kernels(context->device, context->kernels);
    if (status != PXL_OK)
        pxl_jpeg_kernels_free(context);
    return status;
}

void pxl_jpeg_kernels_free(pxl_jpeg_context *context)
{
    if (!context->kernels)
        return;
    pxl_queue_destroy(&context->kernels->downloads);
    pxl_buffer_free(context->device, &context->kernels->constants);
    free(context->kernels);
    context->kernels = NULL;
}

static void release(pxl_jpeg_job *job)
{
    pxl_kernel_job *state = job->kernel_job;
    if (!state)
        return;
    pxl_queue_destroy(&state->queue);
    if (state->downloaded.device)
        pxl_queue_abandon(&job->context->kernels->downloads);
    pxl_event_destroy(&state->downloaded);
    pxl_buffer *buffers[] = {&state->workspace, &state->tables, &state->staging, &state->results,
                             &state->output};
    for (size_t i = 0; i < PXL_COUNT(buffers); i++)
        pxl_buffer_free(job->context->device, buffers[i]);
    free(state->file_starts);
    free(state);
    job->kernel_job = NULL;
}

static bool may_go_on(void *argument)
{
    const pxl_jpeg_job *job = argument;
    const pxl_jpeg_context *context = job->context;
    return !context->progress || context->progress(context->progress_user, job->kernel_job->done);
}

static pxl_status prepare_job(pxl_jpeg_job *job)
{
    PXL_TRY(pxl_jpeg_kernels_load(job->context));
    if (!job->kernel_job)
        job->kernel_job = calloc(1, sizeof *job->kernel_job);
    pxl_kernel_job *state = job->kernel_job;
    if (!state)
        return PXL_OUT_OF_MEMORY("a JPEG job");
    if (job->frame_count > state->file_capacity) {
        free(state->file_starts);
        state->file_starts = calloc(job->frame_count, sizeof *state->file_starts);
        state->file_capacity = state->file_starts ? job->frame_count : 0;
        if (!state->file_starts)
            return PXL_OUT_OF_MEMORY("a batch of images");
    }
    if (!state->queue.device)
        PXL_TRY(pxl_queue_create(job->context->device, &state->queue));
    state->queue.may_go_on = may_go_on;
    state->queue.user = job;
    return PXL_OK;
}

/* `has_counted` tells the second sweep over an image in bands from the first. */
static pxl_status start_pass(pxl_jpeg_job *job, size_t frame, uint32_t segment, bool has_counted)
{
    pxl_kernel_job *state = job->kernel_job;
    state->is_downloading = false;
    state->pass.first_frame = frame;
    state->pass.first_segment = segment;
    PXL_TRY(pxl_jpeg_plan_pass(job, job->context->kernels->code_lanes, &state->pass));
    const unsigned first_count = PXL_JPEG_CLEAR_COUNTS | PXL_JPEG_COUNT;
    const unsigned first_code = PXL_JPEG_BUILD_TABLES | PXL_JPEG_CODE;
    if (!job->settings.optimize)
        state->steps = PXL_JPEG_CODE;
    else if (!state->pass.is_band)
        state->steps = first_count | first_code;
    else if (has_counted)
        state->steps = segment == 0 ? first_code : PXL_JPEG_CODE;
    else
        state->steps = segment == 0 ? first_count : PXL_JPEG_COUNT;
    return pxl_jpeg_launch_pass(job);
}

static pxl_status start(pxl_jpeg_job *job)
{
    PXL_TRY(prepare_job(job));
    pxl_kernel_job *state = job->kernel_job;
    state->output_used = 0;
    state->failure.status = PXL_OK;
    state->done = 0;
    const pxl_status status = start_pass(job, 0, 0, false);
    if (status != PXL_OK)
        pxl_queue_abandon(&state->queue);
    return status;
}

static const jpeg_report *report_of(const pxl_kernel_job *state)
{
    return (const jpeg_report *)state->results.host;
}

/* If the pass lacked room, notes what it needs, and a quarter more so that the next frames fit. */
static bool needs_more_room(pxl_jpeg_job *job)
{
    pxl_jpeg_kernels *kernels = job->context->kernels;
    const jpeg_pack_params *pack = &job->kernel_job->pack;
    const jpeg_report *report = report_of(job->kernel_job);
    const bool lacks_slots = report->slot_words_needed > pack->slot_words;
    const bool lacks_output = report->output_bytes > pack->output_size - pack->output_start;
    if (lacks_slots)
        kernels->slot_words_seen =
            pxl_max(kernels->slot_words_seen, report->slot_words_needed / 4 * 5 + 4);
    if (lacks_output)
        kernels->output_bytes_seen =
            pxl_max(kernels->output_bytes_seen, report->output_bytes / 4 * 5ULL + 4);
    return lacks_slots || lacks_output;
}

/* Waits for the pass's kernels, and queues the download of what they wrote. */
static pxl_status start_download(pxl_jpeg_job *job)
{
    pxl_kernel_job *state = job->kernel_job;
    PXL_TRY(pxl_queue_finish(&state->queue));
    state->is_downloading = true;
    if (!(state->steps & PXL_JPEG_CODE))
        return PXL_OK;
    /* The first repeat gets the slots right, and so the size; the second gets the output right. */
    for (unsigned repeats = 0; needs_more_room(job); repeats++) {
        if (repeats == 2)
            return PXL_FAIL(PXL_ERROR_DEVICE,
                            "the JPEG's size keeps changing; leave an image unchanged until its "
                            "file has been received");
        PXL_TRY(pxl_jpeg_launch_pass(job));
        PXL_TRY(pxl_queue_finish(&state->queue));
    }
    if (state->written.memory == PXL_MEMORY_PINNED)
        return PXL_OK;
    const uint64_t size = report_of(state)->output_bytes;
    pxl_queue *downloads = &job->context->kernels->downloads;
    pxl_status status = pxl_queue_copy(
        downloads, pxl_buffer_slice(state->output, state->output_used, size), state->written, size);
    if (status == PXL_OK)
        status = pxl_queue_record(downloads, PXL_SPINNING, &state->downloaded);
    if (status != PXL_OK)
        pxl_queue_abandon(downloads);
    return status;
}

static bool advance(pxl_jpeg_job *job, bool wait)
{
    pxl_kernel_job *state = job->kernel_job;
    if (state->is_downloading || state->failure.status != PXL_OK)
        return true;
    if (!wait && state->written.memory == PXL_MEMORY_PINNED)
        return true;
    if (!wait && !pxl_queue_is_idle(&state->queue))
        return false;
    pxl_keep_status(&state->failure, start_download(job));
    return true;
}

/* Puts a header in front of each file that the pass began, and sizes each that it ended. */
static void collect_files(pxl_jpeg_job *job)
{
    pxl_kernel_job *state = job->kernel_job;
    const pxl_jpeg_pass *pass = &state->pass;
    const jpeg_report *report = report_of(state);
    const u32 *ends = (const u32 *)(report + 1);
    const jpeg_table *tables =
        (const jpeg_table *)(state->results.host + pxl_jpeg_tables_offset(pass));
    uint8_t *written = state->output.host + state->output_used;
    for (size_t i = 0; i < pass->frame_count; i++) {
        pxl_jpeg_frame *frame = &job->frames[pass->first_frame + i];
        size_t *file_start = &state->file_starts[pass->first_frame + i];
        if (pass->first_segment == 0) {
            const uint8_t *header = pxl_jpeg_write_header(
                written + (i ? ends[i - 1] : 0) + pass->header_room, frame, &job->settings,
                job->settings.optimize ? tables + JPEG_TABLES * i : pxl_jpeg_standard_tables);
            *file_start = (size_t)(header - state->output.host);
        }
        if (pass->ends_frame)
            frame->file.size = state->output_used + ends[i] - *file_start;
    }
    state->output_used += report->output_bytes;
    state->pack.lead_bits = report->lead_bits;
    state->pack.lead_count = report->lead_count;
}

static double part_done(const pxl_jpeg_job *job, size_t frame, uint32_t segment, bool has_counted)
{
    const pxl_jpeg_segments segments = pxl_jpeg_cut_segments(
        &job->frames[frame], job->settings.restart_interval, job->context->kernels->code_lanes);
    const double sweep = (double)segment / segments.count;
    const double part = job->settings.optimize ? (has_counted + sweep) / 2 : sweep;
    return ((double)frame + part) / (double)job->frame_count;
}

static pxl_status finish_passes(pxl_jpeg_job *job)
{
    pxl_kernel_job *state = job->kernel_job;
    const pxl_jpeg_pass *pass = &state->pass;
    for (;;) {
        advance(job, true);
        PXL_TRY(pxl_repeat_status(&state->failure));
        if (state->written.memory != PXL_MEMORY_PINNED)
            PXL_TRY(pxl_queue_finish_until(&job->context->kernels->downloads, &state->downloaded));
        const bool has_coded = state->steps & PXL_JPEG_CODE;
        if (has_coded)
            collect_files(job);

        const size_t frame =
            pass->first_frame + (has_coded && pass->ends_frame ? pass->frame_count : 0);
        if (frame == job->frame_count)
            return PXL_OK;
        const uint32_t segment = pass->ends_frame ? 0 : pass->first_segment + pass->group_count;
        const bool has_counted = has_coded != pass->ends_frame;
        state->done = part_done(job, frame, segment, has_counted);
        if (!may_go_on(job))
            return PXL_JPEG_CANCELLED;
        PXL_TRY(start_pass(job, frame, segment, has_counted));
    }
}

static pxl_status finish(pxl_jpeg_job *job)
{
    pxl_kernel_job *state = job->kernel_job;
    const pxl_status status = finish_passes(job);
    if (status != PXL_OK) {
        pxl_queue_abandon(&state->queue);
        pxl_queue_abandon(&job->context->kernels->downloads);
        pxl_event_destroy(&state->downloaded);
        return status;
    }
    for (size_t i = 0; i < job->frame_count; i++)
        job->frames[i].file.data = state->output.host + state->file_starts[i];
    return PXL_OK;
}

const pxl_jpeg_engine pxl_kernel_engine = {start, advance, finish, release};
