/* Tables of numbers, as steps such as `statistics` give them. A table never changes, so any number
 * of threads may read one. */
#ifndef PIXLANE_TABLE_H
#define PIXLANE_TABLE_H

#include <pixlane/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pxl_table pxl_table;

/* Later releases may add values, for columns that their new steps give. */
typedef enum pxl_column_type {
    PXL_COLUMN_INT64 = 0,
    PXL_COLUMN_DOUBLE = 1,
} pxl_column_type;

/* The name, the values and the unit belong to the table. */
typedef struct pxl_column {
    size_t struct_size;
    const char *name;
    const void *values; /* an int64_t or a double for each row */
    pxl_column_type type;
    /* Null, but for a physical size: the unit of length, such as "micron", whose square or cube it
     * is in. That is "" if the image has a pixel size and no unit. */
    const char *unit;
} pxl_column;

PXL_API uint64_t pxl_table_rows(const pxl_table *table);

/* Describes the column at `index`, counting from 0. Returns PXL_END past the last. */
PXL_API pxl_status pxl_table_column(const pxl_table *table, size_t index, pxl_column *column);

PXL_API void pxl_table_destroy(pxl_table **table);

#ifdef __cplusplus
}
#endif

#endif
