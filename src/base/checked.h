/* Size arithmetic. Sums and products saturate at PXL_TOO_BIG, which no allocation or limit accepts,
 * so a chain of them needs one check at its end. */
#ifndef PXL_BASE_CHECKED_H
#define PXL_BASE_CHECKED_H

#include <stdint.h>

#define PXL_TOO_BIG UINT64_MAX
#define PXL_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t pxl_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? PXL_TOO_BIG : sum;
}

static inline uint64_t pxl_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? PXL_TOO_BIG : product;
}

static inline uint64_t pxl_divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t pxl_round_up(uint64_t value, uint64_t multiple)
{
    return pxl_multiply(pxl_divide_up(value, multiple), multiple);
}

static inline uint64_t pxl_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t pxl_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t pxl_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

#endif
