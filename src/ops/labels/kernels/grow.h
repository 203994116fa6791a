/* One step of growing labels.
 *
 * Two planes of bits say which pixels had a label before the step and which have one after it. A
 * lane finds the pixels that its word gains with a few shifts, and lists them; the group's lanes
 * then share out the list, and only those pixels look at labels. They look only at pixels that had
 * one before the step, so labels are written in place. */
#ifndef PXL_OPS_LABELS_KERNELS_GROW_H
#define PXL_OPS_LABELS_KERNELS_GROW_H

#include "ops/labels/kernels/grow_ways.h"

/* Copies u32 labels, without those outside the mask. Buffers: the labels, the mask and the result.
 */
KERNEL(plant_seeds, seed_params, KERNEL_MAX_LANES, 8)
{
    const sweep_block block = block_of(params.sweep, group);
    FOR_EACH_QUAD(block, lanes, x, y) {
        quad labels = load_quad(buffers.at[0] + place_in(params.from, x, y, block.z), SAMPLE_U32);
        if (params.has_mask &&
            (labels.bits[0] | labels.bits[1] | labels.bits[2] | labels.bits[3])) {
            const quad mask =
                load_quad(buffers.at[1] + place_in(params.mask, x, y, block.z), params.mask.type);
            UNROLL
            for (u32 i = 0; i < 4; i++)
                labels.bits[i] = is_foreground(mask.bits[i], params.mask.type) ? labels.bits[i] : 0;
        }
        store_quad(buffers.at[2] + place_in(params.to, x, y, block.z), labels, SAMPLE_U32);
    }
}

/* Buffers: the stamps, the labels, the bits before and after, and the mask's bits. Group memory has
 * two words, and then a u16 for each pixel of the block. */
KERNEL(grow_step, grow_params, KERNEL_MAX_LANES, 6)
{
    SHARED u32 *is_active = (SHARED u32 *)shared;
    SHARED u32 *gained_count = is_active + 1;
    SHARED u16 *gained = (SHARED u16 *)(is_active + 2);
    GLOBAL const u32 *taken = (GLOBAL const u32 *)buffers.at[2];
    const bit_plane plane = params.plane;
    FOR_EACH_LANE(lane, smaller(lanes, 1)) {
        /* A box step may gain what the diamond step before it could not. */
        if (lane == 0) {
            *is_active = is_awake(params.blocks, buffers.at[0], group, 2);
            *gained_count = 0;
        }
    }
    group_barrier();
    const u32 words = *is_active ? 1 << GROW_BLOCK_SHIFT : 0;
    const spot block = block_position(params.blocks, group);
    FOR_EACH_LANE(lane, smaller(lanes, words)) {
        for (u32 nth = lane; nth < words; nth += lanes) {
            const spot at = element_of(params.blocks, block, nth);
            if ((u32)at.x >= plane.across || !is_in_plane(plane, at.y, at.z))
                continue;
            const u32 index = word_index(plane, at.x, at.y, at.z);
            u32 gains = gained_bits(params, taken, (GLOBAL const u32 *)buffers.at[4], at);
            ((GLOBAL u32 *)buffers.at[3])[index] = taken[index] | gains;
            for (u32 place = gains ? shared_take(gained_count, count_ones(gains)) : 0; gains;
                 gains &= gains - 1)
                gained[place++] = (u16)(nth * 32 + highest_bit(lowest_one(gains)));
        }
    }
    group_barrier();
    const u32 count = *gained_count;
    FOR_EACH_LANE(lane, count ? lanes : 0) {
        for (u32 i = lane; i < count; i += lanes) {
            spot at = element_of(params.blocks, block, gained[i] / 32U);
            at.x = 32 * at.x + gained[i] % 32;
            take_largest(params, buffers.at[1], taken, at);
        }
        if (count)
            wake_around(params.blocks, buffers.at[0], block, lane);
    }
}

#endif
