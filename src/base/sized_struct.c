#include "base/sized_struct.h"

#include "base/checked.h"
#include "base/error.h"

#include <string.h>

/* No struct of ours comes near this; a larger size is an uninitialised field. */
#define LARGEST_STRUCT 4096

static pxl_status read_size(const void *theirs, const char *type, size_t *size)
{
    memcpy(size, theirs, sizeof *size);
    if (*size <= sizeof *size || *size > LARGEST_STRUCT || *size % sizeof *size != 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%s.struct_size is %zu; set it to sizeof(%s)", type,
                        *size, type);
    return PXL_OK;
}

pxl_status pxl_struct_read(void *ours, size_t our_size, const void *theirs, const char *type)
{
    memset(ours, 0, our_size);
    if (theirs) {
        size_t size;
        PXL_TRY(read_size(theirs, type, &size));
        for (size_t i = our_size; i < size; i++)
            if (((const uint8_t *)theirs)[i] != 0)
                return PXL_FAIL(
                    PXL_ERROR_UNSUPPORTED,
                    "%s sets a field that pixlane %s does not have; upgrade the library", type,
                    pxl_version());
        memcpy(ours, theirs, pxl_min(size, our_size));
    }
    memcpy(ours, &our_size, sizeof our_size);
    return PXL_OK;
}

pxl_status pxl_struct_write(void *theirs, const void *ours, size_t our_size, const char *type)
{
    size_t size;
    PXL_TRY(read_size(theirs, type, &size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, pxl_min(size, our_size));
    memcpy(theirs, &size, sizeof size);
    return PXL_OK;
}
