#include "io/frames.h"

static pxl_bytes y4m(const char *tags, pxl_bytes frame)
{
    return joined(bytes_of(text_of("YUV4MPEG2 %s\nFRAME\n", tags)), frame);
}

static void reads_each_chroma_tag_at_an_odd_size(void **state)
{
    (void)state;
    static const struct {
        const char *tag;
        pxl_format format;
        size_t bytes;
    } cases[] = {
        {"", PXL_FORMAT_YUV420P, 17},
        {"C420", PXL_FORMAT_YUV420P, 17},
        {"C420jpeg XYSCSS=420JPEG", PXL_FORMAT_YUV420P, 17},
        {"C420mpeg2", PXL_FORMAT_YUV420P, 17},
        {"C420paldv", PXL_FORMAT_YUV420P, 17},
        {"C422", PXL_FORMAT_YUV422P, 21},
        {"C444", PXL_FORMAT_YUV444P, 27},
        {"XYSCSS=444", PXL_FORMAT_YUV444P, 27},
        {"C420p10", PXL_FORMAT_YUV420P10, 34},
        {"C422p10", PXL_FORMAT_YUV422P10, 42},
        {"C444p10", PXL_FORMAT_YUV444P10, 54},
        {"Cmono", PXL_FORMAT_GRAY8, 9},
        {"Cmono16", PXL_FORMAT_GRAY16, 18},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const pxl_bytes first = noise(cases[i].bytes, 1);
        const pxl_bytes second = noise(cases[i].bytes, 2);
        const pxl_bytes start = y4m(text_of("W3 H3 F30000:1001 It A1:1 %s", cases[i].tag), first);
        const reading got =
            read_content(joined(joined(start, LITERAL("FRAME Ip\n")), second), NULL);
        assert_ok(got.status);
        assert_int_equal(got.layout.format, cases[i].format);
        assert_same_bytes(got.pixels, joined(first, second));
        assert_true(got.info.time == 1001.0 / 30000);
    }
}

static void narrow_grey_is_widened_to_the_same_white(void **state)
{
    (void)state;
    assert_same_bytes(read_content(y4m("W1 H1 Cmono10", LITERAL("\xFF\x03")), NULL).pixels,
                      LITERAL("\xFF\xFF"));
    const pxl_bytes limited = y4m("W1 H1 Cmono10 XCOLORRANGE=LIMITED", LITERAL("\xAC\x03"));
    assert_same_bytes(read_content(limited, NULL).pixels, LITERAL("\0\xEB"));
}

static void colour_comes_from_options_then_tags_then_defaults(void **state)
{
    (void)state;
    reading got = read_content(y4m("W1280 H1 C444", noise(3840, 1)), NULL);
    assert_true(got.layout.range == PXL_RANGE_LIMITED && got.info.range_assumed);
    assert_true(got.layout.matrix == PXL_MATRIX_BT709 && got.info.matrix_assumed);

    const pxl_bytes tagged = y4m("W1280 H1 C444 XCOLORRANGE=FULL", noise(3840, 1));
    got = read_content(tagged, NULL);
    assert_true(got.layout.range == PXL_RANGE_FULL && !got.info.range_assumed);
    assert_int_equal(got.layout.matrix, PXL_MATRIX_BT601);

    got = read_content(tagged, SOURCE(.range = PXL_RANGE_LIMITED, .matrix = PXL_MATRIX_BT2020));
    assert_int_equal(got.layout.range, PXL_RANGE_LIMITED);
    assert_true(got.layout.matrix == PXL_MATRIX_BT2020 && !got.info.matrix_assumed);
}

static void refuses_damaged_y4m(void **state)
{
    (void)state;
    const struct {
        pxl_bytes file;
        const char *words;
    } cases[] = {
        {LITERAL("YUV4MPEG2 W2 H2"), "cut off in the middle of a header"},
        {LITERAL("YUV4MPEG2 W2 H2\n"), "cut off before its first frame"},
        {y4m("W2", LITERAL("abcdef")), "no width or no height"},
        {y4m("W2 H-2", LITERAL("abcdef")), "bad tag, 'H-2'"},
        {y4m("W4294967298 H2", LITERAL("abcdef")), "bad tag"},
        {y4m("W2 H2 F25", LITERAL("abcdef")), "bad tag, 'F25'"},
        {y4m("W60000 H60000", LITERAL("abcdef")), "claims more than it holds"},
        {y4m("W2 H2", LITERAL("abcdefFRAME\nabc")), "after 1 whole frame, it is cut off"},
        {y4m("W2 H2", LITERAL("abcdefgFRAME\nabcdef")), "FRAME is missing"},
        {y4m(text_of("W2 H2 X%5000d", 1), LITERAL("abcdef")), "longer than 4096 bytes"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(read_content(cases[i].file, NULL).status, PXL_ERROR_DATA, cases[i].words);
    assert_fails(read_content(y4m("W4 H1 C411", LITERAL("abcdef")), NULL).status,
                 PXL_ERROR_UNSUPPORTED, "C411");
    assert_fails(read_content(y4m("W2 H2", LITERAL("abcdef")), SOURCE(.max_frame_bytes = 5)).status,
                 PXL_ERROR_UNSUPPORTED, "larger than the limit");
}

static void y4m_output_keeps_samples_rate_and_range(void **state)
{
    (void)state;
    const pxl_bytes file =
        y4m("W2 H2 F30000:1001 Ip A4:3 C420jpeg XCOLORRANGE=FULL", LITERAL("abcdefFRAME\nghijkl"));
    write_file("in.y4m", file);
    assert_ok(copy_input("in.y4m", NULL, "copy.y4m", NULL));
    assert_same_bytes(read_file("copy.y4m"), file);
    assert_ok(copy_input("in.y4m", SOURCE(.every = 2), "half.y4m", NULL));
    assert_contains((const char *)read_file("half.y4m").data, " F15000:1001 ");
}

static void y4m_output_unpacks_other_layouts(void **state)
{
    (void)state;
    const struct {
        pxl_format format;
        pxl_bytes raw;
        const char *tag;
        pxl_bytes planar;
    } cases[] = {
        {PXL_FORMAT_NV21, LITERAL("\0b\xFFxvu"), "420jpeg", LITERAL("\0b\xFFxuv")},
        {PXL_FORMAT_UYVY, LITERAL("uavbUcVd"), "422", LITERAL("abcduUvV")},
        {PXL_FORMAT_P010, LITERAL("\x40\0\x80\0\xC0\0\xC0\xFF\0\x01\0\x02"), "420p10",
         LITERAL("\1\0\2\0\3\0\xFF\3\4\0\x08\0")},
        /* Black, white, red and blue in limited-range BT.601. */
        {PXL_FORMAT_RGB8, LITERAL("\0\0\0\xFF\xFF\xFF\xFF\0\0\0\0\xFF"), "444",
         LITERAL("\x10\xEB\x51\x29\x80\x80\x5A\xF0\x80\x80\xF0\x6E")},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_file("in.raw", cases[i].raw);
        assert_ok(copy_input("in.raw", SOURCE(.width = 2, .height = 2, .format = cases[i].format),
                             "out.y4m", NULL));
        const char *tags = text_of("W2 H2 F25:1 Ip A0:0 C%s XCOLORRANGE=LIMITED", cases[i].tag);
        assert_same_bytes(read_file("out.y4m"), y4m(tags, cases[i].planar));
    }
}

static void raw_frames_of_every_format_survive_a_round_trip(void **state)
{
    (void)state;
    for (pxl_format format = 1; pxl_format_describe(format); format++) {
        size_t size = 0;
        for (unsigned plane = 0; plane < PXL_MAX_PLANES; plane++)
            size += pxl_format_row_bytes(format, plane, 301) * pxl_format_rows(format, plane, 223);
        const pxl_bytes frames = noise(3 * size, format);
        const pxl_source_options *options = SOURCE(.width = 301, .height = 223, .format = format);
        const reading got = read_content(frames, options);
        assert_ok(got.status);
        assert_int_equal(got.source.frame_count, 3);
        assert_ok(copy_input("input", options, "copy.raw", NULL));
        assert_same_bytes(read_file("copy.raw"), frames);
    }
}

static void a_stride_pads_each_plane_in_proportion(void **state)
{
    (void)state;
    reading got =
        read_content(LITERAL("ab..cd..u.v.AB..CD..U.V."),
                     SOURCE(.width = 2, .height = 2, .stride = 4, .format = PXL_FORMAT_YUV420P));
    assert_same_bytes(got.pixels, LITERAL("abcduvABCDUV"));
    got = read_content(LITERAL("ab.cd.uv."),
                       SOURCE(.width = 2, .height = 2, .stride = 3, .format = PXL_FORMAT_NV12));
    assert_same_bytes(got.pixels, LITERAL("abcduv"));
}

static void raw_pixels_that_look_like_a_header_stay_raw(void **state)
{
    (void)state;
    const pxl_source_options *gray = SOURCE(.width = 2, .height = 2, .format = PXL_FORMAT_GRAY8);
    assert_same_bytes(read_content(LITERAL("P5 1"), gray).pixels, LITERAL("P5 1"));
    assert_same_bytes(read_content(LITERAL("\xFF\xD8\xFF\xE0"), gray).pixels,
                      LITERAL("\xFF\xD8\xFF\xE0"));
    write_file("real.pgm", LITERAL("P5 1 1 255 a"));
    assert_same_bytes(read_input("real.pgm", gray).pixels, LITERAL("a"));
}

static void raw_input_must_be_described(void **state)
{
    (void)state;
    write_file("a.yuv", LITERAL("abcdef"));
    write_file("a.raw", LITERAL("abcdef"));
    write_file("a.NV12", LITERAL("abcdef"));
    const pxl_source_options *sized = SOURCE(.width = 2, .height = 2);
    assert_int_equal(read_input("a.yuv", sized).layout.format, PXL_FORMAT_YUV420P);
    assert_int_equal(read_input("a.NV12", sized).layout.format, PXL_FORMAT_NV12);
    assert_fails(read_input("a.raw", sized).status, PXL_ERROR_ARGUMENT, "--format");
    assert_fails(read_input("a.yuv", NULL).status, PXL_ERROR_ARGUMENT, "--size");
    assert_fails(read_input("a.yuv", SOURCE(.width = 2, .height = 2, .stride = 1)).status,
                 PXL_ERROR_ARGUMENT, "--stride 1 is less");
    const reading got = read_content(LITERAL("abcdef"),
                                     SOURCE(.width = 2, .height = 2, .format = PXL_FORMAT_GRAY8));
    assert_fails(got.status, PXL_ERROR_DATA, "6 bytes are not a whole number of 2x2 gray frames");
    assert_int_equal(got.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reads_each_chroma_tag_at_an_odd_size),
        SCRATCH_TEST(narrow_grey_is_widened_to_the_same_white),
        SCRATCH_TEST(colour_comes_from_options_then_tags_then_defaults),
        SCRATCH_TEST(refuses_damaged_y4m),
        SCRATCH_TEST(y4m_output_keeps_samples_rate_and_range),
        SCRATCH_TEST(y4m_output_unpacks_other_layouts),
        SCRATCH_TEST(raw_frames_of_every_format_survive_a_round_trip),
        SCRATCH_TEST(a_stride_pads_each_plane_in_proportion),
        SCRATCH_TEST(raw_pixels_that_look_like_a_header_stay_raw),
        SCRATCH_TEST(raw_input_must_be_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
