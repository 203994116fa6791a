/* Sizes at which other GPU libraries have been reported to fail. They need a real GPU. Parts of
 * each result are compared with what the CPU makes of those parts alone. */
#include "base/checked.h"
#include "base/platform.h"
#include "support/volume.h"

#define NOISE_BYTES 65536

static uint8_t noise[2 * NOISE_BYTES];

/* Each row starts somewhere else in the noise, so that an image of any size costs a copy. */
static pxl_status read_noise(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    (void)user;
    const size_t size = pxl_format_describe(part->format)->sample_bytes;
    for (uint64_t z = 0; z < part->depth; z++) {
        for (uint64_t y = 0; y < part->height; y++) {
            uint64_t row = (region->origin[2] + z) << 20 | (region->origin[1] + y);
            memcpy((uint8_t *)part->planes[0] + z * part->slice_pitch + y * part->pitches[0],
                   noise + random_below(&row, NOISE_BYTES) + region->origin[0] * size,
                   part->width * size);
        }
    }
    return PXL_OK;
}

static pxl_image *noise_image(pxl_image_desc desc, uint64_t least_gibibytes)
{
    pxl_device_info info = {.struct_size = sizeof info};
    assert_ok(pxl_device_describe(target, &info));
    if (!target_is("cuda") || info.memory_bytes < least_gibibytes << 30 || effort(100) < 100)
        skip();
    for (uint64_t i = 0, seed = 1; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_next(&seed);
    pxl_image *image;
    desc.struct_size = sizeof desc;
    assert_ok(pxl_image_wrap_external(
        &desc, &(pxl_external){sizeof(pxl_external), .read = read_noise}, &image));
    return image;
}

static volume part_of(const pxl_image *image, pxl_region region)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    pxl_image *view;
    assert_ok(pxl_image_describe(image, &desc));
    assert_ok(pxl_image_view(image, &region, &view));
    const volume part = volume_make((pxl_image_desc){.width = region.size[0],
                                                     .height = region.size[1],
                                                     .depth = region.size[2],
                                                     .format = desc.format,
                                                     .kind = desc.kind},
                                    VOLUME_ZEROS, 0);
    assert_ok(pxl_image_copy(part.image, view));
    pxl_image_destroy(&view);
    return part;
}

/* A box in the middle and one in the last corner. `halo` is as far as the steps look. */
static void assert_parts_right(const char *steps, const pxl_image *input, const pxl_image *output,
                               uint64_t halo)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_image_describe(input, &desc));
    const uint64_t sides[3] = {desc.width, desc.height, desc.depth};
    for (unsigned half = 1; half <= 2; half++) {
        pxl_region checked = {.size = {40, 24, 8}};
        pxl_region around;
        pxl_region within = checked;
        for (unsigned axis = 0; axis < 3; axis++) {
            checked.origin[axis] = (sides[axis] - checked.size[axis]) * half / 2;
            within.origin[axis] = pxl_min(halo, checked.origin[axis]);
            around.origin[axis] = checked.origin[axis] - within.origin[axis];
            around.size[axis] = pxl_min(within.origin[axis] + checked.size[axis] + halo,
                                        sides[axis] - around.origin[axis]);
        }
        volume parts[4] = {part_of(input, around), part_of(output, checked)};
        parts[2] = volume_run(steps, &parts[0], (run_options){.device = reference_cpu()});
        parts[3] = part_of(parts[2].image, within);
        assert_same_volumes(&parts[1], &parts[3], steps);
        for (size_t i = 0; i < PXL_COUNT(parts); i++)
            volume_free(&parts[i]);
    }
}

/* Gives an image, or null and a table. */
static pxl_image *timed_run(const char *steps, const pxl_image *input, run_options options,
                            pxl_table **table)
{
    pxl_pipeline *pipeline = pipeline_of(steps, options);
    pxl_image *output = NULL;
    const double start = pxl_seconds();
    assert_ok(pxl_pipeline_run(pipeline, input, &output, 1));
    print_message("%s took %.2f s\n", steps, pxl_seconds() - start);
    if (table)
        assert_ok(pxl_pipeline_take_table(pipeline, 0, table));
    pxl_pipeline_destroy(&pipeline);
    return output;
}

static pxl_image *onto_device(pxl_image *external)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    pxl_image *image;
    assert_ok(pxl_image_describe(external, &desc));
    desc.memory = PXL_MEMORY_DEVICE;
    assert_ok(pxl_image_create(target, &desc, &image));
    assert_ok(apply_into("", external, image));
    pxl_image_destroy(&external);
    return image;
}

TEST(a_wide_blur_of_a_large_stack_fits_one_gibibyte)
{
    pxl_image *input = noise_image(GRAY_VOLUME(PXL_SAMPLE_U16, 2359, 2363, 163), 2);
    pxl_device *device = open_target(1 << 30);
    pxl_image *output = timed_run("gaussian:30", input, (run_options){.device = device}, NULL);
    assert_parts_right("gaussian:30", input, output, 120);
    pxl_device_close(&device);
    pxl_image_destroy(&output);
    pxl_image_destroy(&input);
}

/* The slicer's own tests hold its launches short. */
TEST(a_wide_median_of_a_large_stack_keeps_its_context)
{
    pxl_image *input = onto_device(noise_image(GRAY_VOLUME(PXL_SAMPLE_U16, 1536, 1536, 134), 4));
    pxl_image *output = timed_run("median:6x6x2", input, (run_options){0}, NULL);
    assert_parts_right("median:6x6x2", input, output, 6);
    pxl_image_destroy(&output);
    pxl_image_destroy(&input);
}

TEST(steps_reach_past_four_billion_voxels)
{
    static const char *const chains[] = {"gaussian:1",
                                         "median:1",
                                         "top-hat:2",
                                         "mean:2",
                                         "add:@input",
                                         "maxima",
                                         "flip:z transpose transpose flip:z",
                                         "dilate-labels:1,type=u8"};
    pxl_image *input = onto_device(noise_image(GRAY_VOLUME(PXL_SAMPLE_U8, 2048, 2048, 1040), 70));
    for (size_t i = 0; i < PXL_COUNT(chains); i++) {
        pxl_image *output = timed_run(chains[i], input, (run_options){0}, NULL);
        assert_parts_right(chains[i], input, output, 4);
        pxl_image_destroy(&output);
    }
    /* At this density the foreground is one object, which every slice holds a part of. */
    pxl_table *whole;
    pxl_table *objects;
    timed_run("compare:0,is=greater statistics", input, (run_options){0}, &whole);
    timed_run("label measure", input, (run_options){0}, &objects);
    assert_int_equal(pxl_table_rows(objects), 1);
    assert_true(table_cell(objects, "area", 0) > UINT32_MAX);
    assert_true(table_cell(objects, "area", 0) == table_cell(whole, "sum", 0));
    assert_int_equal(table_cell(objects, "max_z", 0), 1039);
    pxl_table_destroy(&whole);
    pxl_table_destroy(&objects);
    pxl_image_destroy(&input);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wide_blur_of_a_large_stack_fits_one_gibibyte),
        cmocka_unit_test(a_wide_median_of_a_large_stack_keeps_its_context),
        cmocka_unit_test(steps_reach_past_four_billion_voxels),
    };
    return RUN_ON_TARGET(tests, argv);
}
