/* What the CPU's kernel for a thin front of growth and its host code agree on. */
#ifndef PXL_OPS_LABELS_FRONT_INTERFACE_H
#define PXL_OPS_LABELS_FRONT_INTERFACE_H

#include "ops/labels/kernels/interface.h"

/* Group memory has four words for each word of the front. */
#define MOST_FRONT_WORDS 1920

typedef struct front_params {
    grow_params next; /* as for the next launch of grow_step */
    u32 most_steps;
    u32 steps_along[3]; /* how many of those reach along each axis */
} front_params;

#endif
