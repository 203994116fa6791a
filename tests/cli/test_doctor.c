/* pixlane doctor, on machines with something wrong. */
#include "cli/drivers.h"

#include "doctor/checks.h"

#include <sys/stat.h>
#include <unistd.h>

#define NOBODY 65534

static const char *diagnosis(const char *cuda, const char *opencl, const char *line, int status)
{
    const outcome got = on_machine(cuda, opencl, line);
    if (got.status != status || *got.errors)
        fail_msg("status %d: %s%s", got.status, got.printed, got.errors);
    /* It always gets to the end. */
    assert_contains(got.printed, "ok       cpu: ");
    assert_contains(got.printed, status == 0 ? "\n0 problems\n" : " problem");
    return got.printed;
}

static void a_healthy_machine_has_no_problem(void **state)
{
    (void)state;
    const char *report = diagnosis("name=Tesla", "name=Radeon", "pixlane doctor", 0);
    assert_contains(report, "ok       cuda: 1 device; this build has ");
    assert_contains(report,
                    "ok       cuda:0: Tesla (CUDA 13.0) passes the self-test, and its JPEG");
    assert_contains(report, "ok       opencl:0: Radeon (");
    assert_contains(report, "stand-in.icd names libstand-in-opencl.so, which starts");
    assert_contains(report, "/cache can be written");
}

static void what_is_absent_comes_with_packages_and_is_no_problem(void **state)
{
    (void)state;
    const char *report =
        diagnosis(NO_LIBRARY, NO_LIBRARY, "PIXLANE_CACHE=/dev/null/cache pixlane doctor", 0);
    assert_contains(report, "absent   cuda: no NVIDIA driver");
    assert_contains(report, "nvidia-driver and libcuda1 (Debian), or akmod-nvidia");
    assert_contains(report, "absent   opencl loader: ");
    assert_contains(report, "ocl-icd-libopencl1 (Debian) or ocl-icd (Fedora)");
    assert_contains(report, "absent   opencl vendors: there is no vendor file");
    assert_contains(report, "absent   cache: /dev/null/cache cannot be written");
}

static void an_old_driver_is_held_against_the_embedded_code(void **state)
{
    (void)state;
    const char *report = diagnosis("version=8000", NULL, "pixlane doctor", 1);
    assert_contains(report, "problem  cuda: the NVIDIA driver is for CUDA 8.0");
    assert_contains(report, "or later)");
}

static void each_bad_vendor_file_is_named(void **state)
{
    (void)state;
    mkdir("vendors", 0777);
    write_file("vendors/gone.icd", bytes_of("libgone.so\n"));
    write_file("vendors/empty.icd", bytes_of(""));
    write_file("vendors/maths.icd", bytes_of("libm.so.6"));
    write_file("vendors/notepad.icd", bytes_of("libstand-in-opencl.so\r\n"));
    const char *report = diagnosis("", "gb=8", "pixlane doctor", 1);
    assert_contains(report, "a registered driver cannot be loaded: libgone.so");
    assert_contains(report, "vendors/gone.icd, or reinstall its driver");
    assert_contains(report, "empty.icd: names no library");
    assert_contains(report, "libm.so.6 is registered, but is no OpenCL driver");
    assert_contains(report, "notepad.icd: has a space, a Windows line end");
    assert_contains(report, "ok       opencl:0: ");
    assert_contains(report, "\n4 problems\n");
}

static void an_unregistered_nvidia_driver_is_found(void **state)
{
    (void)state;
    const char *report = diagnosis(
        "gb=8", NULL,
        "ln -s $drivers/opencl/*.so libraries/libnvidia-opencl.so.1 && pixlane doctor", 0);
    assert_contains(report, "NVIDIA's OpenCL driver is installed but not registered");
    assert_contains(report, "write the line libnvidia-opencl.so.1 into ");
}

static void wrong_answers_are_a_problem_of_that_device_alone(void **state)
{
    (void)state;
    const char *report = diagnosis("", "black=1;gb=8", "pixlane doctor", 1);
    assert_contains(report, "problem  opencl:0: cannot use opencl:0 (Stand-in): it gave wrong");
    assert_contains(report, "fix: choose another device with --device");
    assert_contains(report, "ok       opencl:1: ");
}

static void it_outlives_drivers_that_crash_or_hang(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"cuInit=crash pixlane doctor", "problem  cuda: cuda crashes: "},
        {"cuLaunchKernel=crash pixlane doctor", "problem  cuda:0: cuda:0 crashes: "},
        {"get_platforms=crash pixlane doctor", "libstand-in-opencl.so crashes: "},
        {"build_program=crash pixlane doctor", "problem  opencl:0: opencl:0 crashes: "},
        {"cuInit=hang pixlane doctor --timeout 2", "cuda hangs: there was no answer in 2 s"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(diagnosis("gb=8", "gb=8", text_of("STAND_IN_FAULT=%s", cases[i][0]), 1),
                        cases[i][1]);
}

static void its_json_is_json_whatever_a_device_is_called(void **state)
{
    (void)state;
    require_program("python3");
    const outcome got = succeeded(on_machine(
        "name=a \"b\" \\c,black=1", NULL,
        "pixlane doctor --json | python3 -c 'import json, sys; all = json.load(sys.stdin); "
        "print(all[\"problems\"], *[f[\"message\"] for f in all[\"findings\"] "
        "if f[\"status\"] == \"problem\" and f[\"fix\"]])'"));
    assert_contains(got.printed, "1 cannot use cuda:0 (a \"b\" \\c)");
}

/* Root may open anything, so the check is made as someone else. */
static void check_nodes_as_a_user(examination *self, const char *folder)
{
    if (getuid() != 0 || setuid(NOBODY) == 0)
        check_device_nodes(self, folder);
}

static void a_closed_device_node_is_named_with_its_fix(void **state)
{
    (void)state;
    succeeded(shell("mkdir -p none dev/dri && touch dev/nvidia0 dev/dri/renderD128 && "
                    "chmod 755 . none dev dev/dri && chmod 666 dev/nvidia0 dev/dri/renderD128"));
    examination *self = examination_create(30);
    assert_true(examine_apart(self, check_nodes_as_a_user, "", "none", 30));
    assert_true(examine_apart(self, check_nodes_as_a_user, "", "dev", 30));
    chmod("dev/dri/renderD128", 0);
    assert_true(examine_apart(self, check_nodes_as_a_user, "", "dev", 30));
    assert_int_equal(self->count, 3);
    assert_int_equal(self->findings[0].verdict, VERDICT_ABSENT);
    assert_string_equal(self->findings[1].text, "all 2 can be read and written");
    assert_int_equal(self->findings[2].verdict, VERDICT_PROBLEM);
    assert_string_equal(self->findings[2].text, "dev/dri/renderD128: Permission denied");
    assert_contains(self->findings[2].fix, "udev rule");
    examination_free(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_healthy_machine_has_no_problem),
        SCRATCH_TEST(what_is_absent_comes_with_packages_and_is_no_problem),
        SCRATCH_TEST(an_old_driver_is_held_against_the_embedded_code),
        SCRATCH_TEST(each_bad_vendor_file_is_named),
        SCRATCH_TEST(an_unregistered_nvidia_driver_is_found),
        SCRATCH_TEST(wrong_answers_are_a_problem_of_that_device_alone),
        SCRATCH_TEST(it_outlives_drivers_that_crash_or_hang),
        SCRATCH_TEST(its_json_is_json_whatever_a_device_is_called),
        SCRATCH_TEST(a_closed_device_node_is_named_with_its_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
