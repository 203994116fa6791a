/* Formats, descriptions and copies. */
#include "support/picture.h"
#include "support/volume.h"

#include "base/checked.h"

#define DESC(...) (&(pxl_image_desc){.struct_size = sizeof(pxl_image_desc), __VA_ARGS__})

static pxl_image_desc resolve(const pxl_image_desc *given)
{
    pxl_image *image;
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_image_wrap(given, &image));
    assert_ok(pxl_image_describe(image, &desc));
    pxl_image_destroy(&image);
    return desc;
}

TEST(names_and_aliases_are_found_in_any_case)
{
    pxl_format format;
    pxl_range range;
    for (pxl_format each = 1; pxl_format_describe(each); each++) {
        assert_ok(pxl_format_parse(pxl_format_describe(each)->name, &format, &range));
        assert_int_equal(format, each);
        assert_int_equal(range, PXL_RANGE_DEFAULT);
    }
    assert_ok(pxl_format_parse("YUY2", &format, NULL));
    assert_int_equal(format, PXL_FORMAT_YUYV);
    assert_ok(pxl_format_parse("yuvJ422p", &format, &range));
    assert_int_equal(format, PXL_FORMAT_YUV422P);
    assert_int_equal(range, PXL_RANGE_FULL);
    assert_fails(pxl_format_parse("yuv402p", &format, NULL), PXL_ERROR_ARGUMENT,
                 "did you mean 'yuv4");
    assert_fails(pxl_format_parse("", &format, NULL), PXL_ERROR_ARGUMENT, "the formats are gray, ");
}

/* The other tests paint through the format table, so here it is held to the layouts' definitions.
 */
TEST(components_lie_where_each_format_says)
{
    static const struct {
        pxl_format format;
        const char *planes[3]; /* two pixels of the first row; digits are components */
    } layouts[] = {
        {PXL_FORMAT_RGB8, {"012012"}},
        {PXL_FORMAT_BGR8, {"210210"}},
        {PXL_FORMAT_RGBA8, {"01230123"}},
        {PXL_FORMAT_BGRA8, {"21032103"}},
        {PXL_FORMAT_RGBP8, {"00", "11", "22"}},
        {PXL_FORMAT_GBRP8, {"11", "22", "00"}},
        {PXL_FORMAT_YUV422P, {"00", "1", "2"}},
        {PXL_FORMAT_NV12, {"00", "12"}},
        {PXL_FORMAT_NV21, {"00", "21"}},
        {PXL_FORMAT_P010, {"0.0.", "1.2."}},
        {PXL_FORMAT_UYVY, {"1020"}},
        {PXL_FORMAT_YUYV, {"0102"}},
        {PXL_FORMAT_YVYU, {"0201"}},
        {PXL_FORMAT_VYUY, {"2010"}},
    };
    for (size_t i = 0; i < PXL_COUNT(layouts); i++) {
        const pxl_format_info *format = pxl_format_describe(layouts[i].format);
        for (unsigned component = 0; component < format->component_count; component++) {
            const pxl_component where = format->components[component];
            const char *row = layouts[i].planes[where.plane];
            assert_int_equal(pxl_format_row_bytes(layouts[i].format, where.plane, 2), strlen(row));
            for (int x = 0; x < 2; x++)
                assert_int_equal(row[where.offset + (x >> where.shift_x) * where.step],
                                 '0' + component);
        }
    }
}

TEST(planes_follow_each_other_with_pitches_in_proportion)
{
    static uint8_t memory[1024];
    pxl_image_desc desc =
        resolve(DESC(.width = 5, .height = 3, .format = PXL_FORMAT_YUV420P, .planes = {memory}));
    assert_ptr_equal(desc.planes[1], memory + 15);
    assert_ptr_equal(desc.planes[2], memory + 21);
    desc = resolve(DESC(.width = 5, .height = 3, .format = PXL_FORMAT_YUV420P, .planes = {memory},
                        .pitches = {16}));
    assert_int_equal(desc.pitches[2], 8);
    assert_ptr_equal(desc.planes[2], memory + 64);
    desc = resolve(DESC(.width = 5, .height = 3, .format = PXL_FORMAT_NV12, .planes = {memory}));
    assert_int_equal(desc.pitches[1], 6);
    assert_null(desc.planes[2]);
}

TEST(untagged_video_is_limited_range_and_its_matrix_follows_its_size)
{
    static const struct {
        uint64_t width, height;
        pxl_range range;
        pxl_matrix expected;
    } cases[] = {{1279, 576, 0, PXL_MATRIX_BT601},
                 {1280, 2, 0, PXL_MATRIX_BT709},
                 {2, 577, 0, PXL_MATRIX_BT709},
                 {1920, 1080, PXL_RANGE_FULL, PXL_MATRIX_BT601}};
    static uint8_t unread;
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        const pxl_image_desc desc =
            resolve(DESC(.width = cases[i].width, .height = cases[i].height,
                         .format = PXL_FORMAT_UYVY, .range = cases[i].range, .planes = {&unread}));
        assert_int_equal(desc.matrix, cases[i].expected);
        assert_int_equal(desc.range, cases[i].range ? cases[i].range : PXL_RANGE_LIMITED);
    }
}

TEST(bad_descriptions_are_explained)
{
    static uint8_t memory[4];
    pxl_image *image;
    assert_fails(pxl_image_wrap(DESC(.width = 4, .height = 4, .planes = {memory}), &image),
                 PXL_ERROR_ARGUMENT, "format");
    assert_fails(
        pxl_image_wrap(DESC(.width = 4, .format = PXL_FORMAT_RGB8, .planes = {memory}), &image),
        PXL_ERROR_ARGUMENT, "4x0");
    assert_fails(pxl_image_wrap(DESC(.width = 4, .height = 4, .format = PXL_FORMAT_RGB8), &image),
                 PXL_ERROR_ARGUMENT, "null");
    assert_fails(pxl_image_wrap(DESC(.width = 4, .height = 4, .format = PXL_FORMAT_RGB8,
                                     .planes = {memory}, .pitches = {4}),
                                &image),
                 PXL_ERROR_ARGUMENT, "needs 12");
    assert_fails(pxl_image_wrap(DESC(.width = 4, .height = 4, .format = PXL_FORMAT_NV12,
                                     .planes = {memory}, .pitches = {INT64_MIN}),
                                &image),
                 PXL_ERROR_ARGUMENT, "larger than any memory");
    for (pxl_memory memory_kind = 0; memory_kind <= PXL_MEMORY_DEVICE; memory_kind++)
        assert_fails(pxl_image_create(target,
                                      DESC(.width = 1 << 30, .height = 1 << 20,
                                           .format = PXL_FORMAT_RGB8, .memory = memory_kind),
                                      &image),
                     PXL_ERROR_MEMORY, "bytes");
    assert_null(image);
}

TEST(structs_of_other_releases_are_accepted)
{
    static uint8_t memory[4];
    struct {
        pxl_image_desc desc;
        uint64_t later_field;
    } newer = {{sizeof newer, 2, 2, PXL_FORMAT_GRAY8, .planes = {memory}}, 0};
    pxl_image *image;
    assert_ok(pxl_image_wrap(&newer.desc, &image));
    pxl_image_desc older = {.struct_size = offsetof(pxl_image_desc, pitches), .pitches = {77}};
    assert_ok(pxl_image_describe(image, &older));
    assert_int_equal(older.width, 2);
    assert_int_equal(older.pitches[0], 77);
    pxl_image_destroy(&image);
    assert_int_equal(resolve(&older).pitches[0], 2);
    newer.later_field = 1;
    assert_fails(pxl_image_wrap(&newer.desc, &image), PXL_ERROR_UNSUPPORTED, "upgrade");
}

TEST(formats_are_found_by_components_and_sample_type)
{
    for (unsigned count = 1; count <= 4; count++) {
        for (pxl_sample_type type = 1; pxl_sample_type_name(type); type++) {
            const pxl_format_info *format = pxl_format_describe(pxl_format_of(count, type));
            assert_int_equal(format->sample_type, type);
            assert_int_equal(format->component_count, count);
            assert_int_equal(format->model, count < 3 ? PXL_MODEL_GRAY : PXL_MODEL_RGB);
            for (unsigned i = 0; i < count; i++) {
                assert_int_equal(format->components[i].offset, i * format->sample_bytes);
                assert_int_equal(format->components[i].step, count * format->sample_bytes);
            }
        }
    }
    assert_int_equal(pxl_format_of(5, PXL_SAMPLE_U8), PXL_FORMAT_NONE);
}

/* Large enough to be staged both ways: as one long row, as slices, and row by row. */
TEST(a_view_of_a_stack_is_copied_and_nothing_around_it)
{
    volume stack = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 1201, 1100, 3), VOLUME_NOISE, 1);
    const pxl_region regions[] = {
        {{0, 0, 1}, {1201, 1100, 2}}, {{0, 7, 0}, {1201, 500, 3}}, {{3, 1, 2}, {1190, 1090, 1}}};
    for (size_t i = 0; i < PXL_COUNT(regions); i++) {
        const uint64_t *origin = regions[i].origin;
        const uint64_t *size = regions[i].size;
        volume back = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 1201, 1100, 3), VOLUME_ZEROS, 0);
        pxl_image *images[3];
        assert_ok(pxl_image_view(stack.image, &regions[i], &images[0]));
        assert_ok(pxl_image_create(target,
                                   DESC(.width = size[0], .height = size[1], .depth = size[2],
                                        .format = PXL_FORMAT_GRAY16, .memory = PXL_MEMORY_DEVICE),
                                   &images[1]));
        assert_ok(pxl_image_view(back.image, &regions[i], &images[2]));
        assert_ok(pxl_image_copy(images[1], images[0]));
        assert_ok(pxl_image_copy(images[2], images[1]));
        for (size_t n = 0; n < stack.samples; n++) {
            const bool is_inside = n % 1201 - origin[0] < size[0] &&
                                   n / 1201 % 1100 - origin[1] < size[1] &&
                                   n / 1201 / 1100 - origin[2] < size[2];
            if (volume_get(&back, n) != (is_inside ? volume_get(&stack, n) : 0))
                FAIL("sample %zu is wrong for region %zu", n, i);
        }
        for (size_t n = 0; n < PXL_COUNT(images); n++)
            pxl_image_destroy(&images[n]);
        volume_free(&back);
    }
    pxl_image *view;
    assert_fails(pxl_image_view(stack.image, &(pxl_region){{0, 0, 2}, {1, 1, 2}}, &view),
                 PXL_ERROR_ARGUMENT, "along z");
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    assert_fails(pxl_jpeg_submit(encoder, stack.image, NULL), PXL_ERROR_UNSUPPORTED,
                 "takes one slice");
    pxl_jpeg_encoder_destroy(&encoder);
    volume_free(&stack);
}

TEST(pixels_survive_a_trip_through_every_kind_of_memory)
{
    pxl_device *other = open_target(0);
    for (pxl_format format = 1; pxl_format_describe(format); format++) {
        const picture_spec spec = {37,
                                   11,
                                   format,
                                   .content = CONTENT_NOISE,
                                   .seed = format,
                                   .padding = 3,
                                   .is_bottom_up = format % 2};
        picture from = picture_make(spec);
        picture to =
            picture_make((picture_spec){37, 11, format, .offset = 1, .is_bottom_up = format % 3});
        const pxl_memory route[] = {PXL_MEMORY_PINNED, PXL_MEMORY_DEVICE, PXL_MEMORY_DEVICE,
                                    PXL_MEMORY_DEVICE};
        pxl_image *stops[PXL_COUNT(route)];
        for (size_t i = 0; i < PXL_COUNT(route); i++) {
            assert_ok(pxl_image_create(i == 3 ? other : target,
                                       DESC(.width = 37, .height = 11, .format = format,
                                            .memory = route[i], .pitches = {i == 2 ? 601 : 0}),
                                       &stops[i]));
            assert_ok(pxl_image_copy(stops[i], i ? stops[i - 1] : from.image));
        }
        assert_ok(pxl_image_copy(to.image, stops[PXL_COUNT(route) - 1]));
        for (unsigned i = 0; i < pxl_format_describe(format)->component_count * 37U * 11; i++)
            assert_int_equal(picture_get(&to, i / (37 * 11), i % 37, i / 37 % 11),
                             picture_get(&from, i / (37 * 11), i % 37, i / 37 % 11));
        for (size_t i = 0; i < PXL_COUNT(route); i++)
            pxl_image_destroy(&stops[i]);
        picture_free(&from);
        picture_free(&to);
    }
    pxl_device_close(&other);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_aliases_are_found_in_any_case),
        cmocka_unit_test(components_lie_where_each_format_says),
        cmocka_unit_test(planes_follow_each_other_with_pitches_in_proportion),
        cmocka_unit_test(untagged_video_is_limited_range_and_its_matrix_follows_its_size),
        cmocka_unit_test(bad_descriptions_are_explained),
        cmocka_unit_test(structs_of_other_releases_are_accepted),
        cmocka_unit_test(formats_are_found_by_components_and_sample_type),
        cmocka_unit_test(a_view_of_a_stack_is_copied_and_nothing_around_it),
        cmocka_unit_test(pixels_survive_a_trip_through_every_kind_of_memory),
    };
    return RUN_ON_TARGET(tests, argv);
}
