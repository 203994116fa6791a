/* pixlane bench jpeg: the encoder's throughput and latency. The clock stops when the whole file is
 * in host memory. Frames take turns, so that none sits in a cache. */
#include "bench/bench.h"

#include "base/checked.h"
#include "base/platform.h"
#include "drivers.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_IMAGES 16
#define ENOUGH_PIXELS 100000000
#define ROUNDS 5
#define SECONDS_PER_ROUND 0.2
#define MOST_LATENCIES 1001

static const struct place {
    const char *name;
    pxl_memory memory;
} places[] = {{"device", PXL_MEMORY_DEVICE}, {"pinned", PXL_MEMORY_PINNED}};

typedef struct figures {
    double frames_per_second;
    double latency;
} figures;

typedef struct bench {
    const settings *given;
    const char *input;
    pxl_device *device;
    pxl_jpeg_encoder *encoder;
    pxl_frame *frames[MOST_IMAGES];
    pxl_image *images[MOST_IMAGES]; /* the frames, in the place being measured */
    size_t count;
    pxl_image_desc layout; /* of the first */
    size_t file_size;
    figures measured[PXL_COUNT(places)];
} bench;

static pxl_status read_frames(bench *self, pxl_source *source)
{
    uint64_t pixels = 0;
    while (self->count < MOST_IMAGES && pixels < ENOUGH_PIXELS) {
        const pxl_status status = pxl_source_read(source, &self->frames[self->count]);
        if (status != PXL_OK)
            return status == PXL_END && self->count > 0 ? PXL_OK : status;
        self->count++;
        self->layout.struct_size = sizeof self->layout;
        TRY(pxl_image_describe(pxl_frame_image(self->frames[0], 0), &self->layout));
        pixels += self->layout.width * self->layout.height;
    }
    return PXL_OK;
}

static pxl_status load_input(bench *self)
{
    pxl_source *source;
    TRY(open_bench_input(self->given, self->input, PXL_FORMAT_YUV420P, &source));
    const pxl_status status = read_frames(self, source);
    pxl_source_close(&source);
    return status;
}

/* A short input is copied several times over, so that there is as much to take turns with. */
static size_t image_count(const bench *self)
{
    const uint64_t pixels = pxl_max(self->layout.width * self->layout.height, 1);
    return pxl_max(pxl_min(pxl_divide_up(ENOUGH_PIXELS, pixels), MOST_IMAGES), 1);
}

static pxl_status place_images(bench *self, pxl_memory memory)
{
    for (size_t i = 0; i < image_count(self); i++) {
        const pxl_image *original = pxl_frame_image(self->frames[i % pxl_max(self->count, 1)], 0);
        pxl_image_destroy(&self->images[i]);
        TRY(duplicate_image(self->device, original, memory, &self->images[i]));
    }
    return PXL_OK;
}

static pxl_status check_first_file(bench *self)
{
    pxl_bytes file;
    TRY(pxl_jpeg_encode(self->encoder, self->images[0], &self->given->jpeg, &file));
    self->file_size = file.size;
    return check_against_cpu(pxl_frame_image(self->frames[0], 0), &self->given->jpeg, file);
}

/* A round lasts for --frames, or else for a set time and at least `least` frames. */
static bool round_goes_on(const bench *self, uint64_t done, uint64_t least, double start)
{
    const uint64_t asked = self->given->source.max_frames;
    return asked ? done < asked : done < least || pxl_seconds() - start < SECONDS_PER_ROUND;
}

static pxl_status time_stream(const bench *self, double *frames_per_second)
{
    const size_t depth = pxl_jpeg_max_in_flight(self->encoder);
    const double start = pxl_seconds();
    pxl_bytes file;
    uint64_t sent = 0;
    for (; round_goes_on(self, sent, 4 * depth, start); sent++) {
        if (pxl_jpeg_in_flight(self->encoder) == depth)
            TRY(pxl_jpeg_receive(self->encoder, &file));
        TRY(pxl_jpeg_submit(self->encoder, self->images[sent % image_count(self)],
                            &self->given->jpeg));
    }
    while (pxl_jpeg_in_flight(self->encoder) > 0)
        TRY(pxl_jpeg_receive(self->encoder, &file));
    *frames_per_second = (double)sent / (pxl_seconds() - start);
    return PXL_OK;
}

static pxl_status time_single_frames(const bench *self, double *latency)
{
    double times[MOST_LATENCIES];
    size_t count = 0;
    const double start = pxl_seconds();
    do {
        pxl_bytes file;
        const double before = pxl_seconds();
        TRY(pxl_jpeg_encode(self->encoder, self->images[count % image_count(self)],
                            &self->given->jpeg, &file));
        times[count++] = pxl_seconds() - before;
    } while (count < MOST_LATENCIES && round_goes_on(self, count, ROUNDS, start));
    *latency = median(times, count);
    return PXL_OK;
}

static pxl_status measure(bench *self)
{
    TRY(open_device(self->given->device, self->given->memory, true, &self->device));
    TRY(load_input(self));
    TRY(pxl_jpeg_encoder_create(self->device, NULL, &self->encoder));
    for (size_t i = 0; i < PXL_COUNT(places); i++) {
        TRY(place_images(self, places[i].memory));
        TRY(check_first_file(self));
        double rates[1 + ROUNDS]; /* the first is a warm-up */
        for (size_t round = 0; round < PXL_COUNT(rates); round++)
            TRY(time_stream(self, &rates[round]));
        self->measured[i].frames_per_second = median(rates + 1, ROUNDS);
        TRY(time_single_frames(self, &self->measured[i].latency));
    }
    return PXL_OK;
}

static int quality_of(const bench *self)
{
    return self->given->jpeg.quality ? self->given->jpeg.quality : 90;
}

static void print_text(const bench *self, const pxl_device_info *device)
{
    const double megapixels = (double)(self->layout.width * self->layout.height) / 1e6;
    char size[16];
    spell_bytes(self->file_size, size);
    printf("%s (%s)\n%s, %" PRIu64 "x%" PRIu64 " %s, quality %d, %s tables: %s a frame\n\n",
           device->id, device->name, input_label(self->input), self->layout.width,
           self->layout.height, pxl_format_describe(self->layout.format)->name, quality_of(self),
           self->given->jpeg.optimize ? "optimised" : "standard", size);
    printf("%-18s %10s %13s %11s\n", "", "frames/s", "megapixels/s", "latency ms");
    for (size_t i = 0; i < PXL_COUNT(places); i++)
        printf("from %s memory %10.1f %13.0f %11.3f\n", places[i].name,
               self->measured[i].frames_per_second,
               self->measured[i].frames_per_second * megapixels, self->measured[i].latency * 1000);
}

static void print_json(const bench *self, const pxl_device_info *device)
{
    printf("{\"device\": \"%s\", \"device_name\": ", device->id);
    print_json_text(device->name);
    printf(", \"input\": ");
    print_json_text(self->input);
    printf(",\n \"width\": %" PRIu64 ", \"height\": %" PRIu64 ", \"pixel_format\": \"%s\", "
           "\"quality\": %d, \"optimize\": %s, \"jpeg_bytes\": %zu,\n \"results\": [",
           self->layout.width, self->layout.height, pxl_format_describe(self->layout.format)->name,
           quality_of(self), self->given->jpeg.optimize ? "true" : "false", self->file_size);
    for (size_t i = 0; i < PXL_COUNT(places); i++)
        printf("%s\n  {\"memory\": \"%s\", \"frames_per_second\": %.2f, \"latency_ms\": %.4f}",
               i ? "," : "", places[i].name, self->measured[i].frames_per_second,
               self->measured[i].latency * 1000);
    printf("\n]}\n");
}

pxl_status bench_jpeg(const settings *given, const char *input)
{
    bench self = {.given = given, .input = input};
    pxl_device_info device = {.struct_size = sizeof device};
    pxl_status status = measure(&self);
    if (status == PXL_OK)
        status = pxl_device_describe(self.device, &device);
    if (status == PXL_OK)
        (given->json ? print_json : print_text)(&self, &device);
    pxl_jpeg_encoder_destroy(&self.encoder);
    for (size_t i = 0; i < MOST_IMAGES; i++) {
        pxl_image_destroy(&self.images[i]);
        pxl_frame_release(&self.frames[i]);
    }
    pxl_device_close(&self.device);
    return status;
}
