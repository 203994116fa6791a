/* The web server, which has a thread for each connection. */
#ifndef CLI_SERVE_HTTP_H
#define CLI_SERVE_HTTP_H

#include "board.h"
#include "guard.h"

/* Beyond those of viewers, so that a full house does not lock out snapshots and metrics. */
#define SPARE_CONNECTIONS 64

typedef struct http_server {
    board *board;
    guard guard;
    pxl_device_info device;
    unsigned max_viewers;
    unsigned idle_seconds;
    /* The rest starts zeroed. */
    double started_at;
    atomic_size_t viewers;
    struct MHD_Daemon *daemon;
} http_server;

/* Opens libmicrohttpd, or names the package to install. */
pxl_status load_http(void);

/* The socket is the server's from now on. */
pxl_status start_http(http_server *self, int listener);

/* Closes the board, and waits for every connection to end. */
void stop_http(http_server *self);

#endif
