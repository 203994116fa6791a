#include "ops/linear/blur/across.h"
#include "ops/linear/blur/down.h"
#include "ops/linear/blur/plane.h"
