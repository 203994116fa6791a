#include "shell.h"

#include <pixlane/operations.h>

#include <stdio.h>
#include <string.h>

/* The word being completed. All before `part` is settled, as "gaussian:" is in "gaussian:si". */
typedef struct typed_word {
    const char *start;
    const char *part;
} typed_word;

static void offer(typed_word word, const char *prefix, const char *name, const char *suffix,
                  const char *description)
{
    char whole[128];
    snprintf(whole, sizeof whole, "%s%s%s", prefix, name, suffix);
    if (strncmp(whole, word.part, strlen(word.part)) == 0)
        printf("%.*s%s\t%s\n", (int)(word.part - word.start), word.start, whole, description);
}

/* `choices` is as "box|sphere". */
static void offer_choices(typed_word word, const char *choices)
{
    while (*choices) {
        char choice[64];
        const size_t length = strcspn(choices, "|");
        snprintf(choice, sizeof choice, "%.*s", (int)length, choices);
        offer(word, "", choice, "", "");
        choices += length + (choices[length] == '|');
    }
}

/* The lower-case words outside brackets, as in "jpeg|ingest [INPUT] | filters [options]". */
static void offer_usage_words(typed_word word, const char *usage)
{
    for (size_t length; *(usage += strspn(usage, " ")); usage += length) {
        char choices[64];
        length = strcspn(usage, " ");
        snprintf(choices, sizeof choices, "%.*s", (int)length, usage);
        if (choices[0] >= 'a' && choices[0] <= 'z')
            offer_choices(word, choices);
    }
}

static bool is_named(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

static bool requires_an_option(size_t operation)
{
    pxl_option_info about = {.struct_size = sizeof about};
    for (size_t i = 0; pxl_option_describe(operation, i, &about) == PXL_OK; i++)
        if (about.is_required)
            return true;
    return false;
}

static void offer_operations(typed_word word, bool as_step)
{
    pxl_operation_info info = {.struct_size = sizeof info};
    for (size_t i = 0; pxl_operation_describe(i, &info) == PXL_OK; i++)
        offer(word, "", info.name, as_step && requires_an_option(i) ? ":" : "", info.summary);
}

static void complete_step_option(typed_word word, size_t operation)
{
    const char *equals = strchr(word.part, '=');
    pxl_option_info about = {.struct_size = sizeof about};
    for (size_t i = 0; pxl_option_describe(operation, i, &about) == PXL_OK; i++) {
        if (!equals)
            offer(word, "", about.name, "=", about.help);
        else if (about.choices && is_named(about.name, word.part, (size_t)(equals - word.part)))
            offer_choices((typed_word){word.start, equals + 1}, about.choices);
    }
}

static void complete_step(typed_word word)
{
    const char *colon = strchr(word.part, ':');
    if (!colon) {
        offer_operations(word, true);
        return;
    }
    const char *comma = strrchr(colon, ',');
    pxl_operation_info info = {.struct_size = sizeof info};
    for (size_t i = 0; pxl_operation_describe(i, &info) == PXL_OK; i++)
        if (is_named(info.name, word.part, (size_t)(colon - word.part)))
            complete_step_option((typed_word){word.start, (comma ? comma : colon) + 1}, i);
}

static void complete_value(typed_word word, const option *which)
{
    if (which->role == ROLE_STEP) {
        complete_step(word);
    } else if (strchr(which->value, '|')) {
        offer_choices(word, which->value);
    } else if (strcmp(which->name, "format") == 0) {
        for (pxl_format each = 1; pxl_format_describe(each); each++)
            offer(word, "", pxl_format_describe(each)->name, "", "");
    }
}

/* The option that the first `length` characters of `word` spell, if it takes a value. */
static const option *option_with_value(const command *which, const char *word, size_t length)
{
    if (length < 2 || word[0] != '-')
        return NULL;
    for (const option *each = option_table; each->name; each++)
        if (each->value && (each->commands & which->bit) &&
            (word[1] == '-' ? is_named(each->name, word + 2, length - 2)
                            : length == 2 && word[1] == each->letter))
            return each;
    return NULL;
}

static void complete_argument(const command *which, const char *previous, const char *text)
{
    const typed_word word = {text, text};
    const char *equals = strchr(text, '=');
    const option *before = option_with_value(which, previous, strlen(previous));
    const option *joined = equals ? option_with_value(which, text, (size_t)(equals - text)) : NULL;
    if (before) {
        complete_value(word, before);
    } else if (joined) {
        complete_value((typed_word){text, equals + 1}, joined);
    } else if (text[0] == '-') {
        for (const option *each = option_table; each->name; each++)
            if (each->help && (each->commands & which->bit))
                offer(word, "--", each->name, "", each->help);
    } else if (which == &ops_command) {
        offer_operations(word, false);
    } else if (which == &bench_command && strcmp(previous, which->name) == 0) {
        offer_usage_words(word, which->usage);
    }
}

static void complete_command(const command *const *commands, const char *text)
{
    const typed_word word = {text, text};
    for (const command *const *each = commands; *each; each++)
        offer(word, "", (*each)->name, "", (*each)->summary);
    if (text[0] == '-') {
        offer(word, "--", "help", "", "List the commands");
        offer(word, "--", "version", "", "Print the version");
    }
}

void print_completions(const command *const *commands, char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    if (count < 2 || (count == 2 && strcmp(words[0], "help") == 0)) {
        complete_command(commands, count ? words[count - 1] : "");
        return;
    }
    for (const command *const *each = commands; *each; each++)
        if (strcmp(words[0], (*each)->name) == 0)
            complete_argument(*each, words[count - 2], words[count - 1]);
}
