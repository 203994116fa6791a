/* Medians of any window. */
#include "ops/rank/median_kernels/bit_planes.h"
#include "ops/rank/median_kernels/histogram.h"
