/* Whole files against libjpeg-turbo's, over sizes, formats, layouts and options. */
#include "support/reference.h"
#include "support/target.h"

#include "base/checked.h"

#define SMALL_SIDES 33

TEST(every_small_size_in_every_format)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    const unsigned heights = effort(SMALL_SIDES);
    for (unsigned i = 0; i < ENCODER_FORMAT_COUNT * heights; i++) {
        const uint32_t height =
            (i % heights * SMALL_SIDES / heights + i / heights) % SMALL_SIDES + 1;
        picture pictures[SMALL_SIDES];
        pxl_image *images[SMALL_SIDES];
        pxl_bytes files[SMALL_SIDES];
        for (uint32_t width = 1; width <= SMALL_SIDES; width++) {
            picture *made = &pictures[width - 1];
            *made = picture_make((picture_spec){width, height, encoder_formats[i / heights],
                                                .range = (width + height) % 3 ? PXL_RANGE_FULL : 0,
                                                .seed = i + width});
            /* On the CPU this is cheap, and lets ASan watch the kernels' reads. */
            if (target_is("cpu") ? (width + i) % 2 : (width + i) % 16 == 0)
                picture_move_to(made, target);
            images[width - 1] = made->image;
        }
        /* Its own subsampling, and each of the four in turn. */
        for (unsigned round = 0; round < 2; round++) {
            const pxl_jpeg_options *options = OPTIONS(.subsampling = round * (1 + (i + i / 4) % 4));
            assert_ok(pxl_jpeg_encode_batch(encoder, images, SMALL_SIDES, options, files));
            for (size_t j = 0; j < SMALL_SIDES; j++)
                assert_file_is_right(files[j], &pictures[j], options);
        }
        for (size_t j = 0; j < SMALL_SIDES; j++)
            picture_free(&pictures[j]);
    }
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(one_pixel_with_optimised_tables_comes_first)
{
    for (size_t i = 0; i < effort(ENCODER_FORMAT_COUNT); i++) {
        pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
        assert_spec_encodes_right(target, encoder,
                                  (picture_spec){1, 1, .format = encoder_formats[i]},
                                  OPTIONS(.optimize = true));
        pxl_jpeg_encoder_destroy(&encoder);
    }
}

TEST(rows_of_1080_end_at_the_last_pixel)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (size_t i = 0; i < effort(ENCODER_FORMAT_COUNT); i++)
        assert_spec_encodes_right(target, encoder,
                                  (picture_spec){96, 1080,
                                                 encoder_formats[(i + 7) % ENCODER_FORMAT_COUNT],
                                                 .range = PXL_RANGE_FULL},
                                  OPTIONS(.subsampling = PXL_SUBSAMPLING_420));
    pxl_jpeg_encoder_destroy(&encoder);
}

/* Aligned tiles within the image take a loop of their own, and in one group with those at its
 * edges. Extremes reach the ends of the sums that are not clamped. */
TEST(aligned_rows_in_the_usual_formats)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (uint32_t i = 0; i < 4 * ENCODER_FORMAT_COUNT; i++) {
        picture made =
            picture_make((picture_spec){i & 1 ? 64 : 96, 42, encoder_formats[i / 4],
                                        .range = i & 2 ? PXL_RANGE_FULL : PXL_RANGE_LIMITED,
                                        .content = i & 1 ? CONTENT_NOISE : CONTENT_EXTREMES,
                                        .is_bottom_up = i % 3 == 0, .seed = i});
        const pxl_jpeg_options *options = OPTIONS(.quality = 100);
        pxl_bytes file;
        picture_move_to(&made, target);
        assert_ok(pxl_jpeg_encode(encoder, made.image, options, &file));
        assert_file_is_right(file, &made, options);
        picture_free(&made);
    }
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(odd_pitches_and_pointers_with_junk_in_the_padding)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (uint32_t i = 0; i < effort(4 * ENCODER_FORMAT_COUNT); i++)
        assert_spec_encodes_right(
            target, encoder,
            (picture_spec){70 + i % 3, 21, encoder_formats[i % ENCODER_FORMAT_COUNT],
                           .range = PXL_RANGE_FULL, .padding = i % 2 ? 1 : 37,
                           .offset = 1 + i / ENCODER_FORMAT_COUNT, .is_bottom_up = i % 7 == 0},
            NULL);
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(every_quality)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    picture made =
        picture_make((picture_spec){64, 48, PXL_FORMAT_RGB8, .content = CONTENT_EXTREMES});
    for (unsigned i = 0; i < effort(100); i++)
        assert_encodes_right(encoder, &made,
                             OPTIONS(.quality = 100 - i * 37 % 100, .optimize = i % 2));
    picture_free(&made);
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(restart_intervals_around_the_size_of_a_segment)
{
    static const uint32_t intervals[] = {1,  31, 2,  63, 3,   7,   15,  16,  30,   32,
                                         47, 48, 62, 64, 190, 191, 192, 300, 65535};
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (uint32_t i = 0; i < effort(4 * PXL_COUNT(intervals)); i++) {
        picture made = picture_make(
            (picture_spec){317, 235, PXL_FORMAT_RGB8, .content = i % CONTENT_COUNT, .seed = i});
        assert_encodes_right(encoder, &made,
                             OPTIONS(.subsampling = 1 + i % 4, .restart_interval = intervals[i / 4],
                                     .optimize = i % 3 == 0));
        picture_free(&made);
    }
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(noise_at_quality_100_outgrows_the_usual_room)
{
    for (unsigned i = 0; i < effort(8); i++) {
        pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
        assert_spec_encodes_right(
            target, encoder,
            (picture_spec){320, 200, PXL_FORMAT_YUV444P, .range = PXL_RANGE_FULL,
                           .content = i & 1 ? CONTENT_NOISE : CONTENT_EXTREMES},
            OPTIONS(.quality = 100, .optimize = i & 2, .restart_interval = i & 4));
        pxl_jpeg_encoder_destroy(&encoder);
    }
}

TEST(the_block_of_137_bytes)
{
    /* clang-format off */
    static const uint8_t block[8][8] = {
        {  0,   0, 192,   0, 255,  40, 255,   0}, {152, 255, 255, 255, 255,   0,   0,   0},
        {255,   0, 255,   0, 255, 255, 255, 255}, {  0, 255,   0, 255,   0,   0, 255,   0},
        {255, 255,  16, 255, 255, 255,   0,   0}, {255,   0,   0, 252, 255,   0,   0,   0},
        {255, 255,   0, 255,   0, 255,   0,   0}, {255,   0, 255,  37, 114,   0, 255, 255},
    };
    /* clang-format on */
    picture made = picture_make((picture_spec){512, 512, .format = PXL_FORMAT_GRAY8});
    for (uint32_t y = 0; y < 512; y++)
        for (uint32_t x = 0; x < 512; x++)
            picture_set(&made, 0, x, y, block[y % 8][x % 8]);
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    const pxl_jpeg_options *options = OPTIONS(.quality = 100);
    pxl_bytes file;
    uint64_t bound;
    assert_ok(pxl_jpeg_encode(encoder, made.image, options, &file));
    assert_ok(pxl_jpeg_bound(made.image, options, &bound));
    assert_file_is_right(file, &made, options);
    /* The lower figure is TurboJPEG's idea of a bound. */
    assert_in_range(file.size, 512 * 512 * 2 + 2048 + 1, bound);
    assert_int_equal(bound, 64 * 64 * 418 + 631);
    pxl_jpeg_encoder_destroy(&encoder);
    picture_free(&made);
}

TEST(large_then_small_then_large_on_one_encoder)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (uint32_t i = 0; i < 4; i++)
        assert_spec_encodes_right(target, encoder,
                                  (picture_spec){i == 1 ? 9 : effort(1920), i == 1 ? 5 : 1080,
                                                 PXL_FORMAT_NV12, .seed = i},
                                  OPTIONS(.optimize = i < 3));
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(the_longest_sides)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    assert_spec_encodes_right(
        target, encoder, (picture_spec){PXL_JPEG_MAX_SIDE, 3, .format = PXL_FORMAT_RGB8}, NULL);
    assert_spec_encodes_right(target, encoder,
                              (picture_spec){3, PXL_JPEG_MAX_SIDE, .format = PXL_FORMAT_UYVY},
                              OPTIONS(.optimize = true));
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(profiles_and_markers_go_where_libjpeg_puts_them)
{
    static uint8_t bytes[140000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)random_next(&seed);
    const pxl_jpeg_marker markers[] = {{0xe1, {bytes + 5, 65533}}, {0xfe, {bytes, 0}}};
    const size_t sizes[] = {1, 65519, 65520, sizeof bytes};
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (size_t i = 0; i < PXL_COUNT(sizes); i++)
        assert_spec_encodes_right(target, encoder,
                                  (picture_spec){40, 30, .format = PXL_FORMAT_RGB8},
                                  OPTIONS(.icc_profile = {bytes, sizes[i]}, .markers = markers,
                                          .marker_count = i % 3, .optimize = i % 2));
    pxl_jpeg_encoder_destroy(&encoder);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_pixel_with_optimised_tables_comes_first),
        cmocka_unit_test(every_small_size_in_every_format),
        cmocka_unit_test(rows_of_1080_end_at_the_last_pixel),
        cmocka_unit_test(aligned_rows_in_the_usual_formats),
        cmocka_unit_test(odd_pitches_and_pointers_with_junk_in_the_padding),
        cmocka_unit_test(every_quality),
        cmocka_unit_test(restart_intervals_around_the_size_of_a_segment),
        cmocka_unit_test(noise_at_quality_100_outgrows_the_usual_room),
        cmocka_unit_test(the_block_of_137_bytes),
        cmocka_unit_test(large_then_small_then_large_on_one_encoder),
        cmocka_unit_test(the_longest_sides),
        cmocka_unit_test(profiles_and_markers_go_where_libjpeg_puts_them),
    };
    return RUN_ON_EACH_ENGINE(tests, argv);
}
