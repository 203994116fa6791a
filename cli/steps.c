#include "steps.h"

#include "base/checked.h"
#include "report.h"

#define MEBIBYTE (UINT64_C(1) << 20)

static pxl_status add_steps(const arguments *given, size_t first, size_t end, pxl_flow *flow)
{
    for (size_t i = first; i < end; i++) {
        const pxl_status status = pxl_flow_add_step(flow, given->steps[i]);
        if (status != PXL_OK)
            return status == PXL_ERROR_MEMORY ? status : PXL_ERROR_ARGUMENT;
    }
    return PXL_OK;
}

pxl_status create_flow(const arguments *given, const pxl_flow_options *options,
                       pxl_sink *const *sinks, pxl_flow **flow)
{
    const endpoint_list *outputs = &given->outputs;
    TRY(pxl_flow_create(options, flow));
    size_t added = 0;
    for (size_t i = 0; i < pxl_max(outputs->count, 1); i++) {
        const size_t end = outputs->count ? outputs->items[i].steps_before : given->step_count;
        TRY(add_steps(given, added, end, *flow));
        TRY(pxl_flow_add_output(*flow, sinks[i]));
        added = end;
    }
    if (added < given->step_count)
        return WRONG_CALL("no -o follows '-f %s'; an output gets the steps that come before it",
                          given->steps[added]);
    return PXL_OK;
}

pxl_status check_steps(const arguments *given)
{
    pxl_flow *flow;
    TRY(pxl_flow_create(NULL, &flow));
    const pxl_status status = add_steps(given, 0, given->step_count, flow);
    pxl_flow_destroy(&flow);
    return status;
}

pxl_status choose_for_input(pxl_flow *flow, const endpoint *input)
{
    const settings *own = &input->settings;
    TRY(pxl_flow_set_channel(flow, own->has_channel ? (int)own->channel : -1));
    return pxl_flow_set_per_slice(flow, own->per_slice);
}

bool needs_pixels(const arguments *given, const endpoint *input)
{
    return given->step_count > 0 || input->settings.has_channel;
}

uint64_t largest_loaded_frame(const settings *given, size_t streams)
{
    const uint64_t most = 1024 * MEBIBYTE;
    return pxl_max((given->memory ? pxl_min(given->memory / 8, most) : most) / streams,
                   16 * MEBIBYTE);
}
