/* A context, as the rest of this folder sees it. */
#ifndef PXL_GL_CONTEXT_H
#define PXL_GL_CONTEXT_H

#include "device/device.h"
#include "gl/egl.h"
#include "gl/shader.h"
#include "gl/state.h"

struct pxl_gl_context {
    atomic_uint references;
    pxl_device *device;
    pxl_queue queue;
    gl_native native;
    bool owns_native;
    gl_driver gl;
    pxl_gl_info info;
    gl_shaders shaders;
    /* To read from and to draw into. Between calls nothing is attached, which would keep a deleted
     * texture alive. */
    unsigned framebuffers[2];
};

static inline bool gl_is_direct(const pxl_gl_context *context)
{
    return context->info.path == PXL_GL_PATH_DIRECT;
}

pxl_status pxl_gl_check_current(const pxl_gl_context *context);

/* For destructors, which cannot refuse: runs `work` with the context current if it can be made so.
 * What cannot be deleted then goes when the OpenGL context does. */
void pxl_gl_clean_up(pxl_gl_context *context, void (*work)(void *object, bool is_current),
                     void *object);

#endif
