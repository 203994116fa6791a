/* Reporting failures. */
#ifndef PXL_BASE_ERROR_H
#define PXL_BASE_ERROR_H

#include <pixlane/status.h>

#include <stdio.h>

/* Room for the longest path and a sentence. */
#define PXL_MESSAGE_SIZE 4608

/* pxl_set_error(), spelt so that analysers see the value. `status` is evaluated twice. */
#define PXL_FAIL(status, ...) ((void)pxl_set_error(status, __VA_ARGS__), (status))

#define PXL_OUT_OF_MEMORY(what) PXL_FAIL(PXL_ERROR_MEMORY, "out of host memory for %s", what)

/* A status with its message, to be reported later or on another thread. */
typedef struct pxl_kept_status {
    pxl_status status;
    char message[1024];
} pxl_kept_status;

static inline void pxl_keep_status(pxl_kept_status *kept, pxl_status status)
{
    kept->status = status;
    if (status != PXL_OK)
        snprintf(kept->message, sizeof kept->message, "%s", pxl_last_error());
}

static inline pxl_status pxl_repeat_status(const pxl_kept_status *kept)
{
    return kept->status == PXL_OK ? PXL_OK : PXL_FAIL(kept->status, "%s", kept->message);
}

/* Returns a failure to the caller. Only for functions with nothing to clean up. */
#define PXL_TRY(call)                        \
    do {                                     \
        const pxl_status pxl_tried = (call); \
        if (pxl_tried != PXL_OK)             \
            return pxl_tried;                \
    } while (0)

/* Refuses a null argument, by name. */
#define PXL_REQUIRE(argument)                                                             \
    do {                                                                                  \
        if (!(argument))                                                                  \
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "%s: `%s` is null", __func__, #argument); \
    } while (0)

#endif
