/* The maximum of a rectangle, with one read and one write of the image.
 *
 * First each lane makes the maxima along y of a chunk in a band of LINE_BLOCK rows, and turns them
 * over in its registers, so that a chunk holds several rows of one column. Then x is just another
 * line of chunks, in group memory, and no key ever has to be shifted within a word. Each square
 * that was turned is followed by its own maximum. That shortens the cores of long windows, and
 * makes the stride between lanes odd, so that they use different banks. */
#ifndef PXL_OPS_RANK_KERNELS_RECTANGLE_H
#define PXL_OPS_RANK_KERNELS_RECTANGLE_H

#include "ops/rank/kernels/windows.h"

/* The i-th column of a square of rows, or the reverse. */
INLINE chunk turned(const chunk *square, i32 i, u32 type)
{
    chunk column;
    UNROLL
    for (i32 j = 0; j < 4; j++) {
        const i32 upper = 2 * j;
        if (is_paired(type))
            column.words[j] = pick_bytes(square[upper].words[i / 2], square[upper + 1].words[i / 2],
                                         i % 2 ? 0x7632 : 0x5410);
        else
            column.words[j] = square[j].words[i];
    }
    return column;
}

/* `strip` counts squares down the group, and `nth` across. */
INLINE u32 square_place(const rectangle_params params, u32 strip, u32 nth, u32 type)
{
    return ((strip << params.shift) + nth) * (u32)(chunk_samples(type) + 1);
}

LONG_PHASE void keep_columns(const rectangle_params params, const corner first, u32 task,
                             GLOBAL const u8 *from, SHARED words4 *squares, u32 type)
{
    const i32 side = chunk_samples(type);
    const u32 nth = task & ((1U << params.shift) - 1);
    const u32 band = task >> params.shift;
    const i32 x = first.x + ((i32)nth - (i32)params.halo) * side;
    const i32 y = first.y + (i32)band * LINE_BLOCK;
    if (y >= params.to.to[1] || x >= params.to.to[0] + (i32)params.halo * side)
        return;
    chunk_line line;
    line.middle = from + place_in(params.from, nearest_chunk(params.from, x, type), y, first.z);
    line.step = params.from.pitch;
    line.first = params.from.from[1] - y;
    line.last = params.from.to[1] - 1 - y;
    line.last_mask = keys_within(params.from, x, type);
    line.flip = params.flip;
    chunk rows[END_CHUNKS];
    line_maxima(line, params.radius_y, false, type, rows);

    UNROLL
    for (i32 i = 0; i < LINE_BLOCK; i++)
        rows[i] = masked(rows[i], line.last_mask);
    FOR_EACH_UP_TO(square_row, LINE_BLOCK / side, 2)
    {
        const i32 top = square_row * side;
        const u32 strip = (band * LINE_BLOCK + (u32)top) / (u32)side;
        SHARED words4 *square = squares + square_place(params, strip, nth, type);
        chunk most = no_keys();
        FOR_EACH_UP_TO(i, side, LINE_BLOCK)
        {
            const chunk column = turned(rows + top, i, type);
            square[i] = words_of(column);
            most = larger_chunk(most, column, type);
        }
        square[side] = words_of(most);
    }
}

/* By its offset from a square's first column. */
INLINE chunk column_at(SHARED const words4 *square, i32 offset, u32 type)
{
    return chunk_of(square[offset + (offset >> (is_paired(type) ? 3 : 2))]);
}

INLINE chunk core_at(SHARED const words4 *square, i32 radius, u32 type)
{
    const i32 side = chunk_samples(type);
    const i32 whole = (radius + 1) / side;
    chunk core = no_keys();
    for (i32 nth = 1 - whole; nth < whole; nth++)
        core = larger_chunk(core, chunk_of(square[nth * (side + 1) + side]), type);
    /* The core is symmetric about the square's middle. */
    for (i32 offset = later(whole * side, side / 2); offset <= radius; offset++) {
        core = larger_chunk(core, column_at(square, offset, type), type);
        core = larger_chunk(core, column_at(square, side - 1 - offset, type), type);
    }
    return core;
}

LONG_PHASE void make_square(const rectangle_params params, const corner first, u32 task,
                            SHARED const words4 *squares, GLOBAL u8 *to, u32 type)
{
    const i32 side = chunk_samples(type);
    const u32 nth = task & ((1U << params.shift) - 1);
    const u32 strip = task >> params.shift;
    const i32 x = first.x + (i32)nth * side;
    const i32 y = first.y + (i32)strip * side;
    if (nth + 2 * params.halo >= 1U << params.shift || x >= params.to.to[0] || y >= params.to.to[1])
        return;
    SHARED const words4 *square = squares + square_place(params, strip, nth + params.halo, type);
    const chunk core = core_at(square, params.radius_x, type);
    chunk columns[END_CHUNKS];
    FOR_EACH_UP_TO(i, 2 * side - 2, END_CHUNKS)
    columns[i] = column_at(square, end_offset(i, params.radius_x, side), type);
    finish_windows(columns, core, params.radius_x, side, type);

    to += place_in(params.to, x, y, first.z);
    FOR_EACH_UP_TO(i, side, LINE_BLOCK)
    if (y + i < params.to.to[1])
        store_keys(to + i * params.to.pitch, turned(columns, i, type), params.flip, type);
}

INLINE void make_rectangles(const rectangle_params params, u32 group, u32 lanes,
                            SHARED void *shared, const kernel_buffers buffers, u32 type)
{
    const i32 side = chunk_samples(type);
    const i32 width = (i32)((1U << params.shift) - 2 * params.halo) * side;
    const i32 height = (i32)params.bands * LINE_BLOCK;
    const corner first = corner_of(params.to, params.groups, group, width, height, 1);
    SHARED words4 *squares = (SHARED words4 *)shared;
    FOR_EACH_LANE(lane, lanes) {
        NO_UNROLL
        for (u32 task = lane; task < params.bands << params.shift; task += lanes)
            keep_columns(params, first, task, buffers.at[0], squares, type);
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        NO_UNROLL
        for (u32 task = lane; task < (u32)(height / side) << params.shift; task += lanes)
            make_square(params, first, task, squares, buffers.at[1], type);
    }
}

KERNEL(rectangle_of_bytes, rectangle_params, RANK_LANES, 3)
{
    make_rectangles(params, group, lanes, shared, buffers, SAMPLE_U8);
}

KERNEL(rectangle_of_halves, rectangle_params, RANK_LANES, 3)
{
    make_rectangles(params, group, lanes, shared, buffers, SAMPLE_U16);
}

KERNEL(rectangle_of_words, rectangle_params, RANK_LANES, 3)
{
    make_rectangles(params, group, lanes, shared, buffers, SAMPLE_U32);
}

KERNEL(rectangle_of_floats, rectangle_params, RANK_LANES, 3)
{
    make_rectangles(params, group, lanes, shared, buffers, SAMPLE_F32);
}

#endif
