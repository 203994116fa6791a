/* The prelude for CUDA, under nvcc or under clang with no toolkit. See prelude.h. */
#ifndef PXL_KERNEL_CUDA_H
#define PXL_KERNEL_CUDA_H

#ifdef __NVCC__
#define THREAD_INDEX threadIdx.x
#define BLOCK_INDEX blockIdx.x
#define BLOCK_SIZE blockDim.x
#define TO_SHARED __cvta_generic_to_shared
#else
typedef __SIZE_TYPE__ size_t;
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(lanes, groups) __attribute__((launch_bounds(lanes, groups)))
#define THREAD_INDEX ((u32)__nvvm_read_ptx_sreg_tid_x())
#define BLOCK_INDEX ((u32)__nvvm_read_ptx_sreg_ctaid_x())
#define BLOCK_SIZE ((u32)__nvvm_read_ptx_sreg_ntid_x())
#define TO_SHARED(pointer) (size_t)(__attribute__((address_space(3))) void *)(pointer)
#define __popc __builtin_popcount
#define __fmaf_rn __builtin_fmaf
#define __float_as_uint __nvvm_bitcast_f2i
#define __uint_as_float __nvvm_bitcast_i2f
#define __byte_perm __nvvm_prmt
#define __shfl_up_sync(mask, value, by) __nvvm_shfl_sync_up_i32(mask, value, by, 0)
#define __shfl_xor_sync(mask, value, by) __nvvm_shfl_sync_bfly_i32(mask, value, by, 31)
#define atomicAdd(counter, amount) __nvvm_atom_add_gen_i((int *)(counter), amount)
#endif

#define KERNEL_IS_C 0
#define GLOBAL
#define SHARED
#define INLINE static __device__ __forceinline__ __attribute__((unused))
#define OUT_OF_LINE static __device__ __noinline__
#define LONG_PHASE INLINE
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#define FOR_EACH_LANE(lane, lanes) for (u32 lane = THREAD_INDEX, once = 1; once; once = 0)
#define LANE_COPIES 1
#define LANE_COPY(lane) 0
#define WARP_LANES 32
#define WHOLE_WARP 0xffffffffU

typedef struct kernel_buffers {
    u8 *at[KERNEL_MAX_BUFFERS];
} kernel_buffers;

typedef struct __attribute__((aligned(8))) words2 {
    u32 x, y;
} words2;

typedef struct __attribute__((aligned(16))) words4 {
    u32 x, y, z, w;
} words4;

extern __shared__ words4 group_memory[];

/* The lanes that a multiprocessor holds. The compiler ignores a request for more, with a warning.
 */
#if __CUDA_ARCH__ == 750
#define UNIT_LANES 1024
#elif (__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ >= 1100
#define UNIT_LANES 1536
#else
#define UNIT_LANES 2048
#endif
#define GROUPS_THAT_FIT(lanes, groups) \
    ((groups) * (lanes) <= UNIT_LANES ? (groups) : UNIT_LANES / (lanes))

#define KERNEL_BODY(name, params_type)                                                   \
    INLINE void name##_body(const params_type &params, const u32 group, const u32 lanes, \
                            void *shared, const kernel_buffers &buffers)
#define KERNEL(name, params_type, most_lanes, groups_per_unit)                                 \
    KERNEL_BODY(name, params_type);                                                            \
    extern "C" __global__ void __launch_bounds__(most_lanes,                                   \
                                                 GROUPS_THAT_FIT(most_lanes, groups_per_unit)) \
        name(const params_type params, const kernel_buffers buffers, const u32 first_group)    \
    {                                                                                          \
        name##_body(params, first_group + BLOCK_INDEX, BLOCK_SIZE, group_memory, buffers);     \
    }                                                                                          \
    KERNEL_BODY(name, params_type)

INLINE void group_barrier(void)
{
    __syncthreads();
}

INLINE const u8 *address_in(const u8 *arena, u64 at)
{
    return arena + at;
}

INLINE u32 shared_place(void *shared, u32 offset)
{
    return (u32)TO_SHARED(shared) + offset;
}

INLINE u32 load_at(void *, u32 place)
{
    u32 word;
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(word) : "r"(place));
    return word;
}

INLINE void store_at(void *, u32 place, u32 word)
{
    asm volatile("st.shared.u32 [%0], %1;" : : "r"(place), "r"(word));
}

INLINE u32 highest_bit(u32 value)
{
    u32 highest;
    asm("bfind.u32 %0, %1;" : "=r"(highest) : "r"(value));
    return highest;
}

INLINE u32 magnitude(i32 value)
{
    u32 result;
    asm("abs.s32 %0, %1;" : "=r"(result) : "r"(value));
    return result;
}

/* Left to itself, the compiler adds and then selects. */
INLINE u32 add_if(u32 value, u32 amount, bool condition)
{
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p add.u32 %0, %0, %1; }"
        : "+r"(value)
        : "r"(amount), "r"((u32)condition));
    return value;
}

INLINE u32 count_ones(u32 value)
{
    return __popc(value);
}

INLINE u32 float_bits(float value)
{
    return __float_as_uint(value);
}

INLINE float float_of_bits(u32 bits)
{
    return __uint_as_float(bits);
}

INLINE i32 round_to_i32(float value)
{
    i32 result;
    asm("cvt.rni.s32.f32 %0, %1;" : "=r"(result) : "f"(value));
    return result;
}

INLINE u32 round_to_u32(float value)
{
    u32 result;
    asm("cvt.rni.u32.f32 %0, %1;" : "=r"(result) : "f"(value));
    return result;
}

INLINE i32 round_within(float value, i32 lowest, i32 highest)
{
    const i32 rounded = round_to_i32(value);
    const i32 capped = rounded < highest ? rounded : highest;
    return capped > lowest ? capped : lowest;
}

INLINE float multiply_add(float a, float b, float c)
{
    return __fmaf_rn(a, b, c);
}

INLINE u32 funnel_left(u32 high, u32 low, u32 count)
{
    u32 result;
    asm("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(count));
    return result;
}

INLINE u32 funnel_right(u32 high, u32 low, u32 count)
{
    u32 result;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(count));
    return result;
}

INLINE u32 pick_bytes(u32 low, u32 high, u32 selector)
{
    return __byte_perm(low, high, selector);
}

#if __CUDA_ARCH__ >= 610
/* Only where this is defined: sum + the four unsigned bytes times four signed 16-bit weights. */
#define HAS_DOT_BYTES 1
INLINE i32 dot_bytes(u32 bytes, i32 w0, i32 w1, i32 w2, i32 w3, i32 sum)
{
    const u32 low = ((u32)w0 & 0xffff) | (u32)w1 << 16;
    const u32 high = ((u32)w2 & 0xffff) | (u32)w3 << 16;
    asm("dp2a.lo.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(low), "r"(bytes), "r"(sum));
    asm("dp2a.hi.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(high), "r"(bytes), "r"(sum));
    return sum;
}
#endif

INLINE void shared_add(u32 *counter, u32 amount)
{
    atomicAdd(counter, amount);
}

INLINE u32 global_add(u32 *counter, u32 amount)
{
    return atomicAdd(counter, amount);
}

INLINE u32 warp_sum(u32 value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(WHOLE_WARP, value);
#else
    UNROLL
    for (u32 step = 1; step < WARP_LANES; step *= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, step);
    return value;
#endif
}

/* The sum of the first `count` warps' totals. */
INLINE u32 sum_of_warps(const u32 *totals, u32 count)
{
    const u32 warp = THREAD_INDEX % WARP_LANES;
    return warp_sum(warp < count ? totals[warp] : 0);
}

INLINE u32 group_scan(u32 *values, u32 *scratch, u32 lanes)
{
    const u32 lane = THREAD_INDEX;
    const u32 own = values[lane];
    u32 sum = own;
    UNROLL
    for (u32 step = 1; step < WARP_LANES; step *= 2) {
        const u32 before = __shfl_up_sync(WHOLE_WARP, sum, step);
        if (lane % WARP_LANES >= step)
            sum += before;
    }
    if (lane % WARP_LANES == WARP_LANES - 1)
        scratch[lane / WARP_LANES] = sum;
    __syncthreads();
    values[lane] = sum - own + sum_of_warps(scratch, lane / WARP_LANES);
    const u32 total = sum_of_warps(scratch, lanes / WARP_LANES);
    __syncthreads();
    return total;
}

INLINE u32 group_sum(u32 *values, u32 *scratch, u32 lanes)
{
    const u32 lane = THREAD_INDEX;
    const u32 sum = warp_sum(values[lane]);
    if (lane % WARP_LANES == 0)
        scratch[lane / WARP_LANES] = sum;
    __syncthreads();
    const u32 total = sum_of_warps(scratch, lanes / WARP_LANES);
    __syncthreads();
    return total;
}

#endif
