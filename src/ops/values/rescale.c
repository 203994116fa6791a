/* Mapping a range of values, which may be the image's own, onto a type's. */
#include "ops/values/map.h"
#include "ops/values/steps.h"
#include "ops/values/tally.h"

typedef struct rescaling {
    double ends[2]; /* NaN for the image's own */
    double percents[2];
    bool has_percents;
    map_recipe recipes[PXL_MOST_CHANNELS];
} rescaling;

static pxl_status survey_ends(pxl_survey *survey)
{
    rescaling *settings = survey->settings;
    const pxl_shape *from = &survey->stage->inputs[0]->shape;
    for (unsigned channel = 0; channel < from->channels; channel++) {
        double own[2];
        if (settings->has_percents)
            PXL_TRY(pxl_find_percentiles(survey, channel, settings->percents, 2, own));
        else
            PXL_TRY(pxl_find_extremes(survey, channel, own));
        double ends[2] = {settings->ends[0], settings->ends[1]};
        pxl_complete_ends(ends, isnan(own[0]) ? (const double[]){0, 0} : own);
        settings->recipes[channel] =
            pxl_rescale_recipe(from->type, ends[0], ends[1], survey->stage->shape.type);
    }
    return PXL_OK;
}

static pxl_status run_rescale(const pxl_work *work)
{
    const rescaling *settings = work->settings;
    return pxl_launch_map(work, &settings->recipes[work->channel], &work->from[0][0], NULL,
                          &work->to[0]);
}

static pxl_status read_percents(const pxl_value *value, rescaling *settings)
{
    settings->has_percents = value->is_given;
    if (!value->is_given)
        return PXL_OK;
    if (!isnan(settings->ends[0]) || !isnan(settings->ends[1]))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "give 'percentile', or 'min' and 'max', but not both");
    const double first = value->numbers[0];
    settings->percents[0] = value->count == 1 ? fmin(first, 100 - first) : first;
    settings->percents[1] = value->count == 1 ? fmax(first, 100 - first) : value->numbers[1];
    if (value->count > 2 || settings->percents[0] > settings->percents[1])
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "'percentile' takes one number, or a lower and a higher one: 1x99.8");
    return PXL_OK;
}

pxl_status pxl_build_rescale(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type by_survey = {.run = run_rescale, .survey = survey_ends};
    const pxl_shape *from = &step->input->shape;
    const pxl_sample_type type = pxl_step_type(step, from->type);
    rescaling settings = {0};
    PXL_TRY(pxl_step_ends(step, settings.ends));
    PXL_TRY(read_percents(pxl_step_value(step, "percentile"), &settings));
    if (!isnan(settings.ends[0]) && !isnan(settings.ends[1]))
        return pxl_add_map(step->graph,
                           pxl_rescale_recipe(from->type, settings.ends[0], settings.ends[1], type),
                           step->input, NULL, type, PXL_KIND_INTENSITY, result);
    pxl_stage stage = {
        .type = &by_survey,
        .inputs = {step->input},
        .shape = *from,
        .settings = &settings,
        .settings_size = sizeof settings,
    };
    stage.shape.type = type;
    stage.shape.kind = PXL_KIND_INTENSITY;
    return pxl_add_stage(step->graph, &stage, result);
}
