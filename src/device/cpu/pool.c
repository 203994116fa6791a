#include "device/cpu/pool.h"

#include "base/error.h"

#include <stdlib.h>

struct pxl_pool {
    pxl_mutex lock;
    pxl_condition work_arrived;
    pxl_condition task_finished;
    pxl_task *waiting; /* oldest first; each has a part not yet started */
    size_t parts_open; /* started or not, over all tasks */
    bool closing;
    unsigned most_threads;
    unsigned thread_count;
    pxl_thread threads[];
};

/* Called with the lock held, which it drops while the part runs. */
static void run_next_part(pxl_pool *pool, pxl_task *task)
{
    const size_t index = task->started++;
    if (task->started == task->count) {
        pxl_task **link = &pool->waiting;
        while (*link && *link != task)
            link = &(*link)->next;
        *link = task->next;
    }
    pxl_mutex_unlock(&pool->lock);
    task->run(task->context, index);
    pxl_mutex_lock(&pool->lock);
    pool->parts_open--;
    if (++task->finished == task->count)
        pxl_condition_wake_all(&pool->task_finished);
}

static void *work(void *argument)
{
    pxl_pool *pool = argument;
    pxl_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->waiting)
            run_next_part(pool, pool->waiting);
        else
            pxl_condition_wait(&pool->work_arrived, &pool->lock);
    }
    pxl_mutex_unlock(&pool->lock);
    return NULL;
}

pxl_status pxl_pool_create(unsigned most_threads, pxl_pool **created)
{
    pxl_pool *pool = calloc(1, sizeof *pool + most_threads * sizeof(pxl_thread));
    if (!pool)
        return PXL_OUT_OF_MEMORY("a thread pool");
    pxl_mutex_init(&pool->lock);
    pxl_condition_init(&pool->work_arrived);
    pxl_condition_init(&pool->task_finished);
    pool->most_threads = most_threads;
    *created = pool;
    return PXL_OK;
}

void pxl_pool_destroy(pxl_pool *pool)
{
    pxl_mutex_lock(&pool->lock);
    pool->closing = true;
    pxl_condition_wake_all(&pool->work_arrived);
    pxl_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pxl_thread_join(pool->threads[i]);
    pxl_condition_destroy(&pool->task_finished);
    pxl_condition_destroy(&pool->work_arrived);
    pxl_mutex_destroy(&pool->lock);
    free(pool);
}

static void enqueue(pxl_pool *pool, pxl_task *task, size_t callers_parts)
{
    task->started = task->finished = 0;
    task->next = NULL;
    if (task->count == 0)
        return;
    pxl_task **link = &pool->waiting;
    while (*link)
        link = &(*link)->next;
    *link = task;
    pool->parts_open += task->count;
    while (pool->thread_count < pool->most_threads &&
           pool->thread_count + callers_parts < pool->parts_open &&
           pxl_thread_start(&pool->threads[pool->thread_count], work, pool))
        pool->thread_count++;
    if (task->count - callers_parts > 1)
        pxl_condition_wake_all(&pool->work_arrived);
    else if (task->count > callers_parts)
        pxl_condition_wake_one(&pool->work_arrived);
}

static void help_until_done(pxl_pool *pool, pxl_task *task)
{
    while (task->started < task->count)
        run_next_part(pool, task);
    while (task->finished < task->count)
        pxl_condition_wait(&pool->task_finished, &pool->lock);
}

void pxl_pool_start(pxl_pool *pool, pxl_task *task)
{
    pxl_mutex_lock(&pool->lock);
    enqueue(pool, task, 0);
    pxl_mutex_unlock(&pool->lock);
}

void pxl_pool_finish(pxl_pool *pool, pxl_task *task)
{
    pxl_mutex_lock(&pool->lock);
    help_until_done(pool, task);
    pxl_mutex_unlock(&pool->lock);
}

void pxl_pool_run(pxl_pool *pool, pxl_task *task)
{
    pxl_mutex_lock(&pool->lock);
    enqueue(pool, task, 1);
    help_until_done(pool, task);
    pxl_mutex_unlock(&pool->lock);
}

bool pxl_pool_wait(pxl_pool *pool, pxl_task *task, double seconds)
{
    const double deadline = pxl_seconds() + seconds;
    pxl_mutex_lock(&pool->lock);
    const bool has_threads = pool->thread_count > 0;
    while (has_threads && task->finished < task->count && pxl_seconds() < deadline)
        pxl_condition_wait_until(&pool->task_finished, &pool->lock, deadline);
    const bool over = !has_threads || task->finished == task->count;
    pxl_mutex_unlock(&pool->lock);
    return over;
}
