/* Creating or adopting a context, and settling its path. */
#include "gl/context.h"

#include "base/sized_struct.h"
#include "base/text.h"
#include "device/sharing.h"
#include "gl/headless.h"
#include "gl/pixel_buffer.h"

#include <stdlib.h>

#define TRIAL_BYTES 4096

static bool is_current(const pxl_gl_context *self)
{
    return self->native.get_current() == self->native.context;
}

pxl_status pxl_gl_check_current(const pxl_gl_context *context)
{
    if (is_current(context))
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "%s is current on this thread; call from the thread that draws, or make this "
                    "one current here first",
                    context->native.get_current() ? "another OpenGL context" : "no OpenGL context");
}

void pxl_gl_clean_up(pxl_gl_context *context, void (*work)(void *object, bool is_current),
                     void *object)
{
    const gl_native *native = &context->native;
    if (is_current(context) || !native->display) {
        work(object, is_current(context));
        return;
    }
    const egl_binding before = pxl_egl_binding();
    work(object, pxl_egl.MakeCurrent(native->display, NULL, NULL, native->context));
    pxl_egl_rebind(&before);
}

/* A driver may claim the context and then refuse its buffers, so one is sent there and back. */
static pxl_status try_direct(pxl_gl_context *self)
{
    PXL_TRY(pxl_sharing_check(self->device));
    if (!self->gl.has_compute)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "the context has no compute shaders");
    gl_pixel_buffer trial = {0};
    pxl_buffer memory;
    self->info.path = PXL_GL_PATH_DIRECT;
    pxl_status status = pxl_gl_buffer_create(self, TRIAL_BYTES, GL_READS, &trial);
    if (status == PXL_OK)
        status = pxl_gl_buffer_map(self, &trial, &memory);
    if (status == PXL_OK)
        status = pxl_gl_buffer_unmap(self, &trial);
    pxl_gl_buffer_destroy(self, &trial, true);
    return status;
}

static pxl_status choose_path(pxl_gl_context *self, pxl_gl_path wanted, const char *detour)
{
    pxl_gl_info *info = &self->info;
    const char *id = self->device->info.id;
    if (wanted == PXL_GL_PATH_READBACK) {
        pxl_append(info->reason, sizeof info->reason, "reading back was asked for");
    } else if (try_direct(self) == PXL_OK) {
        pxl_append(info->reason, sizeof info->reason, "OpenGL and CUDA are on one GPU, %s", id);
        return PXL_OK;
    } else {
        const bool is_cuda = self->device->limits.has_streams;
        pxl_append(info->reason, sizeof info->reason, "OpenGL draws on %s: %s", info->renderer,
                   pxl_last_error());
        if (is_cuda && *detour)
            pxl_append(info->reason, sizeof info->reason, "; %s", detour);
        else if (is_cuda && !self->owns_native)
            pxl_append(info->reason, sizeof info->reason,
                       "; pxl_gl_context_create() picks the right GPU, which EGL's default display "
                       "need not be");
    }
    info->path = PXL_GL_PATH_READBACK;
    if (wanted == PXL_GL_PATH_DIRECT)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "there is no direct path to %s, since %s", id,
                        info->reason);
    if (*detour)
        pxl_device_log(self->device, PXL_LOG_WARNING, "OpenGL draws on %s, since %s",
                       info->renderer, detour);
    return PXL_OK;
}

static pxl_status start(pxl_gl_context *self, pxl_gl_path wanted, const char *detour)
{
    const gl_driver *gl = &self->gl;
    pxl_gl_info *info = &self->info;
    info->api = gl->is_es ? PXL_GL_API_ES : PXL_GL_API_OPENGL;
    snprintf(info->renderer, sizeof info->renderer, "%s", gl->GetString(GL_RENDERER));
    snprintf(info->version, sizeof info->version, "%s", gl->GetString(GL_VERSION));
    info->egl_display = self->native.display;
    info->egl_context = self->native.display ? self->native.context : NULL;
    PXL_TRY(pxl_queue_create(self->device, &self->queue));
    gl_state saved;
    pxl_gl_save(gl, &saved);
    const pxl_status status = choose_path(self, wanted, detour);
    pxl_gl_restore(gl, &saved);
    return status;
}

static pxl_status create_native(pxl_gl_context *self, const pxl_gl_options *options)
{
    PXL_TRY(pxl_egl_load());
    const egl_binding before = pxl_egl_binding();
    char detour[512];
    pxl_status status = pxl_gl_open_headless(self->device, options->api, &self->native, &self->gl,
                                             detour, sizeof detour);
    self->owns_native = status == PXL_OK;
    if (status == PXL_OK)
        status = start(self, options->path, detour);
    if (status != PXL_OK)
        pxl_egl_rebind(&before);
    return status;
}

static pxl_status adopt_native(pxl_gl_context *self, const pxl_gl_options *options)
{
    if (!pxl_gl_find_current(&self->native))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "no OpenGL context is current on this thread; make yours current first, "
                        "or use pxl_gl_context_create()");
    PXL_TRY(pxl_gl_load(self->native.look_up, &self->gl));
    return start(self, options->path, "");
}

static void free_context(pxl_gl_context *self)
{
    pxl_queue_destroy(&self->queue);
    if (self->owns_native)
        pxl_gl_close_headless(&self->native);
    pxl_device_close(&self->device);
    free(self);
}

static pxl_status open_context(pxl_device *device, const pxl_gl_options *given,
                               pxl_status (*find)(pxl_gl_context *, const pxl_gl_options *),
                               pxl_gl_context **context)
{
    pxl_gl_options options;
    PXL_TRY(pxl_struct_read(&options, sizeof options, given, "pxl_gl_options"));
    if ((unsigned)options.api > PXL_GL_API_ES || (unsigned)options.path > PXL_GL_PATH_READBACK)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "the OpenGL options' API or path is out of range");
    pxl_gl_context *self = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("an OpenGL context");
    atomic_init(&self->references, 1);
    self->device = pxl_device_retain(device);
    const pxl_status status = find(self, &options);
    if (status != PXL_OK) {
        free_context(self);
        return status;
    }
    self->gl.GenFramebuffers(2, self->framebuffers);
    *context = self;
    return PXL_OK;
}

pxl_status pxl_gl_context_create(pxl_device *device, const pxl_gl_options *options,
                                 pxl_gl_context **context)
{
    PXL_REQUIRE(context);
    *context = NULL;
    PXL_REQUIRE(device);
    return open_context(device, options, create_native, context);
}

pxl_status pxl_gl_context_adopt(pxl_device *device, const pxl_gl_options *options,
                                pxl_gl_context **context)
{
    PXL_REQUIRE(context);
    *context = NULL;
    PXL_REQUIRE(device);
    return open_context(device, options, adopt_native, context);
}

static void delete_objects(void *object, bool can_call_gl)
{
    pxl_gl_context *self = object;
    if (!can_call_gl)
        return;
    pxl_gl_delete_shaders(&self->gl, &self->shaders);
    self->gl.DeleteFramebuffers(2, self->framebuffers);
}

void pxl_gl_context_destroy(pxl_gl_context **context)
{
    if (!context || !*context)
        return;
    pxl_gl_context *self = *context;
    *context = NULL;
    if (atomic_fetch_sub(&self->references, 1) != 1)
        return;
    pxl_gl_clean_up(self, delete_objects, self);
    free_context(self);
}

pxl_status pxl_gl_context_describe(const pxl_gl_context *context, pxl_gl_info *info)
{
    PXL_REQUIRE(context);
    PXL_REQUIRE(info);
    return pxl_struct_write(info, &context->info, sizeof context->info, "pxl_gl_info");
}

pxl_gl_fn pxl_gl_function(const pxl_gl_context *context, const char *name)
{
    return context && name ? context->native.look_up(name) : NULL;
}
