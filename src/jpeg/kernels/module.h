/* The JPEG kernels. interface.h says how they fit together. */
#include "jpeg/kernels/code.h"
#include "jpeg/kernels/count.h"
#include "jpeg/kernels/pack.h"
#include "jpeg/kernels/tables.h"
