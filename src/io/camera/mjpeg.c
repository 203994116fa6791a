#include "io/camera/mjpeg.h"

#include "base/error.h"
#include "jpeg/tables.h"

#include <stdlib.h>
#include <string.h>

enum {
    BASELINE_FRAME = 0xC0,
    PROGRESSIVE_FRAME = 0xC2,
    HUFFMAN_TABLE = 0xC4,
    FIRST_RESTART = 0xD0,
    START_OF_IMAGE = 0xD8,
    END_OF_IMAGE = 0xD9,
    START_OF_SCAN = 0xDA,
};

#define TABLE_HEADER_BYTES 5
#define MOST_TABLE_BYTES (JPEG_TABLES * (TABLE_HEADER_BYTES + sizeof(jpeg_table)))

typedef struct outline {
    size_t first_scan; /* where its marker is */
    size_t end;
    bool has_tables; /* before that scan */
    pxl_image_desc shape;
} outline;

static unsigned big_word(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

/* Passes over coded data and fill bytes to the next marker that is not a restart. */
static bool find_marker(pxl_bytes frame, size_t *position)
{
    for (size_t at = *position; at + 1 < frame.size; at++) {
        const uint8_t *found = memchr(frame.data + at, 0xFF, frame.size - 1 - at);
        if (!found)
            break;
        at = (size_t)(found - frame.data);
        if (found[1] != 0 && found[1] != 0xFF && (found[1] & ~7) != FIRST_RESTART) {
            *position = at;
            return true;
        }
    }
    return false;
}

static void note_segment(const uint8_t *segment, size_t position, outline *found)
{
    const unsigned code = segment[1];
    if (found->first_scan)
        return;
    if (code == START_OF_SCAN)
        found->first_scan = position;
    found->has_tables |= code == HUFFMAN_TABLE;
    if (code >= BASELINE_FRAME && code <= PROGRESSIVE_FRAME && big_word(segment + 2) >= 8)
        found->shape =
            (pxl_image_desc){.height = big_word(segment + 5),
                             .width = big_word(segment + 7),
                             .format = segment[9] == 1 ? PXL_FORMAT_GRAY8 : PXL_FORMAT_RGB8};
}

/* A second start means that the camera lost the end of one frame and ran on into the next. */
static bool trace(pxl_bytes frame, outline *found)
{
    if (frame.size < 2 || frame.data[0] != 0xFF || frame.data[1] != START_OF_IMAGE)
        return false;
    for (size_t at = 2; find_marker(frame, &at);) {
        const uint8_t *segment = frame.data + at;
        if (segment[1] == END_OF_IMAGE) {
            found->end = at + 2;
            return found->first_scan && found->shape.width && found->shape.height;
        }
        const size_t left = frame.size - at - 2;
        if (segment[1] == START_OF_IMAGE || left < 2 || big_word(segment + 2) > left)
            break;
        note_segment(segment, at, found);
        at += 2 + big_word(segment + 2);
    }
    return false;
}

static uint8_t *put_standard_tables(uint8_t *next)
{
    for (unsigned i = 0; i < JPEG_TABLES; i++) {
        const jpeg_table *table = &pxl_jpeg_standard_tables[i];
        const size_t size = JPEG_LONGEST_CODE + pxl_jpeg_value_count(table);
        const uint8_t header[TABLE_HEADER_BYTES] = {0xFF, HUFFMAN_TABLE, (size + 3) >> 8,
                                                    (size + 3) & 0xFF, i % 2 << 4 | i / 2};
        memcpy(next, header, sizeof header);
        memcpy(next + sizeof header, table, size);
        next += sizeof header + size;
    }
    return next;
}

pxl_status pxl_mjpeg_complete(pxl_bytes frame, pxl_bytes *file, pxl_image_desc *shape)
{
    outline found = {0};
    if (!trace(frame, &found))
        return PXL_FAIL(PXL_ERROR_DATA, "they are not whole JPEG images");
    uint8_t *copy = malloc(found.end + MOST_TABLE_BYTES);
    if (!copy)
        return PXL_OUT_OF_MEMORY("a camera's frame");
    memcpy(copy, frame.data, found.first_scan);
    uint8_t *scans = copy + found.first_scan;
    if (!found.has_tables)
        scans = put_standard_tables(scans);
    const size_t scan_bytes = found.end - found.first_scan;
    memcpy(scans, frame.data + found.first_scan, scan_bytes);
    *file = (pxl_bytes){copy, (size_t)(scans - copy) + scan_bytes};
    *shape = found.shape;
    return PXL_OK;
}
