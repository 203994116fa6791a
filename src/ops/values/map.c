/* Launching the kernel that maps samples, and the stages that other families build on. */
#include "ops/values/map.h"

#include "device/cpu/pool.h"
#include "ops/values/values.h"

#define GPU_WIDTH_SHIFT 9
#define CPU_WIDTH_SHIFT 14
#define LEAST_BLOCK_SHIFT 12
#define MOST_BLOCK_SHIFT 18
#define MAP_BLOCKS 4096

block_sweep pxl_blocks_of(const pxl_work *work, uint64_t wanted, uint64_t *groups)
{
    const pxl_box box = work->box;
    const bool is_cpu = pxl_device_pool(work->queue->device) != NULL;
    block_sweep sweep = {.width_shift = 4};
    for (unsigned axis = 0; axis < 3; axis++) {
        sweep.from[axis] = (i32)box.from[axis];
        sweep.to[axis] = (i32)box.to[axis];
    }
    while (sweep.width_shift < (is_cpu ? CPU_WIDTH_SHIFT : GPU_WIDTH_SHIFT) &&
           INT64_C(1) << sweep.width_shift < pxl_box_side(box, 0))
        sweep.width_shift++;
    unsigned shift = is_cpu ? CPU_WIDTH_SHIFT + 2 : LEAST_BLOCK_SHIFT;
    while (shift < MOST_BLOCK_SHIFT && pxl_box_pixels(box) >> (shift + 1) >= wanted)
        shift++;
    sweep.rows = 1U << (shift - sweep.width_shift);
    sweep.blocks_across = pxl_divide_up(pxl_box_side(box, 0), 1U << sweep.width_shift);
    sweep.blocks_down = pxl_divide_up(pxl_box_side(box, 1), sweep.rows);
    *groups = pxl_multiply((uint64_t)sweep.blocks_across * sweep.blocks_down, pxl_box_side(box, 2));
    return sweep;
}

pxl_status pxl_launch_values(const pxl_work *work, const char *kernel, uint64_t groups,
                             pxl_launch launch)
{
    /* The parameters of every kernel begin with their sweep. */
    const block_sweep *sweep = launch.params;
    launch.weight = sweep->rows << sweep->width_shift >> LEAST_BLOCK_SHIFT;
    launch.lanes = pxl_device_pool(work->queue->device) ? KERNEL_LANE_STEP : VALUES_LANES;
    return pxl_work_launch(work, &pxl_values_module, kernel, groups, launch);
}

pxl_status pxl_launch_map(const pxl_work *work, const map_recipe *recipe, const pxl_view *first,
                          const pxl_view *second, const pxl_view *to)
{
    uint64_t groups;
    const pxl_view other = second ? *second : (pxl_view){0};
    const map_params params = {
        .sweep = pxl_blocks_of(work, MAP_BLOCKS, &groups),
        .from = {first->grid, other.grid},
        .to = to->grid,
        .recipe = *recipe,
    };
    const pxl_launch launch = {
        .params = &params,
        .params_size = sizeof params,
        .buffers = {first->buffer, other.buffer, to->buffer},
    };
    return pxl_launch_values(work, "map_samples", groups, launch);
}

static pxl_status run_map(const pxl_work *work)
{
    return pxl_launch_map(work, work->settings, &work->from[0][0],
                          work->stage->inputs[1] ? &work->from[1][0] : NULL, &work->to[0]);
}

pxl_status pxl_add_map(pxl_graph *graph, map_recipe recipe, const pxl_stage *first,
                       const pxl_stage *second, pxl_sample_type type, pxl_kind kind,
                       const pxl_stage **result)
{
    static const pxl_stage_type mapping = {.run = run_map};
    pxl_stage stage = {
        .type = &mapping,
        .inputs = {first, second},
        .shape = first->shape,
        .settings = &recipe,
        .settings_size = sizeof recipe,
    };
    stage.shape.type = type;
    stage.shape.kind = kind;
    if (second)
        stage.shape.channels = pxl_max(first->shape.channels, second->shape.channels);
    return pxl_add_stage(graph, &stage, result);
}

pxl_kind pxl_kind_kept(const pxl_shape *input, pxl_sample_type type)
{
    return type == PXL_SAMPLE_F32 && input->type != type ? PXL_KIND_INTENSITY : input->kind;
}

pxl_status pxl_add_cast(pxl_graph *graph, const pxl_stage *input, pxl_sample_type type,
                        const pxl_stage **result)
{
    *result = input;
    if (input->shape.type == type)
        return PXL_OK;
    return pxl_add_map(graph, pxl_typed_recipe(MAP_COPY, type), input, NULL, type,
                       pxl_kind_kept(&input->shape, type), result);
}

static map_recipe stretch_recipe(pxl_sample_type from, pxl_sample_type to)
{
    const uint32_t from_span = (uint32_t)(pxl_highest_of(from) - pxl_lowest_of(from));
    return (map_recipe){
        .action = MAP_STRETCH,
        .operand_types = {from},
        .result_type = to,
        .words = {(u32)(i32)pxl_lowest_of(from), UINT32_MAX / from_span,
                  (u32)(pxl_highest_of(to) - pxl_lowest_of(to)), (u32)(i32)pxl_lowest_of(to)},
    };
}

pxl_status pxl_add_range_cast(pxl_graph *graph, const pxl_stage *input, pxl_sample_type type,
                              const pxl_stage **result)
{
    const pxl_sample_type from = input->shape.type;
    *result = input;
    if (from == type)
        return PXL_OK;
    const map_recipe recipe =
        from == PXL_SAMPLE_F32 || type == PXL_SAMPLE_F32
            ? pxl_rescale_recipe(from, pxl_lowest_of(from), pxl_highest_of(from), type)
            : stretch_recipe(from, type);
    return pxl_add_map(graph, recipe, input, NULL, type, PXL_KIND_INTENSITY, result);
}

static map_recipe product_recipe(pxl_sample_type first, pxl_sample_type second, pxl_sample_type to)
{
    /* A float holds every product that does not saturate a narrow result. */
    if (first == PXL_SAMPLE_F32 || second == PXL_SAMPLE_F32 || to == PXL_SAMPLE_F32 ||
        pxl_sample_bytes(to) < 4)
        return pxl_float_recipe(MAP_PRODUCT);
    return (map_recipe){
        .action = MAP_EXACT_PRODUCT, .operand_types = {first, second}, .result_type = to};
}

pxl_status pxl_add_arithmetic(pxl_graph *graph, pxl_arithmetic arithmetic, const pxl_stage *first,
                              const pxl_stage *second, pxl_sample_type type,
                              const pxl_stage **result)
{
    const pxl_shape *a = &first->shape;
    const pxl_shape *b = &second->shape;
    pxl_kind kind = PXL_KIND_INTENSITY;
    map_recipe recipe = pxl_float_recipe(MAP_QUOTIENT);
    if (arithmetic == PXL_ADD || arithmetic == PXL_SUBTRACT) {
        const double weights[2] = {1, arithmetic == PXL_ADD ? 1 : -1};
        recipe = pxl_sum_recipe(a->type, b->type, weights, 0, type);
    } else if (arithmetic == PXL_MULTIPLY) {
        recipe = product_recipe(a->type, b->type, type);
    } else if (arithmetic == PXL_MASK) {
        recipe = pxl_typed_recipe(MAP_MASK, type);
        recipe.operand_types[1] = b->type;
        kind = pxl_kind_kept(a, type);
    } else if (arithmetic != PXL_DIVIDE) {
        /* Casting keeps order, so it may as well come first. */
        recipe = pxl_typed_recipe(arithmetic == PXL_MINIMUM ? MAP_MINIMUM : MAP_MAXIMUM, type);
        kind = a->kind == b->kind ? pxl_kind_kept(a, type) : kind;
    }
    return pxl_add_map(graph, recipe, first, second, type, kind, result);
}
