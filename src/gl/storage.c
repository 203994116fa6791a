#include "gl/storage.h"

#include "base/error.h"

const char *pxl_gl_noun(unsigned target)
{
    return target == GL_RENDERBUFFER ? "renderbuffer" : "texture";
}

static pxl_status bind(const gl_driver *gl, unsigned target, unsigned name)
{
    const bool is_renderbuffer = target == GL_RENDERBUFFER;
    if (!is_renderbuffer && target != GL_TEXTURE_2D && target != GL_TEXTURE_2D_MULTISAMPLE &&
        (target != GL_TEXTURE_RECTANGLE || gl->is_es))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "the target is 0x%x, and not GL_TEXTURE_2D, GL_TEXTURE_2D_MULTISAMPLE, "
                        "GL_RENDERBUFFER or desktop OpenGL's GL_TEXTURE_RECTANGLE; for a layer, a "
                        "face or another level, register a view from glTextureView()",
                        target);
    if (!(is_renderbuffer ? gl->IsRenderbuffer : gl->IsTexture)(name)) {
        const bool is_the_other = (is_renderbuffer ? gl->IsTexture : gl->IsRenderbuffer)(name);
        const char *hint = is_renderbuffer ? "; for the texture of that name, pass its target"
                                           : "; for the renderbuffer of that name, pass "
                                             "GL_RENDERBUFFER";
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "%u is not a %s of this context: it was deleted, never bound, or made in "
                        "another%s",
                        name, pxl_gl_noun(target), is_the_other ? hint : "");
    }
    (is_renderbuffer ? gl->BindRenderbuffer : gl->BindTexture)(target, name);
    if (gl->GetError() != 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "texture %u is not of target 0x%x; pass the one that it was made for", name,
                        target);
    return PXL_OK;
}

/* Asks by the name that fits the target. */
static int ask(const gl_driver *gl, unsigned target, unsigned of_texture, unsigned of_renderbuffer)
{
    int value = 0;
    if (target != GL_RENDERBUFFER)
        gl->GetTexLevelParameteriv(target, 0, of_texture, &value);
    else if (of_renderbuffer)
        gl->GetRenderbufferParameteriv(target, of_renderbuffer, &value);
    return value;
}

pxl_status pxl_gl_inspect(const gl_driver *gl, unsigned target, unsigned name, gl_storage *storage)
{
    PXL_TRY(bind(gl, target, name));
    const int internal =
        ask(gl, target, GL_TEXTURE_INTERNAL_FORMAT, GL_RENDERBUFFER_INTERNAL_FORMAT);
    const int depth_bits = ask(gl, target, GL_TEXTURE_DEPTH_SIZE, GL_RENDERBUFFER_DEPTH_SIZE);
    const int red_bits = ask(gl, target, GL_TEXTURE_RED_SIZE, GL_RENDERBUFFER_RED_SIZE);
    const int type = ask(gl, target, depth_bits ? GL_TEXTURE_DEPTH_TYPE : GL_TEXTURE_RED_TYPE, 0);
    *storage = (gl_storage){
        .target = target,
        .name = name,
        .width = ask(gl, target, GL_TEXTURE_WIDTH, GL_RENDERBUFFER_WIDTH),
        .height = ask(gl, target, GL_TEXTURE_HEIGHT, GL_RENDERBUFFER_HEIGHT),
        .is_multisampled = ask(gl, target, GL_TEXTURE_SAMPLES, GL_RENDERBUFFER_SAMPLES) > 0,
        .format =
            pxl_gl_format_find(internal, depth_bits ? depth_bits : red_bits, type == GL_FLOAT)};
    if (storage->width <= 0 || storage->height <= 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%s %u has no storage; give it some with %s",
                        pxl_gl_noun(target), name,
                        target == GL_RENDERBUFFER ? "glRenderbufferStorage()" : "glTexStorage2D()");
    if (!storage->format)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "%s %u has the unsupported format 0x%x; use R, RG, RGB or RGBA in 8, 16, "
                        "16F, 32F or integers, sRGB, or depth, and nothing compressed, "
                        "signed-normalised or stencil alone",
                        pxl_gl_noun(target), name, internal);
    return PXL_OK;
}

pxl_status pxl_gl_check_unchanged(const gl_driver *gl, const gl_storage *registered)
{
    gl_storage now;
    PXL_TRY(pxl_gl_inspect(gl, registered->target, registered->name, &now));
    if (now.width == registered->width && now.height == registered->height &&
        now.format == registered->format && now.is_multisampled == registered->is_multisampled)
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "%s %u was registered as %dx%d %s%s, and has been resized or changed to %dx%d "
                    "%s%s; unregister it and register it again",
                    pxl_gl_noun(now.target), now.name, registered->width, registered->height,
                    registered->is_multisampled ? "multisampled " : "", registered->format->name,
                    now.width, now.height, now.is_multisampled ? "multisampled " : "",
                    now.format->name);
}
