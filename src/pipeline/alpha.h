/* Treating an image's last channel as alpha, and not as a colour. All of these take planes. */
#ifndef PXL_PIPELINE_ALPHA_H
#define PXL_PIPELINE_ALPHA_H

#include "graph/stage.h"

/* False for null. */
bool pxl_has_alpha(const pxl_stage *stage);

pxl_status pxl_drop_alpha(pxl_graph *graph, const pxl_stage **stage);

/* Gives `after` the alpha of `before`, in the range of its own type, if it is still those colours.
 */
pxl_status pxl_restore_alpha(pxl_graph *graph, const pxl_stage *before, const pxl_stage **after);

/* A new type keeps the colours' values, but opaque is the top of each type's range. So the alpha is
 * taken from `kept`, which is the same image in the type that it had. */
pxl_status pxl_rescale_alpha(pxl_graph *graph, const pxl_stage *kept, const pxl_stage **stage);

/* Makes floats of the colours times their opacity, for blending, and brings them back to a type. */
pxl_status pxl_weigh_by_alpha(pxl_graph *graph, const pxl_stage **stage);
pxl_status pxl_unweigh_by_alpha(pxl_graph *graph, pxl_sample_type type, const pxl_stage **stage);

#endif
