/* pixlane run, when all is well. */
#include "cli/shell.h"
#include "io/libjpeg_reference.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static reference_image write_photo(const char *path, unsigned width, unsigned height)
{
    const reference_image image = {width, height, 3,
                                   .pixels = noise((size_t)3 * width * height, width)};
    write_file(path, joined(bytes_of(text_of("P6 %u %u 255\n", width, height)), image.pixels));
    return image;
}

static void each_output_has_its_own_options(void **state)
{
    (void)state;
    reference_image image = write_photo("in.ppm", 67, 35);
    const outcome got = succeeded(shell(
        "pixlane run in.ppm -o a.jpg --output-options quality=30,optimize=no,restart=2 "
        "-o b.JPEG --output-options subsampling=4:4:4 -o - -o null: --quality=85 --optimize"));
    image.quality = 85;
    image.optimize = true;
    assert_same_bytes(read_file("a.jpg"), reference_encode(image));
    image.full_chroma = true;
    assert_same_bytes(got.output, reference_encode(image));
    assert_same_bytes(read_file("b.JPEG"),
                      reference_encode((reference_image){67, 35, 3, image.pixels, .quality = 30,
                                                         .restart_interval = 2}));
    assert_string_equal(listing("."), "a.jpg b.JPEG in.ppm");
}

static void raw_frames_from_a_pipe_become_numbered_files(void **state)
{
    (void)state;
    const size_t frame_bytes = 320 * 240 * 3 / 2;
    const pxl_bytes frames = noise(30 * frame_bytes, 1);
    write_file("in", frames);
    succeeded(
        shell("cat in | pixlane run - --size 320x240 --format yuvj420p -o 'o/{name}%02d.jpg'"));
    for (size_t i = 0; i < 30; i++) {
        const reference_image image = {
            320, 240, 3, {frames.data + i * frame_bytes, frame_bytes}, .is_yuv420 = true};
        assert_same_bytes(read_file(text_of("o/stdin%02zu.jpg", i + 1)), reference_encode(image));
    }
}

static void many_inputs_each_get_their_own_result(void **state)
{
    (void)state;
    mkdir("in", 0777);
    reference_image images[150];
    for (unsigned i = 0; i < COUNT(images); i++)
        images[i] = write_photo(text_of("in/%u é%%.ppm", i), i + 1, 9);
    succeeded(shell("pixlane run in/* -o 'listed/{name}.jpg'"));
    succeeded(shell("pixlane run in -o 'folder/{name}.jpg'"));
    succeeded(on_cpu("ulimit -n 200; pixlane run in/* in/* -o '{dir}2/{stream}.jpg'"));
    for (unsigned i = 0; i < COUNT(images); i++) {
        const pxl_bytes expected = reference_encode(images[i]);
        assert_same_bytes(read_file(text_of("listed/%u é%%.jpg", i)), expected);
        assert_same_bytes(read_file(text_of("folder/%u é%%.jpg", i)), expected);
    }
    assert_same_bytes(read_file("in2/299.jpg"), read_file("in2/149.jpg"));
}

static void a_memory_limit_is_shared_and_changes_no_byte(void **state)
{
    (void)state;
    const pxl_bytes expected = reference_encode(write_photo("in.ppm", 1500, 1000));
    succeeded(shell("pixlane run in.ppm -o a.jpg -o b.jpg --memory 24M"));
    assert_same_bytes(read_file("a.jpg"), expected);
    assert_same_bytes(read_file("b.jpg"), expected);
}

static void lists_are_read_as_editors_and_shells_save_them(void **state)
{
    (void)state;
    write_photo("a b.ppm", 1, 1);
    write_photo("é𝄞.ppm", 1, 1);
    const pxl_bytes lists[] = {
        LITERAL("a b.ppm\né𝄞.ppm"),
        LITERAL("\xEF\xBB\xBF\"a b.ppm\"\r\n\r\n  é𝄞.ppm \r\n"),
        LITERAL("a b.ppm\ré𝄞.ppm\r"),
        LITERAL("\xFF\xFE"
                "a\0 \0b\0.\0p\0p\0m\0\r\0\n\0\xE9\0\x34\xD8\x1E\xDD.\0p\0p\0m\0"),
    };
    for (size_t i = 0; i < COUNT(lists); i++) {
        write_file("list", lists[i]);
        succeeded(on_cpu(text_of("pixlane run --inputs-from %s -o '%zu/{name}.pgm'",
                                 i % 2 ? "list" : "- <list", i)));
        assert_string_equal(listing(text_of("%zu", i)), "a b.pgm é𝄞.pgm");
    }
    write_file("list", LITERAL("\n"));
    assert_refused(on_cpu("pixlane run --inputs-from list -o null:"), 1, "list: the list is empty");
}

static void options_choose_frames_for_all_inputs_or_for_one(void **state)
{
    (void)state;
    write_file("in.gray", noise(2000, 1));
    succeeded(on_cpu("pixlane run in.gray --input-options start=00:01:00.5,frames=2 in.gray "
                     "--size 1x1 --every 5 --duration 0.5 -o 'o/{stream}-{frame}-{time}.pgm'"));
    assert_string_equal(listing("o"), "0-0-0.000.pgm 0-10-0.400.pgm 0-5-0.200.pgm "
                                      "1-1513-60.520.pgm 1-1518-60.720.pgm");
}

static void the_test_picture_is_one_frame_unless_more_are_asked_for(void **state)
{
    (void)state;
    succeeded(shell("pixlane run test: -o 'a/{name}%d.jpg'"));
    assert_string_equal(listing("a"), "test1.jpg");
    const reference_image image = reference_decode(read_file("a/test1.jpg"));
    assert_int_equal(image.width, 1280);
    /* The yellow bar, after conversion from limited-range BT.709. */
    const uint8_t *yellow = image.pixels.data + (size_t)3 * (40 * 1280 + 240);
    assert_in_range(yellow[0], 189, 193);
    assert_in_range(yellow[1], 189, 193);
    assert_in_range(yellow[2], 0, 2);
    succeeded(on_cpu("pixlane run test: --size 8x8 --fps 100 --duration 0.03 -o b/%d.jpg"));
    assert_string_equal(listing("b"), "1.jpg 2.jpg 3.jpg");
}

static void the_summary_states_what_was_assumed(void **state)
{
    (void)state;
    write_file("in.yuv", noise((size_t)1280 * 3, 1));
    write_file("deep.pgm", LITERAL("P2 2 1 65535 12 3400"));
    const char *said = succeeded(on_cpu("pixlane run in.yuv --size 1280x2 -o a.jpg")).errors;
    assert_contains(said, "1 frame (1280x2 yuv420p) to a.jpg: ");
    assert_contains(said, "on cpu; assumed limited range and bt709\n");
    said = on_cpu("pixlane run in.yuv --size 1280x2 --range full --matrix BT.709 -o a.jpg").errors;
    assert_contains(said, "on cpu\n");
    assert_contains(on_cpu("pixlane run deep.pgm -o a.jpg").errors, "; display range 12:3400\n");
    assert_contains(on_cpu("pixlane run deep.pgm -o a.jpg --display-range 0:4095").errors,
                    "; display range 0:4095\n");
    assert_contains(on_cpu("pixlane run deep.pgm -o a.jpg --size 9x9").errors, "does not resize");
    assert_string_equal(succeeded(on_cpu("pixlane run deep.pgm -o a.jpg --quiet")).errors, "");

    said = succeeded(on_cpu("pixlane run test: --size 8x8 --frames 7 -o null: -q --stats")).errors;
    assert_contains(said, "upload    input\n     0         7      0 ");
    said = on_cpu("pixlane run test: --size 8x8 --frames 3 -o a.jpg/%d.jpg --stats").errors;
    assert_contains(said, "input\n     0         0      0 ");
    assert_null(strstr(on_cpu("pixlane run test: --fps 100000 -o null:").errors, "dropped"));
}

static void a_device_is_opened_only_if_needed_or_named(void **state)
{
    (void)state;
    const char *said =
        succeeded(shell("pixlane run test: --size 8x8 -o a.ppm --device auto")).errors;
    assert_null(strstr(said, " on "));
    assert_refused(shell("pixlane run test: -o b.ppm --device cuda:99"), 1, "cuda");
    assert_refused(shell("PIXLANE_DEVICE=cuda:99 pixlane run test: -o b.jpg"), 1, "cuda");
    assert_string_equal(listing("."), "a.ppm");
}

static void only_a_terminal_gets_a_progress_bar(void **state)
{
    (void)state;
    const char *line = "pixlane run test: --size 8x8 --fps 20 --frames 10 -o null:";
    assert_null(strchr(succeeded(on_cpu(line)).errors, '\r'));

    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        skip();
    const int held_open = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    succeeded(on_cpu(text_of("%s 2>%s", line, ptsname(terminal))));
    char shown[4096] = "";
    assert_true(read(terminal, shown, sizeof shown - 1) > 0);
    assert_contains(shown, "\r\033[K[=");
    assert_refused(on_cpu(text_of("pixlane run test: -o - >%s", ptsname(terminal))), 2,
                   "standard output is a terminal");
    close(held_open);
    close(terminal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_output_has_its_own_options),
        SCRATCH_TEST(raw_frames_from_a_pipe_become_numbered_files),
        SCRATCH_TEST(many_inputs_each_get_their_own_result),
        SCRATCH_TEST(a_memory_limit_is_shared_and_changes_no_byte),
        SCRATCH_TEST(lists_are_read_as_editors_and_shells_save_them),
        SCRATCH_TEST(options_choose_frames_for_all_inputs_or_for_one),
        SCRATCH_TEST(the_test_picture_is_one_frame_unless_more_are_asked_for),
        SCRATCH_TEST(the_summary_states_what_was_assumed),
        SCRATCH_TEST(a_device_is_opened_only_if_needed_or_named),
        SCRATCH_TEST(only_a_terminal_gets_a_progress_bar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
