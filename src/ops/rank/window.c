#include "ops/rank/window.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The square of the three radii's product fits in 64 bits, and a row in any group's memory. */
#define MOST_SPHERE_RADIUS 1000

pxl_status pxl_rank_settle(pxl_rank_window *window, const pxl_shape *shape)
{
    unsigned axes = 0;
    int64_t most = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (shape->size[axis] == 1)
            window->radius[axis] = 0;
        axes += window->radius[axis] > 0;
        most = pxl_max(most, window->radius[axis]);
    }
    window->is_sphere &= axes > 1;
    if (window->is_sphere && most > MOST_SPHERE_RADIUS)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "a sphere's radius can be at most %d, not %" PRId64
                        "; use shape=box, or shrink the image first",
                        MOST_SPHERE_RADIUS, most);
    return PXL_OK;
}

/* In integers, so that an offset that lies just on the surface is kept. */
int64_t pxl_rank_reach(const pxl_rank_window *window, unsigned axis, const int64_t offsets[3])
{
    if (!window->is_sphere)
        return window->radius[axis];
    int64_t product = 1;
    for (unsigned i = 0; i < 3; i++)
        product *= pxl_max(window->radius[i], 1);
    int64_t left = product * product;
    for (unsigned i = 0; i < 3; i++) {
        const int64_t scaled = product / (int64_t)pxl_max(window->radius[i], 1) * offsets[i];
        left -= i == axis ? 0 : scaled * scaled;
    }
    if (left < 0 || window->radius[axis] == 0)
        return left < 0 ? -1 : 0;
    const int64_t scale = product / window->radius[axis];
    const int64_t square = left / (scale * scale);
    return (int64_t)sqrt((double)square);
}

uint32_t pxl_rank_flip(pxl_sample_type type, bool is_minimum)
{
    const uint32_t signs = type == PXL_SAMPLE_I16   ? 0x80008000U
                           : type == PXL_SAMPLE_I32 ? 0x80000000U
                                                    : 0;
    return is_minimum ? ~signs : signs;
}

int64_t pxl_rank_step(const tile_grid *grid, unsigned axis)
{
    return axis == 0 ? INT64_C(1) << grid->size_shift : axis == 1 ? grid->pitch : grid->slice_pitch;
}

uint64_t pxl_rank_cover(pxl_box box, uint64_t width, uint64_t height, uint64_t depth,
                        rank_groups *groups)
{
    groups->across = pxl_divide_up(pxl_box_side(box, 0), width);
    groups->down = pxl_divide_up(pxl_box_side(box, 1), height);
    return pxl_multiply((uint64_t)groups->across * groups->down,
                        pxl_divide_up(pxl_box_side(box, 2), depth));
}

pxl_status pxl_rank_launch(const pxl_work *work, const pxl_module *module, const char *kernel,
                           uint64_t groups, pxl_launch launch)
{
    launch.buffers[0] = work->from[0][0].buffer;
    launch.buffers[1] = work->to[0].buffer;
    launch.buffers[2] = work->constants;
    return pxl_work_launch(work, module, kernel, groups, launch);
}

pxl_status pxl_rank_launch_typed(const pxl_work *work, const pxl_module *module, const char *stem,
                                 uint64_t groups, pxl_launch launch)
{
    static const char *const widths[] = {"bytes", "halves", "words"};
    const tile_grid *grid = &work->from[0][0].grid;
    char kernel[32];
    snprintf(kernel, sizeof kernel, "%s_of_%s", stem,
             grid->type == SAMPLE_F32 ? "floats" : widths[grid->size_shift]);
    return pxl_rank_launch(work, module, kernel, groups, launch);
}

static pxl_status add_extreme(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                              bool is_minimum, const pxl_stage **result)
{
    PXL_TRY(pxl_rank_settle(&window, &input->shape));
    return window.is_sphere
               ? pxl_rank_add_sphere(graph, input, window, is_minimum, result)
               : pxl_rank_add_box(graph, input, window, is_minimum, (pxl_rank_hat){0}, result);
}

pxl_status pxl_add_minimum(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                           const pxl_stage **result)
{
    return add_extreme(graph, input, window, true, result);
}

pxl_status pxl_add_maximum(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                           const pxl_stage **result)
{
    return add_extreme(graph, input, window, false, result);
}
