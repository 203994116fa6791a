/* The mean, 99th percentile and maximum of any number of durations, in constant memory. */
#ifndef PXL_BASE_LATENCY_H
#define PXL_BASE_LATENCY_H

#include <stdint.h>

/* From a microsecond to over an hour. */
#define PXL_LATENCY_OCTAVES 32
#define PXL_LATENCY_STEPS 32

/* It starts zeroed. Times are in seconds. */
typedef struct pxl_latencies {
    uint64_t count;
    double sum;
    double most;
    uint64_t counts[PXL_LATENCY_OCTAVES * PXL_LATENCY_STEPS];
} pxl_latencies;

void pxl_latencies_add(pxl_latencies *all, double seconds);
double pxl_latencies_mean(const pxl_latencies *all);

/* Never too low, and at most 2.2% too high. */
double pxl_latencies_p99(const pxl_latencies *all);

#endif
