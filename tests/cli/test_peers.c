/* The command beside cjpeg and FFmpeg, on real photographs and video where they are at hand. */
#include "cli/shell.h"
#include "io/libjpeg_reference.h"

#define FFMPEG "ffmpeg -v error -nostdin -y "
#define EXACT "flags=neighbor+accurate_rnd+full_chroma_int"

static void require_png(void)
{
    if (strstr(on_cpu("pixlane run test: --size 1x1 -o png:-").errors, "no PNG support"))
        skip();
}

static double mean_difference(pxl_bytes a, pxl_bytes b)
{
    assert_int_equal(a.size, b.size);
    double sum = 0;
    for (size_t i = 0; i < a.size && i < b.size; i++)
        sum += abs(a.data[i] - b.data[i]);
    return sum / (double)a.size;
}

static void options_mean_what_cjpegs_do(void **state)
{
    (void)state;
    require_program("cjpeg");
    static const char *const pairs[][2] = {
        {"", "-quality 90"},
        {"--quality 1 --optimize", "-quality 1 -optimize"},
        {"--quality 100 --subsampling 444", "-quality 100 -sample 1x1"},
        {"--subsampling 422 --restart 3", "-quality 90 -sample 2x1 -restart 3B"},
        {"--subsampling gray", "-quality 90 -grayscale"},
    };
    succeeded(on_cpu("pixlane run test: --size 203x101 --format rgb24 -o in.ppm"));
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_same_bytes(
            succeeded(shell(text_of("pixlane run in.ppm -o - %s", pairs[i][0]))).output,
            succeeded(shell(text_of("cjpeg -baseline -dct int %s in.ppm", pairs[i][1]))).output);
}

static void the_kodak_photographs_get_libjpegs_bytes(void **state)
{
    (void)state;
    require_png();
    succeeded(shell(text_of("pixlane run '%s' -o %%d.jpg -o %%d.raw", data_file("kodak"))));
    for (int i = 1; i <= 24; i++) {
        const pxl_bytes file = read_file(text_of("%d.jpg", i));
        reference_image image = reference_decode(file);
        image.pixels = read_file(text_of("%d.raw", i));
        assert_same_bytes(file, reference_encode(image));
    }
}

static void a_photograph_decodes_as_in_ffmpeg(void **state)
{
    (void)state;
    require_program("ffmpeg");
    require_png();
    const char *photo = data_file("kodak/4.png");
    assert_same_bytes(succeeded(on_cpu(text_of("pixlane run '%s' -o raw:-", photo))).output,
                      succeeded(shell(text_of(FFMPEG "-i '%s' -f rawvideo -", photo))).output);
}

static void full_range_y4m_goes_to_jpeg_untouched(void **state)
{
    (void)state;
    const char *path = data_file("video/kodim03_full_range.y4m");
    const pxl_bytes file = read_file(path);
    const size_t size = (size_t)768 * 512 * 3 / 2;
    const reference_image planes = {
        768, 512, 3, {file.data + file.size - size, size}, .is_yuv420 = true};
    assert_same_bytes(succeeded(shell(text_of("pixlane run '%s' -o -", path))).output,
                      reference_encode(planes));
}

static void y4m_is_exchanged_with_ffmpeg_in_every_format(void **state)
{
    (void)state;
    require_program("ffmpeg");
    static const char *const formats[] = {"yuv420p",     "yuvj422p",    "yuv444p", "yuv420p10le",
                                          "yuv422p10le", "yuv444p10le", "gray",    "gray16le"};
    for (size_t i = 0; i < COUNT(formats); i++) {
        succeeded(on_cpu(text_of(FFMPEG "-f lavfi -i testsrc=s=34x17:d=0.12,format=%s -f rawvideo "
                                        "theirs.raw -strict -1 -f yuv4mpegpipe - | "
                                        "pixlane run - -o ours.raw -o ours.y4m",
                                 formats[i])));
        assert_same_bytes(read_file("ours.raw"), read_file("theirs.raw"));
        assert_same_bytes(succeeded(shell(FFMPEG "-i ours.y4m -f rawvideo -")).output,
                          read_file("theirs.raw"));
    }
}

static void a_real_clip_is_piped_in_with_ffmpegs_colours(void **state)
{
    (void)state;
    require_program("ffmpeg");
    const char *clip = data_file("video/dog_bt709.mp4");
    const outcome got = succeeded(shell(text_of(
        FFMPEG "-i '%s' -f yuv4mpegpipe - | pixlane run - --matrix bt709 -o %%04d.jpg --quality 98",
        clip)));
    assert_contains(got.errors, "96 frames (848x464 yuv420p)");
    const char *last_frame = text_of(FFMPEG "-i '%s' -vsync 0 -vf 'select=eq(n\\,95)", clip);
    const pxl_bytes rgb =
        succeeded(shell(text_of("%s,scale=" EXACT "' -pix_fmt rgb24 -f rawvideo -", last_frame)))
            .output;
    assert_true(mean_difference(reference_decode(read_file("0096.jpg")).pixels, rgb) < 1);
    const pxl_bytes ppm =
        succeeded(on_cpu(text_of("%s' -f yuv4mpegpipe - | pixlane run - --matrix bt709 -o ppm:-",
                                 last_frame)))
            .output;
    assert_true(mean_difference((pxl_bytes){ppm.data + ppm.size - rgb.size, rgb.size}, rgb) < 0.1);
}

/* `./dev bundle` decodes the clip for hosts that have no FFmpeg. */
static void a_real_clip_gets_the_same_bytes_as_on_the_cpu(void **state)
{
    (void)state;
    const char *clip = data_file("video/dog_bt709.mp4");
    const char *decode = text_of("cat '%s.y4m'", clip);
    if (shell(text_of("test -f '%s.y4m'", clip)).status != 0) {
        require_program("ffmpeg");
        decode = text_of(FFMPEG "-i '%s' -f yuv4mpegpipe -", clip);
    }
    const char *encode = text_of("%s | pixlane run - --matrix bt709 -o - --optimize", decode);
    const outcome got = succeeded(shell(encode));
    assert_contains(got.errors, "frames (848x464 yuv420p)");
    if (strstr(got.errors, " on cpu"))
        skip();
    assert_same_bytes(got.output, succeeded(on_cpu(encode)).output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(options_mean_what_cjpegs_do),
        SCRATCH_TEST(the_kodak_photographs_get_libjpegs_bytes),
        SCRATCH_TEST(a_photograph_decodes_as_in_ffmpeg),
        SCRATCH_TEST(full_range_y4m_goes_to_jpeg_untouched),
        SCRATCH_TEST(y4m_is_exchanged_with_ffmpeg_in_every_format),
        SCRATCH_TEST(a_real_clip_is_piped_in_with_ffmpegs_colours),
        SCRATCH_TEST(a_real_clip_gets_the_same_bytes_as_on_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
