/* Tables as CSV and JSON. A file's rows wait until it ends. Only a pipe cannot wait, and gets them
 * from the second frame on, when its columns are as sure as they will be; from a sequence, as
 * each of its files ends. */
#include "io/table/rows.h"

#include "base/platform.h"
#include "io/name_template.h"

#include <stdlib.h>
#include <string.h>

/* What one stream of another sink has handed over. */
typedef struct contribution {
    char *path;
    uint64_t stream;
    pxl_block_run blocks;
} contribution;

typedef struct table_output {
    pxl_mutex mutex; /* guards the spill and the contributions of a sink that gathers */
    pxl_spill spill;
    contribution *contributions;
    size_t contribution_count;
    size_t contribution_capacity;
    char path[PXL_PATH_SIZE]; /* that the spill is for, or "" */
    uint64_t stream;
    uint64_t first_frame;
    uint64_t source_offset; /* where the rows of the sink's `source` begin in the spill */
    uint64_t source_rows;
    pxl_sheet sheet;
    pxl_block block;
} table_output;

static pxl_status open_table(pxl_sink *sink)
{
    const pxl_sink *gatherer = sink->options.gather_into;
    if (gatherer && (gatherer->format != sink->format || gatherer->options.gather_into))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "gather_into must have the same format, and no gather_into of its own");
    table_output *self = sink->state = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("writing a table");
    pxl_mutex_init(&self->mutex);
    return PXL_OK;
}

static pxl_status go_through(pxl_sink *sink, pxl_block_run run, bool writes)
{
    table_output *self = sink->state;
    while (run.offset < run.end) {
        PXL_TRY(pxl_cancel_check(&sink->file.cancel));
        PXL_TRY(pxl_blocks_read(&self->spill, &run.offset, writes, &self->block));
        PXL_TRY(writes ? pxl_sheet_put(&self->sheet, sink, &self->block)
                       : pxl_sheet_admit(&self->sheet, &self->block));
    }
    return PXL_OK;
}

static void empty_spill(table_output *self)
{
    self->spill.size = self->source_offset = self->source_rows = 0;
}

static pxl_status write_waiting(pxl_sink *sink)
{
    table_output *self = sink->state;
    const pxl_block_run all = {0, self->spill.size};
    PXL_TRY(go_through(sink, all, false));
    PXL_TRY(go_through(sink, all, true));
    empty_spill(self);
    return PXL_OK;
}

static pxl_status end_sheet(pxl_sink *sink)
{
    table_output *self = sink->state;
    PXL_TRY(pxl_sheet_end(&self->sheet, sink));
    self->sheet = (pxl_sheet){0};
    return PXL_OK;
}

static pxl_status contribute(table_output *to, const table_output *from)
{
    if (to->contribution_count == to->contribution_capacity) {
        const size_t capacity = 2 * to->contribution_capacity + 16;
        contribution *grown = realloc(to->contributions, capacity * sizeof *grown);
        if (!grown)
            return PXL_OUT_OF_MEMORY("a table");
        to->contributions = grown;
        to->contribution_capacity = capacity;
    }
    const uint64_t start = to->spill.size;
    uint8_t bytes[PXL_WRITE_BUFFER_SIZE];
    for (uint64_t done = 0; done < from->spill.size; done += sizeof bytes) {
        const size_t size = pxl_min(from->spill.size - done, sizeof bytes);
        PXL_TRY(pxl_spill_read(&from->spill, done, bytes, size));
        PXL_TRY(pxl_spill_append(&to->spill, bytes, size));
    }
    char *path = strdup(from->path);
    if (!path)
        return PXL_OUT_OF_MEMORY("a table");
    to->contributions[to->contribution_count++] =
        (contribution){path, from->stream, {start, to->spill.size}};
    return PXL_OK;
}

static pxl_status complete_own(pxl_sink *sink)
{
    table_output *self = sink->state;
    if (!*self->path)
        return PXL_OK;
    if (self->spill.size == 0 && !self->sheet.has_begun) {
        /* All that it was to hold has been dropped. */
        pxl_output_discard(&sink->file);
    } else if (sink->options.gather_into) {
        table_output *gatherer = sink->options.gather_into->state;
        pxl_mutex_lock(&gatherer->mutex);
        const pxl_status status = contribute(gatherer, self);
        pxl_mutex_unlock(&gatherer->mutex);
        PXL_TRY(status);
    } else {
        PXL_TRY(write_waiting(sink));
        PXL_TRY(end_sheet(sink));
    }
    *self->path = '\0';
    empty_spill(self);
    return PXL_OK;
}

static pxl_status begin_file(pxl_sink *sink, const pxl_frame *frame, const char *path)
{
    table_output *self = sink->state;
    PXL_TRY(pxl_sink_end_file(sink));
    memcpy(self->path, path, strlen(path) + 1);
    self->stream = frame->facts.info.stream;
    self->first_frame = frame->facts.info.number;
    return sink->options.gather_into ? PXL_OK : pxl_sink_begin_file(sink, path);
}

static pxl_status write_table(pxl_sink *sink, pxl_frame *frame)
{
    table_output *self = sink->state;
    char path[PXL_PATH_SIZE];
    PXL_TRY(pxl_sink_path_for(sink, frame, path));
    if (strcmp(path, self->path) != 0)
        PXL_TRY(begin_file(sink, frame, path));
    if (strcmp(sink->source, frame->facts.source) != 0) {
        snprintf(sink->source, sizeof sink->source, "%s", frame->facts.source);
        self->source_offset = self->spill.size;
        self->source_rows = 0;
    }
    PXL_TRY(pxl_blocks_append(&self->spill, frame, &self->block));
    self->source_rows += pxl_table_rows(frame->table);
    sink->info.rows += pxl_table_rows(frame->table);
    if (frame->facts.more_follows)
        return PXL_OK;
    if (pxl_sink_ends_file(sink, frame)) {
        PXL_TRY(pxl_sink_end_file(sink));
    } else if (sink->file.is_open && !*sink->file.temporary &&
               frame->facts.info.number != self->first_frame &&
               (!frame->facts.in_sequence || frame->facts.ends_file)) {
        PXL_TRY(write_waiting(sink));
        PXL_TRY(pxl_output_flush(&sink->file));
    }
    pxl_sink_count_frame(sink, frame);
    return PXL_OK;
}

static void drop_rows(pxl_sink *sink, bool holds_some)
{
    table_output *self = sink->state;
    if (!holds_some)
        return;
    self->spill.size = self->source_offset;
    sink->info.rows -= self->source_rows;
    self->source_rows = 0;
}

static int compare_contributions(const void *first, const void *second)
{
    const contribution *a = first;
    const contribution *b = second;
    if (strcmp(a->path, b->path) != 0)
        return strcmp(a->path, b->path);
    if (a->stream != b->stream)
        return a->stream < b->stream ? -1 : 1;
    return (a->blocks.offset > b->blocks.offset) - (a->blocks.offset < b->blocks.offset);
}

static pxl_status write_contributions(pxl_sink *sink, const contribution *parts, size_t count)
{
    table_output *self = sink->state;
    PXL_TRY(pxl_sink_begin_file(sink, parts->path));
    /* Even if all the other streams have failed. */
    self->sheet.has_key[PXL_KEY_SOURCE] = true;
    for (size_t i = 0; i < count; i++)
        PXL_TRY(go_through(sink, parts[i].blocks, false));
    for (size_t i = 0; i < count; i++)
        PXL_TRY(go_through(sink, parts[i].blocks, true));
    PXL_TRY(end_sheet(sink));
    return pxl_output_commit(&sink->file);
}

static pxl_status complete_table(pxl_sink *sink)
{
    table_output *self = sink->state;
    const size_t count = self->contribution_count;
    const contribution *all = self->contributions;
    if (count == 0)
        return complete_own(sink);
    if (sink->in_stream)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a sink that gathers tables takes none of its own");
    sink->info = (pxl_sink_info){0};
    qsort(self->contributions, count, sizeof *all, compare_contributions);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(all[end].path, all[first].path) == 0)
            end++;
        PXL_TRY(write_contributions(sink, all + first, end - first));
    }
    return PXL_OK;
}

static void reset_table(pxl_sink *sink)
{
    table_output *self = sink->state;
    while (self->contribution_count > 0)
        free(self->contributions[--self->contribution_count].path);
    pxl_spill_clear(&self->spill);
    empty_spill(self);
    self->sheet = (pxl_sheet){0};
    *self->path = '\0';
}

static void close_table(pxl_sink *sink)
{
    table_output *self = sink->state;
    if (!self)
        return;
    reset_table(sink);
    pxl_mutex_destroy(&self->mutex);
    free(self->contributions);
    free(self->block.cells);
    free(self);
}

#define TABLE_FORMAT(extension)                                                                   \
    {                                                                                             \
        .name = (extension), .extensions = (extension), .holds_many = true, .holds_tables = true, \
        .open = open_table, .write = write_table, .complete = complete_table,                     \
        .drop_file = drop_rows, .reset = reset_table, .close = close_table                        \
    }

const pxl_output_format pxl_csv_output = TABLE_FORMAT("csv");
const pxl_output_format pxl_json_output = TABLE_FORMAT("json");
