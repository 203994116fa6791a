/* Running `pixlane serve` on a free loopback port, and talking to it. There is one at a time. No
 * wait here is a measure of speed: each gives up only after a minute. */
#ifndef TESTS_SERVE_CLIENT_H
#define TESTS_SERVE_CLIENT_H

#include "cli/shell.h"

#include <stdio.h>

#define SERVER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_server)

#define EVENTUALLY(condition)                  \
    for (int tries = 0; !(condition); tries++) \
    wait_a_moment(tries, #condition)

extern int server_port;

/* `arguments` are as a shell takes them. Skips the test if there is no libmicrohttpd. */
void start_serving(const char *arguments);
void serve_with(const char *environment, int port, const char *arguments);

/* Fails unless the status is 0. Returns all that the server said. */
const char *stop_serving(int signal_number);

/* For a server that is expected to end by itself. */
outcome serve_briefly(const char *arguments);

int leave_server(void **state);
void wait_a_moment(int tries, const char *condition);

typedef struct reply {
    int status;
    const char *headers;
    pxl_bytes body;
    const char *text; /* `body` again */
} reply;

/* Its receive buffer is small, so that not reading soon holds the server up. */
FILE *open_connection(void);

/* `request` is its lines, without the blank one that ends it. */
reply ask(const char *request);
reply get(const char *path);
bool statistics_have(const char *text);

/* Opens a multipart stream, for next_jpeg() and fclose(). */
FILE *watch(const char *path);
pxl_bytes next_jpeg(FILE *stream);

/* Serves a recording of so many frames, which must loop and never outrun its rate. A busy machine
 * can only make it slower, so that holds on any. */
void check_looping(const char *input, double fps, size_t frames);

#endif
