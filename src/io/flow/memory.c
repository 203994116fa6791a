/* Who gets how much of a flow's memory, and where its results are kept.
 *
 * Without JPEG, the steps have it all. With it they have half, the encoders a quarter, and the
 * results that wait on the device for them the rest. Up to a quarter of the steps' share holds
 * copies of the files that they name, unless they turn out to need it. */
#include "io/flow/flow.h"

#include "base/usual_depth.h"
#include "io/spill.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MEBIBYTE (UINT64_C(1) << 20)
/* Below this, an encoder is faster with one frame in flight than with smaller bands. */
#define LEAST_FOR_OVERLAP (128 * MEBIBYTE)
/* What a device may round an allocation up to. */
#define ALLOCATION_STEP 256
#define MOST_PINNED (256 * MEBIBYTE)
/* How a pipeline says that less than it asks for might do. */
#define TO_BE_SURE " to be sure"

static const pxl_flow_result *result_at(const pxl_flow *flow, size_t index)
{
    return index < flow->result_count ? &flow->results[index] : &flow->untouched;
}

static size_t count_encoders(const pxl_flow *flow)
{
    size_t count = 0;
    for (size_t i = 0; i <= flow->result_count; i++)
        for (size_t j = 0; j < result_at(flow, i)->sink_count; j++)
            count += result_at(flow, i)->sinks[j]->format->needs_device;
    return count;
}

static void limit_encoder(pxl_sink *sink, uint64_t limit, uint64_t sharers)
{
    pxl_sink_options *options = &sink->options;
    const uint64_t share = pxl_max(limit / sharers, 1);
    if (!sink->format->needs_device || (options->memory_limit && options->memory_limit <= share))
        return;
    options->memory_limit = share;
    options->max_in_flight = share < LEAST_FOR_OVERLAP ? 1 : options->max_in_flight;
    sink->memory_sharers = sharers;
}

void pxl_flow_share_memory(pxl_flow *flow)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    pxl_device_info info = {.struct_size = sizeof info};
    pxl_device_get_usage(flow->device, &usage);
    pxl_device_describe(flow->device, &info);
    flow->is_gpu = info.type != PXL_DEVICE_CPU;
    const uint64_t asked = flow->options.memory_limit;
    const uint64_t limit = asked ? pxl_min(asked, usage.memory_limit) : usage.memory_limit;
    const size_t encoders = count_encoders(flow);
    /* Then the picker works beside the pipeline. */
    const bool may_pick =
        flow->result_count > 0 && flow->untouched.sink_count > 0 && flow->channel >= 0;
    flow->memory_limit = limit;
    flow->steps_sharers = (uint64_t)(encoders > 0 ? 2 : 1) * (may_pick ? 2 : 1);
    flow->device_result_memory = encoders > 0 ? limit / 4 / encoders : 0;
    for (size_t i = 0; encoders > 0 && i <= flow->result_count; i++)
        for (size_t j = 0; j < result_at(flow, i)->sink_count; j++)
            limit_encoder(result_at(flow, i)->sinks[j], limit, 4 * encoders);
}

static uint64_t bytes_on_device(const pxl_frame *file)
{
    return pxl_multiply(pxl_round_up(pxl_pixel_bytes(&file->layout), ALLOCATION_STEP),
                        1 + file->more_channel_count);
}

static pxl_status copy_channels(pxl_device *device, const pxl_frame *file, pxl_frame **copy)
{
    const uint32_t count = 1 + file->more_channel_count;
    pxl_image **images = calloc(count, sizeof(pxl_image *));
    if (!images)
        return PXL_OUT_OF_MEMORY("a frame");
    pxl_image_desc shape = file->layout;
    shape.memory = PXL_MEMORY_DEVICE;
    shape.slice_pitch = 0;
    memset(shape.planes, 0, sizeof shape.planes);
    memset(shape.pitches, 0, sizeof shape.pitches);
    pxl_status status = PXL_OK;
    for (uint32_t i = 0; i < count && status == PXL_OK; i++) {
        status = pxl_image_create(device, &shape, &images[i]);
        if (status == PXL_OK)
            status = pxl_image_copy(images[i], pxl_frame_image(file, i));
    }
    for (uint32_t i = 0; i < count && status != PXL_OK; i++)
        pxl_image_destroy(&images[i]);
    if (status == PXL_OK)
        status = pxl_frame_of_channels(images, count, copy);
    free(images);
    return status;
}

void pxl_flow_copy_to_device(pxl_flow *flow, pxl_flow_operand *operand)
{
    if (!flow->is_gpu || flow->has_no_room_for_copies || operand->copy_was_tried)
        return;
    operand->copy_was_tried = true;
    uint64_t bytes = bytes_on_device(operand->file);
    for (size_t i = 0; i < flow->operand_count; i++)
        if (flow->operands[i].copy)
            bytes = pxl_add(bytes, bytes_on_device(flow->operands[i].copy));
    if (bytes > flow->memory_limit / flow->steps_sharers / 4)
        return;
    if (bytes > flow->copies_memory) {
        pxl_pipeline_destroy(&flow->pipeline);
        flow->copies_memory = bytes;
    }
    /* Without it the steps are only slower. */
    (void)copy_channels(flow->device, operand->file, &operand->copy);
}

void pxl_flow_drop_copies(pxl_flow *flow)
{
    pxl_pipeline_destroy(&flow->pipeline);
    for (size_t i = 0; i < flow->operand_count; i++) {
        pxl_image_destroy(&flow->operands[i].slice);
        pxl_frame_release(&flow->operands[i].copy);
    }
    flow->copies_memory = 0;
    flow->has_no_room_for_copies = true;
}

pxl_status pxl_flow_explain(const pxl_flow *flow, pxl_status status)
{
    const uint64_t needed = status == PXL_ERROR_MEMORY ? pxl_number_after("need at least ") : 0;
    if (flow->steps_sharers == 1 || needed <= flow->memory_limit / flow->steps_sharers)
        return status;
    const uint64_t least = pxl_multiply(needed, flow->steps_sharers);
    const bool is_generous = strstr(pxl_last_error(), TO_BE_SURE);
    return PXL_FAIL(status,
                    "these steps and their outputs need at least %" PRIu64
                    " bytes of memory (%" PRIu64 "K)%s, and the limit is %" PRIu64 "; raise it",
                    least, pxl_divide_up(least, 1024), is_generous ? TO_BE_SURE : "",
                    flow->memory_limit);
}

uint64_t pxl_flow_most_on_host(const pxl_flow *flow)
{
    return pxl_min(pxl_max(flow->memory_limit / 8, 16 * MEBIBYTE), 1024 * MEBIBYTE);
}

static bool stays_on_device(const pxl_flow *flow, const pxl_flow_result *result,
                            const pxl_frame *origin, uint64_t bytes)
{
    uint64_t frames = 1;
    for (size_t i = 0; i < result->sink_count; i++) {
        const pxl_sink *sink = result->sinks[i];
        if (!sink->format->needs_device || sink->options.device != flow->device)
            return false;
        const uint32_t asked = sink->options.max_in_flight;
        const uint64_t limit = sink->options.memory_limit ? sink->options.memory_limit : UINT64_MAX;
        frames = pxl_max(frames, 1 + (asked ? asked : pxl_usual_gpu_depth(limit)));
    }
    return pxl_encoder_takes(&result->shape, origin->facts.info.transparent) &&
           pxl_multiply(bytes, frames) <= flow->device_result_memory;
}

static pxl_memory choose_memory(const pxl_flow *flow, const pxl_flow_result *result,
                                const pxl_frame *origin, uint64_t bytes)
{
    const pxl_image_desc *shape = &result->shape;
    const pxl_format_info *format = pxl_format_describe(shape->format);
    const pxl_sink *sink = result->sinks[0];
    /* Any other picture must be in memory to be written. */
    const bool gains_from_a_file = shape->depth > 1 || sink->format->holds_stacks;
    if (bytes > pxl_flow_most_on_host(flow) && gains_from_a_file &&
        shape->format == pxl_format_of(format->component_count, format->sample_type))
        return PXL_MEMORY_EXTERNAL;
    if (!flow->is_gpu)
        return PXL_MEMORY_HOST;
    if (stays_on_device(flow, result, origin, bytes))
        return PXL_MEMORY_DEVICE;
    /* Pinning costs more than it saves on a single image. */
    const bool repeats = flow->frames > 0 && origin->facts.info.number > 0;
    return repeats && bytes <= MOST_PINNED ? PXL_MEMORY_PINNED : PXL_MEMORY_HOST;
}

static pxl_status make_channel(const pxl_flow *flow, const pxl_flow_result *result,
                               pxl_frame **channel)
{
    if (result->shape.memory != PXL_MEMORY_EXTERNAL)
        return pxl_frame_pool_take(result->pool, flow->device, &result->shape, channel);
    pxl_image *image;
    PXL_TRY(pxl_spill_image(&result->shape, &image));
    return pxl_frame_of_channels(&image, 1, channel);
}

static pxl_status make_channels(const pxl_flow *flow, pxl_flow_result *result,
                                const pxl_frame *origin, uint32_t channels, pxl_frame **parts)
{
    for (uint32_t i = 0; i < channels; i++) {
        PXL_TRY(make_channel(flow, result, &parts[i]));
        PXL_TRY(pxl_frame_inherit(parts[i], origin));
        pxl_metadata_note_edit(&parts[i]->facts.metadata, result->shape.width,
                               result->shape.height);
        parts[i]->facts.channel += i;
        parts[i]->facts.is_fleeting = false;
        parts[i]->facts.pixel_aspect = result->aspect.made;
    }
    return pxl_frame_join(parts, channels, &result->frame);
}

pxl_status pxl_flow_place(const pxl_flow *flow, pxl_flow_result *result, const pxl_frame *origin,
                          uint32_t channels)
{
    const uint64_t bytes = pxl_multiply(pxl_pixel_bytes(&result->shape), channels);
    result->shape.memory = choose_memory(flow, result, origin, bytes);
    pxl_sink *sink = result->sinks[0];
    result->is_in_sink = result->shape.memory == PXL_MEMORY_EXTERNAL && result->sink_count == 1 &&
                         sink->format->reserve;
    if (result->is_in_sink)
        return pxl_sink_reserve(sink, origin, &result->shape, channels, &result->frame);

    pxl_frame *only = NULL;
    pxl_frame **parts = channels == 1 ? &only : calloc(channels, sizeof(pxl_frame *));
    if (!parts)
        return PXL_OUT_OF_MEMORY("a frame");
    const pxl_status status = make_channels(flow, result, origin, channels, parts);
    for (uint32_t i = 0; i < channels; i++)
        pxl_frame_release(&parts[i]);
    if (parts != &only)
        free(parts);
    return status;
}
