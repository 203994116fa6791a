/* What is known of each label in a whole image. */
#ifndef PXL_OPS_MEASURE_CENSUS_H
#define PXL_OPS_MEASURE_CENSUS_H

#include "ops/measure/parts.h"

#define PXL_ROWS_PER_SHARE 16384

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

/* Where one part holds all records, in the order of their keys but perhaps with gaps and still with
 * ids, `take` is offered them on the device. If it takes them, the census stays empty. */
typedef struct pxl_census_offer {
    pxl_status (*take)(void *user, pxl_queue *queue, pxl_buffer records, bool *is_taken);
    void *user;
    bool is_taken;
} pxl_census_offer;

/* Gathers GATHER_AREA, TALLY_SHAPES or, whatever the type of the survey's second input,
 * TALLY_NARROW. `offer` may be null. Clear the census even after a failure. */
pxl_status pxl_take_census(pxl_survey *survey, unsigned gathers, pxl_census_offer *offer,
                           pxl_census *census);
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

static inline unsigned pxl_sum_count(unsigned gathers)
{
    return gathers & GATHER_WIDE ? SUM_COUNT : gathers & GATHER_SUMS ? SUM_SQUARES_HIGH : 0;
}

/* False, with nothing changed, if they would overflow. */
bool pxl_merge_records(label_record *into, const label_record *more, unsigned gathers);

/* Calls `run` for each share of the rows, on the census's threads. */
void pxl_share_rows(const pxl_census *census, size_t rows, void (*run)(void *context, size_t share),
                    void *context);

#endif
