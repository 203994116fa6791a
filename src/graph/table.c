#include "base/sized_struct.h"
#include "graph/survey.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_COLUMNS 32

_Static_assert(sizeof(int64_t) == sizeof(double), "all cells have one size");

struct pxl_table {
    atomic_uint references;
    uint64_t rows;
    size_t column_count;
    size_t most_columns;
    pxl_shelf *shelf;
    uint8_t *cells; /* of all columns */
    struct {
        char name[64];
        pxl_column_type type;
        void *values;
        bool is_physical;
        char unit[sizeof((pxl_shape *)0)->unit];
    } columns[MOST_COLUMNS];
};

/* An odd number of cache lines, so that a row's cells do not all fall into one set of the cache. */
static uint64_t column_pitch(uint64_t rows)
{
    return pxl_multiply(pxl_divide_up(rows, PXL_CACHE_LINE / sizeof(double)) | 1, PXL_CACHE_LINE);
}

pxl_status pxl_table_create_unfilled(uint64_t rows, size_t most_columns, pxl_shelf *shelf,
                                     pxl_table **table)
{
    *table = calloc(1, sizeof **table);
    if (!*table)
        return PXL_OUT_OF_MEMORY("a table");
    pxl_table *self = *table;
    atomic_init(&self->references, 1);
    self->rows = rows;
    self->most_columns = pxl_min(most_columns, MOST_COLUMNS);
    self->shelf = pxl_shelf_retain(shelf);
    self->cells = pxl_shelf_take(
        shelf, PXL_FOR_TABLE, pxl_multiply(column_pitch(rows), self->most_columns), &(bool){false});
    if (self->cells)
        return PXL_OK;
    pxl_table_destroy(table);
    return PXL_FAIL(PXL_ERROR_MEMORY, "out of host memory for a table of %" PRIu64 " rows", rows);
}

/* Memory that is from no shelf is new, and so zero. */
pxl_status pxl_table_create(uint64_t rows, pxl_table **table)
{
    return pxl_table_create_unfilled(rows, MOST_COLUMNS, NULL, table);
}

static void *add_column(pxl_table *table, const char *name, pxl_column_type type)
{
    if (table->column_count == table->most_columns) {
        pxl_set_error(PXL_ERROR_MEMORY, "the table has no room for the column %s", name);
        return NULL;
    }
    void *values = table->cells + table->column_count * column_pitch(table->rows);
    snprintf(table->columns[table->column_count].name, sizeof table->columns[0].name, "%s", name);
    table->columns[table->column_count].type = type;
    return table->columns[table->column_count++].values = values;
}

pxl_status pxl_table_add_integers(pxl_table *table, const char *name, int64_t **values)
{
    *values = add_column(table, name, PXL_COLUMN_INT64);
    return *values ? PXL_OK : PXL_ERROR_MEMORY;
}

pxl_status pxl_table_add_doubles(pxl_table *table, const char *name, double **values)
{
    *values = add_column(table, name, PXL_COLUMN_DOUBLE);
    return *values ? PXL_OK : PXL_ERROR_MEMORY;
}

void pxl_table_set_unit(pxl_table *table, const char *unit)
{
    const size_t last = table->column_count - 1;
    table->columns[last].is_physical = true;
    snprintf(table->columns[last].unit, sizeof table->columns[last].unit, "%s", unit);
}

pxl_table *pxl_table_retain(pxl_table *table)
{
    if (table)
        atomic_fetch_add(&table->references, 1);
    return table;
}

uint64_t pxl_table_rows(const pxl_table *table)
{
    return table ? table->rows : 0;
}

pxl_status pxl_table_column(const pxl_table *table, size_t index, pxl_column *column)
{
    PXL_REQUIRE(table);
    PXL_REQUIRE(column);
    if (index >= table->column_count)
        return PXL_END;
    const pxl_column own = {.name = table->columns[index].name,
                            .values = table->columns[index].values,
                            .type = table->columns[index].type,
                            .unit = table->columns[index].is_physical ? table->columns[index].unit
                                                                      : NULL};
    return pxl_struct_write(column, &own, sizeof own, "pxl_column");
}

void pxl_table_destroy(pxl_table **table)
{
    if (!table || !*table)
        return;
    if (atomic_fetch_sub(&(*table)->references, 1) == 1) {
        pxl_shelf_put((*table)->shelf, PXL_FOR_TABLE, (*table)->cells);
        pxl_shelf_release(&(*table)->shelf);
        free(*table);
    }
    *table = NULL;
}
