/* What the command says: messages on standard error, and text in JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <pixlane/io.h>

#include <stdio.h>

#define EXIT_WRONG_CALL 2

/* The command's own failures travel as the library's do. */
#define FAIL(status, ...) ((void)pxl_set_error(status, __VA_ARGS__), (status))
#define WRONG_CALL(...) FAIL(PXL_ERROR_ARGUMENT, __VA_ARGS__)
#define NO_MEMORY() FAIL(PXL_ERROR_MEMORY, "out of memory")
#define TRY(call)                        \
    do {                                 \
        const pxl_status tried = (call); \
        if (tried != PXL_OK)             \
            return tried;                \
    } while (0)

/* Prints one line, in place of the progress bar if that is showing. Thread safe. */
void report(const char *format, ...) PXL_PRINTF(1, 2);

/* Reports pxl_last_error() unless `status` is PXL_OK, and returns the exit status that goes with
 * it.
 */
int conclude(pxl_status status);

/* Draws `line` over the last one, or with "" removes it. For terminals only. */
void show_progress(const char *line);

/* Prints a quoted JSON string on standard output. Bytes that are not UTF-8 become U+FFFD. */
void print_json_text(const char *text);
void write_json_text(FILE *file, const char *text);

/* "2.4 MB" */
void spell_bytes(uint64_t bytes, char text[16]);
const char *plural(uint64_t count);
const char *range_name(pxl_range range);
const char *matrix_name(pxl_matrix matrix);

/* An input's name as messages give it, until this thread's next call. */
const char *input_label(const char *name);

/* A pxl_log_fn. */
void report_warnings(void *user, pxl_log_level level, const char *message);

#endif
