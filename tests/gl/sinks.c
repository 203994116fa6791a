/* An attachment's images as frames, which sinks must not keep. */
#include "io/frames.h"

#include <pixlane/flow.h>
#include <pixlane/gl.h>

#include <epoxy/gl.h>

#define SIDE 256
#define FRAMES 6

static pxl_status count_file(void *count, const pxl_frame *frame, pxl_bytes jpeg)
{
    (void)frame;
    *(size_t *)count += jpeg.size > 0;
    return PXL_OK;
}

static void write_attachment(pxl_flow *flow, pxl_gl_attachment *attachment)
{
    pxl_image *image;
    pxl_frame *frame;
    assert_ok(pxl_gl_acquire(&attachment, 1, &image));
    assert_ok(pxl_frame_create(&image, NULL, &frame));
    assert_ok(pxl_flow_write(flow, frame));
    pxl_frame_release(&frame);
    assert_ok(pxl_gl_release(&attachment, 1));
}

static void each_frame_is_encoded_before_its_attachment_is_released(void **state)
{
    (void)state;
    pxl_gl_context *context;
    const pxl_status status = pxl_gl_context_create(test_device, NULL, &context);
    if (status == PXL_ERROR_NO_DEVICE)
        skip();
    assert_ok(status);
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, SIDE, SIDE);
    pxl_gl_attachment *attachment;
    pxl_sink *sink;
    pxl_flow *flow;
    size_t files = 0;
    assert_ok(pxl_gl_register(context, GL_TEXTURE_2D, texture, &attachment));
    assert_ok(pxl_sink_open(
        "null:", SINK(.device = test_device, .deliver = count_file, .user = &files), &sink));
    assert_ok(pxl_flow_create(NULL, &flow));
    assert_ok(pxl_flow_add_output(flow, sink));
    for (size_t nth = 1; nth <= FRAMES; nth++) {
        write_attachment(flow, attachment);
        assert_int_equal(files, nth);
    }
    pxl_gl_unregister(&attachment);
    assert_ok(pxl_sink_finish(sink));
    pxl_flow_destroy(&flow);
    pxl_sink_close(&sink);
    pxl_gl_context_destroy(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_frame_is_encoded_before_its_attachment_is_released),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
