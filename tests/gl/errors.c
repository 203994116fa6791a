/* Each wrong call is explained, and leaves everything usable. programs.c has the broken machines.
 */
#include "gl/rig.h"

#include "drivers/stand_in.h"

#include <pixlane/cuda.h>

#include <dlfcn.h>

#define SIDE 16

#define assert_refused(kind, name, status, words)                                    \
    do {                                                                             \
        pxl_gl_attachment *refused;                                                  \
        assert_fails(pxl_gl_register(context, kind, name, &refused), status, words); \
        assert_null(refused);                                                        \
        assert_int_equal(glGetError(), GL_NO_ERROR);                                 \
    } while (0)

static pxl_gl_attachment *open_with_texture(void)
{
    open_context();
    return register_or_fail(GL_TEXTURE_2D, make_texture(GL_RGBA8, SIDE, SIDE));
}

static void *fail_here_then_move_it(void *argument)
{
    pxl_gl_attachment *attachment = argument;
    pxl_gl_attachment *another;
    pxl_gl_context *adopted;
    pxl_image *image;
    const char *const words = "no OpenGL context is current on this thread";
    assert_fails(pxl_gl_context_adopt(target, NULL, &adopted), PXL_ERROR_ARGUMENT, words);
    assert_fails(pxl_gl_register(context, GL_TEXTURE_2D, 1, &another), PXL_ERROR_ARGUMENT, words);
    assert_fails(pxl_gl_acquire(&attachment, 1, &image), PXL_ERROR_ARGUMENT, words);

    pxl_gl_info info = {.struct_size = sizeof info};
    assert_ok(pxl_gl_context_describe(context, &info));
    assert_true(eglMakeCurrent(info.egl_display, NULL, NULL, info.egl_context));
    free(rows_of_attachment(attachment).bytes);
    eglReleaseThread();
    return NULL;
}

TEST(the_context_must_be_current_and_can_move_to_another_thread)
{
    pxl_gl_attachment *attachment = open_with_texture();
    pxl_gl_context *other;
    pxl_image *image;
    assert_ok(pxl_gl_acquire(&attachment, 1, &image));
    assert_ok(pxl_gl_release(&attachment, 1));
    assert_ok(pxl_gl_context_create(target, &round_options, &other));
    assert_fails(pxl_gl_write(attachment, image), PXL_ERROR_ARGUMENT, "another OpenGL context is");
    pxl_gl_context_destroy(&other);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_here_then_move_it, attachment), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pxl_gl_unregister(&attachment);
    assert_null(eglGetCurrentContext());
}

TEST(what_is_no_texture_is_named)
{
    open_context();
    assert_refused(GL_TEXTURE_2D, 0, PXL_ERROR_ARGUMENT, "0 is not a texture");
    assert_refused(GL_TEXTURE_2D, 77, PXL_ERROR_ARGUMENT, "77 is not a texture of this context");
    assert_refused(GL_RENDERBUFFER, 77, PXL_ERROR_ARGUMENT, "77 is not a renderbuffer");
    const GLuint renderbuffer = make_renderbuffer(GL_RGBA8, 0, 0, 0);
    assert_refused(GL_TEXTURE_2D, renderbuffer, PXL_ERROR_ARGUMENT, "pass GL_RENDERBUFFER");
    assert_refused(GL_RENDERBUFFER, renderbuffer, PXL_ERROR_ARGUMENT, "has no storage");
    GLuint textures[2];
    glGenTextures(2, textures);
    glBindTexture(GL_TEXTURE_2D, textures[0]);
    glBindTexture(GL_TEXTURE_3D, textures[1]);
    assert_refused(GL_TEXTURE_2D, textures[0], PXL_ERROR_ARGUMENT, "has no storage");
    assert_refused(GL_TEXTURE_2D, textures[1], PXL_ERROR_ARGUMENT, "is not of target 0xde1");
    assert_refused(GL_TEXTURE_3D, textures[1], PXL_ERROR_UNSUPPORTED, "the target is 0x806f");
}

TEST(an_unsupported_format_is_named)
{
    open_context();
    assert_refused(GL_TEXTURE_2D, make_texture(GL_RGBA8_SNORM, SIDE, SIDE), PXL_ERROR_UNSUPPORTED,
                   "unsupported format 0x8f97; use R, RG");
    assert_refused(GL_TEXTURE_2D, make_texture(GL_COMPRESSED_RED_RGTC1, SIDE, SIDE),
                   PXL_ERROR_UNSUPPORTED, "unsupported format");
    assert_refused(GL_RENDERBUFFER, make_renderbuffer(GL_STENCIL_INDEX8, 0, SIDE, SIDE),
                   PXL_ERROR_UNSUPPORTED, "unsupported format");
}

TEST(changed_storage_fails_the_whole_call_and_says_what_changed)
{
    pxl_gl_attachment *attachments[2] = {open_with_texture()};
    pxl_image *images[2];
    const GLuint name = make_renderbuffer(GL_RGBA8, 0, SIDE, SIDE);
    attachments[1] = register_or_fail(GL_RENDERBUFFER, name);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 32, 8);
    assert_fails(pxl_gl_acquire(attachments, 2, images), PXL_ERROR_ARGUMENT,
                 "registered as 16x16 GL_RGBA8, and has been resized or changed to 32x8 GL_RGBA8");
    assert_null(images[0]);
    assert_ok(pxl_gl_acquire(attachments, 1, images));
    assert_fails(pxl_gl_write(attachments[1], images[0]), PXL_ERROR_ARGUMENT, "resized");
    assert_ok(pxl_gl_release(attachments, 1));
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_R8, SIDE, SIDE);
    assert_fails(pxl_gl_acquire(attachments, 2, images), PXL_ERROR_ARGUMENT,
                 "to 16x16 multisampled GL_R8; unregister it");
    glDeleteRenderbuffers(1, &name);
    assert_fails(pxl_gl_acquire(attachments, 2, images), PXL_ERROR_ARGUMENT, "was deleted");
    pxl_gl_unregister(&attachments[0]);
    pxl_gl_unregister(&attachments[1]);
}

TEST(acquiring_and_releasing_go_by_turns)
{
    pxl_gl_attachment *list[2] = {open_with_texture()};
    pxl_image *images[2];
    assert_fails(pxl_gl_acquire(list, 0, images), PXL_ERROR_ARGUMENT, "1 to 64 attachments");
    assert_fails(pxl_gl_acquire(list, 65, images), PXL_ERROR_ARGUMENT, "1 to 64 attachments");
    assert_fails(pxl_gl_acquire(list, 2, images), PXL_ERROR_ARGUMENT, "attachment 1 is null");
    list[1] = list[0];
    assert_fails(pxl_gl_acquire(list, 2, images), PXL_ERROR_ARGUMENT, "in the list twice");
    assert_fails(pxl_gl_release(list, 1), PXL_ERROR_ARGUMENT, "is not acquired");
    pxl_gl_context *other;
    assert_ok(pxl_gl_context_adopt(target, &round_options, &other));
    assert_ok(pxl_gl_register(other, GL_TEXTURE_2D, make_texture(GL_RGBA8, SIDE, SIDE), &list[1]));
    pxl_gl_context_destroy(&other);
    assert_fails(pxl_gl_acquire(list, 2, images), PXL_ERROR_ARGUMENT, "of another context");
    pxl_gl_unregister(&list[1]);

    assert_ok(pxl_gl_acquire(list, 1, images));
    assert_fails(pxl_gl_acquire(list, 1, images), PXL_ERROR_ARGUMENT, "acquired already");
    images[1] = images[0];
    pxl_image_destroy(&images[1]);
    free(rows_of_image(images[0]).bytes);
    assert_ok(pxl_gl_release(list, 1));
    assert_fails(pxl_gl_write(list[0], images[0]), PXL_ERROR_ARGUMENT, "has been released");
    assert_fails(pxl_cuda_hand_over(images[0], NULL), PXL_ERROR_ARGUMENT, "pxl_gl_acquire()");
    pxl_gl_unregister(&list[0]);
}

TEST(a_write_needs_a_matching_image_and_one_sample)
{
    pxl_gl_attachment *attachment = open_with_texture();
    pxl_image *image;
    const pxl_image_desc desc = {sizeof desc, SIDE, SIDE, PXL_FORMAT_RGB8, .depth = 1};
    assert_ok(pxl_image_create(NULL, &desc, &image));
    assert_fails(pxl_gl_write(attachment, image), PXL_ERROR_ARGUMENT,
                 "takes one 16x16 slice of rgba, and the image is 16x16x1 rgb24");
    pxl_gl_unregister(&attachment);
    attachment = register_or_fail(GL_RENDERBUFFER, make_renderbuffer(GL_RGB8, 4, SIDE, SIDE));
    assert_fails(pxl_gl_write(attachment, image), PXL_ERROR_UNSUPPORTED, "is multisampled");
    pxl_gl_unregister(&attachment);
    pxl_image_destroy(&image);
}

TEST(a_deleted_program_that_is_in_use_survives)
{
    open_context();
    pxl_gl_attachment *attachment = register_or_fail(GL_TEXTURE_2D, make_texture(GL_R8, 4, 4));
    const GLuint program = use_triangle(true, "vec4", "color = vec4(1);");
    pxl_image *image;
    glDeleteProgram(program);
    if (pxl_gl_acquire(&attachment, 1, &image) != PXL_OK)
        assert_contains(pxl_last_error(), "in use but deleted");
    assert_true(glIsProgram(program));
    pxl_gl_unregister(&attachment);
}

TEST(the_path_comes_with_its_reason_and_insisting_is_refused_with_it)
{
    open_context();
    pxl_gl_info info = {.struct_size = sizeof info};
    assert_ok(pxl_gl_context_describe(context, &info));
    assert_contains(info.reason, info.path == PXL_GL_PATH_DIRECT ? "are on one GPU" : "asked for");
    pxl_device *cpu;
    pxl_gl_context *other;
    pxl_gl_options options = {sizeof options, round_options.api, PXL_GL_PATH_DIRECT};
    assert_ok(pxl_device_open("cpu", NULL, &cpu));
    assert_fails(pxl_gl_context_create(cpu, &options, &other), PXL_ERROR_UNSUPPORTED,
                 "only CUDA shares memory with OpenGL, and this is cpu");
    assert_null(other);
    assert_ptr_equal(eglGetCurrentContext(), info.egl_context);
    assert_ok(pxl_gl_context_adopt(cpu, NULL, &other));
    assert_ok(pxl_gl_context_describe(other, &info));
    assert_int_equal(info.path, PXL_GL_PATH_READBACK);
    assert_contains(info.reason, "only CUDA shares");
    pxl_gl_context_destroy(&other);
    options.path = 3;
    assert_fails(pxl_gl_context_adopt(cpu, &options, &other), PXL_ERROR_ARGUMENT, "out of range");
    pxl_device_close(&cpu);
}

static pxl_status share_a_frame(GLuint texture)
{
    pxl_gl_attachment *list[2] = {NULL};
    pxl_image *images[2];
    pxl_status status = pxl_gl_register(context, GL_TEXTURE_2D, texture, &list[0]);
    if (status == PXL_OK)
        status = pxl_gl_register(context, GL_TEXTURE_2D, texture, &list[1]);
    if (status == PXL_OK && (status = pxl_gl_acquire(list, 2, images)) != PXL_OK)
        assert_ok(pxl_gl_acquire(list, 2, images));
    if (status == PXL_OK)
        status = pxl_gl_write(list[0], images[1]);
    pxl_gl_unregister(&list[0]);
    pxl_gl_unregister(&list[1]);
    return status;
}

TEST(whichever_call_of_the_driver_fails_nothing_is_left_behind)
{
    stand_in_state *driver = NULL;
    if (target_is("cuda"))
        driver = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "stand_in");
    if (!driver) {
        skip();
        return;
    }
    open_context();
    const GLuint texture = make_texture(GL_RGBA8, SIDE, SIDE);
    assert_ok(share_a_frame(texture));
    const int objects = driver->objects;
    int spared = 0;
    do {
        driver->fault = (struct fault){.function = "*", .result = 2, .spared = spared++};
        if (share_a_frame(texture) != PXL_OK)
            assert_contains(pxl_last_error(), "(CUDA error 2)");
        assert_int_equal(driver->objects, objects);
    } while (driver->fault.has_fired);
    driver->fault = (struct fault){0};
    assert_true(spared > 8);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        GL_TEST(the_context_must_be_current_and_can_move_to_another_thread),
        GL_TEST(what_is_no_texture_is_named),
        GL_TEST(an_unsupported_format_is_named),
        GL_TEST(changed_storage_fails_the_whole_call_and_says_what_changed),
        GL_TEST(acquiring_and_releasing_go_by_turns),
        GL_TEST(a_write_needs_a_matching_image_and_one_sample),
        GL_TEST(a_deleted_program_that_is_in_use_survives),
        GL_TEST(the_path_comes_with_its_reason_and_insisting_is_refused_with_it),
        GL_TEST(whichever_call_of_the_driver_fails_nothing_is_left_behind),
    };
    return RUN_IN_ROUNDS(tests, argv);
}
