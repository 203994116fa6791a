/* relabel, filter-labels and remove-edge-labels: a census decides each label's new number. */
#include "ops/measure/measure.h"

#include "ops/measure/census.h"

#include <inttypes.h>

typedef struct selection {
    uint64_t least_area;
    uint64_t most_area;
    unsigned edge_axes; /* a label goes if it touches either end of one of the first so many */
    const char *step;
    bool has_warned;
} selection;

static bool is_kept(const selection *rule, const pxl_shape *shape, const pxl_object *object)
{
    for (unsigned axis = 0; axis < rule->edge_axes; axis++)
        if (shape->size[axis] > 1 &&
            (object->low[axis] == 0 || object->high[axis] == shape->size[axis] - 1))
            return false;
    return object->area >= rule->least_area && object->area <= rule->most_area;
}

typedef struct sieve {
    const pxl_survey *survey;
    const pxl_answers *numbers;
} sieve;

static void sift(void *user, size_t row, const pxl_object *object)
{
    const sieve *self = user;
    self->numbers->keys[row] = object->key;
    self->numbers->words[row] =
        is_kept(self->survey->settings, &self->survey->stage->shape, object);
}

static void number_labels(const pxl_survey *survey, const pxl_census *census, pxl_answers *numbers)
{
    pxl_for_each_object(census, sift, &(sieve){survey, numbers});
    uint32_t kept = 0;
    for (size_t row = 0; row < numbers->count; row++)
        numbers->words[row] = numbers->words[row] ? ++kept : 0;
}

static pxl_status survey_selection(pxl_survey *survey)
{
    selection *rule = survey->settings;
    pxl_census census;
    pxl_answers numbers = {0};
    pxl_status status =
        pxl_take_census(survey, rule->edge_axes ? TALLY_SHAPES : GATHER_AREA, &census);
    if (status == PXL_OK)
        pxl_warn_if_mask(survey, &census, rule->step, &rule->has_warned);
    if (status == PXL_OK)
        status = pxl_answers_create(census.label_count, &numbers);
    if (status == PXL_OK)
        number_labels(survey, &census, &numbers);
    pxl_census_clear(&census);
    if (status == PXL_OK)
        status = pxl_map_labels(survey, &numbers);
    pxl_answers_clear(&numbers);
    return status;
}

pxl_status pxl_build_selection(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = survey_selection};
    const pxl_value *most = pxl_step_value(step, "max-size");
    selection rule = {(uint64_t)pxl_step_value(step, "min-size")->numbers[0],
                      most->count ? (uint64_t)most->numbers[0] : UINT64_MAX,
                      step->operation->variant - pxl_step_value(step, "axes")->choice,
                      .step = step->operation->name};
    PXL_TRY(pxl_check_labels(step));
    if (rule.least_area > rule.most_area)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "min-size is %" PRIu64 " and max-size only %" PRIu64 ", so nothing is left",
                        rule.least_area, rule.most_area);
    pxl_stage stage = {
        &type, {step->input}, step->input->shape, .settings = &rule, .settings_size = sizeof rule};
    stage.shape.type = PXL_SAMPLE_U32;
    stage.shape.kind = PXL_KIND_LABELS;
    return pxl_add_stage(step->graph, &stage, result);
}
