/* Picking, joining, packing and unpacking channels. */
#include "ops/values/color.h"
#include "ops/values/map.h"
#include "ops/values/values.h"

#define WEAVE_BLOCKS 8192

/* Where each plane of a result comes from. */
typedef struct picking {
    unsigned inputs[PXL_MOST_CHANNELS];
    unsigned planes[PXL_MOST_CHANNELS];
} picking;

static pxl_status run_picking(const pxl_work *work)
{
    const picking *picks = work->settings;
    const pxl_sample_type type = work->stage->shape.type;
    for (unsigned i = 0; i < work->stage->shape.channels; i++) {
        const bool is_opaque = picks->planes[i] == PXL_OPAQUE;
        map_recipe recipe = pxl_typed_recipe(is_opaque ? MAP_FILL : MAP_COPY, type);
        /* The highest value is not negative, so only the sign of its key differs from its bits. */
        recipe.words[0] =
            pxl_key_of_number(pxl_highest_of(type), type) ^ pxl_key_of_number(0, type);
        const pxl_view *from = &work->from[picks->inputs[i]][is_opaque ? 0 : picks->planes[i]];
        PXL_TRY(pxl_launch_map(work, &recipe, from, NULL, &work->to[i]));
    }
    return PXL_OK;
}

static pxl_status add_picking(pxl_graph *graph, pxl_stage stage, picking picks,
                              const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_picking, .sees_all_channels = true};
    stage.type = &type;
    stage.settings = &picks;
    stage.settings_size = sizeof picks;
    return pxl_add_stage(graph, &stage, result);
}

pxl_status pxl_add_picked(pxl_graph *graph, const pxl_stage *input, const unsigned *picks,
                          unsigned count, const pxl_stage **result)
{
    pxl_stage stage = {.inputs = {input}, .shape = input->shape};
    stage.shape.channels = count;
    picking chosen = {0};
    bool is_same = count == input->shape.channels;
    for (unsigned i = 0; i < count; i++) {
        chosen.planes[i] = picks[i];
        is_same &= picks[i] == i;
    }
    *result = input;
    return is_same ? PXL_OK : add_picking(graph, stage, chosen, result);
}

pxl_status pxl_add_channels(pxl_graph *graph, const pxl_stage *input, unsigned first,
                            unsigned count, const pxl_stage **result)
{
    const unsigned picks[PXL_MOST_CHANNELS] = {first, first + 1, first + 2, first + 3};
    return pxl_add_picked(graph, input, picks, count, result);
}

pxl_status pxl_add_joined(pxl_graph *graph, const pxl_stage *first, const pxl_stage *second,
                          const pxl_stage **result)
{
    pxl_stage stage = {.inputs = {first, second}, .shape = first->shape};
    stage.shape.channels += second->shape.channels;
    picking picks = {0};
    for (unsigned i = 0; i < stage.shape.channels; i++) {
        picks.inputs[i] = i >= first->shape.channels;
        picks.planes[i] = picks.inputs[i] ? i - first->shape.channels : i;
    }
    return add_picking(graph, stage, picks, result);
}

static pxl_status run_weaving(const pxl_work *work)
{
    const bool packs = work->stage->shape.packed != PXL_FORMAT_NONE;
    const pxl_stage *packed = packs ? work->stage : work->stage->inputs[0];
    const pxl_format_info *format = pxl_format_describe(packed->shape.packed);
    const pxl_view *together = packs ? &work->to[0] : &work->from[0][0];
    const pxl_view *apart = packs ? work->from[0] : work->to;
    uint64_t groups;
    weave_params params = {
        .sweep = pxl_blocks_of(work, WEAVE_BLOCKS, &groups),
        .packed = together->grid,
        .count = format->component_count,
        .size_shift = format->sample_bytes / 2,
    };
    pxl_launch launch = {
        .params = &params, .params_size = sizeof params, .buffers = {together->buffer}};
    for (unsigned i = 0; i < params.count; i++) {
        const unsigned position = format->components[i].offset / format->sample_bytes;
        params.planes[position] = apart[i].grid;
        launch.buffers[position + 1] = apart[i].buffer;
    }
    return pxl_launch_values(work, packs ? "pack_samples" : "unpack_samples", groups, launch);
}

/* Packs or unpacks grey or RGB, whichever the stage's shape asks for. */
static pxl_status add_weaving(pxl_graph *graph, pxl_stage stage, const pxl_format_info *format,
                              const pxl_stage **result)
{
    static const pxl_stage_type weaving = {.run = run_weaving, .sees_all_channels = true};
    if (format->plane_count < format->component_count) {
        stage.type = &weaving;
        return pxl_add_stage(graph, &stage, result);
    }
    picking picks = {0};
    for (unsigned i = 0; i < format->component_count; i++) {
        const unsigned plane = format->components[i].plane;
        picks.planes[stage.shape.packed ? plane : i] = stage.shape.packed ? i : plane;
    }
    return add_picking(graph, stage, picks, result);
}

pxl_status pxl_add_pack_as(pxl_graph *graph, const pxl_stage *input, pxl_format format,
                           const pxl_stage **result)
{
    pxl_stage stage = {.inputs = {input}, .shape = input->shape};
    stage.shape.packed = format;
    stage.shape.range = PXL_RANGE_FULL;
    return add_weaving(graph, stage, pxl_format_describe(format), result);
}

pxl_status pxl_add_pack(pxl_graph *graph, const pxl_stage *input, const pxl_stage **result)
{
    const pxl_shape *shape = &input->shape;
    *result = input;
    if (shape->packed || shape->channels == 1)
        return PXL_OK;
    return pxl_add_pack_as(graph, input, pxl_format_of(shape->channels, shape->type), result);
}

/* Grey or RGB in limited range. Alpha has no such thing. */
static pxl_status add_full_range(pxl_graph *graph, const pxl_stage *input, const pxl_stage **result)
{
    const pxl_shape *shape = &input->shape;
    const unsigned colors = shape->channels < 3 ? 1 : 3;
    const double step = shape->type == PXL_SAMPLE_U8 ? 1 : 256;
    const map_recipe recipe = pxl_rescale_recipe(shape->type, 16 * step, 235 * step, shape->type);
    PXL_TRY(pxl_add_channels(graph, input, 0, colors, result));
    PXL_TRY(pxl_add_map(graph, recipe, *result, NULL, shape->type, shape->kind, result));
    if (colors == shape->channels)
        return PXL_OK;
    const pxl_stage *alpha;
    PXL_TRY(pxl_add_channels(graph, input, colors, 1, &alpha));
    return pxl_add_joined(graph, *result, alpha, result);
}

pxl_status pxl_add_unpack(pxl_graph *graph, const pxl_stage *input, const pxl_stage **result)
{
    const pxl_shape *shape = &input->shape;
    *result = input;
    if (!shape->packed)
        return PXL_OK;
    const pxl_format_info *format = pxl_format_describe(shape->packed);
    if (format->model == PXL_MODEL_YUV) {
        const pxl_coding rgb = {.format = pxl_format_of(3, format->sample_type)};
        return pxl_add_recolor(graph, input, rgb, result);
    }
    pxl_stage stage = {.inputs = {input}, .shape = *shape};
    stage.shape.packed = PXL_FORMAT_NONE;
    stage.shape.matrix = PXL_MATRIX_DEFAULT;
    stage.shape.range = PXL_RANGE_DEFAULT;
    stage.shape.channels = format->component_count;
    PXL_TRY(add_weaving(graph, stage, format, result));
    if (shape->range == PXL_RANGE_LIMITED && shape->type <= PXL_SAMPLE_U16)
        return add_full_range(graph, *result, result);
    return PXL_OK;
}
