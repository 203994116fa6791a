/* "test:": colour bars and a grey ramp above a cloudy texture that costs JPEG about as many bits as
 * a photograph. It is painted once and then scrolls, so frames come at the speed of a
 * copy.
 */
#include "base/checked.h"
#include "base/platform.h"
#include "io/decoder.h"
#include "io/pixel_run.h"
#include "io/read_ahead.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DEFAULT_WIDTH 1280
#define DEFAULT_HEIGHT 720
/* Even, so that subsampled chroma moves with luma. */
#define ROWS_PER_FRAME 2
#define LONGEST_NAP 0.05

typedef struct test_picture {
    pxl_image_desc shape;
    pxl_frame *painted;
    uint64_t first_paced; /* the position at which pacing began, and when */
    double paced_since;
} test_picture;

/* From -0.5 to 0.5, and the same for the same arguments. */
static double scatter(uint64_t x, uint64_t y, unsigned layer)
{
    uint32_t bits = (uint32_t)(x * 0x9E3779B1U + y * 0x85EBCA77U) + layer * 0xC2B2AE3DU;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
    bits = (bits ^ bits >> 12) * 0x297A2D39U;
    return (bits >> 16) / 65536.0 - 0.5;
}

/* Adds noise that is interpolated between points 2^shift pixels apart. */
static void add_clouds(const pxl_pixel_run *run, unsigned shift, unsigned layer, double strength,
                       double *values)
{
    const size_t cell = (size_t)1 << shift;
    const double step = 1.0 / (double)cell;
    const double down = (double)(run->y % cell) * step;
    double left = 0;
    for (size_t i = 0; i < run->count + cell; i += cell) {
        const uint64_t column = (run->x + i) >> shift;
        const double right = strength * ((1 - down) * scatter(column, run->y >> shift, layer) +
                                         down * scatter(column, (run->y >> shift) + 1, layer));
        for (size_t j = 0; i > 0 && j < cell && i - cell + j < run->count; j++)
            values[i - cell + j] += left + (right - left) * (double)j * step;
        left = right;
    }
}

static void paint_texture(pxl_pixel_run *run)
{
    double shade[PXL_RUN_LENGTH];
    for (size_t i = 0; i < run->count; i++)
        shade[i] = 0.5 + 0.05 * scatter(run->x + i, run->y, 0);
    add_clouds(run, 2, 1, 0.16, shade);
    add_clouds(run, 5, 2, 0.3, shade);
    for (unsigned c = 0; c < 3; c++) {
        memcpy(run->values[c], shade, run->count * sizeof *shade);
        add_clouds(run, 7, 3 + c, 0.45, run->values[c]);
    }
}

static void paint_run(pxl_pixel_run *run, const pxl_image_desc *layout)
{
    /* White, yellow, cyan, green, magenta, red, blue and black, as bits for red, green and blue. */
    static const unsigned bars[8] = {7, 6, 3, 2, 5, 4, 1, 0};
    const uint64_t band = run->y * 16 / layout->height;
    for (size_t i = 0; i < run->count; i++) {
        const uint64_t x = run->x + i;
        for (unsigned c = 0; c < 3 && band < 3; c++)
            run->values[c][i] = band < 2 ? 0.75 * (bars[x * 8 / layout->width] >> (2 - c) & 1)
                                         : (double)x / (double)pxl_max(layout->width - 1, 1);
        run->values[PXL_RUN_ALPHA][i] = 1;
    }
    if (band >= 3)
        paint_texture(run);
}

static pxl_status paint(pxl_decoder *decoder, const pxl_image_desc *layout)
{
    pxl_pixel_run run = {0};
    while (pxl_run_advance(&run, layout)) {
        if (run.x == 0)
            PXL_TRY(pxl_cancel_check(&decoder->reader.cancel));
        paint_run(&run, layout);
        pxl_run_from_rgb(&run, layout);
        pxl_run_store(&run, layout);
    }
    return PXL_OK;
}

static pxl_status open_test(pxl_decoder *decoder)
{
    const pxl_source_options *options = decoder->options;
    test_picture *self = decoder->state = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("the test picture");
    self->shape.width = options->width ? options->width : DEFAULT_WIDTH;
    self->shape.height = options->height ? options->height : DEFAULT_HEIGHT;
    self->shape.format = options->format ? options->format : PXL_FORMAT_YUV420P;
    decoder->endless = true;
    decoder->live = options->fps > 0;
    return PXL_OK;
}

static double due_time(const pxl_decoder *decoder, uint64_t position)
{
    const test_picture *self = decoder->state;
    return self->paced_since + (double)(position - self->first_paced) / decoder->options->fps;
}

static bool test_is_behind(const pxl_decoder *decoder, unsigned frames)
{
    const test_picture *self = decoder->state;
    return self->painted && pxl_seconds() >= due_time(decoder, decoder->position + frames);
}

/* Sleeps until the next frame is due, or for at most `seconds`. Returns whether it is due. */
static bool wait_test(pxl_decoder *decoder, double seconds)
{
    const test_picture *self = decoder->state;
    if (!decoder->live || !self->painted)
        return true;
    const double due = due_time(decoder, decoder->position);
    const double nap = fmin(due - pxl_seconds(), seconds);
    if (nap > 0)
        nanosleep(&(struct timespec){(time_t)nap, (long)((nap - floor(nap)) * 1e9)}, NULL);
    return pxl_seconds() >= due;
}

static void copy_scrolled(const pxl_image_desc *to, const pxl_image_desc *from, uint64_t position)
{
    for (unsigned plane = 0; plane < pxl_format_describe(to->format)->plane_count; plane++) {
        const uint64_t rows = pxl_format_rows(to->format, plane, to->height);
        const uint64_t row_bytes = pxl_format_row_bytes(to->format, plane, to->width);
        const uint64_t scroll =
            pxl_format_rows(to->format, plane, position * ROWS_PER_FRAME % to->height);
        for (uint64_t y = 0; y < rows; y++)
            memcpy(pxl_row(to, plane, (y + scroll) % rows), pxl_row(from, plane, y), row_bytes);
    }
}

/* Pinning a frame holds up every stream on the device, so like a camera this gets its buffers
 * before it starts: those that wait, the caller's, and the one being made. */
static pxl_status stock_pool(pxl_decoder *decoder)
{
    const test_picture *self = decoder->state;
    pxl_frame *frames[PXL_LIVE_FRAMES_WAITING + 2] = {0};
    const uint64_t count =
        pxl_min(PXL_COUNT(frames),
                decoder->options->max_frames ? decoder->options->max_frames : UINT64_MAX);
    pxl_status status = PXL_OK;
    for (size_t i = 0; i < count && status == PXL_OK; i++)
        status = pxl_decoder_new_frame(decoder, &self->shape, 0, &frames[i]);
    for (size_t i = 0; i < count; i++)
        pxl_frame_release(&frames[i]);
    return status;
}

static pxl_status read_test(pxl_decoder *decoder, pxl_frame **frame)
{
    test_picture *self = decoder->state;
    while (!wait_test(decoder, LONGEST_NAP))
        PXL_TRY(pxl_cancel_check(&decoder->reader.cancel));
    if (!self->painted) {
        PXL_TRY(pxl_decoder_new_frame(decoder, &self->shape, 0, frame));
        PXL_TRY(paint(decoder, &(*frame)->layout));
        self->painted = *frame;
        *frame = NULL;
        if (decoder->live)
            PXL_TRY(stock_pool(decoder));
        self->first_paced = decoder->position;
        self->paced_since = pxl_seconds();
    }
    if (decoder->position == 0 && !decoder->live) {
        *frame = pxl_frame_retain(self->painted);
    } else {
        PXL_TRY(pxl_decoder_new_frame(decoder, &self->shape, 0, frame));
        copy_scrolled(&(*frame)->layout, &self->painted->layout, decoder->position);
    }
    (*frame)->facts.is_video = true;
    (*frame)->facts.info.range_assumed = false;
    (*frame)->facts.info.matrix_assumed = false;
    return PXL_OK;
}

static pxl_status skip_test(pxl_decoder *decoder)
{
    (void)decoder;
    return PXL_OK;
}

static void close_test(pxl_decoder *decoder)
{
    test_picture *self = decoder->state;
    if (self)
        pxl_frame_release(&self->painted);
    free(self);
}

const pxl_input_format pxl_test_input = {
    .name = "test",
    .open = open_test,
    .read = read_test,
    .skip = skip_test,
    .wait = wait_test,
    .is_behind = test_is_behind,
    .close = close_test,
};
