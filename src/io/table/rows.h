/* Blocks of rows as the text of one CSV or JSON file. */
#ifndef PXL_IO_TABLE_ROWS_H
#define PXL_IO_TABLE_ROWS_H

#include "io/sink.h"
#include "io/table/blocks.h"

/* The columns of a file, and how far it has got. It starts zeroed. */
typedef struct pxl_sheet {
    char names[PXL_MOST_COLUMNS][PXL_COLUMN_NAME_SIZE];
    size_t column_count;
    bool has_unit; /* a column of text, between those and the keys */
    bool has_key[PXL_KEYS];
    bool has_first;
    uint64_t first_keys[PXL_KEYS];
    char first_source[PXL_PATH_SIZE];
    bool has_begun; /* so its columns are settled */
    uint64_t rows;
} pxl_sheet;

/* Makes room for a block's columns and keys. Once the sheet has begun, it only checks them. */
pxl_status pxl_sheet_admit(pxl_sheet *sheet, const pxl_block *block);

/* These write to the sink's open file. Each block has been admitted. */
pxl_status pxl_sheet_put(pxl_sheet *sheet, pxl_sink *sink, const pxl_block *block);
pxl_status pxl_sheet_end(const pxl_sheet *sheet, pxl_sink *sink);

#endif
