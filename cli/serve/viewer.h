/* A viewer: an endless response that sends the newest picture whenever the last one has gone. */
#ifndef CLI_SERVE_VIEWER_H
#define CLI_SERVE_VIEWER_H

#include "http.h"
#include "microhttpd_calls.h"

/* For `count` streams from `first`. Null if there is no room for another viewer. */
struct MHD_Response *admit_viewer(http_server *server, struct MHD_Connection *connection,
                                  size_t first, size_t count);

#endif
