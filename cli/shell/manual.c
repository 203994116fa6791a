#include "shell.h"

#include <pixlane/operations.h>

#include <stdio.h>
#include <string.h>

/* Text that roff takes literally. Left alone, a hyphen or a quote may become a character that a
 * shell does not know, and a line that starts with a full stop is a request. */
static void print_part(const char *text, size_t length)
{
    if (length > 0 && text[0] == '.')
        printf("\\&");
    for (size_t i = 0; i < length; i++) {
        const char *escape = text[i] == '-'    ? "\\-"
                             : text[i] == '\'' ? "\\(aq"
                             : text[i] == '\\' ? "\\e"
                             : text[i] == '^'  ? "\\(ha"
                                               : NULL;
        if (escape)
            printf("%s", escape);
        else
            putchar(text[i]);
    }
}

static void print_text(const char *before, const char *text, const char *after)
{
    printf("%s", before);
    print_part(text, strlen(text));
    printf("%s", after);
}

/* Help's prose is filled again, and its indented lines stay as they are. */
static void print_details(const char *text)
{
    bool was_indented = false;
    printf(".PP\n");
    while (*text) {
        const size_t length = strcspn(text, "\n");
        const bool is_indented = text[0] == ' ';
        if (is_indented != was_indented)
            printf("%s", is_indented ? ".nf\n" : ".fi\n");
        was_indented = is_indented;
        print_part(text, length);
        printf("%s", length ? "\n" : ".PP\n");
        text += length + (text[length] == '\n');
    }
    printf("%s", was_indented ? ".fi\n" : "");
}

static void print_command(const command *which)
{
    print_text(".SS pixlane ", which->name, "\n");
    print_text("", which->summary, ".\n");
    print_details(which->details);
}

static void print_option(const option *which, const command *const *commands)
{
    printf(".TP\n");
    if (which->letter)
        printf("\\fB\\-%c\\fR, ", which->letter);
    print_text("\\fB\\-\\-", which->name, "\\fR");
    if (which->value)
        print_text(" \\fI", which->value, "\\fR");
    print_text("\n", which->help, "\n");
    const char *separator = "[";
    for (const command *const *each = commands; *each; each++) {
        if (which->commands & (*each)->bit) {
            print_text(separator, (*each)->name, "");
            separator = ", ";
        }
    }
    printf("]\n");
}

static void print_options(const command *const *commands)
{
    static const char *const headings[] = {
        [SCOPE_INPUT] = "Input", [SCOPE_OUTPUT] = "Output", [SCOPE_GLOBAL] = "General"};
    printf(".SH OPTIONS\nThe commands that take an option follow it in brackets.\n");
    for (option_scope scope = SCOPE_INPUT; scope <= SCOPE_GLOBAL; scope++) {
        printf(".SS %s options\n", headings[scope]);
        for (const option *each = option_table; each->name; each++)
            if (each->scope == scope && each->help)
                print_option(each, commands);
    }
}

static void print_steps(void)
{
    const char *family = "";
    pxl_operation_info info = {.struct_size = sizeof info};
    printf(".SH STEPS\n\\fBpixlane ops\\fR \\fINAME\\fR describes a step and its options.\n");
    for (size_t i = 0; pxl_operation_describe(i, &info) == PXL_OK; i++) {
        if (strcmp(family, info.family) != 0)
            print_text(".SS ", info.family, "\n");
        family = info.family;
        print_text(".TP\n\\fB", info.name, "\\fR");
        pxl_option_info about = {.struct_size = sizeof about};
        for (size_t j = 0; pxl_option_describe(i, j, &about) == PXL_OK; j++)
            print_text(j ? "," : ":", about.name, "=");
        print_text("\n", info.summary, "\n");
    }
}

void print_manual(const command *const *commands)
{
    printf(".TH PIXLANE 1 \"\" \"pixlane %s\" \"User Commands\"\n.nh\n.ad l\n", pxl_version());
    printf(".SH NAME\npixlane \\- filter images and video on a GPU or the CPU\n.SH SYNOPSIS\n");
    for (const command *const *each = commands; *each; each++) {
        print_text("\\fBpixlane ", (*each)->name, "\\fR");
        print_text(" ", (*each)->usage, "\n.br\n");
    }
    printf("\\fBpixlane \\-\\-version\\fR\n"
           ".SH DESCRIPTION\n"
           "pixlane filters frames and stacks on a GPU or the CPU, with the same bytes on each,\n"
           "and writes JPEG, TIFF or tables.\n"
           ".SH COMMANDS\n");
    for (const command *const *each = commands; *each; each++)
        print_command(*each);
    print_options(commands);
    print_steps();
    printf(".SH ENVIRONMENT\n"
           ".TP\n.B PIXLANE_DEVICE\nthe device to use without \\fB\\-\\-device\\fR\n"
           ".TP\n.B PIXLANE_CACHE\nthe folder for compiled OpenCL kernels\n"
           ".TP\n.B PIXLANE_TOKEN\nthe token that viewers of \\fBpixlane serve\\fR must give\n"
           ".TP\n.B TMPDIR\nthe folder for temporary files\n"
           ".SH EXIT STATUS\n"
           "0 for success, 1 for a failure and 2 for a wrong call.\n");
}
