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
    uint64_t drops;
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
    sum->drops += result->drops;
    sum->encoded |= !result->passed_through;
    sum->shapes_differ |= result->shape_varies;
    if (sum->last)
        sum->shapes_differ |= sum->last->width != result->width ||
                              sum->last->height != result->height ||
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
    return self->encoding_outputs > 0 && pxl_device_describe(self->device, info) == PXL_OK;
}

void print_summary(const job *self)
{
    const size_t inputs = self->given->inputs.count;
    totals sum = {0};
    for (size_t i = 0; i < inputs; i++)
        if (self->results[i].status == PXL_OK)
            add_result(&sum, &self->results[i]);
    if (!sum.last)
        return;

    char line[8192] = "";
    pxl_append(line, sizeof line, "%" PRIu64 " frame%s", sum.frames, plural(sum.frames));
    if (!sum.shapes_differ)
        pxl_append(
            line, sizeof line, " (%" PRIu64 "x%" PRIu64 " %s)", sum.last->width, sum.last->height,
            sum.last->passed_through ? "mjpeg" : pxl_format_describe(sum.last->format)->name);
    if (inputs > 1)
        pxl_append(line, sizeof line, " from %zu input%s", sum.succeeded, plural(sum.succeeded));
    for (size_t i = 0; i < self->given->outputs.count; i++)
        pxl_append(line, sizeof line, " %s %s", i ? "and" : "to",
                   self->given->outputs.items[i].name);
    char size[16];
    spell_bytes(sum.bytes, size);
    pxl_append(line, sizeof line, ": %s in %.2f s", size, self->seconds);
    if (sum.frames > 1)
        pxl_append(line, sizeof line, ", %.1f frames/s", (double)sum.frames / self->seconds);
    pxl_device_info device;
    if (sum.encoded && describe_device(self, &device))
        pxl_append(line, sizeof line, " on %s", device.id);

    if (sum.drops > 0)
        pxl_append(line, sizeof line, "; %" PRIu64 " live frame%s dropped", sum.drops,
                   plural(sum.drops));
    pxl_append(line, sizeof line, "%s", sum.notes);
    if (sum.display_ranges_differ)
        pxl_append(line, sizeof line, "; each input has its own display range (see --stats)");
    else if (sum.displayed)
        pxl_append(line, sizeof line, "; display range %g:%g", sum.displayed->display_low,
                   sum.displayed->display_high);
    if (sum.succeeded < inputs)
        pxl_append(line, sizeof line, "; %zu of %zu inputs failed", inputs - sum.succeeded, inputs);
    report("%s", line);
}
