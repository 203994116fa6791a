/* Decoded strips and tiles, and keeping them for later reads. The file's mutex is held. */
#ifndef PXL_IO_TIFF_PIECES_H
#define PXL_IO_TIFF_PIECES_H

#include "io/tiff/file.h"

/* What has become of one page's pieces. */
typedef struct pxl_page_history {
    uint64_t *pieces;
    uint64_t spill_offset;
} pxl_page_history;

/* One frame's. It starts as zeros but for the first two fields. */
typedef struct pxl_piece_cache {
    uint64_t page_count;
    bool may_spill;
    pxl_page_history *pages;
    bool has_spill;
    int spill;
    uint64_t spill_size;
} pxl_piece_cache;

/* Rows of stored samples without padding: in memory or, if that is null, in a file. */
typedef struct pxl_stored_rows {
    const uint8_t *memory;
    int descriptor;
    uint64_t offset;
    bool is_swapped;
} pxl_stored_rows;

/* `slot` is the page's number within the frame. Memory lasts until the next call. */
pxl_status pxl_tiff_fetch(pxl_tiff_file *file, pxl_piece_cache *cache, uint64_t slot,
                          const pxl_tiff_page *page, uint64_t piece, pxl_stored_rows *rows);

void pxl_piece_cache_clear(pxl_piece_cache *cache);

#endif
