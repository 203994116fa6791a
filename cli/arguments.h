/* A sub-command's arguments, parsed. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "options.h"

#include <pixlane/pipeline.h>

/* An input or an output. */
typedef struct endpoint {
    char *name;
    const char *own_options; /* the text of its --input-options or --output-options, or null */
    settings settings;       /* the global ones, then its own */
    size_t steps_before;     /* an output is the result of this many steps */
} endpoint;

typedef struct endpoint_list {
    endpoint *items;
    size_t count;
    size_t capacity;
} endpoint_list;

typedef struct arguments {
    settings global;
    endpoint_list inputs;
    endpoint_list outputs;
    const char *input_list;                    /* the file of --inputs-from, or null */
    const char *steps[PXL_PIPELINE_MAX_STEPS]; /* as they were written after -f, unchecked */
    size_t step_count;
} arguments;

/* `words` ends with a null and must outlive the result. Clear that even after a failure. `command`
 * is a FOR_ bit. */
pxl_status parse_arguments(const char *command_name, unsigned command, char *const *words,
                           arguments *parsed);
void clear_arguments(arguments *parsed);

pxl_status add_endpoint(endpoint_list *list, const char *name, const char *own_options);

#endif
