/* MJPEG from the double: passed through, made whole, decoded, and dropped when it is damaged. */
#include "camera/double.h"
#include "cli/shell.h"
#include "io/frames.h"
#include "io/libjpeg_reference.h"

#define RUN "pixlane run " DOUBLE " --format mjpeg "

static pxl_bytes photograph(uint32_t seed, bool optimize)
{
    return reference_encode((reference_image){64, 48, 3, noise((size_t)64 * 48 * 3, seed),
                                              .quality = 70, .optimize = optimize,
                                              .restart_interval = optimize ? 2 : 0});
}

static size_t place_of(pxl_bytes file, const char *marker)
{
    const uint8_t *found = memmem(file.data, file.size, marker, 2);
    assert_non_null(found);
    return (size_t)(found - file.data);
}

static pxl_bytes part(pxl_bytes file, size_t begin, size_t end)
{
    return (pxl_bytes){file.data + begin, end - begin};
}

/* libjpeg writes its tables in a row, just before the scan. */
static pxl_bytes without_tables(pxl_bytes file)
{
    return joined(part(file, 0, place_of(file, "\xFF\xC4")),
                  part(file, place_of(file, "\xFF\xDA"), file.size));
}

static pxl_bytes standard; /* sent as "bare", without its tables and with padding */
static pxl_bytes own;      /* sent as "own", with tables of its own */

static int write_frames(void **state)
{
    const int failed = enter_scratch(state);
    standard = photograph(1, false);
    own = photograph(2, true);
    write_file("bare", joined(without_tables(standard), LITERAL("\0\0\0\xFF\xD8 stale")));
    write_file("own", own);
    write_file("cut", part(own, 0, own.size - 2));
    write_file("twice", joined(part(own, 0, own.size / 2), own));
    write_file("noise", noise(3000, 3));
    write_file("header", joined(part(own, 0, place_of(own, "\xFF\xDA")), LITERAL("\xFF\xD9")));
    write_file("holed", joined(part(standard, 0, standard.size / 2), LITERAL("\xFF\xD9")));
    return failed;
}

static void frames_pass_through_with_their_tables_put_back(void **state)
{
    (void)state;
    const outcome got = succeeded(on_cpu(WITH_DOUBLE("bare own") RUN "--frames 2 -o %d.jpg"));
    assert_same_bytes(read_file("1.jpg"), standard);
    assert_same_bytes(read_file("2.jpg"), own);
    assert_contains(got.errors, "2 frames (64x48 mjpeg)");
    assert_contains(got.errors, "frames/s; MJPEG passed through\n");
}

static void any_jpeg_option_has_them_encoded_again(void **state)
{
    (void)state;
    static const char *const options[] = {"--quality 90", "--optimize",      "--subsampling 444",
                                          "--restart 3",  "--metadata none", "--range limited"};
    for (size_t i = 0; i < COUNT(options); i++) {
        const outcome got =
            succeeded(on_cpu(text_of(WITH_DOUBLE("own") RUN "--frames 1 -o - %s", options[i])));
        assert_same_bytes(got.output,
                          succeeded(on_cpu(text_of("pixlane run own -o - %s", options[i]))).output);
        assert_int_not_equal(got.output.size, own.size);
    }
}

static void one_output_may_pass_them_while_another_needs_pixels(void **state)
{
    (void)state;
    succeeded(on_cpu(WITH_DOUBLE("bare") RUN "--frames 1 -o a.jpg -o a.raw"));
    assert_same_bytes(read_file("a.jpg"), standard);
    assert_same_bytes(read_file("a.raw"), reference_decode(standard).pixels);
}

static void damaged_frames_are_dropped(void **state)
{
    (void)state;
    const outcome got = succeeded(
        on_cpu(WITH_DOUBLE("cut twice own noise header !own bare") RUN "--frames 2 -o -"));
    assert_same_bytes(got.output, joined(own, standard));
    assert_contains(got.errors, "5 live frames dropped");

    /* Only decoding can find this damage. */
    load_double("holed own holed holed holed holed holed bare");
    const reading decoded = read_input(DOUBLE, SOURCE(.mjpeg = true, .max_frames = 2));
    assert_ok(decoded.status);
    assert_string_equal(decoded.numbers, "1 7");
    assert_same_bytes(decoded.pixels,
                      joined(reference_decode(own).pixels, reference_decode(standard).pixels));
}

static pxl_status keep_delivery(void *user, const pxl_frame *frame, pxl_bytes jpeg)
{
    (void)frame;
    pxl_bytes *all = user;
    *all = joined(*all, jpeg);
    return PXL_OK;
}

static pxl_frame *first_frame(const char *name, const pxl_source_options *options)
{
    pxl_source *source;
    pxl_frame *frame;
    assert_ok(pxl_source_open(name, options, &source));
    assert_ok(pxl_source_read(source, &frame));
    pxl_source_close(&source);
    return frame;
}

static void an_undecoded_frame_is_delivered_in_its_turn(void **state)
{
    (void)state;
    load_double("bare");
    pxl_frame *undecoded = first_frame(DOUBLE, SOURCE(.mjpeg = true, .jpeg_only = true));
    pxl_frame *pixels = first_frame("own", SOURCE(.jpeg_only = true));
    pxl_frame_info info = {.struct_size = sizeof info};
    assert_ok(pxl_frame_describe(undecoded, &info));
    assert_null(pxl_frame_image(undecoded, 0));
    assert_true(info.width == 64 && info.height == 48);
    assert_same_bytes(info.jpeg, standard);

    pxl_bytes all = {0};
    pxl_sink *sink;
    assert_ok(pxl_sink_open(
        "null:", SINK(.device = test_device, .deliver = keep_delivery, .user = &all), &sink));
    assert_ok(pxl_sink_write(sink, pixels));
    assert_ok(pxl_sink_write(sink, undecoded));
    assert_ok(pxl_sink_finish(sink));
    pxl_sink_close(&sink);
    assert_same_bytes(all, joined(reference_encode(reference_decode(own)), standard));

    assert_ok(pxl_sink_open("a.ppm", NULL, &sink));
    assert_fails(pxl_sink_write(sink, undecoded), PXL_ERROR_ARGUMENT, "without jpeg_only");
    pxl_sink_close(&sink);
    pxl_frame_release(&undecoded);
    pxl_frame_release(&pixels);
}

#define MJPEG_TEST(test) cmocka_unit_test_setup_teardown(test, write_frames, leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MJPEG_TEST(frames_pass_through_with_their_tables_put_back),
        MJPEG_TEST(any_jpeg_option_has_them_encoded_again),
        MJPEG_TEST(one_output_may_pass_them_while_another_needs_pixels),
        MJPEG_TEST(damaged_frames_are_dropped),
        MJPEG_TEST(an_undecoded_frame_is_delivered_in_its_turn),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
