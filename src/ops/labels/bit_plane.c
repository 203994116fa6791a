#include "ops/labels/labels.h"

bit_plane pxl_bit_plane_of(pxl_box box)
{
    bit_plane plane = {.across = pxl_divide_up(pxl_box_side(box, 0), 32)};
    for (unsigned axis = 0; axis < 3; axis++) {
        plane.from[axis] = (i32)box.from[axis];
        plane.size[axis] = pxl_box_side(box, axis);
    }
    plane.words = plane.across * plane.size[1] * plane.size[2];
    return plane;
}

uint64_t pxl_bit_plane_bytes(pxl_box box)
{
    box.to[0] = box.from[0] + (int64_t)pxl_round_up(pxl_box_side(box, 0), 32);
    return pxl_round_up(pxl_box_pixels(box) / 8, PXL_BUFFER_ALIGNMENT);
}

pxl_status pxl_pack_bits(const pxl_work *work, pxl_view from, bit_plane plane, pxl_buffer bits,
                         bool by_rows)
{
    const pack_params params = {from.grid, plane};
    return pxl_work_launch(
        work, by_rows ? &pxl_labels_rows_module : &pxl_labels_module,
        by_rows ? "pack_rows" : "pack_bits", pxl_divide_up(plane.words, GROUP_WORDS),
        (pxl_launch){
            .params = &params, .params_size = sizeof params, .buffers = {from.buffer, bits}});
}
