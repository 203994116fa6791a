#include "device/opencl/driver.h"

#include "base/checked.h"
#include "base/symbols.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define LOADER_LIBRARY "OpenCL.dll"
#else
#define LOADER_LIBRARY "libOpenCL.so.1"
#endif

#define MOST_PLATFORMS 16
#define ALL_TYPES 0xffffffff

opencl_driver pxl_opencl;

static pxl_kept_status loaded;

static const pxl_symbol symbols[] = {
#define SYMBOL(result, name, ...) {#name, offsetof(opencl_driver, name)},
    OPENCL_FUNCTIONS(SYMBOL)
#undef SYMBOL
};

uint64_t pxl_opencl_number(void *device, uint32_t question)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } answer = {.wide = 0};
    size_t size = 0;
    if (pxl_opencl.clGetDeviceInfo(device, question, sizeof answer, &answer, &size) != 0)
        return 0;
    return size == sizeof answer.narrow ? answer.narrow : answer.wide;
}

/* Accelerators rank with CPUs: those met in practice are emulators that run on one. */
static pxl_device_type type_of(void *device)
{
    if (!(pxl_opencl_number(device, OPENCL_DEVICE_TYPE) & OPENCL_TYPE_GPU))
        return PXL_DEVICE_CPU;
    return pxl_opencl_number(device, OPENCL_DEVICE_UNIFIED_MEMORY) ? PXL_DEVICE_INTEGRATED_GPU
                                                                   : PXL_DEVICE_DISCRETE_GPU;
}

static int add_devices(void *platform)
{
    void *devices[PXL_MOST_BACKEND_DEVICES];
    uint32_t count = 0;
    const int result =
        pxl_opencl.clGetDeviceIDs(platform, ALL_TYPES, PXL_COUNT(devices), devices, &count);
    if (result != 0)
        return result == OPENCL_DEVICE_NOT_FOUND ? 0 : result;
    count = pxl_min(count, PXL_COUNT(devices) - pxl_opencl.device_count);
    for (uint32_t i = 0; i < count; i++) {
        const opencl_found found = {platform, devices[i], type_of(devices[i])};
        unsigned at = pxl_opencl.device_count++;
        for (; at > 0 && pxl_opencl.devices[at - 1].type < found.type; at--)
            pxl_opencl.devices[at] = pxl_opencl.devices[at - 1];
        pxl_opencl.devices[at] = found;
    }
    return 0;
}

static pxl_status explain_no_platform(void)
{
    const char *folder = getenv("OCL_ICD_VENDORS");
    const bool lacks_slash = folder && *folder && folder[strlen(folder) - 1] != '/';
    return PXL_FAIL(
        PXL_ERROR_NO_DEVICE,
        "the OpenCL loader finds no driver; install your GPU's, or run 'pixlane doctor' "
        "to check the vendor files%s",
        lacks_slash ? " (NVIDIA's loader needs OCL_ICD_VENDORS to end with a slash)" : "");
}

static pxl_status find_devices(void)
{
    void *platforms[MOST_PLATFORMS];
    uint32_t count = 0;
    int result = pxl_opencl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (result == OPENCL_NO_PLATFORM || (result == 0 && count == 0))
        return explain_no_platform();
    count = result == 0 ? pxl_min(count, MOST_PLATFORMS) : 0;
    /* One broken platform does not hide the others. */
    for (uint32_t i = 0; i < count; i++) {
        const int added = add_devices(platforms[i]);
        result = result ? result : added;
    }
    if (pxl_opencl.device_count > 0)
        return PXL_OK;
    if (pxl_opencl_status(result, "listing OpenCL devices") != PXL_OK)
        return PXL_ERROR_DEVICE;
    return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                    "the OpenCL drivers see no device; install the one for your GPU, or run "
                    "'pixlane doctor' to check access to it");
}

static pxl_status start_loader(void)
{
    char why[512];
    void *library = pxl_library_open(LOADER_LIBRARY, why, sizeof why);
    if (!library)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "no OpenCL loader was found; install ocl-icd-libopencl1 (Debian) or "
                        "ocl-icd (Fedora), and your GPU's OpenCL driver (%s)",
                        why);
    const char *missing = pxl_load_symbols(library, symbols, PXL_COUNT(symbols), &pxl_opencl);
    if (missing)
        return PXL_FAIL(PXL_ERROR_DEVICE,
                        LOADER_LIBRARY " lacks %s; install a loader for OpenCL 1.2 or later",
                        missing);
    return find_devices();
}

static void load_once(void)
{
    pxl_keep_status(&loaded, start_loader());
}

pxl_status pxl_opencl_load(void)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, load_once);
    return pxl_repeat_status(&loaded);
}
