/* Images in the caller's CUDA memory. */
#include <pixlane/cuda.h>

#include "base/error.h"
#include "image/image.h"

#include <string.h>

static pxl_status require_cuda(const pxl_device *device, const char *function)
{
    if (strcmp(device->info.backend, "cuda") == 0)
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "%s needs a CUDA device, and this is %s; open \"cuda\"",
                    function, device->info.id);
}

pxl_status pxl_cuda_synchronize(pxl_device *device)
{
    PXL_REQUIRE(device);
    PXL_TRY(require_cuda(device, __func__));
    return pxl_device_synchronize(device);
}

pxl_status pxl_cuda_wrap(pxl_device *device, const pxl_image_desc *desc, pxl_cuda_stream stream,
                         pxl_image **image)
{
    PXL_REQUIRE(image);
    *image = NULL;
    PXL_REQUIRE(device);
    PXL_REQUIRE(desc);
    PXL_TRY(require_cuda(device, __func__));
    PXL_TRY(pxl_image_import(device, desc, image));
    (*image)->has_stream = stream != PXL_CUDA_NO_STREAM;
    (*image)->stream = stream;
    return PXL_OK;
}
