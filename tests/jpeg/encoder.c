/* The encoder's calls: buffers, frames in flight, batches, refusals and memory. */
#include "support/reference.h"
#include "support/target.h"

#include "base/checked.h"
#include "base/usual_depth.h"
#include "jpeg/job.h"

#define GUARD 64
#define GUARD_BYTE 0xa5

static pxl_device_usage usage_of(const pxl_device *device)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    assert_ok(pxl_device_get_usage(device, &usage));
    return usage;
}

static pxl_jpeg_encoder *encoder_of_depth(pxl_device *device, uint32_t depth)
{
    const pxl_jpeg_encoder_options options = {.struct_size = sizeof options,
                                              .max_in_flight = depth};
    return create_encoder(device, &options);
}

static void assert_untouched(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        assert_int_equal(bytes[i], GUARD_BYTE);
}

TEST(a_buffer_one_byte_short_is_refused_with_the_size_needed)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    picture made = picture_make((picture_spec){200, 120, .format = PXL_FORMAT_BGRA8});
    const pxl_bytes expected = reference_jpeg(&made, NULL);
    uint8_t *memory = memset(allocate_or_fail(GUARD + expected.size + GUARD), GUARD_BYTE,
                             GUARD + expected.size + GUARD);
    size_t size;
    assert_fails(
        pxl_jpeg_encode_into(encoder, made.image, NULL, memory + GUARD, expected.size - 1, &size),
        PXL_ERROR_BUFFER_TOO_SMALL, "the JPEG needs");
    assert_int_equal(size, expected.size);

    assert_ok(pxl_jpeg_submit(encoder, made.image, NULL));
    assert_int_equal(pxl_jpeg_receive_into(encoder, memory + GUARD, expected.size - 1, &size),
                     PXL_ERROR_BUFFER_TOO_SMALL);
    assert_untouched(memory, GUARD + expected.size + GUARD);
    assert_ok(pxl_jpeg_receive_into(encoder, memory + GUARD, size, &size));
    assert_true(same_bytes((pxl_bytes){memory + GUARD, size}, expected));

    memset(memory + GUARD, 0, size);
    assert_ok(pxl_jpeg_encode_into(encoder, made.image, NULL, memory + GUARD, size, &size));
    assert_true(same_bytes((pxl_bytes){memory + GUARD, size}, expected));
    assert_untouched(memory, GUARD);
    assert_untouched(memory + GUARD + size, GUARD);
    free(memory);
    free((void *)expected.data);
    picture_free(&made);
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(frames_in_flight_come_back_in_order)
{
    enum {
        DEPTH = 3,
        FRAMES = 12
    };
    pxl_jpeg_encoder *encoder = encoder_of_depth(target, DEPTH);
    picture pictures[FRAMES];
    pxl_jpeg_options options[FRAMES];
    for (uint32_t i = 0; i < FRAMES; i++) {
        pictures[i] = picture_make((picture_spec){400 - i * 137 % 390, 200, encoder_formats[i],
                                                  .content = i % 3, .seed = i});
        options[i] = *OPTIONS(.quality = 100 - 7 * i, .optimize = i % 2);
    }
    size_t submitted = 0;
    pxl_bytes file = {0};
    for (size_t received = 0; received < FRAMES; received++) {
        while (submitted < FRAMES &&
               pxl_jpeg_submit(encoder, pictures[submitted].image, &options[submitted]) != PXL_FULL)
            submitted++;
        assert_int_equal(pxl_jpeg_in_flight(encoder), pxl_min(DEPTH, FRAMES - received));
        /* The last file outlives the submissions since. */
        if (received > 0)
            assert_file_is_right(file, &pictures[received - 1], &options[received - 1]);
        assert_ok(pxl_jpeg_receive(encoder, &file));
    }
    assert_file_is_right(file, &pictures[FRAMES - 1], &options[FRAMES - 1]);
    assert_int_equal(pxl_jpeg_receive(encoder, &file), PXL_END);
    for (size_t i = 0; i < FRAMES; i++)
        picture_free(&pictures[i]);
    pxl_jpeg_encoder_destroy(&encoder);
}

/* Small frames are written straight to the host, and overtake those that wait for the bus. */
TEST(large_and_small_frames_in_flight_keep_their_bytes)
{
    enum {
        KINDS = 5
    };
    const bool is_gpu = target->info.type != PXL_DEVICE_CPU;
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    picture pictures[KINDS];
    pxl_bytes expected[KINDS];
    pxl_jpeg_options options[KINDS];
    for (uint32_t i = 0; i < KINDS; i++) {
        const uint32_t side = i % 3 == 1 ? 64 : is_gpu ? 2560 : 480;
        pictures[i] =
            picture_make((picture_spec){side + 16 * i, side, encoder_formats[3UL * i], .seed = i});
        if (i % 2 == 0)
            picture_move_to(&pictures[i], target);
        options[i] = *OPTIONS(.optimize = i % 2);
        expected[i] = reference_jpeg(&pictures[i], &options[i]);
    }
    for (size_t submitted = 0, received = 0; received < effort(100); received++) {
        while (pxl_jpeg_in_flight(encoder) < pxl_jpeg_max_in_flight(encoder)) {
            assert_ok(pxl_jpeg_submit(encoder, pictures[submitted % KINDS].image,
                                      &options[submitted % KINDS]));
            submitted++;
        }
        pxl_bytes file;
        assert_ok(pxl_jpeg_receive(encoder, &file));
        assert_true(same_bytes(file, expected[received % KINDS]));
    }
    pxl_jpeg_encoder_destroy(&encoder);
    for (size_t i = 0; i < KINDS; i++) {
        free((void *)expected[i].data);
        picture_free(&pictures[i]);
    }
}

TEST(a_batch_of_more_images_than_one_pass_takes)
{
    const size_t count = effort(9000);
    picture pictures[3];
    pxl_bytes expected[3];
    const pxl_jpeg_options *options = OPTIONS(.optimize = true);
    for (size_t i = 0; i < 3; i++) {
        pictures[i] = picture_make((picture_spec){5 + 9 * i, 7, encoder_formats[7 * i], .seed = i});
        expected[i] = reference_jpeg(&pictures[i], options);
    }
    pxl_image **images = allocate_or_fail(count * sizeof(pxl_image *));
    pxl_bytes *files = allocate_or_fail(count * sizeof *files);
    for (size_t i = 0; i < count; i++)
        images[i] = pictures[i % 3].image;
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    assert_ok(pxl_jpeg_encode_batch(encoder, images, count, options, files));
    for (size_t i = 0; i < count; i++)
        assert_true(same_bytes(files[i], expected[i % 3]));
    assert_ok(pxl_jpeg_encode_batch(encoder, NULL, 0, NULL, NULL));
    pxl_jpeg_encoder_destroy(&encoder);
    for (size_t i = 0; i < 3; i++) {
        picture_free(&pictures[i]);
        free((void *)expected[i].data);
    }
    free(images);
    free(files);
}

TEST(images_of_ours_in_every_kind_of_memory)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (unsigned i = 0; i < 6; i++) {
        picture made =
            picture_make((picture_spec){512 + i / 3, 320, PXL_FORMAT_YUV420P, .seed = i});
        const pxl_image_desc desc = {.struct_size = sizeof desc,
                                     .width = made.spec.width,
                                     .height = made.spec.height,
                                     .format = made.spec.format,
                                     .memory = i % 3};
        pxl_image *image;
        pxl_bytes file;
        assert_ok(pxl_image_create(target, &desc, &image));
        assert_ok(pxl_image_copy(image, made.image));
        assert_ok(pxl_jpeg_encode(encoder, image, NULL, &file));
        assert_file_is_right(file, &made, NULL);
        pxl_image_destroy(&image);
        picture_free(&made);
    }
    pxl_jpeg_encoder_destroy(&encoder);
}

TEST(wrong_calls_are_explained_and_harmless)
{
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    picture good = picture_make((picture_spec){16, 16, .format = PXL_FORMAT_RGB8});
    picture deep = picture_make((picture_spec){16, 16, .format = PXL_FORMAT_GRAY16});
    picture wide =
        picture_make((picture_spec){PXL_JPEG_MAX_SIDE + 1, 1, .format = PXL_FORMAT_GRAY8});
    const pxl_jpeg_marker frame_marker = {0xc0, {NULL, 0}};
    pxl_bytes files[2];
    assert_fails(pxl_jpeg_encode(encoder, deep.image, NULL, files), PXL_ERROR_UNSUPPORTED,
                 "gray16le");
    assert_fails(pxl_jpeg_encode(encoder, wide.image, NULL, files), PXL_ERROR_UNSUPPORTED,
                 "65501x1");
    assert_fails(pxl_jpeg_encode(encoder, NULL, NULL, files), PXL_ERROR_ARGUMENT, "null");
    assert_fails(pxl_jpeg_encode(encoder, good.image, OPTIONS(.quality = 101), files),
                 PXL_ERROR_ARGUMENT, "1 to 100");
    assert_fails(pxl_jpeg_encode(encoder, good.image, OPTIONS(.subsampling = 420), files),
                 PXL_ERROR_ARGUMENT, "pxl_subsampling");
    assert_fails(pxl_jpeg_encode(encoder, good.image, OPTIONS(.restart_interval = 65536), files),
                 PXL_ERROR_ARGUMENT, "65535");
    assert_fails(pxl_jpeg_encode(encoder, good.image,
                                 OPTIONS(.markers = &frame_marker, .marker_count = 1), files),
                 PXL_ERROR_ARGUMENT, "0xc0");
    assert_fails(pxl_jpeg_encode(encoder, good.image, &(pxl_jpeg_options){0}, files),
                 PXL_ERROR_ARGUMENT, "sizeof(pxl_jpeg_options)");
    assert_fails(
        pxl_jpeg_encode_batch(encoder, (pxl_image *[]){good.image, deep.image}, 2, NULL, files),
        PXL_ERROR_UNSUPPORTED, "image 1 of the batch");

    assert_ok(pxl_jpeg_submit_batch(encoder, (pxl_image *[]){good.image, good.image}, 2, NULL));
    assert_fails(pxl_jpeg_encode(encoder, good.image, NULL, files), PXL_ERROR_ARGUMENT,
                 "in flight");
    assert_fails(pxl_jpeg_receive(encoder, files), PXL_ERROR_ARGUMENT, "has 2 images");
    assert_ok(pxl_jpeg_receive_batch(encoder, files, 2));
    assert_file_is_right(files[1], &good, NULL);

    /* Destroying with work in flight must let go of the image. */
    assert_ok(pxl_jpeg_submit(encoder, good.image, NULL));
    pxl_jpeg_encoder_destroy(&encoder);
    assert_null(encoder);
    picture_free(&good);
    picture_free(&deep);
    picture_free(&wide);
}

typedef struct progress_log {
    unsigned calls;
    unsigned cancel_at;
    double last;
} progress_log;

static bool log_progress(void *user, double done)
{
    progress_log *log = user;
    assert_true(done >= log->last && done <= 1);
    log->last = done;
    return ++log->calls != log->cancel_at;
}

TEST(a_small_memory_limit_gives_bands_that_can_be_cancelled)
{
    const uint64_t limit = 3 << 20;
    progress_log log = {.cancel_at = 3};
    const pxl_jpeg_encoder_options options = {
        .struct_size = sizeof options, .progress = log_progress, .progress_user = &log};
    pxl_device *device = open_target(limit);
    pxl_jpeg_encoder *encoder = create_encoder(device, &options);
    picture made = picture_make((picture_spec){1001, 603, .format = PXL_FORMAT_RGB8});
    pxl_bytes file;
    assert_fails(pxl_jpeg_encode(encoder, made.image, OPTIONS(.optimize = true), &file),
                 PXL_ERROR_CANCELLED, "cancelled");
    assert_int_equal(log.calls, 3);
    log = (progress_log){0};
    assert_encodes_right(encoder, &made, OPTIONS(.optimize = true));
    assert_true(log.last > 0.8);
    assert_in_range(usage_of(device).peak_device_bytes, 1, limit);
    picture_free(&made);
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_device_close(&device);
}

TEST(too_little_memory_says_how_much_is_needed)
{
    pxl_device *device = open_target(128 << 10);
    pxl_jpeg_encoder *encoder = create_encoder(device, NULL);
    picture made = picture_make((picture_spec){4000, 32, .format = PXL_FORMAT_RGB8});
    pxl_bytes file;
    assert_fails(pxl_jpeg_encode(encoder, made.image, OPTIONS(.optimize = true), &file),
                 PXL_ERROR_MEMORY, "needs at least");
    picture_free(&made);
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_device_close(&device);
}

TEST(a_steady_stream_allocates_nothing)
{
    pxl_jpeg_encoder *encoder = encoder_of_depth(target, 3);
    picture pictures[3];
    for (uint32_t i = 0; i < 3; i++)
        pictures[i] = picture_make(
            (picture_spec){320, 240, PXL_FORMAT_NV12, .content = i * 3 % CONTENT_COUNT});
    uint64_t allocations = 0;
    for (size_t frame = 0; frame < 60; frame++) {
        pxl_bytes file;
        if (pxl_jpeg_in_flight(encoder) == 3)
            assert_ok(pxl_jpeg_receive(encoder, &file));
        assert_ok(pxl_jpeg_submit(encoder, pictures[frame % 3].image, OPTIONS(.optimize = true)));
        if (frame == 20)
            allocations = usage_of(target).allocations;
    }
    assert_int_equal(usage_of(target).allocations, allocations);
    pxl_jpeg_encoder_destroy(&encoder);
    for (size_t i = 0; i < 3; i++)
        picture_free(&pictures[i]);
}

TEST(a_4k_frame_in_flight_needs_under_100_megabytes)
{
    if (effort(100) < 100 || !target_runs_kernels())
        skip();
    /* The most input and the most blocks that a frame can have, then those that may keep tokens. */
    const pxl_format formats[] = {PXL_FORMAT_YUV444P10, PXL_FORMAT_UYVY, PXL_FORMAT_NV12};
    for (size_t i = 0; i < PXL_COUNT(formats); i++) {
        picture made =
            picture_make((picture_spec){3840, 2160, formats[i], .content = CONTENT_SCENE});
        pxl_device *device = open_target(0);
        if (formats[i] == PXL_FORMAT_UYVY)
            picture_move_to(&made, device);
        const uint64_t image_bytes = usage_of(device).device_bytes;
        pxl_jpeg_encoder *encoder = create_encoder(device, NULL);
        pxl_bytes file;
        assert_ok(pxl_jpeg_submit(encoder, made.image, OPTIONS(.optimize = true)));
        assert_ok(pxl_jpeg_receive(encoder, &file));
        assert_in_range(usage_of(device).peak_device_bytes - image_bytes, 1, 100000000);
        pxl_jpeg_encoder_destroy(&encoder);
        picture_free(&made);
        pxl_device_close(&device);
    }
}

TEST(a_frame_too_big_to_keep_its_tokens_has_the_same_bytes)
{
    if (effort(100) < 100 || !target_runs_kernels())
        skip();
    picture made =
        picture_make((picture_spec){3200, 2100, PXL_FORMAT_YUV444P, .content = CONTENT_SCENE});
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    assert_encodes_right(encoder, &made, OPTIONS(.optimize = true));
    pxl_jpeg_encoder_destroy(&encoder);
    picture_free(&made);
}

TEST(a_thousand_encoders_leave_memory_flat)
{
    picture made = picture_make((picture_spec){64, 64, .format = PXL_FORMAT_YUV420P});
    const unsigned cycles = effort(1000);
    const pxl_device_usage before = usage_of(target);
    uint64_t resident = 0;
    for (unsigned i = 0; i < cycles; i++) {
        pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
        assert_encodes_right(encoder, &made, OPTIONS(.optimize = i % 2));
        pxl_jpeg_encoder_destroy(&encoder);
        if (i == cycles / 5)
            resident = resident_bytes();
    }
    assert_int_equal(usage_of(target).device_bytes, before.device_bytes);
    assert_int_equal(usage_of(target).pinned_bytes, before.pinned_bytes);
    assert_in_range(resident_bytes(), 0, resident + (2 << 20));
    picture_free(&made);
}

TEST(libjpeg_is_not_trusted_past_a_billion_symbols)
{
    pxl_jpeg_context context = {.device = target, .job_memory = UINT64_MAX};
    pxl_jpeg_frame frame = {.blocks_per_mcu = 1, .mcu_count = 1000000000 / 64 - 1};
    pxl_jpeg_job job = {
        .context = &context, .settings.optimize = true, .frames = &frame, .frame_count = 1};
    assert_true(pxl_libjpeg_can_encode(&job));
    frame.mcu_count++;
    assert_false(pxl_libjpeg_can_encode(&job));
    job.settings.optimize = false;
    assert_true(pxl_libjpeg_can_encode(&job));
}

TEST(one_image_past_four_billion_bits)
{
    if (target->info.type == PXL_DEVICE_CPU || effort(100) < 100)
        skip();
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    picture made =
        picture_make((picture_spec){20000, 20001, PXL_FORMAT_GRAY8, .content = CONTENT_NOISE});
    const pxl_jpeg_options *options = OPTIONS(.quality = 100);
    pxl_bytes file;
    assert_ok(pxl_jpeg_encode(encoder, made.image, options, &file));
    /* A tenth over, so that it is not the stuffing that takes it past. */
    assert_true(file.size * 8 > (1ULL << 32) / 10 * 11);
    assert_file_is_right(file, &made, options);
    picture_free(&made);
    pxl_jpeg_encoder_destroy(&encoder);
}

/* One pass over a 4K frame is planned with about 136 MB. */
TEST(a_gpus_usual_depth_leaves_room_for_4k_frames)
{
    for (uint64_t megabytes = 1024; megabytes < 8192; megabytes += 32)
        assert_true(megabytes / (pxl_usual_gpu_depth(megabytes << 20) + 1) >= 140);
    assert_int_equal(pxl_usual_gpu_depth(UINT64_MAX), 10);
    assert_int_equal(pxl_usual_gpu_depth(1), 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_one_byte_short_is_refused_with_the_size_needed),
        cmocka_unit_test(frames_in_flight_come_back_in_order),
        cmocka_unit_test(large_and_small_frames_in_flight_keep_their_bytes),
        cmocka_unit_test(a_batch_of_more_images_than_one_pass_takes),
        cmocka_unit_test(images_of_ours_in_every_kind_of_memory),
        cmocka_unit_test(wrong_calls_are_explained_and_harmless),
        cmocka_unit_test(a_small_memory_limit_gives_bands_that_can_be_cancelled),
        cmocka_unit_test(too_little_memory_says_how_much_is_needed),
        cmocka_unit_test(a_steady_stream_allocates_nothing),
        cmocka_unit_test(a_4k_frame_in_flight_needs_under_100_megabytes),
        cmocka_unit_test(a_frame_too_big_to_keep_its_tokens_has_the_same_bytes),
        cmocka_unit_test(a_gpus_usual_depth_leaves_room_for_4k_frames),
        cmocka_unit_test(a_thousand_encoders_leave_memory_flat),
        cmocka_unit_test(libjpeg_is_not_trusted_past_a_billion_symbols),
        cmocka_unit_test(one_image_past_four_billion_bits),
    };
    return RUN_ON_EACH_ENGINE(tests, argv);
}
