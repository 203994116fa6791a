/* JPEG input and output, against libjpeg-turbo. */
#include "io/frames.h"
#include "io/libjpeg_reference.h"

static reference_image noisy(unsigned width, unsigned height, unsigned channels)
{
    return (reference_image){width, height, channels,
                             .pixels = noise((size_t)width * height * channels, width)};
}

/* EXIF with an orientation, a recorded size and a link to a thumbnail's directory. */
static pxl_bytes exif(char orientation, char width, char height, char thumbnail)
{
    const pxl_bytes bytes = joined(LITERAL("Exif\0\0II*\0\x08\0\0\0"
                                           "\2\0"
                                           "\x12\x01\3\0\1\0\0\0?\0\0\0"
                                           "\x69\x87\4\0\1\0\0\0\x26\0\0\0"
                                           "?\0\0\0"
                                           "\2\0"
                                           "\x02\xA0\3\0\1\0\0\0?\0\0\0"
                                           "\x03\xA0\3\0\1\0\0\0?\0\0\0"
                                           "\0\0\0\0"),
                                   (pxl_bytes){0});
    const char values[] = {orientation, thumbnail, width, height};
    uint8_t *data = (uint8_t *)bytes.data;
    for (size_t i = 0, used = 0; i < bytes.size && used < sizeof values; i++)
        if (data[i] == '?')
            data[i] = (uint8_t)values[used++];
    return bytes;
}

static void decodes_as_libjpeg_does(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 8; i++) {
        reference_image image = noisy(401, 203, i % 2 ? 3 : 1);
        image.progressive = i & 2;
        image.restart_interval = i & 4;
        const pxl_bytes file = reference_encode(image);
        const reading got = read_content(file, NULL);
        assert_ok(got.status);
        assert_same_bytes(got.pixels, reference_decode(file).pixels);
    }
}

static void each_orientation_comes_out_upright(void **state)
{
    (void)state;
    /* Where the stored first row and first column belong, as EXIF defines them. */
    static const char *const sides[] = {"tl", "tr", "br", "bl", "lt", "rt", "rb", "lb"};
    const size_t width = 70;
    const size_t height = 67;
    for (size_t i = 0; i < COUNT(sides); i++) {
        reference_image image = noisy(width, height, 3);
        image.app1 = exif((char)(i + 1), 70, 67, 0);
        const pxl_bytes file = reference_encode(image);
        const uint8_t *stored = reference_decode(file).pixels.data;
        const reading got = read_content(file, NULL);
        const bool on_its_side = strchr("lr", sides[i][0]);
        assert_int_equal(got.layout.width, on_its_side ? height : width);
        for (size_t at = 0; at < width * height; at++) {
            const size_t row = strchr("tl", sides[i][0]) ? at / width : height - 1 - at / width;
            const size_t column = strchr("tl", sides[i][1]) ? at % width : width - 1 - at % width;
            const size_t shown = on_its_side ? column * height + row : row * width + column;
            assert_memory_equal(got.pixels.data + 3 * shown, stored + 3 * at, 3);
        }
    }
}

static void metadata_is_kept_as_asked(void **state)
{
    (void)state;
    reference_image image = noisy(16, 8, 3);
    image.app1 = exif(6, 16, 8, 68);
    image.profile = noise(150000, 1);
    write_file("in.jpg", reference_encode(image));

    assert_ok(copy_input("in.jpg", NULL, "icc.jpg", NULL));
    reference_image got = reference_decode(read_file("icc.jpg"));
    assert_same_bytes(got.profile, image.profile);
    assert_int_equal(got.app1.size, 0);

    assert_ok(copy_input("in.jpg", NULL, "none.jpg", SINK(.metadata = PXL_METADATA_NONE)));
    got = reference_decode(read_file("none.jpg"));
    assert_int_equal(got.profile.size + got.app1.size, 0);

    assert_ok(copy_input("in.jpg", NULL, "all.jpg", SINK(.metadata = PXL_METADATA_ALL)));
    got = reference_decode(read_file("all.jpg"));
    assert_int_equal(got.width, 8);
    assert_same_bytes(got.profile, image.profile);
    assert_same_bytes(got.app1, exif(1, 8, 16, 0));
}

static void cmyk_becomes_rgb(void **state)
{
    (void)state;
    /* Stored inverted: full magenta and yellow, and half black. */
    const reference_image inks = {1, 1, 4, LITERAL("\xFF\0\0\x80"), .quality = 100};
    assert_same_bytes(read_content(reference_encode(inks), NULL).pixels, LITERAL("\x80\0\0"));
}

static void files_in_a_row_are_frames_but_attachments_are_not(void **state)
{
    (void)state;
    const pxl_bytes plain = reference_encode(noisy(9, 9, 3));
    assert_int_equal(read_content(joined(plain, joined(plain, plain)), NULL).count, 3);
    assert_int_equal(read_content(joined(joined(plain, LITERAL("\0\0\n")), plain), NULL).count, 2);
    assert_int_equal(read_content(joined(plain, LITERAL("trailing")), NULL).count, 1);
    const pxl_bytes announcing =
        joined(LITERAL("\xFF\xD8\xFF\xE2\0\6MPF\0"), (pxl_bytes){plain.data + 2, plain.size - 2});
    const reading got = read_content(joined(announcing, plain), NULL);
    assert_ok(got.status);
    assert_int_equal(got.count, 1);
}

static void photographs_in_a_row_are_found_past_their_attachments(void **state)
{
    (void)state;
    const pxl_bytes plain = reference_encode(noisy(9, 9, 3));
    const pxl_bytes body = {plain.data + 2, plain.size - 2};
    uint8_t mpf[] = "\xFF\xD8\xFF\xE2\0\x40MPF\0MM\0*\0\0\0\x08"
                    "\0\1\xB0\x02\0\7\0\0\0\x20\0\0\0\x1A\0\0\0\0"
                    "\0\3\0\0\0\0\7\7\0\0\0\0\0\0\0\0"
                    "\0\0\0\0\0\0??\0\0\7\0\0\0\0\0";
    mpf[sizeof mpf - 11] = (uint8_t)(plain.size >> 8);
    mpf[sizeof mpf - 10] = (uint8_t)plain.size;
    const char *xmp = text_of("<Container:Directory Item:Length=\"0\"/><Item:Length>%05zu"
                              "</Item:Length>",
                              plain.size);
    const uint8_t app1[] = {0xFF, 0xD8, 0xFF, 0xE1, 0, (uint8_t)(strlen(xmp) + 2)};
    const pxl_bytes starts[] = {
        {mpf, sizeof mpf - 1},
        joined((pxl_bytes){app1, sizeof app1}, (pxl_bytes){(const uint8_t *)xmp, strlen(xmp)})};
    for (size_t i = 0; i < COUNT(starts); i++) {
        const pxl_bytes stripped = joined(starts[i], body);
        const pxl_bytes photo = joined(joined(stripped, LITERAL("\0\0")), plain);
        assert_ok(read_content(stripped, NULL).status);
        assert_int_equal(read_content(photo, NULL).count, 1);
        assert_int_equal(read_content(joined(joined(photo, photo), plain), NULL).count, 3);
    }
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    (void)state;
    reference_image image = noisy(24, 24, 3);
    for (int progressive = 0; progressive < 2; progressive++) {
        image.progressive = progressive;
        const pxl_bytes file = reference_encode(image);
        for (size_t size = file.size - 1; size > 7; size -= 7)
            assert_fails(read_content((pxl_bytes){file.data, size}, NULL).status, PXL_ERROR_DATA,
                         "input: it is cut off");
    }
    image.progressive = false;
    const pxl_bytes file = reference_encode(image);
    const pxl_bytes patched = joined((pxl_bytes){file.data, file.size - 100}, LITERAL("\xFF\xD9"));
    assert_fails(read_content(patched, NULL).status, PXL_ERROR_DATA, "premature end");
}

static void false_sizes_and_endless_segments_are_refused(void **state)
{
    (void)state;
    const pxl_bytes file = reference_encode(noisy(8, 8, 1));
    pxl_bytes comments = LITERAL("\xFF\xFE\0\2");
    while (comments.size < 1000000)
        comments = joined(comments, comments);
    assert_fails(read_content(joined(LITERAL("\xFF\xD8"), comments), NULL).status,
                 PXL_ERROR_UNSUPPORTED, "metadata segments");

    uint8_t *frame_header = memmem(file.data, file.size, "\xFF\xC0", 2);
    memset(frame_header + 5, 0xF0, 4);
    assert_fails(read_content(file, NULL).status, PXL_ERROR_DATA, "claims more than it holds");
}

static void a_stream_is_written_in_order_with_libjpegs_bytes(void **state)
{
    (void)state;
    const size_t frame_bytes = 48 * 32 * 3 / 2;
    const pxl_bytes frames = noise(40 * frame_bytes, 1);
    write_file("in.yuv", frames);
    const pxl_jpeg_options jpeg = {sizeof jpeg, .quality = 75, .optimize = true};
    assert_ok(copy_input(
        "in.yuv", SOURCE(.width = 48, .height = 32, .range = PXL_RANGE_FULL, .device = test_device),
        "%d.jpg", SINK(.jpeg = &jpeg)));
    for (size_t i = 0; i < 40; i++) {
        const reference_image image = {48,
                                       32,
                                       3,
                                       {frames.data + i * frame_bytes, frame_bytes},
                                       .is_yuv420 = true,
                                       .quality = 75,
                                       .optimize = true};
        assert_same_bytes(read_file(text_of("%zu.jpg", i + 1)), reference_encode(image));
    }
}

static void assert_gray_jpeg(const char *path, pxl_bytes pixels)
{
    const reference_image image = {(unsigned)pixels.size, 1, 1, .pixels = pixels};
    assert_same_bytes(read_file(path), reference_encode(image));
}

static void deep_grey_is_shown_in_its_display_range(void **state)
{
    (void)state;
    write_file("in.pgm", LITERAL("P2 3 1 65535 100 300 1100 P2 3 1 65535 0 600 9000"));
    assert_ok(copy_input("in.pgm", NULL, "own%d.jpg", NULL));
    assert_gray_jpeg("own1.jpg", LITERAL("\0\x33\xFF"));
    assert_gray_jpeg("own2.jpg", LITERAL("\0\x80\xFF"));
    assert_ok(copy_input("in.pgm", NULL, "given%d.jpg", SINK(.display_high = 510)));
    assert_gray_jpeg("given1.jpg", LITERAL("\x32\x96\xFF"));

    write_file("flat.pgm", LITERAL("P2 2 1 65535 32896 32896"));
    assert_ok(copy_input("flat.pgm", NULL, "flat.jpg", NULL));
    assert_gray_jpeg("flat.jpg", LITERAL("\x80\x80"));
}

static void deep_video_and_colour_use_their_whole_range(void **state)
{
    (void)state;
    write_file("in.y4m", LITERAL("YUV4MPEG2 W2 H1 Cmono16\nFRAME\naazz"));
    assert_ok(copy_input("in.y4m", NULL, "video.jpg", NULL));
    assert_gray_jpeg("video.jpg", LITERAL("az"));
    write_file("in.ppm", LITERAL("P6 1 1 65535 aammzz"));
    assert_ok(copy_input("in.ppm", NULL, "colour.jpg", NULL));
    assert_same_bytes(read_file("colour.jpg"),
                      reference_encode((reference_image){1, 1, 3, .pixels = LITERAL("amz")}));
}

static void the_fourth_byte_of_raw_pixels_is_not_transparency(void **state)
{
    (void)state;
    write_file("screen.bgra", LITERAL("zma\0"));
    assert_ok(copy_input("screen.bgra", SOURCE(.width = 1, .height = 1), "a.jpg", NULL));
    assert_same_bytes(read_file("a.jpg"),
                      reference_encode((reference_image){1, 1, 3, .pixels = LITERAL("amz")}));
}

static void a_frame_that_jpeg_cannot_hold_spares_those_before_it(void **state)
{
    (void)state;
    write_file("in.pgm", joined(LITERAL("P5 1 1 255 aP5 65501 1 255 "), noise(65501, 1)));
    assert_int_not_equal(copy_input("in.pgm", NULL, "out/%d.jpg", NULL), PXL_OK);
    assert_contains(pxl_last_error(), "65501");
    assert_string_equal(listing("out"), "1.jpg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(decodes_as_libjpeg_does),
        SCRATCH_TEST(each_orientation_comes_out_upright),
        SCRATCH_TEST(metadata_is_kept_as_asked),
        SCRATCH_TEST(cmyk_becomes_rgb),
        SCRATCH_TEST(files_in_a_row_are_frames_but_attachments_are_not),
        SCRATCH_TEST(photographs_in_a_row_are_found_past_their_attachments),
        SCRATCH_TEST(a_file_cut_anywhere_is_refused),
        SCRATCH_TEST(false_sizes_and_endless_segments_are_refused),
        SCRATCH_TEST(a_stream_is_written_in_order_with_libjpegs_bytes),
        SCRATCH_TEST(deep_grey_is_shown_in_its_display_range),
        SCRATCH_TEST(deep_video_and_colour_use_their_whole_range),
        SCRATCH_TEST(the_fourth_byte_of_raw_pixels_is_not_transparency),
        SCRATCH_TEST(a_frame_that_jpeg_cannot_hold_spares_those_before_it),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
