#include "ops/linear/window/ball.h"
#include "ops/linear/window/slide.h"
