/* The CPU's median of a large window, in a time that hardly grows with it (after Weiss's "Fast
 * Isotropic Median Filtering").
 *
 * A group sorts a block of samples once, and cuts the sorted list into pages. A window remembers
 * the page of its last median, and how many of its samples are on earlier ones. Windows slide side
 * by side, which keeps those counts with one comparison of vectors for each row that enters or
 * leaves. The new median is then a few pages away at most, and a page's samples are all tested at
 * once for whether they are in the window. */
#include "ops/rank/order_kernels/select.h"

/* No more groups run at once than there are slots, so this does not wait. */
INLINE u32 take_slot(u8 *is_taken, u32 slots)
{
    u32 slot = 0;
    while (__atomic_exchange_n(&is_taken[slot], 1, __ATOMIC_ACQUIRE))
        slot = (slot + 1) % slots;
    return slot;
}

INLINE block place_block(const order_params *params, u32 group, u8 *slot)
{
    block made = {.count = 1, .samples = (u64 *)slot, .spare = (u64 *)(slot + params->half_bytes)};
    u32 shift = 0;
    for (u32 axis = 0; axis < 3; axis++) {
        const i32 size = params->size[axis];
        const u32 blocks = (u32)((params->axes[axis].count + size - 1) / size);
        made.first[axis] = (i32)(group % blocks) * size;
        group /= blocks;
        made.size[axis] = earlier(size, params->axes[axis].count - made.first[axis]);
        made.held[axis] = made.size[axis] + 2 * params->axes[axis].radius;
        made.count *= (u32)made.held[axis];
        made.shifts[axis] = shift;
        shift += bits_for((u32)made.held[axis] - 1);
    }
    return made;
}

INLINE void store_medians(const order_params *params, const block *own, const i32 at[3], i32 count,
                          const u32 keys[], u8 *to, u32 type)
{
    const i64 step = params->axes[ACROSS].to_step;
    for (u32 axis = 0; axis < 3; axis++)
        to += (own->first[axis] + at[axis]) * params->axes[axis].to_step;
    for (i32 i = 0; i < count; i++)
        store_bits(to + i * step, sample_of_key(keys[i], type), type);
}

INLINE void make_row(const order_params *params, const block *own, const outline *shape,
                     const i32 at[3], windows *lanes, u8 *to)
{
    const i32 count = earlier(ORDER_LANES, own->size[ACROSS] - at[ACROSS]);
    const i32 rank = (i32)params->rank;
    const bool is_flat = shape->radius[DEEP] == 0 && own->held[DEEP] == 1;
    u32 keys[ORDER_LANES];
    if (params->within == WITHIN_SPHERE)
        find_medians(own, shape, at, count, rank, lanes, keys, 3, WITHIN_SPHERE);
    else if (params->within == WITHIN_BOX && is_flat)
        find_medians(own, shape, at, count, rank, lanes, keys, 2, WITHIN_BOX);
    else if (params->within == WITHIN_BOX)
        find_medians(own, shape, at, count, rank, lanes, keys, 3, WITHIN_BOX);
    else if (is_flat)
        find_medians(own, shape, at, count, rank, lanes, keys, 2, WITHIN_SMALL_SPHERE);
    else
        find_medians(own, shape, at, count, rank, lanes, keys, 3, WITHIN_SMALL_SPHERE);
    store_medians(params, own, at, count, keys, to, params->type);
}

INLINE void make_block(const order_params *params, const block *own, const i16 *reaches, u8 *to)
{
    outline shape = {.surface = params->surface};
    windows top;
    for (u32 axis = 0; axis < 3; axis++) {
        shape.radius[axis] = (u16)params->axes[axis].radius;
        shape.scale[axis] = (i16)params->scale[axis];
    }
    for (u32 i = 0; i < ORDER_LANES; i++)
        top.pages[i] = (i16)(own->count / ORDER_PAGE / 2);
    i32 at[3];
    for (at[ACROSS] = 0; at[ACROSS] < own->size[ACROSS]; at[ACROSS] += ORDER_LANES) {
        for (at[DEEP] = 0; at[DEEP] < own->size[DEEP]; at[DEEP]++) {
            const i64 row = (i64)at[DEEP] * own->held[DOWN] + shape.radius[DOWN];
            const i16 *middle = own->page_at + row * own->held[ACROSS] + at[ACROSS];
            windows lanes = top;
            count_windows(params, own, reaches, middle, &lanes);
            for (at[DOWN] = 0; at[DOWN] < own->size[DOWN]; at[DOWN]++) {
                if (at[DOWN] > 0)
                    slide_windows(params, own, reaches, middle += own->held[ACROSS], &lanes);
                make_row(params, own, &shape, at, &lanes, to);
                if (at[DOWN] == 0)
                    top = lanes;
            }
        }
    }
}

INLINE words2 gather_any_samples(const order_params *params, const block *own, const u8 *from)
{
    if (params->type == SAMPLE_U8)
        return gather_samples(params, own, from, SAMPLE_U8);
    if (params->type == SAMPLE_U16)
        return gather_samples(params, own, from, SAMPLE_U16);
    if (params->type == SAMPLE_F32)
        return gather_samples(params, own, from, SAMPLE_F32);
    return gather_samples(params, own, from, params->type);
}

KERNEL(median_by_order, order_params, KERNEL_LANE_STEP, 1)
{
    u8 *is_taken = buffers.at[3];
    const u32 slot = take_slot(is_taken, params.slots);
    block own =
        place_block(&params, group, is_taken + params.slots_at + 2 * params.half_bytes * slot);
    sort_samples(&own, gather_any_samples(&params, &own, buffers.at[0] + params.from_origin));
    index_samples(&own);
    make_block(&params, &own, (const i16 *)buffers.at[2], buffers.at[1] + params.to_origin);
    __atomic_store_n(&is_taken[slot], 0, __ATOMIC_RELEASE);
}
