/* pixlane bench: picks the benchmark, and has what they share. */
#include "bench/bench.h"

#include "commands.h"
#include "drivers.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

pxl_status open_bench_input(const settings *given, const char *input, pxl_format usual,
                            pxl_source **source)
{
    pxl_source_options options = source_options_of(given);
    options.max_frames = 0;
    options.fps = options.duration = 0;
    if (strcmp(input, "test:") == 0) {
        options.width = options.width ? options.width : 3840;
        options.height = options.height ? options.height : 2160;
        if (!options.format && !options.range && usual == PXL_FORMAT_YUV420P)
            options.range = PXL_RANGE_FULL;
        options.format = options.format ? options.format : usual;
    }
    return pxl_source_open(input, &options, source);
}

pxl_status duplicate_image(pxl_device *device, const pxl_image *original, pxl_memory memory,
                           pxl_image **copy)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    TRY(pxl_image_describe(original, &desc));
    memset(desc.planes, 0, sizeof desc.planes);
    memset(desc.pitches, 0, sizeof desc.pitches);
    desc.memory = memory;
    TRY(pxl_image_create(device, &desc, copy));
    return pxl_image_copy(*copy, original);
}

pxl_status check_against_cpu(const pxl_image *original, const pxl_jpeg_options *options,
                             pxl_bytes file)
{
    pxl_device *cpu;
    pxl_jpeg_encoder *reference = NULL;
    pxl_bytes right;
    TRY(pxl_device_open("cpu", NULL, &cpu));
    pxl_status status = pxl_jpeg_encoder_create(cpu, NULL, &reference);
    if (status == PXL_OK)
        status = pxl_jpeg_encode(reference, original, options, &right);
    if (status == PXL_OK &&
        (file.size != right.size || memcmp(file.data, right.data, file.size) != 0))
        status = FAIL(PXL_ERROR_DEVICE, "the device's file differs from the CPU's, so its speed "
                                        "would mean nothing; please report this");
    pxl_jpeg_encoder_destroy(&reference);
    pxl_device_close(&cpu);
    return status;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static pxl_status measure(const arguments *all)
{
    const settings *given = &all->global;
    const endpoint_list *words = &all->inputs;
    if (words->count == 0)
        return WRONG_CALL("name what to measure: 'pixlane bench jpeg', 'ingest' or 'filters'");
    const char *name = words->items[0].name;
    const bool is_jpeg = strcmp(name, "jpeg") == 0;
    const bool is_ingest = strcmp(name, "ingest") == 0;
    if (!is_jpeg && !is_ingest && strcmp(name, "filters") != 0)
        return WRONG_CALL("there is no '%s' benchmark; did you mean 'jpeg', 'ingest' or 'filters'?",
                          name);
    if (!is_ingest &&
        (given->streams || given->only || given->source.fps || given->source.duration))
        return WRONG_CALL("--streams, --only, --fps and --duration are for 'pixlane bench ingest'");
    if (!is_jpeg && !is_ingest)
        return bench_filters(all);
    if (all->step_count || given->depth)
        return WRONG_CALL("-f and a --size with a depth are for 'pixlane bench filters'");
    if (words->count > 2)
        return WRONG_CALL("'pixlane bench %s' takes at most one input", name);
    return (is_jpeg ? bench_jpeg : bench_ingest)(given,
                                                 words->count > 1 ? words->items[1].name : "test:");
}

static int run_bench(const arguments *given)
{
    return conclude(measure(given));
}

const command bench_command = {
    .name = "bench",
    .bit = FOR_BENCH,
    .run = run_bench,
    .usage = "jpeg|ingest [INPUT] | filters [CASE]... [options] [--json]",
    .summary = "Measure the JPEG encoder, many streams' uploads, or steps",
    .details =
        "Without an INPUT the frames are test: at 3840x2160: full-range 4:2:0 for jpeg, and UYVY\n"
        "for ingest. Each rate is the median of several rounds, whose length --frames sets.\n"
        "With --fps, ingest's streams are live: they keep the newest frame, and count drops.\n\n"
        "filters times steps on an image that is on the device, beside a copy of it. A CASE is\n"
        "part of a standard case's name, or else a step. The steps of -f together are one\n"
        "case. Those run on --size and --format: by default 8192x8192 (less on a CPU) "
        "grayf32le.\n\n"
        "Examples:\n"
        "  pixlane bench jpeg\n"
        "  pixlane bench jpeg --size 1920x1080 --format nv12 --optimize --json\n"
        "  pixlane bench ingest --streams 8\n"
        "  pixlane bench ingest --streams 32 --fps 60 --duration 30 --only jpeg\n"
        "  pixlane bench filters\n"
        "  pixlane bench filters median:1 median:2 --size 512x512x128 --format gray16le\n"
        "  pixlane bench filters -f gaussian:2 -f threshold:method=otsu\n",
};
