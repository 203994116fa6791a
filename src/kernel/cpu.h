/* The prelude for kernels compiled as C. One thread runs a whole group. See prelude.h. */
#ifndef PXL_KERNEL_CPU_H
#define PXL_KERNEL_CPU_H

#include "base/platform.h"
#include "device/module.h"

#include <math.h>
#include <string.h>

#define KERNEL_IS_C 1
#define GLOBAL
#define SHARED
#define INLINE static inline __attribute__((always_inline, unused))
#define OUT_OF_LINE static __attribute__((noinline, unused))
#define LONG_PHASE INLINE
/* Sanitizers multiply the size of unrolled code, and gain nothing from it. */
#ifdef PXL_SANITIZED
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 64")
#endif
#define NO_UNROLL

/* For the CPU's own kernels: in front of a loop that reads nothing which it has written, and of a
 * short one that GCC would unroll first, and then not find its vector. */
#ifdef __clang__
#define INDEPENDENT
#define KEEP_ROLLED
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#define KEEP_ROLLED _Pragma("GCC unroll 1")
#endif

#define FOR_EACH_LANE(lane, lanes) for (u32 lane = 0; (lane) < (lanes); (lane)++)
#define LANE_COPIES KERNEL_MAX_LANES
#define LANE_COPY(lane) (lane)

typedef pxl_cpu_buffers kernel_buffers;

#define KERNEL_BODY(name, params_type)                                        \
    INLINE void name##_body(__attribute__((unused)) const params_type params, \
                            __attribute__((unused)) const u32 group,          \
                            __attribute__((unused)) const u32 lanes,          \
                            __attribute__((unused)) void *shared, const kernel_buffers buffers)
#define KERNEL_ENTRY(entry, name, params_type)                                     \
    void entry(const void *params, uint32_t group, uint32_t lanes, void *shared,   \
               const kernel_buffers *buffers)                                      \
    {                                                                              \
        name##_body(*(const params_type *)params, group, lanes, shared, *buffers); \
    }
/* clang-format off */
#define KERNEL(name, params_type, most_lanes, groups_per_unit)            \
    enum { name##_params_size = sizeof(params_type), name##_most_lanes = (most_lanes) }; \
    KERNEL_BODY(name, params_type);                                       \
    static KERNEL_ENTRY(name##_plain, name, params_type)                  \
    static PXL_TARGET_AVX2 KERNEL_ENTRY(name##_avx2, name, params_type)   \
    KERNEL_BODY(name, params_type)
/* clang-format on */

typedef struct __attribute__((aligned(8))) words2 {
    u32 x, y;
} words2;

typedef struct __attribute__((aligned(16))) words4 {
    u32 x, y, z, w;
} words4;

INLINE void group_barrier(void)
{
}

INLINE const u8 *address_in(const u8 *arena, u64 at)
{
    return (const u8 *)((uintptr_t)arena + (uintptr_t)at);
}

INLINE u32 highest_bit(u32 value)
{
    return 31 - (u32)__builtin_clz(value);
}

INLINE u32 count_ones(u32 value)
{
    return (u32)__builtin_popcount(value);
}

INLINE u32 float_bits(float value)
{
    u32 bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float float_of_bits(u32 bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE float nearest_whole(float value)
{
    return rintf(value);
}

INLINE float multiply_add(float a, float b, float c)
{
    return fmaf(a, b, c);
}

#include "kernel/portable.h"

INLINE void shared_add(u32 *counter, u32 amount)
{
    *counter += amount;
}

INLINE u32 global_add(u32 *counter, u32 amount)
{
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

INLINE u32 group_scan(u32 *values, u32 *scratch, u32 lanes)
{
    (void)scratch;
    u32 total = 0;
    for (u32 lane = 0; lane < lanes; lane++) {
        const u32 value = values[lane];
        values[lane] = total;
        total += value;
    }
    return total;
}

INLINE u32 group_sum(u32 *values, u32 *scratch, u32 lanes)
{
    return group_scan(values, scratch, lanes);
}

#endif
