/* What the family's kernels have in common: strips, and rows of any type read and written as
 * floats.
 */
#ifndef PXL_OPS_LINEAR_FLOATS_INTERFACE_H
#define PXL_OPS_LINEAR_FLOATS_INTERFACE_H

#include "kernel/samples.h"
#include "ops/linear/strip_interface.h"

/* A GPU keeps an array in registers only if its loops are unrolled, whereas a C compiler vectorises
 * best those that are not. */
#ifdef PXL_SANITIZED
/* With its checks, a copy for each type and kind of sum would take a minute to compile. */
#undef INLINE
#define INLINE OUT_OF_LINE
#define IN_REGISTERS
#define SOME_AT_ONCE
#elif KERNEL_IS_C
#define IN_REGISTERS _Pragma("GCC unroll 2")
#define SOME_AT_ONCE
#else
#define IN_REGISTERS UNROLL
#define SOME_AT_ONCE _Pragma("unroll 4")
#endif

/* A phase that shares out `count` items, however many lanes there are. */
/* clang-format off */
#if KERNEL_IS_C
#define FOR_EACH_ITEM(item, count, lanes) \
    for (u32 item = ((void)(lanes), 0); (item) < (count); (item)++)
#else
#define FOR_EACH_ITEM(item, count, lanes) \
    FOR_EACH_LANE(item##_lane, lanes)     \
        NO_UNROLL for (u32 item = item##_lane; (item) < (count); (item) += (lanes))
#endif

/* Calls a function with a type as a constant, after its other arguments. */
#define CALL_FOR_TYPE(type, function, ...)                                \
    do {                                                                  \
        if ((type) == SAMPLE_F32) function(__VA_ARGS__, SAMPLE_F32);      \
        else if ((type) == SAMPLE_U16) function(__VA_ARGS__, SAMPLE_U16); \
        else if ((type) == SAMPLE_U8) function(__VA_ARGS__, SAMPLE_U8);   \
        else if ((type) == SAMPLE_I16) function(__VA_ARGS__, SAMPLE_I16); \
        else if ((type) == SAMPLE_U32) function(__VA_ARGS__, SAMPLE_U32); \
        else function(__VA_ARGS__, SAMPLE_I32);                           \
    } while (0)
/* clang-format on */

typedef struct strip {
    i32 left;
    i32 top;
    i32 right;
    i32 bottom;
    i32 z;
} strip;

INLINE strip strip_of(const strip_layout layout, u32 group)
{
    const u32 row = group / layout.across;
    strip own;
    own.left = layout.to.from[0] + (i32)(group % layout.across * layout.width);
    own.top = layout.to.from[1] + (i32)(row % layout.down * layout.height);
    own.right = (i32)smaller((u32)own.left + layout.width, (u32)layout.to.to[0]);
    own.bottom = (i32)smaller((u32)own.top + layout.height, (u32)layout.to.to[1]);
    own.z = layout.to.from[2] + (i32)(row / layout.down);
    return own;
}

INLINE u32 rounded_up(u32 value, u32 step)
{
    return (value + step - 1) / step * step;
}

/* For leaving an unrolled loop early: bit k says whether k < count. Given a plain comparison, clang
 * merges it into the loop's bound and then cannot unroll. */
INLINE u32 first_bits(u32 count)
{
    return count < 32 ? (1U << count) - 1 : ~0U;
}

/* Where the nearest row that the tile has would have its x = 0. */
INLINE i64 nearest_row(const tile_grid grid, i32 y, i32 z)
{
    return place_in(grid, 0, nearest_in(grid, 1, y), nearest_in(grid, 2, z));
}

/* Asks for memory that will be read soon. */
INLINE void expect_to_read(GLOBAL const u8 *at)
{
#if KERNEL_IS_C
    __builtin_prefetch(at, 0, 2);
#elif defined(__OPENCL_VERSION__)
    prefetch(at, 1);
#else
    asm volatile("prefetch.L2 [%0];" : : "l"(at));
#endif
}

/* sum / divisor, for a whole divisor. One step of refinement makes it as good as a division. */
INLINE float mean_of(float sum, float divisor, float reciprocal)
{
    const float guess = sum * reciprocal;
    const float refined = multiply_add(multiply_add(-guess, divisor, sum), reciprocal, guess);
    return refined >= 0 || refined < 0 ? refined : guess;
}

INLINE void floats_of_words(const words4 words, float *values)
{
    values[0] = float_of_bits(words.x);
    values[1] = float_of_bits(words.y);
    values[2] = float_of_bits(words.z);
    values[3] = float_of_bits(words.w);
}

/* These two take four floats at a multiple of 16 bytes. */
INLINE void load_four(SHARED const float *at, float *values)
{
    floats_of_words(*(SHARED const words4 *)at, values);
}

INLINE void store_four(SHARED float *at, const float *values)
{
    words4 words;
    words.x = float_bits(values[0]);
    words.y = float_bits(values[1]);
    words.z = float_bits(values[2]);
    words.w = float_bits(values[3]);
    *(SHARED words4 *)at = words;
}

INLINE void load_floats(GLOBAL const u8 *at, float *values, u32 type)
{
    const quad loaded = load_quad(at, type);
    UNROLL
    for (u32 i = 0; i < 4; i++)
        values[i] = float_of_sample(loaded.bits[i], type);
}

/* A quad at any multiple of 4, where what lies outside the tile repeats its nearest sample. */
INLINE void load_nearest_floats(GLOBAL const u8 *base, const tile_grid grid, i64 row, i32 x,
                                float *values)
{
    const i32 last = grid.to[0] - 1;
    const i32 nearest = clamped(x, grid.from[0], last & ~3);
    GLOBAL const u8 *at = base + (row + ((i64)nearest << grid.size_shift));
    CALL_FOR_TYPE(grid.type, load_floats, at, values);
    if (x >= grid.from[0] && x + 3 <= last)
        return;
    const i32 edge = x < nearest ? 0 : last & 3;
    float repeated = values[0];
    UNROLL
    for (i32 i = 1; i < 4; i++)
        repeated = i <= edge ? values[i] : repeated;
    UNROLL
    for (i32 i = 0; i < 4; i++)
        values[i] = x == nearest && i <= edge ? values[i] : repeated;
}

/* As sample_of_float(), for the result of arithmetic, whose only NaN on CUDA is 0x7fffffff. */
INLINE u32 sample_of_result(float value, u32 type)
{
#ifdef __CUDA_ARCH__
    if (type == SAMPLE_F32)
        return (i32)float_bits(value) < (i32)CANONICAL_NAN ? float_bits(value) : CANONICAL_NAN;
#endif
    return sample_of_float(value, type);
}

#if KERNEL_IS_C
/* As sample_of_float(), in fewer vector instructions for narrow unsigned types. Adding 1.5 * 2^23
 * leaves the rounded number in the low bits, and sums in the order of their bits. A further offset
 * wraps every NaN round to below them. */
INLINE u32 sample_in_a_loop(float value, u32 type)
{
    if (type != SAMPLE_U8 && type != SAMPLE_U16)
        return sample_of_float(value, type);
    const u32 past_nans = 0x7fffff;
    const i32 zero = (i32)(0x4b400000 + past_nans);
    const i32 highest = zero + (type == SAMPLE_U8 ? 255 : 65535);
    const i32 sum = (i32)(float_bits(value + 12582912.0F) + past_nans);
    const i32 raised = sum > zero ? sum : zero;
    return (u32)((raised < highest ? raised : highest) - zero);
}
#endif

/* `count` is a multiple of 4, and on a GPU at most TILE_STEP. */
INLINE void store_floats(GLOBAL u8 *at, const float *values, u32 count, u32 type)
{
#if KERNEL_IS_C
    IN_REGISTERS
    for (size_t i = 0; i < count; i++)
        store_bits(at + (i << size_shift_of(type)), sample_in_a_loop(values[i], type), type);
#else
    UNROLL
    for (u32 first = 0; first < TILE_STEP; first += 4) {
        if (first >= count)
            continue;
        quad stored;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            stored.bits[i] = sample_of_float(values[first + i], type);
        store_quad(at + (first << size_shift_of(type)), stored, type);
    }
#endif
}

#if KERNEL_IS_C
INLINE void widen_samples(const u8 *restrict at, float *restrict line, size_t count, u32 type)
{
    for (size_t i = 0; i < count; i++)
        line[i] = float_of_sample(load_bits(at + (i << size_shift_of(type)), type), type);
}

/* `count` samples of a row from any x, repeating the nearest beyond the tile. */
INLINE void load_line(const u8 *base, const tile_grid grid, i64 row, i32 x, u32 count, float *line)
{
    const i32 first = nearest_in(grid, 0, x);
    const u32 inside = (u32)(nearest_in(grid, 0, x + (i32)count - 1) - first + 1);
    const u32 before = (u32)clamped(first - x, 0, (i32)(count - inside));
    const u8 *at = base + (row + ((i64)first << grid.size_shift));
    CALL_FOR_TYPE(grid.type, widen_samples, at, line + before, inside);
    for (u32 i = 0; i < before; i++)
        line[i] = line[before];
    for (u32 i = before + inside; i < count; i++)
        line[i] = line[before + inside - 1];
}
#endif

#endif
