/* jpeg_build_tables: optimised Huffman tables from symbol counts, as T.81 K.2 and libjpeg make
 * them.
 *
 * One group builds one table. The standard searches for the two rarest symbols again at every
 * merge. Here the lanes sort the symbols once; merged nodes then arise in sorted order too, so one
 * lane builds the tree from the fronts of two queues. The lanes then place the symbols side by
 * side. */
#ifndef PXL_JPEG_KERNELS_TABLES_H
#define PXL_JPEG_KERNELS_TABLES_H

#include "jpeg/kernels/interface.h"
#include "kernel/prelude.h"

/* A key sorts by count and then, as libjpeg breaks ties, by falling symbol. */
#define NO_KEY (~(u64)0)
#define NO_ORDER 0xffffffffU

INLINE u64 make_key(u64 count, u32 symbol)
{
    return count ? count << 8 | (255 - symbol) : NO_KEY;
}

INLINE void sort_leaf(SHARED jpeg_table_memory *memory, u32 symbol, u32 symbol_count)
{
    const u64 key = memory->keys[symbol];
    if (key == NO_KEY)
        return;
    u32 rank = 0;
    for (u32 other = 0; other <= symbol_count; other++)
        rank += memory->keys[other] < key;
    memory->leaves[rank] = key;
    memory->rank[symbol] = (u8)rank;
    shared_add(&memory->leaf_count, 1);
}

/* The front of each queue is kept at hand, so that a load seldom delays a comparison. */
typedef struct merge_queues {
    u32 leaf;
    u32 node;
    u64 leaf_key;
    u64 node_key;
} merge_queues;

INLINE u64 take_rarest(SHARED jpeg_table_memory *memory, merge_queues *queues, u32 parent)
{
    const u64 next_leaf = memory->leaves[queues->leaf + 1];
    const u64 next_node = memory->nodes[queues->node + 1];
    u64 key;
    if (queues->leaf_key < queues->node_key) {
        key = queues->leaf_key;
        memory->leaf_parent[queues->leaf++] = (u8)parent;
        queues->leaf_key = next_leaf;
    } else {
        key = queues->node_key;
        memory->node_parent[queues->node++] = (u8)parent;
        queues->node_key = next_node;
    }
    return key;
}

INLINE void build_tree(SHARED jpeg_table_memory *memory)
{
    merge_queues queues = {0, 0, memory->leaves[0], NO_KEY};
    const u32 node_count = memory->leaf_count - 1;
    NO_UNROLL
    for (u32 node = 0; node < node_count; node++) {
        const u64 first = take_rarest(memory, &queues, node);
        const u64 second = take_rarest(memory, &queues, node);
        /* The merged node keeps the first one's symbol. */
        const u64 merged = first + (second & ~(u64)255);
        memory->nodes[node] = merged;
        if (queues.node == node)
            queues.node_key = merged;
    }
}

INLINE u32 leaf_depth(SHARED const jpeg_table_memory *memory, u32 leaf)
{
    const u32 root = memory->leaf_count - 2;
    u32 depth = 1;
    NO_UNROLL
    for (u32 node = memory->leaf_parent[leaf]; node != root; node = memory->node_parent[node])
        depth++;
    return depth;
}

/* T.81 K.3; then the reserved symbol gives up its code, so that no code is all ones. */
INLINE void limit_lengths(SHARED u32 *counts, u32 longest)
{
    for (; longest > JPEG_LONGEST_CODE; longest--) {
        while (counts[longest] > 0) {
            u32 shorter = longest - 2;
            while (counts[shorter] == 0)
                shorter--;
            counts[longest] -= 2;
            counts[longest - 1] += 1;
            counts[shorter + 1] += 2;
            counts[shorter] -= 1;
        }
    }
    while (counts[longest] == 0)
        longest--;
    counts[longest]--;
}

INLINE void number_codes(SHARED jpeg_table_memory *memory)
{
    u32 code = 0;
    u32 place = 0;
    UNROLL
    for (u32 length = 1; length <= JPEG_LONGEST_CODE; length++) {
        const u32 count = memory->length_counts[length];
        memory->table.counts[length - 1] = (u8)count;
        memory->first_code[length] = code;
        memory->first_place[length] = place;
        code = (code + count) << 1;
        place += count;
    }
}

/* Symbols are listed by their length before limiting, then by value. */
INLINE u32 place_symbol(SHARED jpeg_table_memory *memory, u32 symbol, u32 symbol_count, bool is_dc)
{
    const u32 order = memory->order[symbol];
    if (order == NO_ORDER)
        return 0;
    u32 place = 0;
    for (u32 other = 0; other < symbol_count; other++)
        place += memory->order[other] < order;
    u32 length = 0;
    UNROLL
    for (u32 i = 1; i <= JPEG_LONGEST_CODE; i++)
        length += memory->first_place[i] <= place;
    const u32 size = is_dc ? symbol : symbol % JPEG_SIZES;
    memory->table.values[place] = (u8)(is_dc ? size : symbol / JPEG_SIZES * 16 + size);
    return JPEG_CODE(memory->first_code[length] + place - memory->first_place[length], length,
                     size);
}

KERNEL(jpeg_build_tables, jpeg_table_params, JPEG_TABLE_LANES, 1)
{
    SHARED jpeg_table_memory *memory = (SHARED jpeg_table_memory *)shared;
    const bool is_dc = group % 2 == 0;
    const u32 symbol_count = is_dc ? JPEG_DC_SIZES : JPEG_DC_SYMBOLS;
    const u32 first_symbol = group / 2 * JPEG_SYMBOLS + (is_dc ? JPEG_DC_SYMBOLS : 0);
    GLOBAL const jpeg_count *counts = (GLOBAL const jpeg_count *)buffers.at[JPEG_TABLE_COUNTS];
    FOR_EACH_LANE(lane, lanes) {
        for (u32 i = lane; i < JPEG_LEAVES + 2; i += lanes) {
            memory->leaves[i] = memory->nodes[i] = NO_KEY;
            if (i < JPEG_DEEPEST_LEAF)
                memory->length_counts[i] = 0;
            if (i < symbol_count) {
                const jpeg_count count = counts[first_symbol + i];
                memory->keys[i] = make_key((u64)count.high << 32 | count.low, i);
            }
        }
        if (lane == 0) {
            memory->keys[symbol_count] = make_key(1, symbol_count);
            memory->leaf_count = 0;
        }
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes)
        for (u32 symbol = lane; symbol <= symbol_count; symbol += lanes)
            sort_leaf(memory, symbol, symbol_count);
    group_barrier();
    /* A grey image has no chroma symbols. */
    if (memory->leaf_count == 1)
        return;

    FOR_EACH_LANE(lane, lanes)
        if (lane == 0)
            build_tree(memory);
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        for (u32 symbol = lane; symbol <= symbol_count; symbol += lanes) {
            memory->order[symbol] = NO_ORDER;
            if (memory->keys[symbol] == NO_KEY)
                continue;
            const u32 depth = leaf_depth(memory, memory->rank[symbol]);
            memory->order[symbol] = depth << 8 | symbol;
            shared_add(&memory->length_counts[depth], 1);
        }
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        if (lane != 0)
            continue;
        /* The reserved symbol is merged first, so none lies deeper. */
        limit_lengths(memory->length_counts, memory->order[symbol_count] >> 8);
        number_codes(memory);
    }
    group_barrier();

    GLOBAL u32 *codes = (GLOBAL u32 *)buffers.at[JPEG_TABLE_CODES] + first_symbol;
    FOR_EACH_LANE(lane, lanes)
        for (u32 symbol = lane; symbol < symbol_count; symbol += lanes)
            codes[symbol] = place_symbol(memory, symbol, symbol_count, is_dc);
    group_barrier();
    GLOBAL u32 *table = (GLOBAL u32 *)((GLOBAL jpeg_table *)buffers.at[JPEG_TABLE_TABLES] + group);
    FOR_EACH_LANE(lane, lanes)
        for (u32 i = lane; i < sizeof(jpeg_table) / 4; i += lanes)
            table[i] = ((SHARED const u32 *)&memory->table)[i];
}

#endif
