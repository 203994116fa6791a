/* Choosing a pass's tiles.
 *
 * Candidates are judged by a few sample tiles, and the cheapest that fits is then checked on every
 * tile. One that needs more than the samples did becomes a sample itself, and the search is redone.
 */
#include "graph/pass.h"

#include <math.h>
#include <string.h>

/* Below this, cutting an image that fits would gain too little from overlapping its transfers. */
#define LEAST_WORTH_CUTTING (64 << 20)
/* Allocating a byte, touching it first, and having no other tile to overlap its transfer with. */
#define ARENA_BYTE_COST 6.0
#define LONE_LANE_PENALTY 1.4
#define MOST_SAMPLES 8
#define TILES_BETWEEN_POLLS 65536
#define MOST_TILES (UINT64_C(1) << 40)

typedef struct search {
    pxl_tiler *tiler;
    const pxl_pass *pass;
    int64_t whole[3];
    unsigned most_lanes;
    bool has_transfers;
    uint64_t room;
    double samples[MOST_SAMPLES][3]; /* positions, from 0 to 1 */
    size_t sample_count;
} search;

static bool is_transferred(const pxl_store *store)
{
    return store && store->place >= PXL_PLACE_HOST;
}

static search begin_search(pxl_tiler *tiler, const pxl_pass *pass)
{
    search self = {.tiler = tiler,
                   .pass = pass,
                   .room = pxl_workspace_room(&tiler->workspace),
                   .samples = {{0.5, 0.5, 0.5}},
                   .sample_count = 1};
    for (size_t i = 0; i < pass->target_count; i++) {
        self.has_transfers |= is_transferred(pass->targets[i].store);
        for (unsigned axis = 0; axis < 3; axis++)
            self.whole[axis] = pxl_max(self.whole[axis], pass->targets[i].stage->shape.size[axis]);
    }
    for (size_t i = 0; i < pass->stage_count; i++)
        self.has_transfers |= is_transferred(pass->stores[i]);
    const bool overlaps = self.has_transfers && !pass->is_in_order && !tiler->workspace.is_cpu;
    self.most_lanes = overlaps ? PXL_MOST_LANES : 1;
    return self;
}

static pxl_tiling tiling_of(const search *self, const int64_t sides[3])
{
    pxl_tiling tiling = {.count = 1};
    for (unsigned axis = 0; axis < 3; axis++) {
        tiling.whole[axis] = self->whole[axis];
        tiling.sides[axis] = sides[axis];
        tiling.counts[axis] = (int64_t)pxl_divide_up(self->whole[axis], sides[axis]);
        tiling.count = pxl_multiply(tiling.count, tiling.counts[axis]);
    }
    return tiling;
}

static int64_t largest_side(const search *self, unsigned axis)
{
    const int64_t side = self->pass->sides[axis] ? self->pass->sides[axis] : self->whole[axis];
    return side > 1 ? side : 1;
}

/* The next side to try, which cuts the axis evenly into about a quarter more tiles; 0 if none. */
static int64_t smaller_side(const search *self, unsigned axis, int64_t side)
{
    const int64_t step = axis == 0 ? PXL_CUT_STEP : 1;
    if (side <= step || self->pass->is_uncut[axis] || self->pass->sides[axis])
        return 0;
    const uint64_t count = pxl_divide_up(self->whole[axis], side);
    const uint64_t even = pxl_divide_up(self->whole[axis], count + pxl_divide_up(count, 4));
    return (int64_t)pxl_min(pxl_round_up(even, step), pxl_round_up(side, step) - step);
}

/* The arena that a tile needs, which is too big for any if the pass does not allow its boxes. */
static uint64_t arena_of(const search *self, const pxl_tiling *tiling, uint64_t tile)
{
    pxl_schedule *schedule = &self->tiler->schedules[0];
    pxl_schedule_tile(schedule, self->pass, tiling, tile);
    const bool is_allowed =
        !self->pass->most_pixels || schedule->most_pixels <= self->pass->most_pixels;
    return is_allowed ? schedule->arena_bytes : PXL_TOO_BIG;
}

static bool fits(const search *self, uint64_t arena_bytes, unsigned lanes)
{
    return pxl_multiply(arena_bytes, lanes) <= self->room &&
           arena_bytes <= self->tiler->workspace.device->limits.largest_allocation;
}

static uint64_t tile_at(const pxl_tiling *tiling, const double position[3])
{
    uint64_t tile = 0;
    for (unsigned axis = 3; axis-- > 0;)
        tile = tile * tiling->counts[axis] +
               (uint64_t)(position[axis] * (double)(tiling->counts[axis] - 1) + 0.25);
    return tile;
}

static void add_sample(search *self, const pxl_tiling *tiling, uint64_t tile)
{
    double *position = self->samples[self->sample_count++];
    for (unsigned axis = 0; axis < 3; axis++) {
        position[axis] =
            (double)(tile % tiling->counts[axis]) / (double)pxl_max(tiling->counts[axis] - 1, 1);
        tile /= tiling->counts[axis];
    }
}

/* Infinite if the tiling does not fit. */
static double estimate(const search *self, pxl_plan *plan)
{
    double cost = 0;
    plan->arena_bytes = 0;
    if (plan->tiling.count > MOST_TILES ||
        (self->pass->is_in_slabs && plan->tiling.counts[1] > 1 && plan->tiling.sides[2] > 1))
        return INFINITY;
    for (size_t i = 0; i < self->sample_count; i++) {
        const uint64_t bytes =
            arena_of(self, &plan->tiling, tile_at(&plan->tiling, self->samples[i]));
        plan->arena_bytes = pxl_max(plan->arena_bytes, bytes);
        cost = fmax(cost, self->tiler->schedules[0].cost);
    }
    plan->lanes = pxl_min(self->most_lanes, plan->tiling.count);
    if (!fits(self, plan->arena_bytes, plan->lanes))
        plan->lanes = 1;
    if (!fits(self, plan->arena_bytes, 1))
        return INFINITY;
    cost *= (double)plan->tiling.count * (plan->lanes < self->most_lanes ? LONE_LANE_PENALTY : 1);
    return cost + (double)plan->arena_bytes * (self->has_transfers ? ARENA_BYTE_COST : 0);
}

static bool find_cheapest(const search *self, pxl_plan *best)
{
    double least = INFINITY;
    for (int64_t x = largest_side(self, 0); x; x = smaller_side(self, 0, x)) {
        for (int64_t y = largest_side(self, 1); y; y = smaller_side(self, 1, y)) {
            double before = INFINITY;
            for (int64_t z = largest_side(self, 2); z; z = smaller_side(self, 2, z)) {
                pxl_plan plan = {.tiling = tiling_of(self, (const int64_t[]){x, y, z})};
                const double cost = estimate(self, &plan);
                if (cost < least) {
                    least = cost;
                    *best = plan;
                }
                /* Thinner tiles only get dearer, once all lanes are in use. */
                if (cost > before && plan.lanes == self->most_lanes)
                    break;
                before = cost;
            }
        }
    }
    return least < INFINITY;
}

/* Sets the arena to what the neediest tile takes. Looks at every `stride`th. */
static pxl_status measure(const search *self, pxl_plan *plan, uint64_t stride, uint64_t *neediest)
{
    plan->arena_bytes = *neediest = 0;
    for (uint64_t i = 0; i * stride < plan->tiling.count; i++) {
        if (i % TILES_BETWEEN_POLLS == TILES_BETWEEN_POLLS - 1)
            PXL_TRY(pxl_workspace_poll(&self->tiler->workspace));
        const uint64_t bytes = arena_of(self, &plan->tiling, i * stride);
        *neediest = bytes > plan->arena_bytes ? i * stride : *neediest;
        plan->arena_bytes = pxl_max(plan->arena_bytes, bytes);
    }
    return PXL_OK;
}

static pxl_plan finest_plan(const search *self)
{
    int64_t sides[3];
    for (unsigned axis = 0; axis < 3; axis++)
        for (int64_t side = largest_side(self, axis); side; side = smaller_side(self, axis, side))
            sides[axis] = side;
    /* Past this there would be no end to the work, so the limit has to be higher. */
    for (unsigned axis = 0; tiling_of(self, sides).count > MOST_TILES; axis = (axis + 1) % 3)
        sides[axis] = (int64_t)pxl_min(2 * sides[axis], self->whole[axis]);
    return (pxl_plan){.tiling = tiling_of(self, sides), .lanes = 1};
}

/* Where there are very many tiles, it goes by a spread of them. */
static pxl_status measure_finest(const search *self, pxl_plan *plan)
{
    uint64_t neediest;
    *plan = finest_plan(self);
    PXL_TRY(measure(self, plan, plan->tiling.count / TILES_BETWEEN_POLLS | 1, &neediest));
    const uint64_t middle = tile_at(&plan->tiling, self->samples[0]);
    plan->arena_bytes = pxl_max(plan->arena_bytes, arena_of(self, &plan->tiling, middle));
    return PXL_OK;
}

pxl_status pxl_pass_least_bytes(pxl_tiler *tiler, const pxl_pass *pass, uint64_t *bytes)
{
    PXL_TRY(pxl_schedule_reserve(&tiler->schedules[0], pass->stage_count));
    const search self = begin_search(tiler, pass);
    pxl_plan plan;
    PXL_TRY(measure_finest(&self, &plan));
    *bytes = plan.arena_bytes;
    return PXL_OK;
}

static pxl_status search_plan(search *self, pxl_plan *plan)
{
    const uint64_t room = self->room;
    uint64_t neediest;
    while (find_cheapest(self, plan)) {
        PXL_TRY(measure(self, plan, 1, &neediest));
        if (pxl_multiply(plan->arena_bytes, plan->lanes) <= room &&
            plan->arena_bytes <= self->tiler->workspace.device->limits.largest_allocation)
            return PXL_OK;
        if (self->sample_count < MOST_SAMPLES)
            add_sample(self, &plan->tiling, neediest);
        /* The new sample may fall on another tile, so the room shrinks too, which ends the loop. */
        self->room -= pxl_divide_up(self->room, 16);
        if (self->room == 0)
            break;
    }
    self->room = room;
    PXL_TRY(measure_finest(self, plan));
    if (fits(self, plan->arena_bytes, 1))
        PXL_TRY(measure(self, plan, 1, &neediest));
    if (fits(self, plan->arena_bytes, 1))
        return PXL_OK;
    return pxl_workspace_fall_short(&self->tiler->workspace, plan->arena_bytes);
}

static uint64_t mixed(uint64_t key, uint64_t value)
{
    key = (key ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 29;
}

/* A plan is checked before it is used again, so this need only tell passes apart most of the time.
 */
static uint64_t key_of(const search *self)
{
    const pxl_pass *pass = self->pass;
    uint64_t key = mixed(self->room, 2 * self->most_lanes + pass->is_in_slabs);
    for (unsigned axis = 0; axis < 3; axis++)
        key = mixed(mixed(key, self->whole[axis]), 2 * pass->sides[axis] + pass->is_uncut[axis]);
    for (size_t i = 0; i < pass->stage_count; i++) {
        const pxl_stage *stage = pass->stages[i];
        key = mixed(key, pass->stores[i] ? pass->stores[i]->place + 1 : 0);
        key = mixed(key, stage->halo[0] + 3 * stage->halo[1] + 9 * stage->halo[2]);
    }
    for (size_t i = 0; i < pass->target_count; i++) {
        const pxl_target *target = &pass->targets[i];
        key = mixed(mixed(key, target->stage->index), target->store ? target->store->place + 1 : 0);
    }
    return key | 1;
}

pxl_status pxl_pass_plan(pxl_tiler *tiler, const pxl_pass *pass, pxl_plan *plan)
{
    for (unsigned lane = 0; lane < PXL_MOST_LANES; lane++)
        PXL_TRY(pxl_schedule_reserve(&tiler->schedules[lane], pass->stage_count));
    search self = begin_search(tiler, pass);
    const int64_t largest[3] = {largest_side(&self, 0), largest_side(&self, 1),
                                largest_side(&self, 2)};
    uint64_t neediest;
    *plan = (pxl_plan){.tiling = tiling_of(&self, largest), .lanes = 1};
    PXL_TRY(measure(&self, plan, 1, &neediest));
    /* Where every tile of a walk costs it more than the bytes, it gets as few as possible. */
    if (fits(&self, plan->arena_bytes, 1) &&
        (!self.has_transfers || pass->is_in_order || plan->arena_bytes < LEAST_WORTH_CUTTING))
        return PXL_OK;

    const uint64_t key = key_of(&self);
    const size_t slot = key / 2 % PXL_KEPT_PLANS;
    if (tiler->plans[slot].key == key) {
        *plan = tiler->plans[slot].plan;
        PXL_TRY(measure(&self, plan, 1, &neediest));
        if (fits(&self, plan->arena_bytes, plan->lanes))
            return PXL_OK;
    }
    self.has_transfers &= !pass->is_in_order;
    PXL_TRY(search_plan(&self, plan));
    tiler->plans[slot].key = key;
    tiler->plans[slot].plan = *plan;
    return PXL_OK;
}
