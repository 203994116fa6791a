/* libjpeg-turbo alone, on full-range 4:2:0 planes through its raw-data interface. */
#include "race.h"

#include <math.h>
#include <string.h>

#include <jpeglib.h>

typedef struct worker {
    const workload *work;
    unsigned char *buffer;
    unsigned long size;
} worker;

static void *create(const workload *work)
{
    worker *self = must_allocate(sizeof *self);
    *self = (worker){work, must_allocate((size_t)work->image_bytes), 0};
    return self;
}

static void encode_image(worker *self, const pxl_image_desc *desc)
{
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    self->size = (unsigned long)self->work->image_bytes;
    jpeg_mem_dest(&jpeg, &self->buffer, &self->size);
    jpeg.image_width = desc->width;
    jpeg.image_height = desc->height;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_YCbCr;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, self->work->what->quality, TRUE);
    jpeg.optimize_coding = self->work->what->optimize;
    jpeg.raw_data_in = TRUE;
    jpeg_start_compress(&jpeg, TRUE);
    for (int64_t top = 0; top < (int64_t)desc->height; top += 16) {
        JSAMPROW rows[3][16];
        for (int plane = 0; plane < 3; plane++)
            for (int64_t y = 0; y < (plane ? 8 : 16); y++)
                rows[plane][y] = (uint8_t *)desc->planes[plane] +
                                 ((plane ? top / 2 : top) + y) * desc->pitches[plane];
        jpeg_write_raw_data(&jpeg, (JSAMPARRAY[]){rows[0], rows[1], rows[2]}, 16);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
}

static size_t encode(void *argument, size_t first, size_t count)
{
    worker *self = argument;
    for (size_t i = 0; i < count; i++) {
        const pxl_image_desc desc = describe(self->work->images[(first + i) % self->work->count]);
        encode_image(self, &desc);
    }
    return count;
}

static void check(void *argument)
{
    worker *self = argument;
    const pxl_bytes expected = self->work->first_file;
    encode(self, 0, 1);
    if (self->size != expected.size || memcmp(self->buffer, expected.data, expected.size) != 0)
        STOP("%s: libjpeg-turbo alone gives another file", self->work->what->name);
}

static void destroy(void *argument)
{
    free(((worker *)argument)->buffer);
    free(argument);
}

const contender libjpeg_contender = {create, encode, check, destroy};

static uint8_t *decode_luma(pxl_bytes file, size_t *size)
{
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(&jpeg);
    const size_t width = jpeg.output_width;
    *size = width * jpeg.output_height;
    uint8_t *pixels = must_allocate(*size);
    while (jpeg.output_scanline < jpeg.output_height)
        jpeg_read_scanlines(&jpeg, (JSAMPROW[]){pixels + width * jpeg.output_scanline}, 1);
    jpeg_destroy_decompress(&jpeg);
    return pixels;
}

double decoded_psnr(pxl_bytes a, pxl_bytes b)
{
    size_t size;
    size_t other_size;
    uint8_t *first = decode_luma(a, &size);
    uint8_t *second = decode_luma(b, &other_size);
    uint64_t squares = 1;
    for (size_t i = 0; i < size && size == other_size; i++)
        squares += (uint64_t)(first[i] - second[i]) * (uint64_t)(first[i] - second[i]);
    free(first);
    free(second);
    return size == other_size ? 10 * log10(255.0 * 255 * (double)size / (double)squares) : 0;
}
