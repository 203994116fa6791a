#include "gl/transfer.h"

#include "base/checked.h"

/* What a pipeline takes without a copy. */
#define IMAGE_ALIGNMENT 16

static uint64_t pitch_of(const gl_storage *storage, unsigned alignment)
{
    return pxl_round_up(pxl_format_row_bytes(gl_image_format(storage->format), 0, storage->width),
                        alignment);
}

uint64_t pxl_gl_image_pitch(const gl_storage *storage)
{
    return pitch_of(storage, IMAGE_ALIGNMENT);
}

static unsigned point_of(const gl_storage *storage)
{
    if (storage->format->encoding == GL_AS_DEPTH_STENCIL)
        return GL_DEPTH_STENCIL_ATTACHMENT;
    return gl_is_depth(storage->format) ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0;
}

/* `side` is the read or the draw framebuffer. False if the format cannot be drawn into. */
static bool attach(const pxl_gl_context *context, unsigned side, const gl_storage *storage)
{
    const gl_driver *gl = &context->gl;
    const unsigned color = gl_is_depth(storage->format) ? 0 : GL_COLOR_ATTACHMENT0;
    gl->BindFramebuffer(side, context->framebuffers[side == GL_DRAW_FRAMEBUFFER]);
    if (storage->target == GL_RENDERBUFFER)
        gl->FramebufferRenderbuffer(side, point_of(storage), GL_RENDERBUFFER, storage->name);
    else
        gl->FramebufferTexture2D(side, point_of(storage), storage->target, storage->name, 0);
    if (side == GL_READ_FRAMEBUFFER)
        gl->ReadBuffer(color);
    else
        gl->DrawBuffers(1, &color);
    return gl->CheckFramebufferStatus(side) == GL_FRAMEBUFFER_COMPLETE;
}

static void detach(const gl_driver *gl, unsigned side, const gl_storage *storage)
{
    gl->FramebufferRenderbuffer(side, point_of(storage), GL_RENDERBUFFER, 0);
}

static pxl_status refuse_format(const gl_storage *storage, const char *why)
{
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "%s %u has the unsupported format %s: %s",
                    pxl_gl_noun(storage->target), storage->name, storage->format->name, why);
}

/* Of one size and format. It resolves samples, in linear light as OpenGL ES always does. Stencil
 * goes along with depth, which Mesa would otherwise round. */
static pxl_status blit(const pxl_gl_context *context, const gl_storage *to, const gl_storage *from)
{
    const gl_driver *gl = &context->gl;
    const bool linearises = from->is_multisampled && !gl->is_es;
    const bool can_read = attach(context, GL_READ_FRAMEBUFFER, from);
    const bool can_draw = attach(context, GL_DRAW_FRAMEBUFFER, to);
    if (linearises)
        gl->Enable(GL_FRAMEBUFFER_SRGB);
    if (can_read && can_draw)
        gl->BlitFramebuffer(0, 0, to->width, to->height, 0, 0, to->width, to->height,
                            gl_is_depth(to->format) ? GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT
                                                    : GL_COLOR_BUFFER_BIT,
                            GL_NEAREST);
    if (linearises)
        gl->Disable(GL_FRAMEBUFFER_SRGB);
    detach(gl, GL_READ_FRAMEBUFFER, from);
    detach(gl, GL_DRAW_FRAMEBUFFER, to);
    PXL_TRY(pxl_gl_status(gl, "a blit"));
    return can_read && can_draw ? PXL_OK
                                : refuse_format(from, "the driver cannot draw into it; use RGBA");
}

/* A plain copy needs no drawing. It takes only sized formats, and textures that are complete. */
static pxl_status copy_storage(const pxl_gl_context *context, const gl_storage *to,
                               const gl_storage *from)
{
    const gl_driver *gl = &context->gl;
    if (gl->has_copy_image && !from->is_multisampled) {
        gl->CopyImageSubData(from->name, from->target, 0, 0, 0, 0, to->name, to->target, 0, 0, 0, 0,
                             to->width, to->height, 1);
        if (gl->GetError() == 0)
            return PXL_OK;
    }
    return blit(context, to, from);
}

static pxl_status need_copy(const gl_driver *gl, gl_transfer *self)
{
    if (self->copy.name)
        return PXL_OK;
    gl_storage copy = self->theirs;
    copy.target = GL_TEXTURE_2D;
    copy.is_multisampled = false;
    gl->GenTextures(1, &copy.name);
    gl->BindTexture(GL_TEXTURE_2D, copy.name);
    gl->TexStorage2D(GL_TEXTURE_2D, 1, copy.format->internal, copy.width, copy.height);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    const pxl_status status = pxl_gl_status(gl, "allocating a texture");
    if (status == PXL_OK)
        self->copy = copy;
    else
        gl->DeleteTextures(1, &copy.name);
    return status;
}

/* OpenGL ES converts nothing, and promises only four components, with integers in 32 bits. */
static bool can_read_pixels(const pxl_gl_context *context, const gl_storage *storage)
{
    const gl_format *format = storage->format;
    if (context->gl.is_es && (format->components != 4 || !pxl_gl_keeps_bits(format) ||
                              (format->encoding >= GL_AS_UNSIGNED && format->bits != 32)))
        return false;
    const bool is_complete = attach(context, GL_READ_FRAMEBUFFER, storage);
    detach(&context->gl, GL_READ_FRAMEBUFFER, storage);
    return is_complete;
}

static bool reads_a_copy(const gl_transfer *self)
{
    return self->theirs.is_multisampled ||
           (self->reads_by_shader && self->theirs.target != GL_TEXTURE_2D);
}

pxl_status pxl_gl_plan_transfer(pxl_gl_context *context, gl_transfer *transfer)
{
    const gl_storage *theirs = &transfer->theirs;
    transfer->reads_by_shader = gl_is_direct(context) || !can_read_pixels(context, theirs);
    transfer->write_pitch = -(int64_t)pitch_of(theirs, GL_ROW_ALIGNMENT);
    transfer->read_pitch =
        transfer->reads_by_shader ? (int64_t)pxl_gl_image_pitch(theirs) : transfer->write_pitch;
    if (transfer->reads_by_shader && !context->gl.has_compute)
        return refuse_format(theirs, "this context can neither draw into it nor run a compute "
                                     "shader on it; use RGBA, or OpenGL 4.3");
    if (transfer->reads_by_shader)
        PXL_TRY(pxl_gl_compile(&context->gl, &context->shaders, theirs->format));
    return reads_a_copy(transfer) ? need_copy(&context->gl, transfer) : PXL_OK;
}

static pxl_status read_pixels(const pxl_gl_context *context, const gl_storage *from,
                              unsigned buffer)
{
    const gl_driver *gl = &context->gl;
    attach(context, GL_READ_FRAMEBUFFER, from);
    gl->BindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    gl->ReadPixels(0, 0, from->width, from->height, pxl_gl_transfer_format(from->format),
                   pxl_gl_transfer_type(from->format), NULL);
    detach(gl, GL_READ_FRAMEBUFFER, from);
    return pxl_gl_status(gl, "reading pixels");
}

pxl_status pxl_gl_read_into(pxl_gl_context *context, gl_transfer *transfer, unsigned buffer)
{
    const gl_driver *gl = &context->gl;
    /* The caller's shaders may have stored into it as an image. */
    if (gl->has_compute)
        gl->MemoryBarrier(GL_TEXTURE_FETCH_BARRIER_BIT | GL_TEXTURE_UPDATE_BARRIER_BIT |
                          GL_FRAMEBUFFER_BARRIER_BIT);
    const gl_storage *from = &transfer->theirs;
    if (reads_a_copy(transfer)) {
        PXL_TRY(copy_storage(context, &transfer->copy, from));
        from = &transfer->copy;
    }
    return transfer->reads_by_shader
               ? pxl_gl_pack(gl, &context->shaders, from, buffer, transfer->read_pitch)
               : read_pixels(context, from, buffer);
}

pxl_status pxl_gl_check_writable(const pxl_gl_context *context, const gl_transfer *transfer)
{
    const gl_storage *theirs = &transfer->theirs;
    const gl_format *format = theirs->format;
    if (theirs->is_multisampled || gl_is_depth(format))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "%s %u is %s, which only drawing can fill; write the image into a plain "
                        "colour texture, and draw with that",
                        pxl_gl_noun(theirs->target), theirs->name,
                        theirs->is_multisampled ? "multisampled" : "a depth attachment");
    const unsigned sample_bytes = pxl_format_describe(gl_image_format(format))->sample_bytes;
    if (context->gl.is_es && sample_bytes == 2 && !pxl_gl_keeps_bits(format))
        return refuse_format(theirs, "OpenGL ES cannot fill it from 16-bit samples; use a format "
                                     "of 16 bits");
    return PXL_OK;
}

pxl_status pxl_gl_write_from(pxl_gl_context *context, gl_transfer *transfer, unsigned buffer)
{
    const gl_driver *gl = &context->gl;
    const bool is_renderbuffer = transfer->theirs.target == GL_RENDERBUFFER;
    if (is_renderbuffer)
        PXL_TRY(need_copy(gl, transfer));
    const gl_storage *to = is_renderbuffer ? &transfer->copy : &transfer->theirs;
    gl->BindTexture(to->target, to->name);
    gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    gl->TexSubImage2D(to->target, 0, 0, 0, to->width, to->height,
                      pxl_gl_transfer_format(to->format), pxl_gl_transfer_type(to->format), NULL);
    PXL_TRY(pxl_gl_status(gl, "filling a texture"));
    return is_renderbuffer ? copy_storage(context, &transfer->theirs, to) : PXL_OK;
}
