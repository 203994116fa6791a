/* libtiff on a descriptor, with its complaints turned into statuses. */
#ifndef PXL_IO_TIFF_HANDLE_H
#define PXL_IO_TIFF_HANDLE_H

#include "base/error.h"

#include <tiffio.h>

/* The most that libtiff reads. */
#define PXL_TIFF_MOST_DIRECTORIES 1048575
/* The Software tag of our files. It has no version, which would change their bytes. */
#define PXL_TIFF_SOFTWARE "pixlane"

/* The owner sets the first three fields, and keeps it in one place while it is open. */
typedef struct pxl_tiff_handle {
    int descriptor;
    uint64_t origin; /* of the TIFF within the file */
    uint64_t size;

    TIFF *tiff;
    uint64_t position;
    /* While this is set, what libtiff appends is taken to be at this offset already. */
    uint64_t placed_at;
    int error; /* the first errno value; ENODATA for a read past the end */
    char complaint[256];
} pxl_tiff_handle;

/* `mode` is as for TIFFOpen(). The descriptor stays the owner's. */
bool pxl_tiff_open(pxl_tiff_handle *handle, const char *mode);
void pxl_tiff_close(pxl_tiff_handle *handle);

/* Goes before each series of calls on libtiff: forgets what has gone wrong so far. */
TIFF *pxl_tiff_begin(pxl_tiff_handle *handle);

/* Why reading failed. Messages leave naming the file to the caller. */
pxl_status pxl_tiff_read_failure(const pxl_tiff_handle *handle);
pxl_status pxl_tiff_system_failure(int error);

#endif
