/* The rank filters as loops along rows, which a compiler vectorises for the CPU. */
#include "ops/rank/row_kernels/columns.h"
#include "ops/rank/row_kernels/median.h"
#include "ops/rank/row_kernels/small_median.h"
#include "ops/rank/row_kernels/sphere.h"
#include "ops/rank/row_kernels/strip.h"
