/* The part of the CUDA driver API that we use, declared here so that building needs no toolkit and
 * running needs no GPU. Values and layouts are those of NVIDIA's cuda.h. */
#ifndef PXL_DEVICE_CUDA_DRIVER_H
#define PXL_DEVICE_CUDA_DRIVER_H

#include <pixlane/status.h>

enum {
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_GRAPHICS_CONTEXT = 219,
    CUDA_OPERATING_SYSTEM = 304,
    CUDA_NOT_READY = 600,
    CUDA_ALREADY_REGISTERED = 712,
    CUDA_NOT_SUPPORTED = 801,
    CUDA_UNKNOWN = 999,

    CUDA_DEVICE_MAX_THREADS = 1,
    CUDA_DEVICE_MAX_SHARED = 8,
    CUDA_DEVICE_MULTIPROCESSORS = 16,
    CUDA_DEVICE_INTEGRATED = 18,
    CUDA_DEVICE_PCI_BUS = 33,
    CUDA_DEVICE_PCI_SLOT = 34,
    CUDA_DEVICE_UNIFIED_ADDRESSING = 41,
    CUDA_DEVICE_PCI_DOMAIN = 50,
    CUDA_DEVICE_MAX_SHARED_OPT_IN = 97,

    CUDA_FUNCTION_MAX_THREADS = 0,
    CUDA_FUNCTION_MAX_DYNAMIC_SHARED = 8,

    CUDA_POINTER_MEMORY_TYPE = 2,
    CUDA_POINTER_IS_MANAGED = 8,
    CUDA_POINTER_DEVICE_ORDINAL = 9,
    CUDA_POINTER_RANGE_START = 11,
    CUDA_POINTER_RANGE_SIZE = 12,

    CUDA_MEMORY_HOST = 1,
    CUDA_MEMORY_DEVICE = 2,
    CUDA_HOST_PORTABLE = 1,
    CUDA_HOST_MAPPED = 2,
    CUDA_REGISTER_READ_ONLY = 8,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_EVENT_SLEEPS = 1,
    CUDA_EVENT_NO_TIMING = 2,
    CUDA_GL_ALL_DEVICES = 1,
};

typedef unsigned long long cuda_address;

typedef struct cuda_copy_side {
    size_t x_bytes;
    size_t y;
    unsigned memory_type;
    void *host;
    cuda_address device;
    void *array;
    size_t pitch;
} cuda_copy_side;

typedef struct cuda_copy_2d {
    cuda_copy_side from;
    cuda_copy_side to;
    size_t row_bytes;
    size_t rows;
} cuda_copy_2d;

/* Name, the suffix of the version that we want, and parameters. Handles are void pointers. */
/* clang-format off */
#define CUDA_FUNCTIONS(X) \
    X(cuInit, , unsigned flags) \
    X(cuDriverGetVersion, , int *version) \
    X(cuDeviceGetCount, , int *count) \
    X(cuDeviceGet, , int *device, int ordinal) \
    X(cuDeviceGetName, , char *name, int size, int device) \
    X(cuDeviceGetUuid, , uint8_t *uuid, int device) \
    X(cuDeviceGetAttribute, , int *value, int attribute, int device) \
    X(cuDeviceTotalMem, _v2, size_t *bytes, int device) \
    X(cuDevicePrimaryCtxRetain, , void **context, int device) \
    X(cuDevicePrimaryCtxRelease, , int device) \
    X(cuCtxPushCurrent, _v2, void *context) \
    X(cuCtxPopCurrent, _v2, void **context) \
    X(cuCtxSynchronize, , void) \
    X(cuMemGetInfo, _v2, size_t *free, size_t *total) \
    X(cuMemAlloc, _v2, cuda_address *address, size_t size) \
    X(cuMemFree, _v2, cuda_address address) \
    X(cuMemHostAlloc, , void **memory, size_t size, unsigned flags) \
    X(cuMemFreeHost, , void *memory) \
    X(cuMemHostRegister, _v2, void *memory, size_t size, unsigned flags) \
    X(cuMemHostUnregister, , void *memory) \
    X(cuPointerGetAttributes, , unsigned count, int *attributes, void **values, cuda_address address) \
    X(cuMemcpyAsync, , cuda_address to, cuda_address from, size_t size, void *stream) \
    X(cuMemcpy2DAsync, _v2, const cuda_copy_2d *copy, void *stream) \
    X(cuMemsetD8Async, , cuda_address to, unsigned char value, size_t size, void *stream) \
    X(cuStreamCreate, , void **stream, unsigned flags) \
    X(cuStreamDestroy, _v2, void *stream) \
    X(cuStreamQuery, , void *stream) \
    X(cuStreamSynchronize, , void *stream) \
    X(cuStreamWaitEvent, , void *stream, void *event, unsigned flags) \
    X(cuEventCreate, , void **event, unsigned flags) \
    X(cuEventDestroy, _v2, void *event) \
    X(cuEventRecord, , void *event, void *stream) \
    X(cuEventQuery, , void *event) \
    X(cuEventSynchronize, , void *event) \
    X(cuModuleLoadData, , void **module, const void *image) \
    X(cuModuleUnload, , void *module) \
    X(cuModuleGetFunction, , void **function, void *module, const char *name) \
    X(cuFuncGetAttribute, , int *value, int attribute, void *function) \
    X(cuFuncSetAttribute, , void *function, int attribute, int value) \
    X(cuLaunchKernel, , void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, \
      void **arguments, void **extra)

/* A driver without these still does all else. */
#define CUDA_SHARING_FUNCTIONS(X) \
    X(cuGLGetDevices, _v2, unsigned *count, int *devices, unsigned capacity, int which) \
    X(cuGraphicsGLRegisterBuffer, , void **resource, unsigned buffer, unsigned flags) \
    X(cuGraphicsUnregisterResource, , void *resource) \
    X(cuGraphicsMapResources, , unsigned count, void **resources, void *stream) \
    X(cuGraphicsUnmapResources, , unsigned count, void **resources, void *stream) \
    X(cuGraphicsResourceGetMappedPointer, _v2, cuda_address *address, size_t *size, void *resource)

typedef struct cuda_driver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DECLARE(name, suffix, ...) int (*name)(__VA_ARGS__);
    CUDA_FUNCTIONS(DECLARE)
    CUDA_SHARING_FUNCTIONS(DECLARE)
#undef DECLARE
    const char *lacks_for_sharing; /* one of those functions, or null */
    int version; /* 1000 * major + 10 * minor */
    unsigned device_count;
} cuda_driver;
/* clang-format on */

/* Filled in once pxl_cuda_load() has succeeded. */
extern cuda_driver pxl_cuda;

/* Loads and starts the driver, once for the process. Every call repeats the first one's result. */
pxl_status pxl_cuda_load(void);

/* Turns the driver's result into a status, and a failure into its cause and fix. */
pxl_status pxl_cuda_status(int result, const char *doing);

#endif
