/* Streams, filters and encoders side by side on one device, for PIXLANE_SOAK_SECONDS. Every result
 * is checked, and between rounds, with all threads at rest, the memory is. */
#include "soak/worker.h"

#include "base/checked.h"

#include <inttypes.h>
#include <malloc.h>

#define ROUNDS 10
/* Pools, caches and the driver's code have all they will need after these. */
#define WARM_ROUNDS 3
#define MEGABYTE 1e6
/* A host's memory is less exact than the library's own count. */
#define SLACK (UINT64_C(16) << 20)
/* For a run without a duration, on a CPU. */
#define QUICK_SHRINK 12

static const load loads[] = {
    {"camera", PXL_FORMAT_UYVY, {3840, 2160}, FROM_UPLOADER, IN_FLIGHT, .optimizes = false},
    {"camera, resized",
     PXL_FORMAT_NV12,
     {3840, 2160},
     FROM_UPLOADER,
     ONE_BY_ONE,
     .steps = {"resize:factor=0.4"},
     .starts_afresh = true},
    {"photographs",
     PXL_FORMAT_RGB8,
     {3000, 2000},
     FROM_HOST,
     ONE_BY_ONE,
     .optimizes = true,
     .starts_afresh = true},
    {"frames on the device",
     PXL_FORMAT_YUV420P,
     {1920, 1080},
     FROM_DEVICE,
     IN_FLIGHT,
     .optimizes = true},
    {"thumbnails", PXL_FORMAT_RGB8, {384, 264}, FROM_DEVICE, IN_BATCHES, .optimizes = false},
    {"blur",
     PXL_FORMAT_GRAY_F32,
     {2048, 2048, 1},
     FROM_DEVICE,
     .steps = {"gaussian:3", "sobel", "rotate:20"}},
    {"stack in tiles",
     PXL_FORMAT_GRAY16,
     {1020, 1020, 12},
     FROM_HOST,
     .steps = {"median:1", "top-hat:4x4x1", "median:7x7"},
     .memory_limit = 32 << 20,
     .starts_afresh = true},
    {"cells",
     PXL_FORMAT_GRAY16,
     {2048, 2048, 1},
     FROM_DEVICE,
     .steps = {"voronoi-otsu", "remove-edge-labels", "measure:intensity=@input"}},
    {"labels in tiles",
     PXL_FORMAT_GRAY8,
     {2400, 2400, 1},
     FROM_HOST,
     .steps = {"compare:3", "label"},
     .memory_limit = 16 << 20},
};

#define WORKERS PXL_COUNT(loads)

typedef struct holdings {
    uint64_t resident;
    uint64_t on_device; /* by the library's count */
    uint64_t pinned;
    uint64_t free_on_gpu; /* by the driver's */
    unsigned descriptors;
} holdings;

static holdings take_stock(void)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    assert_ok(pxl_device_get_usage(target, &usage));
#ifndef PXL_SANITIZED
    malloc_trim(0);
#endif
    return (holdings){resident_bytes(), usage.device_bytes, usage.pinned_bytes, free_on_gpu(),
                      open_descriptors()};
}

/* Returns how many results have been checked so far. */
static uint64_t run_round(worker *workers, double seconds)
{
    pxl_thread threads[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i].deadline = pxl_seconds() + seconds;
        assert_true(pxl_thread_start(&threads[i], worker_run, &workers[i]));
    }
    for (size_t i = 0; i < WORKERS; i++)
        pxl_thread_join(threads[i]);
    uint64_t checked = 0;
    for (size_t i = 0; i < WORKERS; i++) {
        if (*workers[i].failure)
            FAIL("%s, after %" PRIu64 " results: %s", loads[i].name, workers[i].checked,
                 workers[i].failure);
        checked += workers[i].checked;
    }
    return checked;
}

static void assert_no_more(holdings now, holdings warm, bool has_gpu_to_itself)
{
    assert_in_range(now.on_device, 0, warm.on_device);
    assert_in_range(now.pinned, 0, warm.pinned);
    assert_in_range(now.resident, 0, warm.resident + SLACK);
    assert_int_equal(now.descriptors, warm.descriptors);
    if (has_gpu_to_itself)
        assert_in_range(warm.free_on_gpu, 0, now.free_on_gpu + SLACK);
}

TEST(mixed_work_gives_right_results_in_flat_memory)
{
    const char *asked = getenv("PIXLANE_SOAK_SECONDS");
    const double seconds = asked ? strtod(asked, NULL) : 0;
    const unsigned shrink = target->info.type == PXL_DEVICE_CPU && !seconds ? QUICK_SHRINK : 1;
    static worker workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        worker_prepare(&workers[i], &loads[i], shrink, target);

    holdings warm = {0};
    print_message("round   results   resident     device     pinned   GPU free (MB)\n");
    for (unsigned round = 1; round <= ROUNDS; round++) {
        const uint64_t checked = run_round(workers, seconds / ROUNDS);
        const holdings now = take_stock();
        print_message("%5u %9" PRIu64 " %10.1f %10.1f %10.1f %10.1f\n", round, checked,
                      (double)now.resident / MEGABYTE, (double)now.on_device / MEGABYTE,
                      (double)now.pinned / MEGABYTE, (double)now.free_on_gpu / MEGABYTE);
        if (round == WARM_ROUNDS)
            warm = now;
        /* A short run is one of many tests side by side. */
        if (round > WARM_ROUNDS)
            assert_no_more(now, warm, seconds > 0);
    }

    for (size_t i = 0; i < WORKERS; i++) {
        print_message("%-22s %9" PRIu64 " results\n", loads[i].name, workers[i].checked);
        worker_free(&workers[i]);
    }
    assert_int_equal(take_stock().on_device, 0);
}

int main(int argc, char **argv)
{
    (void)argc;
#ifndef PXL_SANITIZED
    /* Otherwise glibc learns to keep large blocks, and what is resident wanders by a tenth. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mixed_work_gives_right_results_in_flat_memory),
    };
    return RUN_ON_TARGET(tests, argv);
}
