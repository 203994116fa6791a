/* Other programs as viewers, and FFmpeg as a source. ThreadSanitizer cannot follow the latter. */
#include "serve/client.h"

#include "video/server.h"

#include <signal.h>

static void make_clip(const char *name)
{
    require_program("ffmpeg");
    succeeded(shell(text_of("ffmpeg -v error -f lavfi -i testsrc=s=160x120:r=30 -frames:v 6 "
                            "-pix_fmt yuv420p -bf 0 %s",
                            name)));
    if (strstr(shell(text_of("pixlane info %s", name)).errors, "no video support"))
        skip();
}

static void a_video_loops(void **state)
{
    (void)state;
    make_clip("a.mp4");
    check_looping("a.mp4", 30, 6);
}

static void a_network_camera_that_hangs_up_is_called_again(void **state)
{
    (void)state;
    make_clip("a.h264");
    static server camera;
    camera.content = read_file("a.h264");
    start_server(&camera);
    start_serving(text_of("rtsp://me:hunter2@127.0.0.1:%d/main", camera.port));
    FILE *stream = watch("/stream/0.mjpg");
    /* More than one call gives. */
    for (int i = 0; i < 7; i++)
        next_jpeg(stream);
    fclose(stream);
    assert_true(statistics_have("\"name\": \"rtsp://me:***@127.0.0.1:"));
    const char *log = stop_serving(SIGTERM);
    stop_server(&camera);
    assert_contains(log, "stream 0 is offline");
    assert_contains(log, "stream 0 is back");
    assert_null(strstr(log, "hunter2"));
}

static void ffmpeg_reads_the_stream(void **state)
{
    (void)state;
    require_program("ffmpeg");
    start_serving("test: --size 160x120");
    const outcome got = succeeded(
        shell(text_of("no_proxy=127.0.0.1 ffmpeg -v error -xerror -probesize 32 -i "
                      "http://127.0.0.1:%d/stream/0.mjpg -frames:v 5 -f rawvideo -pix_fmt gray -",
                      server_port)));
    const size_t frame = (size_t)160 * 120;
    assert_string_equal(got.errors, "");
    assert_int_equal(got.output.size, 5 * frame);
    assert_memory_not_equal(got.output.data, got.output.data + frame, frame);
    stop_serving(SIGTERM);
}

static void curl_reads_the_stream_and_snapshots(void **state)
{
    (void)state;
    require_program("curl");
    start_serving("test: --size 160x120");
    const char *curl = text_of("curl -fsN --noproxy '*' http://localhost:%d", server_port);
    assert_string_equal(
        shell(text_of("%s/stream/0.mjpg | grep -a -c -m 5 '^Content-Type: image/jpeg'", curl))
            .printed,
        "5\n");
    assert_contains(shell(text_of("%s/snapshot/0.jpg | pixlane info -", curl)).printed,
                    "jpeg, 160x120");
    assert_contains(succeeded(shell(text_of("%s/stream/0.mjpg --head", curl))).printed,
                    "multipart");
    EVENTUALLY(statistics_have("\"viewers\": 0,"));
    stop_serving(SIGTERM);
}

int main(void)
{
    unsetenv("PIXLANE_TOKEN");
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_video_loops),
        SERVER_TEST(a_network_camera_that_hangs_up_is_called_again),
        SERVER_TEST(ffmpeg_reads_the_stream),
        SERVER_TEST(curl_reads_the_stream_and_snapshots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
