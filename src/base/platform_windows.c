#include "base/platform.h"

#include <malloc.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(pxl_mutex) && sizeof(INIT_ONCE) == sizeof(pxl_once) &&
                   sizeof(CONDITION_VARIABLE) == sizeof(pxl_condition),
               "each is one pointer");

void pxl_mutex_init(pxl_mutex *mutex)
{
    InitializeSRWLock((SRWLOCK *)mutex);
}

void pxl_mutex_destroy(pxl_mutex *mutex)
{
    (void)mutex;
}

void pxl_mutex_lock(pxl_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void pxl_mutex_unlock(pxl_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void pxl_condition_init(pxl_condition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void pxl_condition_destroy(pxl_condition *condition)
{
    (void)condition;
}

void pxl_condition_wait(pxl_condition *condition, pxl_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void pxl_condition_wait_until(pxl_condition *condition, pxl_mutex *mutex, double deadline)
{
    const double left = deadline - pxl_seconds();
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              left > 0 ? (DWORD)(left * 1000) + 1 : 0, 0);
}

void pxl_condition_wake_one(pxl_condition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void pxl_condition_wake_all(pxl_condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

typedef struct thread_call {
    void *(*run)(void *);
    void *argument;
} thread_call;

static unsigned __stdcall run_thread(void *argument)
{
    const thread_call call = *(thread_call *)argument;
    free(argument);
    call.run(call.argument);
    return 0;
}

bool pxl_thread_start(pxl_thread *thread, void *(*run)(void *), void *argument)
{
    thread_call *call = malloc(sizeof *call);
    if (!call)
        return false;
    *call = (thread_call){run, argument};
    *thread = (HANDLE)_beginthreadex(NULL, 0, run_thread, call, 0, NULL);
    if (!*thread)
        free(call);
    return *thread != NULL;
}

void pxl_thread_join(pxl_thread thread)
{
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

void pxl_run_once(pxl_once *once, void (*run)(void))
{
    BOOL is_first = FALSE;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        run();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

double pxl_seconds(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

void *pxl_library_open(const char *name, char *why, size_t why_size)
{
    /* Not the working folder, where anyone's file of that name could lie. */
    HMODULE library = LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library)
        snprintf(why, why_size, "%s: Windows error %lu", name, GetLastError());
    return library;
}

void *pxl_library_symbol(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}

void *pxl_aligned_allocate(uint64_t size)
{
    return size > PTRDIFF_MAX ? NULL : _aligned_malloc(size, PXL_CACHE_LINE);
}

void pxl_aligned_free(void *memory)
{
    _aligned_free(memory);
}

uint8_t *pxl_map(int descriptor, uint64_t offset, uint64_t size, pxl_mapping *mapping, char *why,
                 size_t why_size)
{
    (void)descriptor, (void)offset, (void)size, (void)mapping;
    snprintf(why, why_size, "Windows has no such descriptors; use pxl_image_lend()");
    return NULL;
}

void pxl_unmap(pxl_mapping *mapping)
{
    (void)mapping;
}

void pxl_mapping_sync(const pxl_mapping *mapping, bool begins)
{
    (void)mapping, (void)begins;
}

unsigned pxl_core_count(void)
{
    const DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count > 0 ? count : 1;
}

uint64_t pxl_host_memory_bytes(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

unsigned long pxl_process_id(void)
{
    return GetCurrentProcessId();
}

bool pxl_user_cache_folder(char *path, size_t size)
{
    const char *local = getenv("LOCALAPPDATA");
    return local && *local && (size_t)snprintf(path, size, "%s", local) < size;
}

bool pxl_make_private_folder(const char *path)
{
    return CreateDirectoryA(path, NULL) || GetLastError() == ERROR_ALREADY_EXISTS;
}

bool pxl_replace_file(const char *from, const char *to)
{
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
}

static void explain_file_error(char *why, size_t why_size)
{
    const DWORD error = GetLastError();
    char folder[MAX_PATH] = "";
    GetTempPathA(sizeof folder, folder);
    snprintf(why, why_size, "in %s: Windows error %lu", folder, error);
}

pxl_temporary_file *pxl_temporary_file_create(char *why, size_t why_size)
{
    char folder[MAX_PATH];
    char path[MAX_PATH];
    HANDLE file = INVALID_HANDLE_VALUE;
    if (GetTempPathA(sizeof folder, folder) && GetTempFileNameA(folder, "pxl", 0, path))
        file = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS,
                           FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (file != INVALID_HANDLE_VALUE)
        return file;
    explain_file_error(why, why_size);
    return NULL;
}

bool pxl_temporary_file_move(pxl_temporary_file *file, uint64_t offset, void *bytes, uint64_t size,
                             bool writes, char *why, size_t why_size)
{
    for (uint64_t done = 0; done < size;) {
        uint8_t *next = (uint8_t *)bytes + done;
        OVERLAPPED at = {.Offset = (DWORD)(offset + done), .OffsetHigh = (offset + done) >> 32};
        const DWORD wanted = size - done < 1 << 30 ? size - done : 1 << 30;
        DWORD moved = 0;
        if (writes ? WriteFile(file, next, wanted, &moved, &at)
                   : ReadFile(file, next, wanted, &moved, &at)) {
            done += moved;
        } else if (GetLastError() == ERROR_HANDLE_EOF) {
            memset(next, 0, size - done);
            break;
        } else {
            explain_file_error(why, why_size);
            return false;
        }
    }
    return true;
}

void pxl_temporary_file_close(pxl_temporary_file *file)
{
    if (file)
        CloseHandle(file);
}
