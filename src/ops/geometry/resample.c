/* The stages that `resize` is made of. */
#include "ops/geometry/geometry.h"

#include "ops/geometry/kernels/taps.h"

/* A GPU's groups take more bands, and so work out fewer weights, while this many are left. */
#define WANTED_GROUPS 2048

static bool changes(resize_ratio ratio)
{
    return ratio.from != ratio.to;
}

static pxl_box needs_of(const pxl_resampling *settings, pxl_box box)
{
    pxl_box needed;
    for (unsigned axis = 0; axis < 3; axis++) {
        const resize_ratio ratio = settings->ratios[axis];
        if (settings->is_nearest) {
            needed.from[axis] = nearest_tap(ratio, box.from[axis]);
            needed.to[axis] = nearest_tap(ratio, box.to[axis] - 1) + 1;
        } else {
            const resize_taps last = taps_of(ratio, box.to[axis] - 1);
            needed.from[axis] = taps_of(ratio, box.from[axis]).first;
            needed.to[axis] = last.first + last.count;
        }
    }
    return needed;
}

static pxl_box planes_need(const pxl_stage *stage, unsigned input, pxl_box box)
{
    (void)input;
    return needs_of(stage->settings, box);
}

/* As many as fit in a group's lines, wherever those start. */
static uint32_t columns_of(resize_ratio ratio, bool is_paired)
{
    if (!changes(ratio))
        return RESIZE_SPAN;
    const uint64_t room = ((RESIZE_SPAN - TILE_STEP) >> is_paired) - ratio.taps;
    const uint64_t fitting = (room * ratio.to / ratio.from + 1) << is_paired;
    const uint64_t columns =
        pxl_min(fitting, pxl_min(RESIZE_MOST_COLUMNS, RESIZE_COLUMN_WEIGHTS / ratio.taps));
    return columns - columns % (columns > 64 ? 16 : 2);
}

static uint64_t share_out(resize_params *params, uint32_t columns, uint32_t rows)
{
    params->columns = columns;
    params->rows = rows;
    params->pieces[0] = pxl_divide_up(params->to.to[0] - params->to.from[0], columns);
    params->pieces[1] = pxl_divide_up(params->to.to[1] - params->to.from[1], rows);
    params->pieces[2] = params->to.to[2] - params->to.from[2];
    return pxl_piece_count(params->pieces);
}

static pxl_status resample(const pxl_work *work, const pxl_resampling *settings, pxl_view from,
                           pxl_view to, bool is_paired)
{
    const resize_ratio *ratios = settings->ratios;
    resize_params params = {.from = from.grid,
                            .to = to.grid,
                            .ratios = {ratios[0], ratios[1], ratios[2]},
                            .keeps_width = !changes(ratios[0]),
                            .is_paired = is_paired};
    pxl_launch launch = {
        .params = &params, .params_size = sizeof params, .buffers = {from.buffer, to.buffer}};
    if (settings->is_nearest) {
        launch.group_bytes = (RESIZE_MOST_COLUMNS + RESIZE_MOST_ROWS) * sizeof(uint32_t);
        return pxl_work_launch(work, &pxl_geometry_module, "resize_nearest",
                               share_out(&params, RESIZE_MOST_COLUMNS, RESIZE_MOST_ROWS), launch);
    }
    if (changes(ratios[2])) {
        params.from = pxl_turned_grid(params.from);
        params.to = pxl_turned_grid(params.to);
        params.ratios[1] = ratios[2];
    }
    const uint32_t columns = columns_of(ratios[0], is_paired);
    const uint32_t taps = params.ratios[1].taps;
    uint32_t rows = RESIZE_MOST_ROWS;
    while (rows > RESIZE_BAND &&
           (rows * taps > RESIZE_ROW_WEIGHTS ||
            (!settings->prefers_rows && share_out(&params, columns, rows) < WANTED_GROUPS)))
        rows /= 2;
    const uint64_t groups = share_out(&params, columns, rows);
    launch.weight = rows / RESIZE_BAND * taps;
    launch.group_bytes = settings->prefers_rows ? sizeof(resize_row_memory) : sizeof(resize_memory);
    if (settings->prefers_rows)
        return pxl_work_launch(work, &pxl_geometry_rows_module, "resize_rows", groups, launch);
    return pxl_work_launch(work, &pxl_geometry_module, "resize_linear", groups, launch);
}

static pxl_status run_planes(const pxl_work *work)
{
    return resample(work, work->settings, work->from[0][0], work->to[0], false);
}

const pxl_stage_type pxl_resampling_planes = {.needs = planes_need, .run = run_planes};

/* Chroma lies at the middle of the pixels that it covers, so it scales as luma does. */
typedef struct chroma {
    pxl_resampling settings;
    unsigned shifts[2];
} chroma;

static int64_t covering(int64_t end, unsigned shift)
{
    return ((end - 1) >> shift) + 1;
}

static chroma chroma_of(const pxl_stage *stage)
{
    const pxl_component *component = &pxl_format_describe(stage->shape.packed)->components[1];
    chroma own = {*(const pxl_resampling *)stage->settings,
                  {component->shift_x, component->shift_y}};
    for (unsigned axis = 0; axis < 2; axis++) {
        resize_ratio *ratio = &own.settings.ratios[axis];
        ratio->length = covering(ratio->length, own.shifts[axis]);
    }
    return own;
}

static pxl_box yuv_needs(const pxl_stage *stage, unsigned input, pxl_box box)
{
    const chroma own = chroma_of(stage);
    pxl_box needed = planes_need(stage, input, box);
    for (unsigned axis = 0; axis < 2; axis++) {
        box.from[axis] >>= own.shifts[axis];
        box.to[axis] = covering(box.to[axis], own.shifts[axis]);
    }
    box = needs_of(&own.settings, box);
    for (unsigned axis = 0; axis < 2; axis++) {
        needed.from[axis] = pxl_min(needed.from[axis], box.from[axis] << own.shifts[axis]);
        needed.to[axis] = pxl_max(needed.to[axis], box.to[axis] << own.shifts[axis]);
    }
    return needed;
}

/* With a grid that counts the plane's own samples. */
static pxl_view chroma_view(pxl_view view, const chroma *own, bool is_paired)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        const unsigned widening = axis == 0 && is_paired;
        view.grid.from[axis] = view.grid.from[axis] >> own->shifts[axis] << widening;
        view.grid.to[axis] = covering(view.grid.to[axis], own->shifts[axis]) << widening;
    }
    return view;
}

static pxl_status run_yuv(const pxl_work *work)
{
    const chroma own = chroma_of(work->stage);
    const unsigned planes = pxl_format_describe(work->stage->shape.packed)->plane_count;
    const bool is_paired = planes == 2;
    PXL_TRY(run_planes(work));
    for (unsigned i = 1; i < planes; i++)
        PXL_TRY(resample(work, &own.settings, chroma_view(work->from[0][i], &own, is_paired),
                         chroma_view(work->to[i], &own, is_paired), is_paired));
    return PXL_OK;
}

const pxl_stage_type pxl_resampling_yuv = {
    .needs = yuv_needs, .run = run_yuv, .sees_all_channels = true};
