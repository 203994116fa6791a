/* One tile's schedule: boxes are mapped backward from the targets, and then given places in the
 * arena, which each keeps until its last user has run. */
#include "graph/pass.h"

#include <stdlib.h>
#include <string.h>

/* Costs, in the time that a kernel takes over a byte. Only their rough sizes matter. */
#define JOB_COST 262144.0
#define SLICE_COST 16384.0
static const struct {
    double byte;
    double row; /* of a box that does not span the image */
} transfer_costs[] = {
    [PXL_PLACE_USABLE] = {1, 0},
    [PXL_PLACE_DEVICE] = {1, 32},
    [PXL_PLACE_HOST] = {4, 512},
    [PXL_PLACE_EXTERNAL] = {4, 16384},
};

pxl_status pxl_schedule_reserve(pxl_schedule *schedule, size_t stage_count)
{
    if (stage_count <= schedule->stage_capacity)
        return PXL_OK;
    pxl_schedule_free(schedule);
    schedule->jobs = calloc(stage_count * PXL_MOST_JOBS_PER_STAGE, sizeof *schedule->jobs);
    schedule->alive = calloc(stage_count * PXL_MOST_JOBS_PER_STAGE, sizeof *schedule->alive);
    schedule->job_counts = calloc(stage_count, 1);
    if (!schedule->jobs || !schedule->alive || !schedule->job_counts)
        return PXL_OUT_OF_MEMORY("a plan");
    schedule->stage_capacity = stage_count;
    return PXL_OK;
}

void pxl_schedule_free(pxl_schedule *schedule)
{
    free(schedule->jobs);
    free(schedule->alive);
    free(schedule->job_counts);
    *schedule = (pxl_schedule){0};
}

static int64_t within(int64_t value, int64_t highest)
{
    return value < 0 ? 0 : value > highest ? highest : value;
}

/* Clips a box to the image, and moves its edges out to where a tile may have them. */
static pxl_box fitted(pxl_box box, const pxl_shape *shape)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        box.from[axis] = within(box.from[axis], shape->size[axis]);
        box.to[axis] = within(box.to[axis], shape->size[axis]);
    }
    if (pxl_box_pixels(box) == 0)
        return (pxl_box){0};
    const int64_t steps[2] = {TILE_STEP, pxl_row_step(shape)};
    for (unsigned axis = 0; axis < 2; axis++) {
        box.from[axis] -= box.from[axis] % steps[axis];
        box.to[axis] = within((int64_t)pxl_round_up(box.to[axis], steps[axis]), shape->size[axis]);
    }
    return box;
}

/* Finds or adds the job that will hold `box`. It joins another where that is no more work. */
static uint32_t request(pxl_schedule *self, const pxl_stage *stage, pxl_box box)
{
    box = fitted(box, &stage->shape);
    if (pxl_box_pixels(box) == 0)
        return PXL_NO_JOB;
    const uint32_t first = stage->index * PXL_MOST_JOBS_PER_STAGE;
    uint8_t *count = &self->job_counts[stage->index];
    uint32_t nearest = first;
    uint64_t least_growth = UINT64_MAX;
    for (uint32_t i = first; i < first + *count; i++) {
        const pxl_box held = self->jobs[i].box;
        const uint64_t growth = pxl_box_pixels(pxl_box_union(held, box)) - pxl_box_pixels(held);
        nearest = growth < least_growth ? i : nearest;
        least_growth = pxl_min(growth, least_growth);
    }
    if (least_growth <= pxl_box_pixels(box) || *count == PXL_MOST_JOBS_PER_STAGE) {
        self->jobs[nearest].box = pxl_box_union(self->jobs[nearest].box, box);
        return nearest;
    }
    self->jobs[first + *count] = (pxl_job){.box = box};
    return first + (*count)++;
}

pxl_box pxl_target_box(const pxl_shape *shape, const pxl_tiling *tiling, uint64_t tile)
{
    const int64_t steps[3] = {PXL_CUT_STEP, pxl_row_step(shape), 1};
    pxl_box box;
    for (unsigned axis = 0; axis < 3; axis++) {
        const int64_t size = shape->size[axis];
        const int64_t share = size == tiling->whole[axis]
                                  ? tiling->sides[axis]
                                  : (int64_t)pxl_divide_up(size, tiling->counts[axis]);
        const int64_t side = (int64_t)pxl_round_up(share, steps[axis]);
        box.from[axis] = (int64_t)(tile % tiling->counts[axis]) * side;
        box.to[axis] = within(box.from[axis] + side, size);
        tile /= tiling->counts[axis];
    }
    return box;
}

static void request_inputs(pxl_schedule *self, const pxl_stage *stage, uint32_t index)
{
    pxl_job *job = &self->jobs[index];
    for (unsigned i = 0; i < PXL_MOST_INPUTS; i++) {
        job->inputs[i] = PXL_NO_JOB;
        if (!stage->inputs[i])
            continue;
        job->inputs[i] = request(self, stage->inputs[i], pxl_stage_needs(stage, i, job->box));
        if (job->inputs[i] != PXL_NO_JOB)
            self->jobs[job->inputs[i]].last_user =
                pxl_max(self->jobs[job->inputs[i]].last_user, index);
    }
}

static void add_transfer_cost(pxl_schedule *self, const pxl_store *store, pxl_box box)
{
    const double slices = (double)pxl_box_side(box, 2);
    const bool spans = pxl_box_side(box, 0) == store->shape.size[0];
    self->cost +=
        (double)pxl_tile_bytes(&store->shape, box) * transfer_costs[store->place].byte +
        slices * SLICE_COST +
        (spans ? 0 : slices * (double)pxl_box_side(box, 1)) * transfer_costs[store->place].row;
}

/* A result is made where it belongs if that is usable, and no more of it is needed. */
static void house_targets(pxl_schedule *self, const pxl_pass *pass)
{
    for (size_t i = 0; i < pass->target_count; i++) {
        const pxl_target *target = &pass->targets[i];
        if (self->target_jobs[i] == PXL_NO_JOB || !target->store)
            continue;
        pxl_job *job = &self->jobs[self->target_jobs[i]];
        job->last_user = PXL_NO_JOB;
        if (!job->home && target->store->place == PXL_PLACE_USABLE &&
            pxl_box_pixels(job->box) == pxl_box_pixels(self->target_boxes[i])) {
            job->home = target->store;
        } else {
            job->like = job->like ? job->like : target->store;
            add_transfer_cost(self, target->store, self->target_boxes[i]);
        }
    }
}

/* The lowest free place, and where among the living that is. They are in order of their offsets. */
static uint64_t find_room(const pxl_schedule *self, size_t alive_count, uint64_t bytes,
                          size_t *rank)
{
    uint64_t offset = 0;
    for (*rank = 0; *rank < alive_count; ++*rank) {
        const pxl_job *other = &self->jobs[self->alive[*rank]];
        if (pxl_add(offset, bytes) <= other->offset)
            break;
        offset = pxl_add(other->offset, other->bytes);
    }
    return offset;
}

static void place_job(pxl_schedule *self, uint32_t index, size_t *alive_count)
{
    pxl_job *job = &self->jobs[index];
    size_t kept = 0;
    for (size_t i = 0; i < *alive_count; i++)
        if (self->jobs[self->alive[i]].last_user >= index)
            self->alive[kept++] = self->alive[i];
    size_t rank;
    if (job->bytes) {
        job->offset = find_room(self, kept, job->bytes, &rank);
        memmove(self->alive + rank + 1, self->alive + rank, (kept++ - rank) * sizeof *self->alive);
        self->alive[rank] = index;
    }
    job->scratch_offset = job->scratch_bytes ? find_room(self, kept, job->scratch_bytes, &rank) : 0;
    self->arena_bytes =
        pxl_max(self->arena_bytes, pxl_max(pxl_add(job->offset, job->bytes),
                                           pxl_add(job->scratch_offset, job->scratch_bytes)));
    *alive_count = kept;
}

static void measure_job(pxl_schedule *self, const pxl_stage *stage, const pxl_store *store,
                        pxl_job *job)
{
    const uint64_t bytes = pxl_tile_bytes(&stage->shape, job->box);
    job->bytes = job->home ? 0 : bytes;
    if (!store && stage->type->scratch_bytes)
        job->scratch_bytes =
            pxl_round_up(stage->type->scratch_bytes(stage, job->box), PXL_BUFFER_ALIGNMENT);
    if (store && store != job->home)
        add_transfer_cost(self, store, job->box);
    self->cost += JOB_COST + (double)bytes + (double)job->scratch_bytes;
    pxl_box padded = job->box;
    padded.to[0] = (int64_t)pxl_round_up(padded.to[0], TILE_STEP);
    self->most_pixels = pxl_max(self->most_pixels, pxl_box_pixels(padded));
}

void pxl_schedule_tile(pxl_schedule *schedule, const pxl_pass *pass, const pxl_tiling *tiling,
                       uint64_t tile)
{
    memset(schedule->job_counts, 0, pass->stage_count);
    schedule->arena_bytes = schedule->most_pixels = 0;
    schedule->cost = 0;
    for (size_t i = 0; i < pass->target_count; i++) {
        const pxl_stage *stage = pass->targets[i].stage;
        schedule->target_boxes[i] = pxl_target_box(&stage->shape, tiling, tile);
        schedule->target_jobs[i] = request(schedule, stage, schedule->target_boxes[i]);
    }
    for (size_t i = pass->stage_count; i-- > 0;) {
        const pxl_store *store = pass->stores[i];
        for (uint32_t n = 0; n < schedule->job_counts[i]; n++) {
            const uint32_t index = i * PXL_MOST_JOBS_PER_STAGE + n;
            schedule->jobs[index].like = store;
            if (!store)
                request_inputs(schedule, pass->stages[i], index);
            else if (store->place == PXL_PLACE_USABLE)
                schedule->jobs[index].home = store;
        }
    }
    house_targets(schedule, pass);
    size_t alive_count = 0;
    for (size_t i = 0; i < pass->stage_count; i++) {
        for (uint32_t n = 0; n < schedule->job_counts[i]; n++) {
            const uint32_t index = i * PXL_MOST_JOBS_PER_STAGE + n;
            measure_job(schedule, pass->stages[i], pass->stores[i], &schedule->jobs[index]);
            place_job(schedule, index, &alive_count);
        }
    }
}
