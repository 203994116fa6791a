/* Each rank kernel, and each side of the boundaries between them, against the CPU's rows. SciPy
 * checks those, in tests/peers/test_rank.py. */
#include "base/checked.h"
#include "support/volume.h"

#include <math.h>
#include <stdio.h>

typedef struct trial {
    const char *steps;
    uint64_t size[3];
} trial;

/* On noise, the maximum of a long window is much the same wherever its ends are. A few peaks on a
 * gentle slope show every one. */
static volume make_peaks(pxl_image_desc desc, uint64_t seed)
{
    volume made = volume_make(desc, VOLUME_ZEROS, 0);
    for (size_t i = 0; i < made.samples; i++) {
        const size_t row = i / desc.width;
        const size_t along =
            i % desc.width * 50 / desc.width + row * 50 * desc.width / made.samples;
        volume_set(&made, i, 70 + (double)along);
    }
    for (unsigned i = 0; i < 12; i++)
        volume_set(&made, random_below(&seed, made.samples), i % 2 ? 200 + i : i);
    return made;
}

static void check_trials(const trial *trials, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (pxl_sample_type type = PXL_SAMPLE_U8; type <= PXL_SAMPLE_F32; type++) {
            const uint64_t *size = trials[i].size;
            const pxl_image_desc desc = GRAY_VOLUME(type, size[0], size[1], size[2]);
            /* With less effort, each trial takes a share of the types, and at least one. */
            if ((type + size[0]) % PXL_SAMPLE_F32 >= effort(PXL_SAMPLE_F32))
                continue;
            volume inputs[] = {
                volume_make(desc, (i + type) % 2 ? VOLUME_NOISE : VOLUME_EXTREMES, i),
                make_peaks(desc, i)};
            for (size_t j = 0; j < PXL_COUNT(inputs); j++) {
                assert_devices_agree(trials[i].steps, &inputs[j], (run_options){0});
                volume_free(&inputs[j]);
            }
        }
    }
}

TEST(rectangles_agree_at_every_short_radius)
{
    for (unsigned radius = 0; radius <= 18; radius++) {
        char steps[64];
        snprintf(steps, sizeof steps, "%s:%ux%u", radius % 2 ? "minimum" : "maximum", radius,
                 (radius * 7 + 3) % 19);
        check_trials(&(trial){steps, {290 + radius, 70 + radius, 1}}, 1);
    }
}

TEST(long_boxes_agree_on_each_side_of_a_split)
{
    static const trial trials[] = {
        {"maximum:128x1", {1300, 11, 1}},  {"minimum:129x0", {1301, 3, 2}},
        {"maximum:256x48", {2300, 60, 1}}, {"minimum:257x49", {703, 105, 1}},
        {"maximum:2048x2", {9000, 5, 1}},  {"minimum:2049x0", {9001, 2, 1}},
        {"maximum:9000", {40003, 1, 1}},   {"minimum:1x96", {9, 500, 1}},
        {"maximum:0x97", {133, 300, 1}},   {"minimum:0x1100", {3, 9000, 1}},
        {"maximum:0x0x3", {150, 5, 21}},   {"minimum:0x0x4", {17, 3, 140}},
        {"maximum:2x3x49", {21, 9, 110}},  {"minimum:0x0x900", {2, 2, 2500}},
        {"maximum:1000000", {35, 19, 7}},
    };
    check_trials(trials, PXL_COUNT(trials));
}

TEST(spheres_agree)
{
    static const trial trials[] = {
        {"maximum:1,shape=sphere", {300, 19, 3}},
        {"minimum:9x5,shape=sphere", {531, 21, 1}},
        {"maximum:0x3x2,shape=sphere", {40, 11, 9}},
        {"minimum:140x2,shape=sphere", {2101, 4, 1}},
        {"maximum:1000x1,shape=sphere", {1903, 2, 1}},
        {"minimum:5x19x19,shape=sphere", {13, 22, 21}}, /* more rows than one launch takes */
        {"maximum:1000,shape=sphere", {9, 7, 5}},
    };
    check_trials(trials, PXL_COUNT(trials));
}

/* The CPU subtracts within a box's last pass, and other devices in a pass of their own. */
TEST(hats_agree)
{
    static const trial trials[] = {
        {"top-hat:1", {8201, 3, 1}},    {"bottom-hat:3x9", {131, 140, 1}},
        {"top-hat:0x200", {5, 450, 1}}, {"bottom-hat:2", {67, 9, 7}},
        {"top-hat:0x0x2", {20, 3, 9}},  {"top-hat:2100x0", {4300, 2, 1}},
    };
    check_trials(trials, PXL_COUNT(trials));
}

TEST(networks_agree)
{
    static const trial trials[] = {
        {"median:1", {263, 131, 1}},
        {"median:2x2", {129, 66, 2}},
        {"median:3", {135, 67, 1}},
        {"median:4", {132, 65, 1}},
        {"median:1", {131, 18, 6}},
        {"median:1,shape=sphere", {144, 69, 1}},
        {"median:2,shape=sphere", {130, 70, 1}},
        {"median:3,shape=sphere", {133, 65, 1}},
        {"median:1,shape=sphere", {137, 17, 5}},
        {"median:4", {2, 2, 1}},
        {"median:2", {4099, 7, 1}},
    };
    check_trials(trials, PXL_COUNT(trials));
}

TEST(larger_medians_agree)
{
    static const trial trials[] = {
        {"median:1x0", {140, 35, 1}},   {"median:0x0x2", {35, 5, 9}},
        {"median:5", {70, 37, 1}},      {"median:2", {35, 9, 6}},
        {"median:6x6x2", {35, 18, 4}},  {"median:4x6x2,shape=sphere", {33, 14, 3}},
        {"median:8", {530, 18, 1}},     {"median:11,shape=sphere", {40, 25, 1}},
        {"median:15", {36, 7, 1}},      {"median:17", {36, 33, 1}},
        {"median:5", {14, 9, 4}},       {"median:0x300", {7, 90, 1}},
        {"median:23", {30, 20, 1}},     {"median:24", {5, 300, 1}},
        {"median:60", {25, 14, 1}},     {"median:60x55,shape=sphere", {17, 13, 1}},
        {"median:7000x1", {300, 2, 1}}, {"median:8x9x30", {7, 6, 20}},
        {"median:200", {5, 4, 3}},
    };
    check_trials(trials, PXL_COUNT(trials));
}

/* The CPU sorts blocks for these, and each image has several, with a narrow one last. */
TEST(medians_agree_across_blocks)
{
    static const trial trials[] = {
        {"median:7,shape=sphere", {99, 70, 1}},     {"median:3", {35, 17, 13}},
        {"median:70x1,shape=sphere", {330, 19, 1}}, {"median:1x0x30", {18, 3, 150}},
        {"median:7x5x6,shape=sphere", {33, 9, 4}},
    };
    check_trials(trials, PXL_COUNT(trials));
}

TEST(medians_of_bytes_agree_across_strips)
{
    static const trial trials[] = {
        {"median:5", {233, 259, 1}},
        {"median:2", {240, 5, 6}},
        {"median:104x127", {35, 4, 1}},
    };
    for (size_t i = 0; i < PXL_COUNT(trials); i++) {
        const uint64_t *size = trials[i].size;
        const pxl_image_desc desc = GRAY_VOLUME(PXL_SAMPLE_U8, size[0], size[1], size[2]);
        volume input = volume_make(desc, i % 2 ? VOLUME_EXTREMES : VOLUME_NOISE, i);
        assert_devices_agree(trials[i].steps, &input, (run_options){0});
        volume_free(&input);
    }
}

static void check_row(const char *steps, pxl_sample_type type, const double input[5],
                      const double expected[5])
{
    volume row = volume_make(GRAY_VOLUME(type, 5, 1, 1), VOLUME_ZEROS, 0);
    for (size_t i = 0; i < 5; i++)
        volume_set(&row, i, input[i]);
    volume got = volume_run(steps, &row, (run_options){0});
    for (size_t i = 0; i < 5; i++) {
        const double value = volume_get(&got, i);
        if (isnan(expected[i]) ? !isnan(value)
                               : value != expected[i] || !signbit(value) != !signbit(expected[i]))
            FAIL("%s gave %g at %zu, not %g", steps, value, i, expected[i]);
    }
    volume_free(&got);
    volume_free(&row);
}

#define ROW(...) ((const double[]){__VA_ARGS__})

TEST(nan_is_highest_and_zeros_have_an_order)
{
    const double *row = ROW(-NAN, INFINITY, -0.0, 0, -INFINITY);
    check_row("maximum:1", PXL_SAMPLE_F32, row, ROW(NAN, NAN, INFINITY, 0, 0));
    check_row("minimum:1", PXL_SAMPLE_F32, row, ROW(INFINITY, -0.0, -0.0, -INFINITY, -INFINITY));
    check_row("median:1", PXL_SAMPLE_F32, row, ROW(NAN, INFINITY, 0, -0.0, -INFINITY));
}

TEST(hats_saturate_unless_the_type_is_wider)
{
    const double *row = ROW(-32768, -32768, 32767, -32768, -32768);
    check_row("top-hat:1", PXL_SAMPLE_I16, row, ROW(0, 0, 32767, 0, 0));
    check_row("top-hat:1,type=i32", PXL_SAMPLE_I16, row, ROW(0, 0, 65535, 0, 0));
    check_row("bottom-hat:1", PXL_SAMPLE_U32, ROW(4e9 + 1, 4e9 + 1, 4e9, 4e9 + 1, 4e9 + 1),
              ROW(0, 0, 1, 0, 0));
}

TEST(anything_but_zero_is_foreground)
{
    check_row("erode:1", PXL_SAMPLE_I16, ROW(-1, 256, 7, 0, 1), ROW(1, 1, 0, 0, 0));
    check_row("dilate:1", PXL_SAMPLE_F32, ROW(-0.25, 0, -0.0, 0, NAN), ROW(1, 1, 0, 1, 1));
}

TEST(windows_beyond_the_limits_are_refused_by_name)
{
    static const char *const refusals[][2] = {
        {"maximum:1001,shape=sphere", "at most 1000"},
        {"median:1001x2,shape=sphere", "at most 1000"},
        {"median:256,shape=sphere", "255 in 3D"},
        {"median:1000000", "255 in 3D"},
    };
    volume stack = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 4, 4, 4), VOLUME_NOISE, 1);
    for (size_t i = 0; i < PXL_COUNT(refusals); i++)
        assert_fails(try_steps(refusals[i][0], &stack, (run_options){0}), PXL_ERROR_UNSUPPORTED,
                     refusals[i][1]);
    assert_fails(try_steps("minimum:-1", &stack, (run_options){0}), PXL_ERROR_ARGUMENT, "radius");
    assert_fails(try_steps("median:1.5", &stack, (run_options){0}), PXL_ERROR_ARGUMENT, "radius");
    volume_free(&stack);
    const pxl_image_desc rgb = {.width = 4, .height = 4, .format = pxl_format_of(3, PXL_SAMPLE_U8)};
    volume color = volume_make(rgb, VOLUME_NOISE, 1);
    assert_int_not_equal(try_steps("erode", &color, (run_options){0}), PXL_OK);
    assert_contains(pxl_last_error(), "convert:format=gray");
    volume_free(&color);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rectangles_agree_at_every_short_radius),
        cmocka_unit_test(long_boxes_agree_on_each_side_of_a_split),
        cmocka_unit_test(spheres_agree),
        cmocka_unit_test(hats_agree),
        cmocka_unit_test(networks_agree),
        cmocka_unit_test(larger_medians_agree),
        cmocka_unit_test(medians_agree_across_blocks),
        cmocka_unit_test(medians_of_bytes_agree_across_strips),
        cmocka_unit_test(nan_is_highest_and_zeros_have_an_order),
        cmocka_unit_test(hats_saturate_unless_the_type_is_wider),
        cmocka_unit_test(anything_but_zero_is_foreground),
        cmocka_unit_test(windows_beyond_the_limits_are_refused_by_name),
    };
    return RUN_ON_TARGET(tests, argv);
}
