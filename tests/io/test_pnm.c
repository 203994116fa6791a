#include "io/frames.h"

static void reads_each_kind(void **state)
{
    (void)state;
    const struct {
        pxl_bytes file;
        pxl_format format;
        pxl_bytes pixels;
    } cases[] = {
        {LITERAL("P1 3 2 101\n0 1 0"), PXL_FORMAT_GRAY8, LITERAL("\0\xFF\0\xFF\0\xFF")},
        {LITERAL("P2 2 1 255 7 200"), PXL_FORMAT_GRAY8, LITERAL("\x07\xC8")},
        {LITERAL("P3 1 1 255 1 2 3\n"), PXL_FORMAT_RGB8, LITERAL("\1\2\3")},
        {LITERAL("P4 9 1\n\xA0\x80"), PXL_FORMAT_GRAY8, LITERAL("\0\xFF\0\xFF\xFF\xFF\xFF\xFF\0")},
        {LITERAL("P5 2 1 255\n\n#"), PXL_FORMAT_GRAY8, LITERAL("\n#")},
        {LITERAL("P6 1 1 255 abc"), PXL_FORMAT_RGB8, LITERAL("abc")},
        {LITERAL("P5 1 1 65535\n\x12\x34"), PXL_FORMAT_GRAY16, LITERAL("\x34\x12")},
        {LITERAL("P6 1 1 65535\nabcdef"), PXL_FORMAT_RGB16, LITERAL("badcfe")},
        /* The maximum value becomes white. */
        {LITERAL("P2 3 1 15 0 1 15"), PXL_FORMAT_GRAY8, LITERAL("\0\x11\xFF")},
        {LITERAL("P5 2 1 1023\n\x03\xFF\x02\0"), PXL_FORMAT_GRAY16, LITERAL("\xFF\xFF\x20\x80")},
        /* Comments, and Windows line ends. */
        {LITERAL("P5#a\n# b 9\n2#c\n1\t255#d\nxy"), PXL_FORMAT_GRAY8, LITERAL("xy")},
        {LITERAL("P2\r\n2 1\r\n255\r\n1 # c\r\n2\r\n"), PXL_FORMAT_GRAY8, LITERAL("\1\2")},
        {LITERAL("P5\r\n2 1\r\n255\r\nxy"), PXL_FORMAT_GRAY8, LITERAL("xy")},
        {LITERAL("P5\r2 1\r255\r\ny"), PXL_FORMAT_GRAY8, LITERAL("\ny")},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const reading got = read_content(cases[i].file, NULL);
        assert_ok(got.status);
        assert_int_equal(got.count, 1);
        assert_int_equal(got.layout.format, cases[i].format);
        assert_same_bytes(got.pixels, cases[i].pixels);
    }
}

static void reads_several_images_from_one_file(void **state)
{
    (void)state;
    const reading got = read_content(LITERAL("P5 1 1 255 aP6 1 1 255 bcd\nP2 1 1 255 101\n"), NULL);
    assert_ok(got.status);
    assert_string_equal(got.numbers, "0 1 2");
    assert_same_bytes(got.pixels, LITERAL("abcde"));
}

static void refuses_damage_by_name(void **state)
{
    (void)state;
    const struct {
        pxl_bytes file;
        const char *words;
    } cases[] = {
        {LITERAL(""), "input: it is empty"},
        {LITERAL("P5 2"), "cut off"},
        {LITERAL("P5 2 2 255\nabc"), "2x2 pixels need at least 4 bytes, and only 3 follow"},
        {LITERAL("P6 60000 60000 255\nabc"), "claims more than it holds"},
        {LITERAL("P3 2000000000 2000000000 255 1"), "claims more than it holds"},
        {LITERAL("P5 0 1 255\n"), "a size of 0x1"},
        {LITERAL("P5 -1 1 255\na"), "the width is not a whole number"},
        {LITERAL("P5 1 99999999999999999999 255\na"), "the height is above"},
        {LITERAL("P5 1 1 0\na"), "the maximum value is 0"},
        {LITERAL("P5 1 1 65536\nab"), "the maximum value is above 65535"},
        {LITERAL("P5 1 1 15\na"), "a sample is above 15"},
        {LITERAL("P2 1 1 255 256"), "a sample is above 255"},
        {LITERAL("P2 2 1 255 1.5 2"), "a sample is not a whole number"},
        {LITERAL("P5 1 1 255\nabcd"), "more bytes follow than its header accounts for"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(read_content(cases[i].file, NULL).status, PXL_ERROR_DATA, cases[i].words);
}

static void writes_what_the_extension_asks_for(void **state)
{
    (void)state;
    write_file("red", LITERAL("P3 1 1 255 255 0 0"));
    write_file("deep", LITERAL("P2 1 1 65535 258"));
    const struct {
        const char *input;
        const char *output;
        pxl_bytes file;
    } cases[] = {
        {"red", "a.pnm", LITERAL("P6\n1 1\n255\n\xFF\0\0")},
        {"red", "a.PGM", LITERAL("P5\n1 1\n255\n\x4C")},
        {"deep", "b.pnm", LITERAL("P5\n1 1\n65535\n\1\2")},
        {"deep", "b.ppm", LITERAL("P6\n1 1\n65535\n\1\2\1\2\1\2")},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(copy_input(cases[i].input, NULL, cases[i].output, NULL));
        assert_same_bytes(read_file(cases[i].output), cases[i].file);
    }
}

static void wide_rows_survive_a_round_trip(void **state)
{
    (void)state;
    const pxl_bytes file = joined(LITERAL("P6\n12001 3\n65535\n"), noise((size_t)12001 * 18, 1));
    assert_ok(read_content(file, NULL).status);
    assert_ok(copy_input("input", NULL, "copy.ppm", NULL));
    assert_same_bytes(read_file("copy.ppm"), file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reads_each_kind),
        SCRATCH_TEST(reads_several_images_from_one_file),
        SCRATCH_TEST(refuses_damage_by_name),
        SCRATCH_TEST(writes_what_the_extension_asks_for),
        SCRATCH_TEST(wide_rows_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
