/* A context of GLX, on an X server of the test's own. */
#include "gl/rig.h"

#include <epoxy/glx.h>

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define WIDTH 50
#define HEIGHT 21

static pid_t server;
/* Never closed: Mesa would unload its driver, whose memory a leak checker then finds. */
static Display *display;

/* The server picks a free display, and prints its number once it is ready. */
static Display *start_server(void)
{
    int ends[2];
    posix_spawn_file_actions_t files;
    assert_int_equal(pipe(ends), 0);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    char *const words[] = {"Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-terminate", NULL};
    if (posix_spawnp(&server, *words, &files, NULL, words, environ) != 0)
        server = 0;
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    char name[16] = ":";
    for (size_t i = 1; i < sizeof name - 1 && name[i - 1] != '\n';)
        if (read(ends[0], &name[i++], 1) != 1)
            break;
    close(ends[0]);
    name[strcspn(name, "\n")] = '\0';
    return name[1] ? XOpenDisplay(name) : NULL;
}

static int stop_server(void **state)
{
    if (server) {
        kill(server, SIGTERM);
        waitpid(server, NULL, 0);
    }
    return close_context(state);
}

TEST(a_glx_context_is_adopted)
{
    display = start_server();
    if (!display)
        skip();
    int count = 0;
    GLXFBConfig *configs =
        glXChooseFBConfig(display, 0, (int[]){GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, None}, &count);
    if (count == 0)
        skip();
    const GLXPbuffer surface = glXCreatePbuffer(
        display, *configs, (int[]){GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, None});
    GLXContext own = glXCreateNewContext(display, *configs, GLX_RGBA_TYPE, NULL, True);
    assert_true(glXMakeContextCurrent(display, surface, surface, own));

    assert_ok(pxl_gl_context_adopt(target, NULL, &context));
    pxl_gl_info info = {.struct_size = sizeof info};
    assert_ok(pxl_gl_context_describe(context, &info));
    assert_null(info.egl_context);
    const GLuint texture = make_texture(GL_RGBA8, WIDTH, HEIGHT);
    const rows expected = fill_rgba8(WIDTH, HEIGHT, 1);
    pxl_gl_attachment *attachment = register_or_fail(GL_TEXTURE_2D, texture);
    assert_rows_equal(rows_of_attachment(attachment), expected, "the texture");
    free(expected.bytes);

    pxl_image *image;
    assert_true(glXMakeContextCurrent(display, None, None, NULL));
    assert_fails(pxl_gl_acquire(&attachment, 1, &image), PXL_ERROR_ARGUMENT, "no OpenGL context");
    pxl_gl_unregister(&attachment);
    pxl_gl_context_destroy(&context);
    glXDestroyContext(display, own);
    glXDestroyPbuffer(display, surface);
    XFree(configs);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_glx_context_is_adopted, stop_server),
    };
    return RUN_ON_TARGET(tests, argv);
}
