#include "support/target.h"

#include "device/cuda/driver.h"
#include "jpeg/job.h"

#include <dirent.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

pxl_device *target;
static bool runs_kernels = true;

const char *target_name(void)
{
    const char *name = getenv("PIXLANE_DEVICE");
    return name && *name ? name : "cpu";
}

pxl_device *open_target(uint64_t memory_limit)
{
    const pxl_device_options options = {.struct_size = sizeof options,
                                        .memory_limit = memory_limit};
    pxl_device *device;
    assert_ok(pxl_device_open(target_name(), &options, &device));
    return device;
}

pxl_jpeg_encoder *create_encoder(pxl_device *device, const pxl_jpeg_encoder_options *options)
{
    pxl_jpeg_encoder *encoder;
    assert_ok(pxl_jpeg_encoder_create(device, options, &encoder));
    if (runs_kernels)
        assert_ok(pxl_jpeg_encoder_use_kernels(encoder));
    return encoder;
}

bool target_is(const char *backend)
{
    return strcmp(target->info.backend, backend) == 0;
}

bool target_runs_kernels(void)
{
    return runs_kernels;
}

unsigned effort(unsigned full)
{
    const char *percent = getenv("PIXLANE_TEST_EFFORT");
    return percent ? (unsigned)((full * strtoul(percent, NULL, 10) + 99) / 100) : full;
}

uint64_t resident_bytes(void)
{
#ifdef PXL_SANITIZED
    return 0;
#else
    char line[256] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtoull(line + strcspn(line, " "), NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
#endif
}

unsigned open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        FAIL("cannot list descriptors");
    unsigned count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

uint64_t free_on_gpu(void)
{
    size_t unused = 0;
    size_t total = 0;
    if (target_is("cuda") && pxl_cuda.cuCtxPushCurrent(target->state) == 0) {
        pxl_cuda.cuMemGetInfo(&unused, &total);
        pxl_cuda.cuCtxPopCurrent(&(void *){NULL});
    }
    return unused;
}

void path_beside_test(const char *relative, char *path, size_t size)
{
    char own[2048] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) <= 0)
        abort();
    snprintf(path, size, "%s/%s", dirname(own), relative);
}

int run_tests_on_target(const struct CMUnitTest *tests, size_t count, bool both_engines,
                        char **argv)
{
    static char filter[256];
    snprintf(filter, sizeof filter, "*%s*", argv[1] ? argv[1] : "");
    cmocka_set_test_filter(filter);
    if (pxl_device_open(target_name(), NULL, &target) != PXL_OK) {
        print_error("%s\n", pxl_last_error());
        return 1;
    }
    print_message("On %s (%s)\n", target->info.id, target->info.name);
    int failures = _cmocka_run_group_tests(target->info.id, tests, count, NULL, NULL);
    if (both_engines && target_is("cpu")) {
        print_message("On cpu, through libjpeg-turbo\n");
        runs_kernels = false;
        failures += _cmocka_run_group_tests("libjpeg", tests, count, NULL, NULL);
    }
    pxl_device_close(&target);
    return failures != 0;
}
