/* Medians of 3x3 and 5x5 boxes and discs, which are common enough for their networks to be compiled
 * for each type.
 *
 * A group walks down a strip in bands of four rows, whose windows share most of the work. Two bands
 * of keys hold all of those windows, and the older is overwritten by the next. Reading, comparing
 * and writing take turns in short pieces, so that the memory is never left idle. */
#ifndef PXL_OPS_RANK_ROW_KERNELS_SMALL_MEDIAN_H
#define PXL_OPS_RANK_ROW_KERNELS_SMALL_MEDIAN_H

#include "ops/rank/networks_interface.h"
#include "ops/rank/row_kernels/combine.h"
#include "ops/rank/rows_interface.h"

_Static_assert(SMALL_BAND_ROWS == NETWORK_ROWS, "a network makes one band");

#define SMALL_REACH 2

/* The steps of a network. The upper band starts SMALL_REACH rows above the first result. */
#define SMALL_ROW(nth) \
    (((nth) < SMALL_BAND_ROWS ? upper : lower) + (i64)((nth) % SMALL_BAND_ROWS) * SMALL_PITCH)
#define SMALL_READ(slot, x, y, z) \
    slots[slot] = ((const key *)SMALL_ROW((y) + SMALL_REACH))[i + (x)];
#define SMALL_LOWER(low, a, b) slots[low] = slots[a] < slots[b] ? slots[a] : slots[b];
#define SMALL_HIGHER(high, a, b) slots[high] = slots[a] > slots[b] ? slots[a] : slots[b];
#define SMALL_SORT(low, high, a, b)  \
    SMALL_LOWER(NETWORK_SLOTS, a, b) \
    SMALL_HIGHER(high, a, b) slots[low] = slots[NETWORK_SLOTS];
#define SMALL_WRITE(row, slot) results[row][i] = (key)sample_of(slots[slot] ^ flip, type);

INLINE u32 sample_of(u32 key, u32 type)
{
    return type == SAMPLE_F32 ? float_of_key(key) : key;
}

/* clang-format off */
#define SMALL_CASE(window, network)                                                 \
    case window:                                                                    \
        INDEPENDENT                                                                 \
        for (i64 i = 0; i < (i64)(PIECE_BYTES / sizeof(key)); i++) {                \
            key slots[NETWORK_SLOTS + 1];                                           \
            network(SMALL_READ, SMALL_SORT, SMALL_LOWER, SMALL_HIGHER, SMALL_WRITE) \
        }                                                                           \
        break;

#define DEFINE_PIECE(T)                                                                      \
    INLINE void make_piece_##T(u32 window, const u8 *upper, const u8 *lower, u8 *const to[], \
                               T flip, u32 type)                                             \
    {                                                                                        \
        typedef T key;                                                                       \
        key *const results[] = {(key *)to[0], (key *)to[1], (key *)to[2], (key *)to[3]};     \
        switch (window) {                                                                    \
        SMALL_CASE(SMALL_BOX_3, NETWORK_box_3)                                               \
        SMALL_CASE(SMALL_BOX_5, NETWORK_box_5)                                               \
        SMALL_CASE(SMALL_DISC_3, NETWORK_disc_3)                                             \
        SMALL_CASE(SMALL_DISC_5, NETWORK_disc_5)                                             \
        }                                                                                    \
    }
/* clang-format on */

DEFINE_PIECE(u8)
DEFINE_PIECE(u16)
DEFINE_PIECE(u32)

typedef struct small_band {
    const u8 *from[SMALL_BAND_ROWS]; /* the rows that become the lower keys */
    u8 *upper;
    u8 *lower;
    u8 *to;
    i32 rows; /* of results */
    i32 width;
    i32 leftmost; /* of what can be read, from the strip's left */
    i32 rightmost;
} small_band;

INLINE void keep_margins(const small_params *params, const small_band *band, u32 type)
{
    for (i64 y = 0; y < SMALL_BAND_ROWS; y++) {
        for (i32 i = -SMALL_REACH; i < SMALL_REACH; i++) {
            const i32 x = i < 0 ? i : band->width + i;
            const u8 *nearest =
                band->from[y] + bytes_of(clamped(x, band->leftmost, band->rightmost), type);
            combine(band->lower + y * SMALL_PITCH + bytes_of(x, type), nearest, nearest, nearest, 1,
                    SAMPLES_A | SAMPLES_BC, params->flip, type);
        }
    }
}

/* Also asks for the same piece of the next band. */
INLINE void keep_piece(const small_params *params, const small_band *band, i64 at, u32 type)
{
    for (i64 y = 0; y < SMALL_BAND_ROWS; y++) {
        const u8 *from = band->from[y] + at;
        combine_piece(band->lower + y * SMALL_PITCH + at, from, from, from,
                      bytes_of(band->width, type) - at, SAMPLES_A | SAMPLES_BC, params->flip, type);
        expect_piece(from, SMALL_BAND_ROWS * params->from.pitch);
        if (y < band->rows)
            expect_piece(band->to, (SMALL_BAND_ROWS + y) * params->to.pitch + at);
    }
}

INLINE void make_piece(const small_params *params, const small_band *band, i64 at, u32 type)
{
    const i64 left = bytes_of(band->width, type) - at;
    _Alignas(32) u8 spare[SMALL_BAND_ROWS][PIECE_BYTES]; /* for what would overrun the result */
    u8 *to[SMALL_BAND_ROWS];
    for (i64 y = 0; y < SMALL_BAND_ROWS; y++)
        to[y] =
            left >= PIECE_BYTES && y < band->rows ? band->to + y * params->to.pitch + at : spare[y];
    const u8 *upper = band->upper + at;
    const u8 *lower = band->lower + at;
    if (type == SAMPLE_U8)
        make_piece_u8(params->window, upper, lower, to, (u8)params->flip, type);
    else if (type == SAMPLE_U16)
        make_piece_u16(params->window, upper, lower, to, (u16)params->flip, type);
    else
        make_piece_u32(params->window, upper, lower, to, params->flip, type);
    for (i64 y = 0; y < band->rows && left < PIECE_BYTES; y++)
        memcpy(band->to + y * params->to.pitch + at, spare[y], (size_t)left);
}

/* Results are a piece behind the keys, since their windows reach into the next. */
INLINE void make_band(const small_params *params, const small_band *band, u32 type)
{
    const i64 row_bytes = bytes_of(band->width, type);
    keep_margins(params, band, type);
    for (i64 at = 0; at < row_bytes + PIECE_BYTES; at += PIECE_BYTES) {
        if (at < row_bytes)
            keep_piece(params, band, at, type);
        if (at > 0 && band->rows > 0)
            make_piece(params, band, at - PIECE_BYTES, type);
    }
}

INLINE void make_small(const small_params *params, u32 group, u8 *shared,
                       const kernel_buffers buffers, u32 type)
{
    const tile_grid from = params->from;
    const i32 most_width = SMALL_ROW_BYTES >> size_shift_of(type);
    const corner first = corner_of(params->to, params->groups, group, most_width, SMALL_HEIGHT, 1);
    const i32 bottom = earlier(first.y + SMALL_HEIGHT, params->to.to[1]);
    small_band band = {.upper = shared + SMALL_MARGIN_BYTES,
                       .lower = shared + SMALL_MARGIN_BYTES + SMALL_GROUP_BYTES / 2,
                       .width = earlier(most_width, params->to.to[0] - first.x),
                       .leftmost = from.from[0] - first.x,
                       .rightmost = from.to[0] - 1 - first.x};
    /* The first band has keys, and no results. */
    for (i32 top = first.y - SMALL_BAND_ROWS; top < bottom; top += SMALL_BAND_ROWS) {
        u8 *older = band.upper;
        band.upper = band.lower;
        band.lower = older;
        for (i32 i = 0; i < SMALL_BAND_ROWS; i++) {
            const i32 y = nearest_in(from, 1, top + SMALL_BAND_ROWS - SMALL_REACH + i);
            band.from[i] = buffers.at[0] + place_in(from, first.x, y, first.z);
        }
        if (top >= first.y) {
            band.rows = earlier(SMALL_BAND_ROWS, bottom - top);
            band.to = buffers.at[1] + place_in(params->to, first.x, top, first.z);
        }
        make_band(params, &band, type);
    }
}

KERNEL(small_median_of_bytes, small_params, KERNEL_LANE_STEP, 1)
{
    make_small(&params, group, shared, buffers, SAMPLE_U8);
}

KERNEL(small_median_of_halves, small_params, KERNEL_LANE_STEP, 1)
{
    make_small(&params, group, shared, buffers, SAMPLE_U16);
}

KERNEL(small_median_of_words, small_params, KERNEL_LANE_STEP, 1)
{
    make_small(&params, group, shared, buffers, SAMPLE_U32);
}

KERNEL(small_median_of_floats, small_params, KERNEL_LANE_STEP, 1)
{
    make_small(&params, group, shared, buffers, SAMPLE_F32);
}

#endif
