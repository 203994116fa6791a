/* Images in the caller's CUDA memory. */
#include <pixlane/cuda.h>

#include "base/error.h"
#include "image/image.h"

#include <string.h>

pxl_status pxl_cuda_wrap(pxl_device *device, const pxl_image_desc *desc, pxl_cuda_stream stream,
                         pxl_image **image)
{
    PXL_REQUIRE(image);
    *image = NULL;
    PXL_REQUIRE(device);
    PXL_REQUIRE(desc);
    if (strcmp(device->info.backend, "cuda") != 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "pxl_cuda_wrap needs a CUDA device, and this is %s; open \"cuda\"",
                        device->info.id);
    PXL_TRY(pxl_image_import(device, desc, image));
    (*image)->has_stream = stream != PXL_CUDA_NO_STREAM;
    (*image)->stream = stream;
    return PXL_OK;
}
