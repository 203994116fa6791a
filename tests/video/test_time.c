/* Choosing frames by their timestamps. */
#include "video/clips.h"

#include <math.h>

static const char *numbers_of(viewing all)
{
    const char *numbers = "";
    for (size_t i = 0; i < all.count; i++)
        numbers = text_of("%s%s%d", numbers, i ? " " : "", (int)all.frames[i].info.number);
    return numbers;
}

static const char *chosen(const char *name, const pxl_source_options *options)
{
    return numbers_of(watch_whole(clip(name), options));
}

/* Key frames are 25 apart, and the frames just before them are coded after them. */
static void a_seek_gives_the_frames_that_reading_through_does(void **state)
{
    (void)state;
    static const char *const names[] = {"long.mp4",    "long.mkv",      "long.ts",
                                        "long.avi",    "long_h264.mp4", "gap.mp4",
                                        "trimmed.mp4", "changing.hevc"};
    static const size_t firsts[] = {1, 9, 10, 23, 24, 25, 26, 49, 50, 74, 101, 119};
    for (size_t i = 0; i < COUNT(names); i++) {
        const viewing all = watch_whole(clip(names[i]), NULL);
        assert_true(all.frames[0].info.time == 0);
        for (size_t j = 0; j < COUNT(firsts) && firsts[j] < all.count; j++) {
            const seen_frame *expected = &all.frames[firsts[j]];
            const viewing late =
                watch_whole(clip(names[i]),
                            SOURCE(.start = expected->info.time - j % 2 * 0.02, .max_frames = 3));
            if (late.count == 0 || late.frames[0].info.number != firsts[j])
                fail_msg("%s from frame %zu gives '%s'", names[i], firsts[j], numbers_of(late));
            assert_true(fabs(late.frames[0].info.time - expected->info.time) < 1e-9);
            assert_same_frames(late.frames, expected, late.count);
        }
        assert_int_equal(watch_whole(clip(names[i]), SOURCE(.start = 1e9)).count, 0);
    }
}

/* Decoding the ruined part would be reported. */
static void a_seek_does_not_decode_what_it_passes(void **state)
{
    (void)state;
    static const char *const names[] = {"long_h264.mp4", "long.ts"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const pxl_bytes file = read_file(clip(names[i]));
        memset((uint8_t *)file.data + file.size * 3 / 10, 0xFF, file.size / 10);
        write_file("ruined", file);
        assert_int_equal(watch("ruined", NULL).status, PXL_ERROR_DATA);
        const viewing late = watch_whole("ruined", SOURCE(.start = 3));
        assert_int_equal(late.count, 30);
        assert_same_frames(late.frames, watch_whole(clip(names[i]), NULL).frames + 90, 30);
    }
}

static void duration_and_rate_go_by_timestamp(void **state)
{
    (void)state;
    assert_string_equal(chosen("long.mp4", SOURCE(.start = 1, .duration = 0.1)), "30 31 32");
    assert_string_equal(chosen("long.ts", SOURCE(.fps = 1)), "0 30 60 90");
    assert_string_equal(chosen("long.mp4", SOURCE(.start = 0.5, .fps = 2, .every = 3)),
                        "15 60 105");
    assert_int_equal(watch_whole(clip("long.mp4"), SOURCE(.fps = 1000)).count, 120);
    /* Matroska rounds its times to milliseconds, some of them down. */
    assert_string_equal(chosen("long.mkv", SOURCE(.fps = 15, .duration = 0.4)), "0 2 4 6 8 10");
    assert_int_equal(watch_whole(clip("long.mkv"), SOURCE(.fps = 30)).count, 120);
    /* Frame 10 is at 1 s. */
    assert_string_equal(chosen("gap.mp4", SOURCE(.fps = 4, .duration = 1.6)), "0 8 10 18 25");
    assert_string_equal(chosen("gap.mp4", SOURCE(.start = 0.5, .duration = 0.55)), "10 11");
}

static void time_goes_on_where_timestamps_begin_again(void **state)
{
    (void)state;
    const pxl_bytes once = read_file(clip("long.ts"));
    write_file("twice.ts", joined(once, once));
    const viewing all = watch("twice.ts", NULL);
    assert_int_equal(all.count, 240);
    for (size_t i = 0; i < all.count; i++)
        assert_true(fabs(all.frames[i].info.time - (double)i / 30) < 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_seek_gives_the_frames_that_reading_through_does),
        SCRATCH_TEST(a_seek_does_not_decode_what_it_passes),
        SCRATCH_TEST(duration_and_rate_go_by_timestamp),
        SCRATCH_TEST(time_goes_on_where_timestamps_begin_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
