/* Giving each label of a box a row in a table, and replacing labels by what their rows say.
 *
 * Ids that lie close together are their own rows. Others go into a hash table. Both kernels that
 * decide this act only at heads, which are few, so they run at the speed of reading the labels. */
#ifndef PXL_OPS_MEASURE_KERNELS_INDEX_H
#define PXL_OPS_MEASURE_KERNELS_INDEX_H

#include "kernel/atomics.h"
#include "kernel/samples.h"
#include "ops/measure/kernels/interface.h"

INLINE u32 home_slot(u32 id, u32 slot_count)
{
    const u32 once = (id ^ id >> 16) * 0x7feb352dU;
    const u32 twice = (once ^ once >> 15) * 0x846ca68bU;
    return (u32)((u64)twice * slot_count >> 32);
}

INLINE u32 next_slot(u32 slot, u32 slot_count)
{
    return slot + 1 < slot_count ? slot + 1 : 0;
}

INLINE u32 row_of(const label_params params, const kernel_buffers buffers, u32 id)
{
    if (!params.slot_count)
        return id - params.first_id;
    GLOBAL const label_slot *slots = (GLOBAL const label_slot *)buffers.at[BUFFER_SLOTS];
    u32 slot = home_slot(id, params.slot_count);
    while (slots[slot].id != id && slots[slot].id != 0)
        slot = next_slot(slot, params.slot_count);
    return slots[slot].row;
}

INLINE u32 answer_for(const label_params params, const kernel_buffers buffers, u32 id)
{
    return ((GLOBAL const u32 *)buffers.at[BUFFER_ANSWERS])[row_of(params, buffers, id)];
}

/* At most half of the slots are ever taken. */
INLINE void give_row(const label_params params, const kernel_buffers buffers, u32 id)
{
    GLOBAL label_slot *slots = (GLOBAL label_slot *)buffers.at[BUFFER_SLOTS];
    for (u32 slot = home_slot(id, params.slot_count);; slot = next_slot(slot, params.slot_count)) {
        u32 owner = global_peek(&slots[slot].id);
        if (owner == 0)
            owner = global_compare_swap(&slots[slot].id, 0, id);
        if (owner == 0) {
            const u32 row =
                global_add(&((GLOBAL label_bounds *)buffers.at[BUFFER_BOUNDS])->rows, 1);
            slots[slot].row = row;
            ((GLOBAL u32 *)buffers.at[BUFFER_IDS])[row] = id;
        }
        if (owner == 0 || owner == id)
            return;
    }
}

/* A bit for each head in a quad. */
INLINE u32 heads_in(const label_params params, GLOBAL const u8 *at, const quad ids, i32 x, i32 y,
                    i32 z, u32 type)
{
    if (!(ids.bits[0] | ids.bits[1] | ids.bits[2] | ids.bits[3]))
        return 0;
    u32 left = x > params.sweep.from[0] ? load_bits(at - (1 << size_shift_of(type)), type) : 0;
    u32 heads = 0;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        heads |= (u32)(ids.bits[i] != 0 && ids.bits[i] != left && x + i < params.sweep.to[0]) << i;
        left = ids.bits[i];
    }
    UNROLL
    for (u32 axis = 1; axis < 3; axis++) {
        if (!heads || (axis == 1 ? y : z) == params.sweep.from[axis])
            continue;
        const quad before =
            load_quad(at - (axis == 1 ? params.labels.pitch : params.labels.slice_pitch), type);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            heads &= ~((u32)(ids.bits[i] == before.bits[i]) << i);
    }
    return heads;
}

/* Gives each head a row, or else counts it in `bounds`. */
INLINE void visit_heads(const label_params params, const kernel_buffers buffers, u32 group,
                        u32 lanes, SHARED label_bounds *bounds, bool gives_rows, u32 type)
{
    const sweep_block block = block_of(params.sweep, group);
    (void)lanes;
    FOR_EACH_QUAD(block, lanes, x, y) {
        GLOBAL const u8 *at = buffers.at[BUFFER_LABELS] + place_in(params.labels, x, y, block.z);
        const quad ids = load_quad(at, type);
        const u32 heads = heads_in(params, at, ids, x, y, block.z, type);
        if (!heads)
            continue;
        u32 inverted_least = 0;
        u32 most = 0;
        UNROLL
        for (u32 i = 0; i < 4; i++) {
            if (!(heads >> i & 1))
                continue;
            if (gives_rows)
                give_row(params, buffers, ids.bits[i]);
            inverted_least = larger(inverted_least, ~ids.bits[i]);
            most = larger(most, ids.bits[i]);
        }
        if (!gives_rows) {
            shared_max(&bounds->inverted_least, inverted_least);
            shared_max(&bounds->most, most);
            shared_add(&bounds->heads, count_ones(heads));
        }
    }
}

KERNEL(bound_labels, label_params, 256, 4)
{
    SHARED label_bounds *own = (SHARED label_bounds *)shared;
    FOR_EACH_LANE(lane, lanes) {
        if (lane == 0)
            own->inverted_least = own->most = own->heads = 0;
    }
    group_barrier();
    if (params.labels.type == SAMPLE_U32)
        visit_heads(params, buffers, group, lanes, own, false, SAMPLE_U32);
    else
        visit_heads(params, buffers, group, lanes, own, false, params.labels.type);
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        if (lane != 0 || own->heads == 0)
            continue;
        GLOBAL label_bounds *all = (GLOBAL label_bounds *)buffers.at[BUFFER_BOUNDS];
        global_max(&all->inverted_least, own->inverted_least);
        global_max(&all->most, own->most);
        global_add(&all->heads, own->heads);
    }
}

KERNEL(hash_labels, label_params, 256, 4)
{
    visit_heads(params, buffers, group, lanes, (SHARED label_bounds *)shared, true,
                params.labels.type);
}

KERNEL(map_labels, label_params, 256, 4)
{
    const sweep_block block = block_of(params.sweep, group);
    FOR_EACH_QUAD(block, lanes, x, y) {
        const quad ids = load_quad(
            buffers.at[BUFFER_LABELS] + place_in(params.labels, x, y, block.z), params.labels.type);
        quad answers;
        UNROLL
        for (i32 i = 0; i < 4; i++)
            answers.bits[i] = ids.bits[i] && x + i < params.sweep.to[0]
                                  ? answer_for(params, buffers, ids.bits[i])
                                  : 0;
        store_quad(buffers.at[BUFFER_OTHER] + place_in(params.other, x, y, block.z), answers,
                   SAMPLE_U32);
    }
}

#endif
