/* Medians of a block of keys, many side by side. The keys are signed, since more processors can
 * compare those, and have 16 or 32 bits.
 *
 * A network that small_median.h lacks is interpreted, a step for a whole row at a time; compiling
 * each for each width would take longer than all else. For any other window, the median is the
 * highest value that has no more than `rank` keys below it, and is found by bisecting the span of
 * the block's values. */
#ifndef PXL_OPS_RANK_ROW_KERNELS_MEDIAN_H
#define PXL_OPS_RANK_ROW_KERNELS_MEDIAN_H

#include "ops/rank/networks_interface.h"
#include "ops/rank/row_kernels/combine.h"

/* Counts and trials for this much of a row fit in AVX2's registers. */
#define RUN_BYTES 128

#define DEFINE_KEYS(T)                                                                          \
    INLINE T signed_key_##T(const u8 *row, i32 x, u32 flip, u32 type)                           \
    {                                                                                           \
        return (T)(key_of_sample(load_bits(row + bytes_of(x, type), type), type) ^ flip);       \
    }                                                                                           \
    INLINE void keep_row_##T(const block_params *params, const u8 *row, i32 left, T keys[],     \
                             u32 type)                                                          \
    {                                                                                           \
        const i32 width = params->held[0];                                                      \
        const i32 end = earlier(params->from.to[0] - params->from.from[0] - left, width);       \
        const u32 flip = params->flip;                                                          \
        i32 i = 0;                                                                              \
        for (; i < -left; i++)                                                                  \
            keys[i] = signed_key_##T(row, 0, flip, type);                                       \
        INDEPENDENT                                                                             \
        for (; i < end; i++)                                                                    \
            keys[i] = signed_key_##T(row, left + i, flip, type);                                \
        for (const T last = keys[end - 1]; i < width; i++)                                      \
            keys[i] = last;                                                                     \
    }                                                                                           \
    INLINE void store_row_##T(const T *keys, i32 count, u8 *to, u32 flip, u32 type)             \
    {                                                                                           \
        INDEPENDENT                                                                             \
        for (i32 i = 0; i < count; i++)                                                         \
            store_bits(to + bytes_of(i, type), sample_of_key((u32)keys[i] ^ flip, type), type); \
    }

#define DEFINE_SORT(T)                                                              \
    INLINE void sort_##T(T low[], T high[], const T *a, const T *b, bool keeps_low, \
                         bool keeps_high)                                           \
    {                                                                               \
        INDEPENDENT                                                                 \
        for (u32 i = 0; i < MEDIAN_ROW_BYTES / sizeof(T); i++) {                    \
            const T lower = a[i] < b[i] ? a[i] : b[i];                              \
            const T higher = a[i] < b[i] ? b[i] : a[i];                             \
            if (keeps_low)                                                          \
                low[i] = lower;                                                     \
            if (keeps_high)                                                         \
                high[i] = higher;                                                   \
        }                                                                           \
    }

#define DEFINE_BISECT(T)                                                                       \
    INLINE void bisect_##T(const block_params *params, const window_column *columns,           \
                           const T *keys, i32 lowest, i32 highest, T medians[])                \
    {                                                                                          \
        enum {                                                                                 \
            RUN = RUN_BYTES / sizeof(T)                                                        \
        };                                                                                     \
        const u32 span = (u32)highest - (u32)lowest;                                           \
        const T rank = (T)params->rank;                                                        \
        for (u32 i = 0; i < RUN; i++)                                                          \
            medians[i] = (T)lowest;                                                            \
        for (u32 bit = span ? 1U << highest_bit(span) : 0; bit; bit >>= 1) {                   \
            const T most = (T)((u32)highest - bit);                                            \
            T trials[RUN];                                                                     \
            T counts[RUN] = {0};                                                               \
            for (u32 i = 0; i < RUN; i++)                                                      \
                trials[i] = medians[i] <= most ? (T)((u32)medians[i] + bit) : medians[i];      \
            for (u32 nth = 0; nth < params->count; nth++) {                                    \
                const T *row = keys + columns[nth].place;                                      \
                for (u32 left = columns[nth].length; left > 0; left--, row += params->held[0]) \
                    for (u32 i = 0; i < RUN; i++)                                              \
                        counts[i] = (T)(counts[i] + (row[i] < trials[i]));                     \
            }                                                                                  \
            for (u32 i = 0; i < RUN; i++)                                                      \
                medians[i] = counts[i] <= rank ? trials[i] : medians[i];                       \
        }                                                                                      \
    }                                                                                          \
    INLINE void find_span_##T(const T *keys, i32 count, i32 *lowest, i32 *highest)             \
    {                                                                                          \
        T low = keys[0];                                                                       \
        T high = keys[0];                                                                      \
        for (i32 i = 0; i < count; i++) {                                                      \
            low = keys[i] < low ? keys[i] : low;                                               \
            high = keys[i] > high ? keys[i] : high;                                            \
        }                                                                                      \
        *lowest = low;                                                                         \
        *highest = high;                                                                       \
    }

DEFINE_KEYS(i16)
DEFINE_KEYS(i32)
DEFINE_SORT(i16)
DEFINE_SORT(i32)
DEFINE_BISECT(i16)
DEFINE_BISECT(i32)

/* Calls the version for the width of the keys. */
#define BY_WIDTH(is_wide, name, ...) ((is_wide) ? name##_i32(__VA_ARGS__) : name##_i16(__VA_ARGS__))

INLINE void keep_rows(const block_params *params, const corner first, const u8 *from, void *keys)
{
    const tile_grid grid = params->from;
    const i32 left = first.x - params->radius[0] - grid.from[0];
    for (i32 nth = 0; nth < params->held[1] * params->held[2]; nth++) {
        const i32 y = nearest_in(grid, 1, first.y - params->radius[1] + nth % params->held[1]);
        const i32 z = nearest_in(grid, 2, first.z - params->radius[2] + nth / params->held[1]);
        const u8 *row = from + place_in(grid, grid.from[0], y, z);
        const i32 place = nth * params->held[0];
        if (grid.type == SAMPLE_U8)
            keep_row_i16(params, row, left, (i16 *)keys + place, SAMPLE_U8);
        else if (grid.type <= SAMPLE_I16)
            keep_row_i16(params, row, left, (i16 *)keys + place, SAMPLE_U16);
        else if (grid.type <= SAMPLE_I32)
            keep_row_i32(params, row, left, (i32 *)keys + place, SAMPLE_U32);
        else
            keep_row_i32(params, row, left, (i32 *)keys + place, SAMPLE_F32);
    }
}

INLINE void store_row(const block_params *params, const corner first, i32 y, const void *keys,
                      u8 *to)
{
    const i32 count = earlier(params->size[0], params->to.to[0] - first.x);
    to += place_in(params->to, first.x, first.y + y, first.z);
    if (params->to.type == SAMPLE_U8)
        store_row_i16(keys, count, to, params->flip, SAMPLE_U8);
    else if (params->to.type <= SAMPLE_I16)
        store_row_i16(keys, count, to, params->flip, SAMPLE_U16);
    else if (params->to.type <= SAMPLE_I32)
        store_row_i32(keys, count, to, params->flip, SAMPLE_U32);
    else
        store_row_i32(keys, count, to, params->flip, SAMPLE_F32);
}

/* `keys` is at the middle of the first window, which is in the row `top`. */
INLINE void run_network(const block_params *params, const corner first, i32 top, const u8 *keys,
                        const kernel_buffers *buffers, bool is_wide)
{
    _Alignas(32) u8 slots[NETWORK_SLOTS][MEDIAN_ROW_BYTES];
    const void *values[NETWORK_SLOTS];
    const network_step *steps = (const network_step *)buffers->at[2];
    for (u32 nth = 0; nth < params->count; nth++) {
        const i16 *operands = steps[nth].operands;
        void *result = slots[operands[0]];
        if (steps[nth].kind == STEP_SORT) {
            void *high = slots[operands[1]];
            BY_WIDTH(is_wide, sort, result, high, values[operands[2]], values[operands[3]], true,
                     true);
            values[operands[0]] = result;
            values[operands[1]] = high;
        } else if (steps[nth].kind == STEP_READ) {
            const i64 row = operands[3] * params->held[1] + operands[2];
            values[operands[0]] = keys + (row * params->held[0] + operands[1]) * (is_wide ? 4 : 2);
        } else if (steps[nth].kind != STEP_WRITE) {
            const void *a = values[operands[1]];
            const void *b = values[operands[2]];
            if (steps[nth].kind == STEP_LOWER)
                BY_WIDTH(is_wide, sort, result, NULL, a, b, true, false);
            else
                BY_WIDTH(is_wide, sort, NULL, result, a, b, false, true);
            values[operands[0]] = result;
        } else if (first.y + top + operands[0] < params->to.to[1]) {
            store_row(params, first, top + operands[0], values[operands[1]], buffers->at[1]);
        }
    }
}

INLINE void make_networks(const block_params *params, const corner first, const u8 *keys,
                          const kernel_buffers *buffers, bool is_wide)
{
    const i32 rows = earlier(params->size[1], params->to.to[1] - first.y);
    for (i32 top = 0; top < rows; top += NETWORK_ROWS) {
        const i64 row = params->radius[2] * params->held[1] + params->radius[1] + top;
        const i64 middle = row * params->held[0] + params->radius[0];
        run_network(params, first, top, keys + middle * (is_wide ? 4 : 2), buffers, is_wide);
    }
}

INLINE void make_bisections(const block_params *params, const corner first, const u8 *keys,
                            const kernel_buffers *buffers, bool is_wide)
{
    const window_column *columns = (const window_column *)buffers->at[2];
    const i64 key_bytes = is_wide ? 4 : 2;
    const i32 count = params->held[0] * params->held[1] * params->held[2];
    const i64 row_bytes = earlier(params->size[0], params->to.to[0] - first.x) * key_bytes;
    i32 lowest;
    i32 highest;
    BY_WIDTH(is_wide, find_span, (const void *)keys, count, &lowest, &highest);
    for (i32 y = 0; y < earlier(params->size[1], params->to.to[1] - first.y); y++) {
        _Alignas(32) u8 medians[MEDIAN_ROW_BYTES];
        for (i64 at = 0; at < row_bytes; at += RUN_BYTES) {
            const void *run = keys + y * key_bytes * params->held[0] + at;
            BY_WIDTH(is_wide, bisect, params, columns, run, lowest, highest, (void *)&medians[at]);
        }
        store_row(params, first, y, medians, buffers->at[1]);
    }
}

KERNEL(network, block_params, KERNEL_LANE_STEP, 1)
{
    const corner first =
        corner_of(params.to, params.groups, group, params.size[0], params.size[1], 1);
    keep_rows(&params, first, buffers.at[0], shared);
    if (params.to.size_shift == 2)
        make_networks(&params, first, shared, &buffers, true);
    else
        make_networks(&params, first, shared, &buffers, false);
}

KERNEL(bisection, block_params, KERNEL_LANE_STEP, 1)
{
    const corner first =
        corner_of(params.to, params.groups, group, params.size[0], params.size[1], 1);
    keep_rows(&params, first, buffers.at[0], shared);
    if (params.to.size_shift == 2)
        make_bisections(&params, first, shared, &buffers, true);
    else
        make_bisections(&params, first, shared, &buffers, false);
}

#endif
