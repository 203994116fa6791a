#include "pipeline/step_text.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 63
#define SAMPLE_TYPES "u8|u16|i16|u32|i32|f32"
#define WRONG(...) PXL_FAIL(PXL_ERROR_ARGUMENT, __VA_ARGS__)

static const char *const common_options[] = {"type", "as", "from"};

static pxl_status check_number(const pxl_option *option, double number, const char *text)
{
    if (option->is_integer && number != floor(number))
        return WRONG("%s takes whole numbers, not '%.100s'", option->name, text);
    if ((option->least == 0 && option->most == 0) ||
        (number >= option->least && number <= option->most))
        return PXL_OK;
    if (isinf(option->most))
        return WRONG("%s is at least %.10g, not '%.100s'", option->name, option->least, text);
    return WRONG("%s is from %.10g to %.10g, not '%.100s'", option->name, option->least,
                 option->most, text);
}

static pxl_status parse_numbers(const pxl_option *option, const char *text, pxl_value *value)
{
    const bool is_list = option->type == PXL_OPTION_LIST;
    const unsigned most = is_list ? PXL_MOST_NUMBERS : option->type == PXL_OPTION_AXES ? 3 : 1;
    for (const char *next = text;; next++) {
        const size_t length = strcspn(next, "x");
        double *number = &value->numbers[value->count];
        if (value->count == most || !pxl_parse_number(next, length, number))
            return WRONG("%s is %s, not '%.100s'", option->name,
                         most == 1 ? "a number"
                         : is_list ? "up to 16 numbers with an x between them"
                                   : "a number, or XxY or XxYxZ",
                         text);
        value->count++;
        PXL_TRY(check_number(option, *number, text));
        next += length;
        if (!*next)
            return PXL_OK;
    }
}

static pxl_status parse_choice(const char *name, const char *choices, const char *text,
                               unsigned *choice)
{
    char list[256] = "";
    *choice = 0;
    for (const char *next = choices; *next; ++*choice) {
        const int length = (int)strcspn(next, "|");
        char word[LONGEST_NAME + 1];
        snprintf(word, sizeof word, "%.*s", length, next);
        if (pxl_same_name(word, text))
            return PXL_OK;
        next += length + (next[length] != 0);
        pxl_append(list, sizeof list, "%s%s", !*choice ? "" : *next ? ", " : " or ", word);
    }
    return WRONG("%s is %s, not '%.100s'", name, list, text);
}

static pxl_status parse_value(const pxl_option *option, const char *text, pxl_value *value)
{
    double number;
    const bool is_number = pxl_parse_number(text, strlen(text), &number);
    value->text = text;
    switch (option->type) {
    case PXL_OPTION_CHOICE:
        return parse_choice(option->name, option->choices, text, &value->choice);
    case PXL_OPTION_IMAGE:
        return is_number ? WRONG("%s is an image, such as @input; for a file of this name, write "
                                 "./%.100s",
                                 option->name, text)
                         : PXL_OK;
    case PXL_OPTION_NUMBER_OR_IMAGE:
        return is_number ? parse_numbers(option, text, value) : PXL_OK;
    case PXL_OPTION_TEXT:
        return PXL_OK;
    default:
        return parse_numbers(option, text, value);
    }
}

int pxl_channel_in_name(const char *name)
{
    const size_t digits = name[0] == 'c' ? strspn(name + 1, "0123456789") : 0;
    return digits >= 1 && digits <= 9 && !name[1 + digits] ? (int)strtol(name + 1, NULL, 10) : -1;
}

static pxl_status parse_result_name(const char *text, const char **name)
{
    *name = text + (*text == '@');
    const size_t length = strlen(*name);
    if (length == 0 || length > LONGEST_NAME || strpbrk(*name, "@,=:/\\ {}"))
        return WRONG("as is a word of up to %d letters, not '%.100s'", LONGEST_NAME, text);
    if (strcmp(*name, "input") == 0 || pxl_channel_in_name(*name) >= 0)
        return WRONG("@%s has a meaning already; choose another name", *name);
    return PXL_OK;
}

static pxl_status refuse_unknown(const pxl_operation *operation, const char *name)
{
    const size_t count = pxl_option_count(operation);
    pxl_suggestion suggestion = {.wanted = name};
    char list[256] = "";
    for (size_t i = 0; i < count + PXL_COUNT(common_options); i++) {
        const char *known = i < count ? operation->options[i].name : common_options[i - count];
        pxl_suggestion_offer(&suggestion, known);
        pxl_append(list, sizeof list, "%s%s", i ? ", " : "", known);
    }
    if (suggestion.best)
        return WRONG("it has no option '%.100s'; did you mean '%s'?", name, suggestion.best);
    return WRONG("it has no option '%.100s'; it takes %s", name, list);
}

/* An operation may list `type` as its own too, to make it the first option. */
static pxl_status set_option(pxl_parsed_step *step, const char *name, const char *text)
{
    size_t own = 0;
    const size_t count = pxl_option_count(step->operation);
    while (own < count && strcmp(step->operation->options[own].name, name) != 0)
        own++;
    const bool is_type = strcmp(name, "type") == 0;
    const bool is_as = strcmp(name, "as") == 0;
    const bool is_from = strcmp(name, "from") == 0;
    if (own == count && !is_type && !is_as && !is_from)
        return refuse_unknown(step->operation, name);
    if ((own < count && step->values[own].is_given) || (is_type && step->type) ||
        (is_as && step->as) || (is_from && step->from))
        return WRONG("%s is given twice", name);
    if (!*text)
        return WRONG("%s has no value", name);
    if (is_as)
        return parse_result_name(text, &step->as);
    step->from = is_from ? text : step->from;
    if (is_type) {
        unsigned choice;
        PXL_TRY(parse_choice(name, SAMPLE_TYPES, text, &choice));
        step->type = (pxl_sample_type)(PXL_SAMPLE_U8 + choice);
    }
    if (own == count)
        return PXL_OK;
    step->values[own].is_given = true;
    return parse_value(&step->operation->options[own], text, &step->values[own]);
}

/* Ends the item at its comma, turns each \, into a comma, and gives the next item or null. */
static char *cut_item(char *item)
{
    char *to = item;
    char *from = item;
    while (*from && *from != ',') {
        from += from[0] == '\\' && from[1] == ',';
        *to++ = *from++;
    }
    char *next = *from ? from + 1 : NULL;
    *to = 0;
    return next;
}

/* A value without a name is the first option's, unless that is a number and this is another's word.
 */
static const pxl_option *owner_of(const pxl_operation *operation, const char *text)
{
    const pxl_option *options = operation->options;
    for (size_t i = 1; i < pxl_option_count(operation) && options->type == PXL_OPTION_NUMBER; i++)
        if (options[i].choices &&
            parse_choice("", options[i].choices, text, &(unsigned){0}) == PXL_OK)
            return &options[i];
    return options;
}

static pxl_status parse_options(pxl_parsed_step *step, char *items)
{
    const pxl_operation *operation = step->operation;
    for (char *item = items, *next; item; item = next) {
        next = cut_item(item);
        /* What is before an = in a path, as in runs/n=5.tif, is no option's name. */
        const size_t length = strcspn(item, "=/.");
        if (item[length] == '=') {
            item[length] = 0;
            PXL_TRY(set_option(step, item, item + length + 1));
        } else if (item == items && *item && operation->options[0].name) {
            PXL_TRY(set_option(step, owner_of(operation, item)->name, item));
        } else {
            return WRONG(
                "'%.100s' is not of the form option=value; lists use x, as in 2x2x1, and a "
                "comma in a name is written \\,",
                item);
        }
    }
    for (size_t i = 0; i < pxl_option_count(operation); i++) {
        const pxl_option *option = &operation->options[i];
        if (step->values[i].is_given)
            continue;
        if (option->is_required)
            return WRONG("it needs %s, as in %s", option->name, operation->example);
        if (option->default_value)
            PXL_TRY(parse_value(option, option->default_value, &step->values[i]));
    }
    return PXL_OK;
}

pxl_status pxl_parse_step(const char *text, pxl_parsed_step *step)
{
    *step = (pxl_parsed_step){0};
    const size_t size = strlen(text) + 1;
    if (size > PXL_LONGEST_STEP)
        return WRONG("a step has fewer than %d characters", PXL_LONGEST_STEP);
    step->storage = malloc(size);
    if (!step->storage)
        return PXL_OUT_OF_MEMORY("a step");
    char *colon = strchr(memcpy(step->storage, text, size), ':');
    if (colon)
        *colon = 0;
    size_t index;
    PXL_TRY(pxl_operation_find(step->storage, &index));
    step->operation = pxl_operation_at(index, NULL);
    const pxl_status status = parse_options(step, colon && colon[1] ? colon + 1 : NULL);
    return status == PXL_OK ? PXL_OK
                            : PXL_FAIL(status, "%s: %s", step->operation->name, pxl_last_error());
}

void pxl_parsed_step_clear(pxl_parsed_step *step)
{
    free(step->storage);
    *step = (pxl_parsed_step){0};
}

const char *pxl_image_named_by(const pxl_parsed_step *step, size_t index)
{
    if (index == PXL_MOST_OPTIONS)
        return step->from;
    const pxl_option_type type = step->operation->options[index].type;
    const bool may_be_image = type == PXL_OPTION_IMAGE || type == PXL_OPTION_NUMBER_OR_IMAGE;
    return may_be_image && step->values[index].count == 0 ? step->values[index].text : NULL;
}
