/* What all outputs share: names, whole files, and the life of a stream. */
#include "io/frames.h"
#include "io/libjpeg_reference.h"

#include <sys/stat.h>
#include <unistd.h>

#define TWO_FRAMES LITERAL("YUV4MPEG2 W1 H1 F8:1 Cmono\nFRAME\naFRAME\nb")

static void fields_in_names_are_filled(void **state)
{
    (void)state;
    mkdir("día 1", 0777);
    write_file("día 1/50%d {x}.take.y4m", TWO_FRAMES);
    static const struct {
        const char *name;
        const char *files;
    } cases[] = {
        {"%d.pgm", "1.pgm 2.pgm"},
        {"%03d%%.PGM", "001%.PGM 002%.PGM"},
        {"{frame}@{time}.pgm", "0@0.000.pgm 1@0.125.pgm"},
        {"{dir}-{name}-{stream}{channel}.raw", "día 1-50%d {x}.take-70.raw"},
        {"{{5%}} 12:30.yuv", "{5%} 12:30.yuv"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(copy_input("día 1/50%d {x}.take.y4m", SOURCE(.stream = 7),
                             text_of("made/%zu/%s", i, cases[i].name), NULL));
        assert_string_equal(listing(text_of("made/%zu", i)), cases[i].files);
    }
    assert_ok(copy_input("día 1/50%d {x}.take.y4m", NULL, "raw:misnamed.jpg", NULL));
    assert_same_bytes(read_file("misnamed.jpg"), LITERAL("ab"));
}

static void name_follows_the_files_of_a_sequence_unless_frames_are_counted(void **state)
{
    (void)state;
    mkdir("in", 0777);
    write_file("in/take_1.pgm", LITERAL("P5 1 1 255 a"));
    write_file("in/take_2.pgm", LITERAL("P5 1 1 255 b"));
    assert_ok(copy_input("in/", NULL, "a/{dir}-{name}.jpg", NULL));
    assert_string_equal(listing("a"), "in-take_1.jpg in-take_2.jpg");
    assert_ok(copy_input("in/", NULL, "b/{dir}-{name}%d.pgm", NULL));
    assert_string_equal(listing("b"), "work-in1.pgm work-in2.pgm");
    assert_ok(copy_input("in/take_%d.pgm", NULL, "c/{name}{frame}.pgm", NULL));
    assert_string_equal(listing("c"), "take0.pgm take1.pgm");
}

static void wrong_names_and_options_are_refused_at_once(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *words;
    } cases[] = {
        {"a.jgp", "did you mean 'jpg'?"},       {"folder/", "needs an extension"},
        {"y4n:-", "did you mean 'y4m'?"},       {"png:", "must follow the prefix"},
        {"{nmae}.jpg", "did you mean {name}?"}, {"{name.jpg", "never closed"},
        {"%099d.jpg", "at most 20 digits"},
    };
    pxl_sink *sink;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(pxl_sink_open(cases[i].name, NULL, &sink), PXL_ERROR_ARGUMENT, cases[i].words);
    assert_fails(pxl_sink_open("a.bmp", NULL, &sink), PXL_ERROR_UNSUPPORTED, "does not write bmp");
    assert_fails(pxl_sink_open("a.jpg", SINK(.background = 0x102030), &sink), PXL_ERROR_ARGUMENT,
                 "0xFFRRGGBB");
    assert_fails(pxl_sink_open("a.jpg", SINK(.display_low = 5), &sink), PXL_ERROR_ARGUMENT,
                 "display range");
    assert_null(sink);
}

static void a_failed_stream_leaves_old_files_and_only_whole_new_ones(void **state)
{
    (void)state;
    write_file("two.y4m", TWO_FRAMES);
    write_file("cut.y4m", joined(TWO_FRAMES, LITERAL("FRAME\n")));
    write_file("mixed.pgm", LITERAL("P5 1 1 255 aP5 2 1 255 bc"));
    mkdir("out", 0777);
    write_file("out/old.jpg", LITERAL("old"));
    assert_fails(copy_input("two.y4m", NULL, "out/old.jpg", NULL), PXL_ERROR_ARGUMENT,
                 "several frames");
    assert_fails(copy_input("two.y4m", NULL, "out/a.pgm", NULL), PXL_ERROR_ARGUMENT, "%04d");
    assert_fails(copy_input("cut.y4m", NULL, "out/a.y4m", NULL), PXL_ERROR_DATA, "cut off");
    assert_fails(copy_input("mixed.pgm", NULL, "out/a.raw", NULL), PXL_ERROR_UNSUPPORTED,
                 "frame 1 (2x1 gray) differs");
    assert_fails(copy_input("cut.y4m", NULL, "out/%d.jpg", NULL), PXL_ERROR_DATA, "cut off");
    assert_string_equal(listing("out"), "1.jpg 2.jpg old.jpg");
    assert_same_bytes(read_file("out/old.jpg"), LITERAL("old"));
}

static void replacing_keeps_links_and_permissions(void **state)
{
    (void)state;
    write_file("in.y4m", TWO_FRAMES);
    write_file("private", LITERAL("old"));
    assert_int_equal(chmod("private", 0600) | symlink("private", "link.raw"), 0);
    assert_fails(copy_input("in.y4m", NULL, "link.raw", SINK(.no_clobber = true)), PXL_ERROR_IO,
                 "link.raw exists already");
    assert_same_bytes(read_file("private"), LITERAL("old"));
    assert_ok(copy_input("in.y4m", NULL, "link.raw", NULL));
    assert_same_bytes(read_file("private"), LITERAL("ab"));
    struct stat about;
    assert_int_equal(stat("private", &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
    assert_ok(copy_input("in.y4m", NULL, "new.raw", SINK(.no_clobber = true)));
    assert_string_equal(listing("."), "in.y4m link.raw new.raw private");
}

static pxl_frame *frame_in(pxl_memory memory, pxl_bytes pixels)
{
    /* Bottom-up, as OpenGL gives rows. */
    const pxl_image_desc rows = {
        sizeof rows,    2, 2, PXL_FORMAT_GRAY8, .planes = {(void *)(pixels.data + 2)},
        .pitches = {-2}};
    const pxl_image_desc elsewhere = {sizeof elsewhere, 2, 2, PXL_FORMAT_GRAY8, .memory = memory};
    pxl_image *image;
    assert_ok(pxl_image_wrap(&rows, &image));
    if (memory != PXL_MEMORY_HOST) {
        pxl_image *wrapped = image;
        assert_ok(pxl_image_create(test_device, &elsewhere, &image));
        assert_ok(pxl_image_copy(image, wrapped));
        pxl_image_destroy(&wrapped);
    }
    pxl_frame *frame;
    assert_ok(pxl_frame_create(&image, NULL, &frame));
    assert_null(image);
    return frame;
}

static void the_callers_images_can_be_written_from_any_memory(void **state)
{
    (void)state;
    static const char *const names[] = {"a.raw", "a.ppm", "a.jpg"};
    for (pxl_memory memory = PXL_MEMORY_HOST; memory <= PXL_MEMORY_DEVICE; memory++) {
        pxl_frame *frame = frame_in(memory, LITERAL("cdab"));
        for (size_t i = 0; i < COUNT(names); i++) {
            pxl_sink *sink;
            assert_ok(pxl_sink_open(names[i], SINK(.device = memory ? test_device : NULL), &sink));
            assert_ok(pxl_sink_write(sink, frame));
            assert_ok(pxl_sink_finish(sink));
            pxl_sink_close(&sink);
        }
        pxl_frame_release(&frame);
        assert_same_bytes(read_file("a.raw"), LITERAL("abcd"));
        assert_same_bytes(read_file("a.ppm"), LITERAL("P6\n2 2\n255\naaabbbcccddd"));
        assert_same_bytes(read_file("a.jpg"),
                          reference_encode((reference_image){2, 2, 1, .pixels = LITERAL("abcd")}));
    }
}

static void frames_of_one_number_do_not_replace_each_other(void **state)
{
    (void)state;
    pxl_sink *sink;
    pxl_image *image;
    pxl_frame *frame;
    uint8_t pixel = 0;
    assert_ok(pxl_image_wrap(IMAGE(1, 1, PXL_FORMAT_GRAY8, .planes = {&pixel}), &image));
    assert_ok(pxl_frame_create(&image, NULL, &frame));
    assert_ok(pxl_sink_open("{frame}.pgm", NULL, &sink));
    assert_ok(pxl_sink_write(sink, frame));
    assert_fails(pxl_sink_write(sink, frame), PXL_ERROR_ARGUMENT, "two frames would be written");
    pxl_sink_close(&sink);
    pxl_frame_release(&frame);
}

static pxl_status refuse_once(void *refused, const char *path)
{
    if (*(bool *)refused)
        return PXL_OK;
    *(bool *)refused = true;
    return pxl_set_error(PXL_ERROR_IO, "not %s", path);
}

static void a_sink_takes_another_stream_after_a_failure(void **state)
{
    (void)state;
    bool refused = false;
    pxl_frame *frame = frame_in(PXL_MEMORY_HOST, LITERAL("abcd"));
    pxl_sink *sink;
    assert_ok(pxl_sink_open(
        "%d.jpg",
        SINK(.device = test_device, .max_in_flight = 4, .claim = refuse_once, .user = &refused),
        &sink));
    for (int i = 0; i < 3; i++)
        assert_ok(pxl_sink_write(sink, frame));
    assert_fails(pxl_sink_flush(sink), PXL_ERROR_IO, "not 1.jpg");
    assert_fails(pxl_sink_write(sink, frame), PXL_ERROR_ARGUMENT, "already failed");
    pxl_sink_abandon(sink);
    assert_string_equal(listing("."), "");

    assert_ok(pxl_sink_write(sink, frame));
    assert_ok(pxl_sink_finish(sink));
    pxl_sink_info info = {.struct_size = sizeof info};
    assert_ok(pxl_sink_describe(sink, &info));
    assert_int_equal(info.frames, 1);
    assert_int_equal(info.bytes, read_file("1.jpg").size);
    assert_ok(pxl_sink_write(sink, frame));
    pxl_frame_release(&frame);
    pxl_sink_close(&sink);
    assert_string_equal(listing("."), "1.jpg");
}

static uint64_t device_allocations(void)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    assert_ok(pxl_device_get_usage(test_device, &usage));
    return usage.allocations;
}

static void a_steady_stream_takes_nothing_more_from_the_device(void **state)
{
    (void)state;
    pxl_source *source;
    pxl_sink *sink;
    assert_ok(pxl_source_open("test:", SOURCE(.width = 64, .height = 64, .device = test_device),
                              &source));
    assert_ok(pxl_sink_open("null:", SINK(.device = test_device, .max_in_flight = 3), &sink));
    /* The sink holds three frames, this thread one, and the source's thread up to three. When it
     * first gets that far ahead is the scheduler's choice, so the seven are made now. */
    pxl_frame *held[7];
    for (size_t i = 0; i < 7; i++)
        assert_ok(pxl_source_read(source, &held[i]));
    for (size_t i = 0; i < 7; i++)
        pxl_frame_release(&held[i]);
    uint64_t settled = 0;
    for (int i = 0; i < 200; i++) {
        pxl_frame *frame;
        assert_ok(pxl_source_read(source, &frame));
        assert_ok(pxl_sink_write(sink, frame));
        pxl_frame_release(&frame);
        if (i == 50)
            settled = device_allocations();
    }
    assert_ok(pxl_sink_finish(sink));
    assert_int_equal(device_allocations(), settled);
    pxl_sink_close(&sink);
    pxl_source_close(&source);
    assert_string_equal(listing("."), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(fields_in_names_are_filled),
        SCRATCH_TEST(name_follows_the_files_of_a_sequence_unless_frames_are_counted),
        SCRATCH_TEST(wrong_names_and_options_are_refused_at_once),
        SCRATCH_TEST(a_failed_stream_leaves_old_files_and_only_whole_new_ones),
        SCRATCH_TEST(replacing_keeps_links_and_permissions),
        SCRATCH_TEST(the_callers_images_can_be_written_from_any_memory),
        SCRATCH_TEST(frames_of_one_number_do_not_replace_each_other),
        SCRATCH_TEST(a_sink_takes_another_stream_after_a_failure),
        SCRATCH_TEST(a_steady_stream_takes_nothing_more_from_the_device),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
