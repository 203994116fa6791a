/* The rank filters as loops along rows, which a compiler vectorises for the CPU. */
#include "ops/rank/row_kernels/median.h"
#include "ops/rank/row_kernels/nine.h"
#include "ops/rank/row_kernels/sphere.h"
#include "ops/rank/row_kernels/strip.h"
