/* Each label of an image in turn, with its records added up. */
#ifndef PXL_OPS_MEASURE_OBJECTS_H
#define PXL_OPS_MEASURE_OBJECTS_H

#include "ops/measure/census.h"

#define PXL_OBJECTS_PER_VISIT 64

__extension__ typedef unsigned __int128 pxl_wide_sum;

/* What was not gathered is undefined. */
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

/* Rows are in the order of the keys. */
typedef struct pxl_visitor {
    /* Called again, it starts afresh. */
    pxl_status (*begin)(void *user, size_t rows);
    /* From several threads, if there are many rows. It may leave streaming stores unfinished. */
    void (*visit)(void *user, size_t first_row, const pxl_object *objects, size_t count);
    void *user;
} pxl_visitor;

pxl_status pxl_visit_census(const pxl_census *census, const pxl_visitor *visitor);

/* Takes a census as pxl_take_census() does, and visits it. Unless `has_warned`, it warns in the
 * step's name if the image is a mask. */
pxl_status pxl_visit_objects(pxl_survey *survey, unsigned gathers, const pxl_visitor *visitor,
                             const char *step, bool *has_warned);

#endif
