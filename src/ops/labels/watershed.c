/* The seeded watershed; kernels/flood.h has the method. Each quantity may settle in any order, so
 * tiles are simply visited again, in place, until their neighbours stop changing. */
#include "ops/labels/settle.h"

#include <string.h>

/* On the CPU, a larger block is flooded again less often, and a smaller one stays in the cache. */
#define ORDERED_BLOCK_SHIFT 16
/* A pixel has a rule of one word there, and room for two entries of two words in a queue. */
#define ORDERED_WORDS 5
#define MOST_ORDERED_PIXELS (1 << 30)

typedef struct flood {
    pxl_survey *survey;
    bool is_ordered; /* as rows/flood.h does it */
    flood_params params;
    pxl_walk walk;
    pxl_unrest unrest;
    const pxl_work *work; /* the visit in progress */
    pxl_launch launch;
} flood;

static void prepare_launch(flood *self, const pxl_work *work)
{
    self->work = work;
    self->params.to = work->to[0].grid;
    self->launch = (pxl_launch){.params = &self->params,
                                .params_size = sizeof self->params,
                                .buffers[5] = work->to[0].buffer};
    for (unsigned i = 0; i < PXL_MOST_INPUTS; i++) {
        self->params.from[i] = work->from[i][0].grid;
        self->launch.buffers[1 + i] = work->from[i][0].buffer;
    }
}

static pxl_status begin_tile(const pxl_work *work)
{
    flood *self = work->settings;
    uint64_t groups;
    prepare_launch(self, work);
    self->params.sweep = pxl_sweep_of(work->box, &groups);
    return pxl_work_launch(work, &pxl_labels_module, "begin_flood", groups, self->launch);
}

static pxl_status begin(flood *self, u32 quantity, pxl_store *to, pxl_store *first,
                        pxl_store *second)
{
    const int64_t halo = quantity == FLOOD_DISTANCE;
    self->params.quantity = quantity;
    self->walk = (pxl_walk){.reads = {first, second},
                            .writes = to,
                            .halo = {halo, halo, halo},
                            .visit = begin_tile,
                            .user = self};
    return pxl_survey_walk(self->survey, &self->walk);
}

/* Blocks follow the whole image's sides, which bounds the cells around one. */
static block_steps blocks_of(const flood *self, pxl_box box)
{
    const int64_t *size = self->survey->stage->shape.size;
    block_steps blocks =
        pxl_step_blocks((const uint64_t[]){size[0], size[1], size[2]},
                        self->is_ordered ? ORDERED_BLOCK_SHIFT : FLOOD_BLOCK_SHIFT);
    for (unsigned axis = 0; axis < 3; axis++)
        blocks.counts[axis] = pxl_divide_up(pxl_box_side(box, axis), 1U << blocks.shifts[axis]);
    return blocks;
}

static uint64_t scratch_bytes(const void *user, pxl_box box)
{
    const flood *self = user;
    const uint64_t words =
        self->is_ordered ? pxl_multiply(pxl_box_pixels(box) + 1, ORDERED_WORDS) : 0;
    return pxl_stamps_bytes(blocks_of(self, box)) + sizeof(u32) * words;
}

static pxl_status launch_step(void *user, uint32_t step)
{
    flood *self = user;
    self->params.blocks.step = step;
    const uint64_t blocks = pxl_block_count(self->params.blocks);
    return self->is_ordered ? pxl_work_launch(self->work, &pxl_labels_rows_module, "flood_in_order",
                                              blocks, self->launch)
                            : pxl_work_launch(self->work, &pxl_labels_module, "flood_step", blocks,
                                              self->launch);
}

/* A GPU has its block in group memory, and the CPU in the scratch, after the stamps. */
static void make_room(flood *self, pxl_box box)
{
    flood_params *params = &self->params;
    if (self->is_ordered) {
        params->rules_at = pxl_stamps_bytes(params->blocks) / sizeof(u32);
        params->queues_at = params->rules_at + pxl_round_up(pxl_box_pixels(box), 2);
        return;
    }
    uint32_t cells = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        cells *= (1U << params->blocks.shifts[axis]) + 2 * params->reach[axis];
    self->launch.group_bytes = sizeof(u32) * (2 + FLOOD_WAYS + (3 << FLOOD_BLOCK_SHIFT) + cells);
}

static pxl_status settle_tile(const pxl_work *work)
{
    flood *self = work->settings;
    /* Harmless where the two are the same memory. */
    PXL_TRY(pxl_copy_labels(work, work->box, work->from[0][0], (pxl_view){0}, work->to[0]));
    prepare_launch(self, work);
    self->params.blocks = blocks_of(self, work->box);
    make_room(self, work->box);
    self->launch.buffers[0] = work->scratch;
    const pxl_buffer stamps =
        pxl_buffer_slice(work->scratch, 0, pxl_stamps_bytes(self->params.blocks));
    const pxl_stepper stepper = {self->survey, stamps, UINT64_MAX, 1, launch_step, self, NULL};
    bool has_changed;
    PXL_TRY(pxl_step_until_settled(&stepper, &has_changed));
    const pxl_shape *shape = &work->stage->shape;
    if (!has_changed || pxl_box_pixels(work->box) == pxl_box_pixels(pxl_whole_box(shape)))
        return PXL_OK;
    return pxl_unrest_note(&self->unrest, shape, &self->walk,
                           pxl_box_grown(work->box, self->walk.halo));
}

static bool skips(const void *user, pxl_box box)
{
    return pxl_unrest_skips(&((const flood *)user)->unrest, box);
}

/* The first of the stores is the quantity that `begin` has just set. */
static pxl_status settle(flood *self, pxl_store *const stores[PXL_MOST_INPUTS])
{
    self->walk = (pxl_walk){.writes = stores[0],
                            .halo = {1, 1, 1},
                            .most_pixels =
                                self->is_ordered ? MOST_ORDERED_PIXELS : PXL_MOST_BIT_PLANE_PIXELS,
                            .scratch_bytes = scratch_bytes,
                            .visit = settle_tile,
                            .skips = skips,
                            .user = self};
    memcpy(self->walk.reads, stores, sizeof self->walk.reads);
    pxl_status status;
    do
        status = pxl_survey_walk(self->survey, &self->walk);
    while (status == PXL_OK && pxl_unrest_turn(&self->unrest));
    pxl_unrest_free(&self->unrest);
    return status;
}

static u32 ways_of(const i32 reach[3], bool is_box)
{
    u32 ways = 0;
    for (int nth = 0; nth < FLOOD_WAYS; nth++) {
        const int moves[3] = {nth % 3 != 1, nth / 3 % 3 != 1, nth / 9 != 1};
        const int count = moves[0] + moves[1] + moves[2];
        if (count > 0 && (is_box || count == 1) && moves[0] <= reach[0] && moves[1] <= reach[1] &&
            moves[2] <= reach[2])
            ways |= 1U << nth;
    }
    return ways;
}

static pxl_status run_watershed(pxl_survey *survey)
{
    flood self = {survey, survey->graph->prefers_rows,
                  .params = {.has_mask = survey->inputs[2] != NULL}};
    for (unsigned axis = 0; axis < 3; axis++)
        self.params.reach[axis] = survey->stage->shape.size[axis] > 1;
    self.params.ways = ways_of(self.params.reach, *(const bool *)survey->settings);
    pxl_store *seeds = survey->inputs[1];
    pxl_store *labels = survey->output;
    /* The floors are done with before the labels begin. */
    pxl_store *floors = labels;
    pxl_store *levels;
    pxl_store *distances;
    PXL_TRY(pxl_survey_add_store(survey, &survey->stage->shape, &levels));
    PXL_TRY(pxl_survey_add_store(survey, &survey->stage->shape, &distances));
    PXL_TRY(begin(&self, FLOOD_FLOOR, floors, survey->inputs[0], survey->inputs[2]));
    PXL_TRY(begin(&self, FLOOD_LEVEL, levels, seeds, floors));
    PXL_TRY(settle(&self, (pxl_store *[PXL_MOST_INPUTS]){levels, floors}));
    PXL_TRY(begin(&self, FLOOD_DISTANCE, distances, seeds, levels));
    PXL_TRY(settle(&self, (pxl_store *[PXL_MOST_INPUTS]){distances, levels}));
    PXL_TRY(begin(&self, FLOOD_LABEL, labels, seeds, levels));
    return settle(&self, (pxl_store *[PXL_MOST_INPUTS]){labels, levels, distances, seeds});
}

pxl_status pxl_add_watershed(pxl_graph *graph, const pxl_stage *relief, const pxl_stage *seeds,
                             const pxl_stage *mask, bool is_box, const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = run_watershed};
    const pxl_stage stage = {.type = &type,
                             .inputs = {relief, seeds, mask},
                             .shape = pxl_as_labels(relief->shape),
                             .settings = &is_box,
                             .settings_size = sizeof is_box,
                             .extra_nanoseconds = 700};
    return pxl_add_stage(graph, &stage, result);
}
