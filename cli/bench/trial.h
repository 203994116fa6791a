/* Timing some steps on one kind of image, for the filter benchmark. */
#ifndef CLI_BENCH_TRIAL_H
#define CLI_BENCH_TRIAL_H

#include <pixlane/pipeline.h>

typedef enum picture {
    PICTURE_NOISE,  /* even, over the type's whole range; 0 to 1 for floats */
    PICTURE_SPOTS,  /* that, blurred with a sigma of 3 */
    PICTURE_MASK,   /* those, cut one standard deviation above their mean */
    PICTURE_LABELS, /* that, labelled */
} picture;

typedef struct trial {
    const char *name;
    const char *const *steps;
    size_t step_count;
    picture picture;
    pxl_image_desc desc; /* the size and memory, and the format of noise */
    uint64_t memory_limit;
    uint64_t runs; /* in a round; 0 for enough to time */
} trial;

typedef struct trial_result {
    pxl_format format; /* of the input */
    double seconds;
    double copy_seconds; /* of the input, within the device */
} trial_result;

/* Fails if the steps do, or if their result is not the CPU's. */
pxl_status run_trial(pxl_device *device, const trial *plan, trial_result *result);

/* A pipeline of the steps, which the caller destroys even after a failure. */
pxl_status open_steps(pxl_device *device, const char *const *steps, size_t count,
                      uint64_t memory_limit, pxl_pipeline **pipeline);

/* The trial's input, which the caller destroys even after a failure. */
pxl_status make_picture(pxl_device *device, const trial *plan, pxl_image **image);

/* Of one slice, without padding. */
uint64_t slice_bytes(const pxl_image_desc *desc);

/* Fail unless the CPU gives the same: for the far corner of an image, or for all of a table. */
pxl_status verify_image(const trial *plan, const pxl_image *input, const pxl_image *output);
pxl_status verify_table(const trial *plan, const pxl_image *input, const pxl_table *table);

#endif
