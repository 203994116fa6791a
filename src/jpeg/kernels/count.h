/* jpeg_count_symbols: the histogram for optimised tables. It transforms the blocks just as
 * jpeg_code does afterwards, since keeping the coefficients would take several times the image's
 * memory. */
#ifndef PXL_JPEG_KERNELS_COUNT_H
#define PXL_JPEG_KERNELS_COUNT_H

#include "jpeg/kernels/segment.h"

INLINE void count_block(SHARED jpeg_code_memory *memory, SHARED u32 *counts, u32 column,
                        i32 difference, u32 tokens_end)
{
    shared_add(&counts[JPEG_DC_SYMBOLS + dc_size(difference)], 1);
    u32 previous = empty_token(0);
    u32 upcoming = load_at(memory, column + JPEG_COLUMN_STEP);
    NO_UNROLL
    for (u32 place = column + JPEG_COLUMN_STEP; place < tokens_end; place += JPEG_COLUMN_STEP) {
        ac_run run = read_token(upcoming, &previous);
        upcoming = load_at(memory, place + JPEG_COLUMN_STEP);
        NO_UNROLL
        for (; run.symbol >= JPEG_DC_SYMBOLS; run.symbol -= JPEG_DC_SYMBOLS)
            shared_add(&counts[JPEG_SIXTEEN_ZEROS], 1);
        shared_add(&counts[run.symbol + top_bit_of(run.value)], 1);
    }
    if (previous != empty_token(63))
        shared_add(&counts[JPEG_END_OF_BLOCK], 1);
}

KERNEL(jpeg_count_symbols, jpeg_code_params, JPEG_CODE_LANES, 4)
{
    SHARED jpeg_code_memory *memory = (SHARED jpeg_code_memory *)shared;
    SHARED u32 *counts = (SHARED u32 *)memory->symbols;
    const u32 image = image_of_group(params, buffers.at[JPEG_CODE_SOURCES], group);
    FOR_EACH_LANE(lane, lanes) {
        start_segment(memory, params, buffers, group, image, lane, lanes);
        NO_UNROLL
        for (u32 i = lane; i < 2 * JPEG_SYMBOLS; i += lanes)
            counts[i] = 0;
    }
    u32 tokens_end[LANE_COPIES];
    transform_segment(memory, buffers.at[JPEG_CODE_ARENA], lanes, tokens_end);

    FOR_EACH_LANE(lane, lanes) {
        const lane_block own = block_of_lane(&memory->source, lane);
        if (is_coded(memory, own))
            count_block(
                memory, memory->symbols[own.component ? 1 : 0], column_of_lane(memory, lane),
                dc_difference(memory, own, params.restart_interval), tokens_end[LANE_COPY(lane)]);
    }
    group_barrier();

    GLOBAL jpeg_count *totals = (GLOBAL jpeg_count *)buffers.at[JPEG_CODE_TABLES] +
                                (size_t)memory->image * 2 * JPEG_SYMBOLS;
    FOR_EACH_LANE(lane, lanes) {
        NO_UNROLL
        for (u32 i = lane; i < 2 * JPEG_SYMBOLS; i += lanes)
            if (counts[i] != 0 && global_add(&totals[i].low, counts[i]) + counts[i] < counts[i])
                global_add(&totals[i].high, 1);
    }
}

#endif
