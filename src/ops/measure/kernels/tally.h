/* Gathering each label's record, at a cost that depends on its outline and not on its area.
 *
 * A lane walks down a column, so that a warp reads whole lines of memory, and keeps the run of one
 * label in registers; along a run only the intensities need any arithmetic. A run that ends goes
 * into the group's small hash table, and each label there goes into its record once, at the end. So
 * ten huge labels do not fight over their records, and a million small ones need not be sorted. On
 * the CPU the lines are rows. Everything is an integer, so no order matters. */
#ifndef PXL_OPS_MEASURE_KERNELS_TALLY_H
#define PXL_OPS_MEASURE_KERNELS_TALLY_H

#include "ops/measure/kernels/index.h"

#define CHUNK 8
#define MOST_PROBES 6
/* A wide sum is two words that never carry: a block has at most 2^13 runs. */
#define LIMB_BITS 19

enum piece_field {
    FIELD_ID,
    FIELD_AMOUNT,
    FIELD_LINE_SUM,
    FIELD_STEP_SUM,
    FIELD_INVERTED_LOW_LINE,
    FIELD_HIGH_LINE,
    FIELD_INVERTED_LOW_STEP,
    FIELD_HIGH_STEP,
    FIELD_INVERTED_LEAST,
    FIELD_MOST,
    FIELD_LIMBS,
    FIELD_COUNT = FIELD_LIMBS + 2 * SUM_COUNT,
};

/* A part of a label, in the coordinates of its block. */
typedef struct piece {
    u32 fields[FIELD_COUNT];
} piece;

typedef struct run {
    u32 id;
    u32 start;
    u32 peak;
    u32 least;
    u32 most;
    u64 sums[SUM_COUNT];
} run;

typedef struct tally_block {
    i32 x;
    i32 y;
    i32 z;
    u32 lines;
    u32 steps;
} tally_block;

INLINE u32 field_count(u32 gathers)
{
    return BLOCK_FIELDS(gathers);
}

INLINE u32 exponent_of(u32 bits)
{
    return larger(bits >> 23 & 255, 1);
}

INLINE u64 fixed_point_of(u32 bits, u32 peak)
{
    const u32 mantissa = (bits & 0x7fffff) | (bits & 0x7f800000 ? 0x800000 : 0);
    const u64 size = (u64)mantissa << 39 >> smaller(peak - exponent_of(bits), 63);
    return (bits & SIGN_BIT ? 0 - size : size) ^ (u64)SIGN_BIT << 32;
}

/* `lift` takes a signed integer to its term. */
INLINE run with_sample(run now, u32 bits, u32 lift, u32 gathers)
{
    if (gathers & GATHER_PEAK)
        now.most = larger(now.most, exponent_of(bits));
    if (!(gathers & GATHER_SUMS))
        return now;
    u32 term = bits + lift;
    const u32 key = gathers & GATHER_FRACTION ? key_of_sample(bits, SAMPLE_F32) : term;
    now.least = smaller(now.least, key);
    now.most = larger(now.most, key);
    if (gathers & GATHER_FRACTION) {
        const u64 fixed = fixed_point_of(bits, now.peak);
        term = (u32)(fixed >> 32);
        now.sums[SUM_FRACTIONS] += (u32)fixed;
    }
    const u64 square = (u64)term * term;
    now.sums[SUM_TERMS] += term;
    now.sums[SUM_SQUARES_LOW] += gathers & GATHER_WIDE ? (u32)square : square;
    now.sums[SUM_SQUARES_HIGH] += gathers & GATHER_WIDE ? square >> 32 : 0;
    return now;
}

INLINE piece piece_of(const run ended, u32 line, u32 end, u32 gathers)
{
    const u32 length = end - ended.start;
    piece made;
    made.fields[FIELD_ID] = ended.id;
    made.fields[FIELD_AMOUNT] = gathers & GATHER_PEAK ? ended.most : length;
    made.fields[FIELD_LINE_SUM] = length * line;
    made.fields[FIELD_STEP_SUM] = length * (ended.start + end - 1) / 2;
    made.fields[FIELD_INVERTED_LOW_LINE] = ~line;
    made.fields[FIELD_HIGH_LINE] = line;
    made.fields[FIELD_INVERTED_LOW_STEP] = ~ended.start;
    made.fields[FIELD_HIGH_STEP] = end - 1;
    made.fields[FIELD_INVERTED_LEAST] = ~ended.least;
    made.fields[FIELD_MOST] = ended.most;
    UNROLL
    for (u32 i = 0; i < SUM_COUNT; i++) {
        /* The terms of 16-bit samples come to less than a word. */
        const bool is_split = i != SUM_TERMS || gathers & GATHER_WIDE;
        const u32 high = is_split ? (u32)(ended.sums[i] >> LIMB_BITS) : 0;
        made.fields[FIELD_LIMBS + 2 * i] = (u32)ended.sums[i] - (high << LIMB_BITS);
        made.fields[FIELD_LIMBS + 2 * i + 1] = high;
    }
    return made;
}

INLINE void add_extent(GLOBAL label_record *record, u32 axis, u32 origin, u32 area, u32 sum,
                       u32 inverted_low, u32 high)
{
    global_add_wide(&record->coordinate_sums[axis], (u64)origin * area + sum);
    global_max(&record->inverted_low[axis], inverted_low - origin);
    global_max(&record->high[axis], origin + high);
}

INLINE void add_to_record(const label_params params, const kernel_buffers buffers,
                          const tally_block block, const piece part, u32 gathers)
{
    const u64 row = row_of(params, buffers, part.fields[FIELD_ID]);
    GLOBAL label_record *record =
        (GLOBAL label_record *)(buffers.at[BUFFER_RECORDS] + row * params.record_bytes);
    const u32 amount = part.fields[FIELD_AMOUNT];
    global_max(&record->id, part.fields[FIELD_ID]);
    if (gathers & GATHER_PEAK)
        global_max(&record->amount, amount);
    else
        global_add(&record->amount, amount);
    if (gathers & GATHER_SHAPE) {
        const u32 across = params.lines_are_rows;
        add_extent(record, across, (u32)(across ? block.y : block.x), amount,
                   part.fields[FIELD_LINE_SUM], part.fields[FIELD_INVERTED_LOW_LINE],
                   part.fields[FIELD_HIGH_LINE]);
        add_extent(record, 1 - across, (u32)(across ? block.x : block.y), amount,
                   part.fields[FIELD_STEP_SUM], part.fields[FIELD_INVERTED_LOW_STEP],
                   part.fields[FIELD_HIGH_STEP]);
        add_extent(record, 2, (u32)block.z, amount, 0, ~0U, 0);
    }
    if (!(gathers & GATHER_SUMS))
        return;
    global_max(&record->inverted_least, part.fields[FIELD_INVERTED_LEAST]);
    global_max(&record->most, part.fields[FIELD_MOST]);
    UNROLL
    for (u32 i = 0; FIELD_LIMBS + 2 * i < field_count(gathers); i++) {
        const u64 sum = part.fields[FIELD_LIMBS + 2 * i] +
                        ((u64)part.fields[FIELD_LIMBS + 2 * i + 1] << LIMB_BITS);
        if (sum)
            global_add_wide(&record->sums[i], sum);
    }
}

/* False if the table has no room for it. */
INLINE bool add_to_table(SHARED u32 *table, const piece part, u32 gathers)
{
    const u32 id = part.fields[FIELD_ID];
    u32 slot = id * 0x9e3779b1U / (0xffffffffU / BLOCK_SLOTS + 1);
    NO_UNROLL
    for (u32 probes = 1;; probes++) {
        u32 owner = shared_peek(&table[slot]);
        if (owner == 0)
            owner = shared_compare_swap(&table[slot], 0, id);
        if (owner == 0 || owner == id)
            break;
        if (probes == MOST_PROBES)
            return false;
        slot = (slot + probes) % BLOCK_SLOTS;
    }
    UNROLL
    for (u32 field = FIELD_AMOUNT; field < field_count(gathers); field++) {
        SHARED u32 *word = &table[field * BLOCK_SLOTS + slot];
        if (gathers & GATHER_PEAK || (field >= FIELD_INVERTED_LOW_LINE && field <= FIELD_MOST))
            shared_max(word, part.fields[field]);
        else if (field < FIELD_LIMBS || part.fields[field])
            shared_add(word, part.fields[field]);
    }
    return true;
}

typedef struct chunk {
    u32 bits[CHUNK];
} chunk;

/* The loads of one type stand together, so that all are in flight at once. */
INLINE chunk load_chunk(GLOBAL const u8 *at, i64 stride, u32 type)
{
    chunk loaded = {{0}};
    UNROLL
    for (u32 each = SAMPLE_U8; each <= SAMPLE_U32; each++) {
        if (each != smaller(type, SAMPLE_U32))
            continue;
        UNROLL
        for (i32 i = 0; i < CHUNK; i++)
            loaded.bits[i] = load_bits(at + i * stride, each);
    }
    return loaded;
}

INLINE bool is_uniform(const chunk ids)
{
    u32 differences = 0;
    UNROLL
    for (u32 i = 1; i < CHUNK; i++)
        differences |= ids.bits[i] ^ ids.bits[0];
    return differences == 0;
}

INLINE run run_from(u32 id, u32 step)
{
    const run fresh = {id, step, 0, ~0U, 0, {0, 0, 0, 0}};
    return fresh;
}

/* Whole chunks of one label are unrolled, and others go a step at a time. The step past the last is
 * background, which ends the last run. */
INLINE void tally_line(const label_params params, const kernel_buffers buffers,
                       const tally_block block, SHARED u32 *table, u32 line, u32 gathers)
{
    const bool is_row = params.lines_are_rows;
    const bool reads_other = gathers & (GATHER_SUMS | GATHER_PEAK);
    const u32 type = gathers & (GATHER_WIDE | GATHER_PEAK) ? SAMPLE_U32 : params.other.type;
    const u32 lift = type == SAMPLE_I16 ? 32768 : params.other.type == SAMPLE_I32 ? SIGN_BIT : 0;
    const i32 x = block.x + (i32)(is_row ? 0 : line);
    const i32 y = block.y + (i32)(is_row ? line : 0);
    const i64 id_stride = is_row ? 1 << params.labels.size_shift : params.labels.pitch;
    const i64 stride = is_row ? 1 << params.other.size_shift : params.other.pitch;
    GLOBAL const u8 *ids = buffers.at[BUFFER_LABELS] + place_in(params.labels, x, y, block.z);
    GLOBAL const u8 *samples =
        reads_other ? buffers.at[BUFFER_OTHER] + place_in(params.other, x, y, block.z) : ids;
    run now = run_from(0, 0);
    NO_UNROLL
    for (u32 first = 0; first <= block.steps; first += CHUNK) {
        chunk held = {{0}};
        chunk values = {{0}};
        const bool is_whole = first + CHUNK <= block.steps;
        if (is_whole)
            held = load_chunk(ids + first * id_stride, id_stride, params.labels.type);
        if (is_whole && reads_other)
            values = load_chunk(samples + first * stride, stride, type);
        const bool is_plain = is_whole && is_uniform(held);
        const u32 last = is_plain ? first : smaller(first + CHUNK - 1, block.steps);
        NO_UNROLL
        for (u32 step = first; step <= last; step++) {
            u32 id = held.bits[0];
            if (!is_plain)
                id = step < block.steps ? load_bits(ids + step * id_stride, params.labels.type) : 0;
            if (id != now.id) {
                const piece part = piece_of(now, line, step, gathers);
                if (now.id && !add_to_table(table, part, gathers))
                    add_to_record(params, buffers, block, part, gathers);
                now = run_from(id, step);
                if (gathers & GATHER_FRACTION && id)
                    now.peak = answer_for(params, buffers, id);
            }
            if (!is_plain && id && reads_other)
                now = with_sample(now, load_bits(samples + step * stride, type), lift, gathers);
        }
        if (!is_plain || !now.id)
            continue;
        UNROLL
        for (u32 i = 0; i < CHUNK; i++)
            now = with_sample(now, values.bits[i], lift, gathers);
    }
}

INLINE tally_block tally_block_of(const label_params params, u32 group)
{
    const tile_sweep sweep = params.sweep;
    const bool is_row = params.lines_are_rows;
    const u32 width = is_row ? BLOCK_STEPS : BLOCK_LINES;
    const u32 height = is_row ? BLOCK_LINES : BLOCK_STEPS;
    const u32 band = group / sweep.blocks_across;
    tally_block block;
    block.x = sweep.from[0] + (i32)(group % sweep.blocks_across * width);
    block.y = sweep.from[1] + (i32)(band % sweep.blocks_down * height);
    block.z = sweep.from[2] + (i32)(band / sweep.blocks_down);
    const u32 columns = smaller(width, (u32)(sweep.to[0] - block.x));
    const u32 rows = smaller(height, (u32)(sweep.to[1] - block.y));
    block.lines = is_row ? rows : columns;
    block.steps = is_row ? columns : rows;
    return block;
}

INLINE void tally(const label_params params, const kernel_buffers buffers, u32 group, u32 lanes,
                  SHARED u32 *table, u32 gathers)
{
    const tally_block block = tally_block_of(params, group);
    FOR_EACH_LANE(lane, lanes) {
        const words4 zeros = {0, 0, 0, 0};
        for (u32 i = lane; i < field_count(gathers) * BLOCK_SLOTS / 4; i += lanes)
            ((SHARED words4 *)table)[i] = zeros;
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        NO_UNROLL
        for (u32 line = lane; line < block.lines; line += lanes)
            tally_line(params, buffers, block, table, line, gathers);
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        NO_UNROLL
        for (u32 slot = lane; slot < BLOCK_SLOTS; slot += lanes) {
            if (!table[slot])
                continue;
            piece part = {{0}};
            UNROLL
            for (u32 field = 0; field < field_count(gathers); field++)
                part.fields[field] = table[field * BLOCK_SLOTS + slot];
            add_to_record(params, buffers, block, part, gathers);
        }
    }
}

KERNEL(tally_areas, label_params, BLOCK_LINES, 8)
{
    tally(params, buffers, group, lanes, (SHARED u32 *)shared, GATHER_AREA);
}

KERNEL(tally_peaks, label_params, BLOCK_LINES, 8)
{
    tally(params, buffers, group, lanes, (SHARED u32 *)shared, GATHER_PEAK);
}

KERNEL(tally_shapes, label_params, BLOCK_LINES, 8)
{
    tally(params, buffers, group, lanes, (SHARED u32 *)shared, TALLY_SHAPES);
}

KERNEL(tally_narrow, label_params, BLOCK_LINES, 8)
{
    tally(params, buffers, group, lanes, (SHARED u32 *)shared, TALLY_NARROW);
}

KERNEL(tally_wide, label_params, BLOCK_LINES, 8)
{
    tally(params, buffers, group, lanes, (SHARED u32 *)shared, TALLY_WIDE);
}

KERNEL(tally_floats, label_params, BLOCK_LINES, 6)
{
    tally(params, buffers, group, lanes, (SHARED u32 *)shared, TALLY_FLOATS);
}

#endif
