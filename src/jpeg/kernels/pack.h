/* jpeg_measure and jpeg_write: from the segments' slots to the file's bytes.
 *
 * Where a segment's bytes begin depends on the bits before it, and where they go depends on the FF
 * bytes before it, so there are two steps. In each, a group adds up the earlier segments for
 * itself. A pass is short enough for that to cost less than launching a scan, and no group waits
 * for another. A byte belongs to the segment that holds its last bit. */
#ifndef PXL_JPEG_KERNELS_PACK_H
#define PXL_JPEG_KERNELS_PACK_H

#include "jpeg/kernels/interface.h"
#include "kernel/prelude.h"

/* A segment's bytes before stuffing. */
typedef struct byte_stream {
    GLOBAL const u32 *words;
    u32 lead_bits;
    u32 lead_count;
    u32 size;
} byte_stream;

/* JPEG_PIECE_BYTES of them, the first in the highest byte, with zeros after the stream's end. */
typedef struct piece {
    u32 words[4];
} piece;

INLINE GLOBAL const u32 *slot_of(const jpeg_pack_params params, const kernel_buffers buffers,
                                 u32 group)
{
    return (GLOBAL const u32 *)buffers.at[JPEG_PACK_SLOTS] + (size_t)group * params.slot_words;
}

INLINE u32 bit_count_of(const kernel_buffers buffers, u32 group)
{
    return ((GLOBAL const u32 *)buffers.at[JPEG_PACK_BIT_COUNTS])[group];
}

INLINE bool fits_slot(const jpeg_pack_params params, u32 bits)
{
    return JPEG_SLOT_WORDS(params.marker_words, bits) <= params.slot_words;
}

/* The last byte's worth of a segment that does not end its run, and so is longer than that. */
INLINE u32 final_bits(const jpeg_pack_params params, const kernel_buffers buffers, u32 group)
{
    const u32 bits = bit_count_of(buffers, group);
    if (!fits_slot(params, bits))
        return 0;
    GLOBAL const u32 *word =
        slot_of(params, buffers, group) + params.marker_words + (bits - 8) / 32;
    return funnel_left(word[0], word[1], bits - 8) >> 24;
}

INLINE byte_stream open_stream(const jpeg_pack_params params, const kernel_buffers buffers,
                               const jpeg_segment segment, u32 group)
{
    const u32 bits = bit_count_of(buffers, group);
    const byte_stream stream = {
        slot_of(params, buffers, group) + params.marker_words,
        segment.lead_bits,
        segment.lead_count,
        fits_slot(params, bits) ? (segment.lead_count + bits + (segment.last_marker ? 7 : 0)) / 8
                                : 0,
    };
    return stream;
}

INLINE piece read_piece(const byte_stream stream, u32 at)
{
    const words4 own = ((GLOBAL const words4 *)stream.words)[at / JPEG_PIECE_BYTES];
    const u32 before = at == 0 ? stream.lead_bits : stream.words[at / 4 - 1];
    piece bytes = {{
        funnel_right(before, own.x, stream.lead_count),
        funnel_right(own.x, own.y, stream.lead_count),
        funnel_right(own.y, own.z, stream.lead_count),
        funnel_right(own.z, own.w, stream.lead_count),
    }};
    if (at + JPEG_PIECE_BYTES > stream.size) {
        UNROLL
        for (u32 i = 0; i < 4; i++) {
            const i32 kept = clamped((i32)(stream.size - at - 4 * i), 0, 4);
            bytes.words[i] &= (u32)(~(u64)0xffffffffU >> 8 * kept);
        }
    }
    return bytes;
}

INLINE u32 count_ff(const piece bytes)
{
    u32 marks = 0;
    UNROLL
    for (u32 i = 0; i < 4; i++)
        marks |= (((bytes.words[i] & 0x7f7f7f7f) + 0x01010101) & bytes.words[i] & 0x80808080) >> i;
    return count_ones(marks);
}

INLINE u32 sum_range(SHARED jpeg_pack_memory *memory, GLOBAL const u8 *counts, u32 first, u32 end,
                     u32 lanes)
{
    FOR_EACH_LANE(lane, lanes) {
        u32 sum = 0;
        NO_UNROLL
        for (u32 i = (first & ~3U) + 4 * lane; i < end; i += 4 * lanes) {
            const words4 four = ((GLOBAL const words4 *)counts)[i / 4];
            const u32 span = end - first;
            sum += (i - first < span ? four.x : 0) + (i + 1 - first < span ? four.y : 0) +
                   (i + 2 - first < span ? four.z : 0) + (i + 3 - first < span ? four.w : 0);
        }
        memory->values[lane] = sum;
    }
    return group_sum(memory->values, memory->scratch, lanes);
}

KERNEL(jpeg_measure, jpeg_pack_params, JPEG_PACK_LANES, 4)
{
    SHARED jpeg_pack_memory *memory = (SHARED jpeg_pack_memory *)shared;
    GLOBAL jpeg_segment *stored = (GLOBAL jpeg_segment *)buffers.at[JPEG_PACK_SEGMENTS] + group;
    jpeg_segment segment = *stored;
    const bool continues_band = segment.run_start == JPEG_EARLIER_BAND;
    if (segment.run_start != group)
        segment.lead_bits = group == 0 ? params.lead_bits : final_bits(params, buffers, group - 1);
    segment.lead_count = (sum_range(memory, buffers.at[JPEG_PACK_BIT_COUNTS],
                                    continues_band ? 0 : segment.run_start, group, lanes) +
                          (continues_band ? params.lead_count : 0)) %
                         8;

    const byte_stream stream = open_stream(params, buffers, segment, group);
    FOR_EACH_LANE(lane, lanes) {
        u32 count = 0;
        NO_UNROLL
        for (u32 at = JPEG_PIECE_BYTES * lane; at < stream.size; at += JPEG_PIECE_BYTES * lanes)
            count += count_ff(read_piece(stream, at));
        memory->values[lane] = count;
    }
    const u32 stuffing = group_sum(memory->values, memory->scratch, lanes);

    FOR_EACH_LANE(lane, lanes) {
        if (lane != 0)
            continue;
        stored->lead_bits = segment.lead_bits;
        stored->lead_count = segment.lead_count;
        ((GLOBAL u32 *)buffers.at[JPEG_PACK_BYTE_COUNTS])[group] =
            (segment.starts_image ? params.header_room : 0) + stream.size + stuffing +
            2 * (segment.inner_markers + (segment.last_marker != 0));
    }
}

/* How many of the segment's inner markers come before the byte at `at`. */
INLINE u32 markers_before(GLOBAL const u32 *positions, u32 count, u32 at)
{
    u32 low = 0;
    while (low < count) {
        const u32 middle = (low + count) / 2;
        if (positions[middle] < at)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

INLINE SHARED u8 *stage_byte(SHARED u8 *next, u32 byte)
{
    *next++ = (u8)byte;
    if (byte == 0xff)
        *next++ = 0;
    return next;
}

INLINE SHARED u8 *stage_marker(SHARED u8 *next, u32 marker)
{
    next[0] = 0xff;
    next[1] = (u8)marker;
    return next + 2;
}

/* The zeros after a stream's end are staged too, past the bytes that count. */
INLINE void stage_piece(SHARED u8 *next, const piece bytes)
{
    UNROLL
    for (u32 i = 0; i < JPEG_PIECE_BYTES; i++)
        next = stage_byte(next, pick_bytes(bytes.words[i / 4], 0, 0x4443 - i % 4));
}

INLINE void stage_piece_with_markers(SHARED u8 *next, const piece bytes, u32 at,
                                     const jpeg_segment segment, GLOBAL const u32 *positions)
{
    u32 marker = markers_before(positions, segment.inner_markers, at);
    u32 position = marker < segment.inner_markers ? positions[marker] : ~0U;
    UNROLL
    for (u32 i = 0; i < JPEG_PIECE_BYTES; i++) {
        if (at + i == position) {
            next = stage_marker(next, JPEG_RESTART_MARKER(segment.first_marker + marker));
            marker++;
            position = marker < segment.inner_markers ? positions[marker] : ~0U;
        }
        next = stage_byte(next, pick_bytes(bytes.words[i / 4], 0, 0x4443 - i % 4));
    }
}

/* Copies the staged bytes from `first` to `end` to the same places of a line-aligned output. */
INLINE void copy_out(GLOBAL u8 *output, SHARED const u8 *staged, u32 first, u32 end, u32 lane,
                     u32 lanes)
{
    const u32 first_whole = smaller((first + 15) & ~15U, end);
    const u32 end_whole = larger(end & ~15U, first_whole);
    NO_UNROLL
    for (u32 at = 16 * lane; at < end_whole; at += 16 * lanes)
        if (at >= first_whole)
            ((GLOBAL words4 *)output)[at / 16] = ((SHARED const words4 *)staged)[at / 16];
    const u32 loose = lane < 16 ? first + lane : end_whole + lane - 16;
    if (loose < (lane < 16 ? first_whole : end))
        output[loose] = staged[loose];
}

/* Writes the stretch of the stream that starts at `from` to the output at `to`; returns its size.
 */
INLINE u32 write_stretch(SHARED jpeg_pack_memory *memory, const jpeg_pack_params params,
                         const jpeg_segment segment, const byte_stream stream, u32 from,
                         GLOBAL u8 *output, u32 to, u32 lanes)
{
    GLOBAL const u32 *positions = stream.words - params.marker_words;
    piece pieces[LANE_COPIES];
    FOR_EACH_LANE(lane, lanes) {
        const u32 at = from + JPEG_PIECE_BYTES * lane;
        const piece nothing = {{0, 0, 0, 0}};
        u32 size = 0;
        pieces[LANE_COPY(lane)] = nothing;
        if (at < stream.size) {
            pieces[LANE_COPY(lane)] = read_piece(stream, at);
            size = smaller(stream.size - at, JPEG_PIECE_BYTES) + count_ff(pieces[LANE_COPY(lane)]) +
                   2 * (markers_before(positions, segment.inner_markers, at + JPEG_PIECE_BYTES) -
                        markers_before(positions, segment.inner_markers, at));
        }
        memory->values[lane] = size;
    }
    u32 size = group_scan(memory->values, memory->scratch, lanes);

    SHARED u8 *staged = (SHARED u8 *)(memory + 1);
    const u32 skew = to % JPEG_LINE_BYTES;
    const bool ends_run = segment.last_marker && from + JPEG_PIECE_BYTES * lanes >= stream.size;
    FOR_EACH_LANE(lane, lanes) {
        const u32 at = from + JPEG_PIECE_BYTES * lane;
        if (at >= stream.size)
            continue;
        SHARED u8 *next = staged + skew + memory->values[lane];
        if (segment.inner_markers)
            stage_piece_with_markers(next, pieces[LANE_COPY(lane)], at, segment, positions);
        else
            stage_piece(next, pieces[LANE_COPY(lane)]);
        if (ends_run && at + JPEG_PIECE_BYTES >= stream.size)
            stage_marker(staged + skew + size, segment.last_marker);
    }
    group_barrier();

    size += ends_run ? 2 : 0;
    FOR_EACH_LANE(lane, lanes)
        if (to + size <= params.output_size)
            copy_out(output + (to - skew), staged, skew, skew + size, lane, lanes);
    return size;
}

INLINE void write_report(SHARED jpeg_pack_memory *memory, const jpeg_pack_params params,
                         const kernel_buffers buffers, const jpeg_segment segment, u32 end,
                         u32 lanes)
{
    FOR_EACH_LANE(lane, lanes) {
        u32 longest = 0;
        for (u32 i = lane; i < params.group_count; i += lanes)
            longest = larger(longest, bit_count_of(buffers, i));
        memory->values[lane] = longest;
    }
    group_barrier();
    FOR_EACH_LANE(lane, lanes) {
        if (lane != 0)
            continue;
        u32 longest = 0;
        for (u32 i = 0; i < lanes; i++)
            longest = larger(longest, memory->values[i]);
        const u32 last = params.group_count - 1;
        jpeg_report report = {end - params.output_start,
                              JPEG_SLOT_WORDS(params.marker_words, longest), 0, 0};
        if (!segment.last_marker) {
            report.lead_bits = final_bits(params, buffers, last);
            report.lead_count = (segment.lead_count + bit_count_of(buffers, last)) % 8;
        }
        *(GLOBAL jpeg_report *)buffers.at[JPEG_PACK_REPORT] = report;
    }
}

/* Launched with one group more than there are segments. The first writes the report. */
KERNEL(jpeg_write, jpeg_pack_params, JPEG_PACK_LANES, 4)
{
    SHARED jpeg_pack_memory *memory = (SHARED jpeg_pack_memory *)shared;
    GLOBAL const jpeg_segment *segments =
        (GLOBAL const jpeg_segment *)buffers.at[JPEG_PACK_SEGMENTS];
    const u32 own = group == 0 ? params.group_count - 1 : group - 1;
    const jpeg_segment segment = segments[own];
    const byte_stream stream = open_stream(params, buffers, segment, own);
    u32 to = params.output_start + sum_range(memory, buffers.at[JPEG_PACK_BYTE_COUNTS], 0,
                                             group == 0 ? params.group_count : own, lanes);
    if (group == 0) {
        write_report(memory, params, buffers, segment, to, lanes);
        return;
    }

    to += segment.starts_image ? params.header_room : 0;
    for (u32 from = 0; from < stream.size; from += JPEG_PIECE_BYTES * lanes)
        to += write_stretch(memory, params, segment, stream, from, buffers.at[JPEG_PACK_OUTPUT], to,
                            lanes);

    GLOBAL u32 *image_ends = (GLOBAL u32 *)((GLOBAL jpeg_report *)buffers.at[JPEG_PACK_REPORT] + 1);
    FOR_EACH_LANE(lane, lanes)
        if (lane == 0 && segment.last_marker == JPEG_END_OF_IMAGE)
            image_ends[segment.image] = to - params.output_start;
}

#endif
