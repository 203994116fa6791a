/* Tallies a window of any shape that narrows away from its centre, in one pass.
 *
 * The window is taken apart into columns, each all that it holds at one x. Going inward, columns
 * only grow. So a group keeps a column's tally for every x of its strip, adds the rows by which the
 * next is taller, and then lets each result take the two at that distance. A disc costs its width
 * and height rather than its area, and a sphere its cross section. */
#ifndef PXL_OPS_LINEAR_WINDOW_BALL_H
#define PXL_OPS_LINEAR_WINDOW_BALL_H

#include "ops/linear/window/tally.h"

#define BALL_BUNCH MOST_IN_BUNCH
#define BALL_LANES (BALL_COLUMNS / 8)

/* On a GPU the lanes' bunches are interleaved, so that any shift is free of bank conflicts. */
INLINE u32 slot_of(u32 item, i32 shift)
{
#if KERNEL_IS_C
    return item * BALL_BUNCH + (u32)shift;
#else
    return item + (u32)((shift >> 3) + (shift & 7) * BALL_LANES);
#endif
}

INLINE void load_kept(SHARED const u32 *kept, u32 item, i32 shift, bunch *own, u32 kind)
{
    for (u32 word = 0; word < TALLY_WORDS(kind); word++, kept += BALL_COLUMNS) {
#if KERNEL_IS_C
        copy_words(own->words[word], kept + slot_of(item, shift), BALL_BUNCH);
#else
        UNROLL
        for (i32 i = 0; i < BALL_BUNCH; i++)
            own->words[word][i] = kept[slot_of(item, shift + i)];
#endif
    }
}

INLINE void keep(SHARED u32 *kept, u32 item, const bunch *own, u32 kind)
{
    for (u32 word = 0; word < TALLY_WORDS(kind); word++, kept += BALL_COLUMNS) {
#if KERNEL_IS_C
        copy_words(kept + slot_of(item, 0), own->words[word], BALL_BUNCH);
#else
        UNROLL
        for (i32 i = 0; i < BALL_BUNCH; i++)
            kept[slot_of(item, i)] = own->words[word][i];
#endif
    }
}

/* Columns beyond the tile repeat the one at `edge`. They are those from `first` on. */
INLINE void repeat_column(bunch *own, u32 edge, u32 first, u32 kind)
{
    for (u32 word = 0; word < TALLY_WORDS(kind); word++) {
        u32 repeated = 0;
        IN_REGISTERS
        for (u32 i = 0; i < BALL_BUNCH; i++)
            repeated |= i == edge ? own->words[word][i] : 0;
        IN_REGISTERS
        for (u32 i = 0; i < BALL_BUNCH; i++)
            own->words[word][i] = i < first ? own->words[word][i] : repeated;
    }
}

typedef struct ball_item {
    u32 index;
    i32 x;
    i32 y;
    i32 z;
} ball_item;

INLINE void load_row(const ball_params *params, GLOBAL const u8 *column, const ball_item item,
                     const ball_row row, bunch *own, u32 kind, u32 type)
{
    const tile_grid grid = params->strips.from;
    GLOBAL const u8 *at = column + nearest_row(grid, item.y + row.y, item.z + row.z);
    load_sized(at, own->words[0], BALL_BUNCH, type);
    start_tallies(own, params->rules, BALL_BUNCH, kind);
}

/* Row 0 starts the tallies. */
LONG_PHASE void add_rows(const ball_params *params, GLOBAL const u8 *column, const ball_item item,
                         GLOBAL const ball_row *rows, u32 first, u32 end, bunch *own, u32 kind,
                         u32 type)
{
    if (first == 0)
        load_row(params, column, item, rows[first++], own, kind, type);
    SOME_AT_ONCE
    for (u32 i = first; i < end; i++) {
        const ball_row row = rows[i];
        bunch more;
        load_row(params, column, item, row, &more, kind, type);
        merge_tallies(own, &more, row.blend, BALL_BUNCH, kind);
    }
}

LONG_PHASE void grow_columns(const ball_params *params, GLOBAL const u8 *source,
                             SHARED u32 *columns, const ball_item item, GLOBAL const ball_row *rows,
                             u32 first, u32 end, u32 kind)
{
    const tile_grid grid = params->strips.from;
    const i32 last = grid.to[0] - 1;
    const i32 x = clamped(item.x, grid.from[0], last & -BALL_BUNCH);
    source += (i64)x << grid.size_shift;
    bunch own;
    if (first > 0)
        load_kept(columns, item.index, 0, &own, kind);
    CALL_FOR_SIZE(1U << grid.size_shift, add_rows, params, source, item, rows, first, end, &own,
                  kind);
    if (item.x < x || item.x + BALL_BUNCH - 1 > last) {
        const u32 edge = item.x < x ? 0 : (u32)(last - x);
        repeat_column(&own, edge, item.x == x ? edge : 0, kind);
    }
    keep(columns, item.index, &own, kind);
}

LONG_PHASE void take_columns(const ball_params *params, GLOBAL u8 *target, SHARED u32 *columns,
                             const ball_item item, GLOBAL const ball_column *table, i32 outermost,
                             u32 kind)
{
    SHARED u32 *windows = columns + (size_t)TALLY_WORDS(kind) * BALL_COLUMNS;
    const bool is_first = outermost == (i32)params->reach;
    const i32 innermost = (i32)table[outermost].innermost;
    bunch own;
    load_kept(is_first ? columns : windows, item.index, is_first ? -outermost : 0, &own, kind);
    NO_UNROLL
    for (i32 distance = outermost; distance >= innermost; distance--) {
        bunch more;
        if (distance < (i32)params->reach) {
            load_kept(columns, item.index, -distance, &more, kind);
            merge_tallies(&own, &more, table[distance].blends[0], BALL_BUNCH, kind);
        }
        if (distance > 0) {
            load_kept(columns, item.index, distance, &more, kind);
            merge_tallies(&own, &more, table[distance].blends[1], BALL_BUNCH, kind);
        }
    }
    if (innermost > 0) {
        keep(windows, item.index, &own, kind);
        return;
    }
    const tile_grid grid = params->strips.to;
    finish_tallies(&own, params->rules, BALL_BUNCH, kind);
    CALL_FOR_SIZE(1U << grid.size_shift, store_sized,
                  target + place_in(grid, item.x, item.y, item.z), own.words[0], BALL_BUNCH);
}

INLINE ball_item item_of(const ball_params *params, const strip own, u32 index, u32 in_line,
                         u32 reciprocal)
{
    const u32 row = index * reciprocal >> 16;
    const ball_item item = {
        index, own.left - (i32)params->margin + (i32)((index - row * in_line) * BALL_BUNCH),
        own.top + (i32)row, own.z};
    return item;
}

INLINE void tally_ball(const ball_params *params, const kernel_buffers *buffers, u32 group,
                       u32 lanes, SHARED void *shared, u32 kind)
{
    const strip own = strip_of(params->strips, group);
    GLOBAL const ball_column *table = (GLOBAL const ball_column *)buffers->at[2];
    GLOBAL const ball_row *rows = (GLOBAL const ball_row *)(table + params->reach + 1);
    const u32 in_line = (params->strips.width + 2 * params->margin) / BALL_BUNCH;
    const u32 reciprocal = 65535 / in_line + 1;
    const u32 items = (u32)(own.bottom - own.top) * in_line;
    u32 done = 0;
    NO_UNROLL
    for (i32 distance = (i32)params->reach; distance >= 0;) {
        const u32 end = table[distance].rows;
        FOR_EACH_ITEM(index, items, lanes) {
            const ball_item item = item_of(params, own, index, in_line, reciprocal);
            if (item.x + BALL_BUNCH > own.left - distance && item.x < own.right + distance)
                grow_columns(params, buffers->at[0], (SHARED u32 *)shared, item, rows, done, end,
                             kind);
        }
        group_barrier();
        FOR_EACH_ITEM(index, items, lanes) {
            const ball_item item = item_of(params, own, index, in_line, reciprocal);
            if (item.x >= own.left && item.x < own.right)
                take_columns(params, buffers->at[1], (SHARED u32 *)shared, item, table, distance,
                             kind);
        }
        group_barrier();
        done = end;
        distance = (i32)table[distance].innermost - 1;
    }
}

KERNEL(ball_short, ball_params, BALL_LANES, 8)
{
    CALL_FOR_SHORT_KIND(params.rules.kind, tally_ball, &params, &buffers, group, lanes, shared);
}

KERNEL(ball_long, ball_params, BALL_LANES, 5)
{
    CALL_FOR_LONG_KIND(params.rules.kind, tally_ball, &params, &buffers, group, lanes, shared);
}

#endif
