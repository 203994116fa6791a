/* Statuses, error messages and the library's version. Everything here is thread safe. */
#ifndef PIXLANE_STATUS_H
#define PIXLANE_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PXL_VERSION_MAJOR 0
#define PXL_VERSION_MINOR 1
#define PXL_VERSION_PATCH 0

#if defined(__MINGW32__)
#define PXL_API
#define PXL_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define PXL_API __attribute__((visibility("default")))
#define PXL_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define PXL_API
#define PXL_PRINTF(text, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add values; treat an unknown one as a failure. */
typedef enum pxl_status {
    PXL_OK = 0,
    PXL_END = 1,                    /* nothing more to read or receive */
    PXL_FULL = 2,                   /* no room for more work: receive a result first */
    PXL_ERROR_ARGUMENT = 3,         /* the call is wrong */
    PXL_ERROR_UNSUPPORTED = 4,      /* valid, but beyond a limit or left out of this build */
    PXL_ERROR_MEMORY = 5,           /* host or device memory ran out */
    PXL_ERROR_BUFFER_TOO_SMALL = 6, /* the caller's buffer; the call gives the size needed */
    PXL_ERROR_NO_DEVICE = 7,        /* the device asked for is absent or cannot be used */
    PXL_ERROR_DEVICE = 8,           /* the driver refused; the device is still usable */
    PXL_ERROR_DEVICE_LOST = 9,      /* later work on this handle fails; close and open it */
    PXL_ERROR_IO = 10,              /* the system could not read or write a file */
    PXL_ERROR_DATA = 11,            /* an input is damaged, cut short or not what it claims */
    PXL_ERROR_CANCELLED = 12,       /* a callback asked to stop */
} pxl_status;

/* Bytes that someone else owns. */
typedef struct pxl_bytes {
    const uint8_t *data;
    size_t size;
} pxl_bytes;

/* Called with the part done, from 0 to 1, from within a call whose work is long enough to be cut
 * up. Return false to end that call with PXL_ERROR_CANCELLED. */
typedef bool (*pxl_progress_fn)(void *user, double done);

/* The version of the library that is loaded, such as "0.1.0". */
PXL_API const char *pxl_version(void);

/* One sentence on the calling thread's last failure: what was being done, the cause and, where
 * there is one, the fix. Never null. It stays valid until this thread's next failing call. */
PXL_API const char *pxl_last_error(void);

/* Sets the calling thread's message and returns `status`, for code that extends pixlane.
 * pxl_last_error() may be among the arguments, to put context in front of it. */
PXL_API pxl_status pxl_set_error(pxl_status status, const char *format, ...) PXL_PRINTF(2, 3);

#ifdef __cplusplus
}
#endif

#endif
