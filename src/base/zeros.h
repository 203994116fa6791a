/* Zeroed memory for large arrays that are filled once. Touching fresh memory a small page at a time
 * can cost more than computing what goes into it, above all in a virtual machine, so these get huge
 * pages where there are any. */
#ifndef PXL_BASE_ZEROS_H
#define PXL_BASE_ZEROS_H

#include <stdint.h>

/* Null on failure. */
void *pxl_allocate_zeros(uint64_t size);

/* `size` is what was asked for. Null is accepted. */
void pxl_free_zeros(void *memory, uint64_t size);

#endif
