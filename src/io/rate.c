#include "io/rate.h"

#include <math.h>
#include <string.h>

double pxl_per_second(pxl_rate rate)
{
    return rate.denominator ? (double)rate.numerator / rate.denominator : 0;
}

/* By continued fractions, which recover 30000/1001 from its quotient. */
pxl_rate pxl_rate_of(double value)
{
    double older[2] = {0, 1};
    double newer[2] = {1, 0};
    for (double rest = value;; rest = 1 / (rest - floor(rest))) {
        const double next[2] = {floor(rest) * newer[0] + older[0],
                                floor(rest) * newer[1] + older[1]};
        if (next[0] > INT32_MAX || next[1] > INT32_MAX)
            break;
        memcpy(older, newer, sizeof older);
        memcpy(newer, next, sizeof newer);
        if (fabs(next[0] / next[1] - value) <= value * 1e-12 || rest == floor(rest))
            break;
    }
    return newer[0] > 0 && newer[1] > 0 ? (pxl_rate){(uint32_t)newer[0], (uint32_t)newer[1]}
                                        : PXL_DEFAULT_RATE;
}
