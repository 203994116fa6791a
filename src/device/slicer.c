#include "device/slicer.h"

#include "base/checked.h"
#include "device/backend.h"

#include <math.h>

/* Keeps a clock that did not tick from giving an infinite speed. */
#define LEAST_SECONDS 1e-6

/* How much would fill a slice, if `amount` took `seconds`. */
static uint64_t per_slice(uint64_t amount, double seconds)
{
    const double fitting = (double)amount * PXL_SLICE_SECONDS / fmax(seconds, LEAST_SECONDS);
    return (uint64_t)fmin(fitting, (double)amount * PXL_SLICE_GROWTH);
}

static pxl_status run_slice(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                            uint32_t count, double *seconds)
{
    if (first > 0 && queue->may_go_on && !queue->may_go_on(queue->user))
        return PXL_FAIL(PXL_ERROR_CANCELLED, "the work was cancelled");
    const double start = pxl_seconds();
    PXL_TRY(ON_DEVICE(queue->device, launch(queue, launch, first, count)));
    PXL_TRY(pxl_queue_finish(queue));
    *seconds = pxl_seconds() - start;
    return PXL_OK;
}

/* The host's clock also counts the driver's delays and other queues' work, which errs towards
 * shorter slices. So does a driver that compiles at the first launch, until the next is timed. */
pxl_status pxl_launch_in_slices(pxl_queue *queue, const pxl_launch *launch)
{
    const uint64_t weight = pxl_max(launch->weight, 1);
    /* Fewer groups than compute units would finish no sooner. */
    const uint64_t least_groups = queue->device->info.compute_units;
    atomic_uint_fast64_t *slice_work = launch->kernel->slice_work;
    uint64_t allowed = pxl_max(atomic_load(slice_work) / weight, least_groups);
    if (launch->groups <= allowed || launch->cannot_be_cut)
        return ON_DEVICE(queue->device, launch(queue, launch, 0, launch->groups));

    PXL_TRY(pxl_queue_finish(queue));
    double all_seconds = 0;
    for (uint32_t first = 0; first < launch->groups;) {
        const uint32_t count = pxl_min(allowed, launch->groups - first);
        double seconds;
        PXL_TRY(run_slice(queue, launch, first, count, &seconds));
        first += count;
        all_seconds += seconds;
        allowed = pxl_max(per_slice(count, seconds), least_groups);
    }
    atomic_store(slice_work, pxl_multiply(per_slice(launch->groups, all_seconds), weight));
    return PXL_OK;
}
