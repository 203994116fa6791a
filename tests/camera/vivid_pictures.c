/* The right picture from a real driver: in each format, layout, colour and kind of memory. */
#include "camera/vivid.h"

#include <pixlane/upload.h>

#include "io/libjpeg_reference.h"

#include <sys/ioctl.h>
#include <unistd.h>

static pxl_device *gpu; /* the stand-in */

/* Gives the layout of the frame that it checked. */
static pxl_image_desc check_bars(const char *name, const pxl_source_options *options)
{
    pxl_source *source;
    assert_ok(pxl_source_open(name, options, &source));
    pxl_frame *frame = next_frame(source);
    pxl_source_close(&source);
    const pxl_image_desc layout = layout_of(pxl_frame_image(frame, 0));
    assert_bars(pxl_frame_image(frame, 0), test_device);
    pxl_frame_release(&frame);
    return layout;
}

static void the_command_writes_ten_frames_of_colour_bars(void **state)
{
    (void)state;
    const outcome got = succeeded(shell("pixlane run /dev/video0 --frames 10 -o %d.jpg"));
    assert_contains(got.errors, "10 frames (320x180 yuyv422)");
    assert_string_equal(listing("."),
                        "1.jpg 10.jpg 2.jpg 3.jpg 4.jpg 5.jpg 6.jpg 7.jpg 8.jpg 9.jpg");
    for (unsigned i = 1; i <= 10; i++)
        assert_bars_in_jpeg(read_file(text_of("%u.jpg", i)));
}

static void the_command_asks_for_a_mode_through_a_link(void **state)
{
    (void)state;
    assert_int_equal(symlink(WEBCAM, "usb-1.2"), 0);
    const outcome got = succeeded(shell(
        "pixlane run usb-1.2 --size 640x360 --format UYVY --fps 10 --frames 1 -o '{name}.jpg'"));
    assert_null(strstr(got.errors, "lacks the mode"));
    assert_int_equal(reference_decode(read_file("usb-1.2.jpg")).width, 640);
    assert_bars_in_jpeg(read_file("usb-1.2.jpg"));
    const char *listed = succeeded(shell("pixlane info " WEBCAM " " CAPTURE_CARD)).printed;
    assert_contains(listed, "/dev/video0: camera (vivid, driver vivid), 640x360 uyvy422, limited "
                            "range, bt601, live at 10 fps\n");
    assert_contains(listed, "\n  nv12      NV12  1920x1080 at 1, 2, 4, 5 fps\n");
    assert_contains(listed, "\n  yuyv422   YUYV  16x16 to ");
    assert_contains(listed, "\n  not read by pixlane: ");
}

static void every_format_gives_the_same_bars(void **state)
{
    (void)state;
    static const pxl_format formats[] = {
        PXL_FORMAT_UYVY,  PXL_FORMAT_YUYV,    PXL_FORMAT_YVYU,    PXL_FORMAT_VYUY, PXL_FORMAT_NV12,
        PXL_FORMAT_NV21,  PXL_FORMAT_YUV420P, PXL_FORMAT_YUV422P, PXL_FORMAT_RGB8, PXL_FORMAT_BGR8,
        PXL_FORMAT_RGBA8, PXL_FORMAT_BGRA8,   PXL_FORMAT_GRAY8};
    for (size_t i = 0; i < COUNT(formats); i++)
        assert_int_equal(check_bars(WEBCAM, SOURCE(.format = formats[i])).format, formats[i]);
    succeeded(shell("pixlane run " WEBCAM " --format gray16le --frames 1 -o gray.jpg"));
    assert_bars_in_jpeg(read_file("gray.jpg"));
}

static void a_padded_stride_is_followed(void **state)
{
    (void)state;
    static const char *const codes[] = {"UYVY", "NV12", "YU12"};
    for (size_t i = 0; i < 2 * COUNT(codes); i++) {
        set_format(WEBCAM, codes[i / 2], 768);
        assert_int_equal(check_bars(WEBCAM, SOURCE(.device = i % 2 ? gpu : NULL)).pitches[0], 768);
        assert_int_equal(traffic.memory, i % 2 ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP);
    }
}

static void planes_in_buffers_of_their_own_have_their_own_strides(void **state)
{
    (void)state;
    static const char *const codes[] = {"NM12", "NM21", "YM12", "YM16", "YM24"};
    for (size_t i = 0; i < 2 * COUNT(codes); i++) {
        set_format(MULTI_PLANAR, codes[i / 2], 384);
        const pxl_image_desc layout =
            check_bars(MULTI_PLANAR, SOURCE(.device = i % 2 ? gpu : NULL));
        assert_int_equal(layout.pitches[0], 384);
        assert_int_equal(layout.pitches[1], 768);
        assert_int_equal(traffic.memory, i % 2 ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP);
    }
    assert_int_equal(check_bars(MULTI_PLANAR, SOURCE(.format = PXL_FORMAT_NV12)).format,
                     PXL_FORMAT_NV12);
}

/* vivid gives YUYV an offset only if all its cameras are multi-planar, so this test comes last. */
static void pixels_begin_at_the_data_offset(void **state)
{
    (void)state;
    succeeded(shell("rmmod vivid && insmod /modules/vivid.ko node_types=1 multiplanar=2 "
                    "vid_cap_nr=2"));
    choose(MULTI_PLANAR, "OSD Text Mode", "None");
    set_format(MULTI_PLANAR, "YUYV", 0);
    check_bars(MULTI_PLANAR, NULL);
    assert_int_equal(traffic.data_offset, 128);
    check_bars(MULTI_PLANAR, SOURCE(.device = gpu));
}

static void the_drivers_range_and_matrix_are_used(void **state)
{
    (void)state;
    static const struct {
        const char *space, *encoding, *quantization;
        pxl_matrix matrix;
        pxl_range range;
    } cases[] = {
        {"sRGB", "Default", "Default", PXL_MATRIX_BT601, PXL_RANGE_LIMITED},
        {"Rec. 709", "Default", "Default", PXL_MATRIX_BT709, PXL_RANGE_LIMITED},
        {"BT.2020", "Default", "Default", PXL_MATRIX_BT2020, PXL_RANGE_LIMITED},
        {"sRGB", "Rec. 709", "Full Range", PXL_MATRIX_BT709, PXL_RANGE_FULL},
        {"Rec. 709", "ITU-R 601", "Full Range", PXL_MATRIX_BT601, PXL_RANGE_FULL},
    };
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        const char *name = i % 2 ? MULTI_PLANAR : WEBCAM;
        choose(name, "Colorspace", cases[i / 2].space);
        choose(name, "Y'CbCr Encoding", cases[i / 2].encoding);
        choose(name, "Quantization", cases[i / 2].quantization);
        const pxl_image_desc layout = check_bars(name, NULL);
        assert_int_equal(layout.matrix, cases[i / 2].matrix);
        assert_int_equal(layout.range, cases[i / 2].range);
    }
    choose(WEBCAM, "Quantization", "Limited Range");
    assert_int_equal(check_bars(WEBCAM, SOURCE(.format = PXL_FORMAT_RGB8)).range,
                     PXL_RANGE_LIMITED);
}

static void a_capture_card_scales_to_the_size_asked_for(void **state)
{
    (void)state;
    choose(CAPTURE_CARD, "OSD Text Mode", "None");
    const pxl_image_desc layout = check_bars(CAPTURE_CARD, SOURCE(.width = 352, .height = 288));
    assert_int_equal(layout.width, 352);
    assert_int_equal(layout.height, 288);
}

static void each_kind_of_memory_takes_its_path_to_the_same_bytes(void **state)
{
    (void)state;
    succeeded(shell("pixlane run " WEBCAM " --frames 1 -o cpu.jpg"));
    const char *run = "pixlane run " WEBCAM " " CONTIGUOUS " --device cuda --frames 1 --stats "
                      "--memory 32M -o";
    const char *stats = succeeded(shell(text_of("%s a/{name}.jpg", run))).errors;
    assert_contains(stats, " pinned      /dev/video0\n");
    assert_contains(stats, " registered  /dev/video1\n");
    stats = succeeded(shell(text_of("STAND_IN_FAULT=cuMemHostRegister_v2=1 %s b/{name}.jpg", run)))
                .errors;
    assert_contains(stats, " staged    /dev/video1 (it could not be registered: the driver");
    static const char *const files[] = {"a/video0.jpg", "a/video1.jpg", "b/video1.jpg"};
    for (size_t i = 0; i < COUNT(files); i++)
        assert_same_bytes(read_file(files[i]), read_file("cpu.jpg"));
}

static void note_release(void *user)
{
    *(atomic_bool *)user = true;
}

static void upload_exported(const char *name, pxl_upload_path forced)
{
    const int camera = open_camera(name);
    uint32_t type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    struct v4l2_requestbuffers request = {.count = 2, .type = type, .memory = V4L2_MEMORY_MMAP};
    call(camera, VIDIOC_REQBUFS, &request);
    struct v4l2_exportbuffer exported = {.type = type};
    call(camera, VIDIOC_EXPBUF, &exported);
    const pxl_image_desc desc = {sizeof desc, 320, 180, PXL_FORMAT_YUYV,
                                 .matrix = PXL_MATRIX_BT601};
    const pxl_lend_options options = {.struct_size = sizeof options, .path = forced};
    pxl_image *lent;
    assert_ok(pxl_image_lend_descriptor(gpu, exported.fd, &desc, &options, &lent));
    close(exported.fd);
    assert_int_equal(pxl_upload_path_of(lent, gpu, NULL), forced ? forced : PXL_UPLOAD_REGISTERED);

    /* It is filled only after it was lent. */
    struct v4l2_buffer buffer = {.type = type, .memory = V4L2_MEMORY_MMAP};
    for (buffer.index = 0; buffer.index < request.count; buffer.index++)
        call(camera, VIDIOC_QBUF, &buffer);
    call(camera, VIDIOC_STREAMON, &type);
    call(camera, VIDIOC_DQBUF, &buffer);
    assert_int_equal(buffer.index, 0);

    pxl_uploader *uploader;
    pxl_image *on_device;
    atomic_bool released = false;
    traffic.syncs = 0;
    assert_ok(pxl_uploader_create(gpu, NULL, &uploader));
    assert_ok(pxl_upload(uploader, lent, note_release, &released, &on_device));
    assert_ok(pxl_uploader_finish(uploader));
    assert_true(released);
    assert_int_equal(traffic.syncs, 2);
    assert_int_equal(layout_of(on_device).memory, PXL_MEMORY_DEVICE);
    assert_bars(on_device, gpu);
    pxl_image_destroy(&on_device);
    pxl_uploader_destroy(&uploader);
    pxl_image_destroy(&lent);
    close(camera);
}

static void a_dma_buf_from_the_driver_goes_in_by_its_descriptor(void **state)
{
    (void)state;
    upload_exported(WEBCAM, PXL_UPLOAD_NONE);
    upload_exported(CONTIGUOUS, PXL_UPLOAD_STAGED);
}

static int open_devices(void **state)
{
    return open_test_device(state) || pxl_device_open("cuda", NULL, &gpu) != PXL_OK;
}

static int close_devices(void **state)
{
    pxl_device_close(&gpu);
    return close_test_device(state);
}

int run_picture_tests(void)
{
    const struct CMUnitTest tests[] = {
        VIVID_TEST(the_command_writes_ten_frames_of_colour_bars),
        VIVID_TEST(the_command_asks_for_a_mode_through_a_link),
        VIVID_TEST(every_format_gives_the_same_bars),
        VIVID_TEST(a_padded_stride_is_followed),
        VIVID_TEST(planes_in_buffers_of_their_own_have_their_own_strides),
        VIVID_TEST(the_drivers_range_and_matrix_are_used),
        VIVID_TEST(a_capture_card_scales_to_the_size_asked_for),
        VIVID_TEST(each_kind_of_memory_takes_its_path_to_the_same_bytes),
        VIVID_TEST(a_dma_buf_from_the_driver_goes_in_by_its_descriptor),
        VIVID_TEST(pixels_begin_at_the_data_offset),
    };
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
