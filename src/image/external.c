/* Images whose pixels come and go through the caller's functions. */
#include "image/image.h"

#include "base/sized_struct.h"

#include <stdlib.h>
#include <string.h>

static void release_external(pxl_image *image)
{
    if (image->external.release)
        image->external.release(image->external.user);
    free(image);
}

pxl_status pxl_image_wrap_external(const pxl_image_desc *desc, const pxl_external *external,
                                   pxl_image **image)
{
    PXL_REQUIRE(image);
    *image = NULL;
    PXL_REQUIRE(desc);
    PXL_REQUIRE(external);
    pxl_image_desc given;
    pxl_image fresh;
    PXL_TRY(pxl_image_lay_out(desc, &given, &fresh));
    PXL_TRY(pxl_struct_read(&fresh.external, sizeof fresh.external, external, "pxl_external"));
    const pxl_format_info *format = pxl_format_describe(fresh.format);
    if (fresh.format != pxl_format_of(format->component_count, format->sample_type))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "an external image is grey, RGB or one of those with alpha, not %s",
                        format->name);
    fresh.memory = PXL_MEMORY_EXTERNAL;
    fresh.destroy = release_external;
    return pxl_image_give_handle(&fresh, image);
}

pxl_status pxl_external_move(const pxl_image *external, const pxl_image *in_memory, bool writes)
{
    const pxl_region_fn move = writes ? external->external.write : external->external.read;
    if (!move)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the external image has no function to %s it",
                        writes ? "write" : "read");
    pxl_region region = {.size = {external->width, external->height, external->depth}};
    memcpy(region.origin, external->external_origin, sizeof region.origin);
    pxl_image_desc part = {.struct_size = sizeof part};
    PXL_TRY(pxl_image_describe(in_memory, &part));
    part.memory = PXL_MEMORY_HOST; /* as a CPU device's is, so that pxl_image_wrap() takes it */
    return move(external->external.user, &region, &part);
}
