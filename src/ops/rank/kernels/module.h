/* Minima and maxima. */
#include "ops/rank/kernels/line.h"
#include "ops/rank/kernels/rectangle.h"
#include "ops/rank/kernels/sphere.h"
