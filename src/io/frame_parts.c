/* Frames that are made from other frames, with the same pixels or the same facts. */
#include "io/frame.h"

#include "base/error.h"

#include <stdlib.h>

pxl_status pxl_frame_inherit(pxl_frame *frame, const pxl_frame *origin)
{
    const pxl_photo_metadata *from = &origin->facts.metadata;
    pxl_photo_metadata *to = &frame->facts.metadata;
    pxl_metadata_clear(to);
    frame->facts = origin->facts;
    *to = (pxl_photo_metadata){0};
    PXL_TRY(pxl_metadata_set_profile(to, from->profile));
    for (size_t i = 0; i < from->marker_count; i++)
        PXL_TRY(
            pxl_metadata_add(to, from->markers[i].code, (pxl_bytes){0}, from->markers[i].payload));
    return PXL_OK;
}

pxl_status pxl_view_slices(const pxl_image *image, uint64_t first, uint64_t count, pxl_image **view)
{
    pxl_image_desc layout = {.struct_size = sizeof layout};
    PXL_TRY(pxl_image_describe(image, &layout));
    const pxl_region region = {{0, 0, first}, {layout.width, layout.height, count}};
    return pxl_image_view(image, &region, view);
}

static void release_loan(void *loan)
{
    pxl_frame *lender = loan;
    pxl_frame_release(&lender);
}

pxl_status pxl_frame_view(pxl_frame *whole, uint32_t channel, uint64_t first_slice, uint64_t slices,
                          pxl_frame **part)
{
    pxl_image *view;
    *part = NULL;
    PXL_TRY(pxl_view_slices(pxl_frame_image(whole, channel), first_slice, slices, &view));
    PXL_TRY(pxl_frame_of_channels(&view, 1, part));
    (*part)->give_back = release_loan;
    (*part)->loan = pxl_frame_retain(whole);
    const pxl_status status = pxl_frame_inherit(*part, whole);
    (*part)->facts.channel += channel;
    if (status != PXL_OK)
        pxl_frame_release(part);
    return status;
}

pxl_status pxl_frame_channel(pxl_frame *whole, uint32_t channel, pxl_frame **part)
{
    if (whole->more_channel_count > 0 && !whole->parts)
        return pxl_frame_view(whole, channel, 0, whole->layout.depth, part);
    *part = pxl_frame_retain(whole->parts ? whole->parts[channel] : whole);
    return PXL_OK;
}

static pxl_status view_each(pxl_frame *const *parts, uint32_t count, pxl_frame **joined)
{
    pxl_image **views = calloc(count, sizeof(pxl_image *));
    pxl_status status = views ? PXL_OK : PXL_OUT_OF_MEMORY("a frame");
    for (uint32_t i = 0; i < count && status == PXL_OK; i++)
        status = pxl_view_slices(parts[i]->image, 0, parts[i]->layout.depth, &views[i]);
    for (uint32_t i = 0; views && i < count && status != PXL_OK; i++)
        pxl_image_destroy(&views[i]);
    if (status == PXL_OK)
        status = pxl_frame_of_channels(views, count, joined);
    free(views);
    return status;
}

pxl_status pxl_frame_join(pxl_frame *const *parts, uint32_t count, pxl_frame **joined)
{
    *joined = count == 1 ? pxl_frame_retain(parts[0]) : NULL;
    if (*joined)
        return PXL_OK;
    PXL_TRY(view_each(parts, count, joined));
    pxl_frame **kept = (*joined)->parts = calloc(count, sizeof(pxl_frame *));
    for (uint32_t i = 0; kept && i < count; i++)
        kept[i] = pxl_frame_retain(parts[i]);
    const pxl_status status =
        kept ? pxl_frame_inherit(*joined, parts[0]) : PXL_OUT_OF_MEMORY("a frame");
    if (status != PXL_OK)
        pxl_frame_release(joined);
    return status;
}
