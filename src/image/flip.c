/* No driver takes a negative pitch, and a transfer for each row costs microseconds. So rows cross
 * the bus in one piece as they lie, and are turned over where they arrive. */
#include "image/flip.h"

#include "base/checked.h"
#include "image/kernels/interface.h"

#include <string.h>

#define GROUPS_PER_LAUNCH (1 << 30)

extern const pxl_module pxl_flip_module;

static void exchange(uint8_t *a, uint8_t *b, uint64_t size)
{
    uint8_t held[4096];
    for (uint64_t done = 0; done < size; done += sizeof held) {
        const size_t part = pxl_min(sizeof held, size - done);
        memcpy(held, a + done, part);
        memcpy(a + done, b + done, part);
        memcpy(b + done, held, part);
    }
}

static void flip_on_host(const pxl_copy *copy)
{
    const bool is_in_place = copy->to.host == copy->from.host;
    for (uint64_t row = 0; row < (is_in_place ? copy->rows / 2 : copy->rows); row++) {
        uint8_t *to = copy->to.host + row * copy->to_pitch;
        uint8_t *from = copy->from.host + (copy->rows - 1 - row) * copy->from_pitch;
        if (is_in_place)
            exchange(to, from, copy->row_bytes);
        else
            memcpy(to, from, copy->row_bytes);
    }
}

static pxl_status flip_on_device(pxl_queue *queue, const pxl_copy *copy)
{
    pxl_kernel kernel;
    PXL_TRY(pxl_kernel_get(queue->device, &pxl_flip_module, "flip_rows", &kernel));
    const uint64_t all = pxl_buffer_address(queue->device, copy->to) | copy->to_pitch |
                         pxl_buffer_address(queue->device, copy->from) | copy->from_pitch;
    flip_params params = {.to_pitch = copy->to_pitch,
                          .from_pitch = copy->from_pitch,
                          .rows = copy->rows,
                          .row_bytes = copy->row_bytes,
                          .unit_bytes = all % 16 == 0 ? 16 : (all % 4 == 0 ? 4 : 1)};
    const uint32_t lanes = 1U << (31 - __builtin_clz(kernel.most_lanes));
    const uint64_t row_lanes =
        pxl_divide_up(copy->row_bytes, (uint64_t)params.unit_bytes * FLIP_UNITS_PER_LANE);
    while ((1U << params.across_shift) < pxl_min(row_lanes, lanes))
        params.across_shift++;
    params.groups_across = pxl_divide_up(row_lanes, lanes);
    const uint64_t pairs = pxl_divide_up(copy->rows, 2);
    for (; params.first_pair < pairs; params.first_pair += params.pairs) {
        params.pairs = pxl_min(pairs - params.first_pair, GROUPS_PER_LAUNCH / params.groups_across);
        const pxl_launch launch = {.kernel = &kernel,
                                   .groups =
                                       pxl_divide_up(params.pairs, lanes >> params.across_shift) *
                                       params.groups_across,
                                   .lanes = lanes,
                                   .params = &params,
                                   .params_size = sizeof params,
                                   .buffers = {copy->to, copy->from}};
        PXL_TRY(pxl_queue_launch(queue, &launch));
    }
    return PXL_OK;
}

pxl_status pxl_copy_flipped(pxl_queue *queue, const pxl_copy *copy)
{
    pxl_copy flip = *copy;
    if (!copy->to.host != !copy->from.host) {
        PXL_TRY(pxl_queue_copy_rows(queue, copy));
        flip.from = flip.to;
        flip.from_pitch = flip.to_pitch;
    }
    if (!flip.to.host)
        return flip_on_device(queue, &flip);
    if (queue)
        PXL_TRY(pxl_queue_finish(queue));
    flip_on_host(&flip);
    return PXL_OK;
}
