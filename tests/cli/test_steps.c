/* pixlane run with -f. */
#include "cli/drivers.h"
#include "io/libjpeg_reference.h"

#include <sys/stat.h>

static void write_gray(const char *path, uint8_t value)
{
    write_file(path, joined(bytes_of("P5 1 1 255\n"), (pxl_bytes){&value, 1}));
}

static void each_output_gets_the_steps_before_it(void **state)
{
    (void)state;
    write_file("in.ppm", LITERAL("P6 1 1 255\n\1\2\3"));
    succeeded(
        shell("pixlane run in.ppm -o a.raw -f add:1,as=more -o b.raw -f multiply:@input "
              "-o c.raw -f statistics -o d.csv -f add:1 -o e.raw -f add:2,from=@more -o f.raw"));
    assert_same_bytes(succeeded(shell("cat ?.raw")).output,
                      LITERAL("\1\2\3\2\3\4\2\6\14\3\7\15\4\5\6"));

    succeeded(shell("pixlane run in.ppm --channel 1 -o 'g{channel}.raw' -f add:@c2 -o h.raw"));
    succeeded(shell("pixlane run --input-options channel=2 in.ppm -o i.raw"));
    assert_same_bytes(succeeded(shell("cat g1.raw h.raw i.raw")).output, LITERAL("\2\5\3"));
}

static void an_image_that_a_step_reads_is_not_overwritten(void **state)
{
    (void)state;
    mkdir("in", 0777);
    write_gray("in/a.pgm", 5);
    write_gray("in/b.pgm", 5);
    write_gray("a.pgm", 1);
    write_gray("b.pgm", 2);
    assert_refused(shell("pixlane run in -f 'add:{name}.pgm' -o '{name}.pgm'"), 2,
                   "a.pgm is an input");
    assert_refused(shell("pixlane run in/a.pgm -f add:b.pgm -o ./b.pgm"), 2, "is an input");
    assert_refused(shell("pixlane run in/a.pgm -f add:c.pgm -o x.pgm"), 1, "a step's image: c.pgm");
    assert_same_bytes(succeeded(shell("pixlane run in -f 'add:{name}.pgm' -o raw:-")).output,
                      LITERAL("\6\7"));
}

static void a_pipe_serves_as_a_steps_image_for_one_input_only(void **state)
{
    (void)state;
    write_gray("a.pgm", 9);
    write_gray("b.pgm", 7);
    write_gray("right.pgm", 2);
    const char *piped = "cat b.pgm | pixlane run -f subtract:/dev/stdin -o 'out/{name}.pgm' a.pgm";
    assert_refused(on_cpu(text_of("%s b.pgm", piped)), 2, "/dev/stdin is a pipe");
    succeeded(on_cpu(piped));
    succeeded(on_cpu("pixlane run right.pgm -o out/right.pgm"));
    assert_same_bytes(read_file("out/a.pgm"), read_file("out/right.pgm"));
}

static void many_inputs_go_into_one_table_in_their_order(void **state)
{
    (void)state;
    mkdir("in", 0777);
    const char *sources = "source\n";
    for (unsigned i = 100; i < 160; i++) {
        write_gray(text_of("in/%u.pgm", i), (uint8_t)i);
        sources = text_of("%s\"in/%u.pgm\"\n", sources, i);
    }
    const outcome got =
        succeeded(shell("pixlane run in/* -f statistics -o a.csv -o csv:- -o 'each/{name}.csv'"));
    assert_contains(got.errors, "180 rows");
    assert_same_bytes(got.output, read_file("a.csv"));
    assert_string_equal(shell("sed 's/.*,//' a.csv").printed, sources);
    assert_string_equal(shell("sed -n '1p;$p' a.csv | sed 's/,[^,]*$//'").printed,
                        (const char *)read_file("each/159.csv").data);

    assert_int_equal(shell("pixlane run in/* absent.pgm -f statistics -o b.csv").status, 1);
    assert_same_bytes(read_file("b.csv"), read_file("a.csv"));
    assert_contains(shell("pixlane run absent.pgm in/100.pgm -f statistics -o csv:-").printed,
                    ",source\n");
    succeeded(shell("pixlane run in -f statistics -o c.csv"));
    assert_string_equal(shell("sed 's/,[^,]*$//' c.csv").printed, got.printed);
}

static void an_output_that_cannot_be_written_is_refused_before_the_work(void **state)
{
    (void)state;
    mkdir("in", 0777);
    mkdir("folder.csv", 0777);
    write_gray("in/a.pgm", 1);
    write_gray("in/b.pgm", 2);
    write_file("in0.csv", LITERAL("old"));
    static const char *const cases[][2] = {{"in0.csv --no-clobber", "in0.csv exists already"},
                                           {"in0.csv/new/a.csv", "Not a directory"},
                                           {"folder.csv", "Is a directory"}};
    const char *steps = "-f invert -o 'new/{name}.pgm' -f statistics";
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(shell(text_of("pixlane run in/* %s -o %s", steps, cases[i][0])), 1,
                       cases[i][1]);
    /* These steps would fail for want of memory, if they ran. */
    const char *run = "pixlane run --memory 1K --no-clobber -f gaussian:9 -f statistics";
    assert_refused(shell(text_of("%s in -o in0.csv", run)), 1, "in0.csv exists already");
    assert_contains(shell(text_of("%s in/* -o '{dir}{channel}.csv'", run)).errors,
                    "in/b.pgm: in0.csv exists already");
    assert_string_equal(listing("."), "folder.csv in in0.csv");
    succeeded(shell("pixlane run in/* --no-clobber -f statistics -o new/er/a.csv"));
}

static void rows_reach_a_pipe_while_the_input_lasts(void **state)
{
    (void)state;
    const outcome got = shell("pixlane run test: --size 16x16 --format gray --frames 1000000000 "
                              "-f statistics -o csv:- | head -n 4 | sed 's/.*,//'");
    assert_string_equal(got.printed, "frame\n0\n1\n2\n");
}

static void the_summary_gives_a_range_that_can_be_given_back(void **state)
{
    (void)state;
    write_file("in.pgm", LITERAL("P5 3 1 255\n\1\2\6"));
    const char *run = "pixlane run in.pgm -f multiply:0.00001,type=f32 -o -";
    const outcome got = succeeded(shell(run));
    assert_contains(got.errors, "display range 1e-05:6e-05\n");
    assert_same_bytes(got.output,
                      reference_encode((reference_image){3, 1, 1, .pixels = LITERAL("\0\63\377")}));
    assert_same_bytes(succeeded(shell(text_of("%s --display-range 1e-05:6e-05", run))).output,
                      got.output);
}

static unsigned long least_in(outcome got)
{
    assert_refused(got, 1, "at least ");
    return strtoul(strstr(got.errors, "at least ") + strlen("at least "), NULL, 10);
}

static void too_little_memory_gives_the_least_that_would_do(void **state)
{
    (void)state;
    static const char *const outputs[] = {"raw:-", "-"};
    for (size_t i = 0; i < COUNT(outputs); i++) {
        const char *run = text_of(
            "pixlane run test: --size 256x256 --format gray -f add:1,type=f32 -f gaussian:30 -o %s",
            outputs[i]);
        unsigned long least = least_in(shell(text_of("%s --memory 60K", run)));
        assert_int_equal(least_in(shell(text_of("%s --memory %lu", run, least - 1))), least);
        outcome got = shell(text_of("%s --memory %lu", run, least));
        /* The encoder is asked only once the steps fit. */
        if (got.status != 0 && strstr(got.errors, "JPEG"))
            got = shell(text_of("%s --memory %lu", run, least_in(got)));
        assert_same_bytes(succeeded(got).output, succeeded(shell(run)).output);
    }
}

static void a_gpu_gives_the_cpus_files_within_its_limit(void **state)
{
    (void)state;
    const char *run =
        "pixlane run test: --size 320x240 --frames 12 -f invert -o - -f add:9 -o null: "
        "-o raw:/dev/null";
    const pxl_bytes expected = succeeded(on_cpu(run)).output;
    static const char *const limits[] = {"1G", "8M"};
    for (size_t i = 0; i < COUNT(limits); i++) {
        const char *line = text_of("%s --memory %s --device Card", run, limits[i]);
        assert_same_bytes(succeeded(on_machine("name=Card", NULL, line)).output, expected);
        assert_same_bytes(succeeded(on_machine("", "name=Card", line)).output, expected);
    }
    const char *tight = text_of("%s --device Card --memory", run);
    const unsigned long least = least_in(on_machine("name=Card", NULL, text_of("%s 300K", tight)));
    assert_same_bytes(
        succeeded(on_machine("name=Card", NULL, text_of("%s %lu", tight, least))).output, expected);
}

/* In whole frames of 64x64. */
static unsigned long frames_uploaded(const char *line)
{
    const outcome got =
        succeeded(on_machine("", "name=Card", text_of("STAND_IN_COUNTS=1 %s --device Card", line)));
    assert_same_bytes(got.output, succeeded(on_cpu(line)).output);
    assert_contains(got.errors, "uploaded ");
    return strtoul(strstr(got.errors, "uploaded ") + strlen("uploaded "), NULL, 10) / 4096;
}

static void a_steps_file_stays_on_a_gpu_that_has_room(void **state)
{
    (void)state;
    write_file("test.pgm", joined(bytes_of("P5 64 64 255\n"), noise(4096, 1)));
    const char *run = "pixlane run test: --size 64x64 --format gray --frames 10";
    const unsigned long plain = frames_uploaded(text_of("%s -f add:1 -o raw:-", run));
    assert_int_equal(frames_uploaded(text_of("%s -f add:test.pgm -o raw:-", run)), plain + 1);
    assert_int_equal(frames_uploaded(text_of("%s -f add:{name}.pgm -o raw:-", run)), plain + 2);
    assert_int_equal(frames_uploaded(text_of("%s -f add:test.pgm -o raw:- --memory 15K", run)),
                     plain + 10);

    /* It fits its quarter, but the steps need that too. */
    const char *tight =
        text_of("%s -f add:test.pgm,type=f32 -f gaussian:16 -o raw:- --memory", run);
    const unsigned long least =
        least_in(on_machine("", "name=Card", text_of("%s 1K --device Card", tight)));
    assert_true(least / 4 >= 4096);
    assert_true(frames_uploaded(text_of("%s %lu", tight, least)) >= plain + 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_output_gets_the_steps_before_it),
        SCRATCH_TEST(an_image_that_a_step_reads_is_not_overwritten),
        SCRATCH_TEST(a_pipe_serves_as_a_steps_image_for_one_input_only),
        SCRATCH_TEST(many_inputs_go_into_one_table_in_their_order),
        SCRATCH_TEST(an_output_that_cannot_be_written_is_refused_before_the_work),
        SCRATCH_TEST(rows_reach_a_pipe_while_the_input_lasts),
        SCRATCH_TEST(the_summary_gives_a_range_that_can_be_given_back),
        SCRATCH_TEST(too_little_memory_gives_the_least_that_would_do),
        SCRATCH_TEST(a_steps_file_stays_on_a_gpu_that_has_room),
        SCRATCH_TEST(a_gpu_gives_the_cpus_files_within_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
