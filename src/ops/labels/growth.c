/* Growing labels by box and diamond steps in turn.
 *
 * In tiles it goes in rounds. A round takes as many steps as a tile's halo is wide, which leaves
 * the tile itself exact, and writes to a second store, since other tiles still need the old labels.
 * On the CPU, rows/front.h takes over while the front is thin.
 */
#include "ops/labels/front_interface.h"
#include "ops/labels/settle.h"

#include <math.h>
#include <string.h>

/* Labels read, grown and written, with a mask and some bits. */
#define BYTES_PER_PIXEL 16
#define MOST_ROUND_STEPS 256

typedef struct growth {
    pxl_survey *survey;
    const int64_t *steps; /* along each axis */
    pxl_walk walk;
    pxl_unrest unrest;
    int64_t steps_done;
    int64_t steps_left;
    int64_t round_steps;
    bool visits_all;
    bool was_whole;
} growth;

typedef struct growing_tile {
    const growth *whole;
    const pxl_work *work;
    grow_params params;
    pxl_buffer stamps;
    pxl_view labels;
    pxl_buffer taken[2];
    pxl_buffer inside;
    pxl_buffer leap_length;
    int64_t steps_before; /* those of earlier rounds and of leaps, which have no numbers here */
} growing_tile;

/* The box with its halo. */
static pxl_box region_of(const growth *self, pxl_box box)
{
    box = pxl_box_grown(box, self->walk.halo);
    for (unsigned axis = 0; axis < 3; axis++) {
        box.from[axis] = box.from[axis] < 0 ? 0 : box.from[axis];
        box.to[axis] = (int64_t)pxl_min(box.to[axis], self->survey->stage->shape.size[axis]);
    }
    box.from[0] -= box.from[0] % TILE_STEP;
    return box;
}

static bool is_whole(const growth *self, pxl_box box)
{
    return pxl_box_pixels(box) == pxl_box_pixels(pxl_whole_box(&self->survey->stage->shape));
}

static block_steps blocks_of(pxl_box region)
{
    const uint64_t sides[3] = {pxl_divide_up(pxl_box_side(region, 0), 32), pxl_box_side(region, 1),
                               pxl_box_side(region, 2)};
    return pxl_step_blocks(sides, GROW_BLOCK_SHIFT);
}

/* The whole image grows where it is to stay, and a tile in a copy that has a word for each bit. */
static uint64_t scratch_bytes(const void *user, pxl_box box)
{
    const pxl_box region = region_of(user, box);
    return pxl_add(pxl_multiply(pxl_bit_plane_bytes(region), is_whole(user, box) ? 3 : 3 + 32),
                   pxl_stamps_bytes(blocks_of(region)) + PXL_BUFFER_ALIGNMENT);
}

static pxl_view view_in(pxl_buffer memory, pxl_box region)
{
    pxl_view view = {memory,
                     {.pitch = (i64)(sizeof(u32) * pxl_round_up(pxl_box_side(region, 0), 32)),
                      .type = SAMPLE_U32,
                      .size_shift = 2}};
    view.grid.slice_pitch = view.grid.pitch * pxl_box_side(region, 1);
    for (unsigned axis = 0; axis < 3; axis++) {
        view.grid.from[axis] = (i32)region.from[axis];
        view.grid.to[axis] = (i32)region.to[axis];
    }
    return view;
}

static pxl_launch prepare_step(growing_tile *self, uint32_t step)
{
    const int64_t overall = self->steps_before + step;
    self->params.blocks.step = step;
    self->params.is_box = overall % 2;
    for (unsigned axis = 0; axis < 3; axis++)
        self->params.reach[axis] = overall <= self->whole->steps[axis];
    return (pxl_launch){.params = &self->params,
                        .params_size = sizeof self->params,
                        .group_bytes = 2 * sizeof(u32) + (sizeof(u16) * 32 << GROW_BLOCK_SHIFT),
                        .buffers = {self->stamps, self->labels.buffer, self->taken[(step + 1) % 2],
                                    self->taken[step % 2], self->inside}};
}

static pxl_status launch_step(void *user, uint32_t step)
{
    growing_tile *self = user;
    return pxl_work_launch(self->work, &pxl_labels_module, "grow_step",
                           pxl_block_count(self->params.blocks), prepare_step(self, step));
}

static pxl_status follow_front(void *user, uint32_t step, uint32_t most, uint32_t *taken)
{
    growing_tile *self = user;
    pxl_launch launch = prepare_step(self, step);
    front_params params = {.next = self->params, .most_steps = most};
    const int64_t done = self->steps_before + step - 1;
    for (unsigned axis = 0; axis < 3; axis++)
        if (params.next.reach[axis])
            params.steps_along[axis] = pxl_min(self->whole->steps[axis] - done, most);
    launch.params = &params;
    launch.params_size = sizeof params;
    launch.group_bytes = 4 * sizeof(u32) * MOST_FRONT_WORDS;
    launch.buffers[5] = self->leap_length;
    PXL_TRY(pxl_work_launch(self->work, &pxl_labels_rows_module, "follow_front", 1, launch));
    PXL_TRY(pxl_survey_download(self->whole->survey, taken, self->leap_length, sizeof *taken));
    self->steps_before += *taken;
    return PXL_OK;
}

static pxl_status begin_tile(const growth *self, const pxl_work *work, growing_tile *tile)
{
    const pxl_box region = region_of(self, work->box);
    const uint64_t plane_bytes = pxl_bit_plane_bytes(region);
    const pxl_view mask = work->from[1][0];
    pxl_buffer scratch = work->scratch;
    *tile = (growing_tile){self, work,
                           .params = {.blocks = blocks_of(region),
                                      .plane = pxl_bit_plane_of(region),
                                      .has_mask = mask.buffer.size > 0},
                           .steps_before = self->steps_done};
    tile->stamps = pxl_carve(&scratch, pxl_stamps_bytes(tile->params.blocks));
    tile->leap_length = pxl_carve(&scratch, PXL_BUFFER_ALIGNMENT);
    tile->taken[0] = pxl_carve(&scratch, plane_bytes);
    tile->taken[1] = pxl_carve(&scratch, plane_bytes);
    tile->inside = pxl_carve(&scratch, plane_bytes);
    tile->labels = self->was_whole ? work->to[0] : view_in(scratch, region);
    tile->params.labels = tile->labels.grid;
    PXL_TRY(pxl_copy_labels(work, region, work->from[0][0], mask, tile->labels));
    const bool by_rows = self->survey->graph->prefers_rows;
    if (tile->params.has_mask)
        PXL_TRY(pxl_pack_bits(work, mask, tile->params.plane, tile->inside, by_rows));
    return pxl_pack_bits(work, tile->labels, tile->params.plane, tile->taken[0], by_rows);
}

static pxl_status grow_tile(const pxl_work *work)
{
    growth *self = work->settings;
    self->was_whole = is_whole(self, work->box);
    growing_tile tile;
    PXL_TRY(begin_tile(self, work, &tile));
    const uint64_t steps =
        self->was_whole ? (uint64_t)self->steps_left : pxl_min(self->steps_left, self->round_steps);
    const pxl_stepper stepper = {self->survey,
                                 tile.stamps,
                                 steps,
                                 2,
                                 launch_step,
                                 &tile,
                                 self->survey->graph->prefers_rows ? follow_front : NULL};
    bool has_changed;
    PXL_TRY(pxl_step_until_settled(&stepper, &has_changed));
    if (self->was_whole)
        return PXL_OK;
    if (has_changed)
        PXL_TRY(pxl_unrest_note(&self->unrest, &work->stage->shape, &self->walk,
                                region_of(self, work->box)));
    return pxl_copy_labels(work, work->box, tile.labels, (pxl_view){0}, work->to[0]);
}

static bool skips(const void *user, pxl_box box)
{
    const growth *self = user;
    return !self->visits_all && pxl_unrest_skips(&self->unrest, box);
}

/* An eighth of the side of a tile that fits, and even, so that each round has both kinds of step.
 */
static int64_t choose_round_steps(const growth *self)
{
    unsigned axes = 0;
    for (unsigned axis = 0; axis < 3; axis++)
        axes += self->steps[axis] > 0;
    const double side =
        pow((double)pxl_survey_room(self->survey) / BYTES_PER_PIXEL, 1.0 / fmax(axes, 2));
    return 2 * (int64_t)fmax(fmin(side / 8, MOST_ROUND_STEPS) / 2, 1);
}

static pxl_status run_round(growth *self, pxl_store *from, pxl_store *to)
{
    self->walk.reads[0] = from;
    self->walk.writes = to;
    memset(self->walk.tile, 0, sizeof self->walk.tile);
    PXL_TRY(pxl_survey_walk(self->survey, &self->walk));
    const int64_t steps =
        self->was_whole ? self->steps_left : (int64_t)pxl_min(self->steps_left, self->round_steps);
    self->steps_done += steps;
    self->steps_left -= steps;
    if (!pxl_unrest_turn(&self->unrest))
        self->steps_left = 0;
    return PXL_OK;
}

/* A tile that is skipped is the same in both stores, since it was visited after its last change. */
static pxl_status run_rounds(growth *self)
{
    pxl_store *output = self->survey->output;
    pxl_store *other;
    self->visits_all = true;
    PXL_TRY(run_round(self, self->survey->inputs[0], output));
    if (self->steps_left == 0)
        return PXL_OK;
    PXL_TRY(pxl_survey_add_store(self->survey, &self->survey->stage->shape, &other));
    while (self->steps_left > 0) {
        PXL_TRY(run_round(self, output, other));
        self->visits_all = self->was_whole;
        PXL_TRY(run_round(self, other, output));
    }
    return PXL_OK;
}

static pxl_status grow(pxl_survey *survey)
{
    growth self = {.survey = survey,
                   .steps = survey->settings,
                   .walk = {.reads[1] = survey->inputs[1],
                            .most_pixels = PXL_MOST_BIT_PLANE_PIXELS,
                            .scratch_bytes = scratch_bytes,
                            .visit = grow_tile,
                            .skips = skips,
                            .user = &self}};
    self.round_steps = choose_round_steps(&self);
    for (unsigned axis = 0; axis < 3; axis++) {
        self.steps_left = (int64_t)pxl_max(self.steps_left, self.steps[axis]);
        self.walk.halo[axis] = (int64_t)pxl_min(self.round_steps, self.steps[axis]);
    }
    const pxl_status status = run_rounds(&self);
    pxl_unrest_free(&self.unrest);
    return status;
}

pxl_status pxl_add_growth(pxl_graph *graph, const pxl_stage *seeds, const pxl_stage *mask,
                          const int64_t steps[3], const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = grow};
    int64_t useful[3];
    for (unsigned axis = 0; axis < 3; axis++)
        useful[axis] = seeds->shape.size[axis] > 1 ? steps[axis] : 0;
    const pxl_stage stage = {.type = &type,
                             .inputs = {seeds, mask},
                             .shape = pxl_as_labels(seeds->shape),
                             .settings = useful,
                             .settings_size = sizeof useful,
                             .extra_nanoseconds = 60};
    return pxl_add_stage(graph, &stage, result);
}
