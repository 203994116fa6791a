/* What the processor is, and what it can do. */
#include "base/platform.h"

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

void pxl_processor_name(char *name, size_t size)
{
    snprintf(name, size, "CPU");
#if defined(__x86_64__)
    unsigned words[13] = {0};
    for (size_t leaf = 0; leaf < 3; leaf++) {
        unsigned *part = words + 4 * leaf;
        if (!__get_cpuid(0x80000002U + leaf, part, part + 1, part + 2, part + 3))
            return;
    }
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    int length = (int)strlen(brand);
    while (length > 0 && brand[length - 1] == ' ')
        length--;
    if (length > 0)
        snprintf(name, size, "%.*s", length, brand);
#endif
}

bool pxl_has_avx2(void)
{
#if PXL_BUILDS_AVX2
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

#if defined(__x86_64__)
/* MXCSR with flush-to-zero and denormals-are-zero, and every exception masked. */
#define KERNEL_FLOAT_MODE 0x9fc0

static uint64_t float_mode(void)
{
    return __builtin_ia32_stmxcsr();
}

void pxl_restore_float_mode(uint64_t mode)
{
    __builtin_ia32_ldmxcsr((unsigned)mode);
}
#elif defined(__aarch64__)
/* FPCR with flush-to-zero alone. */
#define KERNEL_FLOAT_MODE (1 << 24)

static uint64_t float_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

void pxl_restore_float_mode(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
/* Elsewhere denormals stay, so results that small may differ from other devices'. */
#define KERNEL_FLOAT_MODE 0

static uint64_t float_mode(void)
{
    return 0;
}

void pxl_restore_float_mode(uint64_t mode)
{
    (void)mode;
}
#endif

uint64_t pxl_set_kernel_float_mode(void)
{
    const uint64_t before = float_mode();
    pxl_restore_float_mode(KERNEL_FLOAT_MODE);
    return before;
}
