/* Steps with random options, drawn from the table of operations. */
#ifndef PXL_TESTS_OPS_RANDOM_STEP_H
#define PXL_TESTS_OPS_RANDOM_STEP_H

#include "support/volume.h"

#define STEP_TEXT_SIZE 512

/* It may well be one that the operation refuses. Image-valued options name "other", and
 * `is_kernel` says whether that should be small, rather than of the input's size. */
void draw_step(size_t operation, uint64_t *seed, char *text, bool *is_kernel);

#endif
