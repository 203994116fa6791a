#include "io/convert.h"

#include "io/plain_rows.h"

#include <math.h>

/* As `shown`, this loads samples as they are. */
#define STORED ((pxl_interval){0, 1})

static unsigned color_count(const pxl_format_info *format)
{
    return format->component_count - format->has_alpha;
}

static void clamp(double *values, size_t count, bool is_mask)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (is_mask ? values[i] != 0 : values[i] > 1) ? 1 : values[i] > 0 ? values[i] : 0;
}

static bool changes_values(const pxl_conversion *conversion)
{
    return conversion->is_mask || conversion->shown.low != conversion->shown.high;
}

static void load(pxl_pixel_run *run, const pxl_image_desc *from, const pxl_conversion *conversion)
{
    const pxl_format_info *format = pxl_format_describe(from->format);
    pxl_run_load(run, from, conversion->is_mask ? STORED : conversion->shown);
    if (!changes_values(conversion) && format->sample_type != PXL_SAMPLE_F32)
        return;
    for (unsigned c = 0; c < color_count(format); c++)
        clamp(run->values[c], run->count, conversion->is_mask);
    if (format->has_alpha)
        clamp(run->values[PXL_RUN_ALPHA], run->count, false);
}

/* In the file's own values, not in linear light, which is how browsers show it. */
static void flatten(pxl_pixel_run *run, uint32_t background)
{
    const double *alpha = run->values[PXL_RUN_ALPHA];
    for (unsigned c = 0; c < 3; c++) {
        const double under = (background >> (16 - 8 * c) & 0xFF) / 255.0;
        for (size_t i = 0; i < run->count; i++)
            run->values[c][i] = under + (run->values[c][i] - under) * alpha[i];
    }
}

static bool is_only_stretched(const pxl_image_desc *from, const pxl_conversion *conversion,
                              const pxl_image_desc *to)
{
    const pxl_format_info *source = pxl_format_describe(from->format);
    const pxl_format_info *target = pxl_format_describe(to->format);
    return pxl_has_plain_rows(from) && pxl_has_plain_rows(to) && source->model == target->model &&
           target->sample_type <= PXL_SAMPLE_U16 &&
           (!conversion->is_mask || source->sample_type == PXL_SAMPLE_U8);
}

static pxl_status stretch_rows(const pxl_image_desc *from, const pxl_conversion *conversion,
                               const pxl_image_desc *to)
{
    const pxl_interval shown = conversion->is_mask ? STORED
                               : changes_values(conversion)
                                   ? conversion->shown
                                   : pxl_range_of_type(pxl_format_describe(from->format));
    for (uint64_t y = 0; y < from->height; y++) {
        PXL_TRY(pxl_cancel_check(&conversion->cancel));
        pxl_stretch_row(from, y, shown, to);
    }
    return PXL_OK;
}

static pxl_status convert_pixels(const pxl_frame *frame, const pxl_conversion *conversion,
                                 const pxl_image_desc *to)
{
    const pxl_image_desc from = frame->layout;
    if (is_only_stretched(&from, conversion, to))
        return stretch_rows(&from, conversion, to);
    const pxl_format_info *source = pxl_format_describe(from.format);
    const pxl_format_info *target = pxl_format_describe(to->format);
    const bool flattening =
        frame->facts.info.transparent && source->has_alpha && !target->has_alpha;
    const bool luma_serves = source->model == PXL_MODEL_YUV && target->model == PXL_MODEL_GRAY;
    const bool same_model = source->model == target->model && from.matrix == to->matrix;

    pxl_pixel_run run = {0};
    while (pxl_run_advance(&run, &from)) {
        if (run.x == 0)
            PXL_TRY(pxl_cancel_check(&conversion->cancel));
        load(&run, &from, conversion);
        if (flattening || !(same_model || luma_serves)) {
            pxl_run_to_rgb(&run, &from);
            if (flattening)
                flatten(&run, conversion->background);
            pxl_run_from_rgb(&run, to);
        }
        pxl_run_store(&run, to);
    }
    return PXL_OK;
}

pxl_status pxl_bring_to_host(pxl_frame *frame, pxl_frame_pool *pool, pxl_frame **on_host)
{
    if (frame->layout.memory == PXL_MEMORY_HOST || frame->layout.memory == PXL_MEMORY_PINNED) {
        *on_host = pxl_frame_retain(frame);
        return PXL_OK;
    }
    pxl_image_desc request = frame->layout;
    request.memory = PXL_MEMORY_HOST;
    PXL_TRY(pxl_frame_pool_take(pool, NULL, &request, on_host));
    (*on_host)->facts.info.transparent = frame->facts.info.transparent;
    (*on_host)->facts.is_video = frame->facts.is_video;
    const pxl_status status = pxl_image_copy((*on_host)->image, frame->image);
    if (status != PXL_OK)
        pxl_frame_release(on_host);
    return status;
}

pxl_status pxl_convert(pxl_frame *frame, const pxl_conversion *conversion, pxl_frame_pool *pool,
                       pxl_frame **converted)
{
    const pxl_image_desc request = {.width = frame->layout.width,
                                    .height = frame->layout.height,
                                    .format = conversion->format,
                                    .matrix = conversion->matrix,
                                    .range = conversion->range};
    *converted = NULL;
    if (request.format == frame->layout.format && request.range == frame->layout.range &&
        (!request.matrix || request.matrix == frame->layout.matrix) && !changes_values(conversion))
        return pxl_bring_to_host(frame, pool, converted);

    pxl_frame *on_host;
    PXL_TRY(pxl_bring_to_host(frame, pool, &on_host));
    pxl_status status = pxl_frame_pool_take(pool, NULL, &request, converted);
    if (status == PXL_OK)
        status = convert_pixels(on_host, conversion, &(*converted)->layout);
    if (status != PXL_OK)
        pxl_frame_release(converted);
    pxl_frame_release(&on_host);
    return status;
}

bool pxl_shows_background(const pxl_frame *frame)
{
    const pxl_format_info *format = pxl_format_describe(frame->layout.format);
    if (!frame->facts.info.transparent || !format->has_alpha)
        return false;
    const pxl_component alpha = format->components[format->component_count - 1];
    for (uint64_t y = 0; y < frame->layout.height; y++) {
        const uint8_t *bytes = pxl_row(&frame->layout, alpha.plane, y) + alpha.offset;
        unsigned common = 0xFF;
        for (uint64_t x = 0; x < frame->layout.width; x++)
            common &= bytes[x * alpha.step] & bytes[x * alpha.step + format->sample_bytes - 1];
        if (common != 0xFF)
            return true;
    }
    return false;
}

void pxl_widen_to_extremes(const pxl_image_desc *layout, pxl_interval *extremes)
{
    if (pxl_has_plain_rows(layout)) {
        for (uint64_t y = 0; y < layout->height; y++)
            pxl_widen_by_row(layout, y, extremes);
        return;
    }
    const unsigned colors = color_count(pxl_format_describe(layout->format));
    pxl_interval found = *extremes;
    pxl_pixel_run run = {0};
    while (pxl_run_advance(&run, layout)) {
        pxl_run_load(&run, layout, STORED);
        for (unsigned c = 0; c < colors; c++) {
            for (size_t i = 0; i < run.count; i++) {
                const double value = run.values[c][i];
                if (value < found.low && isfinite(value))
                    found.low = value;
                if (value > found.high && isfinite(value))
                    found.high = value;
            }
        }
    }
    *extremes = found;
}
