/* Buffered reading from a file or a pipe. Messages leave naming the file to the caller. */
#ifndef PXL_IO_READER_H
#define PXL_IO_READER_H

#include "io/cancel.h"

typedef struct pxl_reader {
    int descriptor;
    bool is_open;
    bool is_file;    /* so its size is known, and it can seek */
    uint64_t origin; /* where in a file reading began */
    uint64_t size;   /* of a file, from there */
    uint64_t unread; /* bytes of a file that are not in the buffer yet */
    uint8_t *buffer;
    size_t capacity;
    size_t begin;
    size_t end;
    pxl_status failure; /* why there are no more bytes, if not because the input ended */
    pxl_cancel cancel;
} pxl_reader;

/* "-" is standard input. Close the reader even after a failure. */
pxl_status pxl_reader_open(pxl_reader *reader, const char *path, pxl_cancel cancel);
void pxl_reader_close(pxl_reader *reader);

/* Makes a reader that was never opened read a copy of `bytes`, as if that were a file. */
pxl_status pxl_reader_hold(pxl_reader *reader, pxl_bytes bytes);

/* Shows at least `size` bytes without consuming them, or all that are left. The buffer grows only
 * as bytes arrive, so a size from a false header costs nothing. */
pxl_bytes pxl_reader_peek(pxl_reader *reader, uint64_t size);

/* Consumes bytes that a peek has shown. */
static inline void pxl_reader_consume(pxl_reader *reader, size_t size)
{
    reader->begin += size;
}

/* The next byte, without consuming it, or -1. */
static inline int pxl_reader_look(pxl_reader *reader)
{
    if (reader->begin == reader->end && pxl_reader_peek(reader, 1).size == 0)
        return -1;
    return reader->buffer[reader->begin];
}

static inline int pxl_reader_next(pxl_reader *reader)
{
    const int byte = pxl_reader_look(reader);
    reader->begin += byte >= 0;
    return byte;
}

/* Both fail unless all `size` bytes are there. */
pxl_status pxl_reader_read(pxl_reader *reader, void *destination, uint64_t size);
pxl_status pxl_reader_skip(pxl_reader *reader, uint64_t size);

/* For files. `offset` counts from where reading began, and may lie past the end. */
pxl_status pxl_reader_seek(pxl_reader *reader, uint64_t offset);

/* The bytes left in a file. For a pipe, those that arrive before `wanted` have. */
uint64_t pxl_reader_left(pxl_reader *reader, uint64_t wanted);

/* PXL_OK if there are more bytes, PXL_END if not, or a failure. */
pxl_status pxl_reader_more(pxl_reader *reader);

/* The failure to report when bytes ran out too soon. */
pxl_status pxl_reader_cut_off(const pxl_reader *reader);

/* Whether bytes, or the end, come within `seconds`. */
bool pxl_reader_wait(const pxl_reader *reader, double seconds);

#endif
