#include "ops/measure/kernels/drawing.h"
#include "ops/measure/kernels/index.h"
#include "ops/measure/kernels/tally.h"
