/* EGL, opened at run time, and which context is current. Values are those of the Khronos registry.
 */
#ifndef PXL_GL_EGL_H
#define PXL_GL_EGL_H

#include "gl/driver.h"

enum {
    EGL_SURFACE_TYPE = 0x3033,
    EGL_NONE = 0x3038,
    EGL_RENDERABLE_TYPE = 0x3040,
    EGL_EXTENSIONS = 0x3055,
    EGL_DRAW = 0x3059,
    EGL_READ = 0x305A,
    EGL_CONTEXT_MAJOR_VERSION = 0x3098,
    EGL_CONTEXT_MINOR_VERSION = 0x30FB,
    EGL_OPENGL_ES_API = 0x30A0,
    EGL_OPENGL_API = 0x30A2,
    EGL_OPENGL_BIT = 8,
    EGL_OPENGL_ES3_BIT = 0x40,
    EGL_PLATFORM_DEVICE = 0x313F,
    EGL_DRM_DEVICE_FILE = 0x3233,
    EGL_CUDA_DEVICE = 0x323A,
    EGL_DEVICE_UUID = 0x335C,
};

/* Result, name without its "egl", and parameters. Handles are void pointers. */
/* clang-format off */
#define EGL_FUNCTIONS(X) \
    X(pxl_gl_fn, GetProcAddress, const char *name) \
    X(int, GetError, void) \
    X(unsigned, Initialize, void *display, int *major, int *minor) \
    X(unsigned, BindAPI, unsigned api) \
    X(unsigned, QueryAPI, void) \
    X(unsigned, ChooseConfig, void *display, const int *wanted, void **configs, int capacity, \
      int *count) \
    X(void *, CreateContext, void *display, void *config, void *shared, const int *attributes) \
    X(unsigned, DestroyContext, void *display, void *context) \
    X(unsigned, MakeCurrent, void *display, void *draw, void *read, void *context) \
    X(void *, GetCurrentContext, void) \
    X(void *, GetCurrentDisplay, void) \
    X(void *, GetCurrentSurface, int which)

/* Each may be null. */
#define EGL_EXTENSION_FUNCTIONS(X) \
    X(unsigned, QueryDevicesEXT, int capacity, void **devices, int *count) \
    X(const char *, QueryDeviceStringEXT, void *device, int name) \
    X(unsigned, QueryDeviceAttribEXT, void *device, int name, intptr_t *value) \
    X(unsigned, QueryDeviceBinaryEXT, void *device, int name, int capacity, void *value, \
      int *size) \
    X(void *, GetPlatformDisplayEXT, unsigned platform, void *device, const int *attributes)

typedef struct egl_library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    EGL_FUNCTIONS(DECLARE)
    EGL_EXTENSION_FUNCTIONS(DECLARE)
#undef DECLARE
} egl_library;
/* clang-format on */

/* Filled in once pxl_egl_load() has succeeded. */
extern egl_library pxl_egl;

/* Once for the process. Every call repeats the first one's result. */
pxl_status pxl_egl_load(void);

/* An OpenGL context, as EGL or GLX knows it. */
typedef struct gl_native {
    void *context;
    void *display; /* EGL's; null under GLX */
    void *(*get_current)(void);
    gl_look_up look_up;
} gl_native;

gl_native pxl_egl_native(void *display, void *context);

/* The calling thread's. False if it has none. */
bool pxl_gl_find_current(gl_native *native);

/* What EGL has current on a thread. */
typedef struct egl_binding {
    unsigned api;
    void *display;
    void *draw;
    void *read;
    void *context;
} egl_binding;

egl_binding pxl_egl_binding(void);
void pxl_egl_rebind(const egl_binding *binding);

#endif
