/* The steps that describe an image's values in a table. */
#include "ops/values/map.h"
#include "ops/values/steps.h"
#include "ops/values/tally.h"

#include <string.h>

#define NAME_SIZE 24

typedef struct percentiles {
    unsigned count;
    double percents[PXL_MOST_PERCENTILES];
    char names[PXL_MOST_PERCENTILES][NAME_SIZE];
} percentiles;

typedef struct histogram {
    double ends[2];
    unsigned bins;
} histogram;

static const pxl_shape *shape_of(const pxl_survey *survey)
{
    return &survey->stage->inputs[0]->shape;
}

/* Colour has this many rows for each component. */
static pxl_status start_table(pxl_survey *survey, unsigned rows)
{
    const unsigned channels = shape_of(survey)->channels;
    PXL_TRY(pxl_table_create((uint64_t)rows * channels, &survey->table));
    if (channels == 1)
        return PXL_OK;
    int64_t *components;
    PXL_TRY(pxl_table_add_integers(survey->table, "component", &components));
    for (unsigned row = 0; row < rows * channels; row++)
        components[row] = row / rows;
    return PXL_OK;
}

static pxl_status add_table_stage(const pxl_step *step, const pxl_stage_type *type, void *settings,
                                  size_t size, const pxl_stage **result)
{
    const pxl_stage stage = {
        .type = type,
        .inputs = {step->input},
        .shape = step->input->shape,
        .settings = settings,
        .settings_size = size,
    };
    return pxl_add_stage(step->graph, &stage, result);
}

/* Whether no image of this shape could have a sum that is not an int64_t. */
static bool has_whole_sum(const pxl_shape *shape)
{
    const uint64_t most = (uint64_t)pxl_highest_of(shape->type) + 1;
    return shape->type != PXL_SAMPLE_F32 &&
           pxl_multiply(pxl_box_pixels(pxl_whole_box(shape)), most) <= INT64_MAX;
}

static pxl_status add_summaries(pxl_survey *survey)
{
    enum {
        LEAST,
        GREATEST,
        MEAN,
        DEVIATION,
        VARIANCE,
        COLUMNS
    };
    static const char *const names[COLUMNS] = {"min", "max", "mean", "std", "variance"};
    int64_t *counts;
    double *columns[COLUMNS];
    PXL_TRY(pxl_table_add_integers(survey->table, "count", &counts));
    for (unsigned i = 0; i < COLUMNS; i++)
        PXL_TRY(pxl_table_add_doubles(survey->table, names[i], &columns[i]));
    int64_t *whole_sums = NULL;
    double *sums = NULL;
    if (has_whole_sum(shape_of(survey)))
        PXL_TRY(pxl_table_add_integers(survey->table, "sum", &whole_sums));
    else
        PXL_TRY(pxl_table_add_doubles(survey->table, "sum", &sums));
    for (unsigned row = 0; row < shape_of(survey)->channels; row++) {
        pxl_summary summary;
        PXL_TRY(pxl_summarize(survey, row, &summary));
        counts[row] = (int64_t)summary.count;
        columns[LEAST][row] = summary.least;
        columns[GREATEST][row] = summary.greatest;
        columns[MEAN][row] = summary.mean;
        columns[DEVIATION][row] = sqrt(summary.variance);
        columns[VARIANCE][row] = summary.variance;
        if (whole_sums)
            whole_sums[row] = summary.whole_sum;
        if (sums)
            sums[row] = summary.sum;
    }
    return PXL_OK;
}

static pxl_status survey_statistics(pxl_survey *survey)
{
    const percentiles *wanted = survey->settings;
    PXL_TRY(start_table(survey, 1));
    PXL_TRY(add_summaries(survey));
    double *columns[PXL_MOST_PERCENTILES];
    const unsigned count = wanted->count;
    for (unsigned i = 0; i < count; i++)
        PXL_TRY(pxl_table_add_doubles(survey->table, wanted->names[i], &columns[i]));
    for (unsigned row = 0; count > 0 && row < shape_of(survey)->channels; row++) {
        double values[PXL_MOST_PERCENTILES];
        PXL_TRY(pxl_find_percentiles(survey, row, wanted->percents, count, values));
        for (unsigned i = 0; i < count; i++)
            columns[i][row] = values[i];
    }
    return PXL_OK;
}

/* "p50" or "p99.5", in any locale. */
static void name_percentile(double percent, char name[NAME_SIZE])
{
    const unsigned millionths = (unsigned)lround(percent * 1e6);
    int length = snprintf(name, NAME_SIZE, "p%u.%06u", millionths / 1000000, millionths % 1000000);
    while (name[length - 1] == '0')
        length--;
    name[length - (name[length - 1] == '.')] = '\0';
}

pxl_status pxl_build_statistics(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = survey_statistics, .gives_table = true};
    _Static_assert(PXL_MOST_NUMBERS <= PXL_MOST_PERCENTILES, "every list fits");
    const pxl_value *value = pxl_step_value(step, "percentiles");
    percentiles wanted = {.count = value->count};
    for (unsigned i = 0; i < wanted.count; i++) {
        wanted.percents[i] = value->numbers[i];
        name_percentile(value->numbers[i], wanted.names[i]);
        for (unsigned earlier = 0; earlier < i; earlier++)
            if (strcmp(wanted.names[earlier], wanted.names[i]) == 0)
                return PXL_FAIL(PXL_ERROR_ARGUMENT, "'percentiles' has %s twice; give it once",
                                wanted.names[i] + 1);
    }
    return add_table_stage(step, &type, &wanted, sizeof wanted, result);
}

static pxl_status survey_histogram(pxl_survey *survey)
{
    const histogram *wanted = survey->settings;
    PXL_TRY(start_table(survey, wanted->bins));
    double *values;
    int64_t *counts;
    PXL_TRY(pxl_table_add_doubles(survey->table, "value", &values));
    PXL_TRY(pxl_table_add_integers(survey->table, "count", &counts));
    for (unsigned channel = 0; channel < shape_of(survey)->channels; channel++) {
        const size_t first = (size_t)channel * wanted->bins;
        double ends[2] = {wanted->ends[0], wanted->ends[1]};
        PXL_TRY(pxl_count_bins(survey, channel, ends, wanted->bins, (uint64_t *)counts + first));
        for (unsigned bin = 0; bin < wanted->bins; bin++)
            values[first + bin] = pxl_bin_value(ends, wanted->bins, bin);
    }
    return PXL_OK;
}

pxl_status pxl_build_histogram(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = survey_histogram, .gives_table = true};
    histogram wanted = {.bins = (unsigned)pxl_step_value(step, "bins")->numbers[0]};
    PXL_TRY(pxl_step_ends(step, wanted.ends));
    const pxl_sample_type own = step->input->shape.type;
    const pxl_sample_type wide = pxl_widest_like(own);
    for (unsigned i = 0; i < 2 && own != PXL_SAMPLE_F32; i++) {
        const double end = wanted.ends[i];
        if (!isnan(end) && pxl_number_of_key(pxl_key_of_number(end, wide), wide) != end)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "for %s samples, '%s' is a whole number from %.0f to %.0f; for others, "
                            "use convert:type=f32 first",
                            pxl_sample_type_name(own), i ? "max" : "min", pxl_lowest_of(wide),
                            pxl_highest_of(wide));
    }
    return add_table_stage(step, &type, &wanted, sizeof wanted, result);
}
