/* Folds runs of samples into their maximum, minimum or sum. A long axis takes several folds, so
 * that there are lanes enough to fill a GPU and none has much to do.
 *
 * Along y or z a lane walks down a column of quads, with several loads in flight. Along x a few
 * lanes, the strands, take a run's quads in turn, and one of them joins what they found. The order
 * of a float sum follows from the run and the strands, which only the whole image's size sets. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_FOLD_H
#define PXL_OPS_GEOMETRY_KERNELS_FOLD_H

#include "ops/geometry/kernels/totals.h"

#define QUADS_IN_FLIGHT (KERNEL_IS_C ? 1 : 8)

INLINE void add_quad(total totals[4], const quad samples, u32 method, bool is_sum, u32 type)
{
    UNROLL
    for (u32 i = 0; i < 4; i++)
        totals[i] =
            joined(totals[i], total_of_sample(samples.bits[i], method, is_sum, type), is_sum, type);
}

INLINE void add_quads(total totals[4], GLOBAL const u8 *at, i64 step, u32 count, u32 method,
                      bool is_sum, u32 type)
{
    NO_UNROLL
    for (; count >= QUADS_IN_FLIGHT; count -= QUADS_IN_FLIGHT, at += QUADS_IN_FLIGHT * step) {
        quad loaded[QUADS_IN_FLIGHT];
        UNROLL
        for (u32 i = 0; i < QUADS_IN_FLIGHT; i++)
            loaded[i] = load_quad(at + i * step, type);
        UNROLL
        for (u32 i = 0; i < QUADS_IN_FLIGHT; i++)
            add_quad(totals, loaded[i], method, is_sum, type);
    }
    NO_UNROLL
    for (u32 i = 0; i < count; i++)
        add_quad(totals, load_quad(at + i * step, type), method, is_sum, type);
}

INLINE void add_wide_quads(total totals[4], GLOBAL const u8 *at, i64 pitch, u32 count)
{
    for (i64 row = 0; row < 2 * (i64)count; row += 2) {
        const quad low = load_quad(at + row * pitch, SAMPLE_U32);
        const quad high = load_quad(at + (row + 1) * pitch, SAMPLE_U32);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            totals[i] = add_wide(totals[i], total_of(low.bits[i], high.bits[i]));
    }
}

LONG_PHASE void fold_column(const fold_params params, const kernel_buffers buffers, const piece at)
{
    const i32 x = params.to.from[0] + 4 * (i32)at.x;
    const i32 z = params.to.from[2] + (i32)at.z;
    const u32 result = params.first + at.y;
    const u32 count = run_length(params, result);
    const i32 top = (i32)(result * params.run << params.from_is_wide);
    GLOBAL const u8 *from = buffers.at[0] + place_in(params.from, x, top, z);
    total totals[4] = {{0, 0}, {0, 0}, {0, 0}, {0, 0}};
    if (params.from_is_wide)
        add_wide_quads(totals, from, params.from.pitch, count);
    else
        CALL_FOR_FOLD(params, add_quads, totals, from, params.from.pitch, count, params.method);

    NO_UNROLL
    for (u32 part = 0; part <= params.to_is_wide; part++) {
        const i32 y = (i32)((result << params.to_is_wide) + part);
        quad made;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            made.bits[i] = finished(params, totals[i], count, part);
        if (y >= params.to.from[1] && y < params.to.to[1])
            store_quad(buffers.at[1] + place_in(params.to, x, y, z), made, params.to.type);
    }
}

KERNEL(fold_down, fold_params, KERNEL_MAX_LANES, 4)
{
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < FOLD_ITEMS; nth += lanes) {
            const piece at =
                piece_at((u64)group * FOLD_ITEMS + nth, params.pieces[0], params.pieces[1]);
            if (at.z < params.pieces[2])
                fold_column(params, buffers, at);
        }
    }
}

/* A strand takes whole quads, and then single samples from the ragged ends of the run. */
INLINE void follow_strand(total *found, const fold_params params, GLOBAL const u8 *from, u32 left,
                          u32 count, u32 strand, bool is_sum, u32 type)
{
    const u32 shift = size_shift_of(type);
    const u32 strands = 1U << params.strand_shift;
    const u32 head = smaller(count, (0 - left) % 4);
    const u32 quads = (count - head) / 4;
    total totals[4] = {{0, 0}, {0, 0}, {0, 0}, {0, 0}};
    if (strand < quads)
        add_quads(totals, from + ((head + 4 * strand) << shift), 4 * strands << shift,
                  (quads - strand + strands - 1) >> params.strand_shift, params.method, is_sum,
                  type);
    total all = joined(joined(totals[0], totals[1], is_sum, type),
                       joined(totals[2], totals[3], is_sum, type), is_sum, type);
    NO_UNROLL
    for (u32 i = strand; i < count - 4 * quads; i += strands) {
        const u32 bits = load_bits(from + ((i < head ? i : i + 4 * quads) << shift), type);
        all = joined(all, total_of_sample(bits, params.method, is_sum, type), is_sum, type);
    }
    *found = all;
}

LONG_PHASE total strand_total(const fold_params params, GLOBAL const u8 *input, const piece at,
                              u32 strand)
{
    const u32 result = params.first + at.x;
    const u32 left = result * params.run;
    const u32 count = run_length(params, result);
    GLOBAL const u8 *from =
        input + place_in(params.from, (i32)(left << params.from_is_wide),
                         params.to.from[1] + (i32)at.y, params.to.from[2] + (i32)at.z);
    total found = {0, 0};
    if (params.from_is_wide) {
        for (u32 i = strand; i < count; i += 1U << params.strand_shift) {
            const words2 halves = ((GLOBAL const words2 *)from)[i];
            found = add_wide(found, total_of(halves.x, halves.y));
        }
    } else {
        CALL_FOR_FOLD(params, follow_strand, &found, params, from, left, count, strand);
    }
    return found;
}

INLINE void join_strands(const fold_params params, GLOBAL u8 *to, SHARED const total *strands,
                         const piece at)
{
    total all = strands[0];
    for (u32 i = 1; i < 1U << params.strand_shift; i++)
        all = joined(all, strands[i], params.method == FOLD_SUM, params.from.type);
    const u32 result = params.first + at.x;
    for (u32 part = 0; part <= params.to_is_wide; part++) {
        const i64 place = place_in(params.to, (i32)((result << params.to_is_wide) + part),
                                   params.to.from[1] + (i32)at.y, params.to.from[2] + (i32)at.z);
        store_bits(to + place, finished(params, all, run_length(params, result), part),
                   params.to.type);
    }
}

KERNEL(fold_across, fold_params, KERNEL_MAX_LANES, 4)
{
    SHARED total *totals = (SHARED total *)shared;
    const u32 shift = params.strand_shift;
    const u32 runs = FOLD_ITEMS >> shift;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < FOLD_ITEMS; nth += lanes) {
            const piece at =
                piece_at((u64)group * runs + (nth >> shift), params.pieces[0], params.pieces[1]);
            if (at.z < params.pieces[2])
                totals[nth] = strand_total(params, buffers.at[0], at, nth & ((1U << shift) - 1));
        }
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < runs; nth += lanes) {
            const piece at = piece_at((u64)group * runs + nth, params.pieces[0], params.pieces[1]);
            if (at.z < params.pieces[2])
                join_strands(params, buffers.at[1], totals + (nth << shift), at);
        }
    }
}

#endif
