/* A round queues several runs and waits for the last. Images take turns, so that none sits in a
 * cache. */
#include "bench/trial.h"

#include "base/checked.h"
#include "base/platform.h"
#include "bench/bench.h"
#include "report.h"

#define MOST_IMAGES 16
#define ENOUGH_BYTES 400000000
#define ROUNDS 5
#define ROUNDS_IF_SLOW 3
#define SLOW_SECONDS 0.1
#define SECONDS_PER_ROUND 0.01
#define MOST_RUNS 200

typedef struct track {
    const trial *plan;
    pxl_pipeline *pipeline; /* null to time pxl_image_copy() */
    pxl_image *inputs[MOST_IMAGES];
    pxl_image *outputs[MOST_IMAGES];
    size_t count;
    size_t turn;
} track;

pxl_status open_steps(pxl_device *device, const char *const *steps, size_t count,
                      uint64_t memory_limit, pxl_pipeline **pipeline)
{
    const pxl_pipeline_options options = {sizeof options, .memory_limit = memory_limit};
    TRY(pxl_pipeline_create(device, &options, pipeline));
    for (size_t i = 0; i < count; i++)
        TRY(pxl_pipeline_add_step(*pipeline, steps[i]));
    return PXL_OK;
}

static pxl_status time_round(track *self, uint64_t runs, double *seconds)
{
    const double start = pxl_seconds();
    for (uint64_t run = 0; run < runs; run++) {
        const size_t i = self->turn++ % pxl_max(self->count, 1);
        TRY(self->pipeline
                ? pxl_pipeline_submit(self->pipeline, self->inputs[i], &self->outputs[i], 1)
                : pxl_image_copy(self->outputs[i], self->inputs[i]));
    }
    if (self->pipeline)
        TRY(pxl_pipeline_finish(self->pipeline));
    *seconds = (pxl_seconds() - start) / (double)runs;
    return PXL_OK;
}

static pxl_status time_rounds(track *self, double *seconds)
{
    double times[ROUNDS];
    /* A warm-up, which also makes the outputs, and then a run to size the rounds by. */
    TRY(time_round(self, self->count, &times[0]));
    TRY(time_round(self, 1, &times[0]));
    const size_t rounds = times[0] > SLOW_SECONDS ? ROUNDS_IF_SLOW : ROUNDS;
    const uint64_t enough = times[0] * MOST_RUNS > SECONDS_PER_ROUND
                                ? (uint64_t)(SECONDS_PER_ROUND / times[0]) + 1
                                : MOST_RUNS;
    for (size_t i = 0; i < rounds; i++)
        TRY(time_round(self, self->plan->runs ? self->plan->runs : enough, &times[i]));
    *seconds = median(times, rounds);
    return PXL_OK;
}

static void drop_results(track *self)
{
    pxl_pipeline_destroy(&self->pipeline);
    for (size_t i = 0; i < MOST_IMAGES; i++)
        pxl_image_destroy(&self->outputs[i]);
}

static pxl_status make_inputs(pxl_device *device, track *self, pxl_format *format)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    pxl_device_info info = {.struct_size = sizeof info};
    TRY(make_picture(device, self->plan, &self->inputs[0]));
    TRY(pxl_image_describe(self->inputs[0], &desc));
    TRY(pxl_device_describe(device, &info));
    *format = desc.format;
    /* A CPU's runs are slower, and its caches smaller. */
    self->count = pxl_min(pxl_divide_up(ENOUGH_BYTES, slice_bytes(&desc) * desc.depth),
                          info.type == PXL_DEVICE_CPU ? 2 : MOST_IMAGES);
    for (size_t i = 1; i < self->count; i++)
        TRY(duplicate_image(device, self->inputs[0], desc.memory, &self->inputs[i]));
    return PXL_OK;
}

static pxl_status verify(const track *self)
{
    if (self->outputs[0])
        return verify_image(self->plan, self->inputs[0], self->outputs[0]);
    pxl_table *table;
    TRY(pxl_pipeline_take_table(self->pipeline, 0, &table));
    const pxl_status status = verify_table(self->plan, self->inputs[0], table);
    pxl_table_destroy(&table);
    return status;
}

/* The quicker of the driver's copy, which waits each time, and a pipeline without steps. */
static pxl_status time_copy(pxl_device *device, track *self, double *seconds)
{
    for (size_t i = 0; i < self->count && self->plan->desc.memory != PXL_MEMORY_DEVICE; i++) {
        pxl_image *on_device;
        TRY(duplicate_image(device, self->inputs[i], PXL_MEMORY_DEVICE, &on_device));
        pxl_image_destroy(&self->inputs[i]);
        self->inputs[i] = on_device;
    }
    double queued;
    for (size_t i = 0; i < self->count; i++)
        TRY(duplicate_image(device, self->inputs[i], PXL_MEMORY_DEVICE, &self->outputs[i]));
    TRY(time_rounds(self, seconds));
    TRY(open_steps(device, NULL, 0, 0, &self->pipeline));
    TRY(time_rounds(self, &queued));
    *seconds = queued < *seconds ? queued : *seconds;
    return PXL_OK;
}

static pxl_status measure(pxl_device *device, track *self, trial_result *result)
{
    const trial *plan = self->plan;
    TRY(open_steps(device, plan->steps, plan->step_count, plan->memory_limit, &self->pipeline));
    TRY(make_inputs(device, self, &result->format));
    TRY(time_rounds(self, &result->seconds));
    TRY(verify(self));
    drop_results(self);
    return time_copy(device, self, &result->copy_seconds);
}

pxl_status run_trial(pxl_device *device, const trial *plan, trial_result *result)
{
    track self = {.plan = plan};
    const pxl_status status = measure(device, &self, result);
    drop_results(&self);
    for (size_t i = 0; i < MOST_IMAGES; i++)
        pxl_image_destroy(&self.inputs[i]);
    return status;
}
