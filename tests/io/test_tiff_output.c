/* Writing TIFF, whole and in parts. Other programs read our files in tests/peers/. */
#include "io/tiff_files.h"

#include "io/sink.h"

#include <signal.h>
#include <sys/resource.h>

enum {
    WIDTH = 13,
    HEIGHT = 7,
    DEPTH = 3,
    CHANNELS = 2,
    FRAMES = 2
};

static pxl_image_desc shape_of(pxl_format format)
{
    return (pxl_image_desc){.struct_size = sizeof(pxl_image_desc),
                            .width = WIDTH,
                            .height = HEIGHT,
                            .depth = DEPTH,
                            .format = format,
                            .pixel_size = {0.1, 1.0 / 3, 7},
                            .unit = "micron"};
}

static pxl_frame *frame_of(pxl_image_desc shape, const uint8_t *pixels)
{
    pxl_image *image;
    pxl_frame *frame;
    assert_ok(pxl_image_create(test_device, &shape, &image));
    assert_ok(put_region(image, all_of(image), pixels));
    assert_ok(pxl_frame_create(&image, NULL, &frame));
    return frame;
}

static pxl_sink *open_sink(const char *name)
{
    pxl_sink *sink;
    assert_ok(pxl_sink_open(name, NULL, &sink));
    return sink;
}

static pxl_frame *reserve(pxl_sink *sink, pxl_image_desc shape, uint32_t channels)
{
    static const pxl_frame origin;
    pxl_frame *frame;
    assert_ok(sink->format->reserve(sink, &origin, &shape, channels, &frame));
    return frame;
}

static void write_and_release(pxl_sink *sink, pxl_frame *frame)
{
    assert_ok(pxl_sink_write(sink, frame));
    pxl_frame_release(&frame);
}

static void finish(pxl_sink *sink)
{
    assert_ok(pxl_sink_finish(sink));
    pxl_sink_close(&sink);
}

static void save(const char *name, pxl_frame *frame)
{
    pxl_sink *sink = open_sink(name);
    write_and_release(sink, frame);
    finish(sink);
}

/* The first `size` bytes of the last page, by libtiff. */
static pxl_bytes last_page_of(const char *path, unsigned pages, size_t size, bool is_big)
{
    TIFF *tiff = TIFFOpen(path, "rm");
    assert_non_null(tiff);
    assert_int_equal(TIFFNumberOfDirectories(tiff), pages);
    assert_true(TIFFSetDirectory(tiff, pages - 1));
    uint8_t *bytes = scratch_memory(size);
    assert_int_equal(TIFFReadRawStrip(tiff, 0, bytes, (tmsize_t)size), size);
    TIFFClose(tiff);
    uint8_t header[4] = {0};
    FILE *file = fopen(path, "rb");
    assert_int_equal(fread(header, 1, sizeof header, file), sizeof header);
    fclose(file);
    assert_int_equal(header[2], is_big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC);
    return (pxl_bytes){bytes, size};
}

/* Rows in two parts each, in an order that jumps about. */
static void fill_in_pieces(const pxl_frame *frame, const uint8_t *pixels, size_t pixel_bytes)
{
    const size_t count = (size_t)CHANNELS * DEPTH * HEIGHT;
    for (size_t i = 0; i < 2 * count; i++) {
        const size_t row = i * 11 % count;
        const size_t left = i < count ? 5 : 0;
        const pxl_region part = {{left, row % HEIGHT, row / HEIGHT / CHANNELS},
                                 {left ? WIDTH - left : 6, 1, 1}};
        assert_ok(put_region(pxl_frame_image(frame, row / HEIGHT % CHANNELS), part,
                             pixels + (row * WIDTH + left) * pixel_bytes));
    }
}

static void a_hyperstack_is_the_same_bytes_however_it_was_written(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 4 * PXL_SAMPLE_F32; i++) {
        const pxl_format format = pxl_format_of(1 + i % 4, PXL_SAMPLE_U8 + i / 4);
        const size_t pixel_bytes = pxl_format_row_bytes(format, 0, 1);
        const size_t page = pixel_bytes * WIDTH * HEIGHT;
        const pxl_bytes pixels = noise(page * DEPTH * CHANNELS * FRAMES, i);
        pxl_sink *sink = open_sink("parts.tif");
        for (size_t t = 0; t < FRAMES; t++) {
            pxl_frame *frame = reserve(sink, shape_of(format), CHANNELS);
            fill_in_pieces(frame, pixels.data + t * page * DEPTH * CHANNELS, pixel_bytes);
            write_and_release(sink, frame);
        }
        finish(sink);
        assert_same_bytes(last_page_of("parts.tif", DEPTH * CHANNELS * FRAMES, page, false),
                          (pxl_bytes){pixels.data + pixels.size - page, page});
        for (uint64_t external = 0; external < 2; external++) {
            assert_ok(copy_input("parts.tif", SOURCE(.external_above = external), "all.tif", NULL));
            assert_same_bytes(read_file("all.tif"), read_file("parts.tif"));
        }
    }
}

static void any_memory_gives_the_same_file(void **state)
{
    (void)state;
    const pxl_bytes pixels = noise(1000, 1);
    const pxl_format formats[] = {PXL_FORMAT_GRAY16, PXL_FORMAT_BGR8};
    for (size_t i = 0; i < COUNT(formats); i++) {
        pxl_image_desc shape = shape_of(formats[i]);
        pxl_sink *sink = open_sink("reserved.tif");
        pxl_frame *frame = reserve(sink, shape, 1);
        assert_ok(put_region(frame->image, all_of(frame->image), pixels.data));
        write_and_release(sink, frame);
        finish(sink);
        for (shape.memory = PXL_MEMORY_HOST; shape.memory <= PXL_MEMORY_DEVICE; shape.memory++) {
            save("a.tif", frame_of(shape, pixels.data));
            assert_same_bytes(read_file("a.tif"), read_file("reserved.tif"));
        }
    }
}

static void yuv_and_bgr_become_what_they_do_in_pnm(void **state)
{
    (void)state;
    const pxl_format formats[] = {PXL_FORMAT_NV12, PXL_FORMAT_UYVY,  PXL_FORMAT_YUV420P10,
                                  PXL_FORMAT_BGR8, PXL_FORMAT_GBRP8, PXL_FORMAT_GRAY8};
    for (size_t i = 0; i < COUNT(formats); i++) {
        /* The first is converted in two bands. */
        const pxl_source_options *options =
            SOURCE(.width = i ? 33 : 4001, .height = i ? 17 : 1101, .format = formats[i],
                   .range = formats[i] == PXL_FORMAT_GRAY8 ? PXL_RANGE_LIMITED : 0,
                   .max_frames = 1);
        assert_ok(copy_input("test:", options, "a.tif", NULL));
        assert_ok(copy_input("test:", options, "a.pnm", NULL));
        pxl_frame *ours = first_frame("a.tif", NULL);
        pxl_frame *theirs = first_frame("a.pnm", NULL);
        const size_t size = pxl_pixel_bytes(&theirs->layout);
        assert_int_equal(ours->layout.format, theirs->layout.format);
        assert_int_equal(pxl_pixel_bytes(&ours->layout), size);
        assert_true(memcmp(ours->layout.planes[0], theirs->layout.planes[0], size) == 0);
        pxl_frame_release(&ours);
        pxl_frame_release(&theirs);
    }
}

static void kind_size_and_unit_come_back_exactly(void **state)
{
    (void)state;
    const pxl_image_desc cases[] = {
        {.kind = PXL_KIND_MASK},
        {.kind = PXL_KIND_LABELS, .pixel_size = {1, 1, 1}, .unit = "nm"},
        {.pixel_size = {0.1083333, 0.1083333, 0}, .unit = "um"},
        {.pixel_size = {0, 0, 4}, .unit = "\xC3\x85"},
        {.pixel_size = {2, 3, 4}},
        {.pixel_size = {1e-12, 1e12, 1e300}, .unit = "images=9 \\u0041 &#65;"},
        {.pixel_size = {1.0 / 72, 1.0 / 72, 0}, .unit = "inch"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        pxl_image_desc shape = shape_of(PXL_FORMAT_GRAY8);
        shape.kind = cases[i].kind;
        memcpy(shape.pixel_size, cases[i].pixel_size, sizeof shape.pixel_size);
        memcpy(shape.unit, cases[i].unit, sizeof shape.unit);
        save("a.tif", frame_of(shape, noise(1000, 2).data));
        pxl_frame *frame = first_frame("a.tif", NULL);
        assert_int_equal(frame->layout.kind, shape.kind);
        assert_memory_equal(frame->layout.pixel_size, shape.pixel_size, sizeof shape.pixel_size);
        assert_string_equal(frame->layout.unit, shape.unit);
        pxl_frame_release(&frame);
    }
}

static void a_file_claims_only_what_holds_for_all_its_frames(void **state)
{
    (void)state;
    pxl_image_desc shape = shape_of(PXL_FORMAT_GRAY8);
    pxl_sink *sink = open_sink("a.tif");
    for (shape.kind = PXL_KIND_MASK; shape.kind <= PXL_KIND_LABELS; shape.kind++) {
        shape.pixel_size[2]++;
        write_and_release(sink, frame_of(shape, noise(1000, 3).data));
    }
    finish(sink);
    pxl_frame *frame = first_frame("a.tif", NULL);
    assert_int_equal(frame->layout.kind, PXL_KIND_INTENSITY);
    assert_true(frame->layout.pixel_size[0] == 0 && frame->layout.pixel_size[2] == 0);
    pxl_frame_release(&frame);
}

/* The files are sparse: only one row of each is written. */
static void it_becomes_bigtiff_only_when_it_must(void **state)
{
    (void)state;
    pxl_image_desc shape = shape_of(PXL_FORMAT_GRAY8);
    shape.width = shape.height = 4096;
    shape.depth = 51;
    const pxl_bytes row = noise(shape.width, 4);
    for (unsigned frames = 5; frames <= 6; frames++) {
        pxl_sink *sink = open_sink("a.tif");
        const pxl_region last = {{0, 0, shape.depth - 1}, {shape.width, 1, 1}};
        for (unsigned t = 1; t <= frames; t++) {
            pxl_frame *frame = reserve(sink, shape, 1);
            if (t == frames)
                assert_ok(put_region(frame->image, last, row.data));
            write_and_release(sink, frame);
        }
        finish(sink);
        assert_same_bytes(last_page_of("a.tif", frames * shape.depth, row.size, frames == 6), row);
        pxl_frame *frame =
            first_frame("a.tif", SOURCE(.start = frames - 1, .fps = 1, .external_above = 1));
        uint8_t *got = scratch_memory(row.size);
        assert_ok(get_region(frame->image, last, got));
        assert_same_bytes((pxl_bytes){got, row.size}, row);
        pxl_frame_release(&frame);
    }
}

static void no_file_appears_unless_it_is_whole(void **state)
{
    (void)state;
    const pxl_image_desc shape = shape_of(PXL_FORMAT_GRAY8);
    const pxl_bytes pixels = noise(1000, 5);
    pxl_sink *sink = open_sink("a.tif");
    pxl_frame *frame = reserve(sink, shape, 1);
    assert_fails(pxl_sink_finish(sink), PXL_ERROR_ARGUMENT, "begun and never written");
    assert_fails(put_region(frame->image, all_of(frame->image), pixels.data), PXL_ERROR_ARGUMENT,
                 "cannot change");
    pxl_frame_release(&frame);

    write_and_release(sink, reserve(sink, shape, 2));
    frame = frame_of(shape, pixels.data);
    assert_fails(pxl_sink_write(sink, frame), PXL_ERROR_UNSUPPORTED, "channel");
    pxl_sink_abandon(sink);

    /* There is room for the pixels, but not for the directories. */
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    assert_ok(pxl_sink_write(sink, frame));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){pxl_pixel_bytes(&shape) + 100, before.rlim_max});
    const pxl_status status = pxl_sink_finish(sink);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(status, PXL_ERROR_IO, "cannot write a.tif: File too large");
    pxl_frame_release(&frame);
    pxl_sink_close(&sink);
    assert_string_equal(listing("."), "");
}

static void a_reserved_frame_can_be_read_after_its_sink_has_gone(void **state)
{
    (void)state;
    const pxl_bytes pixels = noise((size_t)WIDTH * HEIGHT * DEPTH, 6);
    pxl_sink *sink = open_sink("%d.tif");
    pxl_frame *frame = reserve(sink, shape_of(PXL_FORMAT_GRAY8), CHANNELS);
    const pxl_image *image = pxl_frame_image(frame, 1);
    assert_ok(put_region(image, all_of(image), pixels.data));
    assert_ok(pxl_sink_write(sink, frame));
    assert_string_equal(listing("."), "1.tif");
    pxl_sink_close(&sink);
    uint8_t *got = scratch_memory(pixels.size);
    assert_ok(get_region(image, all_of(image), got));
    assert_same_bytes((pxl_bytes){got, pixels.size}, pixels);
    pxl_frame_release(&frame);
}

static void more_pages_than_libtiff_reads_are_refused_at_once(void **state)
{
    (void)state;
    pxl_image_desc shape = shape_of(PXL_FORMAT_GRAY8);
    shape.depth = 1 << 20;
    pxl_sink *sink = open_sink("a.tif");
    pxl_frame *frame;
    assert_fails(sink->format->reserve(sink, &(pxl_frame){0}, &shape, 1, &frame),
                 PXL_ERROR_UNSUPPORTED, "1048575 pages");
    pxl_sink_close(&sink);
    assert_string_equal(listing("."), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_hyperstack_is_the_same_bytes_however_it_was_written),
        SCRATCH_TEST(any_memory_gives_the_same_file),
        SCRATCH_TEST(yuv_and_bgr_become_what_they_do_in_pnm),
        SCRATCH_TEST(kind_size_and_unit_come_back_exactly),
        SCRATCH_TEST(a_file_claims_only_what_holds_for_all_its_frames),
        SCRATCH_TEST(it_becomes_bigtiff_only_when_it_must),
        SCRATCH_TEST(no_file_appears_unless_it_is_whole),
        SCRATCH_TEST(a_reserved_frame_can_be_read_after_its_sink_has_gone),
        SCRATCH_TEST(more_pages_than_libtiff_reads_are_refused_at_once),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
