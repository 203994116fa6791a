/* Whole numbers of 256 bits, in two's complement: enough for the variance of any image. */
#ifndef PXL_OPS_VALUES_WIDE_H
#define PXL_OPS_VALUES_WIDE_H

#include <stdbool.h>
#include <stdint.h>

#define PXL_WIDE_LIMBS 8

typedef struct pxl_wide {
    uint32_t limbs[PXL_WIDE_LIMBS]; /* the least significant first */
} pxl_wide;

static inline pxl_wide pxl_wide_add(pxl_wide a, pxl_wide b)
{
    uint64_t carry = 0;
    for (unsigned i = 0; i < PXL_WIDE_LIMBS; i++, carry >>= 32) {
        carry += (uint64_t)a.limbs[i] + b.limbs[i];
        a.limbs[i] = (uint32_t)carry;
    }
    return a;
}

static inline pxl_wide pxl_wide_multiply(pxl_wide a, pxl_wide b)
{
    pxl_wide product = {0};
    for (unsigned i = 0; i < PXL_WIDE_LIMBS; i++) {
        uint64_t carry = 0;
        for (unsigned k = 0; i + k < PXL_WIDE_LIMBS; k++, carry >>= 32) {
            carry += (uint64_t)a.limbs[i] * b.limbs[k] + product.limbs[i + k];
            product.limbs[i + k] = (uint32_t)carry;
        }
    }
    return product;
}

/* The value times 2^shift. */
static inline pxl_wide pxl_wide_of(uint64_t value, bool is_signed, unsigned shift)
{
    pxl_wide number = {{(uint32_t)value, (uint32_t)(value >> 32)}};
    for (unsigned i = 2; is_signed && value >> 63 && i < PXL_WIDE_LIMBS; i++)
        number.limbs[i] = UINT32_MAX;
    pxl_wide power = {0};
    power.limbs[shift / 32] = 1U << shift % 32;
    return pxl_wide_multiply(number, power);
}

static inline pxl_wide pxl_wide_negative(pxl_wide number)
{
    return pxl_wide_multiply(number, pxl_wide_of(UINT64_MAX, true, 0));
}

static inline double pxl_wide_to_double(pxl_wide number)
{
    const bool is_negative = number.limbs[PXL_WIDE_LIMBS - 1] >> 31;
    if (is_negative)
        number = pxl_wide_negative(number);
    double size = 0;
    for (unsigned i = PXL_WIDE_LIMBS; i-- > 0;)
        size = size * 0x1p32 + number.limbs[i];
    return is_negative ? -size : size;
}

#endif
