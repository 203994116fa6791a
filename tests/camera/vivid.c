#include "camera/vivid.h"

#include "io/libjpeg_reference.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TOLERANCE 4

struct traffic traffic;

/* Stands before libc's, only to watch. */
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    const int result = (int)syscall(SYS_ioctl, fd, request, argument);
    if (result == 0 && request == DMA_BUF_IOCTL_SYNC)
        traffic.syncs++;
    if (result == 0 && request == VIDIOC_DQBUF) {
        const struct v4l2_buffer *buffer = argument;
        traffic.memory = buffer->memory;
        traffic.sequence = buffer->sequence;
        traffic.microseconds = buffer->timestamp.tv_sec * 1000000 + buffer->timestamp.tv_usec;
        traffic.was_flagged = buffer->flags & V4L2_BUF_FLAG_ERROR;
        traffic.flagged += traffic.was_flagged;
        if (buffer->type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE)
            traffic.data_offset = buffer->m.planes[0].data_offset;
    }
    return result;
}

int open_camera(const char *name)
{
    const int camera = open(name, O_RDWR | O_CLOEXEC);
    assert_true(camera >= 0);
    return camera;
}

void call(int camera, unsigned long request, void *argument)
{
    if (ioctl(camera, request, argument) != 0)
        fail_msg("ioctl %lu: %s", (unsigned long)_IOC_NR(request), strerror(errno));
}

static uint32_t find_control(int camera, const char *control)
{
    struct v4l2_queryctrl query = {0};
    do {
        query.id |= V4L2_CTRL_FLAG_NEXT_CTRL;
        if (ioctl(camera, VIDIOC_QUERYCTRL, &query) != 0)
            fail_msg("no control is named '%s'", control);
    } while (strcmp((const char *)query.name, control) != 0);
    return query.id;
}

void set_control(const char *name, const char *control, int value)
{
    const int camera = open_camera(name);
    call(camera, VIDIOC_S_CTRL, &(struct v4l2_control){find_control(camera, control), value});
    close(camera);
}

void choose(const char *name, const char *control, const char *entry)
{
    const int camera = open_camera(name);
    struct v4l2_querymenu query = {.id = find_control(camera, control)};
    while (ioctl(camera, VIDIOC_QUERYMENU, &query) != 0 ||
           strcmp((const char *)query.name, entry) != 0)
        if (++query.index > 100)
            fail_msg("'%s' has no '%s'", control, entry);
    call(camera, VIDIOC_S_CTRL, &(struct v4l2_control){query.id, (int)query.index});
    close(camera);
}

void set_format(const char *name, const char *code, unsigned stride)
{
    const uint32_t number = v4l2_fourcc(code[0], code[1], code[2], code[3]);
    struct v4l2_format format = {
        V4L2_BUF_TYPE_VIDEO_CAPTURE,
        .fmt.pix = {.width = 320, .height = 180, .pixelformat = number, .bytesperline = stride}};
    if (strcmp(name, MULTI_PLANAR) == 0)
        format = (struct v4l2_format){
            V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE,
            .fmt.pix_mp = {.width = 320,
                           .height = 180,
                           .pixelformat = number,
                           .plane_fmt = {{.bytesperline = stride}, {.bytesperline = 2 * stride}}}};
    const int camera = open_camera(name);
    call(camera, VIDIOC_S_FMT, &format);
    assert_int_equal(format.fmt.pix.pixelformat, number);
    call(camera, VIDIOC_S_PARM,
         &(struct v4l2_streamparm){format.type, .parm.capture.timeperframe = {1, 30}});
    close(camera);
}

int reset_cameras(void **state)
{
    static const char *const webcams[] = {WEBCAM, CONTIGUOUS, MULTI_PLANAR};
    for (size_t i = 0; i < COUNT(webcams); i++) {
        choose(webcams[i], "OSD Text Mode", "None");
        choose(webcams[i], "Colorspace", "sRGB");
        choose(webcams[i], "Y'CbCr Encoding", "Default");
        choose(webcams[i], "Quantization", "Default");
        set_control(webcams[i], "Percentage of Dropped Buffers", 0);
        set_format(webcams[i], "YUYV", 0);
    }
    traffic = (struct traffic){0};
    return enter_scratch(state);
}

pxl_frame *next_frame(pxl_source *source)
{
    pxl_frame *frame;
    assert_true(pxl_source_wait(source, 60));
    assert_ok(pxl_source_read(source, &frame));
    return frame;
}

pxl_source_info info_of(const pxl_source *source)
{
    pxl_source_info info = {.struct_size = sizeof info};
    assert_ok(pxl_source_describe(source, &info));
    return info;
}

pxl_image_desc layout_of(const pxl_image *image)
{
    pxl_image_desc layout = {.struct_size = sizeof layout};
    assert_ok(pxl_image_describe(image, &layout));
    return layout;
}

/* At 75%, so that a wrong range or matrix is not hidden by clipping. */
static const uint8_t bars[8][3] = {{191, 191, 191}, {191, 191, 0}, {0, 191, 191}, {0, 191, 0},
                                   {191, 0, 191},   {191, 0, 0},   {0, 0, 191},   {0, 0, 0}};

void assert_bars_in_jpeg(pxl_bytes file)
{
    const reference_image image = reference_decode(file);
    for (size_t y = image.height / 8; y < image.height; y += image.height * 3 / 4)
        for (size_t bar = 0; bar < COUNT(bars); bar++)
            for (size_t c = 0; c < image.channels && c < COUNT(*bars); c++) {
                const uint8_t *rgb = bars[bar];
                const size_t x = image.width * (2 * bar + 1) / 16;
                const int got = image.pixels.data[(y * image.width + x) * image.channels + c];
                /* vivid makes grey with the weights of BT.709. */
                const int gray = (2126 * rgb[0] + 7152 * rgb[1] + 722 * rgb[2]) / 10000;
                const int expected = image.channels == 1 ? gray : rgb[c];
                if (abs(got - expected) > TOLERANCE)
                    fail_msg("row %zu, bar %zu, channel %zu is %d, not %d", y, bar, c, got,
                             expected);
            }
}

void assert_bars(const pxl_image *image, pxl_device *device)
{
    pxl_jpeg_encoder *encoder;
    pxl_bytes file;
    assert_ok(pxl_jpeg_encoder_create(device, NULL, &encoder));
    assert_ok(pxl_jpeg_submit(encoder, image, NULL));
    assert_ok(pxl_jpeg_receive(encoder, &file));
    assert_bars_in_jpeg(file);
    pxl_jpeg_encoder_destroy(&encoder);
}

int main(int count, char **words)
{
    if (count > 1)
        cmocka_set_test_filter(words[1]);
    const int failures = run_failure_tests();
    return failures + run_picture_tests() != 0;
}
