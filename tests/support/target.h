/* The device under test: PIXLANE_DEVICE, or the CPU. If it cannot be opened, tests fail. */
#ifndef PXL_TESTS_TARGET_H
#define PXL_TESTS_TARGET_H

#include "support/check.h"

/* Open while a group of tests runs. */
extern pxl_device *target;

const char *target_name(void);

/* Another handle on it; a limit of 0 is the default. */
pxl_device *open_target(uint64_t memory_limit);

pxl_jpeg_encoder *create_encoder(pxl_device *device, const pxl_jpeg_encoder_options *options);

bool target_is(const char *backend);

/* False in the one round where encoders are libjpeg-turbo. */
bool target_runs_kernels(void);

/* `full`, or less where PIXLANE_TEST_EFFORT gives a percentage, as it does under slow checkers. */
unsigned effort(unsigned full);

/* Process-wide, for leak tests. Resident memory means nothing under a sanitizer's quarantine. */
uint64_t resident_bytes(void);
unsigned open_descriptors(void);

/* As CUDA counts it, for all processes; 0 on another back end. */
uint64_t free_on_gpu(void);

/* Tests find what was built with them by relative paths, so that a build can be moved. */
void path_beside_test(const char *relative, char *path, size_t size);

/* Runs the tests whose names contain argv[1], or all. With `both_engines`, the CPU has a round with
 * our kernels and a round with libjpeg-turbo. */
int run_tests_on_target(const struct CMUnitTest *tests, size_t count, bool both_engines,
                        char **argv);

#define RUN_ON_TARGET(tests, argv) \
    run_tests_on_target(tests, sizeof(tests) / sizeof((tests)[0]), false, argv)
#define RUN_ON_EACH_ENGINE(tests, argv) \
    run_tests_on_target(tests, sizeof(tests) / sizeof((tests)[0]), true, argv)

#endif
