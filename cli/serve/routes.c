/* From a request to its answer. No answer repeats any part of a request, and none is a file. */
#include "http.h"

#include "base/checked.h"
#include "base/platform.h"
#include "figures.h"
#include "report.h"
#include "viewer.h"

#include <stdlib.h>
#include <string.h>

#define TEXT "text/plain; charset=utf-8"
/* How long a snapshot waits for a stream's first frame. */
#define SNAPSHOT_SECONDS 10
#define POLICY                                                                                   \
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src 'self' " \
    "data:; connect-src 'self'; base-uri 'none'; form-action 'none'"

extern const unsigned char embedded_page[];

typedef struct request {
    http_server *server;
    struct MHD_Connection *connection;
    size_t first; /* the streams that it is about: one, or all */
    size_t count;
} request;

typedef struct answer {
    unsigned status;
    const char *type; /* null for the route's own */
    struct MHD_Response *response;
} answer;

static answer refuse(unsigned status, const char *sentence)
{
    char line[1024];
    snprintf(line, sizeof line, "%s\n", sentence);
    return (answer){status, TEXT,
                    mhd.create_response_from_buffer(strlen(line), line, MHD_RESPMEM_MUST_COPY)};
}

static answer grant(struct MHD_Response *response)
{
    return (answer){MHD_HTTP_OK, NULL, response};
}

static answer give_page(const request *asked)
{
    (void)asked;
    return grant(mhd.create_response_from_buffer(strlen((const char *)embedded_page),
                                                 (void *)embedded_page, MHD_RESPMEM_PERSISTENT));
}

static answer give_frames(const request *asked)
{
    struct MHD_Response *response =
        admit_viewer(asked->server, asked->connection, asked->first, asked->count);
    return response ? grant(response)
                    : refuse(MHD_HTTP_SERVICE_UNAVAILABLE,
                             "There are too many viewers; try later, or raise --max-viewers.");
}

static void release_snapshot(void *user)
{
    picture *sent = user;
    release_picture(&sent);
}

static answer give_snapshot(const request *asked)
{
    board *shown = asked->server->board;
    bookmark place = {.first = asked->first, .count = 1};
    const double deadline = pxl_seconds() + SNAPSHOT_SECONDS;
    stream_figures stream;
    picture *newest;
    do {
        read_figures(shown, asked->first, &stream);
        newest = await_picture(shown, &place, 0.1);
    } while (!newest && stream.state == STREAM_STARTING && pxl_seconds() < deadline &&
             !board_is_closed(shown));
    if (!newest)
        return refuse(MHD_HTTP_SERVICE_UNAVAILABLE,
                      *stream.reason ? stream.reason : "The stream has no frame yet; try again.");
    struct MHD_Response *response = mhd.create_response_from_buffer_with_free_callback_cls(
        newest->jpeg.size, (void *)newest->jpeg.data, release_snapshot, newest);
    if (!response)
        release_picture(&newest);
    return grant(response);
}

static answer give_figures(http_server *server, void (*write)(FILE *, const server_figures *))
{
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return grant(NULL);
    write(file,
          &(server_figures){server->board, &server->device, pxl_seconds() - server->started_at,
                            atomic_load(&server->viewers)});
    const bool is_whole = !ferror(file);
    struct MHD_Response *response = NULL;
    if (fclose(file) == 0 && is_whole)
        response = mhd.create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY);
    free(text);
    return grant(response);
}

static answer give_statistics(const request *asked)
{
    return give_figures(asked->server, write_statistics);
}

static answer give_metrics(const request *asked)
{
    return give_figures(asked->server, write_metrics);
}

/* '#' stands for a stream's number. The page has routes of its own: it needs every stream on one
 * connection, under a type that browsers hand to a script untouched. */
static const struct route {
    const char *pattern;
    const char *type;
    answer (*give)(const request *asked);
} routes[] = {
    {"/", "text/html; charset=utf-8", give_page},
    {"/stream/#.mjpg", "multipart/x-mixed-replace; boundary=" BOUNDARY, give_frames},
    {"/snapshot/#.jpg", "image/jpeg", give_snapshot},
    {"/stats.json", "application/json", give_statistics},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", give_metrics},
    {"/page/frames", "application/octet-stream", give_frames},
    {"/page/frames/#", "application/octet-stream", give_frames},
};

static bool match(const char *pattern, const char *path, request *asked)
{
    const size_t streams = stream_count(asked->server->board);
    asked->first = 0;
    asked->count = streams;
    for (; *pattern; pattern++) {
        if (*pattern != '#') {
            if (*path++ != *pattern)
                return false;
            continue;
        }
        const size_t digits = strspn(path, "0123456789");
        asked->first = strtoul(path, NULL, 10);
        asked->count = 1;
        if (digits == 0 || asked->first >= streams)
            return false;
        path += digits;
    }
    return !*path;
}

static const char *value_of(const request *asked, enum MHD_ValueKind kind, const char *name)
{
    return mhd.lookup_connection_value(asked->connection, kind, name);
}

static bool only_reads(const char *method)
{
    return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static bool find_refusal(const request *asked, const char *method, answer *refusal)
{
    const guard *rules = &asked->server->guard;
    if (!host_is_allowed(rules, value_of(asked, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)))
        *refusal = refuse(MHD_HTTP_FORBIDDEN, "This server does not go by that name; use its IP "
                                              "address, or give the name to --allow-hosts.");
    else if (!token_is_right(rules, value_of(asked, MHD_HEADER_KIND, MHD_HTTP_HEADER_AUTHORIZATION),
                             value_of(asked, MHD_GET_ARGUMENT_KIND, "token")))
        *refusal = refuse(MHD_HTTP_UNAUTHORIZED,
                          "The token is missing or wrong; add ?token=TOKEN to the address, or send "
                          "'Authorization: Bearer TOKEN'.");
    else if (!only_reads(method))
        *refusal = refuse(MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are answered.");
    else
        return false;
    return true;
}

static answer follow_route(request *asked, const char *path)
{
    for (const struct route *each = routes; each < routes + PXL_COUNT(routes); each++) {
        if (!match(each->pattern, path, asked))
            continue;
        answer given = each->give(asked);
        given.type = given.type ? given.type : each->type;
        return given;
    }
    char sentence[256];
    snprintf(sentence, sizeof sentence,
             "There is no such page; try /, /stats.json, /metrics, or /stream/N.mjpg and "
             "/snapshot/N.jpg with N from 0 to %zu.",
             stream_count(asked->server->board) - 1);
    return refuse(MHD_HTTP_NOT_FOUND, sentence);
}

static enum MHD_Result send_answer(struct MHD_Connection *connection, answer given)
{
    if (!given.response)
        return MHD_NO;
    const char *const headers[][2] = {
        {"Content-Type", given.type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Content-Security-Policy", POLICY},
        {"WWW-Authenticate", given.status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
        {"Allow", given.status == MHD_HTTP_METHOD_NOT_ALLOWED ? "GET, HEAD" : NULL},
        {"Retry-After", given.status == MHD_HTTP_SERVICE_UNAVAILABLE ? "1" : NULL}};
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; i < PXL_COUNT(headers) && result == MHD_YES; i++)
        if (headers[i][1])
            result = mhd.add_response_header(given.response, headers[i][0], headers[i][1]);
    if (result == MHD_YES)
        result = mhd.queue_response(connection, given.status, given.response);
    mhd.destroy_response(given.response);
    return result;
}

/* It is called when the headers have come, and again when the whole request has. An answer to the
 * first call closes the connection, which suits a refusal. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_size, void **has_passed)
{
    (void)version;
    (void)body;
    request asked = {.server = user, .connection = connection};
    if (*has_passed)
        return *body_size > 0 ? MHD_NO : send_answer(connection, follow_route(&asked, path));
    answer refusal;
    if (find_refusal(&asked, method, &refusal))
        return send_answer(connection, refusal);
    *has_passed = user;
    return MHD_YES;
}

pxl_status start_http(http_server *self, int listener)
{
    self->started_at = pxl_seconds();
    self->daemon =
        mhd.start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                         0, NULL, NULL, on_request, self, MHD_OPTION_LISTEN_SOCKET, listener,
                         MHD_OPTION_CONNECTION_LIMIT, self->max_viewers + SPARE_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, self->idle_seconds, MHD_OPTION_END);
    return self->daemon ? PXL_OK
                        : FAIL(PXL_ERROR_MEMORY, "cannot start the web server; check the limits on "
                                                 "threads and open files (ulimit -u, ulimit -n)");
}

void stop_http(http_server *self)
{
    if (!self->daemon)
        return;
    close_board(self->board);
    mhd.stop_daemon(self->daemon);
    self->daemon = NULL;
}
