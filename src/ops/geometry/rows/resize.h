/* Resizing, in the order of resize_linear. A band's lines are turned before the pass across them,
 * so that each tap there is one vector, of the band's eight rows. */
#ifndef PXL_OPS_GEOMETRY_ROWS_RESIZE_H
#define PXL_OPS_GEOMETRY_ROWS_RESIZE_H

#include "ops/geometry/kernels/taps.h"

/* As an array, the sums would go through memory. */
typedef float band_sums __attribute__((vector_size(RESIZE_BAND * sizeof(float)), aligned(4)));

INLINE void add_rows(float *restrict line, const u8 *restrict from, i64 pitch, size_t width,
                     const float *weights, size_t step, u32 rows, bool is_first, u32 type)
{
    float held[4];
    for (u32 row = 0; row < rows; row++)
        held[row] = weights[row * step];
    for (size_t x = 0; x < width; x++) {
        float sum = is_first ? 0 : line[x];
        UNROLL
        for (u32 row = 0; row < rows; row++) {
            const u32 bits = load_bits(from + row * pitch + (x << size_shift_of(type)), type);
            sum = multiply_add(held[row], value_of(bits, type), sum);
        }
        line[x] = sum;
    }
}

/* Two rows at a time, after an odd one if there is one. */
INLINE void make_line(float *line, const u8 *from, i64 pitch, size_t width, const float *weights,
                      size_t step, u32 count, u32 type)
{
    if (count % 2)
        add_rows(line, from, pitch, width, weights, step, 1, true, type);
    else
        add_rows(line, from, pitch, width, weights, step, 2, true, type);
    for (u32 tap = 2 - count % 2; tap < count; tap += 2)
        add_rows(line, from + tap * pitch, pitch, width, weights + tap * step, step, 2, false,
                 type);
}

INLINE void store_line(u8 *restrict to, const float *restrict line, size_t width, u32 type)
{
    for (size_t x = 0; x < width; x++)
        store_bits(to + (x << size_shift_of(type)), sample_of_float(line[x], type), type);
}

/* Leaves the results in the lines. */
INLINE void blend_lines(resize_row_memory *restrict memory, const resize_block block,
                        const resize_taps span, size_t step)
{
    const resize_tables *tables = &memory->common.tables;
    for (size_t x = 0; x < span.count; x++) {
        UNROLL
        for (size_t row = 0; row < RESIZE_BAND; row++)
            memory->turned[x][row] = memory->common.lines[row][x];
    }
    for (size_t column = 0; column < block.columns; column++) {
        const resize_taps taps = tables->columns[column];
        const float *from = memory->turned[taps.first - span.first];
        band_sums sums = {0};
        for (size_t tap = 0; tap < taps.count; tap++, from += step) {
            const float weight = tables->column_weights[tap * block.columns + column];
            band_sums next = {0};
            UNROLL
            for (size_t row = 0; row < RESIZE_BAND; row++)
                next[row] = multiply_add(weight, from[row], sums[row]);
            sums = next;
        }
        *(band_sums *)memory->results[column] = sums;
    }
    for (size_t column = 0; column < block.columns; column++) {
        UNROLL
        for (size_t row = 0; row < RESIZE_BAND; row++)
            memory->common.lines[row][column] = memory->results[column][row];
    }
}

KERNEL(resize_rows, resize_params, KERNEL_MAX_LANES, 1)
{
    resize_row_memory *memory = shared;
    resize_tables *tables = &memory->common.tables;
    const resize_block block = resize_block_of(params, group);
    fill_tables(params, block, tables, 0, 1);
    /* A plane of chroma is aligned and padded to half as much as others. */
    resize_taps span = span_of(params, block, tables, TILE_STEP / 2);
    if (span.first + span.count < (u32)params.from.to[0])
        span.count += span.count % TILE_STEP;
    for (u32 band = 0; band < block.rows; band += RESIZE_BAND) {
        const u32 rows = smaller(RESIZE_BAND, block.rows - band);
        for (u32 row = 0; row < rows; row++) {
            const resize_taps taps = tables->rows[band + row];
            const u8 *from =
                buffers.at[0] + place_in(params.from, (i32)span.first, (i32)taps.first, block.z);
            CALL_FOR_TYPE(params.from.type, make_line, memory->common.lines[row], from,
                          params.from.pitch, span.count, tables->row_weights + band + row,
                          block.rows, taps.count);
        }
        if (!params.keeps_width)
            blend_lines(memory, block, span, RESIZE_BAND << params.is_paired);
        for (u32 row = 0; row < rows; row++) {
            u8 *to = buffers.at[1] +
                     place_in(params.to, block.left, block.top + (i32)(band + row), block.z);
            CALL_FOR_TYPE(params.to.type, store_line, to, memory->common.lines[row], block.columns);
        }
    }
}

#endif
