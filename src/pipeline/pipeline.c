/* The public face of a pipeline. Its graph is kept until a step, or an image's shape, changes. */
#include "pipeline/pipeline.h"

#include "base/sized_struct.h"
#include "device/cpu/pool.h"
#include "graph/estimate.h"
#include "graph/runner.h"
#include "graph/trace.h"
#include "pipeline/recipe.h"

#include <pixlane/parts.h>

#include <stdlib.h>
#include <string.h>

struct pxl_pipeline {
    pxl_device *device; /* the runner keeps it alive */
    pxl_recipe recipe;
    pxl_graph graph;
    bool is_built;
    bool has_warned;
    pxl_runner runner;
    const pxl_stage *output_stages[PXL_PIPELINE_MAX_OUTPUTS];
    pxl_table *tables[PXL_PIPELINE_MAX_OUTPUTS];
    pxl_binding inputs[PXL_MOST_WANTED_IMAGES + 1];
    pxl_binding outputs[PXL_PIPELINE_MAX_OUTPUTS];
    pxl_bindings bindings;
};

static pxl_status set_up(pxl_pipeline *self, pxl_device *device, const pxl_pipeline_options *theirs)
{
    pxl_pipeline_options options;
    PXL_TRY(pxl_struct_read(&options, sizeof options, theirs, "pxl_pipeline_options"));
    PXL_TRY(pxl_recipe_init(&self->recipe));
    self->recipe.keep_alpha = options.keep_alpha || options.transparent;
    self->recipe.is_alpha_opacity = options.transparent;
    self->device = device;
    self->graph.prefers_rows = !device || pxl_device_pool(device);
    self->graph.most_group_bytes = device ? device->limits.most_group_bytes : PXL_LEAST_GROUP_BYTES;
    return device ? pxl_runner_open(&self->runner, device, &options) : PXL_OK;
}

pxl_status pxl_pipeline_create(pxl_device *device, const pxl_pipeline_options *options,
                               pxl_pipeline **pipeline)
{
    PXL_REQUIRE(pipeline);
    *pipeline = calloc(1, sizeof **pipeline);
    if (!*pipeline)
        return PXL_OUT_OF_MEMORY("a pipeline");
    const pxl_status status = set_up(*pipeline, device, options);
    if (status != PXL_OK)
        pxl_pipeline_destroy(pipeline);
    return status;
}

static void discard_tables(pxl_pipeline *self)
{
    for (size_t i = 0; i < pxl_recipe_output_count(&self->recipe); i++)
        pxl_table_destroy(&self->tables[i]);
}

void pxl_pipeline_destroy(pxl_pipeline **pipeline)
{
    if (!pipeline || !*pipeline)
        return;
    pxl_pipeline *self = *pipeline;
    pxl_runner_close(&self->runner);
    discard_tables(self);
    pxl_graph_clear(&self->graph);
    pxl_recipe_clear(&self->recipe);
    free(self);
    *pipeline = NULL;
}

void pxl_pipeline_use_gpu_kernels(pxl_pipeline *pipeline)
{
    pipeline->graph.prefers_rows = pipeline->is_built = false;
}

pxl_status pxl_pipeline_add_step(pxl_pipeline *pipeline, const char *step)
{
    PXL_REQUIRE(pipeline);
    PXL_REQUIRE(step);
    pipeline->is_built = false;
    return pxl_recipe_add_step(&pipeline->recipe, step);
}

pxl_status pxl_pipeline_add_output(pxl_pipeline *pipeline)
{
    PXL_REQUIRE(pipeline);
    pxl_recipe *recipe = &pipeline->recipe;
    if (recipe->output_count == PXL_PIPELINE_MAX_OUTPUTS)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "a pipeline has at most %d outputs",
                        PXL_PIPELINE_MAX_OUTPUTS);
    recipe->outputs[recipe->output_count++] = recipe->step_count;
    pipeline->is_built = false;
    return PXL_OK;
}

const char *pxl_pipeline_wanted_image(const pxl_pipeline *pipeline, size_t index)
{
    const bool is_there = pipeline && index < pipeline->recipe.supply_count - 1;
    return is_there ? pipeline->recipe.supplies[index + 1].name : NULL;
}

pxl_status pxl_pipeline_set_image(pxl_pipeline *pipeline, const char *name, const pxl_image *image)
{
    PXL_REQUIRE(pipeline);
    PXL_REQUIRE(name);
    pxl_supply *supply = pxl_recipe_supply(&pipeline->recipe, name);
    if (!supply || supply == pipeline->recipe.supplies)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "no step so far wants an image named '%s'; see pxl_pipeline_wanted_image()",
                        name);
    supply->image = image;
    return PXL_OK;
}

pxl_status pxl_pipeline_set_component(pxl_pipeline *pipeline, int component)
{
    PXL_REQUIRE(pipeline);
    if (component < -1)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a component counts from 0, and -1 is all of them");
    pipeline->is_built &= component == pipeline->recipe.component;
    pipeline->recipe.component = component;
    return PXL_OK;
}

pxl_status pxl_pipeline_set_region(pxl_pipeline *pipeline, const pxl_region *region)
{
    PXL_REQUIRE(pipeline);
    if (region && (region->size[0] == 0 || region->size[1] == 0 || region->size[2] == 0))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a region's size is at least 1 along x, y and z");
    const pxl_region wanted = region ? *region : (pxl_region){0};
    pipeline->is_built &= memcmp(&wanted, &pipeline->recipe.region, sizeof wanted) == 0;
    pipeline->recipe.region = wanted;
    return PXL_OK;
}

static bool is_as_built(const pxl_supply *supply)
{
    if (!supply->image || !supply->stage)
        return !supply->image && !supply->stage;
    const pxl_shape shape = pxl_shape_of_image(supply->image);
    return pxl_same_shapes(&shape, &supply->shape);
}

static pxl_status build_for(pxl_pipeline *self, const pxl_image *input)
{
    self->recipe.supplies[0].image = input;
    for (size_t i = 0; i < self->recipe.supply_count && self->is_built; i++)
        self->is_built = is_as_built(&self->recipe.supplies[i]);
    if (self->is_built)
        return PXL_OK;
    pxl_runner_forget_graph(&self->runner);
    pxl_graph_clear(&self->graph);
    PXL_TRY(pxl_recipe_build(&self->recipe, &self->graph, self->output_stages));
    self->is_built = true;
    return PXL_OK;
}

static bool is_table(const pxl_stage *stage)
{
    return stage->type && stage->type->gives_table;
}

static pxl_image_desc desc_of(const pxl_stage *stage)
{
    const pxl_shape *shape = &stage->shape;
    pxl_image_desc desc = {.struct_size = sizeof desc};
    if (is_table(stage))
        return desc;
    desc.width = shape->size[0];
    desc.height = shape->size[1];
    desc.depth = shape->size[2];
    desc.format = pxl_tile_format(shape);
    desc.matrix = shape->matrix;
    desc.range = shape->range;
    desc.kind = shape->kind;
    memcpy(desc.pixel_size, shape->pixel_size, sizeof desc.pixel_size);
    memcpy(desc.unit, shape->unit, sizeof desc.unit);
    return desc;
}

pxl_status pxl_pipeline_describe_output(pxl_pipeline *pipeline, const pxl_image *input,
                                        size_t index, pxl_image_desc *desc)
{
    PXL_REQUIRE(pipeline);
    PXL_REQUIRE(input);
    PXL_REQUIRE(desc);
    if (index >= pxl_recipe_output_count(&pipeline->recipe))
        return PXL_END;
    PXL_TRY(build_for(pipeline, input));
    const pxl_image_desc own = desc_of(pipeline->output_stages[index]);
    return pxl_struct_write(desc, &own, sizeof own, "pxl_image_desc");
}

pxl_status pxl_pipeline_estimate(pxl_pipeline *pipeline, const pxl_image *input,
                                 double *core_seconds)
{
    PXL_REQUIRE(pipeline);
    PXL_REQUIRE(input);
    PXL_REQUIRE(core_seconds);
    if (!pipeline->graph.prefers_rows)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "only the CPU's time can be estimated; make the "
                                            "pipeline with that device, or with none");
    PXL_TRY(build_for(pipeline, input));
    *core_seconds = pxl_estimate_graph(&pipeline->graph);
    return PXL_OK;
}

pxl_status pxl_pipeline_needed_region(pxl_pipeline *pipeline, const pxl_image *input,
                                      const char *name, pxl_region *needed)
{
    PXL_REQUIRE(pipeline);
    PXL_REQUIRE(input);
    PXL_REQUIRE(needed);
    const pxl_recipe *recipe = &pipeline->recipe;
    if (recipe->region.size[0] == 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "no region is set; see pxl_pipeline_set_region()");
    PXL_TRY(build_for(pipeline, input));
    const pxl_supply *supply = name ? pxl_recipe_supply(recipe, name) : recipe->supplies;
    if (!supply || !supply->stage)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "no image named '%s' has been supplied; see pxl_pipeline_set_image()",
                        name);
    pxl_box box;
    PXL_TRY(pxl_trace_needs(&pipeline->graph, pipeline->output_stages,
                            pxl_recipe_output_count(recipe), supply->stage, &box));
    for (unsigned axis = 0; axis < 3; axis++) {
        needed->origin[axis] = (uint64_t)box.from[axis];
        needed->size[axis] = (uint64_t)pxl_box_side(box, axis);
    }
    return PXL_OK;
}

static bool is_same_memory(const pxl_image *a, const pxl_image *b)
{
    const pxl_buffer *first = &a->planes[0].buffer;
    const pxl_buffer *second = &b->planes[0].buffer;
    return a == b || (a->memory != PXL_MEMORY_EXTERNAL && first->handle == second->handle &&
                      first->offset == second->offset && first->host == second->host);
}

static pxl_status check_output(const pxl_pipeline *self, size_t index, const pxl_image *image)
{
    const pxl_shape *shape = &self->output_stages[index]->shape;
    const pxl_shape given = pxl_shape_of_image(image);
    if (memcmp(given.size, shape->size, sizeof given.size) != 0 ||
        image->format != pxl_tile_format(shape))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "output %zu is %s %s, and the image for it is %s %s",
                        index, pxl_size_of(shape).text,
                        pxl_format_describe(pxl_tile_format(shape))->name, pxl_size_of(&given).text,
                        pxl_format_describe(image->format)->name);
    const bool is_yuv = pxl_format_describe(image->format)->model == PXL_MODEL_YUV;
    if (image->range != (shape->range ? shape->range : PXL_RANGE_FULL) ||
        (is_yuv && image->matrix != shape->matrix))
        return PXL_FAIL(
            PXL_ERROR_ARGUMENT,
            "the image for output %zu has another range or matrix than the result; make "
            "it from pxl_pipeline_describe_output()",
            index);
    for (size_t i = 0; i < self->bindings.input_count; i++)
        if (is_same_memory(image, self->inputs[i].image))
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "output %zu is also an input, and steps do not work in place", index);
    for (size_t i = 0; i < index; i++)
        if (self->outputs[i].image && is_same_memory(image, self->outputs[i].image))
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "outputs %zu and %zu are one image", i, index);
    return PXL_OK;
}

static pxl_status create_output(pxl_pipeline *self, const pxl_image *input, size_t index,
                                pxl_image **image)
{
    pxl_image_desc desc = desc_of(self->output_stages[index]);
    desc.memory = input->memory == PXL_MEMORY_DEVICE ? PXL_MEMORY_DEVICE : PXL_MEMORY_HOST;
    const bool is_padded = input->memory == PXL_MEMORY_DEVICE && input->allocation.size > 0 &&
                           input->planes[0].pitch > (int64_t)input->planes[0].row_bytes;
    if (is_padded && pxl_format_describe(desc.format)->plane_count == 1)
        desc.pitches[0] =
            (int64_t)pxl_format_row_bytes(desc.format, 0, pxl_round_up(desc.width, TILE_STEP));
    const pxl_status status = pxl_image_create(self->device, &desc, image);
    if (status != PXL_ERROR_MEMORY)
        return status;
    PXL_TRY(pxl_workspace_make_way(&self->runner.tiler.workspace));
    return pxl_image_create(self->device, &desc, image);
}

static pxl_status bind(pxl_pipeline *self, const pxl_image *input, pxl_image **outputs,
                       size_t count)
{
    self->bindings = (pxl_bindings){self->inputs, 0, self->outputs, count};
    for (size_t i = 0; i < self->recipe.supply_count; i++) {
        const pxl_supply *supply = &self->recipe.supplies[i];
        if (supply->image)
            self->inputs[self->bindings.input_count++] =
                (pxl_binding){supply->stage, supply->image, NULL};
    }
    for (size_t i = 0; i < count; i++) {
        const pxl_stage *stage = self->output_stages[i];
        self->outputs[i] = (pxl_binding){.stage = stage, .table = &self->tables[i]};
        if (is_table(stage))
            continue;
        PXL_TRY(outputs[i] ? check_output(self, i, outputs[i])
                           : create_output(self, input, i, &outputs[i]));
        self->outputs[i].image = outputs[i];
    }
    return PXL_OK;
}

/* Later steps depend on these: a mask that was taken for intensities would be one object. */
static void describe_outputs(const pxl_pipeline *self, pxl_image **outputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const pxl_shape *shape = &self->output_stages[i]->shape;
        if (!outputs[i] || is_table(self->output_stages[i]))
            continue;
        outputs[i]->kind = shape->kind;
        memcpy(outputs[i]->pixel_size, shape->pixel_size, sizeof shape->pixel_size);
        memcpy(outputs[i]->unit, shape->unit, sizeof shape->unit);
    }
}

static pxl_status start(pxl_pipeline *pipeline, const pxl_image *input, pxl_image **outputs,
                        size_t count, bool waits)
{
    PXL_REQUIRE(pipeline);
    PXL_REQUIRE(input);
    PXL_REQUIRE(outputs);
    if (!pipeline->device)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a pipeline that was made without a device cannot run");
    if (count != pxl_recipe_output_count(&pipeline->recipe))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the pipeline has %zu outputs, not %zu",
                        pxl_recipe_output_count(&pipeline->recipe), count);
    discard_tables(pipeline);
    PXL_TRY(build_for(pipeline, input));
    if (pipeline->graph.warning && !pipeline->has_warned) {
        pipeline->has_warned = true;
        pxl_device_log(pipeline->device, PXL_LOG_WARNING, "%s", pipeline->graph.warning);
    }
    bool is_ours[PXL_PIPELINE_MAX_OUTPUTS];
    for (size_t i = 0; i < count; i++)
        is_ours[i] = !outputs[i];
    pxl_status status = bind(pipeline, input, outputs, count);
    if (status == PXL_OK)
        status = pxl_runner_submit(&pipeline->runner, &pipeline->graph, &pipeline->bindings);
    if (status == PXL_OK)
        status = waits ? pxl_runner_finish(&pipeline->runner)
                       : pxl_runner_signal_streams(&pipeline->runner, &pipeline->bindings);
    if (status == PXL_OK) {
        describe_outputs(pipeline, outputs, count);
        return PXL_OK;
    }
    pxl_workspace_abandon(&pipeline->runner.tiler.workspace);
    discard_tables(pipeline);
    for (size_t i = 0; i < count; i++)
        if (is_ours[i])
            pxl_image_destroy(&outputs[i]);
    return status;
}

pxl_status pxl_pipeline_run(pxl_pipeline *pipeline, const pxl_image *input, pxl_image **outputs,
                            size_t count)
{
    return start(pipeline, input, outputs, count, true);
}

pxl_status pxl_pipeline_submit(pxl_pipeline *pipeline, const pxl_image *input, pxl_image **outputs,
                               size_t count)
{
    return start(pipeline, input, outputs, count, false);
}

pxl_status pxl_pipeline_finish(pxl_pipeline *pipeline)
{
    PXL_REQUIRE(pipeline);
    return pipeline->device ? pxl_runner_finish(&pipeline->runner) : PXL_OK;
}

pxl_status pxl_pipeline_take_table(pxl_pipeline *pipeline, size_t index, pxl_table **table)
{
    PXL_REQUIRE(table);
    *table = NULL;
    PXL_REQUIRE(pipeline);
    if (index >= PXL_PIPELINE_MAX_OUTPUTS || !pipeline->tables[index])
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the latest run left no table at output %zu, or it has been taken", index);
    *table = pipeline->tables[index];
    pipeline->tables[index] = NULL;
    return PXL_OK;
}

pxl_status pxl_apply(pxl_device *device, const char *step, const pxl_image *input,
                     pxl_image **output)
{
    PXL_REQUIRE(output);
    *output = NULL;
    PXL_REQUIRE(device);
    pxl_pipeline *pipeline;
    PXL_TRY(pxl_pipeline_create(device, NULL, &pipeline));
    pxl_status status = pxl_pipeline_add_step(pipeline, step);
    if (status == PXL_OK && pipeline->recipe.steps[0].operation->traits & PXL_GIVES_TABLE)
        status = PXL_FAIL(PXL_ERROR_ARGUMENT,
                          "%s gives a table; use a pipeline, and pxl_pipeline_take_table()",
                          pipeline->recipe.steps[0].operation->name);
    if (status == PXL_OK)
        status = pxl_pipeline_run(pipeline, input, output, 1);
    pxl_pipeline_destroy(&pipeline);
    return status;
}
