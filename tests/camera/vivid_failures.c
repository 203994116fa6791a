/* A real driver that drops frames, damages them, is busy and goes away. */
#include "camera/vivid.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

#define MORE_THAN_THE_QUEUE 24
#define NOBODY 65534

/* Gives up after a minute or more. */
#define AWAIT(condition)                                      \
    for (int waits = 0; !(condition); waits++, usleep(20000)) \
    assert_true(waits < 3000)

static pxl_frame_info pass_frame(pxl_source *source)
{
    pxl_frame *frame = next_frame(source);
    pxl_frame_info info = {.struct_size = sizeof info};
    assert_ok(pxl_frame_describe(frame, &info));
    pxl_frame_release(&frame);
    return info;
}

static void more_bad_buffers_than_the_queue_holds_are_dropped(void **state)
{
    (void)state;
    pxl_source *source;
    assert_ok(pxl_source_open(WEBCAM, SOURCE(.never_drop = true), &source));
    for (unsigned i = 0; traffic.flagged < MORE_THAN_THE_QUEUE; i++) {
        assert_true(i < 5000);
        set_control(WEBCAM, "Inject V4L2_BUF_FLAG_ERROR", 1);
        pass_frame(source);
        assert_false(traffic.was_flagged);
    }
    assert_true(info_of(source).dropped_frames >= MORE_THAN_THE_QUEUE);
    pxl_source_close(&source);
}

static void frames_that_the_driver_drops_are_counted(void **state)
{
    (void)state;
    set_control(WEBCAM, "Percentage of Dropped Buffers", 60);
    pxl_source *source;
    assert_ok(pxl_source_open(WEBCAM, SOURCE(.never_drop = true), &source));
    pxl_frame_info last = pass_frame(source);
    assert_true(last.number == 0 && last.time == 0);
    const unsigned first = traffic.sequence;
    const long long began = traffic.microseconds;
    const unsigned more = 25;
    for (unsigned i = 0; i < more; i++)
        last = pass_frame(source);
    assert_true(last.number > more);
    assert_int_equal(last.number, traffic.sequence - first);
    assert_int_equal(info_of(source).dropped_frames, last.number - more);
    assert_int_equal(llround(last.time * 1e6), traffic.microseconds - began);
    pxl_source_close(&source);
}

static void frames_may_be_kept_beyond_the_queue_and_the_source(void **state)
{
    (void)state;
    pxl_source *source;
    pxl_frame *frames[MORE_THAN_THE_QUEUE];
    assert_ok(pxl_source_open(WEBCAM, NULL, &source));
    for (size_t i = 0; i < COUNT(frames); i++)
        frames[i] = next_frame(source);
    pxl_source_close(&source);
    assert_ok(pxl_source_open(WEBCAM, SOURCE(.format = PXL_FORMAT_RGB8), &source));
    pass_frame(source);
    pxl_source_close(&source);
    assert_bars(pxl_frame_image(frames[0], 0), test_device);
    assert_bars(pxl_frame_image(frames[COUNT(frames) - 1], 0), test_device);
    for (size_t i = 0; i < COUNT(frames); i++)
        pxl_frame_release(&frames[i]);
}

static size_t files_in(const char *folder)
{
    size_t count = 0;
    while (access(text_of("%s/%zu.jpg", folder, count + 1), F_OK) == 0)
        count++;
    return count;
}

static void await_two_more(const char *folder)
{
    const char *path = text_of("%s/%zu.jpg", folder, files_in(folder) + 2);
    AWAIT(access(path, F_OK) == 0);
}

static bool has_said(const char *words)
{
    return strstr((const char *)read_file("../errors").data, words);
}

static void a_camera_is_unplugged_and_returns_while_another_goes_on(void **state)
{
    (void)state;
    const pid_t child =
        start_shell("exec pixlane run " WEBCAM " " MULTI_PLANAR " --fps 10 -o '{name}/%d.jpg'");
    await_two_more("video0");
    /* vivid comes back once nothing has it open. */
    const int keeper = open_camera(WEBCAM);
    set_control(WEBCAM, "Disconnect", 1);
    AWAIT(has_said("warning: /dev/video0: it has been unplugged; waiting for it to come back\n"));
    await_two_more("video2");
    await_two_more("video2");
    assert_false(has_said("it is back"));
    close(keeper);
    AWAIT(has_said("warning: /dev/video0: it is back\n"));
    await_two_more("video0");
    kill(child, SIGINT);
    assert_int_equal(await_shell(child).status, 128 + SIGINT);
    assert_bars_in_jpeg(read_file(text_of("video0/%zu.jpg", files_in("video0"))));
    assert_null(strstr(listing("video0"), " ."));
}

static void a_failed_queue_is_started_again(void **state)
{
    (void)state;
    pxl_source *source;
    assert_ok(pxl_source_open(WEBCAM, SOURCE(.never_drop = true), &source));
    pass_frame(source);
    set_control(WEBCAM, "Inject Fatal Streaming Error", 1);
    assert_false(pxl_source_wait(source, 0));
    assert_true(info_of(source).offline);
    pass_frame(source);
    assert_false(info_of(source).offline);
    pxl_source_close(&source);
}

static void refusals_name_their_fix(void **state)
{
    (void)state;
    pxl_source *source;
    pxl_source *second;
    assert_ok(pxl_source_open(WEBCAM, NULL, &source));
    assert_refused(shell("pixlane run " WEBCAM " -o null:"), 1, "/dev/video0: it is busy");
    assert_fails(pxl_source_open(WEBCAM, SOURCE(.format = PXL_FORMAT_NV12), &second), PXL_ERROR_IO,
                 "'fuser -v'");
    assert_contains(succeeded(shell("pixlane info " WEBCAM)).printed, "\n  busy: close the");
    pass_frame(source);
    pxl_source_close(&source);

    assert_int_equal(seteuid(NOBODY), 0);
    const pxl_status status = pxl_source_open(WEBCAM, NULL, &source);
    assert_int_equal(seteuid(0), 0);
    assert_fails(status, PXL_ERROR_IO, "usermod -aG video");
    assert_fails(pxl_source_open(DISPLAY, NULL, &source), PXL_ERROR_UNSUPPORTED,
                 "does not capture video");
    assert_fails(pxl_source_open("/dev/video9", NULL, &source), PXL_ERROR_IO, "no such camera");
    assert_fails(pxl_source_open(WEBCAM, SOURCE(.mjpeg = true), &source), PXL_ERROR_UNSUPPORTED,
                 "does not offer mjpeg; give --format one of yuyv422, uyvy422, ");
}

int run_failure_tests(void)
{
    const struct CMUnitTest tests[] = {
        VIVID_TEST(more_bad_buffers_than_the_queue_holds_are_dropped),
        VIVID_TEST(frames_that_the_driver_drops_are_counted),
        VIVID_TEST(frames_may_be_kept_beyond_the_queue_and_the_source),
        VIVID_TEST(a_failed_queue_is_started_again),
        VIVID_TEST(refusals_name_their_fix),
        VIVID_TEST(a_camera_is_unplugged_and_returns_while_another_goes_on),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
