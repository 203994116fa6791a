#include "microhttpd_calls.h"

#include "base/checked.h"
#include "base/symbols.h"
#include "http.h"
#include "report.h"

#define LIBRARY "libmicrohttpd.so.12"
#define SYMBOL(name) {"MHD_" #name, offsetof(microhttpd_calls, name)},

microhttpd_calls mhd;

pxl_status load_http(void)
{
    static const pxl_symbol symbols[] = {MICROHTTPD_CALLS(SYMBOL)};
    char why[512];
    void *library = pxl_library_open(LIBRARY, why, sizeof why);
    if (!library)
        return FAIL(PXL_ERROR_UNSUPPORTED,
                    "'serve' needs libmicrohttpd; install the package libmicrohttpd12 (%s)", why);
    const char *missing = pxl_load_symbols(library, symbols, PXL_COUNT(symbols), &mhd);
    if (missing)
        return FAIL(PXL_ERROR_UNSUPPORTED, LIBRARY " has no %s; install version 0.9.75 or later",
                    missing);
    return PXL_OK;
}
