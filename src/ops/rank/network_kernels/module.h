/* Small medians, by comparison networks.
 *
 * A group first puts its block's keys in group memory, with the borders repeated. Then a lane takes
 * one word of NETWORK_ROWS rows at a time, whose windows share most of their comparisons. Where the
 * hardware compares pairs, a word is two medians; elsewhere its halves take turns. */
#include "ops/rank/chunks_interface.h"
#include "ops/rank/common_interface.h"
#include "ops/rank/networks_interface.h"

/* How many rows a lane takes in turn. */
#define TASK_ROWS 16
#define ROW_CHUNKS (NETWORK_PITCH / 4)
/* How many loads a lane has in flight. */
#define BATCH 5

/* The keys that a group holds. */
typedef struct key_block {
    corner first; /* of its medians */
    i32 radius_y;
    i32 radius_z;
    i32 height; /* with the halo */
} key_block;

INLINE i64 row_place(const tile_grid from, const key_block block, i32 x, i32 row)
{
    const i32 slice = block.radius_z ? row / block.height : 0;
    const i32 y = block.first.y - block.radius_y + row - slice * block.height;
    const i32 z = block.first.z - block.radius_z + slice;
    return place_in(from, x, nearest_in(from, 1, y), nearest_in(from, 2, z));
}

/* Gives the keys that `mask` lacks the value of the one at `last`. */
INLINE chunk repeat_key(chunk keys, const chunk mask, u32 last, u32 type)
{
    const u32 nth = is_paired(type) ? last / 2 : last;
    u32 word = keys.words[0];
    UNROLL
    for (u32 i = 1; i < 4; i++)
        word = nth == i ? keys.words[i] : word;
    if (is_paired(type))
        word = pick_bytes(word, 0, last % 2 ? 0x3232 : 0x1010);
    UNROLL
    for (u32 i = 0; i < 4; i++)
        keys.words[i] = (keys.words[i] & mask.words[i]) | (word & ~mask.words[i]);
    return keys;
}

LONG_PHASE void keep_keys(const block_params params, const key_block block, u32 lane, u32 lanes,
                          GLOBAL const u8 *from, SHARED words4 *kept)
{
    const u32 type = params.from.type;
    const i32 rows = block.height * (NETWORK_DEPTH(block.radius_z) + 2 * block.radius_z);
    const i32 stride = (i32)(lanes / ROW_CHUNKS);
    const i32 nth = (i32)(lane % ROW_CHUNKS);
    const i32 x = block.first.x + (nth - 1) * chunk_samples(type);
    const i32 nearest = nearest_chunk(params.from, x, type);
    const bool is_at_border = x != nearest || x + chunk_samples(type) > params.from.to[0];
    const chunk mask = keys_within(params.from, x, type);
    const u32 last = (u32)(nearest_in(params.from, 0, x + chunk_samples(type) - 1) - nearest);
    if ((i32)(lane / ROW_CHUNKS) >= stride)
        return;
    NO_UNROLL
    for (i32 top = (i32)(lane / ROW_CHUNKS); top < rows; top += BATCH * stride) {
        chunk stored[BATCH];
        UNROLL
        for (i32 i = 0; i < BATCH; i++) {
            const i32 row = earlier(top + i * stride, rows - 1);
            stored[i] = load_stored(from + row_place(params.from, block, nearest, row), type);
        }
        UNROLL
        for (i32 i = 0; i < BATCH; i++) {
            chunk keys = keys_of_stored(stored[i], params.flip, type);
            if (is_at_border)
                keys = repeat_key(keys, mask, last, type);
            if (top + i * stride < rows)
                kept[(top + i * stride) * ROW_CHUNKS + nth] = words_of(keys);
        }
    }
}

/* What a lane's medians are made of. */
enum {
    OF_WORDS,
    OF_PAIRS,
    OF_HALVES
};

INLINE u32 key_at(SHARED const u8 *first, i32 x, i32 row, u32 form)
{
    const i32 words = row * NETWORK_PITCH;
    if (form == OF_HALVES)
        return ((SHARED const u16 *)first)[2 * words + x];
    SHARED const u32 *word = (SHARED const u32 *)first + words + (form == OF_PAIRS ? x >> 1 : x);
    return form == OF_PAIRS && x & 1 ? funnel_right(word[1], word[0], 16) : word[0];
}

/* Stores the first `rows`. */
INLINE void store_rows(GLOBAL u8 *to, i64 pitch, const u32 *medians, i32 rows, u32 type)
{
    UNROLL
    for (i32 i = 0; i < NETWORK_ROWS; i++, to += pitch)
        if (i < rows)
            store_bits(to, medians[i], type);
}

INLINE void store_medians(const block_params params, u32 *medians, i32 rows, u32 form,
                          GLOBAL u8 *to)
{
    const u32 type = params.to.type;
    UNROLL
    for (i32 i = 0; i < NETWORK_ROWS; i++)
        medians[i] ^= params.flip;
    if (form == OF_PAIRS && type == SAMPLE_U8) {
        UNROLL
        for (i32 i = 0; i < NETWORK_ROWS; i++)
            medians[i] = pick_bytes(medians[i], 0, 0x20);
        store_rows(to, params.to.pitch, medians, rows, SAMPLE_U16);
        return;
    }
    if (form == OF_WORDS && type == SAMPLE_F32) {
        UNROLL
        for (i32 i = 0; i < NETWORK_ROWS; i++)
            medians[i] = float_of_key(medians[i]);
    }
    store_rows(to, params.to.pitch, medians, rows, form == OF_HALVES ? type : SAMPLE_U32);
}

#define LOWER(a, b) (form == OF_PAIRS ? smaller_pair(a, b) : smaller(a, b))
#define HIGHER(a, b) (form == OF_PAIRS ? larger_pair(a, b) : larger(a, b))

/* Minima and maxima have one pipe, and would leave the multipliers idle. So two in three of a
 * sort's higher values are found as a + b - lower, with a 1 that the compiler cannot see. */
#if __CUDA_ARCH__ >= 900
INLINE u32 other_of(u32 a, u32 b, u32 lower, u32 one)
{
    asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(b) : "r"(a), "r"(one));
    asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(b) : "r"(lower), "r"(0 - one));
    return b;
}
#define OTHER(a, b) (__COUNTER__ % 3 < 2 ? other_of(a, b, lower, params.one) : HIGHER(a, b))
#else
#define OTHER HIGHER
#endif

#define READ(slot, x, y, z) slots[slot] = key_at(first, x, height * (z) + (y), form);
#define SORT(low, high, a, b)                \
    lower = LOWER(slots[a], slots[b]);       \
    slots[high] = OTHER(slots[a], slots[b]); \
    slots[low] = lower;
#define KEEP_LOWER(low, a, b) slots[low] = LOWER(slots[a], slots[b]);
#define KEEP_HIGHER(high, a, b) slots[high] = HIGHER(slots[a], slots[b]);
#define WRITE(row, slot) medians[row] = slots[slot];

/* Where a task's first median is, and its key. */
INLINE SHARED const u8 *find_task(const key_block block, u32 task, u32 form, SHARED void *shared,
                                  corner *at)
{
    const u32 across = form == OF_HALVES ? 2 * NETWORK_WORDS : NETWORK_WORDS;
    const u32 top = task / across * TASK_ROWS;
    const i32 nth = (i32)(task % across);
    const i32 y = (i32)(top % NETWORK_HEIGHT(block.radius_z));
    const i32 z = block.radius_z ? (i32)(top / NETWORK_HEIGHT(block.radius_z)) : 0;
    at->x = block.first.x + (form == OF_PAIRS ? 2 * nth : nth);
    at->y = block.first.y + y;
    at->z = block.first.z + z;
    const i32 row = (z + block.radius_z) * block.height + y + block.radius_y;
    const i32 place = row * NETWORK_PITCH * 4 + CHUNK_BYTES + nth * (form == OF_HALVES ? 2 : 4);
    return (SHARED const u8 *)shared + place;
}

#define DEFINE_PHASE(name, phase, radius_y, radius_z, its_form)                                    \
    LONG_PHASE void phase(const block_params params, const key_block block, u32 lane, u32 lanes,   \
                          SHARED void *shared, GLOBAL u8 *result)                                  \
    {                                                                                              \
        const u32 form = (its_form);                                                               \
        const i32 height = NETWORK_HEIGHT(radius_z) + 2 * (radius_y);                              \
        const u32 runs = NETWORK_HEIGHT(radius_z) * NETWORK_DEPTH(radius_z) / TASK_ROWS;           \
        NO_UNROLL                                                                                  \
        for (u32 task = lane; task < runs * NETWORK_WORDS << (form == OF_HALVES); task += lanes) { \
            corner at;                                                                             \
            SHARED const u8 *first = find_task(block, task, form, shared, &at);                    \
            if (at.x >= params.to.to[0] || at.z >= params.to.to[2])                                \
                continue;                                                                          \
            i64 place = place_in(params.to, at.x, at.y, at.z);                                     \
            NO_UNROLL                                                                              \
            for (i32 rows = earlier(params.to.to[1] - at.y, TASK_ROWS); rows > 0;                  \
                 rows -= NETWORK_ROWS) {                                                           \
                u32 slots[NETWORK_SLOTS];                                                          \
                u32 medians[NETWORK_ROWS];                                                         \
                u32 lower;                                                                         \
                NETWORK_##name(READ, SORT, KEEP_LOWER, KEEP_HIGHER, WRITE);                        \
                store_medians(params, medians, rows, form, result + place);                        \
                first += sizeof(u32) * NETWORK_PITCH * NETWORK_ROWS;                               \
                place += NETWORK_ROWS * params.to.pitch;                                           \
            }                                                                                      \
        }                                                                                          \
    }

INLINE key_block block_for(const block_params params, u32 group, i32 radius_y, i32 radius_z)
{
    const i32 width = NETWORK_WORDS / 4 * chunk_samples(params.to.type);
    key_block block;
    block.first = corner_of(params.to, params.groups, group, width, NETWORK_HEIGHT(radius_z),
                            NETWORK_DEPTH(radius_z));
    block.radius_y = radius_y;
    block.radius_z = radius_z;
    block.height = NETWORK_HEIGHT(radius_z) + 2 * radius_y;
    return block;
}

#define DEFINE_NETWORK(name, radius_x, radius_y, radius_z, is_sphere)                              \
    DEFINE_PHASE(name, name##_of_words, radius_y, radius_z, OF_WORDS)                              \
    DEFINE_PHASE(name, name##_of_pairs, radius_y, radius_z, COMPARES_PAIRS ? OF_PAIRS : OF_HALVES) \
    INLINE void make_##name(const block_params params, u32 group, u32 lanes, SHARED void *shared,  \
                            const kernel_buffers buffers)                                          \
    {                                                                                              \
        const key_block block = block_for(params, group, radius_y, radius_z);                      \
        FOR_EACH_LANE(lane, lanes)                                                                 \
            keep_keys(params, block, lane, lanes, buffers.at[0], (SHARED words4 *)shared);         \
        group_barrier();                                                                           \
        FOR_EACH_LANE(lane, lanes) {                                                               \
            if (is_paired(params.to.type))                                                         \
                name##_of_pairs(params, block, lane, lanes, shared, buffers.at[1]);                \
            else                                                                                   \
                name##_of_words(params, block, lane, lanes, shared, buffers.at[1]);                \
        }                                                                                          \
    }

NETWORKS(DEFINE_NETWORK)

KERNEL(box_3, block_params, RANK_LANES, 5)
{
    make_box_3(params, group, lanes, shared, buffers);
}

KERNEL(box_5, block_params, RANK_LANES, 4)
{
    make_box_5(params, group, lanes, shared, buffers);
}

KERNEL(box_7, block_params, RANK_LANES, 3)
{
    make_box_7(params, group, lanes, shared, buffers);
}

KERNEL(box_9, block_params, RANK_LANES, 2)
{
    make_box_9(params, group, lanes, shared, buffers);
}

KERNEL(cube_3, block_params, RANK_LANES, 4)
{
    make_cube_3(params, group, lanes, shared, buffers);
}

KERNEL(disc_3, block_params, RANK_LANES, 5)
{
    make_disc_3(params, group, lanes, shared, buffers);
}

KERNEL(disc_5, block_params, RANK_LANES, 4)
{
    make_disc_5(params, group, lanes, shared, buffers);
}

KERNEL(disc_7, block_params, RANK_LANES, 3)
{
    make_disc_7(params, group, lanes, shared, buffers);
}

KERNEL(ball_3, block_params, RANK_LANES, 5)
{
    make_ball_3(params, group, lanes, shared, buffers);
}
