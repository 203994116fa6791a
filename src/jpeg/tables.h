/* The quantisation and Huffman tables of T.81 annex K, and what the kernels need of them. */
#ifndef PXL_JPEG_TABLES_H
#define PXL_JPEG_TABLES_H

#include "jpeg/kernels/interface.h"

#include <stddef.h>
#include <stdint.h>

#define PXL_JPEG_QUALITIES 100

/* Uploaded once for each encoder. Luma's come first, and coefficients are in zigzag order. */
typedef struct pxl_jpeg_constants {
    float reciprocals[PXL_JPEG_QUALITIES][2][64];
    u32 standard_codes[2][JPEG_SYMBOLS];
} pxl_jpeg_constants;

extern const jpeg_table pxl_jpeg_standard_tables[JPEG_TABLES];

const pxl_jpeg_constants *pxl_jpeg_get_constants(void);

/* Luma's 64 steps and then chroma's, in zigzag order. */
const uint8_t *pxl_jpeg_quantizers(int quality);

/* What multiplies a coefficient, which is 8 times too large, to divide it by `step`. */
float pxl_jpeg_reciprocal(unsigned step);

size_t pxl_jpeg_value_count(const jpeg_table *table);

#endif
