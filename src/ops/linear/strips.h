/* The host's side of strip_interface.h. */
#ifndef PXL_OPS_LINEAR_STRIPS_H
#define PXL_OPS_LINEAR_STRIPS_H

#include "graph/stage.h"
#include "ops/linear/strip_interface.h"

static inline uint64_t pxl_grid_side(tile_grid grid, unsigned axis)
{
    return (uint64_t)(grid.to[axis] - grid.from[axis]);
}

/* Cuts the layout's result into strips, and says how many. */
static inline uint64_t pxl_cut_strips(strip_layout *layout, uint32_t width, uint32_t height)
{
    layout->width = width;
    layout->height = height;
    layout->across = pxl_divide_up(pxl_grid_side(layout->to, 0), width);
    layout->down = pxl_divide_up(pxl_grid_side(layout->to, 1), height);
    return pxl_multiply((uint64_t)layout->across * layout->down, pxl_grid_side(layout->to, 2));
}

/* A multiple of `step` up to `most`, itself one, that cuts a side into even parts. */
static inline uint32_t pxl_even_part(uint64_t side, uint32_t most, uint32_t step)
{
    return pxl_round_up(pxl_divide_up(side, pxl_divide_up(side, most)), step);
}

/* The shape of a filter's result. */
static inline pxl_shape pxl_filtered_shape(const pxl_stage *input, pxl_sample_type type)
{
    pxl_shape shape = input->shape;
    shape.type = type;
    shape.kind = PXL_KIND_INTENSITY;
    return shape;
}

#endif
