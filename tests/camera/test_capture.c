/* Capture from the double: bad buffers, counts, modes and unplugging. */
#include "camera/double.h"
#include "cli/drivers.h"
#include "io/frames.h"

#include <pixlane/camera.h>

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Gives up after a minute or more. */
#define AWAIT(condition)                                      \
    for (int waits = 0; !(condition); waits++, usleep(10000)) \
    assert_true(waits < 6000)

static pxl_bytes picture(char name)
{
    return noise(YUYV_BYTES, (uint32_t)name);
}

/* Makes the files a, b and c, which are frames, and two that are too short. */
static int write_frames(void **state)
{
    const int failed = enter_scratch(state);
    for (const char *name = "abc"; *name; name++)
        write_file(text_of("%c", *name), picture(*name));
    write_file("short", noise(YUYV_BYTES - 1, 1));
    write_file("empty", bytes_of(""));
    return failed;
}

static pxl_source_info info_of(const pxl_source *source)
{
    pxl_source_info info = {.struct_size = sizeof info};
    assert_ok(pxl_source_describe(source, &info));
    return info;
}

static void assert_holds(const pxl_frame *frame, char name)
{
    pxl_image_desc layout = {.struct_size = sizeof layout};
    assert_ok(pxl_image_describe(pxl_frame_image(frame, 0), &layout));
    assert_same_bytes((pxl_bytes){layout.planes[0], YUYV_BYTES}, picture(name));
}

static void expect_frame(pxl_source *source, char name, uint64_t number)
{
    pxl_frame *frame;
    pxl_frame_info info = {.struct_size = sizeof info};
    assert_ok(pxl_source_read(source, &frame));
    assert_ok(pxl_frame_describe(frame, &info));
    assert_int_equal(info.number, number);
    assert_holds(frame, name);
    pxl_frame_release(&frame);
}

static void short_and_damaged_buffers_are_dropped_and_queued_again(void **state)
{
    (void)state;
    load_double("a short empty !b short empty !b short empty !b short c");
    pxl_source *source;
    assert_ok(pxl_source_open(DOUBLE, NULL, &source));
    expect_frame(source, 'a', 0);
    expect_frame(source, 'c', 11);
    assert_int_equal(info_of(source).dropped_frames, 10);
    pxl_source_close(&source);
}

static void gaps_are_counted_across_repeats_and_wrapping(void **state)
{
    (void)state;
    load_double("a #0 a #3 a #1 a");
    assert_string_equal(read_input(DOUBLE, SOURCE(.max_frames = 4)).numbers, "0 1 4 5");
    load_double("#4294967294 a a #1 a");
    assert_string_equal(read_input(DOUBLE, SOURCE(.max_frames = 3)).numbers, "0 1 3");
}

static void kept_frames_never_starve_the_driver_and_outlive_the_source(void **state)
{
    (void)state;
    load_double("a b c a b c a b c a b c");
    pxl_source *source;
    pxl_frame *frames[12];
    assert_ok(pxl_source_open(DOUBLE, SOURCE(.never_drop = true), &source));
    for (size_t i = 0; i < COUNT(frames); i++) {
        assert_true(pxl_source_wait(source, 60));
        assert_ok(pxl_source_read(source, &frames[i]));
    }
    assert_false(pxl_source_wait(source, 0));
    pxl_source_close(&source);
    assert_int_equal(times_starved(), 0);
    for (size_t i = 0; i < COUNT(frames); i++) {
        assert_holds(frames[i], "abc"[i % 3]);
        pxl_frame_release(&frames[i]);
    }
}

static void a_stalled_caller_gets_the_newest_frames(void **state)
{
    (void)state;
    load_double("a a a a a a a a a a a a b c b c");
    pxl_source *source;
    pxl_frame *frame;
    assert_ok(pxl_source_open(DOUBLE, NULL, &source));
    assert_ok(pxl_source_read(source, &frame));
    pxl_frame_info first = {.struct_size = sizeof first};
    assert_ok(pxl_frame_describe(frame, &first));
    pxl_frame_release(&frame);
    /* On a loaded machine, the stall may have begun before that frame was taken. */
    AWAIT(info_of(source).dropped_frames >= (first.number < 12 ? 11 : 12));
    expect_frame(source, first.number < 12 ? 'b' : 'c', first.number < 12 ? 12 : 13);
    pxl_source_close(&source);
    assert_int_equal(times_starved(), 0);
}

static atomic_int warnings;
static char last_warning[256];

static void keep_warning(void *user, pxl_log_level level, const char *message)
{
    (void)user;
    (void)level;
    strncpy(last_warning, message, sizeof last_warning - 1);
    warnings++;
}

static void an_unplugged_camera_is_offline_until_it_is_back(void **state)
{
    (void)state;
    load_double("a unplug b EIO EIO c swap a");
    warnings = 0;
    pxl_source *source;
    pxl_frame *kept;
    assert_ok(pxl_source_open(DOUBLE, SOURCE(.log = keep_warning), &source));
    assert_false(info_of(source).offline);
    assert_ok(pxl_source_read(source, &kept));
    expect_frame(source, 'b', 1);
    expect_frame(source, 'c', 2);
    /* It went three times, and came back twice. */
    AWAIT(warnings == 6);
    assert_string_equal(last_warning, DOUBLE ": still waiting: another model has taken its name");
    assert_false(pxl_source_wait(source, 0));
    assert_true(info_of(source).offline);
    assert_int_equal(info_of(source).dropped_frames, 0);
    pxl_source_close(&source);
    assert_holds(kept, 'a');
    pxl_frame_release(&kept);
}

static void it_comes_back_in_the_mode_that_it_had(void **state)
{
    (void)state;
    const pxl_bytes large = noise(4 * YUYV_BYTES, 1);
    write_file("large", large);
    load_double("large unplug large");
    const reading got = read_input(
        DOUBLE, SOURCE(.width = 128, .height = 96, .format = PXL_FORMAT_YUYV, .max_frames = 2));
    assert_same_bytes(got.pixels, joined(large, large));
    assert_true(got.source.live && got.source.endless && got.source.frame_rate == 5);
    assert_true(got.info.matrix_assumed && !got.info.range_assumed);
}

static const char *mode_for(const pxl_source_options *options)
{
    load_double("");
    pxl_source *source;
    assert_ok(pxl_source_open(DOUBLE, options, &source));
    pxl_source_close(&source);
    pxl_camera_info info = {.struct_size = sizeof info};
    pxl_camera_mode mode = {.struct_size = sizeof mode};
    assert_ok(pxl_camera_describe(DOUBLE, &info, &mode));
    return text_of("%s %d %g", mode.code, (int)mode.width, mode.frame_rate);
}

static void format_size_and_rate_are_chosen_together(void **state)
{
    (void)state;
    assert_string_equal(mode_for(NULL), "YUYV 64 30");
    assert_string_equal(mode_for(SOURCE(.mjpeg = true)), "MJPG 64 30");
    assert_string_equal(mode_for(SOURCE(.width = 128, .height = 96)), "MJPG 128 30");
    assert_string_equal(mode_for(SOURCE(.width = 128, .height = 96, .fps = 4)), "YUYV 128 5");
    assert_string_equal(mode_for(SOURCE(.width = 128, .height = 96, .fps = 10)), "MJPG 128 15");
    assert_string_equal(mode_for(SOURCE(.mjpeg = true, .fps = 16)), "MJPG 64 30");
    warnings = 0;
    assert_string_equal(mode_for(SOURCE(.fps = 15, .log = keep_warning)), "YUYV 64 30");
    assert_int_equal(warnings, 0);
    mode_for(SOURCE(.width = 120, .height = 90, .log = keep_warning));
    assert_contains(last_warning, "lacks the mode asked for, and gives 128x96 mjpeg at 30 fps");
}

static void frames_are_sampled_only_if_the_camera_is_too_fast(void **state)
{
    (void)state;
    load_double("a a a a a a a");
    assert_string_equal(read_input(DOUBLE, SOURCE(.fps = 10, .max_frames = 3)).numbers, "0 3 6");
    load_double("+hasty a a a a a a a a a a");
    assert_string_equal(
        read_input(DOUBLE, SOURCE(.fps = 30, .max_frames = 8, .never_drop = true)).numbers,
        "0 1 2 3 4 5 6 7");
    load_double("a a a a a");
    assert_string_equal(read_input(DOUBLE, SOURCE(.duration = 0.1)).numbers, "0 1 2");
}

static void a_duration_ends_although_the_camera_is_gone(void **state)
{
    (void)state;
    const outcome got =
        shell(WITH_DOUBLE("a b swap") "pixlane run " DOUBLE " --duration 0.2 -o out.yuv");
    assert_contains(succeeded(got).errors, "pixlane: warning: " DOUBLE ": it has been unplugged");
    assert_same_bytes(read_file("out.yuv"), joined(picture('a'), picture('b')));
}

static void a_silent_camera_is_reported_and_waited_for_until_ctrl_c(void **state)
{
    (void)state;
    const pid_t child =
        start_shell(WITH_DOUBLE("a b !c") "exec pixlane run " DOUBLE " -o '{name}/%d.yuv'");
    AWAIT(access("video-double/2.yuv", F_OK) == 0);
    AWAIT(strstr((const char *)read_file("../errors").data, "\n"));
    kill(child, SIGINT);
    const outcome got = await_shell(child);
    assert_int_equal(got.status, 128 + SIGINT);
    assert_contains(got.errors, "frames are being dropped (its driver marks them as damaged)");
    assert_string_equal(listing("video-double"), "1.yuv 2.yuv");
}

static void a_gpu_gets_pinned_frames_or_else_registered_or_staged_ones(void **state)
{
    (void)state;
#define RUN "pixlane run " DOUBLE " --device cuda --frames 3 --stats --memory 32M -o -"
    static const char *const cases[][2] = {
        {WITH_DOUBLE("a b c") RUN, " pinned "},
        {WITH_DOUBLE("+picky a b c") RUN, " registered "},
        {WITH_DOUBLE("+picky a b c") "STAND_IN_FAULT=cuMemHostRegister_v2=1 " RUN,
         " staged    " DOUBLE " (it could not be registered: "},
    };
    const pxl_bytes expected =
        succeeded(on_cpu("cat a b c | pixlane run - --size 64x48 --format yuyv422 -o -")).output;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const outcome got = succeeded(on_machine("name=A", NO_LIBRARY, cases[i][0]));
        assert_contains(got.errors, cases[i][1]);
        assert_same_bytes(got.output, expected);
    }
}

static void info_lists_the_modes(void **state)
{
    (void)state;
    assert_string_equal(succeeded(shell(WITH_DOUBLE("") "pixlane info " DOUBLE)).printed,
                        DOUBLE ": camera (Double \"A\", driver double), 64x48 yuyv422, limited "
                               "range, bt601 (assumed), live at 30 fps\n"
                               "  yuyv422   YUYV  64x48 at 30 fps\n"
                               "  yuyv422   YUYV  128x96 at 5 fps\n"
                               "  mjpeg     MJPG  64x48 at 30, 15 fps\n"
                               "  mjpeg     MJPG  128x96 at 30, 15 fps\n"
                               "  not read by pixlane: H264\n");
    require_program("python3");
    const outcome got =
        shell(WITH_DOUBLE("") "pixlane info " DOUBLE " --json | python3 -c '"
                              "import json, sys; c = json.load(sys.stdin)[0]; m = c[\"modes\"]\n"
                              "print(c[\"model\"], c[\"busy\"], len(m), *m[5].values())'");
    assert_string_equal(succeeded(got).printed,
                        "Double \"A\" False 10 MJPG mjpeg 128 96 15 128 96 15\n");
}

static void refusals_name_their_fix(void **state)
{
    (void)state;
    pxl_source *source;
    load_double("+crowded");
    assert_fails(pxl_source_open(DOUBLE, NULL, &source), PXL_ERROR_IO,
                 DOUBLE ": its USB bus has too little bandwidth left; use --format mjpeg");
    assert_fails(pxl_source_open(DOUBLE, SOURCE(.format = PXL_FORMAT_NV12), &source),
                 PXL_ERROR_UNSUPPORTED, "does not offer nv12; give --format one of yuyv422, mjpeg");
    assert_fails(pxl_source_open(DOUBLE, SOURCE(.max_frame_bytes = 100), &source),
                 PXL_ERROR_UNSUPPORTED, "larger than the limit");
    assert_refused(shell("pixlane info /dev/video-absent"), 1, "there is no such camera");
    assert_refused(on_cpu("pixlane run test: --format mjpeg -o null:"), 2, "only a camera");
    assert_refused(on_cpu("cp a a.yuv; pixlane run a.yuv --size 8x8 --format mjpeg -o null:"), 2,
                   "only a camera");
    assert_false(pxl_is_camera("/dev/null") || pxl_is_camera("a") || pxl_is_camera(NULL));
}

#define CAMERA_TEST(test) cmocka_unit_test_setup_teardown(test, write_frames, leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CAMERA_TEST(short_and_damaged_buffers_are_dropped_and_queued_again),
        CAMERA_TEST(gaps_are_counted_across_repeats_and_wrapping),
        CAMERA_TEST(kept_frames_never_starve_the_driver_and_outlive_the_source),
        CAMERA_TEST(a_stalled_caller_gets_the_newest_frames),
        CAMERA_TEST(an_unplugged_camera_is_offline_until_it_is_back),
        CAMERA_TEST(it_comes_back_in_the_mode_that_it_had),
        CAMERA_TEST(format_size_and_rate_are_chosen_together),
        CAMERA_TEST(frames_are_sampled_only_if_the_camera_is_too_fast),
        CAMERA_TEST(a_duration_ends_although_the_camera_is_gone),
        CAMERA_TEST(a_silent_camera_is_reported_and_waited_for_until_ctrl_c),
        CAMERA_TEST(a_gpu_gets_pinned_frames_or_else_registered_or_staged_ones),
        CAMERA_TEST(info_lists_the_modes),
        CAMERA_TEST(refusals_name_their_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
