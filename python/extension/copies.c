/* Copying files out of the encoder's memory. One thread takes longer over that than a GPU takes to
 * make them, so helpers take pieces too. The caller never waits for a helper to wake. */
#include "core.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

#define PIECE_BYTES ((size_t)128 << 10)
#define LEAST_PIECES 6
#define MOST_HELPERS 7

typedef struct crew {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived;
    const file_copy *files; /* the rest of the job, of which the first has `offset` bytes taken */
    size_t file_count;
    size_t offset;
    atomic_size_t unfinished; /* pieces that have been taken */
    bool is_busy;
} crew;

/* Called with the lock held, which it drops while it copies. */
static void take_pieces(crew *self)
{
    while (self->file_count > 0) {
        const file_copy file = *self->files;
        const size_t start = self->offset;
        const bool is_last = file.from.size - start <= PIECE_BYTES;
        self->offset = is_last ? 0 : start + PIECE_BYTES;
        self->files += is_last;
        self->file_count -= is_last;
        atomic_fetch_add(&self->unfinished, 1);
        pthread_mutex_unlock(&self->lock);
        memcpy(file.to + start, file.from.data + start,
               is_last ? file.from.size - start : PIECE_BYTES);
        atomic_fetch_sub(&self->unfinished, 1);
        pthread_mutex_lock(&self->lock);
    }
}

static void *help(void *argument)
{
    crew *self = argument;
    pthread_mutex_lock(&self->lock);
    for (;;) {
        take_pieces(self);
        pthread_cond_wait(&self->work_arrived, &self->lock);
    }
    return NULL;
}

static void start_helpers(crew *self)
{
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    for (int i = 0; i < count - 1 && i < MOST_HELPERS; i++)
        if (pthread_create(&thread, NULL, help, self) == 0)
            pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The GIL guards this and `is_busy`. A fork's child starts afresh. */
static crew *take_crew(void)
{
    static crew own;
    static unsigned own_generation;
    if (own_generation != generation) {
        own = (crew){PTHREAD_MUTEX_INITIALIZER, .work_arrived = PTHREAD_COND_INITIALIZER};
        own_generation = generation;
        start_helpers(&own);
    }
    if (own.is_busy)
        return NULL;
    own.is_busy = true;
    return &own;
}

static void share_out(crew *self, const file_copy *files, size_t count)
{
    pthread_mutex_lock(&self->lock);
    self->files = files;
    self->file_count = count;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->work_arrived);
    pthread_mutex_lock(&self->lock);
    take_pieces(self);
    pthread_mutex_unlock(&self->lock);
    while (atomic_load(&self->unfinished) > 0)
        sched_yield();
}

void copy_files(const file_copy *files, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += files[i].from.size;
    const bool is_long = total >= LEAST_PIECES * PIECE_BYTES;
    crew *helpers = is_long ? take_crew() : NULL;
    PyThreadState *thread = is_long ? PyEval_SaveThread() : NULL;
    if (helpers)
        share_out(helpers, files, count);
    for (size_t i = 0; i < count && !helpers; i++)
        memcpy(files[i].to, files[i].from.data, files[i].from.size);
    if (thread)
        PyEval_RestoreThread(thread);
    if (helpers)
        helpers->is_busy = false;
}
