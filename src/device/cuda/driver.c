#include "device/cuda/driver.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/symbols.h"

#ifdef _WIN32
#define DRIVER_LIBRARY "nvcuda.dll"
#else
#define DRIVER_LIBRARY "libcuda.so.1"
#endif

cuda_driver pxl_cuda;

static pxl_kept_status loaded;

#define SYMBOL(name, suffix, ...) {#name #suffix, offsetof(cuda_driver, name)},
static const pxl_symbol symbols[] = {CUDA_FUNCTIONS(SYMBOL)};
static const pxl_symbol sharing_symbols[] = {CUDA_SHARING_FUNCTIONS(SYMBOL)};

static pxl_status start_driver(void)
{
    if (PXL_CUDA_OLDEST_DRIVER == 0)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE, "this build has no CUDA kernels; install clang or "
                                             "nvcc and build pixlane again");
    char why[512];
    void *library = pxl_library_open(DRIVER_LIBRARY, why, sizeof why);
    if (!library)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "no NVIDIA driver was found; install it, or start a container with "
                        "--gpus all (%s)",
                        why);
    const char *missing = pxl_load_symbols(library, symbols, PXL_COUNT(symbols), &pxl_cuda);
    pxl_cuda.lacks_for_sharing =
        pxl_load_symbols(library, sharing_symbols, PXL_COUNT(sharing_symbols), &pxl_cuda);
    /* Age comes first, since it explains a missing function. */
    if (pxl_cuda.cuDriverGetVersion && pxl_cuda.cuDriverGetVersion(&pxl_cuda.version) == 0 &&
        pxl_cuda.version < PXL_CUDA_OLDEST_DRIVER)
        return PXL_FAIL(PXL_ERROR_DEVICE,
                        "the NVIDIA driver is for CUDA %d.%d, and this build needs %d.%d or later; "
                        "update the driver",
                        pxl_cuda.version / 1000, pxl_cuda.version % 1000 / 10,
                        PXL_CUDA_OLDEST_DRIVER / 1000, PXL_CUDA_OLDEST_DRIVER % 1000 / 10);
    if (missing)
        return PXL_FAIL(PXL_ERROR_DEVICE,
                        DRIVER_LIBRARY " lacks %s; reinstall or update the NVIDIA driver", missing);
    int count = 0;
    int result = pxl_cuda.cuInit(0);
    if (result == 0)
        result = pxl_cuda.cuDeviceGetCount(&count);
    if (result == 0 && count <= 0)
        result = CUDA_NO_DEVICE;
    pxl_cuda.device_count = (unsigned)count;
    if (pxl_cuda_status(result, "starting CUDA") == PXL_OK)
        return PXL_OK;
    return result == CUDA_NO_DEVICE ? PXL_ERROR_NO_DEVICE : PXL_ERROR_DEVICE;
}

static void load_once(void)
{
    pxl_keep_status(&loaded, start_driver());
}

pxl_status pxl_cuda_load(void)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, load_once);
    return pxl_repeat_status(&loaded);
}
