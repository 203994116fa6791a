/* The sets of runs that components.h builds, in its buffers. */
#ifndef PXL_OPS_LABELS_KERNELS_FOREST_H
#define PXL_OPS_LABELS_KERNELS_FOREST_H

#include "kernel/atomics.h"
#include "ops/labels/kernels/bits.h"

typedef struct forest {
    GLOBAL const u32 *bits;
    GLOBAL u32 *parents;
    u32 words;
} forest;

INLINE forest forest_of(const kernel_buffers buffers, const bit_plane plane)
{
    const forest sets = {(GLOBAL const u32 *)buffers.at[0], (GLOBAL u32 *)buffers.at[1],
                         plane.words};
    return sets;
}

/* Most words have one run or none, so a GPU keeps first runs together, and they stay in its cache.
 * In a CPU's, a word's runs would then all fall in one set. */
INLINE GLOBAL u32 *parent_of(const forest sets, u32 id)
{
#if KERNEL_IS_C
    return sets.parents + id;
#else
    return sets.parents + (u64)(id & ((1 << RUN_SHIFT) - 1)) * sets.words + (id >> RUN_SHIFT);
#endif
}

/* Every lane of a large object would queue up to read its root afresh. A stale root only makes a
 * swap fail, which then gives the true parent. */
INLINE u32 read_parent(const forest sets, u32 id)
{
    return global_glance(parent_of(sets, id)) == id ? id : global_peek(parent_of(sets, id));
}

/* Each node on the way is pointed at its grandparent, so that a long chain, which all its lanes
 * walk at once, folds up in a logarithmic number of turns. Parents only ever get lower. */
INLINE u32 find_root(const forest sets, u32 id)
{
    u32 parent = global_glance(parent_of(sets, id));
    while (parent != id) {
        const u32 grandparent = read_parent(sets, parent);
        if (grandparent != parent)
            global_min(parent_of(sets, id), grandparent);
        id = parent;
        parent = grandparent;
    }
    return id;
}

INLINE void unite(const forest sets, u32 a, u32 b)
{
    a = find_root(sets, a);
    b = find_root(sets, b);
    while (a != b) {
        const u32 high = larger(a, b);
        b = smaller(a, b);
        a = global_compare_swap(parent_of(sets, high), high, b);
        if (a == high)
            return;
        a = find_root(sets, a);
    }
}

INLINE u32 contacts_of(u32 run, u32 other, bool is_box)
{
    return other & (is_box ? run | run << 1 | run >> 1 : run);
}

/* Once the roots have been counted. */
INLINE u32 label_of_run(const kernel_buffers buffers, const bit_plane plane, u32 id)
{
    const forest sets = forest_of(buffers, plane);
    const u32 root = *parent_of(sets, *parent_of(sets, id));
    const u32 roots = ((GLOBAL const u32 *)buffers.at[2])[root >> RUN_SHIFT];
    return ((GLOBAL const u32 *)buffers.at[3])[root >> (RUN_SHIFT + GROUP_WORDS_SHIFT)] +
           (roots >> 16) + count_ones(roots & ((2U << (root & ((1 << RUN_SHIFT) - 1))) - 1));
}

#endif
