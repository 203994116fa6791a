/* The compute shader that turns a texture into the rows of an image. */
#ifndef PXL_GL_SHADER_H
#define PXL_GL_SHADER_H

#include "gl/storage.h"

/* A context's. It starts zeroed, and each part is made when it is first needed. */
typedef struct gl_shaders {
    unsigned programs[GL_MOST_FORMATS];
    unsigned sampler;
} gl_shaders;

pxl_status pxl_gl_compile(const gl_driver *gl, gl_shaders *shaders, const gl_format *format);

/* From a GL_TEXTURE_2D whose format has been compiled for, top row first. `pitch` is a multiple of
 * 16. */
pxl_status pxl_gl_pack(const gl_driver *gl, const gl_shaders *shaders, const gl_storage *texture,
                       unsigned buffer, uint64_t pitch);

void pxl_gl_delete_shaders(const gl_driver *gl, const gl_shaders *shaders);

#endif
