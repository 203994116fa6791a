/* Test images, laid out awkwardly. Each plane is an allocation of its own that ends at its last
 * pixel, with junk in the padding, so that a sanitizer sees any stray read. */
#ifndef PXL_TESTS_PICTURE_H
#define PXL_TESTS_PICTURE_H

#include "device/device.h"
#include "support/check.h"

typedef enum picture_content {
    CONTENT_SCENE, /* slopes, edges and a little grain */
    CONTENT_NOISE,
    CONTENT_EXTREMES, /* every sample at one end of its range */
    CONTENT_SPECKS,   /* flat but for faint fine patterns, which give long runs of zeros */
    CONTENT_FLAT,
    CONTENT_COUNT,
} picture_content;

typedef struct picture_spec {
    uint32_t width;
    uint32_t height;
    pxl_format format;
    pxl_matrix matrix;
    pxl_range range;
    picture_content content;
    uint64_t seed;
    uint32_t padding; /* bytes after each row */
    uint32_t offset;  /* bytes before each plane */
    bool is_bottom_up;
} picture_spec;

typedef struct picture {
    picture_spec spec;
    pxl_image_desc desc; /* of the host's pixels, resolved */
    pxl_image *image;    /* on the host until it is moved */
    uint8_t *memory[PXL_MAX_PLANES];
    size_t sizes[PXL_MAX_PLANES];
    pxl_device *device;
    pxl_buffer device_memory[PXL_MAX_PLANES];
} picture;

picture picture_make(picture_spec spec);
void picture_free(picture *made);

/* Makes `image` a copy in device memory, laid out the same way where the device allows. */
void picture_move_to(picture *made, pxl_device *device);

/* The significant bits of a component at a pixel. */
unsigned picture_get(const picture *made, unsigned component, uint32_t x, uint32_t y);
void picture_set(picture *made, unsigned component, uint32_t x, uint32_t y, unsigned value);

/* Every format that the JPEG encoder takes. */
#define ENCODER_FORMAT_COUNT 20
extern const pxl_format encoder_formats[ENCODER_FORMAT_COUNT];

#endif
