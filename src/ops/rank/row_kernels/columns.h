/* The median of a box of bytes, in a time that does not grow with the box (Perreault and Hébert).
 *
 * Each column of a strip has a histogram, which slides down with the windows, and a window's is the
 * sum of its columns', which slides along. A histogram has 16 coarse bins, and 16 fine ones for
 * each of those, of which a window updates only the set that holds its median. Every set of 16 is
 * kept as running totals, so that a search is one comparison of vectors. */
#ifndef PXL_OPS_RANK_ROW_KERNELS_COLUMNS_H
#define PXL_OPS_RANK_ROW_KERNELS_COLUMNS_H

#include "ops/rank/common_interface.h"
#include "ops/rank/rows_interface.h"

typedef u8 column_totals __attribute__((vector_size(COLUMN_BINS)));
typedef u16 window_totals __attribute__((vector_size(2 * COLUMN_BINS)));

/* All the columns' coarse totals come first, and then all their fine ones for each coarse bin. */
typedef struct strip_columns {
    column_totals *totals;
    i64 count;
    i32 across; /* how many a window has */
} strip_columns;

INLINE column_totals *fine_totals(const strip_columns *columns, u32 coarse_bin)
{
    return columns->totals + (1 + coarse_bin) * columns->count;
}

/* What a sample in a bin adds to the totals. */
INLINE column_totals ones_from(u32 bin)
{
    static const u8 step[2 * COLUMN_BINS] = {
        [COLUMN_BINS] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    column_totals ones;
    memcpy(&ones, step + COLUMN_BINS - bin, sizeof ones);
    return ones;
}

/* Adds the row y of each of the windows' slices to the columns, or takes it away. */
INLINE void count_row(const columns_params *params, const strip_columns *columns,
                      const corner first, i32 y, const u8 *from, bool is_leaving)
{
    const tile_grid grid = params->from;
    const i32 left = first.x - params->radius[0] - grid.from[0];
    const i32 last = grid.to[0] - 1 - grid.from[0];
    for (i32 z = first.z - params->radius[2]; z <= first.z + params->radius[2]; z++) {
        const u8 *row =
            from + place_in(grid, grid.from[0], nearest_in(grid, 1, y), nearest_in(grid, 2, z));
        for (i32 i = 0; i < columns->count; i++) {
            const u32 value = row[clamped(left + i, 0, last)];
            const column_totals coarse = ones_from(value / COLUMN_BINS);
            const column_totals fine = ones_from(value % COLUMN_BINS);
            columns->totals[i] += is_leaving ? -coarse : coarse;
            fine_totals(columns, value / COLUMN_BINS)[i] += is_leaving ? -fine : fine;
        }
    }
}

/* Written as a loop, this becomes one instruction, and __builtin_convertvector() does not. */
INLINE void widen_totals(const column_totals *column, window_totals *wide)
{
    UNROLL
    for (u32 i = 0; i < COLUMN_BINS; i++)
        (*wide)[i] = (*column)[i];
}

INLINE void sum_columns(window_totals *window, const column_totals *columns, i32 across)
{
    window_totals sum = {0};
    for (i32 i = 0; i < across; i++) {
        window_totals column;
        widen_totals(columns + i, &column);
        sum += column;
    }
    *window = sum;
}

/* Moves a window on by one column, from the first of these. */
INLINE void slide_window(window_totals *window, const column_totals *columns, i32 across)
{
    window_totals leaving;
    window_totals entering;
    widen_totals(columns, &leaving);
    widen_totals(columns + across, &entering);
    *window += entering - leaving;
}

/* The bin of the sample that has `rank` below it is the count of totals that do not pass that. */
INLINE u32 bin_of_rank(const window_totals *window, u32 rank)
{
    typedef u64 four_words __attribute__((vector_size(sizeof *window)));
    const four_words ones = (four_words)(-(*window <= (u16)rank));
    return (u32)((ones[0] + ones[1] + ones[2] + ones[3]) * 0x0001000100010001U >> 48);
}

INLINE void make_medians(const strip_columns *columns, u32 rank, i32 width, u8 *to)
{
    const i32 across = columns->across;
    window_totals coarse;
    window_totals fine[COLUMN_BINS];
    i32 fine_at[COLUMN_BINS]; /* the window that each was last brought to */
    for (u32 bin = 0; bin < COLUMN_BINS; bin++)
        fine_at[bin] = -across;
    sum_columns(&coarse, columns->totals, across);
    for (i32 x = 0; x < width; x++) {
        if (x > 0)
            slide_window(&coarse, columns->totals + x - 1, across);
        const u32 bin = bin_of_rank(&coarse, rank);
        const column_totals *totals = fine_totals(columns, bin);
        if (2 * (x - fine_at[bin]) > across)
            sum_columns(&fine[bin], totals + x, across);
        else
            for (i32 at = fine_at[bin]; at < x; at++)
                slide_window(&fine[bin], totals + at, across);
        fine_at[bin] = x;
        const u32 below = (u32)coarse[bin] - fine[bin][COLUMN_BINS - 1];
        to[x] = (u8)(bin * COLUMN_BINS + bin_of_rank(&fine[bin], rank - below));
    }
}

KERNEL(median_by_columns, columns_params, KERNEL_LANE_STEP, 1)
{
    const corner first = corner_of(params.to, params.groups, group, params.width, params.height, 1);
    const i32 width = earlier(params.width, params.to.to[0] - first.x);
    const i32 reach = params.radius[1];
    const strip_columns columns = {shared, width + 2 * params.radius[0], 2 * params.radius[0] + 1};
    memset(shared, 0, (size_t)(columns.count * COLUMN_BYTES));
    for (i32 y = first.y - reach; y < first.y + reach; y++)
        count_row(&params, &columns, first, y, buffers.at[0], false);
    for (i32 y = first.y; y < earlier(first.y + params.height, params.to.to[1]); y++) {
        count_row(&params, &columns, first, y + reach, buffers.at[0], false);
        make_medians(&columns, params.rank, width,
                     buffers.at[1] + place_in(params.to, first.x, y, first.z));
        count_row(&params, &columns, first, y - reach, buffers.at[0], true);
    }
}

#endif
