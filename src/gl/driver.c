#include "gl/driver.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/symbols.h"

#include <stdlib.h>

#define SYMBOL(result, name, ...) {"gl" #name, offsetof(gl_driver, name)},
static const pxl_symbol symbols[] = {GL_FUNCTIONS(SYMBOL)};

static bool has_extension(const gl_driver *gl, const char *extension)
{
    const int count = gl_integer(gl, GL_NUM_EXTENSIONS);
    for (int i = 0; i < count; i++)
        if (strcmp(gl->GetStringi(GL_EXTENSIONS, i), extension) == 0)
            return true;
    return false;
}

/* It is part of OpenGL from `version` on, and an extension before. */
static bool has(const gl_driver *gl, int version, const char *extension)
{
    return gl->version >= version || has_extension(gl, extension);
}

/* From the text, since an old context would take the question as an error. */
static int version_in(const char *text)
{
    char *end;
    const long major = strtol(text + strcspn(text, "0123456789"), &end, 10);
    return (int)(10 * major + (*end == '.' ? strtol(end + 1, NULL, 10) : 0));
}

pxl_status pxl_gl_load(gl_look_up look_up, gl_driver *gl)
{
    const char *missing = NULL;
    for (size_t i = 0; i < PXL_COUNT(symbols); i++) {
        const pxl_gl_fn function = look_up(symbols[i].name);
        memcpy((char *)gl + symbols[i].offset, &function, sizeof function);
        missing = function ? missing : symbols[i].name;
    }
    const char *version = missing ? NULL : gl->GetString(GL_VERSION);
    if (!version)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "the OpenGL library lacks %s; install libglvnd and a later driver",
                        missing ? missing : "a version");
    gl->is_es = strncmp(version, "OpenGL ES", strlen("OpenGL ES")) == 0;
    gl->version = version_in(version);
    if (gl->version < (gl->is_es ? 31 : 33))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "the context's version is \"%s\", and pixlane needs OpenGL 3.3 or OpenGL "
                        "ES 3.1; ask for that, or update the driver",
                        version);
    gl->has_compute = gl->is_es || (has(gl, 43, "GL_ARB_compute_shader") &&
                                    has(gl, 43, "GL_ARB_shader_storage_buffer_object"));
    gl->has_copy_image = gl->is_es ? gl->version >= 32 : has(gl, 43, "GL_ARB_copy_image");
    gl->has_stencil_texturing = gl->is_es || has(gl, 43, "GL_ARB_stencil_texturing");
    gl->has_viewport_array = gl->is_es
                                 ? gl->version >= 32 && has_extension(gl, "GL_OES_viewport_array")
                                 : has(gl, 41, "GL_ARB_viewport_array");
    return PXL_OK;
}

pxl_status pxl_gl_status(const gl_driver *gl, const char *doing)
{
    const unsigned error = gl->GetError();
    if (error == 0)
        return PXL_OK;
    if (error == GL_OUT_OF_MEMORY)
        return PXL_FAIL(PXL_ERROR_MEMORY,
                        "%s failed: OpenGL is out of memory; close other GPU programs, or "
                        "register fewer attachments",
                        doing);
    if (error == GL_CONTEXT_LOST)
        return PXL_FAIL(PXL_ERROR_DEVICE_LOST,
                        "%s failed: the GPU was reset; create the OpenGL context again", doing);
    return PXL_FAIL(PXL_ERROR_DEVICE,
                    "%s failed: OpenGL refused with error 0x%x; end any transform feedback first, "
                    "and see GL_DEBUG_OUTPUT for the driver's reason",
                    doing, error);
}
