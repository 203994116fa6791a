/* Packing a mask into bits. */
#ifndef PXL_OPS_LABELS_KERNELS_PACK_H
#define PXL_OPS_LABELS_KERNELS_PACK_H

#include "ops/labels/kernels/bits.h"

/* Buffers: the samples and the bits. */
KERNEL(pack_bits, pack_params, KERNEL_MAX_LANES, 4)
{
    const bit_plane plane = params.plane;
    const u32 first = group << GROUP_WORDS_SHIFT;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 word = first + lane; word < smaller(first + GROUP_WORDS, plane.words);
             word += lanes) {
            const u32 row = word / plane.across;
            const u32 x = (word - row * plane.across) * 32;
            const u32 left = plane.size[0] - x;
            GLOBAL const u8 *at =
                buffers.at[0] + place_in(params.from, plane.from[0] + (i32)x,
                                         plane.from[1] + (i32)(row % plane.size[1]),
                                         plane.from[2] + (i32)(row / plane.size[1]));
            ((GLOBAL u32 *)buffers.at[1])[word] = foreground_word(at, params.from, left);
        }
    }
}

#endif
