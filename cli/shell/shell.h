/* What the command gives to man and to shells, from the tables of commands, options and steps.
 * Each `commands` ends with a null. */
#ifndef CLI_SHELL_SHELL_H
#define CLI_SHELL_SHELL_H

#include "commands.h"

/* pixlane --manual: the man page, which the build saves as pixlane.1. */
void print_manual(const command *const *commands);

/* pixlane --complete WORD...: what the last word may become, as lines of a word, a tab and a
 * description. Where there are none, the scripts in this folder complete a file's name. */
void print_completions(const command *const *commands, char *const *words);

#endif
