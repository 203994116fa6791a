/* Shifts, flips and transposes. Every access to global memory is an aligned vector of 16 bytes.
 *
 * Where rows stay rows, a lane makes a vector out of the two that it straddles in the input; the
 * second is its neighbour's first, so the cache serves it. Otherwise a group turns a block in group
 * memory, and blocks are laid so that they are aligned in the input and in the result. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_MOVE_H
#define PXL_OPS_GEOMETRY_KERNELS_MOVE_H

#include "ops/geometry/kernels/move_places.h"

#define MOVES_IN_FLIGHT 4

INLINE words4 load_vector_if(bool condition, GLOBAL const u8 *buffer, i64 place)
{
    return condition ? *(GLOBAL const words4 *)(buffer + place) : vector_of(0, 0, 0, 0);
}

/* The 16 bytes that start `skew` bytes into `low`. */
INLINE words4 straddled(const words4 low, const words4 high, u32 skew)
{
    u32 words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    UNROLL
    for (u32 i = 0; i < 6; i++)
        words[i] = skew & 8 ? words[i + 2] : words[i];
    UNROLL
    for (u32 i = 0; i < 5; i++)
        words[i] = skew & 4 ? words[i + 1] : words[i];
    const u32 bits = skew * 8;
    return vector_of(funnel_right(words[1], words[0], bits), funnel_right(words[2], words[1], bits),
                     funnel_right(words[3], words[2], bits),
                     funnel_right(words[4], words[3], bits));
}

/* Ones in those of a word's bytes that come before `end`. */
INLINE u32 bytes_before(i32 end)
{
    return end >= 4 ? ~0U : end <= 0 ? 0 : (1U << 8 * end) - 1;
}

INLINE words4 only_bytes(const words4 vector, i32 first, i32 end)
{
    return vector_of(vector.x & bytes_before(end) & ~bytes_before(first),
                     vector.y & bytes_before(end - 4) & ~bytes_before(first - 4),
                     vector.z & bytes_before(end - 8) & ~bytes_before(first - 8),
                     vector.w & bytes_before(end - 12) & ~bytes_before(first - 12));
}

INLINE words4 reversed(const words4 vector, u32 size_shift)
{
    const u32 order = size_shift == 0 ? 0x0123 : size_shift == 1 ? 0x1032 : 0x3210;
    return vector_of(pick_bytes(vector.w, 0, order), pick_bytes(vector.z, 0, order),
                     pick_bytes(vector.y, 0, order), pick_bytes(vector.x, 0, order));
}

typedef struct moving_vector {
    words4 low;
    words4 high;
    i64 place; /* in the result */
    i32 first; /* the bytes that have a source, in the input's order */
    i32 end;
    bool is_wanted;
} moving_vector;

INLINE moving_vector pick_up(const move_params params, GLOBAL const u8 *from, const piece at)
{
    const i32 samples = VECTOR_BYTES >> params.size_shift;
    const i32 x = (i32)at.x * samples;
    const bool is_reversed = params.from_steps[0] < 0;
    const i32 first = clamped(params.low[0] - x, 0, samples) << params.size_shift;
    const i32 end = clamped(params.high[0] - x, 0, samples) << params.size_shift;
    moving_vector moving;
    moving.first = is_reversed ? VECTOR_BYTES - end : first;
    moving.end = is_reversed ? VECTOR_BYTES - first : end;
    moving.is_wanted = at.z < params.pieces[2];
    moving.place = result_place(params, x, (i32)at.y, (i32)at.z);

    const i32 skew = (i32)(params.skew << params.size_shift);
    const bool has_any =
        first < end && has_source(params, 1, (i32)at.y) && has_source(params, 2, (i32)at.z);
    const i64 place =
        source_place(params, is_reversed ? x + samples - 1 : x, (i32)at.y, (i32)at.z) - skew;
    moving.low = load_vector_if(has_any && moving.first + skew < VECTOR_BYTES, from, place);
    moving.high =
        load_vector_if(has_any && moving.end + skew > VECTOR_BYTES, from, place + VECTOR_BYTES);
    return moving;
}

INLINE void put_down(const move_params params, GLOBAL u8 *to, const moving_vector moving)
{
    words4 vector = straddled(moving.low, moving.high, params.skew << params.size_shift);
    if (moving.end - moving.first < VECTOR_BYTES)
        vector = only_bytes(vector, moving.first, moving.end);
    if (params.from_steps[0] < 0)
        vector = reversed(vector, params.size_shift);
    if (moving.is_wanted)
        *(GLOBAL words4 *)(to + moving.place) = vector;
}

KERNEL(move_vectors, move_params, KERNEL_MAX_LANES, 3)
{
    const u32 share = MOVE_VECTORS / MOVES_IN_FLIGHT;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < share; nth += lanes) {
            moving_vector moving[MOVES_IN_FLIGHT];
            UNROLL
            for (u32 i = 0; i < MOVES_IN_FLIGHT; i++) {
                const u64 index = (u64)group * MOVE_VECTORS + (i * share + nth);
                moving[i] = pick_up(params, buffers.at[0],
                                    piece_at(index, params.pieces[0], params.pieces[1]));
            }
            UNROLL
            for (u32 i = 0; i < MOVES_IN_FLIGHT; i++)
                put_down(params, buffers.at[1], moving[i]);
        }
    }
}

/* The block is kept as the input has it, with each row's vectors shuffled so that the eight lanes
 * that make 128 bytes of a result's row read different banks. */
INLINE u32 turned_vector(u32 row, u32 vector, u32 size_shift)
{
    const u32 per_row = (TURN_HEIGHT(size_shift) << size_shift) / VECTOR_BYTES;
    return row * per_row + (vector ^ (row >> (4 - size_shift) & 7));
}

INLINE void load_turned(const move_params params, GLOBAL const u8 *from, SHARED words4 *block,
                        const i32 corner[3], u32 first, u32 size_shift)
{
    const i32 samples = VECTOR_BYTES >> size_shift;
    const u32 per_row = TURN_HEIGHT(size_shift) / (u32)samples;
    words4 loaded[MOVES_IN_FLIGHT];
    UNROLL
    for (u32 i = 0; i < MOVES_IN_FLIGHT; i++) {
        const u32 nth = first + i * (MOVE_VECTORS / MOVES_IN_FLIGHT);
        const i32 x = corner[0] + (i32)(nth / per_row);
        const i32 y = corner[1] + (i32)(nth % per_row) * samples;
        const bool has_any = has_source(params, 0, x) && has_source(params, 2, corner[2]) &&
                             y + samples > params.low[1] && y < params.high[1];
        loaded[i] = load_vector_if(has_any, from, source_place(params, x, y, corner[2]));
    }
    UNROLL
    for (u32 i = 0; i < MOVES_IN_FLIGHT; i++) {
        const u32 nth = first + i * (MOVE_VECTORS / MOVES_IN_FLIGHT);
        block[turned_vector(nth / per_row, nth % per_row, size_shift)] = loaded[i];
    }
}

/* Takes a word from each of a vector's worth of rows, which is a vector for each sample in it. */
INLINE void store_turned(const move_params params, GLOBAL u8 *to, SHARED const words4 *block,
                         const i32 corner[3], u32 nth, u32 size_shift)
{
    const u32 samples = VECTOR_BYTES >> size_shift;
    const u32 per_word = 4 >> size_shift;
    const u32 words_per_row = TURN_HEIGHT(size_shift) / per_word;
    const u32 word = nth / 8 % words_per_row;
    const u32 row = (nth / 8 / words_per_row * 8 + nth % 8) * samples;
    const u32 x = (u32)corner[0] + row;
    if (x >= params.size[0])
        return;
    SHARED const u32 *column =
        (SHARED const u32 *)(block + turned_vector(row, word / 4, size_shift));
    u32 words[VECTOR_BYTES];
    UNROLL
    for (u32 i = 0; i < samples; i++)
        words[i] = column[i * words_per_row + word % 4];
    UNROLL
    for (u32 part = 0; part < per_word; part++) {
        u32 made[4];
        UNROLL
        for (u32 i = 0; i < 4; i++) {
            const u32 at = i * per_word;
            if (size_shift == 2)
                made[i] = words[at];
            else if (size_shift == 1)
                made[i] = pick_bytes(words[at], words[at + 1], 0x5410 + 0x2222 * part);
            else
                made[i] = pick_bytes(pick_bytes(words[at], words[at + 1], 0x40 + 0x11 * part),
                                     pick_bytes(words[at + 2], words[at + 3], 0x40 + 0x11 * part),
                                     0x5410);
        }
        const i32 y = corner[1] + (i32)(word * per_word + part);
        if ((u32)y < params.size[1])
            *(GLOBAL words4 *)(to + result_place(params, (i32)x, y, corner[2])) =
                has_source(params, 1, y) ? vector_of(made[0], made[1], made[2], made[3])
                                         : vector_of(0, 0, 0, 0);
    }
}

/* The result's y runs forwards along the input's rows. */
KERNEL(move_turned, move_params, KERNEL_MAX_LANES, 4)
{
    const u32 shift = params.size_shift;
    const piece at = piece_at(group, params.pieces[0], params.pieces[1]);
    const i32 corner[3] = {(i32)(at.x * TURN_WIDTH(shift)),
                           (i32)(at.y * TURN_HEIGHT(shift)) - (i32)params.skew, (i32)at.z};
    SHARED words4 *block = (SHARED words4 *)shared;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < MOVE_VECTORS / MOVES_IN_FLIGHT; nth += lanes) {
            if (shift == 0)
                load_turned(params, buffers.at[0], block, corner, nth, 0);
            else if (shift == 1)
                load_turned(params, buffers.at[0], block, corner, nth, 1);
            else
                load_turned(params, buffers.at[0], block, corner, nth, 2);
        }
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < (MOVE_VECTORS / 4U) << shift; nth += lanes) {
            if (shift == 0)
                store_turned(params, buffers.at[1], block, corner, nth, 0);
            else if (shift == 1)
                store_turned(params, buffers.at[1], block, corner, nth, 1);
            else
                store_turned(params, buffers.at[1], block, corner, nth, 2);
        }
    }
}

#endif
