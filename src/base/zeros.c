#include "base/zeros.h"

#include "base/checked.h"

#include <stdlib.h>

/* Sanitizers watch only what comes from the heap. */
#if defined(__linux__) && !defined(PXL_SANITIZED)
#include <sys/mman.h>

#define HUGE_PAGE (2 << 20)
#define LEAST_MAPPED (HUGE_PAGE / 4)
#endif

void *pxl_allocate_zeros(uint64_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
#ifdef HUGE_PAGE
    if (size >= LEAST_MAPPED) {
        size = pxl_round_up(size, HUGE_PAGE);
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return NULL;
        madvise(memory, size, MADV_HUGEPAGE);
        return memory;
    }
#endif
    return calloc(pxl_max(size, 1), 1);
}

void pxl_free_zeros(void *memory, uint64_t size)
{
#ifdef HUGE_PAGE
    if (memory && size >= LEAST_MAPPED) {
        munmap(memory, pxl_round_up(size, HUGE_PAGE));
        return;
    }
#endif
    (void)size;
    free(memory);
}
