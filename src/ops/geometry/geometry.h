/* The stages behind the geometric operations, and the operations' `build` functions. */
#ifndef PXL_OPS_GEOMETRY_GEOMETRY_H
#define PXL_OPS_GEOMETRY_GEOMETRY_H

#include "base/error.h"
#include "ops/geometry/geometry_interface.h"
#include "ops/operation.h"

extern const pxl_module pxl_geometry_module;
extern const pxl_module pxl_geometry_rows_module;

/* Coordinate c along the result's axis a is offset[a] + c, or offset[a] - c if it is flipped, along
 * the input's axis source[a]. Outside the input, the result is 0. */
typedef struct pxl_move {
    unsigned source[3];
    bool is_flipped[3];
    int64_t offset[3];
    int64_t size[3];
} pxl_move;

/* The move that changes nothing. */
pxl_move pxl_move_of(const pxl_shape *shape);
pxl_status pxl_add_move(pxl_graph *graph, const pxl_stage *input, const pxl_move *move,
                        const pxl_stage **result);

/* One position along an axis, as an image whose axes are the other two. */
pxl_status pxl_add_slice(pxl_graph *graph, const pxl_stage *input, unsigned axis, int64_t index,
                         const pxl_stage **result);

/* Past this many samples of the input for one of the result, a reduction is stored part way. */
#define PXL_MOST_GATHERED 16384

/* The input, made whole before anything reads it, so that a tile of what follows does not need all
 * that went into it at once. */
pxl_status pxl_add_stored(pxl_graph *graph, const pxl_stage *input, const pxl_stage **result);

/* The mean of each `run` samples along an axis, as floats. The last run may be shorter. */
pxl_status pxl_add_run_means(pxl_graph *graph, const pxl_stage *input, unsigned axis, uint32_t run,
                             const pxl_stage **result);

/* The settings of a stage that resizes: to the nearest sample along all axes, or else by blending
 * along z alone or along x and y. YUV has luma in a plane of its own. */
typedef struct pxl_resampling {
    resize_ratio ratios[3];
    bool is_nearest;
    bool prefers_rows;
} pxl_resampling;

extern const pxl_stage_type pxl_resampling_planes;
extern const pxl_stage_type pxl_resampling_yuv;

/* The input's x, y and z, each from the result's x, y, z and 1. */
typedef struct pxl_affine {
    double rows[3][4];
} pxl_affine;

typedef struct pxl_direction {
    double sine;
    double cosine;
} pxl_direction;

/* Exact at multiples of 90 degrees. */
pxl_direction pxl_direction_of(double degrees);

/* Follows the step's `interpolation` and `type`, and is a move where it can be. */
pxl_status pxl_add_warp(const pxl_step *step, const pxl_affine *source, const int64_t size[3],
                        const pxl_stage **result);

pxl_status pxl_build_crop(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_pad(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_flip(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_transpose(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_slice(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_resize(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_rotate(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_translate(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_affine(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_radial_reslice(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_project(const pxl_step *step, const pxl_stage **result);

#define PXL_INTERPOLATIONS "nearest|linear"

static inline bool pxl_step_interpolates(const pxl_step *step)
{
    const pxl_value *interpolation = pxl_step_value(step, "interpolation");
    return interpolation->is_given ? interpolation->choice == 1
                                   : step->input->shape.kind == PXL_KIND_INTENSITY;
}

/* The same samples, with y and z exchanged. */
static inline tile_grid pxl_turned_grid(tile_grid grid)
{
    tile_grid turned = grid;
    turned.pitch = grid.slice_pitch;
    turned.slice_pitch = grid.pitch;
    for (unsigned axis = 1; axis < 3; axis++) {
        turned.from[axis] = grid.from[3 - axis];
        turned.to[axis] = grid.to[3 - axis];
    }
    return turned;
}

static inline uint64_t pxl_piece_count(const uint32_t pieces[3])
{
    return pxl_multiply((uint64_t)pieces[0] * pieces[1], pieces[2]);
}

/* A launch on a stage's input, its result and its constants. */
static inline pxl_launch pxl_geometry_launch(const pxl_work *work, const void *params, size_t size,
                                             uint32_t group_bytes)
{
    return (pxl_launch){
        .group_bytes = group_bytes,
        .params = params,
        .params_size = size,
        .buffers = {work->from[0][0].buffer, work->to[0].buffer, work->constants},
    };
}

#endif
