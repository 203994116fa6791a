/* Real photographs: the 24 of the Kodak suite, from $PIXLANE_DATA/kodak. */
#include "support/reference.h"
#include "support/target.h"

#include <png.h>
#include <stdio.h>
#include <unistd.h>

static picture load_photograph(unsigned number)
{
    const char *data = getenv("PIXLANE_DATA");
    char path[4096];
    snprintf(path, sizeof path, "%s/kodak/%u.png", data ? data : "../shared/data", number);
    if (number == 1 && access(path, R_OK) != 0)
        skip();
    png_image png = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&png, path));
    png.format = PNG_FORMAT_RGB;
    picture made = picture_make(
        (picture_spec){png.width, png.height, PXL_FORMAT_RGB8, .content = CONTENT_NOISE});
    assert_true(png_image_finish_read(&png, NULL, made.desc.planes[0], 0, NULL));
    return made;
}

TEST(the_kodak_photographs)
{
    for (unsigned number = 1; number <= effort(24); number++) {
        picture made = load_photograph(number);
        pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
        assert_encodes_right(encoder, &made, NULL);
        for (unsigned i = 0; i < 4; i++)
            assert_encodes_right(encoder, &made,
                                 OPTIONS(.quality = 100 - (number * 7 + i * 13) % 70,
                                         .subsampling = 1 + i, .optimize = (number + i) % 3));
        pxl_jpeg_encoder_destroy(&encoder);
        picture_free(&made);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kodak_photographs),
    };
    return RUN_ON_EACH_ENGINE(tests, argv);
}
