/* One thread's work in the soak: frames that take some route to the device, through steps or an
 * encoder or both, and whose results are digested. */
#ifndef PXL_TESTS_SOAK_WORKER_H
#define PXL_TESTS_SOAK_WORKER_H

#include "support/picture.h"
#include "support/volume.h"

/* Inputs take turns, so that a stale result shows. The last has another size. */
#define INPUTS 4

typedef enum route {
    FROM_HOST,
    FROM_DEVICE,
    FROM_UPLOADER,
} route;

typedef enum encoding {
    NOT_ENCODED,
    ONE_BY_ONE,
    IN_FLIGHT,
    IN_BATCHES,
} encoding;

typedef struct load {
    const char *name;
    pxl_format format;
    uint32_t size[3]; /* a depth of 0 is a frame, and any other a volume */
    route route;
    encoding encoding;
    bool optimizes;
    bool starts_afresh; /* with new handles for each pass over the inputs */
    const char *steps[4];
    uint64_t memory_limit; /* of the steps, at the full size */
} load;

typedef struct worker {
    const load *load;
    unsigned shrink;
    pxl_device *device;
    picture frames[INPUTS];
    volume volumes[INPUTS];
    pxl_image *on_device[INPUTS];
    uint64_t expected[INPUTS];

    pxl_uploader *uploader;
    pxl_pipeline *pipeline;
    pxl_jpeg_encoder *encoder;

    double deadline;
    uint64_t checked;
    char failure[1024]; /* cmocka is not thread safe */
} worker;

/* Makes the inputs, with sides `shrink` times shorter, and has the CPU work out their results,
 * alone and with no memory limit. Its encoder is libjpeg-turbo. */
void worker_prepare(worker *self, const load *what, unsigned shrink, pxl_device *device);

/* A thread's function. It makes whole passes over the inputs, until the deadline or a failure. */
void *worker_run(void *argument);

void worker_free(worker *self);

#endif
