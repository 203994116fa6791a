/* Shifts and flips. */
#ifndef PXL_OPS_GEOMETRY_ROWS_MOVE_H
#define PXL_OPS_GEOMETRY_ROWS_MOVE_H

#include "ops/geometry/kernels/move_places.h"

INLINE void copy_backwards(u8 *restrict to, const u8 *restrict from, i64 count, u32 type)
{
    const i64 size = 1 << size_shift_of(type);
    for (i64 i = 0; i < count; i++)
        store_bits(to + i * size, load_bits(from - i * size, type), type);
}

/* memcpy() of a whole row is ten times slower on some processors, where the two addresses are a few
 * bytes apart within their pages. */
INLINE void copy_forwards(u8 *restrict to, const u8 *restrict from, size_t bytes)
{
    for (; bytes >= 64; bytes -= 64, to += 64, from += 64)
        memcpy(to, from, 64);
    memcpy(to, from, bytes);
}

INLINE void move_row(const move_params params, const kernel_buffers buffers, const piece at)
{
    const u32 shift = params.size_shift;
    const i32 left = (i32)at.x * (MOVE_ROW_BYTES >> shift);
    const i32 width = clamped((i32)params.size[0] - left, 0, MOVE_ROW_BYTES >> shift);
    const bool has_any = has_source(params, 1, (i32)at.y) && has_source(params, 2, (i32)at.z);
    const i64 first = clamped(params.low[0] - left, 0, width);
    const i64 end = has_any ? clamped(params.high[0] - left, 0, width) : first;
    u8 *to = buffers.at[1] + result_place(params, left, (i32)at.y, (i32)at.z);
    memset(to, 0, first << shift);
    memset(to + (end << shift), 0, (width - end) << shift);
    if (first == end)
        return;
    to += first << shift;
    const u8 *from = buffers.at[0] + source_place(params, left + (i32)first, (i32)at.y, (i32)at.z);
    if (params.from_steps[0] > 0)
        copy_forwards(to, from, (end - first) << shift);
    else if (shift == 0)
        copy_backwards(to, from, end - first, SAMPLE_U8);
    else if (shift == 1)
        copy_backwards(to, from, end - first, SAMPLE_U16);
    else
        copy_backwards(to, from, end - first, SAMPLE_U32);
}

KERNEL(move_rows, move_params, KERNEL_MAX_LANES, 1)
{
    for (u32 i = 0; i < MOVE_ROWS; i++) {
        const piece at = piece_at((u64)group * MOVE_ROWS + i, params.pieces[0], params.pieces[1]);
        if (at.z < params.pieces[2])
            move_row(params, buffers, at);
    }
}

#endif
