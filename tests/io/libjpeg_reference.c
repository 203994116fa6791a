#include "io/libjpeg_reference.h"

#include <stdio.h>

#include <jpeglib.h>

static pxl_bytes copy_and_free(uint8_t *data, size_t size)
{
    const pxl_bytes copy = joined((pxl_bytes){data, size}, (pxl_bytes){0});
    free(data);
    return copy;
}

static void write_planes(struct jpeg_compress_struct *jpeg, const reference_image *image)
{
    const size_t width = image->width;
    const size_t area = width * image->height;
    uint8_t *luma = (uint8_t *)image->pixels.data;
    for (size_t top = 0; top < image->height; top += 16) {
        JSAMPROW rows[3][16];
        for (size_t y = 0; y < 16; y++) {
            rows[0][y] = luma + (top + y) * width;
            rows[1][y / 2] = luma + area + (top + y) / 2 * (width / 2);
            rows[2][y / 2] = rows[1][y / 2] + area / 4;
        }
        jpeg_write_raw_data(jpeg, (JSAMPARRAY[]){rows[0], rows[1], rows[2]}, 16);
    }
}

static void describe(struct jpeg_compress_struct *jpeg, const reference_image *image)
{
    jpeg->image_width = image->width;
    jpeg->image_height = image->height;
    jpeg->input_components = (int)image->channels;
    jpeg->in_color_space = image->is_yuv420       ? JCS_YCbCr
                           : image->channels == 1 ? JCS_GRAYSCALE
                           : image->channels == 3 ? JCS_RGB
                                                  : JCS_CMYK;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, image->quality ? image->quality : 90, TRUE);
    jpeg->raw_data_in = image->is_yuv420;
    jpeg->optimize_coding = image->optimize;
    jpeg->restart_interval = image->restart_interval;
    if (image->full_chroma)
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    if (image->progressive)
        jpeg_simple_progression(jpeg);
}

pxl_bytes reference_encode(reference_image image)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *file = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &file, &size);
    describe(&jpeg, &image);
    jpeg_start_compress(&jpeg, TRUE);
    if (image.app1.size > 0)
        jpeg_write_marker(&jpeg, JPEG_APP0 + 1, image.app1.data, (unsigned)image.app1.size);
    if (image.profile.size > 0)
        jpeg_write_icc_profile(&jpeg, image.profile.data, (unsigned)image.profile.size);
    if (image.is_yuv420)
        write_planes(&jpeg, &image);
    for (size_t y = jpeg.next_scanline; y < image.height; y++) {
        JSAMPROW row = (JSAMPROW)image.pixels.data + y * image.width * image.channels;
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return copy_and_free(file, size);
}

reference_image reference_decode(pxl_bytes file)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
    jpeg_save_markers(&jpeg, JPEG_APP0 + 2, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
    reference_image image = {.width = jpeg.image_width,
                             .height = jpeg.image_height,
                             .channels = (unsigned)jpeg.num_components};
    JOCTET *profile;
    unsigned profile_size;
    if (jpeg_read_icc_profile(&jpeg, &profile, &profile_size))
        image.profile = copy_and_free(profile, profile_size);
    const jpeg_saved_marker_ptr first = jpeg.marker_list;
    if (first && first->marker == JPEG_APP0 + 1)
        image.app1 = joined((pxl_bytes){first->data, first->data_length}, (pxl_bytes){0});

    const size_t row_bytes = (size_t)image.width * image.channels;
    uint8_t *pixels = scratch_memory(row_bytes * image.height);
    jpeg_start_decompress(&jpeg);
    for (size_t y = 0; y < image.height; y++)
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){pixels + y * row_bytes}, 1);
    jpeg_finish_decompress(&jpeg);
    assert_int_equal(errors.num_warnings, 0);
    jpeg_destroy_decompress(&jpeg);
    image.pixels = (pxl_bytes){pixels, row_bytes * image.height};
    return image;
}
