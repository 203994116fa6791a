#include "io/name_template.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define WIDEST_COUNTER 20

static const struct field {
    const char *name;
    unsigned bit;
} named_fields[] = {
    {"frame", PXL_FIELD_FRAME}, {"time", PXL_FIELD_TIME},     {"name", PXL_FIELD_NAME},
    {"dir", PXL_FIELD_DIR},     {"stream", PXL_FIELD_STREAM}, {"channel", PXL_FIELD_CHANNEL},
};

/* A field, or else one literal character. */
typedef struct token {
    unsigned field;
    unsigned digits;
    size_t length;
} token;

static pxl_status read_named_field(const char *text, token *read)
{
    const size_t length = strcspn(text + 1, "}");
    if (text[1 + length] != '}')
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a '{' is never closed; write '{{' for a brace");
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)length, text + 1);
    pxl_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < PXL_COUNT(named_fields); i++) {
        if (pxl_same_name(name, named_fields[i].name)) {
            *read = (token){.field = named_fields[i].bit, .length = length + 2};
            return PXL_OK;
        }
        pxl_suggestion_offer(&suggestion, named_fields[i].name);
    }
    if (suggestion.best)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "unknown field {%s}; did you mean {%s}?", name,
                        suggestion.best);
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "unknown field {%s}; the fields are {name}, {dir}, {frame}, {time}, {stream} "
                    "and {channel}, and '{{' is a brace",
                    name);
}

static pxl_status read_token(const char *text, token *read)
{
    const bool doubled = strchr("%{}", text[0]) && text[1] == text[0];
    *read = (token){.length = doubled ? 2 : 1};
    if (doubled)
        return PXL_OK;
    if (*text == '{')
        return read_named_field(text, read);
    const size_t length = pxl_counter_length(text, &read->digits);
    if (length > 0) {
        read->field = PXL_FIELD_COUNTER;
        read->length = length;
    }
    if (read->digits > WIDEST_COUNTER)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a counter has at most %d digits", WIDEST_COUNTER);
    return PXL_OK;
}

pxl_status pxl_template_check(const char *template, unsigned *fields)
{
    *fields = 0;
    for (token read; *template; template += read.length) {
        PXL_TRY(read_token(template, &read));
        *fields |= read.field;
    }
    return PXL_OK;
}

static int print_field(const token *read, const pxl_name_values *values, char *text, size_t size)
{
    if (read->field == PXL_FIELD_NAME || read->field == PXL_FIELD_DIR)
        return snprintf(text, size, "%s",
                        read->field == PXL_FIELD_NAME ? values->origin->name
                                                      : values->origin->folder);
    if (read->field == PXL_FIELD_TIME) {
        /* In integers, since "%f" follows the locale. */
        const long long milliseconds = llround(values->time * 1000);
        return snprintf(text, size, "%lld.%03lld", milliseconds / 1000, milliseconds % 1000);
    }
    const uint64_t number = read->field == PXL_FIELD_COUNTER  ? values->counter
                            : read->field == PXL_FIELD_FRAME  ? values->frame
                            : read->field == PXL_FIELD_STREAM ? values->stream
                                                              : values->channel;
    return snprintf(text, size, "%0*" PRIu64, (int)read->digits, number);
}

pxl_status pxl_template_expand(const char *template, const pxl_name_values *values,
                               char path[PXL_PATH_SIZE])
{
    size_t used = 0;
    for (token read; *template; template += read.length) {
        PXL_TRY(read_token(template, &read));
        if (read.field)
            used += (size_t)print_field(&read, values, path + used, PXL_PATH_SIZE - used);
        else
            path[used++] = *template;
        if (used >= PXL_PATH_SIZE)
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "an output's name comes to more than %d bytes",
                            PXL_PATH_SIZE - 1);
    }
    path[used] = '\0';
    return PXL_OK;
}
