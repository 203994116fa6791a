/* Chooses how a window is summed. That changes a float's last bits, so it depends only on the
 * options and the whole image. */
#include "ops/linear/window.h"

#include "ops/linear/blur.h"
#include "ops/linear/strips.h"
#include "ops/values/values.h"

#include <inttypes.h>

/* Floats hold whole numbers up to this. */
#define EXACT_IN_FLOAT (1 << 24)
/* Up to here, adding every tap is faster than sliding. */
#define MOST_TAP_RADIUS 24
/* The rows and half the columns of a box that is still tallied faster in one pass. */
#define MOST_ONE_PASS_COST 22
#define MOST_ONE_PASS_COST_3D 36

/* The largest sample, once its sign is flipped. */
static uint64_t range_of(pxl_sample_type type)
{
    return (UINT64_C(1) << 8 * pxl_sample_bytes(type)) - 1;
}

tally_rules pxl_tally_rules(pxl_statistic statistic, uint32_t count, pxl_sample_type from,
                            pxl_sample_type to)
{
    const bool is_signed = from == PXL_SAMPLE_I16 || from == PXL_SAMPLE_I32;
    const bool fits_word = pxl_sample_bytes(from) < 4 && count * range_of(from) <= UINT32_MAX;
    tally_rules rules = {
        .sign_bit = is_signed ? range_of(from) / 2 + 1 : 0,
        .takes_floats = from == PXL_SAMPLE_F32,
        .takes_words = pxl_sample_bytes(from) == 4,
        .gives_floats = to == PXL_SAMPLE_F32,
        .takes_root = statistic == PXL_STANDARD_DEVIATION,
        .count = count,
    };
    if (statistic == PXL_MEAN)
        rules.kind = rules.takes_floats ? TALLY_FLOATS : fits_word ? TALLY_SUM : TALLY_LONG_SUM;
    else
        rules.kind = fits_word ? TALLY_SQUARES : TALLY_CENTRED;
    rules.divisor = (float)((uint64_t)count * (rules.kind == TALLY_SQUARES ? count : 1));
    rules.reciprocal = 1 / rules.divisor;
    return rules;
}

/* Where sums of integers stay exact as floats, their quotient also rounds as the true one does. */
static bool suits_taps(pxl_neighbourhood window, pxl_sample_type type)
{
    const int64_t *radius = window.radius;
    return pxl_max(pxl_max(radius[0], radius[1]), radius[2]) <= MOST_TAP_RADIUS &&
           (type == PXL_SAMPLE_F32 ||
            pxl_box_samples(window) * (range_of(type) + 1) < EXACT_IN_FLOAT);
}

static pxl_status add_mean_of_taps(pxl_graph *graph, const pxl_stage *input,
                                   pxl_neighbourhood window, pxl_sample_type type,
                                   const pxl_stage **result)
{
    pxl_taps taps[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        taps[axis].radius = window.radius[axis];
        for (uint32_t k = 0; k <= taps[axis].radius; k++)
            taps[axis].weights[k] = 1;
    }
    return pxl_add_blur(graph, input, taps, (float)pxl_box_samples(window), type, result);
}

static bool suits_one_pass(pxl_neighbourhood window, pxl_statistic statistic)
{
    const int64_t *radius = window.radius;
    const int64_t cost = (2 * radius[1] + 1) * (2 * radius[2] + 1) + radius[0];
    const int64_t most = radius[2] ? MOST_ONE_PASS_COST_3D : MOST_ONE_PASS_COST;
    /* A mean's passes move a third of the words. */
    return cost <= (statistic == PXL_MEAN ? most / 3 : most);
}

pxl_status pxl_add_statistic(pxl_graph *graph, const pxl_stage *input, pxl_statistic statistic,
                             pxl_neighbourhood window, pxl_sample_type type,
                             const pxl_stage **result)
{
    unsigned axes = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        window.radius[axis] *= input->shape.size[axis] > 1;
        axes += window.radius[axis] > 0;
    }
    window.is_sphere &= axes > 1;
    const pxl_sample_type own = input->shape.type;
    if (statistic == PXL_MEAN && axes == 0)
        return pxl_add_cast(graph, input, type, result);
    if (!window.is_sphere && pxl_box_samples(window) > INT32_MAX)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the box holds %" PRIu64
                        " pixels, and the limit is %d; use a smaller radius",
                        pxl_box_samples(window), INT32_MAX);
    if (statistic == PXL_MEAN && !window.is_sphere && suits_taps(window, own))
        return add_mean_of_taps(graph, input, window, type, result);

    const bool keeps_type = statistic == PXL_MEAN && type != PXL_SAMPLE_F32;
    const pxl_sample_type tallied = keeps_type ? own : PXL_SAMPLE_F32;
    if (window.is_sphere || suits_one_pass(window, statistic))
        PXL_TRY(pxl_add_ball(graph, input, statistic, window, tallied, &input));
    else
        PXL_TRY(pxl_add_slide(graph, input, statistic, window, tallied, &input));
    return pxl_add_cast(graph, input, type, result);
}
