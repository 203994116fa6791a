/* Kernels that misbehave on purpose. */
#include "kernel/prelude.h"

#include "interface.h"

/* Each round needs the one before, so no compiler or device can hurry it. It adds its result, so a
 * group that runs twice shows. */
KERNEL(slow, trial_params, TRIAL_LANES, 1)
{
    GLOBAL u32 *results = (GLOBAL u32 *)buffers.at[0];
    FOR_EACH_LANE(lane, lanes) {
        u32 value = group * lanes + lane;
        for (u32 round = 0; round < params.rounds; round++)
            value = (value ^ value >> 15) * 2654435761U + 1;
        results[group * lanes + lane] += value;
    }
}

/* Lacks the barrier between its phases, for a race detector to find. */
KERNEL(racy, trial_params, TRIAL_LANES, 1)
{
    GLOBAL u32 *results = (GLOBAL u32 *)buffers.at[0];
    SHARED u32 *values = (SHARED u32 *)shared;
    FOR_EACH_LANE(lane, lanes) {
        values[lane] = lane;
    }
    FOR_EACH_LANE(lane, lanes) {
        results[group * lanes + lane] = values[lanes - 1 - lane];
    }
}
