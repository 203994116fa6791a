/* The kernels of `distance`. */
#include "ops/distance/kernels/envelope.h"
#include "ops/distance/kernels/marks.h"
