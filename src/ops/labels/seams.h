/* Joining labels that were given slab by slab. It runs on the host, where such an image is anyway,
 * and takes four bytes there for each piece. */
#ifndef PXL_OPS_LABELS_SEAMS_H
#define PXL_OPS_LABELS_SEAMS_H

#include "graph/survey.h"

/* The survey's output has pieces 1 to `count`, in slabs of these sides. Afterwards it has objects.
 */
pxl_status pxl_join_slabs(pxl_survey *survey, const int64_t slab[3], uint64_t count, bool is_box);

#endif
