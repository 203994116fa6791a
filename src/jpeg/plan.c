#include "jpeg/plan.h"

#include "base/checked.h"
#include "jpeg/header.h"

#include <inttypes.h>

/* Up to this size, copying a plane on the host takes less time than starting a transfer for it. */
#define MOST_STAGED_BYTES (32 << 10)
#define MOST_PASS_BYTES (1U << 31)
/* Optimised tables have a buffer of their own, with this part of a job's memory. */
#define TABLE_SHARE 16
/* Planes start on this boundary, so that loads can be wide. */
#define PLANE_ALIGNMENT 128

pxl_jpeg_segments pxl_jpeg_cut_segments(const pxl_jpeg_frame *frame, uint32_t restart_interval,
                                        uint32_t lanes)
{
    pxl_jpeg_segments segments = {.mcus = lanes / frame->blocks_per_mcu - 1};
    if (restart_interval == 0)
        segments.run_mcus = frame->mcu_count;
    else if (restart_interval < segments.mcus)
        segments.run_mcus = segments.mcus - segments.mcus % restart_interval;
    else
        segments.run_mcus = restart_interval;
    segments.run_segments = (segments.run_mcus + segments.mcus - 1) / segments.mcus;
    segments.count = frame->mcu_count / segments.run_mcus * segments.run_segments +
                     (frame->mcu_count % segments.run_mcus + segments.mcus - 1) / segments.mcus;
    return segments;
}

static uint32_t first_mcu_of(const pxl_jpeg_segments *segments, uint32_t segment)
{
    return segment / segments->run_segments * segments->run_mcus +
           segment % segments->run_segments * segments->mcus;
}

static pxl_plane rows_of_band(const pxl_jpeg_job *job, const pxl_jpeg_frame *frame, unsigned index,
                              uint32_t lanes, const pxl_jpeg_pass *pass, uint64_t *first_row)
{
    const pxl_jpeg_segments segments =
        pxl_jpeg_cut_segments(frame, job->settings.restart_interval, lanes);
    /* A segment also reads the MCU before it. */
    const uint64_t first_mcu = pxl_max(first_mcu_of(&segments, pass->first_segment), 1) - 1;
    const uint64_t end_mcu = first_mcu_of(&segments, pass->first_segment + pass->group_count);
    const uint64_t mcu_height = 8U << frame->shift_y;
    const uint64_t top = first_mcu / frame->mcus_per_row * mcu_height;
    const uint64_t bottom =
        pxl_min(pxl_divide_up(end_mcu, frame->mcus_per_row) * mcu_height, frame->image.height);
    *first_row = pxl_format_rows(frame->image.format, index, top);
    return pxl_plane_band(&frame->image.planes[index], *first_row,
                          pxl_format_rows(frame->image.format, index, bottom) - *first_row);
}

pxl_jpeg_input pxl_jpeg_plan_input(const pxl_jpeg_job *job, const pxl_jpeg_frame *frame,
                                   unsigned plane, uint32_t lanes, const pxl_jpeg_pass *pass)
{
    const pxl_device *device = job->context->device;
    const pxl_image *image = &frame->image;
    pxl_jpeg_input input = {.rows = image->planes[plane]};
    if (image->memory == PXL_MEMORY_DEVICE && device->limits.has_addresses &&
        pxl_device_shares_memory(image->device, device))
        return input;
    if (pass->is_band)
        input.rows = rows_of_band(job, frame, plane, lanes, pass, &input.first_row);
    /* Sending a little padding along makes it one plain copy, which is the fastest kind. */
    const uint64_t pitch = pxl_magnitude(input.rows.pitch);
    const uint64_t row_bytes = input.rows.row_bytes;
    input.device_pitch = pitch <= row_bytes + row_bytes / 16 ? pitch : pxl_round_up(row_bytes, 16);
    input.device_bytes = pxl_round_up(input.device_pitch * input.rows.rows, PLANE_ALIGNMENT);
    input.is_staged = input.rows.buffer.host && input.device_bytes <= MOST_STAGED_BYTES;
    return input;
}

unsigned pxl_jpeg_planes_read(const pxl_jpeg_frame *frame)
{
    return !frame->has_chroma && pxl_jpeg_is_ready(frame) ? 1 : frame->image.plane_count;
}

uint32_t pxl_jpeg_most_slot_words(uint32_t lanes)
{
    return lanes + lanes * (JPEG_BLOCK_MOST_BYTES / 4);
}

static void add_frame(const pxl_jpeg_job *job, const pxl_jpeg_frame *frame, uint32_t lanes,
                      uint32_t groups, pxl_jpeg_pass *pass)
{
    pass->frame_count++;
    pass->group_count += groups;
    pass->most_output_bytes +=
        pass->header_room + (uint64_t)groups * lanes * (JPEG_BLOCK_MOST_STUFFED + 2);
    for (unsigned plane = 0; plane < pxl_jpeg_planes_read(frame); plane++) {
        const pxl_jpeg_input input = pxl_jpeg_plan_input(job, frame, plane, lanes, pass);
        *(input.is_staged ? &pass->staged_bytes : &pass->upload_bytes) += input.device_bytes;
    }
}

/* At least what lay_out_workspace() in pass.c will ask for. */
static uint64_t most_workspace_bytes(const pxl_jpeg_pass *pass, uint32_t lanes)
{
    const uint64_t per_group =
        sizeof(u32) * (pxl_jpeg_most_slot_words(lanes) + 3) + sizeof(jpeg_segment);
    const uint64_t per_frame = sizeof(jpeg_source) + sizeof(u32) + JPEG_TABLES * sizeof(jpeg_table);
    const uint64_t alignment = (uint64_t)16 * PXL_BUFFER_ALIGNMENT;
    return pass->staged_bytes + pass->upload_bytes + pass->most_output_bytes +
           pass->group_count * per_group + pass->frame_count * per_frame + alignment;
}

/* The job memory that the pass needs. */
static uint64_t memory_needed(const pxl_jpeg_job *job, const pxl_jpeg_pass *pass, uint32_t lanes)
{
    const uint64_t workspace = most_workspace_bytes(pass, lanes);
    const uint64_t tables = job->settings.optimize ? pass->frame_count * PXL_JPEG_TABLE_BYTES : 0;
    if (pass->group_count > PXL_JPEG_MOST_GROUPS ||
        workspace > pxl_min(job->context->device->limits.largest_allocation, MOST_PASS_BYTES))
        return PXL_TOO_BIG;
    return TABLE_SHARE * pxl_max(pxl_divide_up(workspace, TABLE_SHARE - 1), tables);
}

static bool fits(const pxl_jpeg_job *job, const pxl_jpeg_pass *pass, uint32_t lanes)
{
    return memory_needed(job, pass, lanes) <= job->context->job_memory;
}

static pxl_jpeg_pass band_of(const pxl_jpeg_job *job, uint32_t lanes, const pxl_jpeg_pass *empty,
                             uint32_t groups)
{
    pxl_jpeg_pass band = *empty;
    band.is_band = true;
    add_frame(job, &job->frames[band.first_frame], lanes, groups, &band);
    return band;
}

/* The frame's costliest segment decides, since some reach into more rows than others. */
static uint64_t least_needed(const pxl_jpeg_job *job, uint32_t lanes, const pxl_jpeg_pass *pass)
{
    const pxl_jpeg_frame *frame = &job->frames[pass->first_frame];
    const uint32_t count =
        pxl_jpeg_cut_segments(frame, job->settings.restart_interval, lanes).count;
    pxl_jpeg_pass empty = {.first_frame = pass->first_frame, .header_room = pass->header_room};
    uint64_t needed = 0;
    for (; empty.first_segment < count; empty.first_segment++) {
        const pxl_jpeg_pass band = band_of(job, lanes, &empty, 1);
        needed = pxl_max(needed, memory_needed(job, &band, lanes));
    }
    return needed;
}

static pxl_status refuse_band(const pxl_jpeg_job *job, const pxl_jpeg_frame *frame, uint64_t needed)
{
    const pxl_device *device = job->context->device;
    if (needed == PXL_TOO_BIG)
        return PXL_FAIL(PXL_ERROR_MEMORY,
                        "%s cannot allocate enough in one piece for a band of this JPEG; use "
                        "another device",
                        device->info.id);
    return PXL_FAIL(PXL_ERROR_MEMORY,
                    "a JPEG %" PRIu64 " wide needs at least %" PRIu64 " KiB for each frame in "
                    "flight, and the memory limit leaves %" PRIu64 "; raise the limit",
                    frame->image.width, pxl_divide_up(needed, 1024),
                    job->context->job_memory / 1024);
}

static pxl_status plan_band(const pxl_jpeg_job *job, uint32_t lanes, pxl_jpeg_pass *pass)
{
    const pxl_jpeg_frame *frame = &job->frames[pass->first_frame];
    const uint32_t left =
        pxl_jpeg_cut_segments(frame, job->settings.restart_interval, lanes).count -
        pass->first_segment;
    uint32_t fitting = 0;
    for (uint32_t too_many = pxl_min(left, PXL_JPEG_MOST_GROUPS) + 1; too_many - fitting > 1;) {
        const uint32_t middle = (fitting + too_many) / 2;
        const pxl_jpeg_pass band = band_of(job, lanes, pass, middle);
        *(fits(job, &band, lanes) ? &fitting : &too_many) = middle;
    }
    *pass = band_of(job, lanes, pass, pxl_max(fitting, 1));
    pass->ends_frame = fitting == left;
    return fitting ? PXL_OK : refuse_band(job, frame, least_needed(job, lanes, pass));
}

pxl_status pxl_jpeg_plan_pass(const pxl_jpeg_job *job, uint32_t lanes, pxl_jpeg_pass *pass)
{
    *pass = (pxl_jpeg_pass){
        .first_frame = pass->first_frame,
        .first_segment = pass->first_segment,
        .ends_frame = true,
        .header_room = PXL_JPEG_MOST_HEADER_BYTES + job->settings.metadata_size,
    };
    for (size_t i = pass->first_frame; pass->first_segment == 0 && i < job->frame_count; i++) {
        const pxl_jpeg_frame *frame = &job->frames[i];
        pxl_jpeg_pass longer = *pass;
        add_frame(job, frame, lanes,
                  pxl_jpeg_cut_segments(frame, job->settings.restart_interval, lanes).count,
                  &longer);
        if (!fits(job, &longer, lanes))
            break;
        *pass = longer;
    }
    return pass->frame_count > 0 ? PXL_OK : plan_band(job, lanes, pass);
}
