/* pixlane run, when an input, an output or the user stops it. */
#include "cli/shell.h"
#include "io/libjpeg_reference.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIXEL LITERAL("P5 1 1 255 a")

static void bad_input_gets_one_sentence_and_leaves_nothing(void **state)
{
    (void)state;
    const struct {
        const char *name;
        pxl_bytes content;
        const char *options;
        int status;
        const char *words;
    } cases[] = {
        {"empty.png", LITERAL(""), "", 1, "it is empty"},
        {"cut.ppm", LITERAL("P6 9 9 255 abc"), "", 1, "it is cut off"},
        {"cut.jpg", LITERAL("\xFF\xD8\xFF\xE0\0\x10JF"), "", 1, "it is cut off"},
        {"page.jpg", LITERAL("<html>"), "", 1, "it is damaged, cut off or misnamed"},
        {"notes", LITERAL("some text"), "", 1, "it is not JPEG, PNG, TIFF, PNM, Y4M or video"},
        {"a.tif", LITERAL("MM\0*"), "", 1, "it is cut off"},
        {"a.bmp", LITERAL("BM"), "", 1, "this version does not read BMP"},
        {"a.yuv", LITERAL("abcdef"), "", 2, "raw frames do not record their size; give --size"},
        {"b.yuv", LITERAL("abcdefg"), "--size 2x2", 1, "its 7 bytes are not a whole number"},
        {"c.yuv", LITERAL("abcdefabcdef"), "--size 2x2", 2, "there are several frames"},
        {"a.pgm", PIXEL, "--start 5", 1, "no frame lies in the time given"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_file(cases[i].name, cases[i].content);
        assert_refused(on_cpu(text_of("pixlane run %s %s -o out/a.jpg -o out/a.y4m", cases[i].name,
                                      cases[i].options)),
                       cases[i].status, text_of("%s: %s", cases[i].name, cases[i].words));
        assert_string_equal(listing("out"), "");
    }
    assert_refused(on_cpu("pixlane run 'new\nline' -o a.jpg"), 1, "new?line: cannot open it");
}

static void a_false_header_in_a_pipe_takes_no_memory(void **state)
{
    (void)state;
    const outcome got = on_cpu("printf 'P6 20000 20000 255 abc' | pixlane run - -o a.jpg");
    assert_refused(got, 1, "standard input: it is cut off, or claims more than it holds");
    assert_in_range(got.peak_kilobytes, 1, 300000);
}

static void one_bad_input_does_not_stop_the_others(void **state)
{
    (void)state;
    mkdir("in", 0777);
    write_file("in/a.pgm", PIXEL);
    write_file("in/b.pgm", LITERAL("P5 9 9"));
    write_file("in/c.pgm", PIXEL);
    outcome got = shell("pixlane run in/* absent.pgm -o 'listed/{name}.jpg'");
    assert_int_equal(got.status, 1);
    assert_contains(got.errors, "in/b.pgm: it is cut off");
    assert_contains(got.errors, "2 of 4 inputs failed");
    assert_string_equal(listing("listed"), "a.jpg c.jpg");
    assert_refused(on_cpu("pixlane run in -o 'folder/{name}.jpg'"), 1, "in/b.pgm: it is cut off");
    assert_string_equal(listing("folder"), "a.jpg c.jpg");
    assert_contains(on_cpu("pixlane run in in/a.pgm -o 'both/{stream}{name}.jpg'").errors,
                    "1 of 2 inputs failed, but gave 2 more frames");
}

static void inputs_are_never_overwritten(void **state)
{
    (void)state;
    mkdir("in", 0777);
    write_file("in/1.pnm", PIXEL);
    write_file("in/2.pgm", PIXEL);
    assert_int_equal(symlink("in", "link"), 0);
    static const char *const calls[] = {
        "in/2.pgm -o in/2.pgm",     "in/2.pgm -o link/../link/2.pgm",
        "in/* -o 'in/{name}.pgm'",  "in -o 'in/{name}.pgm'",
        "in -o in/%d.pgm",          "- -o in/2.pgm <in/2.pgm",
        "in/2.pgm -o - >>in/2.pgm", "in/2.pgm -o new/../in/2.pgm"};
    for (size_t i = 0; i < COUNT(calls); i++) {
        assert_refused(on_cpu(text_of("pixlane run %s", calls[i])), 2, "would be overwritten");
        assert_string_equal(listing("in"), "1.pnm 2.pgm");
        assert_same_bytes(read_file("in/2.pgm"), PIXEL);
    }
}

static void two_results_never_share_a_name(void **state)
{
    (void)state;
    mkdir("in", 0777);
    write_file("in/a.pgm", PIXEL);
    write_file("in/a.pnm", PIXEL);
    static const char *const calls[] = {"in/* -o out/a.jpg",
                                        "in/* -o 'out/{name}.jpg'",
                                        "in -o 'out/{name}.jpg'",
                                        "in/* -o out/%d.jpg",
                                        "in/* -o -",
                                        "test: -o out/a.jpg -o ./in/../out//a.jpg"};
    for (size_t i = 0; i < COUNT(calls); i++)
        assert_refused(on_cpu(text_of("pixlane run %s", calls[i])), 2, "two results");
    assert_string_equal(listing("."), "in");
    /* Only the run itself can find this one. */
    assert_refused(on_cpu("pixlane run test: --size 8x8 --frames 3 -o out/%d.pgm -o out/2.pgm"), 2,
                   "out/2.pgm");
}

static void no_clobber_keeps_what_exists_and_writes_the_rest(void **state)
{
    (void)state;
    write_file("a.pgm", PIXEL);
    write_file("b.pgm", PIXEL);
    write_file("a.jpg", LITERAL("old"));
    assert_refused(on_cpu("pixlane run a.pgm b.pgm -o '{name}.jpg' --no-clobber -q"), 1,
                   "a.jpg exists already");
    assert_same_bytes(read_file("a.jpg"), LITERAL("old"));
    succeeded(on_cpu("pixlane run a.pgm -o a.jpg"));
    assert_same_bytes(read_file("a.jpg"), read_file("b.jpg"));
}

static void a_failed_write_leaves_the_old_file(void **state)
{
    (void)state;
    static const char *const names[] = {"a.jpg", "a.ppm", "a.y4m"};
    for (size_t i = 0; i < COUNT(names); i++) {
        write_file(names[i], LITERAL("old"));
        assert_refused(
            on_cpu(text_of("ulimit -f 8; pixlane run test: --size 320x240 -o %s", names[i])), 1,
            text_of("cannot write %s: File too large", names[i]));
        assert_same_bytes(read_file(names[i]), LITERAL("old"));
    }
    assert_refused(on_cpu("pixlane run test: --size 8x8 -o a.jpg/b.jpg"), 1, "Not a directory");
    assert_string_equal(listing("."), "a.jpg a.ppm a.y4m");
    assert_contains(shell("pixlane run test: --frames 99 -o y4m:- --device cpu | true").errors,
                    "Broken pipe");
}

static void a_full_disk_is_named(void **state)
{
    (void)state;
    if (access("/dev/full", W_OK) != 0)
        skip();
    assert_refused(on_cpu("pixlane run test: --size 8x8 -o - >/dev/full"), 1, "No space left");
    assert_refused(shell("pixlane info test: --size 8x8 >/dev/full"), 1, "No space left");
}

static void closed_standard_streams_are_errors(void **state)
{
    (void)state;
    assert_refused(on_cpu("pixlane run - -o a.jpg <&-"), 1, "standard input: cannot read it");
    assert_refused(on_cpu("pixlane run test: --size 8x8 -o - >&-"), 1, "cannot write");
}

static void wait_for_file(const char *path)
{
    for (int waits = 0; waits < 6000 && access(path, F_OK) != 0; waits++)
        usleep(5000);
}

static void assert_interrupted(pid_t child, int signal_number)
{
    kill(child, signal_number);
    assert_refused(await_shell(child), 128 + signal_number, "interrupted");
}

static void an_interrupt_leaves_only_whole_files(void **state)
{
    (void)state;
    const pid_t child = start_shell("exec pixlane run test: --size 160x120 --frames 1000000 "
                                    "--fps 500 -o out/%d.jpg -o whole/all.y4m");
    wait_for_file("out/10.jpg");
    assert_interrupted(child, SIGINT);
    assert_string_equal(listing("whole"), "");
    char *names = text_of("%s", listing("out"));
    assert_contains(names, "10.jpg");
    for (char *name = strtok(names, " "); name; name = strtok(NULL, " ")) {
        assert_int_not_equal(name[0], '.');
        assert_int_equal(reference_decode(read_file(text_of("out/%s", name))).width, 160);
    }
}

static void a_silent_pipe_neither_holds_back_frames_nor_blocks_an_interrupt(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe", 0666), 0);
    const int writer = open("pipe", O_RDWR | O_CLOEXEC);
    const pxl_bytes frame = LITERAL("YUV4MPEG2 W1 H1 Cmono\nFRAME\naFRA");
    assert_int_equal(write(writer, frame.data, frame.size), frame.size);
    const pid_t child = start_shell("exec pixlane run pipe -o %d.jpg -o all.y4m --device cpu");
    wait_for_file("1.jpg");
    const bool written_meanwhile = access("1.jpg", F_OK) == 0;
    assert_interrupted(child, SIGTERM);
    close(writer);
    assert_true(written_meanwhile);
    assert_string_equal(listing("."), "1.jpg pipe");
}

static void an_interrupted_run_still_gives_its_stats(void **state)
{
    (void)state;
    const pid_t child = start_shell("exec pixlane run test: --size 8x8 --fps 1000000 --duration "
                                    "1000 --stats -o %d.pgm --device cpu");
    wait_for_file("20.pgm");
    kill(child, SIGINT);
    const char *said = await_shell(child).errors;
    assert_contains(said, "test: (unfinished)\nin all ");
    assert_contains(said, "live frames dropped\n");
}

static void a_stalled_reader_does_not_block_an_interrupt(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe", 0666), 0);
    const int reader = open("pipe", O_RDWR | O_CLOEXEC);
    const pid_t child =
        start_shell("exec pixlane run test: --frames 9 -o %d.pgm -o y4m:pipe --device cpu");
    wait_for_file("1.pgm");
    assert_interrupted(child, SIGINT);
    close(reader);
    assert_string_equal(listing("."), "1.pgm pipe");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(bad_input_gets_one_sentence_and_leaves_nothing),
        SCRATCH_TEST(a_false_header_in_a_pipe_takes_no_memory),
        SCRATCH_TEST(one_bad_input_does_not_stop_the_others),
        SCRATCH_TEST(inputs_are_never_overwritten),
        SCRATCH_TEST(two_results_never_share_a_name),
        SCRATCH_TEST(no_clobber_keeps_what_exists_and_writes_the_rest),
        SCRATCH_TEST(a_failed_write_leaves_the_old_file),
        SCRATCH_TEST(a_full_disk_is_named),
        SCRATCH_TEST(closed_standard_streams_are_errors),
        SCRATCH_TEST(an_interrupt_leaves_only_whole_files),
        SCRATCH_TEST(a_silent_pipe_neither_holds_back_frames_nor_blocks_an_interrupt),
        SCRATCH_TEST(an_interrupted_run_still_gives_its_stats),
        SCRATCH_TEST(a_stalled_reader_does_not_block_an_interrupt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
