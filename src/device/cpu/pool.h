/* The CPU device's threads. Any number of threads may start and finish tasks at once. */
#ifndef PXL_DEVICE_CPU_POOL_H
#define PXL_DEVICE_CPU_POOL_H

#include "device/device.h"

typedef struct pxl_pool pxl_pool;

/* Calls run(context, i) for every i below `count`, in any order and side by side. */
typedef struct pxl_task {
    void (*run)(void *context, size_t index);
    void *context;
    size_t count;
    /* The pool's. */
    size_t started;
    size_t finished;
    struct pxl_task *next;
} pxl_task;

/* Threads are started as work for them arrives, up to `most_threads`. */
pxl_status pxl_pool_create(unsigned most_threads, pxl_pool **created);
void pxl_pool_destroy(pxl_pool *pool);

/* The task must stay where it is until it has been finished. */
void pxl_pool_start(pxl_pool *pool, pxl_task *task);

/* Helps with the task until it is done. This gets it done even if no thread could be started. */
void pxl_pool_finish(pxl_pool *pool, pxl_task *task);

/* Start and finish in one, without waking a thread for the part that the caller will do. */
void pxl_pool_run(pxl_pool *pool, pxl_task *task);

/* Waits without helping. True once pxl_pool_finish() should be called. */
bool pxl_pool_wait(pxl_pool *pool, pxl_task *task, double seconds);

/* Null unless the device is our own CPU back end. */
pxl_pool *pxl_device_pool(const pxl_device *device);

#endif
