/* The caller's way to stop long work. */
#ifndef PXL_IO_CANCEL_H
#define PXL_IO_CANCEL_H

#include <pixlane/io.h>

#include "base/error.h"

typedef struct pxl_cancel {
    pxl_cancel_fn asked;
    void *user;
} pxl_cancel;

static inline pxl_status pxl_cancel_check(const pxl_cancel *cancel)
{
    if (cancel->asked && cancel->asked(cancel->user))
        return PXL_FAIL(PXL_ERROR_CANCELLED, "cancelled");
    return PXL_OK;
}

#endif
