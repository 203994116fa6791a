/* Putting the caller's OpenGL state aside, and back. */
#ifndef PXL_GL_STATE_H
#define PXL_GL_STATE_H

#include "gl/driver.h"

#define GL_MOST_SETTINGS 32
/* What the rows of glReadPixels() and glTexSubImage2D() are padded to. */
#define GL_ROW_ALIGNMENT 4

typedef struct gl_state {
    unsigned error;
    int values[GL_MOST_SETTINGS];
    int64_t storage[3]; /* the first storage block's buffer, start and size */
} gl_state;

/* Afterwards texture unit 0 is active, no error is pending, pixels are packed the usual way, and
 * nothing cuts or converts a blit. What state.c lists may be bound at will. */
void pxl_gl_save(const gl_driver *gl, gl_state *saved);

/* Drops any error of ours. */
void pxl_gl_restore(const gl_driver *gl, const gl_state *saved);

#endif
