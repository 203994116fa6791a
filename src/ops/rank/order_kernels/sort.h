/* Sorts a block's samples, and indexes them both ways: from a rank to a place, and back. */
#ifndef PXL_OPS_RANK_ORDER_KERNELS_SORT_H
#define PXL_OPS_RANK_ORDER_KERNELS_SORT_H

#include "ops/rank/common_interface.h"
#include "ops/rank/order_kernels/interface.h"

#define MOST_DIGIT_BITS 11

/* Where the samples of some consecutive ranks are, in the order of entry_of(). */
typedef struct page {
    u16 at[3][ORDER_PAGE];
} page;

typedef struct block {
    i32 first[3]; /* of its results, from the tile's first */
    i32 size[3];
    i32 held[3]; /* with the halo */
    u32 count;
    u32 shifts[3]; /* of the coordinates in a place */
    u64 *samples;  /* a key above a place */
    u64 *spare;    /* until it becomes these two */
    page *pages;
    i16 *page_at; /* of each sample that is held, and then ORDER_LANES more */
} block;

INLINE u32 bits_for(u32 highest)
{
    return highest ? highest_bit(highest) + 1 : 0;
}

INLINE i64 step_to(const histogram_axis *axis, i32 first, i32 nth)
{
    return clamped(axis->first + first - axis->radius + nth, 0, axis->highest) * axis->from_step;
}

/* Returns the lowest key and the highest. */
INLINE words2 gather_samples(const order_params *params, const block *own, const u8 *from, u32 type)
{
    const histogram_axis across = params->axes[ACROSS];
    const i32 left = own->first[ACROSS];
    const i32 width = own->held[ACROSS];
    words2 span = {~0U, 0};
    u64 *next = own->samples;
    for (i32 z = 0; z < own->held[DEEP]; z++) {
        for (i32 y = 0; y < own->held[DOWN]; y++, next += width) {
            const u8 *row = from + step_to(&params->axes[DEEP], own->first[DEEP], z) +
                            step_to(&params->axes[DOWN], own->first[DOWN], y);
            const u32 place = (u32)z << own->shifts[DEEP] | (u32)y << own->shifts[DOWN];
            for (i32 x = 0; x < width; x++) {
                const u32 key =
                    key_of_sample(load_bits(row + step_to(&across, left, x), type), type);
                span.x = smaller(span.x, key);
                span.y = larger(span.y, key);
                next[x] = (u64)key << 32 | (place + (u32)x);
            }
        }
    }
    return span;
}

INLINE void sort_by_digit(block *own, u64 lowest, u32 shift, u32 bits)
{
    const u64 *from = own->samples;
    u64 *to = own->spare;
    const u32 count = own->count;
    const u32 mask = (1U << bits) - 1;
    u32 starts[1 << MOST_DIGIT_BITS];
    memset(starts, 0, sizeof(u32) << bits);
    for (u32 i = 0; i < count; i++)
        starts[(from[i] - lowest) >> shift & mask]++;
    group_scan(starts, NULL, mask + 1);
    for (u32 i = 0; i < count; i++) {
        const u64 sample = from[i];
        to[starts[(sample - lowest) >> shift & mask]++] = sample;
    }
    own->spare = own->samples;
    own->samples = to;
}

/* A radix sort of just the bits that differ. It is stable, so that a flat area is like a gentle
 * slope, on which a median stays near the last. */
INLINE void sort_samples(block *own, words2 span)
{
    const u32 bits = bits_for(span.y - span.x);
    const u32 most = smaller(bits_for(own->count), MOST_DIGIT_BITS);
    const u32 digits = (bits + most - 1) / most;
    for (u32 nth = 0; nth < digits; nth++) {
        const u32 done = bits * nth / digits;
        sort_by_digit(own, (u64)span.x << 32, 32 + done, bits * (nth + 1) / digits - done);
    }
}

/* A page's ranks are interleaved by fours, for members_of(). */
INLINE u32 entry_of(u32 rank)
{
    return rank % 16 * 4 + rank / 16 % 4;
}

INLINE void index_samples(block *own)
{
    const u32 count = own->count;
    const u32 last = (count - 1) / ORDER_PAGE;
    const u32 down = own->shifts[DOWN];
    const u32 deep = own->shifts[DEEP];
    const u32 width = (u32)own->held[ACROSS];
    const u32 height = (u32)own->held[DOWN];
    const u64 *samples = own->samples;
    page *pages = own->pages = (page *)own->spare;
    i16 *page_at = own->page_at = (i16 *)(pages + last + 1);
    /* What the last page lacks is in no window. */
    memset(pages + last, 0xff, sizeof *pages);
    memset(page_at + count, 0, ORDER_LANES * sizeof *page_at);
    for (u32 rank = 0; rank < count; rank++) {
        const u32 place = (u32)samples[rank];
        const u32 x = place & ((1U << down) - 1);
        const u32 y = (place & ((1U << deep) - 1)) >> down;
        const u32 z = place >> deep;
        page *own_page = pages + rank / ORDER_PAGE;
        own_page->at[ACROSS][entry_of(rank)] = (u16)x;
        own_page->at[DOWN][entry_of(rank)] = (u16)y;
        own_page->at[DEEP][entry_of(rank)] = (u16)z;
        page_at[(z * height + y) * width + x] = (i16)(rank / ORDER_PAGE);
    }
}

#endif
