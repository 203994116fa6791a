/* A little of everything that kernels rely on: each sample type read, computed with and written;
 * rounding; 64-bit products; group memory, barriers and atomics. self_test.c has the answers. */
#include "device/kernels/interface.h"
#include "kernel/prelude.h"

KERNEL(self_test, self_test_params, SELF_TEST_LANES, 1)
{
    SHARED self_test_memory *memory = (SHARED self_test_memory *)shared;
    GLOBAL const self_test_samples *in = (GLOBAL const self_test_samples *)buffers.at[0];
    GLOBAL self_test_results *out = (GLOBAL self_test_results *)buffers.at[1];
    FOR_EACH_LANE(lane, lanes) {
        const u32 i = group * lanes + lane;
        const float real = in->of_f32[i];
        out->samples.of_u8[i] = (u8)(in->of_u8[SELF_TEST_SAMPLES - 1 - i] / 2 + 100);
        out->samples.of_u16[i] = (u16)(in->of_u16[i] / 3);
        out->samples.of_i16[i] = (i16)(in->of_i16[i] / params.divisor);
        out->samples.of_u32[i] = (u32)(in->of_u32[i] * params.wide_factor >> 32);
        out->samples.of_i32[i] = in->of_i32[i] >> (i % 32);
        out->samples.of_f32[i] = real * params.factor + (float)in->of_i16[i];
        out->fused[i] = multiply_add(real, params.factor, (float)in->of_i16[i]);
        memory->values[lane] = in->of_u16[i];
    }
    const u32 total = group_scan(memory->values, memory->scratch, lanes);
    FOR_EACH_LANE(lane, lanes) {
        out->scanned[group * lanes + lane] = memory->values[lanes - 1 - lane];
        global_add(&out->total, total);
    }
}
