/* The public face of inputs: options, the choice of frames, and their numbers and times. */
#include "io/source.h"

#include <pixlane/camera.h>

#include "base/checked.h"
#include "base/platform.h"
#include "base/sized_struct.h"
#include "io/decoder.h"
#include "io/file_list.h"
#include "io/read_ahead.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEST_NAME "test:"
#define LONGEST_TIME 1e9
#define LOWEST_FPS 1e-6
#define HIGHEST_FPS 1e6
/* Times this close are equal, so that 0.12 s is frame 3 at 25 fps whichever way it rounds. */
#define TIME_TOLERANCE 1e-7

struct pxl_source {
    char *name;
    pxl_source_options options; /* with callbacks that pass through the source */
    pxl_source_options asked;
    pxl_origin origin;
    pxl_frame_pool *pool;
    pxl_decoder decoder;
    pxl_rate rate;
    pxl_rate chosen_rate;
    double next_tick;  /* of `fps`, counted from `start` */
    uint64_t eligible; /* frames that have got as far as `every` */
    uint64_t given;
    double following_time; /* a frame after the last one seen */
    atomic_uint_fast64_t dropped;
    atomic_bool cancelled;
    /* Once there is one, the decoder and the counts above belong to its thread. */
    pxl_read_ahead *ahead;
    bool arrives_in_its_own_time; /* unlike a file that is only slow to decode */
};

static bool within(double value, double low, double high)
{
    return value == 0 || (value >= low && value <= high);
}

pxl_status pxl_source_options_read(pxl_source_options *ours, const pxl_source_options *theirs)
{
    PXL_TRY(pxl_struct_read(ours, sizeof *ours, theirs, "pxl_source_options"));
    const char *fault = NULL;
    if (!ours->width != !ours->height || pxl_max(ours->width, ours->height) > PXL_MAX_SIDE)
        fault = "a size needs a width and a height, each from 1 to 2147483647";
    else if (ours->stride > UINT64_C(1) << 40)
        fault = "the stride is at most 2^40 bytes";
    else if (ours->format && !pxl_format_describe(ours->format))
        fault = "the format is not a pxl_format";
    else if (ours->format && ours->mjpeg)
        fault = "a format and MJPEG cannot both be asked for";
    else if ((unsigned)ours->range > PXL_RANGE_FULL || (unsigned)ours->matrix > PXL_MATRIX_BT2020)
        fault = "the range or the matrix is unknown";
    else if (!within(ours->start, 0, LONGEST_TIME) || !within(ours->duration, 0, LONGEST_TIME))
        fault = "the start and the duration are from 0 to 1000000000 seconds";
    else if (!within(ours->fps, LOWEST_FPS, HIGHEST_FPS))
        fault = "fps is from 0.000001 to 1000000";
    return fault ? PXL_FAIL(PXL_ERROR_ARGUMENT, "in the options of an input, %s", fault) : PXL_OK;
}

/* Null for a single file, whose format depends on its content. */
static const pxl_input_format *format_by_name(const char *name)
{
    if (strcmp(name, TEST_NAME) == 0)
        return &pxl_test_input;
    if (pxl_is_address(name))
        return &pxl_video_input;
    if (pxl_is_camera(name))
        return &pxl_camera_input;
    return pxl_is_sequence(name) ? &pxl_sequence_input : NULL;
}

void pxl_origin_of_input(const char *name, pxl_origin *origin)
{
    const pxl_input_format *format = format_by_name(name);
    if (format == &pxl_sequence_input)
        pxl_origin_of_sequence(name, origin);
    else if (format == &pxl_video_input)
        pxl_origin_of_address(name, origin);
    else if (format == &pxl_camera_input)
        pxl_origin_of_folder(name, origin); /* a dot in its name begins no extension */
    else
        pxl_origin_of_file(format ? format->name : strcmp(name, "-") == 0 ? "stdin" : name, origin);
}

static void choose_rates(pxl_source *source)
{
    const double fps = source->options.fps;
    source->rate = source->decoder.rate;
    if (!source->rate.numerator)
        source->rate = fps > 0 ? pxl_rate_of(fps) : PXL_DEFAULT_RATE;
    const double sampled =
        fps > 0 ? fmin(fps, pxl_per_second(source->rate)) : pxl_per_second(source->rate);
    source->chosen_rate = pxl_rate_of(sampled / (double)pxl_max(source->options.every, 1));
}

static bool should_stop(void *user)
{
    const pxl_source *source = user;
    return source->cancelled || (source->asked.cancel && source->asked.cancel(source->asked.user));
}

static void pass_on_log(void *user, pxl_log_level level, const char *message)
{
    const pxl_source *source = user;
    if (source->asked.log)
        source->asked.log(source->asked.user, level, message);
}

static pxl_status open_source(pxl_source *source, const char *name,
                              const pxl_source_options *options)
{
    PXL_TRY(pxl_source_options_read(&source->asked, options));
    source->options = source->asked;
    source->options.cancel = should_stop;
    source->options.log = pass_on_log;
    source->options.user = source;
    if (!*name || strlen(name) >= PXL_PATH_SIZE)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "an input's name has 1 to %d bytes, not %zu",
                        PXL_PATH_SIZE - 1, strlen(name));
    source->name = strdup(name);
    if (!source->name)
        return PXL_OUT_OF_MEMORY("a source");
    PXL_TRY(pxl_frame_pool_create(&source->pool));
    PXL_TRY(pxl_decoder_open(&source->decoder, format_by_name(name), source->name, &source->options,
                             source->pool));
    pxl_origin_of_input(name, &source->origin);
    choose_rates(source);
    return PXL_OK;
}

pxl_status pxl_source_open(const char *name, const pxl_source_options *options, pxl_source **source)
{
    PXL_REQUIRE(source);
    *source = NULL;
    PXL_REQUIRE(name);
    *source = calloc(1, sizeof **source);
    if (!*source)
        return PXL_OUT_OF_MEMORY("a source");
    const pxl_status status = open_source(*source, name, options);
    if (status != PXL_OK)
        pxl_source_close(source);
    return status;
}

void pxl_source_close(pxl_source **source)
{
    if (!source || !*source)
        return;
    (*source)->cancelled = (*source)->ahead != NULL;
    pxl_read_ahead_stop(&(*source)->ahead);
    pxl_decoder_close(&(*source)->decoder);
    pxl_frame_pool_release(&(*source)->pool);
    free((*source)->name);
    free(*source);
    *source = NULL;
}

pxl_status pxl_source_describe(const pxl_source *source, pxl_source_info *info)
{
    PXL_REQUIRE(source);
    PXL_REQUIRE(info);
    const pxl_source_info ours = {.format = source->decoder.format->name,
                                  .frame_count = source->decoder.frame_count,
                                  .frame_rate = pxl_per_second(source->decoder.rate),
                                  .container = source->decoder.container,
                                  .codec = source->decoder.codec,
                                  .duration = source->decoder.duration,
                                  .endless = source->decoder.endless,
                                  .live = source->decoder.live,
                                  .dropped_frames = source->dropped + source->decoder.lost_frames,
                                  .offline = source->decoder.offline,
                                  .file = source->decoder.file};
    return pxl_struct_write(info, &ours, sizeof ours, "pxl_source_info");
}

/* The next frame's time, where the input has only a rate. */
static double counted_time(const pxl_source *source)
{
    return (double)source->decoder.position * source->rate.denominator / source->rate.numerator;
}

/* Seconds from `start`. */
static double offset_of(const pxl_source *source, double time)
{
    return time - source->options.start + fmax(source->decoder.time_tolerance, TIME_TOLERANCE);
}

static bool is_too_late(const pxl_source *source, double time)
{
    return source->options.duration > 0 && offset_of(source, time) >= source->options.duration;
}

/* As far as can be told without waiting. */
static bool is_finished(const pxl_source *source)
{
    const pxl_source_options *options = &source->options;
    return source->cancelled || (options->max_frames && source->given >= options->max_frames) ||
           (!source->decoder.format->peek && is_too_late(source, counted_time(source)));
}

static bool is_chosen(pxl_source *source, double time)
{
    const double offset = offset_of(source, time);
    const double fps = source->decoder.keeps_to_fps ? 0 : source->options.fps;
    if (offset < 0)
        return false;
    /* Timestamps can come closer together than the rate says. */
    if (fps > 0 &&
        (source->decoder.format->peek || fps < pxl_per_second(source->rate) * (1 - 1e-9))) {
        if (offset * fps < source->next_tick)
            return false;
        source->next_tick = floor(offset * fps) + 1;
    }
    return source->eligible++ % pxl_max(source->options.every, 1) == 0;
}

static bool drops_frames(const pxl_source *source)
{
    return source->decoder.live && !source->options.never_drop;
}

/* Whether so many frames have come after the next that it would not have been kept. */
static bool is_stale(const pxl_source *source, double time)
{
    const pxl_decoder *decoder = &source->decoder;
    return drops_frames(source) && decoder->format->is_behind &&
           !is_too_late(source, time + PXL_LIVE_FRAMES_WAITING / pxl_per_second(source->rate)) &&
           decoder->format->is_behind(decoder, PXL_LIVE_FRAMES_WAITING);
}

/* Finding the end of a duration means looking past it, where damage is of no concern. */
static pxl_status peek_time(pxl_source *source, double *time)
{
    const pxl_status status = pxl_decoder_peek(&source->decoder, time);
    if (status == PXL_OK)
        source->following_time = *time + 1 / pxl_per_second(source->rate);
    return status == PXL_ERROR_DATA && is_too_late(source, source->following_time) ? PXL_END
                                                                                   : status;
}

static pxl_status pass_unchosen(pxl_source *source, double *time)
{
    const pxl_cancel cancel = {source->options.cancel, source->options.user};
    while (!is_finished(source)) {
        PXL_TRY(pxl_cancel_check(&cancel));
        *time = counted_time(source);
        if (source->decoder.format->peek)
            PXL_TRY(peek_time(source, time));
        if (is_too_late(source, *time))
            break;
        if (is_chosen(source, *time)) {
            if (!is_stale(source, *time))
                return PXL_OK;
            source->dropped++;
        }
        PXL_TRY(pxl_decoder_read(&source->decoder, NULL));
    }
    return PXL_END;
}

static pxl_status read_chosen(void *user, pxl_frame **frame)
{
    pxl_source *source = user;
    double time = 0;
    do {
        PXL_TRY(pass_unchosen(source, &time));
        PXL_TRY(pxl_decoder_read(&source->decoder, frame));
    } while (!*frame);
    source->given++;

    pxl_frame_facts *facts = &(*frame)->facts;
    facts->info.stream = source->options.stream;
    facts->info.number = source->decoder.position - 1;
    facts->info.time = time;
    facts->input = source->origin;
    facts->in_sequence = source->decoder.format == &pxl_sequence_input;
    if (!facts->in_sequence) {
        facts->file = source->origin;
        memcpy(facts->source, source->decoder.label, strlen(source->decoder.label) + 1);
    }
    facts->rate = source->chosen_rate;
    facts->rate_is_known = source->decoder.rate.numerator > 0 || source->options.fps > 0;
    facts->read_at = pxl_seconds();
    return PXL_OK;
}

static void note_drop(void *user)
{
    pxl_source *source = user;
    source->given--;
    source->dropped++;
}

/* Video and sequences have threads of their own, and a single image is not worth one. For a pipe it
 * is also the only way to know when a whole frame has come. */
static bool gains_from_reading_ahead(const pxl_source *source)
{
    const pxl_decoder *decoder = &source->decoder;
    if (decoder->live || decoder->format->peek || decoder->ended || is_finished(source))
        return false;
    const bool is_pipe = decoder->reader.is_open && !decoder->reader.is_file;
    return is_pipe ? source->given == 1
                   : source->given == 2 && (decoder->reader.is_file || decoder->endless);
}

/* Without a thread it is only slower. */
static void read_ahead_if_useful(pxl_source *source)
{
    if (source->ahead || !(drops_frames(source) || gains_from_reading_ahead(source)))
        return;
    const double frame_seconds = drops_frames(source) ? 1 / pxl_per_second(source->rate) : 0;
    source->arrives_in_its_own_time =
        source->decoder.live || !(source->decoder.reader.is_file || source->decoder.endless);
    (void)pxl_read_ahead_start(&(pxl_ahead_reader){read_chosen, note_drop, source, frame_seconds},
                               &source->ahead);
}

static pxl_status read_or_take(pxl_source *source, pxl_frame **frame)
{
    if (source->cancelled)
        return PXL_END;
    read_ahead_if_useful(source);
    const pxl_cancel cancel = {source->asked.cancel, source->asked.user};
    return source->ahead ? pxl_read_ahead_take(source->ahead, &cancel, frame)
                         : read_chosen(source, frame);
}

pxl_status pxl_source_read(pxl_source *source, pxl_frame **frame)
{
    PXL_REQUIRE(frame);
    *frame = NULL;
    PXL_REQUIRE(source);
    const pxl_status status = read_or_take(source, frame);
    if (status == PXL_ERROR_CANCELLED)
        source->cancelled = true;
    return status;
}

bool pxl_source_wait(pxl_source *source, double seconds)
{
    if (!source || source->cancelled)
        return true;
    if (!source->ahead && source->given > 0)
        read_ahead_if_useful(source);
    if (source->ahead)
        return !source->arrives_in_its_own_time || pxl_read_ahead_wait(source->ahead, seconds);
    if (is_finished(source) || source->decoder.ended)
        return true;
    if (source->decoder.format->wait)
        return source->decoder.format->wait(&source->decoder, seconds);
    return pxl_reader_wait(&source->decoder.reader, seconds);
}

pxl_status pxl_source_list_files(const char *name, const pxl_source_options *options,
                                 pxl_path_fn visit, void *user)
{
    PXL_REQUIRE(name);
    PXL_REQUIRE(visit);
    pxl_source_options ours;
    PXL_TRY(pxl_source_options_read(&ours, options));
    const pxl_input_format *format = format_by_name(name);
    if (format != &pxl_sequence_input)
        return format ? PXL_OK : visit(user, name);
    pxl_file_list list;
    pxl_status status = pxl_file_list_make(&list, name, &ours);
    if (status != PXL_OK)
        pxl_set_error(status, "%s: %s", name, pxl_last_error());
    for (size_t i = 0; status == PXL_OK && i < list.count; i++)
        status = visit(user, list.paths[i]);
    pxl_file_list_clear(&list);
    return status;
}
