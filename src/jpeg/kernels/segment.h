/* The first half of jpeg_code and jpeg_count_symbols: from a segment's pixels to tokens.
 *
 * One lane takes one block. Luma lanes come first, laid out as their blocks are in the picture,
 * then Cb's, then Cr's: loads coalesce, and luma's long token lists do not share a warp with
 * chroma's short ones. The group also transforms the MCU before its segment, only for the DC
 * values. That costs a few percent, and frees groups and bands from waiting for each other. */
#ifndef PXL_JPEG_KERNELS_SEGMENT_H
#define PXL_JPEG_KERNELS_SEGMENT_H

#include "jpeg/kernels/dct.h"
#include "jpeg/kernels/routes.h"

/* The DC of a block that only fills out an MCU. It repeats the DC before it. */
#define DUMMY_DC 0x7fff

/* Which block a lane has. MCUs are counted from the one before the segment. */
typedef struct lane_block {
    u32 component;
    u32 mcu;
    u32 across; /* within the MCU */
    u32 down;
    u32 index; /* among the group's blocks, in the order of the file */
} lane_block;

INLINE u32 luma_blocks_per_mcu(SHARED const jpeg_source *source)
{
    return 1U << (source->shift_x + source->shift_y);
}

INLINE u32 blocks_per_mcu(SHARED const jpeg_source *source)
{
    return luma_blocks_per_mcu(source) + 2 * source->has_chroma;
}

INLINE u32 image_of_group(const jpeg_code_params params, GLOBAL const u8 *sources, u32 group)
{
    if (params.image_count == 1)
        return 0;
    return ((GLOBAL const u32 *)((GLOBAL const jpeg_source *)sources + params.image_count))[group];
}

INLINE void locate_segment(SHARED jpeg_code_memory *memory, const jpeg_source source, u32 group)
{
    const u32 segment = source.first_segment + group - source.first_group;
    const u32 run = segment / source.run_segments;
    const u32 into_run = (segment - run * source.run_segments) * source.segment_mcus;
    const u32 first = run * source.run_mcus + into_run;
    memory->source = source;
    memory->first_mcu = first;
    memory->mcu_count =
        smaller(smaller(source.segment_mcus, source.run_mcus - into_run), source.mcu_count - first);
    memory->starts_run = into_run == 0;
}

/* The first phase, but for filling `symbols`. */
INLINE void start_segment(SHARED jpeg_code_memory *memory, const jpeg_code_params params,
                          const kernel_buffers buffers, u32 group, u32 image, u32 lane, u32 lanes)
{
    if (lane == 0) {
        memory->image = image;
        if (params.image_count == 1)
            locate_segment(memory, params.only_source, group);
        else
            locate_segment(
                memory, ((GLOBAL const jpeg_source *)buffers.at[JPEG_CODE_SOURCES])[image], group);
    }
    for (u32 i = lanes - 1 - lane; i < 2 * 64 / 4; i += lanes)
        ((SHARED words4 *)memory->reciprocals)[i] =
            ((GLOBAL const words4 *)buffers.at[JPEG_CODE_RECIPROCALS])[i];
}

INLINE bool is_transformed(SHARED const jpeg_code_memory *memory, u32 mcu)
{
    return mcu >= memory->starts_run && mcu <= memory->mcu_count;
}

/* The column and row of one of the group's MCUs. */
INLINE words2 mcu_position(SHARED const jpeg_code_memory *memory, u32 mcu)
{
    const u32 number = memory->first_mcu + mcu - 1;
    words2 position;
    position.y = number / memory->source.mcus_per_row;
    position.x = number - position.y * memory->source.mcus_per_row;
    return position;
}

/* Fills the columns with samples. A lane keeps to one tile, a stretch 8 pixels wide, so that it
 * works out its position once. */
LONG_PHASE void gather_samples(SHARED jpeg_code_memory *memory, GLOBAL const u8 *arena, u32 lane,
                               u32 lanes)
{
    SHARED const jpeg_source *source = &memory->source;
    const u32 mcus = source->segment_mcus + 1;
    const u32 tiles = mcus << source->shift_x;
    const u32 lanes_per_tile = lanes / tiles;
    const u32 first_pair = lane / tiles;
    const u32 tile = lane - first_pair * tiles;
    const u32 mcu = tile >> source->shift_x;
    if (first_pair >= lanes_per_tile || !is_transformed(memory, mcu))
        return;

    const words2 position = mcu_position(memory, mcu);
    const u32 cb_lane = (tiles << source->shift_y) + mcu;
    const tile_columns columns = {
        {column_of_lane(memory, tile), column_of_lane(memory, tiles + tile)},
        {column_of_lane(memory, cb_lane), column_of_lane(memory, cb_lane + mcus)},
        tile & source->shift_x};
    const tile_strips own = {((position.x << source->shift_x) + columns.side) * 8,
                             (position.y << source->shift_y) * 8, first_pair, lanes_per_tile};
    if (follow_route(memory, arena, own, columns))
        return;
    NO_UNROLL
    for (u32 pair = first_pair; pair < 4U << source->shift_y; pair += lanes_per_tile) {
        const strip pixels = padded_strip(source, arena, own.x, own.y + 2 * pair);
        const halving how = {source->shift_x != 0, source->shift_y != 0,
                             shares_columns(source->layout)};
        store_strip(memory, columns, how, source->has_chroma, pair, pixels);
    }
}

/* Reads a block straight from a plane that needs no conversion. */
INLINE void read_block(SHARED const jpeg_source *source, GLOBAL const u8 *arena, u32 component,
                       u32 x, u32 y, octet *rows)
{
    const u32 width =
        component ? (source->width + source->shift_x) >> source->shift_x : source->width;
    const u32 height =
        component ? (source->height + source->shift_y) >> source->shift_y : source->height;
    const u64 pitch = (u64)source->pitches[component];
    const u64 top = source->planes[component] + pitch * y;
    GLOBAL const u8 *first = address_in(arena, top + x);
    if ((((u32)(u64)first | (u32)pitch) & 7) == 0 && x + 8 <= width && y + 8 <= height) {
        UNROLL
        for (u32 i = 0; i < 8; i++) {
            const words2 loaded = *(GLOBAL const words2 *)address_in(first, pitch * i);
            rows[i].low = loaded.x;
            rows[i].high = loaded.y;
        }
        return;
    }
    UNROLL
    for (u32 i = 0; i < 8; i++) {
        u32 words[2];
        load_words(address_in(arena, top + pitch * smaller(i, height - 1 - y)), x, width, 2, words);
        rows[i].low = words[0];
        rows[i].high = words[1];
    }
    if (x + 8 > width) {
        UNROLL
        for (u32 i = 0; i < 8; i++)
            rows[i] = repeat_last(rows[i], width - x, width - x - 1);
    }
}

/* Worked out afresh in each phase, since the DCT has no register to spare for it. */
INLINE lane_block block_of_lane(SHARED const jpeg_source *source, u32 lane)
{
    const u32 mcus = source->segment_mcus + 1;
    const u32 tiles = mcus << source->shift_x;
    const u32 luma_lanes = tiles << source->shift_y;
    lane_block block = {0, 0, 0, 0, 0};
    if (lane < luma_lanes) {
        block.down = lane >= tiles;
        const u32 tile = lane - block.down * tiles;
        block.across = tile & source->shift_x;
        block.mcu = tile >> source->shift_x;
        block.index = 2 * block.down + block.across;
    } else {
        block.component = lane < luma_lanes + mcus ? 1 : 2;
        block.mcu = lane - luma_lanes - (block.component - 1) * mcus;
        block.index = luma_blocks_per_mcu(source) + block.component - 1;
    }
    block.index += block.mcu * blocks_per_mcu(source);
    return block;
}

/* Returns the end of the block's tokens. */
LONG_PHASE u32 transform_own_block(SHARED jpeg_code_memory *memory, GLOBAL const u8 *arena,
                                   u32 lane)
{
    SHARED const jpeg_source *source = &memory->source;
    const lane_block block = block_of_lane(source, lane);
    if (!is_transformed(memory, block.mcu))
        return 0;
    const bool is_luma = block.component == 0;
    const words2 position = mcu_position(memory, block.mcu);
    const u32 x = ((position.x << (is_luma ? source->shift_x : 0)) + block.across) * 8;
    const u32 y = ((position.y << (is_luma ? source->shift_y : 0)) + block.down) * 8;
    if (x >= source->width || y >= source->height) {
        memory->dc[block.index] = DUMMY_DC;
        return 0;
    }
    const u32 column = column_of_lane(memory, lane);
    octet rows[8];
    if (source->layout == JPEG_LAYOUT_READY) {
        read_block(source, arena, block.component, x, y, rows);
    } else {
        UNROLL
        for (u32 i = 0; i < 8; i++) {
            rows[i].low = load_at(memory, column + 2 * i * JPEG_COLUMN_STEP);
            rows[i].high = load_at(memory, column + (2 * i + 1) * JPEG_COLUMN_STEP);
        }
    }
    const block_summary summary =
        transform_block(memory, column, rows, memory->reciprocals[is_luma ? 0 : 1]);
    memory->dc[block.index] = summary.dc;
    return summary.tokens_end;
}

/* The phases between start_segment() and the use of the tokens, with their barriers. */
INLINE void transform_segment(SHARED jpeg_code_memory *memory, GLOBAL const u8 *arena, u32 lanes,
                              u32 *tokens_end)
{
    group_barrier();
    if (memory->source.layout != JPEG_LAYOUT_READY) {
        FOR_EACH_LANE(lane, lanes)
            gather_samples(memory, arena, lane, lanes);
        group_barrier();
    }
    FOR_EACH_LANE(lane, lanes)
        tokens_end[LANE_COPY(lane)] = transform_own_block(memory, arena, lane);
    group_barrier();
}

INLINE bool is_coded(SHARED const jpeg_code_memory *memory, lane_block block)
{
    return block.mcu - 1 < memory->mcu_count;
}

INLINE i32 dc_difference(SHARED const jpeg_code_memory *memory, lane_block block,
                         u32 restart_interval)
{
    const i32 dc = memory->dc[block.index];
    if (dc == DUMMY_DC)
        return 0;
    u32 before = block.index - 1;
    if (block.across + block.down == 0) {
        if ((block.mcu == 1 && memory->starts_run) ||
            (restart_interval && (memory->first_mcu + block.mcu - 1) % restart_interval == 0))
            return dc;
        /* Luma's last block in the MCU before lies just ahead of that MCU's chroma. */
        before = block.index - (block.component ? blocks_per_mcu(&memory->source)
                                                : 1 + 2 * memory->source.has_chroma);
    }
    while (memory->dc[before] == DUMMY_DC)
        before--;
    return dc - memory->dc[before];
}

#endif
