/* The stage that finds an image's threshold and applies it. */
#include "base/text.h"
#include "ops/masks/masks.h"
#include "ops/values/map.h"
#include "ops/values/tally.h"

#include <pixlane/parts.h>

#include <float.h>
#include <string.h>

typedef struct thresholding {
    pxl_method method;
    map_recipe recipe;
    bool has_warned;
} thresholding;

static double value_by(pxl_method method, pxl_sample_type type, const double ends[2],
                       const uint64_t counts[PXL_THRESHOLD_BINS])
{
    double threshold = isnan(ends[1]) ? 0 : ends[1];
    if (counts[0] && counts[PXL_THRESHOLD_BINS - 1])
        threshold = pxl_bin_value(ends, PXL_THRESHOLD_BINS, pxl_choose_threshold(method, counts));
    /* Rounding up could make it the greatest sample, where few floats lie between the ends. */
    if (type == PXL_SAMPLE_F32 && (float)threshold > threshold)
        threshold = nextafterf((float)threshold, -INFINITY);
    return threshold;
}

static pxl_status find_method(const char *name, pxl_method *method)
{
    const char *next = PXL_METHODS;
    for (int nth = 0; *next; nth++) {
        char word[sizeof PXL_METHODS];
        const int length = (int)strcspn(next, "|");
        snprintf(word, sizeof word, "%.*s", length, next);
        *method = (pxl_method)nth;
        if (pxl_same_name(word, name))
            return PXL_OK;
        next += length + (next[length] != 0);
    }
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "the method is one of " PXL_METHODS ", not '%.100s'", name);
}

pxl_status pxl_threshold_value(const char *method, pxl_sample_type type, double min, double max,
                               const uint64_t counts[PXL_THRESHOLD_BINS], double *value)
{
    PXL_REQUIRE(method);
    PXL_REQUIRE(counts);
    PXL_REQUIRE(value);
    pxl_method found;
    PXL_TRY(find_method(method, &found));
    if (!pxl_sample_type_name(type))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%d is no sample type", (int)type);
    uint64_t samples = 0;
    for (unsigned bin = 0; bin < PXL_THRESHOLD_BINS; bin++)
        samples = pxl_add(samples, counts[bin]);
    if (samples > PXL_MOST_IMAGE_PIXELS)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the counts come to more than 2^50, which no image has");
    const bool is_empty = samples == 0 && isnan(min) && isnan(max);
    if (!is_empty && !(-FLT_MAX <= min && min <= max && max <= FLT_MAX))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "%g and %g are not an image's least and greatest finite values", min, max);
    *value = value_by(found, type, (const double[]){min, max}, counts);
    return PXL_OK;
}

/* It looks for the bin that is furthest below a line from the peak, which an empty one wins. */
static void warn_of_gaps(const pxl_survey *survey, thresholding *settings, const double ends[2])
{
    const bool has_gaps = survey->stage->inputs[0]->shape.type != PXL_SAMPLE_F32 &&
                          ends[1] - ends[0] > 1 && ends[1] - ends[0] < PXL_THRESHOLD_BINS - 1;
    if (settings->method != PXL_TRIANGLE || !has_gaps || settings->has_warned)
        return;
    settings->has_warned = true;
    pxl_device_log(
        survey->queue->device, PXL_LOG_WARNING,
        "threshold: values from %g to %g leave gaps among the %d bins, which may mislead "
        "the triangle method; blur the image into f32 first, or use another method",
        ends[0], ends[1], PXL_THRESHOLD_BINS);
}

static pxl_status survey_threshold(pxl_survey *survey)
{
    thresholding *settings = survey->settings;
    double ends[2] = {NAN, NAN};
    uint64_t counts[PXL_THRESHOLD_BINS];
    PXL_TRY(pxl_count_bins(survey, 0, ends, PXL_THRESHOLD_BINS, counts));
    const pxl_sample_type type = survey->stage->inputs[0]->shape.type;
    warn_of_gaps(survey, settings, ends);
    settings->recipe =
        pxl_test_recipe(type, ORDER_GREATER, value_by(settings->method, type, ends, counts));
    return PXL_OK;
}

static pxl_status run_threshold(const pxl_work *work)
{
    const thresholding *settings = work->settings;
    return pxl_launch_map(work, &settings->recipe, &work->from[0][0], NULL, &work->to[0]);
}

pxl_status pxl_add_threshold(pxl_graph *graph, const pxl_stage *input, pxl_method method,
                             const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_threshold, .survey = survey_threshold};
    thresholding settings = {.method = method};
    pxl_stage stage = {
        .type = &type,
        .inputs = {input},
        .shape = input->shape,
        .settings = &settings,
        .settings_size = sizeof settings,
    };
    stage.shape.type = PXL_SAMPLE_U8;
    stage.shape.kind = PXL_KIND_MASK;
    return pxl_add_stage(graph, &stage, result);
}
