/* Finding and opening devices. A device may be used from any number of threads at once. */
#ifndef PIXLANE_DEVICE_H
#define PIXLANE_DEVICE_H

#include <pixlane/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pxl_device pxl_device;

typedef enum pxl_device_type {
    PXL_DEVICE_CPU = 0,
    PXL_DEVICE_INTEGRATED_GPU = 1,
    PXL_DEVICE_DISCRETE_GPU = 2,
} pxl_device_type;

typedef struct pxl_device_info {
    size_t struct_size;
    char id[32];      /* what pxl_device_open() takes: "cpu", "cuda:0", "opencl:1" */
    char backend[16]; /* "cpu", "cuda", "opencl" */
    char name[128];   /* "NVIDIA H100 80GB HBM3" */
    char driver[64];  /* "CUDA 13.0" */
    pxl_device_type type;
    uint32_t compute_units; /* cores or multiprocessors */
    uint64_t memory_bytes;
    /* In pxl_device_list() only: the id under which the same hardware came earlier, or "". */
    char same_as[32];
} pxl_device_info;

typedef struct pxl_backend_info {
    size_t struct_size;
    uint32_t device_count;
    const char *code; /* constant: the kernels that this build holds, and the drivers they need */
} pxl_backend_info;

typedef enum pxl_log_level {
    PXL_LOG_WARNING = 0, /* something the user should know, such as a GPU that was passed over */
    PXL_LOG_INFO = 1,
} pxl_log_level;

/* May be called from any thread that uses the device. */
typedef void (*pxl_log_fn)(void *user, pxl_log_level level, const char *message);

typedef struct pxl_device_options {
    size_t struct_size;
    /* The most device memory to hold at once (on the CPU, working memory beyond a few rows of the
     * image). Work is cut up to fit. By default, most of what is free. */
    uint64_t memory_limit;
    pxl_log_fn log;
    void *log_user;
} pxl_device_options;

/* What one opened device holds. The driver's own overhead is not counted. */
typedef struct pxl_device_usage {
    size_t struct_size;
    uint64_t memory_limit;
    uint64_t device_bytes;
    uint64_t peak_device_bytes;
    uint64_t pinned_bytes;
    uint64_t allocations; /* of either kind, since the device was opened */
} pxl_device_usage;

/* Describes the device at `index`, counting from 0 in the order that "auto" prefers them: discrete
 * GPUs, integrated GPUs, then the CPU, which is always there. After it come OpenCL's other devices,
 * which "auto" never takes. Returns PXL_END past the last. */
PXL_API pxl_status pxl_device_list(size_t index, pxl_device_info *info);

/* The name of the back end at `index`, or null past the last. */
PXL_API const char *pxl_backend_name(size_t index);

/* Succeeds if the named back end has a device. Otherwise the message says why it has none, with
 * PXL_ERROR_NO_DEVICE if it has no driver or no hardware, and PXL_ERROR_DEVICE if its driver is
 * there but unusable. `info` may be null, and is filled in each of these cases. */
PXL_API pxl_status pxl_backend_check(const char *backend, pxl_backend_info *info);

/* The folder for compiled OpenCL kernels, which need not exist and may be deleted at any time:
 * PIXLANE_CACHE, or else "pixlane" in the user's cache folder. */
PXL_API pxl_status pxl_cache_folder(char *path, size_t capacity);

/* Opens "auto", "cpu", "cuda", "cuda:N", "opencl", "opencl:N", or the one device whose name
 * contains `name` in any letter case. Null or "" means the environment's PIXLANE_DEVICE, else
 * "auto". A device that was asked for is opened or refused, never replaced. `options` may be null.
 *
 * A process's first opening of each device runs a small test with known answers. "auto" passes over
 * a device that fails it or cannot be opened, and logs a warning. */
PXL_API pxl_status pxl_device_open(const char *name, const pxl_device_options *options,
                                   pxl_device **device);

/* Images and encoders keep their device alive, so handles may be released in any order. */
PXL_API void pxl_device_close(pxl_device **device);

PXL_API pxl_status pxl_device_describe(const pxl_device *device, pxl_device_info *info);
PXL_API pxl_status pxl_device_get_usage(const pxl_device *device, pxl_device_usage *usage);

#ifdef __cplusplus
}
#endif

#endif
