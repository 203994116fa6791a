/* A context with no display, on the EGL device that is a pixlane device. */
#ifndef PXL_GL_HEADLESS_H
#define PXL_GL_HEADLESS_H

#include "device/device.h"
#include "gl/egl.h"

/* Makes it current, and loads its functions. `detour` says why it is on other hardware than a GPU
 * that was asked for, or is empty. A failure may leave the thread with no context. */
pxl_status pxl_gl_open_headless(const pxl_device *device, pxl_gl_api api, gl_native *native,
                                gl_driver *gl, char *detour, size_t detour_size);

void pxl_gl_close_headless(const gl_native *native);

#endif
