/* Sobel and Laplace. A lane walks down a span of columns. It reduces each row, over x and z, to a
 * few terms, and a result is made from the terms of three rows. So each row is read once. */
#ifndef PXL_OPS_LINEAR_STENCIL_SLOPE_H
#define PXL_OPS_LINEAR_STENCIL_SLOPE_H

#include "kernel/maths.h"
#include "ops/linear/floats_interface.h"
#include "ops/linear/stencil_interface.h"

#define SPAN (KERNEL_IS_C ? SLOPE_WIDTH : 4)
#define SPAN_ROWS (KERNEL_IS_C ? SLOPE_HEIGHT : 16)
/* A span's length. In C the last is cut short, and on a GPU it must be a constant. */
#if KERNEL_IS_C
#define IN_SPAN(count) (count)
#else
#define IN_SPAN(count) ((void)(count), SPAN)
#endif
#define SPANS_ACROSS (SLOPE_WIDTH / SPAN)

/* A row in this slice, the one before and the one after, with a sample more at either end. */
typedef struct span_rows {
    float slices[3][SPAN + 2];
} span_rows;

/* For Sobel, the derivatives along x and z and the smoothed row. For Laplace, the second
 * derivatives along x and z together, nothing, and the row. */
typedef struct span_terms {
    float along[SPAN];
    float deep[SPAN];
    float level[SPAN];
} span_terms;

#if !KERNEL_IS_C
INLINE void load_span(const tile_grid grid, GLOBAL const u8 *at, i32 x, float *values, u32 type)
{
    const i32 bytes = 1 << size_shift_of(type);
    const i32 inside = grid.to[0] - x;
    values[0] = float_of_sample(load_bits(at - (x > grid.from[0] ? bytes : 0), type), type);
    load_floats(at, values + 1, type);
    values[5] = float_of_sample(load_bits(at + clamped(inside - 1, 0, 4) * bytes, type), type);
    UNROLL
    for (i32 i = 1; i < 4; i++)
        values[1 + i] = i < inside ? values[1 + i] : values[5];
}

INLINE void load_spans(const tile_grid grid, GLOBAL const u8 *at, const i64 *steps, i32 x,
                       span_rows *rows, bool has_depth, u32 type)
{
    UNROLL
    for (u32 i = 0; i < 3; i++)
        if (i == 0 || has_depth)
            load_span(grid, at + steps[i], x, rows->slices[i], type);
}
#endif

INLINE float smoothed(float before, float centre, float after)
{
    return multiply_add(2, centre, before + after);
}

INLINE float curvature(float before, float centre, float after)
{
    return (before - centre) + (after - centre);
}

INLINE void sobel_terms(span_rows *rows, span_terms *terms, u32 count, bool has_depth)
{
    float *level = rows->slices[0];
    float *slope = rows->slices[1];
    if (has_depth) {
        IN_REGISTERS
        for (size_t i = 0; i < IN_SPAN(count) + 2; i++) {
            level[i] = smoothed(rows->slices[1][i], level[i], rows->slices[2][i]);
            slope[i] = rows->slices[2][i] - rows->slices[1][i];
        }
    }
    IN_REGISTERS
    for (size_t i = 0; i < IN_SPAN(count); i++) {
        terms->along[i] = level[i + 2] - level[i];
        terms->level[i] = smoothed(level[i], level[i + 1], level[i + 2]);
        if (has_depth)
            terms->deep[i] = smoothed(slope[i], slope[i + 1], slope[i + 2]);
    }
}

INLINE void laplace_terms(const span_rows *rows, span_terms *terms, u32 count, bool has_depth)
{
    IN_REGISTERS
    for (size_t i = 0; i < IN_SPAN(count); i++) {
        const float centre = rows->slices[0][i + 1];
        terms->level[i] = centre;
        terms->along[i] = curvature(rows->slices[0][i], centre, rows->slices[0][i + 2]);
        if (has_depth)
            terms->along[i] += curvature(rows->slices[1][i + 1], centre, rows->slices[2][i + 1]);
    }
}

INLINE float sobel_of(const span_terms *above, const span_terms *own, const span_terms *below,
                      size_t i, bool has_depth)
{
    const float x = smoothed(above->along[i], own->along[i], below->along[i]);
    const float y = below->level[i] - above->level[i];
    const float flat = multiply_add(y, y, x * x);
    if (!has_depth)
        return exact_square_root(flat);
    const float z = smoothed(above->deep[i], own->deep[i], below->deep[i]);
    return exact_square_root(multiply_add(z, z, flat));
}

typedef struct span_walk {
    const slope_params *params;
    const kernel_buffers *buffers;
    i32 x;
    i32 z;
    u32 count;
    /* Constants. */
    bool is_sobel;
    bool has_depth;
} span_walk;

LONG_PHASE void read_terms(const span_walk *walk, i32 y, span_terms *terms)
{
    const tile_grid grid = walk->params->strips.from;
    const i64 row = nearest_row(grid, y, walk->z);
    const i64 steps[3] = {0, walk->z > grid.from[2] ? -grid.slice_pitch : 0,
                          walk->z + 1 < grid.to[2] ? grid.slice_pitch : 0};
    span_rows rows;
#if KERNEL_IS_C
    for (u32 i = 0; i < (walk->has_depth ? 3 : 1); i++)
        load_line(walk->buffers->at[0], grid, row + steps[i], walk->x - 1, walk->count + 2,
                  rows.slices[i]);
#else
    GLOBAL const u8 *at = walk->buffers->at[0] + (row + ((i64)walk->x << grid.size_shift));
    CALL_FOR_TYPE(grid.type, load_spans, grid, at, steps, walk->x, &rows, walk->has_depth);
#endif
    if (walk->is_sobel)
        sobel_terms(&rows, terms, walk->count, walk->has_depth);
    else
        laplace_terms(&rows, terms, walk->count, walk->has_depth);
}

LONG_PHASE void write_row(const span_walk *walk, i32 y, const span_terms *above,
                          const span_terms *own, const span_terms *below)
{
    const tile_grid grid = walk->params->strips.to;
    float results[SPAN];
    IN_REGISTERS
    for (size_t i = 0; i < IN_SPAN(walk->count); i++)
        results[i] =
            walk->is_sobel
                ? walk->params->scale * sobel_of(above, own, below, i, walk->has_depth)
                : own->along[i] + curvature(above->level[i], own->level[i], below->level[i]);
    store_floats(walk->buffers->at[1] + place_in(grid, walk->x, y, walk->z), results, walk->count,
                 SAMPLE_F32);
}

INLINE void walk_span(const slope_params *params, const kernel_buffers *buffers, const strip own,
                      u32 item, bool is_sobel, bool has_depth)
{
    const i32 x = own.left + (i32)(item % SPANS_ACROSS * SPAN);
    const i32 top = own.top + (i32)(item / SPANS_ACROSS * SPAN_ROWS);
    const i32 bottom = (i32)smaller((u32)top + SPAN_ROWS, (u32)own.bottom);
    if (x >= own.right || top >= bottom)
        return;
    const u32 count = IN_SPAN(rounded_up((u32)(own.right - x), TILE_STEP));
    const span_walk walk = {params, buffers, x, own.z, count, is_sobel, has_depth};
    span_terms terms[3];
    NO_UNROLL
    for (i32 y = top - 1; y <= bottom; y++) {
#if KERNEL_IS_C
        const u32 turn = (u32)(y + 1 - top);
#else
        const u32 turn = 2;
        terms[0] = terms[1];
        terms[1] = terms[2];
#endif
        read_terms(&walk, y, &terms[turn % 3]);
        if (y > top)
            write_row(&walk, y - 1, &terms[(turn + 1) % 3], &terms[(turn + 2) % 3],
                      &terms[turn % 3]);
    }
}

INLINE void walk_spans(const slope_params *params, const kernel_buffers *buffers, u32 group,
                       u32 lanes, bool is_sobel)
{
    const strip own = strip_of(params->strips, group);
    FOR_EACH_ITEM(item, SPANS_ACROSS * (SLOPE_HEIGHT / SPAN_ROWS), lanes) {
        if (params->has_depth)
            walk_span(params, buffers, own, item, is_sobel, true);
        else
            walk_span(params, buffers, own, item, is_sobel, false);
    }
}

KERNEL(sobel, slope_params, 128, 8)
{
    walk_spans(&params, &buffers, group, lanes, true);
}

KERNEL(laplace, slope_params, 128, 8)
{
    walk_spans(&params, &buffers, group, lanes, false);
}

#endif
