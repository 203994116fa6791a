/* What the kernel that turns rows over and its host code agree on. */
#ifndef PXL_IMAGE_KERNELS_INTERFACE_H
#define PXL_IMAGE_KERNELS_INTERFACE_H

#include "kernel/types.h"

#define FLIP_LANES 256
#define FLIP_UNITS_PER_LANE 4

typedef struct flip_params {
    u64 to_pitch;
    u64 from_pitch;
    u64 rows;
    u64 row_bytes;
    u64 first_pair;
    u32 pairs;
    u32 unit_bytes;   /* 16, 4 or 1: what both planes' addresses and pitches are multiples of */
    u32 across_shift; /* log2 of the lanes that share a pair of rows */
    u32 groups_across;
} flip_params;

#endif
