#include "ops/linear/stencil/convolve.h"
#include "ops/linear/stencil/slope.h"
