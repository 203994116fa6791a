/* The prelude for OpenCL C 1.2, with no extension. See prelude.h. */
#ifndef PXL_KERNEL_OPENCL_H
#define PXL_KERNEL_OPENCL_H

#pragma OPENCL FP_CONTRACT OFF

#define KERNEL_IS_C 0
#define GLOBAL __global
#define SHARED __local
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
/* The host defines PHASE_INLINING, by the type of device. */
#define LONG_PHASE static __attribute__((PHASE_INLINING))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#define FOR_EACH_LANE(lane, lanes) for (u32 lane = (u32)get_local_id(0), once = 1; once; once = 0)
#define LANE_COPIES 1
#define LANE_COPY(lane) 0

typedef uint2 words2;
typedef uint4 words4;

typedef struct kernel_buffers {
    GLOBAL u8 *at[KERNEL_MAX_BUFFERS];
} kernel_buffers;

#define KERNEL_BODY(name, params_type)                                                  \
    INLINE void name##_body(const params_type params, const u32 group, const u32 lanes, \
                            SHARED void *shared, const kernel_buffers buffers)
#define KERNEL(name, params_type, most_lanes, groups_per_unit)                                    \
    KERNEL_BODY(name, params_type);                                                               \
    __kernel void name(const params_type params, const kernel_places places,                      \
                       SHARED words4 *shared, GLOBAL u8 *b0, GLOBAL u8 *b1, GLOBAL u8 *b2,        \
                       GLOBAL u8 *b3, GLOBAL u8 *b4, GLOBAL u8 *b5, GLOBAL u8 *b6, GLOBAL u8 *b7) \
    {                                                                                             \
        const kernel_buffers buffers = {{b0 + places.offsets[0], b1 + places.offsets[1],          \
                                         b2 + places.offsets[2], b3 + places.offsets[3],          \
                                         b4 + places.offsets[4], b5 + places.offsets[5],          \
                                         b6 + places.offsets[6], b7 + places.offsets[7]}};        \
        name##_body(params, (u32)(places.first_group + get_group_id(0)), (u32)get_local_size(0),  \
                    shared, buffers);                                                             \
    }                                                                                             \
    KERNEL_BODY(name, params_type)

/* As on the other targets, it orders global memory too. */
INLINE void group_barrier(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

INLINE GLOBAL const u8 *address_in(GLOBAL const u8 *arena, u64 at)
{
    return arena + at;
}

INLINE u32 highest_bit(u32 value)
{
    return 31 - clz(value);
}

INLINE u32 count_ones(u32 value)
{
    return popcount(value);
}

INLINE u32 float_bits(float value)
{
    return as_uint(value);
}

INLINE float float_of_bits(u32 bits)
{
    return as_float(bits);
}

INLINE float nearest_whole(float value)
{
    return rint(value);
}

INLINE float multiply_add(float a, float b, float c)
{
    return fma(a, b, c);
}

#include "kernel/portable.h"

INLINE void shared_add(SHARED u32 *counter, u32 amount)
{
    atomic_add(counter, amount);
}

INLINE u32 global_add(GLOBAL u32 *counter, u32 amount)
{
    return atomic_add(counter, amount);
}

/* With no subgroups to lean on, a few lanes each walk a share of the values, and then every lane
 * adds up those shares. That takes three barriers, where a tree would take sixteen. */
INLINE u32 group_scan(SHARED u32 *values, SHARED u32 *scratch, u32 lanes)
{
    const u32 lane = (u32)get_local_id(0);
    const u32 share = lanes / COLLECTIVE_WORDS;
    group_barrier();
    if (lane < COLLECTIVE_WORDS) {
        u32 sum = 0;
        for (u32 i = lane * share; i < (lane + 1) * share; i++) {
            const u32 value = values[i];
            values[i] = sum;
            sum += value;
        }
        scratch[lane] = sum;
    }
    group_barrier();
    u32 before = 0;
    u32 total = 0;
    UNROLL
    for (u32 i = 0; i < COLLECTIVE_WORDS; i++) {
        before = i * share <= lane ? total : before;
        total += scratch[i];
    }
    values[lane] += before;
    group_barrier();
    return total;
}

INLINE u32 group_sum(SHARED u32 *values, SHARED u32 *scratch, u32 lanes)
{
    const u32 lane = (u32)get_local_id(0);
    group_barrier();
    if (lane < COLLECTIVE_WORDS) {
        u32 sum = 0;
        for (u32 i = lane; i < lanes; i += COLLECTIVE_WORDS)
            sum += values[i];
        scratch[lane] = sum;
    }
    group_barrier();
    u32 total = 0;
    UNROLL
    for (u32 i = 0; i < COLLECTIVE_WORDS; i++)
        total += scratch[i];
    group_barrier();
    return total;
}

#endif
