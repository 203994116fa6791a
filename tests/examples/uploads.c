/* The examples that upload eight streams, run as a user would run them. */
#include "support/target.h"

#include "device/device.h"

#include <stdio.h>

static void assert_eight_report(const char *relative, const char *start)
{
    char program[4096];
    path_beside_test(relative, program, sizeof program);
    setenv("PROGRAM", program, true);
    setenv("PIXLANE_DEVICE", target->info.id, true);
    char expected[128];
    snprintf(expected, sizeof expected, "%s; path %s", start,
             target_is("cpu") ? "none" : "registered");
    FILE *output = popen("\"$PROGRAM\" 3", "r");
    assert_non_null(output);
    char line[1024];
    unsigned lines = 0;
    for (; fgets(line, sizeof line, output); lines++)
        assert_contains(line, expected);
    assert_int_equal(pclose(output), 0);
    assert_int_equal(lines, 8);
}

TEST(eight_cameras_report_their_frames_and_path)
{
    char start[64];
    snprintf(start, sizeof start, "3 frames to %s", target->info.id);
    assert_eight_report("../camera_upload", start);
}

TEST(eight_surfaces_report_their_frames_and_path)
{
    assert_eight_report("../nvbuf_upload", "3 frames");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_cameras_report_their_frames_and_path),
        cmocka_unit_test(eight_surfaces_report_their_frames_and_path),
    };
    return RUN_ON_TARGET(tests, argv);
}
