#include "base/platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void pxl_mutex_init(pxl_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void pxl_mutex_destroy(pxl_mutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void pxl_mutex_lock(pxl_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

void pxl_mutex_unlock(pxl_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void pxl_condition_init(pxl_condition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void pxl_condition_destroy(pxl_condition *condition)
{
    pthread_cond_destroy(condition);
}

void pxl_condition_wait(pxl_condition *condition, pxl_mutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

void pxl_condition_wait_until(pxl_condition *condition, pxl_mutex *mutex, double deadline)
{
    const time_t whole = (time_t)deadline;
    const struct timespec until = {whole, (long)((deadline - (double)whole) * 1e9)};
    pthread_cond_timedwait(condition, mutex, &until);
}

void pxl_condition_wake_one(pxl_condition *condition)
{
    pthread_cond_signal(condition);
}

void pxl_condition_wake_all(pxl_condition *condition)
{
    pthread_cond_broadcast(condition);
}

bool pxl_thread_start(pxl_thread *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    /* Blocked, these would kill the process without a word from its handlers. */
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void pxl_thread_join(pxl_thread thread)
{
    pthread_join(thread, NULL);
}

void pxl_run_once(pxl_once *once, void (*run)(void))
{
    pthread_once(once, run);
}

double pxl_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void *pxl_library_open(const char *name, char *why, size_t why_size)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        snprintf(why, why_size, "%s", dlerror());
    return library;
}

void *pxl_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

void *pxl_aligned_allocate(uint64_t size)
{
    void *memory = NULL;
    if (size > PTRDIFF_MAX || posix_memalign(&memory, PXL_CACHE_LINE, size) != 0)
        return NULL;
    return memory;
}

void pxl_aligned_free(void *memory)
{
    free(memory);
}

unsigned pxl_core_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

uint64_t pxl_host_memory_bytes(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

unsigned long pxl_process_id(void)
{
    return (unsigned long)getpid();
}

bool pxl_user_cache_folder(char *path, size_t size)
{
    const char *own = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (own && *own == '/')
        return (size_t)snprintf(path, size, "%s", own) < size;
    return home && *home == '/' && (size_t)snprintf(path, size, "%s/.cache", home) < size;
}

bool pxl_make_private_folder(const char *path)
{
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

bool pxl_replace_file(const char *from, const char *to)
{
    return rename(from, to) == 0;
}
