#include "jpeg/pass.h"

#include "base/checked.h"
#include "jpeg/tables.h"

#include <string.h>

/* Room for each block, until a pass shows that it needs more. A photograph at quality 90 averages
 * 13 bytes; the slot's figure is higher since it must hold the busiest segment. */
#define USUAL_OUTPUT_BYTES 24
#define USUAL_SLOT_BYTES 64
/* For each compute unit. */
#define SMALL_PASS_GROUPS 3
/* For kept tokens and uploads together, so that a usual 4K frame stays under 100 MB. */
#define MOST_BYTES_WHEN_KEEPING 72000000

typedef struct workspace {
    pxl_buffer sources; /* and the staged planes after them */
    pxl_buffer uploads;
    pxl_buffer segments;
    pxl_buffer bit_counts;
    pxl_buffer byte_counts;
    pxl_buffer slots;
    pxl_buffer output;
    pxl_buffer kept; /* shares the output's memory, which is written later */
    pxl_buffer results;
} workspace;

static uint64_t source_table_bytes(const pxl_jpeg_pass *pass)
{
    if (pass->frame_count == 1)
        return 0;
    return pxl_round_up(pass->frame_count * sizeof(jpeg_source) + pass->group_count * sizeof(u32),
                        PXL_BUFFER_ALIGNMENT);
}

uint64_t pxl_jpeg_tables_offset(const pxl_jpeg_pass *pass)
{
    return pxl_round_up(sizeof(jpeg_report) + pass->frame_count * sizeof(u32),
                        PXL_BUFFER_ALIGNMENT);
}

static uint64_t results_bytes(const pxl_jpeg_job *job)
{
    const pxl_jpeg_pass *pass = &job->kernel_job->pass;
    return pxl_jpeg_tables_offset(pass) +
           (job->settings.optimize ? sizeof(jpeg_table) * JPEG_TABLES * pass->frame_count : 0);
}

pxl_status pxl_jpeg_reserve_output(pxl_jpeg_job *job, uint64_t size)
{
    pxl_device *device = job->context->device;
    pxl_kernel_job *state = job->kernel_job;
    const uint64_t used = state->output_used;
    if (used == 0)
        return pxl_buffer_reserve(device, PXL_MEMORY_PINNED, size, &state->output);
    if (used + size <= state->output.size)
        return PXL_OK;
    pxl_buffer grown;
    PXL_TRY(pxl_buffer_allocate(device, PXL_MEMORY_PINNED, used + used / 2 + size, &grown));
    memcpy(grown.host, state->output.host, used);
    pxl_buffer_free(device, &state->output);
    state->output = grown;
    return PXL_OK;
}

static void choose_room(const pxl_jpeg_job *job, jpeg_pack_params *pack)
{
    const pxl_jpeg_kernels *kernels = job->context->kernels;
    const pxl_jpeg_pass *pass = &job->kernel_job->pass;
    const uint32_t lanes = kernels->code_lanes;
    pack->group_count = pass->group_count;
    pack->header_room = pass->header_room;
    pack->marker_words = job->settings.restart_interval ? lanes : 0;
    const uint32_t usual_words = pack->marker_words + lanes * (USUAL_SLOT_BYTES / 4);
    pack->slot_words = pxl_min(pxl_round_up(pxl_max(usual_words, kernels->slot_words_seen), 32),
                               pxl_jpeg_most_slot_words(lanes));
    const uint64_t usual_bytes = pass->frame_count * pass->header_room +
                                 (uint64_t)pass->group_count * lanes * USUAL_OUTPUT_BYTES;
    pack->output_start = 0;
    pack->output_size =
        pxl_min(pxl_max(usual_bytes, kernels->output_bytes_seen), pass->most_output_bytes);
}

/* Writing straight to the host saves a round trip, but holds the GPU for as long as the bus takes.
 * So it is for a frame that is awaited, and for a pass so small that the host's calls for a
 * download would take longer. Other streams leave the download to the copy engine. */
static bool writes_to_host(const pxl_jpeg_job *job)
{
    const pxl_device *device = job->context->device;
    const bool is_small =
        job->kernel_job->pass.group_count <= SMALL_PASS_GROUPS * device->info.compute_units;
    return (job->is_awaited || is_small) && device->limits.kernels_reach_pinned;
}

/* Zero if the pass transforms its blocks again instead. */
static uint64_t kept_token_bytes(const pxl_jpeg_job *job)
{
    const pxl_jpeg_pass *pass = &job->kernel_job->pass;
    const uint64_t bytes =
        (uint64_t)pass->group_count * job->context->kernels->code_lanes * JPEG_KEPT_BYTES;
    const bool fits = bytes + pass->upload_bytes + pass->staged_bytes <= MOST_BYTES_WHEN_KEEPING;
    return job->settings.optimize && !pass->is_band && fits ? bytes : 0;
}

_Static_assert(JPEG_KEPT_BYTES <= JPEG_BLOCK_MOST_STUFFED, "tokens fit the planned output");

/* plan.c has allowed for all that is asked for here. */
static pxl_status lay_out_workspace(pxl_jpeg_job *job, workspace *parts)
{
    pxl_device *device = job->context->device;
    pxl_kernel_job *state = job->kernel_job;
    const pxl_jpeg_pass *pass = &state->pass;
    const uint64_t groups = pass->group_count;
    const uint64_t kept_bytes = kept_token_bytes(job);
    const struct {
        pxl_buffer *part;
        uint64_t size;
    } wanted[] = {
        {&parts->sources, source_table_bytes(pass) + pass->staged_bytes},
        {&parts->uploads, pass->upload_bytes},
        {&parts->segments, groups * sizeof(jpeg_segment)},
        {&parts->bit_counts, pxl_round_up(groups, 4) * sizeof(u32)},
        {&parts->byte_counts, pxl_round_up(groups, 4) * sizeof(u32)},
        {&parts->slots, groups * state->pack.slot_words * sizeof(u32)},
        {&parts->output, pxl_max(kept_bytes, writes_to_host(job) ? 0 : state->pack.output_size)},
        {&parts->results, device->limits.kernels_reach_pinned ? 0 : results_bytes(job)},
    };
    uint64_t offsets[PXL_COUNT(wanted) + 1] = {0};
    for (size_t i = 0; i < PXL_COUNT(wanted); i++)
        offsets[i + 1] = offsets[i] + pxl_round_up(wanted[i].size, PXL_BUFFER_ALIGNMENT);
    PXL_TRY(pxl_buffer_reserve(device, PXL_MEMORY_DEVICE, offsets[PXL_COUNT(wanted)],
                               &state->workspace));
    for (size_t i = 0; i < PXL_COUNT(wanted); i++)
        *wanted[i].part = pxl_buffer_slice(state->workspace, offsets[i], wanted[i].size);
    parts->kept = pxl_buffer_slice(parts->output, 0, kept_bytes);
    return PXL_OK;
}

static pxl_status reserve_memory(pxl_jpeg_job *job, workspace *parts)
{
    pxl_device *device = job->context->device;
    pxl_kernel_job *state = job->kernel_job;
    PXL_TRY(lay_out_workspace(job, parts));
    if (job->settings.optimize)
        PXL_TRY(pxl_buffer_reserve(device, PXL_MEMORY_DEVICE,
                                   state->pass.frame_count * PXL_JPEG_TABLE_BYTES, &state->tables));
    PXL_TRY(pxl_buffer_reserve(device, PXL_MEMORY_PINNED, parts->sources.size, &state->staging));
    PXL_TRY(pxl_buffer_reserve(device, PXL_MEMORY_PINNED, results_bytes(job), &state->results));
    PXL_TRY(pxl_jpeg_reserve_output(job, state->pack.output_size));
    if (device->limits.kernels_reach_pinned)
        parts->results = state->results;
    if (writes_to_host(job)) {
        state->pack.output_start = state->output_used % JPEG_LINE_BYTES;
        state->pack.output_size += state->pack.output_start;
        parts->output = pxl_buffer_slice(
            state->output, state->output_used - state->pack.output_start, state->pack.output_size);
    }
    state->written = parts->output;
    return PXL_OK;
}

/* How far the staged planes and the uploaded ones have filled their parts of the workspace. */
typedef struct input_cursor {
    uint64_t staged;
    uint64_t uploaded;
} input_cursor;

/* Gives the plane that the kernels will find, and the copy that takes it there. */
static pxl_copy place_rows(const pxl_kernel_job *state, const workspace *parts,
                           const pxl_jpeg_input *input, input_cursor *cursor, pxl_plane *placed)
{
    const pxl_plane *rows = &input->rows;
    uint64_t *filled = input->is_staged ? &cursor->staged : &cursor->uploaded;
    placed->buffer = pxl_buffer_slice(input->is_staged ? parts->sources : parts->uploads, *filled,
                                      input->device_bytes);
    placed->pitch = rows->pitch < 0 ? -(int64_t)input->device_pitch : (int64_t)input->device_pitch;
    pxl_copy copy = {placed->buffer, rows->buffer,        rows->row_bytes,
                     rows->rows,     input->device_pitch, pxl_magnitude(rows->pitch)};
    if (copy.to_pitch == copy.from_pitch) {
        copy.row_bytes = copy.to_pitch = copy.from_pitch = rows->buffer.size;
        copy.rows = 1;
    }
    if (input->is_staged)
        copy.to = pxl_buffer_slice(state->staging, *filled, input->device_bytes);
    *filled += input->device_bytes;
    return copy;
}

/* Makes one transfer of two that are the same distance apart on both sides. Only within an
 * allocation of ours: a driver refuses a transfer that spans two. */
static bool join_copies(const pxl_image *image, pxl_copy *first, const pxl_copy *second)
{
    const uint64_t distance = second->to.offset - first->to.offset;
    if (image->allocation.size == 0 || first->rows != 1 || second->rows != 1 ||
        second->from.offset - first->from.offset != distance)
        return false;
    const uint64_t size = distance + second->row_bytes;
    first->to.size = first->from.size = size;
    first->row_bytes = first->to_pitch = first->from_pitch = size;
    return true;
}

static pxl_status send_frame(pxl_jpeg_job *job, const pxl_jpeg_frame *frame, const workspace *parts,
                             input_cursor *cursor, jpeg_source *source)
{
    pxl_kernel_job *state = job->kernel_job;
    const unsigned plane_count = pxl_jpeg_planes_read(frame);
    pxl_copy waiting = {0};
    for (unsigned i = 0; i < plane_count; i++) {
        const pxl_jpeg_input input =
            pxl_jpeg_plan_input(job, frame, i, job->context->kernels->code_lanes, &state->pass);
        pxl_plane placed = input.rows;
        if (input.device_bytes > 0) {
            const pxl_copy copy = place_rows(state, parts, &input, cursor, &placed);
            if (input.is_staged) {
                pxl_copy_on_host(&copy);
            } else if (!join_copies(&frame->image, &waiting, &copy)) {
                PXL_TRY(pxl_queue_copy_rows(&state->queue, &waiting));
                waiting = copy;
            }
        }
        source->pitches[i] = placed.pitch;
        source->planes[i] = pxl_buffer_address(job->context->device, placed.buffer) +
                            pxl_plane_offset(&placed, 0) - input.first_row * (uint64_t)placed.pitch;
    }
    return pxl_queue_copy_rows(&state->queue, &waiting);
}

static pxl_status follow_producers(pxl_jpeg_job *job)
{
    pxl_kernel_job *state = job->kernel_job;
    const pxl_image *followed = NULL;
    for (size_t i = 0; i < state->pass.frame_count; i++) {
        const pxl_image *image = &job->frames[state->pass.first_frame + i].image;
        if (image->has_stream && followed && followed->stream == image->stream)
            continue;
        PXL_TRY(pxl_queue_await_image(&state->queue, image));
        followed = image->has_stream ? image : followed;
    }
    return PXL_OK;
}

static pxl_status send_sources(pxl_jpeg_job *job, const workspace *parts, jpeg_code_params *params)
{
    pxl_kernel_job *state = job->kernel_job;
    const pxl_jpeg_pass *pass = &state->pass;
    const bool has_table = pass->frame_count > 1;
    jpeg_source *sources = has_table ? (jpeg_source *)state->staging.host : &params->only_source;
    input_cursor cursor = {.staged = source_table_bytes(pass)};
    uint32_t group = 0;
    for (uint32_t i = 0; i < pass->frame_count; i++) {
        const pxl_jpeg_frame *frame = &job->frames[pass->first_frame + i];
        const pxl_jpeg_segments segments = pxl_jpeg_cut_segments(
            frame, job->settings.restart_interval, job->context->kernels->code_lanes);
        pxl_jpeg_describe_source(frame, &segments, &sources[i]);
        sources[i].first_segment = pass->first_segment;
        sources[i].first_group = group;
        PXL_TRY(send_frame(job, frame, parts, &cursor, &sources[i]));
        for (uint32_t end = group + segments.count; has_table && group < end; group++)
            ((u32 *)(sources + pass->frame_count))[group] = i;
    }
    return pxl_queue_copy(&state->queue, parts->sources, state->staging, parts->sources.size);
}

static pxl_status launch_tables(pxl_jpeg_job *job, const workspace *parts, pxl_launch *code)
{
    const pxl_jpeg_kernels *kernels = job->context->kernels;
    pxl_kernel_job *state = job->kernel_job;
    const uint64_t symbols = (uint64_t)state->pass.frame_count * 2 * JPEG_SYMBOLS;
    const pxl_buffer counts = pxl_buffer_slice(state->tables, 0, symbols * sizeof(jpeg_count));
    const pxl_buffer codes = pxl_buffer_slice(state->tables, counts.size, symbols * sizeof(u32));
    const uint64_t offset = pxl_jpeg_tables_offset(&state->pass);
    const pxl_buffer tables = pxl_buffer_slice(parts->results, offset, results_bytes(job) - offset);
    code->buffers[JPEG_CODE_TABLES] = codes;
    if (state->steps & PXL_JPEG_CLEAR_COUNTS)
        PXL_TRY(pxl_queue_clear(&state->queue, counts));
    if (state->steps & PXL_JPEG_COUNT) {
        pxl_launch count = *code;
        count.kernel = &kernels->count_symbols;
        count.buffers[JPEG_CODE_TABLES] = counts;
        PXL_TRY(pxl_queue_launch(&state->queue, &count));
    }
    if (!(state->steps & PXL_JPEG_BUILD_TABLES))
        return PXL_OK;
    const pxl_launch build = {
        .kernel = &kernels->build_tables,
        .groups = state->pass.frame_count * JPEG_TABLES,
        .lanes = kernels->build_tables.most_lanes,
        .group_bytes = sizeof(jpeg_table_memory),
        .params = &(const jpeg_table_params){0},
        .params_size = sizeof(jpeg_table_params),
        .buffers = {[JPEG_TABLE_COUNTS] = counts,
                    [JPEG_TABLE_CODES] = codes,
                    [JPEG_TABLE_TABLES] = tables},
    };
    return pxl_queue_launch(&state->queue, &build);
}

static pxl_status launch_pack(pxl_jpeg_job *job, const workspace *parts)
{
    const pxl_jpeg_kernels *kernels = job->context->kernels;
    pxl_kernel_job *state = job->kernel_job;
    pxl_launch launch = {
        .kernel = &kernels->measure,
        .groups = state->pass.group_count,
        .lanes = kernels->pack_lanes,
        .group_bytes = sizeof(jpeg_pack_memory),
        .params = &state->pack,
        .params_size = sizeof state->pack,
        .buffers = {[JPEG_PACK_SLOTS] = parts->slots,
                    [JPEG_PACK_SEGMENTS] = parts->segments,
                    [JPEG_PACK_BIT_COUNTS] = parts->bit_counts,
                    [JPEG_PACK_BYTE_COUNTS] = parts->byte_counts,
                    [JPEG_PACK_OUTPUT] = parts->output,
                    [JPEG_PACK_REPORT] = parts->results},
    };
    PXL_TRY(pxl_queue_launch(&state->queue, &launch));
    launch.kernel = &kernels->write;
    launch.groups++;
    launch.group_bytes = JPEG_WRITE_MEMORY(launch.lanes);
    PXL_TRY(pxl_queue_launch(&state->queue, &launch));
    if (parts->results.memory == PXL_MEMORY_PINNED)
        return PXL_OK;
    return pxl_queue_copy(&state->queue, state->results, parts->results, parts->results.size);
}

pxl_status pxl_jpeg_launch_pass(pxl_jpeg_job *job)
{
    const pxl_jpeg_kernels *kernels = job->context->kernels;
    const pxl_jpeg_settings *settings = &job->settings;
    pxl_kernel_job *state = job->kernel_job;
    workspace parts;
    choose_room(job, &state->pack);
    PXL_TRY(reserve_memory(job, &parts));
    jpeg_code_params params = {
        .image_count = state->pass.frame_count,
        .restart_interval = settings->restart_interval,
        .codes_per_image = settings->optimize ? 2 * JPEG_SYMBOLS : 0,
        .slot_words = state->pack.slot_words,
        .marker_words = state->pack.marker_words,
        .keeps_tokens = parts.kept.size > 0,
    };
    PXL_TRY(follow_producers(job));
    PXL_TRY(send_sources(job, &parts, &params));

    const pxl_jpeg_constants *layout = NULL;
    pxl_launch code = {
        .kernel = params.keeps_tokens ? &kernels->code_kept : &kernels->code,
        .groups = state->pass.group_count,
        .lanes = kernels->code_lanes,
        .group_bytes = JPEG_CODE_MEMORY(kernels->code_lanes),
        .params = &params,
        .params_size = sizeof params,
        .buffers =
            {
                [JPEG_CODE_ARENA] = pxl_buffer_arena(job->context->device, state->workspace),
                [JPEG_CODE_SOURCES] = parts.sources,
                [JPEG_CODE_RECIPROCALS] = pxl_buffer_slice(
                    kernels->constants, (settings->quality - 1) * sizeof layout->reciprocals[0],
                    sizeof layout->reciprocals[0]),
                [JPEG_CODE_TABLES] = pxl_buffer_slice(
                    kernels->constants, sizeof layout->reciprocals, sizeof layout->standard_codes),
                [JPEG_CODE_SLOTS] = parts.slots,
                [JPEG_CODE_SEGMENTS] = parts.segments,
                [JPEG_CODE_BIT_COUNTS] = parts.bit_counts,
                [JPEG_CODE_KEPT] = parts.kept,
            },
    };
    if (settings->optimize)
        PXL_TRY(launch_tables(job, &parts, &code));
    if (!(state->steps & PXL_JPEG_CODE))
        return PXL_OK;
    PXL_TRY(pxl_queue_launch(&state->queue, &code));
    return launch_pack(job, &parts);
}
