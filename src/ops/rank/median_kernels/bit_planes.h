/* The median of a middling window of any shape, one bit at a time and 32 samples at once.
 *
 * A group takes a wide strip of a few rows. All the samples that the strip needs at one x make a
 * record, which is kept as one plane of bits for each bit of the keys. A window is then a run of
 * words, with a mask. A lane keeps that mask in registers, as the samples that could still be its
 * median. From the highest plane down, it counts their ones, which decides the median's bit, and
 * drops those that differ. Planes in which the whole strip agrees are skipped. */
#ifndef PXL_OPS_RANK_MEDIAN_KERNELS_BIT_PLANES_H
#define PXL_OPS_RANK_MEDIAN_KERNELS_BIT_PLANES_H

#include "kernel/atomics.h"
#include "ops/rank/common_interface.h"

typedef struct plane_memory {
    SHARED i64 *rows;      /* where each bit of a record comes from */
    SHARED u32 *differing; /* the bits in which some key differs from `one_key` */
    SHARED u32 *planes;
    u32 one_key;
} plane_memory;

/* The spare bits of a record repeat its last sample. */
INLINE i64 row_of_bit(const planes_params params, const corner first, u32 bit)
{
    const i32 slices = 2 * params.radius[2] + 1;
    const i32 rows = params.height + 2 * params.radius[1];
    const i32 nth = earlier((i32)bit, rows * slices - 1);
    const i32 y = nearest_in(params.from, 1, first.y - params.radius[1] + nth / slices);
    const i32 z = nearest_in(params.from, 2, first.z - params.radius[2] + nth % slices);
    return place_in(params.from, params.from.from[0], y, z);
}

/* Turns `count` words over, as squares of that many bits. */
INLINE void turn_bits(u32 *words, u32 count)
{
    FOR_EACH_UP_TO(level, count == 32 ? 5 : 4, 5)
    {
        const i32 step = 1 << level;
        const u32 mask = 0xffffffffU / ((1U << step) + 1);
        FOR_EACH_UP_TO(nth, count / 2, 16)
        {
            const i32 i = nth / step * 2 * step + nth % step;
            const u32 low = words[i];
            const u32 high = words[i + step];
            words[i] = (low & mask) | (high << step & ~mask);
            words[i + step] = (low >> step & mask) | (high & ~mask);
        }
    }
}

/* Returns the bits in which its keys differ from `one_key`. */
INLINE u32 keep_planes(const planes_params params, const plane_memory memory, u32 *keys, u32 count,
                       u32 place)
{
    const u32 one = count == 32 ? memory.one_key : memory.one_key * 0x10001;
    u32 differing = 0;
    FOR_EACH_UP_TO(i, count, 32)
    {
        keys[i] ^= params.flip;
        differing |= keys[i] ^ one;
    }
    turn_bits(keys, count);
    FOR_EACH_UP_TO(i, count, 32)
    memory.planes[(u32)i * params.pitch + place] = keys[i];
    return count == 32 ? differing : (differing | differing >> 16) & 0xffff;
}

INLINE void load_pairs(GLOBAL const u8 *column, SHARED const i64 *rows, u32 type, u32 *keys)
{
    UNROLL
    for (u32 i = 0; i < 16; i++)
        keys[i] = load_bits(column + rows[i], type) | load_bits(column + rows[i + 16], type) << 16;
}

/* One word of one record, in every plane. */
INLINE u32 keep_word(const planes_params params, const plane_memory memory, const corner first,
                     u32 task, GLOBAL const u8 *from)
{
    const u32 records = (u32)(params.width + 2 * params.radius[0]);
    const u32 word = task / records;
    const u32 place = task % records * params.record_words + word;
    const i32 x = nearest_in(params.from, 0, first.x - params.radius[0] + (i32)(task % records));
    GLOBAL const u8 *column = from + ((i64)(x - params.from.from[0]) << params.from.size_shift);
    SHARED const i64 *rows = memory.rows + (u64)32 * word;
    u32 keys[32];
    if (params.from.size_shift < 2) {
        if (params.from.type == SAMPLE_U8)
            load_pairs(column, rows, SAMPLE_U8, keys);
        else
            load_pairs(column, rows, SAMPLE_U16, keys);
        return keep_planes(params, memory, keys, 16, place);
    }
    UNROLL
    for (u32 i = 0; i < 32; i++)
        keys[i] = load_bits(column + rows[i], SAMPLE_U32);
    if (params.from.type == SAMPLE_F32) {
        UNROLL
        for (u32 i = 0; i < 32; i++)
            keys[i] = key_of_sample(keys[i], SAMPLE_F32);
    }
    return keep_planes(params, memory, keys, 32, place);
}

LONG_PHASE void keep_words(const planes_params params, const plane_memory memory,
                           const corner first, u32 lane, u32 lanes, GLOBAL const u8 *from)
{
    const u32 tasks = (u32)(params.width + 2 * params.radius[0]) * params.record_words;
    u32 differing = 0;
    NO_UNROLL
    for (u32 task = lane; task < tasks; task += lanes)
        differing |= keep_word(params, memory, first, task, from);
    shared_or(memory.differing, differing);
}

/* Adding three words first spares a third of the counts, which are the slowest instruction. */
INLINE u32 count_ones_of_three(u32 a, u32 b, u32 c)
{
    return count_ones(a ^ b ^ c) + 2 * count_ones((a & b) | (c & (a | b)));
}

/* `count` is a constant, and a multiple of 3. */
INLINE u32 select_key(const planes_params params, const plane_memory memory, u32 place,
                      GLOBAL const u32 *mask, u32 count)
{
    u32 candidates[MOST_WINDOW_WORDS];
    FOR_EACH_UP_TO(i, count, MOST_WINDOW_WORDS)
    candidates[i] = mask[i];
    u32 rank = params.rank; /* from the top */
    u32 left = *memory.differing;
    u32 median = memory.one_key & ~left;
    NO_UNROLL
    while (left) {
        const u32 bit = highest_bit(left);
        SHARED const u32 *plane = memory.planes + (bit * params.pitch + place);
        u32 set[MOST_WINDOW_WORDS];
        u32 ones = 0;
        FOR_EACH_UP_TO(i, count, MOST_WINDOW_WORDS)
        {
            set[i] = candidates[i] & plane[i];
            if (i % 3 == 2)
                ones += count_ones_of_three(set[i - 2], set[i - 1], set[i]);
        }
        const u32 is_clear = ones <= rank ? 0xffffffffU : 0;
        FOR_EACH_UP_TO(i, count, MOST_WINDOW_WORDS)
        candidates[i] = (candidates[i] & is_clear) ^ set[i];
        rank -= ones & is_clear;
        median |= 1U << bit & ~is_clear;
        left ^= 1U << bit;
    }
    return median;
}

/* The parameters' count of words is one of these three. */
INLINE void select_medians(const planes_params params, const plane_memory memory,
                           const corner first, u32 lane, u32 lanes, const kernel_buffers buffers,
                           u32 fewest, u32 middling, u32 most)
{
    const u32 width = (u32)earlier(params.width, params.to.to[0] - first.x);
    const u32 height = (u32)earlier(params.height, params.to.to[1] - first.y);
    NO_UNROLL
    for (u32 task = lane; task < width * height; task += lanes) {
        const u32 x = task % width;
        const u32 y = task / width;
        const u32 place = x * params.record_words;
        GLOBAL const u32 *mask = (GLOBAL const u32 *)buffers.at[2] + (u64)y * params.words;
        const u32 key = params.words == fewest ? select_key(params, memory, place, mask, fewest)
                        : params.words == middling
                            ? select_key(params, memory, place, mask, middling)
                            : select_key(params, memory, place, mask, most);
        const u32 bits = params.to.type == SAMPLE_F32 ? sample_of_key(key, SAMPLE_F32) : key;
        store_bits(buffers.at[1] + place_in(params.to, first.x + (i32)x, first.y + (i32)y, first.z),
                   bits ^ params.flip, params.to.type);
    }
}

INLINE u32 first_key(const planes_params params, const corner first, GLOBAL const u8 *from)
{
    const u32 type = params.from.type;
    const u32 bits = load_bits(from + place_in(params.from, first.x, first.y, first.z), type);
    const u32 key = type == SAMPLE_F32 ? key_of_sample(bits, type) : bits ^ params.flip;
    return params.from.size_shift < 2 ? key & 0xffff : key;
}

#define DEFINE_PLANES(name, fewest, middling, most)                                                \
    LONG_PHASE void select_##name(const planes_params params, const plane_memory memory,           \
                                  const corner first, u32 lane, u32 lanes,                         \
                                  const kernel_buffers buffers)                                    \
    {                                                                                              \
        select_medians(params, memory, first, lane, lanes, buffers, fewest, middling, most);       \
    }                                                                                              \
    INLINE void make_##name(const planes_params params, u32 group, u32 lanes, SHARED void *shared, \
                            const kernel_buffers buffers)                                          \
    {                                                                                              \
        const corner first =                                                                       \
            corner_of(params.to, params.groups, group, params.width, params.height, 1);            \
        const plane_memory memory = keep_strip(params, first, lanes, shared, buffers.at[0]);       \
        FOR_EACH_LANE(lane, lanes)                                                                 \
            select_##name(params, memory, first, lane, lanes, buffers);                            \
    }

INLINE plane_memory keep_strip(const planes_params params, const corner first, u32 lanes,
                               SHARED void *shared, GLOBAL const u8 *from)
{
    const u32 bits = 32 * params.record_words;
    plane_memory memory;
    memory.rows = (SHARED i64 *)shared;
    memory.differing = (SHARED u32 *)(memory.rows + bits);
    memory.planes = memory.differing + 1;
    memory.one_key = first_key(params, first, from);
    FOR_EACH_LANE(lane, lanes) {
        for (u32 bit = lane; bit < bits; bit += lanes)
            memory.rows[bit] = row_of_bit(params, first, bit);
        if (lane == 0)
            *memory.differing = 0;
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes)
        keep_words(params, memory, first, lane, lanes, from);
    group_barrier();
    return memory;
}

PLANE_KERNELS(DEFINE_PLANES)

KERNEL(short_planes, planes_params, RANK_LANES, 4)
{
    make_short_planes(params, group, lanes, shared, buffers);
}

KERNEL(long_planes, planes_params, RANK_LANES, 2)
{
    make_long_planes(params, group, lanes, shared, buffers);
}

KERNEL(longest_planes, planes_params, RANK_LANES, 1)
{
    make_longest_planes(params, group, lanes, shared, buffers);
}

#endif
