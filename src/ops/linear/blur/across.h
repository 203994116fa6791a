/* Filters x alone, at any radius. A group stages the rows of its strip as floats, with their
 * margins, and each lane makes a run. */
#ifndef PXL_OPS_LINEAR_BLUR_ACROSS_H
#define PXL_OPS_LINEAR_BLUR_ACROSS_H

#include "ops/linear/blur/run.h"

LONG_PHASE void filter_run(const blur_params *params, SHARED const float *centre,
                           GLOBAL const float *all_weights, GLOBAL u8 *to)
{
    float sums[BLUR_RUN];
    float before[ROW_FLOATS];
    float after[ROW_FLOATS];
    start_run(sums, before, centre, params->near[0][0]);
    IN_REGISTERS
    for (u32 i = ROW_CENTRE; i < ROW_CENTRE + BLUR_RUN; i++)
        after[i] = before[i];
    SHARED const float *earlier = centre + BLUR_RUN;
    SHARED const float *later = centre;
    NO_UNROLL
    for (u32 k = 0; k < params->radius[0]; k += BLUR_RUN) {
        float weights[BLUR_RUN];
        IN_REGISTERS
        for (u32 i = 0; i < BLUR_RUN; i += 4)
            floats_of_words(*(GLOBAL const words4 *)(all_weights + k + i), weights + i);
        earlier -= ACROSS_RUN_PITCH;
        later += ACROSS_RUN_PITCH;
        if (!add_run_taps(sums, before, after, earlier, later, weights, params->radius[0] - k,
                          BLUR_RUN))
            break;
        IN_REGISTERS
        for (u32 i = ROW_CENTRE; i < ROW_CENTRE + BLUR_RUN; i++) {
            before[i] = before[i - BLUR_RUN];
            after[i] = after[i + BLUR_RUN];
        }
    }
    divide_sums(params, sums, BLUR_RUN);
    CALL_FOR_TYPE(params->strips.to.type, store_floats, to, sums, BLUR_RUN);
}

KERNEL(blur_across, blur_params, ACROSS_SAMPLES / BLUR_RUN, 5)
{
    const strip own = strip_of(params.strips, group);
    const u32 rows = (u32)(own.bottom - own.top);
    const u32 runs = ((u32)(own.right - own.left) + BLUR_RUN - 1) / BLUR_RUN;
    const u32 margin = (params.radius[0] + BLUR_RUN - 1) / BLUR_RUN;
    const u32 line_runs = runs + 2 * margin;
    SHARED float *lines = (SHARED float *)shared;

    NO_UNROLL
    for (u32 row = 0; row < rows; row++) {
        const i64 from = nearest_row(params.strips.from, own.top + (i32)row, own.z);
        FOR_EACH_ITEM(item, line_runs * (BLUR_RUN / 4), lanes) {
            const i32 x = own.left - (i32)(margin * BLUR_RUN) + 4 * (i32)item;
            float values[4];
            load_nearest_floats(buffers.at[0], params.strips.from, from, x, values);
            store_four(lines + ((row * line_runs + item / 4) * ACROSS_RUN_PITCH + item % 4 * 4),
                       values);
        }
    }
    group_barrier();
    FOR_EACH_ITEM(item, rows * runs, lanes) {
        const u32 row = item / runs;
        const u32 run = item % runs;
        const i64 to =
            place_in(params.strips.to, own.left + (i32)(run * BLUR_RUN), own.top + (i32)row, own.z);
        filter_run(&params, lines + (size_t)(row * line_runs + margin + run) * ACROSS_RUN_PITCH,
                   (GLOBAL const float *)buffers.at[2] + params.weights_at[0], buffers.at[1] + to);
    }
}

#endif
