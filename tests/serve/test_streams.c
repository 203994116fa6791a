/* What viewers get: pictures, figures, and what happens when inputs or other viewers misbehave. */
#include "serve/client.h"

#include "camera/double.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define GREY LITERAL("P5 2 1 255 ab")
#define FED_FRAMES 40
#define FED_SIDE 512

static bool same(pxl_bytes a, pxl_bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static void a_still_has_runs_bytes_and_stays_on_show(void **state)
{
    (void)state;
    const char *options = "--quality 61 --subsampling 422 --optimize --restart 3";
    succeeded(shell("pixlane run test: --size 80x60 -o a.ppm"));
    const pxl_bytes expected =
        succeeded(shell(text_of("pixlane run a.ppm %s -o -", options))).output;
    start_serving(text_of("test: a.ppm --size 64x48 %s", options));
    const reply snapshot = get("/snapshot/1.jpg");
    assert_contains(snapshot.headers, "Content-Type: image/jpeg\r\n");
    assert_same_bytes(snapshot.body, expected);
    FILE *stream = watch("/stream/1.mjpg");
    assert_same_bytes(next_jpeg(stream), expected);
    assert_same_bytes(next_jpeg(stream), expected);
    fclose(stream);
    assert_true(statistics_have("\"name\": \"a.ppm\", \"state\": \"still\", \"reason\": null, "
                                "\"width\": 80, \"height\": 60"));
    const char *metrics = get("/metrics").text;
    assert_contains(metrics, "\npixlane_frames_total{stream=\"1\",name=\"a.ppm\"} 1\n");
    assert_contains(metrics,
                    text_of("\npixlane_jpeg_bytes_total{stream=\"1\",name=\"a.ppm\"} %zu\n",
                            (size_t)expected.size));
    stop_serving(SIGTERM);
}

static void steps_come_before_the_encoder(void **state)
{
    (void)state;
    const char *words = "test: --size 80x60 --frames 1 --channel 1 -f invert";
    const pxl_bytes expected = succeeded(shell(text_of("pixlane run %s -o -", words))).output;
    start_serving(words);
    assert_same_bytes(get("/snapshot/0.jpg").body, expected);
    stop_serving(SIGTERM);
}

static void recordings_loop_and_never_outrun_their_rate(void **state)
{
    (void)state;
    write_file("a.y4m", LITERAL("YUV4MPEG2 W1 H1 F10:1 Cmono\nFRAME\naFRAME\nz"));
    check_looping("a.y4m", 10, 2);
    succeeded(shell("pixlane run test: --size 32x32 --frames 3 -o folder/%d.ppm"));
    check_looping("folder --fps 20", 20, 3);
}

static void feed(int pipe_end, pxl_bytes bytes)
{
    assert_int_equal(write(pipe_end, bytes.data, bytes.size), bytes.size);
}

/* Frames are fed one at a time, and are far more than the sockets can hold. */
static void a_stalled_viewer_skips_frames_and_delays_nobody(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    start_serving("pipe --quality 100 --idle-timeout 600");
    FILE *stalled = watch("/stream/0.mjpg");
    FILE *quick = watch("/stream/0.mjpg");
    const int pipe_end = open("pipe", O_WRONLY | O_CLOEXEC);
    pxl_bytes sent[FED_FRAMES];
    for (size_t i = 0; i < FED_FRAMES; i++) {
        feed(pipe_end, bytes_of(text_of("P5 %d %d 255\n", FED_SIDE, FED_SIDE)));
        feed(pipe_end, noise((size_t)FED_SIDE * FED_SIDE, i + 1));
        sent[i] = next_jpeg(quick);
    }
    assert_true(statistics_have(text_of("\"frames\": %d, \"drops\": 0,", FED_FRAMES)));
    assert_true(statistics_have("\"viewers\": 2,"));

    size_t received = 0;
    for (size_t position = 0; position < FED_FRAMES; position++, received++) {
        const pxl_bytes jpeg = next_jpeg(stalled);
        while (!same(jpeg, sent[position]))
            assert_true(++position < FED_FRAMES);
    }
    assert_true(received < FED_FRAMES / 2);
    fclose(stalled);
    fclose(quick);
    stop_serving(SIGTERM);
    close(pipe_end);
}

static void an_input_that_goes_away_is_offline_until_it_is_back(void **state)
{
    (void)state;
    start_serving("test: late.y4m --size 64x48");
    EVENTUALLY(statistics_have("\"state\": \"offline\", \"reason\": \"late.y4m: cannot open it"));
    FILE *stream = watch("/stream/1.mjpg");
    for (int round = 0; round < 2; round++) {
        const reply refused = get("/snapshot/1.jpg");
        assert_int_equal(refused.status, 503);
        assert_contains(refused.text, "cannot open it");
        assert_contains(get("/metrics").text, "_up{stream=\"1\",name=\"late.y4m\"} 0\n");
        assert_int_equal(get("/snapshot/0.jpg").status, 200);

        write_file("whole", LITERAL("YUV4MPEG2 W1 H1 F20:1 Cmono\nFRAME\naFRAME\nz"));
        assert_int_equal(rename("whole", "late.y4m"), 0);
        EVENTUALLY(get("/snapshot/1.jpg").status == 200);
        next_jpeg(stream);
        unlink("late.y4m");
        EVENTUALLY(statistics_have("\"offline\""));
    }
    fclose(stream);
    const char *log = stop_serving(SIGTERM);
    assert_contains(log, "stream 1 is offline");
    assert_contains(log, "stream 1 is back");
}

static void a_cameras_jpeg_passes_through_and_its_absence_shows(void **state)
{
    (void)state;
    succeeded(on_cpu("pixlane run test: --size 64x48 --frames 2 --quality 50 -o %d.jpg"));
    serve_with(WITH_DOUBLE("1.jpg unplug 2.jpg"), 0, DOUBLE " --format mjpeg");
    FILE *stream = watch("/stream/0.mjpg");
    EVENTUALLY(statistics_have("\"frames\": 2,"));
    pxl_bytes jpeg = next_jpeg(stream);
    if (same(jpeg, read_file("1.jpg")))
        jpeg = next_jpeg(stream);
    assert_same_bytes(jpeg, read_file("2.jpg"));
    assert_true(statistics_have("\"playing\", \"reason\": null, \"width\": 64, \"height\": 48"));
    fclose(stream);
    stop_serving(SIGTERM);

    serve_with(WITH_DOUBLE("1.jpg swap"), 0, "--input-options format=mjpeg " DOUBLE " test:");
    EVENTUALLY(statistics_have("\"offline\", \"reason\": \"the camera has gone"));
    assert_int_equal(get("/snapshot/0.jpg").status, 503);
    assert_int_equal(get("/snapshot/1.jpg").status, 200);
    stop_serving(SIGTERM);
}

static void a_camera_that_never_gives_a_frame_is_offline(void **state)
{
    (void)state;
    serve_with(WITH_DOUBLE("swap"), 0, DOUBLE);
    EVENTUALLY(statistics_have("\"offline\", \"reason\": \"the camera has gone"));
    stop_serving(SIGTERM);
    serve_with(WITH_DOUBLE(""), 0, DOUBLE);
    EVENTUALLY(statistics_have("\"offline\", \"reason\": \"it sends no frames"));
    assert_null(strstr(stop_serving(SIGTERM), "is back"));
}

/* Each frame is fed once the last has been shown, so there is never one to catch up with. */
static void a_pipe_that_pauses_loses_no_later_frame(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    start_serving("pipe");
    const int pipe_end = open("pipe", O_WRONLY | O_CLOEXEC);
    feed(pipe_end, LITERAL("YUV4MPEG2 W4 H4 F1000:1 Cmono\n"));
    for (int frames = 1; frames <= 6; frames++) {
        feed(pipe_end, LITERAL("FRAME\n0123456789abcdef"));
        EVENTUALLY(statistics_have(text_of("\"frames\": %d,", frames)));
        usleep(frames == 1 ? 200000 : 0);
    }
    assert_true(statistics_have("\"drops\": 0,"));
    close(pipe_end);
    stop_serving(SIGTERM);
}

static void standard_input_ends_on_its_last_frame(void **state)
{
    (void)state;
    write_file("last.pgm", GREY);
    write_file("both", joined(LITERAL("P5 1 1 255 z"), GREY));
    const pxl_bytes expected = succeeded(shell("pixlane run last.pgm -o -")).output;
    start_serving("- <both --stats");
    EVENTUALLY(statistics_have("\"still\""));
    assert_same_bytes(get("/snapshot/0.jpg").body, expected);
    assert_contains(stop_serving(SIGTERM), "\n     0         2      0 ");
}

static void only_a_server_with_nothing_to_hope_for_ends(void **state)
{
    (void)state;
    write_file("a.yuv", LITERAL("abcdef"));
    const outcome got = serve_briefly("a.yuv --port 0");
    assert_int_equal(got.status, 2);
    assert_contains(got.errors, "--size");
    start_serving("a.yuv test:");
    EVENTUALLY(statistics_have("\"failed\""));
    assert_int_equal(get("/snapshot/1.jpg").status, 200);
    stop_serving(SIGTERM);
}

static void names_stay_text_and_passwords_stay_hidden(void **state)
{
    (void)state;
    write_file("<b>\"x\"\\\né\xFF.pgm", GREY);
    /* The address is a file's name, so nothing is contacted. */
    start_serving("*.pgm ./rtsp://me:hunter2@camera/main");
    EVENTUALLY(statistics_have("\"offline\""));
    const char *json = get("/stats.json").text;
    const char *metrics = get("/metrics").text;
    assert_contains(json, "\"name\": \"<b>\\\"x\\\"\\\\\\u000aé\\ufffd.pgm\"");
    assert_contains(metrics, "name=\"<b>\\\"x\\\"\\\\\\né\xEF\xBF\xBD.pgm\"");
    const char *snapshot = get("/snapshot/1.jpg").text;
    const char *const texts[] = {json, metrics, snapshot, stop_serving(SIGTERM)};
    for (size_t i = 0; i < COUNT(texts); i++) {
        assert_contains(texts[i], "me:***@camera");
        assert_null(strstr(texts[i], "hunter2"));
    }
}

int main(void)
{
    unsetenv("PIXLANE_TOKEN");
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_still_has_runs_bytes_and_stays_on_show),
        SERVER_TEST(steps_come_before_the_encoder),
        SERVER_TEST(recordings_loop_and_never_outrun_their_rate),
        SERVER_TEST(a_stalled_viewer_skips_frames_and_delays_nobody),
        SERVER_TEST(an_input_that_goes_away_is_offline_until_it_is_back),
        SERVER_TEST(a_cameras_jpeg_passes_through_and_its_absence_shows),
        SERVER_TEST(a_camera_that_never_gives_a_frame_is_offline),
        SERVER_TEST(a_pipe_that_pauses_loses_no_later_frame),
        SERVER_TEST(standard_input_ends_on_its_last_frame),
        SERVER_TEST(only_a_server_with_nothing_to_hope_for_ends),
        SERVER_TEST(names_stay_text_and_passwords_stay_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
