/* The geometric kernels that have versions for the CPU, with loops along rows. */
#include "ops/geometry/rows/fold.h"
#include "ops/geometry/rows/move.h"
#include "ops/geometry/rows/resize.h"
