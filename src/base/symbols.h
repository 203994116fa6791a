/* Filling a table of functions from a library that was opened at run time. */
#ifndef PXL_BASE_SYMBOLS_H
#define PXL_BASE_SYMBOLS_H

#include "base/platform.h"

#include <string.h>

typedef struct pxl_symbol {
    const char *name;
    size_t offset; /* of its pointer in the table */
} pxl_symbol;

/* Fills in all that the library has. Returns the name of one that it lacks, or null. */
static inline const char *pxl_load_symbols(void *library, const pxl_symbol *symbols, size_t count,
                                           void *table)
{
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *symbol = pxl_library_symbol(library, symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &symbol, sizeof symbol);
        if (!symbol && !missing)
            missing = symbols[i].name;
    }
    return missing;
}

#endif
