/* The distance to the background within each row. The background is marked in a tree of bits, in
 * which any pixel finds the marks on either side of it in a few steps, however far off they are. */
#ifndef PXL_OPS_DISTANCE_KERNELS_MARKS_H
#define PXL_OPS_DISTANCE_KERNELS_MARKS_H

#include "kernel/samples.h"
#include "ops/distance/distance_interface.h"

INLINE u32 marks_of_pixels(GLOBAL const u8 *from, u32 count, u32 type)
{
    u32 marks = 0;
    UNROLL
    for (u32 first = 0; first < 32; first += 4) {
        const u32 held = first < count ? first : 0;
        const quad pixels = load_quad(from + (held << size_shift_of(type)), type);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            marks |= (u32)!is_foreground(pixels.bits[i], type) << (first + i);
    }
    return marks & ~0U >> (32 - count);
}

INLINE u32 marks_of_row(const marks_params params, GLOBAL const u8 *input, u64 row, u32 word)
{
    const tile_grid grid = params.from;
    const u32 height = (u32)(params.to.to[1] - params.to.from[1]);
    const u64 slice = row / height;
    GLOBAL const u8 *from =
        input + place_in(grid, (i32)word * 32, params.to.from[1] + (i32)(row - slice * height),
                         params.to.from[2] + (i32)slice);
    const u32 count = smaller((u32)params.to.to[0] - word * 32, 32);
    if (grid.size_shift == 0)
        return marks_of_pixels(from, count, SAMPLE_U8);
    if (grid.size_shift == 1)
        return marks_of_pixels(from, count, SAMPLE_U16);
    return marks_of_pixels(from, count, grid.type == SAMPLE_F32 ? SAMPLE_F32 : SAMPLE_U32);
}

INLINE u32 marks_of_words(GLOBAL const u32 *below, u32 count)
{
    u32 marks = 0;
    for (u32 i = 0; i < count; i++)
        marks |= (u32)(below[i] != 0) << i;
    return marks;
}

KERNEL(distance_mark, marks_params, KERNEL_MAX_LANES, 4)
{
    const u32 width = (u32)params.to.to[0];
    const u32 words = MARK_WORDS(width, params.level);
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < DISTANCE_ITEMS; nth += lanes) {
            const u64 index = (u64)group * DISTANCE_ITEMS + nth;
            const u64 row = index / words;
            const u32 word = (u32)(index - row * words);
            if (row >= params.rows)
                continue;
            GLOBAL u32 *level =
                (GLOBAL u32 *)buffers.at[2] + row * params.row_words + params.level_start;
            if (params.level == 0) {
                level[word] = marks_of_row(params, buffers.at[0], row, word);
            } else {
                const u32 left = MARK_WORDS(width, params.level - 1) - word * 32;
                level[word] = marks_of_words(level - left, smaller(left, 32));
            }
        }
    }
}

INLINE u32 lowest_bit(u32 word)
{
    return highest_bit(word & (0 - word));
}

/* The first mark at or after x, or else the last at or before it; NO_WAY if there is none. */
INLINE u32 find_mark(GLOBAL const u32 *marks, u32 width, u32 x, bool is_forward)
{
    u32 level = 0;
    u32 word;
    for (;; level++) {
        word = marks[x / 32] & (is_forward ? ~0U << x % 32 : ~0U >> (31 - x % 32));
        if (word)
            break;
        x = is_forward ? x / 32 + 1 : x / 32 - 1;
        if (x >= MARK_WORDS(width, level))
            return NO_WAY;
        marks += MARK_WORDS(width, level);
    }
    x = x / 32 * 32 + (is_forward ? lowest_bit(word) : highest_bit(word));
    while (level-- > 0) {
        marks -= MARK_WORDS(width, level);
        x = x * 32 + (is_forward ? lowest_bit(marks[x]) : highest_bit(marks[x]));
    }
    return x;
}

INLINE quad ways_in_row(GLOBAL const u32 *marks, u32 width, u32 x)
{
    const u32 own = marks[x / 32] >> x % 32;
    u32 before = find_mark(marks, width, x, false);
    u32 after = find_mark(marks, width, x + 3, true);
    quad ways;
    UNROLL
    for (u32 i = 0; i < 4; i++) {
        before = own >> i & 1 ? x + i : before;
        ways.bits[i] = before == NO_WAY ? NO_WAY : x + i - before;
    }
    UNROLL
    for (u32 back = 0; back < 4; back++) {
        const u32 i = 3 - back;
        after = own >> i & 1 ? x + i : after;
        ways.bits[i] = smaller(ways.bits[i], after == NO_WAY ? NO_WAY : after - (x + i));
    }
    return ways;
}

KERNEL(distance_in_rows, marks_params, KERNEL_MAX_LANES, 4)
{
    const sweep_block block = block_of(params.sweep, group);
    const tile_grid to = params.to;
    FOR_EACH_QUAD(block, lanes, x, y) {
        const i64 row = (i64)(block.z - to.from[2]) * (to.to[1] - to.from[1]) + (y - to.from[1]);
        GLOBAL const u32 *marks = (GLOBAL const u32 *)buffers.at[2] + row * params.row_words;
        store_quad(buffers.at[1] + place_in(to, x, y, block.z),
                   ways_in_row(marks, (u32)to.to[0], (u32)x), SAMPLE_U32);
    }
}

#endif
