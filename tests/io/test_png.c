/* PNG input and output, against files that libpng writes and reads by itself. */
#include "io/frames.h"
#include "io/libjpeg_reference.h"

#include <png.h>
#include <zlib.h>

typedef struct png_recipe {
    unsigned width;
    unsigned height;
    int depth;
    int type;
    pxl_bytes rows; /* as PNG packs them */
    bool interlaced;
    pxl_bytes palette;
    pxl_bytes palette_alpha;
    png_color_16 *transparent;
    pxl_bytes profile;
    pxl_bytes exif;
} png_recipe;

static pxl_bytes make_png(png_recipe recipe)
{
    FILE *file = fopen("made.png", "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, recipe.width, recipe.height, recipe.depth, recipe.type,
                 recipe.interlaced, 0, 0);
    if (recipe.palette.size > 0)
        png_set_PLTE(png, info, (png_const_colorp)recipe.palette.data,
                     (int)recipe.palette.size / 3);
    if (recipe.palette_alpha.size > 0 || recipe.transparent)
        png_set_tRNS(png, info, recipe.palette_alpha.data, (int)recipe.palette_alpha.size,
                     recipe.transparent);
    if (recipe.profile.size > 0)
        png_set_iCCP(png, info, "test", 0, recipe.profile.data, (png_uint_32)recipe.profile.size);
    if (recipe.exif.size > 0)
        png_set_eXIf_1(png, info, (png_uint_32)recipe.exif.size, (png_bytep)recipe.exif.data);
    png_write_info(png, info);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (size_t y = 0; y < recipe.height; y++)
            png_write_row(png, recipe.rows.data + y * (recipe.rows.size / recipe.height));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
    return read_file("made.png");
}

/* The rows of a file as PNG packs them. */
static pxl_bytes rows_in(const char *path)
{
    FILE *file = fopen(path, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_read_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
    pxl_bytes rows = {0};
    for (size_t y = 0; y < png_get_image_height(png, info); y++)
        rows = joined(rows, (pxl_bytes){png_get_rows(png, info)[y], png_get_rowbytes(png, info)});
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
    return rows;
}

static pxl_bytes swapped(pxl_bytes words)
{
    uint8_t *data = scratch_memory(words.size);
    for (size_t i = 0; i < words.size; i++)
        data[i] = words.data[i ^ 1];
    return (pxl_bytes){data, words.size};
}

/* The least that libpng takes for an RGB display profile, and some bulk. */
static pxl_bytes make_profile(void)
{
    const pxl_bytes profile = joined((pxl_bytes){scratch_memory(132), 132}, noise(892, 5));
    uint8_t *data = (uint8_t *)profile.data;
    const struct {
        size_t offset;
        pxl_bytes field;
    } fields[] = {{0, LITERAL("\0\0\4\0")},
                  {12, LITERAL("mntrRGB XYZ ")},
                  {36, LITERAL("acsp")},
                  {68, LITERAL("\0\0\xF6\xD6\0\1\0\0\0\0\xD3\x2D")}};
    for (size_t i = 0; i < COUNT(fields); i++)
        memcpy(data + fields[i].offset, fields[i].field.data, fields[i].field.size);
    return profile;
}

static void every_direct_type_is_read_and_written_exactly(void **state)
{
    (void)state;
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    for (unsigned i = 0; i < 16; i++) {
        const size_t channels = i % 4 + 1;
        const size_t bytes = i / 4 % 2 + 1;
        const pxl_bytes rows = noise(channels * bytes * 13 * 11, i);
        const reading got = read_content(make_png((png_recipe){13, 11, 8 * (int)bytes, types[i % 4],
                                                               rows, .interlaced = i >= 8}),
                                         NULL);
        assert_ok(got.status);
        assert_int_equal(pxl_format_describe(got.layout.format)->component_count, channels);
        assert_int_equal(got.info.transparent, channels % 2 == 0);
        assert_same_bytes(got.pixels, bytes == 2 ? swapped(rows) : rows);
        assert_ok(copy_input("input", NULL, "copy.png", NULL));
        assert_same_bytes(rows_in("copy.png"), rows);
    }
}

static void palettes_small_depths_and_colour_keys_are_expanded(void **state)
{
    (void)state;
    const struct {
        png_recipe recipe;
        pxl_bytes pixels;
    } cases[] = {
        {{3, 1, 2, PNG_COLOR_TYPE_PALETTE, LITERAL("\x84"), .palette = LITERAL("abcdefghi")},
         LITERAL("ghiabcdef")},
        {{2, 1, 8, PNG_COLOR_TYPE_PALETTE, LITERAL("\0\1"), .palette = LITERAL("abcdef"),
          .palette_alpha = LITERAL("x")},
         LITERAL("abcxdef\xFF")},
        {{3, 1, 1, PNG_COLOR_TYPE_GRAY, .rows = LITERAL("\xA0")}, LITERAL("\xFF\0\xFF")},
        {{2, 1, 4, PNG_COLOR_TYPE_GRAY, LITERAL("\x12"), .transparent = &(png_color_16){.gray = 1}},
         LITERAL("\x11\0\x22\xFF")},
        {{2, 1, 8, PNG_COLOR_TYPE_RGB, LITERAL("\1\2\3\1\2\4"),
          .transparent = &(png_color_16){.red = 1, .green = 2, .blue = 3}},
         LITERAL("\1\2\3\0\1\2\4\xFF")},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_same_bytes(read_content(make_png(cases[i].recipe), NULL).pixels, cases[i].pixels);
}

static void transparency_is_flattened_onto_the_background(void **state)
{
    (void)state;
    const pxl_bytes rows = noise((size_t)4 * 20 * 9, 3);
    make_png((png_recipe){20, 9, 8, PNG_COLOR_TYPE_RGBA, .rows = rows});
    static const uint32_t backgrounds[] = {0, 0xFF000000, 0xFF10C080};
    for (size_t i = 0; i < COUNT(backgrounds); i++) {
        const uint32_t under = backgrounds[i] ? backgrounds[i] : 0xFFFFFF;
        uint8_t flat[3 * 20 * 9];
        for (size_t j = 0; j < sizeof flat; j++) {
            const uint8_t *pixel = rows.data + j / 3 * 4;
            const unsigned behind = under >> (16 - j % 3 * 8) & 0xFF;
            flat[j] = (uint8_t)((pixel[j % 3] * pixel[3] + behind * (255 - pixel[3]) + 127) / 255);
        }
        assert_ok(copy_input("made.png", NULL, "flat.jpg", SINK(.background = backgrounds[i])));
        assert_same_bytes(read_file("flat.jpg"), reference_encode((reference_image){
                                                     20, 9, 3, .pixels = {flat, sizeof flat}}));
    }
}

static void grey_takes_colour_only_from_a_coloured_background(void **state)
{
    (void)state;
    make_png((png_recipe){2, 1, 8, PNG_COLOR_TYPE_GRAY_ALPHA, .rows = LITERAL("a\xFFz\0")});
    assert_ok(copy_input("made.png", NULL, "white.pnm", NULL));
    assert_same_bytes(read_file("white.pnm"), LITERAL("P5\n2 1\n255\na\xFF"));
    assert_ok(copy_input("made.png", NULL, "red.pnm", SINK(.background = 0xFFFF0000)));
    assert_same_bytes(read_file("red.pnm"), LITERAL("P6\n2 1\n255\naaa\xFF\0\0"));
}

static void the_profile_travels_between_png_and_jpeg(void **state)
{
    (void)state;
    const pxl_bytes profile = make_profile();
    make_png((png_recipe){1, 1, 8, PNG_COLOR_TYPE_RGB, LITERAL("abc"), .profile = profile});
    assert_ok(copy_input("made.png", NULL, "a.jpg", NULL));
    assert_same_bytes(reference_decode(read_file("a.jpg")).profile, profile);
    assert_ok(copy_input("a.jpg", NULL, "b.png", NULL));
    assert_same_bytes(read_input("b.png", NULL).info.icc_profile, profile);
    assert_ok(copy_input("a.jpg", NULL, "c.png", SINK(.metadata = PXL_METADATA_NONE)));
    assert_int_equal(read_input("c.png", NULL).info.icc_profile.size, 0);

    const pxl_jpeg_options gray = {sizeof gray, .subsampling = PXL_SUBSAMPLING_GRAY};
    assert_ok(copy_input("made.png", NULL, "gray.jpg", SINK(.jpeg = &gray)));
    assert_int_equal(reference_decode(read_file("gray.jpg")).profile.size, 0);
}

static void an_invalid_profile_does_not_stop_png_output(void **state)
{
    (void)state;
    write_file("a.jpg", reference_encode(
                            (reference_image){1, 1, 3, LITERAL("abc"), .profile = noise(200, 1)}));
    assert_ok(copy_input("a.jpg", NULL, "a.png", NULL));
    assert_same_bytes(rows_in("a.png"), reference_decode(read_file("a.jpg")).pixels);
}

static void exif_orientation_is_applied(void **state)
{
    (void)state;
    const pxl_bytes exif = LITERAL("MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0");
    const png_recipe recipe = {3, 2, 8, PNG_COLOR_TYPE_GRAY, LITERAL("abcdef"), .exif = exif};
    assert_same_bytes(read_content(make_png(recipe), NULL).pixels, LITERAL("daebfc"));
}

static void content_counts_for_more_than_the_name(void **state)
{
    (void)state;
    const pxl_bytes file =
        make_png((png_recipe){1, 1, 8, PNG_COLOR_TYPE_GRAY, .rows = LITERAL("a")});
    write_file("photo.JPG", file);
    assert_string_equal(read_input("photo.JPG", NULL).source.format, "png");
    assert_same_bytes(read_content(joined(file, file), NULL).pixels, LITERAL("aa"));
    assert_same_bytes(read_content(joined(file, LITERAL("trailing")), NULL).pixels, LITERAL("a"));
}

static void any_cut_or_flipped_byte_is_refused(void **state)
{
    (void)state;
    const pxl_bytes file = make_png(
        (png_recipe){5, 4, 8, PNG_COLOR_TYPE_RGB, noise(60, 1), .transparent = &(png_color_16){0}});
    uint8_t *data = (uint8_t *)file.data;
    for (size_t i = 0; i < file.size; i++) {
        assert_fails(read_content((pxl_bytes){data, i}, NULL).status, PXL_ERROR_DATA, "input: ");
        data[i] ^= 0x04;
        assert_fails(read_content(file, NULL).status, PXL_ERROR_DATA, "input: ");
        data[i] ^= 0x04;
    }
}

static void a_false_size_is_refused_before_decoding(void **state)
{
    (void)state;
    const pxl_bytes file =
        make_png((png_recipe){1, 1, 8, PNG_COLOR_TYPE_GRAY, .rows = LITERAL("a")});
    uint8_t *header = (uint8_t *)file.data + 12;
    png_save_uint_32(header + 4, 60000);
    png_save_uint_32(header + 8, 60000);
    png_save_uint_32(header + 17, (png_uint_32)crc32(0, header, 17));
    assert_fails(read_content(file, NULL).status, PXL_ERROR_DATA, "claims more than it holds");
}

static void the_most_compressible_image_is_not_taken_for_a_false_one(void **state)
{
    (void)state;
    const size_t side = 3000;
    const pxl_bytes black = {scratch_memory(side * side), side * side};
    make_png((png_recipe){side, side, 8, PNG_COLOR_TYPE_GRAY, .rows = black});
    assert_ok(read_input("made.png", NULL).status);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_direct_type_is_read_and_written_exactly),
        SCRATCH_TEST(palettes_small_depths_and_colour_keys_are_expanded),
        SCRATCH_TEST(transparency_is_flattened_onto_the_background),
        SCRATCH_TEST(grey_takes_colour_only_from_a_coloured_background),
        SCRATCH_TEST(the_profile_travels_between_png_and_jpeg),
        SCRATCH_TEST(an_invalid_profile_does_not_stop_png_output),
        SCRATCH_TEST(exif_orientation_is_applied),
        SCRATCH_TEST(content_counts_for_more_than_the_name),
        SCRATCH_TEST(any_cut_or_flipped_byte_is_refused),
        SCRATCH_TEST(a_false_size_is_refused_before_decoding),
        SCRATCH_TEST(the_most_compressible_image_is_not_taken_for_a_false_one),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
