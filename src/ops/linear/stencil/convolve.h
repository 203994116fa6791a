/* Convolution with any image. A group goes over the weights a patch at a time, so that their number
 * is not limited by group memory. It stages the patch and the samples that it reaches. Then a lane
 * adds the patch to a run of sums, with a window of samples in registers. */
#ifndef PXL_OPS_LINEAR_STENCIL_CONVOLVE_H
#define PXL_OPS_LINEAR_STENCIL_CONVOLVE_H

#include "ops/linear/floats_interface.h"
#include "ops/linear/stencil_interface.h"

#define SUM_RUN (KERNEL_IS_C ? 64 : 16)
#define LINE_QUADS ((CONVOLVE_WIDTH + PATCH_WIDTH) / 4)

/* Weights are met by the offset of their sample. `left` is a multiple of 4, so that quads stay
 * aligned; the columns from `first` to `end` have weights. */
typedef struct patch {
    i32 left;
    i32 top;
    i32 z;
    u32 first;
    u32 end;
    u32 rows;
    bool starts;
} patch;

INLINE void stage_weight(const tile_grid grid, GLOBAL const u8 *weights, const patch own,
                         SHARED float *staged, u32 item)
{
    const u32 column = item % PATCH_WIDTH;
    if (column < own.first || column >= own.end)
        return;
    const i64 place =
        place_in(grid, grid.to[0] / 2 - own.left - (i32)column,
                 grid.to[1] / 2 - own.top - (i32)(item / PATCH_WIDTH), grid.to[2] / 2 - own.z);
    staged[item] = float_of_sample(load_bits(weights + place, grid.type), grid.type);
}

INLINE void stage_lines(const tile_grid grid, GLOBAL const u8 *source, const strip own,
                        const patch taps, SHARED float *lines, u32 lanes)
{
    const u32 rows = (u32)(own.bottom - own.top) + taps.rows - 1;
    const u32 needed = (u32)(own.right - own.left) + taps.end - 1;
    const i32 left = own.left + taps.left;
#if KERNEL_IS_C
    (void)lanes;
    for (u32 y = 0; y < rows; y++, lines += CONVOLVE_LINE_PITCH)
        load_line(source, grid, nearest_row(grid, own.top + taps.top + (i32)y, own.z + taps.z),
                  left, needed, lines);
#else
    FOR_EACH_ITEM(item, rows * LINE_QUADS, lanes) {
        const u32 x = item % LINE_QUADS * 4;
        const u32 y = item / LINE_QUADS;
        if (x >= needed)
            continue;
        const i64 row = nearest_row(grid, own.top + taps.top + (i32)y, own.z + taps.z);
        float values[4];
        load_nearest_floats(source, grid, row, left + (i32)x, values);
        store_four(lines + y * CONVOLVE_LINE_PITCH + x, values);
    }
#endif
}

INLINE void add_patch_row(float *sums, SHARED const float *line, SHARED const float *weights,
                          const patch taps)
{
#if KERNEL_IS_C
    for (const float *weight = weights + taps.first, *at = line + taps.first;
         weight != weights + taps.end; weight++, at++)
        for (u32 i = 0; i < SUM_RUN; i++)
            sums[i] = multiply_add(*weight, at[i], sums[i]);
#else
    float samples[SUM_RUN + PATCH_WIDTH];
    float four[4];
    UNROLL
    for (u32 i = 0; i < SUM_RUN; i += 4)
        load_four(line + i, samples + i);
    UNROLL
    for (u32 k = 0; k < PATCH_WIDTH; k++) {
        if (!(first_bits(taps.end) >> k & 1))
            break;
        if (k % 4 == 0) {
            load_four(line + SUM_RUN + k, samples + SUM_RUN + k);
            load_four(weights + k, four);
        }
        if (k >= 3 || k >= taps.first) {
            UNROLL
            for (u32 i = 0; i < SUM_RUN; i++)
                sums[i] = multiply_add(four[k % 4], samples[k + i], sums[i]);
        }
    }
#endif
}

LONG_PHASE void add_patch(SHARED const float *weights, SHARED const float *line, SHARED float *kept,
                          const patch taps)
{
    float sums[SUM_RUN];
    IN_REGISTERS
    for (u32 i = 0; i < SUM_RUN; i++)
        sums[i] = 0;
    NO_UNROLL
    for (u32 row = 0; row < taps.rows; row++, line += CONVOLVE_LINE_PITCH, weights += PATCH_WIDTH)
        add_patch_row(sums, line, weights, taps);
#if KERNEL_IS_C
    for (u32 i = 0; i < SUM_RUN; i++)
        kept[i] = (taps.starts ? 0 : kept[i]) + sums[i];
#else
    UNROLL
    for (u32 i = 0; i < SUM_RUN; i += 4) {
        float four[4] = {0, 0, 0, 0};
        if (!taps.starts)
            load_four(kept + i, four);
        UNROLL
        for (u32 j = 0; j < 4; j++)
            four[j] += sums[i + j];
        store_four(kept + i, four);
    }
#endif
}

INLINE void convolve_patch(const convolve_params *params, const kernel_buffers *buffers,
                           const strip own, const patch taps, SHARED float *weights, u32 lanes)
{
    SHARED float *sums = weights + (size_t)PATCH_WIDTH * PATCH_HEIGHT;
    SHARED float *lines = weights + CONVOLVE_LINES_AT;
    FOR_EACH_ITEM(item, taps.rows * PATCH_WIDTH, lanes)
        stage_weight(params->weights, buffers->at[2], taps, weights, item);
    stage_lines(params->strips.from, buffers->at[0], own, taps, lines, lanes);
    group_barrier();
    FOR_EACH_ITEM(item, CONVOLVE_WIDTH / SUM_RUN * CONVOLVE_HEIGHT, lanes) {
        const u32 x = item / CONVOLVE_HEIGHT * SUM_RUN;
        const u32 y = item % CONVOLVE_HEIGHT;
        if (own.left + (i32)x < own.right && own.top + (i32)y < own.bottom)
            add_patch(weights, lines + (y * CONVOLVE_LINE_PITCH + x),
                      sums + (y * CONVOLVE_SUM_PITCH + x), taps);
    }
    group_barrier();
}

KERNEL(convolve, convolve_params, 128, 7)
{
    const strip own = strip_of(params.strips, group);
    i32 first[3];
    i32 end[3];
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        end[axis] = params.weights.to[axis] / 2 + 1;
        first[axis] = end[axis] - params.weights.to[axis];
    }
    patch taps;
    taps.starts = true;
    for (taps.z = first[2]; taps.z < end[2]; taps.z++)
        for (taps.top = first[1]; taps.top < end[1]; taps.top += PATCH_HEIGHT)
            for (taps.left = first[0] & ~3; taps.left < end[0]; taps.left += PATCH_WIDTH) {
                taps.first = (u32)clamped(first[0] - taps.left, 0, 3);
                taps.end = smaller((u32)(end[0] - taps.left), PATCH_WIDTH);
                taps.rows = smaller((u32)(end[1] - taps.top), PATCH_HEIGHT);
                convolve_patch(&params, &buffers, own, taps, (SHARED float *)shared, lanes);
                taps.starts = false;
            }

    SHARED const float *sums = (SHARED float *)shared + (size_t)PATCH_WIDTH * PATCH_HEIGHT;
    const u32 step = KERNEL_IS_C ? TILE_STEP : 4;
    FOR_EACH_ITEM(item, CONVOLVE_WIDTH / step * (u32)(own.bottom - own.top), lanes) {
        const u32 x = item % (CONVOLVE_WIDTH / step) * step;
        const u32 y = item / (CONVOLVE_WIDTH / step);
        if (own.left + (i32)x >= own.right)
            continue;
        float values[TILE_STEP];
        UNROLL
        for (u32 i = 0; i < step; i += 4)
            load_four(sums + (y * CONVOLVE_SUM_PITCH + x + i), values + i);
        const i64 place = place_in(params.strips.to, own.left + (i32)x, own.top + (i32)y, own.z);
        store_floats(buffers.at[1] + place, values, step, SAMPLE_F32);
    }
}

#endif
