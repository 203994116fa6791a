/* The CUDA back end, on the driver API. It works in the primary context, made current only for the
 * length of each call, so any thread may call and the caller's own context is left as it was. */
#include "device/cuda/backend.h"

#include "base/checked.h"

_Thread_local int pxl_cuda_enter_result;

static int handle_of(unsigned index)
{
    int handle = -1;
    pxl_cuda.cuDeviceGet(&handle, (int)index);
    return handle;
}

/* Zero if the driver is too old to know the attribute. */
static uint32_t attribute(unsigned index, int which)
{
    int value = 0;
    return pxl_cuda.cuDeviceGetAttribute(&value, which, handle_of(index)) == 0 ? value : 0;
}

static pxl_status cuda_count(unsigned *count)
{
    PXL_TRY(pxl_cuda_load());
    *count = pxl_cuda.device_count;
    return PXL_OK;
}

static pxl_status cuda_describe(pxl_candidate *device)
{
    const unsigned index = device->index;
    pxl_device_info *info = &device->info;
    size_t bytes = 0;
    int result = pxl_cuda.cuDeviceGetName(info->name, sizeof info->name - 1, handle_of(index));
    if (result == 0)
        result = pxl_cuda.cuDeviceTotalMem(&bytes, handle_of(index));
    snprintf(info->driver, sizeof info->driver, "CUDA %d.%d", pxl_cuda.version / 1000,
             pxl_cuda.version % 1000 / 10);
    info->type = attribute(index, CUDA_DEVICE_INTEGRATED) ? PXL_DEVICE_INTEGRATED_GPU
                                                          : PXL_DEVICE_DISCRETE_GPU;
    info->compute_units = attribute(index, CUDA_DEVICE_MULTIPROCESSORS);
    info->memory_bytes = bytes;
    pxl_cuda.cuDeviceGetUuid(device->uuid, handle_of(index));
    device->bus_address = pxl_bus_address(attribute(index, CUDA_DEVICE_PCI_DOMAIN),
                                          attribute(index, CUDA_DEVICE_PCI_BUS),
                                          attribute(index, CUDA_DEVICE_PCI_SLOT));
    return pxl_cuda_status(result, "describing a GPU");
}

static void cuda_close(pxl_device *device)
{
    pxl_cuda.cuDevicePrimaryCtxRelease(handle_of(device->index));
}

static pxl_status cuda_open(pxl_device *device, uint64_t *free_bytes)
{
    const unsigned index = device->index;
    if (!attribute(index, CUDA_DEVICE_UNIFIED_ADDRESSING))
        return PXL_FAIL(PXL_ERROR_NO_DEVICE, "it has no unified addressing; use a 64-bit system");
    PXL_TRY(pxl_cuda_status(pxl_cuda.cuDevicePrimaryCtxRetain(&device->state, handle_of(index)),
                            "creating its context"));
    size_t unused = 0;
    size_t total = 0;
    const int result = IN_CONTEXT(device, pxl_cuda.cuMemGetInfo(&unused, &total));
    if (result != 0)
        cuda_close(device);
    *free_bytes = unused;
    device->limits = (pxl_limits){
        .most_lanes = attribute(index, CUDA_DEVICE_MAX_THREADS),
        .most_group_bytes = pxl_max(attribute(index, CUDA_DEVICE_MAX_SHARED),
                                    attribute(index, CUDA_DEVICE_MAX_SHARED_OPT_IN)),
        .largest_allocation = total,
        .has_addresses = true,
        .kernels_reach_pinned = true,
        .has_streams = true,
    };
    return pxl_cuda_status(result, "asking for its free memory");
}

static pxl_status cuda_load_module(pxl_device *device, const pxl_module *module, void **loaded)
{
    const void *const images[] = {module->cuda_fatbin, module->cuda_ptx};
    int result = CUDA_INVALID_VALUE;
    for (size_t i = 0; i < PXL_COUNT(images) && result != 0 && result != CUDA_OUT_OF_MEMORY; i++)
        if (images[i])
            result = IN_CONTEXT(device, pxl_cuda.cuModuleLoadData(loaded, images[i]));
    return pxl_cuda_status(result, "loading kernels");
}

static void cuda_unload_module(pxl_device *device, void *loaded)
{
    (void)IN_CONTEXT(device, pxl_cuda.cuModuleUnload(loaded));
}

static int prepare_function(const pxl_device *device, void *module, pxl_kernel *kernel)
{
    int most_lanes = 0;
    int result = pxl_cuda.cuModuleGetFunction(&kernel->handle, module, kernel->info->name);
    if (result == 0)
        result =
            pxl_cuda.cuFuncGetAttribute(&most_lanes, CUDA_FUNCTION_MAX_THREADS, kernel->handle);
    const uint32_t opt_in = attribute(device->index, CUDA_DEVICE_MAX_SHARED_OPT_IN);
    if (result == 0 && opt_in > attribute(device->index, CUDA_DEVICE_MAX_SHARED))
        result = pxl_cuda.cuFuncSetAttribute(kernel->handle, CUDA_FUNCTION_MAX_DYNAMIC_SHARED,
                                             (int)opt_in);
    kernel->most_lanes = pxl_min(kernel->most_lanes, most_lanes);
    return result;
}

static pxl_status cuda_get_kernel(pxl_device *device, void *loaded, pxl_kernel *kernel)
{
    return pxl_cuda_status(IN_CONTEXT(device, prepare_function(device, loaded, kernel)),
                           "loading a kernel");
}

const pxl_backend pxl_cuda_backend = {
    .name = "cuda",
    .code = PXL_CUDA_CODE,
    .count = cuda_count,
    .describe = cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .allocate = pxl_cuda_allocate,
    .import = pxl_cuda_import,
    .register_memory = pxl_cuda_register,
    .is_pinned = pxl_cuda_is_pinned,
    .free = pxl_cuda_free,
    .load_module = cuda_load_module,
    .unload_module = cuda_unload_module,
    .get_kernel = cuda_get_kernel,
    .create_queue = pxl_cuda_create_queue,
    .destroy_queue = pxl_cuda_destroy_queue,
    .copy = pxl_cuda_copy,
    .clear = pxl_cuda_clear,
    .launch = pxl_cuda_launch,
    .is_idle = pxl_cuda_is_idle,
    .finish = pxl_cuda_finish,
    .synchronize = pxl_cuda_finish_all,
    .create_event = pxl_cuda_create_event,
    .destroy_event = pxl_cuda_destroy_event,
    .record = pxl_cuda_record,
    .await = pxl_cuda_await,
    .has_happened = pxl_cuda_has_happened,
    .wait = pxl_cuda_wait,
    .check_sharing = pxl_cuda_check_sharing,
    .share = pxl_cuda_share,
    .unshare = pxl_cuda_unshare,
    .map = pxl_cuda_map,
    .unmap = pxl_cuda_unmap,
};
