#include "gl/pixel_buffer.h"

#include "device/sharing.h"

static unsigned bind(const gl_driver *gl, const gl_pixel_buffer *buffer)
{
    const unsigned target =
        buffer->direction == GL_READS ? GL_PIXEL_PACK_BUFFER : GL_PIXEL_UNPACK_BUFFER;
    gl->BindBuffer(target, buffer->name);
    return target;
}

pxl_status pxl_gl_buffer_create(pxl_gl_context *context, uint64_t size, gl_direction direction,
                                gl_pixel_buffer *buffer)
{
    const gl_driver *gl = &context->gl;
    /* The hint decides whether the driver puts it in the GPU's memory or the host's. */
    const unsigned on_host = direction == GL_READS ? GL_STREAM_READ : GL_STREAM_DRAW;
    *buffer = (gl_pixel_buffer){.size = size, .direction = direction};
    gl->GenBuffers(1, &buffer->name);
    gl->BufferData(bind(gl, buffer), (intptr_t)size, NULL,
                   gl_is_direct(context) ? GL_STREAM_COPY : on_host);
    pxl_status status = pxl_gl_status(gl, "allocating a buffer");
    if (status == PXL_OK && gl_is_direct(context))
        status = pxl_share(context->device, buffer->name, &buffer->shared);
    if (status != PXL_OK)
        pxl_gl_buffer_destroy(context, buffer, true);
    return status;
}

void pxl_gl_buffer_destroy(pxl_gl_context *context, gl_pixel_buffer *buffer, bool is_current)
{
    pxl_unshare(context->device, &buffer->shared);
    if (is_current)
        context->gl.DeleteBuffers(1, &buffer->name);
    *buffer = (gl_pixel_buffer){0};
}

pxl_status pxl_gl_buffer_map(pxl_gl_context *context, gl_pixel_buffer *buffer, pxl_buffer *memory)
{
    if (buffer->shared)
        return pxl_queue_map(&context->queue, &buffer->shared, 1, memory);
    const gl_driver *gl = &context->gl;
    const unsigned access = buffer->direction == GL_READS
                                ? GL_MAP_READ_BIT
                                : GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT;
    void *mapped = gl->MapBufferRange(bind(gl, buffer), 0, (intptr_t)buffer->size, access);
    PXL_TRY(pxl_gl_status(gl, "mapping a buffer"));
    *memory = pxl_host_buffer(mapped, buffer->size);
    return mapped ? PXL_OK : PXL_OUT_OF_MEMORY("mapping an OpenGL buffer");
}

pxl_status pxl_gl_buffer_unmap(pxl_gl_context *context, gl_pixel_buffer *buffer)
{
    if (buffer->shared)
        return pxl_queue_unmap(&context->queue, &buffer->shared, 1);
    const pxl_status status = pxl_queue_finish(&context->queue);
    if (!context->gl.UnmapBuffer(bind(&context->gl, buffer)) && status == PXL_OK)
        return PXL_FAIL(PXL_ERROR_DEVICE, "OpenGL lost a buffer's contents, as when a screen's "
                                          "mode changes; draw the frame again");
    return status;
}
