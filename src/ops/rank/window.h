/* What the rank filters' host code shares: windows, keys and launches. */
#ifndef PXL_OPS_RANK_WINDOW_H
#define PXL_OPS_RANK_WINDOW_H

#include "ops/rank/rank.h"
#include "ops/rank/rank_interface.h"

extern const pxl_module pxl_rank_extremes_module;
extern const pxl_module pxl_rank_masks_module;
extern const pxl_module pxl_rank_medians_module;
extern const pxl_module pxl_rank_networks_module;
extern const pxl_module pxl_rank_order_module;
extern const pxl_module pxl_rank_rows_module;

/* Takes the radius from axes of size 1, and calls a sphere that is a line a box. */
pxl_status pxl_rank_settle(pxl_rank_window *window, const pxl_shape *shape);

/* How far the window reaches along `axis`, at the offsets along the other two. -1 is outside. */
int64_t pxl_rank_reach(const pxl_rank_window *window, unsigned axis, const int64_t offsets[3]);

/* See rank_interface.h. It is that of a word, and of each sample in it. */
uint32_t pxl_rank_flip(pxl_sample_type type, bool is_minimum);

/* The bytes from one sample to the next along an axis. */
int64_t pxl_rank_step(const tile_grid *grid, unsigned axis);

/* Covers a box with blocks, and says how many there are. */
uint64_t pxl_rank_cover(pxl_box box, uint64_t width, uint64_t height, uint64_t depth,
                        rank_groups *groups);

/* Launches the kernel with the input, the result and the constants as its buffers. */
pxl_status pxl_rank_launch(const pxl_work *work, const pxl_module *module, const char *kernel,
                           uint64_t groups, pxl_launch launch);

/* The same for STEM_of_bytes, _halves, _words or _floats, by the type of the input. */
pxl_status pxl_rank_launch_typed(const pxl_work *work, const pxl_module *module, const char *stem,
                                 uint64_t groups, pxl_launch launch);

/* For the CPU's boxes of floats or unsigned integers, with a radius along x or y. */
typedef struct pxl_rank_hat {
    uint32_t kind;
    const pxl_stage *original;
} pxl_rank_hat;

/* These take a settled window. */
pxl_status pxl_rank_add_box(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                            bool is_minimum, pxl_rank_hat hat, const pxl_stage **result);
pxl_status pxl_rank_add_sphere(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                               bool is_minimum, const pxl_stage **result);
bool pxl_rank_is_small_median(const pxl_graph *graph, const pxl_rank_window *window);
pxl_status pxl_rank_add_small_median(pxl_graph *graph, const pxl_stage *input,
                                     const pxl_rank_window *window, const pxl_stage **result);
bool pxl_rank_fits_columns(const pxl_shape *shape, const pxl_rank_window *window);
pxl_status pxl_rank_add_columns(pxl_graph *graph, const pxl_stage *input,
                                const pxl_rank_window *window, const pxl_stage **result);
/* As a stage's extra_nanoseconds, or infinity if it cannot take the window. */
double pxl_rank_order_nanoseconds(const pxl_shape *shape, const pxl_rank_window *window);
pxl_status pxl_rank_add_order(pxl_graph *graph, const pxl_stage *input,
                              const pxl_rank_window *window, const pxl_stage **result);
bool pxl_rank_fits_planes(const pxl_graph *graph, const pxl_shape *shape,
                          const pxl_rank_window *window);
pxl_status pxl_rank_add_planes(pxl_graph *graph, const pxl_stage *input,
                               const pxl_rank_window *window, const pxl_stage **result);
double pxl_rank_histogram_nanoseconds(const pxl_shape *shape, const pxl_rank_window *window);
pxl_status pxl_rank_add_histogram(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                                  const pxl_stage **result);

#endif
