/* Extends distances along columns. Each sample is the site of a parabola, and the result is their
 * lower envelope. All of it is in exact integers.
 *
 * A lane to a column would leave a GPU idle, so columns are cut into bands. First a lane finds the
 * envelope of one band's sites, with Meijster's stack. Of two neighbouring sets of sites, the upper
 * is lowest down to some position and the other from there on, so bands join into a binary tree
 * whose nodes hold only that position, found by bisection. Last, a lane makes a band of the result,
 * and goes down the tree again only when it passes such a position. No picture can give a lane
 * more than a few steps for each sample of its band. Rows are the outer loop, so that the CPU goes
 * along them too. */
#ifndef PXL_OPS_DISTANCE_KERNELS_ENVELOPE_H
#define PXL_OPS_DISTANCE_KERNELS_ENVELOPE_H

#include "kernel/maths.h"
#include "ops/distance/distance_interface.h"

#define NO_COST (~(u64)0)

/* An entry of a stack is a site (x), and the first position at which it is lowest (y). A band's
 * stack starts at the place of its first sample, and neighbouring columns' stacks are interleaved.
 */
typedef struct column {
    GLOBAL const u8 *ways;
    GLOBAL u8 *results;
    GLOBAL words2 *entries;
    GLOBAL u32 *depths;    /* of each band's stack */
    GLOBAL u32 *crossings; /* where the node that starts with each band takes over */
    bool is_there;
} column;

INLINE u32 length_of(const envelope_params params)
{
    return (u32)params.to.to[1];
}

INLINE column column_at(const envelope_params params, const kernel_buffers buffers, u64 index)
{
    const u32 padded =
        (u32)(params.to.to[0] - params.to.from[0] - 1) / TILE_STEP * TILE_STEP + TILE_STEP;
    const u64 row = index / padded;
    const i32 x = params.to.from[0] + (i32)(index - row * padded);
    const i32 z = params.to.from[2] + (i32)row;
    GLOBAL words2 *entries = (GLOBAL words2 *)buffers.at[2];
    column own;
    own.is_there = index < params.columns && x < params.to.to[0];
    own.ways = buffers.at[0] + place_in(params.from, x, 0, z);
    own.results = buffers.at[1] + place_in(params.to, x, 0, z);
    own.entries = entries + index / TILE_STEP * TILE_STEP * length_of(params) + index % TILE_STEP;
    own.depths = (GLOBAL u32 *)(entries + params.columns * length_of(params)) + index;
    own.crossings = own.depths + params.columns * params.bands;
    return own;
}

INLINE u32 way_at(const envelope_params params, const column own, u32 site)
{
    return *(GLOBAL const u32 *)(own.ways + site * params.from.pitch);
}

INLINE GLOBAL words2 *entry_at(const column own, u32 place)
{
    return own.entries + (u64)place * TILE_STEP;
}

INLINE u64 cost_of_way(const envelope_params params, u32 way)
{
    const u32 low = way & ((1U << params.low_bits) - 1);
    const u32 high = way >> params.low_bits;
    return (u64)low * low * params.weights[0] + (u64)high * high * params.weights[1];
}

INLINE u64 cost_of_steps(const envelope_params params, u32 site, u32 position)
{
    const i64 steps = (i32)(position - site);
    return (u64)(steps * steps) * params.weights[2];
}

typedef struct stack {
    u64 cost; /* these three are of the top */
    u32 site;
    u32 start;
    u32 depth;
} stack;

INLINE stack pushed(const envelope_params params, const column own, u32 bottom, stack top, u32 site,
                    u32 way)
{
    const u64 cost = cost_of_way(params, way);
    while (top.depth > 0 && top.cost + cost_of_steps(params, top.site, top.start) >
                                cost + cost_of_steps(params, site, top.start)) {
        if (--top.depth == 0)
            break;
        const words2 below = *entry_at(own, bottom + top.depth - 1);
        top.site = below.x;
        top.start = below.y;
        top.cost = cost_of_way(params, way_at(params, own, below.x));
    }
    u64 start = 0;
    if (top.depth > 0) {
        const u64 apart = (site - top.site) * params.weights[2];
        start = 1 + (cost - top.cost + apart * (site + top.site)) / (2 * apart);
    }
    if (start >= length_of(params))
        return top;
    words2 entry;
    entry.x = site;
    entry.y = (u32)start;
    *entry_at(own, bottom + top.depth) = entry;
    const stack grown = {cost, site, entry.y, top.depth + 1};
    return grown;
}

/* Groups take neighbouring columns first, and then the next band or node. */
typedef struct column_group {
    u64 first;
    u32 band;
} column_group;

INLINE column_group column_group_of(const envelope_params params, u32 group)
{
    const u32 across = (u32)((params.columns + DISTANCE_ITEMS - 1) / DISTANCE_ITEMS);
    const column_group found = {(u64)(group % across) * DISTANCE_ITEMS, group / across};
    return found;
}

KERNEL(distance_stack, envelope_params, KERNEL_MAX_LANES, 4)
{
    const column_group at = column_group_of(params, group);
    const u32 bottom = at.band << params.band_shift;
    const u32 end = smaller(bottom + (1U << params.band_shift), length_of(params));
    column own[LANE_COPIES];
    stack tops[LANE_COPIES];
    u32 coming[LANE_COPIES];
    for (u32 first = 0; first < DISTANCE_ITEMS; first += lanes) {
        FOR_EACH_LANE(lane, lanes) {
            const stack empty = {0, 0, 0, 0};
            const column made = column_at(params, buffers, at.first + first + lane);
            own[LANE_COPY(lane)] = made;
            tops[LANE_COPY(lane)] = empty;
            coming[LANE_COPY(lane)] = made.is_there ? way_at(params, made, bottom) : NO_WAY;
        }
        for (u32 site = bottom; site < end; site++) {
            FOR_EACH_LANE(lane, lanes) {
                if (first + lane >= DISTANCE_ITEMS || !own[LANE_COPY(lane)].is_there)
                    continue;
                const u32 way = coming[LANE_COPY(lane)];
                if (site + 1 < end)
                    coming[LANE_COPY(lane)] = way_at(params, own[LANE_COPY(lane)], site + 1);
                if (way != NO_WAY)
                    tops[LANE_COPY(lane)] = pushed(params, own[LANE_COPY(lane)], bottom,
                                                   tops[LANE_COPY(lane)], site, way);
            }
        }
        FOR_EACH_LANE(lane, lanes) {
            if (first + lane < DISTANCE_ITEMS && own[LANE_COPY(lane)].is_there)
                own[LANE_COPY(lane)].depths[at.band * params.columns] = tops[LANE_COPY(lane)].depth;
        }
    }
}

/* The entry that is lowest at some position. Its stack has the lowest until `limit`. */
typedef struct winner {
    u32 place;
    u32 end; /* of its stack; as `place`, if there is no site at all */
    u32 limit;
} winner;

INLINE winner winner_among(const envelope_params params, const column own, u32 band, u32 span,
                           u32 position)
{
    winner found;
    found.limit = length_of(params);
    for (u32 step = span / 2; step > 0; step /= 2) {
        if (band + step >= params.bands)
            continue;
        const u32 crossing = own.crossings[(band + step) * params.columns];
        if (position >= crossing)
            band += step;
        else
            found.limit = smaller(found.limit, crossing);
    }
    u32 count = own.depths[band * params.columns];
    found.place = band << params.band_shift;
    found.end = found.place + count;
    for (; count > 1; count -= count / 2)
        if (entry_at(own, found.place + count / 2)->y <= position)
            found.place += count / 2;
    return found;
}

INLINE u64 lowest_among(const envelope_params params, const column own, u32 band, u32 span,
                        u32 position)
{
    const winner found = winner_among(params, own, band, span, position);
    if (found.place == found.end)
        return NO_COST;
    const u32 site = entry_at(own, found.place)->x;
    return cost_of_way(params, way_at(params, own, site)) + cost_of_steps(params, site, position);
}

LONG_PHASE void join_halves(const envelope_params params, const column own, u32 band)
{
    const u32 span = params.span / 2;
    u32 low = 0;
    for (u32 high = length_of(params); low < high;) {
        const u32 middle = (low + high) / 2;
        if (lowest_among(params, own, band + span, span, middle) <
            lowest_among(params, own, band, span, middle))
            high = middle;
        else
            low = middle + 1;
    }
    own.crossings[(band + span) * params.columns] = low;
}

KERNEL(distance_join, envelope_params, KERNEL_MAX_LANES, 4)
{
    const column_group at = column_group_of(params, group);
    FOR_EACH_LANE(lane, lanes) {
        for (u32 nth = lane; nth < DISTANCE_ITEMS; nth += lanes) {
            const column own = column_at(params, buffers, at.first + nth);
            if (own.is_there)
                join_halves(params, own, at.band * params.span);
        }
    }
}

/* The root is corrected for all that floats lose on the way, so that it is rounded once. */
INLINE float distance_of(const envelope_params params, u64 cost)
{
    if (cost == 0 || (cost < 1 << 24 && params.unit == 1 && params.excess == 0))
        return exact_square_root((float)(i32)cost);
    const float rough = (float)(i64)cost;
    const float root = exact_square_root(rough);
    const float missing = multiply_add(-root, root, rough) + (float)((i64)cost - (i64)rough);
    const float small =
        multiply_add(exact_divide(missing, root + root), params.unit, root * params.excess);
    return multiply_add(root, params.unit, small);
}

typedef struct follower {
    u64 cost;
    winner found;
    u32 site;
    u32 way;
    u32 until;
} follower;

INLINE follower follow(const envelope_params params, const column own, winner found, u32 position)
{
    if (position < found.limit)
        found.place++;
    else
        found = winner_among(params, own, 0, params.span, position);
    follower next = {0, found, 0, NO_WAY, found.limit};
    if (found.place == found.end)
        return next;
    next.site = entry_at(own, found.place)->x;
    next.way = way_at(params, own, next.site);
    next.cost = cost_of_way(params, next.way);
    if (found.place + 1 < found.end)
        next.until = smaller(found.limit, entry_at(own, found.place + 1)->y);
    return next;
}

INLINE u32 result_at(const envelope_params params, const follower lowest, u32 position)
{
    if (lowest.way == NO_WAY)
        return params.is_last ? INFINITY_BITS : NO_WAY;
    if (!params.is_last)
        return lowest.way | magnitude((i32)(position - lowest.site)) << params.low_bits;
    return float_bits(
        distance_of(params, lowest.cost + cost_of_steps(params, lowest.site, position)));
}

KERNEL(distance_follow, envelope_params, KERNEL_MAX_LANES, 4)
{
    const column_group at = column_group_of(params, group);
    const u32 top = at.band << params.band_shift;
    const u32 end = smaller(top + (1U << params.band_shift), length_of(params));
    column own[LANE_COPIES];
    follower followers[LANE_COPIES];
    for (u32 first = 0; first < DISTANCE_ITEMS; first += lanes) {
        FOR_EACH_LANE(lane, lanes) {
            const follower lost = {0, {0, 0, 0}, 0, 0, 0};
            own[LANE_COPY(lane)] = column_at(params, buffers, at.first + first + lane);
            followers[LANE_COPY(lane)] = lost;
        }
        for (u32 position = top; position < end; position++) {
            FOR_EACH_LANE(lane, lanes) {
                if (first + lane >= DISTANCE_ITEMS || !own[LANE_COPY(lane)].is_there)
                    continue;
                if (position >= followers[LANE_COPY(lane)].until)
                    followers[LANE_COPY(lane)] = follow(params, own[LANE_COPY(lane)],
                                                        followers[LANE_COPY(lane)].found, position);
                *(GLOBAL u32 *)(own[LANE_COPY(lane)].results + position * params.to.pitch) =
                    result_at(params, followers[LANE_COPY(lane)], position);
            }
        }
    }
}

#endif
