/* Wide samples, masks, labels, stacks and channels, in the formats that hold plain pictures. */
#include "io/frames.h"
#include "io/libjpeg_reference.h"

#include <math.h>

#define BYTES(type, ...) \
    ((pxl_bytes){(const uint8_t *)(type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})})

static pxl_image *image_of(pxl_image_desc *shape, const void *pixels)
{
    pxl_image *image;
    shape->planes[0] = (void *)pixels;
    assert_ok(pxl_image_wrap(shape, &image));
    return image;
}

/* Takes the images over. */
static pxl_status write_images(pxl_image **images, uint32_t count, const char *name,
                               const pxl_sink_options *options)
{
    pxl_frame *frame;
    pxl_sink *sink;
    pxl_sink_options with_device = options ? *options : *SINK(.device = NULL);
    with_device.device = test_device;
    assert_ok(pxl_frame_create_channels(images, count, NULL, &frame));
    assert_ok(pxl_sink_open(name, &with_device, &sink));
    pxl_status status = pxl_sink_write(sink, frame);
    if (status == PXL_OK)
        status = pxl_sink_finish(sink);
    pxl_sink_close(&sink);
    pxl_frame_release(&frame);
    return status;
}

static pxl_status write_row(pxl_format format, pxl_kind kind, pxl_bytes row, const char *name,
                            const pxl_sink_options *options)
{
    const uint64_t width = row.size / pxl_format_row_bytes(format, 0, 1);
    pxl_image *image = image_of(IMAGE(width, 1, format, .kind = kind), row.data);
    return write_images(&image, 1, name, options);
}

static void assert_shown(pxl_format format, pxl_kind kind, pxl_bytes row,
                         const pxl_sink_options *options, pxl_bytes expected)
{
    assert_ok(write_row(format, kind, row, "a.pnm", options));
    assert_same_bytes(read_input("a.pnm", NULL).pixels, expected);
}

static void assert_jpeg(const char *path, pxl_bytes gray)
{
    assert_same_bytes(read_file(path),
                      reference_encode((reference_image){gray.size, 1, 1, .pixels = gray}));
}

static void wide_grey_is_shown_from_its_least_to_its_most(void **state)
{
    (void)state;
    const pxl_bytes words = BYTES(uint16_t, 0, 13107, 65535);
    assert_shown(PXL_FORMAT_GRAY_I16, 0, BYTES(int16_t, -10, -2, 30), NULL, words);
    assert_shown(PXL_FORMAT_GRAY_I32, 0, BYTES(int32_t, INT32_MIN, INT32_MIN + 1, INT32_MIN + 5),
                 NULL, words);
    assert_shown(PXL_FORMAT_GRAY_U32, 0,
                 BYTES(uint32_t, UINT32_MAX - 5, UINT32_MAX - 4, UINT32_MAX), NULL, words);
    assert_shown(PXL_FORMAT_GRAY_F32, 0, BYTES(float, -1, 1, 100), SINK(.display_high = 5), words);

    const pxl_bytes odd = BYTES(float, 2, 3, 7, NAN, INFINITY, -INFINITY);
    assert_shown(PXL_FORMAT_GRAY_F32, 0, odd, NULL, BYTES(uint16_t, 0, 13107, 65535, 0, 65535, 0));
    assert_ok(write_row(PXL_FORMAT_GRAY_F32, 0, odd, "a.jpg", NULL));
    assert_jpeg("a.jpg", BYTES(uint8_t, 0, 51, 255, 0, 255, 0));
    assert_shown(PXL_FORMAT_GRAY_F32, 0, BYTES(float, NAN, NAN), NULL, BYTES(uint16_t, 0, 0));
    assert_shown(PXL_FORMAT_GRAY_F32, 0, BYTES(float, 9, 9), NULL, BYTES(uint16_t, 65535, 65535));
}

static void colour_has_its_types_range_unless_floats_leave_it(void **state)
{
    (void)state;
    assert_shown(PXL_FORMAT_RGB_I16, 0, BYTES(int16_t, -32768, 0, 5), NULL,
                 BYTES(uint16_t, 0, 32768, 32773));
    assert_shown(PXL_FORMAT_RGB_F32, 0, BYTES(float, 0.25F, 0.5F, NAN), NULL,
                 BYTES(uint16_t, 16384, 32768, 0));
    assert_shown(PXL_FORMAT_RGB_F32, 0, BYTES(float, 0, 51, 255), NULL,
                 BYTES(uint16_t, 0, 13107, 65535));
}

static void a_mask_is_black_and_white_and_labels_keep_their_numbers(void **state)
{
    (void)state;
    const pxl_bytes shown = BYTES(uint8_t, 0, 255, 255);
    assert_shown(PXL_FORMAT_GRAY8, PXL_KIND_MASK, BYTES(uint8_t, 0, 1, 7), NULL, shown);
    assert_shown(PXL_FORMAT_GRAY_I16, PXL_KIND_MASK, BYTES(int16_t, 0, -1, 256), NULL, shown);
    assert_ok(write_row(PXL_FORMAT_GRAY8, PXL_KIND_MASK, BYTES(uint8_t, 0, 1, 1), "a.jpg", NULL));
    assert_jpeg("a.jpg", shown);
    assert_ok(write_row(PXL_FORMAT_GRAY8, PXL_KIND_MASK, BYTES(uint8_t, 0, 1, 1), "a.raw", NULL));
    assert_same_bytes(read_file("a.raw"), BYTES(uint8_t, 0, 1, 1));

    assert_ok(write_row(PXL_FORMAT_GRAY8, PXL_KIND_LABELS, BYTES(uint8_t, 0, 1, 5), "a.jpg", NULL));
    assert_jpeg("a.jpg", BYTES(uint8_t, 0, 51, 255));
    assert_shown(PXL_FORMAT_GRAY8, PXL_KIND_LABELS, BYTES(uint8_t, 1, 255), NULL,
                 BYTES(uint16_t, 1, 255));
    assert_shown(PXL_FORMAT_GRAY_U32, PXL_KIND_LABELS, BYTES(uint32_t, 0, 300, 65535),
                 SINK(.display_high = 5), BYTES(uint16_t, 0, 300, 65535));
    assert_fails(
        write_row(PXL_FORMAT_GRAY_U32, PXL_KIND_LABELS, BYTES(uint32_t, 65536), "b.pgm", NULL),
        PXL_ERROR_UNSUPPORTED, "label 65536; write a TIFF");
    assert_string_equal(listing("."), "a.jpg a.pnm a.raw");
}

static void every_format_goes_from_the_test_picture_to_every_file(void **state)
{
    (void)state;
    static const char *const outputs[] = {"a.jpg", "a.ppm", "a.y4m"};
    for (pxl_format format = PXL_FORMAT_GRAY_I16; pxl_format_describe(format); format++) {
        const pxl_source_options *shape = SOURCE(16, 16, .format = format, .max_frames = 1);
        const bool is_gray = pxl_format_describe(format)->model == PXL_MODEL_GRAY;
        assert_ok(
            copy_input("test:",
                       SOURCE(16, 16, .format = is_gray ? PXL_FORMAT_GRAY16 : PXL_FORMAT_RGB16,
                              .max_frames = 1),
                       "b.ppm", NULL));
        for (size_t i = 0; i < COUNT(outputs); i++)
            assert_ok(copy_input("test:", shape, outputs[i], NULL));
        const pxl_bytes got = read_input("a.ppm", NULL).pixels;
        const pxl_bytes expected = read_input("b.ppm", NULL).pixels;
        assert_int_equal(got.size, expected.size);
        for (size_t i = 0; i < got.size / 2; i++)
            assert_true(
                abs(((const uint16_t *)got.data)[i] - ((const uint16_t *)expected.data)[i]) <= 1);
        assert_ok(copy_input("test:", shape, "a.raw", NULL));
        assert_same_bytes(read_input("a.raw", shape).pixels, read_input("test:", shape).pixels);
    }
}

static const uint16_t stacks[2][3] = {{10, 11, 15}, {500, 200, 100}};

static pxl_status read_stack(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    for (uint64_t z = 0; z < region->size[2]; z++)
        memcpy((uint8_t *)part->planes[0] + z * part->slice_pitch,
               (const uint16_t *)user + region->origin[2] + z, sizeof(uint16_t));
    return PXL_OK;
}

static pxl_status write_stacks(uint32_t channels, pxl_memory memory, const char *name)
{
    pxl_image *images[2];
    for (uint32_t i = 0; i < channels; i++) {
        pxl_image_desc *shape = IMAGE(1, 1, PXL_FORMAT_GRAY16, .memory = memory, .depth = 3);
        const pxl_external external = {sizeof external, read_stack, .user = (void *)stacks[i]};
        if (memory == PXL_MEMORY_EXTERNAL) {
            assert_ok(pxl_image_wrap_external(shape, &external, &images[i]));
            continue;
        }
        assert_ok(pxl_image_create(test_device, shape, &images[i]));
        pxl_image *given = image_of(IMAGE(1, 1, PXL_FORMAT_GRAY16, .depth = 3), stacks[i]);
        assert_ok(pxl_image_copy(images[i], given));
        pxl_image_destroy(&given);
    }
    return write_images(images, channels, name, NULL);
}

static void stacks_in_any_memory_go_out_a_picture_at_a_time(void **state)
{
    (void)state;
    for (pxl_memory memory = PXL_MEMORY_HOST; memory <= PXL_MEMORY_EXTERNAL; memory++) {
        assert_ok(write_stacks(2, memory, "{frame}.raw"));
        assert_same_bytes(read_file("0.raw"), BYTES(uint16_t, 10, 500, 11, 200, 15, 100));
        assert_ok(write_stacks(2, memory, "out/{channel}_%d.jpg"));
        assert_string_equal(listing("out"), "0_1.jpg 0_2.jpg 0_3.jpg 1_1.jpg 1_2.jpg 1_3.jpg");
        /* The range is that of a channel's whole stack. */
        assert_jpeg("out/0_2.jpg", BYTES(uint8_t, 51));
        assert_jpeg("out/1_2.jpg", BYTES(uint8_t, 64));
    }
}

static void two_pictures_never_get_one_name(void **state)
{
    (void)state;
    assert_fails(write_stacks(2, PXL_MEMORY_HOST, "a.pgm"), PXL_ERROR_ARGUMENT,
                 "put {channel} in its name, choose one with --channel");
    assert_fails(write_stacks(1, PXL_MEMORY_HOST, "{frame}.jpg"), PXL_ERROR_ARGUMENT, "-f project");
    assert_fails(write_stacks(2, PXL_MEMORY_HOST, "{channel}.pgm"), PXL_ERROR_ARGUMENT, "3 slices");
    assert_string_equal(listing("."), "");

    pxl_frame *frame;
    pxl_image *images[2] = {image_of(IMAGE(1, 1, PXL_FORMAT_GRAY8), stacks),
                            image_of(IMAGE(2, 1, PXL_FORMAT_GRAY8), stacks)};
    assert_fails(pxl_frame_create_channels(images, 2, NULL, &frame), PXL_ERROR_ARGUMENT,
                 "channel 1 differs");
    pxl_image_destroy(&images[0]);
    pxl_image_destroy(&images[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(wide_grey_is_shown_from_its_least_to_its_most),
        SCRATCH_TEST(colour_has_its_types_range_unless_floats_leave_it),
        SCRATCH_TEST(a_mask_is_black_and_white_and_labels_keep_their_numbers),
        SCRATCH_TEST(every_format_goes_from_the_test_picture_to_every_file),
        SCRATCH_TEST(stacks_in_any_memory_go_out_a_picture_at_a_time),
        SCRATCH_TEST(two_pictures_never_get_one_name),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
