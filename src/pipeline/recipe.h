/* A pipeline's steps and outputs, and the graph that they become for images of given shapes. */
#ifndef PXL_PIPELINE_RECIPE_H
#define PXL_PIPELINE_RECIPE_H

#include "pipeline/step_text.h"

#include <pixlane/pipeline.h>

#define PXL_MOST_WANTED_IMAGES 256

/* An image that the caller supplies. */
typedef struct pxl_supply {
    const char *name;
    const pxl_image *image; /* may be null */
    /* As of the graph. */
    pxl_shape shape;
    const pxl_stage *stage; /* null if there was no image */
} pxl_supply;

typedef struct pxl_recipe {
    pxl_parsed_step *steps;
    size_t step_count;
    size_t outputs[PXL_PIPELINE_MAX_OUTPUTS]; /* how many steps come before each */
    size_t output_count;
    pxl_supply *supplies; /* the first is the input */
    size_t supply_count;
    int component; /* or -1 */
    bool keep_alpha;
    bool is_alpha_opacity;
    pxl_region region; /* of each output; without a size, all of it */
} pxl_recipe;

/* It starts zeroed, and is to be cleared even after a failure. */
pxl_status pxl_recipe_init(pxl_recipe *recipe);
void pxl_recipe_clear(pxl_recipe *recipe);

/* After a failure the recipe is as it was. */
pxl_status pxl_recipe_add_step(pxl_recipe *recipe, const char *text);

/* Null if no step wants it. */
pxl_supply *pxl_recipe_supply(const pxl_recipe *recipe, const char *name);

/* The latest of the first `count` steps to give its result this name (with its @), or null. */
const pxl_parsed_step *pxl_recipe_step_named(const pxl_recipe *recipe, size_t count,
                                             const char *name);

static inline size_t pxl_recipe_output_count(const pxl_recipe *recipe)
{
    return recipe->output_count ? recipe->output_count : 1;
}

/* Builds an empty graph for the supplies' images, and gives the stage of each output. */
pxl_status pxl_recipe_build(pxl_recipe *recipe, pxl_graph *graph, const pxl_stage **outputs);

#endif
