/* Tallies a box's window along one axis, at a cost that does not depend on its length.
 *
 * Lanes lie across the axis, and read neighbouring samples. Each makes a run of 16 windows from a
 * core and the 15 places at either end. An exact tally's core is the first window, and each of the
 * others gains a place and loses one. Floats cannot lose anything, so their core is what all 16
 * share, and each window adds a running tally of either end. Runs start at multiples of 16 in the
 * whole image, so floats are added in the same order in any tile.
 *
 * A long core is two loads. `slide_blocks` has tallied blocks of 16 places, and a pass like this
 * one, on a sixteenth of the data, has slid along those. */
#ifndef PXL_OPS_LINEAR_WINDOW_SLIDE_H
#define PXL_OPS_LINEAR_WINDOW_SLIDE_H

#include "ops/linear/window/turn.h"

#define SLIDE_LANES 64
/* Windows of floats that are shorter than a run share a core in fours. */
#define SHORT_SPAN 4

INLINE i32 core_start(const slide_item *item, u32 kind)
{
    return item->start + item->params->offset + SLIDE_CORE_INSET(kind);
}

INLINE u32 core_length(const slide_params *params, u32 kind)
{
    return params->length - SLIDE_CORE_INSET(kind);
}

INLINE void tally_core(const slide_item *item, GLOBAL const u8 *scratch, bunch *core, u32 kind)
{
    const slide_params *params = item->params;
    const u32 length = core_length(params, kind);
    if (params->core_blocks) {
        const i32 nth = item->start / SLIDE_RUN;
        const u32 count = params->core_blocks * SLIDE_RUN;
        bunch head;
        load_words(scratch + place_of(params->cores, item->corner, nth), params->cores.word, core,
                   kind);
        load_words(scratch + place_of(params->heads, item->corner, nth), params->heads.word, &head,
                   kind);
        merge_into(item, core, count, &head, length - count, kind);
        return;
    }
    load_place(item, core_start(item, kind), core, kind);
    SOME_AT_ONCE
    for (u32 count = 1; count < length; count++)
        add_place(item, core, count, core_start(item, kind) + (i32)count, kind);
}

/* A CPU needs no more lanes, so an exact tally slides on through all the runs of its group. */
INLINE u32 runs_in_item(const slide_params *params, u32 kind)
{
    return KERNEL_IS_C && TALLY_IS_EXACT(kind) ? 1U << params->run_shift : 1;
}

INLINE void slide_exactly(const slide_item *item, GLOBAL const u8 *scratch,
                          const slide_target *target, u32 kind)
{
    const u32 length = item->params->length;
    const u32 runs =
        smaller(runs_in_item(item->params, kind), item->params->runs - item->corner.run);
    bunch running;
    tally_core(item, scratch, &running, kind);
    NO_UNROLL
    for (u32 first = 0; first < runs * SLIDE_RUN; first += SLIDE_BATCH) {
        bunch windows[SLIDE_BATCH];
        IN_REGISTERS
        for (u32 i = 0; i < SLIDE_BATCH; i++) {
            const i32 leaving = core_start(item, kind) + (i32)(first + i);
            bunch less;
            copy_tallies(&windows[i], &running, SLIDE_BUNCH(kind), kind);
            add_place(item, &running, length, leaving + (i32)length, kind);
            load_place(item, leaving, &less, kind);
            take_tallies(&running, &less, SLIDE_BUNCH(kind), kind);
        }
        store_batch(item, target, first, windows, kind);
    }
}

/* Makes `span` windows, the first from place `first`, out of their core, which is in the last. */
INLINE void add_ends(const slide_item *item, i32 first, u32 span, bunch *windows, u32 kind)
{
    const u32 length = item->params->length;
    bunch running;
    copy_tallies(&running, &windows[span - 1], SLIDE_BUNCH(kind), kind);
    FOR_EACH_BELOW(added, span - 1, SLIDE_RUN) {
        const u32 i = span - 2 - added;
        add_place(item, &running, length - 1 - i, first + (i32)i, kind);
        copy_tallies(&windows[i], &running, SLIDE_BUNCH(kind), kind);
    }
    load_place(item, first + (i32)length, &running, kind);
    FOR_EACH_BELOW(added, span - 1, SLIDE_RUN) {
        const u32 i = added + 1;
        if (added > 0)
            add_place(item, &running, added, first + (i32)(length + added), kind);
        merge_into(item, &windows[i], length - i, &running, i, kind);
    }
}

/* Tallies what each `span` of a run's windows share, into the last of them. */
INLINE void tally_short_cores(const slide_item *item, u32 span, bunch *windows, u32 kind)
{
    const i32 first = item->start + item->params->offset;
    FOR_EACH_BELOW(nth, SLIDE_RUN / span, SLIDE_RUN) {
        const u32 i = (nth + 1) * span - 1;
        load_place(item, first + (i32)i, &windows[i], kind);
    }
    NO_UNROLL
    for (u32 count = 1; count + span <= item->params->length; count++) {
        FOR_EACH_BELOW(nth, SLIDE_RUN / span, SLIDE_RUN) {
            const u32 i = (nth + 1) * span - 1;
            add_place(item, &windows[i], count, first + (i32)(i + count), kind);
        }
    }
}

INLINE void slide_by_merging(const slide_item *item, GLOBAL const u8 *scratch,
                             const slide_target *target, u32 kind)
{
    const i32 first = item->start + item->params->offset;
    bunch windows[SLIDE_RUN];
    if (item->params->length >= SLIDE_RUN) {
        tally_core(item, scratch, &windows[SLIDE_RUN - 1], kind);
        add_ends(item, first, SLIDE_RUN, windows, kind);
    } else if (item->params->length >= SHORT_SPAN) {
        tally_short_cores(item, SHORT_SPAN, windows, kind);
        IN_REGISTERS
        for (i32 i = 0; i < SLIDE_RUN; i += SHORT_SPAN)
            add_ends(item, first + i, SHORT_SPAN, windows + i, kind);
    } else {
        tally_short_cores(item, 1, windows, kind);
    }
    IN_REGISTERS
    for (u32 i = 0; i < SLIDE_RUN; i += SLIDE_BATCH)
        store_batch(item, target, i, windows + i, kind);
}

LONG_PHASE void slide_run(const slide_item *item, GLOBAL const u8 *scratch,
                          const slide_target *target, u32 kind)
{
    if (TALLY_IS_EXACT(kind))
        slide_exactly(item, scratch, target, kind);
    else
        slide_by_merging(item, scratch, target, kind);
}

INLINE void slide_group(const slide_params *params, const kernel_buffers *buffers, u32 group,
                        u32 lanes, SHARED void *shared, u32 from_bytes, u32 kind)
{
    const slide_corner corner = corner_of_group(params, group);
    const slide_target target = {buffers->at[1], (SHARED u32 *)shared};
    const u32 items = items_in_group(params, kind) / runs_in_item(params, kind);
    FOR_EACH_ITEM(index, items, lanes) {
        slide_item item;
        if (find_item(&item, params, buffers, corner, index, from_bytes, kind))
            slide_run(&item, buffers->at[2], &target, kind);
    }
}

LONG_PHASE void make_block(const slide_item *item, GLOBAL u8 *scratch, u32 kind)
{
    const slide_params *params = item->params;
    const u32 head_length = core_length(params, kind) - params->core_blocks * SLIDE_RUN;
    bunch block, head;
    load_place(item, core_start(item, kind), &block, kind);
    copy_tallies(&head, &block, SLIDE_BUNCH(kind), kind);
    IN_REGISTERS
    for (u32 i = 1; i < SLIDE_RUN; i++) {
        add_place(item, &block, i, core_start(item, kind) + (i32)i, kind);
        if (i + 1 == head_length)
            copy_tallies(&head, &block, SLIDE_BUNCH(kind), kind);
    }
    const i32 nth = item->start / SLIDE_RUN;
    store_words(scratch + place_of(params->blocks, item->corner, nth), params->blocks.word, &block,
                kind);
    if (item->corner.run >= params->core_blocks)
        store_words(scratch + place_of(params->heads, item->corner, nth - (i32)params->core_blocks),
                    params->heads.word, &head, kind);
}

INLINE void make_blocks(const slide_params *params, const kernel_buffers *buffers, u32 group,
                        u32 lanes, u32 from_bytes, u32 kind)
{
    const slide_corner corner = corner_of_group(params, group);
    FOR_EACH_ITEM(index, items_in_group(params, kind), lanes) {
        slide_item item;
        if (find_item(&item, params, buffers, corner, index, from_bytes, kind))
            make_block(&item, buffers->at[2], kind);
    }
}

/* Macros, because clang takes minutes over a function with every source of every kind in it. */
#define MAKE_BLOCKS(bytes, kind) \
    CALL_FOR_SOURCE(bytes, kind, make_blocks, &params, &buffers, group, lanes)
#define SLIDE(kind)                                                                        \
    CALL_FOR_SOURCE(params.from_bytes, kind, slide_group, &params, &buffers, group, lanes, \
                    shared);                                                               \
    store_group(&params, &buffers, group, lanes, shared, kind)

KERNEL(slide_blocks, slide_params, SLIDE_LANES, 10)
{
    if (TALLY_WORDS(params.rules.kind) == 1)
        CALL_FOR_SHORT_KIND(params.rules.kind, MAKE_BLOCKS, params.from_bytes);
    else
        CALL_FOR_LONG_KIND(params.rules.kind, MAKE_BLOCKS, params.from_bytes);
}

KERNEL(slide_sums, slide_params, SLIDE_LANES, 12)
{
    SLIDE(TALLY_SUM);
}

KERNEL(slide_floats, slide_params, SLIDE_LANES, 6)
{
    SLIDE(TALLY_FLOATS);
}

KERNEL(slide_long_sums, slide_params, SLIDE_LANES, 8)
{
    SLIDE(TALLY_LONG_SUM);
}

KERNEL(slide_squares, slide_params, SLIDE_LANES, 8)
{
    SLIDE(TALLY_SQUARES);
}

KERNEL(slide_centred, slide_params, SLIDE_LANES, 4)
{
    SLIDE(TALLY_CENTRED);
}

#endif
