/* A module is one kernel source, built for every target and embedded in the library.
 * pixlane_add_kernels() in cmake/Kernels.cmake writes each module's definition. */
#ifndef PXL_DEVICE_MODULE_H
#define PXL_DEVICE_MODULE_H

#include "kernel/types.h"

#include <pixlane/status.h>

typedef struct pxl_cpu_buffers {
    uint8_t *at[KERNEL_MAX_BUFFERS];
} pxl_cpu_buffers;

/* Runs one group. */
typedef void (*pxl_cpu_kernel)(const void *params, uint32_t group, uint32_t lanes, void *shared,
                               const pxl_cpu_buffers *buffers);

typedef struct pxl_kernel_info {
    const char *name;
    size_t params_size;
    uint32_t most_lanes;
    pxl_cpu_kernel plain;
    pxl_cpu_kernel avx2;
} pxl_kernel_info;

typedef struct pxl_module {
    const char *name;
    const pxl_kernel_info *kernels;
    size_t kernel_count;
    /* Each is null if its compiler was missing from the build. */
    const void *cuda_fatbin; /* nvcc's machine code */
    const void *cuda_ptx;    /* clang's PTX, for older cards and drivers */
    const char *opencl_source;
} pxl_module;

#endif
