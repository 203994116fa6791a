/* Symmetric filters as loops along rows, for the CPU. */
#include "ops/linear/blur_rows/ring.h"
#include "ops/linear/blur_rows/short.h"
