#include "base/streaming.h"

#include "base/checked.h"
#include "base/platform.h"

#include <string.h>

#if PXL_BUILDS_AVX2
#include <immintrin.h>

static PXL_TARGET_AVX2 void copy_lines(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t done = pxl_min(size, -(uintptr_t)from % PXL_CACHE_LINE);
    memcpy(to, from, done);
    const bool is_aligned = (uintptr_t)(to + done) % sizeof(__m256i) == 0;
    for (; done + PXL_CACHE_LINE <= size; done += PXL_CACHE_LINE) {
        __m256i *line = (__m256i *)(to + done);
        const __m256i low = _mm256_stream_load_si256((const __m256i *)(from + done));
        const __m256i high = _mm256_stream_load_si256((const __m256i *)(from + done) + 1);
        if (is_aligned) {
            _mm256_stream_si256(line, low);
            _mm256_stream_si256(line + 1, high);
        } else {
            _mm256_storeu_si256(line, low);
            _mm256_storeu_si256(line + 1, high);
        }
    }
    memcpy(to + done, from + done, size - done);
}
#endif

void pxl_copy_streaming(void *to, const void *from, size_t size)
{
#if PXL_BUILDS_AVX2
    if (pxl_has_avx2()) {
        copy_lines(to, from, size);
        return;
    }
#endif
    memcpy(to, from, size);
}

void pxl_end_streaming(void)
{
#if PXL_BUILDS_AVX2
    _mm_sfence();
#endif
}
