/* Plain versions of what CUDA has instructions for. See prelude.h. */
#ifndef PXL_KERNEL_PORTABLE_H
#define PXL_KERNEL_PORTABLE_H

INLINE u32 shared_place(SHARED void *shared, u32 offset)
{
    (void)shared;
    return offset;
}

INLINE u32 load_at(SHARED void *shared, u32 place)
{
    return *(SHARED u32 *)((SHARED u8 *)shared + place);
}

INLINE void store_at(SHARED void *shared, u32 place, u32 word)
{
    *(SHARED u32 *)((SHARED u8 *)shared + place) = word;
}

INLINE u32 magnitude(i32 value)
{
    return value < 0 ? 0 - (u32)value : (u32)value;
}

INLINE u32 add_if(u32 value, u32 amount, bool condition)
{
    return value + (condition ? amount : 0);
}

INLINE i32 round_to_i32(float value)
{
    const float lowest = -2147483648.0F;
    if (value >= -lowest)
        return 0x7fffffff;
    return (i32)nearest_whole(value > lowest ? value : value <= lowest ? lowest : 0);
}

INLINE u32 round_to_u32(float value)
{
    return value >= 4294967296.0F ? 0xffffffffU : (u32)nearest_whole(value > 0 ? value : 0);
}

/* Adding 1.5 * 2^23 leaves the rounded number in the low bits, in a form that loops can vectorise.
 */
INLINE i32 round_within(float value, i32 lowest, i32 highest)
{
    const float raised = value > (float)lowest ? value : value <= (float)lowest ? (float)lowest : 0;
    const float capped = raised < (float)highest ? raised : (float)highest;
    return (i32)float_bits(capped + 12582912.0F) - 0x4b400000;
}

INLINE u32 funnel_left(u32 high, u32 low, u32 count)
{
    return (u32)(((u64)high << 32 | low) << (count & 31) >> 32);
}

INLINE u32 funnel_right(u32 high, u32 low, u32 count)
{
    return (u32)(((u64)high << 32 | low) >> (count & 31));
}

INLINE u32 pick_byte(u32 low, u32 high, u32 index)
{
    return (index & 4 ? high : low) >> (index & 3) * 8 & 255;
}

INLINE u32 pick_bytes(u32 low, u32 high, u32 selector)
{
    return pick_byte(low, high, selector) | pick_byte(low, high, selector >> 4) << 8 |
           pick_byte(low, high, selector >> 8) << 16 | pick_byte(low, high, selector >> 12) << 24;
}

#endif
