/* The stages that find objects, and what they share. */
#ifndef PXL_OPS_LABELS_LABELS_H
#define PXL_OPS_LABELS_LABELS_H

#include "graph/survey.h"
#include "ops/labels/kernels/interface.h"

extern const pxl_module pxl_labels_module;
extern const pxl_module pxl_labels_rows_module;

/* Each takes one channel. Seeds are u32, and a mask may be null. */
pxl_status pxl_add_components(pxl_graph *graph, const pxl_stage *mask, bool is_box,
                              const pxl_stage **result);
/* A mask is u8, and needs radii of at most 1. */
pxl_status pxl_add_maxima(pxl_graph *graph, const pxl_stage *image, const int64_t radius[3],
                          const pxl_stage *mask, const pxl_stage **result);
pxl_status pxl_add_growth(pxl_graph *graph, const pxl_stage *seeds, const pxl_stage *mask,
                          const int64_t steps[3], const pxl_stage **result);
pxl_status pxl_add_watershed(pxl_graph *graph, const pxl_stage *relief, const pxl_stage *seeds,
                             const pxl_stage *mask, bool is_box, const pxl_stage **result);

static inline pxl_shape pxl_as_labels(pxl_shape shape)
{
    shape.type = PXL_SAMPLE_U32;
    shape.kind = PXL_KIND_LABELS;
    return shape;
}

/* Runs have 32-bit ids, 16 to a word, and a word stands for at least 16 of a tile's padded pixels.
 */
#define PXL_MOST_BIT_PLANE_PIXELS ((UINT64_C(1) << 32) - 1)

bit_plane pxl_bit_plane_of(pxl_box box);
uint64_t pxl_bit_plane_bytes(pxl_box box);

pxl_status pxl_pack_bits(const pxl_work *work, pxl_view from, bit_plane plane, pxl_buffer bits,
                         bool by_rows);

/* Takes the next part of a scratch buffer, and leaves the rest in it. */
static inline pxl_buffer pxl_carve(pxl_buffer *scratch, uint64_t size)
{
    const pxl_buffer part = pxl_buffer_slice(*scratch, 0, size);
    *scratch = pxl_buffer_slice(*scratch, size, scratch->size - size);
    return part;
}

#endif
