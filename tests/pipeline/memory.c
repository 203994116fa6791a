/* Keeping to the memory limit, and going on when memory, files or the caller fail. */
#include "base/checked.h"
#include "device/backend.h"
#include "ops/placed.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

/* Shared results, a halo in 3D, regions that lie far apart, and passes between stores. */
static const char *const chains[] = {
    "gaussian:1 top-hat:2x2x1 subtract:@input",
    "median:1,as=m flip:x add:@m flip:y maximum-with:@input project",
    "gaussian:1 threshold:method=otsu fill-holes label dilate-labels:3",
};

static volume stack(void)
{
    return volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 150, 60, 20), VOLUME_NOISE, 1);
}

static pxl_device_usage usage_of(const pxl_device *device)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    assert_ok(pxl_device_get_usage(device, &usage));
    return usage;
}

static void assert_gives_the_whole_result(const char *steps, const volume *input,
                                          run_options options)
{
    volume expected = volume_run(steps, input, (run_options){.device = reference_cpu()});
    volume got = volume_run(steps, input, options);
    assert_same_volumes(&got, &expected, steps);
    volume_free(&got);
    volume_free(&expected);
}

TEST(a_run_stays_within_the_devices_limit)
{
    volume input = stack();
    for (size_t i = 0; i < PXL_COUNT(chains); i++) {
        pxl_device *device = open_target(input.bytes / 2);
        assert_gives_the_whole_result(chains[i], &input, (run_options){.device = device});
        assert_in_range(usage_of(device).peak_device_bytes, input.bytes / 8, input.bytes / 2);
        assert_int_equal(usage_of(device).device_bytes, 0);
        pxl_device_close(&device);
    }
    volume_free(&input);
}

TEST(the_least_memory_that_is_named_is_the_least_that_does)
{
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 150, 14, 6), VOLUME_NOISE, 1);
    for (size_t i = 0; i < 2; i++) {
        assert_fails(try_steps(chains[i], &input, (run_options){.memory_limit = 1}),
                     PXL_ERROR_MEMORY, "raise the memory limit");
        const uint64_t least = least_memory_in(pxl_last_error());
        assert_gives_the_whole_result(chains[i], &input, (run_options){.memory_limit = least});
        assert_int_equal(try_steps(chains[i], &input, (run_options){.memory_limit = least - 1024}),
                         PXL_ERROR_MEMORY);
    }
    volume_free(&input);
}

TEST(the_memory_that_is_named_does_for_steps_that_see_the_whole_image)
{
    static const char *const steps[] = {
        "threshold:200 label measure:intensity=@input", "threshold:200 distance",
        "voronoi-otsu watershed:seeds=@input", "rescale:percentile=1x99"};
    const pxl_image_desc descs[] = {GRAY_VOLUME(PXL_SAMPLE_U16, 9000, 12, 1),
                                    GRAY_VOLUME(PXL_SAMPLE_U16, 20, 5000, 1),
                                    GRAY_VOLUME(PXL_SAMPLE_U16, 60, 90, 70)};
    for (size_t i = 0; i < PXL_COUNT(descs) * PXL_COUNT(steps); i++) {
        volume input = volume_make(descs[i % PXL_COUNT(descs)], VOLUME_BLOBS, 1);
        const char *own = steps[i / PXL_COUNT(descs)];
        assert_fails(try_steps(own, &input, (run_options){.memory_limit = 1}), PXL_ERROR_MEMORY,
                     "to be sure");
        assert_ok(try_steps(own, &input,
                            (run_options){.memory_limit = least_memory_in(pxl_last_error())}));
        volume_free(&input);
    }
}

/* On OpenCL a download into pageable memory arrives later, and a staged upload does not wait. */
TEST(an_output_on_the_host_is_complete_before_it_is_read_back)
{
    volume seeds = volume_make(GRAY_VOLUME(PXL_SAMPLE_U32, 256, 256, 1), VOLUME_ZEROS, 0);
    for (uint64_t i = 1, seed = 1; i <= 40; i++)
        volume_set(&seeds, random_below(&seed, seeds.samples), (double)i);
    assert_gives_the_whole_result("voronoi", &seeds, (run_options){.memory_limit = 500000});
    volume_free(&seeds);
}

TEST(idle_buffers_make_way_for_an_output)
{
    pxl_device *device = open_target(8 << 20);
    const pxl_image_desc desc = {sizeof desc, 1024, 1024, PXL_FORMAT_GRAY8,
                                 .memory = PXL_MEMORY_DEVICE};
    pxl_image *images[7] = {0};
    assert_ok(pxl_image_create(device, &desc, &images[0]));
    pxl_pipeline *pipeline =
        pipeline_of("convert:type=f32 minimum:1 convert:type=u8", (run_options){.device = device});
    for (size_t i = 1; i < PXL_COUNT(images); i++)
        assert_ok(pxl_pipeline_run(pipeline, images[0], &images[i], 1));
    for (size_t i = 0; i < PXL_COUNT(images); i++)
        pxl_image_destroy(&images[i]);
    pxl_pipeline_destroy(&pipeline);
    pxl_device_close(&device);
}

static uint64_t really_free;

/* A device with less memory than it says. The caller has already counted this buffer. */
static pxl_status allocate_scarcely(pxl_device *device, pxl_buffer *buffer)
{
    if (buffer->memory == PXL_MEMORY_DEVICE && device->usage.device_bytes > really_free)
        return PXL_FAIL(PXL_ERROR_MEMORY, "the memory is full");
    return target->backend->allocate(device, buffer);
}

TEST(a_refused_allocation_leads_to_smaller_tiles)
{
    volume input = stack();
    pxl_device *device = open_target(0);
    pxl_backend scarce = *target->backend;
    scarce.allocate = allocate_scarcely;
    for (size_t i = 0; i < PXL_COUNT(chains); i++) {
        /* The CPU is known by its back end, when a pipeline is made. */
        device->backend = target->backend;
        pxl_pipeline *pipeline = pipeline_of(chains[i], (run_options){.device = device});
        device->backend = &scarce;
        volume expected = volume_run(chains[i], &input, (run_options){.device = reference_cpu()});
        volume got = volume_run(chains[i], &input, (run_options){0});
        memset(got.desc.planes[0], 0xff, got.bytes);
        really_free = 100;
        assert_fails(pxl_pipeline_run(pipeline, input.image, &got.image, 1), PXL_ERROR_MEMORY,
                     "it refused more");
        really_free = input.bytes / 2;
        assert_ok(pxl_pipeline_run(pipeline, input.image, &got.image, 1));
        assert_same_volumes(&got, &expected, chains[i]);
        volume_free(&got);
        volume_free(&expected);
        pxl_pipeline_destroy(&pipeline);
    }
    pxl_device_close(&device);
    volume_free(&input);
}

TEST(a_steady_stream_allocates_nothing)
{
    volume input = stack();
    /* The last chain's passes would take turns with a tight limit's memory. */
    for (size_t i = 0; i < 2 * PXL_COUNT(chains) - 1; i++) {
        pxl_pipeline *pipeline =
            pipeline_of(chains[i / 2], (run_options){.memory_limit = i % 2 * input.bytes});
        pxl_image *output = NULL;
        assert_ok(pxl_pipeline_run(pipeline, input.image, &output, 1));
        const uint64_t allocations = usage_of(target).allocations;
        for (unsigned run = 0; run < 2; run++)
            assert_ok(pxl_pipeline_submit(pipeline, input.image, &output, 1));
        assert_ok(pxl_pipeline_finish(pipeline));
        assert_int_equal(usage_of(target).allocations, allocations);
        pxl_image_destroy(&output);
        pxl_pipeline_destroy(&pipeline);
    }
    volume_free(&input);
}

static pxl_image *padded_image(const volume *like, uint64_t pitch, uint64_t slice_pitch)
{
    pxl_image_desc desc = GRAY_VOLUME(PXL_SAMPLE_U16, like->desc.width, 60, 20);
    desc.struct_size = sizeof desc;
    desc.memory = PXL_MEMORY_DEVICE;
    desc.pitches[0] = (int64_t)pitch;
    desc.slice_pitch = slice_pitch;
    pxl_image *image;
    assert_ok(pxl_image_create(target, &desc, &image));
    return image;
}

/* 150 samples are padded to 160. The last two layouts lack that room in a row, or after a slice. */
TEST(our_own_padded_images_need_no_copy)
{
    static const unsigned layouts[][2] = {
        {320, 0}, {336, 336 * 61}, {304, 0}, {320, 320 * 60 - 16}};
    static const char *const steps[] = {"invert", "gaussian:1 flip:x", "median:1",
                                        "threshold label:type=u16"};
    volume input = stack();
    for (size_t i = 0; i < PXL_COUNT(layouts) * PXL_COUNT(steps); i++) {
        const size_t layout = i % PXL_COUNT(layouts);
        const char *step = steps[i / PXL_COUNT(layouts)];
        volume expected = volume_run(step, &input, (run_options){.device = reference_cpu()});
        volume got = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 150, 60, 20), VOLUME_ZEROS, 0);
        pxl_image *from = padded_image(&input, layouts[layout][0], layouts[layout][1]);
        /* The pipeline's own output is padded too. */
        pxl_image *to =
            layout ? padded_image(&input, layouts[layout][0], layouts[layout][1]) : NULL;
        assert_ok(pxl_image_copy(from, input.image));
        pxl_pipeline *pipeline = pipeline_of(step, (run_options){0});
        const uint64_t enough = usage_of(target).device_bytes + (to ? 0 : 320UL * 60 * 20) + 4096;
        assert_ok(pxl_pipeline_run(pipeline, from, &to, 1));
        if (step == steps[0])
            assert_int_equal(usage_of(target).device_bytes < enough, layout < 2);
        assert_ok(pxl_image_copy(got.image, to));
        assert_memory_equal(got.desc.planes[0], expected.desc.planes[0], got.bytes);
        pxl_pipeline_destroy(&pipeline);
        pxl_image_destroy(&from);
        pxl_image_destroy(&to);
        volume_free(&got);
        volume_free(&expected);
    }
    volume_free(&input);
}

typedef struct watcher {
    double done;
    unsigned calls;
    unsigned cancels_at;
} watcher;

static bool watch(void *user, double done)
{
    watcher *self = user;
    assert_true(done >= self->done && done <= 1);
    self->done = done;
    return ++self->calls != self->cancels_at;
}

TEST(progress_rises_and_cancelling_leaves_no_file_open)
{
    volume input = stack();
    watcher seen = {0};
    const pxl_pipeline_options options = {sizeof options, input.bytes / 2, watch,
                                          .progress_user = &seen};
    pxl_pipeline *pipeline;
    assert_ok(pxl_pipeline_create(target, &options, &pipeline));
    assert_ok(pxl_pipeline_add_step(pipeline, "median:1"));
    assert_ok(pxl_pipeline_add_step(pipeline, "threshold:method=otsu"));
    assert_ok(pxl_pipeline_add_step(pipeline, "label"));
    assert_ok(pxl_pipeline_add_step(pipeline, "maximum:1"));
    pxl_image *output = NULL;
    assert_ok(pxl_pipeline_run(pipeline, input.image, &output, 1));
    pxl_image_destroy(&output);
    assert_true(seen.done > 0.8);
    const unsigned calls = seen.calls;
    const unsigned descriptors = open_descriptors();
    for (unsigned fifth = 0; fifth < 4; fifth++) {
        seen = (watcher){.cancels_at = 1 + calls * fifth / 5};
        assert_fails(pxl_pipeline_run(pipeline, input.image, &output, 1), PXL_ERROR_CANCELLED,
                     "cancelled");
        assert_null(output);
        assert_int_equal(open_descriptors(), descriptors);
    }
    pxl_pipeline_destroy(&pipeline);
    volume_free(&input);
}

static bool finds_folder_empty(void *folder, double done)
{
    (void)done;
    DIR *listing = opendir(folder);
    unsigned entries = 0;
    while (listing && readdir(listing))
        entries++;
    if (listing)
        closedir(listing);
    return entries <= 2;
}

TEST(temporary_files_have_no_name_and_a_bad_folder_is_named)
{
    volume input = stack();
    char folder[] = "/tmp/pixlane-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const pxl_pipeline_options options = {sizeof options, input.bytes / 2, finds_folder_empty,
                                          .progress_user = folder};
    pxl_pipeline *pipeline;
    pxl_image *output = NULL;
    assert_ok(pxl_pipeline_create(target, &options, &pipeline));
    assert_ok(pxl_pipeline_add_step(pipeline, "invert"));
    assert_ok(pxl_pipeline_add_step(pipeline, "threshold:method=otsu"));
    /* A driver may keep files of its own there while it compiles. */
    assert_ok(pxl_pipeline_run(pipeline, input.image, &output, 1));
    setenv("TMPDIR", folder, 1);
    assert_ok(pxl_pipeline_run(pipeline, input.image, &output, 1));
    assert_int_equal(rmdir(folder), 0);
    assert_fails(pxl_pipeline_run(pipeline, input.image, &output, 1), PXL_ERROR_IO, folder);
    unsetenv("TMPDIR");
    pxl_image_destroy(&output);
    pxl_pipeline_destroy(&pipeline);
    volume_free(&input);
}

TEST(outputs_of_different_sizes_share_one_pass)
{
    static const char *const alone[] = {"gaussian:1", "gaussian:1 transpose",
                                        "gaussian:1 transpose resize:factor=0.3"};
    volume input = stack();
    pxl_pipeline *pipeline = pipeline_of("gaussian:1 -o transpose -o resize:factor=0.3 -o",
                                         (run_options){.memory_limit = input.bytes});
    volume expected[3];
    placed outputs[3];
    pxl_image *images[3];
    for (size_t i = 0; i < 3; i++) {
        expected[i] = volume_run(alone[i], &input, (run_options){.device = reference_cpu()});
        place(&outputs[i], expected[i].desc, (placement[]){EXTERNAL, PINNED, BOTTOM_UP}[i]);
        images[i] = outputs[i].image;
    }
    assert_ok(pxl_pipeline_run(pipeline, input.image, images, 3));
    for (size_t i = 0; i < 3; i++) {
        volume got = unplace(&outputs[i]);
        assert_same_volumes(&got, &expected[i], alone[i]);
        volume_free(&got);
        volume_free(&expected[i]);
    }
    pxl_pipeline_destroy(&pipeline);
    volume_free(&input);
}

/* Several chunks each way, and a row that is longer than one. */
TEST(large_external_images_pass_through_in_bands)
{
    const pxl_image_desc descs[] = {GRAY_VOLUME(PXL_SAMPLE_F32, 700, 500, 11),
                                    GRAY_VOLUME(PXL_SAMPLE_F32, 1100000, 1, 1)};
    for (size_t i = 0; i < PXL_COUNT(descs); i++) {
        volume input = volume_make(descs[i], VOLUME_NOISE, i);
        volume expected = volume_run("flip:x", &input, (run_options){.device = reference_cpu()});
        placed from;
        placed to;
        place(&from, input.desc, EXTERNAL);
        place(&to, input.desc, EXTERNAL);
        assert_ok(pxl_image_copy(from.image, input.image));
        assert_ok(apply_into("flip:x", from.image, to.image));
        volume got = unplace(&to);
        assert_same_volumes(&got, &expected, "flip:x");
        volume_free(&got);
        got = unplace(&from);
        volume_free(&got);
        volume_free(&expected);
        volume_free(&input);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_stays_within_the_devices_limit),
        cmocka_unit_test(the_least_memory_that_is_named_is_the_least_that_does),
        cmocka_unit_test(the_memory_that_is_named_does_for_steps_that_see_the_whole_image),
        cmocka_unit_test(an_output_on_the_host_is_complete_before_it_is_read_back),
        cmocka_unit_test(idle_buffers_make_way_for_an_output),
        cmocka_unit_test(a_refused_allocation_leads_to_smaller_tiles),
        cmocka_unit_test(a_steady_stream_allocates_nothing),
        cmocka_unit_test(our_own_padded_images_need_no_copy),
        cmocka_unit_test(progress_rises_and_cancelling_leaves_no_file_open),
        cmocka_unit_test(temporary_files_have_no_name_and_a_bad_folder_is_named),
        cmocka_unit_test(outputs_of_different_sizes_share_one_pass),
        cmocka_unit_test(large_external_images_pass_through_in_bands),
    };
    return RUN_ON_TARGET(tests, argv);
}
