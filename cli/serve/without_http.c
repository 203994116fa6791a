/* Takes the web server's place in a build without libmicrohttpd. */
#include "http.h"

#include "report.h"

pxl_status load_http(void)
{
    return FAIL(PXL_ERROR_UNSUPPORTED, "this pixlane was built without 'serve'; install "
                                       "libmicrohttpd-dev and pkg-config, and build it again");
}

pxl_status start_http(http_server *self, int listener)
{
    (void)self;
    (void)listener;
    return load_http();
}

void stop_http(http_server *self)
{
    (void)self;
}
