/* What a run says when it has finished. */
#include "job.h"

#include "base/text.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NOTES_SIZE 256

typedef struct totals {
    size_t succeeded;
    uint64_t frames;
    uint64_t bytes;
    uint64_t rows;
    const stream_result *last;
    bool encoded;
    bool shapes_differ;
    bool display_ranges_differ;
    const stream_result *displayed; /* one that had a display range */
    char notes[NOTES_SIZE];
} totals;

static void add_note(char notes[NOTES_SIZE], const char *note)
{
    if (!strstr(notes, note))
        pxl_append(notes, NOTES_SIZE, "%s", note);
}

static void note_assumptions(const stream_result *result, char notes[NOTES_SIZE])
{
    char note[64] = "";
    if (result->assumed_range)
        pxl_append(note, sizeof note, "; assumed %s range", range_name(result->assumed_range));
    if (result->assumed_matrix)
        pxl_append(note, sizeof note, "%s %s", *note ? " and" : "; assumed",
                   matrix_name(result->assumed_matrix));
    add_note(notes, note);
    if (result->assumed_rate)
        add_note(notes, "; assumed 25 frames a second (see --fps)");
}

static void note_video(const stream_result *result, char notes[NOTES_SIZE])
{
    if (result->used_nvdec)
        add_note(notes, "; decoded by NVDEC");
    if (result->passed_through)
        add_note(notes, "; MJPEG passed through");
    if (result->tone_mapped)
        add_note(notes, result->tone_mapped == PXL_TRANSFER_PQ ? "; tone-mapped from PQ"
                                                               : "; tone-mapped from HLG");
}

static void add_result(totals *sum, const stream_result *result)
{
    sum->succeeded++;
    sum->frames += result->frames;
    sum->bytes += result->bytes;
    sum->rows += result->rows;
    sum->encoded |= !result->passed_through;
    sum->shapes_differ |= result->shape_varies;
    if (sum->last)
        sum->shapes_differ |=
            sum->last->width != result->width || sum->last->height != result->height ||
            sum->last->depth != result->depth || sum->last->channels != result->channels ||
            sum->last->chosen_channel != result->chosen_channel ||
            sum->last->format != result->format;
    sum->last = result;
    note_video(result, sum->notes);
    note_assumptions(result, sum->notes);
    if (result->display_low == result->display_high)
        return;
    if (sum->displayed)
        sum->display_ranges_differ |= sum->displayed->display_low != result->display_low ||
                                      sum->displayed->display_high != result->display_high;
    sum->displayed = result;
}

static bool describe_device(const job *self, pxl_device_info *info)
{
    *info = (pxl_device_info){.struct_size = sizeof *info};
    return works_on_device(self) && pxl_device_describe(self->device, info) == PXL_OK;
}

void append_drops(const job *self, char *line, size_t size)
{
    uint64_t drops = 0;
    for (size_t i = 0; i < self->given->inputs.count; i++)
        drops += self->results[i].drops;
    if (drops > 0)
        pxl_append(line, size, "; %" PRIu64 " live frame%s dropped", drops, plural(drops));
}

static void append_shape(const stream_result *result, char *line, size_t size)
{
    pxl_append(line, size, " (%" PRIu64 "x%" PRIu64, result->width, result->height);
    if (result->depth > 1)
        pxl_append(line, size, "x%" PRIu64, result->depth);
    pxl_append(line, size, " %s",
               result->passed_through ? "mjpeg" : pxl_format_describe(result->format)->name);
    if (result->chosen_channel >= 0 && result->channels > 1)
        pxl_append(line, size, ", channel %d of %" PRIu32, result->chosen_channel,
                   result->channels);
    else if (result->chosen_channel >= 0)
        pxl_append(line, size, ", channel %d", result->chosen_channel);
    else if (result->channels > 1)
        pxl_append(line, size, ", %" PRIu32 " channels", result->channels);
    pxl_append(line, size, ")");
}

void print_summary(const job *self)
{
    const size_t inputs = self->given->inputs.count;
    totals sum = {0};
    uint64_t salvaged = 0;
    for (size_t i = 0; i < inputs; i++) {
        const stream_result *result = &self->results[i];
        if (result->status == PXL_OK) {
            add_result(&sum, result);
        } else if (result->is_partial) {
            sum.rows += result->rows;
            salvaged += result->bytes > 0 ? result->frames : 0;
        }
    }
    if (!sum.last)
        return;

    char line[8192] = "";
    pxl_append(line, sizeof line, "%" PRIu64 " frame%s", sum.frames, plural(sum.frames));
    if (!sum.shapes_differ)
        append_shape(sum.last, line, sizeof line);
    if (inputs > 1)
        pxl_append(line, sizeof line, " from %zu input%s", sum.succeeded, plural(sum.succeeded));
    const size_t steps = self->given->step_count;
    if (steps > 0)
        pxl_append(line, sizeof line, " through %zu step%s", steps, plural(steps));
    const endpoint_list *outputs = &self->given->outputs;
    for (size_t i = 0; i < outputs->count; i++)
        pxl_append(line, sizeof line, "%s %s",
                   i == 0                   ? " to"
                   : i + 1 < outputs->count ? ","
                                            : " and",
                   outputs->items[i].name);
    char size[16];
    spell_bytes(sum.bytes + self->gathered_bytes, size);
    pxl_append(line, sizeof line, ": ");
    if (self->table_outputs > 0)
        pxl_append(line, sizeof line, "%" PRIu64 " row%s, ", sum.rows, plural(sum.rows));
    pxl_append(line, sizeof line, "%s in %.2f s", size, self->seconds);
    if (sum.frames > 1)
        pxl_append(line, sizeof line, ", %.1f frames/s", (double)sum.frames / self->seconds);
    pxl_device_info device;
    if (sum.encoded && describe_device(self, &device))
        pxl_append(line, sizeof line, " on %s", device.id);

    append_drops(self, line, sizeof line);
    pxl_append(line, sizeof line, "%s", sum.notes);
    if (sum.display_ranges_differ)
        pxl_append(line, sizeof line, "; each input has its own display range (see --stats)");
    else if (sum.displayed)
        pxl_append(line, sizeof line, "; display range %g:%g%s", sum.displayed->display_low,
                   sum.displayed->display_high,
                   sum.displayed->has_other_ranges
                       ? " for the first channel or output, and others have their own"
                       : "");
    if (sum.succeeded < inputs)
        pxl_append(line, sizeof line, "; %zu of %zu inputs failed", inputs - sum.succeeded, inputs);
    if (salvaged > 0)
        pxl_append(line, sizeof line, ", but gave %" PRIu64 " more frame%s from sound files",
                   salvaged, plural(salvaged));
    report("%s", line);
}
