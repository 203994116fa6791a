/* The images of the race: crops of a 5 by 5 mosaic of the Kodak photographs. */
#include "race.h"

#include <png.h>
#include <string.h>

#define TILE_WIDTH 768
#define TILE_HEIGHT 512
/* Several times the largest L2 cache. */
#define ROTATED_BYTES 200e6
#define MOST_IMAGES 2048

static void place_photograph(const char *path, size_t left, size_t top, uint8_t *mosaic)
{
    static uint8_t pixels[TILE_WIDTH * TILE_HEIGHT * 3];
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_file(&png, path) ||
        (size_t)png.width * png.height * 3 != sizeof pixels)
        STOP(
            "%s is not a Kodak photograph; set PIXLANE_DATA to a folder with kodak/1.png to 24.png",
            path);
    png.format = PNG_FORMAT_RGB;
    if (!png_image_finish_read(&png, NULL, pixels, 0, NULL))
        STOP("%s: %s", path, png.message);
    for (size_t y = 0; y < TILE_HEIGHT && top + y < MOSAIC_HEIGHT; y++) {
        for (size_t x = 0; x < TILE_WIDTH; x++) {
            const size_t from = png.width == TILE_WIDTH ? y * TILE_WIDTH + x
                                                        : x * TILE_HEIGHT + TILE_HEIGHT - 1 - y;
            memcpy(mosaic + ((top + y) * MOSAIC_WIDTH + left + x) * 3, pixels + from * 3, 3);
        }
    }
}

uint8_t *load_mosaic(const char *folder)
{
    uint8_t *mosaic = must_allocate((size_t)MOSAIC_WIDTH * MOSAIC_HEIGHT * 3);
    for (size_t tile = 0; tile < 25; tile++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%zu.png", folder, tile % 24 + 1);
        place_photograph(path, tile % 5 * TILE_WIDTH, tile / 5 * TILE_HEIGHT, mosaic);
    }
    return mosaic;
}

/* Full range is BT.601, as JPEG has it; limited range is BT.709, as HD video has it. */
static double component_of(const uint8_t *rgb, const pxl_image_desc *desc, unsigned component)
{
    if (pxl_format_describe(desc->format)->model == PXL_MODEL_RGB)
        return rgb[component];
    const bool is_full = desc->range == PXL_RANGE_FULL;
    const double red = is_full ? 0.299 : 0.2126;
    const double blue = is_full ? 0.114 : 0.0722;
    const double luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
    if (component == 0)
        return is_full ? luma : 16 + luma * 219 / 255;
    const double chroma =
        component == 1 ? (rgb[2] - luma) / (2 - 2 * blue) : (rgb[0] - luma) / (2 - 2 * red);
    return 128 + chroma * (is_full ? 1 : 224.0 / 255);
}

static void fill_from_mosaic(const pxl_image_desc *desc, const uint8_t *corner)
{
    const pxl_format_info *format = pxl_format_describe(desc->format);
    for (unsigned i = 0; i < format->component_count; i++) {
        const pxl_component where = format->components[i];
        const size_t across = 1U << where.shift_x;
        const size_t down = 1U << where.shift_y;
        for (size_t y = 0; y < desc->height / down; y++) {
            uint8_t *row = (uint8_t *)desc->planes[where.plane] + y * desc->pitches[where.plane];
            for (size_t x = 0; x < desc->width / across; x++) {
                double sum = 0;
                for (size_t j = 0; j < across * down; j++)
                    sum += component_of(
                        corner +
                            ((y * down + j / across) * MOSAIC_WIDTH + x * across + j % across) * 3,
                        desc, i);
                row[where.offset + x * where.step] =
                    (uint8_t)(sum / (double)(across * down) + 0.499);
            }
        }
    }
}

static pxl_image *create_image(const race_case *what, pxl_device *device, pxl_memory memory)
{
    const pxl_image_desc desc = {.struct_size = sizeof desc,
                                 .width = what->width,
                                 .height = what->height,
                                 .format = what->format,
                                 .range = what->range,
                                 .memory = memory};
    pxl_image *image;
    MUST(pxl_image_create(device, &desc, &image));
    return image;
}

static void add_crop(workload *work, size_t crop, size_t crops, const uint8_t *mosaic,
                     pxl_jpeg_encoder *on_cpu)
{
    const race_case *what = work->what;
    const size_t across = MOSAIC_WIDTH / what->width;
    pxl_image *image = create_image(what, NULL, PXL_MEMORY_HOST);
    const pxl_image_desc desc = describe(image);
    fill_from_mosaic(
        &desc,
        mosaic + (crop / across * what->height * MOSAIC_WIDTH + crop % across * what->width) * 3);
    for (size_t i = crop; i < work->count; i += crops) {
        work->images[i] = create_image(what, work->device, what->memory);
        MUST(pxl_image_copy(work->images[i], image));
    }
    const pxl_jpeg_options options = options_of(what);
    pxl_bytes file;
    MUST(pxl_jpeg_encode(on_cpu, image, &options, &file));
    work->mean_file_bytes += (double)file.size / (double)crops;
    if (crop > 0) {
        pxl_image_destroy(&image);
        return;
    }
    work->first_on_host = image;
    work->first_file =
        (pxl_bytes){memcpy(must_allocate(file.size), file.data, file.size), file.size};
}

workload workload_make(const race_case *what, const uint8_t *mosaic, pxl_device *device)
{
    workload work = {.what = what, .device = device, .count = 1};
    for (unsigned i = 0; i < PXL_MAX_PLANES; i++)
        work.image_bytes += (double)(pxl_format_row_bytes(what->format, i, what->width) *
                                     pxl_format_rows(what->format, i, what->height));
    while (work.count < MOST_IMAGES && (double)work.count * work.image_bytes < ROTATED_BYTES * 0.99)
        work.count *= 2;
    work.images = must_allocate(work.count * sizeof(pxl_image *));

    pxl_device *cpu;
    pxl_jpeg_encoder *on_cpu;
    MUST(pxl_device_open("cpu", NULL, &cpu));
    MUST(pxl_jpeg_encoder_create(cpu, NULL, &on_cpu));
    const size_t crops = (size_t)(MOSAIC_WIDTH / what->width) * (MOSAIC_HEIGHT / what->height);
    for (size_t crop = 0; crop < crops; crop++)
        add_crop(&work, crop, crops, mosaic, on_cpu);
    pxl_jpeg_encoder_destroy(&on_cpu);
    pxl_device_close(&cpu);
    return work;
}

void workload_free(workload *work)
{
    for (size_t i = 0; i < work->count; i++)
        pxl_image_destroy(&work->images[i]);
    pxl_image_destroy(&work->first_on_host);
    free(work->images);
    free((void *)work->first_file.data);
}
