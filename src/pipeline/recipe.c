#include "pipeline/recipe.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static pxl_status add_supply(pxl_recipe *self, const char *name)
{
    if (self->supply_count > PXL_MOST_WANTED_IMAGES)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "steps name at most %d images",
                        PXL_MOST_WANTED_IMAGES);
    pxl_supply *supplies = realloc(self->supplies, (self->supply_count + 1) * sizeof *supplies);
    if (!supplies)
        return PXL_OUT_OF_MEMORY("a step");
    self->supplies = supplies;
    supplies[self->supply_count++] = (pxl_supply){.name = name};
    return PXL_OK;
}

pxl_status pxl_recipe_init(pxl_recipe *recipe)
{
    recipe->component = -1;
    return add_supply(recipe, "@input");
}

void pxl_recipe_clear(pxl_recipe *recipe)
{
    for (size_t i = 0; i < recipe->step_count; i++)
        pxl_parsed_step_clear(&recipe->steps[i]);
    free(recipe->steps);
    free(recipe->supplies);
}

pxl_supply *pxl_recipe_supply(const pxl_recipe *recipe, const char *name)
{
    for (size_t i = 0; i < recipe->supply_count; i++)
        if (strcmp(recipe->supplies[i].name, name) == 0)
            return &recipe->supplies[i];
    return NULL;
}

const pxl_parsed_step *pxl_recipe_step_named(const pxl_recipe *recipe, size_t count,
                                             const char *name)
{
    while (name[0] == '@' && count-- > 0)
        if (recipe->steps[count].as && strcmp(recipe->steps[count].as, name + 1) == 0)
            return &recipe->steps[count];
    return NULL;
}

static pxl_status refuse_unknown_result(const pxl_recipe *self, const pxl_parsed_step *step,
                                        const char *name)
{
    pxl_suggestion suggestion = {.wanted = name + 1};
    pxl_suggestion_offer(&suggestion, "input");
    for (size_t i = 0; i < self->step_count; i++)
        if (self->steps[i].as)
            pxl_suggestion_offer(&suggestion, self->steps[i].as);
    if (suggestion.best)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%s: there is no %.100s; did you mean @%s?",
                        step->operation->name, name, suggestion.best);
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "%s: there is no %.100s; give an earlier step as=%.100s, or leave out "
                    "the @ for an image from elsewhere",
                    step->operation->name, name, name + 1);
}

static pxl_status note_images(pxl_recipe *self, const pxl_parsed_step *step)
{
    for (size_t i = 0; i <= PXL_MOST_OPTIONS; i++) {
        const char *name = pxl_image_named_by(step, i);
        if (!name || pxl_recipe_supply(self, name) ||
            pxl_recipe_step_named(self, self->step_count, name))
            continue;
        if (name[0] == '@' && pxl_channel_in_name(name + 1) < 0)
            return refuse_unknown_result(self, step, name);
        PXL_TRY(add_supply(self, name));
    }
    return PXL_OK;
}

pxl_status pxl_recipe_add_step(pxl_recipe *recipe, const char *text)
{
    if (recipe->step_count == PXL_PIPELINE_MAX_STEPS)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "a pipeline has at most %d steps",
                        PXL_PIPELINE_MAX_STEPS);
    pxl_parsed_step *steps = realloc(recipe->steps, (recipe->step_count + 1) * sizeof *steps);
    if (!steps)
        return PXL_OUT_OF_MEMORY("a step");
    recipe->steps = steps;
    pxl_parsed_step *step = &steps[recipe->step_count];
    const size_t supply_count = recipe->supply_count;
    pxl_status status = pxl_parse_step(text, step);
    if (status == PXL_OK)
        status = note_images(recipe, step);
    if (status == PXL_OK) {
        recipe->step_count++;
    } else {
        recipe->supply_count = supply_count;
        pxl_parsed_step_clear(step);
    }
    return status;
}
