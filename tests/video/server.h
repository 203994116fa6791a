/* Just enough of an HTTP and an RTSP server, on a port of the loopback interface. */
#ifndef TESTS_VIDEO_SERVER_H
#define TESTS_VIDEO_SERVER_H

#include "io/scratch.h"

#include <pthread.h>
#include <stdatomic.h>

#define MOST_CONNECTIONS 64
#define DESCRIPTION                                                                \
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=test\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n" \
    "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:track\r\n"

typedef struct server {
    /* For HTTP, any file. For RTSP, H.264 with start codes and no reordering, at 30 fps. */
    pxl_bytes content;
    size_t ends_at; /* if not 0, no more of it is sent */
    bool stalls;    /* there, rather than hanging up */
    bool is_mute;   /* it accepts, and never answers */

    int port;
    int listener;
    pthread_t thread;
    atomic_int connections;
    struct connection {
        const struct server *server;
        int socket;
        pthread_t thread;
    } accepted[MOST_CONNECTIONS];
} server;

void start_server(server *self);
void stop_server(server *self);

#endif
