/* Contexts and attachments leave nothing behind. */
#include "gl/rig.h"

#define SIDE 512 /* a buffer that leaked would be a megabyte each time */
#define WARM_UP 10
#define SLACK (24 << 20)

static void use_attachment(void)
{
    const GLuint name = make_renderbuffer(GL_RGBA8, 0, SIDE, SIDE);
    pxl_gl_attachment *attachment = register_or_fail(GL_RENDERBUFFER, name);
    pxl_image *image;
    assert_ok(pxl_gl_acquire(&attachment, 1, &image));
    assert_ok(pxl_gl_write(attachment, image));
    pxl_gl_unregister(&attachment);
    glDeleteRenderbuffers(1, &name);
    glFinish();
}

static void use_context(void)
{
    open_context_of(PXL_GL_API_OPENGL,
                    target_is("cuda") ? PXL_GL_PATH_DIRECT : PXL_GL_PATH_DEFAULT);
    use_attachment();
    pxl_gl_context_destroy(&context);
}

static void assert_flat(void (*cycle)(void))
{
    for (unsigned i = 0; i < WARM_UP; i++)
        cycle();
    const uint64_t resident = resident_bytes();
    const uint64_t unused = free_on_gpu();
    const unsigned descriptors = open_descriptors();
    for (unsigned i = 0; i < effort(200); i++)
        cycle();
    pxl_device_usage usage = {.struct_size = sizeof usage};
    assert_ok(pxl_device_get_usage(target, &usage));
    assert_int_equal(usage.device_bytes, 0);
    assert_int_equal(open_descriptors(), descriptors);
    assert_in_range(resident_bytes(), 0, resident + SLACK);
    /* Other programs may use the GPU meanwhile, as when tests run side by side. */
    print_message("The GPU has %.1f MB less free\n",
                  ((double)unused - (double)free_on_gpu()) / 1e6);
}

TEST(two_hundred_contexts_leave_memory_flat)
{
    assert_flat(use_context);
}

TEST(two_hundred_attachments_leave_memory_flat_and_no_object)
{
    open_context_of(PXL_GL_API_ES, target_is("cuda") ? PXL_GL_PATH_DIRECT : PXL_GL_PATH_DEFAULT);
    assert_flat(use_attachment);
    for (GLuint name = 1; name < 1000; name++)
        assert_false(glIsBuffer(name) || glIsTexture(name));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        GL_TEST(two_hundred_contexts_leave_memory_flat),
        GL_TEST(two_hundred_attachments_leave_memory_flat_and_no_object),
    };
    return RUN_ON_TARGET(tests, argv);
}
