/* Flows through the C API, on the device under test. */
#include "io/frames.h"

#include <pixlane/flow.h>

#include <unistd.h>

#define FLOW(...) \
    (&(pxl_flow_options){sizeof(pxl_flow_options), .device = test_device, __VA_ARGS__})

typedef struct rig {
    pxl_flow *flow;
    pxl_sink *sink;
} rig;

static rig rig_of(const pxl_flow_options *options, const char *step, const char *output,
                  const pxl_sink_options *sink_options)
{
    rig made;
    assert_ok(pxl_flow_create(options, &made.flow));
    assert_ok(pxl_sink_open(output, sink_options, &made.sink));
    assert_ok(pxl_flow_add_step(made.flow, step));
    assert_ok(pxl_flow_add_output(made.flow, made.sink));
    return made;
}

static void take_down(rig *made)
{
    pxl_flow_destroy(&made->flow);
    pxl_sink_close(&made->sink);
}

static pxl_status write_pixels(pxl_flow *flow, pxl_image_desc *shape, pxl_bytes pixels,
                               const pxl_frame_info *info)
{
    pxl_image *image;
    pxl_frame *frame;
    shape->planes[0] = (void *)pixels.data;
    assert_ok(pxl_image_wrap(shape, &image));
    assert_ok(pxl_frame_create(&image, info, &frame));
    const pxl_status status = pxl_flow_write(flow, frame);
    pxl_frame_release(&frame);
    return status;
}

static void alpha_is_kept_and_components_are_channels(void **state)
{
    (void)state;
    rig made = rig_of(FLOW(), "add:with=@c1", "a.raw", NULL);
    assert_ok(write_pixels(made.flow, IMAGE(1, 1, PXL_FORMAT_BGRA8), LITERAL("\1\2\4\10"), NULL));
    assert_ok(pxl_sink_finish(made.sink));
    assert_same_bytes(read_file("a.raw"), LITERAL("\6\4\3\10"));

    assert_ok(pxl_flow_set_channel(made.flow, 2));
    assert_ok(write_pixels(made.flow, IMAGE(1, 1, PXL_FORMAT_BGRA8), LITERAL("\1\2\4\10"), NULL));
    assert_ok(pxl_sink_finish(made.sink));
    assert_same_bytes(read_file("a.raw"), LITERAL("\3"));
    assert_fails(write_pixels(made.flow, IMAGE(1, 1, PXL_FORMAT_GRAY8), LITERAL("\1"), NULL),
                 PXL_ERROR_ARGUMENT, "no channel 2");
    assert_fails(pxl_flow_add_step(made.flow, "invert"), PXL_ERROR_ARGUMENT, "before its frames");
    take_down(&made);
}

static pxl_status check_facts(void *user, const pxl_frame *frame, pxl_bytes jpeg)
{
    (void)jpeg;
    pxl_frame_info info = {.struct_size = sizeof info};
    assert_ok(pxl_frame_describe(frame, &info));
    assert_true(info.stream == 3 && info.number == 7 && info.time == 0.5 && info.transparent);
    assert_same_bytes(info.icc_profile, LITERAL("a profile"));
    ++*(int *)user;
    return PXL_OK;
}

static void results_keep_their_frames_facts(void **state)
{
    (void)state;
    int delivered = 0;
    rig made =
        rig_of(FLOW(), "invert",
               "null:", SINK(.device = test_device, .deliver = check_facts, .user = &delivered));
    const pxl_frame_info info = {sizeof info, 3, 7, 0.5, LITERAL("a profile"), .transparent = true};
    assert_ok(write_pixels(made.flow, IMAGE(2, 2, PXL_FORMAT_RGBA8), noise(16, 1), &info));
    assert_ok(pxl_sink_finish(made.sink));
    assert_int_equal(delivered, 1);
    take_down(&made);
}

static void a_file_is_read_once(void **state)
{
    (void)state;
    write_file("image_dark.pgm", LITERAL("P5 2 1 255\n\1\2"));
    rig made = rig_of(FLOW(), "subtract:{name}_dark.pgm", "a.raw", NULL);
    assert_ok(write_pixels(made.flow, IMAGE(2, 1, PXL_FORMAT_GRAY8), LITERAL("\5\5"), NULL));
    assert_int_equal(unlink("image_dark.pgm"), 0);
    assert_ok(write_pixels(made.flow, IMAGE(2, 1, PXL_FORMAT_GRAY8), LITERAL("\7\7"), NULL));
    assert_ok(pxl_sink_finish(made.sink));
    assert_same_bytes(read_file("a.raw"), LITERAL("\4\3\6\5"));
    take_down(&made);
}

static uint64_t allocations(void)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    assert_ok(pxl_device_get_usage(test_device, &usage));
    return usage.allocations;
}

static void a_steady_stream_allocates_nothing(void **state)
{
    (void)state;
    rig made = rig_of(FLOW(), "invert", "null:", SINK(.device = test_device, .max_in_flight = 2));
    const pxl_bytes pixels = noise((size_t)64 * 48 * 3, 1);
    uint64_t settled = 0;
    for (uint64_t i = 0; i < 30; i++) {
        settled = i == 10 ? allocations() : settled;
        assert_ok(write_pixels(made.flow, IMAGE(64, 48, PXL_FORMAT_RGB8), pixels,
                               &(pxl_frame_info){sizeof(pxl_frame_info), .number = i}));
    }
    assert_ok(pxl_sink_finish(made.sink));
    assert_int_equal(allocations(), settled);
    take_down(&made);
}

typedef struct watcher {
    double done;
    double stop_at;
    unsigned calls;
} watcher;

static bool watch(void *user, double done)
{
    watcher *self = user;
    assert_true(done >= self->done && done <= 1);
    self->done = done;
    self->calls++;
    return done < self->stop_at;
}

static void a_frame_reports_progress_and_can_be_stopped(void **state)
{
    (void)state;
    const pxl_bytes pixels = noise((size_t)512 * 512 * 3 * 4, 1);
    for (int per_slice = 0; per_slice < 2; per_slice++) {
        watcher seen = {.stop_at = 0.5};
        rig made =
            rig_of(FLOW(.memory_limit = 256 << 10, .progress = watch, .progress_user = &seen),
                   "add:1,type=f32", "a.raw", NULL);
        assert_ok(pxl_flow_set_per_slice(made.flow, per_slice));
        pxl_image_desc *shape = IMAGE(512, 512, PXL_FORMAT_RGB8, .depth = 4);
        assert_fails(write_pixels(made.flow, shape, pixels, NULL), PXL_ERROR_CANCELLED, "cancel");
        assert_true(seen.done >= 0.5 && seen.done < 0.8);
        pxl_sink_abandon(made.sink);

        seen = (watcher){.stop_at = 2};
        assert_ok(write_pixels(made.flow, shape, pixels, NULL));
        assert_ok(pxl_sink_finish(made.sink));
        assert_true(seen.calls > 4);
        assert_true(((const float *)read_file("a.raw").data)[pixels.size - 1] ==
                    pixels.data[pixels.size - 1] + 1);
        take_down(&made);
    }
}

static void a_table_with_part_of_a_frame_cannot_be_finished(void **state)
{
    (void)state;
    watcher seen = {.stop_at = 0.5};
    rig made = rig_of(FLOW(.progress = watch, .progress_user = &seen), "statistics", "a.csv", NULL);
    assert_ok(pxl_flow_set_per_slice(made.flow, true));
    assert_fails(
        write_pixels(made.flow, IMAGE(2, 2, PXL_FORMAT_GRAY8, .depth = 4), noise(16, 1), NULL),
        PXL_ERROR_CANCELLED, "cancel");
    assert_fails(pxl_sink_finish(made.sink), PXL_ERROR_ARGUMENT, "already failed");
    take_down(&made);
    assert_string_equal(listing("."), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(alpha_is_kept_and_components_are_channels),
        SCRATCH_TEST(results_keep_their_frames_facts),
        SCRATCH_TEST(a_file_is_read_once),
        SCRATCH_TEST(a_steady_stream_allocates_nothing),
        SCRATCH_TEST(a_frame_reports_progress_and_can_be_stopped),
        SCRATCH_TEST(a_table_with_part_of_a_frame_cannot_be_finished),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
