/* Samples the input at positions that are linear in the result's coordinates.
 *
 * A group finds the corner of its cell exactly and steps from there in 64-bit fixed point. A warp
 * takes 8x4 pixels, which touch few lines of the cache at any angle. Only cells on the input's
 * edge check where they read. Results pass through group memory, to be stored as quads along rows.
 */
#ifndef PXL_OPS_GEOMETRY_KERNELS_WARP_H
#define PXL_OPS_GEOMETRY_KERNELS_WARP_H

#include "ops/geometry/kernels/positions.h"

#define WARP_ITEMS (4 * WARP_CELL_WIDTH)
#define WARP_MOST_IN_FLIGHT 4

/* How much of what a cell reads lies in the input. */
#define COVER_NONE 0
#define COVER_PART 1
#define COVER_ALL 2

INLINE u32 extent_of(const tile_grid grid, u32 axis)
{
    return (u32)(grid.to[axis] - grid.from[axis]);
}

/* Judges one axis by the cell's corners, unless that could overflow. */
INLINE u32 cover_along(const warp_params params, u32 axis, u64 corner, i64 across, i64 down)
{
    const i64 steep = (i64)1 << 52;
    const i64 start = (i64)corner >> 32;
    const i64 fraction = (u32)corner;
    if (across < -steep || across > steep || down < -steep || down > steep)
        return COVER_PART;
    const i64 wide = across * (WARP_CELL_WIDTH - 1);
    const i64 high = down * (WARP_CELL_HEIGHT - 1);
    const i64 first = start + ((fraction + (wide < 0 ? wide : 0) + (high < 0 ? high : 0)) >> 32);
    const i64 last = start + ((fraction + (wide > 0 ? wide : 0) + (high > 0 ? high : 0)) >> 32) +
                     (axis < params.blended_axes);
    if (last < 0 || first >= extent_of(params.from, axis))
        return COVER_NONE;
    return first >= 0 && last < extent_of(params.from, axis) ? COVER_ALL : COVER_PART;
}

/* Rays that are close read the same samples, so their cells are taken together. */
INLINE warp_cell cell_of(const warp_params params, GLOBAL const warp_ray *rays, u32 group)
{
    const piece at = piece_at(group, params.pieces[0], params.pieces[1]);
    warp_cell cell;
    cell.cover = params.has_short_pitches ? COVER_ALL : COVER_PART;
    cell.left = (params.to.from[0] / WARP_CELL_WIDTH + (i32)at.x) * WARP_CELL_WIDTH;
    cell.top = (params.to.from[1] / WARP_CELL_HEIGHT + (i32)(params.has_rays ? at.z : at.y)) *
               WARP_CELL_HEIGHT;
    cell.z = params.to.from[2] + (i32)(params.has_rays ? at.y : at.z);
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        warp_row row = params.rows[axis];
        if (axis < 2 && params.has_rays)
            row.slopes[0] = rays[cell.z].slopes[axis];
        cell.corner[axis] =
            position_of(row, cell.left, cell.top, cell.z) - ((u64)params.from.from[axis] << 32);
        cell.across[axis] = (u64)row.slopes[0].coarse;
        cell.down[axis] = (u64)row.slopes[1].coarse;
        cell.cover = smaller(cell.cover, cover_along(params, axis, cell.corner[axis],
                                                     row.slopes[0].coarse, row.slopes[1].coarse));
    }
    return cell;
}

/* A sample with no weight has no effect, even if it is NaN. */
INLINE float between(float a, float b, u64 position, u32 type)
{
    const u32 fraction = (u32)position >> 8;
    const float blend = multiply_add((float)(i32)fraction * 0x1p-24F, b - a, a);
    return type == SAMPLE_F32 && fraction == 0 ? a : blend;
}

INLINE u32 bits_at(const tile_grid grid, GLOBAL const u8 *from, i64 place, bool is_inside, u32 type)
{
    return is_inside ? load_bits(from + (grid.origin + place), type) : 0;
}

INLINE float blend_in_slice(const tile_grid grid, GLOBAL const u8 *from, i64 place,
                            const u64 position[3], u32 z, bool is_covered, u32 type)
{
    const u32 x = (u32)(position[0] >> 32);
    const u32 y = (u32)(position[1] >> 32);
    const bool has_slice = z < extent_of(grid, 2);
    float rows[2];
    UNROLL
    for (u32 i = 0; i < 2; i++) {
        const bool has_row = has_slice & (y + i < extent_of(grid, 1));
        const i64 first = place + i * grid.pitch;
        const u32 left =
            bits_at(grid, from, first, is_covered | (has_row & (x < extent_of(grid, 0))), type);
        const u32 right = bits_at(grid, from, first + (1 << size_shift_of(type)),
                                  is_covered | (has_row & (x + 1 < extent_of(grid, 0))), type);
        rows[i] = between(value_of(left, type), value_of(right, type), position[0], type);
    }
    return between(rows[0], rows[1], position[1], type);
}

/* The nearest sample's bits, or a float's. */
INLINE u32 warped(const tile_grid grid, GLOBAL const u8 *from, const u64 position[3],
                  u32 blended_axes, bool is_covered, u32 type)
{
    const i32 x = (i32)(position[0] >> 32);
    const i32 y = (i32)(position[1] >> 32);
    const i32 z = (i32)(position[2] >> 32);
    const i64 place = (i64)x * (1 << size_shift_of(type)) +
                      (is_covered ? (i64)y * (i32)grid.pitch + (i64)z * (i32)grid.slice_pitch
                                  : (i64)(y * (u64)grid.pitch + z * (u64)grid.slice_pitch));
    if (blended_axes == 0) {
        const bool is_inside = (u32)x < extent_of(grid, 0) && (u32)y < extent_of(grid, 1) &&
                               (u32)z < extent_of(grid, 2);
        return bits_at(grid, from, place, is_covered | is_inside, type);
    }
    const float front = blend_in_slice(grid, from, place, position, (u32)z, is_covered, type);
    if (blended_axes == 2)
        return float_bits(front);
    const float back = blend_in_slice(grid, from, place + grid.slice_pitch, position, (u32)z + 1,
                                      is_covered, type);
    return float_bits(between(front, back, position[2], type));
}

/* An item is one column of the cell, at every fourth row. */
INLINE void warp_item(const warp_params params, GLOBAL const u8 *from, SHARED warp_memory *memory,
                      u32 item, u32 blended_axes, bool is_covered, u32 type)
{
    const warp_cell cell = memory->cell;
    const u32 x = item / 32 * 8 + item % 8;
    const u32 top = item / 8 % 4;
    const u32 batch = KERNEL_IS_C || !is_covered ? 1 : blended_axes == 3 ? 2 : WARP_MOST_IN_FLIGHT;
    u64 position[3];
    UNROLL
    for (u32 axis = 0; axis < 3; axis++)
        position[axis] = cell.corner[axis] + x * cell.across[axis] + top * cell.down[axis];
    const u32 rows = smaller(WARP_CELL_HEIGHT, (u32)(params.to.to[1] - cell.top));
    NO_UNROLL
    for (u32 y = top; y < rows; y += 4 * batch) {
        u32 made[WARP_MOST_IN_FLIGHT];
        UNROLL
        for (u32 i = 0; i < batch; i++) {
            made[i] = warped(params.from, from, position, blended_axes, is_covered, type);
            UNROLL
            for (u32 axis = 0; axis < 3; axis++)
                position[axis] += 4 * cell.down[axis];
        }
        UNROLL
        for (u32 i = 0; i < batch; i++)
            memory->made[y + 4 * i][x] = made[i];
    }
}

INLINE void store_warped(const warp_params params, GLOBAL u8 *to, SHARED const warp_memory *memory,
                         u32 item, bool is_blended, u32 type)
{
    const u32 column = item % (WARP_CELL_WIDTH / 4) * 4;
    const i32 x = memory->cell.left + (i32)column;
    UNROLL
    for (u32 part = 0; part < 2; part++) {
        const u32 row = item / (WARP_CELL_WIDTH / 4) + part * (WARP_CELL_HEIGHT / 2);
        const i32 y = memory->cell.top + (i32)row;
        if (x < params.to.from[0] || x >= params.to.to[0] || y < params.to.from[1] ||
            y >= params.to.to[1])
            continue;
        const words4 words = memory->cell.cover == COVER_NONE
                                 ? vector_of(0, 0, 0, 0)
                                 : *(SHARED const words4 *)&memory->made[row][column];
        quad samples = {{words.x, words.y, words.z, words.w}};
        UNROLL
        for (u32 i = 0; i < 4; i++)
            if (is_blended)
                samples.bits[i] = sample_of_float(float_of_bits(samples.bits[i]), type);
        store_quad(to + place_in(params.to, x, y, memory->cell.z), samples, type);
    }
}

INLINE void warp_group(const warp_params params, const kernel_buffers buffers,
                       SHARED warp_memory *memory, u32 group, u32 lanes, u32 blended_axes)
{
    FOR_EACH_LANE(lane, lanes) {
        if (lane == 0)
            memory->cell = cell_of(params, (GLOBAL const warp_ray *)buffers.at[2], group);
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        for (u32 item = lane; item < WARP_ITEMS; item += lanes) {
            if (memory->cell.cover == COVER_ALL)
                CALL_FOR_TYPE(params.from.type, warp_item, params, buffers.at[0], memory, item,
                              blended_axes, true);
            else if (memory->cell.cover == COVER_PART)
                CALL_FOR_TYPE(params.from.type, warp_item, params, buffers.at[0], memory, item,
                              blended_axes, false);
        }
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        for (u32 item = lane; item < WARP_ITEMS; item += lanes)
            CALL_FOR_TYPE(params.to.type, store_warped, params, buffers.at[1], memory, item,
                          blended_axes != 0);
    }
}

KERNEL(warp_nearest, warp_params, KERNEL_MAX_LANES, 6)
{
    warp_group(params, buffers, (SHARED warp_memory *)shared, group, lanes, 0);
}

KERNEL(warp_in_slices, warp_params, KERNEL_MAX_LANES, 5)
{
    warp_group(params, buffers, (SHARED warp_memory *)shared, group, lanes, 2);
}

KERNEL(warp_in_space, warp_params, KERNEL_MAX_LANES, 4)
{
    warp_group(params, buffers, (SHARED warp_memory *)shared, group, lanes, 3);
}

#endif
