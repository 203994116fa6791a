/* The CPU back end: kernels compiled as C, on a thread pool. Each call does its work before it
 * returns, so a queue is always idle. */
#include "device/backend.h"

#include "base/checked.h"
#include "base/error.h"
#include "device/cpu/pool.h"

#include <stdio.h>
#include <string.h>

#define MOST_GROUP_BYTES (64 * 1024)
/* More parts than threads, so that a slow part does not hold up the launch. */
#define PARTS_PER_THREAD 4
/* Light groups are not worth a thread each. */
#define LEAST_PART_WEIGHT 4

static pxl_status cpu_count(unsigned *count)
{
    *count = 1;
    return PXL_OK;
}

static pxl_status cpu_describe(pxl_candidate *device)
{
    pxl_device_info *info = &device->info;
    pxl_processor_name(info->name, sizeof info->name);
    snprintf(info->driver, sizeof info->driver, "%s", pxl_has_avx2() ? "AVX2" : "portable C");
    info->type = PXL_DEVICE_CPU;
    info->compute_units = pxl_core_count();
    info->memory_bytes = pxl_host_memory_bytes();
    return PXL_OK;
}

static pxl_status cpu_open(pxl_device *device, uint64_t *free_bytes)
{
    pxl_pool *pool;
    PXL_TRY(pxl_pool_create(device->info.compute_units, &pool));
    device->state = pool;
    device->limits = (pxl_limits){
        .most_lanes = KERNEL_MAX_LANES,
        .most_group_bytes = MOST_GROUP_BYTES,
        .largest_allocation = device->info.memory_bytes,
        .has_addresses = true,
        .kernels_reach_pinned = true,
    };
    *free_bytes = device->info.memory_bytes;
    return PXL_OK;
}

static void cpu_close(pxl_device *device)
{
    pxl_pool_destroy(device->state);
}

pxl_pool *pxl_device_pool(const pxl_device *device)
{
    return device->backend == &pxl_cpu_backend ? device->state : NULL;
}

static pxl_status cpu_import(pxl_device *device, void *address, pxl_buffer *buffer)
{
    (void)device;
    buffer->handle = buffer->host = address;
    return PXL_OK;
}

static pxl_status cpu_allocate(pxl_device *device, pxl_buffer *buffer)
{
    void *memory = pxl_aligned_allocate(buffer->size);
    if (!memory)
        return PXL_FAIL(PXL_ERROR_MEMORY, "the host is out of memory");
    return cpu_import(device, memory, buffer);
}

static void cpu_free(pxl_device *device, pxl_buffer *buffer)
{
    (void)device;
    pxl_aligned_free(buffer->handle);
}

static pxl_status cpu_get_kernel(pxl_device *device, void *loaded, pxl_kernel *kernel)
{
    (void)device;
    (void)loaded;
    kernel->handle = (void *)(pxl_has_avx2() ? &kernel->info->avx2 : &kernel->info->plain);
    return PXL_OK;
}

static pxl_status cpu_copy(pxl_queue *queue, const pxl_copy *copy)
{
    (void)queue;
    pxl_copy_on_host(copy);
    return PXL_OK;
}

static pxl_status cpu_clear(pxl_queue *queue, pxl_buffer buffer)
{
    (void)queue;
    memset(buffer.host, 0, buffer.size);
    return PXL_OK;
}

typedef struct running_launch {
    const pxl_launch *launch;
    pxl_cpu_buffers buffers;
    uint64_t first;
    uint64_t count;
    uint64_t parts;
} running_launch;

static void run_part(void *context, size_t part)
{
    const running_launch *running = context;
    const pxl_launch *launch = running->launch;
    const pxl_cpu_kernel run = *(const pxl_cpu_kernel *)launch->kernel->handle;
    /* Group memory ends where the array does, so that a sanitizer sees a kernel overrun it. */
    _Alignas(64) uint8_t memory[MOST_GROUP_BYTES];
    uint8_t *shared = memory + sizeof memory - pxl_round_up(launch->group_bytes, 16);
    const uint64_t end = running->count * (part + 1) / running->parts;
    const uint64_t float_mode = pxl_set_kernel_float_mode();
    for (uint64_t group = running->count * part / running->parts; group < end; group++)
        run(launch->params, running->first + group, launch->lanes, shared, &running->buffers);
    pxl_restore_float_mode(float_mode);
}

static pxl_status cpu_launch(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                             uint32_t count)
{
    const uint64_t threads = queue->device->info.compute_units;
    running_launch running = {.launch = launch, .first = first, .count = count};
    const uint64_t weight = pxl_max(pxl_min(launch->weight, LEAST_PART_WEIGHT), 1);
    running.parts =
        pxl_min(pxl_divide_up(count * weight, LEAST_PART_WEIGHT), threads * PARTS_PER_THREAD);
    for (size_t i = 0; i < KERNEL_MAX_BUFFERS; i++)
        running.buffers.at[i] = launch->buffers[i].host;
    pxl_task task = {.run = run_part, .context = &running, .count = running.parts};
    pxl_pool_run(queue->device->state, &task);
    return PXL_OK;
}

static pxl_status cpu_load_module(pxl_device *device, const pxl_module *module, void **loaded)
{
    (void)device;
    *loaded = (void *)module;
    return PXL_OK;
}

static void cpu_unload_module(pxl_device *device, void *loaded)
{
    (void)device;
    (void)loaded;
}

static pxl_status cpu_nothing_to_do(pxl_queue *queue)
{
    (void)queue;
    return PXL_OK;
}

static void cpu_destroy_queue(pxl_queue *queue)
{
    (void)queue;
}

static bool cpu_is_idle(pxl_queue *queue)
{
    (void)queue;
    return true;
}

const pxl_backend pxl_cpu_backend = {
    .name = "cpu",
    .code = PXL_BUILDS_AVX2 ? "portable C, and AVX2" : "portable C",
    .count = cpu_count,
    .describe = cpu_describe,
    .open = cpu_open,
    .close = cpu_close,
    .allocate = cpu_allocate,
    .import = cpu_import,
    .free = cpu_free,
    .load_module = cpu_load_module,
    .unload_module = cpu_unload_module,
    .get_kernel = cpu_get_kernel,
    .create_queue = cpu_nothing_to_do,
    .destroy_queue = cpu_destroy_queue,
    .copy = cpu_copy,
    .clear = cpu_clear,
    .launch = cpu_launch,
    .is_idle = cpu_is_idle,
    .finish = cpu_nothing_to_do,
};
