/* Labels in a narrower type. Saturating would merge objects, so a survey first finds the ids' ends.
 */
#include "ops/measure/narrow.h"

#include "ops/values/map.h"
#include "ops/values/tally.h"
#include "ops/values/values.h"

static bool holds(pxl_sample_type type, double least, double greatest)
{
    return !(least < pxl_lowest_of(type) || greatest > pxl_highest_of(type));
}

bool pxl_narrows_labels(const pxl_shape *shape, pxl_sample_type type)
{
    return shape->kind == PXL_KIND_LABELS && type && type != PXL_SAMPLE_F32 &&
           (shape->type == PXL_SAMPLE_F32 ||
            !holds(type, pxl_lowest_of(shape->type), pxl_highest_of(shape->type)));
}

static pxl_status survey_ids(pxl_survey *survey)
{
    const pxl_shape *shape = &survey->stage->shape;
    for (unsigned channel = 0; channel < shape->channels; channel++) {
        double ends[2];
        PXL_TRY(pxl_find_extremes(survey, channel, ends));
        if (!holds(shape->type, ends[0], ends[1]))
            return PXL_FAIL(PXL_ERROR_DATA,
                            "there is a label %.0f, and %s holds %.0f to %.0f, so objects would "
                            "merge; choose a wider type, or close gaps with 'relabel' first",
                            ends[holds(shape->type, ends[0], 0)], pxl_sample_type_name(shape->type),
                            pxl_lowest_of(shape->type), pxl_highest_of(shape->type));
    }
    return PXL_OK;
}

static pxl_status run_copy(const pxl_work *work)
{
    const map_recipe copy = pxl_typed_recipe(MAP_COPY, work->stage->shape.type);
    return pxl_launch_map(work, &copy, &work->from[0][0], NULL, &work->to[0]);
}

pxl_status pxl_add_checked_cast(pxl_graph *graph, const pxl_stage *input, pxl_sample_type type,
                                const pxl_stage **result)
{
    static const pxl_stage_type narrowing = {.run = run_copy, .survey = survey_ids};
    if (!pxl_narrows_labels(&input->shape, type))
        return pxl_add_cast(graph, input, type, result);
    pxl_stage stage = {.type = &narrowing, .inputs = {input}, .shape = input->shape};
    stage.shape.type = type;
    return pxl_add_stage(graph, &stage, result);
}
