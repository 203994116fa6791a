#ifndef TESTS_DEVICE_KERNELS_INTERFACE_H
#define TESTS_DEVICE_KERNELS_INTERFACE_H

#include "kernel/types.h"

#define TRIAL_LANES 32

typedef struct trial_params {
    u32 rounds;
} trial_params;

#endif
