/* What a back end provides. device.h gives the meaning of each call, and has checked its arguments.
 * Every function but those of one queue may be called from several threads at once. */
#ifndef PXL_DEVICE_BACKEND_H
#define PXL_DEVICE_BACKEND_H

#include "device/device.h"

/* A device that has been found. */
typedef struct pxl_candidate {
    const pxl_backend *backend;
    unsigned index;
    pxl_device_info info;
    /* What tells one card under two drivers. Each is zero where a driver does not say. */
    uint8_t uuid[16];
    uint64_t bus_address;
} pxl_candidate;

static inline uint64_t pxl_bus_address(uint32_t domain, uint32_t bus, uint32_t slot)
{
    return (uint64_t)domain << 32 | bus << 16 | slot;
}

struct pxl_backend {
    const char *name;
    const char *code; /* as in pxl_backend_info */

    /* Fails as pxl_backend_check() does if there is no device. */
    pxl_status (*count)(unsigned *count);
    /* Finds the index, the id and the back end's name filled in. */
    pxl_status (*describe)(pxl_candidate *device);
    /* Sets the device's state and limits. */
    pxl_status (*open)(pxl_device *device, uint64_t *free_bytes);
    void (*close)(pxl_device *device);

    /* These find the buffer's size and memory filled in. All but `allocate` and `free` may be null.
     */
    pxl_status (*allocate)(pxl_device *device, pxl_buffer *buffer);
    pxl_status (*import)(pxl_device *device, void *address, pxl_buffer *buffer);
    pxl_status (*register_memory)(pxl_device *device, pxl_buffer *buffer);
    /* Whether other code has pinned this host memory. */
    bool (*is_pinned)(pxl_device *device, pxl_buffer buffer);
    /* Also ends a registration. */
    void (*free)(pxl_device *device, pxl_buffer *buffer);

    pxl_status (*load_module)(pxl_device *device, const pxl_module *module, void **loaded);
    /* May be null. */
    void (*release_kernel)(pxl_kernel *kernel);
    void (*unload_module)(pxl_device *device, void *loaded);
    /* Sets the kernel's handle, and lowers its lanes if it must. */
    pxl_status (*get_kernel)(pxl_device *device, void *loaded, pxl_kernel *kernel);

    pxl_status (*create_queue)(pxl_queue *queue);
    void (*destroy_queue)(pxl_queue *queue);
    pxl_status (*copy)(pxl_queue *queue, const pxl_copy *copy);
    pxl_status (*clear)(pxl_queue *queue, pxl_buffer buffer);
    /* Runs `count` of the launch's groups, from `first`. */
    pxl_status (*launch)(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                         uint32_t count);
    bool (*is_idle)(pxl_queue *queue);
    pxl_status (*finish)(pxl_queue *queue);
    /* Waits for every queue, other code's too. Null where other code cannot share the device. */
    pxl_status (*synchronize)(pxl_device *device);

    /* All null where work is done by the time that it has been queued. */
    pxl_status (*create_event)(pxl_event *event, pxl_waiting waiting);
    void (*destroy_event)(pxl_event *event);
    pxl_status (*record)(pxl_queue *queue, pxl_event *event);
    pxl_status (*await)(pxl_queue *queue, const pxl_event *event);
    bool (*has_happened)(const pxl_event *event);
    pxl_status (*wait)(const pxl_event *event);

    /* All null where OpenGL's buffers cannot be shared; see sharing.h. */
    pxl_status (*check_sharing)(pxl_device *device);
    pxl_status (*share)(pxl_device *device, uint32_t gl_buffer, void **shared);
    void (*unshare)(pxl_device *device, void *shared);
    pxl_status (*map)(pxl_queue *queue, void **shared, size_t count, pxl_buffer *buffers);
    pxl_status (*unmap)(pxl_queue *queue, void **shared, size_t count);
};

extern const pxl_backend pxl_cpu_backend;
extern const pxl_backend pxl_cuda_backend;
extern const pxl_backend pxl_opencl_backend;

/* Opens a device and, unless `is_trusted`, puts it through the self-test. */
pxl_status pxl_device_create(const pxl_candidate *chosen, const pxl_device_options *options,
                             bool is_trusted, pxl_device **opened);
pxl_status pxl_self_test(pxl_device *device);

/* Results of a back end pass through the first, which returns them and remembers a loss. The second
 * then repeats it, since a driver may take more work from a lost device and return rubbish. */
pxl_status pxl_device_watch(pxl_device *device, pxl_status status);
pxl_status pxl_device_check(const pxl_device *device);

/* Makes a call to the back end between the two. */
#define ON_DEVICE(device, call)                                 \
    (atomic_load(&(device)->is_lost) ? pxl_device_check(device) \
                                     : pxl_device_watch(device, (device)->backend->call))

#endif
