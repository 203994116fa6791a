/* Joins runs into sets, and leaves the forest and its heads as components.h does.
 *
 * A group has a band of rows to itself, and goes through it once with no atomics. Only contacts
 * with an earlier band are left for a second launch. */
#ifndef PXL_OPS_LABELS_ROWS_BANDS_H
#define PXL_OPS_LABELS_ROWS_BANDS_H

#include "ops/labels/bands_interface.h"
#include "ops/labels/kernels/forest.h"

/* The first words of the earlier rows that touch one row. */
typedef struct earlier_rows {
    u32 words[4];
    u32 count;
} earlier_rows;

/* Those within the band, or those before it. The row behind comes first. */
INLINE earlier_rows rows_touching(const band_params params, u32 row, u32 top, bool is_seam)
{
    const u32 height = params.plane.size[1];
    const u32 y = row % height;
    const bool has_diagonals = row >= height && params.is_box;
    const u32 rows[4] = {row - height, row - 1, row - height - 1, row - height + 1};
    const bool exists[4] = {row >= height, y > 0, has_diagonals && y > 0,
                            has_diagonals && y + 1 < height};
    earlier_rows found = {{0}, 0};
    for (u32 i = 0; i < 4; i++)
        if (exists[i] && (rows[i] < top) == is_seam)
            found.words[found.count++] = rows[i] * params.plane.across;
    return found;
}

/* Joins a set to that of `id`, and gives the root of both. `root` is one only within a band. */
INLINE u32 merge(const forest sets, u32 root, u32 id, bool is_seam)
{
    if (is_seam) {
        unite(sets, root, id);
        return root;
    }
    u32 other = *parent_of(sets, id);
    for (u32 parent; (parent = *parent_of(sets, other)) != other; other = *parent_of(sets, parent))
        *parent_of(sets, other) = *parent_of(sets, parent);
    *parent_of(sets, larger(root, other)) = smaller(root, other);
    return smaller(root, other);
}

/* A word, and the pixels just beyond its two ends, as the bits at those ends. */
typedef struct earlier_word {
    u32 index;
    u32 bits;
    u32 corners;
} earlier_word;

INLINE earlier_word earlier_word_at(const forest sets, const band_params params, u32 first,
                                    u32 column)
{
    const u32 index = first + column;
    earlier_word word = {index, sets.bits[index], 0};
    if (params.is_box && column > 0)
        word.corners |= sets.bits[index - 1] >> 31;
    if (params.is_box && column + 1 < params.plane.across)
        word.corners |= sets.bits[index + 1] << 31;
    /* A corner that carries on into the word is met there. */
    word.corners &= ~word.bits;
    return word;
}

/* Contacts that touch `linked` are left out: the run and they are both joined to those pixels. */
INLINE u32 merge_contacts(const forest sets, u32 root, u32 run, const earlier_word other,
                          u32 linked, bool is_box, bool is_seam)
{
    for (u32 contacts = contacts_of(run, other.bits, is_box); contacts;) {
        const u32 contact = first_run(contacts);
        contacts ^= contact;
        if (!(contact & linked))
            root = merge(sets, root, run_id(other.index, other.bits, lowest_one(contact)), is_seam);
    }
    const u32 corners = run & other.corners;
    if (corners & 1)
        root = merge(sets, root, run_id(other.index - 1, sets.bits[other.index - 1], SIGN_BIT),
                     is_seam);
    if (corners & SIGN_BIT)
        root = merge(sets, root, (other.index + 1) << RUN_SHIFT, is_seam);
    return root;
}

INLINE void join_row(const band_params params, const kernel_buffers buffers, u32 row,
                     const earlier_rows earlier, u32 count, bool is_seam)
{
    const bit_plane plane = params.plane;
    const forest sets = forest_of(buffers, plane);
    const bool has_behind = row >= plane.size[1];
    const u32 first = row * plane.across;
    const u32 behind = first - plane.size[1] * plane.across;
    u32 *heads = (u32 *)buffers.at[2] + first;
    if (!is_seam)
        memset(heads, 0, sizeof *heads * plane.across);
    u32 root = 0;
    for (u32 column = 0; column < plane.across; column++) {
        const u32 bits = sets.bits[first + column];
        if (!bits)
            continue;
        earlier_word others[4];
        for (u32 i = 0; i < count; i++)
            others[i] = earlier_word_at(sets, params, earlier.words[i], column);
        const u32 linked = has_behind && params.is_box ? sets.bits[behind + column] : 0;
        u32 carried = column > 0 ? sets.bits[first + column - 1] >> 31 : 0;
        for (u32 rest = bits, n = 0; rest; n++) {
            const u32 run = first_run(rest);
            const u32 id = (first + column) << RUN_SHIFT | n;
            rest ^= run;
            root = run & carried && !is_seam ? root : id;
            if (!is_seam)
                *parent_of(sets, id) = root;
            for (u32 i = 0; i < count; i++)
                root =
                    merge_contacts(sets, root, run, others[i],
                                   earlier.words[i] == behind ? 0 : linked, params.is_box, is_seam);
            if (!is_seam)
                heads[column] |= (u32)(root == id) << n;
        }
    }
}

INLINE void join_band(const band_params params, const kernel_buffers buffers, u32 band,
                      bool is_seam)
{
    const u32 top = band * params.rows;
    const u32 end = smaller(top + params.rows, params.plane.size[1] * params.plane.size[2]);
    for (u32 row = top; row < end; row++) {
        const earlier_rows earlier = rows_touching(params, row, top, is_seam);
        /* A constant count keeps the one row of a flat image in registers. */
        if (earlier.count == 1 && !is_seam)
            join_row(params, buffers, row, earlier, 1, false);
        else if (earlier.count > 0 || !is_seam)
            join_row(params, buffers, row, earlier, earlier.count, is_seam);
    }
}

KERNEL(join_within_bands, band_params, KERNEL_MAX_LANES, 1)
{
    join_band(params, buffers, group, false);
}

KERNEL(join_between_bands, band_params, KERNEL_MAX_LANES, 1)
{
    join_band(params, buffers, group, true);
}

#endif
