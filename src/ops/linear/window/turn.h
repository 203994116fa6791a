/* How the `slide` kernels store their windows. Most passes turn them, so that a column becomes a
 * row. A GPU does that through group memory, so that its stores are as wide as its loads. */
#ifndef PXL_OPS_LINEAR_WINDOW_TURN_H
#define PXL_OPS_LINEAR_WINDOW_TURN_H

#include "ops/linear/window/places.h"

/* The windows that are stored at once. */
#define SLIDE_BATCH (KERNEL_IS_C ? SLIDE_RUN : 4)

typedef struct slide_target {
    GLOBAL u8 *to;
    SHARED u32 *staged;
} slide_target;

INLINE u32 stored_words(const slide_params *params, u32 kind)
{
    return params->to.word ? TALLY_WORDS(kind) : 1;
}

#if KERNEL_IS_C

/* Shuffles rows of 16 as one does cards, which compilers vectorise. Four rounds transpose them. */
INLINE void riffle(u32 *restrict to, const u32 *restrict from, size_t pitch)
{
    for (size_t row = 0; row < SLIDE_RUN / 2; row++) {
        IN_REGISTERS
        for (size_t i = 0; i < TILE_STEP; i++) {
            to[2 * (row * TILE_STEP + i)] = from[row * pitch + i];
            to[2 * (row * TILE_STEP + i) + 1] = from[(row + SLIDE_RUN / 2) * pitch + i];
        }
    }
}

LONG_PHASE void turn_batch(const slide_item *item, const slide_target *target, u32 first,
                           const bunch *windows, u32 word, u32 kind)
{
    (void)kind;
    const slide_params *params = item->params;
    u32 halfway[TILE_STEP * SLIDE_RUN], rows[TILE_STEP * SLIDE_RUN];
    riffle(halfway, (const u32 *)windows + (size_t)word * TILE_STEP, sizeof(bunch) / sizeof(u32));
    riffle(rows, halfway, TILE_STEP);
    riffle(halfway, rows, TILE_STEP);
    riffle(rows, halfway, TILE_STEP);
    const i64 place =
        place_of(params->to, item->corner, item->start + (i32)first) + word * params->to.word;
    const u32 column = item->corner.column;
    const u32 end = smaller(TILE_STEP, params->width - column);
    for (u32 i = column ? 0 : params->unwanted; i < end; i++)
        CALL_FOR_SIZE(params->to.along, store_sized, target->to + (place + i * params->to.across),
                      rows + (size_t)i * SLIDE_RUN, SLIDE_RUN);
}

#else

/* Columns are dealt out, so that those which neighbouring lanes stage at once are neighbours. */
INLINE SHARED words4 *staged_quad(const slide_params *params, SHARED u32 *staged, u32 word,
                                  u32 column, u32 along, u32 kind)
{
    const u32 columns = 1U << params->column_shift;
    const u32 count = SLIDE_BUNCH(kind);
    const u32 slot = word * columns + column % count * (columns / count) + column / count;
    return (SHARED words4 *)(staged + slot * SLIDE_STAGED_PITCH(params->run_shift) + along);
}

LONG_PHASE void turn_batch(const slide_item *item, const slide_target *target, u32 first,
                           const bunch *windows, u32 word, u32 kind)
{
    const slide_params *params = item->params;
    const u32 column = item->corner.column & ((1U << params->column_shift) - SLIDE_BUNCH(kind));
    const u32 run = item->corner.run & ((1U << params->run_shift) - 1);
    FOR_EACH_BELOW(i, SLIDE_BUNCH(kind), 4) {
        words4 words;
        words.x = windows[0].words[word][i];
        words.y = windows[1].words[word][i];
        words.z = windows[2].words[word][i];
        words.w = windows[3].words[word][i];
        *staged_quad(params, target->staged, word, column + i, run * SLIDE_RUN + first, kind) =
            words;
    }
}

/* A lane keeps to one quad of the rows, since no row has more of them than there are lanes. */
LONG_PHASE void store_staged(const slide_params *params, const slide_target *target,
                             slide_corner corner, u32 lane, u32 lanes, u32 kind, u32 type)
{
    const u32 quad_shift = params->run_shift + 2;
    const u32 along = 4 * (lane & ((1U << quad_shift) - 1));
    if (corner.run + along / SLIDE_RUN >= params->runs)
        return;
    const u32 step = lanes >> quad_shift;
    const u32 first = (corner.column ? 0 : params->unwanted) + (lane >> quad_shift);
    const u32 end = smaller(1U << params->column_shift, params->width - corner.column);
    corner.column += first;
    const i64 row = place_of(params->to, corner, start_of_run(params, corner.run) + (i32)along);
    NO_UNROLL
    for (u32 word = 0; word < stored_words(params, kind); word++) {
        i64 place = row + word * params->to.word;
        SOME_AT_ONCE
        for (u32 column = first; column < end; column += step) {
            const words4 words = *staged_quad(params, target->staged, word, column, along, kind);
            const quad stored = {{words.x, words.y, words.z, words.w}};
            store_quad(target->to + place, stored, type);
            place += step * params->to.across;
        }
    }
}

#endif

/* Takes the batch that starts with the item's window `first`. */
LONG_PHASE void store_batch(const slide_item *item, const slide_target *target, u32 first,
                            bunch *windows, u32 kind)
{
    const slide_params *params = item->params;
    if (!params->is_turned) {
        const i32 start = item->start + (i32)first;
        const i64 place = place_of(params->to, item->corner, start);
        IN_REGISTERS
        for (i32 i = 0; i < SLIDE_BATCH; i++)
            if (start + i >= params->start && start + i < params->end)
                store_words(target->to + (place + i * params->to.along), params->to.word,
                            &windows[i], kind);
        return;
    }
    if (!params->to.word) {
        IN_REGISTERS
        for (u32 i = 0; i < SLIDE_BATCH; i++)
            finish_tallies(&windows[i], params->rules, SLIDE_BUNCH(kind), kind);
    }
    for (u32 word = 0; word < TALLY_WORDS(kind); word++)
        if (word < stored_words(params, kind))
            turn_batch(item, target, first, windows, word, kind);
}

/* Called outside phases, once every batch has been taken. */
INLINE void store_group(const slide_params *params, const kernel_buffers *buffers, u32 group,
                        u32 lanes, SHARED void *shared, u32 kind)
{
#if KERNEL_IS_C
    (void)params, (void)buffers, (void)group, (void)lanes, (void)shared, (void)kind;
#else
    const slide_corner corner = corner_of_group(params, group);
    const slide_target target = {buffers->at[1], (SHARED u32 *)shared};
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        if (params->is_turned)
            CALL_FOR_SIZE(params->to.along, store_staged, params, &target, corner, lane, lanes,
                          kind);
    }
#endif
}

#endif
