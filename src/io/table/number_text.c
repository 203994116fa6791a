#include "io/table/number_text.h"

#include "base/checked.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t spell_digits(uint64_t value, char *text)
{
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + value % 10);
    while ((value /= 10) > 0);
    memcpy(text, digits + first, sizeof digits - first);
    return sizeof digits - first;
}

size_t pxl_spell_integer(int64_t value, char *text)
{
    *text = '-';
    return (value < 0) + spell_digits(pxl_magnitude(value), text + (value < 0));
}

/* printf() and strtod() agree on the locale's decimal mark, whatever it is. */
static size_t spell_with_exponent(double value, char *text)
{
    char local[2 * PXL_NUMBER_TEXT_SIZE];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, value);
        if (strtod(local, NULL) == value)
            break;
    }
    size_t length = 0;
    for (const char *next = local; *next; next++)
        if (strchr("0123456789+-e", *next))
            text[length++] = *next;
        else if (length > 0 && text[length - 1] != '.')
            text[length++] = '.';
    return length;
}

#ifdef __SIZEOF_INT128__

/* A fraction from 1e-9 up, times the power of ten that gives it 18 digits, is exact in 128 bits. So
 * are the midpoints to its neighbours, and digits are dropped for as long as a number lies between
 * those. printf() takes twenty times as long. */
static size_t spell_fraction(double value, char *text)
{
    int exponent;
    const uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    int places = 17 - (int)floor((exponent - 1) * 0.30103);
    uint64_t fives = 1;
    for (int i = 0; i < places; i++)
        fives *= 5;
    const int shift = 55 - exponent - places;
    const __uint128_t exact = (__uint128_t)(4 * mantissa) * fives;
    const __uint128_t gap = (__uint128_t)2 * fives;
    uint64_t below = (uint64_t)((exact - (mantissa == UINT64_C(1) << 52 ? gap / 2 : gap)) >> shift);
    uint64_t highest = (uint64_t)((exact + gap - 1) >> shift);
    uint64_t unit = 1;
    for (; highest / 10 > below / 10; places--) {
        below /= 10;
        highest /= 10;
        unit *= 10;
    }
    const uint64_t nearest = ((uint64_t)((2 * exact) >> shift) + unit) / (2 * unit);

    char digits[20];
    const size_t count = spell_digits(pxl_min(pxl_max(nearest, below + 1), highest), digits);
    const size_t whole = count > (size_t)places ? count - (size_t)places : 0;
    const size_t point = pxl_max(whole, 1);
    const size_t length = point + 1 + (size_t)places;
    memset(text, '0', length);
    memcpy(text, digits, whole);
    text[point] = '.';
    memcpy(text + length - (count - whole), digits + whole, count - whole);
    return length;
}

#else
#define spell_fraction spell_with_exponent
#endif

size_t pxl_spell_double(double value, char *text)
{
    const bool is_negative = signbit(value);
    const double size = fabs(value);
    *text = '-';
    text += is_negative;
    if (size < 0x1p53 && size == (double)(uint64_t)size)
        return is_negative + spell_digits((uint64_t)size, text);
    if (size >= 1e-9 && size < 0x1p53)
        return is_negative + spell_fraction(size, text);
    return is_negative + spell_with_exponent(size, text);
}
