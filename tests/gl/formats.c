/* Every format, in each kind of storage and in both directions, against glReadPixels(). OpenGL ES
 * reads few formats, so the answers come from an OpenGL context that is given the same bytes. */
#include "gl/rig.h"

#include "base/checked.h"

#include <math.h>

#define WIDTH 67
#define HEIGHT 35

typedef struct format {
    const char *name;
    GLenum internal;
    GLenum layout;
    GLenum stored_type; /* as it is filled */
    unsigned components;
    pxl_sample_type sample_type;
    unsigned levels; /* the largest value stored, where OpenGL leaves the rounding to the driver */
} format;

/* clang-format off */
#define FORMAT(name, layout, type, components, sample, levels) \
    {#name, GL_##name, GL_##layout, GL_##type, components, PXL_SAMPLE_##sample, levels}
#define FAMILY(suffix, integer, type, sample) \
    FORMAT(R##suffix, RED##integer, type, 1, sample, 0), \
    FORMAT(RG##suffix, RG##integer, type, 2, sample, 0), \
    FORMAT(RGB##suffix, RGB##integer, type, 3, sample, 0), \
    FORMAT(RGBA##suffix, RGBA##integer, type, 4, sample, 0)
/* clang-format on */

static const format formats[] = {
    FAMILY(8, , UNSIGNED_BYTE, U8),
    FAMILY(16, , UNSIGNED_SHORT, U16),
    FAMILY(16F, , HALF_FLOAT, F32),
    FAMILY(32F, , FLOAT, F32),
    FAMILY(8UI, _INTEGER, UNSIGNED_BYTE, U8),
    FAMILY(16UI, _INTEGER, UNSIGNED_SHORT, U16),
    FAMILY(32UI, _INTEGER, UNSIGNED_INT, U32),
    FAMILY(8I, _INTEGER, BYTE, I16),
    FAMILY(16I, _INTEGER, SHORT, I16),
    FAMILY(32I, _INTEGER, INT, I32),
    FORMAT(SRGB8, RGB, UNSIGNED_BYTE, 3, U8, 0),
    FORMAT(SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, 4, U8, 0),
    FORMAT(RGB565, RGB, UNSIGNED_SHORT_5_6_5, 3, U8, 63),
    FORMAT(RGB5_A1, RGBA, UNSIGNED_SHORT_5_5_5_1, 4, U8, 31),
    FORMAT(RGBA4, RGBA, UNSIGNED_SHORT_4_4_4_4, 4, U8, 0),
    FORMAT(RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV, 4, U16, 1023),
    FORMAT(R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV, 3, F32, 0),
    FORMAT(DEPTH_COMPONENT16, DEPTH_COMPONENT, UNSIGNED_SHORT, 1, F32, 0xffff),
    FORMAT(DEPTH_COMPONENT24, DEPTH_COMPONENT, UNSIGNED_INT, 1, F32, 0xffffff),
    FORMAT(DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT, 1, F32, 0),
    FORMAT(DEPTH24_STENCIL8, DEPTH_STENCIL, UNSIGNED_INT_24_8, 1, F32, 0xffffff),
    FORMAT(DEPTH32F_STENCIL8, DEPTH_STENCIL, FLOAT_32_UNSIGNED_INT_24_8_REV, 1, F32, 0),
};

static rows answers[PXL_COUNT(formats)];
static unsigned differences;

static bool is_depth(const format *kind)
{
    return kind->layout == GL_DEPTH_COMPONENT || kind->layout == GL_DEPTH_STENCIL;
}

static GLenum point_of(const format *kind)
{
    if (kind->layout == GL_DEPTH_STENCIL)
        return GL_DEPTH_STENCIL_ATTACHMENT;
    return is_depth(kind) ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0;
}

static pxl_format image_format(const format *kind)
{
    return pxl_format_of(kind->components, kind->sample_type);
}

/* Any bits, but for floats that are no numbers or that drivers may flush, and depths past 1. */
static uint32_t random_word(const format *kind, uint64_t *seed)
{
    const uint32_t word = (uint32_t)random_next(seed);
    if (kind->stored_type == GL_HALF_FLOAT)
        return (word & ~0x08000800U) | 0x04000400;
    if (kind->stored_type == GL_UNSIGNED_INT_10F_11F_11F_REV)
        return (word & ~0x10040080U) | 0x08020040;
    if (kind->sample_type != PXL_SAMPLE_F32 || kind->levels)
        return word;
    return is_depth(kind) ? (word & 0x03ffffff) | 0x38000000 : (word & ~0x01000000U) | 0x00800000;
}

/* The bound texture. */
static void fill(const format *kind)
{
    static uint32_t words[WIDTH * HEIGHT * 4];
    uint64_t seed = kind->internal;
    for (size_t i = 0; i < PXL_COUNT(words); i++)
        words[i] = random_word(kind, &seed);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, kind->layout, kind->stored_type, words);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static GLuint make_filled(const format *kind)
{
    const GLuint texture = make_texture(kind->internal, WIDTH, HEIGHT);
    fill(kind);
    return texture;
}

/* Reads the bound framebuffer, or else the bound texture. */
static rows ask_opengl(const format *kind, bool is_attached)
{
    static const GLenum types[] = {
        0, GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_SHORT, GL_UNSIGNED_INT, GL_INT, GL_FLOAT};
    const GLenum layout = is_depth(kind) ? GL_DEPTH_COMPONENT : kind->layout;
    const size_t bytes = pxl_format_row_bytes(image_format(kind), 0, 1);
    if (is_attached)
        return rows_of_framebuffer(WIDTH, HEIGHT, layout, types[kind->sample_type], bytes);
    rows made = make_rows(WIDTH * bytes, HEIGHT);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glGetTexImage(GL_TEXTURE_2D, 0, layout, types[kind->sample_type], made.bytes);
    turn_over(&made);
    return made;
}

static void open_with_answers(void)
{
    if (!answers[0].bytes) {
        open_context_of(PXL_GL_API_OPENGL, PXL_GL_PATH_READBACK);
        for (size_t i = 0; i < PXL_COUNT(formats); i++) {
            const format *kind = &formats[i];
            answers[i] =
                ask_opengl(kind, draw_into(point_of(kind), GL_TEXTURE_2D, make_filled(kind)));
        }
    }
    open_context();
}

static double fraction_at(const format *kind, rows pixels, size_t index)
{
    const void *samples = pixels.bytes;
    return kind->sample_type == PXL_SAMPLE_U8    ? ((const uint8_t *)samples)[index] / 255.0
           : kind->sample_type == PXL_SAMPLE_U16 ? ((const uint16_t *)samples)[index] / 65535.0
                                                 : ((const float *)samples)[index];
}

/* Widened samples may be rounded either way, so they need only stand for the same stored value. A
 * float has no bit to spare for 24, where its own last place is the limit. */
static bool values_differ(const format *kind, rows got, rows expected)
{
    assert_int_equal(got.row_bytes, expected.row_bytes);
    const double most = fmax(0.49 / kind->levels, 0x1p-24);
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT * kind->components; i++) {
        const double value = fraction_at(kind, got, i);
        const double right = fraction_at(kind, expected, i);
        if (!(fabs(value - right) <= most)) {
            print_error("%s: sample %zu is %.9f, not %.9f\n", kind->name, i, value, right);
            return true;
        }
    }
    return false;
}

/* Frees `got`. */
static void compare(const format *kind, rows got, rows expected)
{
    differences +=
        kind->levels ? values_differ(kind, got, expected) : rows_differ(got, expected, kind->name);
    free(got.bytes);
}

/* At the end of a test, so that it names every format that is wrong. */
static void assert_no_differences(void)
{
    const unsigned count = differences;
    differences = 0;
    assert_int_equal(count, 0);
}

static void check_attachment(const format *kind, GLenum storage, GLuint name, rows expected)
{
    pxl_gl_attachment *attachment = register_or_fail(storage, name);
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_gl_attachment_describe(attachment, &desc));
    assert_int_equal(desc.format, image_format(kind));
    compare(kind, rows_of_attachment(attachment), expected);
    pxl_gl_unregister(&attachment);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

/* Zero if the driver has no such renderbuffer. */
static GLuint try_renderbuffer(const format *kind, int samples)
{
    const GLuint name = make_renderbuffer(kind->internal, samples, WIDTH, HEIGHT);
    return glGetError() == GL_NO_ERROR && draw_into(point_of(kind), GL_RENDERBUFFER, name) ? name
                                                                                           : 0;
}

/* Into the bound framebuffer. */
static void blit_from(const format *kind, GLint framebuffer)
{
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    glBlitFramebuffer(0, 0, WIDTH, HEIGHT, 0, 0, WIDTH, HEIGHT,
                      is_depth(kind) ? GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT
                                     : GL_COLOR_BUFFER_BIT,
                      GL_NEAREST);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static GLint bound_framebuffer(void)
{
    GLint framebuffer;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &framebuffer);
    return framebuffer;
}

TEST(textures_equal_glreadpixels)
{
    open_with_answers();
    for (size_t i = 0; i < PXL_COUNT(formats); i++)
        check_attachment(&formats[i], GL_TEXTURE_2D, make_filled(&formats[i]), answers[i]);
    assert_no_differences();
}

TEST(renderbuffers_equal_glreadpixels)
{
    open_with_answers();
    size_t checked = 0;
    for (size_t i = 0; i < PXL_COUNT(formats); i++) {
        const format *kind = &formats[i];
        if (!draw_into(point_of(kind), GL_TEXTURE_2D, make_filled(kind)))
            continue;
        const GLint filled = bound_framebuffer();
        const GLuint name = try_renderbuffer(kind, 0);
        if (!name)
            continue;
        blit_from(kind, filled);
        check_attachment(kind, GL_RENDERBUFFER, name, answers[i]);
        checked++;
    }
    /* Only those with three components are optional. */
    assert_true(checked >= PXL_COUNT(formats) - 10);
    assert_no_differences();
}

static void check_written(const format *kind, GLenum storage, GLuint name, rows pixels)
{
    const pxl_image_desc desc = {sizeof desc, WIDTH, HEIGHT, image_format(kind),
                                 .planes = {pixels.bytes}};
    pxl_image *image;
    pxl_gl_attachment *attachment = register_or_fail(storage, name);
    assert_ok(pxl_image_wrap(&desc, &image));
    if (is_depth(kind)) {
        assert_fails(pxl_gl_write(attachment, image), PXL_ERROR_UNSUPPORTED, "a depth attachment");
    } else if (!epoxy_is_desktop_gl() &&
               (kind->stored_type == GL_BYTE || kind->internal == GL_RGB10_A2)) {
        assert_fails(pxl_gl_write(attachment, image), PXL_ERROR_UNSUPPORTED, "cannot fill it");
    } else {
        assert_ok(pxl_gl_write(attachment, image));
        compare(kind, rows_of_attachment(attachment), pixels);
        if (epoxy_is_desktop_gl())
            compare(kind, ask_opengl(kind, draw_into(point_of(kind), storage, name)), pixels);
    }
    pxl_image_destroy(&image);
    pxl_gl_unregister(&attachment);
}

TEST(what_is_written_is_what_opengl_holds)
{
    open_with_answers();
    for (size_t i = 0; i < PXL_COUNT(formats); i++) {
        const format *kind = &formats[i];
        check_written(kind, GL_TEXTURE_2D, make_texture(kind->internal, WIDTH, HEIGHT), answers[i]);
        const GLuint renderbuffer = try_renderbuffer(kind, 0);
        if (renderbuffer)
            check_written(kind, GL_RENDERBUFFER, renderbuffer, answers[i]);
    }
    assert_no_differences();
}

static const format *format_of(GLenum internal)
{
    const format *kind = formats;
    while (kind->internal != internal)
        kind++;
    return kind;
}

static GLuint make_multisampled(const format *kind, GLenum storage)
{
    if (storage == GL_RENDERBUFFER)
        return try_renderbuffer(kind, 4);
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(storage, name);
    glTexStorage2DMultisample(storage, 4, kind->internal, WIDTH, HEIGHT, GL_TRUE);
    assert_true(draw_into(point_of(kind), storage, name));
    return name;
}

static void check_resolved(const format *kind, GLenum storage)
{
    const GLuint name = make_multisampled(kind, storage);
    const GLint drawn = bound_framebuffer();
    use_triangle(false, kind->sample_type == PXL_SAMPLE_U32 ? "uint" : "vec4",
                 kind->sample_type == PXL_SAMPLE_U32 ? "color = 4000000000u + uint(gl_FragCoord.y);"
                                                     : "color = vec4(at * 0.5 + 0.5, 1, 0.7);");
    glViewport(0, 0, WIDTH, HEIGHT);
    glEnable(GL_DEPTH_TEST);
    glClearBufferuiv(GL_COLOR, 0, (GLuint[4]){0});
    glClear(GL_DEPTH_BUFFER_BIT);
    glDrawArrays(GL_TRIANGLES, 0, 3);

    const GLuint resolved = make_texture(kind->internal, WIDTH, HEIGHT);
    assert_true(draw_into(point_of(kind), GL_TEXTURE_2D, resolved));
    if (epoxy_is_desktop_gl())
        glEnable(GL_FRAMEBUFFER_SRGB);
    blit_from(kind, drawn);
    if (epoxy_is_desktop_gl())
        glDisable(GL_FRAMEBUFFER_SRGB);
    draw_into(point_of(kind), GL_TEXTURE_2D, resolved);
    pxl_gl_attachment *plain = register_or_fail(GL_TEXTURE_2D, resolved);
    const rows expected =
        epoxy_is_desktop_gl() ? ask_opengl(kind, true) : rows_of_attachment(plain);
    assert_memory_not_equal(expected.bytes, expected.bytes + expected.row_bytes * (HEIGHT / 2),
                            expected.row_bytes);
    check_attachment(kind, storage, name, expected);
    free(expected.bytes);
    pxl_gl_unregister(&plain);
}

TEST(samples_are_resolved_as_a_blit_does)
{
    static const GLenum internals[] = {GL_RGBA8, GL_SRGB8_ALPHA8,       GL_RGBA16F,         GL_RG8,
                                       GL_R32UI, GL_DEPTH_COMPONENT32F, GL_DEPTH24_STENCIL8};
    open_context();
    for (size_t i = 0; i < PXL_COUNT(internals); i++) {
        check_resolved(format_of(internals[i]), GL_RENDERBUFFER);
        check_resolved(format_of(internals[i]), GL_TEXTURE_2D_MULTISAMPLE);
    }
    assert_no_differences();
}

TEST(rectangle_textures_are_read_and_written)
{
    open_with_answers();
    const format *kind = format_of(GL_RGBA32F);
    pxl_gl_attachment *none;
    if (!epoxy_is_desktop_gl()) {
        assert_fails(pxl_gl_register(context, GL_TEXTURE_RECTANGLE, 1, &none),
                     PXL_ERROR_UNSUPPORTED, "desktop OpenGL's");
        return;
    }
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_RECTANGLE, name);
    glTexStorage2D(GL_TEXTURE_RECTANGLE, 1, kind->internal, WIDTH, HEIGHT);
    check_written(kind, GL_TEXTURE_RECTANGLE, name, answers[kind - formats]);
    assert_no_differences();
}

TEST(unsized_formats_are_what_the_driver_made_of_them)
{
    open_with_answers();
    static const GLenum internals[] = {GL_RGB8, GL_RGBA8, GL_DEPTH24_STENCIL8};
    for (size_t i = 0; i < PXL_COUNT(internals); i++) {
        const format *kind = format_of(internals[i]);
        GLuint name;
        glGenTextures(1, &name);
        glBindTexture(GL_TEXTURE_2D, name);
        glTexImage2D(GL_TEXTURE_2D, 0, kind->layout, WIDTH, HEIGHT, 0, kind->layout,
                     kind->stored_type, NULL);
        fill(kind);
        check_attachment(kind, GL_TEXTURE_2D, name, answers[kind - formats]);
    }
    assert_no_differences();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        GL_TEST(textures_equal_glreadpixels),
        GL_TEST(renderbuffers_equal_glreadpixels),
        GL_TEST(what_is_written_is_what_opengl_holds),
        GL_TEST(samples_are_resolved_as_a_blit_does),
        GL_TEST(rectangle_textures_are_read_and_written),
        GL_TEST(unsized_formats_are_what_the_driver_made_of_them),
    };
    return RUN_IN_ROUNDS(tests, argv);
}
