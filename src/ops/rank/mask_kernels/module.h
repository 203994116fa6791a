/* Any image as a mask. */
#include "ops/rank/common_interface.h"

INLINE void find_foreground(const foreground_params params, u32 group, u32 lanes,
                            const kernel_buffers buffers, u32 type)
{
    const sweep_block block = block_of(params.sweep, group);
#if KERNEL_IS_C
    (void)lanes;
    for (i32 y = block.top; y < block.bottom; y++) {
        const u8 *from = buffers.at[0] + place_in(params.from, block.left, y, block.z);
        u8 *to = buffers.at[1] + place_in(params.to, block.left, y, block.z);
        for (i64 x = 0; x < block.right - block.left; x++)
            to[x] = is_foreground(load_bits(from + (x << size_shift_of(type)), type), type);
    }
#else
    FOR_EACH_QUAD(block, lanes, x, y) {
        quad samples = load_quad(buffers.at[0] + place_in(params.from, x, y, block.z), type);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            samples.bits[i] = is_foreground(samples.bits[i], type);
        store_quad(buffers.at[1] + place_in(params.to, x, y, block.z), samples, SAMPLE_U8);
    }
#endif
}

KERNEL(foreground_of_bytes, foreground_params, RANK_LANES, 8)
{
    find_foreground(params, group, lanes, buffers, SAMPLE_U8);
}

KERNEL(foreground_of_halves, foreground_params, RANK_LANES, 8)
{
    find_foreground(params, group, lanes, buffers, SAMPLE_U16);
}

KERNEL(foreground_of_words, foreground_params, RANK_LANES, 8)
{
    find_foreground(params, group, lanes, buffers, SAMPLE_U32);
}

KERNEL(foreground_of_floats, foreground_params, RANK_LANES, 8)
{
    find_foreground(params, group, lanes, buffers, SAMPLE_F32);
}
