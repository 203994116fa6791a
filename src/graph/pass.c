/* Running a planned pass.
 *
 * Tiles take turns in the lanes. A tile's results are saved only once the next tile has been
 * queued, since saving may keep the host waiting, and the device should have work meanwhile. */
#include "graph/pass.h"

typedef struct lane {
    const pxl_pass *pass;
    pxl_workspace *workspace;
    pxl_queue *queue;
    pxl_schedule *schedule;
    pxl_buffer arena;
} lane;

/* What is read in place is offered whole, which spares a part of it being made. */
static const pxl_tile *tile_of(const lane *self, uint32_t index, pxl_tile *made)
{
    const size_t stage = index / PXL_MOST_JOBS_PER_STAGE;
    const pxl_job *job = &self->schedule->jobs[index];
    if (job->home && job->home == self->pass->stores[stage])
        return &job->home->whole;
    if (job->home)
        pxl_tile_part(made, &job->home->whole, job->box);
    else
        pxl_tile_place(made, &self->pass->stages[stage]->shape, job->box,
                       pxl_buffer_slice(self->arena, job->offset, job->bytes),
                       job->like ? &job->like->whole : NULL);
    return made;
}

static void find_views(const lane *self, const pxl_stage *stage, uint32_t index, pxl_view *views)
{
    pxl_tile tile;
    if (index != PXL_NO_JOB) {
        pxl_tile_views(tile_of(self, index, &tile), views);
        return;
    }
    for (unsigned i = 0; i < stage->shape.channels; i++)
        views[i].grid = (tile_grid){.type = stage->shape.type,
                                    .size_shift = pxl_sample_bytes(stage->shape.type) / 2};
}

static pxl_status make(const lane *self, const pxl_stage *stage, uint32_t index)
{
    const pxl_job *job = &self->schedule->jobs[index];
    pxl_work work = {.queue = self->queue,
                     .stage = stage,
                     .settings = stage->settings,
                     .box = job->box,
                     .constants = self->pass->constants[stage->index]};
    if (job->scratch_bytes)
        work.scratch = pxl_buffer_slice(self->arena, job->scratch_offset, job->scratch_bytes);
    for (unsigned i = 0; i < PXL_MOST_INPUTS; i++)
        if (stage->inputs[i])
            find_views(self, stage->inputs[i], job->inputs[i], work.from[i]);
    find_views(self, stage, index, work.to);
    PXL_TRY(stage->type->run(&work));
    while (!stage->type->sees_all_channels && ++work.channel < stage->shape.channels) {
        work.to[0] = work.to[work.channel];
        for (unsigned i = 0; i < PXL_MOST_INPUTS; i++)
            if (stage->inputs[i] && work.channel < stage->inputs[i]->shape.channels)
                work.from[i][0] = work.from[i][work.channel];
        PXL_TRY(stage->type->run(&work));
    }
    return PXL_OK;
}

static pxl_status queue_jobs(const lane *self)
{
    for (size_t i = 0; i < self->pass->stage_count; i++) {
        const pxl_store *store = self->pass->stores[i];
        for (uint32_t n = 0; n < self->schedule->job_counts[i]; n++) {
            const uint32_t index = i * PXL_MOST_JOBS_PER_STAGE + n;
            pxl_tile tile;
            if (!store)
                PXL_TRY(make(self, self->pass->stages[i], index));
            else if (store != self->schedule->jobs[index].home)
                PXL_TRY(pxl_store_load(self->workspace, self->queue, store,
                                       tile_of(self, index, &tile)));
        }
    }
    return PXL_OK;
}

static pxl_status save_results(const lane *self)
{
    for (size_t i = 0; i < self->pass->target_count; i++) {
        const pxl_store *store = self->pass->targets[i].store;
        const uint32_t index = self->schedule->target_jobs[i];
        if (!store || index == PXL_NO_JOB || self->schedule->jobs[index].home == store)
            continue;
        pxl_tile made;
        pxl_tile part;
        pxl_tile_part(&part, tile_of(self, index, &made), self->schedule->target_boxes[i]);
        PXL_TRY(pxl_store_save(self->workspace, self->queue, store, &part));
    }
    return PXL_OK;
}

static pxl_status run_tiles(pxl_workspace *workspace, const pxl_pass *pass, const lane *lanes,
                            const pxl_plan *plan)
{
    const uint64_t count = plan->tiling.count;
    const uint64_t lane_count = pxl_max(plan->lanes, 1);
    const uint64_t delay = lane_count - 1;
    const double done_before = workspace->done;
    for (uint64_t tile = 0; tile < count + delay; tile++) {
        if (pass->skips && pass->skips(pass->user, pxl_target_box(&pass->targets->stage->shape,
                                                                  &plan->tiling, tile)))
            continue;
        if (tile < count) {
            const lane *own = &lanes[tile % lane_count];
            if (tile > 0)
                PXL_TRY(pxl_workspace_poll(workspace));
            pxl_schedule_tile(own->schedule, pass, &plan->tiling, tile);
            PXL_TRY(queue_jobs(own));
            workspace->done =
                done_before + (pass->done_after - done_before) * (double)(tile + 1) / (double)count;
        }
        if (tile >= delay)
            PXL_TRY(save_results(&lanes[(tile - delay) % lane_count]));
    }
    return PXL_OK;
}

pxl_status pxl_pass_run(pxl_tiler *tiler, const pxl_pass *pass, const pxl_plan *plan)
{
    pxl_workspace *workspace = &tiler->workspace;
    lane lanes[PXL_MOST_LANES];
    for (unsigned i = 0; i < PXL_MOST_LANES; i++)
        lanes[i] = (lane){pass, workspace, &workspace->queues[i], &tiler->schedules[i], {0}};
    pxl_status status = PXL_OK;
    for (unsigned i = 0; i < plan->lanes && status == PXL_OK; i++)
        status = pxl_workspace_take(workspace, plan->arena_bytes, &lanes[i].arena);
    if (status == PXL_OK && plan->lanes > 1)
        status = pxl_workspace_fork(workspace);
    if (status == PXL_OK)
        status = run_tiles(workspace, pass, lanes, plan);
    if (status == PXL_OK && plan->lanes > 1)
        status = pxl_workspace_join(workspace);
    if (status != PXL_OK)
        pxl_workspace_abandon(workspace);
    for (unsigned i = 0; i < plan->lanes; i++)
        pxl_workspace_give_back(workspace, &lanes[i].arena);
    return status;
}
