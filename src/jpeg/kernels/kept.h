/* Tokens on their way from jpeg_count_symbols to jpeg_code_kept, which saves a second transform.
 *
 * A lane's column goes to memory in quads of words, only as many as its tokens fill. The lanes'
 * quads are interleaved, so that a warp's accesses coalesce. A column's first word holds no token,
 * and carries their number and the DC difference. */
#ifndef PXL_JPEG_KERNELS_KEPT_H
#define PXL_JPEG_KERNELS_KEPT_H

#include "jpeg/kernels/columns.h"

#define COLUMN_QUADS (JPEG_KEPT_BYTES / 16)
/* Loaded before any is stored, so that their waits overlap. */
#define QUADS_TOGETHER 5

/* What follows from a block's transform, beside its tokens. */
typedef struct block_head {
    i32 difference;
    u32 tokens_end;
} block_head;

INLINE void store_head(SHARED jpeg_code_memory *memory, u32 column, const block_head head)
{
    const u32 words = larger(head.tokens_end, column + JPEG_COLUMN_STEP) - column;
    store_at(memory, column, (u32)head.difference << 8 | (words / JPEG_COLUMN_STEP - 1));
}

INLINE block_head load_head(SHARED jpeg_code_memory *memory, u32 column)
{
    const u32 word = load_at(memory, column);
    const block_head head = {(i32)word >> 8, column + (word % 64 + 1) * JPEG_COLUMN_STEP};
    return head;
}

INLINE u32 last_quad(u32 first_word)
{
    return first_word % 64 / 4;
}

INLINE GLOBAL words4 *kept_quads(const kernel_buffers buffers, u32 group, u32 lane, u32 lanes)
{
    return (GLOBAL words4 *)buffers.at[JPEG_CODE_KEPT] + (size_t)group * lanes * COLUMN_QUADS +
           lane;
}

/* Two lanes share a sector of memory, and both fill it, or else it would have to be read first. */
INLINE void keep_column(SHARED jpeg_code_memory *memory, GLOBAL words4 *quads, u32 lane, u32 lanes)
{
    u32 place = column_of_lane(memory, lane);
    const u32 last = larger(last_quad(load_at(memory, place)),
                            last_quad(load_at(memory, column_of_lane(memory, lane ^ 1))));
    NO_UNROLL
    for (u32 i = 0; i <= last; i++, place += 4 * JPEG_COLUMN_STEP, quads += lanes) {
        words4 quad;
        quad.x = load_at(memory, place);
        quad.y = load_at(memory, place + JPEG_COLUMN_STEP);
        quad.z = load_at(memory, place + 2 * JPEG_COLUMN_STEP);
        quad.w = load_at(memory, place + 3 * JPEG_COLUMN_STEP);
        *quads = quad;
    }
}

INLINE void store_quad_at(SHARED jpeg_code_memory *memory, u32 place, const words4 quad)
{
    store_at(memory, place, quad.x);
    store_at(memory, place + JPEG_COLUMN_STEP, quad.y);
    store_at(memory, place + 2 * JPEG_COLUMN_STEP, quad.z);
    store_at(memory, place + 3 * JPEG_COLUMN_STEP, quad.w);
}

INLINE void restore_column(SHARED jpeg_code_memory *memory, GLOBAL const words4 *quads, u32 lane,
                           u32 lanes)
{
    const u32 column = column_of_lane(memory, lane);
    const words4 first = quads[0];
    const u32 last = last_quad(first.x);
    store_quad_at(memory, column, first);
    NO_UNROLL
    for (u32 next = 1; next <= last; next += QUADS_TOGETHER) {
        words4 loaded[QUADS_TOGETHER];
        UNROLL
        for (u32 i = 0; i < QUADS_TOGETHER; i++)
            loaded[i] = quads[(size_t)smaller(next + i, last) * lanes];
        UNROLL
        for (u32 i = 0; i < QUADS_TOGETHER; i++)
            store_quad_at(memory, column + (next + i) * 4 * JPEG_COLUMN_STEP, loaded[i]);
    }
}

#endif
