/* An OpenGL buffer that pixels pass through. Mapped, it is device memory on the direct path, and
 * otherwise host memory. */
#ifndef PXL_GL_PIXEL_BUFFER_H
#define PXL_GL_PIXEL_BUFFER_H

#include "gl/context.h"

/* What we do with an attachment through it. */
typedef enum gl_direction {
    GL_READS,
    GL_WRITES,
} gl_direction;

typedef struct gl_pixel_buffer {
    unsigned name;
    uint64_t size;
    gl_direction direction;
    void *shared; /* on the direct path */
} gl_pixel_buffer;

/* A failure leaves it zeroed. */
pxl_status pxl_gl_buffer_create(pxl_gl_context *context, uint64_t size, gl_direction direction,
                                gl_pixel_buffer *buffer);

/* Takes one that is zeroed, or that is not mapped. */
void pxl_gl_buffer_destroy(pxl_gl_context *context, gl_pixel_buffer *buffer, bool is_current);

/* The memory is for work on the context's queue. Unmapping host memory waits for that. */
pxl_status pxl_gl_buffer_map(pxl_gl_context *context, gl_pixel_buffer *buffer, pxl_buffer *memory);
pxl_status pxl_gl_buffer_unmap(pxl_gl_context *context, gl_pixel_buffer *buffer);

#endif
