/* Reading the files that libtiff writes. Other programs' files are in tests/peers/. */
#include "io/tiff_files.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define EXTERNAL SOURCE(.external_above = 1)

static tiff_recipe random_recipe(void)
{
    static const unsigned compressions[] = {COMPRESSION_NONE, COMPRESSION_NONE, COMPRESSION_LZW,
                                            COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS};
    static const char *const modes[] = {"wl", "wb", "wl8", "wb8"};
    /* Some rows are long enough to be read one by one. */
    tiff_recipe recipe = {.width = 1 + pick(60)};
    recipe.width += pick(8) == 0 ? 5000 : 0;
    recipe.height = 1 + pick(recipe.width > 60 ? 6 : 50);
    recipe.pages = 1 + pick(3);
    recipe.samples = 1 + pick(5);
    recipe.sample_bytes = 1U << pick(3);
    recipe.compression = compressions[pick(COUNT(compressions))];
    recipe.mode = modes[pick(COUNT(modes))];
    recipe.separate = pick(2);
    recipe.tile_width = pick(3) == 0 ? 16 + 16 * pick(3) : 0;
    recipe.piece_rows = recipe.tile_width ? 16 + 16 * pick(2) : pick(recipe.height + 2);
    recipe.photometric = recipe.samples >= 3 && pick(2) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    return recipe;
}

static pxl_region random_region(const pxl_image *image)
{
    pxl_region region = all_of(image);
    for (unsigned axis = 0; axis < 3; axis++) {
        if (pick(3) == 0)
            continue;
        region.origin[axis] = pick(region.size[axis]);
        region.size[axis] = 1 + pick(region.size[axis] - region.origin[axis]);
    }
    return region;
}

static void check_region(const pxl_frame *frame, unsigned channel, pxl_region region,
                         const tiff_recipe *recipe, const uint8_t *pixels)
{
    const pxl_image *image = pxl_frame_image(frame, channel);
    const size_t size = pxl_format_row_bytes(layout_of(image).format, 0, 1);
    const size_t stored = (size_t)recipe->samples * recipe->sample_bytes;
    const size_t at_once = size == stored ? region.size[0] : 1;
    uint8_t *got = malloc(region.size[0] * region.size[1] * region.size[2] * size);
    assert_ok(get_region(image, region, got));
    const uint8_t *next = got;
    for (size_t z = region.origin[2]; z < region.origin[2] + region.size[2]; z++) {
        for (size_t y = region.origin[1]; y < region.origin[1] + region.size[1]; y++) {
            const uint8_t *row = pixels + (z * recipe->height + y) * recipe->width * stored;
            for (size_t x = 0; x < region.size[0]; x += at_once, next += at_once * size)
                if (memcmp(next, row + (region.origin[0] + x) * stored + channel * size,
                           at_once * size) != 0)
                    fail_msg("channel %u differs at %zu, %zu, %zu", channel, x, y, z);
        }
    }
    free(got);
}

static void any_region_of_any_layout_is_right_after_the_source_has_gone(void **state)
{
    (void)state;
    const pxl_bytes pixels = noise(2 << 20, 1);
    for (unsigned round = 0; round < 400; round++) {
        const tiff_recipe recipe = random_recipe();
        const bool is_color = recipe.photometric == PHOTOMETRIC_RGB && recipe.samples <= 4;
        const unsigned channels = is_color ? 1 : recipe.samples;
        write_tiff("a.tif", recipe, pixels.data);
        pxl_frame *loaded = first_frame("a.tif", NULL);
        pxl_frame *external = first_frame("a.tif", SOURCE(.external_above = round % 2 ? 1 : 200));
        assert_null(pxl_frame_image(loaded, channels));
        assert_int_equal(layout_of(pxl_frame_image(loaded, 0)).memory, PXL_MEMORY_HOST);
        const pxl_region all = {.size = {recipe.width, recipe.height, recipe.pages}};
        for (unsigned channel = 0; channel < channels; channel++)
            check_region(loaded, channel, all, &recipe, pixels.data);
        for (unsigned i = 0; i < 6; i++)
            check_region(external, pick(channels), random_region(pxl_frame_image(external, 0)),
                         &recipe, pixels.data);
        pxl_frame_release(&loaded);
        pxl_frame_release(&external);
    }
}

static uint64_t bytes_read_so_far(void)
{
    uint64_t count = 0;
    FILE *file = fopen("/proc/self/io", "r");
    if (!file)
        skip();
    assert_int_equal(fscanf(file, "rchar: %" SCNu64, &count), 1);
    fclose(file);
    return count;
}

/* Noise does not shrink, so the bytes that are read tell how often it was decoded. */
static void check_bands_cost_little(tiff_recipe recipe, const uint8_t *pixels)
{
    const uint64_t size = (uint64_t)recipe.width * recipe.height * recipe.pages;
    const uint64_t rows = recipe.height / 20;
    write_tiff("a.tif", recipe, pixels);
    pxl_frame *frame = first_frame("a.tif", EXTERNAL);
    const uint64_t before = bytes_read_so_far();
    for (uint64_t band = 20; band-- > 0;)
        check_region(frame, 0,
                     (pxl_region){{0, band * rows, 0}, {recipe.width, rows, recipe.pages}}, &recipe,
                     pixels);
    assert_in_range(bytes_read_so_far() - before, size, 9 * size / 2);
    pxl_frame_release(&frame);
}

static void large_strips_are_not_decoded_for_each_read(void **state)
{
    (void)state;
    const pxl_bytes pixels = noise(36000000, 2);
    tiff_recipe recipe = {6000, 6000, 1, 1, 1, .compression = COMPRESSION_PACKBITS};
    check_bands_cost_little(recipe, pixels.data);

    setenv("TMPDIR", "absent", 1);
    pxl_frame *frame = first_frame("a.tif", EXTERNAL);
    uint8_t pixel;
    assert_fails(get_region(pxl_frame_image(frame, 0), (pxl_region){.size = {1, 1, 1}}, &pixel),
                 PXL_ERROR_IO, "a.tif: cannot use a temporary file in absent");
    pxl_frame_release(&frame);
    setenv("TMPDIR", ".", 1);

    recipe.width = recipe.height = 1000;
    recipe.pages = 36;
    check_bands_cost_little(recipe, pixels.data);
    assert_string_equal(listing("."), "a.tif");
    unsetenv("TMPDIR");
}

static unsigned complaints;

static void count_complaint(const char *module, const char *format, va_list arguments)
{
    (void)module;
    (void)format;
    (void)arguments;
    complaints++;
}

static pxl_status read_all(const char *path, const pxl_source_options *options)
{
    pxl_source *source;
    pxl_status status = pxl_source_open(path, options, &source);
    for (pxl_frame *frame = NULL; status == PXL_OK; pxl_frame_release(&frame))
        status = pxl_source_read(source, &frame);
    pxl_source_close(&source);
    return status == PXL_END ? PXL_OK : status;
}

static void a_file_cut_anywhere_is_refused_without_a_word_from_libtiff(void **state)
{
    (void)state;
    const bool has_own_handlers = TIFFLIB_VERSION >= 20221213;
    const TIFFErrorHandler errors = TIFFSetErrorHandler(has_own_handlers ? count_complaint : NULL);
    const TIFFErrorHandler warnings =
        TIFFSetWarningHandler(has_own_handlers ? count_complaint : NULL);
    for (unsigned form = 0; form < 4; form++) {
        const tiff_recipe recipe = {5,
                                    4,
                                    3,
                                    .compression = form % 2 ? COMPRESSION_LZW : 0,
                                    .piece_rows = form / 2,
                                    .description = "a remark"};
        write_tiff("a.tif", recipe, noise(60, 3).data);
        for (off_t size = (off_t)read_file("a.tif").size; size-- > 4;) {
            assert_int_equal(truncate("a.tif", size), 0);
            assert_fails(read_all("a.tif", EXTERNAL), PXL_ERROR_DATA, "a.tif: it is cut off");
        }
    }
    assert_int_equal(complaints, 0);
    assert_int_equal(TIFFSetErrorHandler(errors) == count_complaint, has_own_handlers);
    assert_int_equal(TIFFSetWarningHandler(warnings) == count_complaint, has_own_handlers);
}

static void damaged_strips_are_errors(void **state)
{
    (void)state;
    const unsigned compressions[] = {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_JPEG};
    for (size_t i = 0; i < COUNT(compressions); i++) {
        write_tiff("a.tif", (tiff_recipe){64, 64, 1, .compression = compressions[i]},
                   noise(4096, 4).data);
        assert_ok(read_all("a.tif", NULL));
        const pxl_bytes content = read_file("a.tif");
        memset((uint8_t *)content.data + 500, 0xFF, 300);
        write_file("a.tif", content);
        assert_fails(read_all("a.tif", NULL), PXL_ERROR_DATA, "a.tif: it is a damaged TIFF file");
    }
}

static void a_file_that_shrinks_while_it_is_open_is_an_error(void **state)
{
    (void)state;
    for (unsigned compression = 0; compression <= COMPRESSION_LZW; compression += COMPRESSION_LZW) {
        write_tiff("a.tif", (tiff_recipe){9, 9, 3, .compression = compression}, noise(243, 5).data);
        pxl_frame *frame = first_frame("a.tif", EXTERNAL);
        assert_int_equal(truncate("a.tif", 100), 0);
        const pxl_image *image = pxl_frame_image(frame, 0);
        assert_fails(get_region(image, all_of(image), scratch_memory(243)), PXL_ERROR_DATA,
                     "a.tif: it is cut off");
        pxl_frame_release(&frame);
    }
}

static bool cancels_after(void *user)
{
    int *calls = user;
    return --*calls < 0;
}

static void limits_count_every_channel_and_reading_can_be_cancelled(void **state)
{
    (void)state;
    write_tiff("a.tif", (tiff_recipe){10, 10, 20, .samples = 2}, noise(4000, 6).data);
    assert_ok(read_all("a.tif", SOURCE(.max_frame_bytes = 4000)));
    assert_fails(read_all("a.tif", SOURCE(.max_frame_bytes = 3999)), PXL_ERROR_UNSUPPORTED,
                 "larger than the limit");
    assert_ok(read_all("a.tif", SOURCE(.max_frame_bytes = 10, .external_above = 3999)));
    for (int calls = 10; calls < 60; calls += 20)
        assert_int_equal(read_all("a.tif", SOURCE(.cancel = cancels_after, .user = &(int){calls})),
                         PXL_ERROR_CANCELLED);
}

static void frames_are_chosen_by_their_times_also_from_a_pipe(void **state)
{
    (void)state;
    const char *text = "ImageJ=1.54f\r\nimages=6\r\nframes=6\r\nfinterval=2\r\ntunit=min\r\n";
    write_tiff("a.tif", (tiff_recipe){1, 1, 6, .description = text}, (const uint8_t *)"abcdef");
    const reading got = read_content(read_file("a.tif"), SOURCE(.start = 120, .every = 2));
    assert_int_equal(got.source.frame_count, 6);
    assert_string_equal(got.numbers, "1 3 5");
    assert_same_bytes(got.pixels, LITERAL("bdf"));
    assert_true(got.info.time == 600);
}

static void *copy_repeatedly(void *argument)
{
    pxl_image **images = argument;
    pxl_status status = PXL_OK;
    for (unsigned i = 0; i < 50 && status == PXL_OK; i++)
        status = pxl_image_copy(images[1], images[0]);
    return status == PXL_OK ? argument : NULL;
}

static void threads_may_read_different_frames_of_one_file(void **state)
{
    (void)state;
    enum {
        FRAMES = 4,
        FRAME_BYTES = 3 * 40 * 30
    };
    const pxl_bytes pixels = noise((size_t)FRAMES * FRAME_BYTES, 7);
    write_tiff("a.tif",
               (tiff_recipe){40, 30, 3 * FRAMES, .compression = COMPRESSION_LZW,
                             .description = "ImageJ=1\nslices=3\nframes=4"},
               pixels.data);
    pxl_source *source;
    pxl_frame *frames[FRAMES];
    pxl_image *images[FRAMES][2];
    pthread_t threads[FRAMES];
    uint8_t *got = scratch_memory(pixels.size);
    assert_ok(pxl_source_open("a.tif", EXTERNAL, &source));
    for (size_t i = 0; i < FRAMES; i++) {
        assert_ok(pxl_source_read(source, &frames[i]));
        images[i][0] = (pxl_image *)pxl_frame_image(frames[i], 0);
        pxl_image_desc desc = layout_of(images[i][0]);
        desc.memory = PXL_MEMORY_HOST;
        desc.planes[0] = got + i * FRAME_BYTES;
        assert_ok(pxl_image_wrap(&desc, &images[i][1]));
        assert_int_equal(pthread_create(&threads[i], NULL, copy_repeatedly, images[i]), 0);
    }
    pxl_source_close(&source);
    for (size_t i = 0; i < FRAMES; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
        pxl_image_destroy(&images[i][1]);
        pxl_frame_release(&frames[i]);
    }
    assert_same_bytes((pxl_bytes){got, pixels.size}, pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(any_region_of_any_layout_is_right_after_the_source_has_gone),
        SCRATCH_TEST(large_strips_are_not_decoded_for_each_read),
        SCRATCH_TEST(a_file_cut_anywhere_is_refused_without_a_word_from_libtiff),
        SCRATCH_TEST(damaged_strips_are_errors),
        SCRATCH_TEST(a_file_that_shrinks_while_it_is_open_is_an_error),
        SCRATCH_TEST(limits_count_every_channel_and_reading_can_be_cancelled),
        SCRATCH_TEST(frames_are_chosen_by_their_times_also_from_a_pipe),
        SCRATCH_TEST(threads_may_read_different_frames_of_one_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
