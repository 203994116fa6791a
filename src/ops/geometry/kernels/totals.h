/* The running maximum, minimum or sum of a fold. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_TOTALS_H
#define PXL_OPS_GEOMETRY_KERNELS_TOTALS_H

#include "kernel/maths.h"
#include "ops/geometry/kernels/pieces.h"

/* Starts as zero. An extreme is a key, inverted for a minimum. A run's sum of small integers fits
 * in `low`, as a float's does, so only sums of 32-bit integers use `high`. */
typedef struct total {
    u32 low;
    u32 high;
} total;

INLINE total total_of(u32 low, u32 high)
{
    const total made = {low, high};
    return made;
}

INLINE total add_wide(const total a, const total b)
{
    const u32 low = a.low + b.low;
    return total_of(low, a.high + b.high + (low < a.low));
}

/* A NaN wins either way. */
INLINE total total_of_sample(u32 bits, u32 method, bool is_sum, u32 type)
{
    if (is_sum)
        return total_of(bits, type == SAMPLE_I32 ? (u32)((i32)bits >> 31) : 0);
    const u32 key = key_of_sample(bits, type) ^ (method == FOLD_MINIMUM ? ~0U : 0);
    return total_of(type == SAMPLE_F32 && is_nan(bits) ? ~0U : key, 0);
}

INLINE total joined(const total a, const total b, bool is_sum, u32 type)
{
    if (!is_sum)
        return total_of(larger(a.low, b.low), 0);
    if (type == SAMPLE_F32)
        return total_of(float_bits(float_of_bits(a.low) + float_of_bits(b.low)), 0);
    return type <= SAMPLE_I16 ? total_of(a.low + b.low, 0) : add_wide(a, b);
}

INLINE i64 integer_of(const total sum, u32 type)
{
    return type <= SAMPLE_I16 ? (i32)sum.low : (i64)((u64)sum.high << 32 | sum.low);
}

INLINE u32 saturated(i64 value, u32 type)
{
    const bool is_signed = type == SAMPLE_I16 || type == SAMPLE_I32;
    const i64 highest = ((i64)1 << ((8 << size_shift_of(type)) - is_signed)) - 1;
    const i64 lowest = is_signed ? -highest - 1 : 0;
    return (u32)(value < lowest ? lowest : value > highest ? highest : value);
}

INLINE u32 extreme_of(u32 key, u32 method, u32 type)
{
    const u32 bits = sample_of_key(key ^ (method == FOLD_MINIMUM ? ~0U : 0), type);
    return type == SAMPLE_F32 && key == ~0U ? CANONICAL_NAN : bits;
}

/* The bits of a result; of a wide one, the low or the high half. */
INLINE u32 finished(const fold_params params, const total whole, u32 count, bool is_high)
{
    const u32 type = params.from.type;
    if (params.method != FOLD_SUM)
        return extreme_of(whole.low, params.method, type);
    const i64 integer = integer_of(whole, type);
    if (params.to_is_wide)
        return (u32)(is_high ? integer >> 32 : integer);
    if (type != SAMPLE_F32 && params.to.type != SAMPLE_F32 && params.divisor == 1)
        return saturated(integer, params.to.type);
    const float sum = type == SAMPLE_F32 ? float_of_bits(whole.low) : (float)integer;
    return sample_of_float(exact_divide(sum, (float)(params.divisor ? params.divisor : count)),
                           params.to.type);
}

INLINE u32 run_length(const fold_params params, u32 result)
{
    return smaller(params.run, params.length - result * params.run);
}

/* Calls `function(…, is_sum, type)` with constants, for an input that is not wide. */
#define CALL_FOR_FOLD(params, function, ...)                                 \
    do {                                                                     \
        if ((params).method == FOLD_SUM)                                     \
            CALL_FOR_TYPE((params).from.type, function, __VA_ARGS__, true);  \
        else                                                                 \
            CALL_FOR_TYPE((params).from.type, function, __VA_ARGS__, false); \
    } while (0)

#endif
