#include "input_list.h"

#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_LINE 4095
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct list_file {
    FILE *stream;
    enum {
        BYTES,
        UTF16_LITTLE,
        UTF16_BIG
    } encoding;
    size_t line_number;
} list_file;

static int read_unit(const list_file *list)
{
    const int first = getc(list->stream);
    if (list->encoding == BYTES || first == EOF)
        return first;
    const int second = getc(list->stream);
    if (second == EOF)
        return EOF;
    return list->encoding == UTF16_LITTLE ? second << 8 | first : first << 8 | second;
}

/* Stores a unit of UTF-16 as UTF-8, with its partner if it has one, and returns the length. */
static size_t store_utf8(const list_file *list, uint32_t code, char *text)
{
    if (code >= 0xD800 && code < 0xDC00)
        code = 0x10000 + ((code & 0x3FF) << 10 | ((uint32_t)read_unit(list) & 0x3FF));
    const size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        text[i] = (char)(0x80 | (code & 0x3F));
    text[0] = (char)(0xF00 >> length | code);
    return length;
}

static void detect_encoding(list_file *list)
{
    /* Neither byte occurs in UTF-8. */
    const int first = getc(list->stream);
    if (first == 0xFF || first == 0xFE) {
        (void)getc(list->stream);
        list->encoding = first == 0xFF ? UTF16_LITTLE : UTF16_BIG;
    } else if (first != EOF) {
        ungetc(first, list->stream);
    }
}

/* `line` has room for a character beyond the longest line. */
static pxl_status read_line(list_file *list, char *line)
{
    size_t length = 0;
    int unit;
    while ((unit = read_unit(list)) != EOF && unit != '\n' && unit != '\r') {
        if (unit >= 0x80 && list->encoding != BYTES)
            length += store_utf8(list, (uint32_t)unit, line + length);
        else
            line[length++] = (char)unit;
        if (unit == 0 || length > LONGEST_LINE)
            return FAIL(PXL_ERROR_DATA, "it is not a list of names: line %zu %s", list->line_number,
                        unit == 0 ? "holds a zero byte" : "is too long");
    }
    line[length] = '\0';
    list->line_number += unit == '\n';
    if (ferror(list->stream))
        return FAIL(PXL_ERROR_IO, "cannot read it: %s", strerror(errno));
    return unit == EOF && length == 0 ? PXL_END : PXL_OK;
}

/* Spaces and quotes can belong to a name, so they stay if there is such a file. */
static const char *tidy(char *line)
{
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    char *start = line + strspn(line, " \t");
    char *end = start + strlen(start);
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (end - start >= 2 && *start == '"' && end[-1] == '"') {
        start++;
        end--;
    }
    if ((start != line || *end) && access(line, F_OK) == 0)
        return line;
    *end = '\0';
    return start;
}

static pxl_status read_lines(FILE *stream, const char *own_options, endpoint_list *inputs)
{
    list_file list = {.stream = stream, .line_number = 1};
    detect_encoding(&list);
    const size_t count_before = inputs->count;
    char line[LONGEST_LINE + 5] = "";
    pxl_status status;
    while ((status = read_line(&list, line)) == PXL_OK) {
        const char *name = tidy(line);
        if (*name)
            TRY(add_endpoint(inputs, name, own_options));
    }
    if (status != PXL_END)
        return status;
    return inputs->count > count_before ? PXL_OK : FAIL(PXL_ERROR_DATA, "the list is empty");
}

pxl_status read_input_list(const char *path, const char *own_options, endpoint_list *inputs)
{
    const bool is_standard = strcmp(path, "-") == 0;
    FILE *stream = is_standard ? stdin : fopen(path, "rb");
    if (!stream)
        return FAIL(PXL_ERROR_IO, "%s: cannot open it: %s", path, strerror(errno));
    const pxl_status status = read_lines(stream, own_options, inputs);
    if (!is_standard)
        fclose(stream);
    return status == PXL_OK ? PXL_OK : FAIL(status, "%s: %s", input_label(path), pxl_last_error());
}
