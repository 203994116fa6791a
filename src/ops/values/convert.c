/* The step that changes an image's sample type or pixel format. */
#include "base/usual_matrix.h"
#include "image/image.h"
#include "ops/measure/narrow.h"
#include "ops/values/color.h"
#include "ops/values/map.h"
#include "ops/values/steps.h"
#include "ops/values/values.h"

/* What recoloring reads and writes. */
static bool is_u8_or_u16(pxl_sample_type type)
{
    return type <= PXL_SAMPLE_U16;
}

/* A mask is black and white, as it is in a picture. */
static pxl_status add_depth(pxl_graph *graph, const pxl_stage *input, pxl_sample_type type,
                            const pxl_stage **result)
{
    const pxl_shape *shape = &input->shape;
    if (shape->kind != PXL_KIND_MASK)
        return pxl_add_range_cast(graph, input, type, result);
    PXL_TRY(pxl_add_map(graph, pxl_test_recipe(shape->type, (unsigned)~ORDER_EQUAL, 0), input, NULL,
                        PXL_SAMPLE_F32, PXL_KIND_INTENSITY, result));
    return pxl_add_range_cast(graph, *result, type, result);
}

static pxl_status add_float_luma(pxl_graph *graph, const pxl_stage *rgb, pxl_matrix matrix,
                                 const pxl_stage **result)
{
    double weights[3];
    pxl_luma_weights(matrix, weights);
    PXL_TRY(pxl_add_range_cast(graph, rgb, PXL_SAMPLE_F32, &rgb));
    PXL_TRY(pxl_add_channels(graph, rgb, 0, 1, result));
    for (unsigned i = 1; i < 3; i++) {
        const pxl_stage *next;
        PXL_TRY(pxl_add_channels(graph, rgb, i, 1, &next));
        const double pair[2] = {i == 1 ? weights[0] : 1, weights[i]};
        const map_recipe sum =
            pxl_sum_recipe(PXL_SAMPLE_F32, PXL_SAMPLE_F32, pair, 0, PXL_SAMPLE_F32);
        PXL_TRY(pxl_add_map(graph, sum, *result, next, PXL_SAMPLE_F32, PXL_KIND_INTENSITY, result));
    }
    return PXL_OK;
}

/* From YUV or planes to planes of the format's type: three, or one where the input or the format is
 * grey. */
static pxl_status add_colors(pxl_graph *graph, const pxl_stage *input, pxl_coding coding,
                             const pxl_stage **result)
{
    const pxl_format_info *format = pxl_format_describe(coding.format);
    const pxl_shape *shape = &input->shape;
    const unsigned wanted = format->model == PXL_MODEL_GRAY ? 1 : 3;
    const pxl_sample_type type = format->sample_type;
    const pxl_stage *colors;
    if (!shape->packed && (shape->channels < 3 || wanted == 3)) {
        PXL_TRY(pxl_add_channels(graph, input, 0, shape->channels < 3 ? 1 : 3, &colors));
    } else if (shape->packed || (is_u8_or_u16(shape->type) && is_u8_or_u16(type))) {
        coding.format = pxl_format_of(wanted, is_u8_or_u16(type) ? type : PXL_SAMPLE_U16);
        coding.matrix = coding.matrix ? coding.matrix : shape->matrix;
        PXL_TRY(pxl_add_recolor(graph, input, coding, &colors));
    } else {
        PXL_TRY(add_float_luma(graph, input, coding.matrix, &colors));
    }
    return add_depth(graph, colors, type, result);
}

static pxl_status add_gray_or_rgb(pxl_graph *graph, const pxl_stage *input, pxl_coding coding,
                                  const pxl_stage **result)
{
    const pxl_format_info *format = pxl_format_describe(coding.format);
    const unsigned count = format->component_count;
    /* Scaling labels to another type's range would merge them. */
    if (input->shape.kind == PXL_KIND_LABELS && input->shape.channels == 1 && count == 1)
        return pxl_add_checked_cast(graph, input, format->sample_type, result);
    if (!input->shape.packed && input->shape.channels == count)
        return add_depth(graph, input, format->sample_type, result);
    const pxl_stage *planes;
    PXL_TRY(add_colors(graph, input, coding, &planes));
    const unsigned colors = planes->shape.channels;
    unsigned picks[PXL_MOST_CHANNELS];
    for (unsigned i = 0; i < count; i++)
        picks[i] = format->has_alpha && i == count - 1 ? PXL_OPAQUE : i % colors;
    if (format->has_alpha && input->shape.channels % 2 == 0) {
        const pxl_stage *alpha;
        PXL_TRY(pxl_add_channels(graph, input, input->shape.channels - 1, 1, &alpha));
        PXL_TRY(pxl_add_range_cast(graph, alpha, format->sample_type, &alpha));
        PXL_TRY(pxl_add_joined(graph, planes, alpha, &planes));
        picks[count - 1] = colors;
    }
    return pxl_add_picked(graph, planes, picks, count, result);
}

/* YUV keeps its range and matrix unless it is told otherwise. */
static pxl_status add_yuv(pxl_graph *graph, const pxl_stage *input, pxl_coding coding,
                          const pxl_stage **result)
{
    const pxl_shape *shape = &input->shape;
    if (!coding.range)
        coding.range = shape->packed ? shape->range : PXL_RANGE_LIMITED;
    if (!coding.matrix)
        coding.matrix = shape->packed && shape->range == coding.range
                            ? shape->matrix
                            : pxl_usual_matrix(coding.range, shape->size[0], shape->size[1]);
    *result = input;
    if (shape->packed == coding.format && shape->range == coding.range &&
        shape->matrix == coding.matrix)
        return PXL_OK;
    if (!shape->packed)
        PXL_TRY(add_depth(graph, input, is_u8_or_u16(shape->type) ? shape->type : PXL_SAMPLE_U16,
                          result));
    return pxl_add_recolor(graph, *result, coding, result);
}

static pxl_status read_coding(const pxl_step *step, pxl_coding *coding)
{
    const pxl_value *name = pxl_step_value(step, "format");
    const pxl_value *matrix = pxl_step_value(step, "matrix");
    const pxl_value *range = pxl_step_value(step, "range");
    *coding = (pxl_coding){.format = step->input->shape.packed};
    if (name->is_given)
        PXL_TRY(pxl_format_parse(name->text, &coding->format, &coding->range));
    const bool is_yuv = pxl_is_yuv(coding->format);
    const bool is_gray =
        name->is_given && pxl_format_describe(coding->format)->model == PXL_MODEL_GRAY;
    if (range->is_given && !is_yuv)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "'range' is for a YUV format; leave it out");
    if (matrix->is_given && !is_yuv && !is_gray)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "'matrix' is for a YUV or grey format; leave it out");
    if (range->is_given)
        coding->range = (pxl_range)(PXL_RANGE_LIMITED + range->choice);
    if (matrix->is_given)
        coding->matrix = (pxl_matrix)(PXL_MATRIX_BT601 + matrix->choice);
    if (!name->is_given && !range->is_given && !matrix->is_given)
        coding->format = PXL_FORMAT_NONE;
    return PXL_OK;
}

static bool is_plain(pxl_format format)
{
    const pxl_format_info *info = pxl_format_describe(format);
    return pxl_format_of(info->component_count, info->sample_type) == format;
}

static pxl_status check_format(const pxl_step *step, pxl_format format)
{
    const pxl_format_info *info = pxl_format_describe(format);
    if (step->type && step->type != info->sample_type && !is_plain(format))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "%s has %s samples; leave out 'type'", info->name,
                        pxl_sample_type_name(info->sample_type));
    if (step->input->shape.size[2] > 1 && info->plane_count > 1)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "a stack cannot be %s, which has several planes; project it, take a slice, "
                        "or use --per-slice",
                        info->name);
    return PXL_OK;
}

pxl_status pxl_build_convert(const pxl_step *step, const pxl_stage **result)
{
    pxl_graph *graph = step->graph;
    pxl_coding coding;
    PXL_TRY(read_coding(step, &coding));
    if (!coding.format && !step->type)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "give 'type', such as f32, or 'format', such as gray");
    *result = step->input;
    if (!coding.format || !pxl_is_yuv(step->input->shape.packed))
        PXL_TRY(pxl_add_unpack(graph, step->input, result));
    if (coding.format) {
        PXL_TRY(check_format(step, coding.format));
        if (pxl_is_yuv(coding.format))
            return add_yuv(graph, *result, coding, result);
        PXL_TRY(add_gray_or_rgb(graph, *result, coding, result));
        if (!is_plain(coding.format))
            return pxl_add_pack_as(graph, *result, coding.format, result);
    }
    return pxl_add_cast(graph, *result, pxl_step_type(step, (*result)->shape.type), result);
}
