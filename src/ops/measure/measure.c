/* measure and paint: a census, written out as a table or as an image. */
#include "ops/measure/measure.h"

#include "base/streaming.h"
#include "ops/measure/columns.h"

#include <float.h>
#include <string.h>

#define MOST_COVERINGS 16
#define MOST_SAMPLED_ROWS 4096

static unsigned gathers_for(const pxl_survey *survey)
{
    return survey->inputs[1] ? TALLY_NARROW : TALLY_SHAPES;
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

typedef struct sheet {
    const pxl_shape *calibration;
    pxl_columns columns;
    pxl_shelf *shelf;
    pxl_table **table;
    int64_t *integers[COLUMN_COUNT]; /* a column is one of these two */
    double *reals[COLUMN_COUNT];
    double *physical_sizes; /* may be null */
} sheet;

static pxl_status begin_table(void *user, size_t rows)
{
    sheet *self = user;
    pxl_table_destroy(self->table);
    PXL_TRY(pxl_table_create_unfilled(rows, self->columns.count + 1, self->shelf, self->table));
    pxl_table *table = *self->table;
    for (unsigned i = 0; i < self->columns.count; i++) {
        char name[32];
        pxl_column_name(i, name);
        PXL_TRY(self->columns.is_integer[i]
                    ? pxl_table_add_integers(table, name, &self->integers[i])
                    : pxl_table_add_doubles(table, name, &self->reals[i]));
    }
    if (pixel_extent(self->calibration) == 0)
        return PXL_OK;
    const char *name = self->calibration->size[2] > 1 ? "physical_volume" : "physical_area";
    PXL_TRY(pxl_table_add_doubles(table, name, &self->physical_sizes));
    pxl_table_set_unit(table, self->calibration->unit);
    return PXL_OK;
}

static void fill_rows(void *user, size_t first_row, const pxl_object *objects, size_t count)
{
    const sheet *self = user;
    pxl_rows rows;
    pxl_measure_objects(&self->columns, objects, count, &rows);
    for (unsigned i = 0; i < self->columns.count; i++) {
        void *to = self->integers[i] ? (void *)(self->integers[i] + first_row)
                                     : (void *)(self->reals[i] + first_row);
        pxl_copy_streaming(to, rows.cells[i], count * sizeof(pxl_cell));
    }
    const double extent = pixel_extent(self->calibration);
    for (size_t i = 0; i < count && self->physical_sizes; i++)
        self->physical_sizes[first_row + i] = (double)objects[i].area * extent;
}

static sheet sheet_for(const pxl_stage *stage, pxl_shelf *shelf, pxl_table **table)
{
    *table = NULL;
    return (sheet){calibrated_shape(stage), pxl_columns_of(stage), shelf, .table = table};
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

/* Any integers can be labels, so these are only warnings; each is given once for a series. */
static void warn_unless_labels(pxl_survey *survey)
{
    const pxl_shape *shape = &survey->stage->inputs[0]->shape;
    bool *has_warned = survey->settings;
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
    sheet self = sheet_for(stage, census->shelf, table);
    return pxl_visit_census(census, &(pxl_visitor){begin_table, fill_rows, &self});
}

static pxl_status survey_measure(pxl_survey *survey)
{
    sheet self = sheet_for(survey->stage, pxl_survey_shelf(survey), &survey->table);
    const pxl_visitor visitor = {begin_table, fill_rows, &self};
    PXL_TRY(pxl_visit_objects(survey, gathers_for(survey), &visitor, "measure", survey->settings));
    warn_unless_labels(survey);
    return PXL_OK;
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

static pxl_status begin_palette(void *user, size_t rows)
{
    palette *self = user;
    pxl_answers_clear(&self->paints);
    return pxl_answers_create(rows, &self->paints);
}

/* Whatever the thread's mode, what would be a denormal is 0. */
static void mix_paints(void *user, size_t first_row, const pxl_object *objects, size_t count)
{
    const palette *self = user;
    const bool is_integer = self->columns.is_integer[self->column];
    pxl_rows rows;
    pxl_measure_objects(&self->columns, objects, count, &rows);
    for (size_t i = 0; i < count; i++) {
        const pxl_cell cell = rows.cells[self->column][i];
        const double value = is_integer ? (double)cell.integer : cell.real;
        const float paint = fabs(value) < FLT_MIN ? 0 : (float)value;
        self->paints.keys[first_row + i] = objects[i].key;
        memcpy(&self->paints.words[first_row + i], &paint, sizeof paint);
    }
}

static pxl_status survey_paint(pxl_survey *survey)
{
    painting *settings = survey->settings;
    palette self = {pxl_columns_of(survey->stage), .column = settings->column};
    const pxl_visitor visitor = {begin_palette, mix_paints, &self};
    pxl_status status =
        pxl_visit_objects(survey, gathers_for(survey), &visitor, "paint", &settings->has_warned);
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
