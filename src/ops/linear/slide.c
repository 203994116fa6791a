/* Tallies a box along z, y and x in turn, with the `slide` kernels. The pass along y turns each
 * slice, and that along x turns it back. What lies between the passes has up to three words for a
 * pixel, so it is scratch rather than stages. */
#include "ops/linear/strips.h"
#include "ops/linear/window.h"

#include <stdlib.h>

extern const pxl_module pxl_window_module;

/* Blocks take two more launches, which pays for a core with more places than this. */
#define LONGEST_PLAIN_CORE 64
/* A pass, one along its blocks, and one along the blocks of those. */
#define MOST_LEVELS 3
_Static_assert(2 * PXL_MOST_BOX_RADIUS / SLIDE_RUN / SLIDE_RUN < LONGEST_PLAIN_CORE,
               "the last level has no blocks");
/* As powers of two: the columns times the runs of a group, on a GPU and on a CPU, and its runs. */
#define GROUP_SHIFT 8
#define ROWS_GROUP_SHIFT 11
#define USUAL_RUN_SHIFT 2
#define WORD ((int64_t)sizeof(uint32_t))
#define LINE_WORDS 32

typedef struct slide_settings {
    tally_rules rules;
    bool prefers_rows;
} slide_settings;

/* The passes' parameters but for the tiles, and the scratch that lies between them. */
typedef struct slide_plan {
    slide_params passes[3]; /* by axis */
    pxl_box needed;
    uint64_t scratch_bytes;
} slide_plan;

static int64_t run_start(int64_t coordinate)
{
    return coordinate / SLIDE_RUN * SLIDE_RUN;
}

static void set_window(slide_params *pass, int64_t offset, int64_t length)
{
    const int64_t core = length - SLIDE_CORE_INSET(pass->rules.kind);
    pass->offset = offset;
    pass->length = length;
    pass->core_blocks = core > LONGEST_PLAIN_CORE ? (core - 1) / SLIDE_RUN : 0;
    pass->runs = pxl_divide_up(pass->end - run_start(pass->start), SLIDE_RUN);
}

static void take_tallies_of(slide_params *pass, uint32_t kind)
{
    pass->from_bytes = TALLY_WORDS(kind) == 1 ? WORD : 0;
    pass->from_sign_bit = 0;
}

static void describe_pass(slide_plan *plan, const pxl_stage *stage, pxl_box box, unsigned axis)
{
    slide_params *pass = &plan->passes[axis];
    const int64_t *radius = stage->halo;
    const pxl_sample_type type = stage->inputs[0]->shape.type;
    uint32_t weight = 1;
    for (unsigned earlier = axis + 1; earlier < 3; earlier++)
        weight *= 2 * radius[earlier] + 1;
    pass->weight = (float)weight;
    pass->rules = ((const slide_settings *)stage->settings)->rules;
    /* A sum takes its second word only from the pass that needs it. */
    if (pass->rules.kind == TALLY_LONG_SUM)
        pass->rules.kind =
            pxl_tally_rules(PXL_MEAN, weight * (2 * radius[axis] + 1), type, type).kind;
    pass->from_bytes = pxl_sample_bytes(type);
    pass->from_sign_bit = pass->rules.sign_bit;
    if (axis == 0 || (axis == 1 && radius[2] > 0))
        take_tallies_of(pass, pass[1].rules.kind);
    pass->first = plan->needed.from[axis];
    pass->last = plan->needed.to[axis] - 1;
    pass->start = box.from[axis];
    pass->end = box.to[axis];
    set_window(pass, -radius[axis], 2 * radius[axis] + 1);
    pass->unwanted = axis == 0 ? box.from[1] - run_start(box.from[1]) : 0;
    pass->width = axis == 0 ? pass->unwanted + pxl_box_side(box, 1) : pxl_box_side(plan->needed, 0);
    pass->sheets = axis == 2 ? pxl_box_side(plan->needed, 1) : pxl_box_side(box, 2);
    pass->is_turned = axis < 2;
}

/* Lays out the pass's tallies at `*end` in the scratch, for `rows` from coordinate `first` on. */
static slide_array take_scratch(const slide_params *pass, uint64_t width, int64_t first,
                                uint64_t rows, uint64_t *end)
{
    /* An odd number of cache lines spreads a column over the cache's sets. */
    const uint64_t words = width > 8 * (uint64_t)LINE_WORDS
                               ? (pxl_divide_up(width, LINE_WORDS) | 1) * LINE_WORDS
                               : pxl_round_up(width, TILE_STEP);
    const int64_t pitch = (int64_t)words * WORD;
    const uint64_t sheet = pxl_multiply(pitch, rows);
    const uint64_t word = pxl_multiply(sheet, pass->sheets);
    const slide_array array = {(int64_t)(*end - (uint64_t)first * pitch), pitch, WORD,
                               (int64_t)sheet, (int64_t)word};
    *end = pxl_add(*end, pxl_multiply(word, TALLY_WORDS(pass->rules.kind)));
    return array;
}

/* Lays out a pass's blocks, and returns the pass that makes its cores from them. */
static slide_params plan_cores(slide_params *pass, uint64_t *end)
{
    const int64_t first = pass->start / SLIDE_RUN;
    const uint32_t blocks = pass->runs + pass->core_blocks;
    pass->blocks = take_scratch(pass, pass->width, first, blocks, end);
    pass->cores = take_scratch(pass, pass->width, first, pass->runs, end);
    pass->heads = take_scratch(pass, pass->width, first, pass->runs, end);
    slide_params cores = {
        .from = pass->blocks,
        .to = pass->cores,
        .rules = pass->rules,
        .first = first,
        .last = first + blocks - 1,
        .start = first,
        .end = first + pass->runs,
        .width = pass->width,
        .sheets = pass->sheets,
        .weight = pass->weight * SLIDE_RUN,
    };
    take_tallies_of(&cores, pass->rules.kind);
    set_window(&cores, 0, pass->core_blocks);
    return cores;
}

/* Follows the pass in levels[0] with those that it needs, and says how many there are in all. */
static unsigned plan_levels(slide_params levels[MOST_LEVELS], uint64_t *end)
{
    unsigned count = 1;
    for (; count < MOST_LEVELS && levels[count - 1].core_blocks; count++)
        levels[count] = plan_cores(&levels[count - 1], end);
    return count;
}

static slide_plan plan_slide(const pxl_stage *stage, pxl_box box)
{
    slide_plan plan = {.needed = pxl_box_grown(box, stage->halo)};
    for (unsigned axis = 0; axis < 3; axis++) {
        plan.needed.from[axis] = plan.needed.from[axis] > 0 ? plan.needed.from[axis] : 0;
        plan.needed.to[axis] = pxl_min(plan.needed.to[axis], stage->shape.size[axis]);
    }
    plan.needed.from[0] = run_start(plan.needed.from[0]);
    for (unsigned axis = 3; axis-- > 0;)
        describe_pass(&plan, stage, box, axis);
    slide_params *x = &plan.passes[0], *y = &plan.passes[1], *z = &plan.passes[2];
    if (z->length > 1)
        z->to = take_scratch(z, z->width, z->start, pxl_box_side(box, 2), &plan.scratch_bytes);
    x->from = take_scratch(y, x->width, x->first, y->width, &plan.scratch_bytes);
    return plan;
}

static uint64_t slide_scratch_bytes(const pxl_stage *stage, pxl_box box)
{
    const slide_plan plan = plan_slide(stage, box);
    uint64_t most = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        slide_params levels[MOST_LEVELS];
        uint64_t end = plan.scratch_bytes;
        levels[0] = plan.passes[axis];
        plan_levels(levels, &end);
        most = pxl_max(most, end);
    }
    return most;
}

/* Where a tile has, or would have, the sample at a corner. */
static int64_t place_in_tile(tile_grid grid, int64_t x, int64_t y, int64_t z)
{
    return grid.origin + (x - grid.from[0]) * (1 << grid.size_shift) +
           (y - grid.from[1]) * grid.pitch + (z - grid.from[2]) * grid.slice_pitch;
}

/* Makes each pass read what the one before it wrote, by its own coordinates. */
static void connect_passes(slide_plan *plan, const pxl_work *work)
{
    slide_params *x = &plan->passes[0], *y = &plan->passes[1], *z = &plan->passes[2];
    const tile_grid from = work->from[0][0].grid;
    const tile_grid to = work->to[0].grid;
    const int64_t *corner = plan->needed.from;
    const int64_t top = run_start(y->start);
    if (z->length > 1) {
        z->from = (slide_array){place_in_tile(from, corner[0], corner[1], 0), from.slice_pitch,
                                1 << from.size_shift, from.pitch, 0};
        y->from = (slide_array){z->to.origin + z->start * z->to.along - corner[1] * z->to.sheet,
                                z->to.sheet, WORD, z->to.along, z->to.word};
    } else {
        y->from = (slide_array){place_in_tile(from, corner[0], 0, z->start), from.pitch,
                                1 << from.size_shift, from.slice_pitch, 0};
    }
    y->to = (slide_array){x->from.origin + corner[0] * x->from.along - top * WORD, WORD,
                          x->from.along, x->from.sheet, x->from.word};
    x->to = (slide_array){place_in_tile(to, 0, top, z->start), 1 << to.size_shift, to.pitch,
                          to.slice_pitch, 0};
}

/* The words of each window that a GPU's group holds while it turns them. */
static uint32_t staged_words(const slide_params *pass)
{
    return !pass->is_turned ? 0 : pass->to.word ? TALLY_WORDS(pass->rules.kind) : 1;
}

/* A GPU's group usually turns a square of 64 by 64, or with long tallies half of one. Where a pass
 * is short or narrow, so are its groups. */
static uint64_t cut_into_groups(slide_params *pass, uint32_t run_shift, bool prefers_rows)
{
    const bool is_halved = SLIDE_LANE_COLUMNS(pass->rules.kind) < 4 || staged_words(pass) > 1;
    const uint32_t shift = prefers_rows ? ROWS_GROUP_SHIFT : GROUP_SHIFT - is_halved;
    pass->run_shift = 0;
    while (1U << pass->run_shift < pass->runs && pass->run_shift < run_shift)
        pass->run_shift++;
    /* Up to here, any group has a lane for each quad of a row that it has turned. */
    while (SLIDE_RUN << pass->run_shift < 4 * KERNEL_LANE_STEP &&
           pass->width <= 1U << (shift - pass->run_shift - 1))
        pass->run_shift++;
    pass->column_shift = shift - pass->run_shift;
    pass->groups_across = pxl_divide_up(pass->width, 1U << pass->column_shift);
    pass->groups_along = pxl_divide_up(pass->runs, 1U << pass->run_shift);
    return pxl_multiply((uint64_t)pass->groups_across * pass->groups_along, pass->sheets);
}

static pxl_status launch_pass(const pxl_work *work, const char *kernel, slide_params pass,
                              uint32_t run_shift)
{
    const bool prefers_rows = ((const slide_settings *)work->settings)->prefers_rows;
    const uint64_t groups = cut_into_groups(&pass, run_shift, prefers_rows);
    const uint32_t staged = staged_words(&pass) * SLIDE_STAGED_PITCH(pass.run_shift);
    const pxl_launch launch = {
        .group_bytes = prefers_rows ? 0 : (staged << pass.column_shift) * WORD,
        .params = &pass,
        .params_size = sizeof pass,
        .buffers = {pass.from.word ? work->scratch : work->from[0][0].buffer,
                    pass.to.word ? work->scratch : work->to[0].buffer, work->scratch,
                    work->constants},
    };
    return pxl_work_launch(work, &pxl_window_module, kernel, groups, launch);
}

/* The scratch is free from `end` on. */
static pxl_status run_pass(const pxl_work *work, const slide_params *pass, uint64_t end)
{
    static const char *const kernels[] = {
        [TALLY_SUM] = "slide_sums",           [TALLY_FLOATS] = "slide_floats",
        [TALLY_LONG_SUM] = "slide_long_sums", [TALLY_SQUARES] = "slide_squares",
        [TALLY_CENTRED] = "slide_centred",
    };
    slide_params levels[MOST_LEVELS] = {*pass};
    const unsigned count = plan_levels(levels, &end);
    for (unsigned level = 0; level + 1 < count; level++) {
        slide_params blocks = levels[level];
        blocks.runs += blocks.core_blocks;
        blocks.is_turned = false;
        /* Blocks share no places, so their groups may as well read long rows. */
        PXL_TRY(launch_pass(work, "slide_blocks", blocks, 0));
    }
    for (unsigned level = count; level-- > 0;)
        PXL_TRY(launch_pass(work, kernels[pass->rules.kind], levels[level], USUAL_RUN_SHIFT));
    return PXL_OK;
}

static pxl_status run_slide(const pxl_work *work)
{
    slide_plan plan = plan_slide(work->stage, work->box);
    connect_passes(&plan, work);
    for (int axis = plan.passes[2].length > 1 ? 2 : 1; axis >= 0; axis--)
        PXL_TRY(run_pass(work, &plan.passes[axis], plan.scratch_bytes));
    return PXL_OK;
}

static const pxl_stage_type slide_type = {.run = run_slide, .scratch_bytes = slide_scratch_bytes};

pxl_status pxl_add_slide(pxl_graph *graph, const pxl_stage *input, pxl_statistic statistic,
                         pxl_neighbourhood window, pxl_sample_type type, const pxl_stage **result)
{
    const int64_t *radius = window.radius;
    const size_t count = 2 * pxl_max(pxl_max(radius[0], radius[1]), radius[2]) + 2;
    float *reciprocals = calloc(count, sizeof *reciprocals);
    if (!reciprocals)
        return PXL_OUT_OF_MEMORY("a window");
    for (size_t n = 1; n < count; n++)
        reciprocals[n] = 1 / (float)n;
    slide_settings settings = {
        .rules = pxl_tally_rules(statistic, pxl_box_samples(window), input->shape.type, type),
        .prefers_rows = graph->prefers_rows,
    };
    const pxl_stage stage = {
        .type = &slide_type,
        .inputs = {input},
        .shape = pxl_filtered_shape(input, type),
        .halo = {radius[0], radius[1], radius[2]},
        .settings = &settings,
        .settings_size = sizeof settings,
        .constants = reciprocals,
        .constants_size = count * sizeof *reciprocals,
        .extra_nanoseconds = statistic == PXL_MEAN ? 8 : 25,
    };
    const pxl_status status = pxl_add_stage(graph, &stage, result);
    free(reciprocals);
    return status;
}
