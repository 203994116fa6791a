/* The maximum of a sphere, at the cost of its section across x and not of its volume.
 *
 * A sphere is a set of rows, each with a reach along x. As in Horner's rule, a group takes the
 * maximum of the widest rows at one x, spreads that by one sample each way, takes in the rows that
 * reach one less, and so on. A lane has a chunk of a few lines, and finds its neighbours' keys
 * in group memory. What creeps in from the next line never gets past the halo. */
#ifndef PXL_OPS_RANK_KERNELS_SPHERE_H
#define PXL_OPS_RANK_KERNELS_SPHERE_H

#include "ops/rank/chunks_interface.h"
#include "ops/rank/common_interface.h"

/* One reach's part of the work. */
typedef struct sphere_step {
    GLOBAL const sphere_row *rows;
    u32 first_row;
    u32 end_row;
    i32 reach;
    SHARED words4 *before;
    SHARED words4 *after;
} sphere_step;

/* A group's two buffers have a spare chunk at each end. */
INLINE chunk spread(SHARED const words4 *middle, u32 type)
{
    const chunk own = chunk_of(middle[0]);
    const u32 left = middle[-1].w;
    const u32 right = middle[1].x;
    chunk wider;
    UNROLL
    for (u32 i = 0; i < 4; i++) {
        u32 before = i > 0 ? own.words[(i + 3) % 4] : left;
        u32 after = i < 3 ? own.words[(i + 1) % 4] : right;
        if (is_paired(type)) {
            before = funnel_right(own.words[i], before, 16);
            after = funnel_right(after, own.words[i], 16);
        }
        wider.words[i] = larger_keys(larger_keys(before, after, type), own.words[i], type);
    }
    return wider;
}

/* Lines beyond a lane's own cost less to read than to avoid. */
INLINE void take_rows(const sphere_params params, const sphere_step step, const corner at,
                      GLOBAL const u8 *from, u32 type, chunk *most)
{
    const tile_grid grid = params.from;
    const i32 last_line = grid.to[1] - 1 - grid.from[1];
    from += place_in(grid, nearest_chunk(grid, at.x, type), grid.from[1], grid.from[2]);
    NO_UNROLL
    for (u32 nth = step.first_row; nth < step.end_row; nth++) {
        const sphere_row row = step.rows[nth];
        const i32 line = at.y + row.y - grid.from[1];
        GLOBAL const u8 *slice =
            from + (nearest_in(grid, 2, at.z + row.z) - grid.from[2]) * grid.slice_pitch;
        UNROLL
        for (i32 i = 0; i < SPHERE_LINES; i++) {
            GLOBAL const u8 *keys = slice + clamped(line + i, 0, last_line) * grid.pitch;
            most[i] = larger_chunk(most[i], load_keys(keys, params.flip, type), type);
        }
    }
    if (at.x < grid.from[0] || at.x + chunk_samples(type) > grid.to[0]) {
        UNROLL
        for (i32 i = 0; i < SPHERE_LINES; i++)
            most[i] = masked(most[i], keys_within(grid, at.x, type));
    }
}

INLINE void store_lines(const sphere_params params, const corner at, const chunk *most,
                        GLOBAL u8 *to, u32 type)
{
    const i32 lines = earlier(params.lane_lines, params.to.to[1] - at.y);
    FOR_EACH_UP_TO(i, lines, SPHERE_LINES)
    {
        GLOBAL u8 *line = to + place_in(params.to, at.x, at.y + i, at.z);
        const chunk kept = params.first_row > 0 ? load_keys(line, params.flip, type) : no_keys();
        store_keys(line, larger_chunk(most[i], kept, type), params.flip, type);
    }
}

LONG_PHASE void take_step(const sphere_params params, const sphere_step step, const corner first,
                          u32 task, const kernel_buffers buffers, u32 type)
{
    corner at = first;
    at.x += (i32)(task & ((1U << params.shift) - 1)) * chunk_samples(type) - params.halo;
    at.y += (i32)(task >> params.shift) * params.lane_lines;
    chunk most[SPHERE_LINES];
    UNROLL
    for (i32 i = 0; i < SPHERE_LINES; i++)
        most[i] = no_keys();
    take_rows(params, step, at, buffers.at[0], type, most);
    FOR_EACH_UP_TO(i, params.lane_lines, SPHERE_LINES)
    {
        const u32 place = (u32)i * params.tasks + task;
        if (step.reach < params.reach)
            most[i] = larger_chunk(most[i], spread(step.before + place, type), type);
        if (step.reach > 0)
            step.after[place] = words_of(most[i]);
    }
    if (step.reach == 0 && at.x >= first.x &&
        at.x < earlier(first.x + params.width, params.to.to[0]))
        store_lines(params, at, most, buffers.at[1], type);
}

INLINE void make_spheres(const sphere_params params, u32 group, u32 lanes, SHARED void *shared,
                         const kernel_buffers buffers, u32 type)
{
    const corner first = corner_of(params.to, params.groups, group, params.width, params.lines, 1);
    SHARED words4 *even = (SHARED words4 *)shared + 1;
    SHARED words4 *odd = even + ((u64)params.tasks * (u32)params.lane_lines + 1);
    GLOBAL const u32 *ends = (GLOBAL const u32 *)buffers.at[2];
    sphere_step step;
    step.rows = (GLOBAL const sphere_row *)(ends + params.reaches);
    step.end_row = params.first_row;
    for (step.reach = params.reach; step.reach >= 0; step.reach--) {
        step.first_row = step.end_row;
        step.end_row = smaller(ends[step.reach], params.end_row);
        step.before = step.reach & 1 ? even : odd;
        step.after = step.reach & 1 ? odd : even;
        FOR_EACH_LANE(lane, lanes) {
            NO_UNROLL
            for (u32 task = lane; task < params.tasks; task += lanes)
                take_step(params, step, first, task, buffers, type);
        }
        group_barrier();
    }
}

KERNEL(sphere_of_bytes, sphere_params, RANK_LANES, 4)
{
    make_spheres(params, group, lanes, shared, buffers, SAMPLE_U8);
}

KERNEL(sphere_of_halves, sphere_params, RANK_LANES, 4)
{
    make_spheres(params, group, lanes, shared, buffers, SAMPLE_U16);
}

KERNEL(sphere_of_words, sphere_params, RANK_LANES, 4)
{
    make_spheres(params, group, lanes, shared, buffers, SAMPLE_U32);
}

KERNEL(sphere_of_floats, sphere_params, RANK_LANES, 4)
{
    make_spheres(params, group, lanes, shared, buffers, SAMPLE_F32);
}

#endif
