/* The rates, here and in the stages, are those of one Xeon core with AVX2 on u16 samples, as
 * `pixlane bench filters --device cpu -f STEP` gives them. */
#include "graph/estimate.h"

/* Nanoseconds for a sample. */
#define PER_RUN 1.5
#define PER_SURVEY 3.0

static uint64_t samples_of(const pxl_stage *stage)
{
    return stage ? pxl_box_pixels(pxl_whole_box(&stage->shape)) * stage->shape.channels : 0;
}

static double nanoseconds_per_sample(const pxl_stage *stage)
{
    return stage->extra_nanoseconds + (stage->type->run ? PER_RUN : 0) +
           (stage->type->survey ? PER_SURVEY : 0);
}

double pxl_estimate_graph(const pxl_graph *graph)
{
    double nanoseconds = 0;
    for (size_t i = 0; i < graph->stage_count; i++) {
        const pxl_stage *stage = graph->stages[i];
        if (stage->type)
            nanoseconds += nanoseconds_per_sample(stage) *
                           (double)pxl_max(samples_of(stage), samples_of(stage->inputs[0]));
    }
    return nanoseconds * 1e-9;
}
