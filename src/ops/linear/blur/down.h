/* Filters y alone, at any radius, from floats. A lane makes a quad in each of 8 rows, with a window
 * above and one below in registers. The lanes that lie under each other in a group read the same
 * rows a few taps apart, so the cache does what group memory could not for a large radius. */
#ifndef PXL_OPS_LINEAR_BLUR_DOWN_H
#define PXL_OPS_LINEAR_BLUR_DOWN_H

#include "ops/linear/blur/run.h"

#define DOWN_ROWS 8
#define DOWN_SUMS (4 * DOWN_ROWS)
#define DOWN_ITEMS (DOWN_WIDTH * DOWN_HEIGHT / DOWN_SUMS)

/* Reads one row after another, and stays on the tile's last. */
typedef struct row_reader {
    GLOBAL const u8 *at;
    i64 step;
    i32 rows_left;
} row_reader;

INLINE void read_next(row_reader *reader, i32 nth, float *values)
{
    if (nth < reader->rows_left)
        reader->at += reader->step;
    floats_of_words(*(GLOBAL const words4 *)reader->at, values);
}

/* As add_run_taps(). The windows are the second half of `above` and the first of `below`. */
INLINE bool add_down_taps(float *sums, float *above, float *below, row_reader *up, row_reader *down,
                          GLOBAL const float *weights, u32 count)
{
    IN_REGISTERS
    for (u32 k = 0; k < DOWN_ROWS; k++) {
        if (!(first_bits(count) >> k & 1))
            return false;
        /* Two taps' loads are in flight together. */
        IN_REGISTERS
        for (u32 next = k; next < k + 2; next++) {
            if (k % 2)
                break;
            read_next(up, (i32)next, above + (DOWN_SUMS - 4 - 4 * next));
            read_next(down, (i32)next, below + (DOWN_SUMS + 4 * next));
        }
        const float weight = weights[k];
        IN_REGISTERS
        for (u32 i = 0; i < DOWN_SUMS; i++) {
            const float pair = above[DOWN_SUMS - 4 - 4 * k + i] + below[4 + 4 * k + i];
            sums[i] = multiply_add(weight, pair, sums[i]);
        }
    }
    IN_REGISTERS
    for (u32 i = 0; i < DOWN_SUMS; i++) {
        above[DOWN_SUMS + i] = above[i];
        below[i] = below[DOWN_SUMS + i];
    }
    up->rows_left -= DOWN_ROWS;
    down->rows_left -= DOWN_ROWS;
    return true;
}

INLINE void store_down(GLOBAL u8 *at, i64 pitch, const float *sums, i32 rows, u32 type)
{
    IN_REGISTERS
    for (i32 row = 0; row < DOWN_ROWS; row++, sums += 4)
        if (row < rows)
            store_floats(at + row * pitch, sums, 4, type);
}

LONG_PHASE void filter_quads(const blur_params *params, const kernel_buffers *buffers, i32 x, i32 y,
                             i32 z)
{
    const tile_grid from = params->strips.from;
    const tile_grid to = params->strips.to;
    row_reader up = {buffers->at[0] + place_in(from, x, y, z), -from.pitch, y - from.from[1]};
    row_reader down = {up.at, from.pitch, from.to[1] - 1 - y};
    float sums[DOWN_SUMS];
    float above[2 * DOWN_SUMS];
    float below[2 * DOWN_SUMS];
    floats_of_words(*(GLOBAL const words4 *)down.at, below);
    IN_REGISTERS
    for (u32 i = 4; i < DOWN_SUMS; i += 4)
        read_next(&down, (i32)i / 4 - 1, below + i);
    down.rows_left -= DOWN_ROWS - 1;
    IN_REGISTERS
    for (u32 i = 0; i < DOWN_SUMS; i++) {
        above[DOWN_SUMS + i] = below[i];
        sums[i] = params->near[1][0] * below[i];
    }
    GLOBAL const float *weights = (GLOBAL const float *)buffers->at[2] + params->weights_at[1];
    NO_UNROLL
    for (u32 k = 0;; k += DOWN_ROWS)
        if (!add_down_taps(sums, above, below, &up, &down, weights + k, params->radius[1] - k))
            break;
    divide_sums(params, sums, DOWN_SUMS);
    CALL_FOR_TYPE(to.type, store_down, buffers->at[1] + place_in(to, x, y, z), to.pitch, sums,
                  to.to[1] - y);
}

KERNEL(blur_down, blur_params, DOWN_ITEMS, 2)
{
    const strip own = strip_of(params.strips, group);
    FOR_EACH_ITEM(item, DOWN_ITEMS, lanes) {
        const i32 x = own.left + (i32)(item % (DOWN_WIDTH / 4) * 4);
        const i32 y = own.top + (i32)(item / (DOWN_WIDTH / 4) * DOWN_ROWS);
        if (x < own.right && y < own.bottom)
            filter_quads(&params, &buffers, x, y, own.z);
    }
}

#endif
