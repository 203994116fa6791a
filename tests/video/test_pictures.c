/* What frames look like, beside what FFmpeg makes of them. */
#include "io/libjpeg_reference.h"
#include "video/clips.h"

#include <math.h>

#define EXACT "flags=neighbor+accurate_rnd+full_chroma_int"
#define TO_RGB "scale=" EXACT ",format=rgb24"

static double mean_difference(pxl_bytes a, pxl_bytes b)
{
    assert_int_equal(a.size, b.size);
    double sum = 0;
    for (size_t i = 0; i < a.size && i < b.size; i++)
        sum += abs(a.data[i] - b.data[i]);
    return sum / (double)a.size;
}

/* FFmpeg turns frames upright by itself. */
static pxl_bytes by_ffmpeg(const char *path, const char *options)
{
    require_program("ffmpeg");
    return succeeded(shell(text_of(FFMPEG "-flags unaligned -i '%s' -map 0:V:0 -fps_mode "
                                          "passthrough %s -f rawvideo -",
                                   path, options)))
        .output;
}

static pxl_bytes as_raw(const char *path)
{
    assert_ok(copy_input(path, SOURCE(.device = test_device), "out.raw", NULL));
    return read_file("out.raw");
}

static pxl_bytes first_as_jpeg(const char *path, const pxl_source_options *options)
{
    const pxl_jpeg_options best = {sizeof best, 100, .subsampling = PXL_SUBSAMPLING_444};
    pxl_source_options own = options ? *options : *SOURCE();
    own.device = test_device;
    own.max_frames = 1;
    assert_ok(copy_input(path, &own, "out.jpg", SINK(.jpeg = &best)));
    return reference_decode(read_file("out.jpg")).pixels;
}

static void assert_looks_like(const char *path, const char *filters, double tolerance)
{
    const double difference = mean_difference(
        first_as_jpeg(path, NULL), by_ffmpeg(path, text_of("-frames:v 1 -vf '%s'", filters)));
    if (!(difference < tolerance))
        fail_msg("%s differs by %.2f", path, difference);
}

static void real_clips_have_ffprobes_count_and_ffmpegs_colours(void **state)
{
    (void)state;
    static const char *const names[] = {"dog_bt709.mp4", "cars.h265", "size_change.h264"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *path = data_file(text_of("video/%s", names[i]));
        assert_int_equal(watch_whole(path, NULL).count, count_frames(path));
        assert_looks_like(path, TO_RGB, 0.6);
    }
    const viewing changing = watch_whole(data_file("video/size_change.h264"), NULL);
    assert_int_equal(changing.frames[48].layout.width, 848);
    assert_int_equal(changing.frames[49].layout.width, 424);
}

/* Every frame, so also the delayed ones at the end, and none from the audio or the cover. */
static void samples_are_ffmpegs_turned_and_cropped_alike(void **state)
{
    (void)state;
    static const char *const names[] = {
        "bt709.mp4",    "deep.mp4",      "422.mp4",       "444.mp4",     "interlaced.ts",
        "odd.webm",     "mpeg4.avi",     "trimmed.mp4",   "film.mp4",    "gap.mp4",
        "turned90.mp4", "turned180.mp4", "turned270.mp4", "cropped.h264"};
    for (size_t i = 0; i < COUNT(names); i++)
        assert_same_bytes(as_raw(clip(names[i])), by_ffmpeg(clip(names[i]), ""));
    assert_same_bytes(as_raw(clip("mirrored.h264")), by_ffmpeg(clip("h264.mp4"), "-vf hflip"));
    assert_int_equal(watch_whole(clip("cropped.h264"), NULL).frames[0].layout.width, 314);
    assert_int_equal(watch_whole(clip("turned90.mp4"), NULL).frames[0].layout.width, 180);
}

static void the_containers_count_is_ffprobes(void **state)
{
    (void)state;
    static const char *const names[] = {"long.mp4", "trimmed.mp4", "film.mp4"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const viewing all = watch_whole(clip(names[i]), NULL);
        assert_int_equal(all.count, count_frames(clip(names[i])));
        assert_int_equal(all.source.frame_count, all.count);
    }
}

static void colours_follow_the_tags_unless_overridden(void **state)
{
    (void)state;
    assert_looks_like(clip("bt709.mp4"), TO_RGB, 1);
    assert_looks_like(clip("bt601_full.mkv"), TO_RGB, 1);
    assert_looks_like(clip("deep.mp4"), TO_RGB, 1);
    const char *path = clip("bt709.mp4");
    const pxl_bytes overridden =
        first_as_jpeg(path, SOURCE(.matrix = PXL_MATRIX_BT601, .range = PXL_RANGE_FULL));
    assert_true(mean_difference(overridden, first_as_jpeg(path, NULL)) > 5);
    const char *told =
        "-frames:v 1 -vf scale=in_color_matrix=bt601:in_range=pc:" EXACT ",format=rgb24";
    assert_true(mean_difference(overridden, by_ffmpeg(path, told)) < 1);
}

static void formats_that_we_lack_are_converted(void **state)
{
    (void)state;
    require_program("ffmpeg");
    static const char *const names[] = {"12bit.mp4", "yuv444p16le.mkv", "gbrp10le.mkv", "bgr0.mkv",
                                        "palette.gif"};
    for (size_t i = 0; i < COUNT(names); i++)
        assert_looks_like(clip(names[i]), TO_RGB, 1);
    /* Where chroma must be resampled, it is interpolated. */
    assert_looks_like(clip("yuv411p.mkv"), "format=yuv422p," TO_RGB, 1);
    assert_looks_like(clip("yuv440p.mkv"), "format=yuv444p," TO_RGB, 1);
    assert_looks_like(clip("yuva420p.mkv"),
                      "scale=flags=bicubic+accurate_rnd+full_chroma_int,format=rgb24", 1);
    assert_looks_like(clip("gray10le.mkv"), "format=gray", 1);
    assert_true(watch_whole(clip("yuva420p.mkv"), NULL).frames[0].info.transparent);
}

static void pixels_are_made_square_before_they_are_turned(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *filter;
    } cases[] = {{"wide.mp4", "427:180"}, {"wide_turned.mp4", "180:427"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path = clip(cases[i].name);
        const pxl_bytes expected =
            by_ffmpeg(path, text_of("-vf scale=%s:flags=bicubic", cases[i].filter));
        assert_true(mean_difference(as_raw(path), expected) < 0.3);
    }
    const seen_frame narrow = watch_whole(clip("narrow.mkv"), NULL).frames[0];
    assert_int_equal(narrow.layout.width, 284);
    assert_true(fabs(narrow.info.stored_pixel_aspect - 8.0 / 9) < 1e-3);
}

/* zimg undoes the curves and changes the primaries, but rolls nothing off. So only what lies under
 * the knee can be compared. */
static void hdr_midtones_are_those_of_zimg(void **state)
{
    (void)state;
    require_program("ffmpeg");
    if (shell("ffmpeg -hide_banner -filters | grep -q zscale").status != 0)
        skip();
    succeeded(shell(FFMPEG "-f lavfi -i testsrc2=s=160x90 -frames:v 1 -vf format=yuv444p,lutrgb="
                           "r=val*.6:g=val*.6:b=val*.6,format=rgb24 -update 1 dim.ppm"));
    const pxl_bytes original = by_ffmpeg("dim.ppm", "");
    static const char *const curves[] = {"smpte2084", "arib-std-b67"};
    for (size_t i = 0; i < COUNT(curves); i++) {
        succeeded(shell(text_of(
            FFMPEG "-i dim.ppm -vf format=gbrp,zscale=tin=iec61966-2-1:pin=bt709:t=%s:p=bt2020:"
                   "m=bt2020nc:r=tv:npl=203:agamma=0,format=yuv444p10le -color_trc %s -colorspace "
                   "bt2020nc -c:v ffv1 hdr.mkv",
            curves[i], curves[i])));
        assert_true(mean_difference(first_as_jpeg("hdr.mkv", NULL), original) < 1);
    }
}

static void the_streams_peak_is_honoured(void **state)
{
    (void)state;
    const seen_frame usual = watch_whole(clip("pq.mp4"), NULL).frames[2];
    assert_int_equal(usual.info.stored_transfer, PXL_TRANSFER_PQ);
    assert_int_equal(usual.layout.format, PXL_FORMAT_YUV420P);
    assert_int_equal(usual.layout.range, PXL_RANGE_FULL);
    /* The two have the same samples, and only the first frame says how bright they get. */
    assert_same_bytes(by_ffmpeg(clip("pq.mp4"), ""), by_ffmpeg(clip("pq4000.mkv"), ""));
    assert_true(watch_whole(clip("pq4000.mkv"), NULL).frames[2].hash != usual.hash);
}

static void size_depth_and_tags_may_change_in_mid_stream(void **state)
{
    (void)state;
    const viewing all = watch_whole(clip("changing.hevc"), SOURCE(.device = test_device));
    assert_int_equal(all.count, 17);
    assert_same_frames(all.frames, watch_whole(clip("first.hevc"), NULL).frames, 5);
    assert_same_frames(all.frames + 5, watch_whole(clip("second.hevc"), NULL).frames, 4);
    assert_same_frames(all.frames + 12, all.frames, 5);
    assert_int_equal(all.frames[4].layout.matrix, PXL_MATRIX_BT709);
    assert_int_equal(all.frames[5].layout.matrix, PXL_MATRIX_BT601);
    assert_int_equal(all.frames[5].layout.format, PXL_FORMAT_YUV420P10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(real_clips_have_ffprobes_count_and_ffmpegs_colours),
        SCRATCH_TEST(samples_are_ffmpegs_turned_and_cropped_alike),
        SCRATCH_TEST(the_containers_count_is_ffprobes),
        SCRATCH_TEST(colours_follow_the_tags_unless_overridden),
        SCRATCH_TEST(formats_that_we_lack_are_converted),
        SCRATCH_TEST(pixels_are_made_square_before_they_are_turned),
        SCRATCH_TEST(hdr_midtones_are_those_of_zimg),
        SCRATCH_TEST(the_streams_peak_is_honoured),
        SCRATCH_TEST(size_depth_and_tags_may_change_in_mid_stream),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
