/* Finds each window's median among a block's sorted samples. */
#ifndef PXL_OPS_RANK_ORDER_KERNELS_SELECT_H
#define PXL_OPS_RANK_ORDER_KERNELS_SELECT_H

#include "ops/rank/order_kernels/sort.h"

typedef struct windows {
    i16 pages[ORDER_LANES];  /* where each one's last median was */
    i32 before[ORDER_LANES]; /* how many of its samples are on earlier pages */
} windows;

/* The window's measures, as narrow as the vectors that they meet. */
typedef struct outline {
    u16 radius[3];
    i16 scale[3];
    u32 surface;
} outline;

#define FOUR_TIMES(bit) 1 << (bit), 1 << (bit), 1 << (bit), 1 << (bit)
#define FOUR_BITS_FROM(bit) \
    FOUR_TIMES(bit), FOUR_TIMES((bit) + 1), FOUR_TIMES((bit) + 2), FOUR_TIMES((bit) + 3)

/* A bit for each rank of the page that is in the window whose box begins at `start`. */
INLINE u64 members_of(const page *own, const outline *shape, const u16 start[3], u32 axes,
                      u32 within)
{
    static const u16 weights[ORDER_PAGE] = {FOUR_BITS_FROM(0), FOUR_BITS_FROM(4), FOUR_BITS_FROM(8),
                                            FOUR_BITS_FROM(12)};
    union {
        u16 bits[ORDER_PAGE];
        u64 words[ORDER_PAGE / 4];
    } found;
    for (u32 i = 0; i < ORDER_PAGE; i++) {
        u16 bit = weights[i];
        u32 squares = 0;
        for (u32 axis = 0; axis < axes; axis++) {
            const u16 offset = (u16)(own->at[axis][i] - start[axis]);
            const i16 scaled = (i16)((i16)(offset - shape->radius[axis]) * shape->scale[axis]);
            bit &= (u16) - (offset <= (u16)(2 * shape->radius[axis]));
            squares += (u32)(scaled * scaled);
        }
        if (within == WITHIN_SMALL_SPHERE)
            bit &= (u16) - ((u16)squares <= (u16)shape->surface);
        if (within == WITHIN_SPHERE)
            bit &= (u16) - (squares <= shape->surface);
        found.bits[i] = bit;
    }
    u64 members = 0;
    for (u32 i = 0; i < ORDER_PAGE / 4; i++)
        members |= found.words[i];
    return members;
}

INLINE i32 count_members(u64 members)
{
    return __builtin_popcountll(members);
}

#define EACH_BYTE 0x0101010101010101U

/* How many of the bytes' running totals do not pass `nth`. */
INLINE u32 bytes_within(u64 totals, u32 nth)
{
    const u64 tops = EACH_BYTE << 7;
    return (u32)(((((nth * EACH_BYTE | tops) - totals) & tops) >> 7) * EACH_BYTE >> 56);
}

/* The position of the one that has `nth` others below it: first its byte, then its bit. */
INLINE u32 nth_member(u64 members, u32 nth)
{
    u64 counts = members - (members >> 1 & 0x55 * EACH_BYTE);
    counts = (counts & 0x33 * EACH_BYTE) + (counts >> 2 & 0x33 * EACH_BYTE);
    const u64 totals = ((counts + (counts >> 4)) & 0x0f * EACH_BYTE) * EACH_BYTE;
    const u32 first = 8 * bytes_within(totals, nth);
    const u64 spread = (members >> first & 255) * EACH_BYTE & 0x8040201008040201U;
    const u64 ones = (spread + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE;
    return first + bytes_within(ones * EACH_BYTE, nth - (u32)(totals << 8 >> first & 255));
}

/* Turns the pages from a window's last, and returns its median's key. */
INLINE u32 find_median(const block *own, const outline *shape, const u16 start[3], i32 rank,
                       i16 *last_page, i32 *last_before, u32 axes, u32 within)
{
    i32 at = *last_page;
    i32 before = *last_before;
    u64 members;
    if (before > rank) {
        do {
            members = members_of(&own->pages[--at], shape, start, axes, within);
            before -= count_members(members);
        } while (before > rank);
    } else {
        for (;; at++) {
            members = members_of(&own->pages[at], shape, start, axes, within);
            if (before + count_members(members) > rank)
                break;
            before += count_members(members);
        }
    }
    *last_page = (i16)at;
    *last_before = before;
    return (u32)(own->samples[(u32)at * ORDER_PAGE + nth_member(members, (u32)(rank - before))] >>
                 32);
}

/* `middle` is in the middle row of the first window's box, at its corner. */
INLINE void count_windows(const order_params *params, const block *own, const i16 *reaches,
                          const i16 *middle, windows *lanes)
{
    const i64 pitch = own->held[ACROSS];
    memset(lanes->before, 0, sizeof lanes->before);
    for (i32 z = 0; z <= 2 * params->axes[DEEP].radius; z++, middle += pitch * own->held[DOWN]) {
        for (i32 x = 0; x <= 2 * params->axes[ACROSS].radius; x++, reaches++) {
            i16 counts[ORDER_LANES] = {0};
            for (i64 y = -*reaches; y <= *reaches; y++) {
                KEEP_ROLLED
                for (u32 i = 0; i < ORDER_LANES; i++)
                    counts[i] = (i16)(counts[i] + (middle[y * pitch + x + i] < lanes->pages[i]));
            }
            for (u32 i = 0; i < ORDER_LANES; i++)
                lanes->before[i] += counts[i];
        }
    }
}

/* Brings the windows here from a row higher. */
INLINE void slide_windows(const order_params *params, const block *own, const i16 *reaches,
                          const i16 *middle, windows *lanes)
{
    const i64 pitch = own->held[ACROSS];
    i16 gains[ORDER_LANES] = {0};
    for (i32 z = 0; z <= 2 * params->axes[DEEP].radius; z++, middle += pitch * own->held[DOWN]) {
        for (i32 x = 0; x <= 2 * params->axes[ACROSS].radius; x++, reaches++) {
            if (*reaches < 0)
                continue;
            const i16 *entering = middle + x + *reaches * pitch;
            const i16 *leaving = middle + x - (*reaches + 1) * pitch;
            KEEP_ROLLED
            for (u32 i = 0; i < ORDER_LANES; i++)
                gains[i] = (i16)(gains[i] + (entering[i] < lanes->pages[i]) -
                                 (leaving[i] < lanes->pages[i]));
        }
    }
    for (u32 i = 0; i < ORDER_LANES; i++)
        lanes->before[i] += gains[i];
}

INLINE void find_medians(const block *own, const outline *shape, const i32 at[3], i32 count,
                         i32 rank, windows *lanes, u32 keys[], u32 axes, u32 within)
{
    for (i32 i = 0; i < count; i++) {
        const u16 start[3] = {(u16)(at[ACROSS] + i), (u16)at[DOWN], (u16)at[DEEP]};
        keys[i] =
            find_median(own, shape, start, rank, &lanes->pages[i], &lanes->before[i], axes, within);
    }
}

#endif
