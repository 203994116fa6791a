/* measure and paint: a census, written out as a table or as an image. */
#include "ops/measure/measure.h"

#include "ops/measure/columns.h"

#include <float.h>
#include <string.h>

#define MOST_COVERINGS 16
#define MOST_SAMPLED_ROWS 4096

static pxl_status count_objects(pxl_survey *survey, pxl_census *census)
{
    return pxl_take_census(survey, survey->inputs[1] ? TALLY_NARROW : TALLY_SHAPES, census);
}

/* 0 where it is not known. */
static double pixel_extent(const pxl_shape *shape)
{
    const double area = shape->pixel_size[0] * shape->pixel_size[1];
    return shape->size[2] > 1 ? area * shape->pixel_size[2] : area;
}

/* Labels from another program's file seldom have a pixel size. */
static const pxl_shape *calibrated_shape(const pxl_stage *stage)
{
    const pxl_shape *labels = &stage->inputs[0]->shape;
    return pixel_extent(labels) == 0 && stage->inputs[1] ? &stage->inputs[1]->shape : labels;
}

static pxl_status add_physical_column(pxl_table *table, const pxl_shape *shape,
                                      const int64_t *areas)
{
    const double extent = pixel_extent(shape);
    double *values;
    if (extent == 0)
        return PXL_OK;
    PXL_TRY(pxl_table_add_doubles(table, shape->size[2] > 1 ? "physical_volume" : "physical_area",
                                  &values));
    pxl_table_set_unit(table, shape->unit);
    for (uint64_t row = 0; row < pxl_table_rows(table); row++)
        values[row] = (double)areas[row] * extent;
    return PXL_OK;
}

typedef struct sheet {
    pxl_columns columns;
    int64_t *integers[COLUMN_COUNT]; /* a column is one of these two */
    double *reals[COLUMN_COUNT];
} sheet;

static void fill_row(void *user, size_t row, const pxl_object *object)
{
    const sheet *self = user;
    pxl_cell cells[COLUMN_COUNT];
    pxl_measure_object(&self->columns, object, cells);
    for (unsigned i = 0; i < self->columns.count; i++) {
        if (self->integers[i])
            self->integers[i][row] = cells[i].integer;
        else
            self->reals[i][row] = cells[i].real;
    }
}

static const int64_t *integers_of(const pxl_table *table, unsigned index)
{
    pxl_column column = {.struct_size = sizeof column};
    pxl_table_column(table, index, &column);
    return column.values;
}

/* Objects' boxes cover an image about once, and those of a picture's grey levels once each. */
static bool is_scattered(const pxl_table *table, const pxl_shape *shape)
{
    const uint64_t rows = pxl_table_rows(table);
    const int64_t *lows[3];
    const int64_t *highs[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        lows[axis] = integers_of(table, COLUMN_LOW + axis);
        highs[axis] = integers_of(table, COLUMN_HIGH + axis);
    }
    const uint64_t step = rows / MOST_SAMPLED_ROWS + 1;
    double covered = 0;
    for (uint64_t row = step / 2; row < rows; row += step) {
        double box = (double)step;
        for (unsigned axis = 0; axis < 3; axis++)
            box *= (double)(highs[axis][row] - lows[axis][row] + 1);
        covered += box;
    }
    return covered > MOST_COVERINGS * (double)pxl_box_pixels(pxl_whole_box(shape));
}

void pxl_warn_if_mask(const pxl_survey *survey, const pxl_census *census, const char *step,
                      bool *has_warned)
{
    const pxl_shape *shape = &survey->stage->inputs[0]->shape;
    /* ImageJ and PNG hold a mask as 0 and 255. */
    const bool is_like_one = shape->kind == PXL_KIND_INTENSITY && shape->type == PXL_SAMPLE_U8 &&
                             census->label_count == 1 &&
                             ((const label_record *)census->records)->id == UINT8_MAX;
    if (*has_warned || (shape->kind != PXL_KIND_MASK && !is_like_one))
        return;
    *has_warned = true;
    pxl_device_log(survey->queue->device, PXL_LOG_WARNING,
                   "%s: the image is a mask, which counts as one object; to take each of its parts "
                   "as one, put 'label' first",
                   step);
}

/* Any integers can be labels, so these are only warnings; each is given once for a series. */
static void warn_unless_labels(pxl_survey *survey, const pxl_census *census)
{
    const pxl_shape *shape = &survey->stage->inputs[0]->shape;
    bool *has_warned = survey->settings;
    pxl_warn_if_mask(survey, census, "measure", has_warned);
    if (*has_warned || shape->kind == PXL_KIND_LABELS || !is_scattered(survey->table, shape))
        return;
    *has_warned = true;
    pxl_device_log(survey->queue->device, PXL_LOG_WARNING,
                   "measure: the image does not look like labels, and each grey value counts as an "
                   "object; put 'voronoi-otsu', or 'threshold' and 'label', first, or use "
                   "'statistics'");
}

pxl_status pxl_tabulate_census(const pxl_stage *stage, const pxl_census *census, pxl_table **table)
{
    sheet self = {.columns = pxl_columns_of(stage)};
    PXL_TRY(pxl_table_create_unfilled(census->label_count, self.columns.count + 1, census->shelf,
                                      table));
    for (unsigned i = 0; i < self.columns.count; i++) {
        char name[32];
        pxl_column_name(i, name);
        PXL_TRY(self.columns.is_integer[i] ? pxl_table_add_integers(*table, name, &self.integers[i])
                                           : pxl_table_add_doubles(*table, name, &self.reals[i]));
    }
    pxl_for_each_object(census, fill_row, &self);
    return add_physical_column(*table, calibrated_shape(stage), self.integers[COLUMN_AREA]);
}

static pxl_status survey_measure(pxl_survey *survey)
{
    pxl_census census;
    pxl_status status = count_objects(survey, &census);
    if (status == PXL_OK)
        status = pxl_tabulate_census(survey->stage, &census, &survey->table);
    if (status == PXL_OK)
        warn_unless_labels(survey, &census);
    pxl_census_clear(&census);
    return status;
}

pxl_status pxl_build_measure(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = survey_measure, .gives_table = true};
    PXL_TRY(pxl_check_labels(step));
    PXL_TRY(pxl_step_check_alike(step, "intensity"));
    bool has_warned = false;
    const pxl_stage stage = {&type,
                             .inputs = {step->input, pxl_step_value(step, "intensity")->image},
                             .settings = &has_warned, .settings_size = sizeof has_warned};
    return pxl_add_stage(step->graph, &stage, result);
}

typedef struct painting {
    unsigned column;
    bool has_warned;
} painting;

typedef struct palette {
    pxl_columns columns;
    unsigned column;
    pxl_answers paints;
} palette;

/* Whatever the thread's mode, what would be a denormal is 0. */
static void mix_paint(void *user, size_t row, const pxl_object *object)
{
    const palette *self = user;
    pxl_cell cells[COLUMN_COUNT];
    pxl_measure_object(&self->columns, object, cells);
    const pxl_cell cell = cells[self->column];
    const double value = self->columns.is_integer[self->column] ? (double)cell.integer : cell.real;
    const float paint = fabs(value) < FLT_MIN ? 0 : (float)value;
    self->paints.keys[row] = object->key;
    memcpy(&self->paints.words[row], &paint, sizeof paint);
}

static pxl_status survey_paint(pxl_survey *survey)
{
    pxl_census census;
    painting *settings = survey->settings;
    palette self = {pxl_columns_of(survey->stage), .column = settings->column};
    pxl_status status = count_objects(survey, &census);
    if (status == PXL_OK)
        pxl_warn_if_mask(survey, &census, "paint", &settings->has_warned);
    if (status == PXL_OK)
        status = pxl_answers_create(census.label_count, &self.paints);
    if (status == PXL_OK)
        pxl_for_each_object(&census, mix_paint, &self);
    pxl_census_clear(&census);
    if (status == PXL_OK)
        status = pxl_map_labels(survey, &self.paints);
    pxl_answers_clear(&self.paints);
    return status;
}

pxl_status pxl_build_paint(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = survey_paint};
    const unsigned column = pxl_step_value(step, "column")->choice;
    painting settings = {.column = column};
    const pxl_stage *intensity = pxl_step_value(step, "intensity")->image;
    PXL_TRY(pxl_check_labels(step));
    PXL_TRY(pxl_step_check_alike(step, "intensity"));
    if (column >= COLUMN_MEAN && !intensity)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "that column needs an image to measure, such as intensity=@input");
    pxl_stage stage = {&type,
                       {step->input, column >= COLUMN_MEAN ? intensity : NULL},
                       step->input->shape,
                       .settings = &settings,
                       .settings_size = sizeof settings};
    stage.shape.type = PXL_SAMPLE_F32;
    stage.shape.kind = PXL_KIND_INTENSITY;
    return pxl_add_stage(step->graph, &stage, result);
}
