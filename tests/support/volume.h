/* Images for tests of steps, and running steps on them. */
#ifndef PXL_TESTS_VOLUME_H
#define PXL_TESTS_VOLUME_H

#include "support/target.h"

/* In host memory, with no padding, and a format that pxl_format_of() gives. */
typedef struct volume {
    pxl_image *image;
    pxl_image_desc desc;
    size_t samples;
    size_t bytes;
} volume;

typedef enum volume_content {
    VOLUME_ZEROS,
    VOLUME_NOISE,    /* over the type's whole range; for floats, -1000 to 1000 */
    VOLUME_EXTREMES, /* noise, with the least and greatest values, and NaNs and denormals */
    VOLUME_BLOBS,    /* patches of a few small values on 0, fit for a mask or labels */
} volume_content;

/* `desc` needs no struct_size, and may leave out a depth of 1. */
volume volume_make(pxl_image_desc desc, volume_content content, uint64_t seed);
void volume_free(volume *made);

#define GRAY_VOLUME(type, x, y, z) \
    ((pxl_image_desc){.width = (x), .height = (y), .depth = (z), .format = pxl_format_of(1, type)})

/* Samples count in memory order. */
double volume_get(const volume *of, size_t index);
void volume_set(volume *of, size_t index, double value);

static inline size_t volume_index(const volume *of, size_t x, size_t y, size_t z)
{
    return (z * of->desc.height + y) * of->desc.width + x;
}

/* How to run steps. Zero is the device under test, with the kernels that a user gets. */
typedef struct run_options {
    pxl_device *device;
    uint64_t memory_limit;
    bool gpu_kernels; /* on the CPU, those that a GPU runs */
    bool keep_alpha;
    const volume *other; /* the image that steps name "other" */
} run_options;

/* `steps` are separated by spaces, and "-o" among them adds an output. */
pxl_pipeline *pipeline_of(const char *steps, run_options options);

/* These fail the test if the steps do. */
volume volume_run(const char *steps, const volume *input, run_options options);
pxl_table *table_run(const char *steps, const volume *input, run_options options);

/* Runs one step into an image of the caller's. */
pxl_status apply_into(const char *step, const pxl_image *input, pxl_image *output);

/* For steps that should fail. */
pxl_status try_steps(const char *steps, const volume *input, run_options options);

pxl_status describe_steps(const char *steps, const volume *input, run_options options,
                          pxl_image_desc *output);

/* The bytes that a message about too low a limit asks for. */
uint64_t least_memory_in(const char *message);

/* Fails the test if there is no such cell. */
double table_cell(const pxl_table *table, const char *column, uint64_t row);

/* Byte for byte, with the description. `what` goes into the message. */
void assert_same_volumes(const volume *got, const volume *expected, const char *what);
void assert_same_tables(const pxl_table *got, const pxl_table *expected, const char *what);

/* The CPU's own result, from the device under test too, and on the CPU from a GPU's kernels. */
void assert_devices_agree(const char *steps, const volume *input, run_options options);

/* Opened at its first use, for the life of the program. */
pxl_device *reference_cpu(void);

#endif
