/* pixlane serve: a player for each input and a web server, with the board between them. */
#include "commands.h"

#include "base/checked.h"
#include "drivers.h"
#include "figures.h"
#include "http.h"
#include "interrupt.h"
#include "player.h"
#include "report.h"
#include "steps.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define DEFAULT_MAX_VIEWERS 256
#define DEFAULT_IDLE_SECONDS 30
#define LONGEST_IDLE_SECONDS 86400
#define TICK_MILLISECONDS 50
/* Beside connections: for drivers, and for each input. */
#define OWN_DESCRIPTORS 64
#define INPUT_DESCRIPTORS 4

typedef struct player_thread {
    const struct service *service;
    const endpoint *input;
    pthread_t thread;
    atomic_int status;
    atomic_bool has_ended;
} player_thread;

typedef struct service {
    const arguments *given;
    socket_address address;
    pxl_device *device;
    http_server http;
    player_thread players[MOST_STREAMS];
    size_t started;
} service;

static pxl_status check_inputs(const arguments *given)
{
    if (given->inputs.count == 0)
        return WRONG_CALL("an input is needed, as in 'pixlane serve test:'");
    if (given->inputs.count > MOST_STREAMS)
        return WRONG_CALL("there are %zu inputs, and a server takes at most %d; split them up, or "
                          "give a folder to play its files in turn",
                          given->inputs.count, MOST_STREAMS);
    size_t readers = given->input_list && strcmp(given->input_list, "-") == 0;
    for (size_t i = 0; i < given->inputs.count; i++)
        readers += strcmp(given->inputs.items[i].name, "-") == 0;
    return readers <= 1 ? PXL_OK : WRONG_CALL("standard input can be read only once");
}

static pxl_status check_steps_give_pictures(const arguments *given)
{
    TRY(check_steps(given));
    pxl_sink *sink;
    pxl_flow *flow;
    TRY(pxl_sink_open("null:", NULL, &sink));
    const pxl_status status = create_flow(given, NULL, &sink, &flow);
    pxl_flow_destroy(&flow);
    pxl_sink_close(&sink);
    if (status == PXL_ERROR_ARGUMENT)
        return WRONG_CALL("'%s' gives a table, and a server shows pictures; use 'pixlane run'",
                          given->steps[given->step_count - 1]);
    return status;
}

/* Otherwise a crowd of viewers could leave no descriptor for opening a camera again. */
static pxl_status reserve_descriptors(const service *self)
{
    const size_t wanted = self->http.max_viewers + SPARE_CONNECTIONS + OWN_DESCRIPTORS +
                          INPUT_DESCRIPTORS * self->given->inputs.count;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return PXL_OK;
    limit.rlim_cur = wanted;
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        return PXL_OK;
    return FAIL(PXL_ERROR_UNSUPPORTED,
                "%u viewers need %zu open files, and %zu are allowed; lower --max-viewers, or "
                "raise 'ulimit -n'",
                self->http.max_viewers, wanted, (size_t)limit.rlim_max);
}

static pxl_status prepare(service *self)
{
    const settings *global = &self->given->global;
    const serve_settings *asked = &global->serve;
    http_server *http = &self->http;
    http->max_viewers = asked->max_viewers ? asked->max_viewers : DEFAULT_MAX_VIEWERS;
    http->idle_seconds = asked->idle_timeout > 0
                             ? (unsigned)fmin(ceil(asked->idle_timeout), LONGEST_IDLE_SECONDS)
                             : DEFAULT_IDLE_SECONDS;
    TRY(check_steps_give_pictures(self->given));
    TRY(check_inputs(self->given));
    TRY(parse_address(asked->bind, asked->port, &self->address));
    TRY(set_up_guard(asked, &self->address, &http->guard));
    TRY(load_http());
    TRY(reserve_descriptors(self));
    TRY(create_board(&self->given->inputs, &http->board));
    TRY(open_device(global->device, global->memory, true, &self->device));
    http->device.struct_size = sizeof http->device;
    return pxl_device_describe(self->device, &http->device);
}

static void announce(const service *self)
{
    const settings *global = &self->given->global;
    const size_t count = self->given->inputs.count;
    char address[ADDRESS_TEXT_SIZE];
    spell_address(&self->address, address);
    /* Nobody could find a port that the system chose. The token stays out of logs. */
    if (!global->quiet || global->serve.port == 0)
        report("serving %zu stream%s on %s at http://%s/%s", count, plural(count),
               self->http.device.id, address, *self->http.guard.token ? "?token=..." : "");
}

static void *play(void *argument)
{
    player_thread *own = argument;
    own->status =
        play_input(own->service->given, own->input, own->service->device, own->service->http.board);
    own->has_ended = true;
    return NULL;
}

static pxl_status start(service *self)
{
    int listener;
    TRY(start_listening(&self->address, &listener));
    TRY(start_http(&self->http, listener));
    announce(self);
    for (; self->started < self->given->inputs.count; self->started++) {
        player_thread *each = &self->players[self->started];
        each->service = self;
        each->input = &self->given->inputs.items[self->started];
        if (pthread_create(&each->thread, NULL, play, each) != 0)
            return FAIL(PXL_ERROR_MEMORY, "cannot start a thread; check ulimit -u");
    }
    return PXL_OK;
}

/* Returns the exit status. A lost device ends the server, so that a supervisor can start another.
 */
static int watch(const service *self)
{
    while (!was_interrupted(NULL)) {
        size_t failures = 0;
        for (size_t i = 0; i < self->started; i++) {
            if (self->players[i].status == PXL_ERROR_DEVICE_LOST)
                return EXIT_FAILURE;
            failures += self->players[i].status != PXL_OK;
        }
        if (failures == self->started)
            return self->players[0].status == PXL_ERROR_ARGUMENT ? EXIT_WRONG_CALL : EXIT_FAILURE;
        poll(NULL, 0, TICK_MILLISECONDS);
    }
    return EXIT_SUCCESS;
}

/* Only a signal gets a player out of opening a pipe, so that is how they are always stopped. */
static void stop_players(service *self)
{
    if (self->started > 0 && !was_interrupted(NULL))
        raise(SIGTERM);
    for (size_t i = 0; i < self->started; i++) {
        while (!self->players[i].has_ended) {
            wake_if_interrupted(self->players[i].thread);
            poll(NULL, 0, 5);
        }
        pthread_join(self->players[i].thread, NULL);
    }
}

static int serve(const arguments *given)
{
    service self = {.given = given};
    pxl_status status = prepare(&self);
    if (status == PXL_OK) {
        catch_interrupts();
        status = start(&self);
    }
    const int exit_status = status == PXL_OK ? watch(&self) : conclude(status);
    stop_http(&self.http);
    stop_players(&self);
    if (status == PXL_OK && given->global.stats)
        print_totals(self.http.board);
    destroy_board(&self.http.board);
    pxl_device_close(&self.device);
    return exit_status;
}

const command serve_command = {
    .name = "serve",
    .bit = FOR_SERVE,
    .run = serve,
    .usage = "INPUT... [options] [-f STEP]... [--port N] [--bind ADDRESS]",
    .summary = "Show the inputs live in a browser, and as MJPEG streams",
    .details =
        "The inputs and steps are those of 'pixlane run'. Video plays at its own rate, in a loop,\n"
        "and an input that goes away is tried again. With N counting the inputs from 0:\n"
        "  /                a page with every stream\n"
        "  /stream/N.mjpg   multipart MJPEG\n"
        "  /snapshot/N.jpg  the newest frame\n"
        "  /stats.json      rates, latencies and drops\n"
        "  /metrics         the same for Prometheus\n\n"
        "An address that other machines can reach needs a token, or --no-token.\n\n"
        "Examples:\n"
        "  pixlane serve test: test: test: test:\n"
        "  pixlane serve clip.mp4 rtsp://camera/main --quality 75 --port 9000\n"
        "  pixlane serve /dev/video0 -f resize:width=640\n"
        "  pixlane serve /dev/video0 --bind 0.0.0.0 --token-file token.txt\n",
};
