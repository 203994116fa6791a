/* Adding stages to a graph, and what their `run` functions share. */
#include "graph/stage.h"

#include <pixlane/pipeline.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_STAGES 8192

_Static_assert(SAMPLE_U8 == PXL_SAMPLE_U8 && SAMPLE_U16 == PXL_SAMPLE_U16 &&
                   SAMPLE_I16 == PXL_SAMPLE_I16 && SAMPLE_U32 == PXL_SAMPLE_U32 &&
                   SAMPLE_I32 == PXL_SAMPLE_I32 && SAMPLE_F32 == PXL_SAMPLE_F32,
               "kernels number the sample types as the host does");

static pxl_status check_size(const pxl_shape *shape)
{
    const int64_t *size = shape->size;
    bool is_allowed = pxl_box_pixels(pxl_whole_box(shape)) <= PXL_MOST_IMAGE_PIXELS;
    for (unsigned axis = 0; axis < 3; axis++)
        is_allowed &= size[axis] >= 1 && size[axis] <= PXL_PIPELINE_MAX_SIDE;
    if (is_allowed)
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "an image cannot be %" PRId64 "x%" PRId64 "x%" PRId64
                    " here; steps take sides of 1 to %d, and 2^50 pixels in all",
                    size[0], size[1], size[2], PXL_PIPELINE_MAX_SIDE);
}

/* One allocation holds the stage, its settings and its constants. */
static pxl_stage *copy_stage(const pxl_stage *stage)
{
    const size_t settings_at = pxl_round_up(sizeof *stage, _Alignof(max_align_t));
    const size_t constants_at =
        settings_at + pxl_round_up(stage->settings_size, _Alignof(max_align_t));
    uint8_t *memory = malloc(constants_at + stage->constants_size);
    if (!memory)
        return NULL;
    pxl_stage *copy = memcpy(memory, stage, sizeof *stage);
    if (stage->settings_size)
        copy->settings = memcpy(memory + settings_at, stage->settings, stage->settings_size);
    if (stage->constants_size)
        copy->constants = memcpy(memory + constants_at, stage->constants, stage->constants_size);
    return copy;
}

pxl_status pxl_add_stage(pxl_graph *graph, const pxl_stage *stage, const pxl_stage **added)
{
    if (!stage->type || !stage->type->gives_table)
        PXL_TRY(check_size(&stage->shape));
    if (graph->stage_count == MOST_STAGES)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "the steps come to more than %d stages; split them",
                        MOST_STAGES);
    pxl_stage **stages = realloc(graph->stages, (graph->stage_count + 1) * sizeof(pxl_stage *));
    if (stages)
        graph->stages = stages;
    pxl_stage *copy = stages ? copy_stage(stage) : NULL;
    if (!copy)
        return PXL_OUT_OF_MEMORY("a step");
    copy->index = graph->stage_count;
    *added = graph->stages[graph->stage_count++] = copy;
    return PXL_OK;
}

void pxl_graph_clear(pxl_graph *graph)
{
    for (size_t i = 0; i < graph->stage_count; i++)
        free(graph->stages[i]);
    free(graph->stages);
    graph->stages = NULL;
    graph->stage_count = 0;
    graph->warning = NULL;
}

pxl_status pxl_work_launch(const pxl_work *work, const pxl_module *module, const char *kernel,
                           uint64_t groups, pxl_launch launch)
{
    pxl_kernel found;
    PXL_TRY(pxl_kernel_get(work->queue->device, module, kernel, &found));
    launch.kernel = &found;
    launch.groups = pxl_min(groups, UINT32_MAX);
    launch.lanes = launch.lanes ? pxl_min(launch.lanes, found.most_lanes) : found.most_lanes;
    return pxl_queue_launch(work->queue, &launch);
}

tile_sweep pxl_sweep_of(pxl_box box, uint64_t *groups)
{
    tile_sweep sweep = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        sweep.from[axis] = (i32)box.from[axis];
        sweep.to[axis] = (i32)box.to[axis];
    }
    /* Blocks are as wide as the box, up to the width at which it still has rows to fill them. */
    const uint64_t quads = pxl_divide_up(pxl_box_side(box, 0), 4);
    const uint64_t rows = pxl_max(pxl_box_side(box, 1), 1);
    const uint64_t widest = pxl_max(SWEEP_QUADS / rows, KERNEL_MAX_LANES);
    while ((UINT64_C(1) << sweep.shift) < pxl_min(quads, widest))
        sweep.shift++;
    sweep.blocks_across = pxl_divide_up(quads, UINT64_C(1) << sweep.shift);
    sweep.blocks_down = pxl_divide_up(pxl_box_side(box, 1), SWEEP_QUADS >> sweep.shift);
    *groups = pxl_multiply((uint64_t)sweep.blocks_across * sweep.blocks_down, pxl_box_side(box, 2));
    return sweep;
}
