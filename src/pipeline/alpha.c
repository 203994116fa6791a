#include "pipeline/alpha.h"

#include "ops/values/values.h"

#include <string.h>

bool pxl_has_alpha(const pxl_stage *stage)
{
    return stage && !stage->shape.packed && stage->shape.channels % 2 == 0;
}

pxl_status pxl_drop_alpha(pxl_graph *graph, const pxl_stage **stage)
{
    if (!pxl_has_alpha(*stage))
        return PXL_OK;
    return pxl_add_channels(graph, *stage, 0, (*stage)->shape.channels - 1, stage);
}

static pxl_status alpha_as(pxl_graph *graph, const pxl_stage *stage, pxl_sample_type type,
                           const pxl_stage **alpha)
{
    PXL_TRY(pxl_add_channels(graph, stage, stage->shape.channels - 1, 1, alpha));
    return pxl_add_range_cast(graph, *alpha, type, alpha);
}

pxl_status pxl_restore_alpha(pxl_graph *graph, const pxl_stage *before, const pxl_stage **after)
{
    const pxl_shape *shape = &(*after)->shape;
    if (shape->packed || shape->kind != PXL_KIND_INTENSITY ||
        shape->channels + 1 != before->shape.channels ||
        memcmp(shape->size, before->shape.size, sizeof shape->size) != 0)
        return PXL_OK;
    const pxl_stage *alpha;
    PXL_TRY(alpha_as(graph, before, shape->type, &alpha));
    return pxl_add_joined(graph, *after, alpha, after);
}

pxl_status pxl_rescale_alpha(pxl_graph *graph, const pxl_stage *kept, const pxl_stage **stage)
{
    if (!pxl_has_alpha(kept) || kept->shape.type == (*stage)->shape.type)
        return PXL_OK;
    const pxl_stage *colors = *stage;
    PXL_TRY(pxl_drop_alpha(graph, &colors));
    PXL_TRY(pxl_restore_alpha(graph, kept, &colors));
    *stage = pxl_has_alpha(colors) ? colors : *stage;
    return PXL_OK;
}

pxl_status pxl_weigh_by_alpha(pxl_graph *graph, const pxl_stage **stage)
{
    const pxl_stage *alpha;
    PXL_TRY(alpha_as(graph, *stage, PXL_SAMPLE_F32, &alpha));
    PXL_TRY(pxl_drop_alpha(graph, stage));
    PXL_TRY(pxl_add_arithmetic(graph, PXL_MULTIPLY, *stage, alpha, PXL_SAMPLE_F32, stage));
    return pxl_add_joined(graph, *stage, alpha, stage);
}

pxl_status pxl_unweigh_by_alpha(pxl_graph *graph, pxl_sample_type type, const pxl_stage **stage)
{
    const pxl_stage *weighed = *stage;
    const pxl_stage *alpha;
    PXL_TRY(alpha_as(graph, weighed, PXL_SAMPLE_F32, &alpha));
    PXL_TRY(pxl_drop_alpha(graph, stage));
    PXL_TRY(pxl_add_arithmetic(graph, PXL_DIVIDE, *stage, alpha, type, stage));
    /* Where nothing shows, the quotient is NaN, which only integers turn into 0. */
    if (type == PXL_SAMPLE_F32)
        PXL_TRY(pxl_add_arithmetic(graph, PXL_MASK, *stage, alpha, type, stage));
    return pxl_restore_alpha(graph, weighed, stage);
}
