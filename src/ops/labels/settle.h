/* Repeating work until nothing changes: a kernel's steps within a tile, and walks over the tiles.
 */
#ifndef PXL_OPS_LABELS_SETTLE_H
#define PXL_OPS_LABELS_SETTLE_H

#include "ops/labels/labels.h"

/* Blocks of 1 << shift elements, as near to cubes as the sides allow. */
block_steps pxl_step_blocks(const uint64_t sides[3], unsigned shift);
uint64_t pxl_block_count(block_steps blocks);

static inline uint64_t pxl_stamps_bytes(block_steps blocks)
{
    return pxl_round_up(sizeof(u32) * (pxl_block_count(blocks) + 1), PXL_BUFFER_ALIGNMENT);
}

typedef struct pxl_stepper {
    pxl_survey *survey;
    pxl_buffer stamps;
    uint64_t most_steps;
    unsigned patience; /* steps without a change, after which there will be no more */
    pxl_status (*launch)(void *user, uint32_t step);
    void *user;
    /* May be null. Between batches, it may take up to `most` steps some quicker way. Those have no
     * numbers, so the launch after them is still `step`. */
    pxl_status (*leap)(void *user, uint32_t step, uint32_t most, uint32_t *taken);
} pxl_stepper;

/* Steps are queued in batches, and the host looks only between those. */
pxl_status pxl_step_until_settled(const pxl_stepper *stepper, bool *has_changed);

/* Copies a box of u32 samples. With a mask, those outside it become 0. */
pxl_status pxl_copy_labels(const pxl_work *work, pxl_box box, pxl_view from, pxl_view mask,
                           pxl_view to);

/* Which parts of an image the next walk must visit. It starts zeroed, which is all of them. */
typedef struct pxl_unrest {
    int64_t cell[3];
    int64_t counts[3];
    uint8_t *flags;
    unsigned turn;
    bool has_changed; /* in this walk */
} pxl_unrest;

bool pxl_unrest_skips(const pxl_unrest *unrest, pxl_box box);

/* Notes a change that affects `box`, in a walk over an image of `shape`. */
pxl_status pxl_unrest_note(pxl_unrest *unrest, const pxl_shape *shape, const pxl_walk *walk,
                           pxl_box box);

/* Goes on to the next walk, and says whether there were changes in this one. */
bool pxl_unrest_turn(pxl_unrest *unrest);
void pxl_unrest_free(pxl_unrest *unrest);

#endif
