/* The stage that samples its input at computed positions, and `radial-reslice`. */
#include "ops/geometry/geometry.h"

#include "ops/geometry/kernels/positions.h"

#include <stdlib.h>

#define PIXEL 0x1p32
#define FARTHEST (0x1p31 - 4)
/* A kernel steps across its cell by the coarse slopes alone, and so strays by less than this. */
#define MOST_STRAY 64
/* Added to every position, so that one which should be whole does not fall just short. */
#define NUDGE (INT64_C(2) * MOST_STRAY)

static warp_slope slope_of(double slope)
{
    const double coarse = round(slope * PIXEL);
    return (warp_slope){(int64_t)coarse, (int64_t)round((slope * PIXEL - coarse) * PIXEL)};
}

/* Widens `needed` along one axis of the input to hold what the corners of `box` read. */
static void include_corners(const warp_row *row, bool is_blended, pxl_box box, unsigned axis,
                            pxl_box *needed)
{
    for (unsigned corner = 0; corner < 8; corner++) {
        int32_t at[3];
        for (unsigned i = 0; i < 3; i++)
            at[i] = corner >> i & 1 ? box.to[i] - 1 : box.from[i];
        const int64_t position = (int64_t)position_of(*row, at[0], at[1], at[2]);
        const int64_t first = (position - MOST_STRAY) >> 32;
        const int64_t end = ((position + MOST_STRAY) >> 32) + 1 + is_blended;
        needed->from[axis] = first < needed->from[axis] ? first : needed->from[axis];
        needed->to[axis] = end > needed->to[axis] ? end : needed->to[axis];
    }
}

/* A fan of rays reaches farthest at its two edges, and beside each quarter of the turn. */
static void include_rays(const pxl_stage *stage, pxl_box box, unsigned axis, pxl_box *needed)
{
    const warp_params *params = stage->settings;
    const warp_ray *rays = stage->constants;
    warp_row row = params->rows[axis];
    for (int64_t nth = 0; nth < 10; nth++) {
        const int64_t angle = stage->shape.size[2] * (nth / 2) / 4 + nth % 2;
        row.slopes[0] = rays[pxl_min(pxl_max(angle, box.from[2]), box.to[2] - 1)].slopes[axis];
        include_corners(&row, params->blended_axes > 0, box, axis, needed);
    }
}

static pxl_box warp_needs(const pxl_stage *stage, unsigned input, pxl_box box)
{
    (void)input;
    const warp_params *params = stage->settings;
    pxl_box needed = {{INT64_MAX, INT64_MAX, INT64_MAX}, {INT64_MIN, INT64_MIN, INT64_MIN}};
    for (unsigned axis = 0; axis < 3; axis++) {
        if (params->has_rays && axis < 2)
            include_rays(stage, box, axis, &needed);
        else
            include_corners(&params->rows[axis], axis < params->blended_axes, box, axis, &needed);
    }
    return needed;
}

static uint32_t cells_along(pxl_box box, unsigned axis, int64_t side)
{
    return (box.to[axis] - 1) / side + 1 - box.from[axis] / side;
}

static pxl_status run_warp(const pxl_work *work)
{
    static const char *const kernels[] = {"warp_nearest", NULL, "warp_in_slices", "warp_in_space"};
    warp_params params = *(const warp_params *)work->settings;
    params.from = work->from[0][0].grid;
    params.to = work->to[0].grid;
    params.pieces[0] = cells_along(work->box, 0, WARP_CELL_WIDTH);
    params.pieces[params.has_rays ? 2 : 1] = cells_along(work->box, 1, WARP_CELL_HEIGHT);
    params.pieces[params.has_rays ? 1 : 2] = pxl_box_side(work->box, 2);
    const bool has_slices = params.from.to[2] - params.from.from[2] > 1;
    params.has_short_pitches = pxl_magnitude(params.from.pitch) <= INT32_MAX &&
                               (!has_slices || pxl_magnitude(params.from.slice_pitch) <= INT32_MAX);
    return pxl_work_launch(work, &pxl_geometry_module, kernels[params.blended_axes],
                           pxl_piece_count(params.pieces),
                           pxl_geometry_launch(work, &params, sizeof params, sizeof(warp_memory)));
}

static bool is_whole(const double row[4])
{
    return row[0] == floor(row[0]) && row[1] == floor(row[1]) && row[2] == floor(row[2]) &&
           row[3] == floor(row[3]);
}

/* All of the stage but its size and pixel size. */
static pxl_stage warp_stage(const pxl_step *step, const pxl_affine *source, warp_params *params)
{
    static const pxl_stage_type warping = {.needs = warp_needs, .run = run_warp};
    const bool interpolates = pxl_step_interpolates(step);
    params->blended_axes = !interpolates ? 0 : is_whole(source->rows[2]) ? 2 : 3;
    for (unsigned axis = 0; axis < 3; axis++) {
        const double *row = source->rows[axis];
        for (unsigned i = 0; i < 3; i++)
            params->rows[axis].slopes[i] = slope_of(row[i]);
        params->rows[axis].offset = slope_of(row[3] + (interpolates ? 0 : 0.5)).coarse + NUDGE;
    }
    pxl_stage stage = {.type = &warping,
                       .inputs = {step->input},
                       .shape = step->input->shape,
                       .settings = params,
                       .settings_size = sizeof *params,
                       .extra_nanoseconds = interpolates ? 25 : 8};
    if (interpolates) {
        stage.shape.type = pxl_step_type(step, stage.shape.type);
        stage.shape.kind = PXL_KIND_INTENSITY;
    }
    return stage;
}

static bool is_in_range(const pxl_affine *source, const int64_t size[3])
{
    for (unsigned axis = 0; axis < 3; axis++) {
        const double *row = source->rows[axis];
        double lowest = row[3];
        double highest = row[3];
        for (unsigned i = 0; i < 3; i++) {
            if (!(fabs(row[i]) < FARTHEST))
                return false;
            *(row[i] < 0 ? &lowest : &highest) += row[i] * (double)(size[i] - 1);
        }
        if (!(lowest > -FARTHEST && highest < FARTHEST))
            return false;
    }
    return true;
}

/* Whether every sample of the result is one of the input, and neighbours stay neighbours. */
static bool find_move(const pxl_affine *source, bool interpolates, pxl_move *move)
{
    unsigned taken = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        const double *row = source->rows[axis];
        const unsigned from = row[0] != 0 ? 0 : row[1] != 0 ? 1 : 2;
        if (fabs(row[from]) != 1 || (row[0] != 0) + (row[1] != 0) + (row[2] != 0) != 1 ||
            (interpolates && !is_whole(row)))
            return false;
        taken |= 1U << from;
        move->source[from] = axis;
        move->is_flipped[from] = row[from] < 0;
        move->offset[from] = (int64_t)floor(row[3] + 0.5);
    }
    return taken == 7;
}

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* A step along x, the distance between rows, and that between slices, as they were in the input. So
 * their product is a pixel's true volume even where the axes are no longer square to each other.
 * Rounding does not change a size. */
static void warp_pixel_size(const pxl_affine *source, const double sizes[3], double warped[3])
{
    double steps[3][3];
    for (unsigned axis = 0; axis < 3; axis++) {
        double *step = steps[axis];
        bool is_known = true;
        for (unsigned i = 0; i < 3; i++) {
            step[i] = source->rows[i][axis] * sizes[i];
            is_known &= source->rows[i][axis] == 0 || sizes[i] != 0;
        }
        for (unsigned earlier = 0; earlier < axis; earlier++) {
            const double *other = steps[earlier];
            const double part = warped[earlier] > 0 ? dot(step, other) / dot(other, other) : 0;
            for (unsigned i = 0; i < 3; i++)
                step[i] -= part * other[i];
        }
        /* Not hypot(), whose newest version would keep the wheel off glibc 2.34. */
        const double length = is_known ? sqrt(dot(step, step)) : 0;
        warped[axis] = fabs(length - sizes[axis]) < 1e-12 * length ? sizes[axis] : length;
    }
}

pxl_status pxl_add_warp(const pxl_step *step, const pxl_affine *source, const int64_t size[3],
                        const pxl_stage **result)
{
    if (!is_in_range(source, size))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "parts of the result lie over 2^31 pixels away from the input; shift or "
                        "shrink it less, or shrink it with `resize`");
    pxl_move move = {.size = {size[0], size[1], size[2]}};
    if (find_move(source, pxl_step_interpolates(step), &move))
        return pxl_add_move(step->graph, step->input, &move, result);
    warp_params params = {0};
    pxl_stage stage = warp_stage(step, source, &params);
    for (unsigned axis = 0; axis < 3; axis++)
        stage.shape.size[axis] = size[axis];
    warp_pixel_size(source, step->input->shape.pixel_size, stage.shape.pixel_size);
    return pxl_add_stage(step->graph, &stage, result);
}

pxl_status pxl_build_radial_reslice(const pxl_step *step, const pxl_stage **result)
{
    const pxl_shape *shape = &step->input->shape;
    const size_t angles = (size_t)pxl_step_value(step, "angles")->numbers[0];
    warp_ray *rays = malloc(angles * sizeof *rays);
    if (!rays)
        return PXL_OUT_OF_MEMORY("the angles");
    for (size_t i = 0; i < angles; i++) {
        const pxl_direction direction = pxl_direction_of(360.0 * (double)i / (double)angles);
        rays[i] = (warp_ray){{slope_of(direction.sine), slope_of(direction.cosine)}};
    }
    const double x = floor((double)shape->size[0] / 2);
    const double y = floor((double)shape->size[1] / 2);
    const pxl_affine source = {{{0, 0, 0, x}, {0, 0, 0, y}, {0, 1, 0, 0}}};
    warp_params params = {.has_rays = true};
    pxl_stage stage = warp_stage(step, &source, &params);
    stage.constants = rays;
    stage.constants_size = angles * sizeof *rays;
    stage.shape.size[0] = (int64_t)fmax(sqrt(x * x + y * y), 1);
    stage.shape.size[1] = shape->size[2];
    stage.shape.size[2] = (int64_t)angles;
    stage.shape.pixel_size[0] =
        shape->pixel_size[0] == shape->pixel_size[1] ? shape->pixel_size[0] : 0;
    stage.shape.pixel_size[1] = shape->pixel_size[2];
    stage.shape.pixel_size[2] = 0;
    const pxl_status status = pxl_add_stage(step->graph, &stage, result);
    free(rays);
    return status;
}
