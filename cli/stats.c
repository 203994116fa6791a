/* --stats: a line for each stream, and one for them all. */
#include "job.h"

#include "base/text.h"
#include "bench/bench.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_stream(const stream_result *result, size_t index, const char *name, int width)
{
    char remark[768] = "";
    if (result->status != PXL_OK)
        pxl_append(remark, sizeof remark, " (failed)");
    else if (result->display_low != result->display_high)
        pxl_append(remark, sizeof remark, " (display range %g:%g)", result->display_low,
                   result->display_high);
    if (result->upload_reason)
        pxl_append(remark, sizeof remark, " (%s)", result->upload_reason);
    fprintf(stderr, "%6zu %9" PRIu64 " %6" PRIu64 " %8.2f %8.2f %9.2f %10.1f  %-*s  %s%s\n", index,
            result->frames, result->drops, result->mean_latency * 1000, result->p99_latency * 1000,
            result->max_latency * 1000, (double)result->frames / result->seconds, width,
            result->used_nvdec ? "nvdec" : pxl_upload_path_name(result->upload), input_label(name),
            remark);
}

static int upload_column_width(const job *self)
{
    for (size_t i = 0; i < self->given->inputs.count; i++)
        if (self->results[i].upload == PXL_UPLOAD_REGISTERED)
            return (int)strlen("registered");
    return (int)strlen("pageable");
}

void print_stats(const job *self)
{
    const int width = upload_column_width(self);
    fprintf(stderr, "%6s %9s %6s %8s %8s %9s %10s  %-*s  %s\n", "stream", "frames", "drops",
            "mean ms", "99% ms", "worst ms", "frames/s", width, "upload", "input");
    uint64_t bytes = 0;
    bool uploads = false;
    for (size_t i = 0; i < self->given->inputs.count; i++) {
        print_stream(&self->results[i], i, self->given->inputs.items[i].name, width);
        bytes += self->results[i].pixel_bytes;
        uploads |= self->results[i].upload != PXL_UPLOAD_NONE;
    }
    fprintf(stderr, "in all %.2f GB/s of pixels", (double)bytes / self->seconds / 1e9);
    double pageable;
    double pinned;
    /* A tight --memory leaves no room for the trial. */
    if (uploads && measure_bus(self->device, &pageable, &pinned) == PXL_OK)
        fprintf(stderr, "; a plain pageable copy carries %.2f, and the pinned limit is %.2f",
                pageable / 1e9, pinned / 1e9);
    fputc('\n', stderr);
}
