/* What a survey can learn of one channel of its first input. Only finite samples count. Each of
 * these uses the survey's first slot of memory. */
#ifndef PXL_OPS_VALUES_TALLY_H
#define PXL_OPS_VALUES_TALLY_H

#include "graph/survey.h"

#include <math.h>

#define PXL_MOST_PERCENTILES 16

/* Without a sample, the count and the sums are 0 and the rest NaN. */
typedef struct pxl_summary {
    uint64_t count;
    double least;
    double greatest;
    double sum;
    int64_t whole_sum; /* of integers, modulo 2^64 */
    double mean;
    double variance;
} pxl_summary;

pxl_status pxl_summarize(pxl_survey *survey, unsigned channel, pxl_summary *summary);

/* The least and the greatest sample, which are NaN if there is none. */
pxl_status pxl_find_extremes(pxl_survey *survey, unsigned channel, double ends[2]);

/* As NumPy's, by linear interpolation between the two samples on either side. */
pxl_status pxl_find_percentiles(pxl_survey *survey, unsigned channel, const double *percents,
                                unsigned wanted, double *values);

/* Counts the samples between two ends in `bins` bins, whose centres run evenly from one to the
 * other. An end that is NaN becomes the image's own, if it has one. It waits for the device once.
 */
pxl_status pxl_count_bins(pxl_survey *survey, unsigned channel, double ends[2], unsigned bins,
                          uint64_t *counts);

/* Replaces the ends that are NaN by the image's own, as far as that keeps them in order. */
static inline void pxl_complete_ends(double ends[2], const double own[2])
{
    const double low = isnan(ends[0]) ? fmin(own[0], ends[1]) : ends[0];
    ends[1] = isnan(ends[1]) ? fmax(own[1], ends[0]) : ends[1];
    ends[0] = low;
}

/* The type of 32 bits that has the same keys. */
static inline pxl_sample_type pxl_widest_like(pxl_sample_type type)
{
    return type == PXL_SAMPLE_I16 ? PXL_SAMPLE_I32 : type <= PXL_SAMPLE_U16 ? PXL_SAMPLE_U32 : type;
}

/* The value at a bin's centre, or between two. */
static inline double pxl_bin_value(const double ends[2], unsigned bins, double bin)
{
    return bin == bins - 1 ? ends[1] : ends[0] + bin * (ends[1] - ends[0]) / (bins - 1);
}

#endif
