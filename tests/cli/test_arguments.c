/* Wrong calls, help, and the sub-commands that only report. */
#include "cli/shell.h"

static void wrong_calls_get_one_line_and_status_2(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "a command is needed"},
        {"rnu", "did you mean 'run'?"},
        {"ops gausian", "did you mean 'gaussian'?"},
        {"ops a b", "at most one name"},
        {"serve", "an input is needed"},
        {"serve test: -o a.jpg", "'pixlane serve' does not take --output"},
        {"serve test: -f gausian:2", "did you mean 'gaussian'?"},
        {"serve test: -f statistics", "a server shows pictures"},
        {"serve test: --port 65536", "from 0 to 65535"},
        {"serve test: --bind 127.0.0.1:80", "an IP address without a port"},
        {"serve test: --allow-hosts lab:80", "names without ports"},
        {"serve test: --token-file a --no-token", "contradict"},
        {"serve test: --max-viewers 0", "from 1 to"},
        {"serve - -", "only once"},
        {"serve $(yes test: | head -n 257)", "at most 256"},
        {"run -o a.jpg", "an input is needed"},
        {"run test:", "an output is needed"},
        {"run test: -o", "--output needs a value"},
        {"run test: -o a.jpg --qualty 5", "did you mean '--quality'?"},
        {"run test: -o a.jpg -quality 5", "did you mean '--quality'?"},
        {"run test: -o a.jpg --json", "'pixlane run' does not take --json"},
        {"run test: -o a.jpg --quality --optimize", "--quality needs a value"},
        {"run test: -o a.jpg --quality 0", "from 1 to 100"},
        {"run test: -o a.jpg --quality 85.5", "from 1 to 100"},
        {"run test: -o a.jpg --quality 18446744073709551701", "from 1 to 100"},
        {"run test: --quality 5 -o a.jpg --quality=6", "--quality is given twice"},
        {"run test: -o a.jpg --restart 65536", "from 0 to 65535"},
        {"run test: -o a.jpg --size 640", "such as 1920x1080"},
        {"run test: -o a.jpg --size 0x5", "each side"},
        {"run test: -o a.jpg --format yuv42op", "did you mean 'yuv420p'?"},
        {"run test: -o a.jpg --range limted", "did you mean 'limited'?"},
        {"run test: -o a.jpg --background whtie", "did you mean 'white'?"},
        {"run test: -o a.jpg --display-range 9:1", "a lower and a higher value"},
        {"run test: -o a.jpg --start 1:75", "HH:MM:SS"},
        {"run test: -o a.jpg --start -1", "HH:MM:SS"},
        {"run test: -o a.jpg --duration 0", "above zero"},
        {"run test: -o a.jpg --fps 29,97", "expected a rate"},
        {"run test: -o a.jpg --fps nan", "expected a rate"},
        {"run test: -o a.jpg --frames 0", "from 1 to"},
        {"run test: -o a.jpg --memory lots", "512M"},
        {"run absent.png --device absent -f gaussian:sigm=2 -o a.jpg", "did you mean 'sigma'?"},
        {"run test: -o a.jpg -f gaussian:2", "no -o follows '-f gaussian:2'"},
        {"run absent.png -f statistics -o a.png", "'a.png' holds images"},
        {"run absent.png -f statistics -f invert -o a.csv", "'a.csv' holds a table"},
        {"run absent.png -o json:-", "'json:-' holds a table"},
        {"run test: -f add:{nam}.png -o a.jpg", "did you mean {name}?"},
        {"run test: -f add:%d.png -o a.jpg", "only {name}, {dir} and {stream}"},
        {"run test: --channel red -o a.jpg", "from 0 to 65535"},
        {"run test: -o a.webp", "does not write webp"},
        {"run test: -o tsv:-", "does not write tsv"},
        {"run test: -o a.jgp", "did you mean 'jpg'?"},
        {"run test: -o a.jpg --output-options quality=5", "must come before"},
        {"run test: --output-options qualty=5 -o a.jpg", "did you mean 'quality'?"},
        {"run test: --output-options size=5x5 -o a.jpg", "'size' cannot be set for one output"},
        {"run --input-options every=2,every=3 test: -o a.jpg", "'every' is given twice"},
        {"run --input-options size test: -o a.jpg", "--size needs a value"},
        {"run - - -o '{stream}.jpg'", "only once"},
        {"info", "an input is needed"},
        {"devices cpu", "does not take 'cpu'"},
        {"bench", "pixlane bench jpeg"},
        {"bench sums", "no 'sums' benchmark"},
        {"bench filters abacus", "no case is named like 'abacus'"},
        {"bench jpeg --size 8x8x8", "are for 'pixlane bench filters'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const outcome got = shell(text_of("pixlane %s", cases[i][0]));
        assert_refused(got, 2, cases[i][1]);
        assert_int_equal(got.output.size, 0);
    }
    assert_string_equal(listing("."), "");
}

static void help_has_examples_and_only_the_commands_own_options(void **state)
{
    (void)state;
    static const char *const commands[] = {"",    "run",     "serve",  "info",
                                           "ops", "devices", "doctor", "bench"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        const char *help = succeeded(shell(text_of("pixlane %s --help", commands[i]))).printed;
        assert_contains(help, text_of(":\n  pixlane %s", commands[i]));
        assert_int_equal(strstr(help, "--no-clobber") != NULL, strcmp(commands[i], "run") == 0);
    }
    assert_contains(succeeded(shell("pixlane help run")).printed, "Usage: pixlane run");
    assert_string_equal(succeeded(shell("pixlane --version")).printed,
                        text_of("pixlane %s\n", pxl_version()));
}

static void info_describes_each_input(void **state)
{
    (void)state;
    write_file("a.y4m", LITERAL("YUV4MPEG2 W1 H1 F4:1 C444\nFRAME\nabcFRAME\nabc"));
    write_file("b.yuv", LITERAL("abcdefabcdefabcdef"));
    const outcome got = succeeded(shell("printf 'P5 1 1 999 \\1aP5 1 1 9 \\1' | pixlane info a.y4m "
                                        "--input-options size=2x2,format=yuvj420p b.yuv -"));
    assert_string_equal(got.printed,
                        "a.y4m: y4m, 1x1 yuv444p, limited range (assumed), bt601 (assumed), "
                        "2 frames at 4 fps (0.500 s)\n"
                        "b.yuv: raw, 2x2 yuv420p, full range, bt601 (assumed), 3 frames\n"
                        "standard input: pnm, 1x1 gray16le, 2 frames\n");
}

static void json_keeps_names_as_text_and_lists_failures(void **state)
{
    (void)state;
    write_file("a\"\\\né\xFF.pgm", LITERAL("P5 2 1 255 ab"));
    const outcome got = shell("pixlane info --json a*.pgm absent");
    assert_refused(got, 1, "absent: cannot open it");
    assert_string_equal(
        got.printed,
        "[\n  {\"input\": \"a\\\"\\\\\\u000aé\\ufffd.pgm\", \"format\": \"pnm\", \"width\": 2, "
        "\"height\": 1, \"pixel_format\": \"gray\", \"bits\": 8, \"range\": \"full\", "
        "\"range_assumed\": false, \"matrix\": null, \"matrix_assumed\": false, \"frames\": 1, "
        "\"fps\": null, \"icc_profile_bytes\": 0},\n"
        "  {\"input\": \"absent\", \"error\": \"absent: cannot open it: No such file or "
        "directory\"}\n]\n");
}

static void devices_accounts_for_every_back_end(void **state)
{
    (void)state;
    const char *text = succeeded(shell("pixlane devices")).printed;
    const char *json = succeeded(shell("pixlane devices --json")).printed;
    const char *backend;
    for (size_t i = 0; (backend = pxl_backend_name(i)); i++) {
        const bool present = pxl_backend_check(backend, NULL) == PXL_OK;
        assert_contains(text, present ? backend : pxl_last_error());
        assert_contains(
            json, text_of("\"backend\": \"%s\", \"%s\"", backend, present ? "name" : "reason"));
    }
}

static void bench_times_cases_and_steps(void **state)
{
    (void)state;
    require_program("python3");
    assert_string_equal(
        succeeded(
            shell("pixlane bench filters median label-3d relabel -f label -f measure "
                  "--size 70x50x9 --frames 1 --json | python3 -c 'import json, sys; "
                  "[print(r[\"case\"], r[\"depth\"], r[\"pixel_format\"], "
                  "r[\"ms\"] > 0 < r[\"copy_ms\"]) for r in json.load(sys.stdin)[\"results\"]]'"))
            .printed,
        "median-3 1 gray16le True\nmedian-7 1 gray16le True\nmedian-3-3d 9 gray16le True\n"
        "label-3d 9 gray True\nrelabel 9 gray32le True\nlabel measure 9 gray True\n");
    assert_contains(
        succeeded(shell("pixlane bench filters flip:y --size 35x21 --format nv12 --frames 1"))
            .printed,
        "35x21           nv12");
    assert_contains(shell("pixlane bench filters crop:size=99x99 host --size 640x64 --frames 1; "
                          "echo status $?")
                        .printed,
                    "status 1");
}

static void bench_measures_both_memories(void **state)
{
    (void)state;
    const char *json =
        succeeded(shell("pixlane bench jpeg --size 64x48 --format nv12 --quality 70 --optimize "
                        "--frames 20 --json"))
            .printed;
    assert_contains(json, "\"height\": 48, \"pixel_format\": \"nv12\", \"quality\": 70");
    static const char *const fields[] = {"\"device\", \"frames_per_second\": ",
                                         "\"pinned\", \"frames_per_second\": ", "\"latency_ms\": "};
    for (size_t i = 0; i < COUNT(fields); i++) {
        assert_contains(json, fields[i]);
        assert_true(strtod(strstr(json, fields[i]) + strlen(fields[i]), NULL) > 0);
    }
    write_file("a.pgm", LITERAL("P5 2 1 255 ab"));
    assert_contains(succeeded(on_cpu("pixlane bench jpeg a.pgm --frames 3")).printed,
                    "a.pgm, 2x1 gray, quality 90, standard tables");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(wrong_calls_get_one_line_and_status_2),
        SCRATCH_TEST(help_has_examples_and_only_the_commands_own_options),
        SCRATCH_TEST(info_describes_each_input),
        SCRATCH_TEST(json_keeps_names_as_text_and_lists_failures),
        SCRATCH_TEST(devices_accounts_for_every_back_end),
        SCRATCH_TEST(bench_measures_both_memories),
        SCRATCH_TEST(bench_times_cases_and_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
