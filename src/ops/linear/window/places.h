/* How the `slide` kernels share a pass out, and read the places along its axis. An item is one
 * bunch of columns, for one run or on a CPU perhaps several. */
#ifndef PXL_OPS_LINEAR_WINDOW_PLACES_H
#define PXL_OPS_LINEAR_WINDOW_PLACES_H

#include "ops/linear/window/tally.h"

#define SLIDE_BUNCH(kind) (KERNEL_IS_C ? TILE_STEP : SLIDE_LANE_COLUMNS(kind))
#define READ_AHEAD_BYTES 128

/* Where a group or an item starts. */
typedef struct slide_corner {
    u32 column;
    u32 run;
    u32 sheet;
} slide_corner;

typedef struct slide_item {
    const slide_params *params;
    GLOBAL const u8 *from; /* at the first coordinate that it has */
    GLOBAL const float *reciprocals;
    slide_corner corner;
    i32 start;      /* the run's first coordinate */
    u32 from_bytes; /* on a GPU a constant, so that no branch keeps loads from overlapping */
} slide_item;

/* Groups follow each other along the axis, so that a window's far end is still in the cache when
 * it becomes the near end of another. */
INLINE slide_corner corner_of_group(const slide_params *params, u32 group)
{
    const u32 band = group / params->groups_along;
    const slide_corner corner = {band % params->groups_across << params->column_shift,
                                 group % params->groups_along << params->run_shift,
                                 band / params->groups_across};
    return corner;
}

INLINE i64 place_of(const slide_array array, const slide_corner corner, i64 along)
{
    return array.origin + along * array.along + corner.column * array.across +
           corner.sheet * array.sheet;
}

INLINE i32 start_of_run(const slide_params *params, u32 run)
{
    return (params->start & -SLIDE_RUN) + (i32)run * SLIDE_RUN;
}

INLINE u32 items_in_group(const slide_params *params, u32 kind)
{
    return (1U << (params->column_shift + params->run_shift)) / SLIDE_BUNCH(kind);
}

/* Returns false if the group has no such item. */
INLINE bool find_item(slide_item *item, const slide_params *params, const kernel_buffers *buffers,
                      slide_corner corner, u32 index, u32 from_bytes, u32 kind)
{
    const u32 nth = index * SLIDE_BUNCH(kind);
    corner.column += nth & ((1U << params->column_shift) - 1);
    corner.run += nth >> params->column_shift;
    if (corner.column >= params->width || corner.run >= params->runs)
        return false;
    item->params = params;
    item->from = buffers->at[0] + place_of(params->from, corner, params->first);
    item->reciprocals = (GLOBAL const float *)buffers->at[3];
    item->corner = corner;
    item->start = start_of_run(params, corner.run);
    item->from_bytes = from_bytes;
    return true;
}

/* Calls a function with a pass's `from_bytes` and a kind, after its other arguments. On a GPU there
 * is a copy for each size that the kind can have. */
/* clang-format off */
#if KERNEL_IS_C
#define CALL_FOR_SOURCE(bytes, kind, function, ...) function(__VA_ARGS__, bytes, kind)
#else
#define CALL_FOR_SOURCE(bytes, kind, function, ...)                                   \
    do {                                                                              \
        if ((kind) != TALLY_FLOATS && (kind) != TALLY_LONG_SUM && (bytes) == 1)       \
            function(__VA_ARGS__, 1, kind);                                           \
        else if ((kind) != TALLY_FLOATS && (kind) != TALLY_LONG_SUM && (bytes) == 2)  \
            function(__VA_ARGS__, 2, kind);                                           \
        else if (TALLY_WORDS(kind) == 1 || ((kind) != TALLY_SQUARES && (bytes) == 4)) \
            function(__VA_ARGS__, 4, kind);                                           \
        else                                                                          \
            function(__VA_ARGS__, 0, kind);                                           \
    } while (0)
#endif
/* clang-format on */

INLINE void load_words(GLOBAL const u8 *at, i64 word_pitch, bunch *own, u32 kind)
{
    for (u32 word = 0; word < TALLY_WORDS(kind); word++, at += word_pitch)
        load_sized(at, own->words[word], SLIDE_BUNCH(kind), SAMPLE_U32);
}

INLINE void store_words(GLOBAL u8 *at, i64 word_pitch, const bunch *own, u32 kind)
{
    for (u32 word = 0; word < TALLY_WORDS(kind); word++, at += word_pitch)
        store_sized(at, own->words[word], SLIDE_BUNCH(kind), SAMPLE_U32);
}

LONG_PHASE void load_place(const slide_item *item, i32 along, bunch *own, u32 kind)
{
    const slide_params *params = item->params;
    const u32 nth = (u32)(clamped(along, params->first, params->last) - params->first);
    GLOBAL const u8 *at = item->from + nth * params->from.along;
    /* A CPU cannot follow so many rows by itself. */
    for (u32 word = 0; KERNEL_IS_C && word < (item->from_bytes ? 1 : TALLY_WORDS(kind)); word++)
        expect_to_read(at + word * params->from.word + READ_AHEAD_BYTES);
    if (kind == TALLY_FLOATS || item->from_bytes == 0) {
        load_words(at, params->from.word, own, kind);
        return;
    }
    CALL_FOR_SIZE(item->from_bytes, load_sized, at, own->words[0], SLIDE_BUNCH(kind));
    tally_rules rules = params->rules;
    rules.sign_bit = params->from_sign_bit;
    start_tallies(own, rules, SLIDE_BUNCH(kind), kind);
}

/* The counts are of places along the axis. */
LONG_PHASE void merge_into(const slide_item *item, bunch *own, u32 own_count, const bunch *more,
                           u32 more_count, u32 kind)
{
    tally_blend blend = {0, 0};
    if (kind == TALLY_CENTRED) {
        blend.share = (float)more_count * item->reciprocals[own_count + more_count];
        blend.cross = (float)own_count * item->params->weight * blend.share;
    }
    merge_tallies(own, more, blend, SLIDE_BUNCH(kind), kind);
}

INLINE void add_place(const slide_item *item, bunch *own, u32 own_count, i32 along, u32 kind)
{
    bunch more;
    load_place(item, along, &more, kind);
    merge_into(item, own, own_count, &more, 1, kind);
}

#endif
