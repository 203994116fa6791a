#include "io/frames.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

pxl_device *test_device;

int open_test_device(void **state)
{
    (void)state;
    assert_ok(pxl_device_open(NULL, NULL, &test_device));
    return 0;
}

int close_test_device(void **state)
{
    (void)state;
    pxl_device_close(&test_device);
    return 0;
}

static void add_frame(reading *all, const pxl_frame *frame)
{
    pxl_image_desc *layout = &all->layout;
    assert_ok(pxl_frame_describe(frame, &all->info));
    assert_ok(pxl_image_describe(pxl_frame_image(frame, 0), layout));
    all->info.icc_profile = joined(all->info.icc_profile, (pxl_bytes){0});
    all->numbers = text_of("%s%s%d", all->numbers, all->count ? " " : "", (int)all->info.number);
    all->count++;
    for (unsigned plane = 0; plane < pxl_format_describe(layout->format)->plane_count; plane++) {
        const size_t row_bytes = pxl_format_row_bytes(layout->format, plane, layout->width);
        const size_t rows = pxl_format_rows(layout->format, plane, layout->height);
        assert_int_equal(layout->pitches[plane], row_bytes);
        all->pixels = joined(all->pixels, (pxl_bytes){layout->planes[plane], rows * row_bytes});
    }
}

reading read_input(const char *name, const pxl_source_options *options)
{
    reading all = {.numbers = "",
                   .source.struct_size = sizeof all.source,
                   .info.struct_size = sizeof all.info,
                   .layout.struct_size = sizeof all.layout};
    pxl_source *source;
    all.status = pxl_source_open(name, options, &source);
    if (all.status != PXL_OK)
        return all;
    assert_ok(pxl_source_describe(source, &all.source));
    pxl_frame *frame;
    while ((all.status = pxl_source_read(source, &frame)) == PXL_OK) {
        add_frame(&all, frame);
        pxl_frame_release(&frame);
    }
    pxl_source_close(&source);
    all.status = all.status == PXL_END ? PXL_OK : all.status;
    return all;
}

typedef struct feeder {
    pxl_bytes content;
    int descriptor;
} feeder;

/* In small pieces at first, so that headers arrive split. */
static void *feed(void *argument)
{
    const feeder *self = argument;
    for (size_t sent = 0; sent < self->content.size;) {
        const size_t left = self->content.size - sent;
        const ssize_t count =
            write(self->descriptor, self->content.data + sent, sent < 64 ? 1 : left);
        if (count <= 0)
            break;
        sent += (size_t)count;
    }
    close(self->descriptor);
    return NULL;
}

reading read_content(pxl_bytes content, const pxl_source_options *options)
{
    signal(SIGPIPE, SIG_IGN);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    feeder writer = {content, ends[1]};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, feed, &writer), 0);
    const reading piped = read_input("-", options);
    for (char rest[4096]; read(STDIN_FILENO, rest, sizeof rest) > 0;)
        continue;
    pthread_join(thread, NULL);

    write_file("input", content);
    const reading filed = read_input("input", options);
    assert_int_equal(piped.status == PXL_OK, filed.status == PXL_OK);
    if (filed.status == PXL_OK)
        assert_same_bytes(piped.pixels, filed.pixels);
    return filed;
}

static pxl_status copy_frames(pxl_source *source, pxl_sink *sink)
{
    pxl_frame *frame;
    pxl_status status;
    while ((status = pxl_source_read(source, &frame)) == PXL_OK) {
        status = pxl_sink_write(sink, frame);
        pxl_frame_release(&frame);
        if (status != PXL_OK)
            break;
    }
    if (status == PXL_END)
        return pxl_sink_finish(sink);
    pxl_sink_abandon(sink);
    return status;
}

pxl_status copy_input(const char *input, const pxl_source_options *from, const char *output,
                      const pxl_sink_options *to)
{
    pxl_sink_options options = to ? *to : *SINK();
    options.device = test_device;
    pxl_source *source = NULL;
    pxl_sink *sink = NULL;
    pxl_status status = pxl_source_open(input, from, &source);
    if (status == PXL_OK)
        status = pxl_sink_open(output, &options, &sink);
    if (status == PXL_OK)
        status = copy_frames(source, sink);
    pxl_sink_close(&sink);
    pxl_source_close(&source);
    return status;
}
