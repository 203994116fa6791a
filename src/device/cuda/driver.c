#include "device/cuda/driver.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/platform.h"

#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#define DRIVER_LIBRARY "nvcuda.dll"
#else
#define DRIVER_LIBRARY "libcuda.so.1"
#endif

cuda_driver pxl_cuda;

static pxl_status load_status;
static char load_message[1024];

static const struct symbol {
    const char *name;
    size_t offset;
} symbols[] = {
#define SYMBOL(name, suffix, ...) {#name #suffix, offsetof(cuda_driver, name)},
    CUDA_FUNCTIONS(SYMBOL)
#undef SYMBOL
};

static pxl_status check_version(void *library)
{
    void *symbol = pxl_library_symbol(library, "cuDriverGetVersion");
    memcpy(&pxl_cuda.cuDriverGetVersion, &symbol, sizeof symbol);
    if (symbol && pxl_cuda.cuDriverGetVersion(&pxl_cuda.version) == 0 &&
        pxl_cuda.version < CUDA_OLDEST_DRIVER)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "the NVIDIA driver is for CUDA %d.%d, and pixlane needs %d.%d or later; "
                        "update the driver",
                        pxl_cuda.version / 1000, pxl_cuda.version % 1000 / 10,
                        CUDA_OLDEST_DRIVER / 1000, CUDA_OLDEST_DRIVER % 1000 / 10);
    return PXL_OK;
}

static pxl_status start_driver(void)
{
    if (!PXL_HAS_CUDA_KERNELS)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE, "this build has no CUDA kernels; install clang or "
                                             "nvcc and build pixlane again");
    char why[512];
    void *library = pxl_library_open(DRIVER_LIBRARY, why, sizeof why);
    if (!library)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "no NVIDIA driver was found; install it, or start a container with "
                        "--gpus all (%s)",
                        why);
    PXL_TRY(check_version(library));
    for (size_t i = 0; i < PXL_COUNT(symbols); i++) {
        void *symbol = pxl_library_symbol(library, symbols[i].name);
        if (!symbol)
            return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                            DRIVER_LIBRARY " lacks %s; reinstall or update the NVIDIA driver",
                            symbols[i].name);
        memcpy((char *)&pxl_cuda + symbols[i].offset, &symbol, sizeof symbol);
    }
    int count = 0;
    int result = pxl_cuda.cuInit(0);
    if (result == 0)
        result = pxl_cuda.cuDeviceGetCount(&count);
    if (result == 0 && count <= 0)
        result = CUDA_NO_DEVICE;
    pxl_cuda.device_count = (unsigned)count;
    return pxl_cuda_status(result, "starting CUDA") == PXL_OK ? PXL_OK : PXL_ERROR_NO_DEVICE;
}

static void load_once(void)
{
    load_status = start_driver();
    if (load_status != PXL_OK)
        snprintf(load_message, sizeof load_message, "%s", pxl_last_error());
}

pxl_status pxl_cuda_load(void)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, load_once);
    return load_status == PXL_OK ? PXL_OK : PXL_FAIL(load_status, "%s", load_message);
}
