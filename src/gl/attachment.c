/* Registered textures and renderbuffers, and the images that stand for them. */
#include "gl/pixel_buffer.h"

#include "base/checked.h"
#include "base/sized_struct.h"
#include "device/sharing.h"
#include "gl/transfer.h"
#include "image/image.h"

#include <inttypes.h>
#include <stdlib.h>

struct pxl_gl_attachment {
    pxl_gl_context *context;
    gl_transfer transfer;
    gl_pixel_buffer outgoing; /* on the direct path, the image's memory */
    gl_pixel_buffer incoming; /* once it has been written */
    pxl_buffer read_back;     /* on the other path, the image's memory */
    pxl_event ready;
    pxl_image image;
};

static pxl_image_desc desc_of(const pxl_gl_attachment *self)
{
    const gl_storage *storage = &self->transfer.theirs;
    return (pxl_image_desc){.struct_size = sizeof(pxl_image_desc),
                            .width = storage->width,
                            .height = storage->height,
                            .format = gl_image_format(storage->format)};
}

static uint64_t bytes_at(const pxl_gl_attachment *self, int64_t pitch)
{
    return pxl_magnitude(pitch) * self->transfer.theirs.height;
}

/* The attachment's pixels as rows in `memory`. */
static pxl_status lay_out(const pxl_gl_attachment *self, pxl_buffer memory, int64_t pitch,
                          pxl_image *image)
{
    pxl_image_desc desc = desc_of(self);
    pxl_image_desc resolved;
    desc.memory = memory.memory;
    desc.pitches[0] = pitch;
    PXL_TRY(pxl_image_lay_out(&desc, &resolved, image));
    image->device = memory.memory == PXL_MEMORY_HOST ? NULL : self->context->device;
    image->planes[0].buffer = pxl_buffer_slice(memory, 0, image->planes[0].buffer.size);
    if (image->planes[0].buffer.size == 0)
        return PXL_FAIL(PXL_ERROR_DEVICE, "the driver mapped only part of a buffer; update it");
    return PXL_OK;
}

static void leave_to_attachment(pxl_image *image)
{
    (void)image;
}

static pxl_status refuse_released(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    (void)user;
    (void)region;
    (void)part;
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "the image has been released; call pxl_gl_acquire() again");
}

/* A handle that is used after its release is refused, and never reaches OpenGL's memory. */
static void retire_image(pxl_image *image)
{
    image->memory = PXL_MEMORY_EXTERNAL;
    image->external = (pxl_external){.read = refuse_released, .write = refuse_released};
    image->planes[0].buffer = (pxl_buffer){.size = image->planes[0].buffer.size};
    image->device = NULL;
    image->ready = NULL;
    image->has_stream = image->is_acquired = false;
}

static pxl_status prepare(pxl_gl_attachment *self, unsigned target, unsigned name)
{
    pxl_gl_context *context = self->context;
    gl_transfer *transfer = &self->transfer;
    PXL_TRY(pxl_gl_inspect(&context->gl, target, name, &transfer->theirs));
    PXL_TRY(pxl_gl_plan_transfer(context, transfer));
    PXL_TRY(pxl_gl_buffer_create(context, bytes_at(self, transfer->read_pitch), GL_READS,
                                 &self->outgoing));
    if (gl_is_direct(context))
        return PXL_OK;
    return pxl_buffer_allocate(context->device, PXL_MEMORY_DEVICE,
                               bytes_at(self, (int64_t)pxl_gl_image_pitch(&transfer->theirs)),
                               &self->read_back);
}

pxl_status pxl_gl_register(pxl_gl_context *context, uint32_t target, uint32_t name,
                           pxl_gl_attachment **attachment)
{
    PXL_REQUIRE(attachment);
    *attachment = NULL;
    PXL_REQUIRE(context);
    PXL_TRY(pxl_gl_check_current(context));
    pxl_gl_attachment *self = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("an attachment");
    self->context = context;
    atomic_fetch_add(&context->references, 1);
    gl_state saved;
    pxl_gl_save(&context->gl, &saved);
    const pxl_status status = prepare(self, target, name);
    pxl_gl_restore(&context->gl, &saved);
    if (status != PXL_OK)
        pxl_gl_unregister(&self);
    *attachment = self;
    return status;
}

pxl_status pxl_gl_attachment_describe(const pxl_gl_attachment *attachment, pxl_image_desc *desc)
{
    PXL_REQUIRE(attachment);
    PXL_REQUIRE(desc);
    const pxl_image_desc own = desc_of(attachment);
    return pxl_struct_write(desc, &own, sizeof own, "pxl_image_desc");
}

static pxl_status check_list(pxl_gl_attachment *const *list, size_t count, bool are_acquired)
{
    if (count == 0 || count > PXL_GL_MAX_ATTACHMENTS)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "one call takes 1 to %d attachments, not %zu",
                        PXL_GL_MAX_ATTACHMENTS, count);
    for (size_t i = 0; i < count; i++) {
        const char *fault = NULL;
        if (!list[i])
            fault = "is null";
        else if (list[i]->context != list[0]->context)
            fault = "is of another context than the first; give each context its own call";
        else if (list[i]->image.is_acquired != are_acquired)
            fault = are_acquired ? "is not acquired" : "is acquired already; release it first";
        for (size_t earlier = 0; earlier < i && !fault; earlier++)
            if (list[earlier] == list[i])
                fault = "is in the list twice";
        if (fault)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "attachment %zu %s", i, fault);
    }
    return pxl_gl_check_current(list[0]->context);
}

static pxl_status hand_out(pxl_gl_attachment *self, pxl_buffer memory)
{
    pxl_image *image = &self->image;
    PXL_TRY(lay_out(self, memory, (int64_t)pxl_gl_image_pitch(&self->transfer.theirs), image));
    image->destroy = leave_to_attachment;
    image->ready = &self->ready;
    image->is_acquired = true;
    return PXL_OK;
}

static pxl_status read_back(pxl_gl_attachment *self)
{
    pxl_buffer mapped;
    pxl_image rows;
    PXL_TRY(hand_out(self, self->read_back));
    PXL_TRY(pxl_gl_buffer_map(self->context, &self->outgoing, &mapped));
    pxl_status status = lay_out(self, mapped, self->transfer.read_pitch, &rows);
    if (status == PXL_OK)
        status = pxl_queue_copy_image(&self->context->queue, &self->image, &rows);
    const pxl_status unmapped = pxl_gl_buffer_unmap(self->context, &self->outgoing);
    return status != PXL_OK ? status : unmapped;
}

static void list_shared(pxl_gl_attachment *const *list, size_t count, void **shared)
{
    for (size_t i = 0; i < count; i++)
        shared[i] = list[i]->outgoing.shared;
}

/* One call for all, since the GPU changes from drawing to computing once for each. */
static pxl_status map_directly(pxl_gl_attachment *const *list, size_t count)
{
    pxl_queue *queue = &list[0]->context->queue;
    void *shared[PXL_GL_MAX_ATTACHMENTS];
    pxl_buffer memories[PXL_GL_MAX_ATTACHMENTS];
    list_shared(list, count, shared);
    /* Mapping alone would order them. But CUDA work that waits for a long drawing takes its turns
     * on the GPU and idles through them, which halves the speed of that drawing. */
    list[0]->context->gl.Finish();
    PXL_TRY(pxl_queue_map(queue, shared, count, memories));
    pxl_status status = PXL_OK;
    for (size_t i = 0; i < count && status == PXL_OK; i++) {
        status = hand_out(list[i], memories[i]);
        if (status == PXL_OK)
            status = pxl_queue_record(queue, PXL_SPINNING, &list[i]->ready);
    }
    if (status != PXL_OK)
        (void)pxl_queue_unmap(queue, shared, count);
    return status;
}

static pxl_status acquire(pxl_gl_attachment *const *list, size_t count)
{
    pxl_gl_context *context = list[0]->context;
    for (size_t i = 0; i < count; i++) {
        PXL_TRY(pxl_gl_check_unchanged(&context->gl, &list[i]->transfer.theirs));
        PXL_TRY(pxl_gl_read_into(context, &list[i]->transfer, list[i]->outgoing.name));
    }
    if (gl_is_direct(context))
        return map_directly(list, count);
    for (size_t i = 0; i < count; i++)
        PXL_TRY(read_back(list[i]));
    return PXL_OK;
}

pxl_status pxl_gl_acquire(pxl_gl_attachment *const *attachments, size_t count, pxl_image **images)
{
    PXL_REQUIRE(attachments);
    PXL_REQUIRE(images);
    PXL_TRY(check_list(attachments, count, false));
    const gl_driver *gl = &attachments[0]->context->gl;
    gl_state saved;
    pxl_gl_save(gl, &saved);
    const pxl_status status = acquire(attachments, count);
    pxl_gl_restore(gl, &saved);
    for (size_t i = 0; i < count; i++) {
        if (status != PXL_OK)
            retire_image(&attachments[i]->image);
        images[i] = status == PXL_OK ? &attachments[i]->image : NULL;
    }
    return status;
}

/* Whatever fails, all are released. */
static pxl_status release(pxl_gl_attachment *const *list, size_t count)
{
    pxl_gl_context *context = list[0]->context;
    pxl_status status = PXL_OK;
    for (size_t i = 0; i < count; i++) {
        pxl_image *image = &list[i]->image;
        if (image->has_stream && status == PXL_OK)
            status = pxl_queue_follow(&context->queue, image->stream);
        retire_image(image);
    }
    if (!gl_is_direct(context))
        return status;
    void *shared[PXL_GL_MAX_ATTACHMENTS];
    list_shared(list, count, shared);
    const pxl_status unmapped = pxl_queue_unmap(&context->queue, shared, count);
    return status != PXL_OK ? status : unmapped;
}

pxl_status pxl_gl_release(pxl_gl_attachment *const *attachments, size_t count)
{
    PXL_REQUIRE(attachments);
    PXL_TRY(check_list(attachments, count, true));
    return release(attachments, count);
}

static pxl_status fill_incoming(pxl_gl_attachment *self, const pxl_image *image)
{
    pxl_gl_context *context = self->context;
    pxl_buffer mapped;
    pxl_image rows;
    PXL_TRY(pxl_gl_buffer_map(context, &self->incoming, &mapped));
    pxl_status status = lay_out(self, mapped, self->transfer.write_pitch, &rows);
    /* The copy has a queue of its own, which must follow the mapping on ours. */
    rows.has_stream = gl_is_direct(context);
    rows.stream = context->queue.handle;
    if (status == PXL_OK)
        status = pxl_image_copy(&rows, image);
    const pxl_status unmapped = pxl_gl_buffer_unmap(context, &self->incoming);
    return status != PXL_OK ? status : unmapped;
}

static pxl_status write_image(pxl_gl_attachment *self, const pxl_image *image)
{
    pxl_gl_context *context = self->context;
    gl_transfer *transfer = &self->transfer;
    PXL_TRY(pxl_gl_check_unchanged(&context->gl, &transfer->theirs));
    PXL_TRY(pxl_gl_check_writable(context, transfer));
    const pxl_image_desc own = desc_of(self);
    if (image->width != own.width || image->height != own.height || image->depth != 1 ||
        image->format != own.format)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "%s %u takes one %" PRIu64 "x%" PRIu64 " slice of %s, and the image is "
                        "%" PRIu64 "x%" PRIu64 "x%" PRIu64 " %s; resize or convert it first",
                        pxl_gl_noun(transfer->theirs.target), transfer->theirs.name, own.width,
                        own.height, pxl_format_describe(own.format)->name, image->width,
                        image->height, image->depth, pxl_format_describe(image->format)->name);
    if (!self->incoming.name)
        PXL_TRY(pxl_gl_buffer_create(context, bytes_at(self, transfer->write_pitch), GL_WRITES,
                                     &self->incoming));
    PXL_TRY(fill_incoming(self, image));
    return pxl_gl_write_from(context, transfer, self->incoming.name);
}

pxl_status pxl_gl_write(pxl_gl_attachment *attachment, const pxl_image *image)
{
    PXL_REQUIRE(attachment);
    PXL_REQUIRE(image);
    PXL_TRY(pxl_gl_check_current(attachment->context));
    const gl_driver *gl = &attachment->context->gl;
    gl_state saved;
    pxl_gl_save(gl, &saved);
    const pxl_status status = write_image(attachment, image);
    pxl_gl_restore(gl, &saved);
    return status;
}

static void delete_objects(void *object, bool is_current)
{
    pxl_gl_attachment *self = object;
    pxl_gl_context *context = self->context;
    if (self->image.is_acquired)
        (void)release(&self, 1);
    pxl_queue_abandon(&context->queue);
    pxl_gl_buffer_destroy(context, &self->outgoing, is_current);
    pxl_gl_buffer_destroy(context, &self->incoming, is_current);
    if (is_current)
        context->gl.DeleteTextures(1, &self->transfer.copy.name);
}

void pxl_gl_unregister(pxl_gl_attachment **attachment)
{
    if (!attachment || !*attachment)
        return;
    pxl_gl_attachment *self = *attachment;
    *attachment = NULL;
    pxl_gl_clean_up(self->context, delete_objects, self);
    pxl_event_destroy(&self->ready);
    pxl_buffer_free(self->context->device, &self->read_back);
    pxl_gl_context_destroy(&self->context);
    free(self);
}
