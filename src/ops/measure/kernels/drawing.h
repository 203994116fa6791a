/* Pixel kernels that outline, trim and colour labels. */
#ifndef PXL_OPS_MEASURE_KERNELS_DRAWING_H
#define PXL_OPS_MEASURE_KERNELS_DRAWING_H

#include "kernel/samples.h"
#include "ops/measure/kernels/interface.h"

INLINE quad quad_at(const tile_grid grid, GLOBAL const u8 *samples, i32 x, i32 y, i32 z, u32 type)
{
    return load_quad(samples + place_in(grid, x, y, z), type);
}

INLINE quad edges_at(const drawing_params params, GLOBAL const u8 *labels, i32 x, i32 y, i32 z,
                     u32 type)
{
    const tile_grid grid = params.labels;
    quad ids = quad_at(grid, labels, x, y, z, type);
    if (!(ids.bits[0] | ids.bits[1] | ids.bits[2] | ids.bits[3]))
        return ids;
    const u32 left = load_bits(labels + place_in(grid, nearest_in(grid, 0, x - 1), y, z), type);
    const u32 right = load_bits(labels + place_in(grid, nearest_in(grid, 0, x + 4), y, z), type);
    quad differences;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        const u32 before = i > 0 ? ids.bits[(i + 3) % 4] : left;
        const u32 after = i < 3 ? ids.bits[(i + 1) % 4] : right;
        differences.bits[i] =
            (ids.bits[i] ^ before) | (x + i + 1 < grid.to[0] ? ids.bits[i] ^ after : 0);
    }
    UNROLL
    for (u32 side = 0; side < 4; side++) {
        const u32 axis = 1 + side / 2;
        if (!params.reach[axis])
            continue;
        const i32 moved = nearest_in(grid, axis, (axis == 1 ? y : z) + (side % 2 ? 1 : -1));
        const quad others =
            quad_at(grid, labels, x, axis == 1 ? moved : y, axis == 1 ? z : moved, type);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            differences.bits[i] |= ids.bits[i] ^ others.bits[i];
    }
    UNROLL
    for (u32 i = 0; i < 4; i++)
        ids.bits[i] = differences.bits[i] ? ids.bits[i] : 0;
    return ids;
}

INLINE void draw_edges(const drawing_params params, const kernel_buffers buffers, u32 group,
                       u32 lanes, u32 type)
{
    const sweep_block block = block_of(params.sweep, group);
    (void)lanes;
    FOR_EACH_QUAD(block, lanes, x, y) {
        store_quad(buffers.at[1] + place_in(params.result, x, y, block.z),
                   edges_at(params, buffers.at[0], x, y, block.z, type), type);
    }
}

KERNEL(label_edges, drawing_params, 256, 4)
{
    if (params.labels.type == SAMPLE_U32)
        draw_edges(params, buffers, group, lanes, SAMPLE_U32);
    else
        draw_edges(params, buffers, group, lanes, params.labels.type);
}

KERNEL(keep_equal_labels, drawing_params, 256, 4)
{
    const sweep_block block = block_of(params.sweep, group);
    const u32 type = params.labels.type;
    FOR_EACH_QUAD(block, lanes, x, y) {
        quad ids = quad_at(params.labels, buffers.at[0], x, y, block.z, type);
        const quad others = quad_at(params.other, buffers.at[2], x, y, block.z, type);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            ids.bits[i] = ids.bits[i] == others.bits[i] ? ids.bits[i] : 0;
        store_quad(buffers.at[1] + place_in(params.result, x, y, block.z), ids, type);
    }
}

/* Hues go round the wheel by the golden angle, so that labels with near numbers differ most, and
 * are up to half white. One channel is always 255. */
INLINE u32 shade_of(u32 id, u32 channel)
{
    const u32 hue = (id * 0x9e3779b1U + channel * 0x55555555U) >> 16;
    const u32 pure = (u32)clamped((i32)(magnitude((i32)hue - 32768) * 3 >> 7) - 256, 0, 255);
    const u32 white = id * 0xc13fa9a9U >> 25;
    return pure + ((255 - pure) * white >> 8);
}

/* The background is the other image, if there is one, and otherwise black. */
KERNEL(color_labels, drawing_params, 256, 4)
{
    const sweep_block block = block_of(params.sweep, group);
    FOR_EACH_QUAD(block, lanes, x, y) {
        const quad ids = quad_at(params.labels, buffers.at[0], x, y, block.z, params.labels.type);
        quad shades = {{0, 0, 0, 0}};
        if (params.other.type)
            shades = quad_at(params.other, buffers.at[2], x, y, block.z, SAMPLE_U8);
        UNROLL
        for (u32 i = 0; i < 4; i++)
            shades.bits[i] = ids.bits[i] ? shade_of(ids.bits[i], params.channel) : shades.bits[i];
        store_quad(buffers.at[1] + place_in(params.result, x, y, block.z), shades, SAMPLE_U8);
    }
}

#endif
