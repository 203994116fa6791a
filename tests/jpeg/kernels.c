/* A few small images that between them reach every path through the JPEG kernels. They are for
 * Oclgrind, which interprets each instruction of each lane. */
#include "base/checked.h"
#include "support/reference.h"
#include "support/target.h"

static void check(picture_spec spec, const pxl_jpeg_options *options)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    picture made = picture_make(spec);
    assert_encodes_right(encoder, &made, options);
    picture_free(&made);
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(several_groups_with_standard_tables)
{
    check((picture_spec){208, 96, PXL_FORMAT_YUV420P, .range = PXL_RANGE_FULL}, NULL);
}

TEST(several_groups_with_optimised_tables_and_restarts)
{
    check((picture_spec){161, 83, .format = PXL_FORMAT_RGB8, .padding = 1},
          OPTIONS(.optimize = true, .restart_interval = 5));
}

TEST(noise_that_outgrows_its_room)
{
    check((picture_spec){136, 128, .format = PXL_FORMAT_GRAY8, .content = CONTENT_NOISE},
          OPTIONS(.quality = 100));
}

TEST(a_batch_in_every_format)
{
    picture made[ENCODER_FORMAT_COUNT];
    pxl_image *images[ENCODER_FORMAT_COUNT];
    pxl_bytes files[ENCODER_FORMAT_COUNT];
    for (uint32_t i = 0; i < ENCODER_FORMAT_COUNT; i++) {
        made[i] = picture_make(
            (picture_spec){17 + i, 18, .format = encoder_formats[i], .content = i % CONTENT_COUNT});
        images[i] = made[i].image;
    }
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    assert_ok(pxl_jpeg_encode_batch(encoder, images, PXL_COUNT(images), NULL, files));
    for (size_t i = 0; i < ENCODER_FORMAT_COUNT; i++) {
        assert_file_is_right(files[i], &made[i], NULL);
        picture_free(&made[i]);
    }
    pxl_jpeg_encoder_destroy(&encoder);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(several_groups_with_standard_tables),
        cmocka_unit_test(several_groups_with_optimised_tables_and_restarts),
        cmocka_unit_test(noise_that_outgrows_its_room),
        cmocka_unit_test(a_batch_in_every_format),
    };
    return RUN_ON_TARGET(tests, argv);
}
