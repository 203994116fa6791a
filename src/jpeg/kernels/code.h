/* jpeg_code: from pixels to each segment's Huffman codes, with no coefficient reaching memory.
 * jpeg_code_kept is its second half alone.
 *
 * A lane codes its block over the tokens it has already read, in its own column, so it needs
 * neither a first pass for the length nor atomics. A scan then places the blocks. Each word of the
 * slot is written by the block in which it starts, which takes the rest from the blocks that
 * follow. */
#ifndef PXL_JPEG_KERNELS_CODE_H
#define PXL_JPEG_KERNELS_CODE_H

#include "jpeg/kernels/kept.h"
#include "jpeg/kernels/segment.h"

#define ALL_ONES 0xffffffffU

typedef struct bit_writer {
    u32 recent; /* the latest 32 bits */
    u32 count;  /* of bits so far, right only in its lowest six */
    u32 next;
} bit_writer;

/* `code` is from JPEG_CODE(). Shifts look only at its lowest bits, so it is never taken apart. */
INLINE void put_code(SHARED jpeg_code_memory *memory, bit_writer *writer, u32 code, u32 value_bits)
{
    const u32 overflow = funnel_left(0, writer->recent, code);
    const u32 before = writer->count;
    writer->recent = funnel_left(writer->recent, code, code) | value_bits;
    writer->count += code;
    if ((writer->count ^ before) & 32) {
        store_at(memory, writer->next, funnel_right(overflow, writer->recent, writer->count));
        writer->next += JPEG_COLUMN_STEP;
    }
}

/* A negative value is coded one less. */
INLINE u32 bits_of_value(i32 value, u32 bits_above)
{
    return (u32)(value + (value >> 31)) & ~bits_above;
}

/* Returns the number of bits. They start at the top of the column, and at least a word of ones
 * follows them. A token is 32 bits and its code at most 26, so writing never overtakes reading. */
INLINE u32 code_block(SHARED jpeg_code_memory *memory, SHARED const u32 *codes, u32 column,
                      const block_head head)
{
    bit_writer writer = {0, 0, column};
    const u32 size = dc_size(head.difference);
    put_code(memory, &writer, codes[JPEG_DC_SYMBOLS + size],
             bits_of_value(head.difference, ALL_ONES << size));
    u32 previous = empty_token(0);
    u32 upcoming = load_at(memory, column + JPEG_COLUMN_STEP);
    NO_UNROLL
    for (u32 place = column + JPEG_COLUMN_STEP; place < head.tokens_end;
         place += JPEG_COLUMN_STEP) {
        ac_run run = read_token(upcoming, &previous);
        upcoming = load_at(memory, place + JPEG_COLUMN_STEP);
        const u32 top = top_bit_of(run.value);
        NO_UNROLL
        for (; run.symbol >= JPEG_DC_SYMBOLS; run.symbol -= JPEG_DC_SYMBOLS)
            put_code(memory, &writer, codes[JPEG_SIXTEEN_ZEROS], 0);
        put_code(memory, &writer, codes[run.symbol + top], bits_of_value(run.value, ~1U << top));
    }
    if (previous != empty_token(63))
        put_code(memory, &writer, codes[JPEG_END_OF_BLOCK], 0);
    store_at(memory, writer.next, funnel_left(writer.recent << 1 | 1, ALL_ONES, ~writer.count));
    store_at(memory, writer.next + JPEG_COLUMN_STEP, ALL_ONES);
    return (writer.next - column) / JPEG_COLUMN_STEP * 32 + writer.count % 32;
}

INLINE u32 block_count(SHARED const jpeg_code_memory *memory)
{
    return memory->mcu_count * blocks_per_mcu(&memory->source);
}

/* Whether a restart marker follows `block` within the segment. Such a segment starts an interval.
 */
INLINE bool ends_inner_interval(SHARED const jpeg_code_memory *memory, u32 block,
                                u32 interval_blocks)
{
    return block + 1 < block_count(memory) && (block + 1) % interval_blocks == 0;
}

/* Pads the short restart intervals within a segment to whole bytes, and places the blocks again. */
INLINE u32 pad_intervals(SHARED jpeg_code_memory *memory, u32 restart_interval, u32 lanes,
                         GLOBAL u32 *marker_positions)
{
    const u32 interval_blocks = restart_interval * blocks_per_mcu(&memory->source);
    FOR_EACH_LANE(block, lanes) {
        if (!ends_inner_interval(memory, block, interval_blocks))
            continue;
        const u32 length = memory->lengths[block];
        const u32 interval_bits =
            memory->offsets[block + 1] - memory->offsets[block + 1 - interval_blocks];
        store_at(memory, memory->column_of[block] + (length / 32 + 2) * JPEG_COLUMN_STEP, ALL_ONES);
        memory->lengths[block] = length + ((0 - interval_bits) & 7);
    }
    group_barrier();
    FOR_EACH_LANE(block, lanes)
        memory->offsets[block] = block < block_count(memory) ? memory->lengths[block] : 0;
    const u32 bits = group_scan(memory->offsets, memory->scratch, lanes);
    FOR_EACH_LANE(block, lanes)
        if (ends_inner_interval(memory, block, interval_blocks))
            marker_positions[block / interval_blocks] = memory->offsets[block + 1] / 8;
    return bits;
}

/* Writes the words that start within this block. */
INLINE void write_block(SHARED jpeg_code_memory *memory, u32 block, GLOBAL u32 *words)
{
    u32 place = memory->column_of[block];
    const u32 start = memory->offsets[block];
    const u32 skip = (0 - start) & 31;
    GLOBAL u32 *next = words + (start + skip) / 32;
    i32 left = (i32)(memory->lengths[block] - skip);
    u32 word = load_at(memory, place);
    NO_UNROLL
    for (; left >= 32; left -= 32) {
        place += JPEG_COLUMN_STEP;
        const u32 following = load_at(memory, place);
        *next++ = funnel_left(word, following, skip);
        word = following;
    }
    const u32 blocks = block_count(memory);
    if (left > 0) {
        word = funnel_left(word, load_at(memory, place + JPEG_COLUMN_STEP), skip);
        NO_UNROLL
        for (u32 other = block + 1; left < 32 && other < blocks; other++) {
            word &= funnel_right(ALL_ONES, load_at(memory, memory->column_of[other]), (u32)left);
            left += (i32)memory->lengths[other];
        }
        *next++ = word;
    }
    /* The padding at the end of a run comes from these ones. */
    if (block + 1 == blocks)
        *next = ALL_ONES;
}

INLINE jpeg_segment describe_segment(SHARED const jpeg_code_memory *memory, u32 restart_interval,
                                     u32 group)
{
    SHARED const jpeg_source *source = &memory->source;
    const u32 first = memory->first_mcu;
    const u32 end = first + memory->mcu_count;
    const u32 earlier_segments = first % source->run_mcus / source->segment_mcus;
    jpeg_segment segment = {0, 0, 0, 0, 0, 0, 0, 0};
    segment.image = memory->image;
    segment.run_start = earlier_segments > group ? JPEG_EARLIER_BAND : group - earlier_segments;
    segment.starts_image = first == 0;
    if (restart_interval) {
        segment.inner_markers = (memory->mcu_count - 1) / restart_interval;
        segment.first_marker = first / restart_interval;
        if (end % restart_interval == 0)
            segment.last_marker = JPEG_RESTART_MARKER(end / restart_interval - 1);
    }
    if (end == source->mcu_count)
        segment.last_marker = JPEG_END_OF_IMAGE;
    return segment;
}

/* The first phase. */
INLINE void start_coding(SHARED jpeg_code_memory *memory, const jpeg_code_params params,
                         const kernel_buffers buffers, u32 group, u32 lane, u32 lanes)
{
    const u32 image = image_of_group(params, buffers.at[JPEG_CODE_SOURCES], group);
    GLOBAL const u32 *codes =
        (GLOBAL const u32 *)buffers.at[JPEG_CODE_TABLES] + (size_t)image * params.codes_per_image;
    start_segment(memory, params, buffers, group, image, lane, lanes);
    NO_UNROLL
    for (u32 i = lanes - 1 - lane; i < 2 * JPEG_SYMBOLS / 4; i += lanes)
        ((SHARED words4 *)memory->symbols)[i] = ((GLOBAL const words4 *)codes)[i];
}

INLINE void code_own_block(SHARED jpeg_code_memory *memory, const lane_block own, u32 column,
                           const block_head head)
{
    const u32 block = own.index - blocks_per_mcu(&memory->source);
    memory->column_of[block] = column;
    memory->lengths[block] =
        code_block(memory, memory->symbols[own.component ? 1 : 0], column, head);
}

/* The phases after the blocks' coding, with the barrier that ends it. */
INLINE void write_segment(SHARED jpeg_code_memory *memory, const jpeg_code_params params,
                          const kernel_buffers buffers, u32 group, u32 lanes)
{
    FOR_EACH_LANE(lane, lanes) {
        /* The last lane has chroma, if anything, and so time to spare. */
        if (lane == lanes - 1)
            ((GLOBAL jpeg_segment *)buffers.at[JPEG_CODE_SEGMENTS])[group] =
                describe_segment(memory, params.restart_interval, group);
    }
    group_barrier();

    GLOBAL u32 *slot =
        (GLOBAL u32 *)buffers.at[JPEG_CODE_SLOTS] + (size_t)group * params.slot_words;
    FOR_EACH_LANE(block, lanes)
        memory->offsets[block] = block < block_count(memory) ? memory->lengths[block] : 0;
    u32 bits = group_scan(memory->offsets, memory->scratch, lanes);
    if (params.restart_interval && params.restart_interval < memory->mcu_count)
        bits = pad_intervals(memory, params.restart_interval, lanes, slot);

    FOR_EACH_LANE(block, lanes) {
        if (block == 0)
            ((GLOBAL u32 *)buffers.at[JPEG_CODE_BIT_COUNTS])[group] = bits;
        if (block < block_count(memory) &&
            JPEG_SLOT_WORDS(params.marker_words, bits) <= params.slot_words)
            write_block(memory, block, slot + params.marker_words);
    }
}

KERNEL(jpeg_code, jpeg_code_params, JPEG_CODE_LANES, 4)
{
    SHARED jpeg_code_memory *memory = (SHARED jpeg_code_memory *)shared;
    FOR_EACH_LANE(lane, lanes)
        start_coding(memory, params, buffers, group, lane, lanes);
    u32 tokens_end[LANE_COPIES];
    transform_segment(memory, buffers.at[JPEG_CODE_ARENA], lanes, tokens_end);
    FOR_EACH_LANE(lane, lanes) {
        const lane_block own = block_of_lane(&memory->source, lane);
        if (is_coded(memory, own)) {
            const block_head head = {dc_difference(memory, own, params.restart_interval),
                                     tokens_end[LANE_COPY(lane)]};
            code_own_block(memory, own, column_of_lane(memory, lane), head);
        }
    }
    write_segment(memory, params, buffers, group, lanes);
}

KERNEL(jpeg_code_kept, jpeg_code_params, JPEG_CODE_LANES, 4)
{
    SHARED jpeg_code_memory *memory = (SHARED jpeg_code_memory *)shared;
    FOR_EACH_LANE(lane, lanes) {
        start_coding(memory, params, buffers, group, lane, lanes);
        restore_column(memory, kept_quads(buffers, group, lane, lanes), lane, lanes);
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        const lane_block own = block_of_lane(&memory->source, lane);
        const u32 column = column_of_lane(memory, lane);
        if (is_coded(memory, own))
            code_own_block(memory, own, column, load_head(memory, column));
    }
    write_segment(memory, params, buffers, group, lanes);
}

#endif
