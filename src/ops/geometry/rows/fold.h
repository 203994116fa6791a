/* Folds along y or z. A group keeps the totals of a piece of a row, and adds rows to them. */
#ifndef PXL_OPS_GEOMETRY_ROWS_FOLD_H
#define PXL_OPS_GEOMETRY_ROWS_FOLD_H

#include "ops/geometry/kernels/totals.h"

#define ROWS_AT_ONCE 8

INLINE void add_rows_at_once(u32 *restrict low, u32 *restrict high, const u8 *restrict from,
                             i64 pitch, size_t width, u32 rows, u32 method, bool is_sum, u32 type)
{
    const bool has_high = is_sum && (type == SAMPLE_U32 || type == SAMPLE_I32);
    for (size_t x = 0; x < width; x++) {
        total sum = total_of(low[x], has_high ? high[x] : 0);
        UNROLL
        for (u32 row = 0; row < rows; row++) {
            const u32 bits = load_bits(from + row * pitch + (x << size_shift_of(type)), type);
            sum = joined(sum, total_of_sample(bits, method, is_sum, type), is_sum, type);
        }
        low[x] = sum.low;
        if (has_high)
            high[x] = sum.high;
    }
}

/* Rows may lie far apart, and then one at a time would leave the memory idle. */
INLINE void add_run(u32 *low, u32 *high, const u8 *from, i64 pitch, size_t width, u32 count,
                    u32 method, bool is_sum, u32 type)
{
    u32 row = 0;
    for (; row + ROWS_AT_ONCE <= count; row += ROWS_AT_ONCE)
        add_rows_at_once(low, high, from + row * pitch, pitch, width, ROWS_AT_ONCE, method, is_sum,
                         type);
    for (; row < count; row++)
        add_rows_at_once(low, high, from + row * pitch, pitch, width, 1, method, is_sum, type);
}

INLINE void store_extremes(u8 *restrict to, const u32 *restrict keys, size_t width, u32 method,
                           u32 type)
{
    for (size_t x = 0; x < width; x++)
        store_bits(to + (x << size_shift_of(type)), extreme_of(keys[x], method, type), type);
}

KERNEL(fold_rows, fold_params, KERNEL_MAX_LANES, 1)
{
    const piece at = piece_at(group, params.pieces[0], params.pieces[1]);
    const i32 left = params.to.from[0] + FOLD_ROW_SAMPLES * (i32)at.x;
    const size_t width = smaller((u32)(params.to.to[0] - left), FOLD_ROW_SAMPLES);
    const i32 z = params.to.from[2] + (i32)at.z;
    const u32 result = params.first + at.y;
    const u32 count = run_length(params, result);
    u32 *low = shared;
    u32 *high = low + FOLD_ROW_SAMPLES;
    memset(low, 0, width * sizeof *low);
    memset(high, 0, width * sizeof *high);
    const u8 *from = buffers.at[0] + place_in(params.from, left, (i32)(result * params.run), z);
    CALL_FOR_FOLD(params, add_run, low, high, from, params.from.pitch, width, count, params.method);

    if (params.method != FOLD_SUM) {
        u8 *to = buffers.at[1] + place_in(params.to, left, (i32)result, z);
        CALL_FOR_TYPE(params.to.type, store_extremes, to, low, width, params.method);
        return;
    }
    for (u32 part = 0; part <= params.to_is_wide; part++) {
        const i32 y = (i32)((result << params.to_is_wide) + part);
        if (y < params.to.from[1] || y >= params.to.to[1])
            continue;
        u8 *to = buffers.at[1] + place_in(params.to, left, y, z);
        for (size_t x = 0; x < width; x++)
            store_bits(to + (x << params.to.size_shift),
                       finished(params, total_of(low[x], high[x]), count, part), params.to.type);
    }
}

#endif
