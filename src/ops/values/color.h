/* Stages that rearrange channels or change how colour is coded. */
#ifndef PXL_OPS_VALUES_COLOR_H
#define PXL_OPS_VALUES_COLOR_H

#include "graph/stage.h"

#define PXL_OPAQUE PXL_MOST_CHANNELS

/* Channel i of the result is the input's channel `picks[i]`, or PXL_OPAQUE. */
pxl_status pxl_add_picked(pxl_graph *graph, const pxl_stage *input, const unsigned *picks,
                          unsigned count, const pxl_stage **result);

/* From planes to a format of grey or RGB that has their type and number. */
pxl_status pxl_add_pack_as(pxl_graph *graph, const pxl_stage *input, pxl_format format,
                           const pxl_stage **result);

/* How colour is coded. Grey or RGB stands for planes of u8 or u16 in full range, and its matrix
 * gives the weights of luma. */
typedef struct pxl_coding {
    pxl_format format;
    pxl_matrix matrix;
    pxl_range range;
} pxl_coding;

/* From packed YUV, or from planes of u8 or u16, whose alpha is left out. */
pxl_status pxl_add_recolor(pxl_graph *graph, const pxl_stage *input, pxl_coding coding,
                           const pxl_stage **result);

/* Of red, green and blue. */
void pxl_luma_weights(pxl_matrix matrix, double weights[3]);

static inline bool pxl_is_yuv(pxl_format format)
{
    return format && pxl_format_describe(format)->model == PXL_MODEL_YUV;
}

#endif
