/* Float functions that give the same bits on every target. Denormals count as zero, going in and
 * coming out. Which NaN comes out is not fixed: sample_of_float() settles that.
 *
 * exact_divide(a, b), exact_square_root(x)
 *     Correctly rounded, with IEEE 754's special cases.
 * natural_log(x), natural_exp(x), power_of(x, y)
 *     With C's special cases, and within 1 ulp; powers with |y| above 32 are within 3. They have
 *     no branches, so that loops over them vectorise. */
#ifndef PXL_KERNEL_MATHS_H
#define PXL_KERNEL_MATHS_H

#include "kernel/samples.h"

#define INFINITY_BITS 0x7f800000U
#define ONE_BITS 0x3f800000U
/* Adding this rounds a float to a whole number, which is then in the low bits. */
#define ROUNDER 12582912.0F
#define ROUNDER_BITS 0x4b400000
/* The first has so few bits that its product with any exponent is exact. */
#define LOG_2_HIGH 0.693145751953125F
#define LOG_2_LOW 1.42860677e-6F

INLINE i32 exponent_field(u32 bits)
{
    return (i32)(bits >> 23 & 255);
}

INLINE u32 significand_of(u32 bits)
{
    return (bits & 0x7fffff) | 0x800000;
}

INLINE bool is_finite(u32 bits)
{
    return (bits & INFINITY_BITS) != INFINITY_BITS;
}

/* A significand from 2^23 to 2^24 inclusive with any biased exponent, as a float's bits. */
INLINE u32 assembled(u32 significand, i32 exponent)
{
    const i32 carried = exponent + (i32)(significand >> 24);
    const u32 bits = (u32)carried << 23 | (significand & 0x7fffff);
    return carried < 1 ? 0 : carried > 254 ? INFINITY_BITS : bits;
}

/* Takes the device's own quotient, which may be a few ulps out, and puts it right by the remainder.
 * That is small, so its low 32 bits are all of it. */
INLINE float corrected_quotient(float a, float b)
{
    const u32 top = float_bits(a);
    const u32 bottom = float_bits(b);
    const i32 divisor = (i32)significand_of(bottom);
    const u32 doubling = (i32)significand_of(top) < divisor;
    const u32 dividend = significand_of(top) << doubling;
    const float inverse = 1.0F / (float)divisor;
    u32 quotient = (u32)(i32)((float)(i32)dividend * inverse * 8388608.0F);
    i32 rest = (i32)((dividend << 23) - quotient * (u32)divisor);
    const i32 step = (i32)float_bits((float)rest * inverse + ROUNDER) - ROUNDER_BITS;
    rest -= step * divisor;
    quotient += (u32)(step + (2 * rest > divisor) - (2 * rest < -divisor));

    const i32 above = exponent_field(top);
    const i32 below = exponent_field(bottom);
    u32 bits = assembled(quotient, above - below + 127 - (i32)doubling);
    bits = above == 0 || below == 255 ? 0 : above == 255 || below == 0 ? INFINITY_BITS : bits;
    const bool is_undefined =
        is_nan(top) || is_nan(bottom) || (above == below && (above == 0 || above == 255));
    return float_of_bits(is_undefined ? CANONICAL_NAN : bits | ((top ^ bottom) & SIGN_BIT));
}

#ifdef __OPENCL_VERSION__

INLINE float exact_divide(float a, float b)
{
    return corrected_quotient(a, b);
}

INLINE float exact_square_root(float x)
{
    const u32 bits = float_bits(x);
    const i32 exponent = exponent_field(bits);
    const u32 square = significand_of(bits) << (~exponent & 1);
    const float rough = sqrt((float)square * 8388608.0F);
    u32 root = (u32)rough;
    root += (u32)(i32)rint((float)(i32)((square << 23) - root * root) / (2 * rough));
    const i32 rest = (i32)((square << 23) - root * root);
    root += (u32)((rest > (i32)root) - (rest <= -(i32)root));
    const u32 usual = exponent == 255 ? bits : assembled(root, (exponent + 127) / 2);
    return float_of_bits(exponent == 0 ? bits & SIGN_BIT : bits & SIGN_BIT ? CANONICAL_NAN : usual);
}

#elif KERNEL_IS_C

INLINE float exact_divide(float a, float b)
{
    return a / b;
}

INLINE float exact_square_root(float x)
{
    return sqrtf(x);
}

#else

INLINE float exact_divide(float a, float b)
{
    float quotient;
    asm("div.rn.ftz.f32 %0, %1, %2;" : "=f"(quotient) : "f"(a), "f"(b));
    return quotient;
}

INLINE float exact_square_root(float x)
{
    float root;
    asm("sqrt.rn.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
}

#endif

/* A number as the sum of two floats. */
typedef struct float_pair {
    float high;
    float low;
} float_pair;

/* Of a positive normal number, to about 30 bits. With x = 2^n m and m near 1, it is n log 2 +
 * 2 atanh s, where s = (m - 1) / (m + 1). */
INLINE float_pair long_log(u32 bits)
{
    const i32 n = (i32)(bits - 0x3f3504f3U) >> 23;
    const float f = float_of_bits(bits - ((u32)n << 23)) - 1;
    float inverse = multiply_add(f, -0.239146F, 0.507234F);
    inverse = multiply_add(multiply_add(-(f + 2), inverse, 1), inverse, inverse);
    inverse = multiply_add(multiply_add(-(f + 2), inverse, 1), inverse, inverse);
    const float s = f * inverse;
    const float s_low = multiply_add(-f, s, multiply_add(-2, s, f)) * inverse;
    const float square = s * s;
    float series = multiply_add(square, 0.0932F, 0.111111112F);
    series = multiply_add(square, series, 0.142857149F);
    series = multiply_add(square, series, 0.2F);
    series = multiply_add(square, series, 0.333333343F);
    const float tail = multiply_add(square, multiply_add(s, series, s_low), s_low);

    const float whole = (float)n * LOG_2_HIGH;
    const float sum = multiply_add(2, s, whole);
    const float lost = multiply_add(2, s, whole - sum);
    const float rest = multiply_add(2, tail, multiply_add((float)n, LOG_2_LOW, lost));
    float_pair result;
    result.high = sum + rest;
    result.low = (sum - result.high) + rest;
    return result;
}

/* The bits of e^(high + low), unless `high` is NaN. */
INLINE u32 long_exp(float high, float low)
{
    const float shifted = multiply_add(high, 1.44269502F, ROUNDER);
    const float n = shifted - ROUNDER;
    const float r = multiply_add(n, -LOG_2_HIGH, high);
    const float r_low = multiply_add(n, -LOG_2_LOW, low);
    const float t = r + r_low;
    float series = multiply_add(t, 2.48015876e-5F, 1.98412701e-4F);
    series = multiply_add(t, series, 1.38888892e-3F);
    series = multiply_add(t, series, 8.33333377e-3F);
    series = multiply_add(t, series, 4.16666679e-2F);
    series = multiply_add(t, series, 0.166666672F);
    series = multiply_add(t, series, 0.5F);
    const float sum = 1 + r;
    const u32 bits = float_bits(sum + multiply_add(t * t, series, ((1 - sum) + r) + r_low));
    const i32 exponent = (i32)((bits >> 23) + float_bits(shifted) - ROUNDER_BITS);
    const u32 scaled = assembled(significand_of(bits), exponent);
    return high > 100 ? INFINITY_BITS : high < -100 ? 0 : scaled;
}

INLINE float natural_log(float x)
{
    const u32 bits = float_bits(x);
    const u32 usual = float_bits(long_log(bits).high);
    const u32 signless = bits >= INFINITY_BITS ? bits : usual;
    const u32 result = bits > INFINITY_BITS ? CANONICAL_NAN : signless;
    return float_of_bits(exponent_field(bits) == 0 ? INFINITY_BITS | SIGN_BIT : result);
}

INLINE float natural_exp(float x)
{
    const u32 usual = long_exp(x, 0);
    return float_of_bits(is_nan(float_bits(x)) ? CANONICAL_NAN : usual);
}

INLINE float power_of(float x, float y)
{
    const u32 base = float_bits(x) & ~SIGN_BIT;
    const float_pair log_x = long_log(base);
    const float high = y * log_x.high;
    u32 bits = long_exp(high, multiply_add(y, log_x.low, multiply_add(y, log_x.high, -high)));

    const bool is_zero = base < 0x800000;
    const bool is_extreme = is_zero | (base == INFINITY_BITS);
    bits = is_extreme ? (is_zero == (y < 0) ? INFINITY_BITS : 0) : bits;
    bits = base == ONE_BITS ? ONE_BITS : bits;

    /* Floats from 2^24 up are all even. */
    const float size = float_of_bits(smaller(float_bits(y) & ~SIGN_BIT, 0x4b800000));
    const bool is_whole = (float)(i32)size == size;
    bits |= float_bits(x) & (is_whole ? (u32)(i32)size << 31 : 0);
    const bool has_nan = is_nan(larger(base, float_bits(y) & ~SIGN_BIT));
    const bool is_undefined = has_nan | ((x < 0) & !is_whole & !is_extreme);
    bits = is_undefined ? CANONICAL_NAN : bits;
    return float_of_bits(((y == 0) | (x == 1)) ? ONE_BITS : bits);
}

#endif
