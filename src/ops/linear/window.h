/* Means and variances over boxes and spheres. */
#ifndef PXL_OPS_LINEAR_WINDOW_H
#define PXL_OPS_LINEAR_WINDOW_H

#include "graph/stage.h"
#include "ops/linear/window_interface.h"

#define PXL_MOST_BOX_RADIUS 4000
#define PXL_MOST_SPHERE_RADIUS 400

typedef enum pxl_statistic {
    PXL_MEAN,
    PXL_VARIANCE,
    PXL_STANDARD_DEVIATION,
} pxl_statistic;

typedef struct pxl_neighbourhood {
    int64_t radius[3];
    bool is_sphere;
} pxl_neighbourhood;

/* It refuses a window beyond the limits. */
pxl_status pxl_add_statistic(pxl_graph *graph, const pxl_stage *input, pxl_statistic statistic,
                             pxl_neighbourhood window, pxl_sample_type type,
                             const pxl_stage **result);

/* The two ways to tally, and what they share. `type` is f32, or for a mean the input's. */
pxl_status pxl_add_ball(pxl_graph *graph, const pxl_stage *input, pxl_statistic statistic,
                        pxl_neighbourhood window, pxl_sample_type type, const pxl_stage **result);
pxl_status pxl_add_slide(pxl_graph *graph, const pxl_stage *input, pxl_statistic statistic,
                         pxl_neighbourhood window, pxl_sample_type type, const pxl_stage **result);
tally_rules pxl_tally_rules(pxl_statistic statistic, uint32_t count, pxl_sample_type from,
                            pxl_sample_type to);

static inline uint64_t pxl_box_samples(pxl_neighbourhood window)
{
    return (2 * window.radius[0] + 1) * (2 * window.radius[1] + 1) * (2 * window.radius[2] + 1);
}

#endif
