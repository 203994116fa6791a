/* video-race CLIPS [FILTER], where make_clips.sh has filled the folder CLIPS. */
#include "video_race.h"

#include <pixlane/io.h>

#include <ftw.h>
#include <libgen.h>
#include <pthread.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 3
#define COMMAND_ROUNDS 5
#define WARM_UP_FRAMES 30
#define MOST_STREAMS 4
#define PATH_SIZE 4200

static const struct video_case {
    const char *name;
    const char *clip;
    unsigned streams; /* 0 for whole commands, on the CPU */
    bool writes_files;
} cases[] = {
    {"video, 4K HEVC to memory", "4k.mp4", 1, false},
    {"video, 4K HEVC to files", "4k.mp4", 1, true},
    {"video, four at once to memory", "4k.mp4", 4, false},
    {"video, four at once to files", "4k.mp4", 4, true},
    {"video, turned HLG to files", "phone.mp4", 1, true},
    {"video, 1080p H.264 on the CPU", "1080p.mp4", 0, true},
    {"video, 4K HEVC on the CPU", "4k.mp4", 0, true},
};

static char scratch[PATH_SIZE / 2];
static unsigned files_removed;
static double bytes_removed;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *where)
{
    files_removed += kind == FTW_F;
    bytes_removed += kind == FTW_F ? (double)about->st_size : 0;
    return where->level > 0 ? remove(path) : 0;
}

static void empty_scratch(void)
{
    files_removed = 0;
    bytes_removed = 0;
    if (nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        STOP("cannot empty %s", scratch);
}

typedef struct converting {
    pxl_source *source;
    pxl_sink *sink;
} converting;

static void *open_pixlane(const char *clip, pxl_device *device, const char *folder, int threads)
{
    (void)threads;
    converting *self = must_allocate(sizeof *self);
    char name[PATH_SIZE + 16] = "null:";
    if (folder)
        snprintf(name, sizeof name, "%s/%%d.jpg", folder);
    const pxl_source_options from = {.struct_size = sizeof from, .device = device};
    const pxl_sink_options to = {.struct_size = sizeof to, .device = device};
    MUST(pxl_source_open(clip, &from, &self->source));
    MUST(pxl_sink_open(name, &to, &self->sink));
    return self;
}

static bool convert_frame(void *stream)
{
    converting *self = stream;
    pxl_frame *frame;
    const pxl_status status = pxl_source_read(self->source, &frame);
    if (status == PXL_END) {
        MUST(pxl_sink_finish(self->sink));
        return false;
    }
    MUST(status);
    MUST(pxl_sink_write(self->sink, frame));
    pxl_frame_release(&frame);
    return true;
}

static void close_pixlane(void *stream)
{
    converting *self = stream;
    pxl_sink_close(&self->sink);
    pxl_source_close(&self->source);
    free(self);
}

static const video_contender converter = {open_pixlane, convert_frame, close_pixlane};

typedef struct runner {
    const video_contender *who;
    void *stream;
    pthread_barrier_t *warm;
    double began;
    double ended;
    unsigned frames;
} runner;

static void *run_stream(void *argument)
{
    runner *self = argument;
    for (unsigned i = 0; i < WARM_UP_FRAMES; i++)
        if (!self->who->step(self->stream))
            STOP("the clip is too short");
    pthread_barrier_wait(self->warm);
    self->began = now();
    while (self->who->step(self->stream))
        self->frames++;
    self->ended = now();
    return NULL;
}

static double time_once(const video_contender *who, const struct video_case *what, const char *clip,
                        pxl_device *device, int threads)
{
    runner runners[MOST_STREAMS];
    pthread_t handles[MOST_STREAMS];
    pthread_barrier_t warm;
    empty_scratch();
    pthread_barrier_init(&warm, NULL, what->streams);
    for (unsigned i = 0; i < what->streams; i++) {
        char folder[PATH_SIZE];
        snprintf(folder, sizeof folder, "%s/%u", scratch, i);
        void *stream = who->open(clip, device, what->writes_files ? folder : NULL, threads);
        runners[i] = (runner){.who = who, .stream = stream, .warm = &warm};
        if (pthread_create(&handles[i], NULL, run_stream, &runners[i]) != 0)
            STOP("cannot start a thread");
    }
    runner all = {.began = 1e300};
    for (unsigned i = 0; i < what->streams; i++) {
        pthread_join(handles[i], NULL);
        all.began = runners[i].began < all.began ? runners[i].began : all.began;
        all.ended = runners[i].ended > all.ended ? runners[i].ended : all.ended;
        all.frames += runners[i].frames;
    }
    for (unsigned i = 0; i < what->streams; i++)
        who->close(runners[i].stream);
    pthread_barrier_destroy(&warm);
    return all.frames / (all.ended - all.began);
}

/* The median of several rounds, at the best of the decoder's thread counts. */
static double time_streams(const video_contender *who, const struct video_case *what,
                           const char *clip, pxl_device *device, int most_threads, int *best)
{
    double rates[ROUNDS] = {0};
    for (int threads = 1; threads <= most_threads; threads *= 2) {
        const double rate = time_once(who, what, clip, device, threads);
        *best = rate > rates[0] ? threads : *best;
        rates[0] = rate > rates[0] ? rate : rates[0];
    }
    for (size_t i = 1; i < ROUNDS; i++)
        rates[i] = time_once(who, what, clip, device, *best);
    return median(rates, ROUNDS);
}

static double time_command(char *const *words)
{
    const double start = now();
    pid_t child;
    int status;
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        STOP("%s failed", words[0]);
    return now() - start;
}

/* The first files of the last round must be those of software decoding and libjpeg-turbo. */
static void check_files(const char *command, const char *clip)
{
    static char script[] = "\"$0\" run \"$1\" --device cpu --frames 5 --quiet -o - >\"$2/cpu\" && "
                           "cat \"$2\"/0/[1-5].jpg | cmp - \"$2/cpu\" && rm \"$2/cpu\"";
    time_command((char *[]){"sh", "-c", script, (char *)command, (char *)clip, scratch, NULL});
}

static void print_row(const char *name, double ours, const char *peer, double theirs)
{
    printf("| %-30s | %7.1f | %-22s | %7.1f | %5.2fx |", name, ours, peer, theirs, ours / theirs);
}

static void race_nvdec(const struct video_case *what, const char *clip, pxl_device *device,
                       const char *command)
{
    /* Cases that differ only in where pixlane writes share their limit. */
    static struct video_case measured;
    static double limit;
    static int threads;
    static double one_stream[2];
    if (measured.streams != what->streams || strcmp(measured.clip, what->clip) != 0)
        limit = time_streams(&nvdec_contender, what, clip, device, 4, &threads);
    measured = *what;
    const double ours = time_streams(&converter, what, clip, device, 1, &(int){1});
    if (what->writes_files)
        check_files(command, clip);
    empty_scratch();
    char peer[32];
    snprintf(peer, sizeof peer, "NVDEC alone, %d thread%s", threads, threads > 1 ? "s" : "");
    print_row(what->name, ours, peer, limit);
    if (what->streams == 1)
        one_stream[what->writes_files] = ours;
    else if (one_stream[what->writes_files] > 0)
        printf(" %.2fx one file;", ours / one_stream[what->writes_files]);
    if (files_removed > 0)
        printf(" %.0f kB a file", bytes_removed / files_removed / 1e3);
    printf(" |\n");
}

/* Whole commands, start-up included, taking turns so that both meet the same load. */
static void race_ffmpeg(const struct video_case *what, char *clip, char *command)
{
    char name[PATH_SIZE];
    snprintf(name, sizeof name, "%s/%%04d.jpg", scratch);
    char *const lines[2][14] = {
        {command, "run", clip, "--device", "cpu", "--frames", "300", "--quiet", "-o", name},
        {"ffmpeg", "-v", "error", "-nostdin", "-i", clip, "-frames:v", "300", "-q:v", "2", name}};
    double rates[2][COMMAND_ROUNDS];
    double kilobytes[2];
    for (size_t i = 0; i < (size_t)2 * COMMAND_ROUNDS; i++) {
        const double seconds = time_command(lines[i % 2]);
        empty_scratch();
        if (files_removed != 300)
            STOP("%s wrote %u files", lines[i % 2][0], files_removed);
        rates[i % 2][i / 2] = files_removed / seconds;
        kilobytes[i % 2] = bytes_removed / files_removed / 1e3;
    }
    print_row(what->name, median(rates[0], COMMAND_ROUNDS), "ffmpeg -q:v 2",
              median(rates[1], COMMAND_ROUNDS));
    printf(" %.0f kB a file, against %.0f |\n", kilobytes[0], kilobytes[1]);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        STOP("usage: video-race CLIPS [FILTER]");
    char command[PATH_SIZE];
    snprintf(command, sizeof command, "%s/pixlane", dirname(argv[0]));
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/video-race-XXXXXX", temporary ? temporary : "/tmp");
    pxl_device *device;
    pxl_device_info info = {.struct_size = sizeof info};
    MUST(pxl_device_open(NULL, NULL, &device));
    MUST(pxl_device_describe(device, &info));
    const bool is_cuda = strcmp(info.backend, "cuda") == 0;
    if (!mkdtemp(scratch))
        STOP("cannot make %s", scratch);

    bool has_heading = false;
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const struct video_case *what = &cases[i];
        if (!strstr(what->name, argc > 2 ? argv[2] : "") ||
            (what->streams ? !is_cuda : strcmp(info.backend, "cpu") != 0))
            continue;
        if (!has_heading)
            printf(
                "\n%s: %s, %s; frames a second\n\n| %-30s | pixlane | %-22s |    peer |  ratio | "
                "notes |\n|---|--:|---|--:|--:|---|\n",
                info.id, info.name, info.driver, "case", "peer");
        has_heading = true;
        char clip[PATH_SIZE];
        snprintf(clip, sizeof clip, "%s/%s", argv[1], what->clip);
        if (what->streams)
            race_nvdec(what, clip, device, command);
        else
            race_ffmpeg(what, clip, command);
        fflush(stdout);
    }
    pxl_device_close(&device);
    return rmdir(scratch) != 0;
}
