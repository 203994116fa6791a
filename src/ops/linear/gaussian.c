#include "ops/linear/blur.h"
#include "ops/linear/linear.h"
#include "ops/values/values.h"

#include <math.h>

#define RADIUS_IN_SIGMAS 4

_Static_assert(RADIUS_IN_SIGMAS *PXL_MOST_SIGMA <= PXL_MOST_BLUR_RADIUS, "the taps must fit");

static double bell(uint32_t distance, double sigma)
{
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

/* Taps that reach farther than the image is long always meet its edge, so they are one tap. */
static void set_taps(pxl_taps *taps, double sigma, int64_t side)
{
    const uint32_t radius = (uint32_t)(RADIUS_IN_SIGMAS * sigma);
    taps->radius = pxl_min(radius, side - 1);
    if (taps->radius == 0)
        return;
    double total = 1;
    double beyond = 0;
    for (uint32_t k = radius; k > 0; k--) {
        total += 2 * bell(k, sigma);
        beyond += k >= taps->radius ? bell(k, sigma) : 0;
    }
    for (uint32_t k = 0; k < taps->radius; k++)
        taps->weights[k] = (float)(bell(k, sigma) / total);
    taps->weights[taps->radius] = (float)(beyond / total);
}

pxl_status pxl_add_gaussian(pxl_graph *graph, const pxl_stage *input, const double sigma[3],
                            pxl_sample_type type, const pxl_stage **result)
{
    pxl_taps taps[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        if (!(sigma[axis] >= 0 && sigma[axis] <= PXL_MOST_SIGMA))
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "a sigma must be from 0 to %d", PXL_MOST_SIGMA);
        set_taps(&taps[axis], sigma[axis], input->shape.size[axis]);
    }
    if (taps[0].radius + taps[1].radius + taps[2].radius == 0)
        return pxl_add_cast(graph, input, type, result);
    return pxl_add_blur(graph, input, taps, 1, type, result);
}
