/* An open device: its life, its log and its kernels. */
#include "device/backend.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/sized_struct.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pxl_loaded_module {
    pxl_loaded_module *next;
    const pxl_module *module;
    void *handle;
    pxl_kernel kernels[];
};

pxl_status pxl_device_create(const pxl_backend *backend, unsigned index,
                             const pxl_device_info *info, const pxl_device_options *options,
                             pxl_device **opened)
{
    pxl_device *device = calloc(1, sizeof *device);
    if (!device)
        return PXL_OUT_OF_MEMORY("a device");
    device->backend = backend;
    device->index = index;
    device->info = *info;
    device->options = *options;
    uint64_t free_bytes = 0;
    const pxl_status status = backend->open(device, &free_bytes);
    if (status != PXL_OK) {
        free(device);
        return PXL_FAIL(status, "cannot open %s (%s): %s", info->id, info->name, pxl_last_error());
    }
    device->limits.most_lanes = pxl_min(device->limits.most_lanes, KERNEL_MAX_LANES);
    if (!device->options.memory_limit)
        device->options.memory_limit = free_bytes - free_bytes / 8;
    device->usage.memory_limit = device->options.memory_limit;
    atomic_init(&device->references, 1);
    pxl_mutex_init(&device->lock);
    *opened = device;
    return PXL_OK;
}

pxl_device *pxl_device_retain(pxl_device *device)
{
    if (device)
        atomic_fetch_add(&device->references, 1);
    return device;
}

void pxl_device_close(pxl_device **handle)
{
    if (!handle || !*handle)
        return;
    pxl_device *device = *handle;
    *handle = NULL;
    if (atomic_fetch_sub(&device->references, 1) != 1)
        return;
    while (device->modules) {
        pxl_loaded_module *loaded = device->modules;
        device->modules = loaded->next;
        device->backend->unload_module(device, loaded->handle);
        free(loaded);
    }
    device->backend->close(device);
    pxl_mutex_destroy(&device->lock);
    free(device);
}

bool pxl_device_shares_memory(const pxl_device *a, const pxl_device *b)
{
    return a == b || (a->backend == b->backend && a->index == b->index && a->limits.has_addresses);
}

pxl_status pxl_device_describe(const pxl_device *device, pxl_device_info *info)
{
    PXL_REQUIRE(device);
    PXL_REQUIRE(info);
    return pxl_struct_write(info, &device->info, sizeof device->info, "pxl_device_info");
}

pxl_status pxl_device_get_usage(const pxl_device *device, pxl_device_usage *usage)
{
    PXL_REQUIRE(device);
    PXL_REQUIRE(usage);
    pxl_mutex *lock = (pxl_mutex *)&device->lock;
    pxl_mutex_lock(lock);
    const pxl_device_usage now = device->usage;
    pxl_mutex_unlock(lock);
    return pxl_struct_write(usage, &now, sizeof now, "pxl_device_usage");
}

void pxl_device_log(const pxl_device *device, pxl_log_level level, const char *format, ...)
{
    if (!device->options.log)
        return;
    char message[PXL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    device->options.log(device->options.log_user, level, message);
}

static pxl_status load_module(pxl_device *device, const pxl_module *module,
                              pxl_loaded_module **found)
{
    for (*found = device->modules; *found; *found = (*found)->next)
        if ((*found)->module == module)
            return PXL_OK;

    pxl_loaded_module *loaded =
        calloc(1, sizeof *loaded + module->kernel_count * sizeof(pxl_kernel));
    if (!loaded)
        return PXL_OUT_OF_MEMORY("a kernel module");
    const pxl_status status = device->backend->load_module(device, module, &loaded->handle);
    if (status != PXL_OK) {
        free(loaded);
        return status;
    }
    loaded->module = module;
    loaded->next = device->modules;
    device->modules = *found = loaded;
    return PXL_OK;
}

static pxl_status get_kernel(pxl_device *device, const pxl_module *module, size_t index,
                             pxl_kernel *kernel)
{
    pxl_loaded_module *loaded;
    PXL_TRY(load_module(device, module, &loaded));
    if (!loaded->kernels[index].info) {
        const pxl_kernel_info *info = &module->kernels[index];
        pxl_kernel fresh = {.info = info, .most_lanes = info->most_lanes};
        PXL_TRY(device->backend->get_kernel(device, loaded->handle, &fresh));
        loaded->kernels[index] = fresh;
    }
    *kernel = loaded->kernels[index];
    kernel->most_lanes = pxl_min(kernel->most_lanes, device->limits.most_lanes);
    kernel->most_lanes -= kernel->most_lanes % KERNEL_LANE_STEP;
    return PXL_OK;
}

pxl_status pxl_kernel_get(pxl_device *device, const pxl_module *module, const char *name,
                          pxl_kernel *kernel)
{
    size_t index = 0;
    while (index < module->kernel_count && strcmp(module->kernels[index].name, name) != 0)
        index++;
    if (index == module->kernel_count)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "module %s has no kernel %s", module->name, name);
    pxl_mutex_lock(&device->lock);
    const pxl_status status = get_kernel(device, module, index, kernel);
    pxl_mutex_unlock(&device->lock);
    return status;
}
