#include "graph/runner.h"

#include <stdlib.h>
#include <string.h>

pxl_status pxl_runner_open(pxl_runner *runner, pxl_device *device,
                           const pxl_pipeline_options *options)
{
    PXL_TRY(pxl_workspace_open(&runner->tiler.workspace, device));
    runner->own_limit = options->memory_limit;
    runner->tiler.workspace.progress = options->progress;
    runner->tiler.workspace.progress_user = options->progress_user;
    return PXL_OK;
}

static void give_back_constants(pxl_runner *self)
{
    for (size_t i = 0; self->constants && i < self->graph->stage_count; i++)
        pxl_workspace_give_back(&self->tiler.workspace, &self->constants[i]);
}

void pxl_runner_forget_graph(pxl_runner *runner)
{
    if (!runner->graph)
        return;
    pxl_workspace_abandon(&runner->tiler.workspace);
    give_back_constants(runner);
    free(runner->constants);
    free(runner->stores);
    free(runner->slots);
    free(runner->is_needed);
    free(runner->wrapped);
    memset(runner->tiler.plans, 0, sizeof runner->tiler.plans);
    runner->graph = NULL;
    runner->ceiling = 0;
}

void pxl_runner_close(pxl_runner *runner)
{
    pxl_runner_forget_graph(runner);
    for (unsigned lane = 0; lane < PXL_MOST_LANES; lane++)
        pxl_schedule_free(&runner->tiler.schedules[lane]);
    pxl_workspace_close(&runner->tiler.workspace);
}

static pxl_status learn_graph(pxl_runner *self, const pxl_graph *graph,
                              const pxl_bindings *bindings)
{
    self->graph = graph;
    self->tiler.workspace.prefers_rows = graph->prefers_rows;
    self->constants = calloc(graph->stage_count, sizeof *self->constants);
    self->stores = calloc(graph->stage_count, sizeof(pxl_store *));
    self->slots = calloc(graph->stage_count, sizeof *self->slots);
    self->is_needed = calloc(graph->stage_count, sizeof *self->is_needed);
    self->wrapped = calloc(bindings->input_count + bindings->output_count, sizeof *self->wrapped);
    if (self->constants && self->stores && self->slots && self->is_needed && self->wrapped)
        return PXL_OK;
    pxl_runner_forget_graph(self);
    return PXL_OUT_OF_MEMORY("a plan");
}

static pxl_store *output_store(const pxl_runner *self, size_t index)
{
    return &self->wrapped[self->bindings->input_count + index];
}

/* Marks the stages that unfinished outputs still depend on, up to those that have a store. */
static void find_needed(pxl_runner *self)
{
    memset(self->is_needed, 0, self->graph->stage_count * sizeof *self->is_needed);
    for (size_t i = 0; i < self->bindings->output_count; i++)
        self->is_needed[self->bindings->outputs[i].stage->index] |= !self->is_filled[i];
    for (size_t i = self->graph->stage_count; i-- > 0;) {
        const pxl_stage *stage = self->graph->stages[i];
        for (unsigned n = 0; n < PXL_MOST_INPUTS && self->is_needed[i] && !self->stores[i]; n++)
            if (stage->inputs[n])
                self->is_needed[stage->inputs[n]->index] = true;
    }
}

static void release_unneeded_stores(pxl_runner *self)
{
    for (pxl_store **link = &self->made; *link;) {
        pxl_store *store = *link;
        bool is_needed = false;
        for (size_t i = 0; i < self->graph->stage_count; i++) {
            is_needed |= self->stores[i] == store && self->is_needed[i];
            if (self->stores[i] == store && !self->is_needed[i])
                self->stores[i] = NULL;
        }
        if (is_needed) {
            link = &store->next;
            continue;
        }
        *link = store->next;
        pxl_store_release(&self->tiler.workspace, store);
        free(store);
    }
}

/* Stores take at most half of the limit, which leaves the rest for tiles. */
static bool fits_on_device(const pxl_runner *self, const pxl_shape *shape)
{
    const pxl_workspace *workspace = &self->tiler.workspace;
    const uint64_t bytes = pxl_tile_bytes(shape, pxl_whole_box(shape));
    return self->may_keep_on_device &&
           pxl_add(workspace->taken_bytes, bytes) <= workspace->limit / 2 &&
           bytes <= workspace->device->limits.largest_allocation;
}

pxl_status pxl_runner_add_store(pxl_runner *runner, const pxl_shape *shape, pxl_store **store)
{
    *store = calloc(1, sizeof **store);
    if (!*store)
        return PXL_OUT_OF_MEMORY("an image between two passes");
    pxl_status status = PXL_OK;
    if (runner->least_bytes) {
        **store = (pxl_store){.shape = *shape, .place = PXL_PLACE_EXTERNAL};
    } else if (fits_on_device(runner, shape)) {
        runner->has_kept_on_device = true;
        status = pxl_store_create_on_device(&runner->tiler.workspace, shape, *store);
    } else {
        status = pxl_store_create_in_file(shape, *store);
    }
    (*store)->next = runner->made;
    runner->made = *store;
    return status;
}

/* An output serves as its stage's store, unless one of ours would be quicker to read. */
static pxl_status find_store(pxl_runner *self, const pxl_stage *stage, pxl_store **store)
{
    for (size_t i = 0; i < self->bindings->output_count; i++) {
        *store = output_store(self, i);
        if (self->bindings->outputs[i].stage != stage || (*store)->place == PXL_PLACE_EXTERNAL ||
            ((*store)->place != PXL_PLACE_USABLE && fits_on_device(self, &stage->shape)))
            continue;
        self->is_filled[i] = true;
        (*store)->is_read_back = (*store)->place == PXL_PLACE_HOST;
        return PXL_OK;
    }
    return pxl_runner_add_store(self, &stage->shape, store);
}

static pxl_status run_pass(pxl_runner *self, const pxl_target *targets, size_t count,
                           double done_after)
{
    const pxl_pass pass = {.stages = self->graph->stages,
                           .stage_count = self->graph->stage_count,
                           .stores = self->stores,
                           .constants = self->constants,
                           .targets = targets,
                           .target_count = count,
                           .done_after = done_after};
    if (count == 0)
        return PXL_OK;
    if (self->least_bytes) {
        uint64_t bytes;
        PXL_TRY(pxl_pass_least_bytes(&self->tiler, &pass, &bytes));
        *self->least_bytes = pxl_max(*self->least_bytes, bytes);
        return PXL_OK;
    }
    pxl_plan plan;
    PXL_TRY(pxl_pass_plan(&self->tiler, &pass, &plan));
    return pxl_pass_run(&self->tiler, &pass, &plan);
}

/* Gives each of a stage's inputs a store, on the device where there is room. */
static pxl_status complete_inputs(pxl_runner *self, const pxl_stage *stage)
{
    pxl_target targets[PXL_MOST_INPUTS];
    pxl_store *stores[PXL_MOST_INPUTS];
    size_t count = 0;
    for (unsigned n = 0; n < PXL_MOST_INPUTS; n++) {
        const pxl_stage *input = stage->inputs[n];
        const pxl_store *held = input ? self->stores[input->index] : NULL;
        bool is_done =
            !input ||
            (held && (held->place == PXL_PLACE_USABLE || !fits_on_device(self, &input->shape)));
        for (size_t i = 0; i < count; i++)
            is_done |= targets[i].stage == input;
        if (is_done)
            continue;
        PXL_TRY(find_store(self, input, &stores[count]));
        targets[count] = (pxl_target){input, stores[count]};
        count++;
    }
    PXL_TRY(run_pass(self, targets, count, (self->tiler.workspace.done + self->done_after) / 2));
    for (size_t i = 0; i < count; i++)
        self->stores[targets[i].stage->index] = stores[i];
    return PXL_OK;
}

static void hand_over_table(pxl_runner *self, const pxl_stage *stage, pxl_table *table)
{
    for (size_t i = 0; i < self->bindings->output_count; i++) {
        const pxl_binding *output = &self->bindings->outputs[i];
        if (output->stage == stage) {
            pxl_table_destroy(output->table);
            *output->table = pxl_table_retain(table);
            self->is_filled[i] = true;
        }
    }
}

static pxl_status run_survey(pxl_runner *self, const pxl_stage *stage)
{
    PXL_TRY(complete_inputs(self, stage));
    find_needed(self);
    self->is_needed[stage->index] = true;
    pxl_survey survey = {.queue = &self->tiler.workspace.queues[0],
                         .graph = self->graph,
                         .stage = stage,
                         .settings = stage->settings,
                         .constants = self->constants[stage->index],
                         .runner = self};
    release_unneeded_stores(self);
    for (unsigned n = 0; n < PXL_MOST_INPUTS; n++)
        survey.inputs[n] = stage->inputs[n] ? self->stores[stage->inputs[n]->index] : NULL;
    if (!stage->type->run && !stage->type->gives_table)
        PXL_TRY(find_store(self, stage, &survey.output));
    const pxl_status status = self->least_bytes ? PXL_OK : stage->type->survey(&survey);
    if (stage->type->gives_table)
        hand_over_table(self, stage, survey.table);
    pxl_table_destroy(&survey.table);
    PXL_TRY(status);
    self->stores[stage->index] = survey.output;
    for (unsigned slot = 0; slot < PXL_SURVEY_SLOTS && !stage->type->run; slot++)
        pxl_workspace_give_back(&self->tiler.workspace, &self->slots[stage->index][slot]);
    find_needed(self);
    release_unneeded_stores(self);
    return PXL_OK;
}

static bool needs_survey(const pxl_runner *self, size_t index)
{
    const pxl_stage_type *type = self->graph->stages[index]->type;
    return self->is_needed[index] && type && type->survey;
}

static pxl_status upload_constants(pxl_runner *self)
{
    pxl_workspace *workspace = &self->tiler.workspace;
    for (size_t i = 0; i < self->graph->stage_count; i++) {
        const pxl_stage *stage = self->graph->stages[i];
        const uint64_t size = stage->constants_size;
        if (!self->is_needed[i] || size == 0 || self->constants[i].size)
            continue;
        PXL_TRY(pxl_workspace_take(workspace, size, &self->constants[i]));
        PXL_TRY(pxl_queue_copy(&workspace->queues[0], self->constants[i],
                               pxl_host_buffer((void *)stage->constants, size), size));
    }
    return PXL_OK;
}

static pxl_status run_passes(pxl_runner *self)
{
    const pxl_bindings *bindings = self->bindings;
    find_needed(self);
    if (!self->least_bytes)
        PXL_TRY(upload_constants(self));
    double parts = 1;
    for (size_t i = 0; i < self->graph->stage_count; i++)
        parts += needs_survey(self, i);
    self->done_after = self->tiler.workspace.done = 0;
    for (size_t i = 0; i < self->graph->stage_count; i++) {
        if (!needs_survey(self, i))
            continue;
        self->done_after += 1 / parts;
        PXL_TRY(run_survey(self, self->graph->stages[i]));
    }
    pxl_target targets[PXL_PIPELINE_MAX_OUTPUTS];
    size_t count = 0;
    for (size_t i = 0; i < bindings->output_count; i++)
        if (!self->is_filled[i])
            targets[count++] = (pxl_target){bindings->outputs[i].stage, output_store(self, i)};
    return run_pass(self, targets, count, 1);
}

pxl_status pxl_runner_attempt(pxl_runner *self)
{
    pxl_workspace *workspace = &self->tiler.workspace;
    const size_t stage_count = self->graph->stage_count;
    memset(self->stores, 0, stage_count * sizeof(pxl_store *));
    memset(self->is_filled, 0, sizeof self->is_filled);
    for (size_t i = 0; i < self->bindings->input_count; i++)
        self->stores[self->bindings->inputs[i].stage->index] = &self->wrapped[i];
    const pxl_status status = run_passes(self);
    if (status != PXL_OK) {
        pxl_workspace_abandon(workspace);
        give_back_constants(self);
    }
    memset(self->is_needed, 0, stage_count * sizeof *self->is_needed);
    release_unneeded_stores(self);
    for (size_t i = 0; i < stage_count; i++)
        for (unsigned slot = 0; slot < PXL_SURVEY_SLOTS; slot++)
            pxl_workspace_give_back(workspace, &self->slots[i][slot]);
    return status;
}

pxl_status pxl_runner_submit(pxl_runner *runner, const pxl_graph *graph,
                             const pxl_bindings *bindings)
{
    pxl_workspace *workspace = &runner->tiler.workspace;
    if (!runner->graph)
        PXL_TRY(learn_graph(runner, graph, bindings));
    runner->bindings = bindings;
    for (size_t i = 0; i < bindings->input_count; i++)
        PXL_TRY(pxl_store_wrap(workspace, bindings->inputs[i].image, &runner->wrapped[i]));
    for (size_t i = 0; i < bindings->output_count; i++) {
        if (!bindings->outputs[i].image)
            continue;
        PXL_TRY(pxl_store_wrap(workspace, bindings->outputs[i].image, output_store(runner, i)));
        output_store(runner, i)->shape = bindings->outputs[i].stage->shape;
    }
    const pxl_status status = pxl_runner_attempt_until_it_fits(runner);
    if (status != PXL_OK)
        runner->ceiling = 0;
    const pxl_status tidied = pxl_workspace_tidy(workspace);
    return tidied != PXL_OK ? tidied : status;
}

pxl_status pxl_runner_signal_streams(pxl_runner *runner, const pxl_bindings *bindings)
{
    pxl_workspace *workspace = &runner->tiler.workspace;
    for (size_t i = 0; i < bindings->input_count + bindings->output_count; i++) {
        const pxl_image *image = i < bindings->input_count
                                     ? bindings->inputs[i].image
                                     : bindings->outputs[i - bindings->input_count].image;
        if (!image || !image->has_stream)
            continue;
        pxl_queue theirs;
        PXL_TRY(pxl_queue_of_stream(workspace->device, image->stream, &theirs));
        PXL_TRY(pxl_queue_record(&workspace->queues[0], PXL_SPINNING, &workspace->handover));
        PXL_TRY(pxl_queue_await(&theirs, &workspace->handover));
    }
    return PXL_OK;
}

pxl_status pxl_runner_finish(pxl_runner *runner)
{
    return pxl_queue_finish(&runner->tiler.workspace.queues[0]);
}
