/* The maximum along y or z, and then along x, of a strip that stays in the cache.
 *
 * Down the strip, a block of windows shares a core and running maxima, as on a GPU. Along a row,
 * each pass takes the maximum of three shifted copies, which triples the width that is covered. */
#ifndef PXL_OPS_RANK_ROW_KERNELS_STRIP_H
#define PXL_OPS_RANK_ROW_KERNELS_STRIP_H

#include "ops/rank/row_kernels/combine.h"

/* Its rows are numbered from the first window's middle. */
typedef struct strip {
    const u8 *middle;
    i64 step;
    i32 first;
    i32 last;
    i32 count;  /* of the samples that are read from a row */
    i32 before; /* how many more the halo has, outside the image */
    i32 after;
    i32 width;
    u8 *to;
    i64 to_step;
    const u8 *original; /* for a hat */
    i32 lines;
} strip;

INLINE strip strip_of(const strip_params params, u32 group, const kernel_buffers buffers)
{
    const u32 axis = params.axis;
    const u32 row = group / params.groups.across;
    const i32 nth = (i32)(row % params.groups.down);
    i32 at[3];
    at[0] = params.to.from[0] + (i32)(group % params.groups.across) * params.width;
    at[axis] = params.to.from[axis] + ((nth >> params.shift) * params.lines << params.shift) +
               (nth & ((1 << params.shift) - 1));
    at[3 - axis] = params.to.from[3 - axis] + (i32)(row / params.groups.down);
    strip made = {.width = earlier(params.width, params.to.to[0] - at[0])};
    if (at[axis] >= params.to.to[axis])
        return made;
    const i32 left = later(at[0] - params.radius_x, params.from.from[0]);
    made.count = earlier(at[0] + made.width + params.radius_x, params.from.to[0]) - left;
    made.before = left - (at[0] - params.radius_x);
    made.after = made.width + 2 * params.radius_x - made.before - made.count;
    made.middle = buffers.at[0] + place_in(params.from, left, at[1], at[2]);
    made.step = (axis == 1 ? params.from.pitch : params.from.slice_pitch) * (1 << params.shift);
    made.first = -((at[axis] - params.from.from[axis]) >> params.shift);
    made.last = (params.from.to[axis] - 1 - at[axis]) >> params.shift;
    made.to = buffers.at[1] + place_in(params.to, at[0], at[1], at[2]);
    if (params.hat)
        made.original = buffers.at[3] + place_in(params.original, at[0], at[1], at[2]);
    made.to_step = (axis == 1 ? params.to.pitch : params.to.slice_pitch) * (1 << params.shift);
    made.lines = earlier(params.lines, ((params.to.to[axis] - 1 - at[axis]) >> params.shift) + 1);
    return made;
}

INLINE const u8 *row_of(const strip *rows, i32 nth)
{
    return rows->middle + clamped(nth, rows->first, rows->last) * rows->step;
}

/* Leaves the maxima of `block` windows, from the row `top`, in as many buffers. */
INLINE void take_columns(const strip_params params, const strip *rows, i32 top, i32 block, u8 *keys,
                         u32 type)
{
    const i64 apart = params.buffer_bytes;
    const i32 last = top + params.taps;
    u8 *core = keys + (block - 1) * apart;
    i32 nth = top + block - 1 - params.taps;
    combine(core, row_of(rows, nth), row_of(rows, earlier(nth + 1, last)),
            row_of(rows, earlier(nth + 2, last)), rows->count, SAMPLES_A | SAMPLES_BC, params.flip,
            type);
    for (nth += 3; nth <= last; nth += 2)
        combine(core, core, row_of(rows, nth), row_of(rows, earlier(nth + 1, last)), rows->count,
                SAMPLES_BC, params.flip, type);
    for (i32 i = block - 2; i >= 0; i--) {
        const u8 *row = row_of(rows, top + i - params.taps);
        u8 *head = keys + i * apart;
        combine(head, head + apart, row, row, rows->count, SAMPLES_BC, params.flip, type);
    }
    /* The core becomes the tail, two rows at a time. */
    for (i32 i = 1; i < block; i++) {
        const u8 *row = row_of(rows, last + i);
        u8 *head = keys + i * apart;
        if (i % 2 == 0 || i == block - 1)
            combine(core, core, row_of(rows, last + i - 1), row, rows->count, SAMPLES_BC,
                    params.flip, type);
        if (i < block - 1)
            combine(head, head, core, row, rows->count, SAMPLES_C, params.flip, type);
    }
}

/* An opening is nowhere above its image, nor a closing below, so integers need no clamp. */
INLINE void subtract_piece(u8 *to, const u8 *more, const u8 *less, i64 bytes, u32 type)
{
    INDEPENDENT
    for (i64 at = 0; at < bytes; at += bytes_of(1, type)) {
        const u32 a = load_bits(more + at, type);
        const u32 b = load_bits(less + at, type);
        const float real = float_of_bits(a) - float_of_bits(b);
        store_bits(to + at, type == SAMPLE_F32 ? sample_of_float(real, type) : a - b, type);
    }
}

INLINE void make_hat(const strip_params params, const u8 *original, u8 *to, i64 bytes_left,
                     u32 type)
{
    const u8 *more = params.hat == HAT_TOP ? original : to;
    const u8 *less = params.hat == HAT_TOP ? to : original;
    expect_piece(original, params.original.pitch);
    if (bytes_left >= PIECE_BYTES)
        subtract_piece(to, more, less, PIECE_BYTES, type);
    else
        subtract_piece(to, more, less, bytes_left, type);
}

/* Meanwhile, it asks for a row that the next block will read, and for the next row of results. */
INLINE void take_row(const strip_params params, const strip *rows, i32 nth, u8 *keys, u32 type)
{
    const i32 window = 2 * params.radius_x + 1;
    i32 covered = 1;
    if (rows->before)
        memset(keys, 0, (size_t)bytes_of(rows->before, type));
    if (rows->after)
        memset(keys + bytes_of(rows->before + rows->count, type), 0,
               (size_t)bytes_of(rows->after, type));
    for (; 3 * covered < window; covered *= 3)
        combine(keys, keys, keys + bytes_of(covered, type), keys + bytes_of(2 * covered, type),
                rows->width + window - 3 * covered, 0, 0, type);
    const i32 rest = window - covered;
    const u8 *next = row_of(rows, nth + params.block + params.taps);
    u8 *to = rows->to + nth * rows->to_step;
    const i64 row_bytes = bytes_of(rows->width, type);
    for (i64 at = 0; at < row_bytes; at += PIECE_BYTES) {
        const u8 *first = keys + at;
        expect_piece(next, at);
        expect_piece(to, rows->to_step + at);
        combine_piece(to + at, first, first + bytes_of(rest / 2, type),
                      first + bytes_of(rest, type), row_bytes - at, SAMPLES_OUT, params.flip, type);
        if (params.hat)
            make_hat(params, rows->original + nth * params.original.pitch + at, to + at,
                     row_bytes - at, type);
    }
}

INLINE void make_strip(const strip_params params, u32 group, u8 *shared,
                       const kernel_buffers buffers, u32 type)
{
    const strip rows = strip_of(params, group, buffers);
    for (i32 top = 0; top < rows.lines; top += params.block) {
        const i32 block = earlier(params.block, rows.lines - top);
        u8 *keys = shared + bytes_of(rows.before, type);
        take_columns(params, &rows, top, block, keys, type);
        for (i32 i = 0; i < block; i++)
            take_row(params, &rows, top + i, shared + (i64)i * params.buffer_bytes, type);
    }
}

KERNEL(strip_of_bytes, strip_params, KERNEL_LANE_STEP, 1)
{
    make_strip(params, group, shared, buffers, SAMPLE_U8);
}

KERNEL(strip_of_halves, strip_params, KERNEL_LANE_STEP, 1)
{
    make_strip(params, group, shared, buffers, SAMPLE_U16);
}

KERNEL(strip_of_words, strip_params, KERNEL_LANE_STEP, 1)
{
    make_strip(params, group, shared, buffers, SAMPLE_U32);
}

KERNEL(strip_of_floats, strip_params, KERNEL_LANE_STEP, 1)
{
    make_strip(params, group, shared, buffers, SAMPLE_F32);
}

#endif
