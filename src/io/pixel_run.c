#include "io/pixel_run.h"

#include "base/checked.h"
#include "io/frame.h"

#include <string.h>

/* A sample is zero + value * span. */
typedef struct scale {
    double zero;
    double span;
} scale;

typedef struct weights {
    double red;
    double green;
    double blue;
} weights;

/* Grey has no matrix, and is weighted as in JPEG. */
static const weights luma_weights[] = {
    [PXL_MATRIX_DEFAULT] = {0.299, 0.587, 0.114},
    [PXL_MATRIX_BT601] = {0.299, 0.587, 0.114},
    [PXL_MATRIX_BT709] = {0.2126, 0.7152, 0.0722},
    [PXL_MATRIX_BT2020] = {0.2627, 0.6780, 0.0593},
};

bool pxl_run_advance(pxl_pixel_run *run, const pxl_image_desc *layout)
{
    run->x += run->count;
    if (run->x == layout->width) {
        run->x = 0;
        run->y++;
    }
    run->count = pxl_min(layout->width - run->x, PXL_RUN_LENGTH);
    return run->y < layout->height;
}

static unsigned index_in_run(const pxl_format_info *format, unsigned component)
{
    return format->has_alpha && component + 1 == format->component_count ? PXL_RUN_ALPHA
                                                                         : component;
}

pxl_interval pxl_range_of_type(const pxl_format_info *format)
{
    const pxl_sample_type type = format->sample_type;
    const double count = (double)(UINT64_C(1) << format->bits);
    const double low = type == PXL_SAMPLE_I16 || type == PXL_SAMPLE_I32 ? -count / 2 : 0;
    return (pxl_interval){low, type == PXL_SAMPLE_F32 ? 1 : low + count - 1};
}

static scale scale_of(const pxl_format_info *format, pxl_range range, unsigned index)
{
    const pxl_interval whole = pxl_range_of_type(format);
    const double span = whole.high - whole.low;
    const double unit = format->sample_type == PXL_SAMPLE_F32 ? 1 / 255.0 : (span + 1) / 256;
    const bool is_chroma = format->model == PXL_MODEL_YUV && index > 0;
    if (range == PXL_RANGE_LIMITED && index != PXL_RUN_ALPHA)
        return is_chroma ? (scale){128 * unit, 224 * unit}
                         : (scale){whole.low + 16 * unit, 219 * unit};
    return (scale){is_chroma ? 128 * unit : whole.low, span};
}

typedef union wide_sample {
    uint32_t natural;
    int32_t integer;
    float real;
} wide_sample;

static inline double load_sample(const pxl_format_info *format, const uint8_t *bytes)
{
    if (format->sample_bytes == 1)
        return *bytes;
    if (format->sample_type == PXL_SAMPLE_U16)
        return pxl_load_word(bytes) >> format->bit_shift;
    if (format->sample_type == PXL_SAMPLE_I16)
        return (int16_t)pxl_load_word(bytes);
    wide_sample sample;
    memcpy(&sample, bytes, sizeof sample);
    if (format->sample_type == PXL_SAMPLE_F32)
        return sample.real;
    return format->sample_type == PXL_SAMPLE_U32 ? (double)sample.natural : (double)sample.integer;
}

/* `above` counts from the type's lowest sample, so that truncating it rounds down. */
static inline void store_sample(const pxl_format_info *format, pxl_interval whole, double value,
                                uint8_t *bytes)
{
    const double above = value - whole.low + PXL_ROUNDING_HALF;
    const double most = whole.high - whole.low;
    wide_sample sample = {(uint32_t)(above > most ? most
                                     : above > 0  ? above
                                                  : 0) +
                          (uint32_t)(int32_t)whole.low};
    if (format->sample_bytes == 1) {
        *bytes = (uint8_t)sample.natural;
    } else if (format->sample_bytes == 2) {
        pxl_store_word(bytes, sample.natural << format->bit_shift);
    } else {
        if (format->sample_type == PXL_SAMPLE_F32)
            sample.real = value > 1 ? 1 : value > 0 ? (float)value : 0;
        memcpy(bytes, &sample, sizeof sample);
    }
}

void pxl_run_load(pxl_pixel_run *run, const pxl_image_desc *layout, pxl_interval shown)
{
    const pxl_format_info *format = pxl_format_describe(layout->format);
    for (unsigned c = 0; c < format->component_count; c++) {
        const pxl_component at = format->components[c];
        const unsigned index = index_in_run(format, c);
        const scale by = shown.low != shown.high && index != PXL_RUN_ALPHA
                             ? (scale){shown.low, shown.high - shown.low}
                             : scale_of(format, layout->range, index);
        const double reciprocal = 1 / by.span;
        const uint8_t *row = pxl_row(layout, at.plane, run->y >> at.shift_y) + at.offset;
        double *values = run->values[index];
        for (size_t i = 0; i < run->count; i++) {
            const uint8_t *bytes = row + ((run->x + i) >> at.shift_x) * at.step;
            values[i] = (load_sample(format, bytes) - by.zero) * reciprocal;
        }
    }
    for (size_t i = 0; !format->has_alpha && i < run->count; i++)
        run->values[PXL_RUN_ALPHA][i] = 1;
}

/* A packed row of odd width ends in a luma sample that belongs to no pixel. */
static void fill_spare_luma(const pxl_pixel_run *run, const pxl_image_desc *layout)
{
    const pxl_format_info *format = pxl_format_describe(layout->format);
    const pxl_component luma = format->components[0];
    if (format->model != PXL_MODEL_YUV || format->plane_count > 1 || layout->width % 2 == 0 ||
        run->x + run->count < layout->width)
        return;
    uint8_t *last = pxl_row(layout, 0, run->y) + luma.offset + (layout->width - 1) * luma.step;
    last[luma.step] = *last;
}

void pxl_run_store(const pxl_pixel_run *run, const pxl_image_desc *layout)
{
    const pxl_format_info *format = pxl_format_describe(layout->format);
    const pxl_interval whole = pxl_range_of_type(format);
    for (unsigned c = 0; c < format->component_count; c++) {
        const pxl_component at = format->components[c];
        if (run->y % (1U << at.shift_y) != 0)
            continue;
        const scale by = scale_of(format, layout->range, index_in_run(format, c));
        const double *values = run->values[index_in_run(format, c)];
        uint8_t *bytes = pxl_row(layout, at.plane, run->y >> at.shift_y) + at.offset +
                         (run->x >> at.shift_x) * at.step;
        for (size_t i = 0; i < run->count; i += 1U << at.shift_x, bytes += at.step)
            store_sample(format, whole, by.zero + values[i] * by.span, bytes);
    }
    fill_spare_luma(run, layout);
}

void pxl_run_to_rgb(pxl_pixel_run *run, const pxl_image_desc *layout)
{
    const pxl_color_model model = pxl_format_describe(layout->format)->model;
    for (unsigned c = 1; model == PXL_MODEL_GRAY && c < 3; c++)
        memcpy(run->values[c], run->values[0], run->count * sizeof(double));
    if (model != PXL_MODEL_YUV)
        return;
    const weights by = luma_weights[layout->matrix];
    for (size_t i = 0; i < run->count; i++) {
        const double luma = run->values[0][i];
        const double blue = luma + 2 * (1 - by.blue) * run->values[1][i];
        const double red = luma + 2 * (1 - by.red) * run->values[2][i];
        run->values[0][i] = red;
        run->values[1][i] = (luma - by.red * red - by.blue * blue) / by.green;
        run->values[2][i] = blue;
    }
}

void pxl_run_from_rgb(pxl_pixel_run *run, const pxl_image_desc *layout)
{
    if (pxl_format_describe(layout->format)->model == PXL_MODEL_RGB)
        return;
    const weights by = luma_weights[layout->matrix];
    for (size_t i = 0; i < run->count; i++) {
        const double red = run->values[0][i];
        const double blue = run->values[2][i];
        const double luma = by.red * red + by.green * run->values[1][i] + by.blue * blue;
        run->values[0][i] = luma;
        run->values[1][i] = (blue - luma) * (0.5 / (1 - by.blue));
        run->values[2][i] = (red - luma) * (0.5 / (1 - by.red));
    }
}
