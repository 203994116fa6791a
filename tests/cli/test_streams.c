/* Many streams in one run, live ones, and the figures that are kept of them. */
#include "cli/drivers.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct row {
    unsigned long frames;
    unsigned long drops;
    double mean;
    double p99;
    double worst;
} row;

static row row_of(const char *stats, unsigned stream)
{
    char *rest = strstr(stats, text_of("\n%6u ", stream));
    assert_non_null(rest);
    row found;
    found.frames = strtoul(rest + 8, &rest, 10);
    found.drops = strtoul(rest, &rest, 10);
    found.mean = strtod(rest, &rest);
    found.p99 = strtod(rest, &rest);
    found.worst = strtod(rest, &rest);
    return found;
}

static void sixty_four_live_streams_of_mixed_shapes_outlast_a_bad_one(void **state)
{
    (void)state;
    static const char *const formats[] = {"uyvy422", "nv12", "rgb24", "gray", "p010le"};
    char *inputs = "";
    for (unsigned i = 0; i < 64; i++) {
        const char *size = i == 0 ? "7680x4320" : text_of("%ux%u", 31 + 9 * i, 300 - 3 * i);
        inputs = text_of("%s --input-options size=%s,format=%s,frames=%u test:", inputs, size,
                         formats[i % COUNT(formats)], i == 0 ? 1 : 3);
    }
    /* Three frames always fit among those that wait, however slow the machine. */
    const outcome got = shell(text_of(
        "pixlane run %s absent.y4m --fps 30 --duration 0.1 --stats -o live/{stream}_%%d.jpg",
        inputs));
    assert_int_equal(got.status, 1);
    assert_contains(got.errors, "1 of 65 inputs failed");
    for (unsigned i = 0; i < 64; i++) {
        const row stream = row_of(got.errors, i);
        assert_int_equal(stream.frames + 1000 * stream.drops, i == 0 ? 1 : 3);
        assert_true(0 < stream.mean && stream.mean <= stream.p99 && stream.p99 <= stream.worst);
    }
    succeeded(on_cpu(text_of("pixlane run %s -o calm/{stream}_%%d.jpg", inputs)));
    succeeded(shell("diff -r live calm"));
}

static void a_live_stream_does_not_wait_behind_files(void **state)
{
    (void)state;
    /* The files' worker is stuck on a full pipe until the live stream has written its frame. */
    succeeded(shell("mkdir 0 1 && mkfifo 0/a.y4m 1/a.y4m && "
                    "pixlane run test: --size 512x512 -o big.y4m --device cpu"));
    succeeded(shell("pixlane run big.y4m big.y4m --input-options fps=9,size=8x8 test: --memory 1G "
                    "-o '{stream}/a.y4m' --device cpu &\n"
                    "until [ -f 2/a.y4m ]; do sleep 0.01; done\n"
                    "cmp 0/a.y4m big.y4m && cmp 1/a.y4m big.y4m && wait $!"));
}

static void a_stalled_output_costs_live_frames_and_no_memory(void **state)
{
    (void)state;
    /* 300 frames of 3 MB come while nothing is read. */
    const outcome got =
        succeeded(shell("pixlane run test: --size 1920x1080 --fps 300 --duration 1 --stats "
                        "--device cpu -o y4m:- | { sleep 2; cat >got.y4m; }"));
    const row stream = row_of(got.errors, 0);
    assert_int_equal(stream.frames + stream.drops, 300);
    assert_in_range(stream.drops, 1, 299);
    assert_contains(got.errors, text_of("; %lu live frames dropped", stream.drops));
    assert_contains(succeeded(shell("pixlane info got.y4m")).printed,
                    text_of("%lu frames", stream.frames));
#ifndef PXL_SANITIZED
    assert_in_range(got.peak_kilobytes, 1, 100000);
#endif
}

static void a_stalled_output_costs_a_file_nothing(void **state)
{
    (void)state;
    succeeded(on_cpu("pixlane run test: --size 640x480 --frames 200 -o in.y4m"));
    const outcome got =
        succeeded(shell("pixlane run in.y4m --device cpu -o y4m:- | { sleep 1; cmp - in.y4m; }"));
#ifndef PXL_SANITIZED
    assert_in_range(got.peak_kilobytes, 1, 40000);
#endif
    assert_null(strstr(got.errors, "dropped"));
}

static void memory_is_flat_over_100000_frames(void **state)
{
    (void)state;
#ifdef PXL_SANITIZED
    skip();
#endif
    /* `auto` loads every driver, and how much of those is resident follows the page cache. */
    const char *line = "pixlane run test: test: --device \"${PIXLANE_DEVICE:-cpu}\" --size 32x32 "
                       "--stats -o null: --frames";
    const long few = succeeded(shell(text_of("%s 1000", line))).peak_kilobytes;
    const long many = succeeded(shell(text_of("%s 50000", line))).peak_kilobytes;
    assert_in_range(many, 1, few + 2000 + few / 50);
}

static void photographs_take_the_memory_of_those_before_them(void **state)
{
    (void)state;
#ifdef PXL_SANITIZED
    skip();
#endif
    const long photograph_kilobytes = 3000 * 2000 * 3 / 1000;
    succeeded(on_cpu("pixlane run test: --size 3000x2000 -o first.ppm"));
    succeeded(shell("for i in $(seq 47); do ln first.ppm $i.ppm; done"));
    /* One core has one worker, so the bound does not follow the machine. */
    const outcome got = succeeded(on_cpu("taskset -c \"$(taskset -cp $$ | sed 's/.*[ ,-]//')\" "
                                         "pixlane run *.ppm -o 'out/{name}.jpg'"));
    assert_in_range(got.peak_kilobytes, 1, 3 * photograph_kilobytes);
}

static void ten_thousand_files_need_few_descriptors(void **state)
{
    (void)state;
    mkdir("in", 0777);
    for (unsigned i = 0; i < 10000; i++) {
        char name[32];
        char content[32];
        snprintf(name, sizeof name, "in/%u.pgm", i);
        const int size = snprintf(content, sizeof content, "P5 4 1 255\n%04u", i);
        write_file(name, (pxl_bytes){(const uint8_t *)content, size});
    }
    const outcome got = succeeded(
        on_cpu("ulimit -n $((20 + 3 * $(nproc))); pixlane run in/* -o 'out/{name}.raw' -o null:"));
    assert_contains(got.errors, "10000 frames (4x1 gray) from 10000 inputs");
    assert_same_bytes(read_file("out/9876.raw"), LITERAL("9876"));
    assert_string_equal(shell("cat out/* | wc -c").printed, "40000\n");
}

static void a_full_disk_in_mid_run_leaves_only_whole_files(void **state)
{
    (void)state;
    /* Under this limit on a file's size, the stream's second frame cannot be written. */
    write_file("growing.pgm", joined(joined(LITERAL("P5 8 8 255\n"), noise(64, 1)),
                                     joined(LITERAL("P5 512 512 255\n"), noise(512 << 9, 2))));
    const outcome got = on_cpu("ulimit -f 64; pixlane run growing.pgm --input-options "
                               "size=8x8,frames=3 test: -o 'out/{name}%d.jpg'");
    assert_int_equal(got.status, 1);
    assert_contains(got.errors, "cannot write out/growing2.jpg: File too large");
    assert_string_equal(listing("out"), "growing1.jpg test1.jpg test2.jpg test3.jpg");
    succeeded(shell("pixlane info out/*"));
}

static void too_many_live_streams_are_refused(void **state)
{
    (void)state;
    assert_refused(on_cpu("pixlane run $(yes test: | head -n 257) --fps 1 -o null:"), 2,
                   "257 inputs are live, and a run takes at most 256");
}

static void stats_give_the_upload_path_and_the_bus(void **state)
{
    (void)state;
    const char *said =
        succeeded(on_machine("gb=8", NULL,
                             "pixlane run test: --input-options frames=3 test: --size 640x360 "
                             "--stats -o null:"))
            .errors;
    assert_contains(said, "staged    test: (its memory is neither pinned nor lent)\n");
    assert_contains(said, "pinned    test:\nin all ");
    assert_contains(said, "a plain pageable copy carries ");
}

static void bench_ingest_measures_each_path(void **state)
{
    (void)state;
    require_program("python3");
    const outcome got = succeeded(on_machine(
        "gb=8", NULL,
        "pixlane bench ingest --streams 3 --size 320x240 --frames 2 --json | python3 -c '"
        "import json, sys\n"
        "for case in json.load(sys.stdin)[\"results\"]:\n"
        "    assert case[\"gb_per_second\"] > 0 and case[\"limit_gb_per_second\"] > 0\n"
        "    print(case[\"case\"], *[s[\"path\"] + str(s[\"frames\"]) for s in "
        "case[\"streams\"]])'"));
    assert_string_equal(got.printed, "pageable pageable6 pageable6 pageable6\n"
                                     "pinned pinned6 pinned6 pinned6\n"
                                     "registered registered6 registered6 registered6\n"
                                     "staged staged6 staged6 staged6\n"
                                     "jpeg pinned6 pinned6 pinned6\n");
    assert_contains(succeeded(on_machine("gb=8", NULL,
                                         "STAND_IN_FAULT=cuMemHostRegister_v2=1 pixlane bench "
                                         "ingest --size 320x240 --frames 1 --only registered"))
                        .printed,
                    "Not registered, since it could not be registered: the driver cannot pin");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(sixty_four_live_streams_of_mixed_shapes_outlast_a_bad_one),
        SCRATCH_TEST(a_live_stream_does_not_wait_behind_files),
        SCRATCH_TEST(a_stalled_output_costs_live_frames_and_no_memory),
        SCRATCH_TEST(a_stalled_output_costs_a_file_nothing),
        SCRATCH_TEST(memory_is_flat_over_100000_frames),
        SCRATCH_TEST(photographs_take_the_memory_of_those_before_them),
        SCRATCH_TEST(ten_thousand_files_need_few_descriptors),
        SCRATCH_TEST(a_full_disk_in_mid_run_leaves_only_whole_files),
        SCRATCH_TEST(too_many_live_streams_are_refused),
        SCRATCH_TEST(stats_give_the_upload_path_and_the_bus),
        SCRATCH_TEST(bench_ingest_measures_each_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
