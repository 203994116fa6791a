/* Copies rows between any two alignments, which a driver does at a third of the memory's speed.
 *
 * A lane fills one aligned 16 bytes of the result, from the five aligned words that hold them in
 * the source. At a row's ends it goes byte by byte, so that nothing outside either row is touched.
 */
#include "graph/kernels/interface.h"
#include "kernel/samples.h"

KERNEL(shift_rows, shift_params, KERNEL_MAX_LANES, 8)
{
    const sweep_block block = block_of(params.sweep, group);
    FOR_EACH_QUAD(block, lanes, x, y) {
        const i64 from_row =
            params.from.origin + block.z * params.from.slice_pitch + y * params.from.pitch;
        const i64 to_row = params.to.origin + block.z * params.to.slice_pitch + y * params.to.pitch;
        const i64 first = (i64)4 * x - ((to_row + params.to.misalignment) & 15);
        const u32 skew = (u32)(from_row + params.from.misalignment + first) & 3;
        if (first < skew || first + (skew ? 20 : 16) > params.row_bytes + skew) {
            for (i64 i = first < 0 ? 0 : first; i < first + 16 && i < params.row_bytes; i++)
                buffers.at[1][to_row + i] = buffers.at[0][from_row + i];
            continue;
        }
        GLOBAL const u32 *words = (GLOBAL const u32 *)(buffers.at[0] + from_row + first - skew);
        quad shifted;
        UNROLL
        for (u32 i = 0; i < 4; i++)
            shifted.bits[i] = funnel_right(i < 3 || skew ? words[i + 1] : 0, words[i], 8 * skew);
        store_quad(buffers.at[1] + to_row + first, shifted, SAMPLE_U32);
    }
}
