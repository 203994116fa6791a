/* Filtering a run of samples along a row that is in group memory. A lane keeps a window on either
 * side in registers, so that four taps of the whole run take two loads. */
#ifndef PXL_OPS_LINEAR_BLUR_RUN_H
#define PXL_OPS_LINEAR_BLUR_RUN_H

#include "ops/linear/blur_interface.h"
#include "ops/linear/floats_interface.h"

/* `row` is a lane's copy of the row, with the run at ROW_CENTRE. Only what the latest tap reached
 * is ever alive. */
#define ROW_CENTRE PLANE_MOST_RADIUS
#define ROW_FLOATS (BLUR_RUN + 2 * ROW_CENTRE)

INLINE void start_run(float *sums, float *row, SHARED const float *centre, float weight)
{
    IN_REGISTERS
    for (u32 i = 0; i < BLUR_RUN; i += 4)
        load_four(centre + i, row + ROW_CENTRE + i);
    IN_REGISTERS
    for (u32 i = 0; i < BLUR_RUN; i++)
        sums[i] = weight * row[ROW_CENTRE + i];
}

/* Adds `count` taps, but no more than the constant `most`; padding the weights with zeros instead
 * would spread NaNs too far. `before` and `after` are such copies, or the same one. They go on with
 * the samples that end at `earlier`, and that start at `later`. Returns whether it added `most`. */
INLINE bool add_run_taps(float *sums, float *before, float *after, SHARED const float *earlier,
                         SHARED const float *later, const float *weights, u32 count, u32 most)
{
    IN_REGISTERS
    for (u32 k = 0; k < most; k++) {
        if (!(first_bits(count) >> k & 1))
            return false;
        if (k % 4 == 0) {
            load_four(earlier - 4 - k, before + ROW_CENTRE - 4 - k);
            load_four(later + k, after + ROW_CENTRE + BLUR_RUN + k);
        }
        IN_REGISTERS
        for (u32 i = 0; i < BLUR_RUN; i++) {
            const float pair = before[ROW_CENTRE - 1 - k + i] + after[ROW_CENTRE + 1 + k + i];
            sums[i] = multiply_add(weights[k], pair, sums[i]);
        }
    }
    return true;
}

/* `count` is a constant, and at most two runs. */
INLINE void divide_sums(const blur_params *params, float *sums, u32 count)
{
    if (params->divisor == 1)
        return;
    IN_REGISTERS
    for (u32 i = 0; i < 2 * BLUR_RUN; i++)
        if (i < count)
            sums[i] = mean_of(sums[i], params->divisor, params->reciprocal);
}

#endif
