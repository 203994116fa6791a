/* OpenGL textures and renderbuffers as images, with no display. It takes OpenGL 3.3 or OpenGL ES
 * 3.1, or later. EGL and OpenGL are found at run time; this header needs none of theirs, and goes
 * with any.
 *
 * A context and its attachments are used on the thread where its OpenGL context is current. Every
 * call leaves the OpenGL state as it was. Any number of contexts may share a device. */
#ifndef PIXLANE_GL_H
#define PIXLANE_GL_H

#include <pixlane/image.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most attachments in one call. */
#define PXL_GL_MAX_ATTACHMENTS 64

typedef struct pxl_gl_context pxl_gl_context;
typedef struct pxl_gl_attachment pxl_gl_attachment;

/* Each is the latest version that the driver has. */
typedef enum pxl_gl_api {
    PXL_GL_API_OPENGL = 0, /* the compatibility profile, unless only the core one reaches 3.3 */
    PXL_GL_API_ES = 1,
} pxl_gl_api;

typedef enum pxl_gl_path {
    PXL_GL_PATH_DEFAULT = 0,  /* direct where that works */
    PXL_GL_PATH_DIRECT = 1,   /* shared with CUDA: the pixels never leave the GPU */
    PXL_GL_PATH_READBACK = 2, /* through pixel buffers in host memory */
} pxl_gl_path;

typedef struct pxl_gl_options {
    size_t struct_size;
    pxl_gl_api api;   /* of a context that is created */
    pxl_gl_path path; /* one that is named is used or refused, never replaced */
} pxl_gl_options;

typedef struct pxl_gl_info {
    size_t struct_size;
    pxl_gl_api api;
    pxl_gl_path path;
    char reason[1024];  /* why it is that path */
    char renderer[128]; /* GL_RENDERER */
    char version[128];  /* GL_VERSION */
    /* For eglMakeCurrent(), to move the context to another thread. Null for a context of GLX. */
    void *egl_display;
    void *egl_context;
} pxl_gl_info;

/* Creates a context with no surface, and makes it current. It is on the EGL device that is
 * `device`, which for the CPU is Mesa's software renderer. If EGL lacks that one it is on another,
 * and a GPU logs a warning. Fails with PXL_ERROR_NO_DEVICE if EGL or all of its drivers are
 * missing. `options` may be null. */
PXL_API pxl_status pxl_gl_context_create(pxl_device *device, const pxl_gl_options *options,
                                         pxl_gl_context **context);

/* Works in the EGL or GLX context that is current, which must outlive this handle and its
 * attachments. `options` may be null. */
PXL_API pxl_status pxl_gl_context_adopt(pxl_device *device, const pxl_gl_options *options,
                                        pxl_gl_context **context);

/* Attachments keep their context alive, and contexts their device. */
PXL_API void pxl_gl_context_destroy(pxl_gl_context **context);

PXL_API pxl_status pxl_gl_context_describe(const pxl_gl_context *context, pxl_gl_info *info);

typedef void (*pxl_gl_fn)(void);

/* As eglGetProcAddress(), for a program that links no OpenGL library. */
PXL_API pxl_gl_fn pxl_gl_function(const pxl_gl_context *context, const char *name);

/* Registers level 0 of a texture, or a renderbuffer. `target` is GL_TEXTURE_2D,
 * GL_TEXTURE_RECTANGLE, GL_TEXTURE_2D_MULTISAMPLE or GL_RENDERBUFFER. Once its size or format has
 * changed, it has to be registered again. It may be registered several times, to have several
 * frames in flight.
 *
 * R, RG, RGB and RGBA become the formats of pxl_format_of(). Half floats and depth become f32, sRGB
 * stays encoded, and samples are resolved. */
PXL_API pxl_status pxl_gl_register(pxl_gl_context *context, uint32_t target, uint32_t name,
                                   pxl_gl_attachment **attachment);

/* Releases it first, if it is acquired. The texture or renderbuffer is left alone. */
PXL_API void pxl_gl_unregister(pxl_gl_attachment **attachment);

/* Fills in its size and format and leaves the rest zero, so that pxl_image_create() takes it. */
PXL_API pxl_status pxl_gl_attachment_describe(const pxl_gl_attachment *attachment,
                                              pxl_image_desc *desc);

/* Waits for the drawing so far, and sets `images[0..count)` to copies of it in device memory, with
 * the top row first and a positive pitch. Drawing may go on at once. The attachments are of one
 * context, and all are acquired or none is.
 *
 * Each image belongs to its attachment, and lasts until that is released. For your own kernels,
 * pass it to pxl_cuda_hand_over() and then ask pxl_image_describe() for this frame's address. */
PXL_API pxl_status pxl_gl_acquire(pxl_gl_attachment *const *attachments, size_t count,
                                  pxl_image **images);

/* Gives the images back. Kernels on a stream that was handed one need only have been queued; what
 * was submitted to an encoder or a pipeline must have been received or finished. */
PXL_API pxl_status pxl_gl_release(pxl_gl_attachment *const *attachments, size_t count);

/* Replaces the pixels of a colour attachment that is not multisampled, for later drawing to see.
 * The image has its size and format and may be in any memory; it may be the attachment's own
 * acquired image. It has been read by the time that the call returns. */
PXL_API pxl_status pxl_gl_write(pxl_gl_attachment *attachment, const pxl_image *image);

#ifdef __cplusplus
}
#endif

#endif
