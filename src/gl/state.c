#include "gl/state.h"

#include "base/checked.h"

/* Some drivers have a flag for each error, and a lost context may never stop giving one. */
#define MOST_ERRORS 8

typedef enum setter {
    UNIT,
    TEXTURE,
    SAMPLER,
    RENDERBUFFER,
    FRAMEBUFFER,
    BUFFER,
    /* From here on, our work needs the usual value. */
    PIXEL_STORE,
    CAPABILITY,
    CLAMP,
} setter;

typedef enum context_kind {
    ANY,
    DESKTOP,
    COMPUTING,
} context_kind;

/* Saved in this order and restored in the opposite one, so the unit comes first. */
static const struct setting {
    setter setter;
    context_kind found_in;
    unsigned name;
    unsigned target;
    int usual;
} settings[] = {
    {UNIT, ANY, GL_ACTIVE_TEXTURE, .usual = GL_TEXTURE0},
    {TEXTURE, ANY, GL_TEXTURE_BINDING_2D, .target = GL_TEXTURE_2D},
    {TEXTURE, ANY, GL_TEXTURE_BINDING_2D_MULTISAMPLE, .target = GL_TEXTURE_2D_MULTISAMPLE},
    {TEXTURE, DESKTOP, GL_TEXTURE_BINDING_RECTANGLE, .target = GL_TEXTURE_RECTANGLE},
    {SAMPLER, ANY, GL_SAMPLER_BINDING, .target = 0},
    {RENDERBUFFER, ANY, GL_RENDERBUFFER_BINDING, .target = GL_RENDERBUFFER},
    {FRAMEBUFFER, ANY, GL_READ_FRAMEBUFFER_BINDING, .target = GL_READ_FRAMEBUFFER},
    {FRAMEBUFFER, ANY, GL_DRAW_FRAMEBUFFER_BINDING, .target = GL_DRAW_FRAMEBUFFER},
    {BUFFER, ANY, GL_PIXEL_PACK_BUFFER_BINDING, .target = GL_PIXEL_PACK_BUFFER},
    {BUFFER, ANY, GL_PIXEL_UNPACK_BUFFER_BINDING, .target = GL_PIXEL_UNPACK_BUFFER},
    {BUFFER, COMPUTING, GL_SHADER_STORAGE_BUFFER_BINDING, .target = GL_SHADER_STORAGE_BUFFER},
    {PIXEL_STORE, ANY, GL_PACK_ALIGNMENT, .usual = GL_ROW_ALIGNMENT},
    {PIXEL_STORE, ANY, GL_PACK_ROW_LENGTH, .usual = 0},
    {PIXEL_STORE, ANY, GL_PACK_SKIP_ROWS, .usual = 0},
    {PIXEL_STORE, ANY, GL_PACK_SKIP_PIXELS, .usual = 0},
    {PIXEL_STORE, DESKTOP, GL_PACK_SWAP_BYTES, .usual = 0},
    {PIXEL_STORE, ANY, GL_UNPACK_ALIGNMENT, .usual = GL_ROW_ALIGNMENT},
    {PIXEL_STORE, ANY, GL_UNPACK_ROW_LENGTH, .usual = 0},
    {PIXEL_STORE, ANY, GL_UNPACK_SKIP_ROWS, .usual = 0},
    {PIXEL_STORE, ANY, GL_UNPACK_SKIP_PIXELS, .usual = 0},
    {PIXEL_STORE, DESKTOP, GL_UNPACK_SWAP_BYTES, .usual = 0},
    {CAPABILITY, ANY, GL_SCISSOR_TEST, .usual = false},
    {CAPABILITY, ANY, GL_RASTERIZER_DISCARD, .usual = false},
    {CAPABILITY, DESKTOP, GL_FRAMEBUFFER_SRGB, .usual = false},
    {CLAMP, DESKTOP, GL_CLAMP_READ_COLOR, .usual = GL_FIXED_ONLY},
};

_Static_assert(PXL_COUNT(settings) <= GL_MOST_SETTINGS, "gl_state holds every setting");

static const unsigned storage_names[] = {GL_SHADER_STORAGE_BUFFER_BINDING,
                                         GL_SHADER_STORAGE_BUFFER_START,
                                         GL_SHADER_STORAGE_BUFFER_SIZE};

static bool exists(const gl_driver *gl, const struct setting *setting)
{
    return setting->found_in == DESKTOP ? !gl->is_es : setting->found_in == ANY || gl->has_compute;
}

static void set_capability(const gl_driver *gl, unsigned name, bool is_on)
{
    /* The plain calls would set every viewport's. */
    if (name == GL_SCISSOR_TEST && gl->has_viewport_array)
        (is_on ? gl->Enablei : gl->Disablei)(name, 0);
    else
        (is_on ? gl->Enable : gl->Disable)(name);
}

static void set(const gl_driver *gl, const struct setting *setting, int value)
{
    void (*const binders[])(unsigned target, unsigned name) = {
        [TEXTURE] = gl->BindTexture,
        [SAMPLER] = gl->BindSampler,
        [RENDERBUFFER] = gl->BindRenderbuffer,
        [FRAMEBUFFER] = gl->BindFramebuffer,
        [BUFFER] = gl->BindBuffer,
    };
    if (setting->setter == UNIT)
        gl->ActiveTexture(value);
    else if (setting->setter == PIXEL_STORE)
        gl->PixelStorei(setting->name, value);
    else if (setting->setter == CAPABILITY)
        set_capability(gl, setting->name, value);
    else if (setting->setter == CLAMP)
        gl->ClampColor(setting->name, value);
    else if (setting->setter < PXL_COUNT(binders))
        binders[setting->setter](setting->target, value);
}

static bool is_binding(const struct setting *setting)
{
    return setting->setter > UNIT && setting->setter < PIXEL_STORE;
}

/* Returns the first. */
static unsigned take_errors(const gl_driver *gl)
{
    const unsigned first = gl->GetError();
    for (unsigned i = 0, error = first; error != 0 && i < MOST_ERRORS; i++)
        error = gl->GetError();
    return first;
}

/* The flag cannot be read without clearing it, or set but by a wrong call. */
static void raise_error(const gl_driver *gl, unsigned error)
{
    if (error == GL_INVALID_ENUM)
        gl->PixelStorei(0, 0);
    else if (error == GL_INVALID_VALUE)
        gl->PixelStorei(GL_PACK_ALIGNMENT, 0);
    else if (error != 0)
        gl->BindSampler(0, UINT32_MAX);
}

void pxl_gl_save(const gl_driver *gl, gl_state *saved)
{
    *saved = (gl_state){.error = take_errors(gl)};
    for (size_t i = 0; i < PXL_COUNT(settings); i++) {
        const struct setting *setting = &settings[i];
        if (!exists(gl, setting))
            continue;
        saved->values[i] = gl_integer(gl, setting->name);
        if (!is_binding(setting) && saved->values[i] != setting->usual)
            set(gl, setting, setting->usual);
    }
    for (size_t i = 0; i < PXL_COUNT(storage_names) && gl->has_compute; i++)
        gl->GetInteger64i_v(storage_names[i], 0, &saved->storage[i]);
}

void pxl_gl_restore(const gl_driver *gl, const gl_state *saved)
{
    const int64_t *storage = saved->storage;
    if (storage[0] != 0 && storage[2] != 0)
        gl->BindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, storage[0], storage[1], storage[2]);
    else if (gl->has_compute)
        gl->BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, storage[0]);
    for (size_t i = PXL_COUNT(settings); i-- > 0;) {
        const struct setting *setting = &settings[i];
        if (exists(gl, setting) && (is_binding(setting) || saved->values[i] != setting->usual))
            set(gl, setting, saved->values[i]);
    }
    take_errors(gl);
    raise_error(gl, saved->error);
}
