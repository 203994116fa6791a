#include "image/image_pool.h"

#include <stdlib.h>
#include <string.h>

struct pxl_image_pool {
    pxl_device *device;
    pxl_mutex lock; /* guards `users`, and each image's `is_held` */
    size_t users;   /* its owner, and each image that is held */
    uint64_t takings;
    size_t capacity;
    pxl_pooled_image images[];
};

pxl_status pxl_image_pool_create(pxl_device *device, size_t capacity, pxl_image_pool **pool)
{
    *pool = calloc(1, sizeof **pool + capacity * sizeof(pxl_pooled_image));
    if (!*pool)
        return PXL_OUT_OF_MEMORY("a pool of images");
    (*pool)->device = pxl_device_retain(device);
    (*pool)->users = 1;
    (*pool)->capacity = capacity;
    pxl_mutex_init(&(*pool)->lock);
    return PXL_OK;
}

static pxl_status wait_until_free(const pxl_pooled_image *image)
{
    const pxl_status status = pxl_event_wait(&image->transferred);
    const pxl_status later = pxl_event_wait(&image->let_go);
    return later != PXL_OK ? later : status;
}

static void destroy_pool(pxl_image_pool *pool)
{
    for (pxl_pooled_image *image = pool->images; image < pool->images + pool->capacity; image++) {
        (void)wait_until_free(image);
        pxl_event_destroy(&image->transferred);
        pxl_event_destroy(&image->let_go);
        pxl_image_destroy(&image->memory);
    }
    pxl_mutex_destroy(&pool->lock);
    pxl_device_close(&pool->device);
    free(pool);
}

/* Ends one use of the pool, which is the holding of `image` if that is not null. */
static void leave_pool(pxl_image_pool *pool, pxl_pooled_image *image)
{
    pxl_mutex_lock(&pool->lock);
    if (image)
        image->is_held = false;
    const bool is_last = --pool->users == 0;
    pxl_mutex_unlock(&pool->lock);
    if (is_last)
        destroy_pool(pool);
}

void pxl_image_pool_release(pxl_image_pool **pool)
{
    if (*pool)
        leave_pool(*pool, NULL);
    *pool = NULL;
}

static void hand_back(pxl_image *handle)
{
    pxl_pooled_image *image = (pxl_pooled_image *)handle;
    pxl_queue theirs;
    if (handle->has_stream &&
        pxl_queue_of_stream(handle->device, handle->stream, &theirs) == PXL_OK &&
        pxl_queue_record(&theirs, PXL_SLEEPING, &image->let_go) != PXL_OK)
        (void)pxl_queue_finish(&theirs);
    leave_pool(image->pool, image);
}

pxl_pooled_image *pxl_as_pooled(const pxl_image *image)
{
    return image->destroy == hand_back ? (pxl_pooled_image *)image : NULL;
}

static bool asks_the_same(const pxl_image_desc *a, const pxl_image_desc *b)
{
    return a->width == b->width && a->height == b->height && a->format == b->format &&
           a->matrix == b->matrix && a->range == b->range &&
           memcmp(a->pitches, b->pitches, sizeof a->pitches) == 0 && a->depth == b->depth &&
           a->slice_pitch == b->slice_pitch && a->kind == b->kind &&
           a->pixel_size[0] == b->pixel_size[0] && a->pixel_size[1] == b->pixel_size[1] &&
           a->pixel_size[2] == b->pixel_size[2] && strncmp(a->unit, b->unit, sizeof a->unit) == 0;
}

/* A request may leave defaults open, or spell them out. */
static bool serves(const pxl_pooled_image *image, const pxl_image_desc *request)
{
    pxl_image_desc resolved = {.struct_size = sizeof resolved};
    return image->memory && pxl_image_describe(image->memory, &resolved) == PXL_OK &&
           (asks_the_same(&image->request, request) || asks_the_same(&resolved, request));
}

/* Images are first used in order, so a free one comes before any that has no memory yet. */
static pxl_pooled_image *choose(pxl_image_pool *pool)
{
    pxl_pooled_image *oldest = NULL;
    for (pxl_pooled_image *image = pool->images; image < pool->images + pool->capacity; image++) {
        if (image->is_held)
            continue;
        if (pxl_event_has_happened(&image->transferred) && pxl_event_has_happened(&image->let_go))
            return image;
        oldest = !oldest || image->taken_at < oldest->taken_at ? image : oldest;
    }
    return oldest;
}

static pxl_status make_ready(pxl_pooled_image *image, const pxl_image_desc *request)
{
    PXL_TRY(wait_until_free(image));
    if (!serves(image, request)) {
        pxl_image_destroy(&image->memory);
        PXL_TRY(pxl_image_create(image->pool->device, request, &image->memory));
        image->request = *request;
    }
    image->handle = *image->memory;
    image->handle.destroy = hand_back;
    return PXL_OK;
}

pxl_status pxl_image_pool_take(pxl_image_pool *pool, const pxl_image_desc *request,
                               pxl_pooled_image **taken)
{
    pxl_mutex_lock(&pool->lock);
    pxl_pooled_image *image = choose(pool);
    if (image) {
        image->is_held = true;
        pool->users++;
    }
    pxl_mutex_unlock(&pool->lock);
    if (!image)
        return PXL_FAIL(PXL_FULL, "all %zu frames are held; destroy one first, or raise max_frames",
                        pool->capacity);
    image->pool = pool;
    image->taken_at = pool->takings++;
    const pxl_status status = make_ready(image, request);
    if (status == PXL_OK)
        *taken = image;
    else
        leave_pool(pool, image);
    return status;
}
