/* Which samples a resized one draws on, and how much. The filter is a tent as wide as two samples
 * of the input or of the result, whichever is more. Lengths are whole numbers, in units that make a
 * sample of the input 2 * `to` long and one of the result 2 * `from`. The host uses this too. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_TAPS_H
#define PXL_OPS_GEOMETRY_KERNELS_TAPS_H

#include "kernel/maths.h"
#include "ops/geometry/kernels/pieces.h"

INLINE u64 centre_of(const resize_ratio ratio, u32 result)
{
    return (u64)(2 * result + 1) * ratio.from;
}

INLINE u32 reach_of(const resize_ratio ratio)
{
    return 2 * larger(ratio.from, ratio.to);
}

INLINE u32 sample_at(const resize_ratio ratio, u64 position)
{
    return (u32)(position / (u64)(2 * ratio.to));
}

INLINE u32 nearest_tap(const resize_ratio ratio, u32 result)
{
    return sample_at(ratio, centre_of(ratio, result));
}

INLINE resize_taps taps_of(const resize_ratio ratio, u32 result)
{
    const u64 centre = centre_of(ratio, result);
    const u32 beyond = reach_of(ratio) - ratio.to;
    const u32 last = smaller(sample_at(ratio, centre + beyond - 1), ratio.length - 1);
    resize_taps taps;
    taps.first = centre > beyond ? sample_at(ratio, centre - beyond) : 0;
    taps.count = last + 1 - taps.first;
    return taps;
}

/* The tent's height over a sample whose centre is this far beyond the tent's left foot. */
INLINE u32 tent_height(u32 along, u32 reach)
{
    return along <= reach ? along : reach - (along - reach);
}

INLINE resize_taps weigh_taps(const resize_ratio ratio, u32 result, SHARED float *weights, u32 step)
{
    const resize_taps taps = taps_of(ratio, result);
    const u32 reach = reach_of(ratio);
    const u32 start = (2 * taps.first + 1) * ratio.to + reach - (u32)centre_of(ratio, result);
    u64 sum = 0;
    NO_UNROLL
    for (u32 tap = 0; tap < taps.count; tap++)
        sum += tent_height(start + tap * 2 * ratio.to, reach);
    const float scale = exact_divide(1, (float)sum);
    NO_UNROLL
    for (u32 tap = 0; tap < taps.count; tap++, weights += step)
        *weights = (float)tent_height(start + tap * 2 * ratio.to, reach) * scale;
    return taps;
}

/* A group's part of the result. */
typedef struct resize_block {
    i32 left;
    i32 top;
    i32 z;
    u32 columns;
    u32 rows;
} resize_block;

INLINE resize_block resize_block_of(const resize_params params, u32 group)
{
    const piece at = piece_at(group, params.pieces[0], params.pieces[1]);
    resize_block block;
    block.left = params.to.from[0] + (i32)(at.x * params.columns);
    block.top = params.to.from[1] + (i32)(at.y * params.rows);
    block.z = params.to.from[2] + (i32)at.z;
    block.columns = smaller(params.columns, (u32)(params.to.to[0] - block.left));
    block.rows = smaller(params.rows, (u32)(params.to.to[1] - block.top));
    return block;
}

/* Entries are the block's rows, and then its columns unless those stay as they are. */
INLINE void fill_tables(const resize_params params, const resize_block block,
                        SHARED resize_tables *tables, u32 first, u32 step)
{
    for (u32 nth = first; nth < block.rows + (params.keeps_width ? 0 : block.columns);
         nth += step) {
        const bool is_row = nth < block.rows;
        const u32 index = is_row ? nth : nth - block.rows;
        const u32 is_paired = is_row ? 0 : params.is_paired;
        resize_taps taps =
            weigh_taps(is_row ? params.ratios[1] : params.ratios[0],
                       ((u32)(is_row ? block.top : block.left) + index) >> is_paired,
                       is_row ? tables->row_weights + index : tables->column_weights + index,
                       is_row ? block.rows : block.columns);
        taps.first = (taps.first << is_paired) + (index & is_paired);
        *(is_row ? tables->rows + index : tables->columns + index) = taps;
    }
}

/* The samples of an input row that a block draws on, widened to multiples of `step`. */
INLINE resize_taps span_of(const resize_params params, const resize_block block,
                           SHARED const resize_tables *tables, u32 step)
{
    u32 first = (u32)block.left;
    u32 end = first + block.columns;
    if (!params.keeps_width) {
        first = tables->columns[0].first;
        const resize_taps last = tables->columns[block.columns - 1];
        end = last.first + ((last.count - 1) << params.is_paired) + 1;
    }
    resize_taps span;
    span.first = first / step * step;
    span.count = (end - span.first + step - 1) / step * step;
    return span;
}

#endif
