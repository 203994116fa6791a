#include "io/frame.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/platform.h"
#include "base/sized_struct.h"

#include <stdlib.h>
#include <string.h>

struct pxl_frame_pool {
    pxl_mutex mutex;
    pxl_frame *spares;
    size_t users; /* its owner, and each frame that is out */
};

bool pxl_same_shape(const pxl_image_desc *a, const pxl_image_desc *b)
{
    return a->width == b->width && a->height == b->height &&
           pxl_max(a->depth, 1) == pxl_max(b->depth, 1) && a->format == b->format;
}

static void destroy_frame(pxl_frame *frame)
{
    if (!frame->image_is_borrowed)
        pxl_image_destroy(&frame->image);
    for (uint32_t i = 0; i < frame->more_channel_count; i++)
        pxl_image_destroy(&frame->more_channels[i]);
    free(frame->more_channels);
    for (uint32_t i = 0; frame->parts && i <= frame->more_channel_count; i++)
        pxl_frame_release(&frame->parts[i]);
    free(frame->parts);
    if (frame->give_back)
        frame->give_back(frame->loan);
    free(frame);
}

pxl_status pxl_frame_pool_create(pxl_frame_pool **pool)
{
    *pool = calloc(1, sizeof **pool);
    if (!*pool)
        return PXL_OUT_OF_MEMORY("a pool of frames");
    pxl_mutex_init(&(*pool)->mutex);
    (*pool)->users = 1;
    return PXL_OK;
}

/* Ends one use of the pool, handing back `spare` if there is one. */
static void leave_pool(pxl_frame_pool *pool, pxl_frame *spare)
{
    pxl_mutex_lock(&pool->mutex);
    if (spare) {
        spare->next_spare = pool->spares;
        pool->spares = spare;
    }
    const bool last = --pool->users == 0;
    pxl_mutex_unlock(&pool->mutex);
    if (!last)
        return;
    while (pool->spares) {
        pxl_frame *frame = pool->spares;
        pool->spares = frame->next_spare;
        destroy_frame(frame);
    }
    pxl_mutex_destroy(&pool->mutex);
    free(pool);
}

void pxl_frame_pool_release(pxl_frame_pool **pool)
{
    if (*pool)
        leave_pool(*pool, NULL);
    *pool = NULL;
}

static bool serves(const pxl_frame *frame, const pxl_image_desc *request)
{
    const pxl_image_desc *made = &frame->request;
    for (unsigned axis = 0; axis < 3; axis++)
        if (made->pixel_size[axis] != request->pixel_size[axis])
            return false;
    return frame->image && pxl_same_shape(made, request) && made->range == request->range &&
           made->matrix == request->matrix && made->memory == request->memory &&
           made->kind == request->kind && strcmp(made->unit, request->unit) == 0;
}

/* One that serves if there is one, else any, so that the pool never outgrows the frames in use. */
static pxl_frame *take_spare(pxl_frame_pool *pool, const pxl_image_desc *request)
{
    pxl_mutex_lock(&pool->mutex);
    pxl_frame **link = &pool->spares;
    while (*link && (*link)->next_spare && !serves(*link, request))
        link = &(*link)->next_spare;
    pxl_frame *frame = *link;
    if (frame)
        *link = frame->next_spare;
    pool->users++;
    pxl_mutex_unlock(&pool->mutex);
    return frame;
}

static pxl_status replace_image(pxl_frame *frame, pxl_device *device, const pxl_image_desc *request)
{
    pxl_image_destroy(&frame->image);
    frame->request = *request;
    pxl_image_desc desc = *request;
    desc.struct_size = sizeof desc;
    desc.slice_pitch = 0;
    memset(desc.planes, 0, sizeof desc.planes);
    memset(desc.pitches, 0, sizeof desc.pitches);
    if (desc.memory == PXL_MEMORY_HOST ||
        pxl_image_create(device, &desc, &frame->image) != PXL_OK) {
        desc.memory = PXL_MEMORY_HOST;
        PXL_TRY(pxl_image_create(NULL, &desc, &frame->image));
    }
    frame->layout.struct_size = sizeof frame->layout;
    return pxl_image_describe(frame->image, &frame->layout);
}

pxl_status pxl_frame_pool_take(pxl_frame_pool *pool, pxl_device *device,
                               const pxl_image_desc *request, pxl_frame **frame)
{
    pxl_frame *taken = take_spare(pool, request);
    if (!taken)
        taken = calloc(1, sizeof *taken);
    pxl_status status = taken ? PXL_OK : PXL_OUT_OF_MEMORY("a frame");
    if (taken && !serves(taken, request))
        status = replace_image(taken, device, request);
    if (status != PXL_OK) {
        leave_pool(pool, taken);
        return status;
    }
    taken->pool = pool;
    taken->facts = (pxl_frame_facts){0};
    atomic_store(&taken->references, 1);
    *frame = taken;
    return PXL_OK;
}

static pxl_status check_channels(pxl_image *const *images, uint32_t count, pxl_image_desc *layout)
{
    for (uint32_t i = 0; i < count; i++) {
        pxl_image_desc next = {.struct_size = sizeof next};
        PXL_REQUIRE(images[i]);
        PXL_TRY(pxl_image_describe(images[i], i == 0 ? layout : &next));
        if (i > 0 && !pxl_same_shape(layout, &next))
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "a frame's channels have one size and format, and channel %u differs",
                            (unsigned)i);
    }
    return PXL_OK;
}

pxl_status pxl_frame_create_channels(pxl_image **images, uint32_t count, const pxl_frame_info *info,
                                     pxl_frame **frame)
{
    PXL_REQUIRE(frame);
    *frame = NULL;
    PXL_REQUIRE(images);
    pxl_frame_facts facts = {.input = {"image", "."}, .file = {"image", "."}};
    pxl_image_desc layout = {.struct_size = sizeof layout};
    PXL_TRY(pxl_struct_read(&facts.info, sizeof facts.info, info, "pxl_frame_info"));
    PXL_TRY(check_channels(images, count, &layout));
    if (count == 0 || facts.info.channel_count > count ||
        !(facts.info.time >= 0 && facts.info.time < 1e15))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "pxl_frame_create: a frame has an image for each "
                                            "channel, and a time from 0 to 1e15 s");
    if (!(facts.info.rate >= 0 && facts.info.rate <= INT32_MAX))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a frame's rate is positive, or 0 if it is not known");
    facts.rate_is_known = facts.info.rate > 0;
    facts.rate = facts.rate_is_known ? pxl_rate_of(facts.info.rate) : (pxl_rate){0};
    if (facts.info.icc_profile.size > 0)
        PXL_REQUIRE(info->icc_profile.data);
    PXL_TRY(pxl_metadata_set_profile(&facts.metadata, facts.info.icc_profile));
    pxl_frame *made = calloc(1, sizeof *made);
    pxl_image **more = count > 1 ? calloc(count - 1, sizeof(pxl_image *)) : NULL;
    if (!made || (count > 1 && !more)) {
        pxl_metadata_clear(&facts.metadata);
        free(made);
        free(more);
        return PXL_OUT_OF_MEMORY("a frame");
    }
    made->image = images[0];
    for (uint32_t i = 1; i < count; i++)
        more[i - 1] = images[i];
    memset(images, 0, count * sizeof(pxl_image *));
    made->more_channels = more;
    made->more_channel_count = count - 1;
    made->layout = layout;
    made->facts = facts;
    made->facts.is_fleeting = layout.acquired;
    made->facts.read_at = pxl_seconds();
    atomic_init(&made->references, 1);
    *frame = made;
    return PXL_OK;
}

pxl_status pxl_frame_create(pxl_image **image, const pxl_frame_info *info, pxl_frame **frame)
{
    PXL_REQUIRE(frame);
    *frame = NULL;
    PXL_REQUIRE(image);
    PXL_REQUIRE(*image);
    return pxl_frame_create_channels(image, 1, info, frame);
}

pxl_status pxl_frame_borrow(pxl_image *image, const pxl_image_desc *layout, pxl_frame **frame)
{
    pxl_frame *made = *frame = calloc(1, sizeof *made);
    if (!made)
        return PXL_OUT_OF_MEMORY("a frame");
    made->image = image;
    made->image_is_borrowed = true;
    made->layout = *layout;
    atomic_init(&made->references, 1);
    return PXL_OK;
}

pxl_status pxl_frame_of_channels(pxl_image **images, uint32_t count, pxl_frame **frame)
{
    const pxl_status status = pxl_frame_create_channels(images, count, NULL, frame);
    for (uint32_t i = 0; i < count; i++)
        pxl_image_destroy(&images[i]);
    return status;
}

pxl_frame *pxl_frame_retain(pxl_frame *frame)
{
    if (frame)
        atomic_fetch_add(&frame->references, 1);
    return frame;
}

void pxl_frame_release(pxl_frame **frame)
{
    if (!frame || !*frame)
        return;
    pxl_frame *released = *frame;
    *frame = NULL;
    if (atomic_fetch_sub(&released->references, 1) > 1)
        return;
    pxl_metadata_clear(&released->facts.metadata);
    if (released->pool)
        leave_pool(released->pool, released);
    else
        destroy_frame(released);
}

const pxl_image *pxl_frame_image(const pxl_frame *frame, size_t channel)
{
    if (!frame || channel > frame->more_channel_count)
        return NULL;
    return channel == 0 ? frame->image : frame->more_channels[channel - 1];
}

pxl_status pxl_frame_describe(const pxl_frame *frame, pxl_frame_info *info)
{
    PXL_REQUIRE(frame);
    PXL_REQUIRE(info);
    pxl_frame_info ours = frame->facts.info;
    ours.icc_profile = frame->facts.metadata.profile;
    ours.channel_count = 1 + frame->more_channel_count;
    ours.width = frame->layout.width;
    ours.height = frame->layout.height;
    ours.jpeg = frame->facts.metadata.jpeg;
    ours.rate = frame->facts.rate_is_known ? pxl_per_second(frame->facts.rate) : 0;
    return pxl_struct_write(info, &ours, sizeof ours, "pxl_frame_info");
}
