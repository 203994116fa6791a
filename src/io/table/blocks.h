/* Rows wait as blocks until it is known which columns their file has: only the end tells whether
 * there are several frames, or whether a later input has a column more. */
#ifndef PXL_IO_TABLE_BLOCKS_H
#define PXL_IO_TABLE_BLOCKS_H

#include "io/frame.h"
#include "io/spill.h"

#define PXL_MOST_COLUMNS 256
#define PXL_COLUMN_NAME_SIZE 64
#define PXL_TABLE_UNIT_SIZE 32

/* What tells the rows of one table from those of another, in the order of their columns. */
enum {
    PXL_KEY_SOURCE,
    PXL_KEY_FRAME,
    PXL_KEY_CHANNEL,
    PXL_KEY_SLICE,
    PXL_KEYS
};

typedef struct pxl_block_column {
    char name[PXL_COLUMN_NAME_SIZE];
    pxl_column_type type;
} pxl_block_column;

typedef union pxl_cell {
    int64_t integer;
    double real;
} pxl_cell;

/* In a spill, this is followed by its columns, its source's name, and its cells column by column.
 */
typedef struct pxl_block_head {
    uint64_t keys[PXL_KEYS]; /* the source is the stream's number */
    uint32_t rows;
    uint32_t column_count;
    uint32_t source_size;
    uint32_t in_sequence;
    uint64_t has_unit; /* a column is a physical size */
    char unit[PXL_TABLE_UNIT_SIZE];
} pxl_block_head;

typedef struct pxl_block {
    pxl_block_head head;
    pxl_block_column columns[PXL_MOST_COLUMNS];
    char source[PXL_PATH_SIZE];
    pxl_cell *cells;
    size_t cell_capacity;
} pxl_block;

/* A run of whole blocks in a spill. */
typedef struct pxl_block_run {
    uint64_t offset;
    uint64_t end;
} pxl_block_run;

/* Appends the frame's table as at least one block. `scratch` is only room to work in. */
pxl_status pxl_blocks_append(pxl_spill *spill, const pxl_frame *frame, pxl_block *scratch);

/* Reads the block at `*offset`, and steps past it. Its owner frees `cells` in the end. */
pxl_status pxl_blocks_read(const pxl_spill *spill, uint64_t *offset, bool with_cells,
                           pxl_block *block);

#endif
