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
