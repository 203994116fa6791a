/* A texture or a renderbuffer, as OpenGL describes it. */
#ifndef PXL_GL_STORAGE_H
#define PXL_GL_STORAGE_H

#include "gl/formats.h"

typedef struct gl_storage {
    unsigned target;
    unsigned name;
    int width;
    int height;
    bool is_multisampled;
    const gl_format *format;
} gl_storage;

/* Refuses what is not there, or has no format of ours. Leaves it bound. */
pxl_status pxl_gl_inspect(const gl_driver *gl, unsigned target, unsigned name, gl_storage *storage);

/* Refuses one that is no longer as it was. */
pxl_status pxl_gl_check_unchanged(const gl_driver *gl, const gl_storage *registered);

/* "texture" or "renderbuffer" */
const char *pxl_gl_noun(unsigned target);

#endif
