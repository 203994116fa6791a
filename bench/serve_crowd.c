/* `pixlane serve` before a crowd on the loopback interface: do viewers who stop reading cost the
 * others their rate, or the server its memory? One thread plays all the viewers. */
#include "base/checked.h"
#include "base/platform.h"

#include <errno.h>
#include <math.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define READERS 150
#define STALLED 50
#define SETTLING_SECONDS 2
#define ROW_SECONDS 10
#define REQUEST "GET /stream/0.mjpg HTTP/1.1\r\nHost: localhost\r\n\r\n"
#define LENGTH_FIELD "Content-Length: "

typedef struct viewer {
    char line[512]; /* of the headers, so far */
    size_t line_length;
    size_t jpeg_size; /* once its header has come */
    size_t jpeg_left;
    uint64_t frames;
    uint64_t bytes;
} viewer;

static pid_t server;
static uint16_t port;
static viewer viewers[READERS];
static struct pollfd sockets[READERS];

static _Noreturn void stop(const char *reason)
{
    fprintf(stderr, "serve-crowd: %s\n", reason);
    if (server > 0)
        kill(server, SIGTERM);
    exit(EXIT_FAILURE);
}

static void start_server(char *program)
{
    int ends[2];
    if (pipe(ends) != 0)
        stop(strerror(errno));
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDERR_FILENO);
    /* The stalled viewers would otherwise be dropped before the end. */
    char *const words[] = {program,      "serve",          "test:", "--port", "0",
                           "--no-token", "--idle-timeout", "600",   NULL};
    if (posix_spawn(&server, program, &files, NULL, words, environ) != 0)
        stop("cannot start the pixlane command that was named");
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    FILE *messages = fdopen(ends[0], "r");
    char line[1024] = "the server said nothing";
    while (!strstr(line, "http://"))
        if (!messages || !fgets(line, sizeof line, messages))
            stop(line);
    port = (uint16_t)strtoul(strrchr(line, ':') + 1, NULL, 10);
    printf("\nserve: test: at 1280x720, 30 fps and quality 90\n%s", line);
}

static int connect_viewer(void)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int made = socket(AF_INET, SOCK_STREAM, 0);
    if (made < 0 || connect(made, (const struct sockaddr *)&address, sizeof address) != 0 ||
        send(made, REQUEST, strlen(REQUEST), MSG_NOSIGNAL) < 0)
        stop(strerror(errno));
    return made;
}

static void take_header_byte(viewer *self, char byte)
{
    if (self->line_length < sizeof self->line - 1)
        self->line[self->line_length++] = byte;
    if (byte != '\n')
        return;
    self->line[self->line_length] = '\0';
    self->line_length = 0;
    if (strncmp(self->line, LENGTH_FIELD, strlen(LENGTH_FIELD)) == 0) {
        self->jpeg_size = strtoul(self->line + strlen(LENGTH_FIELD), NULL, 10);
    } else if (strcmp(self->line, "\r\n") == 0) {
        self->jpeg_left = self->jpeg_size;
        self->jpeg_size = 0;
    }
}

static void receive(viewer *self, int from)
{
    static char bytes[1 << 19];
    const ssize_t size = recv(from, bytes, sizeof bytes, 0);
    if (size <= 0)
        stop("the server hung up on a viewer");
    self->bytes += (uint64_t)size;
    for (size_t at = 0; at < (size_t)size;) {
        const size_t skipped = pxl_min(self->jpeg_left, (size_t)size - at);
        at += skipped;
        self->jpeg_left -= skipped;
        if (skipped == 0)
            take_header_byte(self, bytes[at++]);
        else if (self->jpeg_left == 0)
            self->frames++;
    }
}

/* Returns the seconds that it took. */
static double watch(size_t readers, double seconds)
{
    for (size_t i = 0; i < readers; i++)
        viewers[i].frames = viewers[i].bytes = 0;
    const double start = pxl_seconds();
    while (pxl_seconds() < start + seconds) {
        poll(sockets, readers, 10);
        for (size_t i = 0; i < readers; i++)
            if (sockets[i].revents)
                receive(&viewers[i], sockets[i].fd);
    }
    return pxl_seconds() - start;
}

static double server_megabytes(void)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", server);
    FILE *status = fopen(line, "r");
    double megabytes = NAN;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            megabytes = strtod(line + strlen("VmRSS:"), NULL) * 1024 / 1e6;
    if (status)
        fclose(status);
    return megabytes;
}

static void measure(size_t readers, size_t stalled)
{
    const double seconds = watch(readers, ROW_SECONDS);
    uint64_t frames = 0;
    uint64_t fewest = UINT64_MAX;
    uint64_t bytes = 0;
    for (size_t i = 0; i < readers; i++) {
        frames += viewers[i].frames;
        fewest = pxl_min(fewest, viewers[i].frames);
        bytes += viewers[i].bytes;
    }
    printf("%7zu %8zu %9.1f %12.1f %7.0f %10.1f\n", readers, stalled,
           (double)frames / (double)readers / seconds, (double)fewest / seconds,
           (double)bytes / seconds / 1e6, server_megabytes());
    fflush(stdout);
}

static void add_readers(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        sockets[i] = (struct pollfd){.fd = connect_viewer(), .events = POLLIN};
    watch(to, SETTLING_SECONDS);
}

int main(int count, char **words)
{
    if (count != 2)
        stop("give the path of the pixlane command");
    start_server(words[1]);
    printf("reading  stalled  mean fps  slowest fps    MB/s  server MB\n");
    add_readers(0, 1);
    measure(1, 0);
    add_readers(1, READERS);
    measure(READERS, 0);
    /* One at a time, so that each stalls on a frame of its own, which is the worst for memory. */
    for (size_t i = 0; i < STALLED; i++) {
        connect_viewer();
        watch(READERS, 0.05);
    }
    watch(READERS, SETTLING_SECONDS);
    for (int row = 0; row < 3; row++)
        measure(READERS, STALLED);
    int status = 1;
    kill(server, SIGTERM);
    waitpid(server, &status, 0);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
