/* Describing a frame to the kernels. */
#include "jpeg/plan.h"

static u32 layout_of(const pxl_format_info *format)
{
    const pxl_component *chroma = &format->components[1];
    const bool is_wide = format->sample_bytes == 2;
    if (format->model == PXL_MODEL_GRAY)
        return JPEG_LAYOUT_GRAY;
    if (format->plane_count == 1 && format->model == PXL_MODEL_YUV)
        return JPEG_LAYOUT_PACKED_422;
    if (format->plane_count == 1)
        return format->has_alpha ? JPEG_LAYOUT_FOUR_BYTES : JPEG_LAYOUT_THREE_BYTES;
    if (format->plane_count == 2)
        return is_wide ? JPEG_LAYOUT_INTERLEAVED_420_WIDE : JPEG_LAYOUT_INTERLEAVED_420;
    if (chroma->shift_y)
        return is_wide ? JPEG_LAYOUT_PLANAR_420_WIDE : JPEG_LAYOUT_PLANAR_420;
    if (chroma->shift_x)
        return is_wide ? JPEG_LAYOUT_PLANAR_422_WIDE : JPEG_LAYOUT_PLANAR_422;
    return is_wide ? JPEG_LAYOUT_PLANAR_444_WIDE : JPEG_LAYOUT_PLANAR_444;
}

/* Orders components as the kernels meet them. They turn a packed pair until luma comes first. */
static unsigned memory_position(const pxl_format_info *format, u32 layout, unsigned index)
{
    const pxl_component *component = &format->components[index];
    if (layout == JPEG_LAYOUT_PACKED_422)
        return (component->offset + 4U - format->components[0].offset) % 4;
    return component->plane * 16U + component->offset;
}

static void order_weights(const pxl_jpeg_frame *frame, jpeg_source *source)
{
    const jpeg_color *color = pxl_jpeg_color(&frame->image);
    source->color = *color;
    for (unsigned input = 0; input < 3 && source->layout != JPEG_LAYOUT_GRAY; input++) {
        unsigned place = 0;
        for (unsigned other = 0; other < 3; other++)
            place += memory_position(frame->format, source->layout, other) <
                     memory_position(frame->format, source->layout, input);
        for (unsigned output = 0; output < 3; output++)
            source->color.weights[output][place] = color->weights[output][input];
    }
}

static u32 route_of(const pxl_jpeg_frame *frame, u32 layout)
{
    static const u32 to_420[JPEG_LAYOUT_INTERLEAVED_420_WIDE + 1] = {
        [JPEG_LAYOUT_THREE_BYTES] = JPEG_ROUTE_THREE_BYTES_TO_420,
        [JPEG_LAYOUT_FOUR_BYTES] = JPEG_ROUTE_FOUR_BYTES_TO_420,
        [JPEG_LAYOUT_PLANAR_420] = JPEG_ROUTE_PLANAR_420,
        [JPEG_LAYOUT_INTERLEAVED_420] = JPEG_ROUTE_INTERLEAVED_420};
    const bool is_limited_rgb =
        frame->format->model == PXL_MODEL_RGB && frame->image.range == PXL_RANGE_LIMITED;
    if (!frame->has_chroma || !frame->shift_x || is_limited_rgb)
        return JPEG_ROUTE_GENERAL;
    if (frame->shift_y)
        return to_420[layout];
    return layout == JPEG_LAYOUT_PACKED_422 ? JPEG_ROUTE_PACKED_422 : JPEG_ROUTE_GENERAL;
}

void pxl_jpeg_describe_source(const pxl_jpeg_frame *frame, const pxl_jpeg_segments *segments,
                              jpeg_source *source)
{
    const pxl_format_info *format = frame->format;
    *source = (jpeg_source){
        .layout = pxl_jpeg_is_ready(frame) ? JPEG_LAYOUT_READY : layout_of(format),
        .width = frame->image.width,
        .height = frame->image.height,
        .has_chroma = frame->has_chroma,
        .shift_x = frame->shift_x,
        .shift_y = frame->shift_y,
        .mcus_per_row = frame->mcus_per_row,
        .mcu_count = frame->mcu_count,
        .segment_mcus = segments->mcus,
        .run_mcus = segments->run_mcus,
        .run_segments = segments->run_segments,
    };
    source->sample_shift = source->layout == JPEG_LAYOUT_PACKED_422
                               ? 8U * format->components[0].offset
                               : format->bit_shift;
    source->route = route_of(frame, source->layout);
    if (source->layout != JPEG_LAYOUT_READY)
        order_weights(frame, source);
}
