#include "graph/trace.h"

#include <stdlib.h>

typedef struct need {
    bool is_reached;
    pxl_box box;
} need;

static void include(need *of, const pxl_shape *shape, pxl_box box)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        box.from[axis] = box.from[axis] < 0 ? 0 : box.from[axis];
        box.to[axis] = box.to[axis] > shape->size[axis] ? shape->size[axis] : box.to[axis];
    }
    if (pxl_box_pixels(box) > 0)
        of->box = pxl_box_pixels(of->box) > 0 ? pxl_box_union(of->box, box) : box;
}

/* A survey is refused even where the box does not reach it, since a run would still make it. */
static pxl_status follow(const pxl_graph *graph, need *needs)
{
    for (size_t i = graph->stage_count; i-- > 0;) {
        const pxl_stage *stage = graph->stages[i];
        if (!needs[i].is_reached || !stage->type)
            continue;
        if (stage->type->survey)
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                            "a step must see the whole image, so no part of it would do; run that "
                            "step by itself on all of the image");
        for (unsigned n = 0; n < PXL_MOST_INPUTS; n++) {
            const pxl_stage *input = stage->inputs[n];
            if (!input)
                continue;
            needs[input->index].is_reached = true;
            if (pxl_box_pixels(needs[i].box) > 0)
                include(&needs[input->index], &input->shape,
                        pxl_stage_needs(stage, n, needs[i].box));
        }
    }
    return PXL_OK;
}

pxl_status pxl_trace_needs(const pxl_graph *graph, const pxl_stage *const *targets, size_t count,
                           const pxl_stage *source, pxl_box *needed)
{
    need *needs = calloc(graph->stage_count, sizeof *needs);
    if (!needs)
        return PXL_OUT_OF_MEMORY("a plan");
    for (size_t i = 0; i < count; i++)
        needs[targets[i]->index] = (need){true, pxl_whole_box(&targets[i]->shape)};
    const pxl_status status = follow(graph, needs);
    *needed = needs[source->index].box;
    free(needs);
    return status;
}
