/* pixlane, as a user would drive it: one thread and one encoder, with frames in flight, and small
 * images in batches. */
#include "race.h"

#include <string.h>

#define BATCH_PIXELS (8 << 20)
#define LARGEST_BATCH 128

typedef struct worker {
    const workload *work;
    pxl_jpeg_encoder *encoder;
    pxl_jpeg_options options;
    size_t batch;
    pxl_bytes files[LARGEST_BATCH];
} worker;

static void *create(const workload *work)
{
    worker *self = must_allocate(sizeof *self);
    *self = (worker){.work = work, .options = options_of(work->what), .batch = 1};
    if ((size_t)work->what->width * work->what->height * LARGEST_BATCH <= BATCH_PIXELS)
        self->batch = LARGEST_BATCH;
    MUST(pxl_jpeg_encoder_create(work->device, NULL, &self->encoder));
    return self;
}

static size_t encode(void *argument, size_t first, size_t count)
{
    worker *self = argument;
    const workload *work = self->work;
    if (work->what->is_latency) {
        MUST(pxl_jpeg_encode(self->encoder, work->images[first % work->count], &self->options,
                             self->files));
        return 1;
    }
    size_t submitted = 0;
    while (submitted < count || pxl_jpeg_in_flight(self->encoder) > 0) {
        if (submitted < count &&
            pxl_jpeg_in_flight(self->encoder) < pxl_jpeg_max_in_flight(self->encoder)) {
            MUST(pxl_jpeg_submit_batch(self->encoder,
                                       work->images + (first + submitted) % work->count,
                                       self->batch, &self->options));
            submitted += self->batch;
        } else {
            MUST(pxl_jpeg_receive_batch(self->encoder, self->files, self->batch));
        }
    }
    return submitted;
}

static void check(void *argument)
{
    worker *self = argument;
    const pxl_bytes expected = self->work->first_file;
    encode(self, 0, 1);
    if (self->files[0].size != expected.size ||
        memcmp(self->files[0].data, expected.data, expected.size) != 0)
        STOP("%s: pixlane's file differs from libjpeg-turbo's", self->work->what->name);
}

static void destroy(void *argument)
{
    worker *self = argument;
    pxl_jpeg_encoder_destroy(&self->encoder);
    free(self);
}

const contender pixlane_contender = {create, encode, check, destroy};
