/* Range and matrix conversion, against the definitions in BT.601, BT.709 and BT.2020. */
#include "support/reference.h"
#include "support/target.h"

#include "jpeg/frame.h"

#include <math.h>

static const double red_weight[] = {0, 0.299, 0.2126, 0.2627};
static const double blue_weight[] = {0, 0.114, 0.0722, 0.0593};

typedef struct coding {
    pxl_matrix matrix;
    bool is_limited;
    int bits;
} coding;

static double zero_of(coding how, unsigned component)
{
    return ldexp(component ? 128 : how.is_limited * 16, how.bits - 8);
}

static double span_of(coding how, unsigned component)
{
    return how.is_limited ? ldexp(component ? 224 : 219, how.bits - 8) : ldexp(1, how.bits) - 1;
}

/* Red, green and blue run from 0 to 1. */
static void rgb_to_samples(coding how, const double rgb[3], double samples[3])
{
    const double red = red_weight[how.matrix];
    const double blue = blue_weight[how.matrix];
    const double luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
    const double parts[3] = {luma, (rgb[2] - luma) / (2 - 2 * blue),
                             (rgb[0] - luma) / (2 - 2 * red)};
    for (unsigned i = 0; i < 3; i++)
        samples[i] = zero_of(how, i) + span_of(how, i) * parts[i];
}

static void samples_to_rgb(coding how, const int samples[3], double rgb[3])
{
    const double red = red_weight[how.matrix];
    const double blue = blue_weight[how.matrix];
    double parts[3];
    for (unsigned i = 0; i < 3; i++)
        parts[i] = (samples[i] - zero_of(how, i)) / span_of(how, i);
    rgb[0] = parts[0] + (2 - 2 * red) * parts[2];
    rgb[2] = parts[0] + (2 - 2 * blue) * parts[1];
    rgb[1] = (parts[0] - red * rgb[0] - blue * rgb[2]) / (1 - red - blue);
}

static void assert_near_exact(const jpeg_color *color, const int samples[3], const double rgb[3])
{
    double exact[3];
    rgb_to_samples((coding){PXL_MATRIX_BT601, false, 8}, rgb, exact);
    for (unsigned i = 0; i < 3; i++) {
        const i32 *weights = color->weights[i];
        const int ours = (weights[0] * samples[0] + weights[1] * samples[1] +
                          weights[2] * samples[2] + weights[3]) >>
                         16;
        if (fabs(ours - exact[i]) > 0.52)
            FAIL("(%d, %d, %d) gives %d for %f", samples[0], samples[1], samples[2], ours,
                 exact[i]);
    }
}

TEST(every_matrix_rounds_the_exact_value)
{
    uint64_t seed = 1;
    for (unsigned i = 0; i < 12; i++) {
        const coding how = {1 + i % 3, i / 3 % 2, i < 6 ? 8 : 10};
        picture made = picture_make((picture_spec){
            1, 1, how.bits == 8 ? PXL_FORMAT_YUV444P : PXL_FORMAT_P010, .matrix = how.matrix,
            .range = how.is_limited ? PXL_RANGE_LIMITED : PXL_RANGE_FULL});
        for (unsigned trial = 0; trial < 20000; trial++) {
            int samples[3];
            double rgb[3];
            /* The error is linear, so the corners, which come first, are the worst. */
            for (unsigned j = 0; j < 3; j++)
                samples[j] = trial < 8 ? (trial >> j & 1) * ((1 << how.bits) - 1)
                                       : random_below(&seed, 1 << how.bits);
            samples_to_rgb(how, samples, rgb);
            assert_near_exact(pxl_jpeg_color(made.image), samples, rgb);
        }
        picture_free(&made);
    }
}

TEST(limited_range_rgb_and_gray_are_stretched)
{
    picture colored =
        picture_make((picture_spec){1, 1, PXL_FORMAT_RGB8, .range = PXL_RANGE_LIMITED});
    picture gray = picture_make((picture_spec){1, 1, PXL_FORMAT_GRAY8, .matrix = PXL_MATRIX_BT709,
                                               .range = PXL_RANGE_LIMITED});
    for (int value = 0; value < 256; value++) {
        const int samples[3] = {value, value * 7 % 256, value * 31 % 256};
        assert_near_exact(pxl_jpeg_color(colored.image), samples,
                          (double[]){(samples[0] - 16) / 219.0, (samples[1] - 16) / 219.0,
                                     (samples[2] - 16) / 219.0});
        const i32 *weights = pxl_jpeg_color(gray.image)->weights[0];
        assert_true(fabs(((weights[0] * value + weights[3]) >> 16) - (value - 16) * 255 / 219.0) <=
                    0.51);
    }
    picture_free(&colored);
    picture_free(&gray);
}

#define BAR 32

static double bar_level(unsigned bar, unsigned component)
{
    return (bar >> component & 1) * (bar < 8 ? 0.75 : 1);
}

static void check_bars(pxl_jpeg_encoder *encoder, pxl_format format, coding how)
{
    const uint32_t width = 16 * BAR;
    picture made =
        picture_make((picture_spec){width, 16, format, .matrix = how.matrix,
                                    .range = how.is_limited ? PXL_RANGE_LIMITED : PXL_RANGE_FULL});
    for (uint32_t x = 0; x < width; x++) {
        double samples[3];
        rgb_to_samples(
            how, (double[]){bar_level(x / BAR, 0), bar_level(x / BAR, 1), bar_level(x / BAR, 2)},
            samples);
        for (unsigned i = 0; i < 3 * 16; i++)
            picture_set(&made, i % 3, x, i / 3,
                        (unsigned)fmin(round(samples[i % 3]), (1 << how.bits) - 1));
    }
    pxl_bytes file;
    assert_ok(pxl_jpeg_encode(encoder, made.image, OPTIONS(.quality = 100), &file));
    uint8_t *rgb = decode_jpeg(file);
    for (unsigned i = 0; i < 16 * 3; i++) {
        const int decoded = rgb[(8 * width + i / 3 * BAR + BAR / 2) * 3 + i % 3];
        if (fabs(decoded - 255 * bar_level(i / 3, i % 3)) > 3)
            FAIL("%s, matrix %d, limited %d: bar %u has %d in channel %u",
                 pxl_format_describe(format)->name, how.matrix, how.is_limited, i / 3, decoded,
                 i % 3);
    }
    free(rgb);
    picture_free(&made);
}

TEST(color_bars_decode_to_the_right_rgb)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (size_t i = 0; i < ENCODER_FORMAT_COUNT; i++) {
        const pxl_format_info *format = pxl_format_describe(encoder_formats[i]);
        for (unsigned j = 0; j < 6 && format->model == PXL_MODEL_YUV; j++)
            check_bars(encoder, encoder_formats[i], (coding){1 + j % 3, j / 3, format->bits});
    }
    pxl_jpeg_encoder_destroy(&encoder);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_matrix_rounds_the_exact_value),
        cmocka_unit_test(limited_range_rgb_and_gray_are_stretched),
        cmocka_unit_test(color_bars_decode_to_the_right_rgb),
    };
    return RUN_ON_EACH_ENGINE(tests, argv);
}
