/* Atomic operations beyond the prelude's shared_add() and global_add(). They order nothing else.
 *
 * shared_min(p, n), shared_max, shared_or, global_min, global_max, global_or
 *     On unsigned words. They return the old value.
 * shared_compare_swap(p, expected, n), global_compare_swap
 *     Store n if the word is `expected`, and return the old value.
 * shared_peek(p), global_peek(p)
 *     Read a word that others may be changing. The value may be stale, but is one that it held.
 * global_glance(p)
 *     The same through the nearest cache, so it is quicker and may stay stale for the whole launch.
 * global_poke(p, n)
 *     Stores a word that others may be reading or storing.
 * shared_take(p, n)
 *     Adds, and returns the old value.
 * shared_add_wide(p, n), global_add_wide(p, n)
 *     Add to a u64, modulo 2^64. The halves may change one after the other, so the sum is to be
 *     read only after a barrier, or in a later launch. */
#ifndef PXL_KERNEL_ATOMICS_H
#define PXL_KERNEL_ATOMICS_H

#include "kernel/prelude.h"

#if KERNEL_IS_C

/* One thread runs a whole group, so its memory needs no care. */
INLINE u32 shared_compare_swap(u32 *word, u32 expected, u32 value)
{
    const u32 old = *word;
    *word = old == expected ? value : old;
    return old;
}

INLINE u32 shared_min(u32 *word, u32 value)
{
    return shared_compare_swap(word, *word, smaller(*word, value));
}

INLINE u32 shared_max(u32 *word, u32 value)
{
    return shared_compare_swap(word, *word, larger(*word, value));
}

INLINE u32 shared_or(u32 *word, u32 value)
{
    return shared_compare_swap(word, *word, *word | value);
}

INLINE u32 shared_peek(const u32 *word)
{
    return *word;
}

INLINE void shared_add_wide(u64 *sum, u64 amount)
{
    *sum += amount;
}

INLINE u32 global_peek(const u32 *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

INLINE u32 global_glance(const u32 *word)
{
    return global_peek(word);
}

INLINE void global_poke(u32 *word, u32 value)
{
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

INLINE u32 shared_take(u32 *counter, u32 amount)
{
    return (*counter += amount) - amount;
}

INLINE u32 global_compare_swap(u32 *word, u32 expected, u32 value)
{
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

INLINE u32 global_min(u32 *word, u32 value)
{
    u32 old = global_peek(word);
    while (value < old && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
    return old;
}

INLINE u32 global_max(u32 *word, u32 value)
{
    u32 old = global_peek(word);
    while (value > old && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
    return old;
}

INLINE u32 global_or(u32 *word, u32 value)
{
    return __atomic_fetch_or(word, value, __ATOMIC_RELAXED);
}

INLINE void global_add_wide(u64 *sum, u64 amount)
{
    __atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
}

#else

#if defined(__OPENCL_VERSION__)
#define ATOMIC_ADD atomic_add
#define ATOMIC_MIN atomic_min
#define ATOMIC_MAX atomic_max
#define ATOMIC_OR atomic_or
#define ATOMIC_COMPARE_SWAP atomic_cmpxchg
#elif defined(__NVCC__)
#define ATOMIC_ADD atomicAdd
#define ATOMIC_ADD_WIDE atomicAdd
#define ATOMIC_MIN atomicMin
#define ATOMIC_MAX atomicMax
#define ATOMIC_OR atomicOr
#define ATOMIC_COMPARE_SWAP atomicCAS
#else
#define ATOMIC_ADD atomicAdd
#define ATOMIC_ADD_WIDE(sum, amount) __nvvm_atom_add_gen_ll((i64 *)(sum), amount)
#define ATOMIC_MIN __nvvm_atom_min_gen_ui
#define ATOMIC_MAX __nvvm_atom_max_gen_ui
#define ATOMIC_OR(word, value) __nvvm_atom_or_gen_i((int *)(word), value)
#define ATOMIC_COMPARE_SWAP(word, old, value) __nvvm_atom_cas_gen_i((int *)(word), old, value)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): `space` is a qualifier */
#define DEFINE_ATOMICS(prefix, space)                                          \
    INLINE u32 prefix##_min(space u32 *word, u32 value)                        \
    {                                                                          \
        return ATOMIC_MIN(word, value);                                        \
    }                                                                          \
    INLINE u32 prefix##_max(space u32 *word, u32 value)                        \
    {                                                                          \
        return ATOMIC_MAX(word, value);                                        \
    }                                                                          \
    INLINE u32 prefix##_or(space u32 *word, u32 value)                         \
    {                                                                          \
        return ATOMIC_OR(word, value);                                         \
    }                                                                          \
    INLINE u32 prefix##_compare_swap(space u32 *word, u32 expected, u32 value) \
    {                                                                          \
        return ATOMIC_COMPARE_SWAP(word, expected, value);                     \
    }                                                                          \
    INLINE u32 prefix##_peek(space const u32 *word)                            \
    {                                                                          \
        return *(space const volatile u32 *)word;                              \
    }                                                                          \
    /* Whoever makes the low half wrap round carries into the high half. */    \
    INLINE void prefix##_add_halves(space u32 *halves, u64 amount)             \
    {                                                                          \
        const u32 old = ATOMIC_ADD(halves, (u32)amount);                       \
        const u32 high = (u32)((amount + old) >> 32);                          \
        if (high)                                                              \
            ATOMIC_ADD(halves + 1, high);                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ATOMICS(shared, SHARED)
DEFINE_ATOMICS(global, GLOBAL)

INLINE u32 global_glance(GLOBAL const u32 *word)
{
    return *word;
}

INLINE void global_poke(GLOBAL u32 *word, u32 value)
{
    *(GLOBAL volatile u32 *)word = value;
}

INLINE u32 shared_take(SHARED u32 *counter, u32 amount)
{
    return ATOMIC_ADD(counter, amount);
}

/* CUDA's own would be a loop of swaps here. */
INLINE void shared_add_wide(SHARED u64 *sum, u64 amount)
{
    shared_add_halves((SHARED u32 *)sum, amount);
}

INLINE void global_add_wide(GLOBAL u64 *sum, u64 amount)
{
#ifdef ATOMIC_ADD_WIDE
    ATOMIC_ADD_WIDE(sum, amount);
#else
    global_add_halves((GLOBAL u32 *)sum, amount);
#endif
}

#endif

#endif
