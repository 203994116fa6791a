/* Numbers as text, quickly and in any locale. */
#ifndef PXL_IO_TABLE_NUMBER_TEXT_H
#define PXL_IO_TABLE_NUMBER_TEXT_H

#include <stddef.h>
#include <stdint.h>

#define PXL_NUMBER_TEXT_SIZE 40

/* Both return the length, and add no terminator. */
size_t pxl_spell_integer(int64_t value, char *text);

/* Reads back as the same finite double, and has no digit to spare. */
size_t pxl_spell_double(double value, char *text);

#endif
