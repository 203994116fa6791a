/* From interleaved samples to planes, and back. On a GPU a lane has 16 bytes of each plane, and
 * sorts them in registers. In C the loop along a row has a constant stride, which vectorises. */
#ifndef PXL_OPS_VALUES_KERNELS_WEAVE_H
#define PXL_OPS_VALUES_KERNELS_WEAVE_H

#include "ops/values/kernels/batch.h"

#if KERNEL_IS_C

#define WEAVE_SHIFT(size_shift) 14

INLINE void weave_row(u8 *restrict packed, u8 *restrict first, u8 *restrict second,
                      u8 *restrict third, u8 *restrict fourth, u32 pixels, size_t count, u32 type,
                      bool packs)
{
    const size_t size = (size_t)1 << size_shift_of(type);
    FOR_EACH_SAMPLE(i, pixels) {
        UNROLL
        for (size_t n = 0; n < count; n++) {
            u8 *alone = (n == 0 ? first : n == 1 ? second : n == 2 ? third : fourth) + i * size;
            u8 *among = packed + (i * count + n) * size;
            store_bits(packs ? among : alone, load_bits(packs ? alone : among, type), type);
        }
    }
}

#else

#define WEAVE_SHIFT(size_shift) (4 - (size_shift))

/* Which of the packed bytes is this one of the planes' bytes, or the reverse. */
INLINE u32 source_byte(u32 byte, u32 count, u32 size, bool packs)
{
    const u32 sample = byte / size;
    const u32 each = 16 / size;
    const u32 source =
        packs ? sample % count * each + sample / count : sample % each * count + sample / each;
    return source * size + byte % size;
}

INLINE u32 sorted_word(const u32 *words, u32 word, u32 count, u32 size, bool packs)
{
    const u32 a = source_byte(4 * word, count, size, packs);
    const u32 b = source_byte(4 * word + 1, count, size, packs);
    const u32 c = source_byte(4 * word + 2, count, size, packs);
    const u32 d = source_byte(4 * word + 3, count, size, packs);
    if (size == 4)
        return words[a / 4];
    if (size == 2)
        return pick_bytes(words[a / 4], words[c / 4], 0x5410 + a % 4 * 0x11 + c % 4 * 0x1100);
    return pick_bytes(pick_bytes(words[a / 4], words[b / 4], 0x40 + a % 4 + b % 4 * 16),
                      pick_bytes(words[c / 4], words[d / 4], 0x40 + c % 4 + d % 4 * 16), 0x5410);
}

INLINE void weave_row(GLOBAL u8 *packed, GLOBAL u8 *first, GLOBAL u8 *second, GLOBAL u8 *third,
                      GLOBAL u8 *fourth, u32 pixels, u32 count, u32 type, bool packs)
{
    u32 words[16];
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        GLOBAL const u8 *alone = n == 0 ? first : n == 1 ? second : n == 2 ? third : fourth;
        if (n < count)
            load_words(words + 4 * n, packs ? alone : packed + 16 * n, 16);
    }
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        if (n >= count)
            continue;
        GLOBAL u8 *alone = n == 0 ? first : n == 1 ? second : n == 2 ? third : fourth;
        u32 sorted[4];
        UNROLL
        for (u32 i = 0; i < 4; i++)
            sorted[i] = sorted_word(words, 4 * n + i, count, 1U << size_shift_of(type), packs);
        store_words(packs ? packed + 16 * n : alone, sorted, 16);
    }
}

#endif

INLINE void weave_patch(const weave_params params, const kernel_buffers buffers, const patch where,
                        u32 count, u32 type, bool packs)
{
    const i64 along = (i64)(where.x - params.packed.from[0]) * (count << size_shift_of(type));
#define WEAVE_PLANE(n) (buffers.at[(n) + 1] + place_in(params.planes[n], where.x, where.y, where.z))
    weave_row(buffers.at[0] + along +
                  place_in(params.packed, params.packed.from[0], where.y, where.z),
              WEAVE_PLANE(0), WEAVE_PLANE(1), count > 2 ? WEAVE_PLANE(2) : 0,
              count > 3 ? WEAVE_PLANE(3) : 0, where.count, count, type, packs);
}

INLINE void weave_type(const weave_params params, const kernel_buffers buffers, const patch where,
                       u32 type, bool packs)
{
    if (params.count == 2)
        weave_patch(params, buffers, where, 2, type, packs);
    else if (params.count == 3)
        weave_patch(params, buffers, where, 3, type, packs);
    else
        weave_patch(params, buffers, where, 4, type, packs);
}

INLINE void weave(const weave_params params, const kernel_buffers buffers, u32 group, u32 lanes,
                  bool packs)
{
    const block own = block_for(params.sweep, group);
    const u32 shift = WEAVE_SHIFT(params.size_shift);
    FOR_EACH_LANE(lane, lanes) {
        FOR_EACH_PATCH(own, lane, lanes, x, y, shift, 1) {
            const patch where = patch_at(own, x, y, shift, 1);
            if (params.size_shift == 0)
                weave_type(params, buffers, where, SAMPLE_U8, packs);
            else if (params.size_shift == 1)
                weave_type(params, buffers, where, SAMPLE_U16, packs);
            else
                weave_type(params, buffers, where, SAMPLE_U32, packs);
        }
    }
}

KERNEL(pack_samples, weave_params, VALUES_LANES, 4)
{
    weave(params, buffers, group, lanes, true);
}

KERNEL(unpack_samples, weave_params, VALUES_LANES, 4)
{
    weave(params, buffers, group, lanes, false);
}

#endif
