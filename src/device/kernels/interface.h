/* What the self-test's kernel and its host code agree on. */
#ifndef PXL_DEVICE_KERNELS_INTERFACE_H
#define PXL_DEVICE_KERNELS_INTERFACE_H

#include "kernel/types.h"

#define SELF_TEST_LANES 64
#define SELF_TEST_SAMPLES 256

typedef struct self_test_samples {
    u8 of_u8[SELF_TEST_SAMPLES];
    u16 of_u16[SELF_TEST_SAMPLES];
    i16 of_i16[SELF_TEST_SAMPLES];
    u32 of_u32[SELF_TEST_SAMPLES];
    i32 of_i32[SELF_TEST_SAMPLES];
    float of_f32[SELF_TEST_SAMPLES];
} self_test_samples;

typedef struct self_test_results {
    self_test_samples samples;
    float fused[SELF_TEST_SAMPLES];
    u32 scanned[SELF_TEST_SAMPLES];
    u32 total;
} self_test_results;

typedef struct self_test_params {
    u64 wide_factor;
    float factor;
    i32 divisor;
} self_test_params;

typedef struct self_test_memory {
    u32 values[SELF_TEST_LANES];
    u32 scratch[COLLECTIVE_WORDS];
} self_test_memory;

#endif
