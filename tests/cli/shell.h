/* Running the command as a user does: from a shell that has it on its path. */
#ifndef TESTS_CLI_SHELL_H
#define TESTS_CLI_SHELL_H

#include "io/scratch.h"

#include <sys/types.h>

typedef struct outcome {
    int status; /* as a shell gives it: 128 and the number of a fatal signal */
    pxl_bytes output;
    const char *printed; /* `output` as text */
    const char *errors;
    long peak_kilobytes;
} outcome;

/* Standard input is empty. A line that has not ended within a minute or two is killed. */
pid_t start_shell(const char *line);
outcome await_shell(pid_t child);

/* The device is the one that the environment names. */
outcome shell(const char *line);

/* Adds --device cpu, for tests of things that no device has a part in: a GPU is slow to open. */
outcome on_cpu(const char *line);

/* Returns `got`. */
outcome succeeded(outcome got);

/* The command said one line, with `words` in it. */
void assert_refused(outcome got, int status, const char *words);

/* Skips the test unless a program is installed. */
void require_program(const char *name);

#endif
