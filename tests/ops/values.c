/* What the tests against NumPy cannot reach: packed formats, and parts of the kernels' maths. */
#include "base/checked.h"
#include "kernel/maths.h"
#include "support/picture.h"
#include "support/volume.h"

#include <float.h>
#include <stdio.h>

#define LAST_NARROW_FORMAT PXL_FORMAT_VYUY

static const double red_weights[] = {0, 0.299, 0.2126, 0.2627};
static const double blue_weights[] = {0, 0.114, 0.0722, 0.0593};

/* Of a component: the samples for 0 and for a step of 1, as in ITU-R BT.2100. */
static void scale_of(const pxl_image_desc *desc, unsigned component, double *zero, double *unit)
{
    const pxl_format_info *format = pxl_format_describe(desc->format);
    const bool is_chroma = format->model == PXL_MODEL_YUV && component > 0;
    const bool is_alpha = format->has_alpha && component + 1 == format->component_count;
    const bool is_limited = desc->range == PXL_RANGE_LIMITED && !is_alpha;
    const double step = 1 << (format->bits - 8);
    *zero = (is_chroma ? 128 : is_limited ? 16 : 0) * step;
    *unit = is_limited ? (is_chroma ? 224 : 219) * step : 256 * step - 1;
}

static void read_rgba(const picture *from, uint32_t x, uint32_t y, double rgba[4])
{
    const pxl_format_info *format = pxl_format_describe(from->desc.format);
    double own[4] = {0};
    for (unsigned i = 0; i < format->component_count; i++) {
        double zero;
        double unit;
        scale_of(&from->desc, i, &zero, &unit);
        own[i] = (picture_get(from, i, x, y) % (1U << format->bits) - zero) / unit;
    }
    rgba[3] = format->has_alpha ? own[format->component_count - 1] : 1;
    for (unsigned i = 0; i < 3; i++)
        rgba[i] = fmin(fmax(own[format->model == PXL_MODEL_GRAY ? 0 : i], 0), 1);
    if (format->model != PXL_MODEL_YUV)
        return;
    const double red = red_weights[from->desc.matrix];
    const double blue = blue_weights[from->desc.matrix];
    rgba[0] = own[0] + 2 * (1 - red) * own[2];
    rgba[2] = own[0] + 2 * (1 - blue) * own[1];
    rgba[1] = (own[0] - red * rgba[0] - blue * rgba[2]) / (1 - red - blue);
}

static double component_of(const double rgba[4], const pxl_format_info *format, pxl_matrix matrix,
                           unsigned component)
{
    const double red = red_weights[matrix];
    const double blue = blue_weights[matrix];
    const double luma = red * rgba[0] + (1 - red - blue) * rgba[1] + blue * rgba[2];
    if (format->has_alpha && component + 1 == format->component_count)
        return rgba[3];
    if (format->model == PXL_MODEL_RGB)
        return rgba[component];
    return component == 0   ? luma
           : component == 1 ? (rgba[2] - luma) / (2 * (1 - blue))
                            : (rgba[0] - luma) / (2 * (1 - red));
}

static double exact_sample(const picture *from, const picture *to, pxl_matrix matrix,
                           unsigned component, uint32_t x, uint32_t y)
{
    const pxl_format_info *format = pxl_format_describe(to->desc.format);
    const pxl_component *where = &format->components[component];
    double mean = 0;
    for (unsigned i = 0; i < 4; i++) {
        double rgba[4];
        read_rgba(from, pxl_min(x + (i & where->shift_x), from->desc.width - 1),
                  pxl_min(y + (i / 2 & where->shift_y), from->desc.height - 1), rgba);
        mean += component_of(rgba, format, matrix, component) / 4;
    }
    double zero;
    double unit;
    scale_of(&to->desc, component, &zero, &unit);
    return fmin(fmax(zero + unit * mean, 0), (1 << format->bits) - 1);
}

static picture converted(const char *steps, const picture *from, run_options options)
{
    pxl_pipeline *pipeline = pipeline_of(steps, options);
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_pipeline_describe_output(pipeline, from->image, 0, &desc));
    picture to = picture_make((picture_spec){.width = desc.width,
                                             .height = desc.height,
                                             .format = desc.format,
                                             .matrix = desc.matrix,
                                             .range = desc.range,
                                             .content = CONTENT_NOISE,
                                             .seed = options.memory_limit});
    assert_ok(pxl_pipeline_run(pipeline, from->image, &to.image, 1));
    pxl_pipeline_destroy(&pipeline);
    return to;
}

static void check_samples(const char *steps, const picture *from, const picture *to,
                          pxl_matrix matrix)
{
    const pxl_format_info *source = pxl_format_describe(from->desc.format);
    const pxl_format_info *format = pxl_format_describe(to->desc.format);
    const double highest = (1 << format->bits) - 1;
    /* Half a level and a few roundings to float. Grey and RGB go to full range first. */
    double tolerance = 0.5 + 8 * FLT_EPSILON * highest;
    if (source->model != PXL_MODEL_YUV && from->desc.range == PXL_RANGE_LIMITED)
        tolerance += 0.51 * highest / ((1 << source->bits) - 1);
    for (unsigned i = 0; i < format->component_count; i++)
        for (uint32_t y = 0; y < to->desc.height; y += 1U << format->components[i].shift_y)
            for (uint32_t x = 0; x < to->desc.width; x += 1U << format->components[i].shift_x) {
                const double exact = exact_sample(from, to, matrix, i, x, y);
                if (fabs(picture_get(to, i, x, y) - exact) > tolerance)
                    FAIL("%s on %s: component %u at %u, %u is %u and not %.3f", steps, source->name,
                         i, x, y, picture_get(to, i, x, y), exact);
            }
}

static void assert_same_pictures(const picture *got, const picture *expected, const char *what)
{
    for (unsigned i = 0; i < PXL_MAX_PLANES && got->memory[i]; i++)
        if (memcmp(got->memory[i], expected->memory[i], got->sizes[i]) != 0)
            FAIL("%s: plane %u differs", what, i);
}

static void check_pair(pxl_format from_format, pxl_format to_format, uint64_t *seed)
{
    static const char *const matrices[] = {"", "bt601", "bt709", "bt2020"};
    const pxl_format_info *format = pxl_format_describe(to_format);
    const bool is_long = random_below(seed, 8) == 0;
    picture_spec spec = {.format = from_format, .content = CONTENT_NOISE, .seed = *seed};
    spec.width = 1 + random_below(seed, is_long ? 1100 : 70);
    spec.height = 1 + random_below(seed, is_long ? 6 : 40);
    spec.matrix = 1 + random_below(seed, 3);
    spec.range = 1 + random_below(seed, 2);
    spec.padding = random_below(seed, 3);
    picture from = picture_make(spec);
    const pxl_matrix matrix = 1 + random_below(seed, 3);
    char steps[100];
    snprintf(steps, sizeof steps, "convert:%s%s%s%s", format->name,
             format->model == PXL_MODEL_RGB ? "" : ",matrix=",
             format->model == PXL_MODEL_RGB ? "" : matrices[matrix],
             format->model != PXL_MODEL_YUV ? ""
             : random_below(seed, 2)        ? ",range=full"
                                            : ",range=limited");
    picture whole = converted(steps, &from, (run_options){.device = reference_cpu()});
    assert_int_equal(whole.desc.format, to_format);
    check_samples(steps, &from, &whole, matrix);
    if (random_below(seed, 2))
        picture_move_to(&from, target);
    picture tiled =
        converted(steps, &from, (run_options){.memory_limit = 16384 << random_below(seed, 6)});
    assert_same_pictures(&tiled, &whole, steps);
    picture_free(&tiled);
    picture_free(&whole);
    picture_free(&from);
}

TEST(every_format_converts_to_every_other)
{
    uint64_t seed = 1;
    const unsigned pairs = LAST_NARROW_FORMAT * LAST_NARROW_FORMAT;
    /* 7 has no factor in common with their number, so that a few are spread over all. */
    for (unsigned i = 0; i < effort(pairs); i++)
        check_pair(1 + 7 * i % pairs / LAST_NARROW_FORMAT, 1 + 7 * i % LAST_NARROW_FORMAT, &seed);
}

TEST(samples_that_only_move_come_back)
{
    picture from = picture_make((picture_spec){.width = 301,
                                               .height = 33,
                                               .format = PXL_FORMAT_YUV420P,
                                               .matrix = PXL_MATRIX_BT2020,
                                               .content = CONTENT_NOISE});
    const char *steps = "convert:nv21 convert:p010le convert:yuv444p10le convert:uyvy422 "
                        "convert:yuv422p convert:yuv420p";
    picture back = converted(steps, &from, (run_options){0});
    assert_int_equal(back.desc.matrix, PXL_MATRIX_BT2020);
    assert_int_equal(back.desc.range, PXL_RANGE_LIMITED);
    assert_same_pictures(&back, &from, steps);
    picture_free(&back);
    picture_free(&from);
}

TEST(steps_see_yuv_as_rgb)
{
    for (pxl_format format = PXL_FORMAT_YUV420P; format <= PXL_FORMAT_VYUY; format++) {
        picture from = picture_make(
            (picture_spec){.width = 75, .height = 21, .format = format, .content = CONTENT_NOISE});
        picture rgb = converted("add:0", &from, (run_options){.memory_limit = 16384});
        const bool is_deep = pxl_format_describe(format)->bits > 8;
        assert_int_equal(rgb.desc.format, is_deep ? PXL_FORMAT_RGB16 : PXL_FORMAT_RGB8);
        check_samples("add:0", &from, &rgb, PXL_MATRIX_BT601);
        picture_free(&rgb);
        picture_free(&from);
    }
}

TEST(yuv_is_described_as_a_reader_would_assume)
{
    static const struct {
        const char *step;
        uint32_t width;
        pxl_matrix matrix;
        pxl_range range;
    } cases[] = {
        {"convert:nv12", 1278, PXL_MATRIX_BT601, PXL_RANGE_LIMITED},
        {"convert:nv12", 1280, PXL_MATRIX_BT709, PXL_RANGE_LIMITED},
        {"convert:yuvj420p", 1280, PXL_MATRIX_BT601, PXL_RANGE_FULL},
    };
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        volume gray =
            volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, cases[i].width, 2, 1), VOLUME_ZEROS, 1);
        pxl_image_desc desc;
        assert_ok(describe_steps(cases[i].step, &gray, (run_options){0}, &desc));
        assert_int_equal(desc.matrix, cases[i].matrix);
        assert_int_equal(desc.range, cases[i].range);
        volume_free(&gray);
    }
}

/* Many groups, each with more than a 32-bit sum. */
TEST(sums_of_the_highest_values_do_not_overflow)
{
    const uint32_t rows = effort(600);
    for (pxl_sample_type type = PXL_SAMPLE_U8; type <= PXL_SAMPLE_F32; type++) {
        static const double extremes[] = {0, 255, 65535, -32768, UINT32_MAX, INT32_MIN, -FLT_MAX};
        volume flat = volume_make(GRAY_VOLUME(type, 1001, rows, 1), VOLUME_ZEROS, 1);
        for (size_t i = 0; i < flat.samples; i++)
            volume_set(&flat, i, extremes[type]);
        pxl_table *table = table_run("statistics:50", &flat, (run_options){0});
        assert_true(table_cell(table, "sum", 0) == extremes[type] * (double)flat.samples);
        assert_true(table_cell(table, "variance", 0) == 0);
        assert_true(table_cell(table, "p50", 0) == extremes[type]);
        pxl_table_destroy(&table);
        volume_free(&flat);
    }
}

/* No step is just this function. */
TEST(exponentials_are_within_one_ulp)
{
    uint64_t seed = 1;
    for (unsigned i = 0; i < effort(200000); i++) {
        const float x = (float)random_below(&seed, 1 << 24) * 0x1p-24F * 175 - 87;
        int exponent;
        frexp(exp((double)x), &exponent);
        assert_true(fabs(natural_exp(x) - exp((double)x)) < ldexp(1, exponent - 24));
    }
    assert_true(natural_exp(0) == 1 && natural_exp(-88) == 0 && natural_exp(-INFINITY) == 0);
    assert_true(natural_exp(89) == INFINITY && natural_exp(INFINITY) == INFINITY);
    assert_true(isnan(natural_exp(NAN)));
}

/* OpenCL has its own ways to these, and the peers may be run on the CPU alone. */
TEST(devices_divide_and_take_roots_and_logs_alike)
{
    static const char *const steps[] = {"divide:other", "power:0.5", "power:2.2", "power:-3",
                                        "log"};
    volume operands[2];
    uint64_t seed = 1;
    for (unsigned i = 0; i < 2; i++) {
        operands[i] =
            volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 1000, effort(300), 1), VOLUME_EXTREMES, i);
        for (size_t n = operands[i].samples / 8; n < operands[i].samples; n++)
            ((uint32_t *)operands[i].desc.planes[0])[n] = (uint32_t)random_next(&seed);
    }
    for (size_t i = 0; i < PXL_COUNT(steps); i++)
        assert_devices_agree(steps[i], &operands[0], (run_options){.other = &operands[1]});
    volume_free(&operands[0]);
    volume_free(&operands[1]);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_converts_to_every_other),
        cmocka_unit_test(samples_that_only_move_come_back),
        cmocka_unit_test(steps_see_yuv_as_rgb),
        cmocka_unit_test(yuv_is_described_as_a_reader_would_assume),
        cmocka_unit_test(sums_of_the_highest_values_do_not_overflow),
        cmocka_unit_test(exponentials_are_within_one_ulp),
        cmocka_unit_test(devices_divide_and_take_roots_and_logs_alike),
    };
    return RUN_ON_TARGET(tests, argv);
}
