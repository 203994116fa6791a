/* A stand-in for libcuda.so.1. A context is its card, and device memory is the host's. */
#include "drivers/stand_in.h"

#include "device/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INVALID_CONTEXT 201
#define NOT_FOUND 500

#define DECLARE(name, suffix, ...) EXPORTED int name##suffix(__VA_ARGS__);
CUDA_FUNCTIONS(DECLARE)

static _Thread_local const card *current;

#define NEEDS_CONTEXT()             \
    do {                            \
        if (!current)               \
            return INVALID_CONTEXT; \
        MAY_FAIL();                 \
    } while (0)

static __attribute__((constructor)) void load(void)
{
    read_settings("STAND_IN_CUDA");
}

int cuInit(unsigned flags)
{
    MAY_FAIL();
    return stand_in.card_count > 0 ? 0 : CUDA_NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    const char *given = stand_in.cards[0].version;
    *version = *given ? (int)strtol(given, NULL, 10) : 13000;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = (int)stand_in.card_count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    MAY_FAIL();
    snprintf(name, size, "%s", stand_in.cards[device].name);
    return 0;
}

int cuDeviceGetUuid(uint8_t *uuid, int device)
{
    memset(uuid, 1 + device, 16);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const card *asked = &stand_in.cards[device];
    const uint64_t values[128] = {
        [CUDA_DEVICE_MAX_THREADS] = asked->lanes, [CUDA_DEVICE_MAX_SHARED] = asked->local,
        [CUDA_DEVICE_MULTIPROCESSORS] = 4,        [CUDA_DEVICE_INTEGRATED] = asked->integrated,
        [CUDA_DEVICE_PCI_BUS] = asked->bus,       [CUDA_DEVICE_UNIFIED_ADDRESSING] = 1,
    };
    *value = (int)values[attribute];
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    MAY_FAIL();
    *bytes = stand_in.cards[device].gb * 1000000000;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    MAY_FAIL();
    if (stand_in.cards[device].broken)
        return (int)stand_in.cards[device].broken;
    stand_in.objects++;
    *context = &stand_in.cards[device];
    return 0;
}

int cuDevicePrimaryCtxRelease(int device)
{
    stand_in.objects--;
    return 0;
}

int cuCtxPushCurrent_v2(void *context)
{
    current = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context)
{
    *context = (void *)current;
    current = NULL;
    return 0;
}

int cuMemGetInfo_v2(size_t *free, size_t *total)
{
    NEEDS_CONTEXT();
    *free = *total = current->gb * 1000000000;
    return 0;
}

int cuMemAlloc_v2(cuda_address *address, size_t size)
{
    NEEDS_CONTEXT();
    *address = (uintptr_t)create_object(size);
    return 0;
}

int cuMemFree_v2(cuda_address address)
{
    return release_object((void *)(uintptr_t)address);
}

int cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    NEEDS_CONTEXT();
    *memory = create_object(size);
    return 0;
}

int cuMemFreeHost(void *memory)
{
    return release_object(memory);
}

int cuMemHostRegister_v2(void *memory, size_t size, unsigned flags)
{
    NEEDS_CONTEXT();
    stand_in.objects++;
    return 0;
}

int cuMemHostUnregister(void *memory)
{
    stand_in.objects--;
    return 0;
}

/* Every address is unknown to it, or every one is its own. The memory type is asked for first. */
int cuPointerGetAttributes(unsigned count, int *attributes, void **values, cuda_address address)
{
    if (current && current->owns)
        *(unsigned *)values[0] = CUDA_MEMORY_DEVICE;
    return 0;
}

int cuMemcpyAsync(cuda_address to, cuda_address from, size_t size, void *stream)
{
    NEEDS_CONTEXT();
    memcpy((void *)(uintptr_t)to, (const void *)(uintptr_t)from, size);
    return 0;
}

static uint8_t *start_of(const cuda_copy_side *side)
{
    return side->memory_type == CUDA_MEMORY_HOST ? side->host : (void *)(uintptr_t)side->device;
}

int cuMemcpy2DAsync_v2(const cuda_copy_2d *copy, void *stream)
{
    NEEDS_CONTEXT();
    copy_rectangle(start_of(&copy->to), copy->to.pitch, start_of(&copy->from), copy->from.pitch,
                   copy->row_bytes, copy->rows);
    return 0;
}

int cuMemsetD8Async(cuda_address to, unsigned char value, size_t size, void *stream)
{
    NEEDS_CONTEXT();
    memset((void *)(uintptr_t)to, value, size);
    return 0;
}

#define CREATES(name, ...)               \
    int name(void **handle, __VA_ARGS__) \
    {                                    \
        NEEDS_CONTEXT();                 \
        *handle = create_object(1);      \
        return 0;                        \
    }
#define RELEASES(name)                 \
    int name(void *handle)             \
    {                                  \
        return release_object(handle); \
    }
/* Work is done by the time that it is queued. */
#define SUCCEEDS(name, ...) \
    int name(__VA_ARGS__)   \
    {                       \
        NEEDS_CONTEXT();    \
        return 0;           \
    }

CREATES(cuStreamCreate, unsigned flags)
CREATES(cuEventCreate, unsigned flags)
CREATES(cuModuleLoadData, const void *image)
RELEASES(cuStreamDestroy_v2)
RELEASES(cuEventDestroy_v2)
RELEASES(cuModuleUnload)
SUCCEEDS(cuCtxSynchronize, void)
SUCCEEDS(cuStreamQuery, void *stream)
SUCCEEDS(cuStreamSynchronize, void *stream)
SUCCEEDS(cuStreamWaitEvent, void *stream, void *event, unsigned flags)
SUCCEEDS(cuEventRecord, void *event, void *stream)
SUCCEEDS(cuEventQuery, void *event)
SUCCEEDS(cuEventSynchronize, void *event)
#ifndef LACKS_A_FUNCTION
SUCCEEDS(cuFuncSetAttribute, void *function, int attribute, int value)
#endif

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    NEEDS_CONTEXT();
    *function = (void *)find_kernel(name);
    return *function ? 0 : NOT_FOUND;
}

int cuFuncGetAttribute(int *value, int attribute, void *function)
{
    NEEDS_CONTEXT();
    *value = (int)current->lanes;
    return 0;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra)
{
    NEEDS_CONTEXT();
    kernel_call call = {.kernel = function,
                        .params = arguments[0],
                        .first = *(const uint32_t *)arguments[2],
                        .groups = grid_x,
                        .lanes = block_x,
                        .group_bytes = shared_bytes};
    memcpy(&call.buffers, arguments[1], sizeof call.buffers);
    return run_kernel(current, &call) ? 0 : CUDA_INVALID_VALUE;
}
