/* pixlane bench ingest: many streams by each upload path and through to JPEG, beside the driver's
 * own copy from pageable memory and the most that the bus carries. */
#include "bench/bench.h"

#include "base/checked.h"
#include "base/pixel_bytes.h"
#include "bench/cameras.h"
#include "drivers.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define USUAL_STREAMS 8
#define ROUNDS 3
#define SECONDS_PER_ROUND 0.25
#define LIVE_SECONDS 5
/* Buffers take turns through at least this much, so that none sits in a cache. */
#define ROTATED_BYTES 200000000
/* Enough for everything that a stream allocates to have been allocated. */
#define WARM_UP_FRAMES 6

/* All but the first are in the order of --only. */
static const struct scene {
    const char *name;
    pxl_upload_path path;
    camera_work work;
} scenes[] = {
    {"pageable", PXL_UPLOAD_PAGEABLE, WORK_UPLOAD},     {"pinned", PXL_UPLOAD_PINNED, WORK_UPLOAD},
    {"registered", PXL_UPLOAD_REGISTERED, WORK_UPLOAD}, {"staged", PXL_UPLOAD_STAGED, WORK_UPLOAD},
    {"jpeg", PXL_UPLOAD_PINNED, WORK_ENCODE},
};

typedef struct outcome {
    double rate;  /* frames a second; zero if it was not measured */
    double limit; /* the same for the bus alone */
    double mean_latency;
} outcome;

typedef struct ingest {
    const settings *given;
    rig_plan plan;
    double frame_bytes;
    outcome outcomes[PXL_COUNT(scenes)];
    double upload_limit;
} ingest;

static pxl_status measure_rate(const ingest *self, rig *cameras, bool is_live, double *rate)
{
    const pxl_source_options *asked = &self->given->source;
    double rates[ROUNDS];
    TRY(run_round(cameras, (round_plan){.frames = pxl_max(WARM_UP_FRAMES, cameras->plan.buffers)},
                  rates));
    for (size_t i = 0; i < cameras->plan.count; i++)
        cameras->cameras[i].latencies = (pxl_latencies){0};
    if (is_live)
        return run_round(cameras,
                         (round_plan){asked->max_frames,
                                      asked->duration ? asked->duration : LIVE_SECONDS, asked->fps},
                         rate);
    const round_plan round =
        asked->fps ? (round_plan){.seconds = SECONDS_PER_ROUND}
                   : (round_plan){asked->max_frames,
                                  asked->duration ? asked->duration : SECONDS_PER_ROUND, 0};
    for (size_t i = 0; i < ROUNDS; i++)
        TRY(run_round(cameras, round, &rates[i]));
    *rate = median(rates, ROUNDS);
    return PXL_OK;
}

/* Pinned copies back to back, from the number of threads that does best. */
static pxl_status measure_limit(const ingest *self, size_t download_bytes, double *limit)
{
    pxl_status status = PXL_OK;
    for (size_t threads = 1; threads <= 4 && status == PXL_OK; threads *= 4) {
        rig_plan plan = self->plan;
        plan.path = PXL_UPLOAD_PINNED;
        plan.work = WORK_FLOOD;
        plan.download_bytes = download_bytes;
        plan.count = threads;
        rig cameras;
        double rate = 0;
        status = open_rig(&cameras, &plan);
        if (status == PXL_OK)
            status = measure_rate(self, &cameras, false, &rate);
        close_rig(&cameras);
        *limit = fmax(*limit, rate);
    }
    return status;
}

static void print_stream(const camera *stream, size_t index, bool as_json)
{
    const pxl_latencies *times = &stream->latencies;
    if (as_json)
        printf("%s\n   {\"frames\": %" PRIu64 ", \"drops\": %" PRIu64 ", \"mean_ms\": %.4f, "
               "\"p99_ms\": %.4f, \"max_ms\": %.4f, \"path\": \"%s\"}",
               index ? "," : "", times->count, stream->drops, pxl_latencies_mean(times) * 1e3,
               pxl_latencies_p99(times) * 1e3, times->most * 1e3,
               pxl_upload_path_name(stream->path));
    else
        printf("%10zu %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f  %s\n", index, times->count,
               stream->drops, pxl_latencies_mean(times) * 1e3, pxl_latencies_p99(times) * 1e3,
               times->most * 1e3, pxl_upload_path_name(stream->path));
}

static void print_scene(const ingest *self, size_t index, const rig *cameras)
{
    const outcome *got = &self->outcomes[index];
    const bool as_json = self->given->json;
    if (as_json)
        printf("%s\n  {\"case\": \"%s\", \"frames_per_second\": %.2f, \"gb_per_second\": %.4f, "
               "\"limit_gb_per_second\": %.4f, \"streams\": [",
               index ? "," : "", scenes[index].name, got->rate, got->rate * self->frame_bytes / 1e9,
               got->limit * self->frame_bytes / 1e9);
    else
        printf("\n%-10s %8s %6s %9s %9s %9s  %s\n", scenes[index].name, "frames", "drops",
               "mean ms", "99% ms", "worst ms", "upload");
    for (size_t i = 0; i < cameras->plan.count; i++)
        print_stream(&cameras->cameras[i], i, as_json);
    if (as_json)
        printf("]}");
    else if (cameras->cameras->path != scenes[index].path)
        printf("Not %s, since %s.\n", pxl_upload_path_name(scenes[index].path),
               cameras->cameras->why);
    fflush(stdout);
}

static pxl_status measure_scene(ingest *self, size_t index)
{
    outcome *got = &self->outcomes[index];
    rig_plan plan = self->plan;
    plan.path = scenes[index].path;
    plan.work = scenes[index].work;
    rig cameras;
    pxl_status status = open_rig(&cameras, &plan);
    if (status == PXL_OK)
        status = measure_rate(self, &cameras, index > 0 && self->given->source.fps, &got->rate);
    if (status == PXL_OK && plan.work == WORK_ENCODE)
        status = measure_limit(self, cameras.cameras->file_size, &got->limit);
    else
        got->limit = self->upload_limit;
    if (status == PXL_OK) {
        for (size_t i = 0; i < plan.count; i++)
            got->mean_latency +=
                pxl_latencies_mean(&cameras.cameras[i].latencies) / (double)plan.count;
        print_scene(self, index, &cameras);
    }
    close_rig(&cameras);
    return status;
}

static void print_totals(const ingest *self)
{
    printf("\n%-10s %9s %7s %11s %9s %10s %9s\n", "in all", "frames/s", "GB/s", "limit GB/s",
           "of limit", "x pageable", "mean ms");
    for (size_t i = 0; i < PXL_COUNT(scenes); i++) {
        const outcome *got = &self->outcomes[i];
        if (got->rate > 0)
            printf("%-10s %9.1f %7.2f %11.2f %8.0f%% %10.2f %9.3f\n", scenes[i].name, got->rate,
                   got->rate * self->frame_bytes / 1e9, got->limit * self->frame_bytes / 1e9,
                   100 * got->rate / got->limit, got->rate / self->outcomes->rate,
                   got->mean_latency * 1e3);
    }
}

static pxl_status introduce(ingest *self)
{
    pxl_device_info device = {.struct_size = sizeof device};
    pxl_image_desc layout = {.struct_size = sizeof layout};
    TRY(pxl_device_describe(self->plan.device, &device));
    TRY(pxl_image_describe(self->plan.picture, &layout));
    const uint64_t bytes = pxl_pixel_bytes(&layout);
    self->frame_bytes = (double)bytes;
    self->plan.buffers =
        pxl_min(pxl_max(pxl_divide_up(ROTATED_BYTES, pxl_max(bytes, 1) * self->plan.count), 2),
                MOST_BUFFERS);
    TRY(measure_limit(self, 0, &self->upload_limit));
    const char *format = pxl_format_describe(layout.format)->name;
    if (!self->given->json) {
        printf("%s (%s): %zu stream%s of %" PRIu64 "x%" PRIu64 " %s\n", device.id, device.name,
               self->plan.count, plural(self->plan.count), layout.width, layout.height, format);
        return PXL_OK;
    }
    printf("{\"device\": \"%s\", \"device_name\": ", device.id);
    print_json_text(device.name);
    printf(", \"width\": %" PRIu64 ", \"height\": %" PRIu64 ", \"pixel_format\": \"%s\",\n "
           "\"results\": [",
           layout.width, layout.height, format);
    return PXL_OK;
}

static pxl_status measure_all(ingest *self)
{
    TRY(introduce(self));
    pxl_status status = PXL_OK;
    for (uint32_t i = 0; i < PXL_COUNT(scenes) && status == PXL_OK; i++)
        if (i == 0 || !self->given->only || self->given->only == i)
            status = measure_scene(self, i);
    if (self->given->json)
        printf("\n]}\n");
    else if (status == PXL_OK)
        print_totals(self);
    return status;
}

pxl_status bench_ingest(const settings *given, const char *input)
{
    ingest self = {
        .given = given,
        .plan = {.jpeg = &given->jpeg, .count = given->streams ? given->streams : USUAL_STREAMS}};
    pxl_source *source = NULL;
    pxl_frame *frame = NULL;
    pxl_status status = open_device(given->device, given->memory, true, &self.plan.device);
    if (status == PXL_OK)
        status = open_bench_input(given, input, PXL_FORMAT_UYVY, &source);
    if (status == PXL_OK)
        status = pxl_source_read(source, &frame);
    self.plan.picture = pxl_frame_image(frame, 0);
    if (status == PXL_OK)
        status = measure_all(&self);
    pxl_frame_release(&frame);
    pxl_source_close(&source);
    pxl_device_close(&self.plan.device);
    return status;
}
