/* Fitting a run to the memory that there really is, or saying how much it would take. */
#include "graph/runner.h"

#include <inttypes.h>

#define SURVEY_TABLE_BYTES (1 << 20)
#define SURVEY_BYTES_PER_SIDE 1024

/* What others hold of the device's limit is not ours to plan with. */
static uint64_t current_limit(const pxl_runner *self)
{
    const pxl_workspace *workspace = &self->tiler.workspace;
    pxl_device_usage usage = {.struct_size = sizeof usage};
    pxl_device_get_usage(workspace->device, &usage);
    uint64_t limit = usage.memory_limit - (usage.device_bytes - workspace->kept_bytes);
    limit = self->own_limit ? pxl_min(limit, self->own_limit) : limit;
    return self->ceiling ? pxl_min(limit, self->ceiling) : limit;
}

/* What a survey's walks need shows only as it runs. This is enough for its tables, and for the
 * thinnest tiles that span an axis. */
static uint64_t survey_allowance(const pxl_stage *stage)
{
    const int64_t *size = stage->inputs[0]->shape.size;
    return SURVEY_TABLE_BYTES + SURVEY_BYTES_PER_SIDE * pxl_max(pxl_max(size[0], size[1]), size[2]);
}

/* Passes after the one that fell short may need more, so they are all measured. */
static pxl_status find_least(pxl_runner *self, uint64_t *needed, uint64_t *allowance)
{
    *needed = 0;
    self->least_bytes = needed;
    const pxl_status status = pxl_runner_attempt(self);
    self->least_bytes = NULL;
    for (size_t i = 0; i < self->graph->stage_count; i++)
        *needed = pxl_add(
            *needed, pxl_round_up(self->graph->stages[i]->constants_size, PXL_BUFFER_ALIGNMENT));
    *needed = pxl_max(*needed, self->tiler.workspace.needed_bytes);
    *allowance = 0;
    for (size_t i = 0; i < self->graph->stage_count; i++) {
        const pxl_stage *stage = self->graph->stages[i];
        if (stage->type && stage->type->survey)
            *allowance = pxl_max(*allowance, survey_allowance(stage));
    }
    return status;
}

static pxl_status explain_shortfall(const pxl_runner *self, uint64_t known, uint64_t allowance)
{
    const pxl_workspace *workspace = &self->tiler.workspace;
    const uint64_t needed = pxl_add(known, allowance);
    const bool in_mebibytes = needed > 16 << 20;
    const uint64_t rounded = pxl_divide_up(needed, in_mebibytes ? 1 << 20 : 1 << 10);
    const char *id = workspace->device->info.id;
    if (needed == PXL_TOO_BIG)
        return PXL_FAIL(PXL_ERROR_MEMORY, "these steps cannot be cut into small enough tiles");
    if (known <= workspace->limit)
        return PXL_FAIL(PXL_ERROR_MEMORY,
                        "these steps need %" PRIu64 " bytes in one piece, which is more than %s "
                        "allows; use another device",
                        known, id);
    return PXL_FAIL(PXL_ERROR_MEMORY,
                    "these steps need at least %" PRIu64 " bytes of memory (%" PRIu64
                    "%c)%s, and %" PRIu64 " are available on %s; %s",
                    needed, rounded, in_mebibytes ? 'M' : 'K', allowance ? " to be sure" : "",
                    workspace->limit, id,
                    self->ceiling ? "it refused more, so free some or use another device"
                                  : "raise the memory limit");
}

pxl_status pxl_runner_attempt_until_it_fits(pxl_runner *self)
{
    pxl_workspace *workspace = &self->tiler.workspace;
    uint64_t refused = PXL_TOO_BIG;
    self->may_keep_on_device = true;
    for (;;) {
        workspace->limit = current_limit(self);
        workspace->needed_bytes = workspace->refused_bytes = 0;
        self->has_kept_on_device = false;
        const pxl_status status = pxl_runner_attempt(self);
        if (status != PXL_ERROR_MEMORY || (!workspace->refused_bytes && !workspace->needed_bytes))
            return status;
        if (workspace->refused_bytes) {
            refused = pxl_min(workspace->refused_bytes, workspace->limit);
            self->ceiling = pxl_divide_up(refused, 2);
            continue;
        }
        if (self->has_kept_on_device) {
            self->may_keep_on_device = false;
            continue;
        }
        uint64_t needed;
        uint64_t allowance;
        PXL_TRY(find_least(self, &needed, &allowance));
        /* Halving may have gone too far. */
        if (!self->ceiling || needed <= self->ceiling || needed >= refused)
            return explain_shortfall(self, needed, allowance);
        self->ceiling = needed;
    }
}
