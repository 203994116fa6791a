/* Stages of the kernel that maps samples, and recipes for it. */
#ifndef PXL_OPS_VALUES_MAP_H
#define PXL_OPS_VALUES_MAP_H

#include "graph/stage.h"
#include "ops/values/kernels/interface.h"

extern const pxl_module pxl_values_module;

/* The whole range of a type. A float's is 0 to 1. */
double pxl_lowest_of(pxl_sample_type type);
double pxl_highest_of(pxl_sample_type type);

/* The key, as samples.h has them, of the sample that is nearest to a number; and the reverse. */
uint32_t pxl_key_of_number(double number, pxl_sample_type type);
double pxl_number_of_key(uint32_t key, pxl_sample_type type);

/* Cuts the work's box into about `wanted` blocks, within limits on their size. */
block_sweep pxl_blocks_of(const pxl_work *work, uint64_t wanted, uint64_t *groups);

/* Launches one of the module's kernels, with as many lanes as suit the device. */
pxl_status pxl_launch_values(const pxl_work *work, const char *kernel, uint64_t groups,
                             pxl_launch launch);

/* Maps the work's box. `second` may be null. */
pxl_status pxl_launch_map(const pxl_work *work, const map_recipe *recipe, const pxl_view *first,
                          const pxl_view *second, const pxl_view *to);

/* `second` may be null. The result has the shape of `first`, but for its type and kind. */
pxl_status pxl_add_map(pxl_graph *graph, map_recipe recipe, const pxl_stage *first,
                       const pxl_stage *second, pxl_sample_type type, pxl_kind kind,
                       const pxl_stage **result);

/* The kind of a result that keeps the input's values. */
pxl_kind pxl_kind_kept(const pxl_shape *input, pxl_sample_type type);

/* An action on floats, and one on samples that have been cast to `type`. */
map_recipe pxl_float_recipe(enum map_action action);
map_recipe pxl_typed_recipe(enum map_action action, pxl_sample_type type);

/* first * weights[0] + second * weights[1] + constant. Without a second image its type is none, and
 * with one the constant is 0. Whole numbers give an exact sum of integers. */
map_recipe pxl_sum_recipe(pxl_sample_type first, pxl_sample_type second, const double weights[2],
                          double constant, pxl_sample_type to);

map_recipe pxl_scale_recipe(pxl_sample_type from, double factor, pxl_sample_type to);

/* Maps `low` to `high` onto the whole range of `to`, and clips. */
map_recipe pxl_rescale_recipe(pxl_sample_type from, double low, double high, pxl_sample_type to);

/* Gives 1 where a sample's order against the number is one of `orders`, and otherwise 0. */
map_recipe pxl_test_recipe(pxl_sample_type type, unsigned orders, double number);

#endif
