#include "base/platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HUGE_PAGE (UINT64_C(2) << 20)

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

#ifdef PXL_SANITIZED
/* With no slack, so that a stray byte on either side is seen. */
static void *allocate_on_line(size_t size)
{
    void *memory;
    return posix_memalign(&memory, PXL_CACHE_LINE, size) == 0 ? memory : NULL;
}

void pxl_aligned_free(void *memory)
{
    free(memory);
}
#else
/* In glibc, posix_memalign() looks for more room than it keeps, so a freed image is too small for
 * the next of its size, and the heap grows. The byte before the memory says where malloc()'s began.
 */
static void *allocate_on_line(size_t size)
{
    uint8_t *start = malloc(size + PXL_CACHE_LINE);
    if (!start)
        return NULL;
    const uint8_t skipped = PXL_CACHE_LINE - (uintptr_t)start % PXL_CACHE_LINE;
    start[skipped - 1] = skipped;
    return start + skipped;
}

void pxl_aligned_free(void *memory)
{
    uint8_t *bytes = memory;
    if (bytes)
        free(bytes - bytes[-1]);
}
#endif

void *pxl_aligned_allocate(uint64_t size)
{
    void *memory = size > PTRDIFF_MAX - PXL_CACHE_LINE ? NULL : allocate_on_line(size);
    if (!memory)
        return NULL;
    /* Touching a photograph's small pages takes half as long as encoding it. */
    const uint64_t before = (0 - (uintptr_t)memory) % HUGE_PAGE;
    if (size >= 2 * HUGE_PAGE)
        madvise((char *)memory + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static bool sync_dma_buffer(int descriptor, bool begins)
{
    struct dma_buf_sync sync = {DMA_BUF_SYNC_READ |
                                (begins ? DMA_BUF_SYNC_START : DMA_BUF_SYNC_END)};
    int result;
    do
        result = ioctl(descriptor, DMA_BUF_IOCTL_SYNC, &sync);
    while (result != 0 && (errno == EINTR || errno == EAGAIN));
    return result == 0;
}

uint8_t *pxl_map(int descriptor, uint64_t offset, uint64_t size, pxl_mapping *mapping, char *why,
                 size_t why_size)
{
    struct stat about;
    /* Reading past the end of a file would raise SIGBUS. */
    if (fstat(descriptor, &about) == 0 && (S_ISREG(about.st_mode) || about.st_size > 0) &&
        offset + size > (uint64_t)about.st_size) {
        snprintf(why, why_size, "it has %lld; check the size, format and pitch",
                 (long long)about.st_size);
        return NULL;
    }
    const uint64_t lead = offset % (uint64_t)sysconf(_SC_PAGESIZE);
    const off_t page = (off_t)(offset - lead);
    void *start = mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, page);
    if (start == MAP_FAILED)
        start = mmap(NULL, lead + size, PROT_READ, MAP_SHARED, descriptor, page);
    if (start != MAP_FAILED) {
        *mapping = (pxl_mapping){start, lead + size, sync_dma_buffer(descriptor, true), -1};
        if (mapping->is_dma_buffer && sync_dma_buffer(descriptor, false))
            mapping->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        if (!mapping->is_dma_buffer || mapping->descriptor >= 0)
            return (uint8_t *)start + lead;
    }
    snprintf(why, why_size, "%s", strerror(errno));
    pxl_unmap(mapping);
    return NULL;
}

void pxl_unmap(pxl_mapping *mapping)
{
    if (mapping->start)
        munmap(mapping->start, mapping->size);
    if (mapping->is_dma_buffer && mapping->descriptor >= 0)
        close(mapping->descriptor);
    *mapping = (pxl_mapping){0};
}

void pxl_mapping_sync(const pxl_mapping *mapping, bool begins)
{
    if (mapping->is_dma_buffer)
        sync_dma_buffer(mapping->descriptor, begins);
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

struct pxl_temporary_file {
    int descriptor;
};

/* /tmp is often memory, which is what these files are to spare. */
const char *pxl_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    if (folder && *folder)
        return folder;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

int pxl_open_nameless(const char *folder)
{
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        return descriptor;
    char path[4096];
    snprintf(path, sizeof path, "%s/pixlane-XXXXXX", folder);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

pxl_temporary_file *pxl_temporary_file_create(char *why, size_t why_size)
{
    pxl_temporary_file *file = malloc(sizeof *file);
    if (file && (file->descriptor = pxl_open_nameless(pxl_temporary_folder())) >= 0)
        return file;
    snprintf(why, why_size, "in %s: %s", pxl_temporary_folder(), strerror(errno));
    free(file);
    return NULL;
}

bool pxl_temporary_file_move(pxl_temporary_file *file, uint64_t offset, void *bytes, uint64_t size,
                             bool writes, char *why, size_t why_size)
{
    for (uint64_t done = 0; done < size;) {
        uint8_t *next = (uint8_t *)bytes + done;
        const ssize_t moved =
            writes ? pwrite(file->descriptor, next, size - done, (off_t)(offset + done))
                   : pread(file->descriptor, next, size - done, (off_t)(offset + done));
        if (moved == 0 && !writes) {
            memset(next, 0, size - done);
            break;
        }
        if (moved < 0 && errno != EINTR) {
            snprintf(why, why_size, "in %s: %s", pxl_temporary_folder(), strerror(errno));
            return false;
        }
        done += moved > 0 ? (uint64_t)moved : 0;
    }
    return true;
}

void pxl_temporary_file_close(pxl_temporary_file *file)
{
    if (file)
        close(file->descriptor);
    free(file);
}
