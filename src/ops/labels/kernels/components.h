/* Connected components, by union-find.
 *
 * The sets are of runs within a word of bits, not of pixels, so there are few of them and a lane
 * finds all of a word's contacts with some shifts. A root is always its set's lowest id, which is
 * its first run in scan order; so counting the roots before it gives an object SciPy's number,
 * however the unions raced. Pixels are touched twice: to be packed, and to be given that number.
 *
 * Most runs just carry on from the row above. Those are linked first, with no atomics, to a head
 * near by. Heads are chained to any earlier neighbour, and the chains folded up. Only then are sets
 * joined, so that few unions are left and all trees are flat; thin lines would otherwise be slow.
 *
 * Buffers: the bits, the parents, each word's heads and then roots, and the count of roots before
 * each group. */
#ifndef PXL_OPS_LABELS_KERNELS_COMPONENTS_H
#define PXL_OPS_LABELS_KERNELS_COMPONENTS_H

#include "ops/labels/kernels/forest.h"

/* A run takes the parent of its first contact in the word above, or else is a head. */
KERNEL(link_runs, components_params, KERNEL_MAX_LANES, 4)
{
    const bit_plane plane = params.plane;
    const forest sets = forest_of(buffers, plane);
    const u32 bands_down = (plane.size[1] + BAND_ROWS - 1) / BAND_ROWS;
    const u32 end = smaller((group + 1) * JOIN_WORDS, plane.across * bands_down * plane.size[2]);
    FOR_EACH_LANE(lane, lanes) {
        for (u32 band = group * JOIN_WORDS + lane; band < end; band += lanes) {
            const u32 row = band / plane.across;
            const u32 top = row % bands_down * BAND_ROWS;
            u32 word =
                (row / bands_down * plane.size[1] + top) * plane.across + band % plane.across;
            u32 above = 0;
            u32 bits = sets.bits[word];
            for (u32 left = smaller(plane.size[1] - top, BAND_ROWS); left > 0;
                 left--, word += plane.across) {
                const u32 below = left > 1 ? sets.bits[word + plane.across] : 0;
                u32 heads = 0;
                for (u32 rest = bits, n = 0; rest; rest ^= first_run(rest), n++) {
                    const u32 id = word << RUN_SHIFT | n;
                    const u32 contacts = contacts_of(first_run(rest), above, params.is_box);
                    *parent_of(sets, id) = contacts
                                               ? *parent_of(sets, run_id(word - plane.across, above,
                                                                         lowest_one(contacts)))
                                               : id;
                    heads |= (u32)!contacts << n;
                }
                ((GLOBAL u32 *)buffers.at[2])[word] = heads;
                above = bits;
                bits = below;
            }
        }
    }
}

/* An earlier run that touches this one in a way that linking did not see, or else `id` itself. */
INLINE u32 earlier_neighbor(const forest sets, const components_params params, u32 word, u32 run,
                            u32 id)
{
    const bit_plane plane = params.plane;
    const u32 row = word / plane.across;
    const u32 y = row % plane.size[1];
    if (run & 1 && word != row * plane.across && sets.bits[word - 1] >> 31)
        return run_id(word - 1, sets.bits[word - 1], SIGN_BIT);
    const bool tops_band = y > 0 && y % BAND_ROWS == 0;
    if (!tops_band && row == y)
        return id;
    const u32 other = word - plane.across * (tops_band ? 1 : plane.size[1]);
    const u32 contacts = contacts_of(run, sets.bits[other], params.is_box);
    return contacts ? run_id(other, sets.bits[other], lowest_one(contacts)) : id;
}

/* Whatever parent the neighbour has just now is a head. */
KERNEL(chain_heads, components_params, KERNEL_MAX_LANES, 8)
{
    const forest sets = forest_of(buffers, params.plane);
    const u32 first = group * JOIN_WORDS;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 word = first + lane; word < smaller(first + JOIN_WORDS, sets.words);
             word += lanes) {
            u32 heads = ((GLOBAL const u32 *)buffers.at[2])[word];
            u32 rest = heads ? sets.bits[word] : 0;
            for (u32 id = word << RUN_SHIFT; heads; heads >>= 1, rest ^= first_run(rest), id++) {
                const u32 neighbor =
                    heads & 1 ? earlier_neighbor(sets, params, word, first_run(rest), id) : id;
                if (neighbor != id)
                    global_poke(parent_of(sets, id), global_glance(parent_of(sets, neighbor)));
            }
        }
    }
}

/* A word, and whether the pixels just beyond its ends are set; those matter only where it reaches
 * that end. */
typedef struct row_word {
    u32 index;
    u32 bits;
    bool has_left;
    bool has_right;
    bool left_is_set;
} row_word;

/* Joins a word's runs to those that they touch in `other`, a word of an earlier row. Contacts are
 * left out where the word to the left has made them, or where they touch `linked`, which are pixels
 * through which the two are joined anyway. So is each run's first, if `was_linked`. */
INLINE void join_rows(const forest sets, const row_word own, u32 other, u32 linked, bool was_linked,
                      bool is_box)
{
    const u32 theirs = sets.bits[other];
    const bool corner_is_set = own.bits & 1 && own.has_left && sets.bits[other - 1] >> 31;
    if (corner_is_set && own.left_is_set && theirs & 1)
        linked |= 1;
    for (u32 rest = theirs ? own.bits : 0, id = own.index << RUN_SHIFT; rest; id++) {
        const u32 run = first_run(rest);
        rest ^= run;
        u32 contacts = contacts_of(run, theirs, is_box);
        contacts ^= was_linked ? first_run(contacts) : 0;
        while (contacts) {
            const u32 contact = first_run(contacts);
            contacts ^= contact;
            if (!(contact & linked))
                unite(sets, id, run_id(other, theirs, lowest_one(contact)));
        }
    }
    if (is_box && corner_is_set && !own.left_is_set && !(theirs & 1))
        unite(sets, own.index << RUN_SHIFT, run_id(other - 1, sets.bits[other - 1], SIGN_BIT));
    if (is_box && own.has_right && (own.bits & ~theirs) >> 31 && sets.bits[other + 1] & 1)
        unite(sets, run_id(own.index, own.bits, SIGN_BIT), (other + 1) << RUN_SHIFT);
}

INLINE void join_word(const forest sets, const components_params params, u32 index, u32 bits)
{
    const bit_plane plane = params.plane;
    const u32 row = index / plane.across;
    const u32 column = index - row * plane.across;
    const u32 y = row % plane.size[1];
    row_word own = {index, bits, column > 0, column + 1 < plane.across, false};
    own.left_is_set = bits & 1 && own.has_left && sets.bits[index - 1] >> 31;
    if (own.left_is_set)
        unite(sets, index << RUN_SHIFT, run_id(index - 1, sets.bits[index - 1], SIGN_BIT));
    const bool has_slice = row != y;
    const u32 behind = index - plane.across * plane.size[1];
    const u32 linked = has_slice && params.is_box ? sets.bits[behind] : 0;
    /* The row behind, the row above, and the two that are diagonally behind. */
    NO_UNROLL
    for (u32 i = has_slice ? 0 : 1; i < (has_slice && params.is_box ? 4U : 2U); i++) {
        const u32 other = i == 0   ? behind
                          : i == 3 ? behind + plane.across
                                   : (i == 1 ? index : behind) - plane.across;
        if (i == 0 || (i == 3 ? y + 1 < plane.size[1] : y > 0))
            join_rows(sets, own, other, i ? linked : 0, i == 1 && y % BAND_ROWS, params.is_box);
    }
}

KERNEL(join_runs, components_params, KERNEL_MAX_LANES, 6)
{
    const forest sets = forest_of(buffers, params.plane);
    const u32 first = group * JOIN_WORDS;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 word = first + lane; word < smaller(first + JOIN_WORDS, sets.words); word += lanes)
            if (sets.bits[word])
                join_word(sets, params, word, sets.bits[word]);
    }
}

/* Points each head at its root. */
KERNEL(flatten_heads, components_params, KERNEL_MAX_LANES, 8)
{
    const forest sets = forest_of(buffers, params.plane);
    const u32 first = group * JOIN_WORDS;
    FOR_EACH_LANE(lane, lanes) {
        for (u32 word = first + lane; word < smaller(first + JOIN_WORDS, sets.words);
             word += lanes) {
            u32 roots = 0;
            for (u32 heads = ((GLOBAL u32 *)buffers.at[2])[word]; heads; heads &= heads - 1) {
                const u32 id = word << RUN_SHIFT | highest_bit(lowest_one(heads));
                const u32 root = find_root(sets, id);
                if (root == id)
                    roots |= lowest_one(heads);
                else
                    global_min(parent_of(sets, id), root);
            }
            if (params.notes_roots)
                ((GLOBAL u32 *)buffers.at[2])[word] = roots;
        }
    }
}

/* Puts the number of the group's earlier roots in the high half of each word's entry. */
KERNEL(count_roots, components_params, KERNEL_MAX_LANES, 8)
{
    SHARED u32 *sums = (SHARED u32 *)shared;
    GLOBAL u32 *roots = (GLOBAL u32 *)buffers.at[2] + ((u64)group << GROUP_WORDS_SHIFT);
    const u32 count = smaller(params.plane.words - (group << GROUP_WORDS_SHIFT), GROUP_WORDS);
    const u32 share = (GROUP_WORDS + lanes - 1) / lanes;
    FOR_EACH_LANE(lane, lanes) {
        u32 sum = 0;
        for (u32 i = lane * share; i < smaller((lane + 1) * share, count); i++)
            sum += count_ones(roots[i]);
        sums[lane] = sum;
    }
    const u32 total = group_scan(sums, sums + KERNEL_MAX_LANES, lanes);
    FOR_EACH_LANE(lane, lanes) {
        u32 before = sums[lane];
        for (u32 i = lane * share; i < smaller((lane + 1) * share, count); i++) {
            const u32 own = roots[i];
            roots[i] = own | before << 16;
            before += count_ones(own);
        }
        if (lane == 0)
            ((GLOBAL u32 *)buffers.at[3])[group] = total;
    }
}

/* One group turns the groups' counts into those before each, and puts the total after them. */
KERNEL(add_up_roots, components_params, KERNEL_MAX_LANES, 1)
{
    SHARED u32 *sums = (SHARED u32 *)shared;
    GLOBAL u32 *counts = (GLOBAL u32 *)buffers.at[3];
    const u32 share = (params.groups + lanes - 1) / lanes;
    FOR_EACH_LANE(lane, lanes) {
        u32 sum = 0;
        for (u32 i = lane * share; i < smaller((lane + 1) * share, params.groups); i++)
            sum += counts[i];
        sums[lane] = sum;
    }
    const u32 total = group_scan(sums, sums + KERNEL_MAX_LANES, lanes);
    FOR_EACH_LANE(lane, lanes) {
        u32 before = sums[lane];
        for (u32 i = lane * share; i < smaller((lane + 1) * share, params.groups); i++) {
            const u32 own = counts[i];
            counts[i] = before;
            before += own;
        }
        if (lane == 0)
            counts[params.groups] = total;
    }
}

/* The fifth buffer gets the labels. A quad holds parts of at most two runs. */
KERNEL(number_pixels, number_params, KERNEL_MAX_LANES, 8)
{
    const sweep_block block = block_of(params.sweep, group);
    const bit_plane plane = params.plane;
    FOR_EACH_QUAD(block, lanes, x, y) {
        const u32 row = (u32)(block.z - plane.from[2]) * plane.size[1] + (u32)(y - plane.from[1]);
        const u32 word = row * plane.across + (u32)(x - plane.from[0]) / 32;
        const u32 shift = (u32)(x - plane.from[0]) % 32;
        const u32 bits = ((GLOBAL const u32 *)buffers.at[0])[word];
        const u32 own = bits >> shift & 15;
        quad labels = {{0, 0, 0, 0}};
        if (own) {
            const u32 run = first_run(own);
            const u32 id = run_id(word, bits, lowest_one(own) << shift);
            const u32 first = params.labels_before + label_of_run(buffers, plane, id);
            const u32 second =
                run == own ? 0 : params.labels_before + label_of_run(buffers, plane, id + 1);
            UNROLL
            for (u32 i = 0; i < 4; i++)
                labels.bits[i] = run >> i & 1 ? first : own >> i & 1 ? second : 0;
        }
        store_quad(buffers.at[4] + place_in(params.to, x, y, block.z), labels, SAMPLE_U32);
    }
}

#endif
