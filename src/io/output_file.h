/* A file that appears whole or not at all: it is written under a hidden name beside its own, and
 * then renamed. Standard output, pipes and devices are written directly. Messages name the file. */
#ifndef PXL_IO_OUTPUT_FILE_H
#define PXL_IO_OUTPUT_FILE_H

#include "io/cancel.h"
#include "io/path.h"

#define PXL_WRITE_BUFFER_SIZE ((size_t)64 << 10)

/* Starts as zeros but for the first group of fields, and can be opened again and again. */
typedef struct pxl_output_file {
    bool no_clobber;
    pxl_cancel cancel;
    /* `descriptor` is to be read and written anywhere, so a pipe gets a copy of it at the end. */
    bool seeks;

    bool is_open;
    int descriptor;
    bool is_spooled;
    int pipe; /* if so, where the copy goes */
    char path[PXL_PATH_SIZE];
    char target[PXL_PATH_SIZE];    /* `path`, or what it links to */
    char temporary[PXL_PATH_SIZE]; /* "" if written directly */
    size_t buffered;
    uint8_t buffer[PXL_WRITE_BUFFER_SIZE];
} pxl_output_file;

/* "-" is standard output. Missing folders are made. */
pxl_status pxl_output_open(pxl_output_file *file, const char *path);
pxl_status pxl_output_write(pxl_output_file *file, const void *bytes, size_t size);
pxl_status pxl_output_flush(pxl_output_file *file);

/* Fails as opening would, but makes no folder and opens no pipe. */
pxl_status pxl_output_check(const char *path, bool no_clobber);

/* For an errno value. */
pxl_status pxl_write_failure(const char *path, int error);

/* Both close the file, and do nothing if it is not open. */
pxl_status pxl_output_commit(pxl_output_file *file);
void pxl_output_discard(pxl_output_file *file);

#endif
