#include "io/table/blocks.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_ROWS 4096

static pxl_status describe_columns(const pxl_table *table, pxl_block *block,
                                   const pxl_cell *values[PXL_MOST_COLUMNS])
{
    pxl_column column = {.struct_size = sizeof column};
    for (size_t i = 0; pxl_table_column(table, i, &column) == PXL_OK; i++) {
        if (i == PXL_MOST_COLUMNS || strlen(column.name) >= PXL_COLUMN_NAME_SIZE)
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                            "a table's file has at most %d columns, with names of %d bytes",
                            PXL_MOST_COLUMNS, PXL_COLUMN_NAME_SIZE - 1);
        block->columns[i] = (pxl_block_column){.type = column.type};
        memcpy(block->columns[i].name, column.name, strlen(column.name));
        values[i] = column.values;
        block->head.column_count++;
        if (column.unit) {
            block->head.has_unit = true;
            snprintf(block->head.unit, sizeof block->head.unit, "%s", column.unit);
        }
    }
    return PXL_OK;
}

pxl_status pxl_blocks_append(pxl_spill *spill, const pxl_frame *frame, pxl_block *scratch)
{
    const pxl_frame_facts *facts = &frame->facts;
    const pxl_cell *values[PXL_MOST_COLUMNS] = {0};
    pxl_block_head *head = &scratch->head;
    *head = (pxl_block_head){
        .keys = {facts->info.stream, facts->info.number, facts->channel, facts->slice},
        .source_size = (uint32_t)strlen(facts->source) + 1,
        .in_sequence = facts->in_sequence};
    PXL_TRY(describe_columns(frame->table, scratch, values));
    const uint64_t rows = pxl_table_rows(frame->table);
    for (uint64_t first = 0; first == 0 || first < rows; first += BLOCK_ROWS) {
        head->rows = (uint32_t)pxl_min(rows - first, BLOCK_ROWS);
        PXL_TRY(pxl_spill_append(spill, head, sizeof *head));
        PXL_TRY(pxl_spill_append(spill, scratch->columns,
                                 head->column_count * sizeof *scratch->columns));
        PXL_TRY(pxl_spill_append(spill, facts->source, head->source_size));
        for (size_t i = 0; rows > 0 && i < head->column_count; i++)
            PXL_TRY(pxl_spill_append(spill, values[i] + first, head->rows * sizeof(pxl_cell)));
    }
    return PXL_OK;
}

static pxl_status take(const pxl_spill *spill, uint64_t *offset, void *bytes, size_t size)
{
    *offset += size;
    return bytes ? pxl_spill_read(spill, *offset - size, bytes, size) : PXL_OK;
}

pxl_status pxl_blocks_read(const pxl_spill *spill, uint64_t *offset, bool with_cells,
                           pxl_block *block)
{
    const pxl_block_head *head = &block->head;
    PXL_TRY(take(spill, offset, &block->head, sizeof *head));
    PXL_TRY(take(spill, offset, block->columns, head->column_count * sizeof *block->columns));
    PXL_TRY(take(spill, offset, block->source, head->source_size));
    const size_t count = (size_t)head->rows * head->column_count;
    if (with_cells && count > block->cell_capacity) {
        free(block->cells);
        block->cells = malloc(count * sizeof(pxl_cell));
        block->cell_capacity = block->cells ? count : 0;
        if (!block->cells)
            return PXL_OUT_OF_MEMORY("a table");
    }
    return take(spill, offset, with_cells ? block->cells : NULL, count * sizeof(pxl_cell));
}
