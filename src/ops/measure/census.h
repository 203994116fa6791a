/* What is known of each label in a whole image. */
#ifndef PXL_OPS_MEASURE_CENSUS_H
#define PXL_OPS_MEASURE_CENSUS_H

#include "ops/measure/parts.h"

__extension__ typedef unsigned __int128 pxl_wide_sum;

/* The records are in the order of their keys, which stand in place of the ids. A label has several
 * only if it has 2^32 pixels. */
typedef struct pxl_census {
    unsigned gathers;
    uint8_t *records;
    size_t capacity; /* in bytes */
    size_t record_bytes;
    size_t record_count;
    size_t label_count;
    pxl_shelf *shelf; /* these two may be null */
    pxl_pool *threads;
} pxl_census;

/* A label's records added up. What was not gathered is undefined. */
typedef struct pxl_object {
    uint32_t key;
    uint64_t area;
    uint32_t low[3];
    uint32_t high[3];
    uint32_t least;
    uint32_t most;
    pxl_wide_sum coordinate_sums[3];
    pxl_wide_sum sums[SUM_COUNT];
} pxl_object;

/* Gathers GATHER_AREA, TALLY_SHAPES or, whatever the type of the survey's second input,
 * TALLY_NARROW. Clear the census even after a failure. */
pxl_status pxl_take_census(pxl_survey *survey, unsigned gathers, pxl_census *census);
void pxl_census_clear(pxl_census *census);

/* The two halves of a census of floats. They are summed in fixed point, for which each label's
 * largest exponent must be known first. Clear the peaks even after a failure. */
pxl_status pxl_find_peaks(pxl_survey *survey, pxl_answers *peaks);
pxl_status pxl_take_float_census(pxl_survey *survey, const pxl_answers *peaks, pxl_census *census);

/* What is gathered from intensities of a type. */
static inline unsigned pxl_tally_for(pxl_sample_type type)
{
    if (type == PXL_SAMPLE_F32)
        return TALLY_FLOATS;
    return pxl_sample_bytes(type) == 4 ? TALLY_WIDE : TALLY_NARROW;
}

size_t pxl_record_bytes(unsigned gathers);
unsigned pxl_sum_count(unsigned gathers);

/* False, with nothing changed, if they would overflow. */
bool pxl_merge_records(label_record *into, const label_record *more, unsigned gathers);

/* Calls `visit` with each label and its row, from several threads if there are many. */
typedef void (*pxl_object_fn)(void *user, size_t row, const pxl_object *object);
void pxl_for_each_object(const pxl_census *census, pxl_object_fn visit, void *user);

#endif
