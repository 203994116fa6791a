/* Resizes in one pass over the input, with nothing in between but group memory.
 *
 * A group works out the weights of its own rows and columns, so no table grows with the image. Then
 * for each band of rows it blends quads down the columns, which is most of the work when shrinking,
 * into lines of floats. Last, a lane blends across those lines for one column of the band, so that
 * each weight serves all of its rows and a warp reads and writes neighbouring samples. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_RESIZE_H
#define PXL_OPS_GEOMETRY_KERNELS_RESIZE_H

#include "ops/geometry/kernels/taps.h"

/* A warp makes a line, in this many sweeps of a quad for each lane. */
#define SWEEP_SAMPLES (4 * KERNEL_LANE_STEP)
#define SWEEPS (RESIZE_SPAN / SWEEP_SAMPLES)
#define MOST_TAPS_IN_FLIGHT 4

/* A quad as it lies in memory, so that nothing waits for it before the other loads are issued. */
INLINE words4 fetch_quad_if(bool condition, GLOBAL const u8 *row, u32 x, u32 type)
{
    GLOBAL const u8 *at = row + (x << size_shift_of(type));
    words4 words = vector_of(0, 0, 0, 0);
    if (condition && type == SAMPLE_U8) {
        words.x = *(GLOBAL const u32 *)at;
    } else if (condition && type <= SAMPLE_I16) {
        const words2 pair = *(GLOBAL const words2 *)at;
        words.x = pair.x;
        words.y = pair.y;
    } else if (condition) {
        words = *(GLOBAL const words4 *)at;
    }
    return words;
}

/* Small integers are put in the low bits of 2^23, which is then taken away. */
INLINE float fetched_value(const words4 words, u32 i, u32 type)
{
    const u32 word = i < 2 ? words.x : words.y;
    const u32 sign = type == SAMPLE_I16 ? 0x8000 : 0;
    if (type == SAMPLE_U8)
        return float_of_bits(pick_bytes(words.x, 0x4b000000, 0x7440 + i)) - 8388608.0F;
    if (type <= SAMPLE_I16)
        return float_of_bits(pick_bytes(word ^ sign * 0x10001, 0x4b000000, 0x7410 + i % 2 * 0x22)) -
               (8388608.0F + (float)sign);
    return float_of_sample(i == 0 ? words.x : i == 1 ? words.y : i == 2 ? words.z : words.w, type);
}

/* One lane's part of a line. */
typedef struct line_part {
    float sums[SWEEPS][4];
    u32 x;
    u32 width; /* of the line */
} line_part;

INLINE bool has_sweep(const line_part *part, u32 sweep)
{
    return part->x + sweep * SWEEP_SAMPLES < part->width;
}

INLINE void add_tap(line_part *part, const words4 fetched[SWEEPS], float weight, u32 type)
{
    UNROLL
    for (u32 sweep = 0; sweep < SWEEPS; sweep++) {
        if (sweep == SWEEPS / 2 && part->width <= RESIZE_SPAN / 2)
            break;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            part->sums[sweep][i] =
                multiply_add(weight, fetched_value(fetched[sweep], i, type), part->sums[sweep][i]);
    }
}

INLINE void blend_down(line_part *part, GLOBAL const u8 *from, i64 pitch, u32 count,
                       SHARED const float *weights, u32 step, u32 type)
{
    const u32 batch = KERNEL_IS_C ? 1 : type == SAMPLE_U8 ? MOST_TAPS_IN_FLIGHT : 2;
    NO_UNROLL
    for (u32 first = 0; first < count; first += batch) {
        words4 fetched[MOST_TAPS_IN_FLIGHT][SWEEPS];
        UNROLL
        for (u32 tap = 0; tap < batch; tap++) {
            UNROLL
            for (u32 sweep = 0; sweep < SWEEPS; sweep++)
                fetched[tap][sweep] = fetch_quad_if(first + tap < count && has_sweep(part, sweep),
                                                    from, sweep * SWEEP_SAMPLES, type);
            from += first + tap + 1 < count ? pitch : 0;
        }
        UNROLL
        for (u32 tap = 0; tap < batch; tap++, weights += step) {
            if (first + tap >= count)
                break;
            add_tap(part, fetched[tap], *weights, type);
        }
    }
}

INLINE void store_part(GLOBAL u8 *to, const line_part *part, u32 type)
{
    UNROLL
    for (u32 sweep = 0; sweep < SWEEPS; sweep++) {
        quad made;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            made.bits[i] = sample_of_float(part->sums[sweep][i], type);
        if (has_sweep(part, sweep))
            store_quad(to + (sweep * SWEEP_SAMPLES << size_shift_of(type)), made, type);
    }
}

INLINE void keep_part(SHARED float *line, const line_part *part)
{
    UNROLL
    for (u32 sweep = 0; sweep < SWEEPS; sweep++) {
        const float *sums = part->sums[sweep];
        *(SHARED words4 *)(line + (part->x + sweep * SWEEP_SAMPLES)) = vector_of(
            float_bits(sums[0]), float_bits(sums[1]), float_bits(sums[2]), float_bits(sums[3]));
    }
}

LONG_PHASE void make_lines(const resize_params params, const kernel_buffers buffers,
                           const resize_block block, SHARED resize_memory *memory, u32 band,
                           u32 lane, u32 lanes)
{
    const resize_taps span = span_of(params, block, &memory->tables, 4);
    const u32 end = smaller(band + RESIZE_BAND, block.rows);
    NO_UNROLL
    for (u32 row = band + lane / KERNEL_LANE_STEP; row < end; row += lanes / KERNEL_LANE_STEP) {
        const resize_taps taps = memory->tables.rows[row];
        line_part part = {{{0}}, lane % KERNEL_LANE_STEP * 4, span.count};
        const i64 from =
            place_in(params.from, (i32)(span.first + part.x), (i32)taps.first, block.z);
        CALL_FOR_TYPE(params.from.type, blend_down, &part, buffers.at[0] + from, params.from.pitch,
                      taps.count, memory->tables.row_weights + row, block.rows);
        if (params.keeps_width) {
            const i64 to =
                place_in(params.to, block.left + (i32)part.x, block.top + (i32)row, block.z);
            CALL_FOR_TYPE(params.to.type, store_part, buffers.at[1] + to, &part);
        } else {
            keep_part(memory->lines[row - band], &part);
        }
    }
}

INLINE void store_column(GLOBAL u8 *to, i64 pitch, const float sums[RESIZE_BAND], u32 rows,
                         u32 type)
{
    UNROLL
    for (u32 row = 0; row < RESIZE_BAND; row++)
        if (row < rows)
            store_bits(to + row * pitch, sample_of_float(sums[row], type), type);
}

LONG_PHASE void blend_across(const resize_params params, GLOBAL u8 *result,
                             const resize_block block, SHARED const resize_memory *memory, u32 band,
                             u32 column)
{
    const resize_taps taps = memory->tables.columns[column];
    const u32 first = taps.first - memory->tables.columns[0].first / 4 * 4;
    float sums[RESIZE_BAND] = {0, 0, 0, 0, 0, 0, 0, 0};
    NO_UNROLL
    for (u32 tap = 0; tap < taps.count; tap++) {
        const float weight = memory->tables.column_weights[tap * block.columns + column];
        UNROLL
        for (u32 row = 0; row < RESIZE_BAND; row++)
            sums[row] = multiply_add(weight, memory->lines[row][first + (tap << params.is_paired)],
                                     sums[row]);
    }
    GLOBAL u8 *to =
        result + place_in(params.to, block.left + (i32)column, block.top + (i32)band, block.z);
    CALL_FOR_TYPE(params.to.type, store_column, to, params.to.pitch, sums, block.rows - band);
}

KERNEL(resize_linear, resize_params, KERNEL_MAX_LANES, 3)
{
    SHARED resize_memory *memory = (SHARED resize_memory *)shared;
    const resize_block block = resize_block_of(params, group);
    FOR_EACH_LANE(lane, lanes)
        fill_tables(params, block, &memory->tables, lane, lanes);
    for (u32 band = 0; band < block.rows; band += RESIZE_BAND) {
        group_barrier();
        FOR_EACH_LANE(lane, lanes)
            make_lines(params, buffers, block, memory, band, lane, lanes);
        group_barrier();
        FOR_EACH_LANE(lane, lanes) {
            for (u32 column = lane; column < block.columns && !params.keeps_width; column += lanes)
                blend_across(params, buffers.at[1], block, memory, band, column);
        }
    }
}

/* An item is a column of quads, at every fourth row. */
INLINE void pick_quads(const resize_params params, const kernel_buffers buffers,
                       const resize_block block, SHARED const u32 *columns, i32 z, u32 item,
                       u32 type)
{
    const u32 x = item % (RESIZE_MOST_COLUMNS / 4) * 4;
    const words4 picks = *(SHARED const words4 *)(columns + x);
    const u32 shift = size_shift_of(type);
    GLOBAL const u8 *from =
        buffers.at[0] + place_in(params.from, params.from.from[0], params.from.from[1], z);
    GLOBAL u8 *to = buffers.at[1] + place_in(params.to, block.left + (i32)x, block.top, block.z);
    for (u32 y = item / (RESIZE_MOST_COLUMNS / 4); y < block.rows && x < block.columns; y += 4) {
        GLOBAL const u8 *row = from + columns[RESIZE_MOST_COLUMNS + y] * params.from.pitch;
        const quad picked = {
            {load_bits(row + (picks.x << shift), type), load_bits(row + (picks.y << shift), type),
             load_bits(row + (picks.z << shift), type), load_bits(row + (picks.w << shift), type)}};
        store_quad(to + y * params.to.pitch, picked, type);
    }
}

/* Group memory has the input's x for each column and y for each row, from its tile's corner. */
KERNEL(resize_nearest, resize_params, KERNEL_MAX_LANES, 6)
{
    SHARED u32 *columns = (SHARED u32 *)shared;
    SHARED u32 *rows = columns + RESIZE_MOST_COLUMNS;
    const resize_block block = resize_block_of(params, group);
    FOR_EACH_LANE(lane, lanes) {
        for (u32 i = lane; i < RESIZE_MOST_COLUMNS; i += lanes)
            columns[i] =
                nearest_tap(params.ratios[0], (u32)block.left + smaller(i, block.columns - 1)) -
                (u32)params.from.from[0];
        for (u32 i = lane; i < block.rows; i += lanes)
            rows[i] = nearest_tap(params.ratios[1], (u32)block.top + i) - (u32)params.from.from[1];
    }
    group_barrier();
    const i32 z = (i32)nearest_tap(params.ratios[2], (u32)block.z);
    FOR_EACH_LANE(lane, lanes) {
        for (u32 item = lane; item < RESIZE_MOST_COLUMNS; item += lanes)
            CALL_FOR_TYPE(params.to.type, pick_quads, params, buffers, block, columns, z, item);
    }
}

#endif
