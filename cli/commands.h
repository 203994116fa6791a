/* The sub-commands. Each reports its own failures and returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "arguments.h"

typedef struct command {
    const char *name;
    unsigned bit; /* which options it takes */
    int (*run)(const arguments *given);
    const char *usage;
    const char *summary;
    const char *details; /* follows the options in its help */
} command;

extern const command run_command;
extern const command serve_command;
extern const command info_command;
extern const command ops_command;
extern const command devices_command;
extern const command doctor_command;
extern const command bench_command;

/* `commands` ends with a null. */
void print_overview(const command *const *commands);
void print_help(const command *which);

#endif
