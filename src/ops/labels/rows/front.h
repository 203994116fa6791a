/* Many steps of kernels/grow.h in one launch, while its front is thin, as along a vessel.
 *
 * There a launch goes through whole blocks for a pixel or two. Here one group lists the words that
 * a box step would add to, so that a step costs only those. It works in the plane of bits that the
 * next launch reads. In the other plane, which never has a bit that this one lacks, it marks a
 * listed word by setting all bits. */
#ifndef PXL_OPS_LABELS_ROWS_FRONT_H
#define PXL_OPS_LABELS_ROWS_FRONT_H

#include "ops/labels/front_interface.h"
#include "ops/labels/kernels/grow_ways.h"

/* A broad front has 5 or more, and is better shared among threads. */
#define THIN_WORDS_PER_BLOCK 2
/* So that a launch ends soon enough to be cancelled. */
#define MOST_WORD_STEPS (1 << 19)

typedef struct front_word {
    spot at;
    u32 gains;
} front_word;

typedef struct front {
    grow_params box; /* a box step with the reach that is left */
    u32 *stamps;
    u32 *taken;
    u32 *marks;
    const u32 *inside;
    front_word *words;
    u32 count;
    u32 room;
    bool is_too_broad;
} front;

INLINE u32 index_of(const front *self, const spot at)
{
    return word_index(self->box.plane, at.x, at.y, at.z);
}

/* Wakes the word's block, as if it had changed in the latest launch. */
INLINE void leave_to_launches(const front *self, const spot at)
{
    const block_steps *blocks = &self->box.blocks;
    const u32 row =
        (at.z >> blocks->shifts[2]) * blocks->counts[1] + (u32)(at.y >> blocks->shifts[1]);
    self->stamps[1 + row * blocks->counts[0] + (at.x >> blocks->shifts[0])] = blocks->step - 1;
    self->stamps[0] = blocks->step - 1;
}

INLINE void list_if_growing(front *self, const spot at)
{
    if ((u32)at.x >= self->box.plane.across || !is_in_plane(self->box.plane, at.y, at.z))
        return;
    const u32 index = index_of(self, at);
    if (self->marks[index] & ~self->taken[index] ||
        !gained_bits(self->box, self->taken, self->inside, at))
        return;
    if (self->count == self->room) {
        self->is_too_broad = true;
        leave_to_launches(self, at);
        return;
    }
    self->marks[index] = ~0U;
    self->words[self->count++].at = at;
}

INLINE void find_front(front *self)
{
    const block_steps blocks = self->box.blocks;
    const u32 block_count = blocks.counts[0] * blocks.counts[1] * blocks.counts[2];
    for (u32 i = 0; i < block_count && self->room < MOST_FRONT_WORDS; i++)
        self->room += THIN_WORDS_PER_BLOCK * is_awake(blocks, (const u8 *)self->stamps, i, 2);
    for (u32 i = 0; i < block_count && !self->is_too_broad; i++) {
        if (!is_awake(blocks, (const u8 *)self->stamps, i, 2))
            continue;
        const spot block = block_position(blocks, i);
        for (u32 nth = 0; nth < 1 << GROW_BLOCK_SHIFT; nth++)
            list_if_growing(self, element_of(blocks, block, nth));
    }
    self->room = MOST_FRONT_WORDS;
}

INLINE void advance(const front *self, const grow_params *step, u8 *labels)
{
    for (u32 i = 0; i < self->count; i++) {
        const spot at = self->words[i].at;
        self->words[i].gains = gained_bits(*step, self->taken, self->inside, at);
        for (u32 rest = self->words[i].gains; rest; rest &= rest - 1)
            take_largest(*step, labels, self->taken,
                         (spot){32 * at.x + __builtin_ctz(rest), at.y, at.z});
    }
    for (u32 i = 0; i < self->count; i++)
        self->taken[index_of(self, self->words[i].at)] |= self->words[i].gains;
}

INLINE void list_around(front *self, const front_word word)
{
    const i32 *reach = self->box.reach;
    for (i32 dz = -reach[2]; dz <= reach[2]; dz++)
        for (i32 dy = -reach[1]; dy <= reach[1]; dy++)
            for (i32 dx = -(i32)(word.gains & 1); dx <= (i32)(word.gains >> 31); dx++)
                list_if_growing(self, (spot){word.at.x + dx, word.at.y + dy, word.at.z + dz});
}

INLINE void renew_list(front *self)
{
    const u32 old_count = self->count;
    for (u32 i = 0; i < old_count; i++)
        if (self->words[i].gains)
            list_around(self, self->words[i]);
    u32 kept = 0;
    for (u32 i = 0; i < self->count; i++) {
        const u32 index = index_of(self, self->words[i].at);
        if (i >= old_count || gained_bits(self->box, self->taken, self->inside, self->words[i].at))
            self->words[kept++] = self->words[i];
        else
            self->marks[index] = self->taken[index];
    }
    self->count = kept;
}

/* Buffers: those of grow_step, and a word for the number of steps taken. */
KERNEL(follow_front, front_params, KERNEL_MAX_LANES, 1)
{
    front self = {.box = params.next,
                  .stamps = (u32 *)buffers.at[0],
                  .taken = (u32 *)buffers.at[2],
                  .marks = (u32 *)buffers.at[3],
                  .inside = (const u32 *)buffers.at[4],
                  .words = (front_word *)shared};
    self.box.is_box = true;
    find_front(&self);
    grow_params step = params.next;
    u32 done = 0;
    for (u32 work = 0; self.count && !self.is_too_broad && work < MOST_WORD_STEPS; done++) {
        if (done == params.most_steps)
            break;
        for (u32 axis = 0; axis < 3; axis++)
            self.box.reach[axis] = step.reach[axis] = done < params.steps_along[axis];
        work += self.count;
        advance(&self, &step, buffers.at[1]);
        renew_list(&self);
        step.is_box = !step.is_box;
    }
    /* The next launch writes over these words' marks. */
    for (u32 i = 0; i < self.count; i++)
        leave_to_launches(&self, self.words[i].at);
    *(u32 *)buffers.at[5] = done;
}

#endif
