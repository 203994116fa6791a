/* The maximum along one axis, of samples that may be a power of two apart.
 *
 * A lane has one chunk of LINE_BLOCK windows. A group is 16 chunks wide, and its other lanes follow
 * one another along the axis, so that what they all read is found in the caches. */
#ifndef PXL_OPS_RANK_KERNELS_LINE_H
#define PXL_OPS_RANK_KERNELS_LINE_H

#include "ops/rank/kernels/windows.h"

INLINE corner first_window_of(const line_params params, u32 row, u32 nth_chunk, u32 type)
{
    const i32 block = (i32)(row % params.blocks * LINE_BLOCK << params.shift);
    row /= params.blocks;
    const i32 residue = (i32)(row % params.residues);
    row /= params.residues;
    const i32 column = (i32)(row % params.columns);
    const i32 other = (i32)(row / params.columns);
    const i32 chunks = (params.axis == 0 ? residue : column) * LINE_CHUNKS + (i32)nth_chunk;
    corner at;
    at.x = params.to.from[0] + chunks * chunk_samples(type) + (params.axis == 0 ? block : 0);
    at.y = params.to.from[1];
    at.y += params.axis == 0 ? column : params.axis == 1 ? block + residue : other;
    at.z = params.to.from[2] + (params.axis == 2 ? block + residue : other);
    return at;
}

LONG_PHASE void make_line_block(const line_params params, const corner at, GLOBAL const u8 *from,
                                GLOBAL u8 *to, u32 type)
{
    const i32 position = params.axis == 0 ? at.x : params.axis == 1 ? at.y : at.z;
    if (at.x >= params.to.to[0] || position >= params.end)
        return;
    chunk_line line;
    line.middle = from + place_in(params.from, at.x, at.y, at.z);
    line.step = params.from_step;
    line.first = -((position - params.lowest) >> params.shift);
    line.last = (params.highest - position) >> params.shift;
    line.last_mask =
        keys_within(params.from, at.x + (params.axis == 0 ? line.last << params.shift : 0), type);
    line.flip = params.flip;
    chunk maxima[END_CHUNKS];
    line_maxima(line, params.taps, true, type, maxima);

    const i32 last = (params.end - 1 - position) >> params.shift;
    to += place_in(params.to, at.x, at.y, at.z);
    UNROLL
    for (i32 i = 0; i < LINE_BLOCK; i++)
        if (i <= last)
            store_keys(to + i * params.to_step, maxima[i], params.flip, type);
}

INLINE void make_lines(const line_params params, u32 group, u32 lanes, const kernel_buffers buffers,
                       u32 type)
{
    FOR_EACH_LANE(lane, lanes) {
        NO_UNROLL
        for (u32 task = lane; task < RANK_LANES; task += lanes) {
            const u32 row = group * (RANK_LANES / LINE_CHUNKS) + task / LINE_CHUNKS;
            if (row < params.rows)
                make_line_block(params, first_window_of(params, row, task % LINE_CHUNKS, type),
                                buffers.at[0], buffers.at[1], type);
        }
    }
}

KERNEL(line_of_bytes, line_params, RANK_LANES, 3)
{
    make_lines(params, group, lanes, buffers, SAMPLE_U8);
}

KERNEL(line_of_halves, line_params, RANK_LANES, 3)
{
    make_lines(params, group, lanes, buffers, SAMPLE_U16);
}

KERNEL(line_of_words, line_params, RANK_LANES, 3)
{
    make_lines(params, group, lanes, buffers, SAMPLE_U32);
}

KERNEL(line_of_floats, line_params, RANK_LANES, 3)
{
    make_lines(params, group, lanes, buffers, SAMPLE_F32);
}

#endif
