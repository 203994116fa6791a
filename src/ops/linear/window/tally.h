/* Making, merging and finishing tallies; see window_interface.h. `kind` is always a constant.
 *
 * They are handled in bunches of neighbours along x, a word at a time, so that C vectorises. */
#ifndef PXL_OPS_LINEAR_WINDOW_TALLY_H
#define PXL_OPS_LINEAR_WINDOW_TALLY_H

#include "kernel/maths.h"
#include "ops/linear/floats_interface.h"
#include "ops/linear/window_interface.h"

#define MOST_IN_BUNCH (KERNEL_IS_C ? TILE_STEP : 8)

/* A loop to `count`, which is a constant once all is inlined. clang unrolls before that, so on a
 * GPU the bound is `most`, or arrays would be left in memory. */
/* clang-format off */
#if KERNEL_IS_C
#define FOR_EACH_BELOW(i, count, most) IN_REGISTERS for (u32 i = 0; (i) < (count); (i)++)
#else
#define FOR_EACH_BELOW(i, count, most) \
    UNROLL for (u32 i = 0; (i) < (most); (i)++) if (first_bits(count) >> (i) & 1)
#endif
/* clang-format on */

typedef struct bunch {
    u32 words[3][MOST_IN_BUNCH];
} bunch;

#if KERNEL_IS_C
typedef u32 eight_words __attribute__((vector_size(32), aligned(4)));
#endif

/* GCC would copy in halves of a vector, which stalls the load of a whole one that follows. */
INLINE void copy_words(u32 *to, const u32 *from, u32 count)
{
#if KERNEL_IS_C
    for (u32 i = 0; i < count / 8; i++)
        ((eight_words *)to)[i] = ((const eight_words *)from)[i];
#else
    FOR_EACH_BELOW(i, count, MOST_IN_BUNCH)
        to[i] = from[i];
#endif
}

/* Turns the samples in the first word, which are not widened with their sign, into tallies. */
INLINE void start_tallies(bunch *own, const tally_rules rules, u32 count, u32 kind)
{
    const u32 zeros[MOST_IN_BUNCH] = {0};
    for (u32 word = 1; word < TALLY_WORDS(kind); word++)
        copy_words(own->words[word], zeros, count);
    if (kind == TALLY_FLOATS || (kind == TALLY_CENTRED && rules.takes_floats))
        return;
    FOR_EACH_BELOW(i, count, MOST_IN_BUNCH) {
        const u32 value = own->words[0][i] ^ rules.sign_bit;
        /* Two floats hold any integer exactly. */
        own->words[0][i] =
            kind == TALLY_CENTRED ? float_bits((float)(i32)(value >> 8) * 256) : value;
        if (kind == TALLY_CENTRED)
            own->words[1][i] = float_bits((float)(i32)(value & 255));
        if (kind == TALLY_SQUARES)
            own->words[1][i] = value * value;
    }
}

INLINE void copy_tallies(bunch *to, const bunch *from, u32 count, u32 kind)
{
    for (u32 word = 0; word < TALLY_WORDS(kind); word++)
        copy_words(to->words[word], from->words[word], count);
}

INLINE void add_long(u32 *low, u32 *high, u32 more_low, u32 more_high)
{
    *low += more_low;
    *high += more_high + (*low < more_low);
}

/* The update of Chan, Golub and LeVeque, which never subtracts large sums. */
INLINE void merge_centred(bunch *own, const bunch *more, u32 i, const tally_blend blend)
{
    const float mean = float_of_bits(own->words[1][i]);
    const float apart = (float_of_bits(more->words[0][i]) - float_of_bits(own->words[0][i])) +
                        (float_of_bits(more->words[1][i]) - mean);
    const float squares = float_of_bits(own->words[2][i]) + float_of_bits(more->words[2][i]);
    own->words[1][i] = float_bits(multiply_add(apart, blend.share, mean));
    own->words[2][i] = float_bits(multiply_add(apart, apart * blend.cross, squares));
}

INLINE void merge_tallies(bunch *own, const bunch *more, const tally_blend blend, u32 count,
                          u32 kind)
{
    FOR_EACH_BELOW(i, count, MOST_IN_BUNCH) {
        u32 *first = &own->words[0][i];
        if (kind == TALLY_FLOATS)
            *first = float_bits(float_of_bits(*first) + float_of_bits(more->words[0][i]));
        else if (kind == TALLY_LONG_SUM)
            add_long(first, &own->words[1][i], more->words[0][i], more->words[1][i]);
        else if (kind == TALLY_CENTRED)
            merge_centred(own, more, i, blend);
        else
            *first += more->words[0][i];
        if (kind == TALLY_SQUARES)
            add_long(&own->words[1][i], &own->words[2][i], more->words[1][i], more->words[2][i]);
    }
}

INLINE void subtract_long(u32 *low, u32 *high, u32 less_low, u32 less_high)
{
    *high -= less_high + (*low < less_low);
    *low -= less_low;
}

/* Only for the exact kinds. */
INLINE void take_tallies(bunch *own, const bunch *less, u32 count, u32 kind)
{
    FOR_EACH_BELOW(i, count, MOST_IN_BUNCH) {
        if (kind == TALLY_LONG_SUM)
            subtract_long(&own->words[0][i], &own->words[1][i], less->words[0][i],
                          less->words[1][i]);
        else
            own->words[0][i] -= less->words[0][i];
        if (kind == TALLY_SQUARES)
            subtract_long(&own->words[1][i], &own->words[2][i], less->words[1][i],
                          less->words[2][i]);
    }
}

/* Of samples with at most 16 bits, so that a guess in floats which errs low is at most 1 short, and
 * the remainder tells. */
INLINE u32 rounded_mean(u32 low, u32 high, const tally_rules rules, u32 kind)
{
    const float sum =
        kind == TALLY_SUM ? (float)low : multiply_add((float)(i32)high, 4294967296.0F, (float)low);
    const float low_reciprocal = rules.reciprocal * (1 - 0x1p-20F);
    const u32 guess = float_bits(multiply_add(sum, low_reciprocal, ROUNDER)) - ROUNDER_BITS;
    return guess + ((guess * rules.count + rules.count / 2 - low) >> 31);
}

INLINE void finish_sums(bunch *own, const tally_rules rules, u32 count, u32 kind, bool gives_floats)
{
    FOR_EACH_BELOW(i, count, MOST_IN_BUNCH) {
        const u32 low = own->words[0][i];
        const u32 mean = rounded_mean(low, kind == TALLY_SUM ? 0 : own->words[1][i], rules, kind);
        const i32 whole = (i32)(mean - rules.sign_bit);
        const i32 rest = (i32)(low - mean * rules.count);
        own->words[0][i] =
            gives_floats ? float_bits(multiply_add((float)rest, rules.reciprocal, (float)whole))
                         : (u32)whole;
    }
}

OUT_OF_LINE u32 mean_of_words(u32 low, u32 high, u32 count, u32 sign_bit, u32 gives_floats)
{
    const u64 raised = ((u64)high << 32 | low) + count / 2;
    const u32 rounded = (u32)(raised / count);
    const u32 whole = rounded - sign_bit;
    if (!gives_floats)
        return whole;
    const i32 rest = (i32)(low - rounded * count);
    return float_bits((sign_bit ? (float)(i32)whole : (float)whole) +
                      exact_divide((float)rest, (float)count));
}

INLINE float float_of_long(u64 value)
{
    return multiply_add((float)(u32)(value >> 32), 4294967296.0F, (float)(u32)value);
}

/* The variance times the square of the count is an exact integer. A whole number near the quotient
 * is taken out of that first, so that a whole variance comes out exactly. */
INLINE u32 variance_of_squares(u32 sum, u32 low, u32 high, const tally_rules rules)
{
    const u64 spread = ((u64)high << 32 | low) * rules.count - (u64)sum * sum;
    const float near = multiply_add(float_of_long(spread), rules.reciprocal, 0.25F);
    /* Only padding is ever so large. */
    const i32 whole = (i32)float_of_bits(smaller(float_bits(near), float_bits(2e9F)));
    const u64 taken = (u64)(u32)whole * rules.count * rules.count;
    const float rest = float_of_long(spread < taken ? taken - spread : spread - taken);
    return float_bits(multiply_add(spread < taken ? -rest : rest, rules.reciprocal, (float)whole));
}

/* Leaves the results' bits in the first word. */
LONG_PHASE void finish_tallies(bunch *own, const tally_rules rules, u32 count, u32 kind)
{
    if (kind == TALLY_LONG_SUM && rules.takes_words) {
        FOR_EACH_BELOW(i, count, MOST_IN_BUNCH)
            own->words[0][i] = mean_of_words(own->words[0][i], own->words[1][i], rules.count,
                                             rules.sign_bit, rules.gives_floats);
        return;
    }
    if (kind == TALLY_SUM || kind == TALLY_LONG_SUM) {
        if (rules.gives_floats)
            finish_sums(own, rules, count, kind, true);
        else
            finish_sums(own, rules, count, kind, false);
        return;
    }
    FOR_EACH_BELOW(i, count, MOST_IN_BUNCH) {
        const u32 first = own->words[0][i];
        if (kind == TALLY_SQUARES) {
            own->words[0][i] =
                variance_of_squares(first, own->words[1][i], own->words[2][i], rules);
        } else {
            const float sum = float_of_bits(kind == TALLY_CENTRED ? own->words[2][i] : first);
            own->words[0][i] =
                sample_of_float(mean_of(sum, rules.divisor, rules.reciprocal), SAMPLE_F32);
        }
    }
    if (kind < TALLY_SQUARES || !rules.takes_root)
        return;
    FOR_EACH_BELOW(i, count, MOST_IN_BUNCH)
        own->words[0][i] =
            sample_of_float(exact_square_root(float_of_bits(own->words[0][i])), SAMPLE_F32);
}

/* These move samples by their size alone. On a GPU, `count` is a multiple of 4, or 2; a pair
 * is stored only as words. */
INLINE void load_sized(GLOBAL const u8 *at, u32 *samples, u32 count, u32 type)
{
#if KERNEL_IS_C
    if (type == SAMPLE_U32) {
        copy_words(samples, (const u32 *)at, count);
        return;
    }
    /* As in copy_words(), and GCC would widen bytes in halves of a vector. */
    for (size_t nth = 0; nth < count / 8; nth++) {
        eight_words words = {0};
        UNROLL
        for (size_t i = 0; i < 8; i++)
            words[i] = load_bits(at + ((8 * nth + i) << size_shift_of(type)), type);
        ((eight_words *)samples)[nth] = words;
    }
#else
    if (count == 2 && type == SAMPLE_U32) {
        const words2 words = *(GLOBAL const words2 *)at;
        samples[0] = words.x;
        samples[1] = words.y;
    } else if (count == 2) {
        const u32 bits = 8U << size_shift_of(type);
        const u32 both = load_bits(at, type == SAMPLE_U8 ? SAMPLE_U16 : SAMPLE_U32);
        samples[0] = both & ((1U << bits) - 1);
        samples[1] = both >> bits;
    }
    FOR_EACH_BELOW(nth, count / 4, MOST_IN_BUNCH / 4) {
        const u32 i = 4 * nth;
        const quad loaded = load_quad(at + (i << size_shift_of(type)), type);
        copy_words(samples + i, loaded.bits, 4);
    }
#endif
}

INLINE void store_sized(GLOBAL u8 *at, const u32 *samples, u32 count, u32 type)
{
#if KERNEL_IS_C
    if (type == SAMPLE_U32) {
        copy_words((u32 *)at, samples, count);
        return;
    }
    IN_REGISTERS
    for (size_t i = 0; i < count; i++)
        store_bits(at + (i << size_shift_of(type)), samples[i], type);
#else
    if (count == 2) {
        words2 words;
        words.x = samples[0];
        words.y = samples[1];
        *(GLOBAL words2 *)at = words;
    }
    FOR_EACH_BELOW(nth, count / 4, MOST_IN_BUNCH / 4) {
        const u32 i = 4 * nth;
        const quad stored = {{samples[i], samples[i + 1], samples[i + 2], samples[i + 3]}};
        store_quad(at + (i << size_shift_of(type)), stored, type);
    }
#endif
}

/* clang-format off */
#define CALL_FOR_SIZE(bytes, function, ...)                       \
    do {                                                          \
        if ((bytes) == 4) function(__VA_ARGS__, SAMPLE_U32);      \
        else if ((bytes) == 2) function(__VA_ARGS__, SAMPLE_U16); \
        else function(__VA_ARGS__, SAMPLE_U8);                    \
    } while (0)

#define CALL_FOR_SHORT_KIND(kind, function, ...)                   \
    do {                                                           \
        if ((kind) == TALLY_SUM) function(__VA_ARGS__, TALLY_SUM); \
        else function(__VA_ARGS__, TALLY_FLOATS);                  \
    } while (0)

#define CALL_FOR_LONG_KIND(kind, function, ...)                                 \
    do {                                                                        \
        if ((kind) == TALLY_SQUARES) function(__VA_ARGS__, TALLY_SQUARES);      \
        else if ((kind) == TALLY_CENTRED) function(__VA_ARGS__, TALLY_CENTRED); \
        else function(__VA_ARGS__, TALLY_LONG_SUM);                             \
    } while (0)
/* clang-format on */

#endif
