/* The stage that takes colour from one coding to another in one step, with one rounding. */
#include "ops/values/color.h"
#include "ops/values/map.h"

#include <math.h>

#define RECOLOR_BLOCKS 4096

/* Three outputs from three inputs and a constant. */
typedef struct affine {
    double rows[3][4];
} affine;

typedef struct recoloring {
    recolor_params params; /* but for the sweep and the grids */
    unsigned from_planes[3];
    unsigned to_planes[3];
    const char *kernel;
} recoloring;

void pxl_luma_weights(pxl_matrix matrix, double weights[3])
{
    static const double red_and_blue[][2] = {
        [PXL_MATRIX_DEFAULT] = {0.299, 0.114},
        [PXL_MATRIX_BT601] = {0.299, 0.114},
        [PXL_MATRIX_BT709] = {0.2126, 0.0722},
        [PXL_MATRIX_BT2020] = {0.2627, 0.0593},
    };
    weights[0] = red_and_blue[matrix][0];
    weights[2] = red_and_blue[matrix][1];
    weights[1] = 1 - weights[0] - weights[2];
}

/* From red, green and blue between 0 and 1 to a coding's samples. */
static affine coder_of(pxl_coding coding)
{
    const pxl_format_info *format = pxl_format_describe(coding.format);
    const double highest = (1 << format->bits) - 1;
    const double step = 1 << (format->bits - 8);
    const bool is_limited = coding.range == PXL_RANGE_LIMITED;
    double luma[3];
    pxl_luma_weights(coding.matrix, luma);
    affine coder = {{{0, 0, 0, is_limited ? 16 * step : 0}}};
    for (unsigned k = 0; k < 3; k++) {
        if (format->model == PXL_MODEL_RGB) {
            coder.rows[k][k] = highest;
            continue;
        }
        const double chroma = is_limited ? 224 * step : highest;
        coder.rows[0][k] = luma[k] * (is_limited ? 219 * step : highest);
        coder.rows[1][k] = chroma * ((k == 2) - luma[k]) / (2 * (1 - luma[2]));
        coder.rows[2][k] = chroma * ((k == 0) - luma[k]) / (2 * (1 - luma[0]));
        coder.rows[1][3] = coder.rows[2][3] = 128 * step;
    }
    return coder;
}

static affine inverse_of(const affine *map)
{
    const double(*m)[4] = map->rows;
    affine inverse = {0};
    for (unsigned i = 0; i < 3; i++)
        for (unsigned k = 0; k < 3; k++)
            inverse.rows[k][i] = m[(i + 1) % 3][(k + 1) % 3] * m[(i + 2) % 3][(k + 2) % 3] -
                                 m[(i + 1) % 3][(k + 2) % 3] * m[(i + 2) % 3][(k + 1) % 3];
    const double determinant =
        m[0][0] * inverse.rows[0][0] + m[0][1] * inverse.rows[1][0] + m[0][2] * inverse.rows[2][0];
    for (unsigned i = 0; i < 3; i++)
        for (unsigned k = 0; k < 3; k++) {
            inverse.rows[i][k] /= determinant;
            inverse.rows[i][3] -= inverse.rows[i][k] * m[k][3];
        }
    return inverse;
}

static void set_weights(recolor_params *params, pxl_coding from, pxl_coding to)
{
    const affine from_coder = coder_of(from);
    const affine decoder = inverse_of(&from_coder);
    const affine coder = coder_of(to);
    for (unsigned i = 0; i < 3; i++)
        for (unsigned k = 0; k < 4; k++) {
            double weight = k == 3 ? coder.rows[i][3] : 0;
            for (unsigned n = 0; n < 3; n++)
                weight += coder.rows[i][n] * decoder.rows[n][k];
            /* What should cancel does, so that samples which only move are not changed. */
            params->weights[i][k] = fabs(weight) < 1e-9 ? 0 : (float)weight;
        }
}

static void set_fields(color_field fields[3], unsigned planes[3], const pxl_shape *shape)
{
    const pxl_format_info *format = pxl_format_describe(shape->packed);
    for (unsigned i = 0; i < 3; i++) {
        const pxl_component alone = {shape->channels < 3 ? 0 : i, 0, pxl_sample_bytes(shape->type),
                                     0, 0};
        const pxl_component component = format ? format->components[i] : alone;
        planes[i] = component.plane;
        fields[i] = (color_field){
            .unit_bytes = component.step,
            .first_bit = 8 * component.offset + (format ? format->bit_shift : 0),
            .shift_x = component.shift_x,
            .shift_y = component.shift_y,
            .opens_plane = i == 0 || planes[i] != planes[i - 1],
            .closes_plane = 1,
        };
        if (format && !fields[i].opens_plane)
            fields[i - 1].closes_plane = 0;
    }
}

static pxl_status run_recolor(const pxl_work *work)
{
    const recoloring *settings = work->settings;
    recolor_params params = settings->params;
    uint64_t groups;
    params.sweep = pxl_blocks_of(work, RECOLOR_BLOCKS, &groups);
    pxl_launch launch = {.params = &params, .params_size = sizeof params};
    for (unsigned i = 0; i < 3; i++) {
        const pxl_view *from = &work->from[0][settings->from_planes[i]];
        const pxl_view *to = &work->to[settings->to_planes[i]];
        params.from[i].grid = from->grid;
        params.to[i].grid = to->grid;
        launch.buffers[i] = from->buffer;
        launch.buffers[3 + i] = to->buffer;
    }
    return pxl_launch_values(work, settings->kernel, groups, launch);
}

pxl_status pxl_add_recolor(pxl_graph *graph, const pxl_stage *input, pxl_coding coding,
                           const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_recolor, .sees_all_channels = true};
    const pxl_shape *shape = &input->shape;
    const pxl_coding from = {shape->packed ? shape->packed : pxl_format_of(3, shape->type),
                             shape->matrix, shape->range};
    const pxl_format_info *format = pxl_format_describe(coding.format);
    const bool is_yuv = format->model == PXL_MODEL_YUV;
    recoloring settings = {.params = {
                               .from_highest = (1U << pxl_format_describe(from.format)->bits) - 1,
                               .to_highest = (1U << format->bits) - 1,
                               .to_count = format->component_count,
                           }};
    pxl_stage stage = {
        .type = &type,
        .inputs = {input},
        .shape = *shape,
        .settings = &settings,
        .settings_size = sizeof settings,
    };
    stage.shape.type = format->sample_type;
    stage.shape.channels = format->component_count;
    stage.shape.packed = is_yuv ? coding.format : PXL_FORMAT_NONE;
    stage.shape.matrix = is_yuv ? coding.matrix : PXL_MATRIX_DEFAULT;
    stage.shape.range = is_yuv ? coding.range : PXL_RANGE_DEFAULT;
    stage.shape.kind = PXL_KIND_INTENSITY;
    set_weights(&settings.params, from, coding);
    set_fields(settings.params.from, settings.from_planes, shape);
    set_fields(settings.params.to, settings.to_planes, &stage.shape);
    const bool only_decodes = settings.params.from[1].shift_x && format->model == PXL_MODEL_RGB &&
                              format->sample_type == shape->type;
    settings.kernel = only_decodes ? "decode_pairs" : "recolor";
    return pxl_add_stage(graph, &stage, result);
}
