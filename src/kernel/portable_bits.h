/* Bit shuffles for targets with no instruction for them. See prelude.h. */
#ifndef PXL_KERNEL_PORTABLE_BITS_H
#define PXL_KERNEL_PORTABLE_BITS_H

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
