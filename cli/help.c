/* --help, from the tables of sub-commands and options. */
#include "commands.h"

#include "base/text.h"

#include <stdio.h>

static void print_option(const option *which)
{
    char spelling[64] = "";
    if (which->letter)
        pxl_append(spelling, sizeof spelling, "-%c, ", which->letter);
    pxl_append(spelling, sizeof spelling, "--%s %s", which->name, which->value ? which->value : "");
    printf("  %-31s %s\n", spelling, which->help);
}

static void print_options(unsigned command_bit)
{
    static const char *const headings[] = {[SCOPE_INPUT] = "Input options",
                                           [SCOPE_OUTPUT] = "Output options",
                                           [SCOPE_GLOBAL] = "General options"};
    for (option_scope scope = SCOPE_INPUT; scope <= SCOPE_GLOBAL; scope++) {
        bool headed = false;
        for (const option *each = option_table; each->name; each++) {
            if (each->scope != scope || !each->help || !(each->commands & command_bit))
                continue;
            if (!headed)
                printf("\n%s:\n", headings[scope]);
            headed = true;
            print_option(each);
        }
    }
}

void print_help(const command *which)
{
    printf("Usage: pixlane %s %s\n\n%s.\n", which->name, which->usage, which->summary);
    print_options(which->bit);
    printf("\n%s", which->details);
}

void print_overview(const command *const *commands)
{
    printf("pixlane filters frames and stacks on a GPU or the CPU, with the same bytes on each,\n"
           "and writes JPEG, TIFF or tables.\n\n"
           "Usage:\n");
    for (const command *const *each = commands; *each; each++)
        printf("  pixlane %s %s\n      %s\n", (*each)->name, (*each)->usage, (*each)->summary);
    printf("  pixlane --version\n\n"
           "Examples:\n"
           "  pixlane run photo.png -o photo.jpg --quality 85 --optimize\n"
           "  pixlane run frames.yuv --size 3840x2160 --format yuv420p -o out/%%04d.jpg\n"
           "  pixlane run clip.mp4 -f resize:width=640 -o out/%%04d.jpg\n"
           "  pixlane run stack.tif -f gaussian:sigma=2x2x1 -o smooth.tif --memory 512M\n"
           "  pixlane run test: -o test.jpg\n"
           "  pixlane serve test: clip.mp4\n\n"
           "'pixlane COMMAND --help' lists a command's options.\n"
           "The exit status is 0 for success, 1 for a failure and 2 for a wrong call.\n");
}
