/* Frame rates, which files hold as fractions. */
#ifndef PXL_IO_RATE_H
#define PXL_IO_RATE_H

#include <stdint.h>

/* Frames in a second, as a fraction. */
typedef struct pxl_rate {
    uint32_t numerator;
    uint32_t denominator;
} pxl_rate;

#define PXL_DEFAULT_RATE ((pxl_rate){25, 1})

/* 0 if the rate is not known. */
double pxl_per_second(pxl_rate rate);

pxl_rate pxl_rate_of(double value);

#endif
