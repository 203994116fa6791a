/* The kernels behind pixlane/display.h. */
#include "display/kernels/reshape.h"
#include "display/kernels/tone_map.h"
