/* Large host memory that one run leaves for the next. With a million labels, the first touch of a
 * table's pages takes longer than all else. A shelf holds at most one block for each purpose. It is
 * counted by reference, since tables outlive their pipeline, and is thread safe. */
#ifndef PXL_BASE_SHELF_H
#define PXL_BASE_SHELF_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pxl_shelf pxl_shelf;

typedef enum pxl_purpose {
    PXL_FOR_RECORDS,
    PXL_FOR_TABLE,
    PXL_PURPOSES,
} pxl_purpose;

/* Null if memory ran out. Every function here takes a null shelf, which keeps nothing. */
pxl_shelf *pxl_shelf_create(void);
pxl_shelf *pxl_shelf_retain(pxl_shelf *shelf);

/* Frees what it holds just now, and drops a reference. */
void pxl_shelf_close(pxl_shelf **shelf);
void pxl_shelf_release(pxl_shelf **shelf);

/* Undefined bytes, or null. `is_new` says that they are untouched zeros. */
void *pxl_shelf_take(pxl_shelf *shelf, pxl_purpose purpose, uint64_t size, bool *is_new);
void pxl_shelf_put(pxl_shelf *shelf, pxl_purpose purpose, void *memory);

#endif
