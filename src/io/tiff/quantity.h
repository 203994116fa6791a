/* Numbers and units in descriptions, whatever the locale. */
#ifndef PXL_IO_TIFF_QUANTITY_H
#define PXL_IO_TIFF_QUANTITY_H

#include "io/tiff/description.h"

/* A part of a longer text. `start` is null for one that is absent. */
typedef struct pxl_span {
    const char *start;
    size_t length;
} pxl_span;

bool pxl_span_is(pxl_span span, const char *text);
pxl_span pxl_span_trim(pxl_span span);

/* NaN unless the whole span is a number. */
double pxl_span_number(pxl_span span);

/* False unless it is a whole number from 0 to 2^53. An absent one leaves `count` as it is. */
bool pxl_span_count(pxl_span span, uint64_t *count);

/* In the fewest digits that read back the same. */
#define PXL_SPELT_SIZE 32
void pxl_spell_exactly(double value, char text[PXL_SPELT_SIZE]);

/* The number with the fewest digits that is within a relative `tolerance`. */
double pxl_roundest_near(double value, double tolerance);

/* Makes UTF-8 without control characters of text in UTF-8 or Latin-1, with the escapes of Java,
 * JSON or XML. "µm" becomes "micron". */
void pxl_unit_decode(pxl_span span, char unit[PXL_UNIT_SIZE]);

/* Appends it in ASCII, with Java's escapes. */
void pxl_unit_encode(const char *unit, char *text, size_t capacity);

/* A length or a time in another unit; 0 if either is unknown and they differ. */
double pxl_unit_convert(double value, const char *from, const char *to);

#endif
