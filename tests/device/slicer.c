/* Long launches are cut. A back end in front of the real one notes each slice and its time. */
#include "device/slicer.h"

#include "base/checked.h"
#include "device/backend.h"
#include "kernels/interface.h"
#include "support/target.h"

#include <unistd.h>

#define MOST_SLICES 4096

extern const pxl_module pxl_trial_module;

static struct slice {
    uint32_t first;
    uint32_t count;
    double seconds;
} slices[MOST_SLICES];
static size_t slice_count;
static unsigned waits;
static double slice_start;
/* Makes any device as slow as a test needs. */
static double seconds_for_each_group;

static pxl_status note_launch(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                              uint32_t count)
{
    assert_true(slice_count < MOST_SLICES);
    slices[slice_count++] = (struct slice){first, count, 0};
    slice_start = pxl_seconds();
    usleep((unsigned)(count * seconds_for_each_group * 1e6));
    return target->backend->launch(queue, launch, first, count);
}

static pxl_status note_finish(pxl_queue *queue)
{
    const pxl_status status = target->backend->finish(queue);
    if (slice_count > 0 && slices[slice_count - 1].seconds == 0)
        slices[slice_count - 1].seconds = pxl_seconds() - slice_start;
    waits++;
    return status;
}

typedef struct trial {
    pxl_backend noting;
    pxl_device *device;
    pxl_queue queue;
    pxl_kernel kernel;
    trial_params params;
    pxl_launch launch;
} trial;

static void begin(trial *self, uint32_t groups_per_unit, uint32_t rounds)
{
    *self = (trial){.noting = *target->backend, .device = open_target(0), .params = {rounds}};
    self->noting.launch = note_launch;
    self->noting.finish = note_finish;
    self->device->backend = &self->noting;
    assert_ok(pxl_queue_create(self->device, &self->queue));
    assert_ok(pxl_kernel_get(self->device, &pxl_trial_module, "slow", &self->kernel));
    self->launch = (pxl_launch){.kernel = &self->kernel,
                                .groups = groups_per_unit * self->device->info.compute_units,
                                .lanes = TRIAL_LANES,
                                .params = &self->params,
                                .params_size = sizeof self->params};
    assert_ok(pxl_buffer_allocate(self->device, PXL_MEMORY_DEVICE,
                                  sizeof(u32) * TRIAL_LANES * self->launch.groups,
                                  &self->launch.buffers[0]));
    seconds_for_each_group = 0;
}

static void end(trial *self)
{
    pxl_queue_destroy(&self->queue);
    pxl_buffer_free(self->device, &self->launch.buffers[0]);
    pxl_device_close(&self->device);
}

static pxl_status launch(trial *self)
{
    assert_ok(pxl_queue_clear(&self->queue, self->launch.buffers[0]));
    slice_count = waits = 0;
    return pxl_queue_launch(&self->queue, &self->launch);
}

static void *download(trial *self)
{
    const pxl_buffer results = self->launch.buffers[0];
    void *copy = allocate_or_fail(results.size);
    assert_ok(
        pxl_queue_copy(&self->queue, pxl_host_buffer(copy, results.size), results, results.size));
    assert_ok(pxl_queue_finish(&self->queue));
    return copy;
}

/* A busy machine only makes slices smaller, so this holds whatever the clock does. */
static void assert_slices_follow_the_measured_speed(const trial *self)
{
    uint32_t next = 0;
    for (size_t i = 0; i < slice_count; i++) {
        assert_int_equal(slices[i].first, next);
        next += slices[i].count;
        if (i == 0 || slices[i].count <= self->device->info.compute_units)
            continue;
        const struct slice *before = &slices[i - 1];
        assert_true(slices[i].count <= before->count * PXL_SLICE_GROWTH);
        assert_true(slices[i].count * before->seconds / before->count <= 0.1);
    }
    assert_int_equal(next, self->launch.groups);
}

TEST(a_slow_kernel_is_cut_and_gives_the_same_result)
{
    trial slow;
    const bool is_gpu = target->info.type != PXL_DEVICE_CPU;
    begin(&slow, is_gpu ? 2000 : 300, is_gpu ? 300000 : 10000);
    assert_ok(launch(&slow));
    assert_true(slice_count >= 3);
    assert_int_equal(slices[0].count, pxl_untimed_slice_work(slow.device));
    assert_slices_follow_the_measured_speed(&slow);
    void *sliced = download(&slow);

    slow.launch.cannot_be_cut = true;
    assert_ok(launch(&slow));
    assert_int_equal(slice_count, 1);
    void *whole = download(&slow);
    assert_memory_equal(sliced, whole, slow.launch.buffers[0].size);
    assert_int_not_equal(((u32 *)whole)[slow.launch.groups * TRIAL_LANES - 1], 0);
    free(sliced);
    free(whole);
    end(&slow);
}

TEST(no_slice_holds_over_100_ms_of_work_at_a_known_speed)
{
    trial slow;
    begin(&slow, 200, 1);
    seconds_for_each_group = 0.5 / slow.launch.groups;
    /* The second launch begins with what the first one learnt. */
    for (int round = 0; round < 2; round++) {
        assert_ok(launch(&slow));
        assert_slices_follow_the_measured_speed(&slow);
        for (size_t i = 0; i < slice_count; i++)
            assert_true(slices[i].count * seconds_for_each_group <= 0.1);
    }
    const uint64_t learnt = atomic_load(slow.kernel.slice_work);
    slow.launch.weight = 4;
    seconds_for_each_group = 0;
    assert_ok(launch(&slow));
    assert_int_equal(slices[0].count, pxl_max(learnt / 4, slow.device->info.compute_units));
    end(&slow);
}

TEST(short_work_is_one_launch_and_no_wait)
{
    trial quick;
    begin(&quick, 16, 1);
    assert_ok(launch(&quick));
    assert_int_equal(slice_count, 1);
    assert_int_equal(waits, 0);
    end(&quick);

    /* Larger work is timed until it has been seen to be short. */
    begin(&quick, 100, 1);
    for (int tries = 0; tries == 0 || waits > 0; tries++) {
        assert_true(tries < 100);
        assert_ok(launch(&quick));
    }
    assert_int_equal(slice_count, 1);
    end(&quick);
}

static bool allow_two_slices(void *user)
{
    (void)user;
    return slice_count < 2;
}

TEST(cancelling_takes_effect_between_slices)
{
    trial slow;
    begin(&slow, 1000, 1);
    slow.queue.may_go_on = allow_two_slices;
    assert_fails(launch(&slow), PXL_ERROR_CANCELLED, "cancelled");
    assert_int_equal(slice_count, 2);
    slow.queue.may_go_on = NULL;
    assert_ok(launch(&slow));
    assert_slices_follow_the_measured_speed(&slow);
    end(&slow);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_kernel_is_cut_and_gives_the_same_result),
        cmocka_unit_test(no_slice_holds_over_100_ms_of_work_at_a_known_speed),
        cmocka_unit_test(short_work_is_one_launch_and_no_wait),
        cmocka_unit_test(cancelling_takes_effect_between_slices),
    };
    return RUN_ON_TARGET(tests, argv);
}
