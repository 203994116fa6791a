/* From steps to stages. Operations see planes of samples, so colour is unpacked on its way in and
 * packed on its way out. */
#include "pipeline/recipe.h"

#include "graph/tile.h"
#include "ops/geometry/geometry.h"
#include "ops/measure/narrow.h"
#include "ops/values/values.h"
#include "pipeline/alpha.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An image that steps may use. */
typedef struct result {
    const pxl_stage *image;
    const pxl_stage *planes; /* of that image, once a step has needed them */
    const pxl_stage *table;  /* if the step gave one */
} result;

typedef struct builder {
    pxl_recipe *recipe;
    pxl_graph *graph;
    result *supplied; /* as they are given */
    result *after;    /* each count of steps; the first is @input */
} builder;

static pxl_status planes_of(const builder *self, result *of, const pxl_stage **planes)
{
    if (!of->planes && of->image->shape.packed)
        PXL_TRY(pxl_add_unpack(self->graph, of->image, &of->planes));
    *planes = of->planes ? of->planes : of->image;
    return PXL_OK;
}

static pxl_status take_component(const builder *self, int component, result *taken)
{
    const pxl_stage *planes;
    PXL_TRY(planes_of(self, &self->supplied[0], &planes));
    const unsigned count = planes->shape.channels;
    if ((unsigned)component >= count)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "there is no channel %d; the image has %u, counting from 0", component,
                        count);
    return pxl_add_channels(self->graph, planes, component, 1, &taken->image);
}

static pxl_status find_image(const builder *self, size_t step, const char *name, result **found)
{
    const pxl_recipe *recipe = self->recipe;
    const pxl_parsed_step *maker = pxl_recipe_step_named(recipe, step, name);
    const size_t supply = maker ? 0 : (size_t)(pxl_recipe_supply(recipe, name) - recipe->supplies);
    *found = maker    ? &self->after[maker - recipe->steps + 1]
             : supply ? &self->supplied[supply]
                      : &self->after[0];
    if ((*found)->image)
        return PXL_OK;
    if (name[0] == '@')
        return take_component(self, pxl_channel_in_name(name + 1), *found);
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "the image '%s' has not been supplied; see "
                    "pxl_pipeline_set_image()",
                    name);
}

static pxl_status apply_type(const builder *self, pxl_sample_type type, const pxl_stage **stage)
{
    if (!type || (*stage)->shape.type == type)
        return PXL_OK;
    PXL_TRY(planes_of(self, &(result){.image = *stage}, stage));
    return pxl_add_checked_cast(self->graph, *stage, type, stage);
}

static pxl_status rescale_alpha(const builder *self, const pxl_stage *kept, const pxl_stage **stage)
{
    PXL_TRY(planes_of(self, &(result){.image = kept}, &kept));
    return pxl_rescale_alpha(self->graph, kept, stage);
}

/* For a step that has worked on alpha as on a colour. A format brings its own range. */
static pxl_status mend_alpha(const builder *self, pxl_step step, const pxl_stage **made)
{
    const pxl_sample_type own =
        pxl_step_value(&step, "format")->is_given ? PXL_SAMPLE_NONE : step.input->shape.type;
    if (!pxl_has_alpha(*made) || (own ? own == (*made)->shape.type : !step.type))
        return PXL_OK;
    const pxl_stage *kept;
    step.type = own;
    PXL_TRY(step.operation->build(&step, &kept));
    PXL_TRY(apply_type(self, own, &kept));
    return rescale_alpha(self, kept, made);
}

/* An operation that stores as `type=` itself would saturate labels, so if labels are what it makes,
 * it is asked for their own type. Only a trial tells, since `rescale` needs the type it was given.
 */
static pxl_status build_sparing_labels(pxl_step step, const pxl_stage **made)
{
    const pxl_shape *labels = &step.input->shape;
    if (pxl_narrows_labels(labels, step.type) && !(step.operation->traits & PXL_GIVES_TABLE)) {
        pxl_graph scratch = {step.graph->prefers_rows,
                             .most_group_bytes = step.graph->most_group_bytes};
        pxl_step trial = step;
        trial.graph = &scratch;
        if (step.operation->build(&trial, made) == PXL_OK && (*made)->shape.kind == PXL_KIND_LABELS)
            step.type = labels->type;
        pxl_graph_clear(&scratch);
    }
    return step.operation->build(&step, made);
}

static bool blends_by_opacity(const builder *self, const pxl_step *step)
{
    const pxl_shape *shape = &step->input->shape;
    const pxl_value *interpolation = pxl_step_value(step, "interpolation");
    return self->recipe->is_alpha_opacity && step->operation->traits & PXL_BLENDS &&
           shape->kind == PXL_KIND_INTENSITY &&
           (shape->packed ? pxl_format_describe(shape->packed)->has_alpha
                          : pxl_has_alpha(step->input)) &&
           (!interpolation->is_given || pxl_step_interpolates(step));
}

/* The colours of what cannot be seen must not leak into what can. */
static pxl_status build_by_opacity(const builder *self, pxl_step step, const pxl_stage **made)
{
    const pxl_sample_type type = pxl_step_type(&step, step.input->shape.type);
    PXL_TRY(planes_of(self, &(result){.image = step.input}, &step.input));
    PXL_TRY(pxl_weigh_by_alpha(self->graph, &step.input));
    step.type = PXL_SAMPLE_F32;
    PXL_TRY(step.operation->build(&step, made));
    return pxl_unweigh_by_alpha(self->graph, type, made);
}

static pxl_status run_build(const builder *self, pxl_step *step, const pxl_stage **made)
{
    if (blends_by_opacity(self, step))
        return build_by_opacity(self, *step, made);
    const unsigned traits = step->operation->traits;
    const pxl_stage *given = step->input;
    const bool spares_alpha =
        self->recipe->keep_alpha && traits & (PXL_CHANGES_VALUES | PXL_REFUSES_COLOR);
    if (spares_alpha) {
        PXL_TRY(pxl_drop_alpha(self->graph, &step->input));
        for (size_t i = 0; i < PXL_MOST_OPTIONS; i++)
            PXL_TRY(pxl_drop_alpha(self->graph, &step->values[i].image));
    }
    if (traits & PXL_REFUSES_COLOR && step->input->shape.channels > 1)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "it takes one channel, and the image is in colour; choose one with "
                        "--channel, or put convert:format=gray before it, unless its colours "
                        "stand for labels, which that could merge");
    PXL_TRY(build_sparing_labels(*step, made));
    if (traits & PXL_GIVES_TABLE)
        return PXL_OK;
    PXL_TRY(apply_type(self, step->type, made));
    if (self->recipe->keep_alpha && !spares_alpha)
        return mend_alpha(self, *step, made);
    const bool restores = spares_alpha && pxl_has_alpha(given) && !(traits & PXL_REFUSES_COLOR);
    return restores ? pxl_restore_alpha(self->graph, given, made) : PXL_OK;
}

static pxl_status build_step(const builder *self, size_t index)
{
    const pxl_parsed_step *parsed = &self->recipe->steps[index];
    pxl_step step = {.graph = self->graph, .operation = parsed->operation, .type = parsed->type};
    result *input = &self->after[index];
    if (parsed->from)
        PXL_TRY(find_image(self, index, parsed->from, &input));
    step.input = input->image;
    if (!(step.operation->traits & PXL_TAKES_PACKED))
        PXL_TRY(planes_of(self, input, &step.input));
    for (size_t i = 0; i < PXL_MOST_OPTIONS; i++) {
        const char *name = pxl_image_named_by(parsed, i);
        result *named;
        step.values[i] = parsed->values[i];
        if (!name)
            continue;
        PXL_TRY(find_image(self, index, name, &named));
        PXL_TRY(planes_of(self, named, &step.values[i].image));
    }
    result *own = &self->after[index + 1];
    if (!(step.operation->traits & PXL_GIVES_TABLE))
        return run_build(self, &step, &own->image);
    *own = *input;
    PXL_TRY(run_build(self, &step, &own->table));
    own->planes = step.type ? NULL : own->planes;
    PXL_TRY(apply_type(self, step.type, &own->image));
    return step.type && self->recipe->keep_alpha ? rescale_alpha(self, input->image, &own->image)
                                                 : PXL_OK;
}

static pxl_status add_supplies(const builder *self)
{
    for (size_t i = 0; i < self->recipe->supply_count; i++) {
        pxl_supply *supply = &self->recipe->supplies[i];
        supply->stage = NULL;
        if (!supply->image)
            continue;
        supply->shape = pxl_shape_of_image(supply->image);
        PXL_TRY(pxl_add_stage(self->graph, &(pxl_stage){.shape = supply->shape}, &supply->stage));
        self->supplied[i].image = supply->stage;
    }
    PXL_REQUIRE(self->supplied[0].image);
    if (self->recipe->component >= 0)
        return take_component(self, self->recipe->component, &self->after[0]);
    self->after[0] = self->supplied[0];
    return PXL_OK;
}

static pxl_status cut_region(const builder *self, const pxl_stage **image)
{
    const pxl_region *region = &self->recipe->region;
    const pxl_format packed = (*image)->shape.packed;
    const pxl_format_info *format = pxl_format_describe(packed);
    if (packed && (packed != pxl_format_of(format->component_count, format->sample_type) ||
                   (*image)->shape.range == PXL_RANGE_LIMITED))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "a region is cut from full-range grey, RGB or one of those with alpha, and "
                        "the result is %s%s; convert it afterwards",
                        (*image)->shape.range == PXL_RANGE_LIMITED ? "limited-range " : "",
                        format->name);
    PXL_TRY(planes_of(self, &(result){.image = *image}, image));
    const pxl_shape *shape = &(*image)->shape;
    pxl_move move = pxl_move_of(shape);
    for (unsigned axis = 0; axis < 3; axis++) {
        if (pxl_add(region->origin[axis], region->size[axis]) > (uint64_t)shape->size[axis])
            return PXL_FAIL(
                PXL_ERROR_ARGUMENT,
                "along %c, a region of %" PRIu64 " from %" PRIu64 " reaches outside the %s result",
                "xyz"[axis], region -> size[axis], region -> origin[axis], pxl_size_of(shape).text);
        move.offset[axis] = (int64_t)region->origin[axis];
        move.size[axis] = (int64_t)region->size[axis];
    }
    return pxl_add_move(self->graph, *image, &move, image);
}

static pxl_status build_all(const builder *self, const pxl_stage **outputs)
{
    const pxl_recipe *recipe = self->recipe;
    PXL_TRY(add_supplies(self));
    for (size_t i = 0; i < recipe->step_count; i++) {
        const pxl_status status = build_step(self, i);
        if (status != PXL_OK)
            return PXL_FAIL(status, "%s: %s", recipe->steps[i].operation->name, pxl_last_error());
    }
    for (size_t i = 0; i < pxl_recipe_output_count(recipe); i++) {
        const result *own =
            &self->after[recipe->output_count ? recipe->outputs[i] : recipe->step_count];
        outputs[i] = own->table ? own->table : own->image;
        if (!own->table && self->graph->is_for_region)
            PXL_TRY(cut_region(self, &outputs[i]));
        if (!own->table && !outputs[i]->shape.packed && outputs[i]->shape.channels > 1)
            PXL_TRY(pxl_add_pack(self->graph, outputs[i], &outputs[i]));
    }
    return PXL_OK;
}

pxl_status pxl_recipe_build(pxl_recipe *recipe, pxl_graph *graph, const pxl_stage **outputs)
{
    result *results = calloc(recipe->supply_count + recipe->step_count + 1, sizeof *results);
    if (!results)
        return PXL_OUT_OF_MEMORY("the steps");
    graph->is_for_region = recipe->region.size[0] > 0;
    const builder self = {recipe, graph, results, results + recipe->supply_count};
    const pxl_status status = build_all(&self, outputs);
    free(results);
    return status;
}
