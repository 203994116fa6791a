/* An open device: its life, its log and its kernels. */
#include "device/backend.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/sized_struct.h"
#include "device/slicer.h"
#include "device/staging.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pxl_loaded_module {
    pxl_loaded_module *next;
    const pxl_module *module;
    void *handle;
    struct loaded_kernel {
        pxl_kernel kernel;
        atomic_uint_fast64_t slice_work;
    } kernels[];
};

static pxl_status open_backend(const pxl_candidate *chosen, uint64_t *free_bytes,
                               pxl_device **opened)
{
    pxl_device *device = calloc(1, sizeof *device);
    if (!device)
        return PXL_OUT_OF_MEMORY("a device");
    device->backend = chosen->backend;
    device->index = chosen->index;
    device->info = chosen->info;
    device->info.same_as[0] = '\0';
    const pxl_status status = device->backend->open(device, free_bytes);
    if (status != PXL_OK) {
        free(device);
        return status;
    }
    device->limits.most_lanes = pxl_min(device->limits.most_lanes, KERNEL_MAX_LANES);
    device->usage.memory_limit = UINT64_MAX;
    atomic_init(&device->references, 1);
    atomic_init(&device->spinners_left, (int)(pxl_core_count() + 1) / 2);
    pxl_mutex_init(&device->lock);
    pxl_mutex_init(&device->loading);
    *opened = device;
    return PXL_OK;
}

pxl_status pxl_device_create(const pxl_candidate *chosen, const pxl_device_options *options,
                             bool is_trusted, pxl_device **opened)
{
    uint64_t free_bytes = 0;
    pxl_device *device = NULL;
    pxl_status status = open_backend(chosen, &free_bytes, &device);
    if (status == PXL_OK) {
        device->options = *options;
        status = is_trusted ? PXL_OK : pxl_self_test(device);
    }
    if (status != PXL_OK) {
        pxl_device_close(&device);
        return PXL_FAIL(status, "cannot use %s (%s): %s", chosen->info.id, chosen->info.name,
                        pxl_last_error());
    }
    if (!device->options.memory_limit)
        device->options.memory_limit = free_bytes - free_bytes / 8;
    /* The self-test is not the caller's use. */
    device->usage = (pxl_device_usage){.memory_limit = device->options.memory_limit};
    *opened = device;
    return PXL_OK;
}

pxl_status pxl_device_watch(pxl_device *device, pxl_status status)
{
    if (status != PXL_ERROR_DEVICE_LOST)
        return status;
    pxl_mutex_lock(&device->lock);
    if (!atomic_load(&device->is_lost))
        pxl_keep_status(&device->loss, status);
    atomic_store(&device->is_lost, true);
    pxl_mutex_unlock(&device->lock);
    return status;
}

pxl_status pxl_device_check(const pxl_device *device)
{
    return atomic_load(&device->is_lost) ? pxl_repeat_status(&device->loss) : PXL_OK;
}

static void unload_module(pxl_device *device, pxl_loaded_module *loaded)
{
    for (size_t i = 0; i < loaded->module->kernel_count && device->backend->release_kernel; i++)
        if (loaded->kernels[i].kernel.info)
            device->backend->release_kernel(&loaded->kernels[i].kernel);
    device->backend->unload_module(device, loaded->handle);
    free(loaded);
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
    pxl_staging_destroy(device->staging);
    while (device->modules) {
        pxl_loaded_module *loaded = device->modules;
        device->modules = loaded->next;
        unload_module(device, loaded);
    }
    device->backend->close(device);
    pxl_mutex_destroy(&device->loading);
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
        calloc(1, sizeof *loaded + module->kernel_count * sizeof(struct loaded_kernel));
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
    struct loaded_kernel *kept = &loaded->kernels[index];
    if (!kept->kernel.info) {
        const pxl_kernel_info *info = &module->kernels[index];
        pxl_kernel fresh = {
            .info = info, .most_lanes = info->most_lanes, .slice_work = &kept->slice_work};
        PXL_TRY(device->backend->get_kernel(device, loaded->handle, &fresh));
        atomic_init(&kept->slice_work, pxl_untimed_slice_work(device));
        kept->kernel = fresh;
    }
    *kernel = kept->kernel;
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
    PXL_TRY(pxl_device_check(device));
    pxl_mutex_lock(&device->loading);
    const pxl_status status = get_kernel(device, module, index, kernel);
    pxl_mutex_unlock(&device->loading);
    return pxl_device_watch(device, status);
}
