/* Whole TIFF files: what we make of the tags that libtiff hands over. */
#include "fuzz.h"

#include <string.h>

enum {
    WIDTH = 256,
    HEIGHT,
    BITS,
    COMPRESSION,
    PHOTOMETRIC = 262,
    FILL_ORDER = 266
};
enum {
    OFFSETS = 273,
    ORIENTATION,
    SAMPLES = 277,
    ROWS,
    COUNTS,
    PLANAR = 284
};
enum {
    TILE_WIDTH = 322,
    TILE_HEIGHT,
    TILE_OFFSETS,
    TILE_COUNTS,
    EXTRA = 338,
    FORMAT
};

#define PIXELS_AT 8
#define PIXEL_BYTES 256

/* One directory of tags with one 16-bit value each; the list ends with 0. */
static void add_tagged_seed(const uint16_t *tags)
{
    uint16_t words[256] = {0x4949, 42, PIXELS_AT + PIXEL_BYTES};
    uint16_t *count = &words[(PIXELS_AT + PIXEL_BYTES) / 2];
    uint16_t *next = count + 1;
    for (; *tags; tags += 2, next += 6, ++*count)
        memcpy(next, (uint16_t[]){tags[0], 3, 1, 0, tags[1]}, 5 * sizeof *next);
    add_seed((pxl_bytes){(const uint8_t *)words, (size_t)(next + 2 - words) * sizeof *words});
}

void make_seeds(void)
{
    add_written_seed("tiff", PXL_FORMAT_RGB16);
    add_tagged_seed((uint16_t[]){WIDTH,       3, HEIGHT,     2, BITS,    64,        COMPRESSION, 1,
                                 PHOTOMETRIC, 1, FILL_ORDER, 1, OFFSETS, PIXELS_AT, ORIENTATION, 6,
                                 SAMPLES,     2, ROWS,       2, COUNTS,  96,        PLANAR,      1,
                                 EXTRA,       1, FORMAT,     3, 0});
    add_tagged_seed((uint16_t[]){WIDTH, 9, HEIGHT, 5, BITS, 8, COMPRESSION, 32773, PHOTOMETRIC, 5,
                                 OFFSETS, PIXELS_AT, SAMPLES, 4, COUNTS, PIXEL_BYTES, 0});
    add_tagged_seed((uint16_t[]){WIDTH, 9, HEIGHT, 5, BITS, 1, PHOTOMETRIC, 0, SAMPLES, 3,
                                 TILE_WIDTH, 16, TILE_HEIGHT, 16, TILE_OFFSETS, PIXELS_AT,
                                 TILE_COUNTS, PIXEL_BYTES, 0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Anything else would go to another format. */
    if (size < 4 || memcmp(data, "II*", 4) != 0)
        return 0;
    const char *path = as_file(data, size);
    const pxl_source_options options = {sizeof options, .max_frame_bytes = 1 << 18};
    pxl_source *source;
    pxl_status status = pxl_source_open(path, &options, &source);
    for (pxl_frame *frame = NULL; status == PXL_OK; pxl_frame_release(&frame))
        status = pxl_source_read(source, &frame);
    pxl_source_close(&source);
    CHECK(status == PXL_END || status == PXL_ERROR_DATA || status == PXL_ERROR_UNSUPPORTED);
    CHECK(status == PXL_END || strncmp(pxl_last_error(), path, strlen(path)) == 0);
    return 0;
}
