/* What a back end provides. device.h gives the meaning of each call, and has checked its arguments.
 * Every function but those of one queue may be called from several threads at once. */
#ifndef PXL_DEVICE_BACKEND_H
#define PXL_DEVICE_BACKEND_H

#include "device/device.h"

struct pxl_backend {
    const char *name;

    /* Fails, saying why, if there is no device. */
    pxl_status (*count)(unsigned *count);
    /* Fills all of `info` but its id and back end. */
    pxl_status (*describe)(unsigned index, pxl_device_info *info);
    /* Sets the device's state and limits. */
    pxl_status (*open)(pxl_device *device, uint64_t *free_bytes);
    void (*close)(pxl_device *device);

    /* Both find the buffer's size and memory filled in. `import` may be null. */
    pxl_status (*allocate)(pxl_device *device, pxl_buffer *buffer);
    pxl_status (*import)(pxl_device *device, void *address, pxl_buffer *buffer);
    void (*free)(pxl_device *device, pxl_buffer *buffer);

    pxl_status (*load_module)(pxl_device *device, const pxl_module *module, void **loaded);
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
    /* May be null. */
    pxl_status (*follow)(pxl_queue *queue, void *stream);
    bool (*is_idle)(pxl_queue *queue);
    pxl_status (*finish)(pxl_queue *queue);
};

extern const pxl_backend pxl_cpu_backend;
extern const pxl_backend pxl_cuda_backend;

/* Opens one device of a back end, as described by `info`. */
pxl_status pxl_device_create(const pxl_backend *backend, unsigned index,
                             const pxl_device_info *info, const pxl_device_options *options,
                             pxl_device **device);

#endif
