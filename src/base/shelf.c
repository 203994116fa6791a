#include "base/shelf.h"

#include "base/checked.h"
#include "base/zeros.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct block {
    uint64_t size; /* with this header */
    uint64_t unused[7];
    uint8_t bytes[];
} block;

struct pxl_shelf {
    atomic_uint references;
    _Atomic(block *) blocks[PXL_PURPOSES];
};

static void free_block(block *self)
{
    if (self)
        pxl_free_zeros(self, self->size);
}

pxl_shelf *pxl_shelf_create(void)
{
    return pxl_shelf_retain(calloc(1, sizeof(pxl_shelf)));
}

pxl_shelf *pxl_shelf_retain(pxl_shelf *shelf)
{
    if (shelf)
        atomic_fetch_add(&shelf->references, 1);
    return shelf;
}

static void empty(pxl_shelf *shelf)
{
    for (unsigned i = 0; shelf && i < PXL_PURPOSES; i++)
        free_block(atomic_exchange(&shelf->blocks[i], NULL));
}

void pxl_shelf_release(pxl_shelf **shelf)
{
    if (*shelf && atomic_fetch_sub(&(*shelf)->references, 1) == 1) {
        empty(*shelf);
        free(*shelf);
    }
    *shelf = NULL;
}

void pxl_shelf_close(pxl_shelf **shelf)
{
    empty(*shelf);
    pxl_shelf_release(shelf);
}

void *pxl_shelf_take(pxl_shelf *shelf, pxl_purpose purpose, uint64_t size, bool *is_new)
{
    const uint64_t needed = pxl_add(size, sizeof(block));
    block *kept = shelf ? atomic_exchange(&shelf->blocks[purpose], NULL) : NULL;
    *is_new = !kept || kept->size < needed || kept->size / 2 > needed;
    if (!*is_new)
        return kept->bytes;
    free_block(kept);
    /* The next image may have a few more labels, and pages that are not touched cost nothing. */
    const uint64_t ample = pxl_add(needed, needed / 8);
    block *fresh = pxl_allocate_zeros(ample);
    if (!fresh)
        return NULL;
    fresh->size = ample;
    return fresh->bytes;
}

void pxl_shelf_put(pxl_shelf *shelf, pxl_purpose purpose, void *memory)
{
    block *given = memory ? (block *)memory - 1 : NULL;
    free_block(shelf && given ? atomic_exchange(&shelf->blocks[purpose], given) : given);
}
