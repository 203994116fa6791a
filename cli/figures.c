/* What is noted of a stream as it goes by, for the progress bar, the summary and --stats. */
#include "stream.h"

#include "base/checked.h"
#include "base/pixel_bytes.h"
#include "base/text.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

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

static bool uses_times(const job *whole, const stream *current)
{
    const pxl_source_options *asked = &current->input->settings.source;
    bool is_used = asked->start > 0 || asked->duration > 0;
    for (size_t i = 0; i < whole->given->outputs.count; i++)
        is_used |= pxl_name_contains(whole->given->outputs.items[i].name, "{time}");
    return is_used && !current->info.codec && !current->info.live;
}

void count_frame(job *whole, const stream *current, const pxl_frame *frame)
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
        result->depth = layout.depth;
        result->channels = info.channel_count;
        result->chosen_channel =
            current->input->settings.has_channel ? (int)current->input->settings.channel : -1;
        result->format = layout.format;
        result->passed_through = !image;
        result->assumed_range = info.range_assumed ? layout.range : PXL_RANGE_DEFAULT;
        result->assumed_matrix = info.matrix_assumed ? layout.matrix : PXL_MATRIX_DEFAULT;
        result->assumed_rate = info.rate == 0 && uses_times(whole, current);
        warn_if_size_ignored(whole, current, &layout);
    }
    result->shape_varies |= layout.width != result->width || layout.height != result->height ||
                            layout.format != result->format || layout.depth != result->depth ||
                            info.channel_count != result->channels;
    result->pixel_bytes += pxl_pixel_bytes(&layout) * info.channel_count;
    if (whole->given->global.stats && works_on_device(whole))
        note_upload(whole, image, result);
    result->used_nvdec |= info.hardware_decoded;
    if (info.stored_transfer != PXL_TRANSFER_SDR)
        result->tone_mapped = info.stored_transfer;
}

double part_done_after(const stream *current, const pxl_frame *frame)
{
    pxl_frame_info info = {.struct_size = sizeof info};
    pxl_frame_describe(frame, &info);
    const pxl_source_options *asked = &current->input->settings.source;
    double part = -1;
    if (current->info.frame_count)
        part = (double)(info.number + 1) / (double)current->info.frame_count;
    else if (current->info.duration > 0)
        part = info.time / current->info.duration;
    if (current->max_frames)
        part = fmax(part, (double)current->result->frames / (double)current->max_frames);
    if (asked->duration > 0)
        part = fmax(part, fmax(info.time - asked->start, 0) / asked->duration);
    return part;
}

static bool is_by_channel(const stream *current, const endpoint *output)
{
    return current->result->channels > 1 && !current->input->settings.has_channel &&
           output->settings.sink.display_low == output->settings.sink.display_high &&
           pxl_name_contains(output->name, "{channel}");
}

void add_sink_figures(const stream *current, const endpoint *output, const pxl_sink *sink)
{
    stream_result *result = current->result;
    pxl_sink_info info = {.struct_size = sizeof info};
    pxl_sink_describe(sink, &info);
    result->frames = pxl_min(result->frames, info.frames);
    result->bytes += info.bytes;
    result->rows += info.rows;
    result->mean_latency = fmax(result->mean_latency, info.mean_latency);
    result->p99_latency = fmax(result->p99_latency, info.p99_latency);
    result->max_latency = fmax(result->max_latency, info.max_latency);
    if (info.display_low == info.display_high)
        return;
    if (result->display_low == result->display_high) {
        result->display_low = info.display_low;
        result->display_high = info.display_high;
    }
    result->has_other_ranges |= is_by_channel(current, output) ||
                                result->display_low != info.display_low ||
                                result->display_high != info.display_high;
}
