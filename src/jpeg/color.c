/* The integer matrices that take each kind of input to JPEG's full-range BT.601. */
#include "jpeg/frame.h"

#include <math.h>

#define ONE 65536
#define HALF 32768

/* libjpeg's own numbers, which are not quite the nearest ones. */
static const jpeg_color from_full_rgb = {{
    {19595, 38470, 7471, HALF},
    {-11059, -21709, 32768, 128 * ONE + HALF - 1},
    {32768, -27439, -5329, 128 * ONE + HALF - 1},
}};

typedef struct luma_weights {
    double red;
    double blue;
} luma_weights;

static const luma_weights luma_of[] = {
    [PXL_MATRIX_BT601] = {0.299, 0.114},
    [PXL_MATRIX_BT709] = {0.2126, 0.0722},
    [PXL_MATRIX_BT2020] = {0.2627, 0.0593},
};

static jpeg_color from_limited_rgb;
/* By matrix, whether the range is limited, and whether samples have 10 bits. */
static jpeg_color from_yuv[PXL_MATRIX_BT2020 + 1][2][2];

/* Sets the weights of one input component, of which a unit is this much red, green and blue, and
 * whose zero is at `origin`. */
static void set_input(jpeg_color *color, unsigned input, const double rgb[3], int origin)
{
    const luma_weights jpeg = luma_of[PXL_MATRIX_BT601];
    const double luma =
        jpeg.red * rgb[0] + (1 - jpeg.red - jpeg.blue) * rgb[1] + jpeg.blue * rgb[2];
    const double outputs[3] = {luma, (rgb[2] - luma) / (2 * (1 - jpeg.blue)),
                               (rgb[0] - luma) / (2 * (1 - jpeg.red))};
    for (unsigned i = 0; i < 3; i++) {
        if (input == 0)
            color->weights[i][3] = (i ? 128 * ONE : 0) + HALF;
        color->weights[i][input] = (i32)lround(outputs[i] * ONE);
        color->weights[i][3] -= color->weights[i][input] * origin;
    }
}

static jpeg_color yuv_matrix(luma_weights from, bool is_limited, int bits)
{
    const int step = 1 << (bits - 8);
    const double luma = 255.0 / (is_limited ? 219 * step : 256 * step - 1);
    const double chroma = 255.0 / (is_limited ? 224 * step : 256 * step - 1);
    const double green = 1 - from.red - from.blue;
    const double blue = chroma * 2 * (1 - from.blue);
    const double red = chroma * 2 * (1 - from.red);
    jpeg_color color;
    set_input(&color, 0, (const double[]){luma, luma, luma}, is_limited ? 16 * step : 0);
    set_input(&color, 1, (const double[]){0, -blue * from.blue / green, blue}, 128 * step);
    set_input(&color, 2, (const double[]){red, -red * from.red / green, 0}, 128 * step);
    return color;
}

static void work_out_matrices(void)
{
    for (unsigned input = 0; input < 3; input++) {
        double rgb[3] = {0};
        rgb[input] = 255.0 / 219;
        set_input(&from_limited_rgb, input, rgb, 16);
    }
    for (int matrix = PXL_MATRIX_BT601; matrix <= PXL_MATRIX_BT2020; matrix++)
        for (int is_limited = 0; is_limited < 2; is_limited++)
            for (int is_wide = 0; is_wide < 2; is_wide++)
                from_yuv[matrix][is_limited][is_wide] =
                    yuv_matrix(luma_of[matrix], is_limited, is_wide ? 10 : 8);
}

const jpeg_color *pxl_jpeg_color(const pxl_image *image)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, work_out_matrices);
    const pxl_format_info *format = pxl_format_describe(image->format);
    const bool is_limited = image->range == PXL_RANGE_LIMITED;
    if (format->model == PXL_MODEL_RGB)
        return is_limited ? &from_limited_rgb : &from_full_rgb;
    /* Grey is luma alone, and only in BT.601 does luma take nothing from chroma. */
    const pxl_matrix matrix = format->model == PXL_MODEL_GRAY ? PXL_MATRIX_BT601 : image->matrix;
    return &from_yuv[matrix][is_limited][format->bits > 8];
}
