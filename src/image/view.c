/* Parts of images. */
#include "image/image.h"

#include "base/checked.h"

#include <inttypes.h>

static pxl_plane part_of_plane(const pxl_image *image, unsigned index, const pxl_region *region)
{
    const pxl_plane *whole = &image->planes[index];
    pxl_plane part = {.row_bytes = pxl_format_row_bytes(image->format, index, region->size[0]),
                      .rows = pxl_format_rows(image->format, index, region->size[1]),
                      .pitch = whole->pitch};
    const uint64_t top = pxl_format_rows(image->format, index, region->origin[1]);
    const uint64_t start =
        region->origin[2] * image->slice_pitch +
        pxl_min(pxl_plane_offset(whole, top), pxl_plane_offset(whole, top + part.rows - 1)) +
        pxl_format_row_bytes(image->format, index, region->origin[0]);
    const uint64_t size = (region->size[2] - 1) * image->slice_pitch +
                          (part.rows - 1) * pxl_magnitude(part.pitch) + part.row_bytes;
    part.buffer = pxl_buffer_slice(whole->buffer, start, size);
    return part;
}

pxl_image pxl_image_part(const pxl_image *image, const pxl_region *region)
{
    pxl_image part = *image;
    part.width = region->size[0];
    part.height = region->size[1];
    part.depth = region->size[2];
    part.allocation = (pxl_buffer){0};
    part.destroy = NULL;
    part.is_acquired = false;
    for (unsigned axis = 0; axis < 3; axis++)
        part.external_origin[axis] += region->origin[axis];
    for (unsigned i = 0; i < image->plane_count; i++)
        part.planes[i] = part_of_plane(image, i, region);
    return part;
}

static pxl_status check_region(const pxl_image *image, const pxl_region *region)
{
    const uint64_t sides[3] = {image->width, image->height, image->depth};
    const pxl_component chroma = pxl_format_describe(image->format)->components[1];
    for (unsigned axis = 0; axis < 3; axis++)
        if (region->size[axis] == 0 ||
            pxl_add(region->origin[axis], region->size[axis]) > sides[axis])
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "along %c, a view of %" PRIu64 " pixels from %" PRIu64
                            " is empty or leaves the image, which has %" PRIu64,
                            "xyz"[axis], region -> size[axis], region -> origin[axis], sides[axis]);
    if (region->origin[0] % (1U << chroma.shift_x) || region->origin[1] % (1U << chroma.shift_y))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a view of %s cannot start between two chroma samples",
                        pxl_format_describe(image->format)->name);
    return PXL_OK;
}

pxl_status pxl_image_view(const pxl_image *image, const pxl_region *region, pxl_image **view)
{
    PXL_REQUIRE(view);
    *view = NULL;
    PXL_REQUIRE(image);
    PXL_REQUIRE(region);
    PXL_TRY(check_region(image, region));
    pxl_image part = pxl_image_part(image, region);
    return pxl_image_give_handle(&part, view);
}
