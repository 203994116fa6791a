/* The header is written backward from the data, whose place is fixed before the size of optimised
 * tables is known. */
#include "jpeg/header.h"

#include "jpeg/tables.h"

#include <string.h>

enum {
    START_OF_FRAME = 0xc0,
    HUFFMAN_TABLE = 0xc4,
    START_OF_SCAN = 0xda,
    QUANTIZATION_TABLE = 0xdb,
    RESTART_INTERVAL = 0xdd,
};

static uint8_t *prepend(uint8_t *start, const void *bytes, size_t size)
{
    return size ? memcpy(start - size, bytes, size) : start;
}

/* Makes a segment of the bytes from `start` to `end`. */
static uint8_t *prepend_marker(uint8_t *start, const uint8_t *end, uint8_t marker)
{
    const size_t length = (size_t)(end - start) + 2;
    return prepend(start, (const uint8_t[]){0xff, marker, length >> 8, length}, 4);
}

static uint8_t *prepend_segment(uint8_t *end, uint8_t marker, const uint8_t *bytes, size_t size)
{
    return prepend_marker(prepend(end, bytes, size), end, marker);
}

static uint8_t *prepend_table(uint8_t *end, uint8_t marker, uint8_t id, const void *table,
                              size_t size)
{
    return prepend_marker(prepend(prepend(end, table, size), &id, 1), end, marker);
}

uint8_t *pxl_jpeg_write_header(uint8_t *data, const pxl_jpeg_frame *frame,
                               const pxl_jpeg_settings *settings, const jpeg_table *tables)
{
    static const uint8_t preamble[PXL_JPEG_PREAMBLE_BYTES] = {
        0xff, 0xd8, 0xff, 0xe0, 0, 16, 'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1, 0, 0};
    static const uint8_t gray_scan[] = {1, 1, 0x00, 0, 63, 0};
    static const uint8_t color_scan[] = {3, 1, 0x00, 2, 0x11, 3, 0x11, 0, 63, 0};
    const size_t table_sets = frame->has_chroma ? 2 : 1;
    const size_t components = frame->has_chroma ? 3 : 1;

    uint8_t *start = frame->has_chroma
                         ? prepend_segment(data, START_OF_SCAN, color_scan, sizeof color_scan)
                         : prepend_segment(data, START_OF_SCAN, gray_scan, sizeof gray_scan);
    const uint32_t restart = settings->restart_interval;
    if (restart)
        start =
            prepend_segment(start, RESTART_INTERVAL, (const uint8_t[]){restart >> 8, restart}, 2);
    for (size_t i = 2 * table_sets; i-- > 0;)
        start = prepend_table(start, HUFFMAN_TABLE, i % 2 << 4 | i / 2, &tables[i],
                              JPEG_LONGEST_CODE + pxl_jpeg_value_count(&tables[i]));

    const uint64_t width = frame->image.width;
    const uint64_t height = frame->image.height;
    const uint8_t sampling = 0x10 << frame->shift_x | 1 << frame->shift_y;
    /* clang-format off */
    const uint8_t description[] = {8, height >> 8, height, width >> 8, width, components,
                                   1, sampling, 0,   2, 0x11, 1,   3, 0x11, 1};
    /* clang-format on */
    start = prepend_segment(start, START_OF_FRAME, description, 6 + 3 * components);

    const uint8_t *quantizers = pxl_jpeg_quantizers(settings->quality);
    for (size_t i = table_sets; i-- > 0;)
        start = prepend_table(start, QUANTIZATION_TABLE, i, quantizers + 64 * i, 64);
    start = prepend(start, settings->metadata, settings->metadata_size);
    return prepend(start, preamble, sizeof preamble);
}
