/* Video through the command and the example. */
#include "video/clips.h"

#include <stdio.h>

static void a_clip_becomes_files_with_one_line_said(void **state)
{
    (void)state;
    const outcome got =
        succeeded(shell(text_of("pixlane run '%s' -o out/%%d.jpg", clip("phone.mov"))));
    assert_refused(got, 0, "3 frames (180x320 yuv420p)");
    assert_contains(got.errors, "tone-mapped from HLG");
    assert_string_equal(listing("out"), "1.jpg 2.jpg 3.jpg");

    succeeded(shell(text_of("video_to_jpeg '%s' example/%%d.jpg", clip("phone.mov"))));
    assert_string_equal(listing("example"), listing("out"));
    assert_same_bytes(read_file("example/3.jpg"), read_file("out/3.jpg"));
}

static void a_clip_is_resized_as_ffmpeg_would(void **state)
{
    (void)state;
    require_program("ffmpeg");
    succeeded(shell(FFMPEG "-f lavfi -i testsrc2=size=1280x720:duration=0.12 clip.mp4"));
    succeeded(shell("pixlane run clip.mp4 -f resize:width=640 -o out/%04d.jpg"));
    assert_string_equal(listing("out"), "0001.jpg 0002.jpg 0003.jpg");
    succeeded(
        shell(FFMPEG "-i clip.mp4 -vf scale=640:360:flags=bilinear:in_color_matrix=bt709 %d.ppm"));
    const pxl_bytes ours = read_input("out/0003.jpg", NULL).pixels;
    const pxl_bytes theirs = read_input("3.ppm", NULL).pixels;
    assert_int_equal(ours.size, theirs.size);
    uint64_t difference = 0;
    for (size_t i = 0; i < ours.size; i++)
        difference += (uint64_t)abs(ours.data[i] - theirs.data[i]);
    assert_in_range(difference, 0, 4 * ours.size - 1);
}

/* FFmpeg has much to say about this file, and none of it may show. */
static void damage_is_one_line_and_status_1(void **state)
{
    (void)state;
    const pxl_bytes file = read_file(clip("long_h264.mp4"));
    write_file("cut.mp4", (pxl_bytes){file.data, file.size / 2});
    const size_t count = watch("cut.mp4", NULL).count;
    assert_refused(on_cpu("pixlane run cut.mp4 -o out/%03d.jpg"), 1, "cut.mp4: after ");
    assert_int_equal(strlen(listing("out")) + 1, count * strlen("001.jpg "));
    assert_int_equal(shell("video_to_jpeg cut.mp4 example/%03d.jpg").status, 1);
    assert_string_equal(listing("example"), listing("out"));
}

static void damage_after_the_duration_is_of_no_concern(void **state)
{
    (void)state;
    const pxl_bytes file = read_file(clip("camera.h264"));
    write_file("whole.h264", file);
    require_program("ffmpeg");
    succeeded(shell("ffmpeg -v error -r 30 -i whole.h264 -c copy -movflags faststart whole.mp4"));
    write_file("cut.mp4", (pxl_bytes){read_file("whole.mp4").data, file.size / 2});
    const size_t count = watch("cut.mp4", NULL).count;
    const char *line = "pixlane run cut.mp4 -o out.y4m --duration";
    assert_refused(on_cpu(text_of("%s %zu", line, count)), 1, "cut.mp4: after ");
    succeeded(on_cpu(text_of("%s %f", line, ((double)count - 1.1) / 30)));
}

static void a_pipe_gives_what_a_file_does(void **state)
{
    (void)state;
    static const char *const names[] = {"long.mp4", "long.mkv", "long.ts", "camera.h264"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *path = clip(names[i]);
        assert_ok(copy_input(path, SOURCE(.start = 2.5), "file.raw", NULL));
        succeeded(on_cpu(text_of("cat '%s' | pixlane run - --start 2.5 -o pipe.raw", path)));
        assert_same_bytes(read_file("pipe.raw"), read_file("file.raw"));
    }
    const char *index_last = clip("index_last.mp4");
    assert_refused(on_cpu(text_of("cat '%s' | pixlane run - -o null:", index_last)), 1,
                   "faststart");
    succeeded(on_cpu(text_of("<'%s' pixlane run - -o null:", index_last)));
}

static void info_describes_video(void **state)
{
    (void)state;
    const char *line = text_of("cd '%s' && pixlane info phone.mov wide.mp4 long.mkv", clip(""));
    assert_string_equal(succeeded(shell(line)).printed,
                        "phone.mov: video (hevc in mp4), 180x320 yuv420p, full range, bt601, 3 "
                        "frames at 30 fps (0.100 s), tone-mapped from HLG, turned 90 degrees "
                        "clockwise\n"
                        "wide.mp4: video (hevc in mp4), 427x180 yuv420p, limited range, bt709, 3 "
                        "frames at 30 fps (0.100 s), stretched from a pixel aspect of 1.333\n"
                        "long.mkv: video (hevc in matroska), 256x144 yuv420p, limited range, bt601 "
                        "(assumed), 120 frames at 30 fps (4.000 s)\n");
    assert_contains(succeeded(shell(text_of("%s --json", line))).printed,
                    "\"container\": \"mp4\", \"codec\": \"hevc\", \"duration\": 0.1, "
                    "\"frames_estimated\": false, \"live\": false, \"transfer\": \"HLG\", "
                    "\"pixel_aspect\": 1, \"rotation\": 90, \"mirrored\": false}");
}

static void ffmpeg_is_loaded_only_for_video(void **state)
{
    (void)state;
    const char *traced = "LD_DEBUG=libs pixlane run";
    assert_contains(
        succeeded(on_cpu(text_of("%s '%s' -o %%d.jpg", traced, clip("tiny.mp4")))).errors,
        "libavcodec");
    assert_null(strstr(succeeded(on_cpu(text_of("%s 1.jpg -o a.ppm", traced))).errors, "libav"));
}

static void a_missing_module_names_what_to_install(void **state)
{
    (void)state;
    succeeded(shell("from=$(dirname \"$(command -v pixlane)\") && "
                    "cp -P \"$from\"/pixlane \"$from\"/libpixlane*.so* ."));
    assert_refused(on_cpu(text_of("./pixlane run '%s' -o null:", clip("tiny.mp4"))), 1,
                   "libavformat-dev");
}

/* The stand-in driver runs our kernels, but has no NVDEC. */
static void cuda_without_nvdec_says_so_and_gives_the_same_bytes(void **state)
{
    (void)state;
    const char *line = text_of("pixlane run '%s' -o -", clip("phone.mov"));
    const outcome got = succeeded(
        shell(text_of("STAND_IN_CUDA=name=A LD_LIBRARY_PATH='%s':$LD_LIBRARY_PATH %s --device cuda",
                      clip("../drivers/cuda"), line)));
    assert_contains(got.errors, "phone.mov: decoding in software, since");
    assert_contains(got.errors, "on cuda:0");
    assert_same_bytes(got.output, succeeded(on_cpu(line)).output);
}

static void each_clip_has_only_its_share_of_the_memory(void **state)
{
    (void)state;
    /* 320x180 pixels need 5.8 MB to be turned on the device, and a second stream takes half. */
    const char *run = text_of("STAND_IN_CUDA=name=A LD_LIBRARY_PATH='%s':$LD_LIBRARY_PATH pixlane "
                              "run '%s' --stats -o null: --device cuda --memory 10M",
                              clip("../drivers/cuda"), clip("phone.mov"));
    const char *on_device = text_of("none      %s", clip("phone.mov"));
    assert_contains(succeeded(shell(run)).errors, on_device);
    const outcome shared =
        succeeded(shell(text_of("%s --input-options fps=9,size=8x8 test:", run)));
    assert_null(strstr(shared.errors, on_device));
}

/* Keeping even a kilobyte for each frame would show. */
static void memory_stays_flat_on_a_long_clip(void **state)
{
    (void)state;
#ifdef PXL_SANITIZED
    skip();
#endif
    const pxl_bytes once = read_file(clip("third.hevc"));
    FILE *file = fopen("long.hevc", "wb");
    assert_non_null(file);
    for (size_t i = 0; i < 5000; i++)
        fwrite(once.data, 1, once.size, file);
    assert_int_equal(fclose(file), 0);
    const long early =
        succeeded(on_cpu("pixlane run long.hevc -o null: --frames 3000")).peak_kilobytes;
    const outcome late = succeeded(on_cpu("pixlane run long.hevc -o null:"));
    assert_contains(late.errors, "15000 frames");
    assert_in_range(late.peak_kilobytes, 1, early + 6000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_clip_becomes_files_with_one_line_said),
        SCRATCH_TEST(a_clip_is_resized_as_ffmpeg_would),
        SCRATCH_TEST(damage_is_one_line_and_status_1),
        SCRATCH_TEST(damage_after_the_duration_is_of_no_concern),
        SCRATCH_TEST(a_pipe_gives_what_a_file_does),
        SCRATCH_TEST(info_describes_video),
        SCRATCH_TEST(ffmpeg_is_loaded_only_for_video),
        SCRATCH_TEST(a_missing_module_names_what_to_install),
        SCRATCH_TEST(cuda_without_nvdec_says_so_and_gives_the_same_bytes),
        SCRATCH_TEST(each_clip_has_only_its_share_of_the_memory),
        SCRATCH_TEST(memory_stays_flat_on_a_long_clip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
