/* `distance` against a search of every background pixel, with a GPU's short bands and the CPU's
 * long ones. Large images are compared with SciPy in tests/peers/test_distance.py. */
#include "base/checked.h"
#include "support/volume.h"

#include <math.h>
#include <stdio.h>

#define MOST_HOLES 60

typedef struct holes {
    uint32_t at[MOST_HOLES][3];
    unsigned count;
} holes;

static float nearest_hole(const holes *all, const uint32_t at[3], const double spacing[3])
{
    double least = INFINITY;
    for (unsigned i = 0; i < all->count; i++) {
        double square = 0;
        for (unsigned axis = 0; axis < 3; axis++) {
            const double apart = ((double)all->at[i][axis] - at[axis]) * spacing[axis];
            square += apart * apart;
        }
        least = square < least ? square : least;
    }
    return (float)sqrt(least);
}

static void check_holes(const uint32_t sides[3], unsigned count, const double spacing[3],
                        uint64_t seed)
{
    const pxl_image_desc desc = GRAY_VOLUME(PXL_SAMPLE_U8, sides[0], sides[1], sides[2]);
    volume mask = volume_make(desc, VOLUME_ZEROS, 0);
    memset(mask.desc.planes[0], 1, mask.bytes);
    holes all = {.count = count};
    for (unsigned i = 0; i < count; i++) {
        for (unsigned axis = 0; axis < 3; axis++)
            all.at[i][axis] = random_below(&seed, sides[axis]);
        volume_set(&mask, volume_index(&mask, all.at[i][0], all.at[i][1], all.at[i][2]), 0);
    }
    char step[96];
    snprintf(step, sizeof step, "distance:spacing=%gx%gx%g", spacing[0], spacing[1], spacing[2]);
    volume found = volume_run(step, &mask, (run_options){.gpu_kernels = true});
    for (size_t i = 0; i < found.samples; i++) {
        const uint32_t at[3] = {i % sides[0], i / sides[0] % sides[1], i / sides[0] / sides[1]};
        const float expected = nearest_hole(&all, at, spacing);
        if (volume_get(&found, i) != expected)
            FAIL("%s with %u holes: at %u, %u, %u, %.9g is not %.9g", step, count, at[0], at[1],
                 at[2], volume_get(&found, i), expected);
    }
    assert_devices_agree(step, &mask, (run_options){.memory_limit = 400 << 10});
    volume_free(&found);
    volume_free(&mask);
}

TEST(each_pixel_finds_the_nearest_hole)
{
    static const uint32_t sizes[][3] = {{33, 65, 1},  {70, 700, 1}, {1025, 3, 2},  {5, 9, 330},
                                        {3, 130, 70}, {1, 1100, 1}, {33000, 1, 1}, {1, 1, 1}};
    static const unsigned counts[] = {7, MOST_HOLES, 1, 0, 2};
    static const double spacings[][3] = {{1, 1, 1}, {3, 0.5, 2}, {0.25, 4, 1.5}};
    for (unsigned n = 0; n < effort(120); n++)
        check_holes(sizes[n % PXL_COUNT(sizes)], counts[n % PXL_COUNT(counts)],
                    spacings[n % PXL_COUNT(spacings)], n);
}

TEST(dense_backgrounds_agree_in_every_type)
{
    for (unsigned i = 0; i < effort(PXL_SAMPLE_F32); i++) {
        const pxl_image_desc desc = GRAY_VOLUME(PXL_SAMPLE_U8 + i, 45, 300, 1 + i % 3 * 4);
        volume mask = volume_make(desc, i == 5 ? VOLUME_EXTREMES : VOLUME_BLOBS, i);
        assert_devices_agree("distance", &mask, (run_options){0});
        assert_devices_agree("distance:0.21x0.37x1.9", &mask, (run_options){0});
        volume_free(&mask);
    }
}

TEST(a_stack_too_large_for_its_samples_is_refused)
{
    volume seed = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 2, 2, 2), VOLUME_ZEROS, 0);
    pxl_image_desc desc;
    assert_ok(describe_steps("pad:100000x100000x9 distance", &seed, (run_options){0}, &desc));
    assert_fails(describe_steps("pad:100000 distance", &seed, (run_options){0}, &desc),
                 PXL_ERROR_UNSUPPORTED, "too large");
    volume_free(&seed);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pixel_finds_the_nearest_hole),
        cmocka_unit_test(dense_backgrounds_agree_in_every_type),
        cmocka_unit_test(a_stack_too_large_for_its_samples_is_refused),
    };
    return RUN_ON_TARGET(tests, argv);
}
