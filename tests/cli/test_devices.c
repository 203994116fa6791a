/* Choosing a device, on machines with odd or broken drivers. */
#include "cli/drivers.h"

#define ENCODE "pixlane run test: --size 97x61 --optimize -o got.jpg"

/* The run used the device `id`, and wrote the CPU's bytes. */
static outcome assert_used(const char *cuda, const char *opencl, const char *line, const char *id)
{
    const outcome got = succeeded(on_machine(cuda, opencl, line));
    assert_contains(got.errors, text_of(" on %s", id));
    succeeded(on_cpu("pixlane run test: --size 97x61 --optimize -o right.jpg"));
    assert_same_bytes(read_file("got.jpg"), read_file("right.jpg"));
    return got;
}

/* The CPU takes over; the list and a request for the back end both give the reason. */
static outcome assert_unavailable(const char *cuda, const char *opencl, const char *prefix,
                                  const char *backend, const char *reason)
{
    const outcome listed =
        succeeded(on_machine(cuda, opencl, text_of("%s pixlane devices", prefix)));
    assert_contains(listed.printed, text_of("%-8s not available: ", backend));
    assert_contains(listed.printed, reason);
    assert_refused(on_machine(cuda, opencl, text_of("%s " ENCODE " --device %s", prefix, backend)),
                   1, reason);
    return assert_used(cuda, opencl, text_of("%s " ENCODE, prefix), "cpu");
}

static void without_drivers_the_cpu_works_and_nothing_warns(void **state)
{
    (void)state;
    assert_unavailable(NO_LIBRARY, NULL, "", "cuda", "no NVIDIA driver was found");
    assert_unavailable(NO_LIBRARY, NULL, "", "opencl", "the OpenCL loader finds no driver");
    assert_unavailable(NO_LIBRARY, NULL, "OCL_ICD_VENDORS=vendors", "opencl", "end with a slash");
    write_file("vendors/gone.icd", bytes_of("libgone.so\n"));
    assert_unavailable(NO_LIBRARY, NULL, "", "opencl",
                       "'pixlane doctor' to check the vendor files");
    const outcome got =
        assert_unavailable(NO_LIBRARY, NO_LIBRARY, "", "opencl", "install ocl-icd-libopencl1");
    assert_null(strstr(got.errors, "warning"));
}

static void drivers_without_cards_say_so(void **state)
{
    (void)state;
    assert_unavailable("", "", "", "cuda", "the NVIDIA driver sees no GPU");
    assert_unavailable("", "", "", "opencl", "'pixlane doctor'");
}

static void a_broken_cuda_driver_is_passed_over_with_a_warning(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"version=8000", "", "the NVIDIA driver is for CUDA 8.0, and this build needs"},
        {"gb=8", "STAND_IN_FAULT=cuInit=999", "reload nvidia_uvm or reboot"},
        {"gb=8", "STAND_IN_FAULT=cuInit=803", "reboot after a driver update (CUDA error 803)"},
        {"gb=8", "LD_LIBRARY_PATH=$drivers/cuda-lacking:$LD_LIBRARY_PATH",
         "libcuda.so.1 lacks cuFuncSetAttribute"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const outcome got = assert_unavailable(cases[i][0], NULL, cases[i][1], "cuda", cases[i][2]);
        assert_contains(got.errors, "warning: passing over cuda: ");
        assert_contains(got.errors, cases[i][2]);
    }
}

static void a_device_that_fails_is_passed_over_but_refused_by_name(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"black=1;gb=8", "", "cuda", "wrong u8 answers in the self-test"},
        {"broken=999;gb=8", "", "cuda", "(CUDA error 999)"},
        {"", "black=1;gb=8", "opencl", "wrong u8 answers in the self-test"},
        {"", "version=OpenCL 1.1 Mesa;gb=8", "opencl", "pixlane needs 1.2"},
        {"", "lanes=16;gb=8", "opencl", "fewer than 32 lanes"},
        {"", "broken=-2;gb=8", "opencl", "(OpenCL error -2)"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *const *each = cases[i];
        const outcome got = assert_used(each[0], each[1], ENCODE, text_of("%s:1", each[2]));
        assert_contains(got.errors,
                        text_of("warning: passing over a GPU: cannot use %s:0", each[2]));
        assert_contains(got.errors, each[3]);
        assert_refused(on_machine(each[0], each[1],
                                  text_of("pixlane run test: -o black.jpg --device %s", each[2])),
                       1, each[3]);
        assert_null(strstr(listing("."), "black"));
    }
}

static void a_discrete_gpu_beats_an_integrated_one_with_more_memory(void **state)
{
    (void)state;
    const char *both = "name=Iris,gb=64,integrated=1;name=GTX 1080 Ti,gb=11";
    assert_contains(succeeded(on_machine("", both, "pixlane devices | head -n 1")).printed,
                    "opencl:0 GTX 1080 Ti");
    assert_used("", both, ENCODE, "opencl:0");
    assert_used(both, NULL, ENCODE, "cuda:1");
    assert_used("gb=64,integrated=1", "gb=11", ENCODE, "opencl:0");
    assert_used("", "gb=64,integrated=1", ENCODE, "opencl:0");
}

static void our_cpu_code_beats_an_opencl_cpu(void **state)
{
    (void)state;
    if (shell("mkdir vendors && cp /etc/OpenCL/vendors/pocl.icd vendors").status != 0)
        skip();
    assert_contains(succeeded(on_machine("", NULL, "pixlane devices")).printed, "(same as cpu)");
    assert_used("", NULL, ENCODE, "cpu");
}

static void one_card_under_two_drivers_is_one(void **state)
{
    (void)state;
    const char *cuda = "name=Tesla P4,bus=3";
    const char *opencl = "name=Radeon,bus=4;name=Tesla P4,bus=3";
    const outcome listed = succeeded(on_machine(cuda, opencl, "pixlane devices | grep same"));
    assert_string_equal(listed.printed, "opencl:1 Tesla P4: 4 compute units, 8.0 GB, OpenCL 1.2, "
                                        "driver 1 (same as cuda:0)\n");
    assert_used(cuda, opencl, ENCODE " --device tesla", "cuda:0");
    assert_used(cuda, opencl, "PIXLANE_DEVICE=RADEON " ENCODE, "opencl:0");
}

static void two_cards_of_one_name_are_told_apart_by_index(void **state)
{
    (void)state;
    const char *twins = "name=RTX 3090,bus=1,black=1;name=RTX 3090,bus=2";
    assert_refused(on_machine(twins, NULL, ENCODE " --device 3090"), 1,
                   "several devices match '3090'; the devices are cuda:0 (RTX 3090), cuda:1 (RTX "
                   "3090), cpu (");
    assert_used(twins, NULL, ENCODE " --device cuda:1", "cuda:1");
    assert_refused(on_machine("", twins, ENCODE " --device 3090"), 1, "several devices match");
    assert_used("", twins, ENCODE " --device opencl:1", "opencl:1");
    assert_refused(on_machine(twins, NULL, ENCODE " --device cuda:2"), 1,
                   "no device 'cuda:2'; the devices are cuda:0");
    assert_refused(on_machine(twins, NULL, ENCODE " --device radeon"), 1,
                   "no device 'radeon'; the devices are cuda:0");
}

static void a_driver_that_crashes_at_the_start_is_named(void **state)
{
    (void)state;
    assert_refused(on_machine("gb=8", NULL, "STAND_IN_FAULT=cuInit=crash " ENCODE), 1,
                   "a GPU driver crashed while starting; 'pixlane doctor'");
    assert_used("gb=8", NULL, "STAND_IN_FAULT=cuInit=crash " ENCODE " --device cpu", "cpu");
}

/* With this driver, a run that so much as starts it fails. */
static outcome beside_a_gpu(const char *line)
{
    return on_machine("gb=8", NULL, text_of("export STAND_IN_FAULT=cuInit=crash; %s", line));
}

static void a_small_job_does_not_start_the_gpu(void **state)
{
    (void)state;
    static const char *const jobs[] = {
        "in/1.png -o %s/a.jpg",
        "in -f gaussian:2 -o %s/%%d.jpg",
        "in/3.png in/2.png -f subtract:in/1.png -o '%s/{name}.png'",
        "clip.y4m --every 2 -o %s/%%d.jpg",
        "in/1.png --channel 1 -f threshold -f label -f measure:intensity=@c0 -o %s/cells.csv",
    };
    succeeded(on_cpu("pixlane run test: --size 98x62 --frames 3 -o in/%d.png -o clip.y4m"));
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        const outcome got =
            succeeded(beside_a_gpu(text_of("pixlane run %s", text_of(jobs[i], "got"))));
        assert_contains(got.errors, " on cpu");
        succeeded(on_cpu(text_of("pixlane run %s", text_of(jobs[i], "right"))));
        succeeded(shell("diff -r got right && rm -r got right"));
    }
}

static void a_long_or_unknown_job_starts_the_gpu(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "pixlane run in.png -f median:900 -o out.png",
        "pixlane run in.png -f resize:factor=200 -o out.jpg",
        "pixlane run in.png in.ppm -o '{stream}.jpg'",
        "cat in.png | pixlane run - -o out.jpg",
        "pixlane run in.png -o out.jpg --device cuda",
    };
    succeeded(on_cpu("pixlane run test: --size 320x200 -o in.png -o in.ppm"));
    /* What is long depends on the cores, so the shell keeps to its first. */
    const char *on_one_core =
        "taskset -pc $(taskset -pc $$ | sed 's/.*: //; s/[,-].*//') $$ >/dev/null";
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        assert_refused(beside_a_gpu(text_of("%s; %s", on_one_core, lines[i])), 1,
                       "a GPU driver crashed while starting");
}

static void looking_at_a_job_first_repeats_no_message(void **state)
{
    (void)state;
    succeeded(on_cpu("pixlane run test: --size 98x62 -o in.png"));
    succeeded(shell("head -c 200 in.png >cut.png"));
    assert_refused(beside_a_gpu("pixlane run cut.png -o out.jpg"), 1, "cut.png");
    assert_refused(
        on_machine("gb=8", NULL, "pixlane run in.png -f crop:size=9x9,origin=500x0 -o out.jpg"), 2,
        "outside");
}

static void a_device_lost_in_a_run_leaves_no_file(void **state)
{
    (void)state;
    assert_refused(on_machine("gb=8", NULL,
                              "STAND_IN_FAULT=cuMemHostAlloc=700 "
                              "pixlane run test: --frames 3 -o out/%d.jpg"),
                   1, "restart the process (CUDA error 700)");
    assert_int_not_equal(shell("ls out/*").status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(without_drivers_the_cpu_works_and_nothing_warns),
        SCRATCH_TEST(drivers_without_cards_say_so),
        SCRATCH_TEST(a_broken_cuda_driver_is_passed_over_with_a_warning),
        SCRATCH_TEST(a_device_that_fails_is_passed_over_but_refused_by_name),
        SCRATCH_TEST(a_discrete_gpu_beats_an_integrated_one_with_more_memory),
        SCRATCH_TEST(our_cpu_code_beats_an_opencl_cpu),
        SCRATCH_TEST(one_card_under_two_drivers_is_one),
        SCRATCH_TEST(two_cards_of_one_name_are_told_apart_by_index),
        SCRATCH_TEST(a_driver_that_crashes_at_the_start_is_named),
        SCRATCH_TEST(a_small_job_does_not_start_the_gpu),
        SCRATCH_TEST(a_long_or_unknown_job_starts_the_gpu),
        SCRATCH_TEST(looking_at_a_job_first_repeats_no_message),
        SCRATCH_TEST(a_device_lost_in_a_run_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
