/* Timing a contender. */
#include "race.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 5
#define ROUND_SECONDS 0.03
#define LEAST_FRAMES_PER_CORE 8
#define MOST_THREADS 256
#define MOST_SAMPLES 301
#define LATENCY_SECONDS 1.0

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

typedef struct team {
    const contender *who;
    const workload *work;
    pthread_barrier_t line;
    size_t frames_each; /* zero ends the threads */
} team;

typedef struct runner {
    team *team;
    pthread_t thread;
    size_t next_image;
    size_t encoded;
    double start;
    double end;
} runner;

static void *run(void *argument)
{
    runner *self = argument;
    const contender *who = self->team->who;
    void *worker = who->create(self->team->work);
    who->check(worker);
    for (;;) {
        pthread_barrier_wait(&self->team->line);
        if (self->team->frames_each == 0)
            break;
        self->start = now();
        self->encoded = who->encode(worker, self->next_image, self->team->frames_each);
        self->end = now();
        self->next_image += self->encoded;
        pthread_barrier_wait(&self->team->line);
    }
    who->destroy(worker);
    return NULL;
}

/* Returns the round's frames for each second. */
static double run_round(team *all, const runner *runners, unsigned threads, double *seconds)
{
    pthread_barrier_wait(&all->line);
    pthread_barrier_wait(&all->line);
    double start = runners[0].start;
    double end = runners[0].end;
    size_t frames = 0;
    for (unsigned i = 0; i < threads; i++) {
        start = runners[i].start < start ? runners[i].start : start;
        end = runners[i].end > end ? runners[i].end : end;
        frames += runners[i].encoded;
    }
    *seconds = end - start;
    return (double)frames / *seconds;
}

double frames_per_second(const contender *who, const workload *work, unsigned threads)
{
    runner runners[MOST_THREADS] = {0};
    threads = threads < MOST_THREADS ? threads : MOST_THREADS;
    /* Enough to keep every core busy, however many threads of its own the contender has. */
    const size_t least_frames = LEAST_FRAMES_PER_CORE * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    team all = {.who = who, .work = work, .frames_each = (least_frames + threads - 1) / threads};
    pthread_barrier_init(&all.line, NULL, threads + 1);
    for (unsigned i = 0; i < threads; i++) {
        runners[i] = (runner){.team = &all, .next_image = work->count * i / threads};
        if (pthread_create(&runners[i].thread, NULL, run, &runners[i]) != 0)
            STOP("cannot start a thread");
    }
    /* The warm-up also finds a round that is long enough to time. */
    double seconds;
    run_round(&all, runners, threads, &seconds);
    for (run_round(&all, runners, threads, &seconds); seconds < ROUND_SECONDS;
         run_round(&all, runners, threads, &seconds))
        all.frames_each *= 2;
    double rates[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        rates[i] = run_round(&all, runners, threads, &seconds);

    all.frames_each = 0;
    pthread_barrier_wait(&all.line);
    for (unsigned i = 0; i < threads; i++)
        pthread_join(runners[i].thread, NULL);
    pthread_barrier_destroy(&all.line);
    return median(rates, ROUNDS);
}

double median_seconds_of_one_frame(const contender *who, const workload *work)
{
    void *worker = who->create(work);
    who->check(worker);
    size_t image = 0;
    for (const double start = now(); now() - start < ROUND_SECONDS; image++)
        who->encode(worker, image, 1);
    double samples[MOST_SAMPLES];
    size_t count = 0;
    for (const double start = now(); count < MOST_SAMPLES && now() - start < LATENCY_SECONDS;
         count++) {
        const double before = now();
        who->encode(worker, image++, 1);
        samples[count] = now() - before;
    }
    who->destroy(worker);
    return median(samples, count);
}
