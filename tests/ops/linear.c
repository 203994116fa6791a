/* The linear filters where random cases seldom go: each kernel at its limits, and special values.
 * That the values are right is for tests/peers/test_linear.py. */
#include "graph/stage.h"
#include "support/volume.h"

#include <math.h>
#include <stdio.h>

typedef struct filter_case {
    const char *step;
    uint32_t size[3];
} filter_case;

/* With a limit that is barely enough, tiles are small and start anywhere. */
static void assert_tiles_agree(const char *step, const volume *input, run_options options)
{
    volume whole = volume_run(step, input, options);
    run_options tight = options;
    tight.memory_limit = 1;
    for (unsigned tries = 0; try_steps(step, input, tight) == PXL_ERROR_MEMORY; tries++) {
        assert_true(tries < 8);
        tight.memory_limit = least_memory_in(pxl_last_error()) + 2 * input->bytes;
    }
    volume tiled = volume_run(step, input, tight);
    assert_same_volumes(&tiled, &whole, step);
    volume_free(&tiled);
    volume_free(&whole);
}

/* Each case gets the next types in turn; floats, which can differ most easily, every time. */
static void check_cases(const filter_case *cases, size_t count)
{
    const unsigned stride = 100 / effort(100);
    for (size_t i = 0; i < count; i += stride) {
        const pxl_sample_type types[] = {PXL_SAMPLE_F32, PXL_SAMPLE_U16,
                                         PXL_SAMPLE_U8 + i % PXL_SAMPLE_F32};
        const uint32_t *size = cases[i].size;
        for (size_t n = 0; n < PXL_COUNT(types); n++) {
            volume input = volume_make(GRAY_VOLUME(types[n], size[0], size[1], size[2]),
                                       n == 2 ? VOLUME_EXTREMES : VOLUME_NOISE, i);
            assert_devices_agree(cases[i].step, &input, (run_options){0});
            if (n < 2)
                assert_tiles_agree(cases[i].step, &input, (run_options){.gpu_kernels = i % 2});
            volume_free(&input);
        }
    }
}

TEST(a_blur_agrees_at_every_fused_radius)
{
    for (unsigned radius = 1; radius <= 34; radius += 100 / effort(100)) {
        char step[64];
        snprintf(step, sizeof step, "gaussian:%ue-2x%ue-2", 25 * radius, 25 * (radius * 5 % 34));
        const pxl_sample_type type = radius % 2 ? PXL_SAMPLE_F32 : 1 + radius / 2 % PXL_SAMPLE_I32;
        volume input = volume_make(GRAY_VOLUME(type, 250 + radius, 75, 1), VOLUME_NOISE, radius);
        assert_devices_agree(step, &input, (run_options){0});
        volume_free(&input);
    }
}

/* The CPU has a loop for each of these radii, and for each type of result. */
TEST(short_blurs_agree_across_strips)
{
    static const filter_case cases[] = {
        {"gaussian:0.25", {2049, 5, 1}},        {"gaussian:0.5", {1217, 19, 2}},
        {"gaussian:0.75", {897, 3, 1}},         {"gaussian:1", {705, 40, 1}},
        {"gaussian:0.25,type=u8", {63, 1, 3}},  {"gaussian:0.5,type=u8", {2, 70, 1}},
        {"gaussian:0.75,type=u8", {130, 9, 1}}, {"gaussian:1,type=u8", {64, 2, 1}},
    };
    check_cases(cases, PXL_COUNT(cases));
}

TEST(blurs_agree_at_the_limits_of_their_kernels)
{
    static const filter_case cases[] = {
        {"gaussian:4", {400, 70, 1}},      {"gaussian:8", {400, 150, 1}},
        {"gaussian:9x12", {150, 130, 1}},  {"gaussian:12x0", {2100, 3, 1}},
        {"gaussian:0x30", {70, 300, 1}},   {"gaussian:1x31", {90, 300, 1}},
        {"gaussian:500x0", {4200, 2, 1}},  {"gaussian:0x500", {5, 2100, 1}},
        {"gaussian:2x2x1", {131, 21, 40}}, {"gaussian:3x0x2", {140, 3, 50}},
        {"gaussian:0x0x31", {20, 3, 140}}, {"gaussian:9", {45, 41, 39}},
        {"gaussian:1", {1100, 1100, 1}},   {"mean:24x2", {300, 40, 1}},
        {"mean:2,type=u8", {140, 20, 9}},  {"gaussian:10,type=i16", {100, 100, 1}},
    };
    check_cases(cases, PXL_COUNT(cases));
}

TEST(windows_agree_at_the_limits_of_their_kernels)
{
    static const filter_case cases[] = {
        {"mean:25", {300, 200, 1}},
        {"variance:10", {1100, 30, 1}},
        {"variance:11", {200, 170, 1}},
        {"mean:39x38", {330, 300, 1}},
        {"variance:40x7", {330, 100, 1}},
        {"mean:128", {150, 140, 1}},
        {"standard-deviation:130", {150, 140, 1}},
        {"mean:4000x1", {9000, 2, 1}},
        {"variance:0x4000", {3, 9000, 1}},
        {"mean:3x8x40", {37, 35, 130}},
        {"variance:9x2x8", {70, 21, 50}},
        {"mean:5,shape=sphere", {1100, 30, 1}},
        {"variance:400x3,shape=sphere", {700, 9, 1}},
        {"standard-deviation:4x3x5,shape=sphere", {70, 20, 20}},
        {"mean:0x3x2,shape=sphere", {33, 20, 9}},
    };
    check_cases(cases, PXL_COUNT(cases));
}

/* At either side of each length at which `slide` changes its way. */
TEST(sliding_agrees_for_every_length_of_window)
{
    static const filter_case cases[] = {
        {"mean:40x33", {70, 67, 1}},    {"variance:1x12", {37, 70, 1}},
        {"mean:1100x200", {40, 20, 1}}, {"variance:2x7x40", {9, 5, 20}},
        {"mean:0x650", {5, 300, 1}},    {"mean:2x130x130", {18, 3, 4}},
        {"mean:31x32", {300, 9, 1}},    {"variance:39x8", {140, 35, 1}},
        {"mean:520x519", {1300, 9, 1}}, {"variance:647x648", {33, 1400, 1}},
        {"mean:135x136", {300, 30, 1}}, {"variance:4000x0", {700, 2, 1}},
    };
    check_cases(cases, PXL_COUNT(cases));
}

/* Each kind of tally and each shape of group, on images that are small enough for Oclgrind. */
TEST(turning_agrees_for_every_shape_of_group)
{
    static const struct {
        filter_case filter;
        pxl_sample_type type;
    } cases[] = {
        {{"mean:33x9", {67, 50, 1}}, PXL_SAMPLE_U8},
        {{"mean:1x40", {9, 140, 1}}, PXL_SAMPLE_F32},
        {{"mean:530x70", {20, 18, 1}}, PXL_SAMPLE_I16},
        {{"mean:3x4x2", {35, 3, 2}}, PXL_SAMPLE_I32},
        {{"variance:2x12", {37, 20, 1}}, PXL_SAMPLE_U16},
        {{"variance:30x2", {131, 3, 1}}, PXL_SAMPLE_F32},
    };
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        const uint32_t *size = cases[i].filter.size;
        volume input =
            volume_make(GRAY_VOLUME(cases[i].type, size[0], size[1], size[2]), VOLUME_NOISE, i);
        assert_devices_agree(cases[i].filter.step, &input, (run_options){0});
        volume_free(&input);
    }
}

TEST(stencils_agree_across_groups_and_patches)
{
    static const filter_case cases[] = {
        {"sobel", {515, 70, 1}},
        {"laplace", {513, 35, 3}},
        {"sobel", {258, 35, 3}},
        {"laplace", {512, 70, 1}},
    };
    check_cases(cases, PXL_COUNT(cases));
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 141, 35, 2), VOLUME_NOISE, 1);
    for (unsigned width = 1; width < 70; width += 7 * 100 / effort(100)) {
        volume kernel = volume_make(
            GRAY_VOLUME(PXL_SAMPLE_F32, width, 1 + width % 19, 1 + width % 2), VOLUME_NOISE, width);
        assert_devices_agree("convolve:other", &input, (run_options){.other = &kernel});
        volume_free(&kernel);
    }
    volume_free(&input);
}

TEST(a_small_device_gives_the_same)
{
    static const char *const steps[] = {"gaussian:2", "gaussian:4x7",  "gaussian:9",
                                        "mean:40",    "variance:3",    "variance:12",
                                        "sobel",      "convolve:other"};
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 270, 50, 1), VOLUME_NOISE, 1);
    volume kernel = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 5, 17, 1), VOLUME_NOISE, 2);
    pxl_device *small = open_target(0);
    small->limits.most_lanes = KERNEL_LANE_STEP;
    small->limits.most_group_bytes = PXL_LEAST_GROUP_BYTES;
    for (size_t i = 0; i < PXL_COUNT(steps); i++) {
        volume expected = volume_run(steps[i], &input,
                                     (run_options){.device = reference_cpu(), .other = &kernel});
        volume got =
            volume_run(steps[i], &input,
                       (run_options){.device = small, .gpu_kernels = true, .other = &kernel});
        assert_same_volumes(&got, &expected, steps[i]);
        volume_free(&got);
        volume_free(&expected);
    }
    pxl_device_close(&small);
    volume_free(&kernel);
    volume_free(&input);
}

static size_t count_equal(const volume *of, double value)
{
    size_t count = 0;
    for (size_t i = 0; i < of->samples; i++)
        count += isnan(value) ? isnan(volume_get(of, i)) != 0 : volume_get(of, i) == value;
    return count;
}

static volume flat_volume(pxl_image_desc desc, double value)
{
    volume flat = volume_make(desc, VOLUME_ZEROS, 0);
    for (size_t i = 0; i < flat.samples; i++)
        volume_set(&flat, i, value);
    return flat;
}

static void assert_count(const char *step, const volume *input, double value, size_t expected)
{
    volume result = volume_run(step, input, (run_options){.gpu_kernels = true});
    if (count_equal(&result, value) != expected)
        FAIL("%s gave %zu of %g, not %zu", step, count_equal(&result, value), value, expected);
    volume_free(&result);
}

TEST(a_nan_or_an_infinity_reaches_only_its_windows)
{
    static const struct {
        const char *step;
        size_t reached;
        bool keeps_infinity;
    } cases[] = {
        {"gaussian:1.3", 121, true}, {"gaussian:9", 5329, true},        {"mean:2", 25, true},
        {"mean:40", 6561, true},     {"mean:5,shape=sphere", 81, true}, {"mean:30x3", 427, true},
        {"variance:2", 25, false},   {"variance:40", 6561, false},      {"laplace", 5, false},
    };
    volume input = flat_volume(GRAY_VOLUME(PXL_SAMPLE_F32, 130, 110, 1), 3);
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        volume_set(&input, volume_index(&input, 61, 53, 0), NAN);
        assert_count(cases[i].step, &input, NAN, cases[i].reached);
        volume_set(&input, volume_index(&input, 61, 53, 0), INFINITY);
        if (cases[i].keeps_infinity)
            assert_count(cases[i].step, &input, INFINITY, cases[i].reached);
    }
    volume_free(&input);
}

TEST(results_round_to_even_and_saturate)
{
    static const double cases[][3] = {
        /* the value, as u8 and as u16 */
        {0.5, 0, 0},       {1.5, 2, 2},
        {254.5, 254, 254}, {255.5, 255, 256},
        {-0.75, 0, 0},     {65535.5, 255, 65535},
        {-2e7, 0, 0},      {1e30, 255, 65535},
        {-INFINITY, 0, 0}, {INFINITY, 255, 65535},
        {NAN, 0, 0},       {-NAN, 0, 0},
    };
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        volume input = flat_volume(GRAY_VOLUME(PXL_SAMPLE_F32, 70, 3, 1), cases[i][0]);
        assert_count("mean:1,type=u8", &input, cases[i][1], input.samples);
        assert_count("mean:1,type=u16", &input, cases[i][2], input.samples);
        volume_free(&input);
    }
}

TEST(flat_images_stay_flat)
{
    static const char *const keeping[] = {"gaussian:2", "gaussian:30", "mean:2", "mean:600",
                                          "mean:6,shape=sphere"};
    static const char *const zeroing[] = {"variance:1", "variance:30", "sobel", "laplace",
                                          "standard-deviation:3,shape=sphere"};
    volume brightest = flat_volume(GRAY_VOLUME(PXL_SAMPLE_U16, 40, 20, 10), 65534);
    volume inexact = flat_volume(GRAY_VOLUME(PXL_SAMPLE_F32, 40, 20, 10), 40000.1);
    for (size_t i = 0; i < PXL_COUNT(keeping); i++)
        assert_count(keeping[i], &brightest, 65534, brightest.samples);
    for (size_t i = 0; i < PXL_COUNT(zeroing); i++) {
        assert_count(zeroing[i], &brightest, 0, brightest.samples);
        assert_count(zeroing[i], &inexact, 0, inexact.samples);
    }
    volume_free(&inexact);
    volume_free(&brightest);
}

/* Any 9 neighbours in a row have a mean of 40,003 and a variance of 10. */
TEST(a_true_variance_near_40000_is_exact)
{
    static const unsigned period[9] = {0, 3, 0, 6, 0, 3, 0, 6, 9};
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 90, 50, 1), VOLUME_ZEROS, 0);
    for (size_t i = 0; i < input.samples; i++)
        volume_set(&input, i, 40000 + period[i % 9]);
    assert_count("variance:4", &input, 10, (size_t)(90 - 8) * 50);
    assert_count("variance:22", &input, 10, (size_t)(90 - 44) * 50);
    volume_free(&input);
}

static void assert_refused(const char *step, const volume *input, const volume *other,
                           const char *words)
{
    assert_int_equal(try_steps(step, input, (run_options){.other = other}), PXL_ERROR_ARGUMENT);
    if (!strstr(pxl_last_error(), words))
        FAIL("%s: \"%s\" lacks \"%s\"", step, pxl_last_error(), words);
}

TEST(what_is_beyond_a_limit_is_refused_by_name)
{
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 5, 5, 5), VOLUME_NOISE, 1);
    assert_refused("mean:700", &input, NULL, "use a smaller radius");
    assert_refused("mean:401x1,shape=sphere", &input, NULL, "at most 400");
    assert_refused("variance:145,shape=sphere", &input, NULL, "shape=box");
    pxl_image_desc desc;
    assert_ok(describe_steps("variance:144,shape=sphere", &input, (run_options){0}, &desc));
    volume large = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 513, 512, 1), VOLUME_ZEROS, 1);
    assert_refused("convolve:other", &input, &large, "513x512");
    volume color = volume_make(
        (pxl_image_desc){.width = 3, .height = 3, .format = pxl_format_of(3, PXL_SAMPLE_U8)},
        VOLUME_NOISE, 1);
    assert_refused("convolve:other", &input, &color, "grey");
    volume_free(&color);
    volume_free(&large);
    volume_free(&input);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blur_agrees_at_every_fused_radius),
        cmocka_unit_test(short_blurs_agree_across_strips),
        cmocka_unit_test(blurs_agree_at_the_limits_of_their_kernels),
        cmocka_unit_test(windows_agree_at_the_limits_of_their_kernels),
        cmocka_unit_test(sliding_agrees_for_every_length_of_window),
        cmocka_unit_test(turning_agrees_for_every_shape_of_group),
        cmocka_unit_test(stencils_agree_across_groups_and_patches),
        cmocka_unit_test(a_small_device_gives_the_same),
        cmocka_unit_test(a_nan_or_an_infinity_reaches_only_its_windows),
        cmocka_unit_test(results_round_to_even_and_saturate),
        cmocka_unit_test(flat_images_stay_flat),
        cmocka_unit_test(a_true_variance_near_40000_is_exact),
        cmocka_unit_test(what_is_beyond_a_limit_is_refused_by_name),
    };
    return RUN_ON_TARGET(tests, argv);
}
