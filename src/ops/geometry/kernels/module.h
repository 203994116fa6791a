/* The kernels of the geometric operations. */
#include "ops/geometry/kernels/fold.h"
#include "ops/geometry/kernels/move.h"
#include "ops/geometry/kernels/resize.h"
#include "ops/geometry/kernels/warp.h"
