/* The device layer as its callers see it: memory, queues and launches, on any back end.
 * Arguments are checked here, once, so back ends trust theirs. */
#ifndef PXL_DEVICE_DEVICE_H
#define PXL_DEVICE_DEVICE_H

#include "base/error.h"
#include "base/platform.h"
#include "device/module.h"

#include <pixlane/upload.h>

#include <stdatomic.h>

/* Allocations are aligned to this on a GPU, and carved up in multiples of it. */
#define PXL_BUFFER_ALIGNMENT 256

typedef struct pxl_limits {
    uint32_t most_lanes;
    uint32_t most_group_bytes;
    uint64_t largest_allocation;
    /* Buffers have addresses, so a kernel can reach any of them through a table. Otherwise a table
     * can point only into one buffer, the arena. */
    bool has_addresses;
    bool kernels_reach_pinned;
    bool has_streams; /* a queue's handle is a CUDA stream, and waiting for one spins */
} pxl_limits;

typedef struct pxl_backend pxl_backend;
typedef struct pxl_loaded_module pxl_loaded_module;
typedef struct pxl_registration pxl_registration;
typedef struct pxl_staging pxl_staging;

struct pxl_device {
    const pxl_backend *backend;
    unsigned index; /* among the back end's devices */
    void *state;    /* the back end's */
    pxl_device_info info;
    pxl_limits limits;
    pxl_device_options options; /* with the memory limit resolved */
    atomic_uint references;
    atomic_bool is_lost;
    atomic_int spinners_left; /* threads that may yet wait by spinning */
    pxl_mutex loading;        /* held while the next two are made, which can take long */
    pxl_loaded_module *modules;
    pxl_staging *_Atomic staging;
    pxl_mutex lock; /* guards the rest */
    pxl_kept_status loss;
    pxl_device_usage usage;
    pxl_registration *registrations;
};

/* Another reference, for pxl_device_close() to drop. */
pxl_device *pxl_device_retain(pxl_device *device);

/* Whether device memory of one can be used by the other. */
bool pxl_device_shares_memory(const pxl_device *a, const pxl_device *b);

void pxl_device_log(const pxl_device *device, pxl_log_level level, const char *format, ...)
    PXL_PRINTF(3, 4);

/* A stretch of memory. It is a plain value: copies and slices own nothing. */
typedef struct pxl_buffer {
    void *handle; /* the back end's; null for plain host memory */
    uint64_t offset;
    uint64_t size;
    uint8_t *host; /* the first byte, if the host can reach it */
    pxl_memory memory;
    pxl_upload_path lent_for; /* of host memory, if that has been settled */
} pxl_buffer;

/* `memory` is pinned or device. Only device memory counts against the limit. */
pxl_status pxl_buffer_allocate(pxl_device *device, pxl_memory memory, uint64_t size,
                               pxl_buffer *buffer);

/* Takes a whole allocation, or an empty buffer, that no queue is using. */
void pxl_buffer_free(pxl_device *device, pxl_buffer *buffer);

/* Leaves `buffer` at least `size` long. Growing loses its contents. */
pxl_status pxl_buffer_reserve(pxl_device *device, pxl_memory memory, uint64_t size,
                              pxl_buffer *buffer);

/* Someone else's device memory, checked as far as the driver allows. */
pxl_status pxl_buffer_import(pxl_device *device, void *address, uint64_t size, pxl_buffer *buffer);

struct pxl_registration {
    pxl_buffer buffer;
    pxl_registration *next;
};

/* Lets the device copy straight from host memory. The registration must stay where it is. */
pxl_status pxl_register(pxl_device *device, void *memory, uint64_t size,
                        pxl_registration *registration);

bool pxl_touches_registration(pxl_device *device, pxl_buffer buffer);

/* Accepts one that is zeroed or that failed. */
void pxl_unregister(pxl_device *device, pxl_registration *registration);

static inline pxl_buffer pxl_host_buffer(void *memory, uint64_t size)
{
    return (pxl_buffer){.size = size, .host = memory, .memory = PXL_MEMORY_HOST};
}

/* A slice that does not fit is empty, so that whatever uses it is refused. */
static inline pxl_buffer pxl_buffer_slice(pxl_buffer buffer, uint64_t offset, uint64_t size)
{
    if (offset > buffer.size || size > buffer.size - offset)
        return (pxl_buffer){0};
    buffer.offset += offset;
    buffer.size = size;
    if (buffer.host)
        buffer.host += offset;
    return buffer;
}

/* Where a buffer is, for a table that a kernel reads with address_in(). */
static inline uint64_t pxl_buffer_address(const pxl_device *device, pxl_buffer buffer)
{
    return (device->limits.has_addresses ? (uintptr_t)buffer.handle : 0) + buffer.offset;
}

/* What to pass as the arena when the addresses point into `allocation`. */
static inline pxl_buffer pxl_buffer_arena(const pxl_device *device, pxl_buffer allocation)
{
    return device->limits.has_addresses ? (pxl_buffer){0} : allocation;
}

typedef struct pxl_kernel {
    const pxl_kernel_info *info;
    void *handle;
    uint32_t most_lanes; /* on this device */
    atomic_uint_fast64_t
        *slice_work; /* the slicer's: the groups times weight that one launch takes */
} pxl_kernel;

/* Loads the module on its first use. The kernel lasts as long as the device. */
pxl_status pxl_kernel_get(pxl_device *device, const pxl_module *module, const char *name,
                          pxl_kernel *kernel);

/* A point in a queue's work. One that is zeroed has never been recorded, and counts as past. Any
 * number of threads may wait for an event while none records it. */
typedef struct pxl_event {
    pxl_device *device;
    void *handle;
} pxl_event;

/* How the host waits for an event, where the driver gives the choice. */
typedef enum pxl_waiting {
    PXL_SPINNING,
    PXL_SLEEPING,
} pxl_waiting;

void pxl_event_destroy(pxl_event *event);
/* True also after a failure, which pxl_event_wait() then reports. */
bool pxl_event_has_happened(const pxl_event *event);
pxl_status pxl_event_wait(const pxl_event *event);

/* Work on one queue runs in order. One thread at a time may use a queue. */
typedef struct pxl_queue {
    pxl_device *device;
    void *handle;
    /* May be null. Asked between the slices of a long launch; false cancels it. */
    bool (*may_go_on)(void *user);
    void *user;
    pxl_event handover; /* recorded on the caller's streams */
    pxl_event drained;  /* to sleep on */
} pxl_queue;

typedef struct pxl_copy {
    pxl_buffer to;
    pxl_buffer from;
    uint64_t row_bytes;
    uint64_t rows;
    uint64_t to_pitch;
    uint64_t from_pitch;
} pxl_copy;

typedef struct pxl_launch {
    const pxl_kernel *kernel;
    uint32_t groups;
    uint32_t lanes;
    uint32_t group_bytes;
    const void *params;
    size_t params_size;
    pxl_buffer buffers[KERNEL_MAX_BUFFERS]; /* an empty one is a null pointer */
    /* Where options change a group's work: how many times its least it is now. Zero is 1. */
    uint32_t weight;
    bool cannot_be_cut; /* then the caller must keep the launch short */
} pxl_launch;

pxl_status pxl_queue_create(pxl_device *device, pxl_queue *queue);

/* Waits for the queue's work first. Leaves the thread's error message alone. */
void pxl_queue_destroy(pxl_queue *queue);

/* Host memory must stay as it is until the queue has finished. Transfers take the best path. */
pxl_status pxl_queue_copy_rows(pxl_queue *queue, const pxl_copy *copy);
pxl_status pxl_queue_copy(pxl_queue *queue, pxl_buffer to, pxl_buffer from, uint64_t size);
pxl_status pxl_queue_clear(pxl_queue *queue, pxl_buffer buffer);

/* A launch that might be long is cut into slices, and waited for; see slicer.h. */
pxl_status pxl_queue_launch(pxl_queue *queue, const pxl_launch *launch);

/* Moves the event to the end of the queue's work so far. The first time, `waiting` is settled. */
pxl_status pxl_queue_record(pxl_queue *queue, pxl_waiting waiting, pxl_event *event);

/* Later work waits for the event, as it is now. The host does so only for another device's. */
pxl_status pxl_queue_await(pxl_queue *queue, const pxl_event *event);

/* The caller's stream as a queue, to record on or to make wait. It is not to be destroyed. */
pxl_status pxl_queue_of_stream(pxl_device *device, void *stream, pxl_queue *queue);

/* Later work waits for what is now on a stream of the caller's. The host does not wait. */
pxl_status pxl_queue_follow(pxl_queue *queue, void *stream);

/* True also after a failure, which pxl_queue_finish() then reports. */
bool pxl_queue_is_idle(pxl_queue *queue);
pxl_status pxl_queue_finish(pxl_queue *queue);

/* Waits at least for a spinning event that was recorded on the queue. Where too many threads are
 * spinning already, it sleeps until the queue has finished. */
pxl_status pxl_queue_finish_until(pxl_queue *queue, const pxl_event *event);

/* Waits for every queue of a CUDA device, and for the streams of other code. */
pxl_status pxl_device_synchronize(pxl_device *device);

/* Waits after a failure, so that the queue lets go of its memory. Keeps the failure's message. */
void pxl_queue_abandon(pxl_queue *queue);

/* The copy, where the host can reach both sides. */
void pxl_copy_on_host(const pxl_copy *copy);

#endif
