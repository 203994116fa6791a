/* The device under test beside the CPU. On CUDA that is NVDEC beside software. */
#include "video/clips.h"

#define MOST_ENCODED 20

static bool is_on(const char *backend)
{
    pxl_device_info info = {.struct_size = sizeof info};
    assert_ok(pxl_device_describe(test_device, &info));
    return strcmp(info.backend, backend) == 0;
}

static void encode_on(pxl_device *device, const char *path, const char *output)
{
    pxl_device *usual = test_device;
    test_device = device;
    const pxl_status status =
        copy_input(path, SOURCE(.device = device, .max_frames = MOST_ENCODED), output, NULL);
    test_device = usual;
    assert_ok(status);
}

static void compare_files_with_cpu(const char *path, size_t count)
{
    pxl_device *cpu;
    assert_ok(pxl_device_open("cpu", NULL, &cpu));
    encode_on(test_device, path, "ours/%d.jpg");
    encode_on(cpu, path, "cpu/%d.jpg");
    pxl_device_close(&cpu);
    for (size_t i = 1; i <= count && i <= MOST_ENCODED; i++)
        assert_same_bytes(read_file(text_of("ours/%zu.jpg", i)),
                          read_file(text_of("cpu/%zu.jpg", i)));
}

/* Returns how many frames came from NVDEC. */
static size_t compare_with_cpu(const char *path, const char *warning)
{
    const viewing ours = watch_whole(path, SOURCE(.device = test_device));
    const viewing plain = watch_whole(path, NULL);
    assert_int_equal(ours.count, plain.count);
    size_t by_nvdec = 0;
    for (size_t i = 0; i < ours.count; i++) {
        const seen_frame *frame = &ours.frames[i];
        if (frame->hash != plain.frames[i].hash)
            fail_msg("frame %zu of %s differs", i, path);
        assert_int_equal(frame->layout.matrix, plain.frames[i].layout.matrix);
        assert_int_equal(frame->layout.range, plain.frames[i].layout.range);
        assert_true(!frame->info.hardware_decoded || frame->layout.memory == PXL_MEMORY_DEVICE);
        by_nvdec += frame->info.hardware_decoded;
    }
    if (warning && is_on("cuda")) {
        assert_contains(ours.warnings, text_of("%s: decoding in software, since", path));
        assert_contains(ours.warnings, warning);
    } else {
        assert_string_equal(ours.warnings, "");
        assert_int_equal(by_nvdec, is_on("cuda") ? ours.count : 0);
    }
    compare_files_with_cpu(path, ours.count);
    return by_nvdec;
}

static void require_gpu(void)
{
    if (is_on("cpu"))
        skip();
}

static void every_kind_of_clip_gets_the_cpus_bytes(void **state)
{
    (void)state;
    require_gpu();
    static const char *const names[] = {
        "bt709.mp4",     "bt601_full.mkv", "deep.mp4",      "444.mp4",         "wide.mp4",
        "narrow.mkv",    "hlg.mp4",        "pq.mp4",        "pq4000.mkv",      "turned90.mp4",
        "turned180.mp4", "turned270.mp4",  "phone.mov",     "wide_turned.mp4", "h264.mp4",
        "interlaced.ts", "cropped.h264",   "mirrored.h264", "vp9.webm",        "long_h264.mp4",
        "long.ts",       "trimmed.mp4",    "baseline.mp4",  "vp9_deep.webm",   "long.avi"};
    for (size_t i = 0; i < COUNT(names); i++)
        compare_with_cpu(clip(names[i]), NULL);
}

static void real_clips_get_the_cpus_bytes(void **state)
{
    (void)state;
    require_gpu();
    compare_with_cpu(data_file("video/dog_bt709.mp4"), NULL);
    compare_with_cpu(data_file("video/cars.h265"), NULL);
    compare_with_cpu(data_file("video/size_change.h264"), NULL);
}

static void what_nvdec_cannot_take_is_decoded_in_software_with_a_warning(void **state)
{
    (void)state;
    require_gpu();
    assert_int_equal(compare_with_cpu(clip("mpeg4.avi"), "this is mpeg4"), 0);
    assert_int_equal(compare_with_cpu(clip("422_turned.mp4"), "yuv422p10le"), 0);
    assert_int_equal(compare_with_cpu(clip("12bit.mp4"), "yuv420p12le"), 0);
    assert_int_equal(compare_with_cpu(clip("odd.webm"), "odd sizes"), 0);
    assert_int_equal(compare_with_cpu(clip("tiny.mp4"), "not within range"), 0);
    assert_int_equal(compare_with_cpu(clip("gray.mkv"), "only in colour"), 0);
    assert_int_equal(compare_with_cpu(clip("gray.ts"), "only in colour"), 0);
    assert_int_equal(compare_with_cpu(clip("lossless.mp4"), "High profile"), 0);
    /* Only its three smallest frames. */
    assert_int_equal(compare_with_cpu(clip("changing.hevc"), "NVDEC cannot take"),
                     is_on("cuda") ? 14 : 0);
}

static void other_formats_are_written_from_frames_on_the_device(void **state)
{
    (void)state;
    require_gpu();
    static const char *const outputs[] = {"y4m:out", "raw:out", "ppm:%d"};
    for (size_t i = 0; i < COUNT(outputs); i++) {
        const char *written = i < 2 ? "out" : "3";
        assert_ok(copy_input(clip("phone.mov"), SOURCE(.device = test_device), outputs[i], NULL));
        const pxl_bytes ours = read_file(written);
        assert_ok(copy_input(clip("phone.mov"), NULL, outputs[i], NULL));
        assert_same_bytes(ours, read_file(written));
    }
}

static void seeking_and_damage_work_on_the_device(void **state)
{
    (void)state;
    require_gpu();
    const viewing all = watch_whole(clip("long.mp4"), NULL);
    const viewing late = watch_whole(clip("long.ts"), SOURCE(.device = test_device, .start = 2.4));
    assert_int_equal(late.count, 48);
    assert_same_frames(late.frames, all.frames + 72, 48);

    const pxl_bytes whole = read_file(clip("long.mp4"));
    write_file("cut.mp4", (pxl_bytes){whole.data, whole.size / 2});
    const viewing cut = watch("cut.mp4", SOURCE(.device = test_device));
    assert_int_equal(cut.status, PXL_ERROR_DATA);
    assert_int_equal(cut.count, watch("cut.mp4", NULL).count);
    assert_same_frames(cut.frames, all.frames, 40);
}

static void a_tight_memory_limit_keeps_video_on_the_host(void **state)
{
    (void)state;
    const char *line = text_of("pixlane run '%s' -o -", clip("phone.mov"));
    const outcome got = succeeded(shell(text_of("%s --memory 4M", line)));
    assert_null(strstr(got.errors, "decoded by NVDEC"));
    assert_same_bytes(got.output, succeeded(on_cpu(line)).output);
}

/* There are more of them than NVDEC has surfaces. */
static void frames_may_be_kept_and_outlive_their_source(void **state)
{
    (void)state;
    pxl_frame *frames[120];
    pxl_source *source;
    assert_ok(pxl_source_open(clip("long.mp4"), SOURCE(.device = test_device), &source));
    for (size_t i = 0; i < COUNT(frames); i++)
        assert_ok(pxl_source_read(source, &frames[i]));
    pxl_source_close(&source);
    pxl_sink *sink;
    assert_ok(pxl_sink_open("kept.raw", NULL, &sink));
    for (size_t i = 0; i < COUNT(frames); i++) {
        assert_ok(pxl_sink_write(sink, frames[i]));
        pxl_frame_release(&frames[i]);
    }
    assert_ok(pxl_sink_finish(sink));
    pxl_sink_close(&sink);
    assert_ok(copy_input(clip("long.mp4"), NULL, "plain.raw", NULL));
    assert_same_bytes(read_file("kept.raw"), read_file("plain.raw"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_kind_of_clip_gets_the_cpus_bytes),
        SCRATCH_TEST(real_clips_get_the_cpus_bytes),
        SCRATCH_TEST(what_nvdec_cannot_take_is_decoded_in_software_with_a_warning),
        SCRATCH_TEST(other_formats_are_written_from_frames_on_the_device),
        SCRATCH_TEST(seeking_and_damage_work_on_the_device),
        SCRATCH_TEST(a_tight_memory_limit_keeps_video_on_the_host),
        SCRATCH_TEST(frames_may_be_kept_and_outlive_their_source),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
