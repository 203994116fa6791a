#include "ops/labels/settle.h"

#include <stdlib.h>

#define FIRST_BATCH 12
#define LARGEST_BATCH 192
/* Most work is over by then, and never pays for a try. */
#define STEPS_BEFORE_LEAPS 48

/* Each cell has a bit for this walk and one for the next. */
#define NOW 1
#define NEXT 2

block_steps pxl_step_blocks(const uint64_t sides[3], unsigned shift)
{
    block_steps blocks = {0};
    for (unsigned i = 0; i < shift; i++) {
        unsigned chosen = 0;
        for (unsigned axis = 1; axis < 3; axis++)
            if (sides[axis] > 1U << blocks.shifts[axis] &&
                (blocks.shifts[axis] < blocks.shifts[chosen] ||
                 sides[chosen] <= 1U << blocks.shifts[chosen]))
                chosen = axis;
        blocks.shifts[chosen]++;
    }
    for (unsigned axis = 0; axis < 3; axis++)
        blocks.counts[axis] = pxl_divide_up(sides[axis], 1U << blocks.shifts[axis]);
    return blocks;
}

uint64_t pxl_block_count(block_steps blocks)
{
    return pxl_multiply((uint64_t)blocks.counts[0] * blocks.counts[1], blocks.counts[2]);
}

pxl_status pxl_step_until_settled(const pxl_stepper *stepper, bool *has_changed)
{
    PXL_TRY(pxl_queue_clear(stepper->survey->queue, stepper->stamps));
    uint64_t most = pxl_min(stepper->most_steps, UINT32_MAX - LARGEST_BATCH);
    u32 last_change = 0;
    uint64_t batch = FIRST_BATCH;
    for (uint64_t done = 0; done < most && done < last_change + stepper->patience;) {
        if (done > 0)
            PXL_TRY(pxl_survey_poll(stepper->survey));
        for (const uint64_t end = pxl_min(done + batch, most); done < end;)
            PXL_TRY(stepper->launch(stepper->user, ++done));
        if (stepper->leap && done >= STEPS_BEFORE_LEAPS && done < most) {
            uint32_t taken;
            PXL_TRY(stepper->leap(stepper->user, done + 1, most - done, &taken));
            most -= taken;
        }
        PXL_TRY(pxl_survey_download(stepper->survey, &last_change, stepper->stamps,
                                    sizeof last_change));
        batch = pxl_min(pxl_max(done / 2, FIRST_BATCH), LARGEST_BATCH);
    }
    *has_changed = last_change > 0;
    return PXL_OK;
}

pxl_status pxl_copy_labels(const pxl_work *work, pxl_box box, pxl_view from, pxl_view mask,
                           pxl_view to)
{
    uint64_t groups;
    const seed_params params = {pxl_sweep_of(box, &groups), from.grid, mask.grid, to.grid,
                                .has_mask = mask.buffer.size > 0};
    return pxl_work_launch(work, &pxl_labels_module, "plant_seeds", groups,
                           (pxl_launch){.params = &params,
                                        .params_size = sizeof params,
                                        .buffers = {from.buffer, mask.buffer, to.buffer}});
}

/* Sets `set` in the cells that the box touches, and gives the union of what they held. */
static unsigned touch_cells(const pxl_unrest *self, pxl_box box, unsigned set)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        box.from[axis] = box.from[axis] < 0 ? 0 : box.from[axis] / self->cell[axis];
        box.to[axis] =
            (int64_t)pxl_min(pxl_divide_up(box.to[axis], self->cell[axis]), self->counts[axis]);
    }
    unsigned held = 0;
    for (int64_t z = box.from[2]; z < box.to[2]; z++) {
        for (int64_t y = box.from[1]; y < box.to[1]; y++) {
            uint8_t *row = self->flags + (z * self->counts[1] + y) * self->counts[0];
            for (int64_t x = box.from[0]; x < box.to[0]; x++) {
                held |= row[x];
                row[x] |= set;
            }
        }
    }
    return held;
}

bool pxl_unrest_skips(const pxl_unrest *unrest, pxl_box box)
{
    return unrest->turn > 0 && unrest->flags && !(touch_cells(unrest, box, 0) & NOW);
}

static size_t cell_count(const pxl_unrest *self)
{
    return self->counts[0] * self->counts[1] * self->counts[2];
}

/* The cells are the first walk's tiles. Later walks usually have the same, but need not. */
pxl_status pxl_unrest_note(pxl_unrest *unrest, const pxl_shape *shape, const pxl_walk *walk,
                           pxl_box box)
{
    if (!unrest->flags) {
        for (unsigned axis = 0; axis < 3; axis++) {
            unrest->cell[axis] = walk->tile[axis];
            unrest->counts[axis] = (int64_t)pxl_divide_up(shape->size[axis], walk->tile[axis]);
        }
        unrest->flags = calloc(cell_count(unrest), 1);
    }
    if (!unrest->flags)
        return PXL_OUT_OF_MEMORY("a map of tiles");
    unrest->has_changed = true;
    touch_cells(unrest, box, NEXT);
    return PXL_OK;
}

bool pxl_unrest_turn(pxl_unrest *unrest)
{
    const bool has_changed = unrest->has_changed;
    for (size_t i = 0; unrest->flags && i < cell_count(unrest); i++)
        unrest->flags[i] = unrest->flags[i] & NEXT ? NOW : 0;
    unrest->has_changed = false;
    unrest->turn++;
    return has_changed;
}

void pxl_unrest_free(pxl_unrest *unrest)
{
    free(unrest->flags);
    *unrest = (pxl_unrest){0};
}
