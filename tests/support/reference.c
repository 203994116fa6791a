#include "support/reference.h"

#include "base/checked.h"
#include "jpeg/frame.h"

#include <stdio.h>

#include <jpeglib.h>

static pxl_subsampling subsampling_of(const pxl_format_info *format, pxl_subsampling wanted)
{
    if (format->model == PXL_MODEL_GRAY)
        return PXL_SUBSAMPLING_GRAY;
    if (wanted || format->model == PXL_MODEL_RGB)
        return wanted ? wanted : PXL_SUBSAMPLING_420;
    return PXL_SUBSAMPLING_444 + format->components[1].shift_x + format->components[1].shift_y;
}

/* Full-range RGB, grey and BT.601 need nothing of ours. For the rest this applies our matrix, which
 * tests/jpeg/color.c holds to the exact one. */
static unsigned sample_for_libjpeg(const picture *made, const pxl_format_info *format,
                                   unsigned component, uint32_t x, uint32_t y)
{
    if (made->desc.range == PXL_RANGE_FULL && format->bits == 8 &&
        (format->model != PXL_MODEL_YUV || made->desc.matrix == PXL_MATRIX_BT601))
        return picture_get(made, component, x, y);
    const i32 *weights = pxl_jpeg_color(made->image)->weights[component];
    int sum = weights[3];
    for (unsigned i = 0; i < pxl_min(format->component_count, 3); i++)
        sum += weights[i] * (int)pxl_min(picture_get(made, i, x, y), (1U << format->bits) - 1);
    return sum < 0 ? 0 : (unsigned)pxl_min(sum >> 16, 255);
}

static void make_scanline(const picture *made, pxl_subsampling subsampling, uint32_t y,
                          uint8_t *line)
{
    const pxl_format_info *format = pxl_format_describe(made->spec.format);
    const unsigned components = format->model == PXL_MODEL_GRAY ? 1 : 3;
    /* 4:2:2 to 4:2:0 halves the height alone, which rounds differently from halving both ways. */
    const bool halves_height = subsampling == PXL_SUBSAMPLING_420 && format->components[1].shift_x;
    const uint32_t partner = pxl_min(y ^ 1, made->spec.height - 1);
    for (uint32_t x = 0; x < made->spec.width; x++) {
        for (unsigned i = 0; i < components; i++) {
            unsigned sample = sample_for_libjpeg(made, format, i, x, y);
            if (i > 0 && halves_height)
                sample = (sample + sample_for_libjpeg(made, format, i, x, partner) + 1) / 2;
            *line++ = (uint8_t)sample;
        }
    }
}

static void configure(j_compress_ptr jpeg, const picture *made, const pxl_jpeg_options *options,
                      pxl_subsampling subsampling)
{
    const pxl_color_model model = pxl_format_describe(made->spec.format)->model;
    const bool is_rgb = model == PXL_MODEL_RGB && made->desc.range == PXL_RANGE_FULL;
    jpeg->image_width = made->spec.width;
    jpeg->image_height = made->spec.height;
    jpeg->input_components = model == PXL_MODEL_GRAY ? 1 : 3;
    jpeg->in_color_space = model == PXL_MODEL_GRAY ? JCS_GRAYSCALE : is_rgb ? JCS_RGB : JCS_YCbCr;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, options->quality ? options->quality : 90, TRUE);
    jpeg->optimize_coding = options->optimize;
    jpeg->restart_interval = options->restart_interval;
    if (subsampling == PXL_SUBSAMPLING_GRAY) {
        jpeg_set_colorspace(jpeg, JCS_GRAYSCALE);
    } else {
        jpeg->comp_info[0].h_samp_factor = subsampling == PXL_SUBSAMPLING_444 ? 1 : 2;
        jpeg->comp_info[0].v_samp_factor = subsampling == PXL_SUBSAMPLING_420 ? 2 : 1;
    }
}

pxl_bytes reference_jpeg(const picture *made, const pxl_jpeg_options *options)
{
    const pxl_jpeg_options given = options ? *options : (pxl_jpeg_options){0};
    const pxl_subsampling subsampling =
        subsampling_of(pxl_format_describe(made->spec.format), given.subsampling);
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    configure(&jpeg, made, &given, subsampling);
    jpeg_start_compress(&jpeg, TRUE);
    for (size_t i = 0; i < given.marker_count; i++)
        jpeg_write_marker(&jpeg, (int)given.markers[i].code, given.markers[i].payload.data,
                          given.markers[i].payload.size);
    if (given.icc_profile.size)
        jpeg_write_icc_profile(&jpeg, given.icc_profile.data, given.icc_profile.size);
    uint8_t *line = allocate_or_fail((size_t)made->spec.width * 3);
    const bool is_plain =
        made->desc.range == PXL_RANGE_FULL &&
        (made->spec.format == PXL_FORMAT_GRAY8 || made->spec.format == PXL_FORMAT_RGB8);
    for (uint32_t y = 0; y < made->spec.height; y++) {
        uint8_t *row =
            is_plain ? (uint8_t *)made->desc.planes[0] + made->desc.pitches[0] * y : line;
        if (!is_plain)
            make_scanline(made, subsampling, y, line);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(line);
    return (pxl_bytes){data, size};
}

bool same_bytes(pxl_bytes a, pxl_bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

void assert_file_is_right(pxl_bytes file, const picture *made, const pxl_jpeg_options *options)
{
    const pxl_bytes expected = reference_jpeg(made, options);
    if (!same_bytes(file, expected)) {
        const picture_spec *spec = &made->spec;
        const pxl_jpeg_options given = options ? *options : (pxl_jpeg_options){0};
        size_t at = 0;
        while (at < pxl_min(file.size, expected.size) && file.data[at] == expected.data[at])
            at++;
        FAIL("%ux%u %s on the %s (matrix %d, range %d, content %d, seed %llu, padding %u, offset "
             "%u, "
             "bottom-up %d; quality %d, subsampling %d, optimize %d, restart %u): %zu bytes for "
             "libjpeg's %zu, differing from byte %zu",
             spec->width, spec->height, pxl_format_describe(spec->format)->name,
             made->device ? "device" : "host", spec->matrix, spec->range, spec->content,
             (unsigned long long)spec->seed, spec->padding, spec->offset, spec->is_bottom_up,
             given.quality, given.subsampling, given.optimize, given.restart_interval, file.size,
             expected.size, at);
    }
    free((void *)expected.data);
}

void assert_encodes_right(pxl_jpeg_encoder *encoder, const picture *made,
                          const pxl_jpeg_options *options)
{
    pxl_bytes file;
    assert_ok(pxl_jpeg_encode(encoder, made->image, options, &file));
    assert_file_is_right(file, made, options);
}

void assert_spec_encodes_right(pxl_device *device, pxl_jpeg_encoder *encoder, picture_spec spec,
                               const pxl_jpeg_options *options)
{
    picture made = picture_make(spec);
    assert_encodes_right(encoder, &made, options);
    picture_move_to(&made, device);
    pxl_bytes file;
    assert_ok(pxl_jpeg_submit(encoder, made.image, options));
    assert_ok(pxl_jpeg_receive(encoder, &file));
    assert_file_is_right(file, &made, options);
    picture_free(&made);
}

uint8_t *decode_jpeg(pxl_bytes file)
{
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = JCS_RGB;
    jpeg_start_decompress(&jpeg);
    const size_t pitch = (size_t)jpeg.output_width * 3;
    uint8_t *pixels = allocate_or_fail(pitch * jpeg.output_height);
    while (jpeg.output_scanline < jpeg.output_height)
        jpeg_read_scanlines(&jpeg, (JSAMPROW[]){pixels + pitch * jpeg.output_scanline}, 1);
    jpeg_finish_decompress(&jpeg);
    jpeg_destroy_decompress(&jpeg);
    assert_int_equal(errors.num_warnings, 0);
    return pixels;
}
