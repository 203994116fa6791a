/* Labelling, growth and the watershed, for the CPU. */
#include "ops/labels/rows/bands.h"
#include "ops/labels/rows/flood.h"
#include "ops/labels/rows/front.h"
#include "ops/labels/rows/pixels.h"
