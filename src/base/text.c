#include "base/text.h"

#include "base/checked.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 63
#define LONGEST_NUMBER 400

static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool starts_with(const char *name, const char *start)
{
    for (; *start; name++, start++)
        if (lower(*name) != lower(*start))
            return false;
    return true;
}

bool pxl_same_name(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && starts_with(a, b);
}

bool pxl_name_contains(const char *name, const char *part)
{
    for (; *name; name++)
        if (starts_with(name, part))
            return true;
    return false;
}

static size_t edit_distance(const char *a, const char *b, size_t b_length)
{
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            const size_t replaced = diagonal + (lower(*a) != lower(b[j - 1]));
            diagonal = row[j];
            row[j] = pxl_min(replaced, pxl_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void pxl_suggestion_offer(pxl_suggestion *suggestion, const char *name)
{
    const size_t length = strlen(suggestion->wanted);
    if (length > LONGEST_NAME)
        return;
    const size_t distance = edit_distance(name, suggestion->wanted, length);
    if (distance > (length + 1) / 2 || (suggestion->best && distance >= suggestion->distance))
        return;
    suggestion->best = name;
    suggestion->distance = distance;
}

void pxl_append(char *text, size_t capacity, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}

static bool names_a_secret(const char *key, size_t length)
{
    static const char *const hints[] = {"pass", "pwd", "token", "key", "secret", "sig", "auth"};
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)length, key);
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
        if (pxl_name_contains(name, hints[i]))
            return true;
    return false;
}

/* Some cameras take their parameters in the path, with no question mark. */
static void append_without_secrets(char *label, size_t size, const char *rest)
{
    while (*rest) {
        const size_t key = strcspn(rest, "=?&;/");
        const bool hides = rest[key] == '=' && names_a_secret(rest, key);
        const size_t shown = key + (rest[key] != '\0');
        pxl_append(label, size, "%.*s%s", (int)shown, rest, hides ? "***" : "");
        rest += shown + (hides ? strcspn(rest + shown, "&;") : 0);
    }
}

void pxl_label_input(const char *name, char *label, size_t size)
{
    const char *user = strstr(name, "://");
    if (!user) {
        snprintf(label, size, "%s", strcmp(name, "-") == 0 ? "standard input" : name);
        return;
    }
    user += strlen("://");
    /* To the last @ of all, since people leave / ? and # unescaped in passwords. */
    const char *at = strrchr(user, '@');
    const size_t end = at && memchr(user, ':', (size_t)(at - user)) ? (size_t)(at - user) : 0;
    const size_t colon = strcspn(user, ":");
    const size_t shown = (size_t)(user - name) + (colon < end ? colon : end);
    snprintf(label, size, "%.*s%s", (int)shown, name, colon < end ? ":***" : "");
    append_without_secrets(label, size, user + end);
}

static size_t count_digits(const char *text, const char *end)
{
    size_t count = 0;
    while (text + count < end && text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

/* strtod() takes its point from the locale, so it is given digits and an exponent alone. */
bool pxl_parse_number(const char *text, size_t length, double *number)
{
    const char *end = text + length;
    const int sign = length > 0 && (*text == '-' || *text == '+');
    const int whole = (int)count_digits(text + sign, end);
    const char *next = text + sign + whole;
    next += next < end && *next == '.';
    const char *fraction = next;
    const int places = (int)count_digits(fraction, end);
    next += places;
    if (whole + places == 0 || length > LONGEST_NUMBER)
        return false;
    long exponent = 0;
    if (next < end && (*next == 'e' || *next == 'E')) {
        const bool is_negative = ++next < end && *next == '-';
        next += next < end && (*next == '-' || *next == '+');
        const size_t digits = count_digits(next, end);
        if (digits == 0 || digits > 4)
            return false;
        for (size_t i = 0; i < digits; i++)
            exponent = exponent * 10 + (is_negative ? '0' - *next++ : *next++ - '0');
    }
    char plain[LONGEST_NUMBER + 32];
    snprintf(plain, sizeof plain, "%.*s%.*se%ld", sign + whole, text, places, fraction,
             exponent - places);
    *number = strtod(plain, NULL);
    return next == end && isfinite(*number);
}

size_t pxl_utf8_length(const unsigned char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0xC0 || text[0] >= 0xF8)
        return 0;
    const size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    uint32_t code = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= smallest[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}
