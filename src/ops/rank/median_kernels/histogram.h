/* The median of a large window, at about the cost of its section.
 *
 * A group slides one window along an axis, and its lanes share out the window's columns. It keeps
 * a histogram for each byte of the key, of the keys whose higher bytes are the median's. A step
 * only adds and removes the two ends of each column. A histogram is counted afresh when the bytes
 * above it change, which the median of a large window does seldom, except in 32 bits. Samples that
 * a border repeats are read once, and given a weight. */
#ifndef PXL_OPS_RANK_MEDIAN_KERNELS_HISTOGRAM_H
#define PXL_OPS_RANK_MEDIAN_KERNELS_HISTOGRAM_H

#include "ops/rank/common_interface.h"

/* One thread is quicker without taking turns as many. */
#define WORKERS(lanes) (KERNEL_IS_C ? 1 : (lanes))

/* The x, y and z of its middle are the inner, sliding and outer coordinates. */
typedef struct sliding_window {
    GLOBAL const u8 *from;
    GLOBAL const i16 *reaches;
    SHARED u32 *histograms;
    corner middle;
    u32 median; /* as far as it is known */
} sliding_window;

/* What a key is xored with, in its own width. */
INLINE u32 narrow_flip(u32 type)
{
    return type == SAMPLE_I16 ? 0x8000 : type == SAMPLE_I32 ? SIGN_BIT : 0;
}

INLINE u32 key_in(const histogram_params params, GLOBAL const u8 *column, i32 along, u32 type)
{
    const u32 bits = load_bits(column + along * params.along.from_step, type);
    return type == SAMPLE_F32 ? key_of_sample(bits, type) : bits ^ narrow_flip(params.type);
}

/* How many of a box's coordinates come to `at` when they are clamped. Do not pass the result of
 * clamped(): for Hopper, ptxas 13.0 gets the comparison of that with its upper bound wrong. */
INLINE u32 repeats(const histogram_axis axis, i32 middle, i32 at)
{
    const i32 last = at == axis.highest ? middle + axis.radius : at;
    return (u32)(last - (at == 0 ? middle - axis.radius : at) + 1);
}

/* Whether they agree above the byte that is `level` from the bottom. */
INLINE bool agree_above(u32 a, u32 b, u32 level)
{
    return (a ^ b) >> 8 * level < 256;
}

INLINE SHARED u32 *bin_of(const sliding_window window, u32 key, u32 level)
{
    return window.histograms + (level * HISTOGRAM_WORDS + (key >> 8 * level & 255));
}

INLINE void slide_column(const histogram_params params, const sliding_window window,
                         GLOBAL const u8 *column, i32 reach, u32 weight, u32 type)
{
    const i32 middle = window.middle.y;
    const u32 leaving = key_in(params, column, later(middle - reach - 1, 0), type);
    const u32 entering =
        key_in(params, column, earlier(middle + reach, params.along.highest), type);
    UNROLL
    for (u32 level = 0; level < 1U << size_shift_of(type); level++) {
        /* In a smooth image, all lanes would otherwise queue for one bin. */
        if (!KERNEL_IS_C && (leaving ^ entering) >> 8 * level == 0)
            break;
        const u32 removed = agree_above(leaving, window.median, level) ? weight : 0;
        const u32 added = agree_above(entering, window.median, level) ? weight : 0;
        if (KERNEL_IS_C || removed)
            shared_add(bin_of(window, leaving, level), 0 - removed);
        if (KERNEL_IS_C || added)
            shared_add(bin_of(window, entering, level), added);
    }
}

INLINE void count_key(const sliding_window window, u32 key, u32 weight, u32 level)
{
    if (weight && agree_above(key, window.median, level))
        shared_add(bin_of(window, key, level), weight);
}

INLINE void recount_column(const histogram_params params, const sliding_window window,
                           GLOBAL const u8 *column, i32 reach, u32 weight, u32 level, u32 type)
{
    const i32 first = later(window.middle.y - reach, 0);
    const i32 last = earlier(window.middle.y + reach, params.along.highest);
    for (i32 at = first; at <= last; at++)
        count_key(window, key_in(params, column, at, type), weight, level);
    const u32 before = (u32)(first - (window.middle.y - reach));
    const u32 after = (u32)(window.middle.y + reach - last);
    if (before | after) {
        count_key(window, key_in(params, column, first, type), weight * before, level);
        count_key(window, key_in(params, column, last, type), weight * after, level);
    }
}

/* A box's columns are visited where they are in the image, and a sphere's wherever they are. */
INLINE i32 first_visit(const histogram_params params, const histogram_axis axis, i32 middle)
{
    return params.is_sphere ? middle - axis.radius : later(middle - axis.radius, 0);
}

INLINE i32 last_visit(const histogram_params params, const histogram_axis axis, i32 middle)
{
    return params.is_sphere ? middle + axis.radius : earlier(middle + axis.radius, axis.highest);
}

/* Slides a worker's columns, or counts them into the histogram of `level`. */
INLINE void visit_columns(const histogram_params params, const sliding_window window, u32 worker,
                          u32 workers, bool slides, u32 level, u32 type)
{
    const corner middle = window.middle;
    const i32 left = first_visit(params, params.inner, middle.x);
    const i32 front = first_visit(params, params.outer, middle.z);
    const u32 width = (u32)(last_visit(params, params.inner, middle.x) - left + 1);
    const u32 depth = (u32)(last_visit(params, params.outer, middle.z) - front + 1);
    u32 nth = worker;
    for (u32 slice = 0; slice < depth; slice++, nth -= width) {
        const i32 z = clamped(front + (i32)slice, 0, params.outer.highest);
        const u32 slices = repeats(params.outer, middle.z, front + (i32)slice);
        for (; nth < width; nth += workers) {
            const i32 x = clamped(left + (i32)nth, 0, params.inner.highest);
            GLOBAL const u8 *column =
                window.from + z * params.outer.from_step + x * params.inner.from_step;
            i32 reach = params.along.radius;
            u32 weight = 1;
            if (params.is_sphere)
                reach = window.reaches[slice * width + nth];
            else
                weight = slices * repeats(params.inner, middle.x, left + (i32)nth);
            if (reach >= 0 && slides)
                slide_column(params, window, column, reach, weight, type);
            else if (reach >= 0)
                recount_column(params, window, column, reach, weight, level, type);
        }
    }
}

/* Which of 16 bins holds `rank`, which becomes the rank within that bin. */
INLINE u32 find_bin(SHARED const u32 *bins, u32 *rank)
{
    u32 sum = 0;
    u32 before = 0;
    u32 found = 0;
    UNROLL
    for (u32 i = 0; i < HISTOGRAM_COARSE_BINS - 1; i++) {
        sum += bins[i];
        before = sum <= *rank ? sum : before;
        found += sum <= *rank;
    }
    *rank -= before;
    return found;
}

INLINE u32 sum_of_bins(SHARED const words4 *bins)
{
    u32 sum = 0;
    UNROLL
    for (u32 i = 0; i < HISTOGRAM_COARSE_BINS / 4; i++)
        sum += bins[i].x + bins[i].y + bins[i].z + bins[i].w;
    return sum;
}

INLINE u32 find_median(const histogram_params params, sliding_window window, bool is_first,
                       u32 workers, u32 type)
{
    const u32 previous = window.median;
    u32 rank = params.rank;
    window.median = 0;
    NO_UNROLL
    for (u32 level = 1U << size_shift_of(type); level-- > 0;) {
        SHARED u32 *bins = bin_of(window, 0, level);
        if (is_first || !agree_above(window.median, previous, level)) {
            FOR_EACH_LANE(lane, workers)
                for (u32 i = lane; i < HISTOGRAM_BINS; i += workers)
                    bins[i] = 0;
            group_barrier();
            FOR_EACH_LANE(lane, workers)
                visit_columns(params, window, lane, workers, false, level, type);
            group_barrier();
        }
        FOR_EACH_LANE(lane, workers)
            for (u32 i = lane; i < HISTOGRAM_COARSE_BINS; i += workers)
                bins[HISTOGRAM_BINS + i] = sum_of_bins((SHARED const words4 *)bins + (u64)4 * i);
        group_barrier();
        const u32 coarse = find_bin(bins + HISTOGRAM_BINS, &rank) * HISTOGRAM_COARSE_BINS;
        window.median |= (coarse + find_bin(bins + coarse, &rank)) << 8 * level;
    }
    group_barrier();
    return window.median;
}

/* `type` is unsigned, or a float. */
INLINE void slide_window(const histogram_params params, u32 group, u32 workers, SHARED void *shared,
                         const kernel_buffers buffers, u32 type)
{
    const u32 line = group / (u32)params.inner.count;
    const i32 x = (i32)(group % (u32)params.inner.count);
    const i32 z = (i32)(line % (u32)params.outer.count);
    const i32 first = (i32)(line / (u32)params.outer.count) * params.run;
    GLOBAL u8 *to =
        buffers.at[1] + params.to_origin + x * params.inner.to_step + z * params.outer.to_step;
    sliding_window window;
    window.from = buffers.at[0] + params.from_origin;
    window.reaches = (GLOBAL const i16 *)buffers.at[2];
    window.histograms = (SHARED u32 *)shared;
    window.middle.x = params.inner.first + x;
    window.middle.z = params.outer.first + z;
    window.median = 0;
    for (i32 y = first; y < earlier(first + params.run, params.along.count); y++) {
        window.middle.y = params.along.first + y;
        FOR_EACH_LANE(lane, workers)
            if (y > first)
                visit_columns(params, window, lane, workers, true, 0, type);
        group_barrier();
        window.median = find_median(params, window, y == first, workers, type);
        const u32 key = window.median ^ narrow_flip(params.type);
        FOR_EACH_LANE(lane, workers)
            if (lane == 0)
                store_bits(to + y * params.along.to_step, sample_of_key(key, type), type);
    }
}

KERNEL(histogram_of_bytes, histogram_params, RANK_LANES, 4)
{
    slide_window(params, group, WORKERS(lanes), shared, buffers, SAMPLE_U8);
}

KERNEL(histogram_of_halves, histogram_params, RANK_LANES, 4)
{
    slide_window(params, group, WORKERS(lanes), shared, buffers, SAMPLE_U16);
}

KERNEL(histogram_of_words, histogram_params, RANK_LANES, 4)
{
    slide_window(params, group, WORKERS(lanes), shared, buffers, SAMPLE_U32);
}

KERNEL(histogram_of_floats, histogram_params, RANK_LANES, 4)
{
    slide_window(params, group, WORKERS(lanes), shared, buffers, SAMPLE_F32);
}

#endif
