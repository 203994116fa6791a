/* The example, run as a user would run it. */
#include "support/reference.h"
#include "support/target.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAMES 9

static char program[4096];

TEST(every_frame_gets_the_right_file)
{
    char folder[] = "/tmp/pixlane-example-XXXXXX";
    char input[64];
    assert_non_null(mkdtemp(folder));
    snprintf(input, sizeof input, "%s/in.yuv", folder);
    FILE *file = fopen(input, "wb");
    assert_non_null(file);
    picture pictures[FRAMES];
    for (unsigned i = 0; i < FRAMES; i++) {
        pictures[i] = picture_make((picture_spec){321, 181, PXL_FORMAT_YUV420P, .seed = i});
        for (size_t plane = 0; plane < 3; plane++)
            fwrite(pictures[i].memory[plane], 1, pictures[i].sizes[plane], file);
    }
    assert_int_equal(fclose(file), 0);

    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, program, NULL, NULL,
                                 (char *[]){program, input, "321", "181", folder, NULL}, environ),
                     0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);

    for (unsigned i = 0; i < FRAMES; i++) {
        static uint8_t bytes[1 << 18];
        char path[64];
        snprintf(path, sizeof path, "%s/%04u.jpg", folder, i + 1);
        file = fopen(path, "rb");
        assert_non_null(file);
        assert_file_is_right((pxl_bytes){bytes, fread(bytes, 1, sizeof bytes, file)}, &pictures[i],
                             OPTIONS(.optimize = true));
        fclose(file);
        remove(path);
        picture_free(&pictures[i]);
    }
    remove(input);
    assert_int_equal(rmdir(folder), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    path_beside_test("../yuv_to_jpeg", program, sizeof program);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_frame_gets_the_right_file)};
    return RUN_ON_TARGET(tests, argv);
}
