/* Filters of any length. Sums are made a chunk at a time, which fills the vector registers
 * with independent chains, and all taps are added before a chunk is stored. */
#ifndef PXL_OPS_LINEAR_BLUR_ROWS_RING_H
#define PXL_OPS_LINEAR_BLUR_ROWS_RING_H

#include "ops/linear/blur_interface.h"
#include "ops/linear/floats_interface.h"

#define ROWS_AHEAD 4

/* Left to find these loops' vectors itself, GCC fuses pairs of taps and gives up on the rest. */
typedef float eight_floats __attribute__((vector_size(32), aligned(4)));

typedef struct chunk_sums {
    eight_floats vectors[ROWS_CHUNK / 8];
} chunk_sums;

INLINE void start_chunk(chunk_sums *sums, const float *centre, float weight, u32 count)
{
    UNROLL
    for (u32 i = 0; i < count / 8; i++)
        sums->vectors[i] = weight * ((const eight_floats *)centre)[i];
}

INLINE void add_tap(chunk_sums *sums, const float *before, const float *after, float weight,
                    u32 count)
{
    UNROLL
    for (u32 i = 0; i < count / 8; i++) {
        const eight_floats pairs =
            ((const eight_floats *)before)[i] + ((const eight_floats *)after)[i];
        const eight_floats old = sums->vectors[i];
        eight_floats next;
        UNROLL
        for (u32 j = 0; j < 8; j++)
            next[j] = multiply_add(weight, pairs[j], old[j]);
        sums->vectors[i] = next;
    }
}

INLINE void put_chunk(const chunk_sums *sums, float *to, u32 count)
{
    UNROLL
    for (u32 i = 0; i < count / 8; i++)
        ((eight_floats *)to)[i] = sums->vectors[i];
}

INLINE void finish_chunk(const blur_params *params, u8 *restrict to, float *restrict sums,
                         u32 count)
{
    if (params->divisor != 1)
        for (u32 i = 0; i < count; i++)
            sums[i] = mean_of(sums[i], params->divisor, params->reciprocal);
    CALL_FOR_TYPE(params->strips.to.type, store_floats, to, sums, count);
}

INLINE void filter_line(const blur_params *params, const float *weights, const float *line,
                        u32 width, float *to, size_t chunk_floats)
{
    for (u32 x = 0; x < width; x += ROWS_CHUNK, to += chunk_floats) {
        const float *centre = line + x;
        chunk_sums sums;
        start_chunk(&sums, centre, params->near[0][0], ROWS_CHUNK);
        for (const float *before = centre, *after = centre, *weight = weights;
             weight != weights + params->radius[0]; weight++)
            add_tap(&sums, --before, ++after, *weight, ROWS_CHUNK);
        put_chunk(&sums, to, ROWS_CHUNK);
    }
}

INLINE void filter_ring(const blur_params *params, const float *weights, const float *chunk,
                        size_t chunk_floats, const float *centre, float *restrict result)
{
    const float *last = chunk + chunk_floats - ROWS_CHUNK;
    const float *above = centre;
    const float *below = centre;
    chunk_sums sums;
    start_chunk(&sums, centre, params->near[1][0], ROWS_CHUNK);
    for (u32 k = 0; k < params->radius[1]; k++) {
        above = above == chunk ? last : above - ROWS_CHUNK;
        below = below == last ? chunk : below + ROWS_CHUNK;
        add_tap(&sums, above, below, weights[k], ROWS_CHUNK);
    }
    put_chunk(&sums, result, ROWS_CHUNK);
}

INLINE void expect_row(const u8 *base, const tile_grid grid, const strip own, i32 y)
{
    const u8 *row = base + place_in(grid, own.left, nearest_in(grid, 1, y), own.z);
    for (size_t at = 0; at < (size_t)(own.right - own.left) << grid.size_shift;
         at += PXL_CACHE_LINE)
        expect_to_read(row + at);
}

/* Filters x and y. It walks down a strip that is narrow enough for a ring of its rows, filtered
 * along x, to stay in the cache. The ring has all the rows of one chunk together. */
KERNEL(blur_rows, blur_params, KERNEL_LANE_STEP, 1)
{
    const tile_grid from = params.strips.from;
    const tile_grid to = params.strips.to;
    const float *weights = (const float *)buffers.at[2];
    const strip own = strip_of(params.strips, group);
    const u32 width = rounded_up((u32)(own.right - own.left), TILE_STEP);
    const u32 whole_chunks = rounded_up(width, ROWS_CHUNK);
    const i32 reach = (i32)params.radius[1];
    const u32 ring_rows = 2 * params.radius[1] + ROWS_STEP;
    const size_t chunk_floats = (size_t)ring_rows * ROWS_CHUNK;
    float *ring = (float *)((u8 *)shared + (0 - (uintptr_t)shared) % PXL_CACHE_LINE);
    float *line = ring + (size_t)ring_rows * whole_chunks;

    i32 next = own.top - reach;
    for (i32 top = own.top; top < own.bottom; top += ROWS_STEP) {
        const i32 bottom = clamped(top + ROWS_STEP, top, own.bottom);
        for (; next < bottom + reach; next++) {
            expect_row(buffers.at[0], from, own, next + ROWS_AHEAD);
            load_line(buffers.at[0], from, nearest_row(from, next, own.z),
                      own.left - (i32)params.radius[0], whole_chunks + 2 * params.radius[0], line);
            const size_t slot = (u32)(next - own.top + reach) % ring_rows;
            filter_line(&params, weights + params.weights_at[0], line + params.radius[0], width,
                        ring + slot * ROWS_CHUNK, chunk_floats);
        }
        const u32 first_slot = (u32)(top - own.top + reach) % ring_rows;
        for (u32 x = 0; x < width; x += ROWS_CHUNK) {
            const float *chunk = ring + (size_t)x * ring_rows;
            size_t slot = first_slot;
            for (i32 y = top; y < bottom; y++, slot = slot + 1 == ring_rows ? 0 : slot + 1) {
                float sums[ROWS_CHUNK];
                filter_ring(&params, weights + params.weights_at[1], chunk, chunk_floats,
                            chunk + slot * ROWS_CHUNK, sums);
                u8 *at = buffers.at[1] + place_in(to, own.left + (i32)x, y, own.z);
                if (y + ROWS_STEP < own.bottom)
                    for (u32 i = 0; i < smaller(ROWS_CHUNK, width - x) << to.size_shift; i += 64)
                        __builtin_prefetch(at + ROWS_STEP * to.pitch + i, 1, 2);
                finish_chunk(&params, at, sums, smaller(ROWS_CHUNK, width - x));
            }
        }
    }
}

INLINE void filter_far(const blur_params *params, const kernel_buffers *buffers, i32 x, i32 y,
                       i32 z, u32 count)
{
    const tile_grid from = params->strips.from;
    const float *weights = (const float *)buffers->at[2] + params->weights_at[1];
    const u8 *above = buffers->at[0] + place_in(from, x, y, z);
    const u8 *below = above;
    chunk_sums sums;
    start_chunk(&sums, (const float *)above, params->near[1][0], count);
    for (i32 k = 0; k < (i32)params->radius[1]; k++) {
        above -= y - k > from.from[1] ? from.pitch : 0;
        below += y + k + 1 < from.to[1] ? from.pitch : 0;
        add_tap(&sums, (const float *)above, (const float *)below, weights[k], count);
    }
    float result[ROWS_CHUNK];
    put_chunk(&sums, result, count);
    finish_chunk(params, buffers->at[1] + place_in(params->strips.to, x, y, z), result, count);
}

/* Filters y alone, from floats, where the radius is too large for a ring. */
KERNEL(blur_rows_down, blur_params, KERNEL_LANE_STEP, 1)
{
    const strip own = strip_of(params.strips, group);
    i32 x = own.left;
    for (; x + ROWS_CHUNK <= own.right; x += ROWS_CHUNK)
        for (i32 y = own.top; y < own.bottom; y++)
            filter_far(&params, &buffers, x, y, own.z, ROWS_CHUNK);
    for (; x < own.right; x += TILE_STEP)
        for (i32 y = own.top; y < own.bottom; y++)
            filter_far(&params, &buffers, x, y, own.z, TILE_STEP);
}

#endif
