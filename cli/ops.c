/* pixlane ops: the steps that -f takes, from the library's table. */
#include "commands.h"

#include "base/checked.h"
#include "base/text.h"
#include "report.h"

#include <pixlane/operations.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

#define COLUMNS 96
#define HELP_INDENT 6

static const struct option_form {
    const char *type;
    const char *value;
} forms[] = {
    [PXL_OPTION_NUMBER] = {"number", "N"},
    [PXL_OPTION_AXES] = {"axes", "N|XxY|XxYxZ"},
    [PXL_OPTION_LIST] = {"list", "NxN..."},
    [PXL_OPTION_CHOICE] = {"choice", NULL},
    [PXL_OPTION_IMAGE] = {"image", "IMAGE"},
    [PXL_OPTION_NUMBER_OR_IMAGE] = {"number-or-image", "N|IMAGE"},
    [PXL_OPTION_TEXT] = {"text", "TEXT"},
};

static const struct option_form *form_of(const pxl_option_info *about)
{
    return &forms[(size_t)about->type < PXL_COUNT(forms) ? about->type : PXL_OPTION_TEXT];
}

static void print_wrapped(const char *text, int indent)
{
    int column = 0;
    for (int length; *(text += strspn(text, " ")); text += length) {
        length = (int)strcspn(text, " ");
        if (column > 0 && column + 1 + length > COLUMNS)
            column = printf("\n") - 1;
        column += printf("%*s%.*s", column > 0 ? 1 : indent, "", length, text);
    }
    putchar('\n');
}

static void print_list(void)
{
    const char *family = "";
    pxl_operation_info info = {.struct_size = sizeof info};
    for (size_t i = 0; pxl_operation_describe(i, &info) == PXL_OK; i++) {
        if (strcmp(family, info.family) != 0)
            printf("%s%s:\n", *family ? "\n" : "", info.family);
        family = info.family;
        printf("  %-24s %s\n", info.name, info.summary);
    }
    printf("\n'pixlane ops NAME' lists a step's options.\n");
}

/* The range of a float is not. */
static bool is_worth_stating(double bound)
{
    return fabs(bound) < 1e38;
}

static void print_option(const pxl_option_info *about)
{
    char notes[256] = "";
    if (about->is_integer)
        pxl_append(notes, sizeof notes, ", whole");
    if (is_worth_stating(about->min))
        pxl_append(notes, sizeof notes, ", from %.10g", about->min);
    if (is_worth_stating(about->max))
        pxl_append(notes, sizeof notes, "%s to %.10g", is_worth_stating(about->min) ? "" : ", up",
                   about->max);
    if (about->is_required)
        pxl_append(notes, sizeof notes, ", required");
    if (about->default_value)
        pxl_append(notes, sizeof notes, ", by default %s", about->default_value);
    printf("  %s=%s", about->name, about->choices ? about->choices : form_of(about)->value);
    if (*notes)
        printf("  (%s)", notes + strlen(", "));
    putchar('\n');
    print_wrapped(about->help, HELP_INDENT);
}

static void print_operation(size_t index, const pxl_operation_info *info)
{
    printf("%s: %s\n", info->name, info->summary);
    if (*info->details) {
        putchar('\n');
        print_wrapped(info->details, 0);
    }
    pxl_option_info about = {.struct_size = sizeof about};
    for (size_t i = 0; pxl_option_describe(index, i, &about) == PXL_OK; i++) {
        printf("%s", i == 0 ? "\nOptions:\n" : "");
        print_option(&about);
    }
    printf("\nEvery step also takes type=, as= and from=; see 'pixlane ops --help'.\n\n"
           "Example:\n  pixlane run in.tif -f %s -o out.%s\n",
           info->example, info->gives_table ? "csv" : "tif");
}

static void print_json_field(const char *name, const char *text)
{
    printf(", \"%s\": ", name);
    if (text)
        print_json_text(text);
    else
        printf("null");
}

static void print_json_bound(const char *name, double bound)
{
    if (isfinite(bound))
        printf(", \"%s\": %.15g", name, bound);
    else
        print_json_field(name, NULL);
}

static void print_json_option(const pxl_option_info *about)
{
    printf("{\"name\": \"%s\", \"type\": \"%s\", \"required\": %s, \"integer\": %s", about->name,
           form_of(about)->type, about->is_required ? "true" : "false",
           about->is_integer ? "true" : "false");
    print_json_field("default", about->default_value);
    print_json_bound("min", about->min);
    print_json_bound("max", about->max);
    printf(", \"choices\": [");
    for (const char *next = about->choices; next && *next;) {
        const int length = (int)strcspn(next, "|");
        printf("%s\"%.*s\"", next == about->choices ? "" : ", ", length, next);
        next += length + (next[length] == '|');
    }
    printf("]");
    print_json_field("help", about->help);
    printf("}");
}

static void print_json_operation(size_t index, const pxl_operation_info *info)
{
    printf("{\"name\": \"%s\"", info->name);
    print_json_field("family", info->family);
    print_json_field("summary", info->summary);
    print_json_field("details", info->details);
    print_json_field("example", info->example);
    print_json_field("result", info->gives_table ? "table" : "image");
    printf(", \"options\": [");
    pxl_option_info about = {.struct_size = sizeof about};
    for (size_t i = 0; pxl_option_describe(index, i, &about) == PXL_OK; i++) {
        printf("%s\n    ", i ? "," : "");
        print_json_option(&about);
    }
    printf("]}");
}

static void print_json_list(void)
{
    pxl_operation_info info = {.struct_size = sizeof info};
    printf("[");
    for (size_t i = 0; pxl_operation_describe(i, &info) == PXL_OK; i++) {
        printf("%s\n  ", i ? "," : "");
        print_json_operation(i, &info);
    }
    printf("\n]\n");
}

static pxl_status describe(const arguments *given)
{
    if (given->inputs.count > 1)
        return WRONG_CALL("'pixlane ops' takes at most one name");
    if (given->inputs.count == 0) {
        (given->global.json ? print_json_list : print_list)();
        return PXL_OK;
    }
    size_t index;
    pxl_operation_info info = {.struct_size = sizeof info};
    TRY(pxl_operation_find(given->inputs.items[0].name, &index));
    TRY(pxl_operation_describe(index, &info));
    (given->global.json ? print_json_operation : print_operation)(index, &info);
    printf("%s", given->global.json ? "\n" : "");
    return PXL_OK;
}

static int run_ops(const arguments *given)
{
    return conclude(describe(given));
}

const command ops_command = {
    .name = "ops",
    .bit = FOR_OPS,
    .run = run_ops,
    .usage = "[NAME] [--json]",
    .summary = "List the steps that -f takes, or describe one",
    .details =
        "A step is written name:option=value,option=value, where \\, is a comma within a value.\n"
        "The first option's name may be left out, as in gaussian:2. A value for each axis is XxY\n"
        "or XxYxZ, and one number means every axis. Every step takes:\n"
        "  type=u8|u16|i16|u32|i32|f32  the result's sample type\n"
        "  as=NAME                      keeps the result for later steps\n"
        "  from=@NAME                   works on that, in place of the result before\n\n"
        "An IMAGE is @input, @NAME, one of the frame's channels @c0, @c1 ..., or a file, whose\n"
        "name may hold {name}. Write ./5 for a file whose name reads as a number.\n\n"
        "Examples:\n"
        "  pixlane ops\n"
        "  pixlane ops gaussian\n",
};
