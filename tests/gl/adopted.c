/* Contexts that the caller made, and state that the caller set. */
#include "gl/rig.h"

#include "base/checked.h"

#define WIDTH 123
#define HEIGHT 45

typedef struct own_context {
    EGLDisplay display;
    EGLContext context;
} own_context;

/* The default display and no surface. Mesa takes that for X11's unless it is told otherwise. */
static own_context make_own_context(void)
{
    open_context();
    pxl_gl_context_destroy(&context);
    setenv("EGL_PLATFORM", "surfaceless", true);
    const bool is_es = round_options.api == PXL_GL_API_ES;
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                             is_es ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION,
                              is_es ? 0 : 3, EGL_NONE};
    own_context made = {.display = eglGetDisplay(EGL_DEFAULT_DISPLAY)};
    EGLConfig config;
    EGLint count;
    assert_true(eglInitialize(made.display, NULL, NULL));
    assert_true(eglBindAPI(is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
    assert_true(eglChooseConfig(made.display, wanted, &config, 1, &count));
    made.context = eglCreateContext(made.display, config, EGL_NO_CONTEXT, version);
    assert_true(eglMakeCurrent(made.display, EGL_NO_SURFACE, EGL_NO_SURFACE, made.context));
    return made;
}

static void free_own_context(own_context made)
{
    assert_ptr_equal(eglGetCurrentContext(), made.context);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    eglMakeCurrent(made.display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(made.display, made.context);
}

static GLuint make_unsized(void)
{
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, WIDTH, HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    return name;
}

TEST(the_default_display_with_unsized_textures_and_an_eglimage_works)
{
    const own_context own = make_own_context();
    const GLuint textures[] = {make_unsized(), make_unsized()};
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    EGLImage wrapped = eglCreateImage(own.display, own.context, EGL_GL_TEXTURE_2D,
                                      (EGLClientBuffer)(uintptr_t)textures[1], NULL);
    assert_non_null(wrapped);
    assert_ok(pxl_gl_context_adopt(target, &round_options, &context));
    pxl_gl_info info = {.struct_size = sizeof info};
    assert_ok(pxl_gl_context_describe(context, &info));
    assert_ptr_equal(info.egl_context, own.context);
    assert_int_equal(info.path, round_options.path);
    assert_int_equal(info.api, round_options.api);
    assert_string_equal(info.renderer, glGetString(GL_RENDERER));

    use_triangle(false, "vec4", "color = vec4(at * 0.5 + 0.5, 0.2, 0.7);");
    glViewport(0, 0, WIDTH, HEIGHT);
    for (size_t i = 0; i < PXL_COUNT(textures); i++) {
        pxl_gl_attachment *attachment = register_or_fail(GL_TEXTURE_2D, textures[i]);
        assert_true(draw_into(GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, textures[i]));
        for (int frame = 0; frame < 3; frame++) {
            glClearColor(0.3F * (float)frame, (float)i, 1, 1);
            glClear(GL_COLOR_BUFFER_BIT);
            glDrawArrays(GL_TRIANGLES, 0, 3);
            const rows got = rows_of_attachment(attachment);
            const rows drawn = rows_of_framebuffer(WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, 4);
            assert_rows_equal(got, drawn, i ? "the wrapped texture" : "the plain texture");
            free(drawn.bytes);
        }
        pxl_gl_unregister(&attachment);
    }
    pxl_gl_context_destroy(&context);
    assert_true(eglDestroyImage(own.display, wrapped));
    free_own_context(own);
}

/* clang-format off */
static const GLenum everywhere[] = {
    GL_ACTIVE_TEXTURE, GL_CURRENT_PROGRAM, GL_VERTEX_ARRAY_BINDING, GL_RENDERBUFFER_BINDING,
    GL_READ_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING, GL_READ_BUFFER, GL_DRAW_BUFFER0,
    GL_PIXEL_PACK_BUFFER_BINDING, GL_PIXEL_UNPACK_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_BINDING,
    GL_COPY_READ_BUFFER_BINDING, GL_COPY_WRITE_BUFFER_BINDING, GL_ARRAY_BUFFER_BINDING,
    GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD, GL_BLEND, GL_DEPTH_TEST, GL_DITHER};
static const GLenum on_desktop[] = {
    GL_FRAMEBUFFER_SRGB, GL_CLAMP_READ_COLOR, GL_PACK_SWAP_BYTES, GL_UNPACK_SWAP_BYTES};
static const GLenum pixel_stores[] = {
    GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS,
    GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS};
static const GLenum of_units[] = {
    GL_TEXTURE_BINDING_2D, GL_TEXTURE_BINDING_2D_MULTISAMPLE, GL_SAMPLER_BINDING};
static const GLenum of_blocks[] = {
    GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
    GL_SHADER_STORAGE_BUFFER_SIZE};
static const GLenum of_textures[] = {
    GL_TEXTURE_BASE_LEVEL, GL_TEXTURE_SWIZZLE_R, GL_TEXTURE_SWIZZLE_A, GL_TEXTURE_MIN_FILTER};
/* clang-format on */

typedef struct snapshot {
    GLint values[64];
} snapshot;

static GLint *note(const GLenum *names, size_t count, GLint *next)
{
    for (size_t i = 0; i < count; i++)
        glGetIntegerv(names[i], next++);
    return next;
}

static snapshot take_snapshot(void)
{
    snapshot made = {{0}};
    GLint *next = note(everywhere, PXL_COUNT(everywhere), made.values);
    next = note(pixel_stores, PXL_COUNT(pixel_stores), next);
    next = note(of_units, PXL_COUNT(of_units), next);
    for (size_t i = 0; i < PXL_COUNT(of_textures); i++)
        glGetTexParameteriv(GL_TEXTURE_2D, of_textures[i], next++);
    for (size_t i = 0; i < PXL_COUNT(of_blocks); i++)
        glGetIntegeri_v(of_blocks[i], 0, next++);
    glActiveTexture(GL_TEXTURE0);
    next = note(of_units, PXL_COUNT(of_units), next);
    glActiveTexture(made.values[0]);
    if (epoxy_is_desktop_gl()) {
        *next++ = glIsEnabledi(GL_SCISSOR_TEST, 1);
        note(on_desktop, PXL_COUNT(on_desktop), next);
    }
    return made;
}

/* All that could spoil a copy. `texture` ends up on the active unit. */
static void set_awkward_state(GLuint texture)
{
    GLuint buffers[4];
    GLuint sampler;
    use_triangle(false, "vec4", "color = vec4(1);");
    draw_into(GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, make_renderbuffer(GL_R8, 0, 2, 2));
    make_texture(GL_R8, 2, 2);
    glGenSamplers(1, &sampler);
    glBindSampler(0, sampler);
    glActiveTexture(GL_TEXTURE3);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, GL_BLUE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_A, GL_ONE);
    glGenBuffers(PXL_COUNT(buffers), buffers);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffers[0]);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffers[1]);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, buffers[2]);
    glBufferData(GL_SHADER_STORAGE_BUFFER, 4096, NULL, GL_STATIC_DRAW);
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffers[2], 256, 512);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, buffers[3]);
    for (size_t i = 0; i < PXL_COUNT(pixel_stores); i++)
        glPixelStorei(pixel_stores[i], 8);
    glScissor(1, 1, 1, 1);
    glEnable(GL_SCISSOR_TEST);
    glEnable(GL_RASTERIZER_DISCARD);
    glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_TRUE);
    if (epoxy_is_desktop_gl()) {
        glDisablei(GL_SCISSOR_TEST, 1);
        glEnable(GL_FRAMEBUFFER_SRGB);
        glClampColor(GL_CLAMP_READ_COLOR, GL_TRUE);
        glPixelStorei(GL_PACK_SWAP_BYTES, GL_TRUE);
        glPixelStorei(GL_UNPACK_SWAP_BYTES, GL_TRUE);
    }
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

#define assert_leaves_state(call)                           \
    do {                                                    \
        call;                                               \
        const snapshot after = take_snapshot();             \
        assert_memory_equal(&after, &before, sizeof after); \
        assert_int_equal(glGetError(), GL_NO_ERROR);        \
    } while (0)

TEST(the_callers_state_changes_nothing_and_is_not_changed)
{
    const own_context own = make_own_context();
    const GLuint names[] = {make_texture(GL_RGBA32F, WIDTH, HEIGHT),
                            make_renderbuffer(GL_RGBA32F, 0, WIDTH, HEIGHT)};
    static float pixels[HEIGHT][WIDTH][4];
    for (size_t i = 0; i < sizeof pixels / sizeof ***pixels; i++)
        pixels[i / 4 / WIDTH][i / 4 % WIDTH][i % 4] = (float)i - 1000;
    const rows expected = {(uint8_t *)pixels, sizeof *pixels, HEIGHT};
    const pxl_image_desc desc = {sizeof desc, WIDTH, HEIGHT, PXL_FORMAT_RGBA_F32,
                                 .planes = {pixels}};
    pxl_image *image;
    assert_ok(pxl_image_wrap(&desc, &image));
    set_awkward_state(names[0]);
    const snapshot before = take_snapshot();

    assert_leaves_state(assert_ok(pxl_gl_context_adopt(target, &round_options, &context)));
    for (size_t i = 0; i < PXL_COUNT(names); i++) {
        pxl_gl_attachment *attachment;
        assert_leaves_state(
            assert_fails(pxl_gl_register(context, GL_TEXTURE_2D_MULTISAMPLE, names[0], &attachment),
                         PXL_ERROR_ARGUMENT, "target"));
        assert_leaves_state(attachment =
                                register_or_fail(i ? GL_RENDERBUFFER : GL_TEXTURE_2D, names[i]));
        assert_leaves_state(assert_ok(pxl_gl_write(attachment, image)));
        assert_leaves_state(assert_rows_equal(rows_of_attachment(attachment), expected, "floats"));
        assert_leaves_state(pxl_gl_unregister(&attachment));
    }
    assert_leaves_state(pxl_gl_context_destroy(&context));
    pxl_image_destroy(&image);
    free_own_context(own);
}

TEST(level_0_is_read_whatever_the_base_level)
{
    open_context();
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 3, GL_RGBA8, WIDTH, HEIGHT);
    const rows expected = fill_rgba8(WIDTH, HEIGHT, 1);
    pxl_gl_attachment *attachment = register_or_fail(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 2);
    assert_rows_equal(rows_of_attachment(attachment), expected, "level 0");
    GLint level;
    glGetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, &level);
    assert_int_equal(level, 2);
    free(expected.bytes);
    pxl_gl_unregister(&attachment);
}

TEST(an_error_of_the_callers_is_neither_taken_for_ours_nor_lost)
{
    open_context();
    pxl_gl_attachment *attachment =
        register_or_fail(GL_TEXTURE_2D, make_texture(GL_RGBA8, WIDTH, HEIGHT));
    glEnable(GL_RGBA8);
    free(rows_of_attachment(attachment).bytes);
    assert_int_equal(glGetError(), GL_INVALID_ENUM);
    glViewport(0, 0, -1, -1);
    free(rows_of_attachment(attachment).bytes);
    assert_int_equal(glGetError(), GL_INVALID_VALUE);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 1, 1);
    free(rows_of_attachment(attachment).bytes);
    assert_int_equal(glGetError(), GL_INVALID_OPERATION);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    pxl_gl_unregister(&attachment);
}

TEST(handles_go_in_any_order_and_whichever_context_is_current)
{
    open_context();
    pxl_image *image;
    pxl_gl_attachment *attachment =
        register_or_fail(GL_TEXTURE_2D, make_texture(GL_RGBA8, WIDTH, HEIGHT));
    assert_ok(pxl_gl_acquire(&attachment, 1, &image));
    const own_context own = make_own_context();
    /* It has the names that the other context's objects have. */
    GLuint buffers[4];
    glGenBuffers(PXL_COUNT(buffers), buffers);
    for (size_t i = 0; i < PXL_COUNT(buffers); i++)
        glBindBuffer(GL_ARRAY_BUFFER, buffers[i]);
    pxl_gl_unregister(&attachment);
    for (size_t i = 0; i < PXL_COUNT(buffers); i++)
        assert_true(glIsBuffer(buffers[i]));

    /* Against the rules, and yet it must do no harm. */
    assert_ok(pxl_gl_context_adopt(target, &round_options, &context));
    attachment = register_or_fail(GL_TEXTURE_2D, make_texture(GL_RGBA8, WIDTH, HEIGHT));
    free_own_context(own);
    pxl_gl_unregister(&attachment);
    open_context();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        GL_TEST(the_default_display_with_unsized_textures_and_an_eglimage_works),
        GL_TEST(the_callers_state_changes_nothing_and_is_not_changed),
        GL_TEST(level_0_is_read_whatever_the_base_level),
        GL_TEST(an_error_of_the_callers_is_neither_taken_for_ours_nor_lost),
        GL_TEST(handles_go_in_any_order_and_whichever_context_is_current),
    };
    return RUN_IN_ROUNDS(tests, argv);
}
