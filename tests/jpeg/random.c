/* Seeded random cases over every option, on a device that is given random limits: the small groups,
 * missing addresses and scarce memory of other hardware, and so bands and several passes. */
#include "support/reference.h"
#include "support/target.h"

#include "base/checked.h"

#define MOST_IMAGES 6

static picture_spec random_spec(uint64_t *seed)
{
    const uint32_t longest = random_below(seed, 4) ? 90 : 420;
    picture_spec spec = {.seed = random_next(seed) % 100000};
    spec.width = 1 + random_below(seed, longest);
    spec.height = 1 + random_below(seed, longest);
    spec.format = encoder_formats[random_below(seed, ENCODER_FORMAT_COUNT)];
    spec.matrix = random_below(seed, 2) * random_below(seed, 4);
    spec.range = random_below(seed, 3);
    spec.content = random_below(seed, CONTENT_COUNT);
    spec.padding = random_below(seed, 2) * random_below(seed, 70);
    spec.offset = random_below(seed, 2) * random_below(seed, 17);
    spec.is_bottom_up = random_below(seed, 8) == 0;
    if (random_below(seed, 3) == 0)
        spec.width = pxl_round_up(spec.width, 16);
    return spec;
}

static pxl_jpeg_options random_options(uint64_t *seed)
{
    pxl_jpeg_options options = {.struct_size = sizeof options};
    options.quality = random_below(seed, 5) ? (int)random_below(seed, 101) : 100;
    options.subsampling = random_below(seed, 5);
    options.optimize = random_below(seed, 2);
    if (random_below(seed, 2))
        options.restart_interval = random_below(seed, 1U << random_below(seed, 9));
    return options;
}

static pxl_jpeg_encoder *limited_encoder(pxl_device *device, uint64_t *seed)
{
    pxl_limits *limits = &device->limits;
    if (random_below(seed, 2))
        limits->most_lanes = pxl_min(limits->most_lanes, 32 + 32 * random_below(seed, 8));
    if (random_below(seed, 4) == 0)
        limits->most_group_bytes =
            pxl_min(limits->most_group_bytes, 16384 << random_below(seed, 2));
    if (random_below(seed, 4) == 0)
        limits->has_addresses = false;
    if (random_below(seed, 4) == 0)
        limits->kernels_reach_pinned = false;
    if (random_below(seed, 4) == 0)
        limits->largest_allocation = 2 << 20;
    pxl_jpeg_encoder_options options = {.struct_size = sizeof options, .max_in_flight = 1};
    if (random_below(seed, 2))
        options.memory_limit = (600 + random_below(seed, 2000)) * 1024ULL;
    return create_encoder(device, &options);
}

static void check_random_batch(pxl_device *device, pxl_jpeg_encoder *encoder, uint64_t *seed)
{
    const pxl_jpeg_options options = random_options(seed);
    const size_t count = random_below(seed, 2) ? 1 : 1 + random_below(seed, MOST_IMAGES);
    picture pictures[MOST_IMAGES];
    pxl_image *images[MOST_IMAGES];
    pxl_bytes files[MOST_IMAGES];
    for (size_t i = 0; i < count; i++) {
        pictures[i] = picture_make(random_spec(seed));
        if (random_below(seed, 2))
            picture_move_to(&pictures[i], device);
        images[i] = pictures[i].image;
    }
    if (random_below(seed, 2)) {
        assert_ok(pxl_jpeg_encode_batch(encoder, images, count, &options, files));
    } else {
        assert_ok(pxl_jpeg_submit_batch(encoder, images, count, &options));
        assert_ok(pxl_jpeg_receive_batch(encoder, files, count));
    }
    for (size_t i = 0; i < count; i++) {
        assert_file_is_right(files[i], &pictures[i], &options);
        picture_free(&pictures[i]);
    }
}

TEST(random_cases_on_random_limits)
{
    pxl_device *device = open_target(0);
    const pxl_limits real_limits = device->limits;
    for (uint64_t round = 0; round < effort(200); round++) {
        uint64_t seed = round;
        device->limits = real_limits;
        pxl_jpeg_encoder *encoder = limited_encoder(device, &seed);
        for (unsigned i = 0; i < 6; i++)
            check_random_batch(device, encoder, &seed);
        pxl_jpeg_encoder_destroy(&encoder);
    }
    pxl_device_close(&device);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_cases_on_random_limits)};
    return RUN_ON_EACH_ENGINE(tests, argv);
}
