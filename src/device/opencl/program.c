/* Compiling modules on their first use, through the disk cache. */
#include "device/opencl/backend.h"

#include "base/checked.h"
#include "base/text.h"
#include "device/cache.h"

#include <stdlib.h>
#include <string.h>

/* Without -w, some compilers print their count of warnings on the process's standard error. */
#define BUILD_OPTIONS "-cl-std=CL1.2 -cl-denorms-are-zero -w -DPHASE_INLINING="
#define LONGEST_QUOTE 200

/* A compiler for CPUs turns phases into loops, which takes PoCL minutes if they are inlined. */
const char *pxl_opencl_build_options(pxl_device_type type)
{
    return type == PXL_DEVICE_CPU ? BUILD_OPTIONS "noinline" : BUILD_OPTIONS "always_inline";
}

static uint64_t key_of(const opencl_device *own, const char *source)
{
    static const uint32_t questions[] = {OPENCL_DEVICE_NAME, OPENCL_DEVICE_VERSION,
                                         OPENCL_DRIVER_VERSION};
    uint64_t key = pxl_hash(PXL_HASH_START, own->build_options, strlen(own->build_options));
    for (size_t i = 0; i < PXL_COUNT(questions); i++) {
        char text[512];
        pxl_opencl_text(own->id, questions[i], text, sizeof text);
        key = pxl_hash(key, text, strlen(text) + 1);
    }
    return pxl_hash(key, source, strlen(source));
}

static int build(const opencl_device *own, void *program)
{
    return pxl_opencl.clBuildProgram(program, 1, &own->id, own->build_options, NULL, NULL);
}

/* Null on a miss, or if the driver will not have what it once gave. */
static void *build_from_cache(const opencl_device *own, uint64_t key)
{
    size_t size;
    const uint8_t *binary = pxl_cache_read(key, &size);
    if (!binary)
        return NULL;
    int result = 0;
    void *program = pxl_opencl.clCreateProgramWithBinary(own->context, 1, &own->id, &size, &binary,
                                                         NULL, &result);
    if (result == 0 && (result = build(own, program)) != 0)
        pxl_opencl.clReleaseProgram(program);
    free((void *)binary);
    return result == 0 ? program : NULL;
}

static bool add_to_cache(void *program, uint64_t key)
{
    size_t size = 0;
    pxl_opencl.clGetProgramInfo(program, OPENCL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    uint8_t *binary = size > 0 ? calloc(1, size) : NULL;
    const bool is_added = binary &&
                          pxl_opencl.clGetProgramInfo(program, OPENCL_PROGRAM_BINARIES,
                                                      sizeof binary, &binary, NULL) == 0 &&
                          pxl_cache_write(key, (pxl_bytes){binary, size});
    free(binary);
    return is_added;
}

/* The compiler's first error goes into the message, and its whole log to the log. */
static pxl_status explain_build(const pxl_device *device, const pxl_module *module, void *program,
                                int result)
{
    const opencl_device *own = device->state;
    size_t size = 0;
    pxl_opencl.clGetProgramBuildInfo(program, own->id, OPENCL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char doing[LONGEST_QUOTE + 64] = "";
    pxl_append(doing, sizeof doing, "compiling the %s kernels", module->name);
    char *log = calloc(1, size + 1);
    if (log && pxl_opencl.clGetProgramBuildInfo(program, own->id, OPENCL_PROGRAM_BUILD_LOG, size,
                                                log, NULL) == 0) {
        pxl_device_log(device, PXL_LOG_INFO, "%s", log);
        const char *error = strstr(log, "error");
        if (error)
            pxl_append(doing, sizeof doing, " (\"%.*s\")",
                       (int)pxl_min(strcspn(error, "\r\n"), LONGEST_QUOTE), error);
    }
    free(log);
    return pxl_opencl_status(result, doing);
}

pxl_status pxl_opencl_load_module(pxl_device *device, const pxl_module *module, void **loaded)
{
    const opencl_device *own = device->state;
    const uint64_t key = key_of(own, module->opencl_source);
    *loaded = build_from_cache(own, key);
    if (*loaded)
        return PXL_OK;
    int result = 0;
    void *program = pxl_opencl.clCreateProgramWithSource(own->context, 1, &module->opencl_source,
                                                         NULL, &result);
    PXL_TRY(pxl_opencl_status(result, "loading kernels"));
    result = build(own, program);
    if (result != 0) {
        const pxl_status status = explain_build(device, module, program, result);
        pxl_opencl.clReleaseProgram(program);
        return status;
    }
    const bool is_cached = add_to_cache(program, key);
    pxl_device_log(device, PXL_LOG_INFO, "compiled the %s kernels for %s%s", module->name,
                   device->info.id, is_cached ? "" : ", and could not cache them");
    *loaded = program;
    return PXL_OK;
}

void pxl_opencl_unload_module(pxl_device *device, void *loaded)
{
    (void)device;
    pxl_opencl.clReleaseProgram(loaded);
}

void pxl_opencl_release_kernel(pxl_kernel *kernel)
{
    opencl_kernel *own = kernel->handle;
    if (own->handle)
        pxl_opencl.clReleaseKernel(own->handle);
    pxl_mutex_destroy(&own->lock);
    free(own);
}

pxl_status pxl_opencl_get_kernel(pxl_device *device, void *loaded, pxl_kernel *kernel)
{
    opencl_kernel *own = kernel->handle = calloc(1, sizeof *own);
    if (!own)
        return PXL_OUT_OF_MEMORY("a kernel");
    pxl_mutex_init(&own->lock);
    int result = 0;
    size_t most_lanes = 0;
    own->handle = pxl_opencl.clCreateKernel(loaded, kernel->info->name, &result);
    if (result == 0)
        result = pxl_opencl.clGetKernelWorkGroupInfo(
            own->handle, ((const opencl_device *)device->state)->id, OPENCL_KERNEL_MAX_LANES,
            sizeof most_lanes, &most_lanes, NULL);
    if (result != 0)
        pxl_opencl_release_kernel(kernel);
    kernel->most_lanes = pxl_min(kernel->most_lanes, most_lanes);
    return pxl_opencl_status(result, "loading a kernel");
}
