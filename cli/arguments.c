#include "arguments.h"

#include "base/text.h"
#include "input_list.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 64

typedef struct parser {
    const char *command_name;
    unsigned command;
    char *const *next;
    arguments *parsed;
    uint64_t seen; /* a bit for each option */
    /* These two wait for the input or the output that they precede. */
    const char *input_options;
    const char *output_options;
} parser;

pxl_status add_endpoint(endpoint_list *list, const char *name, const char *own_options)
{
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 4;
        endpoint *items = realloc(list->items, capacity * sizeof *items);
        if (!items)
            return NO_MEMORY();
        list->items = items;
        list->capacity = capacity;
    }
    char *copy = strdup(name);
    if (!copy)
        return NO_MEMORY();
    list->items[list->count++] = (endpoint){.name = copy, .own_options = own_options};
    return PXL_OK;
}

static void clear_endpoints(endpoint_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
}

void clear_arguments(arguments *parsed)
{
    clear_endpoints(&parsed->inputs);
    clear_endpoints(&parsed->outputs);
    *parsed = (arguments){0};
}

/* Of two with one name, the one that `command` takes. */
static const option *find_option(const char *name, unsigned command)
{
    const option *found = NULL;
    for (const option *each = option_table; each->name; each++)
        if (strcmp(name, each->name) == 0 && (!found || (each->commands & command)))
            found = each;
    return found;
}

static const option *find_letter(const char *word)
{
    for (const option *each = option_table; each->name; each++)
        if (each->letter && word[1] == each->letter && !word[2])
            return each;
    return NULL;
}

/* The nearest option of a sub-command, in any scope if `scope` is SCOPE_GLOBAL. */
static const char *nearest_option(const char *name, unsigned command, option_scope scope)
{
    pxl_suggestion suggestion = {.wanted = name};
    for (const option *each = option_table; each->name; each++)
        if (each->help && (each->commands & command) &&
            (scope == SCOPE_GLOBAL || each->scope == scope))
            pxl_suggestion_offer(&suggestion, each->name);
    return suggestion.best;
}

static pxl_status note_once(const option *which, uint64_t *seen)
{
    const uint64_t bit = UINT64_C(1) << (which - option_table);
    if (!(*seen & bit)) {
        *seen |= bit;
        return PXL_OK;
    }
    return WRONG_CALL("--%s is given twice%s", which->name,
                      which->scope == SCOPE_INPUT    ? "; --input-options sets it for one input"
                      : which->scope == SCOPE_OUTPUT ? "; --output-options sets it for one output"
                                                     : "");
}

static pxl_status hold_for_next(const option *which, const char *value, const char **waiting)
{
    if (*waiting)
        return WRONG_CALL("--%s is given twice in a row; join them with a comma", which->name);
    *waiting = value;
    return PXL_OK;
}

static const char *take_waiting(const char **waiting)
{
    const char *text = *waiting;
    *waiting = NULL;
    return text;
}

static pxl_status add_step(arguments *parsed, const char *step)
{
    if (parsed->step_count == PXL_PIPELINE_MAX_STEPS)
        return WRONG_CALL("a run takes at most %d steps", PXL_PIPELINE_MAX_STEPS);
    parsed->steps[parsed->step_count++] = step;
    return PXL_OK;
}

static pxl_status add_output(arguments *parsed, const char *name, const char *own_options)
{
    TRY(add_endpoint(&parsed->outputs, name, own_options));
    parsed->outputs.items[parsed->outputs.count - 1].steps_before = parsed->step_count;
    return PXL_OK;
}

static pxl_status apply_option(parser *self, const option *which, const char *value)
{
    arguments *parsed = self->parsed;
    if (which->role == ROLE_SETTING) {
        TRY(note_once(which, &self->seen));
        return set_option(which, value, &parsed->global);
    }
    if (!value)
        return WRONG_CALL("--%s needs a value: %s", which->name, which->value);
    if (which->role == ROLE_STEP)
        return add_step(parsed, value);
    if (which->role == ROLE_OUTPUT)
        return add_output(parsed, value, take_waiting(&self->output_options));
    if (which->role == ROLE_INPUT_LIST) {
        TRY(note_once(which, &self->seen));
        parsed->input_list = value;
        return read_input_list(value, take_waiting(&self->input_options), &parsed->inputs);
    }
    return hold_for_next(which, value,
                         which->role == ROLE_INPUT_OPTIONS ? &self->input_options
                                                           : &self->output_options);
}

static pxl_status parse_option(parser *self, const char *word)
{
    const bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long;
    const size_t length = strcspn(start, "=");
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s", (int)length, start);
    const option *which = is_long ? find_option(name, self->command) : find_letter(word);
    if (!which) {
        const char *nearest = nearest_option(name, self->command, SCOPE_GLOBAL);
        if (nearest)
            return WRONG_CALL("unknown option '%s'; did you mean '--%s'?", word, nearest);
        return WRONG_CALL("unknown option '%s'; see 'pixlane %s --help'", word, self->command_name);
    }
    if (!(which->commands & self->command))
        return WRONG_CALL("'pixlane %s' does not take --%s", self->command_name, which->name);

    const char *value = start[length] == '=' ? start + length + 1 : NULL;
    if (!value && which->value && *self->next && strncmp(*self->next, "--", 2) != 0)
        value = *self->next++;
    return apply_option(self, which, value);
}

static pxl_status parse_words(parser *self)
{
    bool options_ended = false;
    while (*self->next && !self->parsed->global.help) {
        const char *word = *self->next++;
        if (options_ended || word[0] != '-' || !word[1])
            TRY(add_endpoint(&self->parsed->inputs, word, take_waiting(&self->input_options)));
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            TRY(parse_option(self, word));
    }
    if (self->parsed->global.help)
        return PXL_OK;
    if (self->input_options)
        return WRONG_CALL("--input-options must come before the input that it is for");
    if (self->output_options)
        return WRONG_CALL("--output-options must come before the -o that it is for");
    return PXL_OK;
}

static pxl_status apply_own_option(char *pair, unsigned command, option_scope scope, uint64_t *seen,
                                   settings *into)
{
    char *value = strchr(pair, '=');
    if (value)
        *value++ = '\0';
    const option *which = find_option(pair, command);
    const char *side = scope == SCOPE_INPUT ? "input" : "output";
    if (!which || which->scope != scope || !(which->commands & command)) {
        const char *nearest = which ? NULL : nearest_option(pair, command, scope);
        if (nearest)
            return WRONG_CALL("unknown %s option '%s'; did you mean '%s'?", side, pair, nearest);
        return WRONG_CALL("'%s' cannot be set for one %s", pair, side);
    }
    if (note_once(which, seen) != PXL_OK)
        return WRONG_CALL("'%s' is given twice for one %s", pair, side);
    return set_option(which, value, into);
}

static pxl_status settle_endpoint(endpoint *end, const settings *global, unsigned command,
                                  option_scope scope)
{
    end->settings = *global;
    char *pairs = strdup(end->own_options ? end->own_options : "");
    if (!pairs)
        return NO_MEMORY();
    pxl_status status = PXL_OK;
    uint64_t seen = 0;
    char *rest;
    for (char *pair = strtok_r(pairs, ",", &rest); pair && status == PXL_OK;
         pair = strtok_r(NULL, ",", &rest))
        status = apply_own_option(pair + strspn(pair, " "), command, scope, &seen, &end->settings);
    free(pairs);
    return status;
}

pxl_status parse_arguments(const char *command_name, unsigned command, char *const *words,
                           arguments *parsed)
{
    *parsed = (arguments){.global = {.source.struct_size = sizeof(pxl_source_options),
                                     .sink.struct_size = sizeof(pxl_sink_options),
                                     .jpeg.struct_size = sizeof(pxl_jpeg_options),
                                     .serve.port = DEFAULT_PORT}};
    parser self = {command_name, command, words, .parsed = parsed};
    TRY(parse_words(&self));
    for (size_t i = 0; i < parsed->inputs.count; i++) {
        endpoint *input = &parsed->inputs.items[i];
        TRY(settle_endpoint(input, &parsed->global, command, SCOPE_INPUT));
        input->settings.source.stream = i;
    }
    for (size_t i = 0; i < parsed->outputs.count; i++)
        TRY(settle_endpoint(&parsed->outputs.items[i], &parsed->global, command, SCOPE_OUTPUT));
    return PXL_OK;
}
