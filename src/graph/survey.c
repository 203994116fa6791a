/* A walk is a pass over a graph of its own: a stage for each store that it reads, and the visit. */
#include "graph/runner.h"

#include <string.h>

#define MOST_THREADS 16

/* The visit's settings are the walk's `user`, so its stage carries the walk itself. */
typedef struct visit_stage {
    pxl_stage stage;
    const pxl_walk *walk;
} visit_stage;

static uint64_t visit_scratch_bytes(const pxl_stage *stage, pxl_box box)
{
    const pxl_walk *walk = ((const visit_stage *)stage)->walk;
    return walk->scratch_bytes ? walk->scratch_bytes(walk->user, box) : 0;
}

pxl_status pxl_survey_walk(pxl_survey *survey, pxl_walk *walk)
{
    const pxl_stage_type type = {
        .scratch_bytes = visit_scratch_bytes, .run = walk->visit, .sees_all_channels = true};
    visit_stage visit = {{.type = &type, .settings = walk->user}, walk};
    pxl_stage reads[PXL_MOST_INPUTS];
    pxl_stage *stages[PXL_MOST_INPUTS + 1];
    pxl_store *stores[PXL_MOST_INPUTS + 1] = {0};
    pxl_buffer constants[PXL_MOST_INPUTS + 1] = {0};
    size_t count = 0;
    for (unsigned i = 0; i < PXL_MOST_INPUTS; i++) {
        if (!walk->reads[i])
            continue;
        reads[i] = (pxl_stage){.shape = walk->reads[i]->shape, .index = count};
        visit.stage.inputs[i] = stages[count] = &reads[i];
        stores[count++] = walk->reads[i];
    }
    if (walk->writes)
        visit.stage.shape = walk->writes->shape;
    else if (count > 0)
        memcpy(visit.stage.shape.size, stores[0]->shape.size, sizeof visit.stage.shape.size);
    memcpy(visit.stage.halo, walk->halo, sizeof walk->halo);
    visit.stage.index = count;
    stages[count] = &visit.stage;
    constants[count] = survey->constants;

    /* A survey does not say how many walks it takes, so each gets half of the progress left. */
    pxl_tiler *tiler = &survey->runner->tiler;
    const pxl_target target = {&visit.stage, walk->writes};
    pxl_pass pass = {.stages = stages,
                     .stage_count = count + 1,
                     .stores = stores,
                     .constants = constants,
                     .targets = &target,
                     .target_count = 1,
                     .is_in_order = true,
                     .is_in_slabs = walk->is_in_slabs,
                     .skips = walk->skips,
                     .user = walk->user,
                     .most_pixels = walk->most_pixels,
                     .done_after = (tiler->workspace.done + survey->runner->done_after) / 2};
    memcpy(pass.is_uncut, walk->is_uncut, sizeof pass.is_uncut);
    pass.is_uncut[0] |= walk->is_in_slabs;
    memcpy(pass.sides, walk->tile, sizeof pass.sides);
    pxl_plan plan;
    PXL_TRY(pxl_pass_plan(tiler, &pass, &plan));
    memcpy(walk->tile, plan.tiling.sides, sizeof walk->tile);
    return pxl_pass_run(tiler, &pass, &plan);
}

pxl_status pxl_survey_add_store(pxl_survey *survey, const pxl_shape *shape, pxl_store **store)
{
    return pxl_runner_add_store(survey->runner, shape, store);
}

pxl_status pxl_survey_memory(pxl_survey *survey, unsigned slot, uint64_t size, pxl_buffer *buffer)
{
    pxl_workspace *workspace = &survey->runner->tiler.workspace;
    pxl_buffer *held = &survey->runner->slots[survey->stage->index][slot];
    if (size > held->size || size == 0) {
        pxl_workspace_give_back(workspace, held);
        PXL_TRY(pxl_workspace_take(workspace, size, held));
    }
    *buffer = pxl_buffer_slice(*held, 0, size);
    return PXL_OK;
}

uint64_t pxl_survey_room(const pxl_survey *survey)
{
    const pxl_workspace *workspace = &survey->runner->tiler.workspace;
    return pxl_min(pxl_workspace_room(workspace), workspace->device->limits.largest_allocation);
}

pxl_status pxl_survey_download(pxl_survey *survey, void *to, pxl_buffer from, uint64_t size)
{
    PXL_TRY(pxl_queue_copy(survey->queue, pxl_host_buffer(to, size), from, size));
    return pxl_queue_finish(survey->queue);
}

pxl_status pxl_survey_upload(pxl_survey *survey, pxl_buffer to, const void *from, uint64_t size)
{
    PXL_TRY(pxl_queue_copy(survey->queue, to, pxl_host_buffer((void *)from, size), size));
    return pxl_queue_finish(survey->queue);
}

static pxl_status move_box(pxl_survey *survey, const pxl_store *store, pxl_box box, void *pixels,
                           bool writes)
{
    PXL_TRY(pxl_survey_poll(survey));
    pxl_tile part;
    pxl_tile_part(&part, &store->whole, box);
    const pxl_image *stored = &part.images[0];
    const uint64_t bytes = pxl_box_pixels(box) * pxl_sample_bytes(store->shape.type);
    const pxl_image held = pxl_image_like_in(stored, pxl_host_buffer(pixels, bytes));
    if (store->place == PXL_PLACE_EXTERNAL)
        return pxl_external_move(stored, &held, writes);
    /* Rows in host memory need no queue, once it has done with them. */
    if (store->place == PXL_PLACE_HOST) {
        PXL_TRY(pxl_queue_finish(survey->queue));
        return pxl_queue_copy_image(NULL, writes ? stored : &held, writes ? &held : stored);
    }
    PXL_TRY(pxl_queue_copy_image(survey->queue, writes ? stored : &held, writes ? &held : stored));
    return pxl_queue_finish(survey->queue);
}

pxl_status pxl_survey_read(pxl_survey *survey, const pxl_store *store, pxl_box box, void *to)
{
    return move_box(survey, store, box, to, false);
}

pxl_status pxl_survey_write(pxl_survey *survey, pxl_store *store, pxl_box box, const void *from)
{
    return move_box(survey, store, box, (void *)from, true);
}

pxl_shelf *pxl_survey_shelf(pxl_survey *survey)
{
    pxl_workspace *workspace = &survey->runner->tiler.workspace;
    if (!workspace->shelf)
        workspace->shelf = pxl_shelf_create();
    return workspace->shelf;
}

pxl_pool *pxl_survey_threads(pxl_survey *survey)
{
    pxl_workspace *workspace = &survey->runner->tiler.workspace;
    if (workspace->is_cpu)
        return pxl_device_pool(workspace->device);
    if (!workspace->threads)
        pxl_pool_create(pxl_min(pxl_core_count(), MOST_THREADS) - 1, &workspace->threads);
    return workspace->threads;
}

pxl_status pxl_survey_poll(pxl_survey *survey)
{
    return pxl_workspace_poll(&survey->runner->tiler.workspace);
}
