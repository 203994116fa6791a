#include "report.h"

#include "base/text.h"

#include "base/checked.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ERASE_LINE "\r\033[K"

static pthread_mutex_t speaking = PTHREAD_MUTEX_INITIALIZER;
static bool progress_is_showing;

void report(const char *format, ...)
{
    char line[10000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* Names and headers may hold line breaks and terminal escapes. */
    for (char *letter = line; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = '?';
    pthread_mutex_lock(&speaking);
    fprintf(stderr, "%spixlane: %s\n", progress_is_showing ? ERASE_LINE : "", line);
    progress_is_showing = false;
    pthread_mutex_unlock(&speaking);
}

int conclude(pxl_status status)
{
    if (status == PXL_OK)
        return EXIT_SUCCESS;
    report("%s", pxl_last_error());
    return status == PXL_ERROR_ARGUMENT ? EXIT_WRONG_CALL : EXIT_FAILURE;
}

void show_progress(const char *line)
{
    pthread_mutex_lock(&speaking);
    if (*line || progress_is_showing)
        fprintf(stderr, ERASE_LINE "%s", line);
    progress_is_showing = *line;
    pthread_mutex_unlock(&speaking);
}

void write_json_text(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        const size_t length = pxl_utf8_length(next);
        if (length > 0)
            fwrite(next, 1, length, file);
        else if (*next < ' ' || *next >= 0x80)
            fprintf(file, "\\u%04x", *next < ' ' ? *next : 0xFFFD);
        else
            fprintf(file, "%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
        next += pxl_max(length, 1);
    }
    fputc('"', file);
}

void print_json_text(const char *text)
{
    write_json_text(stdout, text);
}

void spell_bytes(uint64_t bytes, char text[16])
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    double amount = (double)bytes;
    while (amount >= 1000) {
        amount /= 1000;
        unit++;
    }
    snprintf(text, 16, "%.*f %s", unit > 0, amount, units[unit]);
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

const char *range_name(pxl_range range)
{
    return range == PXL_RANGE_LIMITED ? "limited" : "full";
}

const char *matrix_name(pxl_matrix matrix)
{
    return matrix == PXL_MATRIX_BT2020 ? "bt2020" : matrix == PXL_MATRIX_BT709 ? "bt709" : "bt601";
}

const char *input_label(const char *name)
{
    static _Thread_local char label[4096];
    pxl_label_input(name, label, sizeof label);
    return label;
}

void report_warnings(void *user, pxl_log_level level, const char *message)
{
    (void)user;
    if (level == PXL_LOG_WARNING)
        report("warning: %s", message);
}
