/* pixlane bench jpeg: the encoder's throughput and latency. The clock stops when the whole file is
 * in host memory. Frames take turns, so that none sits in a cache. */
#include "commands.h"

#include "base/checked.h"
#include "drivers.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    pxl_source_options options = source_options_of(self->given);
    options.max_frames = 0;
    if (strcmp(self->input, "test:") == 0) {
        options.width = options.width ? options.width : 3840;
        options.height = options.height ? options.height : 2160;
        if (!options.format && !options.range)
            options.range = PXL_RANGE_FULL;
    }
    pxl_source *source;
    TRY(pxl_source_open(self->input, &options, &source));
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
        pxl_image_desc desc = {.struct_size = sizeof desc};
        TRY(pxl_image_describe(original, &desc));
        memset(desc.planes, 0, sizeof desc.planes);
        memset(desc.pitches, 0, sizeof desc.pitches);
        desc.memory = memory;
        pxl_image_destroy(&self->images[i]);
        TRY(pxl_image_create(self->device, &desc, &self->images[i]));
        TRY(pxl_image_copy(self->images[i], original));
    }
    return PXL_OK;
}

static pxl_status compare_with(bench *self, pxl_jpeg_encoder *reference)
{
    const pxl_jpeg_options *options = &self->given->jpeg;
    pxl_bytes expected;
    pxl_bytes file;
    TRY(pxl_jpeg_encode(reference, pxl_frame_image(self->frames[0], 0), options, &expected));
    TRY(pxl_jpeg_encode(self->encoder, self->images[0], options, &file));
    self->file_size = file.size;
    if (file.size != expected.size || memcmp(file.data, expected.data, file.size) != 0)
        return FAIL(PXL_ERROR_DEVICE, "the device's file differs from the CPU's, so its speed "
                                      "would mean nothing; please report this");
    return PXL_OK;
}

static pxl_status check_against_cpu(bench *self)
{
    pxl_device *cpu;
    pxl_jpeg_encoder *reference = NULL;
    TRY(open_device("cpu", 0, false, &cpu));
    pxl_status status = pxl_jpeg_encoder_create(cpu, NULL, &reference);
    if (status == PXL_OK)
        status = compare_with(self, reference);
    pxl_jpeg_encoder_destroy(&reference);
    pxl_device_close(&cpu);
    return status;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* A round lasts for --frames, or else for a set time and at least `least` frames. */
static bool round_goes_on(const bench *self, uint64_t done, uint64_t least, double start)
{
    const uint64_t asked = self->given->source.max_frames;
    return asked ? done < asked : done < least || now() - start < SECONDS_PER_ROUND;
}

static pxl_status time_stream(const bench *self, double *frames_per_second)
{
    const size_t depth = pxl_jpeg_max_in_flight(self->encoder);
    const double start = now();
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
    *frames_per_second = (double)sent / (now() - start);
    return PXL_OK;
}

static pxl_status time_single_frames(const bench *self, double *latency)
{
    double times[MOST_LATENCIES];
    size_t count = 0;
    const double start = now();
    do {
        pxl_bytes file;
        const double before = now();
        TRY(pxl_jpeg_encode(self->encoder, self->images[count % image_count(self)],
                            &self->given->jpeg, &file));
        times[count++] = now() - before;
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
        TRY(check_against_cpu(self));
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

static pxl_status check_call(const endpoint_list *words)
{
    if (words->count == 0)
        return WRONG_CALL("name what to measure: 'pixlane bench jpeg'");
    if (strcmp(words->items[0].name, "jpeg") != 0)
        return WRONG_CALL("this version has no '%s' benchmark; did you mean 'jpeg'?",
                          words->items[0].name);
    return words->count <= 2 ? PXL_OK : WRONG_CALL("'pixlane bench jpeg' takes at most one input");
}

static int run_bench(const arguments *given)
{
    const endpoint_list *words = &given->inputs;
    bench self = {.given = &given->global,
                  .input = words->count > 1 ? words->items[1].name : "test:"};
    pxl_device_info device = {.struct_size = sizeof device};
    pxl_status status = check_call(words);
    if (status == PXL_OK)
        status = measure(&self);
    if (status == PXL_OK)
        status = pxl_device_describe(self.device, &device);
    if (status == PXL_OK)
        (given->global.json ? print_json : print_text)(&self, &device);
    pxl_jpeg_encoder_destroy(&self.encoder);
    for (size_t i = 0; i < MOST_IMAGES; i++) {
        pxl_image_destroy(&self.images[i]);
        pxl_frame_release(&self.frames[i]);
    }
    pxl_device_close(&self.device);
    return conclude(status);
}

const command bench_command = {
    .name = "bench",
    .bit = FOR_BENCH,
    .run = run_bench,
    .usage = "jpeg [INPUT] [options] [--json]",
    .summary = "Measure the JPEG encoder's throughput and latency",
    .details =
        "Without an INPUT it encodes test: at 3840x2160 as full-range 4:2:0. Each figure is a\n"
        "median. --frames sets the length of each round, which is otherwise 0.2 s.\n\n"
        "Examples:\n"
        "  pixlane bench jpeg\n"
        "  pixlane bench jpeg --size 1920x1080 --format nv12 --optimize --json\n"
        "  pixlane bench jpeg photo.png --device cpu\n",
};
