/* The kernels that find objects. */
#include "ops/labels/kernels/components.h"
#include "ops/labels/kernels/flood.h"
#include "ops/labels/kernels/grow.h"
#include "ops/labels/kernels/maxima.h"
#include "ops/labels/kernels/pack.h"
