#include "serve/client.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LOG "../server-log"
#define PATIENCE_SECONDS 60
#define MOMENTS_A_SECOND 50
#define ANNOUNCEMENT "at http://127.0.0.1:"
/* A bundle keeps libmicrohttpd apart, where it cannot affect the host's curl and ffmpeg. */
#define COMMAND "exec env LD_LIBRARY_PATH=\"$1/http-lib:$LD_LIBRARY_PATH\" %spixlane serve"

int server_port;
static pid_t server;

void wait_a_moment(int tries, const char *condition)
{
    if (tries == PATIENCE_SECONDS * MOMENTS_A_SECOND)
        fail_msg("this never came true: %s", condition);
    usleep(1000000 / MOMENTS_A_SECOND);
}

static const char *server_log(void)
{
    return (const char *)read_file(LOG).data;
}

static bool has_announced_itself(void)
{
    siginfo_t ended = {0};
    waitid(P_PID, (id_t)server, &ended, WEXITED | WNOHANG | WNOWAIT);
    const char *log = server_log();
    const char *address = strstr(log, ANNOUNCEMENT);
    if (ended.si_pid && strstr(log, "libmicrohttpd"))
        skip();
    if (ended.si_pid)
        fail_msg("the server ended: %s", log);
    if (!address || !strchr(address, '\n'))
        return false;
    server_port = (int)strtol(address + strlen(ANNOUNCEMENT), NULL, 10);
    return true;
}

void serve_with(const char *environment, int port, const char *arguments)
{
    write_file(LOG, LITERAL(""));
    server = start_shell(text_of(COMMAND " --port %d 2>>" LOG " %s", environment, port, arguments));
    EVENTUALLY(has_announced_itself());
}

void start_serving(const char *arguments)
{
    serve_with("", 0, arguments);
}

const char *stop_serving(int signal_number)
{
    assert_int_equal(kill(server, signal_number), 0);
    const int status = await_shell(server).status;
    server = 0;
    if (status != 0)
        fail_msg("status %d: %s", status, server_log());
    return server_log();
}

outcome serve_briefly(const char *arguments)
{
    const outcome got = shell(text_of(COMMAND " %s", "", arguments));
    if (strstr(got.errors, "libmicrohttpd"))
        skip();
    return got;
}

int leave_server(void **state)
{
    if (server > 0) {
        kill(server, SIGKILL);
        waitpid(server, NULL, 0);
    }
    server = 0;
    return leave_scratch(state);
}

FILE *open_connection(void)
{
    const int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(made, SOL_SOCKET, SO_RCVBUF, &(int){128 << 10}, sizeof(int));
    setsockopt(made, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
               sizeof(struct timeval));
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons(server_port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(connect(made, (const struct sockaddr *)&address, sizeof address), 0);
    return fdopen(made, "r");
}

static FILE *send_request(const char *request)
{
    FILE *connection = open_connection();
    const char *whole = text_of("%s\r\n\r\n", request);
    assert_int_equal(send(fileno(connection), whole, strlen(whole), MSG_NOSIGNAL), strlen(whole));
    return connection;
}

static const char *request_for(const char *path)
{
    return text_of("GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d", path, server_port);
}

static const char *read_line(FILE *connection)
{
    char line[1024];
    assert_non_null(fgets(line, sizeof line, connection));
    return text_of("%s", line);
}

static const char *read_headers(FILE *connection)
{
    const char *headers = "";
    for (const char *line; strcmp(line = read_line(connection), "\r\n") != 0;)
        headers = text_of("%s%s", headers, line);
    return headers;
}

static pxl_bytes read_body(FILE *connection, const char *headers)
{
    const char *field = "Content-Length: ";
    assert_contains(headers, field);
    const size_t size = strtoul(strstr(headers, field) + strlen(field), NULL, 10);
    uint8_t *body = scratch_memory(size + 1);
    assert_int_equal(fread(body, 1, size, connection), size);
    return (pxl_bytes){body, size};
}

reply ask(const char *request)
{
    FILE *connection = send_request(request);
    const char *headers = read_headers(connection);
    const pxl_bytes body = read_body(connection, headers);
    fclose(connection);
    return (reply){(int)strtol(headers + strlen("HTTP/1.1 "), NULL, 10), headers, body,
                   (const char *)body.data};
}

reply get(const char *path)
{
    return ask(request_for(path));
}

bool statistics_have(const char *text)
{
    return strstr(get("/stats.json").text, text) != NULL;
}

FILE *watch(const char *path)
{
    FILE *stream = send_request(request_for(path));
    const char *headers = read_headers(stream);
    assert_contains(headers, " 200 OK\r\n");
    assert_contains(headers, "Content-Type: multipart/x-mixed-replace; boundary=pixlane-frame\r\n");
    assert_string_equal(read_line(stream), "--pixlane-frame\r\n");
    return stream;
}

pxl_bytes next_jpeg(FILE *stream)
{
    const char *headers = read_headers(stream);
    assert_contains(headers, "Content-Type: image/jpeg\r\n");
    const pxl_bytes jpeg = read_body(stream, headers);
    assert_string_equal(read_line(stream), "\r\n");
    assert_string_equal(read_line(stream), "--pixlane-frame\r\n");
    return jpeg;
}

static double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void check_looping(const char *input, double fps, size_t frames)
{
    const double start = seconds_now();
    start_serving(input);
    FILE *stream = watch("/stream/0.mjpg");
    for (size_t i = 0; i <= 3 * frames; i++)
        next_jpeg(stream);
    fclose(stream);
    const double made = strtod(strstr(get("/stats.json").text, "\"frames\": ") + 10, NULL);
    assert_true(made > 3 * frames);
    assert_true(made - 1 <= (seconds_now() - start) * fps);
    assert_null(strstr(stop_serving(SIGTERM), "offline"));
}
