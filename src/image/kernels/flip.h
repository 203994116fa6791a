/* Reverses the order of rows. A lane reads a unit of a row and of its mirror image before it writes
 * either, so the two planes may be one. Neighbouring lanes take neighbouring units, and where rows
 * are short a group takes several pairs of them. */
#include "image/kernels/interface.h"
#include "kernel/prelude.h"

#define EXCHANGE(type, at)                                            \
    do {                                                              \
        const type upper = *(GLOBAL const type *)(from_upper + (at)); \
        const type lower = *(GLOBAL const type *)(from_lower + (at)); \
        *(GLOBAL type *)(to_lower + (at)) = upper;                    \
        *(GLOBAL type *)(to_upper + (at)) = lower;                    \
    } while (0)

KERNEL(flip_rows, flip_params, FLIP_LANES, 4)
{
    const u32 across = 1U << params.across_shift;
    FOR_EACH_LANE(lane, lanes) {
        const u32 pair = group / params.groups_across * (lanes >> params.across_shift) +
                         (lane >> params.across_shift);
        if (pair >= params.pairs)
            continue;
        const u64 row = params.first_pair + pair;
        const u64 mirror = params.rows - 1 - row;
        GLOBAL const u8 *from_upper = (GLOBAL const u8 *)buffers.at[1] + row * params.from_pitch;
        GLOBAL const u8 *from_lower = (GLOBAL const u8 *)buffers.at[1] + mirror * params.from_pitch;
        GLOBAL u8 *to_upper = (GLOBAL u8 *)buffers.at[0] + row * params.to_pitch;
        GLOBAL u8 *to_lower = (GLOBAL u8 *)buffers.at[0] + mirror * params.to_pitch;
        const u64 first_unit = (u64)(group % params.groups_across) * across * FLIP_UNITS_PER_LANE +
                               (lane & (across - 1));
        for (u32 i = 0; i < FLIP_UNITS_PER_LANE; i++) {
            u64 at = (first_unit + (u64)i * across) * params.unit_bytes;
            if (params.unit_bytes == 1 || at + params.unit_bytes > params.row_bytes) {
                for (u32 left = params.unit_bytes; left > 0 && at < params.row_bytes; left--, at++)
                    EXCHANGE(u8, at);
            } else if (params.unit_bytes == 16) {
                EXCHANGE(words4, at);
            } else {
                EXCHANGE(u32, at);
            }
        }
    }
}
