#include "values.h"

#include "base/checked.h"
#include "base/text.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LONGEST_TIME 1e9

/* These readers step past what they take. */

static bool read_whole(const char **text, uint64_t *value)
{
    const size_t digits = strspn(*text, DIGITS);
    *value = 0;
    for (size_t i = 0; i < digits; i++)
        *value = pxl_add(pxl_multiply(*value, 10), (uint64_t)(*(*text)++ - '0'));
    return digits > 0;
}

/* Digits with at most one point. The command never leaves the C locale, so strtod() expects one. */
static bool read_decimal(const char **text, double *value)
{
    size_t length = strspn(*text, DIGITS);
    if ((*text)[length] == '.')
        length += 1 + strspn(*text + length + 1, DIGITS);
    char *end;
    *value = strtod(*text, &end);
    const bool valid = length > 0 && end == *text + length && isfinite(*value);
    *text += length;
    return valid;
}

static bool read_mark(const char **text, const char *marks)
{
    const bool found = **text && strchr(marks, **text);
    *text += found;
    return found;
}

/* With any exponent, so that a range from a summary can be given back. */
static bool read_signed(const char **text, double *value)
{
    const size_t length = strspn(*text, DIGITS "+-.eE");
    *text += length;
    return pxl_parse_number(*text - length, length, value);
}

pxl_status parse_flag(const option *self, const char *text, void *field)
{
    (void)self;
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < PXL_COUNT(words); i++) {
        if (pxl_same_name(text, words[i])) {
            *(bool *)field = i % 2 == 1;
            return PXL_OK;
        }
    }
    return WRONG_CALL("expected true or false");
}

pxl_status parse_text(const option *self, const char *text, void *field)
{
    *(const char **)field = text;
    return *text ? PXL_OK : WRONG_CALL("expected a %s", self->value);
}

pxl_status parse_count(const option *self, const char *text, void *field)
{
    uint64_t value;
    if (!read_whole(&text, &value) || *text || value < self->lowest || value > self->highest)
        return WRONG_CALL("expected a whole number from %" PRIu64 " to %" PRIu64, self->lowest,
                          self->highest);
    *(uint64_t *)field = value;
    return PXL_OK;
}

pxl_status parse_small_count(const option *self, const char *text, void *field)
{
    uint64_t value;
    TRY(parse_count(self, text, &value));
    *(uint32_t *)field = (uint32_t)value;
    return PXL_OK;
}

pxl_status parse_byte_count(const option *self, const char *text, void *field)
{
    (void)self;
    static const char *const units[] = {"Kk", "Mm", "Gg", "Tt"};
    double bytes;
    const bool valid = read_decimal(&text, &bytes);
    for (size_t i = 0; i < PXL_COUNT(units); i++) {
        if (read_mark(&text, units[i])) {
            bytes = ldexp(bytes, 10 * ((int)i + 1));
            read_mark(&text, "i");
            break;
        }
    }
    read_mark(&text, "Bb");
    if (!valid || *text || bytes < 1 || bytes > 0x1p62)
        return WRONG_CALL("expected a size such as 512M or 2G");
    *(uint64_t *)field = (uint64_t)bytes;
    return PXL_OK;
}

pxl_status parse_choice(const option *self, const char *text, void *field)
{
    /* So that 4:2:0 and BT.709 are read as people write them. */
    char plain[32] = "";
    for (; *text; text++)
        if (*text != ':' && *text != '.')
            pxl_append(plain, sizeof plain, "%c", *text);

    char choices[64];
    snprintf(choices, sizeof choices, "%s", self->value);
    pxl_suggestion suggestion = {.wanted = plain};
    uint32_t value = (uint32_t)self->lowest;
    char *rest;
    for (char *name = strtok_r(choices, "|", &rest); name; name = strtok_r(NULL, "|", &rest)) {
        if (pxl_same_name(pxl_same_name(plain, "grey") ? "gray" : plain, name)) {
            memcpy(field, &value, sizeof value);
            return PXL_OK;
        }
        pxl_suggestion_offer(&suggestion, name);
        value++;
    }
    if (suggestion.best)
        return WRONG_CALL("expected %s; did you mean '%s'?", self->value, suggestion.best);
    return WRONG_CALL("expected %s", self->value);
}

static bool read_hex_color(const char *text, uint32_t *color)
{
    if (!read_mark(&text, "#") && text[0] == '0' && text[1] == 'x')
        text += 2;
    const size_t digits = strspn(text, DIGITS "abcdefABCDEF");
    if (text[digits] || (digits != 3 && digits != 6))
        return false;
    *color = (uint32_t)strtoul(text, NULL, 16);
    if (digits == 3)
        *color = ((*color & 0xF00) << 8 | (*color & 0xF0) << 4 | (*color & 0xF)) * 0x11;
    return true;
}

pxl_status parse_color(const option *self, const char *text, void *field)
{
    (void)self;
    /* As CSS has them. */
    static const struct {
        const char *name;
        uint32_t color;
    } named[] = {{"white", 0xFFFFFF},  {"black", 0x000000},  {"gray", 0x808080},
                 {"grey", 0x808080},   {"silver", 0xC0C0C0}, {"red", 0xFF0000},
                 {"green", 0x008000},  {"lime", 0x00FF00},   {"blue", 0x0000FF},
                 {"yellow", 0xFFFF00}, {"cyan", 0x00FFFF},   {"magenta", 0xFF00FF}};
    uint32_t color = 0;
    bool found = read_hex_color(text, &color);
    pxl_suggestion suggestion = {.wanted = text};
    for (size_t i = 0; i < PXL_COUNT(named) && !found; i++) {
        found = pxl_same_name(text, named[i].name);
        color = named[i].color;
        pxl_suggestion_offer(&suggestion, named[i].name);
    }
    if (!found && suggestion.best)
        return WRONG_CALL("expected a name or #RRGGBB; did you mean '%s'?", suggestion.best);
    if (!found)
        return WRONG_CALL("expected a name, such as white or black, or #RRGGBB");
    *(uint32_t *)field = 0xFF000000U | color;
    return PXL_OK;
}

pxl_status parse_rate(const option *self, const char *text, void *field)
{
    (void)self;
    double frames;
    double seconds = 1;
    const bool valid =
        read_decimal(&text, &frames) && (!read_mark(&text, "/") || read_decimal(&text, &seconds));
    if (!valid || *text || seconds == 0 || frames / seconds < 1e-6 || frames / seconds > 1e6)
        return WRONG_CALL("expected a rate from 0.000001 to 1000000, such as 2, 0.5 or 30000/1001");
    *(double *)field = frames / seconds;
    return PXL_OK;
}

pxl_status parse_time(const option *self, const char *text, void *field)
{
    double seconds;
    bool valid = read_decimal(&text, &seconds);
    for (unsigned parts = 1; valid && parts < 3 && read_mark(&text, ":"); parts++) {
        double part = 0;
        valid = seconds == floor(seconds) && read_decimal(&text, &part) && part < 60;
        seconds = seconds * 60 + part;
    }
    if (!valid || *text || seconds > LONGEST_TIME)
        return WRONG_CALL("expected seconds or HH:MM:SS, such as 1.5 or 00:01:30");
    if (seconds == 0 && self->lowest > 0)
        return WRONG_CALL("expected a time above zero");
    *(double *)field = seconds;
    return PXL_OK;
}

static pxl_status parse_sides(const char *text, bool may_have_depth, settings *all)
{
    uint64_t width;
    uint64_t height;
    uint64_t depth = 1;
    const bool has_sides =
        read_whole(&text, &width) && read_mark(&text, "xX") && read_whole(&text, &height);
    const bool has_depth = has_sides && may_have_depth && read_mark(&text, "xX");
    if (!has_sides || (has_depth && !read_whole(&text, &depth)) || *text)
        return WRONG_CALL("expected a width and a height, such as 1920x1080");
    if (pxl_min(pxl_min(width, height), depth) == 0 ||
        pxl_max(pxl_max(width, height), depth) > PXL_MAX_SIDE)
        return WRONG_CALL("each side must be from 1 to %d", PXL_MAX_SIDE);
    all->source.width = width;
    all->source.height = height;
    all->depth = has_depth ? depth : 0;
    return PXL_OK;
}

pxl_status parse_size(const option *self, const char *text, void *field)
{
    (void)self;
    return parse_sides(text, false, field);
}

pxl_status parse_stack_size(const option *self, const char *text, void *field)
{
    (void)self;
    return parse_sides(text, true, field);
}

pxl_status parse_format(const option *self, const char *text, void *field)
{
    (void)self;
    settings *all = field;
    all->source.mjpeg = pxl_same_name(text, "mjpeg") || pxl_same_name(text, "mjpg");
    if (!all->source.mjpeg)
        return pxl_format_parse(text, &all->source.format, &all->format_range);
    all->source.format = PXL_FORMAT_NONE;
    all->format_range = PXL_RANGE_DEFAULT;
    return PXL_OK;
}

pxl_status parse_channel(const option *self, const char *text, void *field)
{
    settings *all = field;
    all->has_channel = true;
    return parse_small_count(self, text, &all->channel);
}

pxl_status parse_display_range(const option *self, const char *text, void *field)
{
    (void)self;
    double low;
    double high;
    if (!read_signed(&text, &low) || !read_mark(&text, ":") || !read_signed(&text, &high) ||
        *text || low >= high || !isfinite(high - low))
        return WRONG_CALL("expected a lower and a higher value, such as 0:4095");
    settings *all = field;
    all->sink.display_low = low;
    all->sink.display_high = high;
    return PXL_OK;
}
