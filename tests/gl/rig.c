#include "gl/rig.h"

#include <stdio.h>

pxl_gl_options round_options = {.struct_size = sizeof round_options};
pxl_gl_context *context;

void open_context_of(pxl_gl_api api, pxl_gl_path path)
{
    const pxl_gl_options options = {sizeof options, api, path};
    pxl_gl_context_destroy(&context);
    const pxl_status status = pxl_gl_context_create(target, &options, &context);
    if (status == PXL_ERROR_NO_DEVICE && (!target_is("cuda") || getenv("STAND_IN_CUDA"))) {
        print_message("%s\n", pxl_last_error());
        skip();
    }
    assert_ok(status);
}

void open_context(void)
{
    open_context_of(round_options.api, round_options.path);
}

int close_context(void **state)
{
    (void)state;
    pxl_gl_context_destroy(&context);
    return 0;
}

GLuint make_texture(GLenum format, int width, int height)
{
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexStorage2D(GL_TEXTURE_2D, 1, format, width, height);
    return name;
}

GLuint make_renderbuffer(GLenum format, int samples, int width, int height)
{
    GLuint name;
    glGenRenderbuffers(1, &name);
    glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, width, height);
    return name;
}

bool draw_into(GLenum point, GLenum kind, GLuint name)
{
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    if (kind == GL_RENDERBUFFER)
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, point, kind, name);
    else
        glFramebufferTexture2D(GL_FRAMEBUFFER, point, kind, name, 0);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

pxl_gl_attachment *register_or_fail(GLenum kind, GLuint name)
{
    pxl_gl_attachment *attachment;
    assert_ok(pxl_gl_register(context, kind, name, &attachment));
    return attachment;
}

rows make_rows(size_t row_bytes, size_t count)
{
    return (rows){allocate_or_fail(row_bytes * count), row_bytes, count};
}

void turn_over(rows *pixels)
{
    const size_t size = pixels->row_bytes;
    const rows turned = make_rows(size, pixels->count);
    for (size_t y = 0; y < turned.count; y++)
        memcpy(turned.bytes + y * size, pixels->bytes + (turned.count - 1 - y) * size, size);
    free(pixels->bytes);
    *pixels = turned;
}

rows rows_of_image(const pxl_image *image)
{
    pxl_image_desc own = {.struct_size = sizeof own};
    assert_ok(pxl_image_describe(image, &own));
    const rows made = make_rows(pxl_format_row_bytes(own.format, 0, own.width), own.height);
    const pxl_image_desc desc = {sizeof desc, own.width, own.height, own.format,
                                 .planes = {made.bytes}};
    pxl_image *on_host;
    assert_ok(pxl_image_wrap(&desc, &on_host));
    assert_ok(pxl_image_copy(on_host, image));
    pxl_image_destroy(&on_host);
    return made;
}

rows rows_of_attachment(pxl_gl_attachment *attachment)
{
    pxl_image *image;
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_gl_acquire(&attachment, 1, &image));
    assert_ok(pxl_image_describe(image, &desc));
    assert_int_equal(desc.memory, PXL_MEMORY_DEVICE);
    assert_true(desc.pitches[0] > 0);
    const rows made = rows_of_image(image);
    assert_ok(pxl_gl_release(&attachment, 1));
    return made;
}

rows rows_of_framebuffer(int width, int height, GLenum format, GLenum type, size_t pixel_bytes)
{
    rows made = make_rows(width * pixel_bytes, height);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, width, height, format, type, made.bytes);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    turn_over(&made);
    return made;
}

bool rows_differ(rows got, rows expected, const char *what)
{
    assert_int_equal(got.row_bytes, expected.row_bytes);
    assert_int_equal(got.count, expected.count);
    if (memcmp(got.bytes, expected.bytes, got.row_bytes * got.count) == 0)
        return false;
    size_t at = 0;
    while (got.bytes[at] == expected.bytes[at])
        at++;
    print_error("%s: byte %zu of row %zu is %u, not %u\n", what, at % got.row_bytes,
                at / got.row_bytes, got.bytes[at], expected.bytes[at]);
    return true;
}

void assert_rows_equal(rows got, rows expected, const char *what)
{
    assert_false(rows_differ(got, expected, what));
    free(got.bytes);
}

rows fill_rgba8(int width, int height, uint64_t seed)
{
    rows made = make_rows((size_t)width * 4, height);
    for (size_t i = 0; i < made.row_bytes * made.count; i++)
        made.bytes[i] = (uint8_t)random_next(&seed);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, made.bytes);
    turn_over(&made);
    return made;
}

static void add_shader(GLuint program, GLenum stage, const char *text)
{
    const char *version = epoxy_is_desktop_gl()
                              ? "#version 330\n"
                              : "#version 300 es\nprecision highp float; precision highp int;\n";
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, (const char *[]){version, text}, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

GLuint use_triangle(bool covers, const char *color_type, const char *body)
{
    char text[1024];
    const GLuint program = glCreateProgram();
    snprintf(text, sizeof text,
             "out vec2 at; void main() { at = vec2[](%s)[gl_VertexID];"
             "gl_Position = vec4(at, 0.2 * at.x - 0.1 * at.y, 1); }",
             covers ? "vec2(-1, -1), vec2(3, -1), vec2(-1, 3)"
                    : "vec2(-0.9, -0.7), vec2(0.8, -0.2), vec2(-0.3, 0.95)");
    add_shader(program, GL_VERTEX_SHADER, text);
    snprintf(text, sizeof text,
             "in vec2 at; uniform highp sampler2D source; uniform int number;"
             "out %s color; void main() { %s }",
             color_type, body);
    add_shader(program, GL_FRAGMENT_SHADER, text);
    glLinkProgram(program);
    glUseProgram(program);
    GLuint vertices;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    return program;
}

int run_in_rounds(const struct CMUnitTest *tests, size_t count, char **argv)
{
    pxl_device_info info = {.struct_size = sizeof info};
    pxl_device *held = open_target(0); /* so that its driver starts once */
    assert_ok(pxl_device_describe(held, &info));
    const bool is_cuda = strcmp(info.backend, "cuda") == 0;
    int failures = 0;
    for (unsigned round = is_cuda ? 0 : 2; round < 4; round++) {
        round_options.api = round % 2 ? PXL_GL_API_ES : PXL_GL_API_OPENGL;
        round_options.path = round < 2 ? PXL_GL_PATH_DIRECT : PXL_GL_PATH_READBACK;
        print_message("With %s, by the %s path\n", round % 2 ? "OpenGL ES" : "OpenGL",
                      round < 2 ? "direct" : "readback");
        failures += run_tests_on_target(tests, count, false, argv);
    }
    pxl_device_close(&held);
    return failures != 0;
}
