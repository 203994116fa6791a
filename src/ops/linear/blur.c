#include "ops/linear/blur.h"

#include "ops/linear/blur_interface.h"
#include "ops/linear/strips.h"

#include <string.h>

extern const pxl_module pxl_blur_module;
extern const pxl_module pxl_blur_rows_module;

#define ROWS_ALIGNMENT 64
#define ROWS_MOST_WIDTH 512
#define ROWS_STRIPS_PER_UNIT 8
#define SHORT_RING_BYTES (24ULL * 1024)
#define PLANE_STRIPS_PER_UNIT 14
#define MOST_STRIP_HEIGHT 1024
#define PADDED_TAPS (PXL_MOST_BLUR_RADIUS + BLUR_RUN)

/* A pass filters x, and y or z; either radius may be 0. */
typedef struct blur_pass {
    blur_params params;
    bool is_along_z;
    bool prefers_rows;
    uint32_t most_group_bytes;
} blur_pass;

typedef struct blur_launch {
    const pxl_module *module;
    const char *kernel;
    uint32_t width;
    uint32_t height;
    uint32_t group_bytes;
} blur_launch;

static bool is_near(const uint32_t radius[2])
{
    return pxl_max(radius[0], radius[1]) <= PLANE_NEAR_RADIUS;
}

static uint32_t plane_bytes(const uint32_t radius[2])
{
    const uint32_t line_pitch =
        PLANE_LINE_PITCH(is_near(radius) ? PLANE_NEAR_RADIUS : PLANE_MOST_RADIUS);
    const uint32_t ring_rows = PLANE_STEP + 2 * pxl_round_up(radius[1], PLANE_RING_BLOCK);
    return (PLANE_STEP * line_pitch + ring_rows * PLANE_RING_PITCH) * sizeof(float);
}

static uint32_t rows_bytes(const uint32_t radius[2], uint32_t width)
{
    const uint32_t floats = (2 * radius[1] + ROWS_STEP + 1) * width + 2 * radius[0];
    return floats * sizeof(float) + ROWS_ALIGNMENT;
}

/* Whether one kernel can do both axes, from samples of any type. */
static bool can_fuse(const blur_pass *pass)
{
    const uint32_t *radius = pass->params.radius;
    if (pass->prefers_rows)
        return rows_bytes(radius, ROWS_CHUNK) <= pass->most_group_bytes;
    return pxl_max(radius[0], radius[1]) <= PLANE_MOST_RADIUS &&
           plane_bytes(radius) <= pass->most_group_bytes;
}

/* A strip filters the rows of its margins too, so it should be tall, but there must be enough
 * strips to keep the device busy to the end. */
static uint32_t strip_height(const blur_pass *pass, uint32_t width, uint64_t wanted_strips)
{
    const tile_grid to = pass->params.strips.to;
    const uint64_t columns = pxl_divide_up(pxl_grid_side(to, 0), width) * pxl_grid_side(to, 2);
    const uint64_t least = pxl_max(PLANE_STEP, 2 * (uint64_t)pass->params.radius[1]);
    const uint64_t even = pxl_grid_side(to, 1) / (1 + wanted_strips / (columns + 1));
    const uint64_t height =
        pxl_round_up(pxl_min(pxl_max(even, least), MOST_STRIP_HEIGHT), PLANE_STEP);
    return pxl_even_part(pxl_grid_side(to, 1), height, PLANE_STEP);
}

/* Null unless the pass has a short loop. */
static const char *short_kernel_for(const blur_params *params)
{
    static const char *const kernels[SAMPLE_F32 + 1] = {[SAMPLE_U8] = "blur_short_to_bytes",
                                                        [SAMPLE_U16] = "blur_short_to_halves",
                                                        [SAMPLE_F32] = "blur_short_to_floats"};
    const uint32_t radius = params->radius[0];
    const bool fits = radius > 0 && radius <= SHORT_MOST_RADIUS && radius == params->radius[1];
    return fits && params->divisor == 1 ? kernels[params->strips.to.type] : NULL;
}

static blur_launch plan_short(const blur_pass *pass, uint32_t units)
{
    const uint32_t rows = 2 * pass->params.radius[0] + 1;
    const uint32_t most = SHORT_RING_BYTES / sizeof(float) / rows / ROWS_CHUNK * ROWS_CHUNK;
    const uint32_t width =
        pxl_even_part(pxl_grid_side(pass->params.strips.to, 0), most, ROWS_CHUNK);
    return (blur_launch){&pxl_blur_rows_module, short_kernel_for(&pass->params), width,
                         strip_height(pass, width, ROWS_STRIPS_PER_UNIT * (uint64_t)units),
                         (rows * (width + SHORT_GAP) + SHORT_GAP) * sizeof(float) + ROWS_ALIGNMENT};
}

static blur_launch plan_rows(const blur_pass *pass, uint32_t units)
{
    const uint32_t *radius = pass->params.radius;
    if (short_kernel_for(&pass->params))
        return plan_short(pass, units);
    if (!can_fuse(pass))
        return (blur_launch){&pxl_blur_rows_module, "blur_rows_down", ROWS_CHUNK, DOWN_HEIGHT, 0};
    uint32_t width = ROWS_MOST_WIDTH;
    while (rows_bytes(radius, width) > pass->most_group_bytes)
        width -= ROWS_CHUNK;
    width = pxl_even_part(pxl_grid_side(pass->params.strips.to, 0), width, ROWS_CHUNK);
    uint32_t height = strip_height(pass, width, ROWS_STRIPS_PER_UNIT * (uint64_t)units);
    if (radius[1] == 0)
        height = PLANE_STEP;
    return (blur_launch){&pxl_blur_rows_module, "blur_rows", width, height,
                         rows_bytes(radius, width)};
}

static blur_launch plan_across(const blur_pass *pass)
{
    const uint32_t width =
        pxl_even_part(pxl_grid_side(pass->params.strips.to, 0), ACROSS_SAMPLES, BLUR_RUN);
    const uint32_t runs = width / BLUR_RUN + 2 * pxl_divide_up(pass->params.radius[0], BLUR_RUN);
    const uint32_t line_bytes = (size_t)runs * ACROSS_RUN_PITCH * sizeof(float);
    const uint32_t fitting = pxl_min(ACROSS_SAMPLES / width, PXL_LEAST_GROUP_BYTES / line_bytes);
    const uint32_t height = fitting > 1 ? fitting : 1;
    return (blur_launch){&pxl_blur_module, "blur_across", width, height, height * line_bytes};
}

static blur_launch plan_launch(const blur_pass *pass, uint32_t units)
{
    if (pass->prefers_rows)
        return plan_rows(pass, units);
    if (can_fuse(pass))
        return (blur_launch){
            &pxl_blur_module, is_near(pass->params.radius) ? "blur_plane_near" : "blur_plane_far",
            PLANE_WIDTH, strip_height(pass, PLANE_WIDTH, PLANE_STRIPS_PER_UNIT * (uint64_t)units),
            plane_bytes(pass->params.radius)};
    if (pass->params.radius[1] == 0)
        return plan_across(pass);
    return (blur_launch){&pxl_blur_module, "blur_down", DOWN_WIDTH, DOWN_HEIGHT, 0};
}

static tile_grid with_z_as_y(tile_grid grid)
{
    tile_grid turned = grid;
    turned.pitch = grid.slice_pitch;
    turned.slice_pitch = grid.pitch;
    for (unsigned axis = 1; axis < 3; axis++) {
        turned.from[axis] = grid.from[3 - axis];
        turned.to[axis] = grid.to[3 - axis];
    }
    return turned;
}

static pxl_status run_pass(const pxl_work *work)
{
    blur_pass pass = *(const blur_pass *)work->settings;
    strip_layout *strips = &pass.params.strips;
    strips->from = pass.is_along_z ? with_z_as_y(work->from[0][0].grid) : work->from[0][0].grid;
    strips->to = pass.is_along_z ? with_z_as_y(work->to[0].grid) : work->to[0].grid;
    const blur_launch plan = plan_launch(&pass, work->queue->device->info.compute_units);
    const uint64_t groups = pxl_cut_strips(strips, plan.width, plan.height);
    const uint64_t taps = pass.params.radius[0] + pass.params.radius[1] + 8;
    const pxl_launch launch = {
        .group_bytes = plan.group_bytes,
        .params = &pass.params,
        .params_size = sizeof pass.params,
        .buffers = {work->from[0][0].buffer, work->to[0].buffer, work->constants},
        .weight = pxl_divide_up(taps * plan.width * plan.height, 1 << 16),
    };
    return pxl_work_launch(work, plan.module, plan.kernel, groups, launch);
}

static const pxl_stage_type pass_type = {.run = run_pass};

/* The filters of a pass. Null leaves an axis alone. */
typedef struct pass_taps {
    const pxl_taps *axes[2];
    bool is_along_z;
} pass_taps;

static blur_pass pass_of(const pxl_graph *graph, pass_taps taps)
{
    blur_pass pass = {.is_along_z = taps.is_along_z,
                      .prefers_rows = graph->prefers_rows,
                      .most_group_bytes = graph->most_group_bytes};
    for (unsigned axis = 0; axis < 2; axis++) {
        const uint32_t radius = taps.axes[axis] ? taps.axes[axis]->radius : 0;
        pass.params.radius[axis] = radius;
        pass.params.near[axis][0] = 1;
        if (radius > 0)
            memcpy(pass.params.near[axis], taps.axes[axis]->weights,
                   (pxl_min(radius, PLANE_MOST_RADIUS) + 1) * sizeof(float));
    }
    pass.params.weights_at[1] = pxl_round_up(pass.params.radius[0], BLUR_RUN);
    return pass;
}

static pxl_status add_pass(pxl_graph *graph, const pxl_stage *input, pass_taps taps, float divisor,
                           pxl_sample_type type, const pxl_stage **result)
{
    blur_pass pass = pass_of(graph, taps);
    const uint32_t *radius = pass.params.radius;
    pass.params.divisor = divisor;
    pass.params.reciprocal = 1 / divisor;
    float weights[2 * PADDED_TAPS] = {0};
    for (unsigned axis = 0; axis < 2; axis++)
        if (radius[axis] > 0)
            memcpy(weights + pass.params.weights_at[axis], taps.axes[axis]->weights + 1,
                   radius[axis] * sizeof(float));
    pxl_stage stage = {
        .type = &pass_type,
        .inputs = {input},
        .shape = pxl_filtered_shape(input, type),
        .halo = {radius[0]},
        .settings = &pass,
        .settings_size = sizeof pass,
        .constants = weights,
        .constants_size = (pass.params.weights_at[1] + radius[1] + 1) * sizeof(float),
        .extra_nanoseconds = 0.14 * (radius[0] + radius[1]),
    };
    stage.halo[taps.is_along_z ? 2 : 1] = radius[1];
    return pxl_add_stage(graph, &stage, result);
}

/* Lists the passes, of which there is at least one and at most three. */
static unsigned choose_passes(const pxl_graph *graph, const pxl_stage *input,
                              const pxl_taps taps[3], pass_taps passes[3])
{
    unsigned count = 0;
    bool has_x = taps[0].radius > 0;
    for (unsigned axis = 1; axis < 3; axis++) {
        if (taps[axis].radius == 0)
            continue;
        pass_taps next = {{has_x ? &taps[0] : NULL, &taps[axis]}, axis == 2};
        const blur_pass fused = pass_of(graph, next);
        const bool has_floats = count > 0 || input->shape.type == PXL_SAMPLE_F32;
        if (!can_fuse(&fused) && (has_x || !has_floats)) {
            passes[count++] = (pass_taps){{&taps[0]}, false};
            next.axes[0] = NULL;
        }
        passes[count++] = next;
        has_x = false;
    }
    if (count == 0)
        passes[count++] = (pass_taps){{&taps[0]}, false};
    return count;
}

pxl_status pxl_add_blur(pxl_graph *graph, const pxl_stage *input, const pxl_taps taps[3],
                        float divisor, pxl_sample_type type, const pxl_stage **result)
{
    pass_taps passes[3];
    const unsigned count = choose_passes(graph, input, taps, passes);
    for (unsigned i = 0; i + 1 < count; i++)
        PXL_TRY(add_pass(graph, input, passes[i], 1, PXL_SAMPLE_F32, &input));
    return add_pass(graph, input, passes[count - 1], divisor, type, result);
}
