/* Filters of a few taps along both x and y, which cost about as much as moving their rows.
 *
 * So there is one loop, which filters a new row along x, finishes a row of results from that and
 * the rows before it, and puts it in place of the oldest of those. */
#ifndef PXL_OPS_LINEAR_BLUR_ROWS_SHORT_H
#define PXL_OPS_LINEAR_BLUR_ROWS_SHORT_H

#include "ops/linear/blur_interface.h"
#include "ops/linear/floats_interface.h"

typedef struct short_rows {
    const float *line;
    float *kept[2 * SHORT_MOST_RADIUS]; /* filtered along x, the oldest first */
    float weights[2][SHORT_MOST_RADIUS + 1];
} short_rows;

INLINE float sum_along(const short_rows *own, i64 x, i64 radius)
{
    float sum = own->weights[0][0] * own->line[x];
    UNROLL
    for (i64 k = 1; k <= radius; k++)
        sum = multiply_add(own->weights[0][k], own->line[x - k] + own->line[x + k], sum);
    return sum;
}

INLINE void make_short_chunk(const short_rows own, i64 first, u8 *to, i64 radius, u32 type)
{
    float sums[ROWS_CHUNK];
    INDEPENDENT
    for (i64 i = 0; i < ROWS_CHUNK; i++) {
        const i64 x = first + i;
        const float newest = sum_along(&own, x, radius);
        float sum = own.weights[1][0] * own.kept[radius][x];
        UNROLL
        for (i64 k = 1; k <= radius; k++) {
            const float below = k < radius ? own.kept[radius + k][x] : newest;
            sum = multiply_add(own.weights[1][k], own.kept[radius - k][x] + below, sum);
        }
        own.kept[0][x] = newest;
        sums[i] = sum;
    }
    store_floats(to, sums, ROWS_CHUNK, type);
}

INLINE void expect_samples(const u8 *row, i64 x, u32 size_shift)
{
    for (i64 at = 0; at < ROWS_CHUNK << size_shift; at += PXL_CACHE_LINE)
        __builtin_prefetch(address_in(row, (u64)((x << size_shift) + at)));
}

/* What overruns the strip goes to `spare` first. */
INLINE void make_short_row(const strip_layout *strips, const short_rows own, const u8 *later,
                           u8 *to, i64 width, i64 radius, u32 type)
{
    _Alignas(32) u8 spare[ROWS_CHUNK * sizeof(float)];
    const u32 shift = size_shift_of(type);
    for (i64 x = 0; x < width; x += ROWS_CHUNK) {
        expect_samples(later, x, strips->from.size_shift);
        expect_samples(address_in(to, (u64)strips->to.pitch), x, shift);
        const bool overruns = x + ROWS_CHUNK > width;
        make_short_chunk(own, x, overruns ? spare : to + (x << shift), radius, type);
        if (overruns)
            memcpy(to + (x << shift), spare, (size_t)(width - x) << shift);
    }
}

INLINE void make_short_strip(const blur_params *params, const kernel_buffers *buffers,
                             const strip place, float *floats, u32 type, i32 radius)
{
    const tile_grid from = params->strips.from;
    const u32 width = rounded_up((u32)(place.right - place.left), ROWS_CHUNK);
    short_rows own;
    for (i64 i = 0; i < 2 * (i64)radius; i++)
        own.kept[i] = floats + i * (width + SHORT_GAP);
    float *line = floats + 2 * (i64)radius * (width + SHORT_GAP) + SHORT_GAP;
    own.line = line;
    for (u32 axis = 0; axis < 2; axis++)
        memcpy(own.weights[axis], params->near[axis], sizeof own.weights[axis]);
    for (i32 y = place.top - 2 * radius; y < place.bottom; y++) {
        load_line(buffers->at[0], from, nearest_row(from, y + radius, place.z), place.left - radius,
                  width + 2 * (u32)radius, line - radius);
        if (y < place.top) {
            for (i64 x = 0; x < width; x++)
                own.kept[0][x] = sum_along(&own, x, radius);
        } else {
            const i32 later = nearest_in(from, 1, y + radius + 2);
            make_short_row(&params->strips, own,
                           buffers->at[0] + place_in(from, place.left, later, place.z),
                           buffers->at[1] + place_in(params->strips.to, place.left, y, place.z),
                           place.right - place.left, radius, type);
        }
        float *newest = own.kept[0];
        for (i32 i = 0; i < 2 * radius; i++)
            own.kept[i] = i + 1 < 2 * radius ? own.kept[i + 1] : newest;
    }
}

INLINE void make_short_of(const blur_params *params, const kernel_buffers *buffers, u32 group,
                          u8 *shared, u32 type)
{
    const strip place = strip_of(params->strips, group);
    float *floats = (float *)(shared + (0 - (uintptr_t)shared) % PXL_CACHE_LINE);
    if (params->radius[0] == 1)
        make_short_strip(params, buffers, place, floats, type, 1);
    else if (params->radius[0] == 2)
        make_short_strip(params, buffers, place, floats, type, 2);
    else if (params->radius[0] == 3)
        make_short_strip(params, buffers, place, floats, type, 3);
    else
        make_short_strip(params, buffers, place, floats, type, SHORT_MOST_RADIUS);
}

KERNEL(blur_short_to_bytes, blur_params, KERNEL_LANE_STEP, 1)
{
    make_short_of(&params, &buffers, group, shared, SAMPLE_U8);
}

KERNEL(blur_short_to_halves, blur_params, KERNEL_LANE_STEP, 1)
{
    make_short_of(&params, &buffers, group, shared, SAMPLE_U16);
}

KERNEL(blur_short_to_floats, blur_params, KERNEL_LANE_STEP, 1)
{
    make_short_of(&params, &buffers, group, shared, SAMPLE_F32);
}

#endif
