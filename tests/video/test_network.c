/* Addresses and pipes, and giving up on them. The only server is the test's own. */
#include "video/clips.h"
#include "video/server.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* In scratch memory, so that a failed test leaves its threads nothing dangling on the stack. */
static server *serving(server settings)
{
    server *self = scratch_memory(sizeof *self);
    memcpy(self, &settings, sizeof settings);
    start_server(self);
    return self;
}

static const char *address_of(const char *scheme, const server *self, const char *path)
{
    return text_of("%s://127.0.0.1:%d/%s", scheme, self->port, path);
}

static void http_is_read_as_a_file_is(void **state)
{
    (void)state;
    const viewing expected = watch_whole(clip("index_last.mp4"), NULL);
    server *web = serving((server){.content = read_file(clip("index_last.mp4"))});
    const char *address = address_of("http", web, "my%20dog.mp4?token=a.b");
    const viewing all = watch(address, NULL);
    const viewing late = watch(address, SOURCE(.start = 3));
    const viewing absent = watch(address_of("http", web, "absent.mp4"), NULL);
    const pxl_status copied = copy_input(address, SOURCE(.max_frames = 1), "{name}.raw", NULL);
    stop_server(web);

    assert_string_equal(all.message, "");
    assert_int_equal(all.count, 120);
    assert_false(all.source.live);
    assert_same_frames(all.frames, expected.frames, 120);
    assert_int_equal(late.count, 30);
    assert_same_frames(late.frames, expected.frames + 90, 30);
    assert_int_equal(absent.status, PXL_ERROR_IO);
    assert_contains(absent.message, "absent.mp4: cannot open it: Server returned 404");
    assert_ok(copied);
    assert_string_equal(listing("."), "my%20dog.raw");
}

static void a_broken_download_gives_its_frames_and_a_failure(void **state)
{
    (void)state;
    const pxl_bytes file = read_file(clip("long.mkv"));
    server *web = serving((server){.content = file, .ends_at = file.size * 3 / 4});
    const viewing got = watch(address_of("http", web, "a.mkv"), NULL);
    stop_server(web);
    assert_in_range(got.count, 70, 110);
    assert_int_equal(got.failures, 1);
    assert_int_equal(got.status, PXL_ERROR_IO);
    assert_contains(got.message, "the connection broke");
}

static void rtsp_is_live(void **state)
{
    (void)state;
    server *camera = serving((server){.content = read_file(clip("camera.h264"))});
    const char *address = text_of("rtsp://me:secret@127.0.0.1:%d", camera->port);
    const viewing got = watch(address, SOURCE(.never_drop = true));
    const pxl_status copied = copy_input(address, SOURCE(.max_frames = 1), "{name}.raw", NULL);
    stop_server(camera);
    assert_string_equal(got.message, "");
    assert_true(got.source.live && !got.source.endless);
    assert_int_equal(got.count, 90);
    assert_same_frames(got.frames, watch_whole(clip("camera.h264"), NULL).frames, 90);
    assert_true(fabs(got.frames[60].info.time - 2) < 1e-3);
    assert_ok(copied);
    assert_string_equal(listing("."), "127.0.0.1.raw");
}

static void a_stalled_caller_gets_a_cameras_newest_frames(void **state)
{
    (void)state;
    server *camera = serving((server){.content = read_file(clip("camera.h264"))});
    pxl_source *source;
    pxl_frame *frame;
    pxl_source_info info = {.struct_size = sizeof info};
    assert_ok(pxl_source_open(address_of("rtsp", camera, "a"), NULL, &source));
    assert_ok(pxl_source_read(source, &frame));
    pxl_frame_release(&frame);
    for (int waits = 0; waits < 3000 && info.dropped_frames < 90 - 1 - 4; waits++) {
        usleep(10000);
        assert_ok(pxl_source_describe(source, &info));
    }
    for (uint64_t number = 86; number < 90; number++) {
        pxl_frame_info about = {.struct_size = sizeof about};
        assert_ok(pxl_source_read(source, &frame));
        assert_ok(pxl_frame_describe(frame, &about));
        assert_int_equal(about.number, number);
        pxl_frame_release(&frame);
    }
    assert_int_equal(pxl_source_read(source, &frame), PXL_END);
    pxl_source_close(&source);
    stop_server(camera);
}

static void a_password_stays_out_of_messages(void **state)
{
    (void)state;
    server *web = serving((server){.content = LITERAL("")});
    const viewing got =
        watch(text_of("http://me:p@ss:word@127.0.0.1:%d/absent.mp4", web->port), NULL);
    stop_server(web);
    assert_contains(got.message, "http://me:***@127.0.0.1:");
    assert_null(strstr(got.message, "word"));
}

static void a_live_stream_is_joined_at_its_next_key_frame(void **state)
{
    (void)state;
    const pxl_bytes whole = read_file(clip("camera.h264"));
    const uint8_t *first_picture = memmem(whole.data, whole.size, "\0\0\1\x65", 4);
    const pxl_bytes parameters = {whole.data, (size_t)(first_picture - whole.data)};
    const uint8_t *later = memmem(whole.data + whole.size / 6, whole.size / 2, "\0\0\1", 3);
    const pxl_bytes rest = {later, whole.size - (size_t)(later - whole.data)};
    server *camera = serving((server){.content = joined(parameters, rest)});
    const viewing got = watch(address_of("rtsp", camera, "a"), SOURCE(.never_drop = true));
    stop_server(camera);
    assert_string_equal(got.message, "");
    assert_int_equal(got.count, 60);
    assert_same_frames(got.frames, watch_whole(clip("camera.h264"), NULL).frames + 30, 60);
}

static void a_playlist_opens_no_address(void **state)
{
    (void)state;
    server *other = serving((server){.content = read_file(clip("long.ts"))});
    const char *list = text_of("#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n%s\n#EXT-X-ENDLIST\n",
                               address_of("http", other, "a.ts"));
    write_file("list.m3u8", bytes_of(list));
    write_file("session.sdp", LITERAL(DESCRIPTION));
    server *web = serving((server){.content = bytes_of(list)});
    const viewing got[] = {watch("list.m3u8", NULL), watch("session.sdp", NULL),
                           watch(address_of("http", web, "list.m3u8"), NULL)};
    const viewing unknown = watch(address_of("tcp", other, ""), NULL);
    stop_server(web);
    stop_server(other);
    for (size_t i = 0; i < COUNT(got); i++)
        assert_contains(got[i].message, "which pixlane does not follow");
    assert_contains(unknown.message, "addresses begin with http://");
    assert_int_equal(other->connections, 0);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static _Atomic double deadline;

static bool is_past_deadline(void *user)
{
    (void)user;
    return now() > deadline;
}

/* Reads until the input stalls, and cancels there. Left alone, a network read would end in a
 * failure of another kind, and a pipe's never. */
static pxl_status cancel_when_stalled(const char *name, size_t least_frames)
{
    pxl_source *source;
    deadline = least_frames ? INFINITY : now() + 0.2;
    pxl_status status = pxl_source_open(name, SOURCE(.cancel = is_past_deadline), &source);
    pxl_source_info info = {.struct_size = sizeof info};
    for (size_t count = 0; status == PXL_OK; count++) {
        pxl_source_describe(source, &info);
        if (count + info.dropped_frames >= least_frames && !pxl_source_wait(source, 0.1))
            deadline = now() + 0.1;
        pxl_frame *frame;
        status = pxl_source_read(source, &frame);
        pxl_frame_release(&frame);
    }
    pxl_source_close(&source);
    return status;
}

static void cancelling_ends_a_wait_for_a_server(void **state)
{
    (void)state;
    const pxl_bytes file = read_file(clip("long.mp4"));
    server *mute = serving((server){.is_mute = true});
    server *web = serving((server){.content = file, .ends_at = file.size * 3 / 4, .stalls = true});
    server *camera = serving((server){.content = read_file(clip("camera.h264")), .stalls = true});
    const double start = now();
    const pxl_status got[] = {cancel_when_stalled(address_of("http", mute, "a.mp4"), 0),
                              cancel_when_stalled(address_of("rtsp", mute, "a"), 0),
                              cancel_when_stalled(address_of("http", web, "a.mp4"), 50),
                              cancel_when_stalled(address_of("rtsp", camera, "a"), 50)};
    /* Closing must not have sat out the 30 s that a silent server is given. */
    const bool waited_it_out = now() - start >= 30;
    stop_server(mute);
    stop_server(web);
    stop_server(camera);
    for (size_t i = 0; i < COUNT(got); i++)
        assert_int_equal(got[i], PXL_ERROR_CANCELLED);
    assert_false(waited_it_out);
}

static void cancelling_ends_a_wait_for_a_pipe(void **state)
{
    (void)state;
    const pxl_bytes file = read_file(clip("long.mp4"));
    assert_int_equal(mkfifo("pipe", 0600), 0);
    /* Within the signature, within the header, and among the frames. */
    const size_t sizes[] = {3, 100, file.size * 3 / 4};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const int writer = open("pipe", O_RDWR);
        const size_t size = sizes[i];
        assert_true(fcntl(writer, F_SETPIPE_SZ, (int)file.size) > 0);
        assert_int_equal(write(writer, file.data, size), size);
        assert_int_equal(cancel_when_stalled("pipe", i == 2 ? 50 : 0), PXL_ERROR_CANCELLED);
        close(writer);
    }
}

int main(void)
{
    /* The servers are ours, and so must be reached directly. */
    unsetenv("http_proxy");
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(http_is_read_as_a_file_is),
        SCRATCH_TEST(a_broken_download_gives_its_frames_and_a_failure),
        SCRATCH_TEST(rtsp_is_live),
        SCRATCH_TEST(a_stalled_caller_gets_a_cameras_newest_frames),
        SCRATCH_TEST(a_password_stays_out_of_messages),
        SCRATCH_TEST(a_live_stream_is_joined_at_its_next_key_frame),
        SCRATCH_TEST(a_playlist_opens_no_address),
        SCRATCH_TEST(cancelling_ends_a_wait_for_a_server),
        SCRATCH_TEST(cancelling_ends_a_wait_for_a_pipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
