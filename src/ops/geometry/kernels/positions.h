/* Where in the input a warped sample lies. The host uses this too. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_POSITIONS_H
#define PXL_OPS_GEOMETRY_KERNELS_POSITIONS_H

#include "ops/geometry/kernels/pieces.h"

/* Unsigned, since terms may overflow where their sum does not. */
INLINE u64 position_of(const warp_row row, i32 x, i32 y, i32 z)
{
    const i64 fine = row.slopes[0].fine * x + row.slopes[1].fine * y + row.slopes[2].fine * z;
    return (u64)row.offset + (u64)(fine >> 32) + (u64)row.slopes[0].coarse * (u32)x +
           (u64)row.slopes[1].coarse * (u32)y + (u64)row.slopes[2].coarse * (u32)z;
}

#endif
