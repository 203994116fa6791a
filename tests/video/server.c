#include "video/server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUEST_SIZE 4096
#define TICKS_A_FRAME 3000

static void put(int socket, const void *bytes, size_t size)
{
    (void)send(socket, bytes, size, MSG_NOSIGNAL);
}

static bool read_request(int socket, char request[REQUEST_SIZE])
{
    memset(request, 0, REQUEST_SIZE);
    for (size_t size = 0; !strstr(request, "\r\n\r\n"); size++)
        if (size == REQUEST_SIZE - 1 || recv(socket, request + size, 1, 0) != 1)
            return false;
    return true;
}

static size_t number_after(const char *request, const char *field)
{
    const char *found = strstr(request, field);
    return found ? strtoul(found + strlen(field), NULL, 10) : 0;
}

static size_t end_of(const server *self)
{
    return self->ends_at ? self->ends_at : self->content.size;
}

static void answer_http(const server *self, int socket, const char *request)
{
    const size_t size = self->content.size;
    const size_t first = number_after(request, "Range: bytes=");
    char header[256] = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";
    const bool is_found = !strstr(request, "absent") && first < size;
    if (is_found)
        snprintf(header, sizeof header,
                 "HTTP/1.1 206 Partial Content\r\nContent-Range: bytes %zu-%zu/%zu\r\n"
                 "Content-Length: %zu\r\nConnection: close\r\n\r\n",
                 first, size - 1, size, size - first);
    put(socket, header, strlen(header));
    if (is_found && first < end_of(self))
        put(socket, self->content.data + first, end_of(self) - first);
}

/* One RTP packet for each unit, interleaved with the replies. */
static void play(const server *self, int socket)
{
    const uint8_t *end = self->content.data + end_of(self);
    const uint8_t *next = memmem(self->content.data, end_of(self), "\0\0\1", 3);
    for (uint32_t sequence = 0, time = 0; next; sequence++) {
        const uint8_t *unit = next + 3;
        next = memmem(unit, (size_t)(end - unit), "\0\0\1", 3);
        const size_t size = (size_t)((next ? next - (next[-1] == 0) : end) - unit);
        const bool is_picture = (*unit & 0x1F) <= 5;
        const uint32_t header[4] = {htonl((uint32_t)'$' << 24 | (uint32_t)(size + 12)),
                                    htonl(0x80600000 | (uint32_t)is_picture << 23 | sequence),
                                    htonl(time), htonl(1)};
        put(socket, header, sizeof header);
        put(socket, unit, size);
        time += is_picture ? TICKS_A_FRAME : 0;
    }
}

/* False once the stream has been played. */
static bool answer_rtsp(const server *self, int socket, const char *request)
{
    const bool describes = strncmp(request, "DESCRIBE", 8) == 0;
    char reply[1024];
    snprintf(reply, sizeof reply,
             "RTSP/1.0 200 OK\r\nCSeq: %zu\r\nSession: 1\r\n%sContent-Length: %zu\r\n\r\n%s",
             number_after(request, "CSeq: "),
             strncmp(request, "SETUP", 5) == 0 ? "Transport: RTP/AVP/TCP;interleaved=0-1\r\n" : "",
             describes ? strlen(DESCRIPTION) : 0, describes ? DESCRIPTION : "");
    put(socket, reply, strlen(reply));
    if (strncmp(request, "PLAY", 4) != 0)
        return true;
    play(self, socket);
    return false;
}

static void *serve(void *argument)
{
    const struct connection *own = argument;
    const server *self = own->server;
    char request[REQUEST_SIZE];
    for (bool goes_on = !self->is_mute; goes_on && read_request(own->socket, request);) {
        const bool is_http = strncmp(request, "GET", 3) == 0;
        if (is_http)
            answer_http(self, own->socket, request);
        goes_on = !is_http && answer_rtsp(self, own->socket, request);
    }
    if (!self->stalls && !self->is_mute)
        shutdown(own->socket, SHUT_WR);
    return NULL;
}

static void *accept_connections(void *argument)
{
    server *self = argument;
    for (int socket; self->connections < MOST_CONNECTIONS &&
                     (socket = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct connection *own = &self->accepted[self->connections++];
        *own = (struct connection){.server = self, .socket = socket};
        if (pthread_create(&own->thread, NULL, serve, own) != 0)
            abort();
    }
    return NULL;
}

void start_server(server *self)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    self->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(self->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(self->listener, (struct sockaddr *)&address, &size), 0);
    assert_int_equal(listen(self->listener, 8), 0);
    self->port = ntohs(address.sin_port);
    assert_int_equal(pthread_create(&self->thread, NULL, accept_connections, self), 0);
}

void stop_server(server *self)
{
    shutdown(self->listener, SHUT_RDWR);
    pthread_join(self->thread, NULL);
    close(self->listener);
    for (int i = 0; i < self->connections; i++) {
        shutdown(self->accepted[i].socket, SHUT_RDWR);
        pthread_join(self->accepted[i].thread, NULL);
        close(self->accepted[i].socket);
    }
}
