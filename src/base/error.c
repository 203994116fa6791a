#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[PXL_MESSAGE_SIZE];

const char *pxl_version(void)
{
    return PXL_VERSION_TEXT;
}

const char *pxl_last_error(void)
{
    return last_error;
}

pxl_status pxl_set_error(pxl_status status, const char *format, ...)
{
    /* The old message may be one of the arguments. */
    char message[PXL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
    return status;
}
