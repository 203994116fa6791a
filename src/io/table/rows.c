#include "io/table/rows.h"

#include "base/text.h"
#include "io/table/number_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* An escape takes up to six bytes for one. */
#define KEYS_TEXT_SIZE (6 * (PXL_PATH_SIZE + PXL_TABLE_UNIT_SIZE) + 256)
#define CELL_TEXT_SIZE (PXL_COLUMN_NAME_SIZE + PXL_NUMBER_TEXT_SIZE + 8)

static const char *const key_names[PXL_KEYS] = {"source", "frame", "channel", "slice"};

static bool is_json(const pxl_sink *sink)
{
    return sink->format == &pxl_json_output;
}

static size_t find_column(const pxl_sheet *sheet, const char *name)
{
    size_t index = 0;
    while (index < sheet->column_count && strcmp(sheet->names[index], name) != 0)
        index++;
    return index;
}

static pxl_status refuse_late(const char *column)
{
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "this frame needs a column '%s', and the table's first rows have gone out "
                    "without one; write the table to a file",
                    column);
}

static pxl_status admit_keys(pxl_sheet *sheet, const pxl_block *block)
{
    if (!sheet->has_first) {
        memcpy(sheet->first_keys, block->head.keys, sizeof sheet->first_keys);
        memcpy(sheet->first_source, block->source, block->head.source_size);
        sheet->has_first = true;
    }
    for (unsigned key = 0; key < PXL_KEYS; key++) {
        const bool differs =
            block->head.keys[key] != sheet->first_keys[key] ||
            (key == PXL_KEY_SOURCE &&
             (block->head.in_sequence || strcmp(block->source, sheet->first_source) != 0));
        if (differs && sheet->has_begun && !sheet->has_key[key])
            return refuse_late(key_names[key]);
        sheet->has_key[key] |= differs;
    }
    return PXL_OK;
}

pxl_status pxl_sheet_admit(pxl_sheet *sheet, const pxl_block *block)
{
    for (size_t i = 0; i < block->head.column_count; i++) {
        const char *name = block->columns[i].name;
        if (find_column(sheet, name) < sheet->column_count)
            continue;
        if (sheet->has_begun)
            return refuse_late(name);
        if (sheet->column_count == PXL_MOST_COLUMNS)
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "a table's file has at most %d columns",
                            PXL_MOST_COLUMNS);
        memcpy(sheet->names[sheet->column_count++], name, PXL_COLUMN_NAME_SIZE);
    }
    sheet->has_unit |= block->head.has_unit;
    return admit_keys(sheet, block);
}

/* A key gives way to a column of the table's own. */
static void append_key_name(const pxl_sheet *sheet, unsigned key, char *text, size_t size)
{
    const bool is_taken = find_column(sheet, key_names[key]) < sheet->column_count;
    pxl_append(text, size, "%s%s", is_taken ? "source_" : "", key_names[key]);
}

static pxl_status put_text(pxl_sink *sink, const char *text)
{
    return pxl_sink_put(sink, text, strlen(text));
}

static pxl_status put_header(const pxl_sheet *sheet, pxl_sink *sink)
{
    if (is_json(sink))
        return put_text(sink, "[");
    char line[(PXL_MOST_COLUMNS + 1 + PXL_KEYS) * PXL_COLUMN_NAME_SIZE] = "";
    for (size_t i = 0; i < sheet->column_count; i++)
        pxl_append(line, sizeof line, "%s%s", i ? "," : "", sheet->names[i]);
    pxl_append(line, sizeof line, "%s", sheet->has_unit ? ",unit" : "");
    for (unsigned key = 0; key < PXL_KEYS; key++) {
        if (!sheet->has_key[key])
            continue;
        pxl_append(line, sizeof line, ",");
        append_key_name(sheet, key, line, sizeof line);
    }
    pxl_append(line, sizeof line, "\n");
    return put_text(sink, line);
}

static bool begins_like_a_formula(const char *text)
{
    return (unsigned char)*text <= ' ' || strchr("=+-@'\"#", *text);
}

/* Whether a spreadsheet could take a path for a formula, a number, a date or a truth value. */
static bool could_be_misread(const char *path)
{
    if (!*path || *path == '/' || strstr(path, "://") || strcmp(path, "standard input") == 0 ||
        strcmp(path, "test:") == 0 || strncmp(path, "./", 2) == 0)
        return false;
    const char *extension = pxl_path_extension(path);
    return begins_like_a_formula(path) || !extension[strspn(extension, "0123456789eE+-%")];
}

static char *spell_csv_text(const char *guard, const char *plain, char *text)
{
    text = stpcpy(stpcpy(text, "\""), guard);
    for (; *plain; plain++) {
        if (*plain == '"')
            *text++ = '"';
        *text++ = *plain;
    }
    return stpcpy(text, "\"");
}

/* "./" keeps it text, and unlike the usual apostrophe leaves it the name of the same file. */
static char *spell_csv_path(const char *path, char *text)
{
    return spell_csv_text(could_be_misread(path) ? "./" : "", path, text);
}

static char *spell_json_text(const char *plain, char *text)
{
    *text++ = '"';
    for (const unsigned char *next = (const unsigned char *)plain; *next;) {
        const size_t length = pxl_utf8_length(next);
        if (length > 0)
            text = mempcpy(text, next, length);
        else if (*next < ' ' || *next >= 0x80)
            text += sprintf(text, "\\u%04x", *next < ' ' ? *next : 0xFFFD);
        else
            text += sprintf(text, "%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
        next += pxl_max(length, 1);
    }
    return stpcpy(text, "\"");
}

/* A unit is whatever text the image's file had. */
static char *spell_unit(const char *unit, bool as_json, char *text)
{
    text = stpcpy(text, as_json ? ", \"unit\": " : ",");
    if (!*unit)
        return stpcpy(text, as_json ? "null" : "");
    return as_json ? spell_json_text(unit, text)
                   : spell_csv_text(begins_like_a_formula(unit) ? "'" : "", unit, text);
}

/* What ends each row of the block. */
static void spell_keys(const pxl_sheet *sheet, const pxl_block *block, bool as_json, char *text)
{
    if (sheet->has_unit)
        text = spell_unit(block->head.unit, as_json, text);
    for (unsigned key = 0; key < PXL_KEYS; key++) {
        if (!sheet->has_key[key])
            continue;
        char name[PXL_COLUMN_NAME_SIZE] = "";
        append_key_name(sheet, key, name, sizeof name);
        text += as_json ? sprintf(text, ", \"%s\": ", name) : sprintf(text, ",");
        if (key != PXL_KEY_SOURCE)
            text += sprintf(text, "%" PRIu64, block->head.keys[key]);
        else
            text = (as_json ? spell_json_text : spell_csv_path)(block->source, text);
    }
    stpcpy(text, as_json ? "}" : "\n");
}

/* `column` is past the block's last if it lacks this one. */
static char *spell_cell(const pxl_block *block, size_t column, size_t row, bool as_json, char *text)
{
    if (column >= block->head.column_count)
        return stpcpy(text, as_json ? "null" : "");
    const pxl_cell cell = block->cells[column * block->head.rows + row];
    if (block->columns[column].type == PXL_COLUMN_INT64)
        return text + pxl_spell_integer(cell.integer, text);
    if (isfinite(cell.real))
        return text + pxl_spell_double(cell.real, text);
    return stpcpy(text, as_json            ? "null"
                        : isnan(cell.real) ? "NaN"
                        : cell.real > 0    ? "inf"
                                           : "-inf");
}

static size_t spell_row(const pxl_sheet *sheet, const pxl_block *block, const size_t *columns,
                        size_t row, bool as_json, char *line)
{
    char *text = as_json ? stpcpy(line, sheet->rows > 0 ? ",\n  {" : "\n  {") : line;
    for (size_t i = 0; i < sheet->column_count; i++) {
        if (as_json)
            text = stpcpy(stpcpy(stpcpy(text, i ? ", \"" : "\""), sheet->names[i]), "\": ");
        else if (i > 0)
            *text++ = ',';
        text = spell_cell(block, columns[i], row, as_json, text);
    }
    return (size_t)(text - line);
}

pxl_status pxl_sheet_put(pxl_sheet *sheet, pxl_sink *sink, const pxl_block *block)
{
    if (!sheet->has_begun)
        PXL_TRY(put_header(sheet, sink));
    sheet->has_begun = true;
    size_t columns[PXL_MOST_COLUMNS];
    memset(columns, 0xFF, sizeof columns);
    for (size_t i = 0; i < block->head.column_count; i++)
        columns[find_column(sheet, block->columns[i].name)] = i;
    char keys[KEYS_TEXT_SIZE];
    spell_keys(sheet, block, is_json(sink), keys);
    for (size_t row = 0; row < block->head.rows; row++, sheet->rows++) {
        char line[PXL_MOST_COLUMNS * CELL_TEXT_SIZE];
        PXL_TRY(
            pxl_sink_put(sink, line, spell_row(sheet, block, columns, row, is_json(sink), line)));
        PXL_TRY(put_text(sink, keys));
    }
    return PXL_OK;
}

pxl_status pxl_sheet_end(const pxl_sheet *sheet, pxl_sink *sink)
{
    return is_json(sink) ? put_text(sink, sheet->rows > 0 ? "\n]\n" : "]\n") : PXL_OK;
}
