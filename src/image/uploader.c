/* One stream's uploads: a queue of its own, and pools of pinned and of device frames. */
#include <pixlane/cuda.h>
#include <pixlane/upload.h>

#include "base/checked.h"
#include "base/sized_struct.h"
#include "image/image_pool.h"
#include "image/lend.h"
#include "image/notifier.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_FRAMES 4
#define PER_THREAD_STREAM ((pxl_cuda_stream)2)

struct pxl_uploader {
    pxl_uploader_options options;
    pxl_queue queue; /* the pools keep its device alive */
    pxl_image_pool *pinned;
    pxl_image_pool *on_device;
    pxl_notifier *notifier; /* null until a frame is to be released */
};

static pxl_status set_up(pxl_uploader *self, pxl_device *device,
                         const pxl_uploader_options *options)
{
    pxl_uploader_options *own = &self->options;
    PXL_TRY(pxl_struct_read(own, sizeof *own, options, "pxl_uploader_options"));
    if (own->max_frames > PXL_UPLOAD_MAX_FRAMES)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "max_frames is at most %d, not %u",
                        PXL_UPLOAD_MAX_FRAMES, own->max_frames);
    own->max_frames = own->max_frames ? own->max_frames : USUAL_FRAMES;
    own->pitch_alignment = pxl_max(own->pitch_alignment, 1);
    PXL_TRY(pxl_image_pool_create(device, own->max_frames, &self->pinned));
    PXL_TRY(pxl_image_pool_create(device, own->max_frames, &self->on_device));
    return pxl_queue_create(device, &self->queue);
}

pxl_status pxl_uploader_create(pxl_device *device, const pxl_uploader_options *options,
                               pxl_uploader **uploader)
{
    PXL_REQUIRE(uploader);
    *uploader = NULL;
    PXL_REQUIRE(device);
    *uploader = calloc(1, sizeof **uploader);
    if (!*uploader)
        return PXL_OUT_OF_MEMORY("an uploader");
    const pxl_status status = set_up(*uploader, device, options);
    if (status != PXL_OK)
        pxl_uploader_destroy(uploader);
    return status;
}

void pxl_uploader_destroy(pxl_uploader **uploader)
{
    if (!uploader || !*uploader)
        return;
    pxl_notifier_destroy((*uploader)->notifier);
    pxl_queue_destroy(&(*uploader)->queue);
    pxl_image_pool_release(&(*uploader)->pinned);
    pxl_image_pool_release(&(*uploader)->on_device);
    free(*uploader);
    *uploader = NULL;
}

pxl_status pxl_uploader_borrow(pxl_uploader *uploader, const pxl_image_desc *desc,
                               pxl_image **frame)
{
    PXL_REQUIRE(frame);
    *frame = NULL;
    PXL_REQUIRE(uploader);
    PXL_REQUIRE(desc);
    pxl_image_desc request;
    PXL_TRY(pxl_struct_read(&request, sizeof request, desc, "pxl_image_desc"));
    request.struct_size = sizeof request;
    request.memory = PXL_MEMORY_PINNED;
    memset(request.planes, 0, sizeof request.planes);
    pxl_pooled_image *taken;
    PXL_TRY(pxl_image_pool_take(uploader->pinned, &request, &taken));
    *frame = &taken->handle;
    return PXL_OK;
}

static pxl_status take_device_frame(pxl_uploader *self, const pxl_image *frame,
                                    pxl_pooled_image **taken)
{
    pxl_image_desc request = {.struct_size = sizeof request};
    PXL_TRY(pxl_image_describe(frame, &request));
    request.memory = PXL_MEMORY_DEVICE;
    request.slice_pitch = 0;
    memset(request.planes, 0, sizeof request.planes);
    for (unsigned i = 0; i < frame->plane_count; i++)
        request.pitches[i] =
            (int64_t)pxl_round_up(frame->planes[i].row_bytes, self->options.pitch_alignment);
    PXL_TRY(pxl_image_pool_take(self->on_device, &request, taken));
    /* Turning bottom-up rows over would take a transfer for each. */
    for (unsigned i = 0; i < frame->plane_count; i++)
        (*taken)->handle.planes[i].pitch *= frame->planes[i].pitch < 0 ? -1 : 1;
    return PXL_OK;
}

/* A frame from a pool may be handed back at once, so its pool must know of this reading. */
static pxl_status protect_pooled(pxl_uploader *self, const pxl_image *frame)
{
    pxl_pooled_image *pooled = pxl_as_pooled(frame);
    if (!pooled)
        return PXL_OK;
    return pooled->pool == self->pinned
               ? pxl_queue_record(&self->queue, PXL_SLEEPING, &pooled->transferred)
               : pxl_queue_finish(&self->queue);
}

static pxl_status send(pxl_uploader *self, const pxl_image *frame, pxl_pooled_image *to)
{
    pxl_lent_image_sync(frame, true);
    const pxl_status status = pxl_queue_copy_image(&self->queue, &to->handle, frame);
    pxl_lent_image_sync(frame, false);
    PXL_TRY(status);
    PXL_TRY(pxl_queue_record(&self->queue, PXL_SLEEPING, &to->transferred));
    to->handle.ready = &to->transferred;
    return protect_pooled(self, frame);
}

pxl_status pxl_upload(pxl_uploader *uploader, const pxl_image *frame, pxl_release_fn release,
                      void *user, pxl_image **on_device)
{
    PXL_REQUIRE(on_device);
    *on_device = NULL;
    PXL_REQUIRE(uploader);
    PXL_REQUIRE(frame);
    PXL_TRY(pxl_image_check_reach(frame, uploader->queue.device));
    if (release && !uploader->notifier)
        PXL_TRY(pxl_notifier_create(&uploader->notifier));
    pxl_pooled_image *taken;
    PXL_TRY(take_device_frame(uploader, frame, &taken));
    *on_device = &taken->handle;
    pxl_status status = send(uploader, frame, taken);
    if (status == PXL_OK && release)
        status = pxl_notify_after(uploader->notifier, &uploader->queue, release, user);
    if (status != PXL_OK) {
        pxl_queue_abandon(&uploader->queue);
        pxl_image_destroy(on_device);
    }
    return status;
}

pxl_status pxl_uploader_finish(pxl_uploader *uploader)
{
    PXL_REQUIRE(uploader);
    const pxl_status status = pxl_queue_finish(&uploader->queue);
    pxl_notifier_drain(uploader->notifier);
    return status;
}

pxl_status pxl_cuda_hand_over(pxl_image *image, pxl_cuda_stream stream)
{
    PXL_REQUIRE(image);
    if (!image->ready || !(pxl_as_pooled(image) || image->is_acquired))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "pxl_cuda_hand_over takes an image from pxl_upload() "
                                            "or pxl_gl_acquire()");
    if (image->has_stream && image->stream != stream)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image has been handed to another stream; order "
                                            "this one after that with an event");
    if (stream == PER_THREAD_STREAM)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "cudaStreamPerThread would be another stream on the "
                                            "thread that destroys the image; create a stream");
    pxl_queue theirs;
    PXL_TRY(pxl_queue_of_stream(image->device, stream, &theirs));
    if (stream == PXL_CUDA_NO_STREAM)
        return pxl_event_wait(image->ready);
    PXL_TRY(pxl_queue_await(&theirs, image->ready));
    image->has_stream = true;
    image->stream = stream;
    return PXL_OK;
}
