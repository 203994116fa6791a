#include "figures.h"

#include "base/checked.h"
#include "base/text.h"
#include "report.h"

#include <inttypes.h>

static const char *const state_names[] = {[STREAM_STARTING] = "starting",
                                          [STREAM_PLAYING] = "playing",
                                          [STREAM_STILL] = "still",
                                          [STREAM_OFFLINE] = "offline",
                                          [STREAM_FAILED] = "failed"};

static void write_stream(FILE *file, size_t index, const stream_figures *stream)
{
    fprintf(file, "  {\"stream\": %zu, \"name\": ", index);
    write_json_text(file, stream->name);
    fprintf(file, ", \"state\": \"%s\", \"reason\": ", state_names[stream->state]);
    if (*stream->reason)
        write_json_text(file, stream->reason);
    else
        fputs("null", file);
    fprintf(file,
            ", \"width\": %" PRIu64 ", \"height\": %" PRIu64 ", \"upload\": \"%s\", "
            "\"frames\": %" PRIu64 ", \"drops\": %" PRIu64 ", \"bytes\": %" PRIu64 ", "
            "\"frames_per_second\": %.2f, "
            "\"latency_ms\": {\"mean\": %.3f, \"p99\": %.3f, \"max\": %.3f}}",
            stream->shape.width, stream->shape.height, stream->shape.upload, stream->frames,
            stream->drops, stream->bytes, stream->rate, stream->mean_latency * 1000,
            stream->p99_latency * 1000, stream->max_latency * 1000);
}

void write_statistics(FILE *file, const server_figures *server)
{
    fprintf(file, "{\"version\": \"%s\", \"device\": \"%s\", \"device_name\": ", pxl_version(),
            server->device->id);
    write_json_text(file, server->device->name);
    fprintf(file, ", \"uptime_seconds\": %.1f, \"viewers\": %zu, \"streams\": [\n", server->uptime,
            server->viewers);
    const size_t count = stream_count(server->board);
    for (size_t i = 0; i < count; i++) {
        stream_figures stream;
        read_figures(server->board, i, &stream);
        write_stream(file, i, &stream);
        fputs(i + 1 < count ? ",\n" : "\n]}\n", file);
    }
}

/* Prometheus has three escapes, and refuses a whole page for one byte that is not UTF-8. */
static void write_label(FILE *file, const char *label, const char *text)
{
    fprintf(file, "%s=\"", label);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        const size_t length = pxl_utf8_length(next);
        if (length > 0)
            fwrite(next, 1, length, file);
        else if (*next == '\n')
            fputs("\\n", file);
        else if (*next < ' ' || *next >= 0x80)
            fputs("\xEF\xBF\xBD", file);
        else
            fprintf(file, "%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
        next += pxl_max(length, 1);
    }
    fputc('"', file);
}

static void write_heading(FILE *file, const char *name, const char *type, const char *help)
{
    fprintf(file, "# HELP pixlane_%s %s\n# TYPE pixlane_%s %s\n", name, help, name, type);
}

/* In the order of the values in write_samples(). */
static const struct {
    const char *name;
    const char *type;
    const char *help;
} metrics[] = {
    {"stream_info", "gauge", "Always 1. Its labels give the state and the upload path."},
    {"stream_up", "gauge", "Whether the stream has a picture to show."},
    {"frames_total", "counter", "Frames encoded."},
    {"dropped_frames_total", "counter", "Frames that were lost before encoding."},
    {"jpeg_bytes_total", "counter", "Bytes of JPEG made, however many viewers they went to."},
    {"latency_seconds_total", "counter", "The sum of all frames' times from arrival to JPEG."},
    {"frames_per_second", "gauge", "The rate over the last few seconds."},
    {"latency_mean_seconds", "gauge", "From arrival to JPEG, over the last few seconds."},
    {"latency_p99_seconds", "gauge", "The 99th percentile of the same."},
    {"latency_max_seconds", "gauge", "The worst of the same."},
};

static void write_samples(FILE *file, board *shown, size_t metric)
{
    for (size_t i = 0; i < stream_count(shown); i++) {
        stream_figures stream;
        read_figures(shown, i, &stream);
        const double values[] = {1,
                                 stream.state == STREAM_PLAYING || stream.state == STREAM_STILL,
                                 (double)stream.frames,
                                 (double)stream.drops,
                                 (double)stream.bytes,
                                 stream.latency_sum,
                                 stream.rate,
                                 stream.mean_latency,
                                 stream.p99_latency,
                                 stream.max_latency};
        _Static_assert(PXL_COUNT(values) == PXL_COUNT(metrics), "a value for each metric");
        fprintf(file, "pixlane_%s{stream=\"%zu\",", metrics[metric].name, i);
        write_label(file, "name", stream.name);
        if (metric == 0)
            fprintf(file, ",state=\"%s\",upload=\"%s\"", state_names[stream.state],
                    stream.shape.upload);
        fprintf(file, "} %.15g\n", values[metric]);
    }
}

void write_metrics(FILE *file, const server_figures *server)
{
    write_heading(file, "info", "gauge", "Always 1. Its labels give the version and the device.");
    fprintf(file, "pixlane_info{version=\"%s\",device=\"%s\",", pxl_version(), server->device->id);
    write_label(file, "device_name", server->device->name);
    fputs("} 1\n", file);
    write_heading(file, "uptime_seconds", "gauge", "Time since the server started.");
    fprintf(file, "pixlane_uptime_seconds %.1f\n", server->uptime);
    write_heading(file, "viewers", "gauge", "Open pages and MJPEG streams.");
    fprintf(file, "pixlane_viewers %zu\n", server->viewers);
    for (size_t i = 0; i < PXL_COUNT(metrics); i++) {
        write_heading(file, metrics[i].name, metrics[i].type, metrics[i].help);
        write_samples(file, server->board, i);
    }
}

void print_totals(board *shown)
{
    fprintf(stderr, "%6s %9s %6s %8s %10s  %-10s  %s\n", "stream", "frames", "drops", "mean ms",
            "frames/s", "upload", "input");
    for (size_t i = 0; i < stream_count(shown); i++) {
        stream_figures stream;
        read_figures(shown, i, &stream);
        fprintf(stderr, "%6zu %9" PRIu64 " %6" PRIu64 " %8.2f %10.1f  %-10s  %s\n", i,
                stream.frames, stream.drops,
                stream.latency_sum * 1000 / (double)pxl_max(stream.frames, 1), stream.rate,
                stream.shape.upload, stream.name);
    }
}
