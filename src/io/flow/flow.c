/* The public face of a flow. Its pipeline is made at the first frame, since only all the outputs
 * together tell how much memory is left for it. */
#include "io/flow/flow.h"

#include "base/sized_struct.h"

#include <pixlane/operations.h>

#include <stdlib.h>
#include <string.h>

pxl_status pxl_flow_create(const pxl_flow_options *options, pxl_flow **flow)
{
    PXL_REQUIRE(flow);
    pxl_flow *self = *flow = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("a flow");
    self->channel = -1;
    pxl_status status =
        pxl_struct_read(&self->options, sizeof self->options, options, "pxl_flow_options");
    if (status == PXL_OK)
        status = pxl_pipeline_create(NULL, NULL, &self->checker);
    if (status != PXL_OK)
        pxl_flow_destroy(flow);
    return status;
}

static void clear_result(pxl_flow_result *result)
{
    pxl_frame_pool_release(&result->pool);
    free(result->sinks);
}

void pxl_flow_destroy(pxl_flow **flow)
{
    if (!flow || !*flow)
        return;
    pxl_flow *self = *flow;
    pxl_pipeline_destroy(&self->pipeline);
    pxl_pipeline_destroy(&self->picker);
    pxl_pipeline_destroy(&self->checker);
    pxl_flow_clear_operands(self);
    clear_result(&self->untouched);
    for (size_t i = 0; i < self->result_count; i++)
        clear_result(&self->results[i]);
    for (size_t i = 0; i < self->step_count; i++)
        free(self->steps[i]);
    if (!self->options.device)
        pxl_device_close(&self->device);
    free(self);
    *flow = NULL;
}

static pxl_status check_not_started(const pxl_flow *flow)
{
    if (flow->has_started)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a flow's steps and outputs come before its frames");
    return PXL_OK;
}

static bool gives_table(const char *step)
{
    char name[64];
    step += strspn(step, " \t");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(step, ": \t"), step);
    size_t index;
    pxl_operation_info info = {.struct_size = sizeof info};
    return pxl_operation_find(name, &index) == PXL_OK &&
           pxl_operation_describe(index, &info) == PXL_OK && info.gives_table;
}

pxl_status pxl_flow_add_step(pxl_flow *flow, const char *step)
{
    PXL_REQUIRE(flow);
    PXL_REQUIRE(step);
    PXL_TRY(check_not_started(flow));
    char *copy = strdup(step);
    const pxl_status status =
        copy ? pxl_pipeline_add_step(flow->checker, step) : PXL_OUT_OF_MEMORY("a step");
    if (status != PXL_OK) {
        free(copy);
        return status;
    }
    flow->steps[flow->step_count++] = copy;
    flow->ends_in_table = gives_table(step);
    return pxl_flow_check_operands(flow);
}

static pxl_status add_sink(pxl_flow_result *result, pxl_sink *sink)
{
    if (!result->pool)
        PXL_TRY(pxl_frame_pool_create(&result->pool));
    pxl_sink **sinks = realloc(result->sinks, (result->sink_count + 1) * sizeof(pxl_sink *));
    if (!sinks)
        return PXL_OUT_OF_MEMORY("an output");
    sinks[result->sink_count++] = sink;
    result->sinks = sinks;
    return PXL_OK;
}

pxl_status pxl_flow_add_output(pxl_flow *flow, pxl_sink *sink)
{
    PXL_REQUIRE(flow);
    PXL_REQUIRE(sink);
    PXL_TRY(check_not_started(flow));
    PXL_TRY(pxl_sink_check_content(sink, flow->ends_in_table));
    if (flow->step_count == 0)
        return add_sink(&flow->untouched, sink);
    const size_t count = flow->result_count;
    if (count > 0 && flow->results[count - 1].steps_before == flow->step_count)
        return add_sink(&flow->results[count - 1], sink);
    if (count == PXL_PIPELINE_MAX_OUTPUTS)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "at most %d results of steps can be written",
                        PXL_PIPELINE_MAX_OUTPUTS);
    pxl_flow_result result = {.steps_before = flow->step_count, .is_table = flow->ends_in_table};
    const pxl_status status = add_sink(&result, sink);
    if (status == PXL_OK)
        flow->results[flow->result_count++] = result;
    else
        clear_result(&result);
    return status;
}

pxl_status pxl_flow_set_channel(pxl_flow *flow, int channel)
{
    PXL_REQUIRE(flow);
    if (channel < -1)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a channel counts from 0, and -1 is all of them");
    flow->channel = channel;
    return PXL_OK;
}

pxl_status pxl_flow_set_per_slice(pxl_flow *flow, bool per_slice)
{
    PXL_REQUIRE(flow);
    flow->per_slice = per_slice;
    return PXL_OK;
}

static pxl_status add_steps(const pxl_flow *flow, pxl_pipeline *pipeline)
{
    size_t step = 0;
    for (size_t i = 0; i < flow->result_count; i++) {
        for (; step < flow->results[i].steps_before; step++)
            PXL_TRY(pxl_pipeline_add_step(pipeline, flow->steps[step]));
        PXL_TRY(pxl_pipeline_add_output(pipeline));
    }
    return PXL_OK;
}

static pxl_status need_device(pxl_flow *flow)
{
    if (flow->device)
        return PXL_OK;
    flow->device = flow->options.device;
    /* Picking a component is not worth starting a GPU for. */
    if (!flow->device)
        PXL_TRY(pxl_device_open(flow->result_count > 0 ? NULL : "cpu", NULL, &flow->device));
    pxl_flow_share_memory(flow);
    return PXL_OK;
}

pxl_status pxl_flow_need_pipeline(pxl_flow *flow, pxl_pipeline **pipeline)
{
    if (*pipeline)
        return PXL_OK;
    PXL_TRY(need_device(flow));
    const uint64_t set_aside = pipeline == &flow->pipeline ? flow->copies_memory : 0;
    const pxl_pipeline_options options = {
        .struct_size = sizeof options,
        .memory_limit = pxl_max(flow->memory_limit / flow->steps_sharers - set_aside, 1),
        .progress = pxl_flow_progress,
        .progress_user = flow,
        .keep_alpha = true,
        .transparent = flow->is_transparent};
    PXL_TRY(pxl_pipeline_create(flow->device, &options, pipeline));
    const pxl_status status =
        pipeline == &flow->picker ? pxl_pipeline_add_output(*pipeline) : add_steps(flow, *pipeline);
    if (status != PXL_OK)
        pxl_pipeline_destroy(pipeline);
    return status;
}

pxl_status pxl_flow_write(pxl_flow *flow, pxl_frame *frame)
{
    PXL_REQUIRE(flow);
    PXL_REQUIRE(frame);
    const size_t count = flow->result_count;
    if (count > 0 ? flow->results[count - 1].steps_before < flow->step_count
                  : flow->step_count > 0 || flow->untouched.sink_count == 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "a flow ends with an output; see pxl_flow_add_output()");
    if (!frame->image && (count > 0 || flow->channel >= 0))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "steps need pixels, and the frame is undecoded JPEG; "
                                            "open its source without jpeg_only");
    flow->has_started = true;
    const bool has_alpha = frame->image && pxl_format_describe(frame->layout.format)->has_alpha;
    if (has_alpha && frame->facts.info.transparent != flow->is_transparent) {
        flow->is_transparent = frame->facts.info.transparent;
        pxl_pipeline_destroy(&flow->pipeline);
    }
    /* The encoders must learn their shares before any of them starts. */
    if (count > 0)
        PXL_TRY(need_device(flow));
    const pxl_status status = pxl_flow_run(flow, frame);
    flow->frames++;
    return status;
}
