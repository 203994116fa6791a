/* Video that is damaged, is no video, or points elsewhere. */
#include "video/clips.h"

#include <sys/stat.h>

static const char *const long_clips[] = {"long.mp4", "long_h264.mp4", "long.mkv", "long.ts",
                                         "long.avi"};

static void assert_one_failure(viewing got, const char *name, pxl_status status, const char *words)
{
    if (got.failures != 1 || got.status != status)
        fail_msg("%s: %zu failures, status %d: %s", name, got.failures, got.status, got.message);
    assert_int_equal(strncmp(got.message, name, strlen(name)), 0);
    assert_contains(got.message, words);
}

static void a_clip_cut_short_gives_what_it_has_and_one_failure(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(long_clips); i++) {
        const char *name = long_clips[i];
        const pxl_bytes whole = read_file(clip(name));
        write_file(name, (pxl_bytes){whole.data, whole.size * 6 / 10 | 1});
        const viewing cut = watch(name, NULL);
        assert_one_failure(cut, name, PXL_ERROR_DATA, "damaged or cut off");
        assert_same_frames(cut.frames, watch_whole(clip(name), NULL).frames, 50);
        assert_int_equal(cut.count, count_frames(name));
    }
}

static void frames_after_damage_are_given_too(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(long_clips); i++) {
        const char *name = long_clips[i];
        const pxl_bytes file = read_file(clip(name));
        memcpy((uint8_t *)file.data + file.size / 4, noise(4000, 1).data, 4000);
        write_file(name, file);
        const viewing whole = watch_whole(clip(name), NULL);
        for (uint32_t threads = 1; threads < 10; threads += 7) {
            const viewing got = watch(name, SOURCE(.threads = threads));
            assert_one_failure(got, name, PXL_ERROR_DATA, "damaged");
            assert_in_range(got.count, 60, 120);
            assert_same_frames(got.frames + got.count - 15, whole.frames + 105, 15);
            /* The decoder has run into the damage by then, but the reader has not. */
            assert_int_equal(watch_whole(name, SOURCE(.threads = threads, .max_frames = 16)).count,
                             16);
        }
    }
}

static void a_recording_may_begin_between_key_frames(void **state)
{
    (void)state;
    const pxl_bytes whole = read_file(clip("long_h264.ts"));
    const size_t missed = whole.size / 10 / 188 * 188;
    write_file("late.ts", (pxl_bytes){whole.data + missed, whole.size - missed});
    const viewing got = watch_whole("late.ts", NULL);
    assert_int_equal(got.count, 95);
    assert_same_frames(got.frames, watch_whole(clip("long_h264.ts"), NULL).frames + 25, 95);
}

static void what_holds_no_video_is_told_so(void **state)
{
    (void)state;
    const pxl_bytes index_last = read_file(clip("index_last.mp4"));
    const struct {
        const char *name;
        pxl_bytes content;
        const char *words;
    } cases[] = {
        {"song.m4a", read_file(clip("song.m4a")), "no video, only audio and cover art"},
        {"cut.mp4", {index_last.data, index_last.size / 2}, "moov atom not found"},
        {"noise.mkv", noise(5000, 2), "damaged"},
        {"noise", noise(50000, 3), "it is not JPEG, PNG, TIFF, PNM, Y4M or video"},
        {"notes.txt", bytes_of(text_of("%2000s", "words")),
         "it is not JPEG, PNG, TIFF, PNM, Y4M or video"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_file(cases[i].name, cases[i].content);
        assert_one_failure(watch(cases[i].name, NULL), cases[i].name, PXL_ERROR_DATA,
                           cases[i].words);
    }
}

static void a_file_is_not_taken_for_the_jpeg_inside_it(void **state)
{
    (void)state;
    succeeded(on_cpu("pixlane run test: --size 160x120 -o preview.jpg"));
    succeeded(
        shell("(echo ZISRAWFILE; cat preview.jpg; head -c 9000 /dev/zero) >one.czi && "
              "(echo %PDF-1.4; cat preview.jpg preview.jpg preview.jpg preview.jpg) >all.pdf"));
    assert_one_failure(watch("one.czi", NULL), "one.czi", PXL_ERROR_DATA, "it is not JPEG");
    assert_one_failure(watch("all.pdf", NULL), "all.pdf", PXL_ERROR_DATA, "it is not JPEG");
}

static void a_playlist_opens_no_other_file(void **state)
{
    (void)state;
    write_file("private.ts", read_file(clip("long.ts")));
    write_file("a.mp4", LITERAL("ffconcat version 1.0\nfile private.ts\n"));
    write_file("b.m3u8", LITERAL("#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-MEDIA-SEQUENCE:0\n"
                                 "#EXTINF:4,\nprivate.ts\n#EXT-X-ENDLIST\n"));
    assert_one_failure(watch("a.mp4", NULL), "a.mp4", PXL_ERROR_UNSUPPORTED, "does not follow");
    assert_one_failure(watch("b.m3u8", NULL), "b.m3u8", PXL_ERROR_UNSUPPORTED, "does not follow");
    /* Nor does a name that FFmpeg would take for an instruction. */
    assert_one_failure(watch("concat:private.ts", NULL), "concat:", PXL_ERROR_IO, "cannot open");
    write_file("concat:private.ts", read_file(clip("h264.mp4")));
    assert_int_equal(watch_whole("concat:private.ts", NULL).count, 12);
}

static void the_limit_on_a_frame_holds(void **state)
{
    (void)state;
    const char *path = clip("deep.mp4");
    assert_one_failure(watch(path, SOURCE(.max_frame_bytes = 1000)), path, PXL_ERROR_UNSUPPORTED,
                       "larger than the limit");
    assert_one_failure(watch(path, SOURCE(.max_frame_bytes = 100000)), path, PXL_ERROR_UNSUPPORTED,
                       "larger than the limit");
    assert_int_equal(watch_whole(path, SOURCE(.max_frame_bytes = 172800)).count, 6);
}

static void a_video_in_a_sequence_is_reported_and_passed_over(void **state)
{
    (void)state;
    mkdir("in", 0777);
    write_file("in/1.gif", read_file(clip("palette.gif")));
    write_file("in/2.pgm", LITERAL("P5 1 1 255 a"));
    const viewing got = watch("in", NULL);
    assert_one_failure(got, "in/1.gif", PXL_ERROR_UNSUPPORTED, "an input of its own");
    assert_int_equal(got.count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_clip_cut_short_gives_what_it_has_and_one_failure),
        SCRATCH_TEST(frames_after_damage_are_given_too),
        SCRATCH_TEST(a_recording_may_begin_between_key_frames),
        SCRATCH_TEST(what_holds_no_video_is_told_so),
        SCRATCH_TEST(a_file_is_not_taken_for_the_jpeg_inside_it),
        SCRATCH_TEST(a_playlist_opens_no_other_file),
        SCRATCH_TEST(the_limit_on_a_frame_holds),
        SCRATCH_TEST(a_video_in_a_sequence_is_reported_and_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
