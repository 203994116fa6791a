/* With {channel} in its name, a sink has a sink of its own for each channel, since each channel's
 * file stays open from frame to frame, and has its own count and display range. */
#include "io/sink.h"

#include "io/name_template.h"

#include <math.h>
#include <stdlib.h>

/* Each may hold a file open. */
#define MOST_BRANCHES 512

bool pxl_sink_has_branches(const pxl_sink *sink)
{
    return (sink->fields & PXL_FIELD_CHANNEL) && !sink->is_branch;
}

void pxl_sink_close_branches(pxl_sink *sink)
{
    while (sink->branches) {
        pxl_sink *branch = sink->branches;
        sink->branches = branch->next_branch;
        pxl_sink_close(&branch);
    }
}

static pxl_status branch_for(pxl_sink *sink, uint32_t channel, uint32_t channels, pxl_sink **branch)
{
    size_t count = 0;
    pxl_sink **link = &sink->branches;
    for (; *link && (*link)->channel != channel; link = &(*link)->next_branch)
        count++;
    if (count == MOST_BRANCHES || channels > MOST_BRANCHES)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "{channel} serves at most %d channels; number them with %%04d instead",
                        MOST_BRANCHES);
    if (!*link) {
        pxl_sink_options options = sink->options;
        options.struct_size = sizeof options;
        options.jpeg = &sink->jpeg;
        sink->jpeg.struct_size = sizeof sink->jpeg;
        options.memory_limit = pxl_divide_up(options.memory_limit, channels);
        PXL_TRY(pxl_sink_open(sink->name, &options, link));
        (*link)->is_branch = true;
        (*link)->channel = channel;
    }
    *branch = *link;
    return PXL_OK;
}

/* Branches keep their encoders from stream to stream, unless their shares of memory would shrink.
 */
static void make_room(pxl_sink *sink, uint32_t channels)
{
    bool is_in_use = false;
    for (const pxl_sink *branch = sink->branches; branch; branch = branch->next_branch)
        is_in_use |= branch->in_stream;
    if (!is_in_use && channels > sink->branch_shares)
        pxl_sink_close_branches(sink);
    sink->branch_shares = pxl_max(sink->branch_shares, channels);
}

pxl_status pxl_sink_write_branches(pxl_sink *sink, pxl_frame *frame)
{
    const uint32_t channels = 1 + frame->more_channel_count;
    make_room(sink, channels);
    for (uint32_t i = 0; i < channels; i++) {
        pxl_sink *branch;
        pxl_frame *part;
        PXL_TRY(branch_for(sink, frame->facts.channel + i, sink->branch_shares, &branch));
        PXL_TRY(pxl_frame_channel(frame, i, &part));
        const pxl_status status = pxl_sink_write(branch, part);
        pxl_frame_release(&part);
        PXL_TRY(status);
    }
    return PXL_OK;
}

static pxl_status reserve_branch(pxl_sink *sink, const pxl_frame *origin, uint32_t index,
                                 const pxl_image_desc *shape, pxl_frame **part)
{
    pxl_frame of_channel = {.facts = origin->facts, .layout = origin->layout};
    of_channel.facts.channel += index;
    pxl_sink *branch;
    PXL_TRY(branch_for(sink, of_channel.facts.channel, sink->branch_shares, &branch));
    return pxl_sink_reserve(branch, &of_channel, shape, 1, part);
}

pxl_status pxl_sink_reserve_branches(pxl_sink *sink, const pxl_frame *origin,
                                     const pxl_image_desc *shape, uint32_t channels,
                                     pxl_frame **frame)
{
    make_room(sink, channels);
    pxl_frame **parts = calloc(channels, sizeof(pxl_frame *));
    if (!parts)
        return PXL_OUT_OF_MEMORY("a frame");
    pxl_status status = PXL_OK;
    for (uint32_t i = 0; i < channels && status == PXL_OK; i++)
        status = reserve_branch(sink, origin, i, shape, &parts[i]);
    if (status == PXL_OK)
        status = pxl_frame_join(parts, channels, frame);
    for (uint32_t i = 0; i < channels; i++)
        pxl_frame_release(&parts[i]);
    free(parts);
    return status;
}

void pxl_sink_add_branch_figures(const pxl_sink *sink, pxl_sink_info *sum)
{
    for (const pxl_sink *branch = sink->branches; branch; branch = branch->next_branch) {
        pxl_sink_info own = {.struct_size = sizeof own};
        pxl_sink_describe(branch, &own);
        sum->frames = pxl_max(sum->frames, own.frames);
        sum->rows += own.rows;
        sum->bytes += own.bytes;
        sum->mean_latency = fmax(sum->mean_latency, own.mean_latency);
        sum->p99_latency = fmax(sum->p99_latency, own.p99_latency);
        sum->max_latency = fmax(sum->max_latency, own.max_latency);
        if (sum->display_low == sum->display_high) {
            sum->display_low = own.display_low;
            sum->display_high = own.display_high;
        }
    }
}
