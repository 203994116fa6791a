/* Ways to choose a threshold from a histogram. */
#ifndef PXL_OPS_MASKS_METHODS_H
#define PXL_OPS_MASKS_METHODS_H

#include <stdint.h>

#define PXL_THRESHOLD_BINS 256
#define PXL_METHODS "otsu|yen|triangle|li|isodata|mean"

typedef enum pxl_method {
    PXL_OTSU,
    PXL_YEN,
    PXL_TRIANGLE,
    PXL_LI,
    PXL_ISODATA,
    PXL_MEAN
} pxl_method;

/* In bins, and perhaps between two. Neither the first bin nor the last may be empty. */
double pxl_choose_threshold(pxl_method method, const uint64_t counts[PXL_THRESHOLD_BINS]);

#endif
