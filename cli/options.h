/* The table of options, which drives parsing and help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <pixlane/io.h>

/* The sub-commands that take an option. */
enum {
    FOR_RUN = 1 << 0,
    FOR_INFO = 1 << 1,
    FOR_DEVICES = 1 << 2,
    FOR_BENCH = 1 << 3,
    FOR_DOCTOR = 1 << 4,
    FOR_SERVE = 1 << 5,
    FOR_OPS = 1 << 6,
};

typedef enum option_scope {
    SCOPE_INPUT,  /* may also be given in --input-options */
    SCOPE_OUTPUT, /* may also be given in --output-options */
    SCOPE_GLOBAL,
} option_scope;

/* What an option does to the command line, beside setting a value. */
typedef enum option_role {
    ROLE_SETTING,
    ROLE_OUTPUT,
    ROLE_INPUT_LIST,
    ROLE_INPUT_OPTIONS,
    ROLE_OUTPUT_OPTIONS,
    ROLE_STEP,
} option_role;

#define DEFAULT_PORT 8080

typedef struct serve_settings {
    const char *bind;
    const char *token_file;
    const char *allowed_hosts; /* separated by commas */
    uint32_t port;
    uint32_t max_viewers;
    double idle_timeout;
    bool no_token;
} serve_settings;

typedef struct settings {
    pxl_source_options source;
    pxl_range format_range; /* implied by a name such as yuvj420p */
    pxl_sink_options sink;
    pxl_jpeg_options jpeg;
    serve_settings serve;
    const char *device;
    uint64_t memory;
    uint64_t depth; /* of the filter benchmark's stack */
    double timeout;
    uint32_t streams;
    uint32_t only; /* one case of the ingest benchmark, from 1 */
    uint32_t channel;
    bool has_channel;
    bool per_slice;
    bool quiet;
    bool stats;
    bool json;
    bool help;
} settings;

typedef struct option option;

/* Stores a value in `field`, or sets a message that says what it should have been. */
typedef pxl_status (*value_parser)(const option *self, const char *text, void *field);

struct option {
    const char *name;
    const char *value; /* as help shows it; null for a flag */
    const char *help;  /* null to hide the option */
    option_scope scope;
    unsigned commands;
    value_parser parse;
    size_t offset; /* of the field in `settings` */
    uint64_t lowest;
    uint64_t highest;
    option_role role;
    char letter;
};

/* Ends with an entry that has no name. */
extern const option option_table[];

#define MOST_OPTIONS 64

/* `text` is null for a flag that stands alone. */
pxl_status set_option(const option *which, const char *text, settings *into);

/* The options with which to open an input. */
pxl_source_options source_options_of(const settings *given);

#endif
