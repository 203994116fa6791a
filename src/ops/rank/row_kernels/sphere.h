/* The maximum of a sphere, by Horner's rule as on a GPU, one line at a time. */
#ifndef PXL_OPS_RANK_ROW_KERNELS_SPHERE_H
#define PXL_OPS_RANK_ROW_KERNELS_SPHERE_H

#include "ops/rank/row_kernels/combine.h"

INLINE const u8 *sphere_row_at(const tile_grid grid, const u8 *from, i32 x, const corner at,
                               const sphere_row row)
{
    const i32 y = nearest_in(grid, 1, at.y + row.y);
    return from + place_in(grid, x, y, nearest_in(grid, 2, at.z + row.z));
}

/* Meanwhile, it asks for the lowest row that the next line will read, and for that line. */
INLINE void finish_sphere_line(const sphere_params params, const corner at, const u8 *keys,
                               const u8 *a, const u8 *b, const kernel_buffers buffers, u32 type)
{
    const i64 row_bytes = bytes_of(earlier(params.width, params.to.to[0] - at.x), type);
    const sphere_row ahead = {.y = (i16)(params.rows_below + 1)};
    const u8 *next = sphere_row_at(params.from, buffers.at[0], at.x, at, ahead);
    u8 *to = buffers.at[1] + place_in(params.to, at.x, at.y, at.z);
    for (i64 x = 0; x < row_bytes; x += PIECE_BYTES) {
        expect_piece(next, x);
        expect_piece(to, params.to.pitch + x);
        combine_piece(to + x, keys + x, a + x, b + x, row_bytes - x, SAMPLES_BC | SAMPLES_OUT,
                      params.flip, type);
    }
}

/* The first key is always that of x - reach. */
INLINE void make_sphere_line(const sphere_params params, const corner at, u8 *keys,
                             const kernel_buffers buffers, u32 type)
{
    const u32 *ends = (const u32 *)buffers.at[2];
    const sphere_row *rows = (const sphere_row *)(ends + params.reaches);
    const i32 width = earlier(params.width, params.to.to[0] - at.x);
    u32 row = params.first_row;
    for (i32 reach = params.reach; reach >= 0; reach--) {
        const u32 end = smaller(ends[reach], params.end_row);
        const i32 left = later(at.x - reach, params.from.from[0]);
        const i32 count = earlier(at.x + width + reach, params.from.to[0]) - left;
        const i32 before = left - (at.x - reach);
        u8 *inside = keys + bytes_of(before, type);
        if (reach < params.reach) {
            combine(keys, keys, keys + bytes_of(1, type), keys + bytes_of(2, type),
                    width + 2 * reach, 0, 0, type);
        } else {
            const u8 *first = sphere_row_at(params.from, buffers.at[0], left, at, rows[row++]);
            memset(keys, 0, (size_t)bytes_of(before, type));
            memset(inside + bytes_of(count, type), 0,
                   (size_t)bytes_of(width + 2 * reach - before - count, type));
            combine(inside, first, first, first, count, SAMPLES_A | SAMPLES_BC, params.flip, type);
        }
        for (; row < end; row = smaller(row + 2, end)) {
            const sphere_row next = rows[smaller(row + 1, end - 1)];
            const u8 *a = sphere_row_at(params.from, buffers.at[0], left, at, rows[row]);
            const u8 *b = sphere_row_at(params.from, buffers.at[0], left, at, next);
            if (reach == 0 && row + 2 >= end && params.first_row == 0) {
                finish_sphere_line(params, at, keys, a, b, buffers, type);
                return;
            }
            combine(inside, inside, a, b, count, SAMPLES_BC, params.flip, type);
        }
    }
    u8 *to = buffers.at[1] + place_in(params.to, at.x, at.y, at.z);
    if (params.first_row > 0)
        combine(keys, keys, to, to, width, SAMPLES_BC, params.flip, type);
    combine(to, keys, keys, keys, width, SAMPLES_OUT, params.flip, type);
}

INLINE void make_sphere_lines(const sphere_params params, u32 group, u8 *shared,
                              const kernel_buffers buffers, u32 type)
{
    corner at = corner_of(params.to, params.groups, group, params.width, params.lines, 1);
    for (const i32 end = earlier(at.y + params.lines, params.to.to[1]); at.y < end; at.y++)
        make_sphere_line(params, at, shared, buffers, type);
}

KERNEL(sphere_of_bytes, sphere_params, KERNEL_LANE_STEP, 1)
{
    make_sphere_lines(params, group, shared, buffers, SAMPLE_U8);
}

KERNEL(sphere_of_halves, sphere_params, KERNEL_LANE_STEP, 1)
{
    make_sphere_lines(params, group, shared, buffers, SAMPLE_U16);
}

KERNEL(sphere_of_words, sphere_params, KERNEL_LANE_STEP, 1)
{
    make_sphere_lines(params, group, shared, buffers, SAMPLE_U32);
}

KERNEL(sphere_of_floats, sphere_params, KERNEL_LANE_STEP, 1)
{
    make_sphere_lines(params, group, shared, buffers, SAMPLE_F32);
}

#endif
