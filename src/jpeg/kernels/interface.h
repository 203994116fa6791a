/* What the JPEG kernels and their host code agree on.
 *
 * An image's MCUs are cut into *segments*, one for each group. A *run* is a series of segments that
 * starts on a byte boundary: the whole image, one restart interval, or one segment that holds
 * several short intervals. A *pass* is one series of launches, over several whole images or over a
 * band of one image's segments:
 *
 *     jpeg_count_symbols, jpeg_build_tables   for optimised tables only
 *     jpeg_code      pixels to Huffman codes; each segment's bits go to a slot of its own
 *                    (jpeg_code_kept starts from the tokens that the count of the same pass kept)
 *     jpeg_measure   each segment's size in the file, once aligned and stuffed
 *     jpeg_write     the file's bytes */
#ifndef PXL_JPEG_KERNELS_INTERFACE_H
#define PXL_JPEG_KERNELS_INTERFACE_H

#include "kernel/types.h"

/* Symbols are numbered densely, in the order of their JPEG values: AC as run * JPEG_SIZES + size,
 * then DC as JPEG_DC_SYMBOLS + size. Luma's come first, then chroma's. */
enum {
    JPEG_SIZES = 11,
    JPEG_END_OF_BLOCK = 0,
    JPEG_SIXTEEN_ZEROS = 15 * JPEG_SIZES,
    JPEG_DC_SYMBOLS = 16 * JPEG_SIZES,
    JPEG_DC_SIZES = 12,
};
#define JPEG_SYMBOLS 192
#define JPEG_LONGEST_CODE 16

/* The position in its block of each coefficient, in the order of the file. */
/* clang-format off */
#define JPEG_ZIGZAG { \
     0,  1,  8, 16,  9,  2,  3, 10, 17, 24, 32, 25, 18, 11,  4,  5, \
    12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13,  6,  7, 14, 21, 28, \
    35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, \
    58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63, \
}
/* clang-format on */

/* A symbol's code at the top of a word, and at the bottom its length together with that of the
 * `size` bits of value that follow it, which is at most 26. */
#define JPEG_CODE(code, length, size) ((u32)(code) << (32 - (length)) | (u32)((length) + (size)))

/* 64 codes of 26 bits, with a word to spare; and the same with every byte stuffed.
 */
#define JPEG_BLOCK_MOST_BYTES 212
#define JPEG_BLOCK_MOST_STUFFED 418

/* A block's 64 words, between counting and coding. */
#define JPEG_KEPT_BYTES 256

#define JPEG_CODE_LANES 192
#define JPEG_PACK_LANES 192
#define JPEG_TABLE_LANES 192
/* Output is written in whole lines of this size where possible, which the bus needs for speed. */
#define JPEG_LINE_BYTES 128

/* How pixels lie in memory. Component order is not here: it is folded into the colour matrix. */
enum {
    JPEG_LAYOUT_READY, /* planes that already hold the file's samples */
    JPEG_LAYOUT_GRAY,
    JPEG_LAYOUT_THREE_BYTES,
    JPEG_LAYOUT_FOUR_BYTES,
    JPEG_LAYOUT_PLANAR_444,
    JPEG_LAYOUT_PLANAR_444_WIDE,
    /* From here on, two pixels share their chroma. */
    JPEG_LAYOUT_PACKED_422,
    JPEG_LAYOUT_PLANAR_422,
    JPEG_LAYOUT_PLANAR_422_WIDE,
    /* From here on, so do two rows. */
    JPEG_LAYOUT_PLANAR_420,
    JPEG_LAYOUT_PLANAR_420_WIDE,
    JPEG_LAYOUT_INTERLEAVED_420,
    JPEG_LAYOUT_INTERLEAVED_420_WIDE,
};

/* The usual pairs of a layout and the file's subsampling, which have loops of their own. */
enum {
    JPEG_ROUTE_GENERAL,
    JPEG_ROUTE_THREE_BYTES_TO_420, /* these two only in the full range */
    JPEG_ROUTE_FOUR_BYTES_TO_420,
    JPEG_ROUTE_PACKED_422,
    JPEG_ROUTE_PLANAR_420,
    JPEG_ROUTE_INTERLEAVED_420,
};

/* Y, Cb and Cr are each (w0 * a + w1 * b + w2 * c + w3) >> 16, clamped to a byte. */
typedef struct jpeg_color {
    i32 weights[3][4];
} jpeg_color;

typedef struct jpeg_source {
    u64 planes[3]; /* the address of row 0, which in a band may itself be absent */
    i64 pitches[3];
    jpeg_color color;
    u32 layout;
    u32 sample_shift; /* bits below a wide sample, or before a packed pair's first luma */
    u32 width;
    u32 height;
    u32 has_chroma; /* these three describe the file */
    u32 shift_x;
    u32 shift_y;
    u32 mcus_per_row;
    u32 mcu_count;
    u32 segment_mcus;
    u32 run_mcus;
    u32 run_segments;
    u32 first_segment; /* the first that this pass codes, and the group that codes it */
    u32 first_group;
    u32 route;
    u32 unused;
} jpeg_source;

typedef struct jpeg_code_params {
    jpeg_source only_source; /* saves an upload when the pass has one image */
    u32 image_count;
    u32 restart_interval;
    u32 codes_per_image; /* zero when all share the standard tables */
    u32 slot_words;
    u32 marker_words; /* a slot starts with the byte positions of the restart markers within it */
    u32 keeps_tokens;
} jpeg_code_params;

enum {
    JPEG_CODE_ARENA,
    JPEG_CODE_SOURCES, /* jpeg_source for each image, then a u32 image index for each group */
    JPEG_CODE_RECIPROCALS,
    JPEG_CODE_TABLES, /* the codes; for jpeg_count_symbols, the counts */
    JPEG_CODE_SLOTS,
    JPEG_CODE_SEGMENTS,
    JPEG_CODE_BIT_COUNTS,
    JPEG_CODE_KEPT,
};

typedef struct jpeg_segment {
    u32 image;
    u32 run_start;     /* the group of its run's first segment, or JPEG_EARLIER_BAND */
    u32 starts_image;  /* room for a header goes before it */
    u32 inner_markers; /* restart markers within it */
    u32 first_marker;  /* how many restart markers come before it */
    u32 last_marker;   /* the marker that ends its run here, or 0 */
    u32 lead_bits;     /* from jpeg_measure: the earlier bits that share its first byte */
    u32 lead_count;
} jpeg_segment;

#define JPEG_EARLIER_BAND 0xffffffffU
#define JPEG_RESTART_MARKER(number) (0xd0 + (number) % 8)
#define JPEG_END_OF_IMAGE 0xd9

/* What a slot needs for a segment's bits and the word of ones after them. Slots and their marker
 * positions are multiples of four words. */
#define JPEG_SLOT_WORDS(marker_words, bits) ((marker_words) + (bits) / 32 + 2)

typedef struct jpeg_pack_params {
    u32 group_count;
    u32 slot_words;
    u32 marker_words;
    u32 header_room;
    u32 lead_bits; /* from the report of the band before */
    u32 lead_count;
    u32 output_start;
    u32 output_size;
} jpeg_pack_params;

enum {
    JPEG_PACK_SLOTS,
    JPEG_PACK_SEGMENTS,
    JPEG_PACK_BIT_COUNTS,
    JPEG_PACK_BYTE_COUNTS,
    JPEG_PACK_OUTPUT,
    JPEG_PACK_REPORT, /* a jpeg_report, then for each image a u32 offset at which it ends */
};

/* The output is good only if the longest segment fitted its slot and all bytes fitted the output.
 */
typedef struct jpeg_report {
    u32 output_bytes;
    u32 slot_words_needed;
    u32 lead_bits;
    u32 lead_count;
} jpeg_report;

/* 64 bits in two halves, since OpenCL 1.2 has no wider atomics. */
typedef struct jpeg_count {
    u32 low;
    u32 high;
} jpeg_count;

/* A Huffman table as DHT stores it. An image has four: DC then AC, for luma then chroma. */
typedef struct jpeg_table {
    u8 counts[JPEG_LONGEST_CODE];
    u8 values[JPEG_DC_SYMBOLS];
} jpeg_table;

#define JPEG_TABLES 4

typedef struct jpeg_table_params {
    u32 unused;
} jpeg_table_params;

enum {
    JPEG_TABLE_COUNTS,
    JPEG_TABLE_CODES,
    JPEG_TABLE_TABLES,
};

/* Group memory. */

/* Every lane has a column of words, which holds its block's samples, then its coefficients, then
 * its bits. Columns are interleaved 32 at a time, so that lanes never contend for a memory bank. */
#define JPEG_COLUMN_WORDS 65
#define JPEG_COLUMNS_TOGETHER 32
#define JPEG_COLUMN_STEP 128 /* bytes from one word of a column to the next */

typedef struct jpeg_code_memory {
    float reciprocals[2][64];
    u32 symbols[2][JPEG_SYMBOLS]; /* codes, or counts */
    jpeg_source source;
    u32 image;
    u32 first_mcu;
    u32 mcu_count;
    u32 starts_run;
    u32 scratch[COLLECTIVE_WORDS];
    /* By block, in the order of the file. */
    i32 dc[JPEG_CODE_LANES];
    u32 lengths[JPEG_CODE_LANES];
    u32 offsets[JPEG_CODE_LANES];
    u32 column_of[JPEG_CODE_LANES];
} jpeg_code_memory;

#define JPEG_CODE_MEMORY(lanes) \
    (sizeof(jpeg_code_memory) + sizeof(u32) * JPEG_COLUMN_WORDS * (lanes))

/* Each lane takes this many of a segment's bytes at a time. */
#define JPEG_PIECE_BYTES 16

typedef struct jpeg_pack_memory {
    u32 values[JPEG_PACK_LANES];
    u32 scratch[COLLECTIVE_WORDS];
} jpeg_pack_memory;

/* jpeg_write also stages its bytes: all of them stuffed, every marker, and room to align them. */
#define JPEG_WRITE_MEMORY(lanes)                                                               \
    (sizeof(jpeg_pack_memory) + sizeof(u16) * (JPEG_PIECE_BYTES * (lanes) + JPEG_CODE_LANES) + \
     JPEG_LINE_BYTES)

#define JPEG_DEEPEST_LEAF 64
#define JPEG_LEAVES (JPEG_DC_SYMBOLS + 1)

typedef struct jpeg_table_memory {
    u64 keys[JPEG_LEAVES];
    u64 leaves[JPEG_LEAVES + 2]; /* both queues are read a little past their end */
    u64 nodes[JPEG_LEAVES + 2];
    jpeg_table table;
    u32 leaf_count;
    u32 length_counts[JPEG_DEEPEST_LEAF];
    u32 first_code[JPEG_LONGEST_CODE + 1];
    u32 first_place[JPEG_LONGEST_CODE + 1];
    u32 order[JPEG_LEAVES];
    u8 rank[JPEG_LEAVES];
    u8 leaf_parent[JPEG_LEAVES];
    u8 node_parent[JPEG_LEAVES];
} jpeg_table_memory;

#endif
