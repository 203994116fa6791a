/* The geometric kernels at the edges of their blocks, and resizing in YUV. What they should give is
 * in tests/peers/test_geometry.py. */
#include "base/checked.h"
#include "support/picture.h"
#include "support/volume.h"

#include <pixlane/pipeline.h>

#include <stdio.h>

#define SMALL_MEMORY (80 << 10)

/* Little enough to force tiles, where the steps allow any. */
static run_options in_tiles(const char *steps, const volume *input)
{
    run_options options = {.memory_limit = SMALL_MEMORY, .gpu_kernels = true};
    if (try_steps(steps, input, options) != PXL_OK)
        options.memory_limit = least_memory_in(pxl_last_error());
    return options;
}

static void assert_all_agree(const char *const *steps, size_t count, uint64_t width,
                             uint64_t height, uint64_t depth)
{
    static const pxl_sample_type types[] = {PXL_SAMPLE_U8,  PXL_SAMPLE_F32, PXL_SAMPLE_U16,
                                            PXL_SAMPLE_I32, PXL_SAMPLE_I16, PXL_SAMPLE_U32};
    for (unsigned t = 0; t < effort(PXL_COUNT(types)); t++) {
        const volume_content content = types[t] == PXL_SAMPLE_F32 ? VOLUME_NOISE : VOLUME_EXTREMES;
        volume input = volume_make(GRAY_VOLUME(types[t], width, height, depth), content, t);
        for (size_t i = 0; i < count; i++) {
            assert_devices_agree(steps[i], &input, (run_options){0});
            assert_devices_agree(steps[i], &input, in_tiles(steps[i], &input));
        }
        volume_free(&input);
    }
}

#define ALL_AGREE(width, height, depth, ...)                             \
    do {                                                                 \
        const char *const given[] = {__VA_ARGS__};                       \
        assert_all_agree(given, PXL_COUNT(given), width, height, depth); \
    } while (0)

/* The matrix that takes axis a to axis `to[a]`, reversed if bit a of `flips` is set. */
static void write_move(char *step, size_t size, const unsigned to[3], unsigned flips,
                       const int shifts[3])
{
    int length = snprintf(step, size, "affine:matrix=");
    for (unsigned row = 0; row < 3; row++) {
        for (unsigned axis = 0; axis < 3; axis++)
            length += snprintf(step + length, size - length, "%dx",
                               to[axis] != row     ? 0
                               : flips >> axis & 1 ? -1
                                                   : 1);
        length += snprintf(step + length, size - length, row < 2 ? "%dx" : "%d", shifts[row]);
    }
}

static void assert_moved(const volume *moved, const volume *input, const unsigned to[3],
                         unsigned flips, const int shifts[3])
{
    const uint64_t sides[3] = {input->desc.width, input->desc.height, input->desc.depth};
    for (size_t i = 0; i < moved->samples; i++) {
        const uint64_t at[3] = {i % sides[0], i / sides[0] % sides[1], i / sides[0] / sides[1]};
        uint64_t from[3];
        bool is_inside = true;
        for (unsigned axis = 0; axis < 3; axis++) {
            from[axis] = at[to[axis]] - shifts[to[axis]];
            from[axis] = flips >> axis & 1 ? 0 - from[axis] : from[axis];
            is_inside &= from[axis] < sides[axis];
        }
        const double expected =
            is_inside ? volume_get(input, volume_index(input, from[0], from[1], from[2])) : 0;
        if (volume_get(moved, i) != expected)
            FAIL("sample %zu is %g, not %g", i, volume_get(moved, i), expected);
    }
}

TEST(every_turn_flip_and_shift_moves_each_sample)
{
    static const unsigned orders[6][3] = {{0, 1, 2}, {1, 0, 2}, {2, 1, 0},
                                          {0, 2, 1}, {1, 2, 0}, {2, 0, 1}};
    static const pxl_sample_type types[] = {PXL_SAMPLE_U8, PXL_SAMPLE_I16, PXL_SAMPLE_U32};
    uint64_t seed = 1;
    for (unsigned n = 0; n < effort(6 * 8 * 3); n++) {
        const unsigned *to = orders[n % 6];
        const unsigned flips = n / 6 % 8;
        int sides[3] = {120 + (int)random_below(&seed, 40), 5, 5};
        sides[to[2] == 0 || to[0] == 2 ? 2 : 1] = 120 + (int)random_below(&seed, 40);
        int shifts[3];
        for (unsigned axis = 0; axis < 3; axis++)
            shifts[to[axis]] = (flips >> axis & 1 ? sides[axis] - 1 : 0) - sides[axis] / 4 +
                               (int)random_below(&seed, sides[axis] / 2);
        char step[128];
        write_move(step, sizeof step, to, flips, shifts);
        volume input =
            volume_make(GRAY_VOLUME(types[(n + n / 48 + n / 6) % 3], sides[0], sides[1], sides[2]),
                        VOLUME_NOISE, n);
        volume moved = volume_run(step, &input, (run_options){0});
        assert_moved(&moved, &input, to, flips, shifts);
        assert_devices_agree(step, &input, (run_options){.memory_limit = n % 2 ? 40 << 10 : 0});
        volume_free(&moved);
        volume_free(&input);
    }
}

TEST(moves_agree_at_every_skew)
{
    for (unsigned skew = 0; skew < effort(17); skew++) {
        char steps[3][64];
        snprintf(steps[0], sizeof steps[0], "crop:origin=%ux1 flip", skew);
        snprintf(steps[1], sizeof steps[1], "pad:size=99x9,origin=%ux1", skew);
        snprintf(steps[2], sizeof steps[2], "slice:%u,axis=x", skew);
        ALL_AGREE(50, 4, 3, steps[0], steps[1], steps[2]);
    }
    ALL_AGREE(16500, 2, 1, "flip", "translate:-4100x0", "translate:17000x0", "transpose");
}

TEST(resizes_agree_at_the_limits_of_a_group)
{
    ALL_AGREE(1088, 96, 1, "resize:34,height=3", "resize:33,height=2", "resize:35,height=96",
              "resize:1088,height=200", "resize:1087,height=95", "resize:1089,height=97",
              "resize:543", "resize:2500,height=9", "resize:1,height=1",
              "resize:300,height=70,interpolation=nearest", "resize:500,type=i16");
    ALL_AGREE(21, 10, 70, "resize:depth=150", "resize:depth=2", "resize:factor=2x0.5x0.3",
              "resize:factor=0.3x1x2", "resize:factor=1.5,interpolation=nearest");
}

TEST(projections_agree_over_one_fold_and_several)
{
    ALL_AGREE(1030, 3, 9, "project:max", "project:min", "project:mean", "project:sum,type=u16");
    ALL_AGREE(19, 2200, 2, "project:max,axis=y", "project:mean,axis=y", "transpose:yz project:sum");
    ALL_AGREE(8301, 3, 2, "project:min,axis=x", "project:sum,axis=x",
              "crop:67x3 project:mean,axis=x");
}

TEST(warps_agree_across_cells_and_tiles)
{
    ALL_AGREE(150, 70, 4, "rotate:33", "rotate:-100,interpolation=nearest", "rotate:7,type=u8",
              "affine:0.9x0.2x0.5x3x-0.3x1.1x0x9x0.01x0.02x1x-1", "translate:0.5x900x0.5",
              "radial-reslice:13", "radial-reslice:8,interpolation=nearest");
}

/* One component, at its own resolution, as an image of u16. */
static volume component_of(const pxl_image *image, unsigned index)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_image_describe(image, &desc));
    const pxl_format_info *format = pxl_format_describe(desc.format);
    const pxl_component at = format->components[index];
    volume plane = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, ((desc.width - 1) >> at.shift_x) + 1,
                                           ((desc.height - 1) >> at.shift_y) + 1, 1),
                               VOLUME_ZEROS, 0);
    for (size_t i = 0; i < plane.samples; i++) {
        const uint8_t *sample = (const uint8_t *)desc.planes[at.plane] + at.offset +
                                (int64_t)(i / plane.desc.width) * desc.pitches[at.plane] +
                                i % plane.desc.width * at.step;
        const unsigned word = sample[0] | (format->sample_bytes == 2 ? sample[1] << 8 : 0);
        volume_set(&plane, i, word >> format->bit_shift);
    }
    return plane;
}

static pxl_image *resized(const picture *input, const unsigned size[2], run_options options)
{
    char step[64];
    snprintf(step, sizeof step, "resize:%u,height=%u", size[0], size[1]);
    pxl_pipeline *pipeline = pipeline_of(step, options);
    pxl_image *output = NULL;
    assert_ok(pxl_pipeline_run(pipeline, input->image, &output, 1));
    pxl_pipeline_destroy(&pipeline);
    return output;
}

static void assert_resized_as_gray(const picture *input, const pxl_image *output, unsigned index)
{
    volume before = component_of(input->image, index);
    volume after = component_of(output, index);
    char step[64];
    snprintf(step, sizeof step, "resize:%u,height=%u", (unsigned)after.desc.width,
             (unsigned)after.desc.height);
    volume expected = volume_run(step, &before, (run_options){.device = reference_cpu()});
    assert_same_volumes(&after, &expected, pxl_format_describe(input->spec.format)->name);
    volume_free(&before);
    volume_free(&after);
    volume_free(&expected);
}

static const pxl_format yuv_formats[] = {
    PXL_FORMAT_NV12, PXL_FORMAT_YUV420P, PXL_FORMAT_P010,     PXL_FORMAT_UYVY,
    PXL_FORMAT_NV21, PXL_FORMAT_YUV444P, PXL_FORMAT_YUV422P10};

TEST(yuv_is_resized_plane_by_plane)
{
    static const unsigned sizes[][2] = {{200, 22}, {22, 4}, {656, 50}, {1000, 150}};
    for (unsigned n = 0; n < effort(PXL_COUNT(yuv_formats) * PXL_COUNT(sizes)); n++) {
        picture input = picture_make(
            (picture_spec){656, 100, yuv_formats[n % PXL_COUNT(yuv_formats)], PXL_MATRIX_BT709,
                           PXL_RANGE_LIMITED, CONTENT_NOISE, .seed = n});
        for (unsigned way = 0; way < 4; way++) {
            const unsigned *size = sizes[n % PXL_COUNT(sizes)];
            const bool is_cut = way & 2 && size[0] > 32;
            const run_options options = {.gpu_kernels = way & 1,
                                         .memory_limit = is_cut ? SMALL_MEMORY : 0};
            pxl_image *output = resized(&input, size, options);
            pxl_image_desc desc = {.struct_size = sizeof desc};
            assert_ok(pxl_image_describe(output, &desc));
            assert_true(desc.matrix == PXL_MATRIX_BT709 && desc.range == PXL_RANGE_LIMITED);
            for (unsigned i = 0; i < 3; i++)
                assert_resized_as_gray(&input, output, i);
            pxl_image_destroy(&output);
        }
        picture_free(&input);
    }
}

/* A sample of chroma stands for the middle of its two columns, also where one is missing. */
TEST(chroma_stays_in_place_at_odd_sizes)
{
    for (size_t f = 0; f < 2; f++) {
        picture input =
            picture_make((picture_spec){101, 7, yuv_formats[f], .content = CONTENT_FLAT});
        for (uint32_t i = 0; i < 101 * 7; i++)
            picture_set(&input, 2, i % 101, i / 101, i % 101 / 2 * 5);
        pxl_image *output = resized(&input, (const unsigned[]){153, 11}, (run_options){0});
        volume red = component_of(output, 2);
        assert_int_equal(red.samples, 77 * 6);
        for (size_t i = 0; i < red.samples; i++) {
            const double position = ((double)(i % 77) + 0.5) * 101 / 153 - 0.5;
            assert_float_equal(volume_get(&red, i), position < 0 ? 0 : 5 * position, 0.501);
        }
        volume_free(&red);
        pxl_image_destroy(&output);
        picture_free(&input);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_turn_flip_and_shift_moves_each_sample),
        cmocka_unit_test(moves_agree_at_every_skew),
        cmocka_unit_test(resizes_agree_at_the_limits_of_a_group),
        cmocka_unit_test(projections_agree_over_one_fold_and_several),
        cmocka_unit_test(warps_agree_across_cells_and_tiles),
        cmocka_unit_test(yuv_is_resized_plane_by_plane),
        cmocka_unit_test(chroma_stays_in_place_at_odd_sizes),
    };
    return RUN_ON_TARGET(tests, argv);
}
