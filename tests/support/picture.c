#include "support/picture.h"

#include "base/checked.h"
#include "image/image.h"

const pxl_format encoder_formats[ENCODER_FORMAT_COUNT] = {
    PXL_FORMAT_GRAY8,     PXL_FORMAT_RGB8,    PXL_FORMAT_BGR8,      PXL_FORMAT_RGBA8,
    PXL_FORMAT_BGRA8,     PXL_FORMAT_RGBP8,   PXL_FORMAT_GBRP8,     PXL_FORMAT_YUV420P,
    PXL_FORMAT_YUV422P,   PXL_FORMAT_YUV444P, PXL_FORMAT_YUV420P10, PXL_FORMAT_YUV422P10,
    PXL_FORMAT_YUV444P10, PXL_FORMAT_NV12,    PXL_FORMAT_NV21,      PXL_FORMAT_P010,
    PXL_FORMAT_UYVY,      PXL_FORMAT_YUYV,    PXL_FORMAT_YVYU,      PXL_FORMAT_VYUY,
};

static uint8_t *sample_address(const picture *made, const pxl_component *where, uint32_t x,
                               uint32_t y)
{
    return (uint8_t *)made->desc.planes[where->plane] +
           made->desc.pitches[where->plane] * (y >> where->shift_y) +
           (size_t)(x >> where->shift_x) * where->step + where->offset;
}

unsigned picture_get(const picture *made, unsigned component, uint32_t x, uint32_t y)
{
    const pxl_format_info *format = pxl_format_describe(made->spec.format);
    const uint8_t *sample = sample_address(made, &format->components[component], x, y);
    return format->sample_bytes == 1 ? *sample
                                     : (unsigned)(sample[0] | sample[1] << 8) >> format->bit_shift;
}

void picture_set(picture *made, unsigned component, uint32_t x, uint32_t y, unsigned value)
{
    const pxl_format_info *format = pxl_format_describe(made->spec.format);
    uint8_t *sample = sample_address(made, &format->components[component], x, y);
    /* Unused low bits keep their junk. */
    value = value << format->bit_shift | (sample[0] & ((1U << format->bit_shift) - 1));
    sample[0] = (uint8_t)value;
    if (format->sample_bytes == 2)
        sample[1] = (uint8_t)(value >> 8);
}

/* From 0 to 1023. */
static unsigned content_at(const picture_spec *spec, unsigned component, uint32_t x, uint32_t y,
                           uint64_t *seed)
{
    const unsigned base = (unsigned)(spec->seed * 37 + component * 211ULL);
    switch (spec->content) {
    case CONTENT_SCENE:
        return (base + x * (3 + component) + y * 5 + ((x / 13 ^ y / 9) & 1) * 300) % 1000 +
               random_below(seed, 24);
    case CONTENT_EXTREMES:
        return random_below(seed, 2) * 1023;
    case CONTENT_SPECKS:
        return 500 + ((x / 8 * 7 + y / 8 + base) % 3 == 0 ? ((x ^ (y & x / 8)) & 1) * 60 : 0);
    default:
        return base % 1024;
    }
}

static void paint(picture *made, uint64_t *seed)
{
    const picture_spec *spec = &made->spec;
    const pxl_format_info *format = pxl_format_describe(spec->format);
    for (unsigned i = 0; i < format->component_count; i++)
        for (uint32_t y = 0; y < spec->height; y += 1U << format->components[i].shift_y)
            for (uint32_t x = 0; x < spec->width; x += 1U << format->components[i].shift_x)
                picture_set(made, i, x, y,
                            (uint32_t)content_at(spec, i, x, y, seed) << 22 >> (32 - format->bits));
}

static void fill_with_junk(uint8_t *memory, size_t size, uint64_t *seed)
{
    for (size_t i = 0; i < size; i += 8) {
        const uint64_t junk = random_next(seed);
        memcpy(memory + i, &junk, pxl_min(8, size - i));
    }
}

picture picture_make(picture_spec spec)
{
    picture made = {.spec = spec,
                    .desc = {.struct_size = sizeof made.desc,
                             .width = spec.width,
                             .height = spec.height,
                             .format = spec.format,
                             .matrix = spec.matrix,
                             .range = spec.range}};
    uint64_t seed = spec.seed;
    for (unsigned i = 0; i < pxl_format_describe(spec.format)->plane_count; i++) {
        const size_t pitch = pxl_format_row_bytes(spec.format, i, spec.width) + spec.padding;
        const size_t rows = pxl_format_rows(spec.format, i, spec.height);
        made.sizes[i] = spec.offset + pitch * rows - spec.padding;
        made.memory[i] = allocate_or_fail(made.sizes[i]);
        fill_with_junk(made.memory[i], made.sizes[i], &seed);
        made.desc.planes[i] =
            made.memory[i] + spec.offset + (spec.is_bottom_up ? pitch * (rows - 1) : 0);
        made.desc.pitches[i] = spec.is_bottom_up ? -(int64_t)pitch : (int64_t)pitch;
    }
    /* Noise is the junk itself, so that 10-bit samples go out of their range too. */
    if (spec.content != CONTENT_NOISE)
        paint(&made, &seed);
    assert_ok(pxl_image_wrap(&made.desc, &made.image));
    assert_ok(pxl_image_describe(made.image, &made.desc));
    return made;
}

static pxl_image *import_copy(picture *made, pxl_device *device)
{
    pxl_image_desc desc = made->desc;
    pxl_queue queue;
    assert_ok(pxl_queue_create(device, &queue));
    for (unsigned i = 0; i < PXL_MAX_PLANES && made->memory[i]; i++) {
        pxl_buffer *buffer = &made->device_memory[i];
        assert_ok(pxl_buffer_allocate(device, PXL_MEMORY_DEVICE, made->sizes[i], buffer));
        assert_ok(pxl_queue_copy(&queue, *buffer, pxl_host_buffer(made->memory[i], buffer->size),
                                 buffer->size));
        desc.planes[i] = (uint8_t *)buffer->handle + ((uint8_t *)desc.planes[i] - made->memory[i]);
    }
    assert_ok(pxl_queue_finish(&queue));
    pxl_queue_destroy(&queue);
    pxl_image *image;
    assert_ok(pxl_image_import(device, &desc, &image));
    return image;
}

static pxl_image *create_copy(const picture *made, pxl_device *device)
{
    pxl_image_desc desc = made->desc;
    desc.memory = PXL_MEMORY_DEVICE;
    for (unsigned i = 0; i < PXL_MAX_PLANES; i++) {
        desc.planes[i] = NULL;
        desc.pitches[i] = (int64_t)pxl_magnitude(desc.pitches[i]);
    }
    pxl_image *image;
    assert_ok(pxl_image_create(device, &desc, &image));
    assert_ok(pxl_image_copy(image, made->image));
    return image;
}

void picture_move_to(picture *made, pxl_device *device)
{
    pxl_image *moved =
        device->limits.has_addresses ? import_copy(made, device) : create_copy(made, device);
    pxl_image_destroy(&made->image);
    made->image = moved;
    made->device = device;
}

void picture_free(picture *made)
{
    for (unsigned i = 0; i < PXL_MAX_PLANES; i++) {
        free(made->memory[i]);
        pxl_buffer_free(made->device, &made->device_memory[i]);
    }
    pxl_image_destroy(&made->image);
}
