/* The examples and the doctor, on this machine and on ones with something wrong. */
#include "cli/drivers.h"
#include "io/libjpeg_reference.h"

#include <sys/stat.h>
#include <unistd.h>

#define EXAMPLE "$1/examples/egl_to_jpeg"
#define SHARING "LD_LIBRARY_PATH=$drivers/cuda-gl:$LD_LIBRARY_PATH "

static bool targets_cuda(void)
{
    const char *name = getenv("PIXLANE_DEVICE");
    return name && strncmp(name, "cuda", strlen("cuda")) == 0;
}

/* The one that EGL has under on_machine(). */
static void use_vendor(const char *library)
{
    write_file("vendor.json",
               bytes_of(text_of("{\"file_format_version\": \"1.0.0\", \"ICD\": {\"library_path\": "
                                "\"%s\"}}",
                                library)));
}

static outcome with_cards(const char *cards, const char *line)
{
    return on_machine(cards, NULL, line);
}

static void require_mesa(void)
{
    use_vendor("libEGL_mesa.so.0");
    if (strstr(with_cards("", "pixlane doctor").printed, "absent   egl: "))
        skip();
}

static void assert_stopped(outcome got, const char *words)
{
    assert_contains(got.errors, "egl_to_jpeg: ");
    assert_contains(got.errors, words);
    assert_int_equal(got.status, 1);
    assert_int_not_equal(access("out.jpg", F_OK), 0);
}

static void the_example_saves_its_scene_the_right_way_up(void **state)
{
    (void)state;
    if (!targets_cuda())
        require_mesa();
    const outcome got = succeeded(shell(EXAMPLE " scene.jpg"));
    if (targets_cuda())
        assert_contains(got.printed, "by the direct path");
    const reference_image scene = reference_decode(read_file("scene.jpg"));
    assert_int_equal(scene.width, 1920);
    assert_int_equal(scene.height, 1080);
    const uint8_t *sky = scene.pixels.data;
    const uint8_t *floor = scene.pixels.data + scene.pixels.size - 3;
    assert_in_range(sky[2] - sky[0], 120, 135);
    assert_in_range(abs(floor[2] - floor[0]), 0, 4);
    assert_stopped(shell(EXAMPLE " none/out.jpg"), "cannot write none/out.jpg");
    assert_stopped(shell(EXAMPLE), "usage");
}

static void the_users_kernel_sees_three_attachments_of_one_frame(void **state)
{
    (void)state;
    if (!targets_cuda() || shell("test -x $1/examples/egl_to_cuda").status != 0)
        skip();
    const char *line = succeeded(shell("$1/examples/egl_to_cuda")).printed;
    double last = 0;
    for (int frame = 0; frame < 3; frame++) {
        assert_contains(line, "direct path: ");
        char *rest;
        const long covered = strtol(strstr(line, "path: ") + strlen("path: "), &rest, 10);
        assert_in_range(covered, 1920 * 1080 / 2, 1920 * 1080 * 9 / 10);
        const double brightness = strtod(rest + strcspn(rest, "0123456789"), &rest);
        assert_true(brightness > 50 && brightness < 200 && brightness != last);
        assert_ptr_equal(strstr(rest, "; 0 mismatched"), strchr(rest, ';'));
        line = rest;
        last = brightness;
    }
}

static void every_path_gives_the_same_file_and_says_why_it_was_taken(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"draws=1", SHARING, "by the direct path: OpenGL and CUDA are on one GPU, cuda:0"},
        {"draws=1", "", "the CUDA driver lacks cuGLGetDevices_v2"},
        {"gb=8", SHARING,
         "on no GPU that CUDA can use (CUDA error 304); EGL has no device that is "
         "cuda:0; install libegl-nvidia0"},
        {"gb=8;draws=1", SHARING, "the context is on cuda:1, and this is cuda:0"},
        {"draws=1", SHARING "STAND_IN_FAULT=cuGraphicsGLRegisterBuffer=999 ",
         "sharing a buffer failed: CUDA cannot work with this OpenGL context"},
        {"draws=1", SHARING "STAND_IN_FAULT=cuGraphicsMapResources=999 ",
         "taking a buffer from OpenGL failed"},
        {"draws=1", SHARING "MESA_GL_VERSION_OVERRIDE=3.3COMPAT ", "by the direct path"},
        {"draws=1",
         SHARING
         "MESA_GL_VERSION_OVERRIDE=3.3COMPAT MESA_EXTENSION_OVERRIDE=-GL_ARB_compute_shader ",
         "the context has no compute shaders"},
    };
    require_mesa();
    assert_contains(succeeded(with_cards("", EXAMPLE " cpu.jpg")).printed, "by the readback path");
    for (size_t i = 0; i < COUNT(cases); i++) {
        const outcome got =
            succeeded(with_cards(cases[i][0], text_of("%s" EXAMPLE " out.jpg", cases[i][1])));
        assert_contains(got.printed, cases[i][2]);
        assert_same_bytes(read_file("out.jpg"), read_file("cpu.jpg"));
    }
}

static void no_vendor_library_is_explained_with_what_a_container_needs(void **state)
{
    (void)state;
    require_mesa();
    use_vendor("libEGL_gone.so.0");
    const outcome got = with_cards("gb=8", EXAMPLE " out.jpg");
    assert_stopped(got, "EGL has no vendor library");
    assert_contains(got.errors, "NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility");
    const char *report = succeeded(with_cards("gb=8", "pixlane doctor")).printed;
    assert_contains(report, "absent   egl: there is no headless OpenGL");
    assert_contains(report, "fix: EGL has no vendor library");
    assert_null(strstr(strstr(report, " egl: ") + 1, " egl: "));
}

static void no_loader_is_explained_and_stops_nothing_else(void **state)
{
    (void)state;
    mkdir("libraries", 0777);
    write_file("libraries/libEGL.so.1", bytes_of(""));
    assert_stopped(with_cards("", EXAMPLE " out.jpg"), "there is no EGL loader; install libegl1");
    assert_contains(succeeded(with_cards("", "pixlane doctor")).printed, "fix: there is no EGL");
    succeeded(with_cards("", "pixlane run test: -o out.jpg"));
}

static void an_old_opengl_is_refused(void **state)
{
    (void)state;
    require_mesa();
    assert_stopped(with_cards("", "MESA_GL_VERSION_OVERRIDE=2.1 " EXAMPLE " out.jpg"),
                   "OpenGL 3.3");
}

static void the_doctor_checks_a_frame_on_each_device(void **state)
{
    (void)state;
    require_mesa();
    const char *report = succeeded(with_cards("draws=1;gb=8", SHARING "pixlane doctor")).printed;
    assert_contains(report, "ok       egl: a frame from ");
    assert_contains(report, "reaches cuda:0 intact, by the direct path");
    assert_contains(report, "reaches cuda:1 intact, by reading back\n         fix: it could be");
    assert_contains(report, "reaches cpu intact, by reading back");
    const outcome got =
        with_cards("draws=1", SHARING "STAND_IN_FAULT=cuGraphicsMapResources=crash pixlane doctor");
    assert_int_equal(got.status, 1);
    assert_contains(got.printed, "problem  egl: cuda:0 crashes");
    assert_contains(got.printed, "reaches cpu intact");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_example_saves_its_scene_the_right_way_up),
        SCRATCH_TEST(the_users_kernel_sees_three_attachments_of_one_frame),
        SCRATCH_TEST(every_path_gives_the_same_file_and_says_why_it_was_taken),
        SCRATCH_TEST(no_vendor_library_is_explained_with_what_a_container_needs),
        SCRATCH_TEST(no_loader_is_explained_and_stops_nothing_else),
        SCRATCH_TEST(an_old_opengl_is_refused),
        SCRATCH_TEST(the_doctor_checks_a_frame_on_each_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
