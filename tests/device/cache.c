/* The disk cache of OpenCL kernels. The stand-in driver aborts if it is given a damaged binary. */
#include "device/stand_ins.h"

#include "support/reference.h"
#include "support/target.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static void count_compiling(void *count, pxl_log_level level, const char *message)
{
    assert_int_equal(level, PXL_LOG_INFO);
    *(unsigned *)count += strstr(message, "compiled the jpeg kernels") != NULL;
}

/* Encodes a picture on a fresh handle, and tells whether that took the compiler. */
static bool compiles(void)
{
    unsigned count = 0;
    const pxl_device_options options = {
        .struct_size = sizeof options, .log = count_compiling, .log_user = &count};
    pxl_device *device;
    assert_ok(pxl_device_open("opencl", &options, &device));
    pxl_jpeg_encoder *encoder = create_encoder(device, NULL);
    assert_spec_encodes_right(device, encoder, (picture_spec){40, 30, .format = PXL_FORMAT_RGB8},
                              NULL);
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_device_close(&device);
    return count > 0;
}

static const char *in_cache(const char *name)
{
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", cache_folder, name);
    return path;
}

TEST(kernels_are_compiled_once_for_each_device_and_driver)
{
    card *only = &opencl_stand_in->cards[0];
    assert_true(compiles());
    assert_false(compiles());
    snprintf(only->release, sizeof only->release, "2");
    assert_true(compiles());
    snprintf(only->name, sizeof only->name, "Another");
    assert_true(compiles());
    assert_false(compiles());
}

static void flip_byte(const char *path, long offset)
{
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    fseek(file, offset, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ 0x80, file);
    fclose(file);
}

TEST(any_damage_costs_one_compilation)
{
    /* The first opening in a process also caches the self-test. */
    (void)compiles();
    assert_int_equal(setenv("PIXLANE_CACHE", in_cache("new/folders"), true), 0);
    assert_true(compiles());
    glob_t entries;
    assert_int_equal(glob(in_cache("new/folders/*"), 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 1);
    struct stat about;
    assert_int_equal(stat(entries.gl_pathv[0], &about), 0);
    for (long offset = 0; offset < about.st_size; offset++) {
        flip_byte(entries.gl_pathv[0], offset);
        assert_true(compiles());
        assert_int_equal(truncate(entries.gl_pathv[0], offset), 0);
        assert_true(compiles());
    }
    assert_false(compiles());
    globfree(&entries);
}

TEST(a_binary_that_the_driver_refuses_is_compiled_again)
{
    assert_true(compiles());
    opencl_stand_in->fault = (struct fault){"load_binary", .result = -42};
    assert_true(compiles());
    opencl_stand_in->fault = (struct fault){"build_program", .result = -42};
    assert_true(compiles());
}

TEST(a_cache_that_cannot_be_written_is_harmless)
{
    assert_int_equal(setenv("PIXLANE_CACHE", "/dev/null/cache", true), 0);
    assert_true(compiles());
    assert_true(compiles());
    unsetenv("PIXLANE_CACHE");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    assert_true(compiles());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAND_IN_TEST(kernels_are_compiled_once_for_each_device_and_driver),
        STAND_IN_TEST(any_damage_costs_one_compilation),
        STAND_IN_TEST(a_binary_that_the_driver_refuses_is_compiled_again),
        STAND_IN_TEST(a_cache_that_cannot_be_written_is_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
