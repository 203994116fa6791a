/* What all the rank kernels start from. */
#ifndef PXL_OPS_RANK_COMMON_INTERFACE_H
#define PXL_OPS_RANK_COMMON_INTERFACE_H

#include "kernel/samples.h"
#include "ops/rank/rank_interface.h"

/* Where a group's part of a result starts. */
typedef struct corner {
    i32 x;
    i32 y;
    i32 z;
} corner;

INLINE corner corner_of(const tile_grid to, const rank_groups groups, u32 group, i32 width,
                        i32 height, i32 depth)
{
    const u32 row = group / groups.across;
    corner first;
    first.x = to.from[0] + (i32)(group % groups.across) * width;
    first.y = to.from[1] + (i32)(row % groups.down) * height;
    first.z = to.from[2] + (i32)(row / groups.down) * depth;
    return first;
}

/* gcc unrolls what pays by itself, and takes long over the rest. Long phases are a GPU's work, so
 * as C one copy serves every type and instruction set. */
#if KERNEL_IS_C
#undef UNROLL
#define UNROLL
#undef LONG_PHASE
#define LONG_PHASE OUT_OF_LINE
#endif

/* An unrolled loop over a count that is constant only after inlining. clang would unroll it before
 * that, for any count, and its arrays would then not fit in registers. */
/* clang-format off */
#define FOR_EACH_UP_TO(i, count, most) UNROLL for (i32 i = 0; (i) < (most); (i)++) if ((i) < (i32)(count))
/* clang-format on */

/* In the order of key_of_sample(), but cheaper: -infinity is 0, so that negative NaNs wrap round to
 * the top. NaNs become one only on the way back, which is taken less often. */
#define FLOAT_KEY_OFFSET 0x7f800001U
#define INFINITY_KEY 0xff000001U

INLINE u32 key_of_float(u32 bits)
{
    return (bits ^ ((u32)((i32)bits >> 31) & ~SIGN_BIT)) + FLOAT_KEY_OFFSET;
}

INLINE u32 float_of_key(u32 key)
{
    const u32 bits = key - FLOAT_KEY_OFFSET;
    return key > INFINITY_KEY ? CANONICAL_NAN : bits ^ ((u32)((i32)bits >> 31) & ~SIGN_BIT);
}

INLINE i32 earlier(i32 a, i32 b)
{
    return a < b ? a : b;
}

INLINE i32 later(i32 a, i32 b)
{
    return a > b ? a : b;
}

#endif
