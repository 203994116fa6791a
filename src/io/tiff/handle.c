#include "io/tiff/handle.h"

#include "base/checked.h"
#include "base/platform.h"
#include "io/path.h"
#include "io/random_access.h"

#include <errno.h>
#include <string.h>

/* Version 4.5 gave each file its own handlers. */
#define HAS_OWN_HANDLERS (TIFFLIB_VERSION >= 20221213)
#define FILE_NAME "TIFF"

static tmsize_t read_bytes(thandle_t user, void *bytes, tmsize_t size)
{
    pxl_tiff_handle *self = user;
    const int error =
        pxl_add(self->position, (uint64_t)size) > self->size
            ? ENODATA
            : pxl_read_at(self->descriptor, bytes, (uint64_t)size, self->origin + self->position);
    self->error = self->error ? self->error : error;
    self->position += error ? 0 : (uint64_t)size;
    return error ? 0 : size;
}

static tmsize_t write_bytes(thandle_t user, void *bytes, tmsize_t size)
{
    pxl_tiff_handle *self = user;
    if (self->placed_at)
        return size;
    const int error = pxl_write_at(self->descriptor, bytes, (uint64_t)size, self->position);
    self->error = self->error ? self->error : error;
    self->position += (uint64_t)size;
    self->size = pxl_max(self->size, self->position);
    return error ? 0 : size;
}

static toff_t size_of(thandle_t user)
{
    const pxl_tiff_handle *self = user;
    return self->placed_at ? self->placed_at : self->size;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    pxl_tiff_handle *self = user;
    const uint64_t from = whence == SEEK_SET   ? 0
                          : whence == SEEK_CUR ? self->position
                                               : size_of(user);
    return self->position = from + offset;
}

static int close_nothing(thandle_t user)
{
    (void)user;
    return 0;
}

static void note_error(pxl_tiff_handle *self, const char *format, va_list arguments)
{
    if (!*self->complaint)
        vsnprintf(self->complaint, sizeof self->complaint, format, arguments);
}

/* Most warnings are about tags, but some decoders only warn when they make up pixels. */
static bool means_damage(const char *module, const char *format)
{
    static const char *const decoders[] = {"JPEGLib", "PackBitsDecode", "Fax3Decode", "Fax4Decode"};
    for (size_t i = 0; module && i < PXL_COUNT(decoders); i++)
        if (strncmp(module, decoders[i], strlen(decoders[i])) == 0)
            return true;
    return strstr(format, "Improper JPEG strip");
}

#if HAS_OWN_HANDLERS

static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list arguments)
{
    (void)tiff;
    (void)module;
    note_error(user, format, arguments);
    return 1;
}

static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments)
{
    return means_damage(module, format) ? on_error(tiff, user, module, format, arguments) : 1;
}

static void listen_to(pxl_tiff_handle *handle)
{
    (void)handle;
}

static TIFF *open_client(pxl_tiff_handle *self, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, self);
    TIFF *tiff = TIFFClientOpenExt(FILE_NAME, mode, self, read_bytes, write_bytes, seek,
                                   close_nothing, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else

/* The handlers hear of the whole program's files, and know ours by this. */
static _Thread_local pxl_tiff_handle *listener;

static void on_error(thandle_t user, const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (user && user == listener)
        note_error(user, format, arguments);
}

static void on_warning(thandle_t user, const char *module, const char *format, va_list arguments)
{
    if (means_damage(module, format))
        on_error(user, module, format, arguments);
}

static void take_over_handlers(void)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandlerExt(on_error);
    TIFFSetWarningHandlerExt(on_warning);
}

static void listen_to(pxl_tiff_handle *handle)
{
    listener = handle;
}

static TIFF *open_client(pxl_tiff_handle *self, const char *mode)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, take_over_handlers);
    return TIFFClientOpen(FILE_NAME, mode, self, read_bytes, write_bytes, seek, close_nothing,
                          size_of, NULL, NULL);
}

#endif

TIFF *pxl_tiff_begin(pxl_tiff_handle *handle)
{
    listen_to(handle);
    handle->error = 0;
    *handle->complaint = '\0';
    return handle->tiff;
}

bool pxl_tiff_open(pxl_tiff_handle *handle, const char *mode)
{
    pxl_tiff_begin(handle);
    handle->tiff = open_client(handle, mode);
    return handle->tiff;
}

void pxl_tiff_close(pxl_tiff_handle *handle)
{
    if (handle->tiff)
        TIFFClose(handle->tiff);
    handle->tiff = NULL;
    listen_to(NULL);
}

pxl_status pxl_tiff_system_failure(int error)
{
    if (error == ENODATA)
        return PXL_FAIL(PXL_ERROR_DATA, "it is cut off: a part of it lies past the file's end");
    return PXL_FAIL(PXL_ERROR_IO, "cannot read it: %s", pxl_system_reason(error));
}

pxl_status pxl_tiff_read_failure(const pxl_tiff_handle *handle)
{
    if (handle->error)
        return pxl_tiff_system_failure(handle->error);
    const char *reason = *handle->complaint ? handle->complaint : "libtiff cannot follow it";
    if (strncmp(reason, FILE_NAME ": ", strlen(FILE_NAME ": ")) == 0)
        reason += strlen(FILE_NAME ": ");
    return PXL_FAIL(PXL_ERROR_DATA, "it is a damaged TIFF file (%s)", reason);
}
