/* The example, run as a user would run it. */
#include "support/target.h"

#include "device/device.h"

#include <stdio.h>

TEST(all_eight_cameras_report_their_frames_and_path)
{
    char program[4096];
    path_beside_test("../camera_upload", program, sizeof program);
    setenv("PROGRAM", program, true);
    setenv("PIXLANE_DEVICE", target->info.id, true);
    char expected[128];
    snprintf(expected, sizeof expected, "3 frames to %s; path %s", target->info.id,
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

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_eight_cameras_report_their_frames_and_path),
    };
    return RUN_ON_TARGET(tests, argv);
}
