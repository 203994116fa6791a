/* The pixlane command: finds the sub-command and runs it. */
#include "commands.h"

#include "base/text.h"
#include "report.h"
#include "shell/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const command *const commands[] = {
    &run_command,     &serve_command,  &info_command,  &ops_command,
    &devices_command, &doctor_command, &bench_command, NULL};

static pxl_status find_command(const char *name, const command **found)
{
    pxl_suggestion suggestion = {.wanted = name};
    for (const command *const *each = commands; *each; each++) {
        *found = *each;
        if (strcmp(name, (*each)->name) == 0)
            return PXL_OK;
        pxl_suggestion_offer(&suggestion, (*each)->name);
    }
    if (access(name, F_OK) == 0)
        return WRONG_CALL("'%s' is not a command; did you mean 'pixlane run %s ...'?", name, name);
    pxl_suggestion_offer(&suggestion, "--help");
    pxl_suggestion_offer(&suggestion, "--version");
    if (suggestion.best)
        return WRONG_CALL("unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    return WRONG_CALL("unknown command '%s'; see 'pixlane --help'", name);
}

static int run_named(const char *name, char *const *words)
{
    const command *which;
    arguments given = {0};
    pxl_status status = find_command(name, &which);
    if (status == PXL_OK)
        status = parse_arguments(which->name, which->bit, words, &given);
    int exit_status = conclude(status);
    if (status == PXL_OK && given.global.help)
        print_help(which);
    else if (status == PXL_OK)
        exit_status = which->run(&given);
    clear_arguments(&given);
    return exit_status;
}

static int dispatch(char *const *words)
{
    if (!words[0])
        return conclude(WRONG_CALL("a command is needed, as in 'pixlane run photo.png -o "
                                   "photo.jpg'; see 'pixlane --help'"));
    const bool wants_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
                            strcmp(words[0], "help") == 0;
    if (wants_help && words[1])
        return run_named(words[1], (char *[]){"--help", NULL});
    if (wants_help)
        print_overview(commands);
    else if (strcmp(words[0], "--version") == 0)
        printf("pixlane %s\n", pxl_version());
    else if (strcmp(words[0], "--manual") == 0)
        print_manual(commands);
    else if (strcmp(words[0], "--complete") == 0)
        print_completions(commands, words + 1);
    else
        return run_named(words[0], words + 1);
    return EXIT_SUCCESS;
}

/* A file opened later would take a closed stream's number. These stand-ins refuse to be used. */
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **words)
{
    occupy_closed_streams();
    const int exit_status = dispatch(words + (count > 0));
    if (fflush(stdout) != 0 || ferror(stdout))
        return conclude(FAIL(PXL_ERROR_IO, "cannot write to standard output: %s", strerror(errno)));
    return exit_status;
}
