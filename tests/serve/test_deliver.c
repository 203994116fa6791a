/* A sink's `deliver` callback, which the server is built on. */
#include "io/frames.h"

#define FRAMES 7
#define INPUT SOURCE(.width = 64, .height = 48, .format = PXL_FORMAT_NV12, .max_frames = FRAMES)

typedef struct receiver {
    pxl_bytes files[FRAMES];
    size_t count;
    size_t room;
} receiver;

static pxl_status receive(void *user, const pxl_frame *frame, pxl_bytes jpeg)
{
    receiver *self = user;
    pxl_frame_info info = {.struct_size = sizeof info};
    assert_ok(pxl_frame_describe(frame, &info));
    assert_int_equal(info.number, self->count);
    if (self->count == self->room)
        return pxl_set_error(PXL_ERROR_IO, "the receiver is full");
    self->files[self->count++] = joined(jpeg, LITERAL(""));
    return PXL_OK;
}

static void each_frames_file_is_delivered_in_order(void **state)
{
    (void)state;
    static const char *const outputs[] = {"%d.jpg", "null:"};
    for (size_t i = 0; i < COUNT(outputs); i++) {
        receiver got = {.room = FRAMES};
        assert_ok(copy_input("test:", INPUT, outputs[i], SINK(.deliver = receive, .user = &got)));
        assert_int_equal(got.count, FRAMES);
        for (size_t frame = 0; frame < FRAMES; frame++)
            assert_same_bytes(got.files[frame], read_file(text_of("%zu.jpg", frame + 1)));
    }
}

static void a_refusal_fails_the_stream(void **state)
{
    (void)state;
    receiver got = {.room = 2};
    assert_fails(copy_input("test:", INPUT, "%d.jpg", SINK(.deliver = receive, .user = &got)),
                 PXL_ERROR_IO, "the receiver is full");
    assert_string_equal(listing("."), "1.jpg 2.jpg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(each_frames_file_is_delivered_in_order),
        SCRATCH_TEST(a_refusal_fails_the_stream),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
