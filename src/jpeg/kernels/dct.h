/* One block from samples to a list of its non-zero quantised coefficients, all in registers.
 *
 * Each pass is an exact integer matrix product, split into its even and odd halves. The matrix is
 * the one that libjpeg's accurate DCT amounts to, so its off-by-one entries are meant. */
#ifndef PXL_JPEG_KERNELS_DCT_H
#define PXL_JPEG_KERNELS_DCT_H

#include "jpeg/kernels/columns.h"
#include "jpeg/kernels/load.h"

/* The left halves of the rows that are not just sums. */
#define DCT_ROW_1 11363, 9633, 6437, 2260
#define DCT_ROW_2 10703, 4433, -4433, -10703
#define DCT_ROW_3 9633, -2259, -11362, -6436
#define DCT_ROW_5 6437, -11362, 2261, 9633
#define DCT_ROW_6 4433, -10704, 10704, -4433
#define DCT_ROW_7 2260, -6436, 9633, -11363

INLINE i32 odd_part(const i32 *differences, i32 w0, i32 w1, i32 w2, i32 w3, u32 shift)
{
    return ((1 << (shift - 1)) + w0 * differences[0] + w1 * differences[1] + w2 * differences[2] +
            w3 * differences[3]) >>
           shift;
}

INLINE i32 even_part(const i32 *sums, i32 w0, i32 w1, i32 w2, i32 w3, u32 shift)
{
    (void)w2;
    (void)w3;
    return ((1 << (shift - 1)) + w0 * (sums[0] - sums[3]) + w1 * (sums[1] - sums[2])) >> shift;
}

/* In place, on eight values `step` apart. Outputs 0 and 4 are left as plain sums, without their
 * weight of 8192; the others are rounded and shifted. */
INLINE void transform_eight(i32 *values, size_t step, u32 shift)
{
    i32 sums[4];
    i32 differences[4];
    UNROLL
    for (u32 i = 0; i < 4; i++) {
        sums[i] = values[i * step] + values[(7 - i) * step];
        differences[i] = values[i * step] - values[(7 - i) * step];
    }
    values[0] = (sums[0] + sums[3]) + (sums[1] + sums[2]);
    values[4 * step] = (sums[0] + sums[3]) - (sums[1] + sums[2]);
    values[2 * step] = even_part(sums, DCT_ROW_2, shift);
    values[6 * step] = even_part(sums, DCT_ROW_6, shift);
    values[1 * step] = odd_part(differences, DCT_ROW_1, shift);
    values[3 * step] = odd_part(differences, DCT_ROW_3, shift);
    values[5 * step] = odd_part(differences, DCT_ROW_5, shift);
    values[7 * step] = odd_part(differences, DCT_ROW_7, shift);
}

#ifdef HAS_DOT_BYTES
/* Multiplies the packed bytes directly, which saves unpacking them. */
INLINE i32 row_product(octet row, i32 w0, i32 w1, i32 w2, i32 w3, i32 mirror, i32 sum)
{
    sum = dot_bytes(row.low, w0, w1, w2, w3, sum);
    return dot_bytes(row.high, mirror * w3, mirror * w2, mirror * w1, mirror * w0, sum);
}

INLINE void transform_row(octet row, i32 *values)
{
    values[0] = row_product(row, 1, 1, 1, 1, 1, -8 * 128);
    values[4] = row_product(row, 1, -1, -1, 1, 1, 0);
    values[2] = row_product(row, DCT_ROW_2, 1, 1024) >> 11;
    values[6] = row_product(row, DCT_ROW_6, 1, 1024) >> 11;
    values[1] = row_product(row, DCT_ROW_1, -1, 1024) >> 11;
    values[3] = row_product(row, DCT_ROW_3, -1, 1024) >> 11;
    values[5] = row_product(row, DCT_ROW_5, -1, 1024) >> 11;
    values[7] = row_product(row, DCT_ROW_7, -1, 1024) >> 11;
}
#else
INLINE void transform_row(octet row, i32 *values)
{
    UNROLL
    for (u32 i = 0; i < 8; i++)
        values[i] = (i32)pick_bytes(i < 4 ? row.low : row.high, 0, 0x4440 + i % 4);
    transform_eight(values, 1, 11);
    /* Subtracting 128 from every sample changes only their sum. */
    values[0] -= 8 * 128;
}
#endif

INLINE void transform_columns(i32 *values)
{
    UNROLL
    for (u32 x = 0; x < 8; x++) {
        /* The row pass left columns 0 and 4 at a quarter of their value. */
        const bool is_quarter = x % 4 == 0;
        transform_eight(values + x, 8, is_quarter ? 13 : 15);
        if (!is_quarter) {
            values[x] = (values[x] + 2) >> 2;
            values[32 + x] = (values[32 + x] + 2) >> 2;
        }
    }
}

/* A token is a coefficient and its place in the zigzag, in the bits of one float.
 *
 * Adding 2^23 to a float rounds it to a whole number, which then sits in the low bits. The
 * reciprocal is a little too large, so halves round away from zero, as libjpeg's do. One
 * multiply-add thus divides, rounds and tags the coefficient. */
#define TOKEN_VALUE_BITS 12
#define TOKEN_FLOAT_BITS 0x4b000000U
/* Places are this far apart, so that the gap between two tokens gives the symbol for their run. */
#define TOKEN_STEP ((u32)JPEG_SIZES << TOKEN_VALUE_BITS)

/* Even the first is above 2^23 by more than any value is below zero. */
INLINE u32 empty_token(u32 zigzag)
{
    return TOKEN_FLOAT_BITS + (zigzag + 1) * TOKEN_STEP;
}

INLINE u32 quantize(i32 coefficient, float reciprocal, u32 zigzag)
{
    const float origin = (float)((1U << 23) + empty_token(zigzag) - TOKEN_FLOAT_BITS);
    return float_bits(multiply_add((float)coefficient, reciprocal, origin));
}

INLINE i32 token_value(u32 token)
{
    return (i32)(token << (32 - TOKEN_VALUE_BITS)) >> (32 - TOKEN_VALUE_BITS);
}

/* The zeros before an AC coefficient, and the coefficient. */
typedef struct ac_run {
    u32 symbol; /* for this run and a size of 1; beyond the AC symbols if the run is 16 or more */
    i32 value;
} ac_run;

/* `previous` is the empty token of the last coefficient read; it starts as DC's. */
INLINE ac_run read_token(u32 token, u32 *previous)
{
    ac_run run;
    run.value = token_value(token);
    const u32 place = token - (u32)run.value;
    run.symbol = ((place - *previous) >> TOKEN_VALUE_BITS) - JPEG_SIZES + 1;
    *previous = place;
    return run;
}

/* One less than the size of a value that is not zero. */
INLINE u32 top_bit_of(i32 value)
{
    return highest_bit(magnitude(value));
}

INLINE u32 dc_size(i32 difference)
{
    return difference ? top_bit_of(difference) + 1 : 0;
}

typedef struct block_summary {
    i32 dc;
    u32 tokens_end; /* AC tokens fill the column from its second word up to this place */
} block_summary;

/* `reciprocals` are in zigzag order. */
INLINE block_summary transform_block(SHARED jpeg_code_memory *memory, u32 column, const octet *rows,
                                     SHARED const float *reciprocals)
{
    const u8 natural_order[64] = JPEG_ZIGZAG;
    i32 values[64];
    UNROLL
    for (size_t y = 0; y < 8; y++)
        transform_row(rows[y], values + 8 * y);
    transform_columns(values);

    /* Apart from the stores, so that the compiler is free to load the reciprocals early. */
    u32 tokens[64];
    UNROLL
    for (u32 zigzag = 0; zigzag < 64; zigzag++)
        tokens[zigzag] = quantize(values[natural_order[zigzag]], reciprocals[zigzag], zigzag);

    block_summary block = {token_value(tokens[0]), column + JPEG_COLUMN_STEP};
    UNROLL
    for (u32 zigzag = 1; zigzag < 64; zigzag++) {
        /* Storing regardless saves a branch; the next token overwrites an empty one. */
        store_at(memory, block.tokens_end, tokens[zigzag]);
        block.tokens_end =
            add_if(block.tokens_end, JPEG_COLUMN_STEP, tokens[zigzag] != empty_token(zigzag));
    }
    return block;
}

#endif
