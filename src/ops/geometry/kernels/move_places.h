/* Where a move reads and writes. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_MOVE_PLACES_H
#define PXL_OPS_GEOMETRY_KERNELS_MOVE_PLACES_H

#include "ops/geometry/kernels/pieces.h"

INLINE bool has_source(const move_params params, u32 axis, i32 coordinate)
{
    return coordinate >= params.low[axis] && coordinate < params.high[axis];
}

INLINE i64 source_place(const move_params params, i32 x, i32 y, i32 z)
{
    return params.from_origin + (x - params.low[0]) * params.from_steps[0] +
           (y - params.low[1]) * params.from_steps[1] + (z - params.low[2]) * params.from_steps[2];
}

INLINE i64 result_place(const move_params params, i32 x, i32 y, i32 z)
{
    return params.to_origin + x * params.to_steps[0] + y * params.to_steps[1] +
           z * params.to_steps[2];
}

#endif
