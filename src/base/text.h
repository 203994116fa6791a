/* Matching names. ASCII only, so that the locale changes nothing. */
#ifndef PXL_BASE_TEXT_H
#define PXL_BASE_TEXT_H

#include <pixlane/status.h>

bool pxl_same_name(const char *a, const char *b);
bool pxl_name_contains(const char *name, const char *part);

/* Finds the nearest of several names to a misspelt one: start with {.wanted = …}, offer each name,
 * then read `best`, which stays null if none is close. */
typedef struct pxl_suggestion {
    const char *wanted;
    const char *best;
    size_t distance;
} pxl_suggestion;

void pxl_suggestion_offer(pxl_suggestion *suggestion, const char *name);

/* Reads exactly `length` characters as a finite decimal number, such as "-1.5e3", in any locale. */
bool pxl_parse_number(const char *text, size_t length, double *number);

/* Appends to a terminated string, cutting off what does not fit. */
void pxl_append(char *text, size_t capacity, const char *format, ...) PXL_PRINTF(3, 4);

/* The length of the well-formed multi-byte character at `text`, or 0. */
size_t pxl_utf8_length(const unsigned char *text);

/* An input's name as messages give it. They end up in logs, so an address loses its password,
 * and the values of parameters that are named like secrets. */
void pxl_label_input(const char *name, char *label, size_t size);

#endif
