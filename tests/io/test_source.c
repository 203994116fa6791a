/* What all inputs share: choosing frames, sequences, reuse of memory, and the test picture. */
#include "io/frames.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_gray(const char *path, char value)
{
    write_file(path, bytes_of(text_of("P5 1 1 255 %c", value)));
}

static void frames_are_chosen_in_the_documented_order(void **state)
{
    (void)state;
    pxl_bytes clip = LITERAL("YUV4MPEG2 W1 H1 F10:1 Cmono\n");
    for (int i = 0; i < 20; i++)
        clip = joined(clip, bytes_of(text_of("FRAME\n%c", 'a' + i)));
    const struct {
        const pxl_source_options *options;
        const char *numbers;
        const char *pixels;
    } cases[] = {
        {SOURCE(.start = 1.7), "17 18 19", "rst"},
        {SOURCE(.start = 0.25, .duration = 0.3), "3 4 5", "def"},
        {SOURCE(.start = 0.1, .duration = 0.2), "1 2", "bc"},
        {SOURCE(.fps = 3), "0 4 7 10 14 17", "aehkor"},
        {SOURCE(.fps = 100, .max_frames = 3), "0 1 2", "abc"},
        {SOURCE(.every = 7), "0 7 14", "aho"},
        {SOURCE(.start = 0.5, .duration = 1.4, .fps = 5, .every = 2, .max_frames = 3), "5 9 13",
         "fjn"},
        {SOURCE(.start = 2), "", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const reading got = read_content(clip, cases[i].options);
        assert_ok(got.status);
        assert_string_equal(got.numbers, cases[i].numbers);
        assert_same_bytes(got.pixels, bytes_of(cases[i].pixels));
    }
}

static void fps_is_the_rate_of_input_without_timestamps(void **state)
{
    (void)state;
    const pxl_source_options *options =
        SOURCE(.width = 1, .height = 1, .format = PXL_FORMAT_GRAY8, .fps = 2, .start = 1);
    const reading got = read_content(LITERAL("abcde"), options);
    assert_same_bytes(got.pixels, LITERAL("cde"));
    assert_true(got.info.time == 2);
}

static void a_folder_is_read_in_natural_order(void **state)
{
    (void)state;
    mkdir("in", 0777);
    mkdir("in/folder.pgm", 0777);
    write_gray("in/shot10.PGM", 'e');
    write_gray("in/Shot9.pgm", 'd');
    write_file("in/shot2.pgm", LITERAL("P5 1 1 255 bP5 1 1 255 c"));
    write_gray("in/shot01.pgm", 'a');
    write_gray("in/shot100000000000000000000000.pgm", 'f');
    write_gray("in/._shot3.pgm", 'x');
    write_gray("in/notes.txt", 'x');
    assert_same_bytes(read_input("in/", NULL).pixels, LITERAL("abcdef"));
    assert_fails(read_input("in/folder.pgm", NULL).status, PXL_ERROR_IO, "the folder holds no");
}

static void a_pattern_takes_the_numbers_that_it_spells(void **state)
{
    (void)state;
    write_gray("5% 00.pgm", 'a');
    write_gray("5% 07.pgm", 'b');
    write_gray("5% 100.pgm", 'c');
    write_gray("5% 8.pgm", 'x');
    write_gray("5% 009.pgm", 'x');
    write_gray("5% 1b.pgm", 'x');
    assert_same_bytes(read_input("5%% %02d.pgm", NULL).pixels, LITERAL("abc"));
    assert_same_bytes(read_input("5% %d.pgm", NULL).pixels, LITERAL("xc"));
    assert_fails(read_input("6%d.pgm", NULL).status, PXL_ERROR_IO, "6%d.pgm: no file");
    write_gray("5% %d.pgm", 'z');
    assert_same_bytes(read_input("5% %d.pgm", NULL).pixels, LITERAL("z"));
}

static void threads_keep_a_long_sequence_in_order(void **state)
{
    (void)state;
    const pxl_bytes values = noise(300, 1);
    for (size_t i = 0; i < values.size; i++)
        write_file(text_of("%zu.pgm", i),
                   joined(LITERAL("P5 1 1 255 "), (pxl_bytes){values.data + i, 1}));
    assert_same_bytes(read_input(".", SOURCE(.threads = 8)).pixels, values);
    assert_string_equal(read_input(".", SOURCE(.threads = 8, .max_frames = 2)).numbers, "0 1");
}

static void a_sequence_goes_on_after_a_bad_file(void **state)
{
    (void)state;
    write_file("1.pgm", LITERAL("P5 9 9 255 a"));
    write_file("2.bmp", LITERAL("BM"));
    write_gray("3.pgm", 'a');
    pxl_source *source;
    pxl_frame *frame;
    pxl_frame_info info = {.struct_size = sizeof info};
    assert_ok(pxl_source_open(".", NULL, &source));
    assert_fails(pxl_source_read(source, &frame), PXL_ERROR_DATA, "./1.pgm: it is cut off");
    assert_fails(pxl_source_read(source, &frame), PXL_ERROR_UNSUPPORTED, "./2.bmp: ");
    assert_ok(pxl_source_read(source, &frame));
    pxl_frame *none;
    assert_int_equal(pxl_source_read(source, &none), PXL_END);
    pxl_source_close(&source);

    assert_ok(pxl_frame_describe(frame, &info));
    assert_int_equal(info.number, 2);
    pxl_frame_release(&frame);
    assert_null(frame);
}

static void a_released_frame_is_used_again_and_a_held_one_is_not(void **state)
{
    (void)state;
    write_file("in.gray", joined(LITERAL("a"), noise(200, 1)));
    pxl_source *source;
    pxl_frame *held;
    pxl_frame *frame = NULL;
    assert_ok(pxl_source_open("in.gray", SOURCE(.width = 1, .height = 1), &source));
    assert_ok(pxl_source_read(source, &held));
    assert_null(pxl_frame_image(held, 1));
    /* The caller's, two that wait, and one that is being read. */
    const pxl_image *used[4] = {0};
    for (int i = 0; i < 200; i++) {
        pxl_frame_release(&frame);
        assert_ok(pxl_source_read(source, &frame));
        size_t at = 0;
        while (at < COUNT(used) && used[at] && used[at] != pxl_frame_image(frame, 0))
            at++;
        assert_in_range(at, 0, COUNT(used) - 1);
        used[at % COUNT(used)] = pxl_frame_image(frame, 0);
    }
    pxl_source_close(&source);
    pxl_image_desc layout = {.struct_size = sizeof layout};
    assert_ok(pxl_image_describe(pxl_frame_image(held, 0), &layout));
    assert_memory_equal(layout.planes[0], "a", 1);
    pxl_frame_release(&frame);
    pxl_frame_release(&held);
}

static void the_test_picture_has_the_same_bars_in_every_format(void **state)
{
    (void)state;
    static const uint8_t bars[8][3] = {{191, 191, 191}, {191, 191, 0}, {0, 191, 191}, {0, 191, 0},
                                       {191, 0, 191},   {191, 0, 0},   {0, 0, 191},   {0, 0, 0}};
    for (pxl_format format = 1; pxl_format_describe(format); format++) {
        const pxl_format_info *info = pxl_format_describe(format);
        if (info->model == PXL_MODEL_GRAY || info->sample_type > PXL_SAMPLE_U16)
            continue;
        const pxl_source_options *options = SOURCE(.width = 321, .height = 33, .format = format,
                                                   .matrix = format % 4, .max_frames = 1);
        assert_ok(copy_input("test:", options, "bars.ppm", NULL));
        const uint8_t *row = read_input("bars.ppm", NULL).pixels.data;
        for (size_t i = 0; i < 24; i++) {
            const size_t sample = (i / 3 * 40 + 20) * 3 + i % 3;
            const int got = row[(sample + 1) * info->sample_bytes - 1];
            assert_in_range(abs(got - bars[i / 3][i % 3]), 0, 2);
        }
    }
}

static void the_test_picture_moves(void **state)
{
    (void)state;
    const reading got =
        read_input("test:", SOURCE(.width = 8, .height = 32, .format = PXL_FORMAT_GRAY8,
                                   .start = 0.04, .max_frames = 2));
    assert_true(got.source.endless);
    assert_string_equal(got.numbers, "1 2");
    assert_memory_not_equal(got.pixels.data, got.pixels.data + 256, 256);
    assert_memory_equal(got.pixels.data, got.pixels.data + 256 + 16, 256 - 16);
}

static bool is_set(void *flag)
{
    return *(const atomic_bool *)flag;
}

static void a_paced_source_waits_and_can_be_cancelled(void **state)
{
    (void)state;
    atomic_bool stop = false;
    pxl_source *source;
    pxl_frame *frame;
    assert_ok(pxl_source_open(
        "test:", SOURCE(.width = 8, .height = 8, .fps = 0.001, .cancel = is_set, .user = &stop),
        &source));
    assert_true(pxl_source_wait(source, 0));
    assert_ok(pxl_source_read(source, &frame));
    pxl_frame_release(&frame);
    assert_false(pxl_source_wait(source, 0.01));
    stop = true;
    assert_int_equal(pxl_source_read(source, &frame), PXL_ERROR_CANCELLED);
    assert_int_equal(pxl_source_read(source, &frame), PXL_END);
    pxl_source_close(&source);
}

static uint64_t read_number(pxl_source *source)
{
    pxl_frame *frame;
    pxl_frame_info about = {.struct_size = sizeof about};
    assert_ok(pxl_source_read(source, &frame));
    assert_ok(pxl_frame_describe(frame, &about));
    pxl_frame_release(&frame);
    return about.number;
}

static void a_live_source_keeps_the_newest_and_counts_the_rest(void **state)
{
    (void)state;
    for (int never_drop = 0; never_drop < 2; never_drop++) {
        pxl_source *source;
        assert_ok(pxl_source_open(
            "test:",
            SOURCE(.width = 8, .height = 8, .fps = 500, .duration = 0.2, .never_drop = never_drop),
            &source));
        const uint64_t last = read_number(source);
        pxl_source_info info = {.struct_size = sizeof info};
        for (int waits = 0; waits < (never_drop ? 30 : 3000) && info.dropped_frames < 95; waits++) {
            usleep(10000);
            assert_ok(pxl_source_describe(source, &info));
        }
        assert_true(info.live);
        /* Fewer than four are left only if the first read was itself one of the last four. */
        const uint64_t first_kept = never_drop || last > 95 ? last + 1 : 96;
        assert_int_equal(info.dropped_frames, first_kept - 1);
        for (uint64_t number = first_kept; number < 100; number++)
            assert_int_equal(read_number(source), number);
        pxl_frame *frame;
        assert_int_equal(pxl_source_read(source, &frame), PXL_END);
        pxl_source_close(&source);
    }
}

static void a_file_waits_for_a_slow_caller_and_fails_in_its_turn(void **state)
{
    (void)state;
    pxl_bytes content = LITERAL("YUV4MPEG2 W2 H1 Cmono\n");
    for (int i = 0; i < 20; i++)
        content = joined(content, LITERAL("FRAME\nab"));
    write_file("a.y4m", joined(content, LITERAL("FRAME\na")));
    pxl_source *source;
    assert_ok(pxl_source_open("a.y4m", NULL, &source));
    for (uint64_t number = 0; number < 20; number++) {
        assert_int_equal(read_number(source), number);
        usleep(2000);
    }
    pxl_frame *frame;
    assert_fails(pxl_source_read(source, &frame), PXL_ERROR_DATA, "after 20 whole frames");
    assert_int_equal(pxl_source_read(source, &frame), PXL_END);
    assert_int_equal(pxl_source_read(source, &frame), PXL_END);
    pxl_source_close(&source);
}

static void wrong_calls_are_refused(void **state)
{
    (void)state;
    const pxl_source_options *wrong[] = {
        SOURCE(.width = 8),      SOURCE(.width = 1, .height = UINT64_MAX),
        SOURCE(.format = 999),   SOURCE(.range = 7),
        SOURCE(.start = -1),     SOURCE(.fps = 1e300),
        &(pxl_source_options){0}};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_int_equal(read_input("test:", wrong[i]).status, PXL_ERROR_ARGUMENT);
    assert_fails(read_input(NULL, NULL).status, PXL_ERROR_ARGUMENT, "`name` is null");
    assert_fails(read_input("test:", SOURCE(.width = PXL_MAX_SIDE, .height = PXL_MAX_SIDE)).status,
                 PXL_ERROR_UNSUPPORTED, "this machine's memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(frames_are_chosen_in_the_documented_order),
        SCRATCH_TEST(fps_is_the_rate_of_input_without_timestamps),
        SCRATCH_TEST(a_folder_is_read_in_natural_order),
        SCRATCH_TEST(a_pattern_takes_the_numbers_that_it_spells),
        SCRATCH_TEST(threads_keep_a_long_sequence_in_order),
        SCRATCH_TEST(a_sequence_goes_on_after_a_bad_file),
        SCRATCH_TEST(a_released_frame_is_used_again_and_a_held_one_is_not),
        SCRATCH_TEST(the_test_picture_has_the_same_bars_in_every_format),
        SCRATCH_TEST(the_test_picture_moves),
        SCRATCH_TEST(a_paced_source_waits_and_can_be_cancelled),
        SCRATCH_TEST(a_live_source_keeps_the_newest_and_counts_the_rest),
        SCRATCH_TEST(a_file_waits_for_a_slow_caller_and_fails_in_its_turn),
        SCRATCH_TEST(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
