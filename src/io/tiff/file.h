/* A TIFF that is open for reading, shared by its source and the images that stay in it. Messages
 * leave naming the file to the caller. */
#ifndef PXL_IO_TIFF_FILE_H
#define PXL_IO_TIFF_FILE_H

#include "base/platform.h"
#include "io/reader.h"
#include "io/tiff/description.h"
#include "io/tiff/page.h"

#include <stdatomic.h>

/* The latest decoded pieces, one after another; see pieces.c. */
typedef struct pxl_tiff_ring {
    uint8_t *bytes;
    uint64_t capacity;
    uint64_t head; /* counts on past the capacity */
} pxl_tiff_ring;

typedef struct pxl_tiff_file {
    atomic_size_t references;
    char *label; /* its name in messages */
    pxl_tiff_manner manner;
    bool is_big;
    bool is_swapped;
    pxl_tiff_description description;
    pxl_tiff_page *pages;
    uint64_t page_count;
    bool is_one_directory; /* the pages after the first have only pixels */
    pxl_bytes profile;

    pxl_mutex mutex; /* guards the rest */
    pxl_tiff_handle handle;
    uint64_t selected; /* the current directory, or 0 */
    pxl_tiff_ring ring;
} pxl_tiff_file;

/* Checks every directory, and that all pixels are there. A pipe is first copied to a temporary
 * file. Release the file even after a failure. */
pxl_status pxl_tiff_file_open(pxl_reader *reader, const char *label, pxl_tiff_file **file);
pxl_tiff_file *pxl_tiff_file_retain(pxl_tiff_file *file);
void pxl_tiff_file_release(pxl_tiff_file **file);

/* Settles which pages are which planes, given the first description; see arrange.c. */
pxl_status pxl_tiff_arrange(pxl_tiff_file *file, const char *text, const pxl_tiff_outline *outline);

/* One slice of one channel. */
typedef struct pxl_tiff_picture {
    pxl_tiff_page page;
    unsigned first_sample;
    uint64_t slot; /* the page's number within its frame */
} pxl_tiff_picture;

pxl_tiff_picture pxl_tiff_find(const pxl_tiff_file *file, uint64_t channel, uint64_t slice,
                               uint64_t frame);

/* How many channels, slices or frames there are, as of one frame. */
uint64_t pxl_tiff_length(const pxl_tiff_file *file, unsigned axis, uint64_t frame);

/* Makes a page's directory the current one. */
pxl_status pxl_tiff_select(pxl_tiff_file *file, const pxl_tiff_page *page);

#endif
