#include "ops/rank/sliding.h"

#include <stdlib.h>

pxl_sliding pxl_sliding_of(pxl_rank_window window, const uint64_t sides[3])
{
    unsigned along = sides[2] > sides[1] ? 2 : 1;
    if (sides[0] > 2 * sides[along])
        along = 0;
    const unsigned inner = along == 0 ? 1 : 0;
    return (pxl_sliding){window, along, inner, .outer = 3 - along - inner};
}

histogram_axis pxl_sliding_axis(const pxl_work *work, const pxl_sliding *own, unsigned axis)
{
    const tile_grid *from = &work->from[0][0].grid;
    const tile_grid *to = &work->to[0].grid;
    return (histogram_axis){.from_step = pxl_rank_step(from, axis),
                            .to_step = pxl_rank_step(to, axis),
                            .highest = from->to[axis] - 1 - from->from[axis],
                            .first = to->from[axis] - from->from[axis],
                            .count = to->to[axis] - to->from[axis],
                            .radius = own->window.radius[axis]};
}

pxl_status pxl_sliding_list_reaches(const pxl_sliding *own, pxl_stage *stage, uint64_t *count)
{
    const int64_t inner = own->window.radius[own->inner];
    const int64_t outer = own->window.radius[own->outer];
    stage->constants_size = (2 * inner + 1) * (2 * outer + 1) * sizeof(i16);
    i16 *reaches = malloc(stage->constants_size);
    if (!(stage->constants = reaches))
        return PXL_OUT_OF_MEMORY("a median's window");
    int64_t at[3] = {0};
    *count = 0;
    for (at[own->outer] = -outer; at[own->outer] <= outer; at[own->outer]++) {
        for (at[own->inner] = -inner; at[own->inner] <= inner; at[own->inner]++) {
            const int64_t reach = pxl_rank_reach(&own->window, own->along, at);
            *count += reach < 0 ? 0 : 2 * reach + 1;
            *reaches++ = reach;
        }
    }
    return PXL_OK;
}
