/* Finding objects: the sizes and special images that random cases do not reach. */
#include "support/volume.h"

#include <stdio.h>

static volume grid_of_dots(uint64_t width, uint64_t height, uint64_t spacing)
{
    volume dots = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, width, height, 1), VOLUME_ZEROS, 0);
    uint8_t *samples = dots.desc.planes[0];
    for (uint64_t y = 0; y < height; y += spacing)
        for (uint64_t x = 0; x < width; x += spacing)
            samples[y * width + x] = 1;
    return dots;
}

/* Each dot has its own number, in scan order. */
static void assert_dots_numbered(const volume *labels, uint64_t spacing)
{
    const uint32_t *samples = labels->desc.planes[0];
    uint32_t next = 1;
    for (uint64_t y = 0; y < labels->desc.height; y += spacing)
        for (uint64_t x = 0; x < labels->desc.width; x += spacing)
            if (samples[y * labels->desc.width + x] != next++)
                FAIL("the dot at %zu, %zu is not number %u", (size_t)x, (size_t)y, next - 1);
}

/* An index in a float would merge them past 2^24. */
TEST(isolated_pixels_in_a_large_image_stay_apart)
{
    if (effort(100) < 100)
        skip();
    volume dots = grid_of_dots(8192, 8194, 2);
    volume labels = volume_run("label", &dots, (run_options){0});
    assert_dots_numbered(&labels, 2);
    assert_true(volume_get(&labels, volume_index(&labels, 8190, 8192, 0)) > 1 << 24);
    volume_free(&labels);
    volume_free(&dots);
}

TEST(seventy_thousand_labels_survive_every_step)
{
    static const char *const chains[] = {
        "label",
        "maxima label",
        "fill-holes label",
        "label dilate-labels:2",
        "label voronoi",
        "label:as=seeds watershed:seeds=@seeds",
        "voronoi-otsu:spot-sigma=0,outline-sigma=0",
    };
    volume dots = grid_of_dots(350 * 3 - 2, 200 * 3 - 2, 3);
    for (size_t i = 0; i < sizeof chains / sizeof chains[0]; i++) {
        volume labels = volume_run(chains[i], &dots, (run_options){.memory_limit = i % 2 * 900000});
        assert_dots_numbered(&labels, 3);
        assert_int_equal(volume_get(&labels, labels.samples - 1), 70000);
        volume_free(&labels);
    }
    volume_free(&dots);
}

static double sum_after(const char *steps, const volume *input)
{
    volume result = volume_run(steps, input, (run_options){0});
    double sum = 0;
    for (size_t i = 0; i < result.samples; i++)
        sum += volume_get(&result, i);
    volume_free(&result);
    return sum;
}

TEST(a_plateau_has_one_maximum)
{
    volume image = volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 40, 6, 1), VOLUME_ZEROS, 0);
    for (size_t i = 0; i < image.samples; i++) {
        const int dx = (int)(i % 40) - 15;
        const int dy = (int)(i / 40) - 2;
        volume_set(&image, i, -(dx * (dx - 1) + dy * (dy - 1)));
    }
    volume maxima = volume_run("maxima", &image, (run_options){0});
    assert_int_equal(volume_get(&maxima, volume_index(&maxima, 15, 2, 0)), 1);
    assert_int_equal(sum_after("maxima", &image), 1);
    assert_int_equal(sum_after("maxima:3", &image), 1);
    volume_free(&maxima);
    volume_free(&image);
}

/* The CPU has large blocks, which small images never leave. Blobs are full of ties. */
TEST(a_watershed_crosses_the_blocks_of_each_device_alike)
{
    static const uint64_t sizes[][3] = {{530, 270, 1}, {70, 35, 37}, {66000, 2, 1}, {1, 300, 270}};
    static const char *const steps[] = {
        "compare:32000,from=other,as=seeds watershed:seeds=@seeds,from=@input",
        "compare:32000,from=other,as=seeds "
        "watershed:seeds=@seeds,mask=@input,connectivity=diamond,from=other"};
    for (unsigned i = 0; i < effort(8); i++) {
        const uint64_t *size = sizes[i / 2];
        const pxl_image_desc desc = GRAY_VOLUME(PXL_SAMPLE_I16, size[0], size[1], size[2]);
        volume blobs = volume_make(desc, VOLUME_BLOBS, i);
        volume noise = volume_make(desc, VOLUME_NOISE, i);
        assert_devices_agree(steps[i % 2], &blobs, (run_options){.other = &noise});
        volume_free(&blobs);
        volume_free(&noise);
    }
}

#define HALL_SIDE 96

/* A line along z from the first slice, which opens into a hall where all is foreground. */
static volume hall_behind_a_tunnel(uint64_t length)
{
    volume mask =
        volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, HALL_SIDE, HALL_SIDE, length + 32), VOLUME_ZEROS, 0);
    for (uint64_t z = 0; z < length; z++)
        volume_set(&mask, volume_index(&mask, 45, 47, z), 1);
    for (size_t i = volume_index(&mask, 0, 0, length); i < mask.samples; i++)
        volume_set(&mask, i, 1);
    return mask;
}

/* The CPU follows a thin front another way, until it is too broad or an axis has had its steps.
 * The tunnels' lengths put that moment at each place within a block. */
TEST(growth_out_of_a_thin_way_is_alike_on_each_device)
{
    for (unsigned i = 0; i < effort(16); i++) {
        const unsigned length = 88 + i / 2;
        const unsigned radius = length + 28;
        char step[64];
        (void)snprintf(step, sizeof step, "dilate-labels:%ux%ux%u,mask=other",
                       i % 2 ? radius - 15 : radius, radius, radius);
        volume mask = hall_behind_a_tunnel(length);
        volume seeds = volume_make(
            GRAY_VOLUME(PXL_SAMPLE_U8, HALL_SIDE, HALL_SIDE, mask.desc.depth), VOLUME_ZEROS, 0);
        volume_set(&seeds, volume_index(&seeds, 45, 47, 0), 7);
        assert_devices_agree(step, &seeds, (run_options){.other = &mask});
        volume_free(&seeds);
        volume_free(&mask);
    }
}

TEST(empty_and_full_images_give_what_is_documented)
{
    volume image = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 70, 9, 4), VOLUME_ZEROS, 0);
    const double all = (double)image.samples;
    assert_int_equal(sum_after("label", &image), 0);
    assert_int_equal(sum_after("fill-holes", &image), 0);
    assert_int_equal(sum_after("voronoi", &image), 0);
    assert_int_equal(sum_after("watershed:seeds=@input", &image), 0);
    assert_int_equal(sum_after("maxima", &image), 1);
    assert_int_equal(sum_after("voronoi-otsu", &image), 0);
    for (size_t i = 0; i < image.samples; i++)
        volume_set(&image, i, 9);
    assert_int_equal(sum_after("label", &image), all);
    assert_int_equal(sum_after("fill-holes", &image), all);
    assert_int_equal(sum_after("voronoi", &image), 9 * all);
    assert_int_equal(sum_after("maxima", &image), 1);
    assert_int_equal(sum_after("voronoi-otsu", &image), 0);
    volume_free(&image);
}

TEST(wrong_images_are_refused_by_name)
{
    volume floats = volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 8, 8, 1), VOLUME_BLOBS, 0);
    volume color = volume_make((pxl_image_desc){.width = 8, .height = 9, .format = PXL_FORMAT_RGB8},
                               VOLUME_BLOBS, 0);
    assert_fails(try_steps("voronoi", &floats, (run_options){0}), PXL_ERROR_ARGUMENT,
                 "voronoi: labels are integers, and these are f32");
    assert_fails(try_steps("label", &color, (run_options){0}), PXL_ERROR_ARGUMENT,
                 "--channel, or put convert:format=gray");
    assert_fails(try_steps("watershed:seeds=other", &floats, (run_options){.other = &color}),
                 PXL_ERROR_ARGUMENT, "the image is 8x8 and 'seeds' is 8x9");
    volume_free(&floats);
    volume_free(&color);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(isolated_pixels_in_a_large_image_stay_apart),
        cmocka_unit_test(seventy_thousand_labels_survive_every_step),
        cmocka_unit_test(a_plateau_has_one_maximum),
        cmocka_unit_test(a_watershed_crosses_the_blocks_of_each_device_alike),
        cmocka_unit_test(growth_out_of_a_thin_way_is_alike_on_each_device),
        cmocka_unit_test(empty_and_full_images_give_what_is_documented),
        cmocka_unit_test(wrong_images_are_refused_by_name),
    };
    return RUN_ON_TARGET(tests, argv);
}
