#include "viewer.h"

#include "base/checked.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_SIZE ((size_t)64 << 10)
#define GLANCE_SECONDS 0.5
#define OPENING "--" BOUNDARY "\r\n"

typedef struct viewer {
    http_server *server;
    struct MHD_Connection *connection;
    bookmark place;
    picture *sending;
    const char *unsent;
    size_t unsent_size;
} viewer;

static bool has_hung_up(const viewer *self)
{
    const union MHD_ConnectionInfo *info =
        mhd.get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return !info || poll(&(struct pollfd){info->connect_fd, POLLRDHUP, 0}, 1, 0) > 0;
}

/* Null when the viewer or the server has gone. */
static picture *await_next(viewer *self)
{
    board *shown = self->server->board;
    bookmark *place = &self->place;
    picture *next;
    while (!(next = await_picture(shown, place, GLANCE_SECONDS))) {
        if (board_is_closed(shown) || has_hung_up(self))
            return NULL;
        /* Players want several parts before they show the first, so a still picture repeats. */
        if (place->count == 1 && state_of(shown, place->first) == STREAM_STILL)
            place->seen[place->first] = 0;
    }
    return next;
}

/* It may wait, since the connection has its own thread. The wait does not count as idle time:
 * libmicrohttpd sends the block before it next looks at its timer. */
static ssize_t fill_block(void *user, uint64_t position, char *block, size_t capacity)
{
    (void)position;
    viewer *self = user;
    if (self->unsent_size == 0) {
        release_picture(&self->sending);
        self->sending = await_next(self);
        if (!self->sending)
            return MHD_CONTENT_READER_END_OF_STREAM;
        self->unsent = self->sending->part;
        self->unsent_size = self->sending->part_size;
    }
    const size_t size = pxl_min(self->unsent_size, capacity);
    memcpy(block, self->unsent, size);
    self->unsent += size;
    self->unsent_size -= size;
    return (ssize_t)size;
}

static void dismiss(void *user)
{
    viewer *self = user;
    atomic_fetch_sub(&self->server->viewers, 1);
    release_picture(&self->sending);
    free(self);
}

struct MHD_Response *admit_viewer(http_server *server, struct MHD_Connection *connection,
                                  size_t first, size_t count)
{
    viewer *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (viewer){server, connection, .place = {.first = first, .count = count},
                     .unsent = OPENING, .unsent_size = strlen(OPENING)};
    struct MHD_Response *response = NULL;
    if (atomic_fetch_add(&server->viewers, 1) < server->max_viewers)
        response = mhd.create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, fill_block, self,
                                                     dismiss);
    if (!response) {
        dismiss(self);
        return NULL;
    }
    /* Not in chunks, which simple MJPEG clients do not understand. */
    mhd.set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return response;
}
