/* `rotate`, `translate` and `affine`, as matrices. A pixel's centre is at whole coordinates. */
#include "ops/geometry/geometry.h"

#include <pixlane/pipeline.h>

#include <string.h>

#define RADIANS_PER_DEGREE 0.017453292519943295

enum canvas {
    CANVAS_SAME,
    CANVAS_FIT
};

static const pxl_affine identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

pxl_direction pxl_direction_of(double degrees)
{
    const double turned = fmod(degrees, 360);
    const double quarters = round(turned / 90);
    const double rest = (turned - 90 * quarters) * RADIANS_PER_DEGREE;
    const double sines[4] = {sin(rest), cos(rest), -sin(rest), -cos(rest)};
    const unsigned quarter = (unsigned)(quarters + 4);
    return (pxl_direction){sines[quarter % 4], sines[(quarter + 1) % 4]};
}

/* The size that holds all of the input under `forward`. */
static pxl_status fit(const pxl_shape *shape, const pxl_affine *forward, int64_t size[3])
{
    for (unsigned axis = 0; axis < 3; axis++) {
        double side = 0.5;
        for (unsigned i = 0; i < 3; i++)
            side += fabs(forward->rows[axis][i]) * (double)shape->size[i];
        if (side >= PXL_PIPELINE_MAX_SIDE + 1.0)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "the result would be %.0f long along %c, and the limit is %d; try "
                            "canvas=same",
                            floor(side), "xyz"[axis], PXL_PIPELINE_MAX_SIDE);
        size[axis] = (int64_t)fmax(side, 1);
    }
    return PXL_OK;
}

/* Sets the offsets, so that the middle of the result is the middle of the input. */
static void align_middles(const pxl_shape *shape, const int64_t size[3], pxl_affine *source)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        double *row = source->rows[axis];
        row[3] = (double)(shape->size[axis] - 1) / 2;
        for (unsigned i = 0; i < 3; i++)
            row[3] -= row[i] * (double)(size[i] - 1) / 2;
    }
}

static pxl_status add_on_canvas(const pxl_step *step, const pxl_affine *forward, pxl_affine source,
                                bool keeps_middle, const pxl_stage **result)
{
    const pxl_shape *shape = &step->input->shape;
    const bool fits = pxl_step_value(step, "canvas")->choice == CANVAS_FIT;
    int64_t size[3] = {shape->size[0], shape->size[1], shape->size[2]};
    if (fits)
        PXL_TRY(fit(shape, forward, size));
    if (fits || keeps_middle)
        align_middles(shape, size, &source);
    return pxl_add_warp(step, &source, size, result);
}

pxl_status pxl_build_rotate(const pxl_step *step, const pxl_stage **result)
{
    const pxl_direction turn = pxl_direction_of(pxl_step_value(step, "degrees")->numbers[0]);
    const pxl_affine forward = {{{turn.cosine, -turn.sine}, {turn.sine, turn.cosine}, {0, 0, 1}}};
    const pxl_affine source = {{{turn.cosine, turn.sine}, {-turn.sine, turn.cosine}, {0, 0, 1}}};
    return add_on_canvas(step, &forward, source, true, result);
}

pxl_status pxl_build_translate(const pxl_step *step, const pxl_stage **result)
{
    double offset[3];
    pxl_step_axes(step, "offset", 0, offset);
    pxl_affine source = identity;
    for (unsigned axis = 0; axis < 3; axis++)
        source.rows[axis][3] = -offset[axis];
    return pxl_add_warp(step, &source, step->input->shape.size, result);
}

static double cofactor(const pxl_affine *matrix, unsigned row, unsigned column)
{
    const double *next = matrix->rows[(row + 1) % 3];
    const double *last = matrix->rows[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] -
           next[(column + 2) % 3] * last[(column + 1) % 3];
}

static bool invert(const pxl_affine *matrix, pxl_affine *inverse)
{
    double determinant = 0;
    for (unsigned row = 0; row < 3; row++)
        determinant += matrix->rows[row][2] * cofactor(matrix, row, 2);
    if (determinant == 0)
        return false;
    for (unsigned row = 0; row < 3; row++) {
        inverse->rows[row][3] = 0;
        for (unsigned column = 0; column < 3; column++) {
            inverse->rows[row][column] = cofactor(matrix, column, row) / determinant;
            inverse->rows[row][3] -= inverse->rows[row][column] * matrix->rows[column][3];
        }
    }
    return true;
}

pxl_status pxl_build_affine(const pxl_step *step, const pxl_stage **result)
{
    const pxl_value *matrix = pxl_step_value(step, "matrix");
    const double *given = matrix->numbers;
    pxl_affine forward = {
        {{given[0], given[1], 0, given[2]}, {given[3], given[4], 0, given[5]}, {0, 0, 1, 0}}};
    if (matrix->count == 12)
        memcpy(forward.rows, given, sizeof forward.rows);
    else if (matrix->count != 6)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "`matrix` has %u numbers; give 6 (two rows of three) or 12 (three rows of "
                        "four)",
                        matrix->count);
    pxl_affine source;
    if (!invert(&forward, &source))
        return PXL_FAIL(
            PXL_ERROR_ARGUMENT,
            "`matrix` flattens the image, since its determinant is 0; give one that has "
            "an inverse");
    return add_on_canvas(step, &forward, source, false, result);
}
