#include "io/tiff/quantity.h"

#include "base/checked.h"
#include "base/text.h"
#include "io/path.h"

#include <math.h>
#include <string.h>

#define MOST_DIGITS 17

bool pxl_span_is(pxl_span span, const char *text)
{
    return span.start && span.length == strlen(text) && memcmp(span.start, text, span.length) == 0;
}

pxl_span pxl_span_trim(pxl_span span)
{
    for (; span.length > 0 && (uint8_t)*span.start <= ' '; span.length--)
        span.start++;
    while (span.length > 0 && (uint8_t)span.start[span.length - 1] <= ' ')
        span.length--;
    return span;
}

double pxl_span_number(pxl_span span)
{
    double value;
    span = pxl_span_trim(span);
    return span.length > 0 && pxl_parse_number(span.start, span.length, &value) ? value : NAN;
}

bool pxl_span_count(pxl_span span, uint64_t *count)
{
    if (!span.start)
        return true;
    const double value = pxl_span_number(span);
    if (!(value >= 0 && value <= 0x1p53 && value == floor(value)))
        return false;
    *count = (uint64_t)value;
    return true;
}

/* With a point, whatever the locale has in its place. */
static void spell(double value, const char *format, int digits, char text[PXL_SPELT_SIZE])
{
    snprintf(text, PXL_SPELT_SIZE, format, digits, value);
    char *point = text + strspn(text, "-0123456789");
    const char *rest = point + strcspn(point, "0123456789e");
    if (rest > point) {
        *point = '.';
        memmove(point + 1, rest, strlen(rest) + 1);
    }
}

static double spell_near(double value, double tolerance, char text[PXL_SPELT_SIZE])
{
    double near = value;
    for (int digits = 1; digits <= MOST_DIGITS; digits++) {
        spell(value, "%.*g", digits, text);
        near = pxl_span_number((pxl_span){text, strlen(text)});
        if (fabs(near - value) <= fabs(value) * tolerance)
            break;
    }
    if (fabs(near) < 1e15 && near == floor(near))
        spell(near, "%.*f", 1, text);
    return near;
}

void pxl_spell_exactly(double value, char text[PXL_SPELT_SIZE])
{
    spell_near(value, 0, text);
}

double pxl_roundest_near(double value, double tolerance)
{
    char text[PXL_SPELT_SIZE];
    return spell_near(value, tolerance, text);
}

/* Reads at most `most` digits. Returns how many there were. */
static size_t read_digits(pxl_span span, size_t from, size_t most, unsigned base, uint32_t *value)
{
    static const char digits[] = "0123456789abcdef";
    size_t count = 0;
    for (*value = 0; count < most && from + count < span.length; count++) {
        const char letter = span.start[from + count];
        const char *digit = memchr(digits, letter >= 'A' ? letter | 0x20 : letter, base);
        if (!digit)
            break;
        *value = *value * base + (uint32_t)(digit - digits);
    }
    return count;
}

/* These two return the length of the character that the span begins with, or 0. */
static size_t read_escape(pxl_span span, uint32_t *code)
{
    if (span.length < 4)
        return 0;
    if (memcmp(span.start, "\\u", 2) == 0)
        return read_digits(span, 2, 4, 16, code) == 4 ? 6 : 0;
    if (memcmp(span.start, "&#", 2) != 0)
        return 0;
    const bool is_hex = span.start[2] == 'x';
    const size_t end = 2 + is_hex + read_digits(span, 2 + is_hex, 6, is_hex ? 16 : 10, code);
    return end < span.length && span.start[end] == ';' ? end + 1 : 0;
}

static size_t read_utf8(pxl_span span, uint32_t *code)
{
    const uint8_t *bytes = (const uint8_t *)span.start;
    const size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : bytes[0] >= 0xC2 ? 2 : 0;
    if (length > span.length)
        return 0;
    *code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    return length;
}

static uint32_t take_character(pxl_span *span, bool has_escapes)
{
    uint32_t code = 0;
    size_t length = has_escapes ? read_escape(*span, &code) : 0;
    if (length == 0)
        length = read_utf8(*span, &code);
    if (length == 0) {
        code = (uint8_t)*span->start;
        length = 1;
    }
    span->start += length;
    span->length -= length;
    return code > 0xFFFF || (code >= 0xD800 && code < 0xE000) ? 0xFFFD : code;
}

static bool is_micro_metre(const char *unit)
{
    return pxl_word_in(unit, "\xC2\xB5m \xCE\xBCm");
}

void pxl_unit_decode(pxl_span span, char unit[PXL_UNIT_SIZE])
{
    size_t used = 0;
    for (span = pxl_span_trim(span); span.length > 0;) {
        const uint32_t code = take_character(&span, true);
        const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
        if (code < ' ' || (code >= 0x7F && code < 0xA0))
            continue;
        if (used + length >= PXL_UNIT_SIZE)
            break;
        unit[used++] = (char)(length == 1 ? code : 0xFF00 >> length | code >> 6 * (length - 1));
        for (size_t left = length - 1; left > 0; left--)
            unit[used++] = (char)(0x80 | (code >> 6 * (left - 1) & 0x3F));
    }
    unit[used] = '\0';
    if (is_micro_metre(unit))
        snprintf(unit, PXL_UNIT_SIZE, "micron");
}

void pxl_unit_encode(const char *unit, char *text, size_t capacity)
{
    if (is_micro_metre(unit))
        unit = "micron";
    for (pxl_span span = {unit, strlen(unit)}; span.length > 0;) {
        const unsigned code = take_character(&span, false);
        if (code >= ' ' && code < 0x7F && !strchr("\\=&", (int)code))
            pxl_append(text, capacity, "%c", (int)code);
        else
            pxl_append(text, capacity, "\\u%04X", code);
    }
}

static double size_of_unit(const char *unit)
{
    /* In picometres or nanoseconds, so that each is a whole number. */
    static const struct {
        const char *names;
        double size;
    } units[] = {
        {"pm ns", 1},
        {"\xC3\x85 \xE2\x84\xAB angstrom", 1e2},
        {"nm nanometer us \xC2\xB5s \xCE\xBCs", 1e3},
        {"micron microns um micrometer ms msec", 1e6},
        {"mm millimeter s sec second seconds", 1e9},
        {"cm", 1e10},
        {"inch in", 2.54e10},
        {"min minute minutes", 6e10},
        {"m meter", 1e12},
        {"h hr hour hours", 3.6e12},
    };
    for (size_t i = 0; i < PXL_COUNT(units); i++)
        if (pxl_word_in(unit, units[i].names))
            return units[i].size;
    return 0;
}

double pxl_unit_convert(double value, const char *from, const char *to)
{
    if (strcmp(from, to) == 0)
        return value;
    const double target = size_of_unit(to);
    return target > 0 ? pxl_roundest_near(value * (size_of_unit(from) / target), 1e-15) : 0;
}
