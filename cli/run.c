/* pixlane run: refuses what can be refused before any work is done, then starts the workers. */
#include "commands.h"

#include "base/checked.h"
#include "base/platform.h"
#include "base/text.h"
#include "drivers.h"
#include "interrupt.h"
#include "job.h"
#include "report.h"

#include <pixlane/camera.h>

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_PACED 256
/* More would leave each too little of the device, which a few keep busy. */
#define MOST_WITH_STEPS 8

static pxl_status check_endpoints(const arguments *given)
{
    if (given->inputs.count == 0)
        return WRONG_CALL("an input is needed, as in 'pixlane run photo.png -o photo.jpg'");
    if (given->outputs.count == 0)
        return WRONG_CALL("an output is needed: add -o NAME, as in '-o out/%%04d.jpg'");
    size_t readers = given->input_list && strcmp(given->input_list, "-") == 0;
    for (size_t i = 0; i < given->inputs.count; i++)
        readers += strcmp(given->inputs.items[i].name, "-") == 0;
    return readers <= 1 ? PXL_OK : WRONG_CALL("standard input can be read only once");
}

static bool is_fifo(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISFIFO(about.st_mode);
}

/* An input that cannot be listed fails in its own turn, without stopping the others. */
static pxl_status unless_unreadable(pxl_status status)
{
    return status == PXL_ERROR_IO ? PXL_OK : status;
}

static pxl_status protect_step_image(void *user, const char *path)
{
    job *self = user;
    if (self->given->inputs.count > 1 && is_fifo(path))
        return WRONG_CALL("%s is a pipe, which cannot serve as a step's image for several inputs; "
                          "write it to a file first",
                          path);
    return protect_input(&self->claims, path);
}

static pxl_status protect_inputs(job *self, const pxl_flow *flow)
{
    if (self->given->input_list)
        TRY(protect_input(&self->claims, self->given->input_list));
    for (size_t i = 0; i < self->given->inputs.count; i++) {
        const endpoint *input = &self->given->inputs.items[i];
        const pxl_source_options *options = &input->settings.source;
        TRY(unless_unreadable(
            pxl_source_list_files(input->name, options, protect_input, &self->claims)));
        TRY(unless_unreadable(
            pxl_flow_list_files(flow, input->name, options, protect_step_image, self)));
    }
    return PXL_OK;
}

static pxl_status claim_for_images(void *user, const char *path)
{
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return WRONG_CALL("standard output is a terminal; redirect it to a file or a pipe");
    return claim_output(user, path);
}

static pxl_status check_writable(void *sink, const char *path)
{
    return pxl_sink_check_path(sink, path);
}

/* One table for all inputs is written last, so what would stop that must stop the run now. Any
 * other file is tried just before its own input is worked on. */
static pxl_status check_gathered_tables(const job *self)
{
    const endpoint *first = &self->given->inputs.items[0];
    for (size_t i = 0; i < self->given->outputs.count; i++) {
        const char *name = self->given->outputs.items[i].name;
        pxl_sink *sink = self->gatherers[i];
        if (sink && !pxl_name_contains(name, "{dir}") && !pxl_name_contains(name, "{channel}"))
            TRY(pxl_sink_list_files(sink, first->name, NULL, check_writable, sink));
    }
    return PXL_OK;
}

/* A sink that many inputs' tables go into is kept, to gather them. */
static pxl_status rehearse_output(job *self, pxl_sink **sink)
{
    const endpoint_list *inputs = &self->given->inputs;
    pxl_sink_info info = {.struct_size = sizeof info};
    TRY(pxl_sink_describe(*sink, &info));
    self->encoding_outputs += info.needs_device;
    self->passing_outputs += info.passes_jpeg;
    self->table_outputs += info.takes_tables;
    self->claims.outputs_are_distinct =
        info.numbered && inputs->count == 1 && self->given->outputs.count == 1;
    for (size_t i = 0; i < (info.gathers ? 1 : inputs->count); i++) {
        const endpoint *input = &inputs->items[i];
        TRY(unless_unreadable(pxl_sink_list_files(
            *sink, input->name, &input->settings.source,
            info.takes_tables ? claim_output : claim_for_images, &self->claims)));
    }
    if (!info.gathers || inputs->count == 1)
        pxl_sink_close(sink);
    return PXL_OK;
}

static pxl_status rehearse(job *self)
{
    const endpoint_list *outputs = &self->given->outputs;
    pxl_sink **sinks = self->gatherers = calloc(outputs->count, sizeof(pxl_sink *));
    if (!sinks)
        return NO_MEMORY();
    for (size_t i = 0; i < outputs->count; i++) {
        pxl_sink_options options = sink_options_of(&outputs->items[i]);
        options.claim = claim_output;
        options.cancel = was_interrupted;
        options.user = &self->claims;
        if (pxl_sink_open(outputs->items[i].name, &options, &sinks[i]) != PXL_OK)
            return PXL_ERROR_ARGUMENT;
    }
    pxl_flow *flow;
    pxl_status status = create_flow(self->given, NULL, sinks, &flow);
    if (status == PXL_OK)
        status = protect_inputs(self, flow);
    pxl_flow_destroy(&flow);
    for (size_t i = 0; i < outputs->count && status == PXL_OK; i++)
        status = rehearse_output(self, &sinks[i]);
    return status;
}

/* Opening a GPU takes about half a second, so it is left alone unless it is named or pays. */
static pxl_status open_device_if_wanted(job *self)
{
    const settings *global = &self->given->global;
    const char *name = global->device ? global->device : getenv("PIXLANE_DEVICE");
    const bool is_auto = !name || !*name || pxl_same_name(name, "auto");
    if (is_auto && !works_on_device(self))
        return PXL_OK;
    return open_device(is_auto && is_sooner_on_cpu(self) ? "cpu" : global->device, global->memory,
                       self->encoding_outputs > 0, &self->device);
}

static bool starts_with(const char *name, const char *scheme)
{
    return strncmp(name, scheme, strlen(scheme)) == 0;
}

/* Its frames come whether or not they are read. */
static bool is_live(const endpoint *input)
{
    if (strcmp(input->name, "test:") == 0)
        return input->settings.source.fps > 0;
    return starts_with(input->name, "rtsp://") || starts_with(input->name, "rtsps://") ||
           pxl_is_camera(input->name);
}

bool is_pipe(const endpoint *input)
{
    return strcmp(input->name, "-") == 0 || is_fifo(input->name);
}

/* In the order of their turns. */
typedef enum urgency {
    LIVE,
    PIPED,
    STORED,
    URGENCIES,
} urgency;

/* What comes at its own pace must not wait for another input to end, so it goes first and brings a
 * worker of its own. */
static pxl_status plan_workers(job *self)
{
    const endpoint_list *inputs = &self->given->inputs;
    self->turns = calloc(inputs->count, sizeof *self->turns);
    urgency *urgencies = calloc(inputs->count, sizeof *urgencies);
    if (!self->turns || !urgencies) {
        free(urgencies);
        return NO_MEMORY();
    }
    size_t counts[URGENCIES] = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        const endpoint *input = &inputs->items[i];
        urgencies[i] = is_live(input) ? LIVE : is_pipe(input) ? PIPED : STORED;
        counts[urgencies[i]]++;
    }
    const size_t paced = counts[LIVE] + counts[PIPED];
    size_t next_turn[URGENCIES] = {[PIPED] = counts[LIVE], [STORED] = paced};
    for (size_t i = 0; i < inputs->count; i++)
        self->turns[next_turn[urgencies[i]]++] = i;
    free(urgencies);
    if (counts[LIVE] > MOST_PACED)
        return WRONG_CALL("%zu inputs are live, and a run takes at most %d; split it up",
                          counts[LIVE], MOST_PACED);
    /* Each worker takes a share of --memory, so then files go one at a time. */
    const size_t for_files = self->given->global.memory ? 1
                             : self->given->step_count  ? pxl_min(pxl_core_count(), MOST_WITH_STEPS)
                                                        : pxl_core_count();
    self->worker_count = pxl_min(pxl_min(paced, MOST_PACED) + for_files, inputs->count);
    return PXL_OK;
}

static pxl_status prepare(job *self)
{
    const arguments *given = self->given;
    TRY(check_steps(given));
    TRY(check_endpoints(given));
    TRY(rehearse(self));
    TRY(check_gathered_tables(self));
    begin_writing(&self->claims);
    TRY(plan_workers(self));
    self->results = calloc(given->inputs.count, sizeof *self->results);
    return self->results ? open_device_if_wanted(self) : NO_MEMORY();
}

/* The rows of the inputs that succeeded are written, as their own files would have been. */
static pxl_status write_gathered_tables(job *self)
{
    for (size_t i = 0; i < self->given->outputs.count; i++) {
        pxl_sink_info info = {.struct_size = sizeof info};
        if (!self->gatherers[i])
            continue;
        TRY(pxl_sink_finish(self->gatherers[i]));
        TRY(pxl_sink_describe(self->gatherers[i], &info));
        self->gathered_bytes += info.bytes;
    }
    return PXL_OK;
}

static int finish(const job *self)
{
    const arguments *given = self->given;
    /* Ctrl-C is how a live run usually ends, so its figures are given then too. */
    if (given->global.stats)
        print_stats(self);
    if (was_interrupted(NULL)) {
        char line[128] = "interrupted; unfinished files were removed";
        append_drops(self, line, sizeof line);
        return conclude(FAIL(PXL_ERROR_CANCELLED, "%s", line));
    }
    if (!given->global.quiet)
        print_summary(self);
    if (given->inputs.count == 1 && self->results[0].status == PXL_ERROR_ARGUMENT)
        return EXIT_WRONG_CALL;
    for (size_t i = 0; i < given->inputs.count; i++)
        if (self->results[i].status != PXL_OK)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

static int run(const arguments *given)
{
    job self = {.given = given,
                .claims = CLAIMS_INIT,
                .thousandths = -1,
                .warned_of_size = ATOMIC_FLAG_INIT};
    pxl_status status = prepare(&self);
    if (status == PXL_OK) {
        catch_interrupts();
        status = run_workers(&self);
    }
    if (status == PXL_OK && !was_interrupted(NULL))
        status = write_gathered_tables(&self);
    const int exit_status = status == PXL_OK ? finish(&self) : conclude(status);
    for (size_t i = 0; self.gatherers && i < given->outputs.count; i++)
        pxl_sink_close(&self.gatherers[i]);
    free(self.gatherers);
    drop_look_ahead(&self);
    pxl_device_close(&self.device);
    clear_claims(&self.claims);
    for (size_t i = 0; self.results && i < given->inputs.count; i++)
        free(self.results[i].upload_reason);
    free(self.results);
    free(self.turns);
    die_if_interrupted();
    return exit_status;
}

const command run_command = {
    .name = "run",
    .bit = FOR_RUN,
    .run = run,
    .usage = "INPUT... [options] [-f STEP]... -o OUTPUT [[-f STEP]... -o OUTPUT]...",
    .summary = "Read frames, apply steps, and write images or tables",
    .details =
        "An INPUT is a video, TIFF, JPEG, PNG, PNM, Y4M or raw file; a folder or a pattern such\n"
        "as in/%04d.png, read as one sequence; an http:// or rtsp:// address; - for standard\n"
        "input; a camera such as /dev/video0, which runs until Ctrl-C without --frames or\n"
        "--duration; or test: for a moving picture.\n\n"
        "A STEP is name:option=value,option=value; 'pixlane ops' lists them. Steps run in order,\n"
        "on each channel, and each -o writes the result of those before it.\n\n"
        "An OUTPUT's extension picks its format (.jpg, .tif, .png, .pnm, .y4m, .raw, and .csv or\n"
        ".json for tables), or a prefix does (csv:-). Plain - is JPEG on standard output, and\n"
        "null: encodes JPEG and discards it. The name may hold:\n"
        "  %d, %04d         the count of written frames or slices, from 1\n"
        "  {frame}, {time}  the position in the input, from 0\n"
        "  {name}, {dir}    the input's name without its extension, and its folder's\n"
        "  {stream}         the input's place on the command line, from 0\n"
        "  {channel}        the channel of a hyperstack, from 0\n\n"
        "Examples:\n"
        "  pixlane run photo.png -o photo.jpg --quality 85 --optimize\n"
        "  pixlane run photos -o 'out/{name}.jpg'\n"
        "  pixlane run frames.yuv --size 3840x2160 --format yuv420p -o out/%04d.jpg\n"
        "  pixlane run clip.mp4 --fps 1 -f resize:width=640 -o out/%04d.jpg\n"
        "  pixlane run /dev/video0 --size 1920x1080 --frames 10 -o %d.jpg\n"
        "  pixlane run a.png -o best.jpg --output-options quality=40,optimize -o small.jpg\n"
        "  pixlane run stack.tif -f gaussian:2x2x1 -o smooth.tif -f project -o top.png\n"
        "  pixlane run cells/*.tif --channel 0 -f statistics -o csv:-\n",
};
