/* `resize`. One stage blends along x and y and another along z. A great shrink first takes the
 * means of whole runs, so that no result has many taps. */
#include "ops/geometry/geometry.h"

#include "ops/values/color.h"
#include "ops/values/values.h"

#include <pixlane/pipeline.h>

#include <string.h>

/* Means of runs leave at least this shrink to the tent, which hides their blocks. */
#define SHRINK_AFTER_RUNS 4

static resize_ratio ratio_of(uint64_t from, uint64_t to, int64_t length)
{
    uint64_t divisor = to;
    for (uint64_t rest = from % to; rest != 0;) {
        const uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (resize_ratio){from / divisor, to / divisor, length,
                          pxl_divide_up(2 * pxl_max(from, to), to)};
}

/* A resize under way. `spans` are the result's sides times the runs that have been folded. */
typedef struct resizing {
    const pxl_step *step;
    const pxl_stage *image;
    int64_t size[3];
    int64_t spans[3];
    bool stores;
} resizing;

/* Resizes the axes from `first` to just before `end`. */
static pxl_status add_pass(resizing *state, unsigned first, unsigned end, bool is_nearest,
                           pxl_sample_type type)
{
    pxl_graph *graph = state->step->graph;
    const pxl_shape *original = &state->step->input->shape;
    pxl_resampling settings = {.is_nearest = is_nearest, .prefers_rows = graph->prefers_rows};
    pxl_stage stage = {.type = state->image->shape.packed ? &pxl_resampling_yuv
                                                          : &pxl_resampling_planes,
                       .inputs = {state->image},
                       .shape = state->image->shape,
                       .settings = &settings,
                       .settings_size = sizeof settings};
    for (unsigned axis = 0; axis < 3; axis++) {
        const int64_t length = stage.shape.size[axis];
        settings.ratios[axis] = ratio_of(1, 1, length);
        if (axis < first || axis >= end || state->size[axis] == original->size[axis])
            continue;
        settings.ratios[axis] = ratio_of(original->size[axis], state->spans[axis], length);
        stage.shape.size[axis] = state->size[axis];
        stage.shape.pixel_size[axis] =
            original->pixel_size[axis] * (double)original->size[axis] / (double)state->size[axis];
    }
    stage.shape.type = type;
    if (!is_nearest)
        stage.shape.kind = PXL_KIND_INTENSITY;
    return pxl_add_stage(graph, &stage, &state->image);
}

static pxl_status store_if_needed(resizing *state)
{
    return state->stores ? pxl_add_stored(state->step->graph, state->image, &state->image) : PXL_OK;
}

static pxl_status fold_runs(resizing *state, unsigned axis)
{
    const int64_t side = state->step->input->shape.size[axis];
    while (side > RESIZE_MOST_SHRINK * state->spans[axis]) {
        const uint32_t run =
            pxl_min(side / state->spans[axis] / SHRINK_AFTER_RUNS, FOLD_LONGEST_RUN);
        PXL_TRY(pxl_add_run_means(state->step->graph, state->image, axis, run, &state->image));
        PXL_TRY(store_if_needed(state));
        state->spans[axis] *= run;
    }
    return PXL_OK;
}

static pxl_status blend(resizing *state)
{
    const pxl_shape *shape = &state->step->input->shape;
    const pxl_sample_type type = pxl_step_type(state->step, shape->type);
    double shrinks[3];
    for (unsigned axis = 0; axis < 3; axis++)
        shrinks[axis] = (double)shape->size[axis] / (double)state->size[axis];
    state->stores =
        fmax(shrinks[0], 1) * fmax(shrinks[1], 1) * fmax(shrinks[2], 1) > PXL_MOST_GATHERED;
    for (unsigned axis = 3; axis-- > 0;)
        PXL_TRY(fold_runs(state, axis));
    if (shrinks[2] == 1)
        return add_pass(state, 0, 2, false, type);
    if (shrinks[0] == 1 && shrinks[1] == 1)
        return add_pass(state, 2, 3, false, type);
    /* The pass that leaves fewer samples comes first. */
    const bool is_z_first = shrinks[2] > shrinks[0] * shrinks[1];
    PXL_TRY(add_pass(state, is_z_first ? 2 : 0, is_z_first ? 3 : 2, false, PXL_SAMPLE_F32));
    PXL_TRY(store_if_needed(state));
    return add_pass(state, is_z_first ? 0 : 2, is_z_first ? 2 : 3, false, type);
}

static pxl_status choose_size(const pxl_step *step, int64_t size[3])
{
    static const char *const names[3] = {"width", "height", "depth"};
    const int64_t *sides = step->input->shape.size;
    int64_t given[3];
    for (unsigned axis = 0; axis < 3; axis++)
        given[axis] = (int64_t)pxl_step_value(step, names[axis])->numbers[0];
    if (pxl_step_value(step, "factor")->is_given == (given[0] || given[1] || given[2]))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "give either `factor`, or any of `width`, `height` and `depth`");
    double factors[3] = {1, 1, 1};
    if (pxl_step_value(step, "factor")->is_given)
        pxl_step_axes(step, "factor", 1, factors);
    for (unsigned axis = 0; axis < 3; axis++) {
        double side = floor((double)sides[axis] * factors[axis] + 0.5);
        if (given[axis]) {
            side = (double)given[axis];
        } else if (axis < 2 && given[1 - axis]) {
            const int64_t kept =
                (2 * sides[axis] * given[1 - axis] + sides[1 - axis]) / (2 * sides[1 - axis]);
            side = (double)kept;
        }
        if (side > PXL_PIPELINE_MAX_SIDE)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "the %s would be %.0f, and the limit is %d",
                            names[axis], side, PXL_PIPELINE_MAX_SIDE);
        size[axis] = (int64_t)fmax(side, 1);
    }
    return PXL_OK;
}

/* Video is resized plane by plane as it is, where one pass will do. */
static bool stays_in_yuv(const resizing *state)
{
    const pxl_shape *shape = &state->image->shape;
    return pxl_is_yuv(shape->packed) && !state->step->type && pxl_step_interpolates(state->step) &&
           shape->size[0] <= RESIZE_MOST_SHRINK * state->size[0] &&
           shape->size[1] <= RESIZE_MOST_SHRINK * state->size[1] &&
           shape->size[2] == state->size[2];
}

/* Puts luma in a plane of its own, and samples in the low bits of their words. */
static pxl_status separate_yuv(resizing *state)
{
    const pxl_shape *shape = &state->image->shape;
    const pxl_format_info *format = pxl_format_describe(shape->packed);
    if (format->plane_count > 1 && format->bit_shift == 0)
        return PXL_OK;
    const pxl_coding planar = {format->bit_shift ? PXL_FORMAT_YUV420P10 : PXL_FORMAT_YUV422P,
                               shape->matrix, shape->range};
    return pxl_add_recolor(state->step->graph, state->image, planar, &state->image);
}

pxl_status pxl_build_resize(const pxl_step *step, const pxl_stage **result)
{
    const pxl_shape *shape = &step->input->shape;
    resizing state = {.step = step, .image = step->input};
    PXL_TRY(choose_size(step, state.size));
    memcpy(state.spans, state.size, sizeof state.spans);
    if (memcmp(state.size, shape->size, sizeof state.size) != 0) {
        PXL_TRY(stays_in_yuv(&state) ? separate_yuv(&state)
                                     : pxl_add_unpack(step->graph, state.image, &state.image));
        PXL_TRY(pxl_step_interpolates(step) ? blend(&state)
                                            : add_pass(&state, 0, 3, true, shape->type));
    }
    *result = state.image;
    return PXL_OK;
}
