/* Steps that only move samples: crop, pad, flip, transpose and slice. */
#include "ops/geometry/geometry.h"

#include "graph/survey.h"

#include <inttypes.h>

typedef struct move_settings {
    pxl_move move;
    bool prefers_rows;
} move_settings;

static int64_t source_of(const pxl_move *move, unsigned axis, int64_t coordinate)
{
    return move->offset[axis] + (move->is_flipped[axis] ? -coordinate : coordinate);
}

static pxl_box move_needs(const pxl_stage *stage, unsigned input, pxl_box box)
{
    (void)input;
    const pxl_move *move = &((const move_settings *)stage->settings)->move;
    pxl_box needed;
    for (unsigned axis = 0; axis < 3; axis++) {
        const int64_t first =
            source_of(move, axis, move->is_flipped[axis] ? box.to[axis] - 1 : box.from[axis]);
        needed.from[move->source[axis]] = first;
        needed.to[move->source[axis]] = first + pxl_box_side(box, axis);
    }
    return needed;
}

static int64_t within(int64_t value, int64_t most)
{
    return value < 0 ? 0 : value > most ? most : value;
}

/* Fills in the kernel's axis `slot` from the result's `axis`, walked backwards if need be, and
 * returns the input's coordinate at its start. */
static int64_t describe_axis(const pxl_work *work, unsigned axis, unsigned slot, bool is_backwards,
                             move_params *params)
{
    const pxl_move *move = &((const move_settings *)work->settings)->move;
    const tile_grid *from = &work->from[0][0].grid;
    const tile_grid *to = &work->to[0].grid;
    const int64_t from_steps[3] = {1 << to->size_shift, from->pitch, from->slice_pitch};
    const int64_t to_steps[3] = {1 << to->size_shift, to->pitch, to->slice_pitch};
    const unsigned source = move->source[axis];
    const int64_t side = pxl_box_side(work->box, axis);
    const int64_t skipped = is_backwards ? side - 1 : 0;
    const int64_t start = source_of(move, axis, work->box.from[axis] + skipped);
    const int64_t sign = move->is_flipped[axis] != is_backwards ? -1 : 1;
    const int64_t low = sign > 0 ? from->from[source] - start : start + 1 - from->to[source];
    params->size[slot] = side;
    params->low[slot] = within(low, side);
    params->high[slot] = within(low + from->to[source] - from->from[source], side);
    params->from_steps[slot] = sign * from_steps[source];
    params->to_steps[slot] = is_backwards ? -to_steps[axis] : to_steps[axis];
    params->to_origin += skipped * to_steps[axis];
    if (params->low[slot] < params->high[slot])
        params->from_origin +=
            (start + sign * params->low[slot] - from->from[source]) * from_steps[source];
    return start;
}

static pxl_status run_move(const pxl_work *work)
{
    const move_settings *settings = work->settings;
    const pxl_move *move = &settings->move;
    const unsigned shift = work->to[0].grid.size_shift;
    const unsigned samples = VECTOR_BYTES >> shift;
    const bool is_turned = move->source[0] != 0;
    const unsigned second = move->source[2] == 0 ? 2 : 1;
    move_params params = {.from_origin = work->from[0][0].grid.origin,
                          .to_origin = work->to[0].grid.origin,
                          .size_shift = shift};
    const int64_t start_x = describe_axis(work, 0, 0, false, &params);
    const int64_t start_y =
        describe_axis(work, second, 1, is_turned && move->is_flipped[second], &params);
    describe_axis(work, 3 - second, 2, false, &params);
    if (params.low[1] >= params.high[1])
        params.high[0] = params.low[0];
    params.skew = (uint64_t)(is_turned ? start_y : start_x + move->is_flipped[0]) % samples;
    params.pieces[1] = params.size[1];
    params.pieces[2] = params.size[2];

    pxl_launch launch = pxl_geometry_launch(work, &params, sizeof params, 0);
    if (is_turned) {
        params.pieces[0] = pxl_divide_up(params.size[0], TURN_WIDTH(shift));
        params.pieces[1] = pxl_divide_up(params.size[1] + params.skew, TURN_HEIGHT(shift));
        launch.group_bytes = MOVE_VECTORS * VECTOR_BYTES;
        return pxl_work_launch(work, &pxl_geometry_module, "move_turned",
                               pxl_piece_count(params.pieces), launch);
    }
    if (settings->prefers_rows) {
        params.pieces[0] = pxl_divide_up(params.size[0], MOVE_ROW_BYTES >> shift);
        return pxl_work_launch(work, &pxl_geometry_rows_module, "move_rows",
                               pxl_divide_up(pxl_piece_count(params.pieces), MOVE_ROWS), launch);
    }
    params.pieces[0] = pxl_divide_up(params.size[0], samples);
    return pxl_work_launch(work, &pxl_geometry_module, "move_vectors",
                           pxl_divide_up(pxl_piece_count(params.pieces), MOVE_VECTORS), launch);
}

/* To have a survey at all is what makes the planner store the input. */
static pxl_status survey_nothing(pxl_survey *survey)
{
    (void)survey;
    return PXL_OK;
}

static const pxl_stage_type moving = {.needs = move_needs, .run = run_move};
static const pxl_stage_type storing = {
    .needs = move_needs, .run = run_move, .survey = survey_nothing};

static pxl_status add_move(pxl_graph *graph, const pxl_stage_type *type, const pxl_stage *input,
                           const pxl_move *move, const pxl_stage **result)
{
    move_settings settings = {*move, graph->prefers_rows};
    pxl_stage stage = {.type = type,
                       .inputs = {input},
                       .shape = input->shape,
                       .settings = &settings,
                       .settings_size = sizeof settings};
    for (unsigned axis = 0; axis < 3; axis++) {
        stage.shape.size[axis] = move->size[axis];
        stage.shape.pixel_size[axis] = input->shape.pixel_size[move->source[axis]];
    }
    return pxl_add_stage(graph, &stage, result);
}

pxl_move pxl_move_of(const pxl_shape *shape)
{
    return (pxl_move){.source = {0, 1, 2},
                      .size = {shape->size[0], shape->size[1], shape->size[2]}};
}

pxl_status pxl_add_move(pxl_graph *graph, const pxl_stage *input, const pxl_move *move,
                        const pxl_stage **result)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (move->source[axis] != axis || move->is_flipped[axis] || move->offset[axis] != 0 ||
            move->size[axis] != input->shape.size[axis])
            return add_move(graph, &moving, input, move, result);
    *result = input;
    return PXL_OK;
}

pxl_status pxl_add_stored(pxl_graph *graph, const pxl_stage *input, const pxl_stage **result)
{
    const pxl_move move = pxl_move_of(&input->shape);
    *result = input;
    return graph->is_for_region ? PXL_OK : add_move(graph, &storing, input, &move, result);
}

pxl_status pxl_add_slice(pxl_graph *graph, const pxl_stage *input, unsigned axis, int64_t index,
                         const pxl_stage **result)
{
    pxl_move move = {.source = {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2, axis},
                     .offset = {0, 0, index}};
    for (unsigned kept = 0; kept < 2; kept++)
        move.size[kept] = input->shape.size[move.source[kept]];
    move.size[2] = 1;
    return pxl_add_move(graph, input, &move, result);
}

pxl_status pxl_build_crop(const pxl_step *step, const pxl_stage **result)
{
    const pxl_shape *shape = &step->input->shape;
    double size[3];
    double origin[3];
    pxl_step_axes(step, "size", 0, size);
    pxl_step_axes(step, "origin", 0, origin);
    pxl_move move = pxl_move_of(shape);
    for (unsigned axis = 0; axis < 3; axis++) {
        move.offset[axis] = (int64_t)origin[axis];
        const int64_t room = shape->size[axis] - move.offset[axis];
        move.size[axis] = size[axis] > 0 ? (int64_t)size[axis] : room;
        if (room < 1)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "`origin` is %" PRId64 " along %c, which is outside the %s image",
                            move.offset[axis], "xyz"[axis], pxl_size_of(shape).text);
        if (move.size[axis] > room)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "`size` is %" PRId64 " along %c, which from `origin` %" PRId64
                            " reaches outside the %s image; at most %" PRId64 " fits",
                            move.size[axis], "xyz"[axis], move.offset[axis],
                            pxl_size_of(shape).text, room);
    }
    return pxl_add_move(step->graph, step->input, &move, result);
}

pxl_status pxl_build_pad(const pxl_step *step, const pxl_stage **result)
{
    const pxl_shape *shape = &step->input->shape;
    double size[3];
    double origin[3];
    pxl_step_axes(step, "size", 0, size);
    pxl_step_axes(step, "origin", 0, origin);
    pxl_move move = pxl_move_of(shape);
    for (unsigned axis = 0; axis < 3; axis++) {
        move.offset[axis] = -(int64_t)origin[axis];
        const int64_t least = shape->size[axis] + (int64_t)origin[axis];
        move.size[axis] = size[axis] > 0 ? (int64_t)size[axis] : least;
        if (move.size[axis] < least)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "`size` is %" PRId64 " along %c, but the %s image at `origin` %" PRId64
                            " needs at least %" PRId64 "; to make it smaller, use `crop`",
                            move.size[axis], "xyz"[axis], pxl_size_of(shape).text,
                            -move.offset[axis], least);
    }
    return pxl_add_move(step->graph, step->input, &move, result);
}

pxl_status pxl_build_flip(const pxl_step *step, const pxl_stage **result)
{
    const unsigned axis = pxl_step_value(step, "axis")->choice;
    pxl_move move = pxl_move_of(&step->input->shape);
    move.offset[axis] = move.size[axis] - 1;
    move.is_flipped[axis] = move.offset[axis] > 0;
    return pxl_add_move(step->graph, step->input, &move, result);
}

pxl_status pxl_build_transpose(const pxl_step *step, const pxl_stage **result)
{
    static const unsigned sources[3][3] = {{1, 0, 2}, {2, 1, 0}, {0, 2, 1}};
    pxl_move move = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        move.source[axis] = sources[pxl_step_value(step, "axes")->choice][axis];
        move.size[axis] = step->input->shape.size[move.source[axis]];
    }
    return pxl_add_move(step->graph, step->input, &move, result);
}

pxl_status pxl_build_slice(const pxl_step *step, const pxl_stage **result)
{
    const pxl_shape *shape = &step->input->shape;
    const unsigned axis = pxl_step_value(step, "axis")->choice;
    const int64_t index = (int64_t)pxl_step_value(step, "index")->numbers[0];
    if (index >= shape->size[axis])
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "`index` is %" PRId64 ", which is outside the %s image; along %c the last "
                        "is %" PRId64,
                        index, pxl_size_of(shape).text, "xyz"[axis], shape -> size[axis] - 1);
    return pxl_add_slice(step->graph, step->input, axis, index, result);
}
