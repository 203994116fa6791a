/* Extremes, sums and histograms. All are in integers, so that the order of groups and tiles cannot
 * matter. A group gathers a large block in registers or group memory, and adds to the image's
 * tally once. */
#ifndef PXL_OPS_VALUES_KERNELS_TALLY_H
#define PXL_OPS_VALUES_KERNELS_TALLY_H

#include "kernel/atomics.h"
#include "ops/values/kernels/batch.h"

/* Replaces the samples that are not in the box. */
INLINE void fill_outside(batch *samples, const patch where, u32 bits)
{
#if KERNEL_IS_C
    for (u32 i = where.columns; i < where.count; i++)
        samples->bits[i] = bits;
#else
    if (where.columns < 4 || where.rows < BATCH_ROWS)
        FOR_EACH_SAMPLE(i, where.count)
            samples->bits[i] =
                i % 4 < where.columns && i / 4 < where.rows ? samples->bits[i] : bits;
#endif
}

typedef struct lane_tally {
    i64 sum_low;
    i64 sum_high;
    u64 squares_low;
    u64 squares_high;
    u32 skipped;
    u32 least;
    u32 greatest;
} lane_tally;

INLINE void find_extremes(u32 type, lane_tally *own, const u32 *bits, u32 count)
{
    (void)count;
    u32 least = own->least;
    u32 greatest = own->greatest;
    FOR_EACH_SAMPLE(i, count) {
        const u32 left_out = type == SAMPLE_F32 && !is_finite(bits[i]) ? 0xffffffffU : 0;
        least = smaller(least, loose_key(bits[i], type) | left_out);
        greatest = larger(greatest, loose_key(bits[i], type) & ~left_out);
    }
    own->least = least;
    own->greatest = greatest;
}

INLINE void add_up_narrow(lane_tally *own, const u32 *bits, u32 count)
{
    (void)count;
    i32 sum = 0;
    FOR_EACH_SAMPLE(i, count) {
        sum += (i32)bits[i];
        own->squares_low += (u64)((i64)(i32)bits[i] * (i32)bits[i]);
    }
    own->sum_low += sum;
}

INLINE void add_up_wide(lane_tally *own, const u32 *bits, u32 count, u32 type)
{
    (void)count;
    const u32 signs = type == SAMPLE_I32 ? 0xffffffffU : 0;
    FOR_EACH_SAMPLE(i, count) {
        const u32 sign = (u32)((i32)bits[i] >> 31) & signs;
        const u32 size = (bits[i] ^ sign) - sign;
        const u64 square = (u64)size * size;
        own->sum_low += bits[i];
        own->sum_high += (i32)sign;
        own->squares_low += (u32)square;
        own->squares_high += square >> 32;
    }
}

/* `top` is the exponent of the largest magnitude. */
INLINE void add_up_floats(lane_tally *own, const u32 *bits, u32 count, u32 top)
{
    (void)count;
    FOR_EACH_SAMPLE(i, count) {
        const u32 exponent = (u32)exponent_field(bits[i]);
        const u32 counts = exponent - 1 < 254 ? 0xffffffffU : 0;
        const u32 size = significand_of(bits[i]) & counts;
        const u64 down = smaller(top - exponent, 63);
        const u64 twice_down = smaller(2 * (top - exponent), 63);
        const u64 sign = (u64)(i64)((i32)bits[i] >> 31);
        const u64 value = (((u64)size << SUM_FRACTION_BITS >> down) ^ sign) - sign;
        const u64 square = (u64)size * size << SQUARES_FRACTION_BITS >> twice_down;
        own->sum_low += (u32)value;
        own->sum_high += (i32)(value >> 32);
        own->squares_low += (u32)square;
        own->squares_high += square >> 32;
        own->skipped += exponent == 255;
    }
}

INLINE u32 top_exponent(GLOBAL const tally *total)
{
    return larger((u32)exponent_field(sample_of_key(~total->inverted_least, SAMPLE_F32)),
                  (u32)exponent_field(sample_of_key(total->greatest, SAMPLE_F32)));
}

LONG_PHASE lane_tally tally_lane(const tally_params params, const kernel_buffers buffers,
                                 const block own, u32 lane, u32 lanes)
{
    (void)lanes;
    const u32 type = params.grid.type;
    const u32 top = params.finds_extremes ? 0 : top_exponent((GLOBAL const tally *)buffers.at[1]);
    lane_tally sums = {0, 0, 0, 0, 0, 0xffffffffU, 0};
    FOR_EACH_BATCH(own, lane, lanes, x, y) {
        const patch where = patch_at(own, x, y, BATCH_SHIFT, BATCH_ROWS);
        batch samples;
        fetch_batch(&samples, buffers.at[0], params.grid, where);
        spread_batch(&samples, type);
        if (params.finds_extremes) {
            fill_outside(&samples, where, samples.bits[0]);
            BY_ORDER(find_extremes, type, &sums, samples.bits, where.count);
        }
        if (!params.adds_up)
            continue;
        fill_outside(&samples, where, 0);
        if (type == SAMPLE_F32)
            add_up_floats(&sums, samples.bits, where.count, top);
        else if (params.grid.size_shift == 2)
            add_up_wide(&sums, samples.bits, where.count, type);
        else
            add_up_narrow(&sums, samples.bits, where.count);
    }
    return sums;
}

/* Takes one field of every fourth lane into the image's tally. */
INLINE void pass_on(GLOBAL tally *total, SHARED const i64 *values, u32 field, u32 first, u32 lanes)
{
    i64 sum = 0;
    u32 most = 0;
    for (u32 lane = first; lane < lanes; lane += 4) {
        sum += values[lane];
        most = larger(most, (u32)values[lane]);
    }
    if (field >= TALLY_SUMS) {
        if (most)
            global_max(field == TALLY_LEAST ? &total->inverted_least : &total->greatest, most);
    } else if (sum) {
        global_add_wide(&total->sums[field][0], (u32)sum);
        global_add_wide(&total->sums[field][1], (u64)(sum >> 32));
    }
}

KERNEL(tally_samples, tally_params, VALUES_LANES, 4)
{
    SHARED tally_memory *memory = (SHARED tally_memory *)shared;
    const block own = block_for(params.sweep, group);
    FOR_EACH_LANE(lane, lanes) {
        const lane_tally sums = tally_lane(params, buffers, own, lane, lanes);
        memory->of_lanes[TALLY_SUM_LOW][lane] = sums.sum_low;
        memory->of_lanes[TALLY_SUM_HIGH][lane] = sums.sum_high;
        memory->of_lanes[TALLY_SQUARES_LOW][lane] = (i64)sums.squares_low;
        memory->of_lanes[TALLY_SQUARES_HIGH][lane] = (i64)sums.squares_high;
        memory->of_lanes[TALLY_SKIPPED][lane] = sums.skipped;
        memory->of_lanes[TALLY_LEAST][lane] = ~sums.least;
        memory->of_lanes[TALLY_GREATEST][lane] = sums.greatest;
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        if (lane < 4 * TALLY_FIELDS)
            pass_on((GLOBAL tally *)buffers.at[1], memory->of_lanes[lane / 4], lane / 4, lane % 4,
                    lanes);
    }
}

#define NO_BIN 0xffffffffU
#define BIN_FRACTION_BITS 47

typedef struct binning {
    u64 factor; /* bins for each key, in fixed point and rounded up */
    u32 low;
    u32 span;
    u32 last;
} binning;

INLINE binning binning_of(const count_params params, GLOBAL const tally *total)
{
    binning bins;
    bins.low = params.is_tallied[0] ? ~total->inverted_least : params.ends[0];
    const u32 high = params.is_tallied[1] ? total->greatest : params.ends[1];
    /* An end that was given holds against the image's. */
    if (high < bins.low && !params.is_tallied[1])
        bins.low = high;
    bins.span = larger(high, bins.low) - bins.low;
    bins.last = params.bins - 1;
    bins.factor = (((u64)bins.last << BIN_FRACTION_BITS) - 1) / larger(bins.span, 1) + 1;
    return bins;
}

INLINE void bin_keys(u32 type, u32 *bits, u32 count, const binning bins, u32 shift)
{
    (void)count;
    FOR_EACH_SAMPLE(i, count) {
        const u32 above = loose_key(bits[i], type) - bins.low;
        bits[i] = above <= bins.span ? above >> shift : NO_BIN;
    }
}

/* The factor's error can show only in a span of 2^23 or more, and then as one bin too many. */
INLINE void bin_integers(u32 *bits, u32 count, const binning bins, u32 type, bool checks)
{
    (void)count;
    const u32 low = bins.low ^ key_of_sample(0, type);
    FOR_EACH_SAMPLE(i, count) {
        const u32 above = bits[i] - low;
        const u32 scaled =
            (u32)((u64)above * (u32)bins.factor >> 32) + above * (u32)(bins.factor >> 32);
        u32 bin = (scaled + (1U << (BIN_FRACTION_BITS - 33))) >> (BIN_FRACTION_BITS - 32);
        if (checks)
            bin -= (u64)bin * bins.span > (u64)above * bins.last + bins.span / 2;
        bits[i] = above <= bins.span ? bin : NO_BIN;
    }
}

/* In clesperanto's order of operations, scaled where that would overflow. */
INLINE void bin_floats(u32 *bits, u32 count, const binning bins)
{
    (void)count;
    const float low = float_of_bits(sample_of_key(bins.low, SAMPLE_F32));
    const float high = float_of_bits(sample_of_key(bins.low + bins.span, SAMPLE_F32));
    const float scale = high - low > 1e30F ? 1.0F / (4 * MOST_BINS) : 1;
    const float start = -low * scale;
    const float range = multiply_add(high, scale, start);
    const float divisor = range > 0 ? range : 1;
    FOR_EACH_SAMPLE(i, count) {
        const float x = float_of_bits(bits[i]);
        const float place = one_quotient(multiply_add(x, scale, start) * (float)bins.last, divisor);
        const u32 counts = ((x >= low) & (x <= high)) ? 0xffffffffU : 0;
        bits[i] = (u32)(i32)float_of_bits(float_bits(place + 0.5F) & counts) | ~counts;
    }
}

INLINE void count_batch(SHARED u32 *counts, const u32 *bins, u32 count, size_t apart)
{
#if KERNEL_IS_C
    for (size_t i = 0; i < count; i += 4) {
        UNROLL
        for (size_t n = 0; n < 4; n++)
            if (bins[i + n] != NO_BIN)
                shared_add(counts + n * apart + bins[i + n], 1);
    }
#else
    FOR_EACH_SAMPLE(i, count)
        if (bins[i] != NO_BIN)
            shared_add(counts + bins[i], 1);
#endif
}

LONG_PHASE void count_lane(const count_params params, const kernel_buffers buffers,
                           SHARED u32 *counts, const block own, u32 lane, u32 lanes)
{
    (void)lanes;
    const u32 type = params.grid.type;
    const binning bins = binning_of(params, (GLOBAL const tally *)buffers.at[1]);
    GLOBAL u64 *totals = (GLOBAL u64 *)(buffers.at[1] + sizeof(tally));
    /* A processor waits for each addition to a word before it begins the next. */
    const u32 apart = params.copies > 1 ? params.bins : 0;
    FOR_EACH_BATCH(own, lane, lanes, x, y) {
        const patch where = patch_at(own, x, y, BATCH_SHIFT, BATCH_ROWS);
        batch samples;
        u32 *bits = samples.bits;
        fetch_batch(&samples, buffers.at[0], params.grid, where);
        spread_batch(&samples, type);
        if (params.is_by_key) {
            BY_ORDER(bin_keys, type, bits, where.count, bins, params.key_shift);
        } else if (type == SAMPLE_F32) {
            bin_floats(bits, where.count, bins);
        } else if (bins.span >> (BIN_FRACTION_BITS - 1) / 2) {
            bin_integers(bits, where.count, bins, type, true);
        } else {
            bin_integers(bits, where.count, bins, type, false);
        }
        fill_outside(&samples, where, NO_BIN);
        if (params.copies) {
            count_batch(counts, bits, where.count, apart);
        } else {
            FOR_EACH_SAMPLE(i, where.count)
                if (bits[i] != NO_BIN)
                    global_add_wide(totals + bits[i], 1);
        }
    }
}

KERNEL(count_samples, count_params, VALUES_LANES, 4)
{
    SHARED u32 *counts = (SHARED u32 *)shared;
    const block own = block_for(params.sweep, group);
    FOR_EACH_LANE(lane, lanes) {
        for (u32 i = lane; i < params.copies * params.bins; i += lanes)
            counts[i] = 0;
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        count_lane(params, buffers, counts, own, lane, lanes);
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        for (u32 bin = lane; params.copies && bin < params.bins; bin += lanes) {
            u32 sum = 0;
            for (u32 copy = 0; copy < params.copies; copy++)
                sum += counts[copy * params.bins + bin];
            if (sum)
                global_add_wide((GLOBAL u64 *)(buffers.at[1] + sizeof(tally)) + bin, sum);
        }
    }
}

#endif
