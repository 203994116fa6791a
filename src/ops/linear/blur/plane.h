/* Filters x and y in one pass, for radii up to PLANE_MOST_RADIUS.
 *
 * A group walks down its strip, 16 rows at a step. It stages them as floats, filters them along x
 * into a ring of rows, and filters the ring along y, so that no row is filtered twice. Along x a
 * lane makes 16 samples of a row, and along y 2 columns of 8 rows: both keep their windows in
 * registers, and nearly all instructions are arithmetic. The taps are unrolled with a way out after
 * each, which serves every radius with one kernel and takes weights straight from the parameters.
 */
#ifndef PXL_OPS_LINEAR_BLUR_PLANE_H
#define PXL_OPS_LINEAR_BLUR_PLANE_H

#include "ops/linear/blur/run.h"

#define PLANE_ITEMS (PLANE_WIDTH * PLANE_STEP / BLUR_RUN)
#define ITEMS_IN_ROW (PLANE_ITEMS / PLANE_STEP)
#define STAGED_STEP (4 * ITEMS_IN_ROW)
#define MOST_STAGED_QUADS ((PLANE_WIDTH + 2 * PLANE_MOST_RADIUS) / STAGED_STEP)
#define BLOCK_FLOATS (PLANE_RING_BLOCK * PLANE_RING_PITCH)

typedef struct plane_walk {
    strip own;
    SHARED float *lines;
    SHARED float *ring;
    u32 most; /* a constant: the kernel's largest radius, and the margin of each line */
    u32 ring_floats;
    /* The part of a line that is needed, and that the tile has. */
    u32 first;
    u32 last;
} plane_walk;

/* `from` is where the line would start. Quads beyond its ends repeat others, which saves branches.
 */
INLINE void stage_quads(const plane_walk *walk, GLOBAL const u8 *from, SHARED float *line,
                        u32 column, u32 type)
{
    const u32 count = (PLANE_WIDTH + 2 * walk->most) / STAGED_STEP;
    quad loaded[MOST_STAGED_QUADS];
    IN_REGISTERS
    for (u32 i = 0; i < MOST_STAGED_QUADS; i++) {
        const u32 x = i == 0 ? larger(column, walk->first) : column + i * STAGED_STEP;
        if (i < count)
            loaded[i] =
                load_quad(from + (smaller(x, walk->last & ~3U) << size_shift_of(type)), type);
    }
    IN_REGISTERS
    for (u32 i = 0; i < MOST_STAGED_QUADS; i++) {
        if (i >= count)
            continue;
        float values[4];
        IN_REGISTERS
        for (u32 j = 0; j < 4; j++)
            values[j] = float_of_sample(loaded[i].bits[j], type);
        store_four(line + column + (size_t)(i * STAGED_STEP), values);
    }
}

LONG_PHASE void stage_rows(const blur_params *params, const plane_walk *walk,
                           GLOBAL const u8 *source, i32 top, u32 item)
{
    const tile_grid grid = params->strips.from;
    const u32 row = item / ITEMS_IN_ROW;
    const u32 part = item % ITEMS_IN_ROW;
    const i32 highest = nearest_in(grid, 1, walk->own.top - (i32)params->radius[1]);
    const i32 lowest = nearest_in(grid, 1, walk->own.bottom - 1 + (i32)params->radius[1]);
    const i32 y = clamped(top + (i32)row, highest, lowest);
    GLOBAL const u8 *from = source + (i64)(y - grid.from[1]) * grid.pitch;
    CALL_FOR_TYPE(grid.type, stage_quads, walk, from,
                  walk->lines + (size_t)row * PLANE_LINE_PITCH(walk->most), 4 * part);
    const u32 ahead = smaller(walk->first + part * STAGED_STEP, walk->last);
    if (y + PLANE_STEP <= lowest)
        expect_to_read(from + PLANE_STEP * grid.pitch + (ahead << grid.size_shift));
}

INLINE void repeat_edges(const blur_params *params, const plane_walk *walk, u32 item)
{
    SHARED float *line = walk->lines + (size_t)(item / ITEMS_IN_ROW) * PLANE_LINE_PITCH(walk->most);
    const u32 end = walk->most + (u32)(walk->own.right - walk->own.left) + params->radius[0];
    NO_UNROLL
    for (u32 x = walk->most - params->radius[0] + item % ITEMS_IN_ROW; x < walk->first;
         x += ITEMS_IN_ROW)
        line[x] = line[walk->first];
    NO_UNROLL
    for (u32 x = walk->last + 1 + item % ITEMS_IN_ROW; x < end; x += ITEMS_IN_ROW)
        line[x] = line[walk->last];
}

LONG_PHASE void filter_across(const blur_params *params, const plane_walk *walk, u32 slot, u32 item)
{
    const u32 y = item % PLANE_STEP;
    const u32 x = item / PLANE_STEP * BLUR_RUN;
    SHARED const float *centre = walk->lines + (y * PLANE_LINE_PITCH(walk->most) + walk->most + x);
    float sums[BLUR_RUN];
    float row[ROW_FLOATS];
    start_run(sums, row, centre, params->near[0][0]);
    add_run_taps(sums, row, row, centre, centre + BLUR_RUN, params->near[0] + 1, params->radius[0],
                 walk->most);
    IN_REGISTERS
    for (u32 i = 0; i < BLUR_RUN; i += 4)
        store_four(walk->ring + (slot + y * PLANE_RING_PITCH + x) + i, sums + i);
}

INLINE void load_two(SHARED const float *at, float *values)
{
    const words2 words = *(SHARED const words2 *)at;
    values[0] = float_of_bits(words.x);
    values[1] = float_of_bits(words.y);
}

INLINE void store_pairs(GLOBAL u8 *at, i64 pitch, const float *sums, i32 rows, u32 type)
{
    IN_REGISTERS
    for (i32 row = 0; row < PLANE_RING_BLOCK; row++, sums += 2, at += pitch) {
        words2 words;
        words.x = sample_of_result(sums[0], type);
        words.y = sample_of_result(sums[1], type);
        if (type == SAMPLE_U8)
            *(GLOBAL u16 *)at = (u16)pick_bytes(words.x, words.y, 0x40);
        else if (type <= SAMPLE_I16)
            *(GLOBAL u32 *)at = pick_bytes(words.x, words.y, 0x5410);
        else
            *(GLOBAL words2 *)at = words;
        if (!(first_bits((u32)rows) >> row & 2))
            break;
    }
}

INLINE u32 around_ring(const plane_walk *walk, u32 place, u32 forward)
{
    return smaller(place + forward, place + forward - walk->ring_floats);
}

/* `centre` is a block's place in the ring. */
INLINE void sum_down(const blur_params *params, const plane_walk *walk, u32 centre, float *sums)
{
    float column[PLANE_RING_BLOCK + 2 * PLANE_MOST_RADIUS][2];
    IN_REGISTERS
    for (u32 row = 0; row < PLANE_RING_BLOCK; row++)
        load_two(walk->ring + centre + (size_t)row * PLANE_RING_PITCH,
                 column[PLANE_MOST_RADIUS + row]);
    IN_REGISTERS
    for (u32 i = 0; i < 2 * PLANE_RING_BLOCK; i++)
        sums[i] = params->near[1][0] * column[PLANE_MOST_RADIUS + i / 2][i % 2];
    u32 above = centre;
    u32 below = centre;
    IN_REGISTERS
    for (u32 k = 1; k <= walk->most; k++) {
        if (k > params->radius[1])
            break;
        const u32 row = (k - 1) % PLANE_RING_BLOCK;
        if (row == 0) {
            above = around_ring(walk, above, walk->ring_floats - BLOCK_FLOATS);
            below = around_ring(walk, below, BLOCK_FLOATS);
        }
        load_two(walk->ring + above + (size_t)(PLANE_RING_BLOCK - 1 - row) * PLANE_RING_PITCH,
                 column[PLANE_MOST_RADIUS - k]);
        load_two(walk->ring + below + (size_t)row * PLANE_RING_PITCH,
                 column[PLANE_MOST_RADIUS + PLANE_RING_BLOCK - 1 + k]);
        IN_REGISTERS
        for (u32 i = 0; i < 2 * PLANE_RING_BLOCK; i++) {
            const u32 middle = PLANE_MOST_RADIUS + i / 2;
            const float pair = column[middle - k][i % 2] + column[middle + k][i % 2];
            sums[i] = multiply_add(params->near[1][k], pair, sums[i]);
        }
    }
}

LONG_PHASE void filter_down(const blur_params *params, const plane_walk *walk, GLOBAL u8 *target,
                            i32 top, u32 slot, u32 item)
{
    const tile_grid grid = params->strips.to;
    const u32 block = item / (PLANE_WIDTH / 2);
    const u32 column = item % (PLANE_WIDTH / 2) * 2;
    const i32 x = walk->own.left + (i32)column;
    const i32 y = top + (i32)(block * PLANE_RING_BLOCK);
    if (x >= walk->own.right || y >= walk->own.bottom)
        return;
    float sums[2 * PLANE_RING_BLOCK];
    sum_down(params, walk, around_ring(walk, slot + column, block * BLOCK_FLOATS), sums);
    divide_sums(params, sums, 2 * PLANE_RING_BLOCK);
    CALL_FOR_TYPE(grid.type, store_pairs,
                  target + (i64)(y - grid.from[1]) * grid.pitch + (column << grid.size_shift),
                  grid.pitch, sums, walk->own.bottom - y);
}

INLINE void walk_plane(const blur_params *params, const kernel_buffers *buffers, u32 group,
                       u32 lanes, SHARED void *shared, u32 most)
{
    const tile_grid from = params->strips.from;
    const tile_grid to = params->strips.to;
    const u32 lead = rounded_up(params->radius[1], PLANE_RING_BLOCK);
    plane_walk walk;
    walk.own = strip_of(params->strips, group);
    walk.most = most;
    walk.lines = (SHARED float *)shared;
    walk.ring = walk.lines + (size_t)PLANE_STEP * PLANE_LINE_PITCH(most);
    walk.ring_floats = (PLANE_STEP + 2 * lead) * PLANE_RING_PITCH;
    const i32 start = walk.own.left - (i32)most;
    const i32 first = walk.own.left - (i32)rounded_up(params->radius[0], 4);
    const i32 last = walk.own.right - 1 + (i32)params->radius[0];
    walk.first = (u32)(nearest_in(from, 0, first) - start);
    walk.last = (u32)(nearest_in(from, 0, last) - start);
    GLOBAL const u8 *source = buffers->at[0] + place_in(from, start, from.from[1], walk.own.z);
    GLOBAL u8 *target = buffers->at[1] + place_in(to, walk.own.left, to.from[1], walk.own.z);

    u32 slot = 0;
    NO_UNROLL
    for (i32 top = walk.own.top - 2 * (i32)lead; top < walk.own.bottom; top += PLANE_STEP) {
        FOR_EACH_ITEM(item, PLANE_ITEMS, lanes)
            stage_rows(params, &walk, source, top + (i32)lead, item);
        group_barrier();
        if (first < from.from[0] || last >= from.to[0]) {
            FOR_EACH_ITEM(item, PLANE_ITEMS, lanes)
                repeat_edges(params, &walk, item);
            group_barrier();
        }
        FOR_EACH_ITEM(item, PLANE_ITEMS, lanes)
            filter_across(params, &walk, slot, item);
        group_barrier();
        const u32 centre = around_ring(&walk, slot, walk.ring_floats - lead * PLANE_RING_PITCH);
        if (top >= walk.own.top) {
            FOR_EACH_ITEM(item, PLANE_ITEMS, lanes)
                filter_down(params, &walk, target, top, centre, item);
        }
        slot = around_ring(&walk, slot, PLANE_STEP * PLANE_RING_PITCH);
    }
}

KERNEL(blur_plane_near, blur_params, PLANE_ITEMS, 6)
{
    walk_plane(&params, &buffers, group, lanes, shared, PLANE_NEAR_RADIUS);
}

KERNEL(blur_plane_far, blur_params, PLANE_ITEMS, 4)
{
    walk_plane(&params, &buffers, group, lanes, shared, PLANE_MOST_RADIUS);
}

#endif
