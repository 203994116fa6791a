/* What the OpenGL tests share. They run in rounds: with OpenGL and with OpenGL ES, and on CUDA by
 * the direct path, which they insist on, and then by reading back. */
#ifndef TESTS_GL_RIG_H
#define TESTS_GL_RIG_H

#include "device/device.h"
#include "support/target.h"

#include <pixlane/gl.h>

#include <epoxy/egl.h>
#include <epoxy/gl.h>

/* This round's. */
extern pxl_gl_options round_options;

/* The last context that was opened, which is closed after each test. */
extern pxl_gl_context *context;

/* These skip the test where the machine has no EGL. */
void open_context(void);
void open_context_of(pxl_gl_api api, pxl_gl_path path);

/* With no pixels, and left bound. */
GLuint make_texture(GLenum format, int width, int height);
GLuint make_renderbuffer(GLenum format, int samples, int width, int height);

/* Binds a new framebuffer, with this attached. False if it cannot be drawn into. */
bool draw_into(GLenum point, GLenum target, GLuint name);

pxl_gl_attachment *register_or_fail(GLenum kind, GLuint name);

/* Rows with no padding, top first, which the caller frees. */
typedef struct rows {
    uint8_t *bytes;
    size_t row_bytes;
    size_t count;
} rows;

rows make_rows(size_t row_bytes, size_t count);
void turn_over(rows *pixels);
rows rows_of_image(const pxl_image *image);
/* Acquires, copies and releases. */
rows rows_of_attachment(pxl_gl_attachment *attachment);
/* glReadPixels(), turned over. */
rows rows_of_framebuffer(int width, int height, GLenum format, GLenum type, size_t pixel_bytes);

/* Prints the first difference. */
bool rows_differ(rows got, rows expected, const char *what);
/* Frees `got`. */
void assert_rows_equal(rows got, rows expected, const char *what);

/* Fills the bound GL_TEXTURE_2D with random bytes, and returns them. */
rows fill_rgba8(int width, int height, uint64_t seed);

/* Uses a program that draws one slanted triangle, of varying colour and depth, or with `covers` one
 * that fills the viewport. `body` sets `color`, and sees `at` and the uniforms `source` and
 * `number`. */
GLuint use_triangle(bool covers, const char *color_type, const char *body);

int close_context(void **state);
#define GL_TEST(test) cmocka_unit_test_teardown(test, close_context)

int run_in_rounds(const struct CMUnitTest *tests, size_t count, char **argv);
#define RUN_IN_ROUNDS(tests, argv) run_in_rounds(tests, sizeof(tests) / sizeof((tests)[0]), argv)

#endif
