/* Stages that work sample by sample, which other operations and the pipeline build on. Each may
 * give back its input where there is nothing to do. */
#ifndef PXL_OPS_VALUES_VALUES_H
#define PXL_OPS_VALUES_VALUES_H

#include "graph/stage.h"

/* Keeps values, rounding and saturating them. Integers do not pass through float. */
pxl_status pxl_add_cast(pxl_graph *graph, const pxl_stage *input, pxl_sample_type type,
                        const pxl_stage **result);

/* Maps the whole range of one type onto that of another. A float's is 0 to 1. */
pxl_status pxl_add_range_cast(pxl_graph *graph, const pxl_stage *input, pxl_sample_type type,
                              const pxl_stage **result);

typedef enum pxl_arithmetic {
    PXL_ADD,
    PXL_SUBTRACT,
    PXL_MULTIPLY,
    PXL_DIVIDE,
    PXL_MINIMUM,
    PXL_MAXIMUM,
    PXL_MASK, /* the first where the second is foreground, and otherwise 0 */
} pxl_arithmetic;

/* Of two images of one size and any types. */
pxl_status pxl_add_arithmetic(pxl_graph *graph, pxl_arithmetic arithmetic, const pxl_stage *first,
                              const pxl_stage *second, pxl_sample_type type,
                              const pxl_stage **result);

/* From packed colour to planes. YUV becomes full-range RGB, in u16 if it has more than 8 bits. */
pxl_status pxl_add_unpack(pxl_graph *graph, const pxl_stage *input, const pxl_stage **result);

/* From planes of colour to the format that pxl_format_of() gives for them. */
pxl_status pxl_add_pack(pxl_graph *graph, const pxl_stage *input, const pxl_stage **result);

/* `count` of the input's channels, from `first`. */
pxl_status pxl_add_channels(pxl_graph *graph, const pxl_stage *input, unsigned first,
                            unsigned count, const pxl_stage **result);

/* The channels of `first`, then those of `second`, which has its size and type. */
pxl_status pxl_add_joined(pxl_graph *graph, const pxl_stage *first, const pxl_stage *second,
                          const pxl_stage **result);

#endif
