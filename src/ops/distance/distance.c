/* `distance`: a walk along whole rows, then one along whole columns for each other axis. */
#include "base/error.h"
#include "graph/survey.h"
#include "ops/distance/distance_interface.h"
#include "ops/geometry/geometry.h"

/* Enough to keep the largest GPU busy. */
#define WANTED_LANES 262144
#define LEAST_BAND_SHIFT 6
#define MOST_BAND_SHIFT 10
/* Of a squared distance, which leaves room for the sums that compare two. */
#define MOST_COST 0x1p61
#define MOST_WEIGHT_ERROR 1e-5

extern const pxl_module pxl_distance_module;

typedef struct distance_settings {
    unsigned axes[2]; /* of the walks along columns */
    unsigned axis_count;
    uint64_t weights[3];
    double unit;
} distance_settings;

typedef struct column_walk {
    envelope_params params;
    unsigned axis;
    bool prefers_rows;
} column_walk;

static uint32_t bits_of(int64_t value)
{
    return 64 - __builtin_clzll(value);
}

static pxl_status launch(const pxl_work *work, const char *kernel, uint64_t groups,
                         const void *params, size_t size, uint32_t weight)
{
    const pxl_launch made = {
        .params = params,
        .params_size = size,
        .buffers = {work->from[0][0].buffer, work->to[0].buffer, work->scratch},
        .weight = weight,
    };
    return pxl_work_launch(work, &pxl_distance_module, kernel, groups, made);
}

static uint32_t row_words_of(int64_t width)
{
    uint32_t words = 1;
    for (unsigned level = 0; MARK_WORDS(width, level) > 1; level++)
        words += MARK_WORDS(width, level);
    return words;
}

static uint64_t row_scratch_bytes(const void *user, pxl_box box)
{
    (void)user;
    return pxl_multiply(pxl_box_side(box, 1) * pxl_box_side(box, 2),
                        row_words_of(box.to[0]) * sizeof(uint32_t));
}

static pxl_status visit_rows(const pxl_work *work)
{
    uint64_t groups;
    marks_params params = {.from = work->from[0][0].grid,
                           .to = work->to[0].grid,
                           .sweep = pxl_sweep_of(work->box, &groups),
                           .rows = pxl_box_side(work->box, 1) * pxl_box_side(work->box, 2),
                           .row_words = row_words_of(work->box.to[0])};
    for (; params.level_start < params.row_words; params.level++) {
        const uint32_t words = MARK_WORDS(work->box.to[0], params.level);
        PXL_TRY(launch(work, "distance_mark", pxl_divide_up(params.rows * words, DISTANCE_ITEMS),
                       &params, sizeof params, 1));
        params.level_start += words;
    }
    return launch(work, "distance_in_rows", groups, &params, sizeof params, 1);
}

/* The longest bands that leave work for every lane. The result does not depend on them. */
static envelope_params cut_into_bands(const column_walk *walk, pxl_box box)
{
    envelope_params params = walk->params;
    const uint64_t length = box.to[walk->axis];
    params.columns =
        pxl_round_up(pxl_box_side(box, 0), TILE_STEP) * pxl_box_side(box, 3 - walk->axis);
    params.band_shift = MOST_BAND_SHIFT;
    while (!walk->prefers_rows && params.band_shift > LEAST_BAND_SHIFT &&
           pxl_multiply(params.columns, pxl_divide_up(length, 1U << params.band_shift)) <
               WANTED_LANES)
        params.band_shift--;
    params.bands = pxl_divide_up(length, 1U << params.band_shift);
    return params;
}

static uint64_t column_scratch_bytes(const void *user, pxl_box box)
{
    const column_walk *walk = user;
    const envelope_params params = cut_into_bands(walk, box);
    return pxl_multiply(params.columns, (box.to[walk->axis] + params.bands) * 2 * sizeof(uint32_t));
}

static pxl_status visit_columns(const pxl_work *work)
{
    const column_walk *walk = work->settings;
    envelope_params params = cut_into_bands(walk, work->box);
    params.from = walk->axis == 2 ? pxl_turned_grid(work->from[0][0].grid) : work->from[0][0].grid;
    params.to = walk->axis == 2 ? pxl_turned_grid(work->to[0].grid) : work->to[0].grid;
    const uint64_t across = pxl_divide_up(params.columns, DISTANCE_ITEMS);
    const uint32_t weight = pxl_min(1U << params.band_shift, params.to.to[1]);
    PXL_TRY(launch(work, "distance_stack", across * params.bands, &params, sizeof params, weight));
    for (params.span = 1; params.span < params.bands;) {
        const uint64_t nodes = pxl_divide_up(params.bands, params.span) / 2;
        params.span *= 2;
        PXL_TRY(launch(work, "distance_join", across * nodes, &params, sizeof params, 1));
    }
    return launch(work, "distance_follow", across * params.bands, &params, sizeof params, weight);
}

static pxl_status walk_columns(pxl_survey *survey, unsigned nth, pxl_store *from, pxl_store *to)
{
    const distance_settings *settings = survey->settings;
    const unsigned axis = settings->axes[nth];
    const float unit = (float)settings->unit;
    column_walk columns = {
        .params = {.weights = {settings->weights[0], settings->weights[settings->axes[0]],
                               settings->weights[axis]},
                   .low_bits = bits_of(survey->stage->shape.size[0]),
                   .is_last = nth + 1 == settings->axis_count,
                   .unit = unit,
                   .excess = (float)(settings->unit - unit)},
        .axis = axis,
        .prefers_rows = survey->graph->prefers_rows,
    };
    pxl_walk walk = {.reads = {from},
                     .writes = to,
                     .scratch_bytes = column_scratch_bytes,
                     .visit = visit_columns,
                     .user = &columns};
    walk.is_uncut[axis] = true;
    return pxl_survey_walk(survey, &walk);
}

/* The walks go to and fro between the result's store and one other. */
static pxl_status survey_distances(pxl_survey *survey)
{
    const distance_settings *settings = survey->settings;
    pxl_store *other;
    PXL_TRY(pxl_survey_add_store(survey, &survey->stage->shape, &other));
    pxl_walk rows = {.reads = {survey->inputs[0]},
                     .writes = settings->axis_count == 1 ? other : survey->output,
                     .is_uncut = {true},
                     .scratch_bytes = row_scratch_bytes,
                     .visit = visit_rows};
    PXL_TRY(pxl_survey_walk(survey, &rows));
    if (settings->axis_count == 2)
        PXL_TRY(walk_columns(survey, 0, survey->output, other));
    return walk_columns(survey, settings->axis_count - 1, other, survey->output);
}

/* The shorter axis comes first, since steps along it share a sample with those along x. */
static pxl_status choose_axes(const pxl_shape *shape, distance_settings *settings)
{
    const int64_t *size = shape->size;
    const unsigned longer = size[2] > size[1] ? 2 : 1;
    const bool has_both = size[3 - longer] > 1;
    settings->axis_count = has_both ? 2 : 1;
    settings->axes[0] = has_both ? 3 - longer : longer;
    settings->axes[1] = longer;
    if (has_both && bits_of(size[0]) + bits_of(size[3 - longer] - 1) > 32)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "a %s stack is too large: its width times the less of its height and depth "
                        "should be within 2^30; crop it",
                        pxl_size_of(shape).text);
    return PXL_OK;
}

/* Says whether the weights in this unit are small enough, and as exact as `tolerance`. */
static bool try_unit(const int64_t size[3], const double spacing[3], double unit, double tolerance,
                     distance_settings *settings)
{
    double cost = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        const double weight = size[axis] > 1 ? spacing[axis] / unit * (spacing[axis] / unit) : 0;
        cost += weight * (double)size[axis] * (double)size[axis];
        if (cost > 2 * MOST_COST || fabs(round(weight) - weight) > tolerance * weight)
            return false;
        settings->weights[axis] = (uint64_t)round(weight);
    }
    settings->unit = unit;
    return true;
}

/* The least spacing gives small numbers, which divide faster. Else they are as large as can be. */
static pxl_status choose_weights(const pxl_step *step, distance_settings *settings)
{
    const int64_t *size = step->input->shape.size;
    double spacing[3];
    pxl_step_axes(step, "spacing", 1, spacing);
    double least = fmax(spacing[0], fmax(spacing[1], spacing[2]));
    double diagonal = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (size[axis] == 1)
            continue;
        least = fmin(least, spacing[axis]);
        diagonal += spacing[axis] * spacing[axis] * (double)size[axis] * (double)size[axis];
    }
    if (try_unit(size, spacing, least, 1e-15, settings) ||
        try_unit(size, spacing, sqrt(diagonal / MOST_COST), MOST_WEIGHT_ERROR, settings))
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "the image's diagonal is %.3g times the least `spacing`, and past 6e6 times "
                    "distances would not be exact; make the spacings equal, or crop the image",
                    sqrt(diagonal) / least);
}

static pxl_status build_distance(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type surveying = {.survey = survey_distances};
    distance_settings settings = {0};
    PXL_TRY(choose_axes(&step->input->shape, &settings));
    PXL_TRY(choose_weights(step, &settings));
    pxl_stage stage = {.type = &surveying,
                       .inputs = {step->input},
                       .shape = step->input->shape,
                       .settings = &settings,
                       .settings_size = sizeof settings,
                       .extra_nanoseconds = 40};
    stage.shape.type = PXL_SAMPLE_F32;
    stage.shape.kind = PXL_KIND_INTENSITY;
    return pxl_add_stage(step->graph, &stage, result);
}

static const pxl_operation operations[] = {
    {.name = "distance",
     .summary = "The exact Euclidean distance to the nearest background pixel",
     .details = "As SciPy's distance_transform_edt, in f32: the background gives 0, and what is "
                "outside the image does not count. Without any background, every distance is "
                "infinity. NaN is foreground.",
     .example = "distance:spacing=1x1x2.5",
     .build = build_distance,
     .traits = PXL_CHANGES_VALUES | PXL_REFUSES_COLOR,
     .options = {{.name = "spacing",
                  .type = PXL_OPTION_AXES,
                  .default_value = "1",
                  .least = 1e-9,
                  .most = 1e9,
                  .help = "the length of a step along each axis; the pixel size is not used"}}},
};

const pxl_family pxl_distance_family = {"Masks", operations, PXL_COUNT(operations)};
