/* Starts the workers, and watches over them: the progress bar, and waking them after Ctrl-C. */
#include "job.h"

#include "base/platform.h"
#include "base/text.h"
#include "interrupt.h"
#include "report.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TICK_MILLISECONDS 100
#define BAR "========================"

typedef struct crew {
    job *job;
    pthread_t *threads;
    size_t started;
    atomic_size_t running; /* and one more until all have been started */
    int done[2];           /* a pipe that the last one closes */
} crew;

static void draw_progress(job *self, double seconds)
{
    const size_t inputs = self->given->inputs.count;
    const size_t inputs_done = atomic_load(&self->inputs_done);
    const uint64_t frames = atomic_load(&self->frames_done);
    const int thousandths =
        inputs > 1 ? (int)(inputs_done * 1000 / inputs) : atomic_load(&self->thousandths);
    const int width = (int)strlen(BAR);
    char line[160] = "";
    if (thousandths >= 0)
        pxl_append(line, sizeof line, "[%-*.*s] %3d%%  ", width, thousandths * width / 1000, BAR,
                   thousandths / 10);
    if (inputs > 1)
        pxl_append(line, sizeof line, "%zu/%zu inputs  ", inputs_done, inputs);
    pxl_append(line, sizeof line, "%" PRIu64 " frame%s  %.1f/s", frames, plural(frames),
               (double)frames / seconds);
    if (thousandths > 0)
        pxl_append(line, sizeof line, "  %.0f s left",
                   seconds * (1000 - thousandths) / thousandths);

    /* A line that wraps could not be drawn over. */
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1 &&
        window.ws_col <= strlen(line))
        line[window.ws_col - 1] = '\0';
    show_progress(line);
}

static void leave(crew *self)
{
    if (atomic_fetch_sub(&self->running, 1) == 1)
        close(self->done[1]);
}

static void *work(void *argument)
{
    crew *self = argument;
    work_on_inputs(self->job);
    leave(self);
    return NULL;
}

static void watch(const crew *self, double start)
{
    const bool shows_progress = !self->job->given->global.quiet && isatty(STDERR_FILENO);
    struct pollfd done = {.fd = self->done[0], .events = POLLIN};
    while (poll(&done, 1, TICK_MILLISECONDS) <= 0) {
        for (size_t i = 0; i < self->started; i++)
            wake_if_interrupted(self->threads[i]);
        if (shows_progress)
            draw_progress(self->job, pxl_seconds() - start);
    }
    show_progress("");
}

pxl_status run_workers(job *self)
{
    const double start = pxl_seconds();
    crew all = {.job = self, .running = 1};
    all.threads = calloc(self->worker_count, sizeof *all.threads);
    if (!all.threads || pipe(all.done) != 0) {
        free(all.threads);
        return FAIL(PXL_ERROR_MEMORY, "out of memory or of file descriptors");
    }
    for (; all.started < self->worker_count; all.started++) {
        atomic_fetch_add(&all.running, 1);
        if (pthread_create(&all.threads[all.started], NULL, work, &all) != 0) {
            leave(&all);
            break;
        }
    }
    leave(&all);
    watch(&all, start);
    for (size_t i = 0; i < all.started; i++)
        pthread_join(all.threads[i], NULL);
    close(all.done[0]);
    free(all.threads);
    self->seconds += pxl_seconds() - start;
    return all.started > 0 ? PXL_OK : FAIL(PXL_ERROR_MEMORY, "cannot start a thread");
}
