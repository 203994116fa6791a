#include "io/frame.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/platform.h"
#include "base/sized_struct.h"

#include <stdlib.h>

struct pxl_frame_pool {
    pxl_mutex mutex;
    pxl_frame *spares;
    size_t users; /* its owner, and each frame that is out */
};

bool pxl_same_shape(const pxl_image_desc *a, const pxl_image_desc *b)
{
    return a->width == b->width && a->height == b->height && a->format == b->format;
}

static void destroy_frame(pxl_frame *frame)
{
    if (!frame->image_is_borrowed)
        pxl_image_destroy(&frame->image);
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
    return frame->image && pxl_same_shape(&frame->request, request) &&
           frame->request.range == request->range && frame->request.matrix == request->matrix &&
           frame->request.memory == request->memory;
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
    pxl_image_desc desc = {.struct_size = sizeof desc,
                           .width = request->width,
                           .height = request->height,
                           .format = request->format,
                           .matrix = request->matrix,
                           .range = request->range,
                           .memory = request->memory};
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

pxl_status pxl_frame_create(pxl_image **image, const pxl_frame_info *info, pxl_frame **frame)
{
    PXL_REQUIRE(frame);
    *frame = NULL;
    PXL_REQUIRE(image);
    PXL_REQUIRE(*image);
    pxl_frame_facts facts = {.input = {"image", "."}, .file = {"image", "."}};
    pxl_image_desc layout = {.struct_size = sizeof layout};
    PXL_TRY(pxl_struct_read(&facts.info, sizeof facts.info, info, "pxl_frame_info"));
    PXL_TRY(pxl_image_describe(*image, &layout));
    if (facts.info.channel_count > 1 || !(facts.info.time >= 0 && facts.info.time < 1e15))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "pxl_frame_create: a frame has one channel and a time from 0 to 1e15 s");
    if (facts.info.icc_profile.size > 0)
        PXL_REQUIRE(info->icc_profile.data);
    PXL_TRY(pxl_metadata_set_profile(&facts.metadata, facts.info.icc_profile));
    pxl_frame *made = calloc(1, sizeof *made);
    if (!made) {
        pxl_metadata_clear(&facts.metadata);
        return PXL_OUT_OF_MEMORY("a frame");
    }
    made->image = *image;
    made->layout = layout;
    made->facts = facts;
    made->facts.read_at = pxl_seconds();
    atomic_init(&made->references, 1);
    *image = NULL;
    *frame = made;
    return PXL_OK;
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
    return frame && channel == 0 ? frame->image : NULL;
}

pxl_status pxl_frame_describe(const pxl_frame *frame, pxl_frame_info *info)
{
    PXL_REQUIRE(frame);
    PXL_REQUIRE(info);
    pxl_frame_info ours = frame->facts.info;
    ours.icc_profile = frame->facts.metadata.profile;
    ours.channel_count = 1;
    ours.width = frame->layout.width;
    ours.height = frame->layout.height;
    ours.jpeg = frame->facts.metadata.jpeg;
    return pxl_struct_write(info, &ours, sizeof ours, "pxl_frame_info");
}
