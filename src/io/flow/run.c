/* One frame's way through a flow. */
#include "io/flow/flow.h"

#include <inttypes.h>

/* A pipeline, and what it is to make of the frame. */
typedef struct job {
    pxl_flow *flow;
    pxl_pipeline **pipeline; /* one of the flow's, which may be made anew within a frame */
    pxl_flow_result *results;
    size_t result_count;
    pxl_frame *frame;
    uint32_t first_channel;
    uint32_t channels;
    int component;
    bool by_slice;
    pxl_frame origin; /* has only the facts for the results, and borrows those */
} job;

bool pxl_flow_progress(void *user, double done)
{
    const pxl_flow *flow = user;
    const double part = ((double)flow->runs_done + done) / (double)pxl_max(flow->run_count, 1);
    return !flow->options.progress || flow->options.progress(flow->options.progress_user, part);
}

static uint64_t slices_of(const job *self)
{
    return self->by_slice ? self->frame->layout.depth : 1;
}

/* `*view`, which the caller destroys, is the input if it is not null. */
static pxl_status bind_inputs(const job *self, uint32_t channel, uint64_t slice,
                              const pxl_image **input, pxl_image **view)
{
    *input = pxl_frame_image(self->frame, self->first_channel + channel);
    if (self->pipeline == &self->flow->pipeline)
        PXL_TRY(pxl_flow_supply(self->flow, self->frame, self->first_channel + channel,
                                self->by_slice, slice));
    if (!self->by_slice)
        return PXL_OK;
    PXL_TRY(pxl_view_slices(*input, slice, 1, view));
    *input = *view;
    return PXL_OK;
}

static pxl_status describe_result(const job *self, const pxl_image *input, size_t index)
{
    pxl_flow_result *result = &self->results[index];
    pxl_image_desc *shape = &result->shape;
    *shape = (pxl_image_desc){.struct_size = sizeof *shape};
    if (!result->is_table)
        PXL_TRY(pxl_flow_find_aspect(*self->pipeline, self->frame, index, result));
    PXL_TRY(pxl_pipeline_describe_output(*self->pipeline, input, index, shape));
    if (result->is_table)
        return PXL_OK;
    if (self->by_slice && shape->depth > 1)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the steps make %" PRIu64 " slices of each slice, which one stack cannot "
                        "hold; leave out --per-slice",
                        shape->depth);
    if (self->by_slice) {
        shape->depth = self->frame->layout.depth;
        shape->pixel_size[2] = self->frame->layout.pixel_size[2];
    }
    for (size_t i = 0; i < result->sink_count; i++)
        PXL_TRY(pxl_sink_check_pictures(result->sinks[i], shape->depth, self->channels));
    return PXL_OK;
}

static pxl_status prepare_pipeline(const job *self)
{
    PXL_TRY(pxl_flow_need_pipeline(self->flow, self->pipeline));
    return pxl_pipeline_set_component(*self->pipeline, self->component);
}

static pxl_status describe_results(const job *self)
{
    const pxl_image *input;
    pxl_image *view = NULL;
    PXL_TRY(prepare_pipeline(self));
    pxl_status status = bind_inputs(self, 0, 0, &input, &view);
    for (size_t i = 0; i < self->result_count && status == PXL_OK; i++)
        status = describe_result(self, input, i);
    pxl_image_destroy(&view);
    return status;
}

static pxl_status write_table(const job *self, size_t index, uint32_t channel, uint64_t slice)
{
    const pxl_flow_result *result = &self->results[index];
    pxl_table *table;
    PXL_TRY(pxl_pipeline_take_table(*self->pipeline, index, &table));
    pxl_frame place = {.facts = self->origin.facts};
    place.facts.channel += channel;
    place.facts.slice = slice;
    pxl_status status = PXL_OK;
    for (size_t i = 0; i < result->sink_count && status == PXL_OK; i++) {
        pxl_sink *sink = result->sinks[i];
        place.facts.more_follows = slice + 1 < slices_of(self) ||
                                   (channel + 1 < self->channels && !pxl_sink_has_branches(sink));
        status = pxl_sink_write_table(sink, table, &place);
    }
    pxl_table_destroy(&table);
    return status;
}

static pxl_status bind_outputs(const job *self, uint32_t channel, uint64_t slice,
                               pxl_image **outputs)
{
    for (size_t i = 0; i < self->result_count; i++) {
        const pxl_image *whole = pxl_frame_image(self->results[i].frame, channel);
        if (whole && self->by_slice)
            PXL_TRY(pxl_view_slices(whole, slice, 1, &outputs[i]));
        else
            outputs[i] = (pxl_image *)whole;
    }
    return PXL_OK;
}

static pxl_status run_steps(const job *self, uint32_t channel, uint64_t slice)
{
    const pxl_image *input;
    pxl_image *view = NULL;
    pxl_image *outputs[PXL_PIPELINE_MAX_OUTPUTS] = {0};
    pxl_status status = bind_inputs(self, channel, slice, &input, &view);
    if (status == PXL_OK)
        status = bind_outputs(self, channel, slice, outputs);
    if (status == PXL_OK)
        status = pxl_flow_explain(
            self->flow, pxl_pipeline_run(*self->pipeline, input, outputs, self->result_count));
    for (size_t i = 0; i < self->result_count && self->by_slice; i++)
        pxl_image_destroy(&outputs[i]);
    pxl_image_destroy(&view);
    return status;
}

static pxl_status run_once(const job *self, uint32_t channel, uint64_t slice)
{
    pxl_status status = run_steps(self, channel, slice);
    if (status == PXL_ERROR_MEMORY && self->flow->copies_memory > 0) {
        pxl_flow_drop_copies(self->flow);
        PXL_TRY(prepare_pipeline(self));
        status = run_steps(self, channel, slice);
    }
    for (size_t i = 0; i < self->result_count && status == PXL_OK; i++)
        if (self->results[i].is_table)
            status = write_table(self, i, channel, slice);
    return status;
}

static pxl_status write_everywhere(const pxl_flow_result *result, pxl_frame *frame)
{
    for (size_t i = 0; i < result->sink_count; i++)
        PXL_TRY(pxl_sink_write(result->sinks[i], frame));
    return PXL_OK;
}

/* A sink that cannot be written has failed for good, as it would have after the work. */
static pxl_status check_sinks(const job *self, const pxl_flow_result *result)
{
    for (size_t i = 0; i < result->sink_count; i++) {
        const pxl_status status =
            pxl_sink_check_ahead(result->sinks[i], &self->origin, self->channels);
        result->sinks[i]->failed |= status != PXL_OK;
        PXL_TRY(status);
    }
    return PXL_OK;
}

static pxl_status make_results(const job *self)
{
    pxl_flow *flow = self->flow;
    flow->runs_done = 0;
    flow->run_count = self->channels * slices_of(self);
    PXL_TRY(describe_results(self));
    for (size_t i = 0; i < self->result_count; i++)
        PXL_TRY(check_sinks(self, &self->results[i]));
    for (size_t i = 0; i < self->result_count; i++)
        if (!self->results[i].is_table)
            PXL_TRY(pxl_flow_place(flow, &self->results[i], &self->origin, self->channels));
    for (; flow->runs_done < flow->run_count; flow->runs_done++) {
        if (flow->runs_done > 0 && !pxl_flow_progress(flow, 0))
            return PXL_FAIL(PXL_ERROR_CANCELLED, "cancelled");
        PXL_TRY(
            run_once(self, flow->runs_done / slices_of(self), flow->runs_done % slices_of(self)));
    }
    for (size_t i = 0; i < self->result_count; i++)
        if (!self->results[i].is_table)
            PXL_TRY(write_everywhere(&self->results[i], self->results[i].frame));
    return PXL_OK;
}

static pxl_status run_job(const job *self)
{
    const pxl_status status = make_results(self);
    for (size_t i = 0; i < self->result_count; i++) {
        pxl_flow_result *result = &self->results[i];
        /* A file that may hold a part of this frame must not be finished. */
        if (status != PXL_OK && (result->is_table || result->is_in_sink))
            for (size_t j = 0; j < result->sink_count; j++)
                pxl_sink_spoil(result->sinks[j]);
        result->is_in_sink = false;
        pxl_frame_release(&result->frame);
    }
    return status;
}

static pxl_status choose_channels(job *self)
{
    const int asked = self->flow->channel;
    const uint32_t images = 1 + self->frame->more_channel_count;
    self->channels = asked < 0 ? images : 1;
    self->component = -1;
    if (asked < 0)
        return PXL_OK;
    const uint32_t count =
        images > 1 ? images : pxl_format_describe(self->frame->layout.format)->component_count;
    if ((uint32_t)asked >= count)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "there is no channel %d; it has %" PRIu32 ", and they count from 0", asked,
                        count);
    if (images > 1)
        self->first_channel = (uint32_t)asked;
    else if (count > 1)
        self->component = asked;
    self->origin.facts.channel += (uint32_t)asked;
    return PXL_OK;
}

static pxl_status write_untouched(job *self)
{
    pxl_flow *flow = self->flow;
    if (flow->channel < 0)
        return write_everywhere(&flow->untouched, self->frame);
    if (self->component >= 0) {
        self->pipeline = &flow->picker;
        self->results = &flow->untouched;
        self->result_count = 1;
        return run_job(self);
    }
    pxl_frame *channel;
    PXL_TRY(pxl_frame_channel(self->frame, self->first_channel, &channel));
    const pxl_status status = write_everywhere(&flow->untouched, channel);
    pxl_frame_release(&channel);
    return status;
}

pxl_status pxl_flow_run(pxl_flow *flow, pxl_frame *frame)
{
    job self = {flow, .frame = frame, .origin = {.facts = frame->facts, .layout = frame->layout}};
    PXL_TRY(choose_channels(&self));
    if (flow->untouched.sink_count > 0)
        PXL_TRY(write_untouched(&self));
    if (flow->result_count == 0)
        return PXL_OK;
    PXL_TRY(pxl_flow_load_operands(flow, frame));
    self.pipeline = &flow->pipeline;
    self.results = flow->results;
    self.result_count = flow->result_count;
    self.by_slice = flow->per_slice && frame->layout.depth > 1;
    return run_job(&self);
}
