/* Reading and writing at any place in a file, and files without a name. All return an errno value,
 * so that the caller can say what the file is for. */
#ifndef PXL_IO_RANDOM_ACCESS_H
#define PXL_IO_RANDOM_ACCESS_H

#include "base/platform.h"
#include "io/path.h"

/* ENODATA if the file ends first. */
int pxl_read_at(int descriptor, void *bytes, uint64_t size, uint64_t offset);
int pxl_write_at(int descriptor, const void *bytes, uint64_t size, uint64_t offset);

/* An empty file in pxl_temporary_folder(), which is gone once it has been closed. */
int pxl_open_temporary(int *descriptor);

/* For PXL_FAIL(). */
#define PXL_TEMPORARY_FAULT(error)                                             \
    "cannot use a temporary file in %s: %s; set TMPDIR to a folder with room", \
        pxl_temporary_folder(), pxl_system_reason(error)

#endif
