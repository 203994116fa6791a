/* The list of --inputs-from. */
#ifndef CLI_INPUT_LIST_H
#define CLI_INPUT_LIST_H

#include "arguments.h"

/* Adds each line of a file, or for "-" of standard input. The file is UTF-8, or UTF-16 with a
 * byte-order mark as PowerShell writes it. Lines end in any way; blank ones are skipped, and quotes
 * round a whole line are dropped. */
pxl_status read_input_list(const char *path, const char *own_options, endpoint_list *inputs);

#endif
