/* OpenGL's half of the work: moving pixels between the caller's storage and a buffer. Storage is
 * looked up by name each time, and never given to CUDA, so nothing goes stale when it is replaced.
 */
#ifndef PXL_GL_TRANSFER_H
#define PXL_GL_TRANSFER_H

#include "gl/context.h"

typedef struct gl_transfer {
    gl_storage theirs;
    gl_storage copy; /* a plain texture of ours, once one is needed */
    bool reads_by_shader;
    int64_t read_pitch; /* negative where rows arrive bottom-up */
    int64_t write_pitch;
} gl_transfer;

/* Settles how `theirs` is read, or refuses it. */
pxl_status pxl_gl_plan_transfer(pxl_gl_context *context, gl_transfer *transfer);

pxl_status pxl_gl_read_into(pxl_gl_context *context, gl_transfer *transfer, unsigned buffer);

pxl_status pxl_gl_check_writable(const pxl_gl_context *context, const gl_transfer *transfer);
pxl_status pxl_gl_write_from(pxl_gl_context *context, gl_transfer *transfer, unsigned buffer);

/* The pitch of the images that callers get. */
uint64_t pxl_gl_image_pitch(const gl_storage *storage);

#endif
