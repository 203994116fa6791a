/* What the CPU's joining of runs and its host code agree on. */
#ifndef PXL_OPS_LABELS_BANDS_INTERFACE_H
#define PXL_OPS_LABELS_BANDS_INTERFACE_H

#include "ops/labels/kernels/interface.h"

/* A band is `rows` rows that follow each other in scan order, through slices too. */
typedef struct band_params {
    bit_plane plane;
    u32 is_box; /* connectivity */
    u32 rows;
} band_params;

#endif
