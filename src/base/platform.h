/* All that the core library needs of the operating system: threads, a clock, loading libraries and
 * facts about the machine. Each system has one platform_*.c. */
#ifndef PXL_BASE_PLATFORM_H
#define PXL_BASE_PLATFORM_H

#include <pixlane/status.h>

#ifdef _WIN32
/* SRWLOCK, CONDITION_VARIABLE, HANDLE and INIT_ONCE, without the rest of windows.h. */
typedef void *pxl_mutex;
typedef void *pxl_condition;
typedef void *pxl_thread;
typedef void *pxl_once;
#define PXL_ONCE_INIT NULL
#else
#include <pthread.h>

typedef pthread_mutex_t pxl_mutex;
typedef pthread_cond_t pxl_condition;
typedef pthread_t pxl_thread;
typedef pthread_once_t pxl_once;
#define PXL_ONCE_INIT PTHREAD_ONCE_INIT
#endif

void pxl_mutex_init(pxl_mutex *mutex);
void pxl_mutex_destroy(pxl_mutex *mutex);
void pxl_mutex_lock(pxl_mutex *mutex);
void pxl_mutex_unlock(pxl_mutex *mutex);

void pxl_condition_init(pxl_condition *condition);
void pxl_condition_destroy(pxl_condition *condition);
void pxl_condition_wait(pxl_condition *condition, pxl_mutex *mutex);
/* `deadline` is a time from pxl_seconds(). */
void pxl_condition_wait_until(pxl_condition *condition, pxl_mutex *mutex, double deadline);
void pxl_condition_wake_one(pxl_condition *condition);
void pxl_condition_wake_all(pxl_condition *condition);

/* The new thread blocks all signals, so that they reach the program's own threads. */
bool pxl_thread_start(pxl_thread *thread, void *(*run)(void *), void *argument);
void pxl_thread_join(pxl_thread thread);
void pxl_run_once(pxl_once *once, void (*run)(void));

/* Seconds on a clock that never goes back. */
double pxl_seconds(void);

/* Null on failure, with the loader's reason in `why`. Libraries stay loaded for good. */
void *pxl_library_open(const char *name, char *why, size_t why_size);
void *pxl_library_symbol(void *library, const char *name);

#define PXL_CACHE_LINE 64

/* Memory aligned to a cache line; null on failure. */
void *pxl_aligned_allocate(uint64_t size);
void pxl_aligned_free(void *memory);

/* A part of a descriptor in memory. It starts zeroed. */
typedef struct pxl_mapping {
    void *start;
    size_t size;
    bool is_dma_buffer;
    int descriptor; /* our own, of a dma-buf */
} pxl_mapping;

/* The byte at `offset`, or null with the reason in `why`. It is writable where that is allowed. */
uint8_t *pxl_map(int descriptor, uint64_t offset, uint64_t size, pxl_mapping *mapping, char *why,
                 size_t why_size);
void pxl_unmap(pxl_mapping *mapping);
/* Goes round the host's reading of it. */
void pxl_mapping_sync(const pxl_mapping *mapping, bool begins);

unsigned long pxl_process_id(void);

/* Where the user's programs keep what can be made again. False if there is no such place. */
bool pxl_user_cache_folder(char *path, size_t size);
/* True also if it was there. */
bool pxl_make_private_folder(const char *path);
/* Renames in one step, over any file that has the name. */
bool pxl_replace_file(const char *from, const char *to);

/* A file with no name, in TMPDIR or the system's folder for such, so that it is gone however the
 * process ends. After a failure, `why` has the folder and the cause: "in /tmp: No space left". */
typedef struct pxl_temporary_file pxl_temporary_file;
pxl_temporary_file *pxl_temporary_file_create(char *why, size_t why_size);
/* Reads or writes. What has not been written reads as zeros. */
bool pxl_temporary_file_move(pxl_temporary_file *file, uint64_t offset, void *bytes, uint64_t size,
                             bool writes, char *why, size_t why_size);
/* Accepts null. */
void pxl_temporary_file_close(pxl_temporary_file *file);
#ifndef _WIN32
/* The same as a descriptor; -1 after a failure, with errno set. */
int pxl_open_nameless(const char *folder);
const char *pxl_temporary_folder(void);
#endif

/* The cores that this process may run on. */
unsigned pxl_core_count(void);
uint64_t pxl_host_memory_bytes(void);
void pxl_processor_name(char *name, size_t size);

/* Makes this thread's floats behave as a GPU's do: denormals count as zero, and results round to
 * the nearest. Returns what pxl_restore_float_mode() takes. */
uint64_t pxl_set_kernel_float_mode(void);
void pxl_restore_float_mode(uint64_t mode);

/* Hot CPU code is built twice: plain, and under PXL_TARGET_AVX2 for when pxl_has_avx2() holds. */
bool pxl_has_avx2(void);
/* GCC on Windows does not align the stack for AVX. */
#if defined(__x86_64__) && !defined(_WIN32)
#define PXL_BUILDS_AVX2 1
#define PXL_TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2")))
#else
#define PXL_BUILDS_AVX2 0
#define PXL_TARGET_AVX2
#endif

#endif
