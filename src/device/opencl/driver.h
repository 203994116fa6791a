/* The part of OpenCL 1.2 that we use, declared here so that building needs no SDK and running needs
 * no loader. Values are those of the Khronos headers. */
#ifndef PXL_DEVICE_OPENCL_DRIVER_H
#define PXL_DEVICE_OPENCL_DRIVER_H

#include "device/list.h"

enum {
    OPENCL_DEVICE_NOT_FOUND = -1,
    OPENCL_OUT_OF_RESOURCES = -5,
    OPENCL_OUT_OF_HOST_MEMORY = -6,
    OPENCL_BUILD_FAILURE = -11,
    OPENCL_INVALID_VALUE = -30,
    OPENCL_NO_PLATFORM = -1001,

    OPENCL_TYPE_GPU = 4,
    OPENCL_DEVICE_TYPE = 0x1000,
    OPENCL_DEVICE_COMPUTE_UNITS = 0x1002,
    OPENCL_DEVICE_MAX_LANES = 0x1004,
    OPENCL_DEVICE_MAX_LANES_BY_AXIS = 0x1005,
    OPENCL_DEVICE_MAX_ALLOCATION = 0x1010,
    OPENCL_DEVICE_MEMORY = 0x101F,
    OPENCL_DEVICE_LOCAL_MEMORY = 0x1023,
    OPENCL_DEVICE_NAME = 0x102B,
    OPENCL_DRIVER_VERSION = 0x102D,
    OPENCL_DEVICE_VERSION = 0x102F,
    OPENCL_DEVICE_UNIFIED_MEMORY = 0x1035,
    /* Extensions, which only help to tell devices apart. */
    OPENCL_DEVICE_UUID = 0x106A,
    OPENCL_DEVICE_BUS_INFO = 0x410F,
    OPENCL_DEVICE_NVIDIA_BUS = 0x4008,
    OPENCL_DEVICE_NVIDIA_SLOT = 0x4009,
    OPENCL_DEVICE_NVIDIA_DOMAIN = 0x400A,
    OPENCL_DEVICE_AMD_BOARD_NAME = 0x4038,

    OPENCL_CONTEXT_PLATFORM = 0x1084,
    OPENCL_MEMORY_READ_WRITE = 1,
    OPENCL_MEMORY_OF_CALLER = 8,
    OPENCL_MEMORY_ON_HOST = 16,
    OPENCL_MAP_READ_WRITE = 3,
    OPENCL_MAP_TO_OVERWRITE = 4,
    OPENCL_PROGRAM_BINARY_SIZES = 0x1165,
    OPENCL_PROGRAM_BINARIES = 0x1166,
    OPENCL_PROGRAM_BUILD_LOG = 0x1183,
    OPENCL_KERNEL_MAX_LANES = 0x11B0,
    OPENCL_EVENT_STATUS = 0x11D3,
};

/* Result, name and parameters. Handles are void pointers, and so are callbacks, which we omit. */
/* clang-format off */
#define OPENCL_ANSWER uint32_t question, size_t size, void *value, size_t *size_needed
#define OPENCL_EVENTS uint32_t wait_count, void *const *waits, void **event
#define OPENCL_RECTANGLE const size_t *origin, const size_t *other_origin, const size_t *region, \
    size_t pitch, size_t slice_pitch, size_t other_pitch, size_t other_slice_pitch
#define OPENCL_FUNCTIONS(X) \
    X(int, clGetPlatformIDs, uint32_t capacity, void **platforms, uint32_t *count) \
    X(int, clGetDeviceIDs, void *platform, uint64_t type, uint32_t capacity, void **devices, \
      uint32_t *count) \
    X(int, clGetDeviceInfo, void *device, OPENCL_ANSWER) \
    X(void *, clCreateContext, const intptr_t *properties, uint32_t count, void *const *devices, \
      void *callback, void *user, int *result) \
    X(int, clReleaseContext, void *context) \
    X(void *, clCreateCommandQueue, void *context, void *device, uint64_t properties, int *result) \
    X(int, clReleaseCommandQueue, void *queue) \
    X(void *, clCreateBuffer, void *context, uint64_t flags, size_t size, void *host, int *result) \
    X(int, clReleaseMemObject, void *memory) \
    X(void *, clCreateProgramWithSource, void *context, uint32_t count, const char *const *texts, \
      const size_t *lengths, int *result) \
    X(void *, clCreateProgramWithBinary, void *context, uint32_t count, void *const *devices, \
      const size_t *sizes, const uint8_t *const *binaries, int *results, int *result) \
    X(int, clBuildProgram, void *program, uint32_t count, void *const *devices, \
      const char *options, void *callback, void *user) \
    X(int, clGetProgramInfo, void *program, OPENCL_ANSWER) \
    X(int, clGetProgramBuildInfo, void *program, void *device, OPENCL_ANSWER) \
    X(int, clReleaseProgram, void *program) \
    X(void *, clCreateKernel, void *program, const char *name, int *result) \
    X(int, clGetKernelWorkGroupInfo, void *kernel, void *device, OPENCL_ANSWER) \
    X(int, clSetKernelArg, void *kernel, uint32_t index, size_t size, const void *value) \
    X(int, clReleaseKernel, void *kernel) \
    X(int, clGetEventInfo, void *event, OPENCL_ANSWER) \
    X(int, clRetainEvent, void *event) \
    X(int, clReleaseEvent, void *event) \
    X(int, clWaitForEvents, uint32_t count, void *const *events) \
    X(int, clEnqueueBarrierWithWaitList, void *queue, OPENCL_EVENTS) \
    X(int, clFlush, void *queue) \
    X(int, clFinish, void *queue) \
    X(int, clEnqueueReadBuffer, void *queue, void *memory, uint32_t blocks, size_t offset, \
      size_t size, void *host, OPENCL_EVENTS) \
    X(int, clEnqueueWriteBuffer, void *queue, void *memory, uint32_t blocks, size_t offset, \
      size_t size, const void *host, OPENCL_EVENTS) \
    X(int, clEnqueueCopyBuffer, void *queue, void *from, void *to, size_t from_offset, \
      size_t to_offset, size_t size, OPENCL_EVENTS) \
    X(int, clEnqueueReadBufferRect, void *queue, void *memory, uint32_t blocks, OPENCL_RECTANGLE, \
      void *host, OPENCL_EVENTS) \
    X(int, clEnqueueWriteBufferRect, void *queue, void *memory, uint32_t blocks, OPENCL_RECTANGLE, \
      const void *host, OPENCL_EVENTS) \
    X(int, clEnqueueCopyBufferRect, void *queue, void *from, void *to, OPENCL_RECTANGLE, \
      OPENCL_EVENTS) \
    X(int, clEnqueueFillBuffer, void *queue, void *memory, const void *pattern, \
      size_t pattern_size, size_t offset, size_t size, OPENCL_EVENTS) \
    X(void *, clEnqueueMapBuffer, void *queue, void *memory, uint32_t blocks, uint64_t flags, \
      size_t offset, size_t size, OPENCL_EVENTS, int *result) \
    X(int, clEnqueueUnmapMemObject, void *queue, void *memory, void *host, OPENCL_EVENTS) \
    X(int, clEnqueueNDRangeKernel, void *queue, void *kernel, uint32_t axes, const size_t *offset, \
      const size_t *lanes_in_all, const size_t *lanes, OPENCL_EVENTS)

typedef struct opencl_found {
    void *platform;
    void *device;
    pxl_device_type type;
} opencl_found;

typedef struct opencl_driver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    OPENCL_FUNCTIONS(DECLARE)
#undef DECLARE
    opencl_found devices[PXL_MOST_BACKEND_DEVICES]; /* of all platforms, best type first */
    unsigned device_count;
} opencl_driver;
/* clang-format on */

/* Filled in once pxl_opencl_load() has succeeded. */
extern opencl_driver pxl_opencl;

/* Opens the loader and finds the devices, once for the process. */
pxl_status pxl_opencl_load(void);

/* A number of 4 or 8 bytes that a device tells of itself, or zero if it does not know it. */
uint64_t pxl_opencl_number(void *device, uint32_t question);

/* Turn the driver's result into a status, and a failure into its cause and fix. The second is for
 * work on a queue, where the same results mean worse. */
pxl_status pxl_opencl_status(int result, const char *doing);
pxl_status pxl_opencl_queue_status(int result, const char *doing);

#endif
