/* The maxima of a block of neighbouring windows on a line, in registers.
 *
 * Windows that are longer than the block all share a core. Each is then the core, the end of the
 * head before it and the start of the tail after it, and running maxima give those in two
 * comparisons for each window (as van Herk, and Gil and Werman). A shorter window is reached by
 * taking the maxima of three, once for each unit of its radius. */
#ifndef PXL_OPS_RANK_KERNELS_WINDOWS_H
#define PXL_OPS_RANK_KERNELS_WINDOWS_H

#include "ops/rank/chunks_interface.h"
#include "ops/rank/common_interface.h"

/* A head and a tail. */
#define END_CHUNKS (2 * LINE_BLOCK - 2)

INLINE bool has_core(i32 radius, i32 block)
{
    return 2 * radius >= block;
}

/* Where the i-th of the ends is, from the first window's middle. The core lies from
 * block - 1 - radius to radius. */
INLINE i32 end_offset(i32 i, i32 radius, i32 block)
{
    if (i < block - 1)
        return i - radius;
    return earlier(later(radius + 1, block - 1 - radius) + i - (block - 1), block - 1 + radius);
}

/* Leaves the windows' maxima in the first of `ends`. */
INLINE void finish_windows(chunk *ends, const chunk core, i32 radius, i32 block, u32 type)
{
    if (!has_core(radius, block)) {
        NO_UNROLL
        for (i32 step = 0; step < radius; step++) {
            FOR_EACH_UP_TO(i, 2 * block - 4, END_CHUNKS - 2)
            ends[i] = larger_chunk(larger_chunk(ends[i], ends[i + 1], type), ends[i + 2], type);
        }
        return;
    }
    ends[block - 2] = larger_chunk(ends[block - 2], core, type);
    FOR_EACH_UP_TO(back, block - 2, LINE_BLOCK - 2)
    {
        const i32 i = block - 3 - back;
        ends[i] = larger_chunk(ends[i], ends[i + 1], type);
    }
    chunk tail = core;
    FOR_EACH_UP_TO(i, block - 1, LINE_BLOCK - 1)
    {
        tail = larger_chunk(tail, ends[block - 1 + i], type);
        ends[i + 1] = i < block - 2 ? larger_chunk(ends[i + 1], tail, type) : tail;
    }
}

/* Chunks in global memory, numbered from the first window's middle. */
typedef struct chunk_line {
    GLOBAL const u8 *middle;
    i64 step;
    i32 first;
    i32 last;
    chunk last_mask;
    u32 flip;
} chunk_line;

INLINE chunk keys_on(const chunk_line line, i32 offset, bool masks_last, u32 type)
{
    const i32 nearest = clamped(offset, line.first, line.last);
    const chunk keys = load_keys(line.middle + nearest * line.step, line.flip, type);
    return masks_last && offset >= line.last ? masked(keys, line.last_mask) : keys;
}

INLINE void line_maxima(const chunk_line line, i32 radius, bool masks_last, u32 type, chunk *ends)
{
    chunk core = no_keys();
    if (has_core(radius, LINE_BLOCK)) {
        NO_UNROLL
        for (i32 offset = LINE_BLOCK - 1 - radius; offset <= radius; offset += 8) {
            UNROLL
            for (i32 i = 0; i < 8; i++) {
                const chunk keys = keys_on(line, earlier(offset + i, radius), masks_last, type);
                core = larger_chunk(core, keys, type);
            }
        }
    }
    UNROLL
    for (i32 i = 0; i < END_CHUNKS; i++)
        ends[i] = keys_on(line, end_offset(i, radius, LINE_BLOCK), masks_last, type);
    finish_windows(ends, core, radius, LINE_BLOCK, type);
}

#endif
