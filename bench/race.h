/* The JPEG race: every contender encodes the same images, on the same machine, in one run. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <pixlane/pixlane.h>

#include <stdio.h>
#include <stdlib.h>

#define MOSAIC_WIDTH 3840
#define MOSAIC_HEIGHT 2160

#define STOP(...)                     \
    do {                              \
        fprintf(stderr, __VA_ARGS__); \
        fputc('\n', stderr);          \
        exit(1);                      \
    } while (0)

#define MUST(call)                                   \
    do {                                             \
        if ((call) != PXL_OK)                        \
            STOP("%s: %s", #call, pxl_last_error()); \
    } while (0)

typedef struct race_case {
    const char *name;
    uint32_t width;
    uint32_t height;
    pxl_format format;
    pxl_range range;
    pxl_memory memory;
    int quality;
    bool optimize;
    bool is_latency; /* one frame at a time */
} race_case;

/* Enough images that they cannot all stay in a cache. */
typedef struct workload {
    const race_case *what;
    pxl_device *device;
    pxl_image **images;
    size_t count;
    pxl_image *first_on_host;
    pxl_bytes first_file; /* libjpeg-turbo's */
    double image_bytes;
    double mean_file_bytes;
} workload;

/* Packed RGB, from the Kodak photographs in `folder`. */
uint8_t *load_mosaic(const char *folder);
workload workload_make(const race_case *what, const uint8_t *mosaic, pxl_device *device);
void workload_free(workload *work);

/* Each of a contender's threads has a worker. */
typedef struct contender {
    void *(*create)(const workload *work);
    /* Encodes about `count` images from `first`, each whole into host memory; returns how many. */
    size_t (*encode)(void *worker, size_t first, size_t count);
    /* Encodes the first image, and stops the race if the file is wrong. */
    void (*check)(void *worker);
    void (*destroy)(void *worker);
} contender;

extern const contender pixlane_contender;
extern const contender libjpeg_contender;
extern const contender nvjpeg_contender;
/* Only moves the workload's bytes over the bus. */
extern const contender bus_contender;

/* The median of several timed rounds, after a warm-up. */
double frames_per_second(const contender *who, const workload *work, unsigned threads);
double median_seconds_of_one_frame(const contender *who, const workload *work);

/* How close two JPEG files of one size are when decoded, in dB. */
double decoded_psnr(pxl_bytes a, pxl_bytes b);

static inline void *must_allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        STOP("out of memory");
    return memory;
}

static inline pxl_image_desc describe(const pxl_image *image)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    MUST(pxl_image_describe(image, &desc));
    return desc;
}

static inline pxl_jpeg_options options_of(const race_case *what)
{
    return (pxl_jpeg_options){.struct_size = sizeof(pxl_jpeg_options),
                              .quality = what->quality,
                              .optimize = what->optimize};
}

#endif
