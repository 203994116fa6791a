/* relabel, filter-labels and remove-edge-labels: a census decides each label's new number. */
#include "ops/measure/measure.h"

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
    pxl_answers numbers;
} sieve;

static pxl_status begin_sifting(void *user, size_t rows)
{
    sieve *self = user;
    pxl_answers_clear(&self->numbers);
    return pxl_answers_create(rows, &self->numbers);
}

static void sift(void *user, size_t first_row, const pxl_object *objects, size_t count)
{
    const sieve *self = user;
    for (size_t i = 0; i < count; i++) {
        self->numbers.keys[first_row + i] = objects[i].key;
        self->numbers.words[first_row + i] =
            is_kept(self->survey->settings, &self->survey->stage->shape, &objects[i]);
    }
}

static pxl_status survey_selection(pxl_survey *survey)
{
    selection *rule = survey->settings;
    sieve self = {.survey = survey};
    const pxl_visitor visitor = {begin_sifting, sift, &self};
    pxl_status status = pxl_visit_objects(survey, rule->edge_axes ? TALLY_SHAPES : GATHER_AREA,
                                          &visitor, rule->step, &rule->has_warned);
    if (status == PXL_OK) {
        uint32_t kept = 0;
        for (size_t row = 0; row < self.numbers.count; row++)
            self.numbers.words[row] = self.numbers.words[row] ? ++kept : 0;
        status = pxl_map_labels(survey, &self.numbers);
    }
    pxl_answers_clear(&self.numbers);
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
