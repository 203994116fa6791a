/* What a kernel may use. Kernels are written once, in the subset common to C11, OpenCL C 1.2 and
 * CUDA; each target's prelude defines the names below.
 *
 * KERNEL(name, params_type, most_lanes, groups_per_unit) { … }
 *     Defines a kernel. The two numbers tell the compiler how many registers it may spend. The body
 *     sees `params`, `group` (its index in the whole launch, however that was cut up), `lanes`,
 *     `shared` (the launch's group memory, 16-byte aligned and undefined) and `buffers.at[i]`.
 *     A launch may be cut between any two groups, so no group waits for another, and each does a
 *     bounded amount of work: a few milliseconds on the slowest device.
 *
 * FOR_EACH_LANE(lane, lanes) { … }   group_barrier();
 *     A kernel is a series of phases with barriers between them. On a GPU a phase runs once in each
 *     lane; on the CPU it is a loop. Leave a phase by `continue`. Code outside phases runs in every
 *     lane of a GPU but once on the CPU, so it must be the same for all lanes and store nothing.
 *
 * type name[LANE_COPIES];   name[LANE_COPY(lane)]
 *     A value that a lane keeps from one phase to the next.
 *
 * Floats are the same on every target as long as they are only added, multiplied and compared:
 * nothing is fused unless it says so, and denormals count as zero. For the rest see maths.h.
 *
 * KERNEL_IS_C             1 on the CPU, and otherwise 0
 * GLOBAL, SHARED          the address space that a pointer points into
 * INLINE, OUT_OF_LINE     in front of every function
 * LONG_PHASE              for INLINE, on a large function that is all of a phase
 * UNROLL, NO_UNROLL       in front of a loop
 * words2, words4          vectors of u32 (x, y, z, w), aligned to their size
 * address_in(arena, at)   what the host's pxl_buffer_address() pointed at
 *
 * shared_place(shared, offset), load_at(shared, place), store_at(shared, place, word)
 *     A place is a pointer into group memory as a u32 that counts bytes. In an inner loop it takes
 *     one register and no scaling, which a GPU compiler does not always manage for a pointer.
 *     Within a phase, do not reach one word both by place and by pointer.
 *
 * highest_bit(x) (x is not 0), magnitude(x), add_if(x, n, condition), count_ones(x),
 * float_bits(x), float_of_bits(bits), multiply_add(a, b, c) (fused)
 * round_to_i32(x), round_to_u32(x), round_within(x, lowest, highest) (within 2^22 of 0)
 *     To the nearest, ties to even. They saturate, and NaN becomes 0.
 * funnel_left(high, low, n), funnel_right(high, low, n)
 *     The high and the low word of a 64-bit shift by n modulo 32.
 * pick_bytes(low, high, selector)
 *     Byte i of the result is the byte of high:low that nibble i of the selector names.
 * shared_add(p, n), global_add(p, n)
 *     Atomic; the second returns the old value.
 *
 * group_scan(values, scratch, lanes), group_sum(values, scratch, lanes)
 *     Called outside phases, after each lane has stored values[lane]. Both return the total. The
 *     scan replaces each value by the sum of those before it; the sum leaves them undefined.
 *     Both end with a barrier. `scratch` has COLLECTIVE_WORDS words. */
#ifndef PXL_KERNEL_PRELUDE_H
#define PXL_KERNEL_PRELUDE_H

#include "kernel/types.h"

#if defined(__CUDACC__) || defined(__CUDA__)
#include "kernel/cuda.h"
#elif defined(__OPENCL_VERSION__)
#include "kernel/opencl.h"
#else
#include "kernel/cpu.h"
#endif

INLINE u32 smaller(u32 a, u32 b)
{
    return a < b ? a : b;
}

INLINE u32 larger(u32 a, u32 b)
{
    return a > b ? a : b;
}

/* Test the value, not the result: ptxas 13.0 for sm_90 gets `clamped(v, 0, h) == h` wrong. */
INLINE i32 clamped(i32 value, i32 lowest, i32 highest)
{
    const i32 capped = value < highest ? value : highest;
    return capped > lowest ? capped : lowest;
}

#endif
