/* jpeg_count_symbols: the histogram for optimised tables. It transforms the blocks just as
 * jpeg_code does, and keeps their tokens where the pass has room for them. */
#ifndef PXL_JPEG_KERNELS_COUNT_H
#define PXL_JPEG_KERNELS_COUNT_H

#include "jpeg/kernels/kept.h"
#include "jpeg/kernels/segment.h"

INLINE void count_block(SHARED jpeg_code_memory *memory, SHARED u32 *counts, u32 column,
                        const block_head head)
{
    shared_add(&counts[JPEG_DC_SYMBOLS + dc_size(head.difference)], 1);
    u32 previous = empty_token(0);
    u32 upcoming = load_at(memory, column + JPEG_COLUMN_STEP);
    NO_UNROLL
    for (u32 place = column + JPEG_COLUMN_STEP; place < head.tokens_end;
         place += JPEG_COLUMN_STEP) {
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
        const u32 column = column_of_lane(memory, lane);
        block_head head = {0, 0};
        if (is_coded(memory, own)) {
            head.difference = dc_difference(memory, own, params.restart_interval);
            head.tokens_end = tokens_end[LANE_COPY(lane)];
            count_block(memory, memory->symbols[own.component ? 1 : 0], column, head);
        }
        store_head(memory, column, head);
    }
    group_barrier();

    GLOBAL jpeg_count *totals = (GLOBAL jpeg_count *)buffers.at[JPEG_CODE_TABLES] +
                                (size_t)memory->image * 2 * JPEG_SYMBOLS;
    FOR_EACH_LANE(lane, lanes) {
        if (params.keeps_tokens)
            keep_column(memory, kept_quads(buffers, group, lane, lanes), lane, lanes);
        NO_UNROLL
        for (u32 i = lane; i < 2 * JPEG_SYMBOLS; i += lanes)
            if (counts[i] != 0 && global_add(&totals[i].low, counts[i]) + counts[i] < counts[i])
                global_add(&totals[i].high, 1);
    }
}

#endif
