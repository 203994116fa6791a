/* Folding runs of samples along an axis, and `project`, which folds until one is left. */
#include "ops/geometry/geometry.h"

/* Enough lanes to keep the memory of the largest GPU busy. */
#define WANTED_LANES 131072
#define SHORTEST_RUN 32
#define LONGEST_RUN_DOWN 1024
#define QUADS_PER_STRAND 8
#define MOST_STRAND_SHIFT 5

typedef struct fold_settings {
    fold_params params;
    unsigned axis;
    bool prefers_rows;
} fold_settings;

static pxl_box fold_needs(const pxl_stage *stage, unsigned input, pxl_box box)
{
    (void)input;
    const fold_settings *settings = stage->settings;
    const fold_params *params = &settings->params;
    const unsigned axis = settings->axis;
    const int64_t run = (int64_t)params->run << params->from_is_wide;
    box.from[axis] = (box.from[axis] >> params->to_is_wide) * run;
    box.to[axis] = (((box.to[axis] - 1) >> params->to_is_wide) + 1) * run;
    return box;
}

static pxl_status run_fold(const pxl_work *work)
{
    const fold_settings *settings = work->settings;
    const unsigned axis = settings->axis;
    fold_params params = settings->params;
    params.from = axis == 2 ? pxl_turned_grid(work->from[0][0].grid) : work->from[0][0].grid;
    params.to = axis == 2 ? pxl_turned_grid(work->to[0].grid) : work->to[0].grid;
    for (unsigned i = 0; i < 3; i++)
        params.pieces[i] = params.to.to[i] - params.to.from[i];
    params.first = work->box.from[axis] >> params.to_is_wide;
    params.pieces[axis > 0] = ((work->box.to[axis] - 1) >> params.to_is_wide) + 1 - params.first;

    pxl_launch launch = pxl_geometry_launch(work, &params, sizeof params, 0);
    launch.weight = pxl_divide_up(params.run >> params.strand_shift, SHORTEST_RUN);
    if (axis == 0) {
        const uint64_t strands = pxl_piece_count(params.pieces) << params.strand_shift;
        launch.group_bytes = FOLD_ITEMS * sizeof(uint64_t);
        return pxl_work_launch(work, &pxl_geometry_module, "fold_across",
                               pxl_divide_up(strands, FOLD_ITEMS), launch);
    }
    if (settings->prefers_rows && !params.from_is_wide) {
        params.pieces[0] = pxl_divide_up(params.pieces[0], FOLD_ROW_SAMPLES);
        launch.group_bytes = FOLD_ROW_SAMPLES * sizeof(uint64_t);
        return pxl_work_launch(work, &pxl_geometry_rows_module, "fold_rows",
                               pxl_piece_count(params.pieces), launch);
    }
    params.pieces[0] = pxl_divide_up(params.pieces[0], 4);
    return pxl_work_launch(work, &pxl_geometry_module, "fold_down",
                           pxl_divide_up(pxl_piece_count(params.pieces), FOLD_ITEMS), launch);
}

static pxl_status add_fold(pxl_graph *graph, const pxl_stage *input, unsigned axis,
                           fold_params params, pxl_sample_type type, const pxl_stage **result)
{
    static const pxl_stage_type folding = {.needs = fold_needs, .run = run_fold};
    params.length = input->shape.size[axis] >> params.from_is_wide;
    while (axis == 0 && params.strand_shift < MOST_STRAND_SHIFT &&
           params.run >> (params.strand_shift + 1) >= 4 * QUADS_PER_STRAND)
        params.strand_shift++;
    fold_settings settings = {params, axis, graph->prefers_rows};
    pxl_stage stage = {.type = &folding,
                       .inputs = {input},
                       .shape = input->shape,
                       .settings = &settings,
                       .settings_size = sizeof settings};
    stage.shape.size[axis] = pxl_divide_up(params.length, params.run) << params.to_is_wide;
    stage.shape.type = type;
    if (params.method == FOLD_SUM)
        stage.shape.kind = PXL_KIND_INTENSITY;
    return pxl_add_stage(graph, &stage, result);
}

pxl_status pxl_add_run_means(pxl_graph *graph, const pxl_stage *input, unsigned axis, uint32_t run,
                             const pxl_stage **result)
{
    return add_fold(graph, input, axis, (fold_params){.run = run, .method = FOLD_SUM},
                    PXL_SAMPLE_F32, result);
}

/* As long as still leaves work for every lane. */
static uint32_t choose_run(const pxl_shape *shape, unsigned axis, uint64_t length)
{
    if (axis == 0)
        return pxl_min(length, FOLD_LONGEST_RUN);
    const uint64_t quads = pxl_box_pixels(pxl_whole_box(shape)) / 4;
    const uint64_t run = pxl_min(pxl_max(quads / WANTED_LANES, SHORTEST_RUN), LONGEST_RUN_DOWN);
    return pxl_divide_up(length, pxl_max(length / run, 1));
}

pxl_status pxl_build_project(const pxl_step *step, const pxl_stage **result)
{
    enum {
        MAXIMUM = FOLD_MAXIMUM,
        MINIMUM = FOLD_MINIMUM,
        MEAN,
        SUM
    };
    const unsigned method = pxl_step_value(step, "method")->choice;
    const unsigned axis = pxl_step_value(step, "axis")->choice;
    const pxl_shape *shape = &step->input->shape;
    const bool is_sum = method == MEAN || method == SUM;
    const pxl_stage *folded = step->input;
    fold_params params = {.method = is_sum ? FOLD_SUM : method};
    uint64_t length = shape->size[axis];
    uint64_t gathered = 1;
    if (axis == 2 && length == 1 && !step->graph->is_for_region)
        step->graph->warning =
            "project: the image has one slice, so there is nothing to reduce. A folder's files and "
            "a video's frames are separate images; to project slices, save them as one TIFF stack";
    do {
        params.run = choose_run(&folded->shape, axis, length);
        gathered *= params.run;
        if (gathered > PXL_MOST_GATHERED) {
            PXL_TRY(pxl_add_stored(step->graph, folded, &folded));
            gathered = params.run;
        }
        length = pxl_divide_up(length, params.run);
        params.from_is_wide = params.to_is_wide;
        params.to_is_wide = is_sum && length > 1 && shape->type != PXL_SAMPLE_F32;
        params.divisor = method == MEAN && length == 1 ? shape->size[axis] : 1;
        const pxl_sample_type type = params.to_is_wide       ? PXL_SAMPLE_U32
                                     : is_sum && length == 1 ? pxl_step_type(step, PXL_SAMPLE_F32)
                                                             : shape->type;
        PXL_TRY(add_fold(step->graph, folded, axis, params, type, &folded));
    } while (length > 1);
    return pxl_add_slice(step->graph, folded, axis, 0, result);
}
